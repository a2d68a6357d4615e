"""Arithmetic that passes like to rearrange, before operators that magnify the last bit."""

import numpy as np

from . import arithmetic, layers
from .builder import BOOL, INT64, PLAIN_NUMBERS, has_axes, pattern
from .sizes import is_fixed, replaced


def factors(g, x):
    """They often undo one another, which leaves whole numbers whole and ties tied."""
    a = g.pick(*PLAIN_NUMBERS)
    if x.rank and is_fixed(x.shape[-1]) and g.chance(0.3):
        a = g.constant([g.pick(*PLAIN_NUMBERS) for _ in range(x.shape[-1])])
    b = a if g.chance(0.5) else g.pick(*PLAIN_NUMBERS)
    first, second = g.pick(("Mul", "Div"), ("Div", "Mul"), ("Mul", "Mul"), ("Div", "Div"))
    return g.op(second, g.op(first, x, a), b)


def addends(g, x):
    a, b = g.pick((-1, 0.01), (0.1, 0.2), (0.3, -0.3), (1e4, -1e4), (-1e4, 0.01), (1, -1))
    return (
        g.op("Add", g.op("Add", x, a), b) if g.chance(0.6) else g.op("Sub", g.op("Add", x, a), -b)
    )


def affine(g, x):
    shift, factor = g.pick(-1, 0.1, 1e4), g.pick(*PLAIN_NUMBERS)
    return g.op("Add", g.op(g.pick("Mul", "Div"), g.op("Add", x, shift), factor), g.pick(0.5, 1))


def rearrangeable(g, x):
    choices = [factors, factors, addends, affine, arithmetic.constant_run, arithmetic.reciprocal]
    choices += [arithmetic.neutral_operand, arithmetic.clips, arithmetic.activation]
    choices += [arithmetic.sigmoid, arithmetic.hard_swish]
    choices += [arithmetic.gelu] * (g.opset >= 9) + [arithmetic.variadic] * (g.opset >= 8)
    choices += [arithmetic.softmax, arithmetic.normalization] * has_axes(x)
    choices += [layers.channel_norm] * layers.is_image(x)
    return g.pick(*choices)(g, x)


def jump(g, x):
    kinds = ["Floor", "Ceil", "Cast", "Greater", "Less", *["ArgMax", "ArgMin"] * has_axes(x)]
    kinds += ["Sign", "IsNaN"] * (g.opset >= 9) + ["Round", "Equal"] * (g.opset >= 11)
    kind = g.pick(*kinds, *["IsInf"] * (g.opset >= 10))
    if kind in ("Floor", "Ceil", "Round", "Sign"):
        return g.op(kind, x)
    if kind == "Cast":
        return g.cast(g.cast(x, g.usually(INT64, BOOL)), g.real)
    if kind.startswith("Arg"):
        axis = g.rng.randrange(x.rank)
        place = g.op(kind, x, shape=replaced(x.shape, axis, 1), dtype=INT64, axis=axis)
        return g.cast(place, g.real)
    operands = [] if kind.startswith("Is") else [g.pick(0.0, 1.0, 0.5, g.like(x))]
    test = g.op(kind, x, *operands, dtype=BOOL)
    if g.opset >= 9 and g.chance(0.5):
        return g.op("Where", test, g.pick(0.0, 9.0), x, dtype=g.real)
    return g.cast(test, g.real)


def pole(g, x):
    kind = g.pick("Log", "Log", "Reciprocal", "Div", "Sqrt")
    y = g.op("Div", g.pick(1.0, 3.0, g.like(x)), x) if kind == "Div" else g.op(kind, x)
    return g.op("Atan", y) if g.chance(0.2) else y


@pattern(weight=10)
def magnified(g, x):
    x = rearrangeable(g, g.pick(x, g.namesake(x)))
    if g.chance(0.2):
        x = g.op(g.pick("Neg", "Abs", "Relu", "Identity"), x)
    return g.pick(jump, jump, pole)(g, x)


@pattern()
def chain(g, x):
    return g.pick(factors, addends, affine)(g, x)


def root_of_square(g, x):
    return g.op("Sqrt", g.op("Mul", x, x))


@pattern(weight=2)
def awkward_constants(g, x):
    """A region to fold, with numbers at which outcomes are open or types overflow."""
    numbers = [np.inf, -np.inf, np.nan, -0.0, 0.0, 0.5, 2.5, -1.5, 300, 23728, 1e-4]
    y = g.constant([g.pick(*numbers) for _ in range(g.pick(1, 3))])
    for _ in range(g.pick(1, 2)):
        y = g.pick(arithmetic.casts, root_of_square, rearrangeable, jump, pole)(g, y)
    if y.rank != 1 or not g.chance(0.5):
        g.operands.append(y)
        return x
    column = g.op("Unsqueeze", x, shape=[*x.shape, 1], axes=[x.rank])
    return g.op(g.pick("Add", "Mul", "Div"), column, y)
