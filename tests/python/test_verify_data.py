"""Verification on the user's own samples, from the command line and from Python."""

import io
import json
import resource
import struct
import zipfile

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

CLASSIFIER = """<ir_version: 10, opset_import: ["" : 18]>
g (float[N, 2] x) => (float[N, 2] scores, int64[N] label)
<float[2, 2] w = {1, 0, 0, 1}, float k = {3}> {
    p = MatMul(x, w)  q = Mul(p, k)  scores = Neg(q)  label = ArgMax<axis = 1, keepdims = 0>(scores)
}"""
APART = np.array([[1, 2], [4, 3], [-5, 6]], np.float32)
CLOSE = np.array([[1.0001, 1]] * 3, np.float32)


@pytest.fixture
def clean(onnxclean, tmp_path):
    onnx.save(onnx.parser.parse_model(CLASSIFIER), tmp_path / "in.onnx")
    np.savez(tmp_path / "apart.npz", x=APART)
    np.savez_compressed(tmp_path / "close.npz", x=CLOSE)

    def run(*words, **options):
        return onnxclean("in.onnx", "out.onnx", *words, cwd=tmp_path, **options)

    return run


def test_each_output_gets_its_scores(clean):
    done = clean("-p", "simplify", "--data", "apart.npz", "--data", "close.npz", "-v")
    assert "output scores: largest error 0, cosine 1, top-1 agrees in 6 of 6\n" in done.stdout
    assert "in 2 trials" in done.stdout
    assert "layer scores: largest error 0" in done.stderr


def test_the_scores_are_those_of_the_real_outputs(clean, onnxclean, tmp_path):
    (tmp_path / "other.onnxtxt").write_text(CLASSIFIER.replace("1, 0, 0, 1", "2, 0, 0, 1"))
    words = ["verify", "in.onnx", "other.onnxtxt", "--data", "apart.npz", "--json"]
    scores = json.loads(onnxclean(*words, status=1, cwd=tmp_path).stdout)["outputs"][0]
    want, got = -3 * APART, -3 * APART * [2, 1]
    assert scores["largest_error"] == np.abs(want - got).max()
    cosine = (want * got).sum() / np.linalg.norm(want) / np.linalg.norm(got)
    assert scores["cosine"] == pytest.approx(cosine)
    assert scores["top_1"] == np.mean(want.argmax(1) == got.argmax(1))


def test_folders_as_onnx_has_them(clean, tmp_path):
    for number in range(2):
        folder = tmp_path / "sets" / f"test_data_set_{number}"
        folder.mkdir(parents=True)
        onnx.save_tensor(numpy_helper.from_array(APART + number), folder / "input_0.pb")
    for path, count in [("sets/", 2), ("sets/test_data_set_1", 1), (".", 2)]:
        report = json.loads(clean("--data", path, "--json").stdout)
        assert len(report["verification"]["trials"]) == count


def test_labels_beside_the_inputs_and_arrays_without_names(clean, tmp_path):
    np.savez(tmp_path / "labelled.npz", x=APART, labels=[0, 1, 0])
    np.savez(tmp_path / "unnamed.npz", APART)
    assert "agrees in 6 of 6" in clean("--data", "labelled.npz", "--data", "unnamed.npz").stdout


def test_flipped_labels_are_a_mismatch_on_the_users_data(clean):
    clean("--pass", "ConvertToFloat16", "--data", "apart.npz", "--require-verified")
    done = clean("--pass", "ConvertToFloat16:measure=false", "--data", "close.npz", status=1)
    assert "3 of its 3 elements differ" in done.stderr
    done = clean("--pass", "ConvertToFloat16", "--data", "close.npz", "--require-verified")
    assert "for the error in the outputs" in done.stderr


def test_the_page_has_the_error_layer_by_layer(clean, tmp_path):
    clean("--pass", "ConvertToFloat16", "--data", "apart.npz", "--report", "r.html")
    page = (tmp_path / "r.html").read_text()
    assert "layer by layer" in page
    assert "Top-1 agreement" in page


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"x": APART.astype(float)}, "input 'x' is double[3,2], which does not fit float[N,2]"),
        ({"x": APART.T}, "input 'x' is float[2,3], which does not fit"),
        ({"X": APART}, "there is no data for input 'x', only for 'X'"),
    ],
)
def test_a_sample_that_does_not_fit(clean, tmp_path, arrays, message):
    np.savez(tmp_path / "bad.npz", **arrays)
    done = clean("--data", "apart.npz", "--data", "bad.npz", status=2)
    assert message in done.stderr
    assert "bad.npz" in done.stderr
    assert not (tmp_path / "out.onnx").exists()


