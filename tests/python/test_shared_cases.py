"""Small models that each show a way to change a result or to hide that."""

import os
import subprocess
import sys

import pytest
from collection import SHARED, needs_shared


@needs_shared
@pytest.mark.parametrize("folder", ["edits", "lowering", "meaning", "simplify", "verdicts"])
def test_every_case_holds(program, folder):
    done = subprocess.run(
        [sys.executable, SHARED / "tools/cases.py", SHARED / "cases" / folder],
        env=os.environ | {"PATH": f"{program.parent}{os.pathsep}{os.environ['PATH']}"},
        capture_output=True,
        text=True,
        timeout=600,
    )
    faults = [line for line in done.stdout.splitlines() if not line.endswith("\tok")]
    assert done.returncode == 0, "\n".join([*faults, done.stderr])
