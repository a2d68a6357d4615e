"""Elementwise patterns: no-ops, runs, duplicates and spelled-out operators."""

import math

import numpy as np
from onnx import TensorProto

from .builder import BOOL, INT64, has_axes, pattern
from .sizes import is_fixed

CAST_TYPES = ("FLOAT", "DOUBLE", "FLOAT16", "INT64", "INT32", "INT16", "UINT8", "INT8", "BOOL")


@pattern(weight=2)
def unary(g, x):
    op_type = g.pick("Relu", "Neg", "Abs", "Tanh", "Identity", "Dropout", "Sum", "Max", "Mean")
    for _ in range(g.pick(1, 2)):
        x = g.op(op_type, x)
    return x


@pattern(weight=2)
def binary(g, x):
    return g.either_way(g.pick("Add", "Sub", "Mul", "Max"), x, g.sometimes_bounded(g.like(x)))


@pattern(weight=2)
def neutral_operand(g, x):
    choices = [
        ("Add", 0),
        ("Add", -0.0),
        ("Sub", 0),
        ("Sub", -0.0),
        ("Mul", 1),
        ("Div", 1),
        ("Pow", 1),
    ]
    op_type, neutral = g.pick(*choices, *[("Max", -np.inf), ("Min", np.inf)] * (g.opset >= 8))
    numbers = np.full(g.operand_for(x).shape, neutral, np.float32)
    numbers.flat[-1:] = g.usually(neutral, 1.01, -1)
    if op_type in ("Div", "Pow"):
        return g.op(op_type, x, g.constant(numbers))
    return g.either_way(op_type, x, g.constant(numbers))


@pattern(weight=2)
def constant_run(g, x):
    family = g.pick(("Add", "Sub"), ("Mul", "Div"), ("Add", "Sub", "Mul", "Div"))
    for _ in range(g.pick(2, 3)):
        op_type = g.pick(*family)
        operand = g.operand_for(x, positive=op_type == "Div")
        x = g.op("Div", x, operand) if op_type == "Div" else g.either_way(op_type, x, operand)
    return x


@pattern()
def clips(g, x):
    for _ in range(g.pick(2, 3)):
        low, high = g.pick(None, -1.0, 0.0, 0.5), g.pick(None, 0.5, 1.0, 6.0)
        high = g.usually(high, np.inf, -0.5)
        x = g.op("Relu", x) if g.chance(0.3) else g.op("Clip", x, min=low, max=high)
    return x


@pattern(weight=2)
def casts(g, x):
    y = x if g.chance(0.5) else g.op("Abs", g.op("Mul", x, 40.0))
    for _ in range(g.pick(1, 2, 3, 4)):
        y = g.cast(y, getattr(TensorProto, g.pick(*CAST_TYPES)))
        if y.dtype == INT64:
            y = g.op("Mul", g.op("Mul", y, g.ints(g.pick(1, -1))), g.ints(g.pick(1, -1)))
    if g.opset >= 15 and g.chance(0.5):
        return g.op("CastLike", y, x, dtype=g.real)
    return g.cast(y, g.real)


@pattern()
def integers(g, x):
    dtype = getattr(TensorProto, g.usually(g.pick("INT32", "INT64"), "INT8", "UINT8", "UINT64"))
    is_signed = dtype not in (TensorProto.UINT8, TensorProto.UINT64)
    y = g.cast(x, dtype) if g.is_function else g.input(x.shape, dtype)
    later = ["Mod", "Max", "Min"] * (g.opset >= 12)
    for _ in range(g.pick(1, 2, 3)):
        op_type = g.pick("Add", "Sub", "Mul", "Div", "Abs", *["Neg"] * is_signed, *later)
        operand = g.constant(g.pick(1, 2, 3, 7, -2 if is_signed else 100), dtype)
        y = g.op(op_type, y) if op_type in ("Abs", "Neg") else g.op(op_type, y, operand)
    return g.op("Add", x, g.cast(y, g.real))


ACTIVATIONS = {
    7: "Elu HardSigmoid LeakyRelu Selu Sigmoid Softplus Softsign",
    9: "Shrink",
    10: "ThresholdedRelu",
    14: "HardSwish",
    18: "Mish",
    20: "Gelu",
    24: "Swish",
}


@pattern(weight=2)
def activation(g, x):
    known = [
        name for since, text in ACTIVATIONS.items() if since <= g.opset for name in text.split()
    ]
    op_type = g.pick("PRelu", *known, *known[-3:])
    if op_type == "PRelu":
        return g.op(op_type, x, g.weight(g.pick([], [1] * x.rank)), shape=x.shape)
    return g.op(op_type, x, approximate=g.pick(None, "tanh") if op_type == "Gelu" else None)


@pattern(since=8)
def variadic(g, x):
    others = [g.pick(g.like(x), g.weight([])) for _ in range(g.pick(1, 2, 3))]
    return g.op(g.pick("Sum", "Mean", "Max", "Min"), x, *others)


