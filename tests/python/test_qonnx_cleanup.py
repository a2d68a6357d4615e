"""The qonnx pipeline beside qonnx-cleanup: the same result, without its faults."""

import functools

import numpy as np
import onnx
import onnxruntime
import pytest
from collection import needs_shared
from onnx import numpy_helper
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.transformation.general import GiveReadableTensorNames, GiveUniqueNodeNames
from qonnx.transformation.infer_shapes import InferShapes
from qonnx.util.cleanup import cleanup_model
from quantized import cleaned_by_qonnx, each_quantized, probe, run_in_qonnx, sample_inputs

HOME = "qonnx.custom_op.general"


@pytest.fixture(scope="module")
def cleaned(onnxclean, tmp_path_factory):
    """Gives the path of a result that is verified and passes ONNX's checker."""

    @functools.cache
    def clean(path):
        result = tmp_path_factory.mktemp("cleaned") / "model.onnx"
        onnxclean("-p", "qonnx", "--require-verified", path, result)
        onnx.checker.check_model(result, full_check=True)
        return result

    return clean


@pytest.fixture
def written(tmp_path):
    def write(graph, ir_version=8, opset=13):
        header = f'<ir_version: {ir_version}, opset_import: ["" : {opset}]>'
        onnx.save(onnx.parser.parse_model(f"{header} g {graph}"), tmp_path / "model.onnx")
        return tmp_path / "model.onnx"

    return write


def wiring(model):
    return [(node.name, list(node.input), list(node.output)) for node in model.graph.node]


def weights(model):
    arrays = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    return {name: (a.dtype, a.shape, a.tobytes()) for name, a in arrays.items()}


def op_types(path):
    return [node.op_type for node in onnx.load(path).graph.node]


def run_in_onnxruntime(path, inputs):
    session = onnxruntime.InferenceSession(path)
    names = [value.name for value in session.get_inputs()]
    return session.run(None, dict(zip(names, inputs, strict=True)))


def assert_equal(ours, theirs):
    for a, b in zip(ours, theirs, strict=True):
        np.testing.assert_array_equal(a, b, strict=True)


def reference(path):
    """qonnx folds a FloatQuant on a weight away, so there its other steps are the reference."""
    if "FloatQuant" not in op_types(path):
        return cleaned_by_qonnx(path)
    model = ModelWrapper(str(path))
    for step in (InferShapes, GiveUniqueNodeNames, GiveReadableTensorNames):
        model = model.transform(step())
    return model


@each_quantized
def test_names_order_and_weights_are_those_of_qonnx(cleaned, path):
    ours, theirs = onnx.load(cleaned(path)), reference(path).model
    assert wiring(ours) == wiring(theirs)
    assert weights(ours) == weights(theirs)


@each_quantized
def test_every_quantizer_stays_and_is_at_home(cleaned, path):
    before, after = (
        [node for node in onnx.load(p).graph.node if node.op_type.endswith("Quant")]
        for p in (path, cleaned(path))
    )
    assert len(after) == len(before)
    assert {node.domain for node in after} == {HOME}


@each_quantized
def test_every_tensor_has_the_shape_that_qonnx_gives_it(cleaned, path):
    graph = onnx.load(cleaned(path)).graph
    shapes = {
        value.name: [dim.dim_value for dim in value.type.tensor_type.shape.dim]
        for value in [*graph.input, *graph.output, *graph.value_info]
    }
    names = {name for node in graph.node for name in [*node.input, *node.output]}
    theirs = reference(path)
    assert shapes == {name: theirs.get_tensor_shape(name) for name in names}


@each_quantized
def test_qonnx_gets_the_values_of_its_own_cleanup(cleaned, path):
    inputs = sample_inputs(path)
    assert_equal(run_in_qonnx(cleaned(path), inputs), run_in_qonnx(cleaned_by_qonnx(path), inputs))


@each_quantized
def test_a_second_run_gives_the_same_bytes(onnxclean, cleaned, tmp_path, path):
    onnxclean("-p", "qonnx", "--verify=off", cleaned(path), tmp_path / "second.onnx")
    assert (tmp_path / "second.onnx").read_bytes() == cleaned(path).read_bytes()


def test_the_order_of_folds_breaks_ties_as_in_qonnx(cleaned, written):
    path = written("""(float[2] x, float[2] u) => (float[2] y) <float[2] w = {1, 2}> {
        a = Neg(w) b = Exp(a) late = Mul(b, x) c = Abs(w) middle = Mul(x, c) early = Mul(x, u)
        y = Sum(w, late, middle, early) }""")
    theirs = cleanup_model(ModelWrapper(str(path))).model
    assert wiring(onnx.load(cleaned(path))) == wiring(theirs)


