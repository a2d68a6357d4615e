"""The node tests of the newest onnx, through every shipped pipeline.

The other tests need an older onnx, so pytest runs this file only when it is named:

    pip install --no-deps --target build/newest-onnx -r tests/python/newest-requirements.txt
    PYTHONPATH=build/newest-onnx pytest tests/python/newest_node_tests.py

A search for lowerings is slow where it fails. With TAKE_TURNS=N, each pipeline for an importer
therefore gets only every Nth case.
"""

import copy
import os
import warnings
from fnmatch import fnmatchcase

import numpy as np
import onnx
import pytest
from backend import RANDOM
from collection import ROOT
from differential import assert_same
from onnx import numpy_helper
from onnx.backend.test.case.node import collect_testcases
from retyped import refusal

with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    CASES = [case for case in collect_testcases() if not any(word in case.name for word in RANDOM)]
PIPELINES = sorted(path.stem for path in (ROOT / "pipelines").glob("*.yaml"))
TURNS = int(os.environ.get("TAKE_TURNS", "1"))
# The others are for an importer, and may refuse a model that has no form at its opset.
FOR_ANY_MODEL = {"channels-last", "qonnx", "simplify", "tidy"}
# The executor does not give the stored outputs of these, as docs/conformance.md explains.
OPAQUE = ("flexattention*", "image_decoder_*", "regex_full_match_*")
DIFFERENT = (
    "averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True",
    "cast*_FLOAT*_to_*INT[24]*",
    "logsoftmax_small_log_probability_float16_*_expanded",
    "logsoftmax_small_log_probability_float16_*_expanded_ver18",
)
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def as_array(value):
    return numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else value


def with_constants(model, values):
    """A copy in which the inputs at these places are initializers."""
    model = copy.deepcopy(model)
    model.ir_version = max(model.ir_version, 4)
    for place in sorted(values, reverse=True):
        name = model.graph.input.pop(place).name
        model.graph.initializer.append(numpy_helper.from_array(np.asarray(values[place]), name))
    return model


def tensors_among(model, inputs):
    declared = model.graph.input
    return {i: x for i, x in enumerate(inputs) if declared[i].type.HasField("tensor_type")}


def assert_value(got, want):
    if want is None:
        assert got is None
    elif isinstance(want, list):
        for pair in zip(got, want, strict=True):
            assert_value(*pair)
    else:
        want = np.asarray(want)
        rtol = {"bfloat16": 2**-6, "float16": 2**-8}.get(want.dtype.name, 1e-3)
        # The package widens the types that NumPy lacks.
        is_foreign = type(want.dtype).__module__ != "numpy.dtypes"
        assert_same(got, want.astype(got.dtype) if is_foreign else want, rtol)


def execute(oc, model, inputs):
    """Tensors go in as initializers, which can be of every type."""
    tensors = tensors_among(model, inputs)
    feed = {model.graph.input[i].name: x for i, x in enumerate(inputs) if i not in tensors}
    results = oc.ModelWrapper(with_constants(model, tensors)).execute(feed)
    return [results[declared.name] for declared in model.graph.output]


def forms(case):
    """The model with its inputs, and again with all but the first as weights, which rules need."""
    inputs = [as_array(value) for value in case.data_sets[0][0]]
    yield case.model, inputs
    weights = {i: x for i, x in tensors_among(case.model, inputs).items() if i > 0}
    if weights:
        rest = [x for i, x in enumerate(inputs) if i not in weights]
        yield with_constants(case.model, weights), rest


def is_valid(model):
    try:
        onnx.checker.check_model(model, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError):
        return False
    return True


def faults(oc, pipelines, model, inputs, outputs):
    loaded, was_valid, did_load = oc.ModelWrapper(model), is_valid(model), not refusal(model)
    seen = set()
    for name in pipelines:
        try:
            # What an importer would make of the result is beside the point.
            skip = [] if name in FOR_ANY_MODEL else ["CheckImporter"]
            cleaned = loaded.transform(oc.Pipeline(f"passes: [{{include: {name}}}]"), skip=skip)
            if (content := cleaned.to_bytes()) in seen:
                continue
            seen.add(content)
            result = onnx.load_from_string(content)
            if outputs is not None:
                assert_value(execute(oc, result, inputs), outputs)
            if was_valid:
                onnx.checker.check_model(result, full_check=True)
            if did_load and not any("qonnx" in each.domain for each in result.opset_import):
                assert (reason := refusal(result)) is None, reason
        except Exception as error:
            if name in FOR_ANY_MODEL or not isinstance(error, oc.UnsupportedError):
                yield f"{name}: {type(error).__name__}: {' '.join(str(error).split())[:300]}"


def is_among(case, patterns):
    return any(fnmatchcase(case.name, f"test_{pattern}") for pattern in patterns)


def expected_outputs(oc, case):
    """The stored ones, or else what the original gives, or None. An exception must be needed."""
    inputs, stored = ([as_array(value) for value in values] for values in case.data_sets[0])
    if is_among(case, OPAQUE) and "expanded" not in case.name:
        with pytest.raises(oc.UnsupportedError, match="there is no kernel"):
            execute(oc, case.model, inputs)
        return None
    found = execute(oc, case.model, inputs)
    if is_among(case, DIFFERENT):
        with pytest.raises(AssertionError, match="[Nn]ot equal"):
            assert_value(found, stored)
        return found
    assert_value(found, stored)
    return stored


def pipelines_for(place):
    return [
        name
        for turn, name in enumerate(PIPELINES)
        if name in FOR_ANY_MODEL or (place + turn) % TURNS == 0
    ]


@pytest.mark.parametrize(
    ("place", "case"), list(enumerate(CASES)), ids=[c.name.removeprefix("test_") for c in CASES]
)
def test_every_pipeline_keeps_the_stored_outputs(oc, place, case):
    outputs, pipelines = expected_outputs(oc, case), pipelines_for(place)
    found = [fault for form in forms(case) for fault in faults(oc, pipelines, *form, outputs)]
    assert not found, "\n".join(found)
