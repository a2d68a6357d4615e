"""Sizes and values that reach the kernels' vector loops, their tails and their special cases."""

import math

import numpy as np
import pytest
from differential import one_node_model
from onnx import numpy_helper

erf, erfc = np.vectorize(math.erf), np.vectorize(math.erfc)


def floats(*shape):
    return np.random.default_rng(len(shape)).standard_normal(shape, np.float32)


def judged_by(function):
    """A judge that computes in double precision."""

    def judge(_, feed):
        with np.errstate(all="ignore"):
            return [function(*(x.astype(np.float64) for x in feed.values())).astype(np.float32)]

    return judge


@pytest.mark.parametrize(
    ("op_type", "function"),
    [
        ("Elu", lambda x: np.where(x < 0, np.expm1(x), x)),
        ("Erf", erf),
        ("Exp", np.exp),
        ("Gelu", lambda x: x * erfc(-x / math.sqrt(2)) / 2),
        ("Sigmoid", lambda x: 1 / (1 + np.exp(-x))),
        ("Tanh", np.tanh),
    ],
)
def test_functions_are_within_a_unit_in_the_last_place(differential, op_type, function):
    sizes = np.r_[0, np.geomspace(1e-45, 3e38, 999), np.linspace(0, 110, 999), np.inf, np.nan]
    x = np.r_[sizes, -sizes].astype(np.float32)
    differential.check(op_type, 21, [x], judge=judged_by(function), rtol=2**-23, atol=2**-149)


@pytest.mark.parametrize("length", [1, 15, 16, 300])
def test_softmax_with_masks(differential, length):
    def log_softmax(x):
        shifted = x - x.max(-1, keepdims=True)
        return shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))

    x = 30 * floats(6, length)
    x[0], x[1, ::2], x[2, -1], x[3, 0] = -np.inf, -np.inf, np.nan, np.inf
    close = {"rtol": 2**-23, "atol": 2**-149}
    softmax = judged_by(lambda x: np.exp(log_softmax(x)))
    differential.check("Softmax", 21, [x], judge=softmax, **close)
    differential.check("LogSoftmax", 21, [x], judge=judged_by(log_softmax), rtol=2**-23, atol=1e-15)


@pytest.mark.parametrize("exponents", [[2], [3], [2, 3], [3, 1]])
def test_low_powers(differential, exponents):
    x = np.r_[floats(99), -0.0, -np.inf, np.nan, 1e13, 1e-14].astype(np.float32)
    inputs = [x, np.resize(np.float32(exponents), x.shape)]
    differential.check("Pow", 21, inputs, judge=judged_by(np.power), rtol=0, atol=0)


@pytest.mark.parametrize("stride", [1, 2, 3])
@pytest.mark.parametrize("image", [(7, 9), (70, 67), (300,), (3, 4, 5)])
def test_depthwise_conv(differential, image, stride):
    rank = len(image)
    inputs = [floats(2, 11, *image), floats(11, 1, *[3] * rank), floats(11)]
    attributes = {"group": 11, "strides": [stride] * rank, "pads": [1] * rank + [2] * rank}
    differential.check("Conv", 21, inputs, attributes)


@pytest.mark.parametrize("group", [1, 3])
@pytest.mark.parametrize("odd", [np.inf, np.nan])
def test_padding_makes_a_nan_of_a_weight_that_is_not_finite(differential, group, odd):
    weights = floats(3, 3 // group, 3, 3)
    weights[1, 0, 0, 0] = odd
    differential.check("Conv", 21, [floats(1, 3, 4, 4), weights], {"group": group, "pads": [1] * 4})


@pytest.mark.parametrize("stride", [1, 2, 3])
@pytest.mark.parametrize("kernel", [(3, 3), (2, 20)])
@pytest.mark.parametrize("op_type", ["MaxPool", "AveragePool"])
def test_pools_of_long_lines(differential, op_type, kernel, stride):
    attributes = {"kernel_shape": kernel, "strides": [stride] * 2, "pads": [1, 2, 1, 1]}
    differential.check(op_type, 21, [floats(1, 2, 9, 61)], attributes)


@pytest.mark.parametrize("dtype", [np.uint8, np.float16, np.float32, np.float64])
@pytest.mark.parametrize("order", [(0, 2, 1), (2, 0, 1), (2, 1, 0)])
def test_transposes_of_several_strips(differential, order, dtype):
    x = np.abs(50 * floats(33, 70, 5)).astype(dtype)
    differential.check("Transpose", 21, [x], {"perm": order}, rtol=0, atol=0)


@pytest.mark.parametrize("no", [(3, 1), (3, 70)])
@pytest.mark.parametrize("yes", [(), (70,)])
def test_where_with_constants(differential, yes, no):
    differential.check("Where", 21, [floats(3, 70) > 0, floats(*yes), floats(*no)], rtol=0, atol=0)


@pytest.mark.parametrize("shift", range(4))
@pytest.mark.parametrize("axis", [0, 1, 2])
def test_gather_from_a_weight_at_any_offset(differential, axis, shift):
    table, indices = floats(40, 30, 20), np.array([[3, -1], [0, 3]])
    model, feed = one_node_model("Gather", 21, [table, indices], {"axis": axis})
    model.producer_name = "x" * shift
    model.graph.initializer.append(numpy_helper.from_array(feed.pop("x0"), "x0"))
    del model.graph.input[0]
    differential.check_model(model, feed, rtol=0, atol=0)
