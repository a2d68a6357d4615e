"""Runs each fuzz target on its seeds, and holds those findings that no other suite is for."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper


@pytest.fixture(scope="module")
def seeds(build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("seeds")
    script = Path(__file__).parents[1] / "fuzz/make_seeds.py"
    subprocess.run([sys.executable, script, build, folder], check=True)
    return folder


@pytest.mark.parametrize(
    "target", ["model", "text", "npy", "pipeline", "rules", "target", "data", "flow"]
)
def test_target_accepts_its_seeds(build, seeds, target):
    names = sorted(path.name for path in (seeds / target).iterdir())
    assert len(names) > 100
    command = [build / f"tests/fuzz/{target}_fuzzer", *names]
    done = subprocess.run(command, cwd=seeds / target, capture_output=True, timeout=900)
    assert done.returncode == 0, done.stderr[-4000:].decode(errors="replace")


def relu(shape):
    header = '<ir_version: 8, opset_import: ["" : 13, "acme" : 1]>'
    return onnx.parser.parse_model(
        f"{header} g (float{shape} x) => (float{shape} y) {{ y = Relu(x) }}"
    )


def test_an_empty_type_in_a_list_is_not_written_as_text(onnxclean, tmp_path):
    model = relu([1])
    model.graph.node[0].domain = "acme"
    model.graph.node[0].attribute.add(name="types", type="TYPE_PROTOS").type_protos.add()
    onnx.save(model, tmp_path / "in.onnx")
    done = onnxclean(tmp_path / "in.onnx", tmp_path / "out.onnxtxt", status=3)
    assert "an attribute with an empty type" in done.stderr


def test_no_input_is_made_past_the_memory_limit(onnxclean, tmp_path):
    onnx.save(relu([10**8]), tmp_path / "in.onnx")
    done = onnxclean(tmp_path / "in.onnx", tmp_path / "out.onnx", "--memory-limit", "1e6")
    assert "it would have 100000000 elements" in done.stdout + done.stderr


@pytest.mark.parametrize("name", ["a", "ab"])
def test_a_sequence_is_joined_wherever_its_items_lie_in_their_file(onnxclean, tmp_path, name):
    (tmp_path / "in.onnxtxt").write_text(
        '<ir_version: 8, opset_import: ["" : 13]>'
        "g (seq(float[2]) s) => (float[4] y) { y = ConcatFromSequence <axis = 0> (s) }"
    )
    items = numpy_helper.from_list([np.float32([1, 2]), np.float32([3, 4])], name)
    (tmp_path / "s.pb").write_bytes(items.SerializeToString())
    onnxclean("run", "in.onnxtxt", "s.pb", "--out", ".", cwd=tmp_path)
    assert np.load(tmp_path / "output_0.npy").tolist() == [1, 2, 3, 4]


def test_halving_an_axis_ends_where_its_slices_cannot_be_inferred(onnxclean, tmp_path):
    (tmp_path / "in.onnxtxt").write_text(
        '<ir_version: 10, opset_import: ["" : 25]>'
        "g (float8e5m2[5] x) => (int64[1] y) { y = ArgMax(x) }"
    )
    step = "DowngradeOpset:to=9"
    done = onnxclean("--pass", step, "in.onnxtxt", "out.onnx", cwd=tmp_path, status=3)
    assert "DowngradeOpset" in done.stderr