@needs_shared
def test_an_int_quant_on_a_weight_stays(cleaned):
    graph = onnx.load(cleaned(probe("intquant_weight"))).graph
    [quantizer] = [node for node in graph.node if node.op_type == "IntQuant"]
    assert set(quantizer.input) <= {tensor.name for tensor in graph.initializer}


@needs_shared
def test_both_readers_of_a_quantized_weight_keep_their_values(cleaned):
    path = probe("shared_quant_transpose")
    inputs = sample_inputs(path)
    original = ModelWrapper(str(path)).transform(InferShapes())
    assert "Transpose" not in op_types(cleaned(path))
    assert_equal(run_in_qonnx(cleaned(path), inputs), run_in_qonnx(original, inputs))


@needs_shared
def test_a_trunc_of_six_inputs_stays_version_2(cleaned):
    result = cleaned(probe("trunc_v2_brevitas_domain"))
    x = np.float32([100, -50, 33]).reshape(sample_inputs(result)[0].shape)
    assert run_in_qonnx(result, [x])[0].ravel().tolist() == [96, -64, 32]


FAULTS = {
    "one_tensor_read_twice": """(float[2] x) => (float[2] y) <float[2] w = {1, 2}> {
        r = Relu(x) s = Mul(r, r) y = Sum(s, w, w) }""",
    "captured_by_a_subgraph": """(float[2] x) => (float[2] y) <float[2] w = {1, 2}> {
        r = Relu(x) s = ReduceSum<keepdims = 0>(x) c = Cast<to = 9>(s)
        y = If(c) <then_branch = a () => (float[2] p) { p = Mul(r, w) },
                   else_branch = b () => (float[2] q) { q = Add(w, x) }> }""",
    "a_constant_split": """(float[2] x) => (float[2] y) <float[4] w = {1, 2, 3, 4}> {
        a, b = Split(w) t = Mul(x, a) y = Add(t, b) }""",
    "a_symbolic_size": """(float[N, 2] x) => (float[N, 2] y) {
        s = Shape(x) sizes = Cast<to = 1>(s) y = Mul(x, sizes) }""",
}


@pytest.mark.parametrize("graph", FAULTS.values(), ids=FAULTS)
def test_what_qonnx_breaks_keeps_its_values(cleaned, written, graph):
    path = written(graph)
    inputs = sample_inputs(path)
    assert_equal(run_in_onnxruntime(cleaned(path), inputs), run_in_onnxruntime(path, inputs))


def test_ir_version_3_stays_valid(cleaned, written):
    graph = "(float[2] x, float[2] w) => (float[2] y) <float[2] w = {1, 2}> { y = Add(w, x) }"
    model = onnx.load(cleaned(written(graph, ir_version=3, opset=8)))
    assert [value.name for value in model.graph.input] == ["global_in"]
    assert wiring(model) == [("Add_0", ["global_in", "Add_0_param0"], ["global_out"])]


@each_quantized
def test_qonnx_runs_a_larger_batch(onnxclean, tmp_path, path):
    result = tmp_path / "batch.onnx"
    passes = "--pass", "RemoveStaticGraphInputs", "--pass", "ChangeBatchSize:bsize=2"
    onnxclean(*passes, "-p", "qonnx", "--verify=off", path, result)
    onnx.checker.check_model(result, full_check=True)
    [batch] = sample_inputs(result)
    singles = [run_in_qonnx(cleaned_by_qonnx(path), [x[None]])[0] for x in batch]
    assert len(batch) == 2
    np.testing.assert_allclose(run_in_qonnx(result, [batch])[0], np.concatenate(singles), rtol=1e-6)


def test_doubles_stay_unless_asked_and_then_it_says_so(onnxclean, cleaned, written, tmp_path):
    path = written("(double[2] x) => (double[2] y) <double w = {0.1}> { y = Mul(x, w) }")
    assert weights(onnx.load(cleaned(path)))["Mul_0_param0"][0] == np.float64
    done = onnxclean("--pass", "DoubleToSingleFloat", path, tmp_path / "single.onnx")
    assert "approximate" in done.stderr
    onnx.checker.check_model(tmp_path / "single.onnx", full_check=True)
    assert weights(onnx.load(tmp_path / "single.onnx"))["w"][0] == np.float32


def test_a_double_weight_among_floats_is_repaired(onnxclean, written, tmp_path):
    path = written("(float[2] x) => (float[2] y) <double w = {0.5}> { y = Mul(x, w) }")
    onnxclean("--pass", "DoubleToSingleFloat", path, tmp_path / "single.onnx")
    assert run_in_onnxruntime(tmp_path / "single.onnx", [np.float32([2, 4])])[0].tolist() == [1, 2]
