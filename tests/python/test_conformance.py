"""ONNX's own backend tests: run, folded to constants, and upgraded. See docs/conformance.md."""

import copy
import locale
import subprocess
import tempfile
from contextlib import nullcontext
from fnmatch import fnmatchcase
from pathlib import Path

import onnx
import pytest
from backend import default_opset, load_cases
from differential import run_onnxruntime
from onnx import numpy_helper

TARGET = 21
CASES = load_cases()
TENSOR_CASES = [case for case in CASES if case.has_only_tensors]
OLD_CASES = [case for case in TENSOR_CASES if (default_opset(case.model) or TARGET) < TARGET]


def has_locale(name):
    current = locale.setlocale(locale.LC_CTYPE)
    try:
        return bool(locale.setlocale(locale.LC_CTYPE, name))
    except locale.Error:
        return False
    finally:
        locale.setlocale(locale.LC_CTYPE, current)


DIFFERS = "[Nn]ot equal"
# The cases that must fail. A row is: the checks, what the error says, patterns for the names.
EXCEPTIONS = [
    # Opaque operators, which onnxruntime lacks too.
    ("run fold upgrade", "for ImageDecoder|ImageDecoder remains", "image_decoder_*"),
    ("run fold upgrade", "training.Gradient|Gradient remains", "gradient_of_*"),
    # Only RE2 is sure to read a pattern as ONNX means it.
    ("run fold", "for RegexFullMatch|RegexFullMatch remains", "regex_full_match_*"),
    # Outcomes on which runtimes differ.
    ("fold", "Cast(Like)? remains", "cast*_FLOAT*_to_*INT[24]*"),
    ("fold", "Reduce... remains", "reduce_max_empty_set reduce_min_empty_set"),
    ("fold", "StringSplit remains", "string_split_empty_* string_split_maxsplit *_no_delimiter"),
    # Stored outputs that onnx 1.24 has corrected.
    ("run fold", DIFFERS, "attention_*_qk_matmul_bias attention_*_qk_matmul_softcap"),
    ("run fold", DIFFERS, "attention_*_qk_matmul_bias_?d_mask attention_*_bias_?d_mask_causal"),
    ("run fold", DIFFERS, "adam_multiple qlinearmatmul_?D_int8_*"),
    ("run fold", DIFFERS, "maxunpool_export_with_output_shape"),
    ("run fold upgrade", DIFFERS, "resize_downsample_scales_*_align_corners"),
    # Element types and options that onnxruntime lacks.
    ("upgrade", "NOT_IMPLEMENTED", "max_*int16 min_*int16 pow_types_float32_uint*"),
    ("upgrade", "per-tensor quantization", "convinteger_with_padding"),
    # Fourier transforms, which onnxruntime rounds by more than the tolerance.
    ("upgrade", DIFFERS, "dft dft_opset19 dft_axis* dft_inverse* dft_*rfft* stft*"),
]
if not has_locale("en_US.UTF-8"):  # which onnxruntime needs to change the case of a string
    EXCEPTIONS.append(
        ("upgrade", "locale", "strnorm*_monday_*er strnorm*_empty_output strnorm*_twodim")
    )


def known_failure(check, case):
    for checks, error, patterns in EXCEPTIONS:
        if check in checks.split() and any(fnmatchcase(case.name, p) for p in patterns.split()):
            return pytest.raises(Exception, match=error)
    return nullcontext()


def each(cases):
    return pytest.mark.parametrize("case", cases, ids=lambda case: case.name)


@pytest.fixture
def scratch():
    """Unlike tmp_path, this does not slow down over thousands of tests."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def call(*words):
    done = subprocess.run(words, capture_output=True, text=True, timeout=60, check=False)
    assert done.returncode == 0, f"exit {done.returncode}: {done.stderr}"


def transform(program, scratch, model, step):
    onnx.save(model, scratch / "in.onnx")
    call(program, "--pass", step, scratch / "in.onnx", scratch / "out.onnx")
    return onnx.load(scratch / "out.onnx")


def with_constant_inputs(case):
    model = copy.deepcopy(case.model)
    for name, path in case.input_files().items():
        model.graph.initializer.append(onnx.load_tensor(path))
        model.graph.initializer[-1].name = name
    del model.graph.input[:]
    model.ir_version = max(model.ir_version, 4)
    return model


def constant_outputs(graph):
    values = {tensor.name: tensor for tensor in graph.initializer}
    for node in graph.node:
        assert node.op_type in ("Constant", "Identity"), f"{node.op_type} remains"
        values[node.output[0]] = values[node.input[0]] if node.input else node.attribute[0].t
    return [numpy_helper.to_array(values[output.name]) for output in graph.output]


@each(CASES)
def test_run(program, scratch, case):
    inputs = case.input_files().values()
    with known_failure("run", case):
        call(program, "run", case.path, *inputs, "--out", scratch, "--format", "pb")
        case.assert_outputs(case.read_outputs(scratch))


@each(TENSOR_CASES)
def test_fold(program, scratch, case):
    step = "FoldConstants:keep_quantizers=false,max_growth=1000000000"
    with known_failure("fold", case):
        folded = transform(program, scratch, with_constant_inputs(case), step)
        case.assert_outputs(constant_outputs(folded.graph))


@each(OLD_CASES)
def test_upgrade(program, scratch, case):
    files = case.input_files().items()
    feed = {name: numpy_helper.to_array(onnx.load_tensor(path)) for name, path in files}
    with known_failure("upgrade", case):
        upgraded = transform(program, scratch, case.model, f"UpgradeOpset:to={TARGET}")
        onnx.checker.check_model(upgraded, full_check=True)
        assert default_opset(upgraded) == TARGET
        case.assert_outputs(run_onnxruntime(upgraded, feed))


def test_every_exception_names_a_case():
    for _, _, patterns in EXCEPTIONS:
        for pattern in patterns.split():
            assert any(fnmatchcase(case.name, pattern) for case in CASES), pattern
