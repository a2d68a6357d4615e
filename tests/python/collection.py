"""The models that are not ours to ship: in `shared` beside the checkout, or $ONNXCLEAN_SHARED."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHARED = Path(os.environ.get("ONNXCLEAN_SHARED", ROOT.parent / "shared"))
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason=f"{SHARED} does not exist")


def models_in(*folders):
    found = [sorted((SHARED / "models" / folder).glob("*.onnx")) for folder in folders]
    assert all(found) or not SHARED.is_dir(), f"{SHARED} lacks some of {folders}"
    return [path for paths in found for path in paths]


def each(paths):
    """Runs a test on each `path`, and skips it where there are none."""
    return pytest.mark.parametrize("path", paths, ids=lambda path: path.stem)
