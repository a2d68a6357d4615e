"""Runs a pass on a model of one node, and holds the result against onnxruntime."""

import numpy as np
import onnx
from differential import assert_same, one_node_model, run_onnxruntime
from onnx import numpy_helper


class Stored:
    """Marks an input that is to be an initializer."""

    def __init__(self, elements, dtype=None):
        self.elements = np.asarray(elements, dtype)


def node_model(op_type, opset, inputs, attributes=None, *, outputs=1, domain="", free=()):
    """Returns the model and its feed. The axes in `free` of the first input are symbolic."""
    arrays = [x.elements if isinstance(x, Stored) else x for x in inputs]
    model, feed = one_node_model(op_type, opset, arrays, attributes, outputs, domain)
    for axis in free:
        model.graph.input[0].type.tensor_type.shape.dim[axis].dim_param = f"size{axis}"
    for declared in list(model.graph.input):
        if isinstance(inputs[int(declared.name[1:])], Stored):
            stored = numpy_helper.from_array(feed.pop(declared.name), declared.name)
            model.graph.initializer.append(stored)
            model.graph.input.remove(declared)
    return model, feed


def rewrite(onnxclean, folder, step, model):
    """The model after this pipeline step, verified by the program and by ONNX's checker."""
    onnx.save(model, folder / "in.onnx")
    (folder / "steps.yaml").write_text(f"passes:\n  - {step}\n  - InferShapes\n")
    onnxclean("-p", folder / "steps.yaml", folder / "in.onnx", folder / "out.onnx")
    result = onnx.load(folder / "out.onnx")
    assert result.opset_import == model.opset_import
    onnx.checker.check_model(result, full_check=True)
    return result


def assert_agree(result, model, feed, judge=run_onnxruntime, **tolerances):
    for got, want in zip(run_onnxruntime(result, feed), judge(model, feed), strict=True):
        assert_same(got, want, context=onnx.printer.to_text(model), **tolerances)


def operators_of(model):
    return {node.op_type for node in model.graph.node}
