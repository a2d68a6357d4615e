"""Subgraphs that capture values, and local functions."""

from onnx import AttributeProto, helper

from .builder import BOOL, INT64, Builder, grow, has_axes, pattern
from .movement import size_of
from .sizes import Dynamic, is_fixed

DOMAIN = "local"
DEEPEST = 2


def same_shaped(g, x):
    """A value made in `g` that has the shape of `x` and depends on a few random patterns."""
    y = grow(g, x, g.pick(0, 1, 1, 2) if g.depth < DEEPEST else 0)
    if y.shape != x.shape:
        y = g.op("Add", x, g.op("ReduceMean", g.op("Sin", y), shape=[], keepdims=0))
    return y if y in g.made else g.op("Identity", y)


def condition_on(g, x):
    kind = g.pick("constant", "size", "input", "value")
    if kind == "value":
        greatest = g.op("ReduceMax", x, shape=[], keepdims=0)
        return g.op("Greater", greatest, g.pick(0.0, 2.5), dtype=BOOL)
    if kind == "size" and has_axes(x):
        size = size_of(g, x, g.rng.randrange(x.rank))
        return g.op("Equal", size, g.ints([g.pick(0, 1, 3)]), dtype=BOOL)
    if kind == "input" and not g.is_function:
        return g.input([], BOOL)
    return g.constant(g.chance(0.5), BOOL)


@pattern(weight=2)
def branch(g, x):
    condition, count, branches = condition_on(g, x), g.pick(1, 1, 2), {}
    for name in ("then_branch", "else_branch"):
        inner = Builder(g.shared, g)
        results = [same_shaped(inner, x)]
        results += [inner.op("Identity", g.pick(x, *results)) for _ in range(count - 1)]
        branches[name] = inner.graph([], [y.declared(with_sizes=False) for y in results])
    return g.pick(*g.node("If", [condition], [x.shape] * count, **branches))


def trip_count(g, x):
    """A scalar, and the size that it stands for."""
    kind = g.pick("constant", "constant", "size", "input")
    if kind == "size" and has_axes(x):
        axis = g.rng.randrange(x.rank)
        return g.op("Squeeze", size_of(g, x, axis), shape=[], axes=[0]), x.shape[axis]
    if kind == "input" and not g.is_function:
        return g.input([], INT64), Dynamic([2, 3])
    trips = g.pick(0, 0, 1, 2, 3)
    return g.ints(trips), trips


@pattern(weight=2)
def loop(g, x):
    body = Builder(g.shared, g)
    inputs = [body.value([], INT64), body.value([], BOOL), body.value(x.shape)]
    body.operands.append(inputs[2])
    state = body.sometimes_bounded(same_shaped(body, inputs[2]))
    step = body.op("Add", body.cast(inputs[0], g.real), g.pick(x, state))
    outputs = [body.op("Identity", inputs[1]), state, step]
    way = g.rng.random()
    declare = g.traced if way < 0.1 else lambda y: y.declared(with_sizes=way < 0.5)
    graph = body.graph(list(map(declare, inputs)), list(map(declare, outputs)))
    count, trips = trip_count(g, x)
    starts = g.constant(True, BOOL) if g.chance(0.7) else condition_on(g, x)
    trips = Dynamic([trips] * 2) if is_fixed(trips) else trips  # The condition may stop it.
    return g.pick(*g.node("Loop", [count, starts, x], [x.shape, [trips, *x.shape]], body=graph))


@pattern(has_axes, since=9)
def scan(g, x):
    body, shape = Builder(g.shared, g), x.shape[1:]
    inputs = [body.value(shape), body.value(shape)]
    state = body.op("Add", inputs[0], same_shaped(body, inputs[1]))
    outputs = [state, body.op("Neg", state)]
    graph = body.graph(
        *([y.declared(with_sizes=False) for y in side] for side in (inputs, outputs))
    )
    first = g.reduce("ReduceSum", x, [0], keepdims=0)
    return g.pick(*g.node("Scan", [first, x], [shape, x.shape], body=graph, num_scan_inputs=1))


@pattern()
def call(g, x):
    if g.depth >= DEEPEST:
        return x
    body = Builder(g.shared, is_function=True)
    body.depth += g.depth
    parameter = body.value(x.shape)
    result = body.op("LeakyRelu", same_shaped(body, parameter))
    slope = AttributeProto(name="alpha", ref_attr_name="slope", type=AttributeProto.FLOAT)
    body.nodes[-1].attribute.append(slope)
    name = f"Function{len(g.shared.functions)}"
    imports = [helper.make_opsetid("", g.opset), helper.make_opsetid(DOMAIN, 1)]
    g.shared.functions.append(
        helper.make_function(
            DOMAIN, name, [parameter.name], [result.name], body.nodes, imports, ["slope"]
        )
    )
    for _ in range(g.pick(1, 2)):
        x = g.op(name, x, domain=DOMAIN, slope=g.pick(0.1, 0.5, None))
    return x
