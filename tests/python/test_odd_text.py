"""Odd names, odd paths, pipeline files as editors save them, and other locales."""

import json
import os
import re
import shutil
import subprocess
import sys
import unicodedata
from pathlib import Path

import numpy as np
import onnx
import pytest
from collection import ROOT

ODD = b'\x1b[2J\xff\n\r\xc2\x9b\xe2\x80\xae"\\%n%s\x7f'
MARK = "@" * len(ODD)
IMPORTERS = sorted(path.stem for path in ROOT.glob("data/importers/*.yaml"))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_odd_model(path, body):
    """Every name, of values, nodes, sizes, operators and domains, holds ODD."""
    text = f"""<ir_version: 8, opset_import: ["" : 13, "d@" : 1]>
        g (float[N, 2] "x@") => (float[N, 2] "y@") <float[2, 2] "w@" = {{1, 2, 3, 4}}>
        {{ "t@" = MatMul("x@", "w@")  {body} }}"""
    model = onnx.parser.parse_model(text.replace("@", MARK))
    for value in (*model.graph.input, *model.graph.output):
        value.type.tensor_type.shape.dim[0].dim_param += MARK
    for i, node in enumerate(model.graph.node):
        node.name = f"n{i}{MARK}"
        if node.op_type == "Foreign":
            node.op_type, node.domain = f"F{MARK}", f"d{MARK}"
    Path(path).write_bytes(model.SerializeToString().replace(MARK.encode(), ODD))


BODIES = {
    "sound": '"u@" = Identity("t@")  "v@" = Erf("u@")  "y@" = Hardmax("v@")',
    "foreign": '"y@" = Foreign("t@")',
    "undefined": '"y@" = Add("t@", "ghost@")',
    "unrunnable": '"k@" = Constant<value_floats = [1., 2., 3.]>()  "y@" = Add("t@", "k@")',
}
COMMANDS = [
    "{} out.onnx -v",
    "{} out.onnx --require-verified",
    "{} out.onnx -v -p qonnx",
    "check {}",
    *(f"check {{}} -v --for {importer}" for importer in IMPORTERS),
    "cost {}",
    "ranges {} --channels --range 0,1",
    "run {} x.npy --out results --all-values",
    "verify {} other.onnx",
]


def assert_harmless(output):
    text = output.decode()
    assert not [c for c in text if c != "\n" and unicodedata.category(c) in ("Cc", "Cf")], text
    assert "\\xff\n" not in text  # the line break in ODD


@pytest.mark.parametrize("kind", BODIES)
def test_odd_names_in_every_command(program, kind):
    path = os.fsdecode(ODD + b".onnx")
    write_odd_model(path, BODIES[kind])
    write_odd_model("other.onnx", '"y@" = Neg("t@")')
    np.save("x.npy", np.ones((1, 2), np.float32))
    for command in COMMANDS:
        words = [program, *(word.format(path) for word in command.split())]
        plain = subprocess.run(words, capture_output=True, timeout=60)
        listed = subprocess.run([*words, "--json"], capture_output=True, timeout=60)
        assert 0 <= plain.returncode == listed.returncode, command
        for output in (plain.stdout, plain.stderr, listed.stdout, listed.stderr):
            assert_harmless(output)
        if listed.returncode in (0, 1):
            assert json.loads(listed.stdout), command
            shows_a_name = re.search(rb"\\x7f(?!\.onnx)", plain.stdout)
            assert b"\\xff" in listed.stdout or not shows_a_name, command


def test_paths_with_spaces_and_accents(onnxclean):
    folder = Path("Ayşe's 模型 (new)")
    folder.mkdir()
    (folder / "é p.yml").write_text("passes:\n  - include: ünter p.yml\n", encoding="utf-8")
    (folder / "ünter p.yml").write_text("passes: [RemoveIdentity]")
    weight = onnx.numpy_helper.from_array(np.arange(300, dtype=np.float32), "w")
    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["" : 13]>'
        "g (float[300] x) => (float[300] y) { t = Identity(x)  y = Add(t, w) }"
    )
    model.graph.initializer.append(weight)
    onnx.save(model, folder / "ö in.onnx", save_as_external_data=True, location="ağır lık")
    out, report = folder / "ç out.onnx", folder / "ř 1.json"
    onnxclean(folder / "ö in.onnx", out, "-p", folder / "é p.yml", "--report", report)
    assert json.loads(report.read_text())["after"]["nodes"] == 1
    assert onnx.load(out).graph.initializer[0].raw_data == weight.raw_data
    np.save(folder / "ß x.npy", np.ones(300, np.float32))
    onnxclean("run", out, folder / "ß x.npy", "--out", folder / "ü 2")
    assert np.load(folder / "ü 2/output_0.npy").tolist() == list(range(1, 301))


