"""The lowering passes on real files and on drawn layers, with qonnx running the results."""

import numpy as np
import onnx
import pytest
from collection import SHARED, each, needs_shared
from onnx import TensorProto, helper, numpy_helper
from qonnx.core.datatype import DataType
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.core.onnx_exec import execute_node, execute_onnx
from qonnx.transformation.infer_shapes import InferShapes
from qonnx.transformation.lower_convs_to_matmul import LowerConvsToMatMul
from quantized import each_quantized, probe, sample_inputs

QONNX = "qonnx.custom_op.general"


@pytest.fixture
def apply(onnxclean, tmp_path):
    """Runs passes, has the result verified and checked, and returns it."""

    def run(path, *passes):
        result = tmp_path / "result.onnx"
        onnxclean("--require-verified", *(f"--pass={name}" for name in passes), path, result)
        onnx.checker.check_model(result)
        return ModelWrapper(str(result))

    return run


@pytest.fixture
def cleaned(onnxclean, tmp_path, path):
    onnxclean("-p", "qonnx", "--verify=off", path, tmp_path / "cleaned.onnx")
    return tmp_path / "cleaned.onnx"


def op_types(model):
    return [node.op_type for node in model.graph.node]


def assert_same_in_qonnx(result, original, inputs):
    """Runs `result`, then each node of `original` on the values of that run, which kept their
    names. So a sum that rounds across a quantizer's step is not held against later layers."""
    shapes = {v.name: result.get_tensor_shape(v.name) for v in result.graph.input}
    feed = {name: x.reshape(shapes[name]) for name, x in zip(shapes, inputs, strict=True)}
    found = execute_onnx(result, feed, return_full_exec_context=True)
    computed = set(feed) | {name for node in result.graph.node for name in node.output}
    assert {value.name for value in original.graph.output} <= computed
    values = original.make_empty_exec_context()
    values |= {name: found[name].reshape(values[name].shape) for name in feed}
    for node in original.graph.node:
        execute_node(node, values, original.graph, original.get_opset_imports()[node.domain])
        for name in computed.intersection(node.output):
            got = found[name].reshape(values[name].shape)
            np.testing.assert_allclose(got, values[name], rtol=1e-4, atol=1e-5, err_msg=name)
            values[name] = got


@needs_shared
@pytest.mark.parametrize(
    ("name", "lowering"),
    [
        ("gemm_no_bias", "GemmToMatMul"),
        ("lower_grouped", "LowerConvsToMatMul"),
        ("lower_batch2", "LowerConvsToMatMul"),
    ],
)
def test_probe(apply, name, lowering):
    path = probe(name)
    result = apply(path, lowering)
    assert op_types(result) == ["MatMul"] if "gemm" in name else "Conv" not in op_types(result)
    original = ModelWrapper(str(path)).transform(InferShapes())
    assert_same_in_qonnx(result, original, sample_inputs(path))


@each_quantized
def test_convs_are_lowered_behind_their_quantizers(apply, cleaned, path):
    result = apply(cleaned, "GemmToMatMul", "LowerConvsToMatMul")
    assert not {"Conv", "Gemm"} & set(op_types(result))
    for product in result.get_nodes_by_op_type("MatMul"):
        assert "Quant" in result.find_producer(product.input[1]).op_type
    assert_same_in_qonnx(result, ModelWrapper(str(cleaned)), sample_inputs(path))


@each_quantized
def test_arithmetic_is_reduced_to_mul_and_add(apply, cleaned, path):
    passes = ["ExtractBiasFromConv", "BatchNormToAffine", "ConvertSubToAdd", "ConvertDivToMul"]
    result = apply(cleaned, *passes)
    assert not {"BatchNormalization", "Sub", "Div"} & set(op_types(result))
    assert all(len(conv.input) == 2 for conv in result.get_nodes_by_op_type("Conv"))
    assert_same_in_qonnx(result, ModelWrapper(str(cleaned)), sample_inputs(path))


