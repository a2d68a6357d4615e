"""Bitwise operators and casts by way of single bits, against numpy at the ends of each range."""

import numpy as np
import onnx
import pytest
from differential import run_onnxruntime
from lowered import node_model, operators_of

TARGET = """
operators: [And, Or, Xor, Less, Where, Sub, Mul, Div, Floor, Ceil, Unsqueeze, MatMul, Cast]
rules: [{node: {op: Cast, attribute to: {has: 7}}, refused: it has no cast to int64}]
"""


def lowered(onnxclean, folder, model):
    onnx.save(model, folder / "in.onnx")
    (folder / "target.yaml").write_text(TARGET)
    onnxclean("--for", folder / "target.yaml", folder / "in.onnx", folder / "out.onnx")
    result = onnx.load(folder / "out.onnx")
    assert "MatMul" in operators_of(result)
    return result


def integers(dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    some = np.random.default_rng(0).integers(low, high, 6, dtype)
    return np.array([low, low + 1, max(low, -1), 0, 1, high - 1, high, *some], dtype)


@pytest.mark.parametrize("dtype", [np.int8, np.uint16, np.int32, np.int64])
@pytest.mark.parametrize("name", ["And", "Or", "Xor"])
def test_bitwise(onnxclean, tmp_path, name, dtype):
    a, b = integers(dtype), integers(dtype)[:, None]
    model, feed = node_model(f"Bitwise{name}", 18, [a, b])
    [got] = run_onnxruntime(lowered(onnxclean, tmp_path, model), feed)
    np.testing.assert_array_equal(got, getattr(np, f"bitwise_{name.lower()}")(a, b), strict=True)


FLOATS = [-(2.0**63), -3e18, -2.5, -0.9, -0.0, 1e-30, 0.9, 7.5, 2.0**31, 9e18]


@pytest.mark.parametrize(
    "x", [integers(np.int32), integers(np.uint8), np.float32(FLOATS), np.float64(FLOATS)]
)
def test_cast_to_int64(onnxclean, tmp_path, x):
    model, feed = node_model("Cast", 18, [x], {"to": onnx.TensorProto.INT64})
    [got] = run_onnxruntime(lowered(onnxclean, tmp_path, model), feed)
    np.testing.assert_array_equal(got, x.astype(np.int64), strict=True)
