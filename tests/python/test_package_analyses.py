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
        ({"z": (0, 1)}, "no input 'z'; there are 'x' and 'gain'"),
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


SHIFTED = """g (float[1, 2, 2, 2] x) => (float[1, 2, 2, 2] y)
    <float s = {0.25}, float z = {3}, float bits = {4}, float[2, 2, 1, 1] w = {1, -2, 3, 0},
     float[2] b = {0.1, -0.3}, float[2] gain = {2, -4}, float[2] one = {1, 1},
     float[2] none = {0, 0}, float c = {0.37}> {
    q = qonnx.custom_op.general.Quant<signed = 0, narrow = 0>(x, s, z, bits)
    conv = Conv(q, w, b)
    norm = BatchNormalization<epsilon = 0.0>(conv, gain, one, none, one)
    relu = Relu(norm)
    mean = GlobalAveragePool(q)
    shifted = Sub(c, q)
    y = Conv(shifted, w)
    padded = Conv<pads = [1, 1, 1, 1]>(shifted, w) }"""


def test_ranges_have_a_bias_and_the_integers_own_bounds(oc):
    ranges = oc.ModelWrapper.parse(HEAD + SHIFTED).ranges()

    def described(found):
        return found.scale and pytest.approx((found.scale, found.bias, *found.integers), abs=1e-6)

    expected = {
        "q": [(0.25, -0.75, 0, 15)] * 2,
        "conv": [(0.25, 0.1, -27, 18), (0.25, -0.3, -9, 36)],
        "norm": [(0.5, 1.2, -27, 18), (1, 2.2, -36, 9)],
        "relu": [None, None],
        "mean": [(0.0625, -0.75, 0, 60)] * 2,
        "shifted": [(0.25, 1.12, -15, 0)] * 2,
        "y": [(0.25, -1.12, -15, 30), (0.25, 3.36, -45, 0)],
        "padded": [None, None],
    }
    for name, channels in expected.items():
        assert [*map(described, ranges[name].channels)] == channels, name
    assert described(ranges["q"]) == (0.25, -0.75, 0, 15)
    assert (ranges["conv"].scale, ranges["conv"].bias, ranges["conv"].integers) == (None,) * 3


LOWERED = """g (float[1, 2, 2, 1] x, float[1, 3] bits) => (float[1, 2, 2, 2] y)
    <float[4, 2] w = {1, -1, 2, -1, 3, 2, 4, 0}, float[3, 2] signs = {1, 0, 0, 0, 1, 1}> {
    rows = qonnx.custom_op.general.Im2Col<kernel_size = [2, 2], stride = [1, 1],
        pad_amount = [0, 0, 1, 1], input_shape = "(1,2,2,1)">(x)
    y = MatMul(rows, w)
    pool = qonnx.custom_op.general.MaxPoolNHWC<kernel_shape = [2, 2], strides = [2, 2]>(y)
    same = qonnx.custom_op.general.XnorPopcountMatMul(bits, signs) }"""


def test_ranges_of_lowered_layers_are_whole_and_tight(oc):
    model = oc.ModelWrapper.parse(HEAD + LOWERED)
    model.set_tensor_datatype("x", "UINT3")
    model.set_tensor_datatype("bits", "BINARY")
    ranges = model.ranges({"x": (0, 7)})
    sums = [(0, 70), (-14, 14)]
    for name, ends in {"rows": [(0, 7)] * 4, "y": sums, "pool": sums, "same": [(0, 3)] * 2}.items():
        assert [each[:3] for each in ranges[name].channels] == [(*end, True) for end in ends]
    assert model.ranges({"x": (2, 7)})["rows"][:3] == (0, 7, True)


COSTLY = """g (float[1, 4, 5, 5] x, float[2, 3] bits) => (float[1, 6, 11, 11] y, float[2, 2] z)
    <float[3, 2] signs = {1, 0, 0, 0, 1, 1}> {
    y = ConvTranspose<strides = [2, 2], group = 2>(x, w)
    z = qonnx.custom_op.general.XnorPopcountMatMul(bits, signs) }"""


def test_cost_of_transposed_and_binary_layers(oc):
    weights = ", ".join(["0"] * 8 + ["1"] * 100)
    model = oc.ModelWrapper.parse(
        HEAD + COSTLY.replace("<float[3", f"<float[4, 3, 3, 3] w = {{{weights}}}, float[3")
    )
    for name in ("bits", "signs"):
        model.set_tensor_datatype(name, "BINARY")
    dense, sparse = (model.cost(discounts)["node_cost"] for discounts in (False, True))
    # Each of the 100 inputs meets 3 filters of 9 taps. A weight is used at each of 25 places.
    assert dense["ConvTranspose_0"]["total_macs"] == 100 * 3 * 9
    assert sparse["ConvTranspose_0"]["total_macs"] == 100 * 25
    for nodes in (dense, sparse):
        popcount = nodes["XnorPopcountMatMul_0"]
        assert (popcount["op_mac_BINARY_BINARY"], popcount["mem_w_BINARY"]) == (2 * 2 * 3, 6)
