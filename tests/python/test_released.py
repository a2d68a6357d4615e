"""Pipeline files that users have copied from a release keep working, as they are."""

import pytest
from collection import ROOT

RELEASED = sorted((ROOT / "tests/pipeline/released").glob("*.yaml"))


@pytest.mark.parametrize("model", ["data/example.onnxtxt", "examples/quantized.onnxtxt"])
@pytest.mark.parametrize("pipeline", RELEASED, ids=lambda path: path.stem)
def test_a_released_pipeline_runs(onnxclean, tmp_path, pipeline, model):
    done = onnxclean("-p", pipeline, "--require-verified", ROOT / model, tmp_path / "out.onnx")
    assert done.stdout.splitlines()[-1].startswith("verified: ")
