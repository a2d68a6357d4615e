"""Patterns that move data: reshapes with their shape arithmetic, transposes, slices and joins."""

import math

from .builder import FLOAT, INT64, has_axes, pattern
from .sizes import broadcast, combine, is_fixed, replaced, smallest

END = 2**63 - 1


def shape_of(g, x):
    return g.op("Shape", x, shape=[x.rank], dtype=INT64)


def size_of(g, x, axis):
    """As a list of one, in one of the ways of exporters, from any value that has that size."""
    size = x.shape[axis]
    if is_fixed(size) and g.chance(0.6):
        return g.ints([size])
    places = [(y, i) for y in g.operands for i, other in enumerate(y.shape) if other == size]
    x, axis = g.pick((x, axis), *places) if g.chance(0.3) else (x, axis)
    way = g.rng.randrange(4)
    if way == 0 and g.opset >= 15:
        return g.op("Shape", x, shape=[1], dtype=INT64, start=axis, end=axis + 1)
    if way == 1:
        return g.op("Slice", shape_of(g, x), shape=[1], starts=[axis], ends=[axis + 1])
    if way == 2:
        return g.op("Gather", shape_of(g, x), g.ints([axis]), shape=[1])
    scalar = g.op("Gather", shape_of(g, x), g.ints(g.spell_axis(axis, x.rank)), shape=[])
    return g.op("Unsqueeze", scalar, shape=[1], axes=[0])


def joined(g, sizes):
    return g.op("Concat", *sizes, shape=[len(sizes)], axis=0)


