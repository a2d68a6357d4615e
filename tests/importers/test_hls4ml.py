"""The pipeline `hls4ml` in hls4ml's C simulation. Needs requirements-hls4ml.txt and g++."""

import hls4ml
import numpy as np
import onnx
import pytest
from collection import needs_shared
from hardware import expected_outputs, save_with_weights, shared_model
from hardware_probes import CURED_FOR_HLS4ML
from quantized import sample_inputs

# Wide enough that a quantizer seldom lands on the other side of a step.
PRECISION = "fixed<48,16>"
TOLERANCE = 1e-4

HEADER = '<ir_version: 8, opset_import: ["" : 14, "qonnx.custom_op.general" : 1]>'
FLOAT_NETWORK = """g (float[1,2,8,8] x) => (float[1,3] y)
<float low = {-0.2}, float high = {0.4}, int64[4] sizes = {1, 4, 8, 8}> {
    dilated = Conv <dilations = [2, 2], pads = [2, 2, 2, 2]> (x, w)
    shifted = Add(dilated, shift)
    clipped = Clip(shifted, low, high)
    pooled = AveragePool <kernel_shape = [2, 2], strides = [2, 2]> (clipped)
    grown = Resize(pooled, , , sizes)
    depthwise = Conv <group = 4, pads = [1, 1, 1, 1]> (grown, d, bias)
    sloped = PRelu(depthwise, slope)
    sum = Add(sloped, clipped)
    joined = Concat <axis = 1> (sum, grown, x)
    mean = GlobalAveragePool(joined)
    flat = Flatten(mean)
    y = Gemm <transB = 1> (flat, v)
}"""
FLOAT_WEIGHTS = {
    "w": (4, 2, 3, 3),
    "shift": (4, 1, 1),
    "d": (4, 1, 3, 3),
    "bias": (4,),
    "slope": (4, 1, 1),
    "v": (3, 10),
}
# The steps are unrelated, so that no sum lies on a tie, where rounding would decide.
QUANTIZED_NETWORK = """g (float[1,2,6,6] x) => (float[1,3,4,4] y)
<float zero = {0}, float bits = {4}, float step = {0.07}, float quarter = {0.25},
 float coarse = {0.1137},
 float[4,1,1,1] steps = {0.03, 0.05, 0.07, 0.11}> {
    xq = qonnx.custom_op.general.Quant <signed = 0, narrow = 0> (x, step, zero, bits)
    wq = qonnx.custom_op.general.Quant <signed = 1, narrow = 1> (w, steps, zero, bits)
    bq = qonnx.custom_op.general.Quant <signed = 1, narrow = 0> (b, step, zero, bits)
    first = Conv(xq, wq, bq)
    active = Relu(first)
    aq = qonnx.custom_op.general.Quant <signed = 0, narrow = 0> (active, coarse, zero, bits)
    vq = qonnx.custom_op.general.Quant <signed = 1, narrow = 1> (v, quarter, zero, bits)
    y = Conv(aq, vq, c)
}"""
QUANTIZED_WEIGHTS = {"w": (4, 2, 3, 3), "b": (4,), "v": (3, 4, 1, 1), "c": (3,)}


def convert(path, io_type, folder):
    model = onnx.load(path)
    config = hls4ml.utils.config_from_onnx_model(
        model, granularity="name", backend="Vitis", default_precision=PRECISION
    )
    return hls4ml.converters.convert_from_onnx_model(
        model, output_dir=str(folder), io_type=io_type, backend="Vitis", hls_config=config
    )


def assert_simulates(original, result, io_type, tolerance=TOLERANCE):
    design = convert(result, io_type, result.parent / "project")
    design.compile()
    for seed in range(2):
        inputs = sample_inputs(original, seed)
        (expected,) = expected_outputs(original, inputs)
        found = design.predict(*inputs).reshape(expected.shape)
        print("largest error", np.abs(found - expected).max(), "in", np.abs(expected).max())
        np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance)


@needs_shared
@pytest.mark.parametrize(
    ("name", "io_type"),
    [
        ("reports/resize_empty_roi", "io_parallel"),
        ("reports/resize_empty_roi", "io_stream"),
        ("public/mnist_cntk", "io_stream"),
        ("quantized/tfc_2w2a", "io_parallel"),
        ("quantized/radioml_vgg10_w8a8", "io_stream"),
    ],
)
def test_simulation_matches(prepare, name, io_type):
    path = shared_model(name)
    assert_simulates(path, prepare("hls4ml", path), io_type)


@pytest.mark.parametrize(
    ("graph", "weights"),
    [(FLOAT_NETWORK, FLOAT_WEIGHTS), (QUANTIZED_NETWORK, QUANTIZED_WEIGHTS)],
    ids=["float", "quantized"],
)
def test_rewritten_layers_match(prepare, tmp_path, graph, weights):
    path = save_with_weights(HEADER + graph, weights, tmp_path / "network.onnx")
    assert_simulates(path, prepare("hls4ml", path), "io_parallel")


@pytest.mark.parametrize(
    ("name", "io_type"),
    [(name, "io_parallel") for name in CURED_FOR_HLS4ML]
    + [(name, "io_stream") for name in ("fork", "shared_input", "truncated_mean", "rows")],
)
def test_a_cure_works(prepare, tmp_path, name, io_type):
    path = CURED_FOR_HLS4ML[name].save(tmp_path / "probe.onnx")
    # It looks an exponential up in a table.
    tolerance = 0.01 if name == "selu" else TOLERANCE
    assert_simulates(path, prepare("hls4ml", path), io_type, tolerance)


@needs_shared
def test_hls4ml_has_the_reported_fault(tmp_path):
    with pytest.raises(RuntimeError, match="Could not find the shape"):
        convert(shared_model("reports/resize_empty_roi"), "io_parallel", tmp_path)
