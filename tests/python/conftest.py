"""Fixtures for the tests that drive the program, whose path comes from $ONNXCLEAN."""

import os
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


@pytest.fixture
def rng(request):
    """Seeded by the test's name, and by $ONNXCLEAN_SEED to draw other cases."""
    seed = int(os.environ.get("ONNXCLEAN_SEED", "0"))
    return np.random.default_rng([seed, zlib.crc32(request.node.name.encode())])


@pytest.fixture
def differential(program, tmp_path):
    return Differential(program, tmp_path)
