"""Fits single nodes to targets that lack them, and holds the results against onnxruntime."""

import numpy as np
import onnx
import pytest
from lowered import Stored, assert_agree, node_model

RANDOM = np.random.default_rng(0)
F32 = np.float32
EXTREMES = F32([0, -0.0, 0.5, -0.5, 1, -1, 2.5, -3, 1e-3, 20, -20, 100, -100, 1e30, -1e30])
ANY = np.concatenate([EXTREMES, F32([np.inf, -np.inf, np.nan]), F32(RANDOM.normal(0, 2, 40))])
PAIRS = [ANY[:, None], ANY[None, :]]
TRUTHS = [np.array([[True], [False]]), np.array([True, False])]
WHOLE = [np.int32([[-7], [0], [6], [7], [-(2**31) + 1], [2**31 - 1]]), np.int32([3, -3, 1, 7])]
TIES = F32(RANDOM.integers(-2, 3, (3, 5, 4)))


def floats(*shape):
    return F32(RANDOM.normal(0, 1, shape))


IMAGE = floats(2, 3, 7, 6)


def case(op_type, inputs, operators, *, rule=None, opset=17, free=(), outputs=1, **attributes):
    target = f"operators: [{', '.join(operators.split())}]\n"
    if rule:
        target += f"rules:\n  - node: {{op: {op_type}, {rule}}}\n    refused: it has no such form\n"
    model = node_model(op_type, opset, inputs, attributes, outputs=outputs, free=free)
    return pytest.param(*model, target, id=f"{op_type} by {operators}")


