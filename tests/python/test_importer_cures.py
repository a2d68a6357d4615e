"""Each form that onnx-mlir, onnx-tf or burn lacks is found, and `--for` writes another."""

import numpy as np
import onnx
import pytest
from lowered import Stored, assert_agree, node_model

DRAW = np.random.default_rng(18)


def floats(*shape):
    return DRAW.normal(size=shape).astype("f")


def ints(*items):
    return Stored(items, np.int64)


def case(importer, op_type, inputs, attributes=None, opset=19, **options):
    model = node_model(op_type, opset, inputs, attributes, **options)
    return pytest.param(importer, *model, id=f"{importer}-{op_type}")


def resize(importer, mode, coordinates, **attributes):
    attributes |= {"mode": mode, "coordinate_transformation_mode": coordinates}
    return case(importer, "Resize", [IMAGE, None, Stored([1, 1, 2, 1.5], "f")], attributes)


IMAGE, MATRIX = floats(1, 2, 4, 4), floats(3, 4)
ROWS, PLACES = np.array([[2], [0], [2]]), np.array([[1, 1], [0, -1], [3, 2]])
CASES = [
    resize("onnx-mlir", "linear", "asymmetric"),
    resize("onnx-mlir", "linear", "align_corners"),
    resize("onnx-mlir", "linear", "pytorch_half_pixel"),
    resize("onnx-mlir", "nearest", "align_corners"),
    resize("onnx-mlir", "linear", "half_pixel", exclude_outside=0, axes=[0, 1, 2, 3]),
    resize("onnx-mlir", "cubic", "half_pixel", exclude_outside=1),
    *[
        case("onnx-mlir", "ScatterND", [MATRIX, ROWS, floats(3, 4)], {"reduction": reduction})
        for reduction in ("add", "mul", "max", "min")
    ],
    *[
        case("onnx-mlir", "ScatterElements", [MATRIX, PLACES, floats(3, 2)], attributes)
        for attributes in ({"axis": 1, "reduction": r} for r in ("add", "mul", "max", "min"))
    ],
    case("onnx-mlir", "ScatterND", [MATRIX, Stored([[-1]]), floats(1, 4)]),
    case("onnx-mlir", "Pad", [MATRIX, ints(1, 2, 0, 3)], {"mode": "wrap"}),
    case("onnx-mlir", "Pad", [MATRIX, np.array([1, 2]), None, ints(1)]),
    case("onnx-mlir", "GridSample", [IMAGE, floats(1, 3, 3, 2)], {"padding_mode": "reflection"}),
    case("onnx-mlir", "Shape", [IMAGE], {"start": 1, "end": -1}, free=[2]),
    case("onnx-mlir", "Reshape", [MATRIX, np.array([2, 6])], {"allowzero": 1}),
    case("onnx-mlir", "DequantizeLinear", [np.int8([[1, -2, 3]]), Stored([1, 2, 3], "f")]),
    case("onnx-tf", "Sum", [MATRIX, floats(3, 1)], opset=12),
    case("onnx-tf", "Slice", [MATRIX, ints(1, 0), ints(3, 2), ints(1, 0)], opset=12),
    case("onnx-tf", "Slice", [MATRIX, ints(-4), ints(2)], opset=12),
    case("onnx-tf", "Slice", [MATRIX, ints(2), ints(-4), ints(0), ints(-1)], opset=12),
    case("onnx-tf", "Pad", [MATRIX, ints(2, 0, 0, 1)], opset=12),
    case("onnx-tf", "Conv", [IMAGE, Stored(floats(1, 2, 2, 2))], {"auto_pad": "SAME_LOWER"}, 12),
    case("burn", "CenterCropPad", [MATRIX, ints(2, 6)]),
    case("burn@0.16", "Gemm", [MATRIX, Stored(floats(4, 2))]),
    case("burn@0.16", "HardSwish", [MATRIX]),
    case("burn@0.17", "Mul", [MATRIX, floats(4)]),
    case("burn@0.17", "Slice", [MATRIX, ints(1), ints(2**63 - 1)]),
]


@pytest.mark.parametrize(("importer", "model", "feed"), CASES)
def test_the_form_is_found_and_replaced(onnxclean, tmp_path, importer, model, feed):
    original, result = tmp_path / "in.onnx", tmp_path / "out.onnx"
    model.ir_version = 9
    onnx.save(model, original)
    onnxclean("check", original, "--for", importer, status=1)
    onnxclean("--for", importer, original, result)
    onnxclean("check", result, "--for", importer)
    assert_agree(onnx.load(result), model, feed)
