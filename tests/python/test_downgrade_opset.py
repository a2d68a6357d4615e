"""DowngradeOpset against onnxruntime and ONNX's checker."""

import numpy as np
import onnx
import pytest
from differential import assert_same, run_onnxruntime, run_reference
from lowered import Stored, node_model

DRAW = np.random.default_rng(11)


def floats(*shape):
    return (3 * DRAW.normal(size=shape)).astype("f")


def ints(*items):
    return Stored(items, np.int64)


def case(op_type, opset, inputs, attributes=None, **options):
    return pytest.param(op_type, opset, inputs, attributes, options, id=f"{op_type}-{opset}")


CUBE, IMAGE, EMPTY = floats(2, 3, 4), floats(1, 2, 6, 6), floats(0, 3, 4)
WITH_NAN = np.float32([np.nan, 1, 2, -np.inf])
LARGE = np.array([-(2**62), 3, 2**62 + 1])
BYTES = np.int8([-128, -3, 100, 127])
ONE_WINDOW_LESS = {"kernel_shape": [2, 2], "strides": [3, 3], "ceil_mode": 1}
LSTM = [CUBE, floats(2, 8, 4), floats(2, 8, 2), None, None, floats(2, 2, 2), floats(2, 2, 2)]
CASES = [
    case("ArgMax", 13, [CUBE], {"select_last_index": 0, "axis": 1}),
    case("AveragePool", 19, [IMAGE], {"kernel_shape": [2, 2], "dilations": [1, 1]}),
    case("AveragePool", 19, [IMAGE], {"kernel_shape": [2, 2], "dilations": [2, 1]}),
    case("Add", 14, [BYTES, BYTES]),
    case("Mul", 14, [np.uint16([65535, 3])] * 2),
    case("Cast", 24, [CUBE], {"to": 6, "saturate": 0, "round_mode": "down"}, judge=run_reference),
    case("Celu", 12, [CUBE]),
    case("Celu", 12, [CUBE], {"alpha": 0.3}),
    case("Clip", 13, [LARGE, np.int64(5), np.int64(2**62)]),
    case("Clip", 13, [LARGE, np.int64(5), np.int64(2)]),
    case("Clip", 13, [LARGE, None, np.int64(2)]),
    case("Clip", 13, [BYTES, np.int8(-5), np.int8(101)]),
    case("Constant", 13, [], {"value_ints": [1, 2]}),
    case("Constant", 19, [], {"value_float": 0.5}),
    case("DequantizeLinear", 21, [BYTES, np.float32([0.5]), np.int8([1])], {"axis": 0}),
    case("Dropout", 22, [CUBE, np.float32(0.3), Stored(False)], {"seed": 1}),
    case("Gelu", 20, [CUBE]),
    case("GreaterOrEqual", 16, [WITH_NAN, np.float32(1)]),
    case("GroupNormalization", 21, [IMAGE, floats(2), floats(2)], {"num_groups": 1}),
    case("HardSwish", 22, [CUBE]),
    case("Hardmax", 13, [CUBE], {"axis": 0}),
    case("LayerNormalization", 18, [CUBE, floats(4), floats(4)], free=[0], outputs=3),
    case("LessOrEqual", 12, [WITH_NAN, np.float32(1)]),
    case("LogSoftmax", 13, [CUBE], {"axis": -2}, free=[0, 2]),
    case("Max", 13, [LARGE, LARGE[::-1], np.int64(7)]),
    case("MaxPool", 22, [IMAGE], ONE_WINDOW_LESS),
    case("MaxPool", 22, [IMAGE], {**ONE_WINDOW_LESS, "kernel_shape": [4, 4]}, free=[2, 3]),
    case("Pad", 19, [CUBE, ints(1, 2), None, ints(-1)], {"mode": "edge"}),
    case("Pad", 18, [CUBE, np.array([1, 0, 2, 3]), None, ints(-1, 0)]),
    case("Pow", 15, [CUBE, Stored(3)]),
    case("Pow", 15, [CUBE, np.int32([2])]),
    case("QuantizeLinear", 21, [CUBE, Stored(0.1, "f")], {"output_dtype": 3}),
    case("ReduceMean", 18, [CUBE, ints(0, -1)], {"keepdims": 0, "noop_with_empty_axes": 1}),
    case("ReduceSum", 13, [CUBE, ints()]),
    case("ReduceSumSquare", 18, [CUBE], {"noop_with_empty_axes": 1}),
    case("Relu", 14, [np.int32([-4, 5])]),
    case("Reshape", 14, [CUBE, ints(4, -1)], {"allowzero": 1}),
    case("Reshape", 14, [CUBE, np.array([4, -1])], {"allowzero": 1}),
    case("Reshape", 21, [EMPTY, np.array([4, 0])], {"allowzero": 1}),
    case("Reshape", 21, [EMPTY, ints(3, 4, 5, 0)], {"allowzero": 1}),
    case("Resize", 13, [IMAGE, None, None, ints(1, 2, 9, 4)], {"mode": "linear"}),
    case("Resize", 19, [IMAGE, None, Stored([2], "f")], {"axes": [3], "antialias": 0}),
    case(
        "RoiAlign",
        16,
        [IMAGE, np.float32([[0, 1, 4, 5]]), np.array([0])],
        {"coordinate_transformation_mode": "output_half_pixel"},
    ),
    case("Shape", 15, [CUBE], {"start": -2}),
    case("Shape", 15, [CUBE], {"start": -9, "end": 1}, free=[0]),
    case("Softmax", 13, [CUBE]),
    case("Softmax", 13, [floats(2, 3, 1)], {"axis": 1}),
    case("Split", 13, [CUBE, ints(1, 3)], {"axis": 2}, outputs=2),
    case("Split", 13, [CUBE, np.array([1, 0, 3])], {"axis": -1}, outputs=3),
    case("Split", 18, [CUBE], {"axis": 2, "num_outputs": 2}, outputs=2),
    case("Split", 18, [CUBE], {"axis": 1, "num_outputs": 2}, outputs=2),
    case("Split", 18, [floats(7)], {"num_outputs": 3}, outputs=3, free=[0]),
    case("Squeeze", 21, [floats(1, 3, 1), ints(-1)]),
    case("Unsqueeze", 13, [CUBE, ints(4, 0)]),
]


