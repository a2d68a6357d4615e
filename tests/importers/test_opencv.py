"""Runs models in the dnn module of OpenCV 4."""

import numpy as np
import onnx
import onnxruntime
import pytest
from miscomputed import OPENCV, Probe

cv2 = pytest.importorskip("cv2")

REFUSED = {
    "constant_output": Probe("", "(float[2,3] x) => (int64[2] y) { y = Shape(x) }"),
    "unused_input": Probe("", "(float[2,3] x, float[2] u) => (float[2,3] y) { y = Neg(x) }"),
    "bool_constant": Probe(
        "",
        """(float[2,2] x, float[2,2] z) => (float[2,2] y) <bool[2] c = {1, 0}>
        { y = Where(c, x, z) }""",
    ),
    "scalar": Probe("", "(float[1,1] x) => (float y) { y = Squeeze(x) }"),
}
PROBES = OPENCV | REFUSED


def is_right(path, feeds, wanted):
    """OpenCV gives a scalar or a vector two axes, so shapes are not compared."""
    try:
        net = cv2.dnn.readNetFromONNX(str(path))
        for name, data in feeds.items():
            net.setInput(data, name)
        found = net.forward([value.name for value in onnx.load(path).graph.output])
    except cv2.error:
        return False
    return all(
        x.size == y.size and np.allclose(x.ravel(), y.ravel(), 1e-5, 1e-6)
        for x, y in zip(found, wanted, strict=True)
    )


@pytest.mark.parametrize("name", PROBES)
def test_a_probe_is_right_only_after_the_pipeline(name, prepare, tmp_path):
    path = tmp_path / "before.onnx"
    onnx.save(PROBES[name].model(), path)
    session = onnxruntime.InferenceSession(path)
    feeds = {v.name: x for v, x in zip(session.get_inputs(), PROBES[name].inputs(), strict=True)}
    wanted = session.run(None, feeds)
    assert not is_right(path, feeds, wanted)
    assert is_right(prepare("opencv", path), feeds, wanted)
