"""An operator that a plug-in adds as one record is known to every part of the program."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest
from collection import ROOT
from installation import EXAMPLES, compile_plugin

SCALE = np.array([2, -3, 0], np.float32).reshape(1, 3, 1, 1)
MODEL = """<ir_version: 8, opset_import: ["" : 13, "com.example" : 1]>
g (float[1, 3, 4, 5] x) => (float[1, 3, 4, 5] y) <float[3] scale = {2, -3, 0}> {
    positive = Relu(x)
    scaled = com.example.ChannelScale(positive, scale)
    y = com.example.Cube(scaled)
}"""


@pytest.fixture(scope="module")
def plugin(tmp_path_factory):
    built = tmp_path_factory.mktemp("plugin") / "operator.so"
    return compile_plugin(EXAMPLES / "operator.c", built, ["-I", ROOT / "include", "-lm"])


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


def test_it_is_rebatched(with_plugin):
    with_plugin("--pass", "ChangeBatchSize:bsize=7", "--require-verified", "in.onnxtxt", "o.onnx")
    assert onnx.load("o.onnx").graph.output[0].type.tensor_type.shape.dim[0].dim_value == 7


def test_it_is_moved_to_channels_last(with_plugin):
    Path("in.onnxtxt").write_text(
        MODEL.replace("Relu(x)", "MaxPool <kernel_shape = [1, 1]> (x)")
        .replace("y = com.example.Cube(scaled)", "cubed = com.example.Cube(scaled)\n}")
        .replace("}\n}", "y = MaxPool <kernel_shape = [1, 1]> (cubed) }")
    )
    with_plugin("--pass", "ConvertToChannelsLast", "--require-verified", "in.onnxtxt", "o.onnx")
    nodes = onnx.load("o.onnx").graph.node
    between = ["MaxPool", "ChannelScale", "Cube", "MaxPool"]
    assert [node.op_type for node in nodes] == ["Transpose", *between, "Transpose"]
    assert onnx.helper.get_node_attr_value(nodes[2], "axis") == 3


def test_a_body_that_cannot_be_read_is_refused(onnxclean, tmp_path):
    source = tmp_path / "broken.c"
    source.write_text((EXAMPLES / "operator.c").read_text().replace("Mul(x, x)", "Mull(x, x)"))
    broken = compile_plugin(source, tmp_path / "broken.so", ["-I", ROOT / "include", "-lm"])
    message = onnxclean("passes", "--plugin", broken, status=2).stderr
    assert "com.example.Cube: line 1 of its body: there is no operator 'Mull'" in message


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
