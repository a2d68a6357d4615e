"""Subgraphs that capture values, and local functions."""

from onnx import AttributeProto, helper

from .builder import BOOL, FLOAT, INT64, Builder, grow, has_axes, pattern
from .movement import size_of

DOMAIN = "local"
DEEPEST = 2


def same_shaped(g, x):
    """A value made in `g` that has the shape of `x` and depends on a few random patterns."""
    y = grow(g, x, g.pick(0, 1, 1, 2) if g.depth < DEEPEST else 0)
    if y.shape != x.shape:
        y = g.op("Add", x, g.op("ReduceMean", g.op("Sin", y), shape=[], keepdims=0))
    return y if y in g.made else g.op("Identity", y)


def condition_on(g, x):
    kind = g.pick("constant", "size", "input")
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


@pattern()
def loop(g, x):
    body = Builder(g.shared, g)
    inputs = [body.value([], INT64), body.value([], BOOL), body.value(x.shape)]
    body.operands.append(inputs[2])
    state = body.op("Tanh", same_shaped(body, inputs[2]))
    step = body.op("Add", body.cast(inputs[0], FLOAT), g.pick(x, state))
    outputs = [body.op("Identity", inputs[1]), state, step]
    with_sizes = g.chance(0.5)
    graph = body.graph(*([y.declared(with_sizes) for y in side] for side in (inputs, outputs)))
    trips = g.pick(1, 2, 3)
    operands = [g.ints(trips), g.constant(True, BOOL), x]
    return g.pick(*g.node("Loop", operands, [x.shape, [trips, *x.shape]], body=graph))


@pattern(since=11)
def call(g, x):
    """Not before opset 11, since `tidy` refuses to upgrade a Clip or Pad of unknown type."""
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
