"""Each lowering of LowerOperators against onnxruntime, at several opsets."""

import numpy as np
import pytest
from lowered import Stored, assert_agree, node_model, operators_of, rewrite

DRAW = np.random.default_rng(7)
INF = np.inf
EXTREMES = np.array([-INF, -1e30, -7, -0.3, -0.0, 1e-20, 0.4, 3, 6.5, 1e30, INF, np.nan], "f")


def floats(*shape, dtype="f"):
    return np.asarray(3 * DRAW.normal(size=shape), dtype)


def stored(*shape):
    return Stored(floats(*shape))


def number(value, dtype="f"):
    return Stored(value, dtype)


def ints(*items):
    return Stored(items, np.int64)


def case(op_type, opsets, inputs, attributes=None, **options):
    return [
        pytest.param(op_type, n, inputs, attributes, options, id=f"{op_type}-{n}") for n in opsets
    ]


IMAGE = floats(2, 4, 6, 6)
ACTIVATIONS = [
    *case("Gelu", [20, 23], [EXTREMES[1:]]),
    *case("Gelu", [20], [EXTREMES[1:]], {"approximate": "tanh"}),
    *case("Mish", [18, 22], [floats(9)]),
    *case("Swish", [24], [floats(9)], {"alpha": 0.7}),
    *case("HardSwish", [14, 22], [EXTREMES]),
    *case("HardSigmoid", [7, 11], [EXTREMES], {"alpha": 0.3}),
    *case("PRelu", [7, 16], [EXTREMES, number([0.25])]),
    *case("PRelu", [9], [IMAGE, floats(4, 1, 1)]),
    *case("Shrink", [9, 21], [EXTREMES], {"bias": 1.5, "lambd": 0.4}),
]
ARITHMETIC = [
    *case("Clip", [7, 10], [EXTREMES], {"min": -1.0, "max": 6.0}),
    *case("Clip", [11, 13], [EXTREMES, number(0), number(6)]),
    *case("Clip", [13], [EXTREMES, number(-1e30), number(2)]),
    *case("Clip", [13], [EXTREMES, number(1), number(1e9)]),
    *case("Clip", [13], [EXTREMES, number(3), number(1)]),
    *case("Clip", [13], [EXTREMES[1:], None, number(2)]),
    *case("Clip", [11], [EXTREMES, np.float32(-1), np.float32(1)]),
    *case("Clip", [12], [np.array([-(2**62), 3, 2**62 + 1]), None, number(2**62, "q")]),
    *case("Max", [8, 13], [EXTREMES, number(0.5)]),
    *case("Min", [8, 13], [number([-2]), EXTREMES]),
    *case("Max", [8], [floats(3), floats(2, 1), floats(1), floats(2, 3)], leaves=2),
    *case("Sum", [7, 13], [floats(2, 3), floats(2, 3), floats(2, 3)]),
    *case("Mean", [8, 13], [floats(2, 3), floats(2, 3), floats(2, 3)]),
    *case("Div", [7, 14], [number(3), EXTREMES]),
    *case("Div", [13], [number([[1]]), EXTREMES]),
    *case("Div", [13], [number(1), EXTREMES]),
    *case("Neg", [7, 13], [EXTREMES]),
    *case("Neg", [13], [np.array([-(2**62) - 1, 0, 5])]),
]
MOVEMENT = [
    *case("Tile", [7, 13], [floats(2, 3, 1), ints(2, 1, 37)]),
    *case("Tile", [9, 13], [floats(2, 3), ints(2, 0)], free=[0]),
    *case("DepthToSpace", [7, 13], [floats(2, 8, 2, 3)], {"blocksize": 2}, free=[0]),
    *case("DepthToSpace", [11], [floats(2, 18, 2, 3)], {"blocksize": 3, "mode": "CRD"}),
    *case("DepthToSpace", [14, 21], [floats(2, 8, 2, 3)], {"blocksize": 2}, free=[0, 1, 2, 3]),
    *case("SpaceToDepth", [14, 21], [floats(2, 3, 4, 6)], {"blocksize": 2}, free=[2, 3]),
    *case("SpaceToDepth", [7, 13], [floats(2, 3, 4, 6)], {"blocksize": 2}, free=[0]),
    *case("Squeeze", [7, 11], [floats(2, 1, 3)], {"axes": [1]}, free=[0]),
    *case("Unsqueeze", [13, 21], [floats(2, 3), ints(0, -1)], free=[1]),
    *case("Flatten", [9, 13], [IMAGE], {"axis": 2}, free=[0]),
    *case("Concat", [7, 13], [floats(2, 1), floats(2, 3), floats(2, 2)], {"axis": 1}, leaves=2),
]
NORMALIZATIONS = [
    *case("LayerNormalization", [17, 18], [IMAGE, stored(6), stored(6)], free=[0, 1]),
    *case(
        "LayerNormalization", [17], [IMAGE, floats(6, 6)], {"axis": 2, "epsilon": 2.0}, outputs=3
    ),
    *case("RMSNormalization", [23], [IMAGE, stored(6, 6)], {"axis": -2, "epsilon": 0.5}),
    *case("InstanceNormalization", [7, 22], [IMAGE, stored(4), floats(4)], free=[0, 2]),
    *case("GroupNormalization", [21], [IMAGE, stored(4), floats(4)], {"num_groups": 2}),
    *case("GroupNormalization", [21], [IMAGE, *floats(2, 4)], {"num_groups": 2}, free=[0, 2]),
    *case("MeanVarianceNormalization", [9, 13], [IMAGE]),
    *case("MeanVarianceNormalization", [13], [IMAGE], {"axes": [1, 3]}),
    *case("LpNormalization", [11, 18], [floats(2, 3) * np.float32([[0], [1]])]),
    *case("LpNormalization", [13], [IMAGE], {"axis": 1, "p": 1}),
]
WINDOW = {"kernel_shape": [3, 2], "strides": [2, 1]}
PADS = {"pads": [1, 0, 2, 1]}
WINDOWS = [
    *case("AveragePool", [7, 19], [IMAGE], WINDOW, free=[0, 2]),
    *case("AveragePool", [11], [IMAGE], {**WINDOW, **PADS, "count_include_pad": 1}),
    *case("AveragePool", [19], [IMAGE], {**WINDOW, "dilations": [1, 3]}),
    *case("AveragePool", [11], [floats(1, 2, 7)], {"kernel_shape": [3], "ceil_mode": 1}),
    *case("GlobalAveragePool", [7, 22], [IMAGE], free=[0]),
    *case("LpPool", [7, 18], [IMAGE], {**WINDOW, **PADS, "p": 3}),
    *case("GlobalLpPool", [7, 13], [IMAGE], free=[2]),
    *case("GlobalMaxPool", [7, 18], [IMAGE], free=[2, 3]),
    *case(
        "Conv", [7, 22], [IMAGE, stored(6, 2, 2, 3)], {"dilations": [3, 2], "group": 2}, leaves=2
    ),
]
CODES = DRAW.integers(-128, 128, (2, 3, 4)).astype(np.int8)
GRID = [Stored([0.5, 0.02, 0.1], "f"), Stored([3, -7, 0], np.int8)]
CASTS = [
    *case("CastLike", [15, 21], [floats(5), np.int32([1])]),
    *case("DequantizeLinear", [10, 21], [CODES, number([0.1]), number([-3], np.int8)]),
    *case("DequantizeLinear", [13], [CODES, *GRID]),
    *case("QuantizeLinear", [11, 21], [np.arange(-3, 140, 0.25, "f"), number(0.5)]),
    *case("QuantizeLinear", [13], [floats(3, 9), *GRID], {"axis": -2}),
]
REGIONS = [
    *case("Trilu", [14, 21], [EXTREMES.reshape(1, 3, 4), number(1, "q")], free=[0]),
    *case("Trilu", [14], [floats(4, 3) > 0], {"upper": 0}),
    *case("EyeLike", [9, 22], [floats(3, 4)], {"k": -1, "dtype": 7}),
    *case("CenterCropPad", [18], [IMAGE, ints(3, 9)], {"axes": [2, -1]}, free=[0]),
]
ML = {"domain": "ai.onnx.ml"}
LINE = {"coefficients": [1.0, 2, 3, 4, 5, 6], "intercepts": [0.5, -1], "targets": 2}
ROWS = np.array([[3, -4, 1], [0, 0, 0], [-2, -1, -5], [np.nan, 2, 4]], np.float32)
LINEAR = [
    *case("Scaler", [1], [floats(2, 3)], {"offset": [1.0, 2, 3], "scale": [2.0, 3, 4]}, **ML),
    *case("LinearRegressor", [1], [floats(4, 3)], LINE, free=[0], **ML),
    *case("Binarizer", [1], [floats(4, 3)], {"threshold": 0.5}, **ML),
    *case("Normalizer", [1], [ROWS], free=[0], **ML),
    *case("Normalizer", [1], [ROWS[:3]], {"norm": "L1"}, **ML),
    *case("Normalizer", [1], [ROWS[0]], {"norm": "L2"}, **ML),
]
SIZES = dict(zip("bhijk.", [2, 3, 4, 5, 6, 2], strict=True))


