"""ConvertTypes, FixInputs and SetInferenceMode, with files, samples and real models."""

import numpy as np
import onnx
import onnxruntime as ort
import pytest
from collection import SHARED, needs_shared

TO_INT32 = "ConvertTypes:from=int64,to=int32"
PRODUCT = "g (float[N] x, float[N] k) => (float[N] y) { y = Mul(x, k) }"


@pytest.fixture
def edit(onnxclean, tmp_path):
    def run(source, *words, status=0):
        if isinstance(source, str):
            model = onnx.parser.parse_model('<ir_version: 8, opset_import: ["" : 15]> ' + source)
            source = tmp_path / "in.onnx"
            onnx.save(model, source)
        done = onnxclean(source, tmp_path / "out.onnx", *words, status=status)
        said = done.stdout + done.stderr
        if status:
            return said
        assert "verified" in said and "not verified" not in said
        ort.InferenceSession(tmp_path / "out.onnx")
        return onnx.load(tmp_path / "out.onnx").graph

    return run


def interface_types(graph):
    return {value.type.tensor_type.elem_type for value in [*graph.input, *graph.output]}


@pytest.mark.parametrize("ending", ["npy", "pb"])
def test_a_file_fixes_only_its_own_input_and_stays_private(edit, tmp_path, ending):
    path, data = tmp_path / f"k=1.{ending}", np.arange(11, dtype=np.float32)
    if ending == "npy":
        np.save(path, data)
    else:
        onnx.save_tensor(onnx.numpy_helper.from_array(data, "other"), path)
    path.chmod(0o600)
    graph = edit(PRODUCT, "--pass", f"FixInputs:values=k={path}")
    assert [value.type.tensor_type.shape.dim[0].dim_param for value in graph.input] == ["N"]
    assert np.array_equal(onnx.numpy_helper.to_array(graph.initializer[0]), data)
    assert (tmp_path / "out.onnx").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (np.zeros(3), "it takes float, but the file holds double"),
        (np.zeros((3, 1), np.float32), "it has rank 1, but the file has 2"),
    ],
)
def test_a_file_that_does_not_fit_is_refused(edit, tmp_path, data, cause):
    np.save(tmp_path / "k.npy", data)
    assert cause in edit(PRODUCT, "--pass", f"FixInputs:values=k={tmp_path}/k.npy", status=2)


def test_a_file_is_never_unpickled(edit, tmp_path):
    np.save(tmp_path / "k.npy", np.array([{}]))
    assert "pickled" in edit(PRODUCT, "--pass", f"FixInputs:values=k={tmp_path}/k.npy", status=3)


def test_the_advice_for_a_loop_can_be_followed(edit):
    model = """g (float[1, 2] x, int64 n) => (float[1, 2] y) <bool on = {1}> {
        y = Loop(n, on, x) <body = b (int64 i, bool c, float[1, 2] s) => (bool d, float[1, 2] t) {
            d = Identity(c)  t = Add(s, s) }> }"""
    assert "--pass FixInputs:values=n=COUNT" in edit(model, "--for", "onnx2c", status=1)
    graph = edit(model, "--pass", "FixInputs:values=n=3", "--for", "onnx2c")
    assert "Loop" not in {node.op_type for node in graph.node}


def test_a_sample_for_another_value_is_left_out(edit, tmp_path):
    model = "g (float[N] x, int64 i) => (float y) { y = Gather(x, i) }"
    np.savez(tmp_path / "short.npz", x=np.ones(1, np.float32), i=np.int64(0))
    np.savez(tmp_path / "long.npz", x=np.ones(9, np.float32), i=np.int64(5))
    samples = ["--data", tmp_path / "short.npz", "--data", tmp_path / "long.npz"]
    assert len(edit(model, "--pass", "FixInputs:values=i=5", *samples).input) == 1


def test_a_sample_that_does_not_fit_the_new_type_is_a_mismatch(edit, tmp_path):
    model = "g (int64[N] x) => (float[N] y) { y = Cast <to = 1> (x) }"
    np.savez(tmp_path / "ids.npz", x=np.array([1, 2**40]))
    assert "differs" in edit(model, "--pass", TO_INT32, "--data", tmp_path / "ids.npz", status=1)


@needs_shared
def test_an_int64_interface_becomes_int32(edit):
    graph = edit(SHARED / "cases/edits/int64_interface.onnx", "--pass", TO_INT32)
    assert interface_types(graph) == {onnx.TensorProto.INT32}


@needs_shared
def test_a_float16_model_goes_back_to_float(edit):
    path = SHARED / "models/deployed/llama_kv_float16.onnx"
    step = "ConvertTypes:from=float16,to=float"
    graph = edit(path, "--pass", step, "--data", path.with_suffix(".1.npz"))
    types = interface_types(graph) | {weight.data_type for weight in graph.initializer}
    assert onnx.TensorProto.FLOAT16 not in types


@needs_shared
def test_a_merged_decoder_loses_its_branch(edit):
    path = SHARED / "models/deployed/whisper_merged.onnx"
    samples = ["--data", path.with_suffix(".0.npz"), "--data", path.with_suffix(".1.npz")]
    step = "FixInputs:values=use_cache_branch=true"
    graph = edit(path, "--pass", step, "-p", "simplify", *samples)
    assert "If" not in {node.op_type for node in graph.node}


@needs_shared
def test_a_batch_norm_left_training_is_fused(edit):
    path = SHARED / "cases/edits/batchnorm_left_training.onnx"
    graph = edit(path, "--pass", "SetInferenceMode", "-p", "simplify")
    assert [node.op_type for node in graph.node] == ["Conv", "Relu", "Conv"]
