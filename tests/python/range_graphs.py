"""Random chains of quantizers, layers and functions, to try range analysis on."""

import numpy as np
from onnx import TensorProto, helper
from random_graphs import layers
from random_graphs.builder import Builder, Shared

QONNX = "qonnx.custom_op.general"
FUNCTIONS = """Abs Acos Acosh Asin Asinh Atan Atanh Ceil Celu Cos Cosh Elu Erf Exp Floor Gelu
    HardSigmoid HardSwish Hardmax LeakyRelu Log LogSoftmax Mish Neg Reciprocal Relu Round Selu
    Shrink Sigmoid Sign Sin Sinh Softmax Softplus Softsign Sqrt Tan Tanh ThresholdedRelu"""
ROUNDINGS = ("ROUND", "FLOOR", "CEIL", "UP", "DOWN", "HALF_UP", "HALF_DOWN")


def integers(g, low, high, shape, dtype=TensorProto.FLOAT):
    return g.constant(g.shared.numbers.integers(low, high + 1, shape), dtype)


def by_channel(x):
    return [x.shape[1], 1, 1]


def quant(g, x, scale):
    zero, bits = g.pick(0.0, 0.0, 1.0, -2.0), g.pick(1.0, 2.0, 4.0, 8.0)
    options = {"signed": g.pick(0, 1), "narrow": g.pick(0, 1), "rounding_mode": g.pick(*ROUNDINGS)}
    return g.op("Quant", x, scale, zero, bits, domain=QONNX, **options)


def quantizer(g, x):
    scale = g.weight(g.pick([], by_channel(x)), positive=True)
    kind = g.pick("Quant", "BipolarQuant", "Trunc", "FloatQuant", "MultiThreshold", "QDQ")
    if kind == "Quant":
        return quant(g, x, scale)
    if kind == "QDQ":
        zero = integers(g, -3, 3, x.shape[1], TensorProto.INT8)
        scale = g.weight([x.shape[1]], positive=True)
        q = g.op("QuantizeLinear", x, scale, zero, shape=x.shape, dtype=TensorProto.INT8)
        return g.op("DequantizeLinear", q, scale, zero, shape=x.shape, dtype=TensorProto.FLOAT)
    formats = {"has_inf": 1, "has_nan": 1, "has_subnormal": 1, "saturation": g.usually(1, 0)}
    inputs, options = {
        "BipolarQuant": ([scale], {}),
        "Trunc": ([scale, 0.0, 6.0, *g.pick([], [4.0]), 4.0], {"rounding_mode": "FLOOR"}),
        "FloatQuant": ([scale, 3.0, 2.0, 3.0, 14.0], formats),
        "MultiThreshold": (
            [g.weight([g.pick(1, x.shape[1]), 3])],
            {"out_dtype": "INT4", "out_scale": g.pick(1.0, -2.0, 0.3), "out_bias": -1.0},
        ),
    }[kind]
    return g.op(kind, x, *inputs, shape=x.shape, domain=QONNX, **options)


