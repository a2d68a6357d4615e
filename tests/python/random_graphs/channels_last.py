"""Spells qonnx's channels-last operators in standard ones, so that onnxruntime can run them."""

import onnx
from onnx import helper

from .graphs import all_graphs

DOMAIN = "qonnx.custom_op.channels_last"


def between_transposes(node, rank):
    to_first, to_last = [0, rank - 1, *range(1, rank - 1)], [0, *range(2, rank), 1]
    inner, result = onnx.NodeProto(), node.output[0]
    inner.CopyFrom(node)
    inner.domain, inner.output[0] = "", f"{result} first"
    for i in range(2 if node.op_type == "Conv" else 1):
        inner.input[i] = f"{result} operand {i}"
        yield helper.make_node("Transpose", [node.input[i]], [inner.input[i]], perm=to_first)
    yield inner
    yield helper.make_node("Transpose", [inner.output[0]], [result], perm=to_last)


def in_standard_operators(model):
    if all(entry.domain != DOMAIN for entry in model.opset_import):
        return model
    model = onnx.load_from_string(model.SerializeToString())
    for graph in reversed(list(all_graphs(model.graph))):
        declared = [*graph.value_info, *graph.output]
        ranks = {x.name: len(x.type.tensor_type.shape.dim) for x in declared}
        nodes = []
        for node in graph.node:
            is_twin = node.domain == DOMAIN
            nodes += between_transposes(node, ranks[node.output[0]]) if is_twin else [node]
        del graph.node[:]
        graph.node.extend(nodes)
    return model
