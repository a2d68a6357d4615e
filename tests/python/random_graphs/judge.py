"""Cleans a random model with the program, and asserts that the result is right."""

import contextlib
import subprocess

import numpy as np
import onnx
import onnxruntime
from onnxruntime.capi import onnxruntime_pybind11_state as errors

from .model import random_model

REFUSALS = (errors.Fail, errors.InvalidArgument, errors.RuntimeException)
TOLERANCE = 1e-4


def load(serialized):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_cpu_mem_arena = options.enable_mem_pattern = options.enable_mem_reuse = False
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(serialized, options, providers=["CPUExecutionProvider"])


def expectations(serialized, trials):
    """Inputs with their outputs. A model must run in the first trial, but may refuse others."""
    session, found = load(serialized), []
    for feeds in trials:
        try:
            found.append((feeds, session.run(None, feeds)))
        except REFUSALS:
            if not found:
                raise
    return found


def assert_close(got, want, where):
    assert (got.dtype, got.shape) == (want.dtype, want.shape), f"type or shape of {where}"
    if got.tobytes() != want.tobytes():
        scale = np.abs(want[np.isfinite(want)]).max(initial=1)
        margin = TOLERANCE * scale if want.dtype.kind == "f" else 0
        assert np.allclose(got, want, rtol=0, atol=margin, equal_nan=True), f"values of {where}"


def declared_sizes(value):
    dims = value.type.tensor_type.shape.dim
    return [dim.dim_value if dim.HasField("dim_value") else dim.dim_param or None for dim in dims]


def assert_as_declared(graph, feeds, results):
    """A size that is declared as a number, or in terms of the inputs' sizes, is the true one."""
    known = {"__builtins__": {"min": min, "max": max}}
    for x in graph.input:
        if x.name in feeds:
            pairs = zip(declared_sizes(x), feeds[x.name].shape, strict=True)
            known |= {name: size for name, size in pairs if isinstance(name, str)}
    for y, array in zip(graph.output, results, strict=True):
        for declared, size in zip(declared_sizes(y), array.shape, strict=True):
            with contextlib.suppress(NameError, ZeroDivisionError):
                said = eval(declared, known) if isinstance(declared, str) else declared
                assert said in (None, size), f"'{y.name}' is {array.shape}, but declares {declared}"


def assert_agrees(serialized, graph, original, expected):
    session = load(serialized)
    # Inputs may have been renamed, but they keep their order.
    names = {old.name: new.name for old, new in zip(original.input, graph.input, strict=True)}
    for feeds, wanted in expected:
        feeds = {names[name]: array for name, array in feeds.items()}
        results = session.run(None, feeds)
        shapes = [array.shape for array in feeds.values()]
        for output, got, want in zip(original.output, results, wanted, strict=True):
            assert_close(got, want, f"'{output.name}' for inputs of shapes {shapes}")
        assert_as_declared(graph, feeds, results)


def assert_same_interface(result, original):
    assert result.opset_import[0] == original.opset_import[0], "the opset changed"
    assert result.graph.input == original.graph.input, "the inputs changed"
    for new, old in zip(result.graph.output, original.graph.output, strict=True):
        assert new.name == old.name, f"output '{old.name}' was renamed"
        for new_size, old_size in zip(declared_sizes(new), declared_sizes(old), strict=True):
            assert old_size in (None, new_size), f"'{old.name}' lost a size"


def clean(program, pipeline, source, target, *options):
    command = [program, "-p", pipeline, *options, source, target]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"{pipeline} exits with {done.returncode}: {done.stderr}"
    return target.read_bytes()


def judge(program, folder, seed):
    """Leaves the model and its results in `folder`. False if the judges refuse the model itself."""
    model, trials = random_model(seed)
    serialized, source = model.SerializeToString(), folder / "original.onnx"
    source.write_bytes(serialized)
    try:
        onnx.checker.check_model(serialized, full_check=True)
        expected = expectations(serialized, trials)
    except (onnx.shape_inference.InferenceError, *REFUSALS):
        return False
    for turn, pipeline in enumerate(("tidy", "simplify")):
        target = folder / f"{pipeline}.onnx"
        result = clean(program, pipeline, source, target, "--verify", "off")
        try:
            onnx.checker.check_model(result, full_check=True)
            cleaned = onnx.load_from_string(result)
            assert_agrees(result, cleaned.graph, model.graph, expected)
            if pipeline == "simplify":
                assert_same_interface(cleaned, model)
        except Exception as error:
            raise AssertionError(f"after {pipeline}: {error}") from error
        if seed % 8 == turn:
            again = clean(program, pipeline, source, target)
            assert again == result, f"{pipeline} gives other bytes in a second, verified run"
    return True
