"""Patterns that compute with sizes: through floats, across inputs, and where they may be 0."""

import numpy as np

from .builder import FLOAT, INT64, has_axes, pattern
from .movement import concat, joined, shape_of, size_of
from .sizes import Dynamic, broadcast, combine, is_fixed, replaced

FOREIGN = "com.microsoft"
LENGTH = Dynamic([441, 375], "L")  # of sounds and photographs, and so only for inputs of one axis
RATIOS = [(16000, 44100), (800, 375), (1, 3), (2, 3), (7, 10), (0.1, 0.3), (49, 49), (5, 7), (3, 6)]


def scaled_size(g, size):
    """A list of one size, times a ratio and made whole, and the function that gives it."""
    a, b = (np.float32(n) for n in g.pick(*RATIOS))
    y, top, bottom = g.cast(size, FLOAT), g.constant(a, FLOAT), g.constant(b, FLOAT)
    way = g.rng.randrange(4)
    if way == 0:
        y, ratio = g.op("Div", g.op("Mul", y, top), bottom), lambda n: n * a / b
    elif way == 1:
        y, ratio = g.op("Mul", g.op("Div", y, bottom), top), lambda n: n / b * a
    elif way == 2:
        y = g.op("Mul", g.op("Mul", y, top), g.op("Reciprocal", bottom))
        ratio = lambda n: n * a * (1 / b)  # noqa: E731
    else:
        padded = g.op("Add", y, g.constant(1, FLOAT))
        y = g.op("Mul", padded, g.op("Mul", g.op("Reciprocal", padded), top))
        ratio = lambda n: (n + 1) * (1 / (n + 1) * a)  # noqa: E731
    op_type, whole = g.pick(("Floor", np.floor), ("Ceil", np.ceil), ("Identity", np.trunc))
    return g.cast(g.op(op_type, y), INT64), lambda n: int(whole(ratio(np.float32(n))))


@pattern(has_axes, since=10, weight=2)
def slice_to_scaled_size(g, x):
    axis = g.rng.randrange(x.rank)
    end, scale = scaled_size(g, size_of(g, x, axis))
    shape = replaced(x.shape, axis, combine(lambda n: min(n, scale(n)), x.shape[axis]))
    return g.op("Slice", x, shape=shape, starts=[0], ends=end, axes=[axis])


@pattern(lambda x: False, lambda g: [LENGTH], weight=2)
def scaled_length(g, x):
    return g.cast(scaled_size(g, shape_of(g, x))[0], g.real)


@pattern(has_axes, weight=2)
def compared_sizes(g, x):
    """Of two values that share the names of their sizes, and that may be broadcast together."""
    other = g.namesake(x)
    both = g.op("Add", x, other) if g.chance(0.4) else x
    later = ["Max", "Min"] * (g.opset >= 12)
    sizes = g.op(g.pick("Sub", "Add", "Mul", *later), shape_of(g, x), shape_of(g, other))
    y = g.op("Sub", sizes, shape_of(g, both))
    g.operands.append(g.cast(y, g.real))
    return g.pick(both, g.operands[-1])


@pattern(has_axes, since=8, weight=2)
def shaped_like_namesake(g, x):
    other = g.namesake(x)
    return g.op(g.pick("Expand", "Reshape"), x, shape_of(g, other), shape=x.shape)


@pattern(has_axes, since=11, weight=2)
def cache(g, x):
    """Positions that go on from those of a past, and the two joined."""
    axis, past = g.rng.randrange(x.rank), g.namesake(x)
    start, count = (g.op("Gather", shape_of(g, y), g.ints(axis), shape=[]) for y in (past, x))
    places = g.op("Range", start, g.op("Add", start, count), g.ints(1), shape=[x.shape[axis]])
    y = g.cast(places, g.real)
    if axes := list(range(1, x.rank - axis)):
        y = g.op("Unsqueeze", y, shape=y.shape + [1] * len(axes), axes=axes)
    y = g.op("Add", x, y)
    return concat(g, [past, y], axis) if g.chance(0.5) else y


@pattern(lambda x: False, lambda g: [g.pick(*g.shared.symbols), g.size()], weight=2)
def target_from_elsewhere(g, x):
    """Where the other input is empty, the target's 0 copies a size."""
    other = g.input([x.shape[1]])
    target = joined(g, [size_of(g, x, 0), shape_of(g, other)])
    y = g.op("Reshape", x, target, shape=x.shape)
    return g.pick(y, g.cast(shape_of(g, y), g.real))


@pattern(has_axes, weight=2)
def broadcast_with_other_name(g, x):
    """It takes only inputs in which the two sizes are equal, or one of them is 1."""
    size = x.shape[-1]
    alias = size if is_fixed(size) else Dynamic(size.values, f"{size.name or 'S'}_too")
    other = g.like(x) if g.is_function else g.input([g.pick(alias, alias, 1)])
    return g.op(g.pick("Add", "Mul"), x, other, shape=broadcast(x.shape, other.shape))


@pattern(weight=3)
def measured(g, x):
    """Shows what the program believes about the shape."""
    if x.rank and g.chance(0.8):
        g.operands.append(g.cast(shape_of(g, x), g.real))
    else:
        g.operands.append(g.cast(g.op("Size", x, shape=[], dtype=INT64), g.real))
    return x


@pattern(has_axes)
def behind_foreign_operator(g, x):
    if g.depth or g.real != FLOAT:
        return x
    y = g.op("SampleOp", x, domain=FOREIGN)
    g.shared.value_info.append(g.traced(y))
    return measured(g, g.op("Neg", y))