PIPELINE = (
    "# Café\npasses:\n  - FoldConstants:  # all\n      max_growth: 2000\nverify: {rtol: 0.5}\n"
)
SAVED = {
    "BOM": PIPELINE.encode("utf-8-sig"),
    "CRLF": PIPELINE.replace("\n", "\r\n").encode(),
    "Notepad's Unicode": PIPELINE.replace("\n", "\r\n").encode("utf-16"),
    "no last line end": PIPELINE.rstrip().encode(),
    "quoted numbers": PIPELINE.replace("2000", "'2000'").replace("0.5", '"0.5"').encode(),
    "document marks": f"---\n{PIPELINE}...\n".encode(),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_pipeline_as_editors_save_it(onnxclean, form):
    Path("in.onnxtxt").write_text(
        '<ir_version: 8, opset_import: ["" : 13]> g () => (float[400] a, float[600] b)'
        "<int64[1] s = {400}, int64[1] t = {600}> { a = ConstantOfShape(s) b = ConstantOfShape(t) }"
    )
    Path("p.yml").write_bytes(SAVED[form])
    onnxclean("-p", "p.yml", "in.onnxtxt", "out.onnx")
    assert [node.output for node in onnx.load("out.onnx").graph.node if node.input] == [["b"]]


HOST = """
import locale, sys
import numpy as np
import onnxclean as oc

locale.setlocale(locale.LC_ALL, sys.argv[1])
print(locale.localeconv()["decimal_point"])
model = oc.ModelWrapper("in.onnxtxt")
print(model.execute({"x": np.full((1, 1, 1), 0.5, np.float32)}))
result = model.transform("p.yaml", require_verified=True)
result.save("out.onnxtxt")
print(open("out.onnxtxt").read())
print(model.verify(oc.ModelWrapper("other.onnxtxt")).reason)
"""
LOCALIZED = """<ir_version: 8, opset_import: ["" : 13]>
    g (float[1, 1, 1] x) => (string[1, 1, 1] text, float number, float[1, 1, 1, 1] y)
    <float[1, 1, 1] w = {0.25}, string s = {"1.5"}, string i = {"INF"}> {
        text = Cast<to = 8>(w)  a = Cast<to = 1>(s)  b = Cast<to = 1>(i)  number = Min(a, b)
        y = RNN<hidden_size = 1, activations = ["SIGMOID"]>(x, w, w) }"""


def test_the_locale_of_a_host_program_changes_nothing(oc, tmp_path):
    """Turkish has a decimal comma, and an I that is not the capital of i."""
    if not shutil.which("localedef") or not Path("/usr/share/i18n/locales/tr_TR").exists():
        pytest.skip("the sources of the locales are not installed")
    subprocess.run(["localedef", "-i", "tr_TR", "-f", "ISO-8859-9", "./made"], check=True)
    Path("in.onnxtxt").write_text(LOCALIZED)
    Path("other.onnxtxt").write_text(LOCALIZED.replace('"1.5"', '"2.5"'))
    Path("p.yaml").write_text("passes: [UnrollRecurrent, FoldConstants]\nverify: {rtol: 0.001}")
    paths = {"LOCPATH": str(tmp_path), "PYTHONPATH": str(Path(oc.__file__).parents[1])}
    plain, turkish = (
        subprocess.check_output([sys.executable, "-c", HOST, name], env=os.environ | paths)
        for name in ("C", "made")
    )
    assert (plain[:1], turkish[:1]) == (b".", b",")
    assert plain[1:] == turkish[1:]
    assert b"Sigmoid" in plain and b"2.5 in place of 1.5" in plain
