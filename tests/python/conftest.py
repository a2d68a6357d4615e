"""Fixtures for the tests that drive the program, whose path comes from $ONNXCLEAN."""

import importlib
import os
import subprocess
import zlib
from pathlib import Path

import numpy as np
import pytest
from differential import Differential
from installation import provide_package

PROGRAM = Path(os.environ.get("ONNXCLEAN", "build/src/cli/onnxclean")).resolve()


@pytest.fixture(scope="session")
def program():
    if not PROGRAM.is_file():
        pytest.exit(f"{PROGRAM} does not exist; set ONNXCLEAN to the built program", returncode=2)
    return PROGRAM


@pytest.fixture(scope="session")
def build(program):
    return program.parents[2]


@pytest.fixture(scope="session")
def oc(tmp_path_factory):
    """The Python package."""
    provide_package(PROGRAM.parents[2], tmp_path_factory.mktemp("site"))
    return importlib.import_module("onnxclean")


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
