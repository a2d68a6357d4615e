"""The Python package: loading, reading, editing and running a model."""

import copy
import gc
import os
import pickle
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from installation import EXAMPLES, WEIGHTS, compile_plugin, run
from qonnx.core.datatype import DataType
from qonnx.core.modelwrapper import ModelWrapper

HEAD = '<ir_version: 10, opset_import: ["" : 21]> '
FORKED = """g (float[N, 2] x) => (float[N, 2] y) <float[2] w = {1, 2}> {
    [first] a = Add(x, w)  b = LeakyRelu<alpha = 0.5>(a)  y = Mul(a, b) }"""


@pytest.fixture
def model(oc):
    return oc.ModelWrapper.parse(HEAD + FORKED)


def test_every_form_goes_in_and_comes_out(oc, model, tmp_path):
    path = tmp_path / "modèle.onnx"
    model.save(path)
    proto = onnx.load(path)
    sources = [path, str(path), proto, path.read_bytes(), bytearray(path.read_bytes())]
    others = [copy.deepcopy(model), pickle.loads(pickle.dumps(model))]
    for each in [*map(oc.ModelWrapper, sources), *others, oc.ModelWrapper.parse(model.to_text())]:
        assert each.to_onnx() == proto


def test_errors_are_exceptions(oc, model, tmp_path):
    with pytest.raises(OSError, match="none.onnx"):
        oc.ModelWrapper(tmp_path / "none.onnx")
    with pytest.raises(oc.ModelError):
        oc.ModelWrapper(b"\xff\xff")
    with pytest.raises(oc.UsageError, match="no tensor 'z'"):
        model.set_tensor_datatype("z", "INT4")
    with pytest.raises(oc.UsageError, match="no datatype"):
        model.set_tensor_datatype("x", "INT")
    with pytest.raises(oc.UsageError, match="NUL"):
        model.find_producer("a\0b")
    with pytest.raises(oc.UsageError, match="no input 'z'"):
        model.execute({"z": 1})
    with pytest.raises(oc.UsageError, match="must be float"):
        model.execute({"x": np.zeros((1, 2))})


def test_producers_and_consumers(oc, model):
    add, relu, mul = model.graph.node
    assert (add.name, add.op_type, add.input, add.output) == ("first", "Add", ("x", "w"), ("a",))
    assert [model.graph.input[0].name, model.graph.output[0].name] == ["x", "y"]
    assert model.find_producer("a") == add == model.get_node_from_name("first")
    assert model.find_producer("x") is model.find_consumer("y") is None
    assert model.find_consumers("a") == model.find_direct_successors(add) == [relu, mul]
    assert model.find_direct_predecessors(mul) == [add, relu]
    assert [model.is_fork_node(node) for node in (add, relu, mul)] == [True, False, False]
    assert [model.is_join_node(node) for node in (add, relu, mul)] == [False, False, True]
    with pytest.raises(oc.UsageError, match="several"):
        model.find_consumer("a")


def test_a_subgraph_reads_through_its_node(oc):
    model = oc.ModelWrapper.parse(
        HEAD
        + """g (bool c, float x) => (float y) {
        y = If(c) <then_branch = t () => (float u) { u = Neg(x) },
                   else_branch = e () => (float v) { v = Abs(x) }> }"""
    )
    assert model.find_consumer("x").op_type == "If"


def test_shapes_follow_edits(model):
    assert model.get_tensor_shape("b") == ["N", 2]
    model.set_tensor_shape("x", [np.int64(5), 2])
    assert model.get_tensor_shape("b") == [5, 2]
    assert model.get_tensor_shape("nothing") is None


def test_qonnx_reads_our_annotations(oc, model):
    model.set_tensor_datatype("x", DataType["INT4"])
    model.set_tensor_datatype("a", oc.DataType["FIXED<8,3>"])
    model.set_tensor_layout("x", ["N", "C"])
    model.set_tensor_sparsity("w", {"dw": {"kernel_shape": [3, 3]}})
    model.set_metadata_prop("clock", "5")
    for reader in (ModelWrapper(model.to_onnx()), oc.ModelWrapper(model.to_bytes())):
        names = [reader.get_tensor_datatype(name).name for name in "xab"]
        assert names == ["INT4", "FIXED<8,3>", "FLOAT32"]
        assert reader.get_tensor_layout("x") == ["N", "C"]
        assert reader.get_tensor_sparsity("w") == {"dw": {"kernel_shape": [3, 3]}}
        assert reader.get_metadata_prop("clock") == "5"


