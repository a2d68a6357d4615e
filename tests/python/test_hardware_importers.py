"""What `check` foresees for hls4ml and FINN, and what cures it, judged without either of them."""

import json

import onnx
import pytest
from hardware_probes import (
    CURED_FOR_FINN,
    CURED_FOR_HLS4ML,
    MISCOMPUTED_BY_HLS4ML,
    POOL,
    REFUSED_BY_FINN,
    REFUSED_BY_HLS4ML,
    Probe,
)


def each_of(probes):
    return pytest.mark.parametrize("probe", probes.values(), ids=probes.keys())


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def find(onnxclean):
    def run(probe, importer, status=1):
        done = onnxclean("check", probe.save("in.onnx"), "--for", importer, "--json", status=status)
        findings = json.loads(done.stdout)["importer"]["findings"]
        return next(finding for finding in findings if probe.words in finding["reason"])

    return run


@each_of(CURED_FOR_HLS4ML)
def test_a_fault_of_hls4ml_is_found_and_cured(onnxclean, find, probe):
    assert find(probe, "hls4ml")["cure"] == "-p hls4ml"
    onnxclean("-p", "hls4ml", "--require-verified", "in.onnx", "out.onnx")
    onnxclean("check", "out.onnx", "--for", "hls4ml")
    onnxclean("-p", "hls4ml", "out.onnx", "again.onnx")
    assert onnx.load("again.onnx") == onnx.load("out.onnx")


@each_of(MISCOMPUTED_BY_HLS4ML)
def test_what_hls4ml_would_miscompute_is_not_written(onnxclean, find, tmp_path, probe):
    assert find(probe, "hls4ml")["cure"] is None
    assert probe.words in onnxclean("-p", "hls4ml", "in.onnx", "out.onnx", status=1).stderr
    assert not (tmp_path / "out.onnx").exists()


@each_of(REFUSED_BY_HLS4ML)
def test_what_hls4ml_refuses_is_foreseen(find, probe):
    assert find(probe, "hls4ml")["effect"] == "refused"


@pytest.mark.parametrize(
    "nodes",
    [
        f"q = Signed(x, half, zero, four) m = {POOL} (q) y = Signed(m, half, zero, four)",
        f"q = Signed(x, odd, zero, four) m = {POOL} (q) y = Signed(m, other, zero, four)",
        "q = Signed(x, odd, zero, four) m = AveragePool <kernel_shape = [3, 3]> (q)"
        " y = Signed(m, odd, zero, four)",
    ],
    ids=["exact", "unrelated_scales", "odd_window"],
)
def test_a_mean_without_doubtful_ties_is_written(onnxclean, nodes):
    onnxclean("-p", "hls4ml", Probe("", "1,2,4,4 -> 1,2,2,2", nodes).save("in.onnx"), "out.onnx")
    onnxclean("check", "out.onnx", "--for", "hls4ml")


def test_a_pad_of_the_image_stays_one(onnxclean):
    probe = Probe("", "1,2,3,3 -> 1,2,5,3", "y = Pad(x, pads)", {"pads": [0, 0, 1, 0, 0, 0, 1, 0]})
    onnxclean("-p", "hls4ml", probe.save("in.onnx"), "out.onnx")
    operators = [node.op_type for node in onnx.load("out.onnx").graph.node]
    assert operators == ["Transpose", "AveragePool", "Pad", "Transpose"]


@each_of(CURED_FOR_FINN)
def test_streamlining_cures_a_fault_of_finn(onnxclean, find, probe):
    assert find(probe, "finn")["cure"] == "-p streamline"
    onnxclean("-p", "streamline", "in.onnx", "out.onnx")
    onnxclean("check", "out.onnx", "--for", "finn")


@each_of(REFUSED_BY_FINN)
def test_what_finn_refuses_is_foreseen(find, probe):
    assert find(probe, "finn")["effect"] == "refused"


def test_finn_needs_care_with_ties(find):
    probe = Probe("ties", "1,4 -> 1,4", "r = Relu(x) y = Unsigned(r, eighth, zero, four)")
    assert "-p streamline" in find(probe, "finn", status=0)["advice"]
