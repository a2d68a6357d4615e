"""The Python package: ranges, diff, check, inspect and the report's file."""

import json
import math

import numpy as np
import pytest

HEAD = '<ir_version: 10, opset_import: ["" : 21, "qonnx.custom_op.general" : 1]> '
QUANTIZED = """g (float[N, 2] x, float[2] gain) => (float[N, 2] y)
    <float[2] gain = {1, 0}, float scale = {0.25}, float zero = {0}, float bits = {4},
     float[2, 2] w = {1, -2, 3, 0}> {
    q = qonnx.custom_op.general.Quant<signed = 1, narrow = 0>(x, scale, zero, bits)
    [layer] m = MatMul(q, w)  f = Floor(m)  s = Sigmoid(f)  y = Mul(s, gain) }"""
SPLIT = """g (float[N, 4] "a/b:0") => (float[N, 2] y, float[N, 2] z) {
    [halve] y, z = Split<axis = 1, num_outputs = 2>("a/b:0") }"""


@pytest.fixture
def model(oc):
    return oc.ModelWrapper.parse(HEAD + QUANTIZED)


def test_ranges_have_bounds_scales_and_channels(oc, model):
    ranges = model.ranges()
    assert ranges["x"][:6] == (-math.inf, math.inf, False, False, None, None)
    assert ranges["q"][:6] == (-2, 1.75, False, False, 0.25, 0)
    assert [(each.min, each.max) for each in ranges["m"].channels] == [(-8, 7), (-3.5, 4)]
    assert (ranges["m"].axis, ranges["m"].scale) == (1, 0.25)
    assert (ranges["f"].is_whole, ranges["f"].scale) == (True, 1)
    assert ranges["y"].channels[1][:2] == (0, 0)
    assert ranges["scale"] == oc.Range(0.25, 0.25, False, False, None, None)


def test_ranges_hold_when_the_model_runs(model, rng):
    ranges = model.ranges((-1, 1))
    values = model.execute({"x": rng.uniform(-1, 1, (500, 2)).astype("f")}, all_values=True)
    for name, array in values.items():
        for found, column in zip(ranges[name].channels, array.T, strict=True):
            assert found.min <= column.min() <= column.max() <= found.max
            assert not found.is_whole or (column == np.floor(column)).all()
            assert not found.scale or not ((column - found.bias) % found.scale).any()


def test_ranges_take_bounds_and_leave_the_model_alone(oc, model):
    before = model.to_bytes()
    assert model.ranges({"x": (0, 0.5)})["q"][:2] == (0, 0.5)
    assert model.to_bytes() == before
    for bounds, message in [
        ({"z": (0, 1)}, "no input 'z'; did you mean 'x'"),
        ({"gain": (0, 1)}, "has a stored value"),
        ((1, 0), "nothing lies from 1 to 0"),
        ((0, math.nan), "nothing lies from 0 to nan"),
    ]:
        with pytest.raises(oc.UsageError, match=message):
            model.ranges(bounds)


def test_diff_names_what_changed(model):
    other = model.copy()
    assert model.diff(other)["nodes"] == []
    other.set_initializer("w", np.eye(2, dtype="f"))
    (change,) = model.diff(other)["nodes"]
    assert (change["change"], change["after"]) == ("changed", "[layer] m = MatMul(q, w)")


def test_check_gives_cures_that_work(oc):
    model = oc.ModelWrapper.parse(HEAD + SPLIT)
    assert model.check() == {"valid": True, "findings": [], "notes": []}
    found = model.check("burn")["importer"]
    assert not found["accepted"]
    assert {each["cure"] for each in found["findings"]} == {"-p burn"}
    assert model.transform("burn").check("burn")["importer"]["accepted"]
    with pytest.raises(oc.UsageError, match="no importer 'bun'"):
        model.check("bun")


def test_check_reports_an_invalid_model(model):
    model.get_node_from_name("layer").set_nodeattr("alpha", 1)
    found = model.check("burn")
    assert not found["valid"]
    assert "alpha" in found["findings"][0]


def test_results_are_those_of_the_program(oc, onnxclean, model, tmp_path):
    other = oc.ModelWrapper.parse(HEAD + SPLIT)
    model.save(a := tmp_path / "a.onnx")
    other.save(b := tmp_path / "b.onnx")

    def printed(*words, status=0):
        return json.loads(onnxclean(*words, "--json", status=status).stdout)

    assert model.inspect() == printed("inspect", a)
    assert model.inspect(graph=True) == printed("inspect", a, "--graph")
    assert model.diff(other) == printed("diff", a, b, status=1)
    assert model.accumulators() == printed("ranges", a)["accumulators"] != []
    check = ["check", b, "--for", "onnx2c"]
    assert other.check("onnx2c", dims={"N": 3}) == printed(*check, "--dim", "N=3", status=1)
    sized = other.check("onnx2c", shapes={"a/b:0": (3, 4)})
    assert sized == printed(*check, "--shape", "a/b:0=3x4", status=1)


def test_the_report_is_written_after_a_mismatch_too(oc, model, tmp_path):
    class Wrong(oc.Transformation):
        def apply(self, model):
            model.set_initializer("w", np.eye(2, dtype="f"))
            return model, False

    result = model.transform(report=tmp_path / "report.json")
    assert json.loads((tmp_path / "report.json").read_text()) == result.report
    with pytest.raises(oc.VerificationError):
        model.transform(Wrong(), report=tmp_path / "report.html")
    assert "class='verdict mismatch'" in (tmp_path / "report.html").read_text()
    with pytest.raises(oc.UsageError, match="must end in .json or .html"):
        model.transform(report=tmp_path / "model.onnx")
