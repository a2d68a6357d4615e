"""`check --for` and the importers' pipelines, judged without the importers themselves."""

import json

import numpy as np
import onnx
import pytest
from collection import ROOT, SHARED, needs_shared
from onnx import helper, numpy_helper

IMPORTERS = sorted(path.stem for path in (ROOT / "data/importers").glob("*.yaml"))

# Each importer with a model from a bug report, and words from the finding of the reported fault.
REPORTS = [
    ("burn", "tf2onnx_names", "Rust identifier"),
    ("burn@0.16", "tf2onnx_names", "scalar by a tensor"),
    ("finn", "resize_empty_roi", "omitted input"),
    ("hls4ml", "resize_empty_roi", "omitted input"),
    ("onnx-mlir", "rank0_constant", "rank 0"),
    ("onnx-tf", "no_opset_import", "opset_import"),
    ("onnx2c", "no_opset_import", "opset_import"),
    ("onnx2c", "slice_opset9", "GRU"),
]
OTHERS = {
    "burn": ["public/mnist_cntk", "exported/mobilenet_v3", "public/ultraface_rfb"],
    "finn": ["quantized/tfc_1w1a", "quantized/tfc_2w2a"],
    "hls4ml": ["public/mnist_cntk", "quantized/tfc_2w2a"],
    "onnx-tf": ["public/mnist_cntk", "reports/tf2onnx_names"],
    "onnx2c": ["reports/tf2onnx_names", "public/dtln", "public/mnist_cntk"],
}


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def check(onnxclean):
    def run(path, importer, *options, status):
        done = onnxclean("check", path, "--for", importer, "--json", *options, status=status)
        return json.loads(done.stdout)["importer"]

    return run


@pytest.fixture
def assert_cured(onnxclean, check):
    def run(path, importer, *options):
        pipeline = importer.partition("@")[0]
        onnxclean("-p", pipeline, "--require-verified", *options, path, "out.onnx")
        assert check("out.onnx", importer, status=0)["accepted"]

    return run


def parse(graph, opset=13):
    return onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["" : {opset}]> g {graph}')


def save(model, **options):
    onnx.save(model, "in.onnx", **options)
    return "in.onnx"


def about(words, findings):
    return next(finding for finding in findings if words in finding["reason"])


@needs_shared
@pytest.mark.parametrize(("importer", "name", "fault"), REPORTS)
def test_a_reported_fault_is_found_and_cured(check, assert_cured, importer, name, fault):
    path = SHARED / "models/reports" / f"{name}.onnx"
    assert about(fault, check(path, importer, status=1)["findings"])["cure"]
    assert_cured(path, importer)


@needs_shared
@pytest.mark.parametrize(("importer", "name"), [(i, n) for i in OTHERS for n in OTHERS[i]])
def test_the_result_is_accepted(assert_cured, importer, name):
    assert_cured(SHARED / "models" / f"{name}.onnx", importer)


@pytest.mark.parametrize("importer", IMPORTERS)
def test_a_pipeline_ends_by_checking_for_its_importer(importer):
    text = (ROOT / "pipelines" / f"{importer}.yaml").read_text()
    assert "CheckImporter" in text.splitlines()[-1]
    assert f"\ntarget: {importer}\n" in text or f"{{importer: {importer}}}" in text


def test_what_has_no_cure_says_so_and_is_warned_of(onnxclean, check):
    path = save(parse("(float[2, 2] x) => (int64[2, ?] y) { [where] y = NonZero(x) }"))
    result = check(path, "onnx2c", status=1)
    [finding] = result["findings"]
    assert finding["cure"] is None
    assert [place["name"] for place in finding["places"]] == ["where"]
    assert about("NonZero", result["pipeline"]["remaining"])
    assert "cure: none" in onnxclean("check", path, "--for", "onnx2c", status=1).stdout
    assert "no operator NonZero" in onnxclean("-p", "onnx2c", path, "out.onnx").stderr