def downgrade(onnxclean, folder, model, opset):
    onnx.save(model, folder / "in.onnx")
    passes = ["--pass", f"DowngradeOpset:to={opset}", "--pass", "InferShapes"]
    onnxclean(*passes, folder / "in.onnx", folder / "out.onnx")
    result = onnx.load(folder / "out.onnx")
    assert [entry.version for entry in result.opset_import] == [opset]
    onnx.checker.check_model(result, full_check=True)
    return result


def assert_downgrades(onnxclean, folder, opset, model, feed, judge=run_onnxruntime):
    result = downgrade(onnxclean, folder, model, opset)
    for got, want in zip(run_onnxruntime(result, feed), judge(model, feed), strict=True):
        assert_same(got, want, context=onnx.printer.to_text(result))


@pytest.mark.parametrize(("op_type", "opset", "inputs", "attributes", "options"), CASES)
def test_down_to_11(onnxclean, tmp_path, op_type, opset, inputs, attributes, options):
    shaping = {key: value for key, value in options.items() if key != "judge"}
    model, feed = node_model(op_type, opset, inputs, attributes, **shaping)
    assert_downgrades(onnxclean, tmp_path, 11, model, feed, options.get("judge", run_onnxruntime))


@pytest.mark.parametrize(
    ("op_type", "opset", "inputs", "attributes"),
    [
        ("GridSample", 16, [IMAGE, floats(1, 3, 3, 2) / 4], {"mode": "cubic"}),
        ("DFT", 17, [floats(2, 3, 4, 1)], None),
        ("DFT", 19, [floats(2, 3, 4, 1), None, Stored(1)], None),
    ],
)
def test_operators_that_came_after_11(onnxclean, tmp_path, op_type, opset, inputs, attributes):
    assert_downgrades(onnxclean, tmp_path, opset, *node_model(op_type, 20, inputs, attributes))


