"""Compiles and runs what onnx2c writes. Needs the program onnx2c on the PATH, and cc."""

import shutil
import subprocess

import numpy as np
import onnx
import onnxruntime
import pytest
from conftest import PROGRAM
from miscomputed import INF, ONNX2C, Probe

if not shutil.which("onnx2c"):
    pytest.skip("needs onnx2c", allow_module_level=True)

MAIN = """
#include <stdio.h>
int main(void) {{
    static _Alignas(16) char data[{count}][{size}];
    if (fread(data, sizeof data, 1, stdin) != 1) return 1;
    entry({arguments});
    return fwrite(data, sizeof data, 1, stdout) != 1;
}}
"""
BUFFER_BYTES = 4096


def run_in_onnx2c(path, inputs, like):
    """Outputs of the shapes and types in `like`, or None if any step fails."""
    count = len(inputs) + len(like)
    arguments = ", ".join(f"(void *)data[{i}]" for i in range(count))
    main = MAIN.format(count=count, size=BUFFER_BYTES, arguments=arguments).encode()
    data = b"".join(x.tobytes().ljust(BUFFER_BYTES, b"\0") for x in inputs)
    program = path.with_suffix("")
    try:
        source = subprocess.check_output(["onnx2c", "-p", "unionize", path])
        subprocess.run(["cc", "-xc", "-", "-lm", "-o", program], input=source + main, check=True)
        data = subprocess.check_output([program], input=data.ljust(count * BUFFER_BYTES, b"\0"))
    except subprocess.CalledProcessError:
        return None
    return [
        np.frombuffer(data, y.dtype, y.size, i * BUFFER_BYTES).reshape(y.shape)
        for i, y in enumerate(like, len(inputs))
    ]


def agree(found, wanted):
    return found is not None and all(
        np.allclose(x, y, 1e-5, 1e-6, equal_nan=True) if y.dtype.kind == "f" else (x == y).all()
        for x, y in zip(found, wanted, strict=True)
    )


# These are refused, or their cure is one that onnxruntime cannot judge: its MaxPool has no -inf.
PROBES = ONNX2C | {
    "infinite_maximum": Probe(
        "",
        """(float[2,3] x) => (float[2,1] y, int64[2,1] i) <int64[1] a = {1}>
        { y = ReduceMax(x, a)  i = ArgMax <axis = 1> (x) }""",
        ([[-INF, -INF, -INF], [1, 3, 2]],),
    ),
    "scalars": Probe(
        "",
        """(float[3] x, float z) => (float[3] y) <int64 i = {-1}>
        { p = MatMul(x, x)  g = Gather(x, i)  s = Sum(p, g, z)  y = Max(x, s) }""",
    ),
    "shared_outputs": Probe(
        "", "(float[2] x) => (float[2] x, float[2] y, float[2] y) { y = Neg(x) }"
    ),
    "bits": Probe(
        "",
        """(float[2] x, int64[2] b) => (int64[2] y)
        { a = Cast <to = 7> (x)  y = BitwiseXor(a, b) }""",
        ([-5.5, 3e18], [3, -(2**60) - 1]),
    ),
}


@pytest.mark.parametrize("name", PROBES)
def test_a_probe_is_right_only_after_the_pipeline(name, tmp_path):
    before, after = tmp_path / "before.onnx", tmp_path / "after.onnx"
    onnx.save(PROBES[name].model(), before)
    subprocess.run([PROGRAM, "-q", "-p", "onnx2c", before, after], check=True)
    session, inputs = onnxruntime.InferenceSession(before), PROBES[name].inputs()
    names = [value.name for value in session.get_inputs()]
    wanted = session.run(None, dict(zip(names, inputs, strict=True)))
    assert not agree(run_in_onnx2c(before, inputs, wanted), wanted)
    assert agree(run_in_onnx2c(after, inputs, wanted), wanted)