def einsum(equation, opset, **options):
    terms = equation.split("->")[0].replace("...", ".").replace(" ", "").split(",")
    operands = [floats(*(SIZES[label] for label in term)) / np.float32(3) for term in terms]
    return case("Einsum", [opset], operands, {"equation": equation}, **options)


EINSUMS = [
    *einsum("bhik,bhjk->bhij", 12),
    *einsum("bik, kj -> jbi", 13),
    *einsum("ijk,kjh", 13),
    *einsum("...ij,j->...i", 18),
    *einsum("k...,...j", 13),
    *einsum("i,j->ji", 12),
    *einsum("bi,ih->", 13),
    *einsum("ij,->ji", 13),
    *einsum("ijk->ki", 13),
    *case("Einsum", [13], [floats(2, 1), floats(3, 4)], {"equation": "ij,jk->ik"}),
]
BILINEAR = {"mode": "linear"}
CHANNELS = [
    *case("Resize", [10], [IMAGE, number([1, 1, 2, 1.5])], BILINEAR, leaves=2),
    *case("Resize", [13], [IMAGE, None, None, ints(2, 4, 9, 4)], BILINEAR, leaves=4),
    *case("ConvTranspose", [7, 13], [IMAGE, stored(4, 3, 2, 2), stored(6)], {"group": 2}, leaves=3),
]