@pattern(since=9)
def where(g, x):
    shape = g.operand_for(x).shape
    condition = g.constant(g.shared.numbers.random(shape) < g.pick(0, 0.5, 1), BOOL)
    for _ in range(g.pick(0, 0, 2)):
        condition = g.op("Not", condition)
    other = g.pick(g.like(x), g.weight(shape))
    return g.op("Where", condition, *g.pick((x, other), (other, x)), dtype=g.real)


@pattern()
def duplicates(g, x):
    op_type, other = g.pick("Add", "Sub", "Mul"), g.operand_for(x)
    a, b = (g.either_way(op_type, x, other) for _ in range(2))
    a, b = (g.op("LeakyRelu", y, alpha=g.usually(0.1, 0.2, None)) for y in (a, b))
    return g.op("Add", a, b)


@pattern()
def reciprocal(g, x):
    divisor = g.op("Add", g.op("Abs", g.like(x)), 1.0) if g.chance(0.5) else g.like(x)
    inverse = (
        g.op("Div", g.usually(1, 2), divisor) if g.chance(0.5) else g.op("Reciprocal", divisor)
    )
    return g.either_way("Mul", x, inverse)


def number(g, x, wanted):
    """Usually just that number; else one near it, or one that adds an axis to `x`."""
    shape = g.usually([], [1], [1] * (x.rank + 1))
    return g.constant(np.full(shape, g.usually(wanted, wanted, wanted * 1.05)))


def product(g, *factors):
    result, *rest = g.rng.sample(factors, len(factors))
    for factor in rest:
        result = g.either_way("Mul", result, factor)
    return result


def power(g, x, exponent):
    return g.op("Pow", x, exponent) if g.chance(0.5) else product(g, *[x] * exponent)


@pattern()
def sigmoid(g, x):
    x = g.sometimes_bounded(x)
    below = g.either_way("Add", g.op("Exp", g.op(g.usually("Neg", "Abs"), x)), number(g, x, 1))
    if g.chance(0.3):
        return g.op("Reciprocal", below)
    return g.op("Div", g.pick(x, number(g, x, 1)), below)


@pattern(since=9, weight=2)
def gelu(g, x):
    inner = g.usually(x, g.like(x))
    if g.chance(0.5):
        op_type, factor = g.pick(("Div", math.sqrt(2)), ("Mul", math.sqrt(0.5)))
        curve = g.op("Erf", g.op(op_type, inner, number(g, x, factor)))
    else:
        cubic = product(g, power(g, inner, g.usually(3, 2)), number(g, x, 0.044715))
        scale = number(g, x, math.sqrt(2 / math.pi))
        curve = g.op("Tanh", product(g, g.either_way("Add", x, cubic), scale))
    return product(g, x, g.either_way("Add", curve, number(g, x, 1)), number(g, x, 0.5))


@pattern()
def hard_swish(g, x):
    if g.chance(0.3):
        gate = g.op("HardSigmoid", x, alpha=g.usually(1 / 6, None), beta=g.usually(None, 0.5, 0.4))
        return product(g, g.usually(x, g.like(x)), gate)
    shifted = g.either_way("Add", x, number(g, x, 3))
    gate = g.op("Clip", shifted, min=g.usually(0.0, None), max=g.usually(6.0, 4.0))
    if g.chance(0.7):
        gate = product(g, g.usually(x, g.like(x)), gate)
    return g.op("Div", gate, number(g, x, 6))


@pattern(has_axes, weight=2)
def softmax(g, x):
    x = g.sometimes_bounded(x)
    axis, other = g.rng.randrange(x.rank), g.rng.randrange(x.rank)
    if g.chance(0.6):
        x = g.op("Sub", x, g.reduce("ReduceMax", x, [g.usually(axis, other)]))
    powers = g.op("Exp", x)
    axes = g.usually([axis], sorted({axis, other}))
    return g.op("Div", powers, g.reduce("ReduceSum", powers, axes))


@pattern(has_axes, weight=2)
def normalization(g, x):
    x = g.sometimes_bounded(x)
    axes = list(range(g.pick(x.rank - 1, g.rng.randrange(x.rank)), x.rank))
    if g.chance(0.6):
        x = g.op("Sub", x, g.reduce("ReduceMean", x, g.usually(axes, [0])))
    variance = g.reduce("ReduceMean", power(g, x, 2), g.usually(axes, [0]))
    root = g.op("Sqrt", g.either_way("Add", variance, number(g, x, g.pick(0.01, 1e-5))))
    y = g.op("Div", x, root) if g.chance(0.7) else product(g, x, g.op("Reciprocal", root))
    sizes = [size if is_fixed(size) else 1 for size in x.shape[axes[0] :]]
    for op_type in g.pick([], ["Mul"], ["Mul", "Add"]):
        y = g.either_way(op_type, y, g.weight(sizes) if g.chance(0.7) else g.operand_for(y))
    return y
