"""The kernels of src/ops/math against onnxruntime, on random shapes, types and attributes.

Where onnxruntime lacks a version or a type, the judge is onnx.reference or numpy.
"""

import numpy as np
import pytest
from differential import run_reference
from onnx import TensorProto, helper

INTEGERS = [np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16, np.uint32, np.uint64]
COMMON = [np.float32, np.float64, np.int32, np.int64]


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def flag(rng):
    return int(rng.integers(2))


def draw_shape(rng, lowest_rank=0, highest_rank=4):
    """Now and then, one axis is longer than the blocks that kernels work in."""
    shape = rng.integers(1, 5, rng.integers(lowest_rank, highest_rank + 1))
    if shape.size and rng.random() < 0.25:
        shape[rng.integers(shape.size)] = rng.integers(513, 1100)
    return tuple(shape.tolist())


def draw_axis(rng, rank):
    return int(rng.integers(-rank, rank))


def draw(rng, shape, dtype=np.float32):
    if dtype == np.bool_:
        return np.asarray(rng.random(shape) < 0.5)
    if np.issubdtype(dtype, np.integer):
        return np.asarray(rng.integers(max(np.iinfo(dtype).min, -9), 10, shape)).astype(dtype)
    return np.asarray(rng.normal(0, 2, shape)).astype(dtype)


def draw_within(rng, shape, dtype=np.float32):
    """An array that can be broadcast to `shape`."""
    suffix = shape[rng.integers(len(shape) + 1) :]
    return draw(rng, tuple(size if rng.random() < 0.7 else 1 for size in suffix), dtype)


def nonzero(x):
    return np.where(x == 0, np.ones_like(x), x)


def expecting(*outputs):
    return lambda _model, _feed: outputs


UNARY = {
    6: "Abs Ceil Exp Floor Log Neg Reciprocal Relu Sigmoid Softplus Softsign Sqrt Tanh",
    9: "Acos Acosh Asin Asinh Atan Atanh Cos Cosh Erf IsNaN Sign Sin Sinh Tan",
    18: "HardSwish Mish Round",
}


@pytest.mark.parametrize(
    ("op", "opset"), [(op, opset) for opset, ops in UNARY.items() for op in ops.split()]
)
def test_unary(differential, rng, op, opset):
    differential.check(op, max(opset, 7), [draw(rng, draw_shape(rng))])


@pytest.mark.parametrize(
    ("op", "opset", "names"),
    [
        ("Celu", 12, ["alpha"]),
        ("Elu", 7, ["alpha"]),
        ("HardSigmoid", 7, ["alpha", "beta"]),
        ("LeakyRelu", 16, ["alpha"]),
        ("Selu", 7, ["alpha", "gamma"]),
        ("Shrink", 9, ["bias", "lambd"]),
        ("Swish", 24, ["alpha"]),
        ("ThresholdedRelu", 10, ["alpha"]),
    ],
)
def test_activation(differential, rng, op, opset, names):
    attributes = {name: rng.uniform(0.1, 2) for name in names}
    differential.check(op, opset, [draw(rng, draw_shape(rng, 1))], attributes)


@pytest.mark.parametrize("approximate", ["none", "tanh"])
def test_gelu(differential, rng, approximate):
    differential.check("Gelu", 20, [draw(rng, (200,))], {"approximate": approximate})


@pytest.mark.parametrize(
    ("op", "opset", "dtypes"),
    [
        *[(op, 7, COMMON) for op in ("Add", "Sub", "Mul", "Div")],
        *[(op, 14, [np.uint8, np.int16, np.uint64]) for op in ("Add", "Sub", "Mul", "Div")],
        *[(op, 13, COMMON) for op in ("Equal", "Less", "Greater")],
        *[(op, 16, COMMON) for op in ("LessOrEqual", "GreaterOrEqual")],
        *[(op, 7, [np.bool_]) for op in ("And", "Or", "Xor")],
        *[(op, 18, INTEGERS) for op in ("BitwiseAnd", "BitwiseOr", "BitwiseXor")],
    ],
)
def test_binary(differential, rng, op, opset, dtypes):
    for _ in range(2):
        shape, dtype = draw_shape(rng), pick(rng, dtypes)
        a, b = draw_within(rng, shape, dtype), draw_within(rng, shape, dtype)
        differential.check(op, opset, [a, nonzero(b) if op == "Div" else b])


@pytest.mark.parametrize(
    ("op", "function"),
    [("Add", np.add), ("Div", np.divide), ("Pow", np.power), ("Less", np.less)],
)
@pytest.mark.parametrize("opset", [1, 6])
def test_legacy_broadcast(differential, rng, op, function, opset):
    a = np.abs(draw(rng, draw_shape(rng, 2)))
    axis = int(rng.integers(a.ndim))
    b = draw(rng, a.shape[axis : rng.integers(axis, a.ndim) + 1])
    want = function(a, b.reshape(b.shape + (1,) * (a.ndim - axis - b.ndim)))
    differential.check(op, opset, [a, b], {"broadcast": 1, "axis": axis}, judge=expecting(want))