@pytest.mark.parametrize("name", ["BINARY", "BIPOLAR", "TERNARY", "INT5", "UINT8", "FIXED<8,3>"])
def test_datatypes_are_those_of_qonnx(oc, name):
    def facts(t):
        return t.name, t.bitwidth(), t.min(), t.max(), t.signed(), t.is_integer(), t.allowed(0)

    assert facts(oc.DataType[name]) == facts(DataType[name])


@pytest.mark.parametrize(
    "array",
    [
        np.arange(6, dtype=">f4").reshape(2, 3).T,
        np.float16(3),
        np.array([True, False]),
        np.zeros((0, 3), np.uint64),
        np.array([1j], np.complex64),
        np.array([["é", "a\0b"]], object),
    ],
    ids=lambda array: str(array.dtype),
)
def test_initializers_are_arrays(model, array):
    name = model.make_new_valueinfo_name()
    assert name != model.make_new_valueinfo_name()
    model.set_initializer(name, array)
    saved = onnx.numpy_helper.to_array(model.to_onnx().graph.initializer[-1])
    for back in (model.get_initializer(name), saved):
        assert (back.shape, back.dtype.name) == (array.shape, array.dtype.name)
        assert back.tolist() == array.tolist()


def test_attributes(model):
    relu = model.get_nodes_by_op_type("LeakyRelu")[0]
    assert (relu.get_nodeattr("alpha"), relu.get_nodeattr("beta", None)) == (0.5, None)
    relu.set_nodeattr("alpha", 2)
    results = model.execute({"x": np.array([[-2, 0]], np.float32)}, all_values=True)
    assert {k: v.tolist() for k, v in results.items()} == {
        "a": [[-1, 2]],
        "b": [[-2, 2]],
        "y": [[2, 4]],
    }
    for value in ([1, 2], [0.5], "text", 7):
        relu.set_nodeattr("other", value)
        assert relu.get_nodeattr("other") == value
        relu.set_nodeattr("other", None)


def test_sequences_and_narrow_floats_run(oc):
    model = oc.ModelWrapper.parse(
        HEAD
        + """g (seq(float[2]) s, bfloat16[2] b) => (seq(float[2]) t) {
        f = Cast<to = 1>(b)  t = SequenceInsert(s, f) }"""
    )
    (items,) = model.execute({"s": [np.ones(2, np.float32)], "b": np.array([2, 3.0])}).values()
    assert [item.tolist() for item in items] == [[1, 1], [2, 3]]


def test_a_removed_node_raises_and_a_node_keeps_its_model(oc, model):
    add, relu, mul = model.graph.node
    with pytest.raises(oc.UsageError, match="in use"):
        model.remove_node(relu)
    with pytest.raises(oc.UsageError, match="another model"):
        model.copy().remove_node(relu)
    mul.set_input(1, "x")
    model.remove_node(relu)
    for use in (
        lambda: relu.input,
        lambda: relu.set_nodeattr("a", 1),
        lambda: model.remove_node(relu),
    ):
        with pytest.raises(oc.StaleHandleError):
            use()
    orphan = model.copy().graph.node[0]
    gc.collect()
    assert orphan.op_type == add.op_type


def test_verify_and_cost(oc, model):
    other = model.copy()
    assert model.verify(other, test_dims={"N": 3}).trials[0] == "N=3"
    other.set_initializer("w", np.array([1, 3], np.float32))
    assert not model.verify(other)
    assert model.verify(other).verdict == "mismatch"
    dense = oc.ModelWrapper(EXAMPLES / "quantized.onnxtxt")
    assert [dense.cost(flag)["total_cost"]["total_macs"] for flag in (True, False)] == [5, 6]


def test_a_plugin_serves_every_model(oc, tmp_path):
    model = oc.ModelWrapper.parse(
        HEAD + "g (float[2] x) => (float[2] y) { r = Relu(x)  y = Mul(r, r) }"
    )
    oc.load_plugin(
        compile_plugin(EXAMPLES / "plugin.c", tmp_path / "p.so", ["-I", oc.get_include()])
    )
    fused = model.transform(oc.passes.FuseSquaredRelu(), require_verified=True)
    assert [node.op_type for node in fused.graph.node] == ["SquaredRelu"]
    results = oc.ModelWrapper(fused.to_bytes()).execute({"x": np.array([-1, 3], np.float32)})
    assert results["y"].tolist() == [0, 9]


def test_the_example(oc):
    environment = os.environ | {"PYTHONPATH": str(Path(oc.__file__).parents[1])}
    script = EXAMPLES / "flow.py"
    assert run(sys.executable, script, EXAMPLES / "quantized.onnxtxt", env=environment) == WEIGHTS
