"""Datatypes and layouts beside qonnx's, read back by qonnx, and held against executed values."""

import subprocess

import numpy as np
import onnx
import onnxruntime
import pytest
from collection import needs_shared
from onnx import TensorProto, helper, numpy_helper
from qonnx.core.datatype import DataType
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.transformation.infer_data_layouts import InferDataLayouts
from qonnx.transformation.infer_datatypes import InferDataTypes
from qonnx.util.basic import gen_finn_dt_tensor
from quantized import cleaned_by_qonnx, each_quantized, probe


@pytest.fixture
def apply(program, tmp_path):
    def run(model, *passes):
        source, target = tmp_path / "in.onnx", tmp_path / "out.onnx"
        onnx.save(model, source)
        flags = [f"--pass={name}" for name in passes]
        subprocess.run([program, source, target, "-q", "--verify=off", *flags], check=True)
        return ModelWrapper(str(target))

    return run


def datatypes(model):
    return {name: model.get_tensor_datatype(name) for n in model.graph.node for name in n.output}


@each_quantized
@pytest.mark.parametrize("scaled", [False, True])
def test_datatypes_equal_those_of_qonnx(apply, path, scaled):
    clean = cleaned_by_qonnx(path)
    ours = apply(clean.model, f"InferDataTypes:allow_scaledint_dtypes={str(scaled).lower()}")
    assert datatypes(ours) == datatypes(clean.transform(InferDataTypes(scaled)))


@each_quantized
@pytest.mark.filterwarnings("ignore:Assuming")
def test_layouts_equal_those_of_qonnx_but_for_its_wrong_guesses(apply, path):
    """qonnx takes an input of rank 3, and any weight, for channels-last, though a Conv reads it."""
    clean = cleaned_by_qonnx(path)
    ours = apply(clean.model, "InferDataLayouts")
    theirs = clean.transform(InferDataLayouts())
    corrected = {"NWC": "NCW", "NHWC": "NCHW"} if clean.get_nodes_by_op_type("Conv") else {}
    for name in [clean.graph.input[0].name, *datatypes(clean)]:
        layout = "".join(theirs.get_tensor_layout(name))
        assert ours.get_tensor_layout(name) == list(corrected.get(layout, layout)), name


@needs_shared
def test_concat_of_int4_and_float_is_float(apply):
    model = apply(onnx.load(probe("dtype_concat")), "InferDataTypes")
    assert datatypes(model) == {"a": "INT4", "y": "FLOAT32"}


@needs_shared
def test_channels_last_conv_is_not_typed_as_its_input(apply):
    source = onnx.load(probe("dtype_chanlast_conv"))
    model = apply(source, "ConvertToChannelsLast", "InferDataTypes")
    (conv,) = model.get_nodes_by_op_type("Conv")
    assert conv.domain == "qonnx.custom_op.channels_last"
    assert model.get_tensor_datatype(conv.input[0]) == "INT4"
    assert model.get_tensor_datatype(conv.output[0]) == "FLOAT32"


def model_of(nodes, inputs, outputs, constants):
    graph = helper.make_graph(
        nodes,
        "g",
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, [4, 4]) for name in inputs],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, [4, 4]) for name in outputs],
        [numpy_helper.from_array(array, name) for name, array in constants.items()],
    )
    opsets = [helper.make_opsetid("", 18)]
    return ModelWrapper(helper.make_model(graph, opset_imports=opsets, ir_version=8))


def test_what_qonnx_annotates_survives_a_rewrite(apply):
    nodes = [helper.make_node("Identity", ["w"], ["t"]), helper.make_node("Add", ["x", "t"], ["y"])]
    model = model_of(nodes, ["x"], ["y"], {"w": np.eye(4, dtype=np.float32)})
    sparsity = {"dw": {"kernel_shape": [3, 3]}}
    model.set_tensor_datatype("t", DataType["FIXED<8,3>"])
    model.set_tensor_layout("t", ["N", "C"])
    model.set_tensor_sparsity("t", sparsity)
    result = apply(model.model, "RemoveIdentity")
    assert result.get_tensor_datatype("w") == "FIXED<8,3>"
    assert result.get_tensor_layout("w") == ["N", "C"]
    assert result.get_tensor_sparsity("w") == sparsity


INPUT_TYPES = ["BINARY", "BIPOLAR", "TERNARY", "INT4", "UINT3", "INT8", "INT16", "FIXED<6,3>"]
NUMBERS = [-300, -2, -1, 0, 0.5, 1, 3, 20]
CONSTANTS = {f"k{i}": np.array(number, np.float32) for i, number in enumerate(NUMBERS)} | {
    "shift": np.array([0, 1, 0, -1]),
    "rows": np.array([0, 1, 6, 7]),
}


def random_nodes(rng, values, result):
    a, b = rng.choice(values, 2)
    low, high = (f"k{i}" for i in sorted(rng.integers(len(NUMBERS), size=2)))
    node = helper.make_node
    choices = [[node(op, [a, b], [result])] for op in ("Add", "Sub", "Mul", "MatMul")] + [
        [node("Gemm", [a, b, a], [result], alpha=float(rng.choice([-1, 0.5, 2])))],
        [node("Clip", [a, low, high], [result])],
        [node("Pad", [a, "shift", low], [result])],
        [node("Sign", [a], [result])],
        [node("Transpose", [a], [result])],
        [
            node("Concat", [a, b], [f"{result}_both"], axis=0),
            node("Gather", [f"{result}_both", "rows"], [result]),
        ],
    ]
    return choices[rng.integers(len(choices))]


def test_executed_values_are_of_their_inferred_datatype(apply, rng):
    np.random.seed(rng.integers(2**32))  # noqa: NPY002 (qonnx draws from it)
    nodes, results = [], []
    for _ in range(100):
        values = list(rng.choice(INPUT_TYPES, 2))
        for _ in range(3):
            results.append(f"v{len(results)}")
            nodes += random_nodes(rng, values, results[-1])
            values.append(results[-1])
    model = model_of(nodes, INPUT_TYPES, results, CONSTANTS)
    for name in INPUT_TYPES:
        model.set_tensor_datatype(name, DataType[name])
    types = datatypes(apply(model.model, "InferDataTypes"))
    assert sum(types[name].is_integer() for name in results) > len(results) / 2

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model.model.SerializeToString(), options)
    for _ in range(10):
        feed = {name: gen_finn_dt_tensor(DataType[name], [4, 4]) for name in INPUT_TYPES}
        for name, array in zip(results, session.run(results, feed), strict=True):
            assert np.all(types[name].allowed(array.astype(np.float64))), (name, types[name])
