"""Runs the results of `-p onnx-tf` in onnx-tensorflow. It needs Python 3.10:

pip install -r tests/importers/requirements-onnx-tf.txt
"""

import numpy as np
import onnx
import pytest
from collection import SHARED, needs_shared
from differential import assert_same, run_onnxruntime
from onnx import helper, numpy_helper

backend = pytest.importorskip("onnx_tf.backend")
pytestmark = needs_shared
MODELS = [
    "reports/no_opset_import",
    "reports/rank0_constant",
    "reports/resize_empty_roi",
    "reports/slice_opset9",
    "reports/tf2onnx_names",
    "public/dtln",
    "public/mnist_cntk",
]


def fed_inputs(model):
    stored = {tensor.name for tensor in model.graph.initializer}
    return [value for value in model.graph.input if value.name not in stored]


def feed(model):
    """The same numbers by position, whatever the inputs are called."""
    rng = np.random.default_rng(0)
    return {
        value.name: rng.random([d.dim_value for d in value.type.tensor_type.shape.dim], "f")
        for value in fed_inputs(model)
    }


def readable_by_onnxruntime(model):
    """onnxruntime refuses no_opset_import, so its Add and Reshape are restated at opset 7 here."""
    if model.opset_import:
        return model
    weights = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    nodes = []
    for node in model.graph.node:
        inputs = list(node.input)
        attributes = {a.name: list(a.ints) or a.i for a in node.attribute}
        if node.op_type == "Add":
            assert (attributes.pop("broadcast"), attributes.pop("axis")) == (1, 1)
            weights[inputs[1]] = weights[inputs[1]].reshape(-1, 1, 1)
        if node.op_type == "Reshape":
            inputs.append(f"shape_{node.output[0]}")
            weights[inputs[1]] = np.array(attributes.pop("shape"))
        nodes.append(helper.make_node(node.op_type, inputs, node.output, **attributes))
    stored = [numpy_helper.from_array(array, name) for name, array in weights.items()]
    graph = helper.make_graph(nodes, "restated", fed_inputs(model), model.graph.output, stored)
    return helper.make_model(graph, ir_version=4, opset_imports=[helper.make_opsetid("", 7)])


@pytest.mark.parametrize("name", MODELS)
def test_outputs_match_onnxruntime(prepare, name):
    path = SHARED / "models" / f"{name}.onnx"
    original = readable_by_onnxruntime(onnx.load(path))
    result = onnx.load(prepare("onnx-tf", path))
    outputs = backend.prepare(result).run(feed(result))
    for got, want in zip(outputs, run_onnxruntime(original, feed(original)), strict=True):
        assert_same(got, want)