def test_files_that_hold_no_sample(clean, tmp_path):
    whole = (tmp_path / "apart.npz").read_bytes()
    (tmp_path / "short.npz").write_bytes(whole[:-30])
    (tmp_path / "flipped.npz").write_bytes(whole.replace(APART.tobytes(), CLOSE.tobytes()))
    with zipfile.ZipFile(tmp_path / "text.npz", "w") as archive:
        archive.writestr("x.txt", "1 2")
    (tmp_path / "empty").mkdir()
    for path, status, message in [
        ("short.npz", 3, "is no .npz file, or is empty or cut short"),
        ("flipped.npz", 3, "'x' is cut short or damaged"),
        ("text.npz", 2, "x.txt"),
        ("absent.npz", 3, "no such file"),
        ("empty", 2, "holds no input_0.pb"),
    ]:
        assert message in clean("--data", path, status=status).stderr


def test_other_files_in_an_archive_are_ignored(clean, tmp_path):
    alone = clean("--data", "apart.npz").stdout
    with zipfile.ZipFile(tmp_path / "apart.npz", "a") as archive:
        archive.writestr("README", "two samples")
    assert clean("--data", "apart.npz").stdout == alone


def with_little_memory():
    resource.setrlimit(resource.RLIMIT_AS, (200 << 20, 200 << 20))


@pytest.mark.parametrize(
    ("sizes", "message"),
    [
        ((152, 2**30), "'x' is cut short or damaged"),
        ((2**30, 2**30), "'x' is cut short or damaged"),
        ((152, 2**31), "'x' is over the limit of 2 GiB"),
    ],
)
def test_the_size_that_an_entry_claims_is_not_believed(clean, tmp_path, sizes, message):
    file = io.BytesIO()
    np.save(file, APART)
    with zipfile.ZipFile(tmp_path / "liar.npz", "w") as archive:
        archive.writestr("x.npy", file.getvalue())
    honest = (tmp_path / "liar.npz").read_bytes()
    lying = honest.replace(struct.pack("<II", 152, 152), struct.pack("<II", *sizes))
    (tmp_path / "liar.npz").write_bytes(lying)
    assert message in clean("--data", "liar.npz", status=3, preexec_fn=with_little_memory).stderr


@pytest.mark.parametrize(
    ("dtype", "count", "message"),
    [
        ("f4", 2**26, "there is no memory for 'x'"),
        ("S1", 2**24, "there is no memory for its 16777216 strings"),
        ("S1", 2**27 + 1, "has 134217729 strings, and the limit is 134217728"),
    ],
)
def test_an_array_that_is_too_large_to_unpack(clean, tmp_path, dtype, count, message):
    np.savez_compressed(tmp_path / "large.npz", x=np.zeros(count, dtype))
    assert message in clean("--data", "large.npz", status=3, preexec_fn=with_little_memory).stderr


def test_arrays_for_no_input_are_not_read(clean, tmp_path):
    np.savez(tmp_path / "many.npz", CLOSE.T, x=APART, pickled=[{}])
    with zipfile.ZipFile(tmp_path / "many.npz", "a") as archive:
        for number in range(50_000):
            archive.writestr(f"{number}.npy", "")
    assert "agrees in 3 of 3" in clean("--data", "many.npz", preexec_fn=with_little_memory).stdout


def test_samples_in_python(clean, oc, tmp_path):
    model = oc.ModelWrapper(tmp_path / "in.onnx")
    result = model.transform("simplify", data=[{"x": APART}, tmp_path / "close.npz"])
    assert result.report["verification"]["trials"] == ["sample 0", str(tmp_path / "close.npz")]
    comparison = model.verify(result, data=np.load(tmp_path / "apart.npz"), layers=True)
    assert comparison
    assert comparison.outputs["scores"].top_1 == 1
    assert comparison.layers["scores"] == 0
    with pytest.raises(oc.UsageError, match="sample 0: the data for input 'x'"):
        model.verify(result, data={"x": APART.T})
