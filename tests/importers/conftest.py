"""Fixtures for the suites that run a real importer. Each suite has its own requirements file."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

# For `collection`, which finds the shared models.
sys.path.append(str(Path(__file__).resolve().parents[1] / "python"))

PROGRAM = Path(os.environ.get("ONNXCLEAN", "build/src/cli/onnxclean")).resolve()


@pytest.fixture
def prepare(tmp_path):
    """Runs an importer's pipeline, and returns the verified result, which `check` accepts."""

    def run(importer, path, *options):
        result = tmp_path / f"{path.stem}_{importer}.onnx"
        for words in (
            ["-p", importer, "--require-verified", *options, path, result],
            ["check", result, "--for", importer],
        ):
            done = subprocess.run([PROGRAM, *words], capture_output=True, text=True)
            assert done.returncode == 0, done.stdout + done.stderr
        return result

    return run
