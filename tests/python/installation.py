"""Installs the build that is under test, and compiles against it as a user would."""

import importlib.util
import os
import shlex
import shutil
import subprocess
import sys

from collection import ROOT

EXAMPLES = ROOT / "examples"
WEIGHTS = "SCALEDINT<4> 0 0.25 -0.5 1.75 0.75 -0.25\n"


def run(*command, statuses=(0,), **options):
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert done.returncode in statuses, done.stdout + done.stderr
    return done.stdout


class Installation:
    def __init__(self, build, folder):
        run("meson", "install", "--no-rebuild", "-C", build, "--destdir", folder)
        (self.program,) = folder.rglob("bin/onnxclean")
        (description,) = folder.rglob("onnxclean.pc")
        self.libraries = description.parent.parent
        self.environment = os.environ | {
            "PKG_CONFIG_PATH": str(description.parent),
            "LD_LIBRARY_PATH": str(self.libraries),
        }

    def flags(self, *wanted):
        return shlex.split(run("pkg-config", *wanted, "onnxclean", env=self.environment))


def compile_plugin(source, plugin, flags):
    run("cc", "-shared", "-fPIC", source, *flags, "-o", plugin)
    return plugin


def provide_package(build, folder):
    """Unless a wheel is installed, puts the Python package together from the tree and the build."""
    if importlib.util.find_spec("onnxclean"):
        return
    package = shutil.copytree(ROOT / "src/python/onnxclean", folder / "onnxclean")
    (package / "libonnxclean.so").symlink_to(build / "src/libonnxclean.so")
    (package / "include").symlink_to(ROOT / "include")
    script = ROOT / "scripts/list_signatures.py"
    run(sys.executable, script, ROOT / "include/onnxclean", package / "signatures.json")
    sys.path.insert(0, str(folder))
