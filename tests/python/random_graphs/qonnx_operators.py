"""Spells the operators of qonnx that pipelines make in standard ones, for onnxruntime to run."""

import itertools

import numpy as np
import onnx
from onnx import helper, numpy_helper

from .graphs import all_graphs

TWINS, GENERAL = "qonnx.custom_op.channels_last", "qonnx.custom_op.general"


class Speller:
    def __init__(self, node):
        self.node, self.nodes = node, []
        self.attributes = {each.name: helper.get_attribute_value(each) for each in node.attribute}

    def __call__(self, op_type, *operands, **attributes):
        inputs = [x if isinstance(x, str) else self.constant(x) for x in operands]
        result = f"{self.node.output[0]} part {len(self.nodes)}"
        self.nodes.append(helper.make_node(op_type, inputs, [result], **attributes))
        return result

    def constant(self, data):
        return self("Constant", value=numpy_helper.from_array(np.asarray(data)))


def between_transposes(emit, rank):
    to_first, to_last = [0, rank - 1, *range(1, rank - 1)], [0, *range(2, rank), 1]
    op_type, inputs = emit.node.op_type.removesuffix("NHWC"), list(emit.node.input)
    for i in range(2 if op_type == "Conv" else 1):
        inputs[i] = emit("Transpose", inputs[i], perm=to_first)
    emit("Transpose", emit(op_type, *inputs, **emit.attributes), perm=to_last)


def patches(emit, _rank):
    window = emit.attributes
    top, left, bottom, right = window.get("pad_amount", [0] * 4)
    padded = emit("Pad", emit.node.input[0], [0, top, left, 0, 0, bottom, right, 0])
    spacing, last = np.array(window.get("dilations", [1, 1])), np.array(window["kernel_size"]) - 1
    taps = []
    for tap in itertools.product(*map(range, window["kernel_size"])):
        ends = np.where(tap == last, 2**31, (tap - last) * spacing)
        taps.append(emit("Slice", padded, tap * spacing, ends, [1, 2], window["stride"]))
    emit("Concat", *taps, axis=3)


def thresholds(emit, rank):
    x, rows = emit.node.input
    axis = min(emit.attributes.get("data_layout", b"NC").index(b"C"), rank - 1)
    rows = emit("Unsqueeze", rows, np.arange(1, rank - axis)) if axis < rank - 1 else rows
    reached = emit("Cast", emit("GreaterOrEqual", emit("Unsqueeze", x, [rank]), rows), to=1)
    counts = emit("ReduceSum", reached, [rank], keepdims=0)
    scaled = emit("Mul", counts, np.float32(emit.attributes["out_scale"]))
    emit("Add", scaled, np.float32(emit.attributes["out_bias"]))


def spelled(node, rank):
    emit = Speller(node)
    spellings = {"Im2Col": patches, "MultiThreshold": thresholds}
    spellings.get(node.op_type, between_transposes)(emit, rank)
    emit.nodes[-1].output[0] = node.output[0]
    return emit.nodes


def in_standard_operators(model):
    if all(entry.domain not in (TWINS, GENERAL) for entry in model.opset_import):
        return model
    model = onnx.load_from_string(model.SerializeToString())
    for graph in reversed(list(all_graphs(model.graph))):
        declared = [*graph.value_info, *graph.output]
        ranks = {x.name: len(x.type.tensor_type.shape.dim) for x in declared}
        nodes = []
        for node in graph.node:
            is_qonnx = node.domain in (TWINS, GENERAL)
            nodes += spelled(node, ranks[node.output[0]]) if is_qonnx else [node]
        del graph.node[:]
        graph.node.extend(nodes)
    return model
