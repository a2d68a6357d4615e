"""Runs a model node by node in onnxruntime, and records the run as a flat list of steps."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import onnx
import onnx.inliner
from onnx import helper, numpy_helper

from .runtime import load


class Unsettled(Exception):
    """Nothing can be asked of a result on these inputs. The message says why."""


@dataclass(eq=False)
class Slot:
    """A value of the run. One of 16 bits is held in 32, as onnxruntime computes it."""

    array: np.ndarray
    dtype: np.dtype
    is_constant: bool = False


@dataclass(eq=False)
class Step:
    op_type: str
    attributes: dict
    compute: Callable
    inputs: list
    outputs: list
    node: onnx.NodeProto = None


def widened(array):
    return array.astype(np.float32) if array.dtype == np.float16 else array


def slot_of(array, is_constant=False):
    array = np.asarray(array)
    return Slot(widened(array), array.dtype, is_constant)


def type_of(array, shape):
    return helper.make_tensor_type_proto(helper.np_dtype_to_tensor_dtype(array.dtype), shape)


@functools.lru_cache(maxsize=400)
def kernel(serialized):
    return load(serialized)


def node_function(node, arrays, opset):
    """From the inputs that the node is given to its outputs."""
    alone = helper.make_node(
        node.op_type,
        [name and f"x{i}" for i, name in enumerate(node.input)],
        [f"y{i}" for i in range(len(node.output))],
        domain=node.domain,
    )
    alone.attribute.extend(node.attribute)
    names = [name for name in alone.input if name]
    types = [type_of(array, [None] * array.ndim) for array in arrays]
    if node.op_type == "Resize":  # onnxruntime takes `sizes` of an open length for empty
        types[1:] = [type_of(array, array.shape) for array in arrays[1:]]
    inputs = list(map(helper.make_value_info, names, types))
    outputs = [onnx.ValueInfoProto(name=name) for name in alone.output]
    graph = helper.make_graph([alone], "g", inputs, outputs)
    imports = [helper.make_opsetid(*entry) for entry in {node.domain: 1, "": opset}.items()]
    model = helper.make_model(graph, opset_imports=imports, ir_version=11)
    session = kernel(model.SerializeToString())
    return lambda *given: session.run(None, dict(zip(names, map(np.asarray, given), strict=True)))


class Tape:
    def __init__(self, model, feeds):
        model = onnx.shape_inference.infer_shapes(onnx.inliner.inline_local_functions(model))
        self.opset = next(entry.version for entry in model.opset_import if not entry.domain)
        self.steps = []
        self.decisions = []  # the slots that chose a branch or a number of trips
        given = {name: slot_of(array) for name, array in feeds.items()}
        self.outputs = self.graph(model.graph, {}, given)

    def graph(self, graph, outer, given):
        stored = {x.name: slot_of(numpy_helper.to_array(x), True) for x in graph.initializer}
        scope = outer | stored | given
        for node in graph.node:
            attributes = {a.name: helper.get_attribute_value(a) for a in node.attribute}
            inputs = [scope[name] if name else None for name in node.input]
            run = CONTROL.get(node.op_type, Tape.operator)
            scope |= zip(node.output, run(self, node, attributes, inputs, scope), strict=True)
        return [scope[y.name] for y in graph.output]

    def body(self, graph, scope, inputs):
        return self.graph(graph, scope, {x.name: inputs[i] for i, x in enumerate(graph.input)})

    def record(self, op_type, compute, inputs, attributes=None, node=None):
        is_constant = all(x.is_constant for x in inputs)
        outputs = [slot_of(y, is_constant) for y in compute(*(x.array for x in inputs))]
        if op_type != "Cast" and any(x.dtype == np.float16 for x in inputs):
            for y in outputs:
                y.dtype = np.dtype(np.float16) if y.dtype == np.float32 else y.dtype
        self.steps.append(Step(op_type, attributes or {}, compute, inputs, outputs, node))
        return outputs

    def operator(self, node, attributes, inputs, scope):
        inputs = [x for x in inputs if x]
        compute = node_function(node, [x.array for x in inputs], self.opset)
        return self.record(node.op_type, compute, inputs, attributes, node)

    def constant(self, node, attributes, inputs, scope):
        return [slot_of(numpy_helper.to_array(attributes["value"]), True)]

    def cast_like(self, node, attributes, inputs, scope):
        to = helper.np_dtype_to_tensor_dtype(inputs[1].dtype)
        cast = helper.make_node("Cast", node.input[:1], node.output, to=to)
        return self.operator(cast, {"to": to}, inputs[:1], scope)

    def decide(self, slot):
        self.decisions.append(slot)
        return slot.array.item()

    def branch(self, node, attributes, inputs, scope):
        name = "then_branch" if self.decide(inputs[0]) else "else_branch"
        return self.body(attributes[name], scope, [])

    def stacked(self, body, rows, count):
        """Without a trip, onnxruntime goes by the body's types, and takes an open size for 0."""
        if rows:
            columns = map(list, zip(*rows, strict=True))
            return [self.record("Concat", lambda *x: [np.stack(x)], c)[0] for c in columns]
        types = [y.type.tensor_type for y in body.output[len(body.output) - count :]]
        shapes = [[0, *(dim.dim_value for dim in t.shape.dim)] for t in types]
        dtypes = [helper.tensor_dtype_to_np_dtype(t.elem_type) for t in types]
        return [slot_of(array) for array in map(np.zeros, shapes, dtypes)]

    def loop(self, node, attributes, inputs, scope):
        (trips, goes_on, *state), rows = inputs, []
        goes_on = goes_on or slot_of(True, True)
        while (not trips or len(rows) < self.decide(trips)) and self.decide(goes_on):
            turn = slot_of(np.int64(len(rows)))
            goes_on, *results = self.body(attributes["body"], scope, [turn, goes_on, *state])
            state, row = results[: len(state)], results[len(state) :]
            rows.append(row)
        return state + self.stacked(attributes["body"], rows, len(node.output) - len(state))

    def scan(self, node, attributes, inputs, scope):
        """Of one input, forwards along its first axis."""
        (*state, scanned), rows = inputs, []
        for i in range(len(scanned.array)):
            item = self.record("Gather", lambda x, i=i: [x[i]], [scanned])
            results = self.body(attributes["body"], scope, state + item)
            state, row = results[: len(state)], results[len(state) :]
            rows.append(row)
        return state + self.stacked(attributes["body"], rows, len(node.output) - len(state))


CONTROL = {
    "CastLike": Tape.cast_like,
    "Constant": Tape.constant,
    "If": Tape.branch,
    "Loop": Tape.loop,
    "Scan": Tape.scan,
    "SequenceConstruct": lambda tape, node, attributes, inputs, scope: [inputs],
    "SequenceAt": lambda tape, node, attributes, inputs, scope: [inputs[0][tape.decide(inputs[1])]],
}