@needs_shared
@each([SHARED / "models/quantized/radioml_vgg10_w8a8.onnx"])
def test_a_one_dimensional_network_becomes_one_that_qonnx_can_lower(apply, cleaned, path):
    result = apply(cleaned, "InferDataLayouts", "Change3DTo4DTensors")
    conv = result.get_nodes_by_op_type("Conv")[0]
    for name in ("global_in", conv.output[0]):
        assert result.get_tensor_layout(name) == list("NCHW")
    assert result.get_tensor_shape("global_in") == [1, 2, 1024, 1]
    assert op_types(result) == op_types(onnx.load(cleaned))
    assert_same_in_qonnx(result, ModelWrapper(str(cleaned)), sample_inputs(path))
    assert "Conv" not in op_types(result.transform(LowerConvsToMatMul()))


def quantized_conv(rng, batch, sizes, groups, inputs, outputs, bits=4, **attributes):
    """`inputs` and `outputs` are the channels of one group."""
    kernel = attributes["kernel_shape"]
    shape = [groups * outputs, inputs, *kernel]
    constants = {
        "w": rng.normal(size=shape),
        "scale": rng.uniform(0.1, 0.5, [shape[0]] + [1] * (len(shape) - 1)),
        "zero": 0,
        "bits": bits,
        "bias": rng.normal(size=shape[0]),
    }
    quant = {"domain": QONNX, "signed": 1, "narrow": 0, "rounding_mode": "ROUND"}
    graph = helper.make_graph(
        [
            helper.make_node("Quant", ["w", "scale", "zero", "bits"], ["q"], **quant),
            helper.make_node("Conv", ["x", "q", "bias"], ["y"], group=groups, **attributes),
        ],
        "layer",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, [batch, groups * inputs, *sizes])],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(np.array(v, np.float32), k) for k, v in constants.items()],
    )
    opsets = [helper.make_opsetid("", 13), helper.make_opsetid(QONNX, 1)]
    model = ModelWrapper(helper.make_model(graph, opset_imports=opsets, ir_version=8))
    return model.transform(InferShapes())


@pytest.mark.parametrize("case", range(24))
def test_qonnx_runs_a_drawn_layer(apply, rng, tmp_path, case):
    axes = 1 + case % 2
    kernel, strides, dilations = rng.integers(1, 4, (3, axes))
    pads = rng.integers(0, 3, (2, axes))
    sizes = np.maximum((kernel - 1) * dilations + 1 - pads.sum(0), 1) + rng.integers(0, 3, axes)
    batch, groups, inputs, outputs = rng.integers(1, 4, 4).tolist()
    window = {"kernel_shape": kernel, "strides": strides, "dilations": dilations, "pads": pads}
    window = {name: numbers.ravel().tolist() for name, numbers in window.items()}
    bits = rng.choice([1, 4])
    original = quantized_conv(rng, batch, sizes.tolist(), groups, inputs, outputs, bits, **window)
    original.set_tensor_datatype("x", DataType[rng.choice(["BIPOLAR", "INT4", "FLOAT32"])])
    original.save(tmp_path / "layer.onnx")
    result = apply(tmp_path / "layer.onnx", "LowerConvsToMatMul")
    assert "Conv" not in op_types(result)
    x = rng.choice(np.float32([-1, 1]), original.get_tensor_shape("x"))
    assert_same_in_qonnx(result, original, [x])


def test_depthwise_weights_are_those_of_qonnx(apply, rng, tmp_path):
    window = {"kernel_shape": [3, 2], "strides": [1, 1], "pads": [1, 0, 1, 0]}
    original = quantized_conv(rng, 1, [5, 5], 3, 1, 1, **window)
    original.save(tmp_path / "layer.onnx")
    ours = apply(tmp_path / "layer.onnx", "LowerConvsToMatMul")
    theirs = original.transform(LowerConvsToMatMul())
    assert sorted(op_types(ours)) == sorted(op_types(theirs))
    found, wanted = (m.get_nodes_by_op_type("Quant")[0].input[0] for m in (ours, theirs))
    np.testing.assert_array_equal(ours.get_initializer(found), theirs.get_initializer(wanted))
    assert ours.get_tensor_sparsity(found) == theirs.get_tensor_sparsity(wanted) is not None
