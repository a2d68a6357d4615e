"""The table of what onnxruntime loads, against its sessions."""

import importlib

import onnx
import pytest
from retyped import NEWEST, cases_by_operator, describe, refusal, variants

each_operator = pytest.mark.parametrize("op_type", cases_by_operator())


def is_said_to_load(oc, model):
    c = importlib.import_module("onnxclean._library").c
    handle = oc.ModelWrapper(model)._handle
    handle.infer()
    return c.oc_node_loads_in_onnxruntime(c.oc_graph_first_node(handle.graph))


def finds_a_kernel(model):
    """A kernel that is found may still object to an attribute, or miss a locale."""
    reason = refusal(model)
    return reason is None or "Exception during initialization" in reason


@each_operator
def test_the_table_agrees_with_sessions(oc, op_type):
    wrong = [
        f"{describe(model)}: {refusal(model)}"
        for opset in range(1, NEWEST + 1)
        for model, _ in variants(op_type, opset)
        if is_said_to_load(oc, model) != finds_a_kernel(model)
    ]
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize(
    ("opset", "node", "loads"),
    [
        (13, "Constant<value_int = 1>()", True),
        (13, "own.Foreign(x)", True),
        (13, "Erf(unknown)", True),
        (6, "Add(unknown, unknown)", False),
        (29, "Identity(x)", False),
    ],
)
def test_nodes_without_a_known_kernel_or_type(oc, opset, node, loads):
    model = onnx.parser.parse_model(
        f'<ir_version: 10, opset_import: ["": {opset}, "own": 1]>'
        f"g (float[2] x, unknown) => (y) {{ y = {node} }}"
    )
    assert is_said_to_load(oc, model) == loads
