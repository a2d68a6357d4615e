"""Layers with weights, with the padding before them and the scaling after them."""

import math

import numpy as np

from .builder import FLOAT, INT64, has_axes, pattern
from .movement import joined, size_of
from .sizes import combine, is_fixed, replaced, smallest


def is_image(x):
    return x.rank in (3, 4) and is_fixed(x.shape[1]) and 0 < x.shape[1] <= 8


def image(g):
    return [g.size(), g.pick(1, 2, 4), *(g.size() for _ in range(g.pick(1, 2)))]


def batch_norm(g, x):
    parameters = [g.weight([x.shape[1]], positive=i == 3) for i in range(4)]
    return g.op("BatchNormalization", x, *parameters, shape=x.shape, epsilon=g.pick(None, 0.1))


def scaled(g, x, axis):
    """Follows a layer with nodes that work on each channel, or only seem to."""
    for _ in range(g.pick(0, 1, 1, 2, 3)):
        op_type = g.pick("Add", "Sub", "Mul", "Div", "Neg", "BatchNormalization")
        if op_type == "BatchNormalization":
            x = batch_norm(g, x) if x.rank > 1 and is_fixed(x.shape[1]) else x
        elif op_type == "Neg":
            x = g.op("Neg", x)
        else:
            positive = op_type == "Div"
            if x.rank >= -axis and is_fixed(x.shape[axis]) and g.chance(0.7):
                operand = g.weight([x.shape[axis]] + [1] * (-axis - 1), positive)
            else:
                operand = g.operand_for(x, positive)
            x = g.op("Div", x, operand) if positive else g.either_way(op_type, x, operand)
    return x


def padded(g, x, filler):
    amounts = [g.pick(0, 1, 1, 2) if axis >= 2 else 0 for _ in range(2) for axis in range(x.rank)]
    amounts[0] = g.usually(0, 0, 1)
    amounts = g.usually(amounts, [0] * len(amounts))
    shape = [size + amounts[i] + amounts[i + x.rank] for i, size in enumerate(x.shape)]
    axes = None
    if g.opset >= 18 and g.chance(0.4):
        axes = g.rng.sample([0, *range(2, x.rank)], x.rank - 1)
        amounts = [amounts[side + axis] for side in (0, x.rank) for axis in axes]
        axes = [g.spell_axis(axis, x.rank) for axis in axes]
    mode = g.usually(None, "constant", "edge", "reflect")
    return g.op("Pad", x, shape=shape, pads=amounts, value=filler, axes=axes, mode=mode)


