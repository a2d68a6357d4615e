"""--threads, and the reuse of memory that the executor's speed rests on."""

import numpy as np
import onnx
import pytest
from collection import each, models_in


@each(models_in("public", "exported"))
def test_the_result_and_the_verdict_do_not_depend_on_the_threads(onnxclean, tmp_path, path):
    runs = [
        onnxclean("-p", "simplify", "--threads", count, path, tmp_path / f"{count}.onnx")
        for count in ("1", "5")
    ]
    assert runs[0].stdout == runs[1].stdout
    assert (tmp_path / "1.onnx").read_bytes() == (tmp_path / "5.onnx").read_bytes()


@pytest.mark.parametrize("count", ["-1", "257", "two", "1.5"])
def test_a_bad_number_of_threads_is_refused(onnxclean, tmp_path, count):
    done = onnxclean("--threads", count, "in.onnx", tmp_path / "out.onnx", status=2)
    assert "threads" in done.stderr


STILL_NEEDED = {
    "by a later node": "b = Neg(a)  y = Sub(a, b)",
    "through a view": "v = Reshape(a, shape)  b = Neg(a)  y = Sub(v, b)",
    "under a view": "v = Reshape(a, shape)  b = Neg(v)  y = Sub(a, b)",
    "through a copy": "v = Identity(a)  b = Neg(a)  y = Sub(v, b)",
    "in a sequence": "s = SequenceConstruct(a)  b = Neg(a)  v = SequenceAt(s, zero)  y = Sub(v, b)",
    "by the same node": "y = Add(a, a)",
    "by the next trip": """y = Loop(two, , x) <body = b (int64 i, bool go, float[3] v)
        => (bool on, float[3] u) { on = Identity(go)  n = Neg(a)  u = Mul(n, minus_two) }>""",
}


@pytest.mark.parametrize("nodes", STILL_NEEDED.values(), ids=STILL_NEEDED)
def test_a_value_that_is_still_needed_is_not_overwritten(oc, nodes):
    model = onnx.parser.parse_model(f"""<ir_version: 8, opset_import: ["" : 17]>
        g (float[3] x) => (float[3] y)
        <int64[1] shape = {{3}}, int64 zero = {{0}}, int64 two = {{2}}, float minus_two = {{-2}}>
        {{ a = Abs(x)  {nodes} }}""")
    x = np.float32([1, -2, 3])
    assert oc.ModelWrapper(model.SerializeToString()).execute({"x": x})["y"].tolist() == [2, 4, 6]
    assert x.tolist() == [1, -2, 3]