@pytest.mark.parametrize("dtype", [np.int8, np.int64, np.uint32, np.float32, np.float64])
def test_mod(differential, rng, dtype):
    a, b = draw(rng, (60,), dtype), nonzero(draw(rng, (60,), dtype))
    for fmod in (0, 1) if np.issubdtype(dtype, np.integer) else (1,):
        differential.check("Mod", 13, [a, b], {"fmod": fmod})


@pytest.mark.parametrize("base", COMMON)
@pytest.mark.parametrize("exponent", [np.float32, np.int64])
def test_pow(differential, rng, base, exponent):
    powers = rng.integers(0, 6, 30).astype(exponent)
    differential.check("Pow", 15, [draw(rng, (3, 30), base), powers])


@pytest.mark.parametrize("direction", ["LEFT", "RIGHT"])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint64])
def test_bit_shift(differential, rng, direction, dtype):
    x = rng.integers(np.iinfo(dtype).max, size=40, dtype=dtype)
    distances = rng.integers(np.iinfo(dtype).bits, size=40, dtype=dtype)
    differential.check("BitShift", 11, [x, distances], {"direction": direction})


@pytest.mark.parametrize("op", ["Max", "Min", "Sum", "Mean"])
@pytest.mark.parametrize("count", [1, 2, 4])
def test_variadic(differential, rng, op, count):
    shape = draw_shape(rng)
    inputs = [draw(rng, shape), *(draw_within(rng, shape) for _ in range(count - 1))]
    differential.check(op, pick(rng, [8, 13]), inputs)


@pytest.mark.parametrize("dtype", [*COMMON, np.uint8])
def test_where_and_clip(differential, rng, dtype):
    shape = draw_shape(rng)
    differential.check("Where", 16, [draw_within(rng, shape, t) for t in (np.bool_, dtype, dtype)])
    bounds = [draw(rng, (), dtype) if rng.random() < 0.7 else None for _ in range(2)]
    differential.check("Clip", 13, [draw(rng, shape, dtype), *bounds])


@pytest.mark.parametrize("opset", [7, 9, 16])
def test_prelu(differential, rng, opset):
    shape = draw_shape(rng, 1)
    differential.check("PRelu", opset, [draw(rng, shape), draw_within(rng, shape)])


@pytest.mark.parametrize("source", [*COMMON, np.float16, np.uint8, np.bool_])
def test_cast(differential, rng, source):
    x = draw(rng, (50,), source)
    target = np.dtype(pick(rng, [*COMMON, np.float16, np.int8, np.bool_]))
    differential.check("Cast", 9, [x], {"to": helper.np_dtype_to_tensor_dtype(target)})
    differential.check("Cast", 13, [x], {"to": TensorProto.STRING})


REDUCTIONS = ["L1", "L2", "LogSum", "LogSumExp", "Max", "Mean", "Min", "Prod", "Sum", "SumSquare"]


@pytest.mark.parametrize("kind", REDUCTIONS)
@pytest.mark.parametrize("opset", [7, 13, 18])
def test_reduce(differential, rng, kind, opset):
    dtype = np.float32 if "Log" in kind or kind == "Prod" else pick(rng, [np.float32, np.int32])
    x = draw(rng, draw_shape(rng, 1), dtype)
    if kind in ("LogSum", "Prod"):
        x = np.exp(x / 20)
    axes = rng.permutation(x.ndim)[: rng.integers(x.ndim + 1)] - x.ndim * flag(rng)
    attributes = {"keepdims": flag(rng)}
    if opset >= (13 if kind == "Sum" else 18):
        inputs = [x, axes]
    else:
        inputs = [x]
        attributes["axes"] = axes.tolist() or None
    differential.check(f"Reduce{kind}", opset, inputs, attributes, atol=1e-4)


@pytest.mark.parametrize("op", ["ArgMax", "ArgMin"])
@pytest.mark.parametrize("dtype", [np.float32, np.int32, np.uint8])
def test_arg(differential, rng, op, dtype):
    x = draw(rng, draw_shape(rng, 1), dtype)
    attributes = {
        "axis": draw_axis(rng, x.ndim),
        "keepdims": flag(rng),
        "select_last_index": flag(rng),
    }
    differential.check(op, 13, [x], attributes)


@pytest.mark.parametrize("dtype", COMMON)
@pytest.mark.parametrize("largest", [0, 1])
def test_top_k(differential, rng, dtype, largest):
    x = draw(rng, (3, 40, 25), dtype)
    axis = draw_axis(rng, x.ndim)
    k = rng.integers(1, x.shape[axis] + 1, 1)
    differential.check("TopK", 11, [x, k], {"axis": axis, "largest": largest}, outputs=2)


@pytest.mark.parametrize("op", ["Softmax", "LogSoftmax", "Hardmax"])
@pytest.mark.parametrize("opset", [7, 11, 13])
def test_softmax(differential, rng, op, opset):
    x = draw(rng, draw_shape(rng, 3))
    differential.check(op, opset, [x], {"axis": int(rng.integers(x.ndim))})