def window(g, x, may_dilate=True, may_round_up=False):
    """The attributes of a window that fits the samples of `x`, and the sizes that it leaves."""
    sizes = x.shape[2:]
    kernel = [g.rng.randint(1, max(1, min(3, smallest(size)))) for size in sizes]
    strides = [g.pick(1, 1, 2) for _ in sizes]
    auto_pad = g.usually(None, "VALID", "SAME_UPPER", "SAME_LOWER", "NOTSET")
    is_explicit = auto_pad in (None, "NOTSET") and g.chance(0.5)
    pads = [g.rng.randrange(k) if is_explicit else 0 for k in kernel * 2]
    dilation = 2 if may_dilate and is_explicit and g.chance(0.2) else 1
    rounds_up = may_round_up and not auto_pad and g.chance(0.2)

    def places(size, i):
        if auto_pad and auto_pad.startswith("SAME"):
            return -(-size // strides[i])
        room = size + pads[i] + pads[i + len(sizes)] - (kernel[i] - 1) * dilation - 1
        count = (room + rounds_up * (strides[i] - 1)) // strides[i] + 1
        return max(0, count - (rounds_up and (count - 1) * strides[i] >= size + pads[i]))

    attributes = {
        "kernel_shape": kernel,
        "strides": strides,
        "auto_pad": auto_pad,
        "pads": pads if is_explicit else None,
        "dilations": [dilation] * len(sizes) if dilation > 1 else None,
        "ceil_mode": 1 if rounds_up else None,
    }
    return attributes, [combine(places, size, i) for i, size in enumerate(sizes)]


def groups_and_channels(g, x):
    group = g.pick(*(n for n in (1, 1, 2, x.shape[1]) if x.shape[1] % n == 0))
    return group, group * g.pick(1, 2, 3)


@pattern(is_image, image, weight=3)
def conv(g, x):
    x = padded(g, x, g.usually(None, 0.0, 1.0)) if g.chance(0.5) else x
    attributes, sizes = window(g, x)
    group, channels = groups_and_channels(g, x)
    weight = g.weight([channels, x.shape[1] // group, *attributes["kernel_shape"]])
    bias = g.weight([channels]) if g.chance(0.5) else None
    shape = [x.shape[0], channels, *sizes]
    y = g.op("Conv", x, weight, bias, shape=shape, group=group, **attributes)
    return scaled(g, y, 1 - y.rank)


@pattern(is_image, image)
def conv_transpose(g, x):
    group, channels = groups_and_channels(g, x)
    kernel = [g.pick(1, 2) for _ in x.shape[2:]]
    weight = g.weight([x.shape[1], channels // group, *kernel])
    bias = g.weight([channels]) if g.chance(0.5) else None
    shape = [x.shape[0], channels, *(n + (k - 1) for n, k in zip(x.shape[2:], kernel, strict=True))]
    return scaled(g, g.op("ConvTranspose", x, weight, bias, shape=shape, group=group), 1 - x.rank)


@pattern(is_image, image, weight=2)
def pool(g, x):
    is_max = g.chance(0.5)
    x = g.op("Relu", x) if g.chance(0.4) else x
    filler = g.pick(None, 0.0, -np.inf if is_max else 0.5)
    x = padded(g, x, filler) if g.chance(0.7) else x
    attributes, sizes = window(g, x, g.opset >= (10 if is_max else 19), g.opset >= 10)
    attributes["count_include_pad"] = None if is_max else g.pick(None, 0, 1)
    return g.op("MaxPool" if is_max else "AveragePool", x, shape=x.shape[:2] + sizes, **attributes)


@pattern(is_image, image)
def other_pool(g, x):
    op_type = g.pick("GlobalAveragePool", "GlobalMaxPool", "GlobalLpPool", "LpPool")
    if op_type == "LpPool":
        attributes, sizes = window(g, x, may_dilate=False)
        return g.op(op_type, x, shape=x.shape[:2] + sizes, **attributes)
    return g.op(op_type, x, shape=x.shape[:2] + [1] * (x.rank - 2))


@pattern(
    lambda x: x.rank == 4 and x.shape[1] in (4, 8), lambda g: [g.size(), 4, g.size(), g.size()]
)
def depth_to_space(g, x):
    batch, depth, height, width = x.shape
    mode = g.pick(None, "CRD") if g.opset >= 11 else None
    shape = [batch, depth // 4, height * 2, width * 2]
    y = g.op("DepthToSpace", x, shape=shape, blocksize=2, mode=mode)
    return g.op("SpaceToDepth", y, shape=x.shape, blocksize=2) if g.chance(0.3) else y


@pattern(is_image, image)
def channel_norm(g, x):
    if g.chance(0.5):
        return scaled(g, batch_norm(g, x), 1 - x.rank)
    parameters = [g.weight([x.shape[1]]) for _ in range(2)]
    x, op_type = (
        g.sometimes_bounded(x),
        g.pick("Instance", "Instance", "Group", "MeanVariance", "Lp"),
    )
    if op_type == "Lp":
        return g.op("LpNormalization", x, axis=g.pick(1, -1), p=g.pick(1, 2))
    if op_type == "MeanVariance" and g.opset >= 9:
        return g.op("MeanVarianceNormalization", x, axes=None if x.rank == 4 else [0, 2])
    groups = g.pick(1, x.shape[1]) if op_type == "Group" and g.opset >= 21 else None
    op_type = "GroupNormalization" if groups else "InstanceNormalization"
    y = g.op(op_type, x, *parameters, shape=x.shape, epsilon=g.pick(None, 0.1), num_groups=groups)
    return scaled(g, y, 1 - x.rank)


def planes(g):
    return [g.size(), 2, g.size(), g.size()]


@pattern(lambda x: x.rank == 4, planes, since=10)
def resize(g, x):
    factor = g.pick(1, 2)
    roi = [None if g.opset >= 13 and g.chance(0.7) else g.constant([], FLOAT)] * (g.opset > 10)
    shape = x.shape[:2] + [size * factor for size in x.shape[2:]]
    scales = g.ints([1, 1, factor, factor])
    return g.op("Resize", x, *roi, g.cast(scales, FLOAT), shape=shape, mode="nearest")


@pattern(lambda x: x.rank == 4, planes, since=11)
def resample(g, x):
    """By odd scales, to fixed sizes, or to the sizes of another input."""
    how = {
        "mode": g.pick("nearest", "nearest", "linear"),
        "nearest_mode": g.pick(None, "floor", "ceil", "round_prefer_ceil"),
        "coordinate_transformation_mode": g.pick(None, "asymmetric", "align_corners"),
    }
    nothing = None if g.opset >= 13 else g.constant([], FLOAT)
    if g.chance(0.4):
        factor = g.pick(0.5, 1.5, 2, 3)
        sizes = [combine(lambda n: int(n * factor), size) for size in x.shape[2:]]
        operands = [g.constant([1, 1, factor, factor], FLOAT)]
    elif g.chance(0.5):
        sizes = x.shape[2:]
        operands = [nothing, g.op("Shape", g.namesake(x), shape=[4], dtype=INT64)]
    else:
        sizes = [g.pick(1, 2, 5, 6), g.pick(2, 3, 7)]
        kept = [size_of(g, x, 0), size_of(g, x, 1)]
        operands = [nothing, joined(g, kept + [g.ints([size]) for size in sizes])]
    return g.op("Resize", x, nothing, *operands, shape=x.shape[:2] + sizes, **how)


@pattern(lambda x: x.rank == 3 and x.shape[2] in (1, 2, 3), lambda g: [g.pick(1, 3), g.size(), 2])
def recurrent(g, x):
    op_type, gates = g.pick(("RNN", 1), ("GRU", 3), ("LSTM", 4))
    direction = g.pick(None, "reverse", "bidirectional")
    ways, rows = 2 if direction == "bidirectional" else 1, gates * 2
    weights = [g.weight([ways, rows, x.shape[2]]), g.weight([ways, rows, 2])]
    weights += [g.weight([ways, 2 * rows])] if g.chance(0.5) else []
    shape = [x.shape[0], ways, x.shape[1], 2]
    return g.op(op_type, x, *weights, shape=shape, hidden_size=2, direction=direction)


def has_features(x):
    return has_axes(x) and is_fixed(x.shape[-1]) and x.shape[-1] <= 16


@pattern(has_features, since=17)
def layer_norm(g, x):
    first = x.rank - 2 if x.rank > 1 and is_fixed(x.shape[-2]) and g.chance(0.3) else x.rank - 1
    op_type = "RMSNormalization" if g.opset >= 23 and g.chance(0.5) else "LayerNormalization"
    count = 1 if op_type == "RMSNormalization" else g.pick(1, 2)
    parameters = [g.weight(x.shape[first:]) for _ in range(count)]
    axis = g.spell_axis(first, x.rank)
    return scaled(g, g.op(op_type, g.sometimes_bounded(x), *parameters, axis=axis, epsilon=0.1), -1)


@pattern(has_features, lambda g: [g.size(), g.pick(2, 3)], weight=2)
def matmul(g, x):
    features, width = x.shape[-1], g.pick(1, 2, 3, 4)
    if g.chance(0.1):
        return scaled(g, g.op("MatMul", x, g.weight([features]), shape=x.shape[:-1]), -1)
    if g.chance(0.3) and not g.is_function:
        weight = g.transpose(g.input([width, features]), [1, 0])
    else:
        weight = g.weight([features, width])
    y = scaled(g, g.op("MatMul", x, weight, shape=replaced(x.shape, -1, width)), -1)
    return g.either_way("Add", y, g.like(y)) if g.chance(0.3) else y


@pattern(has_features, lambda g: [g.size(), g.size(), 3], weight=2)
def gemm(g, x):
    features, width, rows = x.shape[-1], g.pick(1, 2, 3, 4), math.prod(x.shape[:-1])
    a = g.op("Reshape", x, g.ints([-1, features]), shape=[rows, features])
    flip_a, flip_b = g.usually(0, 1), g.pick(0, 0, 1)
    a = g.transpose(a, [1, 0]) if flip_a else a
    weight = g.weight([width, features] if flip_b else [features, width])
    bias = g.weight(g.usually([width], [], [1, width], [rows if is_fixed(rows) else 1, 1]))
    attributes = {"alpha": g.usually(None, 0.5), "beta": g.usually(None, 2.0, 0.0)}
    inputs = [a, weight, None if g.opset >= 11 and g.chance(0.3) else bias]
    y = g.op("Gemm", *inputs, shape=[rows, width], transA=flip_a, transB=flip_b, **attributes)
    if g.chance(0.5):
        return scaled(g, y, -1)
    sizes = [size_of(g, x, axis) for axis in range(x.rank - 1)] + [g.ints([width])]
    return g.op("Reshape", y, joined(g, sizes), shape=replaced(x.shape, -1, width))


@pattern(lambda x: x.rank in (2, 3), lambda g: [g.size(), g.size()], since=12)
def einsum(g, x):
    equation = g.pick("...ij,...kj->...ik", "...ij,...kj->...ki")
    shape = replaced(x.shape, -1, x.shape[-2])
    return g.op("Einsum", x, g.pick(x, g.namesake(x)), shape=shape, equation=equation)


@pattern(has_axes)
def along_axis(g, x):
    axis = g.spell_axis(g.rng.randrange(x.rank), x.rank)
    return g.op(g.pick("Softmax", "LogSoftmax", "Hardmax"), x, axis=axis)
