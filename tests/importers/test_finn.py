"""The pipeline `finn` under FINN's tidy-up steps. Needs requirements-finn.txt."""

import numpy as np
import pytest
from collection import needs_shared
from hardware import expected_outputs, save_with_weights, shared_model
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.transformation import general
from qonnx.transformation.extract_conv_bias import ExtractBiasFromConv
from qonnx.transformation.fold_constants import FoldConstants
from qonnx.transformation.gemm_to_matmul import GemmToMatMul
from qonnx.transformation.infer_datatypes import InferDataTypes
from qonnx.transformation.infer_shapes import InferShapes
from qonnx.transformation.lower_convs_to_matmul import LowerConvsToMatMul
from quantized import run_in_qonnx, sample_inputs

TIDY_UP = [
    InferShapes,
    FoldConstants,
    general.GiveUniqueNodeNames,
    general.GiveReadableTensorNames,
    InferDataTypes,
    general.RemoveStaticGraphInputs,
]
LOWERING = [ExtractBiasFromConv, GemmToMatMul, InferShapes, LowerConvsToMatMul]

OMISSIONS = """<ir_version: 8, opset_import: ["" : 13]>
g (float[1,2,6,6] x) => (float[1,5] y) <float high = {0.5}> {
    c = Conv(x, w)
    k = Clip(c, , high)
    f = Flatten(k)
    y = Gemm(f, v)
}"""


def run_after(steps, path, inputs):
    model = ModelWrapper(str(path))
    for step in steps:
        model = model.transform(step())
    return run_in_qonnx(model, inputs)


def assert_matches(steps, original, result):
    for seed in range(3):
        inputs = sample_inputs(original, seed)
        outputs = run_after(steps, result, inputs)
        for found, expected in zip(outputs, expected_outputs(original, inputs), strict=True):
            np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-5)


@needs_shared
@pytest.mark.parametrize(
    "name",
    [
        "reports/resize_empty_roi",
        "reports/resize_empty_roi_sizes",
        "quantized/tfc_1w1a",
        "quantized/tfc_2w2a",
    ],
)
def test_tidy_up_runs_and_executes(prepare, name):
    path = shared_model(name)
    assert_matches(TIDY_UP, path, prepare("finn", path))


@needs_shared
def test_this_qonnx_has_the_reported_fault():
    path = shared_model("reports/resize_empty_roi")
    with pytest.raises(Exception, match="unspecified tensor shapes"):
        run_after(TIDY_UP, path, sample_inputs(path))


def test_layers_with_omissions_are_lowered(prepare, tmp_path):
    path = save_with_weights(OMISSIONS, {"w": (3, 2, 3, 3), "v": (48, 5)}, tmp_path / "m.onnx")
    assert_matches(TIDY_UP + LOWERING + TIDY_UP, path, prepare("finn", path))
