"""Fixtures for the tests that drive the program, whose path comes from $ONNXCLEAN."""

import os
import subprocess
import zlib
from pathlib import Path

import numpy as np
import pytest
from differential import Differential


@pytest.fixture(scope="session")
def program():
    path = Path(os.environ.get("ONNXCLEAN", "build/src/cli/onnxclean")).resolve()
    if not path.is_file():
        pytest.exit(f"{path} does not exist; set ONNXCLEAN to the built program", returncode=2)
    return path


@pytest.fixture(scope="session")
def onnxclean(program):
    """Runs the program, expects an exit status, and returns the finished process."""

    def run(*words, status=0, **options):
        command = [program, *map(str, words)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return run


@pytest.fixture
def rng(request):
    """Seeded by the test's name, and by $ONNXCLEAN_SEED to draw other cases."""
    seed = int(os.environ.get("ONNXCLEAN_SEED", "0"))
    return np.random.default_rng([seed, zlib.crc32(request.node.name.encode())])


@pytest.fixture
def differential(program, tmp_path):
    return Differential(program, tmp_path)
