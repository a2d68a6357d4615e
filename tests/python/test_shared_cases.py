"""Small models that each show a way to change a result, judged by onnx and onnxruntime alone."""

import os
import subprocess
import sys

from collection import SHARED, needs_shared


@needs_shared
def test_every_case_keeps_its_meaning(program):
    done = subprocess.run(
        [sys.executable, SHARED / "tools/cases.py", SHARED / "cases/meaning"],
        env=os.environ | {"PATH": f"{program.parent}{os.pathsep}{os.environ['PATH']}"},
        capture_output=True,
        text=True,
        timeout=600,
    )
    faults = [line for line in done.stdout.splitlines() if not line.endswith("\tok")]
    assert done.returncode == 0, "\n".join([*faults, done.stderr])