def window(g, x):
    """Its padding may be wider than it is."""
    taps, strides = ([g.pick(1, 2, 3) for _ in range(2)] for _ in range(2))
    dilations = [g.pick(1, 1, 2) for _ in range(2)]
    pads, sizes = [g.pick(0, 0, 1, 2) for _ in range(4)], []
    for i, size in enumerate(x.shape[2:]):
        room = size + pads[i] + pads[i + 2] - (taps[i] - 1) * dilations[i] - 1
        pads[i] += max(-room, 0)
        sizes.append(max(room, 0) // strides[i] + 1)
    return {"kernel_shape": taps, "strides": strides, "dilations": dilations, "pads": pads}, sizes


def integer_conv(g, x):
    """Notes the scale of its sums."""
    options, sizes = window(g, x)
    group, filters = layers.groups_and_channels(g, x)
    scales = g.shared.numbers.uniform(0.05, 0.5, [filters, 1, 1, 1]).astype(np.float32)
    w = g.weight([filters, x.shape[1] // group, *options["kernel_shape"]])
    unit = 0.3 * scales.ravel()
    bias = g.constant(unit * g.shared.numbers.integers(-9, 9, filters)) if g.chance(0.5) else None
    operands = quant(g, x, 0.3), quant(g, w, g.constant(scales)), bias
    y = g.op("Conv", *operands, shape=[x.shape[0], filters, *sizes], group=group, **options)
    g.units[y.name] = unit.reshape(-1, 1, 1)
    return y


def linear_conv(g, x):
    options, sizes = window(g, x)
    byte, shape = TensorProto.UINT8, [x.shape[0], 2, *sizes]
    zero, w_zero = integers(g, 0, 200, [], byte), integers(g, 0, 9, g.pick([], [2]), byte)
    q = g.op("QuantizeLinear", x, 0.1, zero, dtype=byte)
    w = integers(g, 0, 9, [2, x.shape[1], *options["kernel_shape"]], byte)
    if g.chance(0.5):
        y = g.op("ConvInteger", q, w, zero, w_zero, shape=shape, dtype=TensorProto.INT32, **options)
        g.units[y.name] = 1
    else:
        scales, bias = g.weight(w_zero.shape, True), integers(g, -50, 50, 2, TensorProto.INT32)
        inputs = q, 0.1, zero, w, scales, w_zero, 0.7, zero, bias
        y = g.op("QLinearConv", *inputs, shape=shape, **options)
    return g.cast(y, TensorProto.FLOAT)


def transposed_conv(g, x):
    taps, stride, dilation = g.pick(1, 2, 3), g.pick(1, 2), g.pick(1, 2)
    sizes = [(size - 1) * stride + (taps - 1) * dilation + 1 for size in x.shape[2:]]
    options = {"strides": [stride] * 2, "dilations": [dilation] * 2}
    w, shape = g.weight([x.shape[1], 2, taps, taps]), [x.shape[0], 2, *sizes]
    return g.op("ConvTranspose", x, w, g.weight([2]), shape=shape, **options)


def lowered_conv(g, x):
    options, sizes = window(g, x)
    depth = x.shape[1] * int(np.prod(options["kernel_shape"]))
    names = {"kernel_shape": "kernel_size", "strides": "stride", "pads": "pad_amount"}
    options = {names.get(name, name): value for name, value in options.items()}
    options |= {"input_shape": "", "pad_value": g.pick(0, -1), "domain": QONNX}
    x = g.transpose(x, [0, 2, 3, 1])
    rows = g.op("Im2Col", x, shape=[x.shape[0], *sizes, depth], **options)
    y = g.op("MatMul", rows, integers(g, -2, 2, [depth, 3]), shape=[*rows.shape[:3], 3])
    return g.transpose(y, [0, 3, 1, 2])


def product(g, x):
    """With the weights first, or with no weights."""
    other = g.pick(g.weight([x.shape[1], x.shape[2], x.shape[2]]), None)
    if other:
        return g.op("MatMul", other, x, shape=x.shape)
    return g.op("MatMul", x, g.transpose(x, [0, 1, 3, 2]), shape=[*x.shape[:3], x.shape[2]])


def pool(g, x):
    options, sizes = window(g, x)
    kind = g.pick("MaxPool", "AveragePool")
    options["count_include_pad"] = g.pick(0, 1) if kind == "AveragePool" else None
    return g.op(kind, x, shape=x.shape[:2] + sizes, **options)


def reduction(g, x):
    kind = g.pick("ReduceMax", "ReduceMean", "ReduceSum")
    return g.reduce(kind, x, [g.pick(1, 2, 3)])


def function(g, x):
    return g.op(g.pick(*FUNCTIONS.split()), x)


def arithmetic(g, x):
    kind = g.pick("Add", "Sub", "Mul", "Div", "Pow", "Max", "Min", "Sum", "Mean")
    return g.either_way(kind, x, g.pick(g.like(x), g.weight(by_channel(x)), g.pick(2.0, 0.0, -1.0)))


def affine(g, x):
    """A quantizer, and then a scale or a bias."""
    kind = g.pick("Add", "Sub", "Mul", "Div")
    return g.either_way(kind, quantizer(g, x), g.weight(g.pick([], by_channel(x))))


def narrowing(g, x):
    narrow = g.cast(x, g.pick(TensorProto.FLOAT16, TensorProto.INT8, TensorProto.DOUBLE))
    return g.cast(g.op(g.pick("Add", "Mul"), narrow, narrow), TensorProto.FLOAT)


STEPS = [
    *(quantizer, integer_conv, function, arithmetic, affine) * 2,
    *(linear_conv, transposed_conv, lowered_conv, product, pool, reduction, narrowing),
    *(layers.batch_norm, layers.resize),
]


def quantized_model(seed):
    """A model, its input, and the scale of some integer layers' results by name."""
    shared = Shared.seeded(seed)
    shared.opset = 21
    g = Builder(shared)
    g.units, g.may_have_default = {}, lambda: False
    x = first = g.input([g.pick(1, 2), g.pick(1, 2, 4), g.pick(1, 3, 5), g.pick(2, 4)])
    for _ in range(g.pick(2, 4, 6)):
        g.operands.append(x)
        x = g.pick(*STEPS)(g, x)
    declared = first.declared(with_sizes=g.chance(0.9))
    imports = [helper.make_opsetid("", g.opset), helper.make_opsetid(QONNX, 1)]
    graph = g.graph([declared], [x.declared(with_sizes=False)])
    return helper.make_model(graph, opset_imports=imports, ir_version=10), first, g.units
