"""`-p streamline` leaves integer layers that compute what the original did."""

import os

import numpy as np
import onnx
import pytest
from collection import SHARED, each, models_in, needs_shared
from qonnx.core.modelwrapper import ModelWrapper
from quantized import run_in_qonnx
from quantized_networks import Network

GONE = {"Conv", "Gemm", "BatchNormalization", "Relu", "Quant", "BipolarQuant", "Trunc"}
GONE |= {"IntQuant", "QuantizeLinear", "DequantizeLinear"}


def assert_integer_layers(path):
    model = ModelWrapper(str(path))
    operators = {node.op_type for node in model.graph.node}
    # No thresholds can follow an activation that falls and then rises.
    assert GONE & operators <= ({"BatchNormalization"} if "HardSwish" in operators else set())
    for node in model.get_nodes_by_op_type("MatMul"):
        for name in set(node.input) - {"global_in"}:
            assert model.get_tensor_datatype(name).is_integer(), name
    for node in model.get_nodes_by_op_type("MultiThreshold"):
        thresholds = model.get_initializer(node.input[1])
        assert (thresholds[:, :-1] <= thresholds[:, 1:]).all()


def outputs(oc, path, inputs):
    model = oc.ModelWrapper(path).transform("qonnx", verify="off")
    return np.stack([next(iter(model.execute({"global_in": x}).values())) for x in inputs])


def inputs_for(path, rng, count):
    shape = ModelWrapper(str(path)).get_tensor_shape("global_in")
    drawn = rng.normal(0, 1, [count, *shape]).astype(np.float32)
    drawn[::2] = np.round(drawn[::2] * 16) / 16  # these lie on the first quantizer's steps
    return drawn


@pytest.mark.parametrize("dyadic", [True, False], ids=["dyadic", "any"])
@pytest.mark.parametrize("number", range(int(os.environ.get("ONNXCLEAN_NETWORKS", "30"))))
def test_random_network(oc, onnxclean, tmp_path, rng, number, dyadic):
    original, result = tmp_path / "original.onnx", tmp_path / "result.onnx"
    onnx.save(Network(rng, dyadic).model(), original)
    done = onnxclean("-p", "streamline", original, result)
    assert_integer_layers(result)
    inputs = inputs_for(result, rng, 200)
    wanted, found = outputs(oc, original, inputs), outputs(oc, result, inputs)
    assert "\nverified" in done.stdout or "every output was empty, NaN or below" in done.stdout
    if dyadic:
        np.testing.assert_array_equal(found, wanted)
    else:
        # The original's own float sums put a rare value on the other side of a step.
        is_off = np.abs(found - wanted) > 1e-4 * np.abs(wanted).max()
        assert is_off.any(axis=(1, 2)).mean() <= 0.02 or "a step where the sum" in done.stderr
    # qonnx also holds each value against its annotation.
    np.testing.assert_allclose(run_in_qonnx(result, inputs[:1])[0], found[0], atol=1e-5)
    assert "changed: nothing" in onnxclean("-p", "streamline", result, original).stdout


@each(models_in("brevitas"))
def test_brevitas_export(onnxclean, tmp_path, path):
    onnxclean("-p", "streamline", "--require-verified", path, tmp_path / "result.onnx")
    assert_integer_layers(tmp_path / "result.onnx")


@needs_shared
def test_scales_that_are_powers_of_two_leave_no_exception(oc, onnxclean, tmp_path, rng):
    original, result = SHARED / "models/brevitas/mlp_power_of_two.onnx", tmp_path / "result.onnx"
    onnxclean("-p", "streamline", original, result)
    inputs = inputs_for(result, rng, 10_000)
    np.testing.assert_array_equal(outputs(oc, result, inputs), outputs(oc, original, inputs))