def test_a_cure_that_needs_fixed_sizes_names_them(check, assert_cured):
    path = save(parse("(float[?, 3] x) => (float[?, 3] y) { y = Relu(x) }"))
    [finding] = check(path, "onnx2c", status=1)["findings"]
    assert finding["cure"] == "-p onnx2c --shape x=Nx3"
    [finding] = check(path, "onnx2c", "--shape", "x=5x3", status=1)["findings"]
    assert_cured(path, "onnx2c", *finding["cure"].split()[2:])
    [finding] = check(path, "onnx2c", "--shape", "x=?x3", status=1)["findings"]
    assert finding["cure"] is None


def test_a_cure_of_only_some_places_is_partial(check):
    graph = """(float[2] x) => (float[2] y) <float[2] w = {1, 2}>
               { t = Acosh(w)  u = Acosh(x)  y = Add(t, u) }"""
    finding = about("Acosh", check(save(parse(graph)), "hls4ml", status=1)["findings"])
    assert (finding["cure"], finding["cure_is_partial"]) == ("-p hls4ml", True)


def test_a_pipeline_that_stops_cures_nothing(check):
    graph = "(float[2] x) => (float[2] y) { y = Dropout <is_test = 0> (x) }"
    model = parse(graph, 6)
    model.graph.node[0].name = "a:b"
    result = check(save(model), "onnx-tf", status=1)
    assert all(finding["cure"] is None for finding in result["findings"])
    assert "training mode" in result["pipeline"]["failure"]


def test_a_named_version_has_only_its_own_faults(onnxclean, check):
    path = save(parse("(float[2] x) => (float[2] y) <float c = {1}> { y = Div(c, x) }", 16))
    assert about("scalar by a tensor", check(path, "burn@0.17", status=1)["findings"])["until"]
    assert check(path, "burn@0.21", status=0)["accepted"]
    assert "newest burn" in onnxclean("check", path, "--for", "burn@99").stderr
    assert "onnx2c" in onnxclean("check", path, "--for", "onnx3c", status=2).stderr


def test_the_form_of_stored_tensors_is_seen(check):
    model = parse("(bool[2] x) => (bool[2] y) { y = And(x, w) }")
    model.graph.initializer.append(helper.make_tensor("w", onnx.TensorProto.BOOL, [2], [1, 0]))
    assert about("raw_data", check(save(model), "onnx2c", status=1)["findings"])["cure"]
    model.graph.initializer[0].CopyFrom(numpy_helper.from_array(np.array([True, False]), "w"))
    check(save(model), "onnx2c", status=0)
    path = save(model, save_as_external_data=True, size_threshold=0)
    assert about("external", check(path, "onnx2c", status=1)["findings"])["cure"]


def test_the_order_of_imports_is_seen(onnxclean, check):
    model = parse("(float[2, 3] x) => (float[2, 3] y) { y = Softmax(x) }")
    model.opset_import.insert(0, helper.make_opsetid("ai.onnx.ml", 1))
    assert about("first opset_import", check(save(model), "onnx2c", status=1)["findings"])["cure"]
    assert "opset_import" not in onnxclean("-p", "onnx2c", "in.onnx", "out.onnx").stderr
    check("out.onnx", "onnx2c", status=0)


def test_many_places_make_one_line_and_names_stay_text(onnxclean):
    steps = " ".join(f"t{i + 1} = Det(t0)" for i in range(500))
    model = parse(f"(float[2, 2] t0) => (float t500) {{ {steps} }}")
    model.graph.node[0].name = "\x1b[2J"
    brief = onnxclean("check", save(model), "--for", "onnx2c", status=1).stdout
    assert "and 498 more" in brief
    assert "\x1b" not in brief
    assert len(brief.splitlines()) < 10
    assert "'t499'" in onnxclean("check", "in.onnx", "--for", "onnx2c", "-v", status=1).stdout
