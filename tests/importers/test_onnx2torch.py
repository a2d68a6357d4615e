"""Runs models in onnx2torch, before and after `-p onnx2torch`:

pip install -r tests/importers/requirements-onnx2torch.txt
"""

import onnx
import pytest
from probes import assert_cured, write

onnx2torch = pytest.importorskip("onnx2torch")
torch = pytest.importorskip("torch")


def run(path, inputs):
    with torch.no_grad():
        outputs = onnx2torch.convert(onnx.load(path)).eval()(*map(torch.tensor, inputs))
    return [y.numpy() for y in (outputs if isinstance(outputs, (list, tuple)) else [outputs])]


MISCOMPUTED = {
    "running_sum": """(float[N,4] x) => (float[N,4] y) <int64 axis = {1}> {
        y = CumSum(x, axis) }""",
    "non_zero": """(int32[4,5] x) => (int64[2,?] y) {
        y = NonZero(x) }""",
    "negative_axes": """(float[3,3,3] x) => (float[3] y) {
        y = ReduceMax <axes = [-1, -2], keepdims = 0> (x) }""",
    "slope_of_last_axis": """(float[2,3,3] x) => (float[2,3,3] y) <float[3] slope = {1, 2, 3}> {
        y = PRelu(x, slope) }""",
    "one_of_two_results": """(float[N,4] x) => (int64[N,2] y) <int64[1] k = {2}> {
        values, y = TopK(x, k) }""",
    "unread_indices": """(float[2,2,4] x) => (float[2,2,3] y) {
        largest, indices = MaxPool <kernel_shape = [2]> (x) y = Neg(largest) }""",
    "nearest": """(float[1,1,5] x) => (float[1,1,7] y) <int64[3] sizes = {1, 1, 7}> {
        y = Resize(x, "", "", sizes) }""",
    "boxes": """(float[1,9,4] b, float[1,2,9] s) => (int64[?,3] y)
        <int64[1] most = {9}, float[1] overlap = {0.1}> {
        y = NonMaxSuppression(b, s, most, overlap) }""",
}
REFUSED = {
    "constant_output": """(float[N] x) => (float[N] y, float[2] k) <float[2] k = {1, 2}> {
        y = Neg(x) }""",
    "same_padding": """(float[1,1,6] x) => (float[1,1,3] y) {
        y = AveragePool <kernel_shape = [3], strides = [2], auto_pad = "SAME_UPPER"> (x) }""",
    "gru": """(float[4,2,3] x, float[1,9,3] w, float[1,9,3] r) => (float[4,1,2,3] y) {
        y = GRU <hidden_size = 3> (x, w, r) }""",
}


@pytest.mark.parametrize("name", MISCOMPUTED)
def test_miscomputed(prepare, tmp_path, name):
    path = write(tmp_path / "model.onnx", MISCOMPUTED[name])
    assert_cured("onnx2torch", run, prepare, path, "can miscompute")


@pytest.mark.parametrize("name", REFUSED)
def test_refused(prepare, tmp_path, name):
    path = write(tmp_path / "model.onnx", REFUSED[name])
    assert_cured("onnx2torch", run, prepare, path, "fails on")
