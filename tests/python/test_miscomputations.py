"""An importer's pipeline cures what the importer would get wrong, or else writes nothing."""

import itertools
import json
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from miscomputed import CURABLE, Probe, numbers, resize

QUANT = "qonnx.custom_op.general.Quant <signed = 1, narrow = 0"
LEVELS = "float s = {0.3}, float z = {0}, float b = {4}"
INCURABLE = [
    ("onnx2c", "taken as 0", "(float[?] x) => (float[?] y) { y = Neg(x) }"),
    (
        "onnx2c",
        "only forward",
        f"""(float[n,1,2] x) => (float[n,1,1,2] y) <float[1,8,2] w = {numbers(16)}>
        {{ y = LSTM <hidden_size = 2, direction = "reverse"> (x, w, w) }}""",
    ),
    (
        "burn",
        "cubic_coeff_a",
        resize("", 'mode = "cubic", cubic_coeff_a = -0.5', "1,1,h,w", "1, 1, 2, 2").graph,
    ),
    (
        "onnx-tf",
        "first of its kind",
        f"""(float[n,1,2] x) => (float[n,1,1,2] y, float[n,1,1,2] z)
        <float[1,8,2] w = {numbers(16)}> {{ v = Neg(w)
        y = LSTM <hidden_size = 2> (x, w, w)  z = LSTM <hidden_size = 2> (x, v, v) }}""",
    ),
    (
        "onnx-mlir",
        "reduction",
        """(float[n] x, int64[2] i, float[2] u) => (float[n] y)
        { y = ScatterElements <reduction = "add"> (x, i, u) }""",
    ),
    (
        "finn",
        "rounding_mode",
        f"""(float[1,4] x) => (float[1,4] y) <{LEVELS}>
        {{ y = {QUANT}, rounding_mode = "FLOOR"> (x, s, z, b) }}""",
    ),
    ("hls4ml", "one vector", "(float[1,3,4] x) => (float[1,3,4] y) { y = Softmax(x) }"),
]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def outputs(path, inputs):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(path, options)
    return session.run(None, {v.name: x for v, x in zip(session.get_inputs(), inputs, strict=True)})


def assert_same_outputs(inputs):
    for got, want in zip(outputs("out.onnx", inputs), outputs("in.onnx", inputs), strict=True):
        if want.dtype.kind == "f":
            np.testing.assert_allclose(got, want, rtol=1e-5, atol=1e-6, strict=True)
        else:
            np.testing.assert_array_equal(got, want, strict=True)


@pytest.mark.parametrize(("importer", "name"), [(i, n) for i in CURABLE for n in CURABLE[i]])
def test_a_miscomputation_is_found_and_cured(onnxclean, importer, name):
    probe = CURABLE[importer][name]
    onnx.save(probe.model(), "in.onnx")
    done = onnxclean("check", "in.onnx", "--for", importer, "--json", status=1)
    findings = json.loads(done.stdout)["importer"]["findings"]
    assert any(probe.words in f["reason"] for f in findings if f["effect"] == "wrong")
    onnxclean("-p", importer, "--require-verified", "in.onnx", "out.onnx")
    onnx.checker.check_model("out.onnx", full_check=True)
    assert_same_outputs(probe.inputs())


def test_rounding_keeps_the_sign_of_zero(onnxclean):
    probe = CURABLE["onnx2c"]["round"]
    onnx.save(probe.model(), "in.onnx")
    onnxclean("-p", "onnx2c", "in.onnx", "out.onnx")
    (x,), (y,) = probe.inputs(), outputs("out.onnx", probe.inputs())
    np.testing.assert_array_equal(np.signbit(y[:-1]), np.signbit(x[:-1]))


@pytest.mark.parametrize(
    "coordinates", ["half_pixel", "pytorch_half_pixel", "asymmetric", "align_corners"]
)
@pytest.mark.parametrize("rounding", ["round_prefer_floor", "round_prefer_ceil", "ceil"])
def test_gathers_pick_what_resize_does_at_every_size(onnxclean, coordinates, rounding):
    graph = f"""(float[n,1,1,w] x, float[m,1,1,v] like) => (float[?,1,1,?] y) {{
        s = Shape(like)  y = Resize <nearest_mode = "{rounding}",
        coordinate_transformation_mode = "{coordinates}"> (x, "", "", s) }}"""
    onnx.save(Probe("", graph).model(), "in.onnx")
    onnxclean("-p", "burn", "--test-dim", "w=3", "in.onnx", "out.onnx")
    assert "Resize" not in {node.op_type for node in onnx.load("out.onnx").graph.node}
    for batch, size, length in itertools.product([0, 1], [1, 2, 3, 4, 7], [1, 2, 5, 6, 14]):
        x = np.arange(batch * size, dtype="f").reshape(batch, 1, 1, size)
        assert_same_outputs([x, np.zeros((batch, 1, 1, length), "f")])


@pytest.mark.parametrize(("importer", "words", "graph"), INCURABLE, ids=lambda text: text[:12])
def test_what_stays_wrong_is_not_written(onnxclean, importer, words, graph):
    model = Probe(words, graph, opset=18).model()
    if "qonnx" in graph:
        model.opset_import.add(domain="qonnx.custom_op.general", version=1)
    onnx.save(model, "in.onnx")
    assert words in onnxclean("-p", importer, "in.onnx", "out.onnx", status=1).stderr
    assert not Path("out.onnx").exists()


def test_what_the_importer_computes_well_is_left_alone(onnxclean):
    graph = f"""(float[3,1,2] x, float[2,2] v, float[2] b) => (float[3,2] y)
        <float[1,8,2] w = {numbers(16)}, int64[2] s = {{3, 2}}>
        {{ h = LSTM <hidden_size = 2> (x, w, w)  m = Reshape(h, s)  y = Gemm(m, v, b) }}"""
    onnx.save(Probe("", graph).model(), "in.onnx")
    onnxclean("-p", "onnx2c", "in.onnx", "out.onnx")
    assert [n.op_type for n in onnx.load("out.onnx").graph.node] == ["LSTM", "Reshape", "Gemm"]


def test_onnx_tensorflow_gets_no_gemm_of_doubles(onnxclean):
    graph = """(double[2,2] x, double[2,2] w, double[2] b) => (double[2,2] y)
        { p = MatMul(x, w)  y = Add(p, b) }"""
    onnx.save(Probe("", graph).model(), "in.onnx")
    onnxclean("-p", "onnx-tf", "in.onnx", "out.onnx")
    assert [node.op_type for node in onnx.load("out.onnx").graph.node] == ["MatMul", "Add"]
