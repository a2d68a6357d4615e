"""What the comparisons with qonnx share."""

import functools

import numpy as np
import onnx
from collection import SHARED, each, models_in
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.core.onnx_exec import execute_onnx
from qonnx.util.cleanup import cleanup_model

each_quantized = each(models_in("quantized"))


def probe(name):
    """For a test marked `needs_shared`."""
    return SHARED / "models/quantized/probes" / f"{name}.onnx"


@functools.cache
def cleaned_by_qonnx(path):
    """Shared between tests, so not to be edited."""
    return cleanup_model(ModelWrapper(str(path)))


def required_inputs(model):
    stored = {tensor.name for tensor in model.graph.initializer}
    return [value for value in model.graph.input if value.name not in stored]


def sample_inputs(path, seed=0):
    """An array from 0 to 1 for each required input."""
    rng = np.random.default_rng(seed)
    shapes = [value.type.tensor_type.shape for value in required_inputs(onnx.load(path))]
    return [rng.random([d.dim_value or 1 for d in shape.dim], np.float32) for shape in shapes]


def run_in_qonnx(model, inputs):
    """`model` is a path or a ModelWrapper. Inputs and outputs go by position."""
    model = model if isinstance(model, ModelWrapper) else ModelWrapper(str(model))
    feed = {value.name: x for value, x in zip(required_inputs(model), inputs, strict=True)}
    results = execute_onnx(model, feed)
    return [results[value.name] for value in model.graph.output]
