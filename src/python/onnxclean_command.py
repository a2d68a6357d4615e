"""The `onnxclean` command of the wheel. It lies outside the package so as not to import NumPy."""

import os
import sys


def main() -> None:
    os.execv(os.path.join(os.path.dirname(__file__), "onnxclean", "onnxclean"), sys.argv)