@pytest.mark.parametrize("stash_type", [onnx.TensorProto.FLOAT, onnx.TensorProto.DOUBLE])
def test_doubles_are_normalized_in_their_stash_type(onnxclean, tmp_path, stash_type):
    inputs = [DRAW.normal(size=shape) for shape in [(2, 4, 3, 3), 4, 4]]
    attributes = {"num_groups": 2, "stash_type": stash_type}
    model, feed = node_model("GroupNormalization", 21, inputs, attributes)
    [got] = run_onnxruntime(downgrade(onnxclean, tmp_path, model, 18), feed)
    np.testing.assert_allclose(got, run_onnxruntime(model, feed)[0], rtol=0, atol=1e-13)


def test_states_of_a_batch_first_lstm(onnxclean, tmp_path):
    """onnxruntime has no layout=1, so the judge is the same LSTM on transposed data."""
    both = {"hidden_size": 2, "direction": "bidirectional"}
    swapped = [x.swapaxes(0, 1) if i in (0, 5, 6) else x for i, x in enumerate(LSTM)]
    y, *states = run_onnxruntime(*node_model("LSTM", 14, swapped, both, outputs=3))
    wanted = [y.transpose(2, 0, 1, 3), *(state.swapaxes(0, 1) for state in states)]
    model, feed = node_model("LSTM", 14, LSTM, {**both, "layout": 1}, outputs=3)
    assert_downgrades(onnxclean, tmp_path, 11, model, feed, lambda *_: wanted)


