"""Small models that show a fault of an importer, and the steps of trying one."""

import subprocess

import numpy as np
import onnx
import onnx.parser
from conftest import PROGRAM
from differential import run_onnxruntime


def write(path, text, opset=17):
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["" : {opset}]> g {text}')
    onnx.save(model, path)
    return path


def feed(path):
    """Open sizes are 3. Floats are large enough for an exponential to overflow."""
    rng = np.random.default_rng(0)
    feeds = {}
    for value in onnx.load(path).graph.input:
        tensor = value.type.tensor_type
        shape = [size.dim_value or 3 for size in tensor.shape.dim]
        spread = 100 if value.name == "large" else 3
        dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
        feeds[value.name] = np.asarray(rng.standard_normal(shape) * spread).astype(dtype)
    return feeds


def agree(found, wanted):
    return len(found) == len(wanted) and all(
        got.shape == want.shape and np.allclose(got, want, rtol=1e-4, atol=1e-4)
        for got, want in zip(found, wanted, strict=True)
    )


def assert_cured(importer, run, prepare, path, finding):
    """The importer has the fault, `check` foresees its kind, and the pipeline removes it."""
    feeds = feed(path)
    inputs, wanted = list(feeds.values()), run_onnxruntime(onnx.load(path), feeds)
    try:
        seen = "" if agree(run(path, inputs), wanted) else "can miscompute"
    except Exception:
        seen = "fails on"
    assert seen == finding
    check = subprocess.run(
        [PROGRAM, "check", path, "--for", importer], capture_output=True, text=True
    )
    assert f"{importer} {finding}" in check.stdout
    assert agree(run(prepare(importer, path), inputs), wanted)