BASICS = "Add Div Less Mul Relu Where"
ELEMENTWISE = [
    case("Sub", PAIRS, "Add Mul"),
    case("Add", PAIRS, "Sub"),
    case("Add", PAIRS, "Sum"),
    case("Div", PAIRS, "Mul Reciprocal"),
    case("Div", [ANY, Stored(3, F32)], "Mul"),
    case("Reciprocal", [ANY], "Div"),
    case("Reciprocal", [ANY], "Pow"),
    case("Sqrt", [EXTREMES], "Pow"),
    case("Abs", [ANY], "Add Mul Relu"),
    case("Abs", WHOLE[:1], "Max Neg"),
    case("Abs", [np.uint8([0, 200])], "Reshape"),
    case("Sign", [EXTREMES], "Less Where"),
    case("Sign", [EXTREMES], "Clip Mul"),
    case("Sign", WHOLE[:1], "Less Cast Sub"),
    *[
        case(op_type, inputs, operators)
        for op_type, other in [("Max", "Min"), ("Min", "Max")]
        for inputs, operators in [
            (PAIRS, "Less Equal Where"),
            (PAIRS, f"Neg {other}"),
            (WHOLE, "Greater Where"),
            ([ANY, Stored(1e6, F32)], "Less Where"),
            ([Stored(1e6, F32), ANY], "Clip"),
            ([floats(2, 3), floats(2, 3)], "Concat Mul ReduceMax Reshape"),
        ]
    ],
    case("Floor", [ANY], "Ceil Neg"),
    case("Floor", [ANY], "Round Less Cast Sub"),
    case("Floor", [ANY], "Abs Cast Less Sub Where"),
    case("Ceil", [ANY], "Add Cast Less Mul Relu Sub Where"),
    case("Round", [ANY], "Add Cast Equal Less Mul Relu Sub Where"),
    case("Mod", WHOLE, "Div Mul Sub", fmod=1),
    case("Mod", WHOLE, "Add Cast Div Less Mul Sub"),
    case("Mod", [np.uint32([7, 2**32 - 1]), np.uint32([3])], "Div Mul Sub"),
    case("BitwiseNot", WHOLE[:1], "Sub", opset=18),
    *[case("Pow", [ANY, Stored(power, F32)], "Div Mul") for power in (2, 3, 7, -1, -2)],
    *[case("Pow", [EXTREMES, Stored(p, F32)], "Add Div Mul Sqrt") for p in (0.5, -0.5, 0.75, 2.25)],
    case("Pow", [EXTREMES, Stored(0.3, F32)], "Exp Log Mul"),
    case("Pow", [Stored(10, F32), ANY], "Exp Mul"),
    case("Pow", [floats(9, 1).round(1), F32([0, 1, 2, -3, 0.5])], f"Equal Exp Floor Log {BASICS}"),
    case("Pow", [F32([[0], [1], [-1]]), F32([0, 3, -2, 0.5])], f"Equal Exp Floor Log {BASICS}"),
    case("Pow", [np.int32([-5, 0, 9]), Stored(3, np.int32)], "Mul"),
    case("Identity", [ANY], "Reshape"),
    case("Identity", [ANY], "Mul"),
    case("Identity", [ANY], "Concat"),
]
FUNCTIONS = [
    case("Relu", [ANY], "Max"),
    case("Relu", [ANY], "Clip"),
    case("Relu", [ANY], "Less Where"),
    case("Clip", [ANY, Stored(-1000, F32), Stored(1000, F32)], "Less Where"),
    case("LeakyRelu", [ANY], "Max Mul", alpha=0.1),
    case("LeakyRelu", [ANY], "Add Mul Relu", alpha=3.0),
    case("PRelu", [ANY, Stored([0.2], F32)], "LeakyRelu"),
    case("PRelu", [ANY, Stored([0.2], F32)], "Less Mul Where"),
    case("PRelu", [IMAGE, floats(6)], "Mul Relu Sub"),
    case("Elu", [ANY], "Add Exp Mul Relu", alpha=0.7),
    case("Selu", [ANY], "Elu Mul"),
    case("Celu", [ANY], "Elu"),
    case("Celu", [ANY], "Add Div Exp Min Mul Relu", alpha=2.0),
    case("Sigmoid", [ANY], "Add Div Exp Mul"),
    case("Sigmoid", [ANY], "Add Mul Tanh"),
    case("Tanh", [ANY], "Add Mul Sigmoid"),
    case("Tanh", [ANY], "Add Div Exp Mul"),
    case("Tanh", [ANY], "Add Clip Div Mul"),
    case("Sigmoid", [ANY], "Add Div Mul Relu"),
    case("Softplus", [ANY], "Add Exp Log Mul Relu"),
    case("Exp", [ANY], "Mul Pow"),
    case("Erf", [ANY], "Add Mul Tanh"),
    case("Gelu", [EXTREMES], "Add Mul Sigmoid", opset=20),
    case("Tan", [floats(20)], "Cos Div Sin"),
    case("Atan", [ANY], BASICS),
    case("Cos", [floats(20) * 100], "Mul Sin Sub"),
    *[case(op_type, [ANY], "Add Atan Div Mul Sqrt Sub") for op_type in ("Asin", "Acos")],
    *[
        case(op_type, [ANY], "Add Div Exp Less Log Mul Relu Sqrt Sub Tanh Where")
        for op_type in ("Cosh", "Sinh", "Atanh", "Asinh", "Acosh")
    ],
    case("BatchNormalization", [IMAGE, *abs(floats(4, 3))], "Add Div Mul Reshape Sqrt Sub"),
]
LOGIC = [
    case("Greater", PAIRS, "Less"),
    case("Less", PAIRS, "Greater"),
    case("Less", PAIRS, "And LessOrEqual Not"),
    case("GreaterOrEqual", PAIRS, "LessOrEqual"),
    case("GreaterOrEqual", PAIRS, "Add Cast Equal Less"),
    case("GreaterOrEqual", WHOLE, "Less Not"),
    case("Equal", PAIRS, "And Less Not Or"),
    case("Equal", WHOLE, "Less Not Or"),
    case("Equal", PAIRS, "And GreaterOrEqual"),
    case("Equal", WHOLE, "Cast Sub"),
    case("Equal", TRUTHS, "Xor"),
    case("IsNaN", [ANY], "Equal"),
    case("IsInf", [ANY], "Abs Equal"),
    case("IsInf", [ANY], "Equal", detect_negative=0),
    case("IsInf", [ANY], "Equal", detect_positive=0),
    *[case("Not", TRUTHS[:1], way) for way in ("Equal", "Xor", "Cast Less", "Cast Sub")],
    *[case("And", TRUTHS, way) for way in ("Cast Mul", "Not Or", "Equal Mul Where")],
    *[case("Or", TRUTHS, way) for way in ("Add Cast", "And Not")],
    *[case("Xor", TRUTHS, way) for way in ("Equal", "Cast Sub", "And Not Or")],
    case("Cast", TRUTHS[:1], "Where", to=onnx.TensorProto.INT64),
    case("Cast", [ANY], "Equal", to=onnx.TensorProto.BOOL),
    case("Cast", WHOLE[:1], "Equal", to=onnx.TensorProto.BOOL),
    case("Where", [WHOLE[0] > WHOLE[1], *WHOLE], "Add Cast Mul Sub"),
    case("Where", [PAIRS[0] > PAIRS[1], *PAIRS], "Add Cast Concat Gather Mul Reshape"),
]
ARG_MAX = "Cast Less ReduceMax Reshape Sub Where"
REDUCTIONS = [
    *[
        case(op_type, [IMAGE], "Add Div Exp Less Log Mul ReduceMax ReduceSum Relu Sqrt Sub Where")
        for op_type in ("ReduceL1", "ReduceL2", "ReduceSumSquare", "ReduceLogSumExp", "ReduceMin")
    ],
    case("ReduceLogSum", [abs(IMAGE)], "Log ReduceSum", axes=[-1, 1], keepdims=0),
    case("ReduceMin", WHOLE[:1], "ReduceMax Sub", axes=[0]),
    case("ReduceMax", [IMAGE], "Neg ReduceMin", axes=[1]),
    case("ReduceMean", [IMAGE], "Div ReduceSum", axes=[0, -1], keepdims=0),
    case("ReduceMean", [IMAGE], "Cast Div Gather Mul ReduceSum Shape", free=[0, 2]),
    case("ReduceMean", [np.float16([6e4, 6e4, 5e4])], "Cast Div ReduceSum"),
    *[
        case(op_type, [IMAGE], f"{pool} Reshape Transpose", axes=axes, keepdims=len(axes) % 2)
        for op_type, pool in [("ReduceMax", "MaxPool"), ("ReduceMean", "AveragePool")]
        for axes in ([3], [2, 3], [1], [0, 2])
    ],
    case("ReduceMax", [IMAGE], "GlobalMaxPool", axes=[2, 3], free=[0, 2]),
    case("ReduceMean", [IMAGE], "GlobalAveragePool", axes=[2, 3], free=[0, 2]),
    *[
        case("ReduceSum", [IMAGE, Stored([0, 2])], f"{way} Reshape Transpose", keepdims=0)
        for way in ("Mul ReduceMean", "MatMul", "Conv", "Add Slice")
    ],
    case("ReduceProd", [IMAGE], "Mul Slice", axes=[1, 2]),
    case("ReduceMax", [IMAGE], "Max Slice", axes=[2]),
    case("ReduceMin", [IMAGE], "Min Slice", axes=[3]),
    case("ReduceMean", [IMAGE], "ReduceMean", rule="attribute axes: {count: 2..}", axes=[1, 3]),
    case(
        "ReduceMax",
        [IMAGE],
        "ReduceMax Reshape Transpose",
        rule="attribute axes: {has_other_than: 3}",
        axes=[1],
        keepdims=0,
    ),
    case("Softmax", [IMAGE], "Softmax Transpose", rule="attribute axis: {has_other_than: 1}"),
    case("Softmax", [IMAGE * 100], "Div Exp ReduceMax ReduceSum Sub", axis=1, free=[0, 1]),
    case("Softmax", [IMAGE], "Div Exp MatMul MaxPool Reshape Sub"),
    case("Softmax", [IMAGE], "Exp LogSoftmax"),
    case("LogSoftmax", [IMAGE * 100], "Exp Log ReduceMax ReduceSum Sub"),
    case("ArgMax", [TIES], ARG_MAX, axis=1, keepdims=0),
    case("ArgMax", [TIES], ARG_MAX, axis=-1, select_last_index=1),
    case("ArgMin", [np.int32(TIES)], ARG_MAX),
    case("ArgMin", [TIES], "ArgMax Neg", axis=1),
    case("ArgMax", [np.int32(TIES)], "ArgMin Sub", axis=1),
    case("Hardmax", [TIES], f"Equal {ARG_MAX}", axis=1),
    case("TopK", [TIES, Stored([1])], "ArgMax ReduceMax", outputs=2),
    *[
        case(
            "TopK",
            [TIES, Stored([3])],
            f"And Equal GatherElements Or ReduceSum {ARG_MAX}",
            axis=1,
            largest=largest,
            outputs=2,
        )
        for largest in (0, 1)
    ],
    case(
        "OneHot",
        [np.int64([[0, -1, 3], [4, -4, -5]]), Stored(4), Stored([2, 5], F32)],
        "Cast Equal Or Reshape Where",
        axis=1,
    ),
    *[
        case(
            "CumSum",
            [np.append(floats(10), F32(np.nan)), Stored(0)],
            "Add Concat Slice",
            exclusive=e,
            reverse=r,
        )
        for e in (0, 1)
        for r in (0, 1)
    ],
]
MARGINS = Stored([0, 1, 2, 0, 0, 2, 1, 3])
GROWTH = [
    case("Pad", [IMAGE, MARGINS], "Concat"),
    case("Pad", [IMAGE, MARGINS, F32(2)], "Concat Mul"),
    case("Pad", [IMAGE, MARGINS], "Concat Expand Shape Slice", free=[0, 2]),
    case("Pad", [IMAGE, Stored([0, 0, 2, 0, 0, 0, 1, 3])], "Conv", free=[0]),
    case("Pad", [IMAGE, Stored([-1, 2, 3, -2]), None, Stored([-1, 2])], "Concat Slice", opset=18),
    *[
        case("Pad", [IMAGE, MARGINS], way, mode=mode, opset=19)
        for mode in ("edge", "reflect", "wrap")
        for way in ("Gather", "Concat Slice")
    ],
    *[
        case("Expand", [floats(3, 1), Stored([2, 1, 4])], way)
        for way in ("Mul", "Reshape Tile", "Concat Reshape")
    ],
    case("Expand", [floats(3, 1), np.int64([2, 1, 4])], "ConstantOfShape Mul"),
    case(
        "ConstantOfShape",
        [np.int64([2, 3])],
        "Expand",
        value=onnx.numpy_helper.from_array(F32([3])),
    ),
]
WINDOWS = [
    {"kernel_shape": [3, 2], "pads": [1, 1, 2, 0]},
    {"kernel_shape": [3, 3], "pads": [1, 1, 0, 1], "strides": [2, 2], "ceil_mode": 1},
    {"kernel_shape": [2, 3], "auto_pad": "SAME_LOWER", "strides": [2, 1]},
]
BARE = "any: [{attribute pads: {has: 1..}}, {attribute ceil_mode: {has: 1}}, {states: auto_pad}]"
NARROW = "attribute kernel_shape: {has: 4..}"
POOLS = [
    *[
        case("AveragePool", [IMAGE], way, rule=rule, count_include_pad=counts, **window)
        for window in WINDOWS
        for counts in (0, 1)
        for way, rule in [
            ("Conv Mul", None),
            ("Add Concat Mul Slice", None),
            ("AveragePool Mul Pad", BARE),
        ]
    ],
    *[
        case("MaxPool", [IMAGE], way, rule=rule, **window)
        for window in WINDOWS
        for way, rule in [("Max Pad Slice", None), ("MaxPool Concat Slice", BARE)]
    ],
    case("MaxPool", [IMAGE], "Max Slice", kernel_shape=[2, 2], dilations=[2, 3], free=[2, 3]),
    case("MaxPool", [IMAGE], "ReduceMax", kernel_shape=[7, 1]),
    case("AveragePool", [IMAGE], "GlobalAveragePool", kernel_shape=[7, 6]),
    *[
        case("MaxPool", [IMAGE], "MaxPool", rule=NARROW, kernel_shape=kernel, pads=pads, strides=s)
        for kernel, pads, s in [
            ([13, 13], [6, 6, 6, 6], [1, 1]),
            ([6, 2], [5, 0, 1, 1], [2, 3]),
            ([8, 7], [0, 1, 3, 0], [3, 1]),
        ]
    ],
    *[
        case(op_type, [floats(1, 2, 12, 17)], op_type, rule=NARROW, **window)
        for op_type in ("MaxPool", "AveragePool")
        for window in [{"kernel_shape": [12, 8], "strides": [1, 8]}]
    ],
    *[
        case(op_type, [TIES], f"{op_type} Reshape", rule="input 0: {rank: 3}", **window)
        for op_type in ("MaxPool", "AveragePool")
        for window in [{"kernel_shape": [3], "pads": [1, 0], "strides": [2]}]
    ],
    case("GlobalAveragePool", [IMAGE], "AveragePool"),
    case("GlobalMaxPool", [IMAGE], "MaxPool"),
    case("LpNormalization", [IMAGE], "Add Cast Div Equal MatMul Mul Reshape Sqrt"),
    case("LRN", [floats(2, 6, 3, 4)], "Add Conv Div Mul Sqrt Transpose", size=3, alpha=0.5),
]
WEIGHTS = Stored(floats(6, 5))
PRODUCTS = [
    case("BatchNormalization", [IMAGE, *map(Stored, abs(floats(4, 3)))], "Conv"),
    case("Sub", [IMAGE, Stored(floats(3, 1, 1))], "Conv"),
    case("MatMul", [IMAGE, WEIGHTS], "Gemm Reshape", free=[0]),
    case("MatMul", [IMAGE, WEIGHTS], "Conv Reshape", free=[1]),
    case("MatMul", [IMAGE, WEIGHTS], "MatMul Reshape", rule="input: {rank: 3..}"),
    case("MatMul", [IMAGE, floats(3, 6, 2)], "Mul ReduceSum Reshape"),
    case("MatMul", [IMAGE, floats(2, 1, 6, 2)], "Concat Gemm Reshape Slice"),
    case("MatMul", [floats(7), IMAGE], "MatMul Reshape", rule="input: {rank: 1}"),
    case("MatMul", [IMAGE, floats(6)], "MatMul Reshape", rule="input: {rank: 1}"),
    case("Gemm", [floats(4, 6), WEIGHTS, Stored(floats(5))], "Add Conv Mul Reshape", alpha=2.0),
    case("Gemm", [floats(4, 6), WEIGHTS], "Gemm", rule="attribute transB: {has: 0}"),
    case("Conv", [IMAGE, Stored(floats(4, 3, 1, 1)), floats(4)], "Add MatMul Transpose"),
]
BYTES = [np.uint8([[0], [3], [200]]), np.uint8([1, 100, 255])]
TYPES = [
    case("Mul", BYTES, "Cast Mul", rule="input: {dtype: uint8}"),
    case("Max", BYTES, "Cast Max", rule="input: {not: {dtype: float}}"),
    case("Sub", WHOLE, "Cast Sub", rule="input: {dtype: int32}"),
    case("Concat", [TRUTHS[1], TRUTHS[1]], "Cast Concat", rule="input: {dtype: bool}", axis=0),
    case("Exp", [np.float16([-20, 0.5, 12])], "Cast Exp", rule="input: {dtype: float16}"),
    case("Cast", TRUTHS[:1], "Cast", rule="input: {dtype: bool}, output: {dtype: int64}", to=7),
]
CASES = ELEMENTWISE + FUNCTIONS + LOGIC + REDUCTIONS + GROWTH + POOLS + PRODUCTS + TYPES


@pytest.mark.parametrize(("model", "feed", "target"), CASES)
def test_lowered_node_agrees_with_onnxruntime(onnxclean, tmp_path, model, feed, target):
    source, result, description = tmp_path / "in.onnx", tmp_path / "out.onnx", tmp_path / "t.yaml"
    onnx.save(model, source)
    description.write_text(target)
    onnxclean("--for", description, "--require-verified", source, result)
    assert_agree(onnx.load(result), model, feed)
