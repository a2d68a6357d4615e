"""An operator that a plug-in adds as one record is known to every part of the program."""

import json
from pathlib import Path

import numpy as np
import pytest
from collection import ROOT
from installation import compile_plugin

SCALE = np.array([2, -3, 0], np.float32).reshape(1, 3, 1, 1)
MODEL = """<ir_version: 8, opset_import: ["" : 13, "com.example" : 1]>
g (float[1, 3, 4, 5] x) => (float[1, 3, 4, 5] y) <float[3] scale = {2, -3, 0}> {
    positive = Relu(x)
    scaled = com.example.ChannelScale(positive, scale)
    y = com.example.Cube(scaled)
}"""


@pytest.fixture(scope="module")
def plugin(tmp_path_factory):
    built = tmp_path_factory.mktemp("plugin") / "channel_scale.so"
    source = Path(__file__).with_name("channel_scale.c")
    return compile_plugin(source, built, ["-I", ROOT / "include", "-lm"])


@pytest.fixture
def with_plugin(onnxclean, plugin, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.onnxtxt").write_text(MODEL)
    return lambda *arguments, **options: onnxclean(*arguments, "--plugin", plugin, **options)


def test_it_is_inferred(with_plugin):
    with_plugin("--pass", "InferShapes", "--require-verified", "in.onnxtxt", "out.onnxtxt")
    assert "float[1,3,4,5] scaled" in Path("out.onnxtxt").read_text().replace(", ", ",")


def test_it_is_executed(with_plugin):
    x = np.arange(-10, 50, dtype=np.float32).reshape(1, 3, 4, 5)
    np.save("x.npy", x)
    with_plugin("run", "in.onnxtxt", "x.npy", "--out", ".")
    assert np.array_equal(np.load("output_0.npy"), (np.maximum(x, 0) * SCALE) ** 3)


@pytest.mark.parametrize(("flags", "weights"), [([], 2), (["--count-zeros"], 3)])
def test_it_is_costed(with_plugin, flags, weights):
    total = json.loads(with_plugin("cost", "in.onnxtxt", "--json", *flags).stdout)["total_cost"]
    assert total["total_macs"] == weights * 4 * 5
    assert total["total_mem_w_elems"] == weights
    assert total["unsupported"] == "set()"


def test_it_is_ranged(with_plugin):
    report = json.loads(with_plugin("ranges", "in.onnxtxt", "--range", "-1,2", "--json").stdout)
    assert report["unsupported"] == []
    values = {value["name"]: value for value in report["values"]}
    assert values["scaled"]["channel_min"] == [0, -6, 0]
    assert values["scaled"]["channel_max"] == [4, 0, 0]
    assert values["scaled"]["stuck_channels"] == [{"channel": 2, "value": 0}]
    assert -216.001 < values["y"]["min"] <= -216
    assert 64 <= values["y"]["max"] < 64.001


def test_its_datatype_is_inferred(with_plugin):
    Path("in.onnxtxt").write_text(
        """<ir_version: 8, opset_import: ["" : 13, "com.example" : 1, "onnx.brevitas" : 1]>
        g (float[1, 2] x) => (float[1, 2] y) <float one = {1}, float[2] w = {3, -2}> {
            a = onnx.brevitas.BipolarQuant(x, one)
            b = onnx.brevitas.BipolarQuant(w, one)
            y = com.example.ChannelScale(a, b)
        }"""
    )
    total = json.loads(with_plugin("cost", "in.onnxtxt", "--json").stdout)["total_cost"]
    assert (total["op_mac_BIPOLAR_BIPOLAR"], total["mem_o_BIPOLAR"]) == (2, 2)