def regroup(g, x):
    """New axes for `x`, each a list of factors: a number, or an axis of `x` in a tuple."""
    factors = [1] * g.pick(0, 0, 1, 2)
    for axis, size in enumerate(x.shape):
        is_split = size in (4, 6) and g.chance(0.4)
        factors += [2, size // 2] if is_split else [] if size == 1 and g.chance(0.5) else [(axis,)]
    if g.chance(0.25):
        g.rng.shuffle(factors)
    groups = []
    for factor in factors or [1]:
        if groups and g.chance(0.3):
            groups[-1].append(factor)
        else:
            groups.append([factor])
    return groups


def computed_size(g, x, group):
    result, *rest = (g.ints([f]) if is_fixed(f) else size_of(g, x, f[0]) for f in group)
    for factor in rest:
        result = g.op("Mul", result, factor)
    return result


@pattern(weight=4)
def reshape(g, x):
    groups = regroup(g, x)
    shape = [math.prod(f if is_fixed(f) else x.shape[f[0]] for f in group) for group in groups]
    allowzero = 1 if g.opset >= 14 and g.chance(0.3) else None
    open_axis = g.rng.randrange(len(shape)) if g.chance(0.5) else None
    target = []
    for axis, size in enumerate(shape):
        if axis == open_axis:
            target.append(-1)
        elif not allowzero and x.shape[axis : axis + 1] == [size] and g.chance(0.5):
            target.append(0)
        else:
            is_written = is_fixed(size) and g.chance(0.8)
            target.append(size if is_written else computed_size(g, x, groups[axis]))
    if is_fixed(*target):
        target = g.ints(target)
    else:
        target = joined(g, [g.ints([size]) if is_fixed(size) else size for size in target])
    return g.op("Reshape", x, target, shape=shape, allowzero=allowzero)


@pattern()
def flatten(g, x):
    axis = g.rng.randint(0, x.rank)
    shape = [math.prod(x.shape[:axis]), math.prod(x.shape[axis:])]
    return g.op("Flatten", x, shape=shape, axis=axis)


@pattern()
def unit_axes(g, x):
    ones = [axis for axis, size in enumerate(x.shape) if size == 1]
    if ones and g.chance(0.6):
        axes = g.rng.sample(ones, g.rng.randint(1, len(ones)))
        axes = sorted(axes) if g.opset < 11 else axes  # as ONNX's checker needs them
        shape = [size for axis, size in enumerate(x.shape) if axis not in axes]
        return g.op("Squeeze", x, shape=shape, axes=[g.spell_axis(a, x.rank) for a in axes])
    rank = x.rank + g.pick(1, 1, 2)
    axes, sizes = g.rng.sample(range(rank), rank - x.rank), iter(x.shape)
    shape = [1 if axis in axes else next(sizes) for axis in range(rank)]
    return g.op("Unsqueeze", x, shape=shape, axes=[g.spell_axis(a, rank) for a in axes])


@pattern(has_axes)
def transpose(g, x):
    return g.transpose(x, g.rng.sample(range(x.rank), x.rank))


@pattern(weight=4)
def views(g, x):
    for _ in range(g.pick(2, 2, 3)):
        x = g.pick(reshape, reshape, flatten, unit_axes, transpose if x.rank else flatten)(g, x)
    return x


@pattern(has_axes)
def reduction(g, x):
    axes = g.rng.sample(range(x.rank), g.rng.randint(1, x.rank))
    y = g.reduce(g.pick("ReduceMean", "ReduceMax", "ReduceSum"), x, axes, keepdims=0)
    if g.chance(0.3):
        return unit_axes(g, y)
    shape = [1 if axis in axes else size for axis, size in enumerate(x.shape)]
    return g.op("Unsqueeze", y, shape=shape, axes=axes)


def concat(g, parts, axis):
    shape = replaced(parts[0].shape, axis, sum(part.shape[axis] for part in parts))
    return g.op("Concat", *parts, shape=shape, axis=g.spell_axis(axis, len(shape)))


@pattern(has_axes, weight=3)
def transposes_around(g, x):
    perm = g.rng.sample(range(x.rank), x.rank)
    y = g.transpose(x, perm)
    for _ in range(g.pick(0, 1, 2, 3)):
        kind = g.pick("unary", "constant", "sibling", "concat")
        if kind == "unary":
            y = g.op(g.pick("Relu", "Tanh", "Softmax" if y.rank > 1 else "Abs"), y)
        elif kind == "constant":
            op_type = g.pick("Add", "Mul", "Sub")
            y = g.either_way(op_type, y, g.operand_for(y))
        elif y.shape == [x.shape[axis] for axis in perm]:
            other = g.usually(g.transpose(g.like(x), perm), g.like(y))
            axis = g.rng.randrange(y.rank)
            y = g.op("Sub", y, other) if kind == "sibling" else concat(g, [y, other], axis)
    if y.rank != x.rank or g.chance(0.2):
        return transpose(g, y)
    return g.transpose(y, [perm.index(axis) for axis in range(x.rank)])


def sliced(g, x, axis, start, end, step=1):
    size = combine(lambda n: len(range(n)[start:end:step]), x.shape[axis])
    return g.op(
        "Slice",
        x,
        shape=replaced(x.shape, axis, size),
        starts=[start],
        ends=[end],
        axes=None if axis == 0 and g.chance(0.3) else [g.spell_axis(axis, x.rank)],
        steps=None if step == 1 else [step],
    )


@pattern(has_axes, weight=3)
def slices(g, x):
    ranges = [(0, END), (1, END), (0, -1), (0, 2), (1, 3), (-2, END), (-9, 9), (0, 2**31 - 1)]
    if g.opset >= 10:
        ranges += [(0, END, 2), (1, 5, 2), (-1, -END, -1), (END, 0, -1), (2, -END, -2)]
    for _ in range(g.pick(1, 2, 3)):
        axis, bounds = g.rng.randrange(x.rank), g.pick(*ranges)
        if range(smallest(x.shape[axis]))[slice(*bounds)] or g.chance(0.2):
            x = sliced(g, x, axis, *bounds)
    return x


@pattern(has_axes, since=10)
def computed_slice(g, x):
    axis, other = g.rng.randrange(x.rank), g.like(x) if g.chance(0.5) else g.pick(x, *g.operands)
    other, place = (other, g.rng.randrange(other.rank)) if other.rank else (x, axis)
    offset = g.pick(0, 0, 1, 2)
    end = g.op("Add", size_of(g, other, place), g.ints([offset]))
    size = combine(lambda n, m: len(range(n)[: m + offset]), x.shape[axis], other.shape[place])
    shape = replaced(x.shape, axis, size)
    return g.op("Slice", x, shape=shape, starts=[0], ends=end, axes=[axis])


def long_axes(x):
    return [axis for axis, size in enumerate(x.shape) if is_fixed(size) and size > 1]


@pattern(long_axes, lambda g: [g.size(), 6], weight=3)
def parts(g, x):
    axis = g.pick(*long_axes(x))
    length = x.shape[axis]
    cuts = sorted(g.rng.sample(range(1, length), min(length - 1, g.pick(1, 2))))
    bounds = list(zip([0, *cuts], [*cuts, length], strict=True))
    if g.chance(0.5):
        bounds = g.rng.sample(bounds, len(bounds))
        pieces = [sliced(g, x, axis, g.usually(start, 0), end) for start, end in bounds]
    else:
        sizes = [end - start for start, end in bounds]
        shapes = [replaced(x.shape, axis, size) for size in sizes]
        how = {"split": sizes}
        if len(set(sizes)) == 1 and g.chance(0.7):
            how = {"num_outputs": len(sizes)} if g.opset >= 18 else {}
        pieces = g.node("Split", [x], shapes, axis=g.spell_axis(axis, x.rank), **how)
    g.operands += pieces
    return concat(g, g.pick(pieces, pieces, pieces[::-1], pieces[1:]), axis)


@pattern(has_axes)
def dynamic_split(g, x):
    axis = g.rng.randrange(x.rank)
    both = concat(g, [x, g.op("Neg", g.like(x))], axis)
    how = {"num_outputs": 2} if g.opset >= 18 else {}
    if g.opset >= 13 and g.chance(0.5):
        how = {"split": joined(g, [size_of(g, x, axis), size_of(g, x, axis)])}
    halves = g.node("Split", [both], [x.shape] * 2, axis=g.spell_axis(axis, x.rank), **how)
    return g.op("Sub", *halves) if g.chance(0.6) else g.pick(*halves)


@pattern(has_axes, since=11)
def sequences(g, x):
    a, b = (g.op("SequenceConstruct", x, g.op("Neg", x)) for _ in range(2))
    g.made = [y for y in g.made if y not in (a, b)]  # only tensors may become outputs
    return g.op("Sub", g.op("SequenceAt", a, g.ints(0)), g.op("SequenceAt", b, g.ints(-1)))


@pattern(has_axes)
def concats(g, x):
    axis = g.rng.randrange(x.rank)
    for _ in range(2):
        other = sliced(g, x, axis, 0, 0) if g.chance(0.2) else g.like(x)
        x = concat(g, g.pick([x], [x, other], [other, x]), axis)
        axis = g.usually(axis, g.rng.randrange(x.rank))
    return x


@pattern(has_axes, since=9, weight=2)
def expand(g, x):
    donor = g.pick(x, *(y for y in g.operands if y.rank))
    sizes, shape = [], []
    for axis, size in enumerate(x.shape):
        source, place = (donor, g.rng.randrange(donor.rank)) if size == 1 else (x, axis)
        is_asked = g.chance(0.7)
        sizes.append(size_of(g, source, place) if is_asked else g.ints([1]))
        shape.append(source.shape[place] if is_asked else 1)
    if g.chance(0.6):
        return g.op("Expand", x, joined(g, sizes), shape=broadcast(x.shape, shape))
    zeros = g.op("ConstantOfShape", joined(g, sizes), shape=shape, dtype=FLOAT)
    return g.either_way("Add", x, zeros if g.real == FLOAT else g.cast(zeros, g.real))


@pattern(has_axes)
def tile(g, x):
    repeats = [g.usually(1, 2) for _ in x.shape]
    shape = [size * times for size, times in zip(x.shape, repeats, strict=True)]
    return g.op("Tile", x, g.ints(repeats), shape=shape)


@pattern(long_axes)
def gather(g, x):
    axis = g.pick(*long_axes(x))
    order = list(range(x.shape[axis]))
    order = g.pick(order, order, order[::-1], order[:-1])
    return g.op("Gather", x, g.ints(order), shape=replaced(x.shape, axis, len(order)), axis=axis)


@pattern(has_axes)
def size_as_number(g, x):
    size = size_of(g, x, g.rng.randrange(x.rank))
    for _ in range(g.pick(1, 2)):
        op_type = g.pick("Add", "Sub", "Mul", "Div", *["Mod", "Max", "Min"] * (g.opset >= 12))
        size = g.op(op_type, size, g.ints([g.pick(1, 2, 3, -2)]))
    return g.op("Add", x, g.op("Div", g.cast(size, g.real), 8.0))


@pattern(lambda x: x.rank == 4 and x.shape[1] in (4, 8), lambda g: [g.size(), 8, g.size(), 2])
def pixel_shuffle(g, x):
    batch, depth, height, width = x.shape
    block, perm = g.pick(
        ([2, 2, depth // 4], [0, 3, 4, 1, 5, 2]), ([depth // 4, 2, 2], [0, 1, 4, 2, 5, 3])
    )
    n, h, w = (size_of(g, x, axis) for axis in (0, 2, 3))
    target = joined(g, [n, *(g.ints([size]) for size in block), h, w])
    y = g.op("Reshape", x, target, shape=[batch, *block, height, width])
    y = g.transpose(y, g.usually(perm, [0, 1, 4, 3, 5, 2]))
    doubled = [g.op("Mul", size, g.ints([2])) for size in (h, w)]
    target = joined(g, [n, g.ints([depth // 4]), *doubled])
    return g.op("Reshape", y, target, shape=[batch, depth // 4, height * 2, width * 2])


@pattern(lambda x: x.rank > 1, since=14)
def triangle(g, x):
    return g.op("Trilu", x, g.ints(g.pick(0, 1, -1)), shape=x.shape, upper=g.pick(0, 1))


@pattern(lambda x: 0 in long_axes(x), since=11)
def gather_nd(g, x):
    return g.op("GatherND", x, g.ints([[1], [0], [-1]]), shape=replaced(x.shape, 0, 3))
