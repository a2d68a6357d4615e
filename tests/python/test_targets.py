"""Whole models and ONNX's node tests, fitted to accelerators that have few operators."""

import copy
import subprocess

import numpy as np
import onnx
import pytest
import yaml
from backend import load_cases
from collection import ROOT, SHARED, needs_shared
from differential import assert_same, run_onnxruntime
from onnx import numpy_helper

NPU = ROOT / "examples/npu.yaml"
SMALL_TARGET = SHARED / "cases/lowering/small_target.yaml"
TEXT = "batch=1 sequence=12"
MODELS = {
    "public/mnist_cntk": "",
    "public/ultraface_rfb": "",
    "public/yunet": "batch=1 height=96 width=128",
    "public/dtln": "",
    "public/magika": "unk__214=1",
    "exported/mobilenet_v3": "batch=1",
    "exported/shufflenet": "batch=1",
    "exported/swin": "batch=1",
    "exported/bert": TEXT,
    "exported/gpt2_dynamo": TEXT,
    "exported/llama_dynamo": TEXT,
    "reports/tf2onnx_names": "",
    "reports/slice_opset9": "",
}


def assert_has_only_operators_of(target, model):
    listed = yaml.safe_load(target.read_text())["operators"]["ai.onnx"]
    assert {node.op_type for node in model.graph.node} <= set(listed)


def draw(rng, declared):
    tensor = declared.type.tensor_type
    shape = [dim.dim_value for dim in tensor.shape.dim]
    dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
    if declared.name == "attention_mask":
        return (np.arange(shape[-1]) < 9).astype(dtype).reshape(shape)
    return (rng.random(shape) * (1 if dtype.kind == "f" else 50)).astype(dtype)


@needs_shared
@pytest.mark.parametrize("name", MODELS)
def test_model_fits_small_target(onnxclean, tmp_path, rng, name):
    source = SHARED / "models" / f"{name}.onnx"
    sizes = [f"--dim={size}" for size in MODELS[name].split()]
    onnxclean("--for", SMALL_TARGET, "--require-verified", *sizes, source, tmp_path / "out.onnx")
    result = onnx.load(tmp_path / "out.onnx")
    onnx.checker.check_model(result, full_check=True)
    assert_has_only_operators_of(SMALL_TARGET, result)
    assert all(len(value.type.tensor_type.shape.dim) <= 4 for value in result.graph.value_info)
    feed = {declared.name: draw(rng, declared) for declared in result.graph.input}
    wanted = run_onnxruntime(onnx.load(source), feed)
    for got, want in zip(run_onnxruntime(result, feed), wanted, strict=True):
        assert_same(got, want, atol=1e-4 * np.abs(want).max() + 1e-6)


def with_stored_settings(case):
    """Axes, pads and the like are constants in real models, and inputs in the node tests."""
    model, feed = copy.deepcopy(case.model), {}
    for position, (name, path) in enumerate(case.input_files().items()):
        array = numpy_helper.to_array(onnx.load_tensor(path))
        if position > 0 and (array.size == 1 or (array.dtype == np.int64 and array.ndim == 1)):
            model.graph.initializer.append(numpy_helper.from_array(array, name))
            model.graph.input.remove(next(x for x in model.graph.input if x.name == name))
        else:
            feed[name] = array
    model.ir_version = max(model.ir_version, 4)
    return model, feed


def agrees(case, model, feed):
    try:
        case.assert_outputs(run_onnxruntime(model, feed))
    except Exception:  # onnxruntime's errors have no common base
        return False
    return True


def test_node_tests_that_fit_keep_their_outputs(program, tmp_path):
    source, fitted = tmp_path / "in.onnx", tmp_path / "out.onnx"
    fitting, wrong = 0, []
    for case in load_cases():
        if "_expanded" in case.name or not case.has_only_tensors:
            continue
        model, feed = with_stored_settings(case)
        onnx.save(model, source)
        command = [program, "--for", NPU, source, fitted]
        done = subprocess.run(command, capture_output=True, text=True, timeout=300)
        if done.returncode != 0:
            assert done.returncode == 1 and "does not fit" in done.stderr, done.stderr
            continue
        fitting += 1
        result = onnx.load(fitted)
        assert_has_only_operators_of(NPU, result)
        # Some stored outputs are mistaken, and onnxruntime lacks some element types.
        if not agrees(case, result, feed) and agrees(case, model, feed):
            wrong.append(case.name)
    assert not wrong
    assert fitting >= 950
