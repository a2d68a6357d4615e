"""The pipeline `channels-last`, judged by qonnx and onnxruntime."""

import numpy as np
import onnx
import onnxruntime
import pytest
from collection import SHARED, each, models_in, needs_shared
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.util.cleanup import cleanup_model
from quantized import cleaned_by_qonnx, each_quantized, probe, run_in_qonnx, sample_inputs

LAYERS = {"Conv", "MaxPool", "AveragePool", "BatchNormalization"}
# qonnx takes minutes over the ESPCN files.
each_small = each([path for path in models_in("quantized") if "espcn" not in path.stem])


@pytest.fixture
def convert(onnxclean, tmp_path):
    """Gives the verified result, which ONNX's checker accepts."""

    def run(path, *words):
        out = tmp_path / "out.onnx"
        onnxclean("--require-verified", "-p", "channels-last", *words, path, out)
        onnx.checker.check_model(out, full_check=True)
        return ModelWrapper(str(out))

    return run


def transposes(model):
    """Where each lies."""
    inputs = {value.name for value in model.graph.input}
    outputs = {value.name for value in model.graph.output}
    return [
        "start" if node.input[0] in inputs else "end" if node.output[0] in outputs else "between"
        for node in model.get_nodes_by_op_type("Transpose")
    ]


def assert_ready_for_hls4ml(model):
    for node in model.graph.node:
        shapes = [model.get_tensor_shape(name) for name in [*node.input, *node.output] if name]
        assert None not in shapes, node.name
        if node.op_type in LAYERS and len(shapes[0]) > 2:
            assert node.domain == "qonnx.custom_op.channels_last", node.name


def assert_qonnx_gives(expected, model, inputs):
    for got, want in zip(run_in_qonnx(model, inputs), expected, strict=True):
        np.testing.assert_allclose(got, want, rtol=1e-4, atol=1e-5)


def run_in_onnxruntime(path, inputs):
    session = onnxruntime.InferenceSession(path)
    return session.run(None, {v.name: x for v, x in zip(session.get_inputs(), inputs, strict=True)})


@each_quantized
def test_transposes_are_only_at_the_ends(convert, path):
    model = convert(path)
    assert transposes(model) in ([], ["start"], ["start", "end"])
    assert_ready_for_hls4ml(model)


@each_small
def test_qonnx_runs_the_result(convert, path):
    inputs = sample_inputs(path)
    assert_qonnx_gives(run_in_qonnx(cleaned_by_qonnx(path), inputs), convert(path), inputs)


@needs_shared
def test_weight_quantizers_are_numbered_in_the_order_of_their_layers(convert):
    model = convert(SHARED / "models/quantized/radioml_vgg10_w8a8.onnx")
    weights = [node.input[1] for node in model.graph.node if node.op_type in ("Conv", "MatMul")]
    assert weights == [f"Quant_{i}_out0" for i in range(9)]


@needs_shared
@pytest.mark.parametrize(
    ("name", "places"),
    [("chanlast_gemm_transB0", ["start"]), ("chanlast_avgpool_concat", ["start", "end"])],
)
def test_probe(convert, name, places):
    path = probe(name)
    model = convert(path)
    assert transposes(model) == places
    assert_ready_for_hls4ml(model)
    inputs = sample_inputs(path)
    assert_qonnx_gives(run_in_onnxruntime(path, inputs), model, inputs)


@needs_shared
def test_the_input_can_be_channels_last(convert):
    path = probe("chanlast_gemm_transB0")
    model = convert(path, "--pass", "ConvertToChannelsLast:make_input_channels_last=true")
    assert transposes(model) == []
    assert model.get_tensor_layout("global_in") == list("NHWC")
    [image] = sample_inputs(path)
    assert_qonnx_gives(run_in_onnxruntime(path, [image]), model, [image.transpose(0, 2, 3, 1)])


@needs_shared
@pytest.mark.parametrize("name", ["mnist_cntk", "yunet"])
def test_a_float_network_keeps_one_transpose(convert, name):
    assert transposes(convert(SHARED / "models/public" / f"{name}.onnx")) == ["start"]


BRANCHING = """
<ir_version: 8, opset_import: ["" : 13]>
g (float[1,4,5,7] x) => (float[1,2,12,16] y)
<int64[8] pads = {0, 0, 1, 0, 0, 0, 0, 1}, float[4] scales = {1, 1, 2, 2},
 float[4,1,1] slope = {0.5, -1, 2, 3}> {
    padded = Pad <mode = "edge"> (x, pads)
    average = AveragePool <kernel_shape = [3, 3], pads = [1, 1, 1, 1]> (padded)
    maximum = MaxPool <kernel_shape = [2, 2], strides = [2, 2], ceil_mode = 1> (x)
    resized = Resize <mode = "linear"> (maximum, "", scales)
    bent = PRelu(resized, slope)
    joined = Concat <axis = 1> (average, bent)
    y = DepthToSpace <blocksize = 2, mode = "CRD"> (joined)
}
"""


def test_qonnx_infers_and_runs_what_it_cannot_convert(convert, tmp_path):
    path = tmp_path / "branching.onnx"
    onnx.save(onnx.parser.parse_model(BRANCHING), path)
    model = convert(path)
    assert transposes(model) == ["start", "end"]
    inputs = sample_inputs(path)
    assert_qonnx_gives(run_in_onnxruntime(path, inputs), cleanup_model(model), inputs)
