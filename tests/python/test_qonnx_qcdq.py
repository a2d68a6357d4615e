"""QuantToQCDQ, QCDQToQuant and ExtractQuantScaleZeroPt, judged by onnxruntime and by qonnx."""

import numpy as np
import onnx
import pytest
from collection import needs_shared
from differential import one_node_model, run_onnxruntime
from onnx import numpy_helper
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.custom_op.general.intquant import int_quant
from qonnx.transformation.qonnx_to_qcdq import QuantToQCDQ
from quantized import cleaned_by_qonnx, each_quantized, probe, run_in_qonnx, sample_inputs


@pytest.fixture
def apply(onnxclean, tmp_path):
    """Runs a pass, and returns the path of a result that is verified and valid."""

    def run(name, source):
        target = tmp_path / f"{name}.onnx"
        assert "verified:" in onnxclean(source, target, "--pass", name).stdout
        onnx.checker.check_model(target, full_check=True)
        return target

    return run


@pytest.fixture
def cleaned(onnxclean, tmp_path, path):
    onnxclean(path, tmp_path / "cleaned.onnx", "-p", "qonnx", "--verify", "off")
    return tmp_path / "cleaned.onnx"


def count(path, op_type):
    return sum(node.op_type == op_type for node in onnx.load(path).graph.node)


@needs_shared
@pytest.mark.parametrize(
    ("name", "x", "y", "quants_left"),
    [
        ("qcdq_floor", [0.7, 1.6, -0.2], [0, 1, -1], 1),
        ("qcdq_uint8_narrow", [300], [254], 0),
        ("qcdq_opset_bump", [0.7, 9, -9], [1, 7, -8], 0),
    ],
)
def test_probes(onnxclean, differential, tmp_path, name, x, y, quants_left):
    result = tmp_path / "result.onnx"
    onnxclean(probe(name), result, "--pass", "QuantToQCDQ")
    onnx.checker.check_model(result, full_check=True)
    assert count(result, "Quant") == quants_left
    run = differential.run if quants_left else run_onnxruntime
    assert run(onnx.load(result), {"x": np.float32([x])})[0].ravel().tolist() == y


@pytest.mark.parametrize("narrow", [0, 1])
@pytest.mark.parametrize(("signed", "bits"), [(0, 1), (0, 5), (0, 8), (1, 2), (1, 8)])
def test_onnxruntime_gets_the_numbers_of_qonnx_even_at_ties(
    apply, tmp_path, rng, signed, bits, narrow
):
    scale = np.float32([[0.5], *rng.uniform(0.01, 3, (2, 1))])
    ties = np.arange(-140, 270, 0.5, dtype=np.float32) * scale
    x = np.hstack([ties, np.nextafter(ties, np.float32(999)), np.nextafter(ties, np.float32(-999))])
    parameters = [scale, np.float32(0), np.float32(bits)]
    attributes = {"signed": signed, "narrow": narrow}
    model, feed = one_node_model(
        "IntQuant", 1, [x, *parameters], attributes, domain="onnx.brevitas"
    )
    model.graph.initializer.extend(numpy_helper.from_array(feed[n], n) for n in list(feed)[1:])
    del model.graph.input[1:]
    model.graph.output[0].type.CopyFrom(model.graph.input[0].type)
    onnx.save(model, tmp_path / "quant.onnx")

    (got,) = run_onnxruntime(onnx.load(apply("QuantToQCDQ", tmp_path / "quant.onnx")), {"x0": x})
    np.testing.assert_array_equal(got, int_quant(x, *parameters, signed, narrow, "ROUND"))


def quantizers(path):
    """The parameters of each Quant, in order."""
    model = ModelWrapper(str(path))
    return [
        [model.get_initializer(name).ravel().tolist() for name in node.input[1:]]
        + sorted((a.name, a.i) for a in node.attribute if a.name != "rounding_mode")
        for node in model.get_nodes_by_op_type("Quant")
    ]


@each_quantized
def test_the_round_trip_gives_back_every_quantizer(apply, path, cleaned):
    qcdq = apply("QuantToQCDQ", cleaned)
    by_qonnx = cleaned_by_qonnx(path).transform(QuantToQCDQ())
    assert count(qcdq, "Quant") == len(by_qonnx.get_nodes_by_op_type("Quant"))

    back = apply("QCDQToQuant", qcdq)
    assert count(back, "QuantizeLinear") == count(back, "DequantizeLinear") == 0
    assert quantizers(back) == quantizers(cleaned)
    inputs = sample_inputs(path)
    np.testing.assert_array_equal(run_in_qonnx(back, inputs), run_in_qonnx(cleaned, inputs))


@each_quantized
def test_extraction_leaves_unit_quantizers_and_changes_no_bit(onnxclean, path, cleaned):
    extracted = cleaned.with_name("extracted.onnx")
    onnxclean(cleaned, extracted, "--pass", "ExtractQuantScaleZeroPt", "--verify", "off")
    assert [q[:2] for q in quantizers(extracted)] == [[[1], [0]]] * count(cleaned, "Quant")
    inputs = sample_inputs(path)
    np.testing.assert_array_equal(run_in_qonnx(extracted, inputs), run_in_qonnx(cleaned, inputs))