@pytest.mark.parametrize(
    ("op_type", "opset", "inputs", "attributes", "options"),
    [*ACTIVATIONS, *ARITHMETIC, *MOVEMENT, *NORMALIZATIONS, *WINDOWS]
    + [*CASTS, *REGIONS, *LINEAR, *EINSUMS, *CHANNELS],
)
def test_lowering(onnxclean, tmp_path, op_type, opset, inputs, attributes, options):
    """`leaves` is the number of inputs of the plainer nodes of the same operator that remain."""
    shaping = {key: value for key, value in options.items() if key not in ("judge", "leaves")}
    model, feed = node_model(op_type, opset, inputs, attributes, **shaping)
    result = rewrite(onnxclean, tmp_path, f"LowerOperators: {{operators: [{op_type}]}}", model)
    for node in result.graph.node:
        if node.op_type == op_type:
            assert len(node.input) == options.get("leaves")
            assert "dilations" not in [attribute.name for attribute in node.attribute]
    assert result.graph.node != model.graph.node
    assert_agree(result, model, feed, **{key: options[key] for key in options.keys() & {"judge"}})


@pytest.mark.parametrize("op_type", ["Gelu", "LayerNormalization"])
def test_half_floats_do_not_overflow(onnxclean, tmp_path, op_type):
    x = np.array([[-900, 300, 2, 700]], np.float16)
    inputs = [x] if op_type == "Gelu" else [x, np.ones(4, np.float16)]
    model, feed = node_model(op_type, 20, inputs)
    result = rewrite(onnxclean, tmp_path, f"LowerOperators: {{operators: [{op_type}]}}", model)
    assert op_type not in operators_of(result)
    assert_agree(result, model, feed, rtol=2e-3)


@pytest.mark.parametrize("op_type", ["DepthToSpace", "SpaceToDepth"])
def test_sizes_that_may_be_0_need_opset_14(onnxclean, tmp_path, op_type):
    model, _ = node_model(op_type, 13, [floats(2, 8, 2, 4)], {"blocksize": 2}, free=[2, 3])
    result = rewrite(onnxclean, tmp_path, f"LowerOperators: {{operators: [{op_type}]}}", model)
    assert result.graph.node == model.graph.node
