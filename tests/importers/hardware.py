"""What the suites of hls4ml and FINN share."""

import numpy as np
import onnx
import onnxruntime
from collection import SHARED
from quantized import cleaned_by_qonnx, required_inputs, run_in_qonnx


def shared_model(name):
    return SHARED / "models" / f"{name}.onnx"


def expected_outputs(path, inputs):
    """From onnxruntime, or from qonnx if the model has quantizers."""
    model = onnx.load(path)
    if any(node.op_type.endswith("Quant") for node in model.graph.node):
        return run_in_qonnx(cleaned_by_qonnx(path), inputs)
    names = [value.name for value in required_inputs(model)]
    return onnxruntime.InferenceSession(str(path)).run(None, dict(zip(names, inputs, strict=True)))


def save_with_weights(text, shapes, path):
    """A model in the text syntax, with random initializers of these shapes."""
    model = onnx.parser.parse_model(text)
    rng = np.random.default_rng(0)
    for name, shape in shapes.items():
        weights = rng.uniform(-0.5, 0.5, shape).astype(np.float32)
        model.graph.initializer.append(onnx.numpy_helper.from_array(weights, name))
    onnx.save(model, path)
    return path