@pytest.mark.parametrize("exclusive", [0, 1])
@pytest.mark.parametrize("reverse", [0, 1])
def test_cumulative(differential, rng, exclusive, reverse):
    x = draw(rng, draw_shape(rng, 1), pick(rng, [np.float64, np.int32, np.int64]))
    attributes = {"exclusive": exclusive, "reverse": reverse}
    differential.check("CumSum", 14, [x, np.int32(draw_axis(rng, x.ndim))], attributes)
    inputs = [draw(rng, (3, 4, 5)), np.int64(draw_axis(rng, 3))]
    differential.check("CumProd", 26, inputs, attributes, judge=run_reference)


@pytest.mark.parametrize("side", [1, 2, 7])
def test_det(differential, rng, side):
    differential.check("Det", 11, [draw(rng, (2, 3, side, side))], rtol=1e-3)


@pytest.mark.parametrize("granularity", ["tensor", "axis", "block"])
@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int16])
def test_quantization(differential, rng, granularity, dtype):
    x = draw(rng, draw_shape(rng, 2))
    axis = draw_axis(rng, x.ndim)
    attributes = {"axis": axis}
    shape = [] if granularity == "tensor" else [x.shape[axis]]
    if granularity == "block":
        x = draw(rng, (5, 7, 23, 4)[: x.ndim])
        attributes["block_size"] = 3
        shape = list(x.shape)
        shape[axis] = -(-shape[axis] // 3)
    parameters = [np.float32(rng.uniform(0.01, 0.1, shape)), draw(rng, shape, dtype)]
    differential.check("QuantizeLinear", 21, [x, *parameters], attributes)
    differential.check("DequantizeLinear", 21, [draw(rng, x.shape, dtype), *parameters], attributes)


@pytest.mark.parametrize("offset", [-20, 0, 20])
def test_dynamic_quantization(differential, rng, offset):
    differential.check("DynamicQuantizeLinear", 11, [draw(rng, (7, 9)) + offset], outputs=3)


@pytest.mark.parametrize("op", ["NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss"])
@pytest.mark.parametrize("reduction", ["none", "sum", "mean"])
def test_loss(differential, rng, op, reduction):
    rest = draw_shape(rng, 0, 2)
    weights = [np.abs(draw(rng, (4,)))] * flag(rng)
    inputs = [draw(rng, (6, 4, *rest)), rng.integers(4, size=(6, *rest)), *weights]
    attributes = {"reduction": reduction, "ignore_index": pick(rng, [None, 1])}
    differential.check(op, 13, inputs, attributes, judge=run_reference)


@pytest.mark.parametrize("length", [1, 7, 16, 30, 400])
@pytest.mark.parametrize("inverse", [0, 1])
@pytest.mark.parametrize("onesided", [0, 1])
def test_dft(differential, rng, length, inverse, onesided):
    parts = 1 + (inverse if onesided else flag(rng))
    x = draw(rng, (2, 19, 12, parts), np.float64)
    axis = int(rng.integers(3))
    signal = x[..., 0] + 1j * x[..., 1] if parts == 2 else x[..., 0]
    transforms = [[np.fft.fft, np.fft.rfft], [np.fft.ifft, np.fft.irfft]]
    y = transforms[inverse][onesided](signal, length, axis)
    want = y[..., None] if inverse and onesided else np.stack([y.real, y.imag], -1)
    attributes = {"inverse": inverse, "onesided": onesided}
    options = {"judge": expecting(want), "rtol": 1e-9, "atol": 1e-9}
    if flag(rng):
        differential.check(
            "DFT", 17, [x, np.int64(length)], {"axis": axis, **attributes}, **options
        )
    else:
        differential.check("DFT", 20, [x, np.int32(length), np.int64(axis)], attributes, **options)


@pytest.mark.parametrize("length", [16, 25])
@pytest.mark.parametrize("onesided", [0, 1])
def test_stft(differential, rng, length, onesided):
    window = draw(rng, (length,)) if flag(rng) else None
    inputs = [draw(rng, (2, 100, 1)), rng.integers(1, 20), window, np.int64(length)]
    differential.check("STFT", 17, inputs, {"onesided": onesided}, atol=1e-3)


@pytest.mark.parametrize("op", ["BlackmanWindow", "HammingWindow", "HannWindow"])
@pytest.mark.parametrize("periodic", [0, 1])
def test_window(differential, rng, op, periodic):
    differential.check(op, 17, [rng.integers(2, 50)], {"periodic": periodic})


@pytest.mark.parametrize("length", [16, 400, 511])
def test_mel_weight_matrix(differential, rng, length):
    sizes = [rng.integers(1, 80), np.int64(length), np.int64(16000)]
    edges = [np.float32(rng.uniform(0, 300)), np.float32(rng.uniform(4000, 7900))]
    differential.check("MelWeightMatrix", 17, [*sizes, *edges])