SIGNED = np.array([-(2**63), -(2**53) - 1, -1, 2**53, 2**62 + 1, 2**63 - 1])
SPECIAL = np.float32([np.nan, np.inf, -np.inf, 0.0, -0.0, 1.5])
FLOOR = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
LINEAR = {"coordinate_transformation_mode": "asymmetric", "mode": "linear"}
OLD_CASES = [
    case("ArgMin", 13, [CUBE], {"axis": -1}),
    case("AveragePool", 19, [IMAGE], {"kernel_shape": [3, 3], "strides": [2, 2], "ceil_mode": 1}),
    case("BatchNormalization", 15, [IMAGE, *floats(3, 2), np.float32([1, 2])]),
    case("Clip", 13, [SPECIAL, Stored(0.25, "f")]),
    case("Clip", 13, [SPECIAL, Stored(-1, "f"), Stored(1, "f")]),
    case("Clip", 13, [SPECIAL.astype("e"), None, Stored(1, "e")]),
    case("Clip", 13, [CUBE, np.float32(-1), np.float32(1)]),
    case("Concat", 13, [CUBE, CUBE], {"axis": -2}),
    case("Constant", 13, [], {"value_ints": [1, 2]}),
    case("ConstantOfShape", 20, [ints(2, 3)]),
    case("ConvTranspose", 11, [IMAGE, floats(2, 1, 2, 2)], {"auto_pad": "SAME_UPPER"}),
    case("DepthToSpace", 13, [floats(1, 8, 2, 2)], {"blocksize": 2, "mode": "CRD"}),
    case("DepthToSpace", 13, [floats(1, 8, 2, 2)], {"blocksize": 2, "mode": "DCR"}),
    case("Dropout", 13, [CUBE]),
    case("Equal", 13, [SPECIAL[:, None], SPECIAL]),
    case("Equal", 19, [BYTES[:, None], BYTES]),
    case("Expand", 13, [SPECIAL[:, None], ints(2, 1, 3)]),
    case("Flatten", 13, [CUBE], {"axis": -1}),
    case("Flatten", 13, [SIGNED]),
    case("Gather", 13, [CUBE, ints(-1, 0)], {"axis": -1}),
    case("Gather", 13, [CUBE, ints(-1, 0)], free=[0]),
    case("Gather", 13, [CUBE, np.int32([-3, 2])], {"axis": 1}, free=[1]),
    case("GatherElements", 13, [floats(2, 3), np.array([[-1, 0], [1, 2]])], {"axis": 1}),
    case("Gemm", 13, [floats(2, 3), floats(3, 4)], {"beta": 2.0}),
    case("Greater", 13, [SIGNED[:, None], np.concatenate([SIGNED, SIGNED ^ 1])]),
    case("Greater", 13, [SIGNED, ints(2**24)]),
    case("LayerNormalization", 17, [CUBE, floats(4), floats(4)], free=[0]),
    case("Less", 13, [np.int32([2**24, 2**24 + 1]), np.int32([2**24 + 1])]),
    case("Less", 13, [SIGNED, ints(2**53 + 1)]),
    case("Max", 13, [SPECIAL, Stored(0.5, "f")], free=[0]),
    case("Max", 13, [CUBE, floats(3, 1)]),
    case("Max", 13, [LARGE, np.int64(7)]),
    case("MaxPool", 12, [IMAGE], {"kernel_shape": [2, 2], "dilations": [1, 1]}),
    case("MaxPool", 12, [IMAGE], {"kernel_shape": [3, 3], "strides": [2, 2], "ceil_mode": 1}),
    case("Mean", 13, [CUBE, floats(4)]),
    case("Pad", 13, [CUBE, ints(0, 1, 0, 0, 2, 1), Stored(-np.inf, "f")]),
    case("Pad", 18, [CUBE, ints(1, 2), None, ints(-1)], {"mode": "reflect"}),
    case("Range", 11, [Stored(1), Stored(9), Stored(3)]),
    case("ReduceMax", 18, [CUBE, ints(-1, 0)]),
    case("Resize", 13, [IMAGE, None, None, ints(1, 2, 12, 18)]),
    case("Resize", 13, [IMAGE, None, Stored([1, 1, 1.5, 2.5], "f")], FLOOR),
    case("Resize", 13, [IMAGE, None, Stored([1, 1, 0.5, 2], "f")], FLOOR),
    case("Resize", 13, [IMAGE, None, Stored([1, 1, 2, 2], "f")], LINEAR, free=[2]),
    case("Resize", 13, [IMAGE, None, Stored([1, 1, 2, 2], "f")], {"mode": "linear"}),
    case("Round", 11, [np.float32([-2.5, -0.5, 0.5, 1.5, 2.4, np.inf, np.nan])]),
    case("Slice", 13, [CUBE, ints(1, -2), ints(9, 2**63 - 1), ints(-1, 0), ints(1, 1)]),
    case("Slice", 13, [CUBE, ints(0), ints(4), ints(2), ints(2)]),
    case("Softmax", 13, [CUBE], {"axis": 1}),
    case("Split", 13, [CUBE, ints(1, 3)], {"axis": -1}, outputs=2),
    case("Squeeze", 13, [floats(1, 3, 1), ints(-1)]),
    case("Sum", 13, [CUBE, floats(4), floats(3, 1)]),
    case("ThresholdedRelu", 10, [SPECIAL]),
    case("TopK", 11, [CUBE, ints(2)], {"axis": -2}, outputs=2),
    case("Unsqueeze", 13, [CUBE, ints(-1, 0)]),
    case("Where", 16, [np.array([[True], [False]]), SPECIAL, SPECIAL[::-1]]),
    case("Where", 16, [np.array([[True], [False]]), SIGNED, ints(3)]),
]


@pytest.mark.parametrize(("op_type", "opset", "inputs", "attributes", "options"), OLD_CASES)
def test_down_to_7(onnxclean, tmp_path, op_type, opset, inputs, attributes, options):
    model, feed = node_model(op_type, opset, inputs, attributes, **options)
    for goal in (7, 9):
        assert_downgrades(onnxclean, tmp_path, goal, model, feed)


@pytest.mark.parametrize(
    ("op_type", "inputs", "attributes"),
    [
        ("ScatterElements", [floats(2, 3), np.array([[-1], [0]]), floats(2, 1)], {"axis": -1}),
        ("OneHot", [np.array([-1, 2, -4, 3]), Stored(3), Stored([0, 1], "f")], None),
        ("Compress", [CUBE, np.array([True, False, True])], {"axis": -2}),
    ],
)
def test_operators_of_opset_9(onnxclean, tmp_path, op_type, inputs, attributes):
    for goal in (9, 10):
        assert_downgrades(onnxclean, tmp_path, goal, *node_model(op_type, 13, inputs, attributes))
