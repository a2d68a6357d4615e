"""Imports models into burn, compiles and runs the Rust, and compares with onnxruntime.

Needs cargo and requirements-burn.txt. Each release of burn takes minutes to build, so set
$ONNXCLEAN_BURN to a folder that keeps the builds.
"""

import functools
import importlib.util
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from burn_crate import CURRENT, REPORTED, Crate, Failure
from burn_probes import GRAPHS, save_probe
from collection import SHARED, models_in
from conftest import PROGRAM

if not shutil.which("cargo") or not SHARED.is_dir():
    pytest.skip(f"needs cargo and {SHARED}", allow_module_level=True)

spec = importlib.util.spec_from_file_location("judge", SHARED / "tools/judge.py")
judge = importlib.util.module_from_spec(spec)
spec.loader.exec_module(judge)

MODELS = {path.stem: path for path in models_in("reports", "public", "exported")}
both_releases = pytest.mark.parametrize("release", [CURRENT, REPORTED], ids=lambda r: r.version)


@pytest.fixture(scope="module")
def faults(tmp_path_factory):
    """Takes pairs of an original and a model to import, and gives each name its fault or None."""
    folder = Path(os.environ.get("ONNXCLEAN_BURN") or tmp_path_factory.mktemp("burn")).resolve()

    @functools.cache
    def crate(release):
        made = Crate(release, folder / release.version)
        made.build_importer()
        return made

    def find(release, pairs):
        jobs = {name: (path, judge.make_feeds(was, 0)) for name, (was, path) in pairs.items()}
        results = crate(release).run(jobs)
        return {name: fault(pairs[name][0], jobs[name][1], results[name]) for name in pairs}

    return find


def fault(original, inputs, result):
    if isinstance(result, Failure):
        return result
    wanted = judge.run(judge.session(original), inputs)
    typed = [got.astype(want.dtype) for got, want in zip(result, wanted, strict=True)]
    return judge.difference(wanted, typed)


def is_accepted(path, release):
    command = [PROGRAM, "check", path, "--for", f"burn@{release.version}"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode in (0, 1), done.stderr
    return done.returncode == 0


def test_the_release_of_the_report_takes_its_model_only_after_the_pipeline(faults, prepare):
    path = MODELS["tf2onnx_names"]
    found = faults(REPORTED, {"before": (path, path), "after": (path, prepare("burn", path))})
    assert found["before"].stage == "import"
    assert found["after"] is None


def test_the_current_release_computes_what_onnxruntime_does(faults, prepare):
    names = ["tf2onnx_names", "mnist_cntk", "mobilenet_v3", "ultraface_rfb"]
    pairs = {name: (MODELS[name], prepare("burn", MODELS[name])) for name in names}
    assert faults(CURRENT, pairs) == dict.fromkeys(names)


@both_releases
def test_check_objects_to_just_the_probes_that_burn_gets_wrong(faults, release, tmp_path):
    pairs = {}
    for name in GRAPHS:
        path, cleaned = save_probe(name, tmp_path), tmp_path / f"{name}_cleaned.onnx"
        subprocess.run([PROGRAM, "-q", "-p", "burn", path, cleaned], check=True)
        pairs |= {name: (path, path), cleaned.stem: (path, cleaned)}
    disagreements = {
        name: why
        for name, why in faults(release, pairs).items()
        if is_accepted(pairs[name][1], release) != (why is None)
    }
    assert disagreements == {}
