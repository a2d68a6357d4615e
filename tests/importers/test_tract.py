"""Runs models in tract, before and after `-p tract`:

pip install -r tests/importers/requirements-tract.txt
"""

import subprocess

import onnx
import pytest
from conftest import PROGRAM
from differential import run_onnxruntime
from probes import agree, assert_cured, feed, write

tract = pytest.importorskip("tract")


def run(path, inputs, fact=None):
    model = tract.onnx().load(str(path))
    if fact:
        model.set_input_fact(0, fact)
    return [value.to_numpy() for value in model.into_model().into_runnable().run(inputs)]


MISCOMPUTED = {
    "celu": """(float[N,9] x) => (float[N,9] y) {
        y = Celu <alpha = 2.0> (x) }""",
    "softplus": """(float[N,9] large) => (float[N,9] y) {
        y = Softplus(large) }""",
    "log_softmax": """(float[N,9] large) => (float[N,9] y) {
        y = LogSoftmax(large) }""",
    "smaller_dividend": """(float[1,3] a, float[2,3] b) => (float[2,3] y) {
        y = Mod <fmod = 1> (a, b) }""",
    "remainder_of_cast": """(float[N,9] x) => (float[N,9] y) <int64 k = {3}> {
        c = Cast <to = 7> (x) m = Mod(c, k) y = Cast <to = 1> (m) }""",
    "global_lp_pool": """(float[1,2,3,3] x) => (float[1,2,1,1] y) {
        y = GlobalLpPool(x) }""",
    "sum_by_einsum": """(float[3,3] x) => (float y) {
        y = Einsum <equation = "ij->"> (x) }""",
    "edge_with_value": """(float[N,3] x) => (float[N,5] y)
        <int64[4] p = {0, 1, 0, 1}, float v = {2}> {
        y = Pad <mode = "edge"> (x, p, v) }""",
    "backward_gru": """(float[4,2,3] x, float[1,9,3] w, float[1,9,3] r) => (float[4,1,2,3] y) {
        y = GRU <hidden_size = 3, direction = "reverse"> (x, w, r) }""",
    "clipped_rnn": """(float[4,2,3] x, float[1,3,3] w, float[1,3,3] r) => (float[4,1,2,3] y) {
        y = RNN <hidden_size = 3, clip = 0.5> (x, w, r) }""",
}
REFUSED = {
    "sizes_as_output": """(float[N,3] x) => (int64[2] y) {
        y = Shape(x) }""",
    "sum_of_cast": """(float[N,3] x) => (int64[N,3] y) <int64 axis = {1}> {
        c = Cast <to = 7> (x) y = CumSum(c, axis) }""",
    "last_cell_state": """(float[4,2,3] x, float[1,12,3] w, float[1,12,3] r)
        => (float[1,2,3] h, float[1,2,3] c) {
        y, h, c = LSTM <hidden_size = 3> (x, w, r) }""",
}


@pytest.mark.parametrize("name", MISCOMPUTED)
def test_miscomputed(prepare, tmp_path, name):
    path = write(tmp_path / "model.onnx", MISCOMPUTED[name])
    assert_cured("tract", run, prepare, path, "can miscompute")


@pytest.mark.parametrize("name", REFUSED)
def test_refused(prepare, tmp_path, name):
    path = write(tmp_path / "model.onnx", REFUSED[name])
    assert_cured("tract", run, prepare, path, "fails on")


@pytest.mark.parametrize("pipeline", ["tidy", "simplify", "tract"])
def test_sizes_can_still_be_given(tmp_path, pipeline):
    path = write(
        tmp_path / "model.onnx", "(float[N,2] x) => (float[N,2] y) { a = Sin(x) y = Cos(a) }"
    )
    subprocess.run([PROGRAM, "-p", pipeline, path, tmp_path / "result.onnx"], check=True)
    inputs = list(feed(path).values())
    assert agree(run(tmp_path / "result.onnx", inputs, "3,2,f32"), run(path, inputs))


def test_lstm_with_an_open_batch(prepare, tmp_path):
    """The original is not tried, since tract ends the process on it."""
    text = """(float[4,N,3] x, float[1,12,3] w, float[1,12,3] r) => (float[1,N,3] h, float[1,N,3] c)
        { y, h, c = LSTM <hidden_size = 3> (x, w, r) }"""
    path = write(tmp_path / "model.onnx", text)
    feeds = feed(path)
    found = run(prepare("tract", path), list(feeds.values()))
    assert agree(found, run_onnxruntime(onnx.load(path), feeds))
