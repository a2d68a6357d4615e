"""Runs each fuzz target on its seeds."""

import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def seeds(build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("seeds")
    script = Path(__file__).parents[1] / "fuzz/make_seeds.py"
    subprocess.run([sys.executable, script, build, folder], check=True)
    return folder


@pytest.mark.parametrize("target", ["model", "text", "npy", "pipeline", "flow"])
def test_target_accepts_its_seeds(build, seeds, target):
    names = sorted(path.name for path in (seeds / target).iterdir())
    assert len(names) > 100
    command = [build / f"tests/fuzz/{target}_fuzzer", *names]
    done = subprocess.run(command, cwd=seeds / target, capture_output=True, timeout=900)
    assert done.returncode == 0, done.stderr[-4000:].decode(errors="replace")
