"""ONNX's node tests, restated at other opsets and with other element types."""

import functools
from collections import defaultdict

import numpy as np
import onnx
import onnxruntime
from backend import load_cases
from onnx import defs, helper, numpy_helper

NUMBERS = "float double float16 bfloat16 int8 int16 int32 int64 uint8 uint16 uint32 uint64 bool"
NEWEST = defs.onnx_opset_version()


def plainness(case):
    return sum(len(node.attribute) for node in case.model.graph.node), len(case.name)


@functools.cache
def cases_by_operator():
    """The plainest cases come first."""
    found = defaultdict(list)
    for case in sorted(load_cases(), key=plainness):
        nodes = case.model.graph.node
        is_plain = case.has_only_tensors and not case.model.graph.initializer
        if len(nodes) == 1 and is_plain and not nodes[0].domain:
            found[nodes[0].op_type].append(case)
    return dict(sorted(found.items()))


def formal_at(formals, index):
    return formals[min(index, len(formals) - 1)]


def restate(case, opset, variable=None, dtype=None):
    """The model, with `dtype` for a type variable, and its feed. None if that is not valid.

    An input becomes an attribute where this version has one of its name. Later int64 inputs are
    axes and sizes, and become constants.
    """
    (node,) = case.model.graph.node
    own = defs.get_schema(node.op_type, case.model.opset_import[0].version)
    schema = defs.get_schema(node.op_type, opset)
    files = case.input_files()
    attributes = {each.name: helper.get_attribute_value(each) for each in node.attribute}
    if node.op_type == "GridSample" and opset < 20 and attributes.get("mode") != b"nearest":
        attributes["mode"] = b"bi" + attributes.get("mode", b"linear")
    names, feed, stored = [], {}, []
    for i, name in enumerate(node.input):
        x = numpy_helper.to_array(onnx.load_tensor(files[name])) if name else None
        if name and (role := formal_at(own.inputs, i).name) in schema.attributes:
            attributes[role] = x.tolist() if x.size else None
            continue
        names.append(name)
        formal = formal_at(schema.inputs, len(names) - 1) if name else None
        if name and formal.type_str == variable and x.dtype != object:
            target = helper.tensor_dtype_to_np_dtype(getattr(onnx.TensorProto, dtype.upper()))
            with np.errstate(all="ignore"):
                feed[name] = x.astype(np.float64).astype(target)
        elif name and i > 0 and x.dtype == np.int64:
            stored.append(numpy_helper.from_array(x, name))
        elif name:
            feed[name] = x
    graph = helper.make_graph(
        [helper.make_node(node.op_type, names, node.output, **attributes)],
        case.name,
        [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in feed.items()
        ],
        [helper.make_empty_tensor_value_info(name) for name in node.output if name],
        stored,
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=10)
    context = onnx.checker.C.CheckerContext()
    context.ir_version, context.opset_imports = 10, {"": opset}
    try:
        onnx.checker.check_node(graph.node[0], context)
        onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError):
        return None
    return model, feed


def variants(op_type, opset, count=1):
    """The first cases that are valid at this opset, in each element type of each input."""
    if not defs.has(op_type, opset):
        return
    schema = defs.get_schema(op_type, opset)
    variables = {formal.type_str: formal.types for formal in schema.inputs}
    seen = set()
    valid = (case for case in cases_by_operator()[op_type] if restate(case, opset))
    for _, case in zip(range(count), valid, strict=False):
        choices = [
            (variable, dtype)
            for variable, allowed in variables.items()
            for dtype in NUMBERS.split()
            if f"tensor({dtype})" in allowed and len(allowed) > 1
        ]
        for choice in [(), *choices]:
            made = restate(case, opset, *choice)
            if made and (key := made[0].SerializeToString()) not in seen:
                seen.add(key)
                yield made


def refusal(model):
    """Why onnxruntime does not load the model, or None."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    try:
        onnxruntime.InferenceSession(model.SerializeToString(), options)
    except Exception as error:
        return str(error)
    return None


def describe(model):
    types = [
        onnx.TensorProto.DataType.Name(x.type.tensor_type.elem_type) for x in model.graph.input
    ]
    return f"{model.graph.name} at opset {model.opset_import[0].version} on {' '.join(types)}"
