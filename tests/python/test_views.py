"""inspect and diff."""

import json

import onnx
import pytest
from collection import each, models_in

HEAD = '<ir_version: 8, opset_import: ["" : 13, "com.example" : 1]> '
BRANCHES = """g (float[N, 2] x, float[?, 2] z) => (float[N, 2] y)
    <float[2] w = {1, 2}, float[9] large = {1, 2, 3, 4, 5, 6, 7, 8, 9}> {
    a = Relu(x)  b = Relu(z)  c = Sub(a, b)  [scale] d = Mul(c, w)
    e = LeakyRelu<alpha = 0.5>(d)  y = com.example.Own(e, large) }"""


@pytest.fixture
def saved(tmp_path):
    def save(text, name="a"):
        (tmp_path / f"{name}.onnxtxt").write_text(HEAD + text)
        return tmp_path / f"{name}.onnxtxt"

    return save


def changes(done):
    report = json.loads(done.stdout)
    return [
        (node["change"], node["how"] or node["before"] or node["after"]) for node in report["nodes"]
    ]


def test_inspect(onnxclean, saved):
    path = saved(BRANCHES)
    facts = json.loads(onnxclean("inspect", path, "--json").stdout)
    assert facts["inputs"][0] == {"name": "x", "type": "float[N,2]"}
    assert facts["dynamic_dimensions"] == ["N", "z[0]"]
    assert (facts["nodes"], facts["parameters"], facts["weight_bytes"]) == (6, 11, 44)
    assert facts["operators"][0] == {"name": "Relu", "count": 2, "foreign": False}
    assert [op["name"] for op in facts["operators"] if op["foreign"]] == ["com.example.Own"]
    lines = onnxclean("inspect", path, "--graph").stdout.splitlines()
    assert {"opset 13 of ai.onnx", "  [scale] d = Mul(c, w)", "  constant large: float[9]"} < {
        *lines
    }
    assert "  constant w: float[2] {1, 2}" in lines


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("alpha = 0.5", "alpha = 0.25", [("changed", "alpha: 0.5 -> 0.25")]),
        ("Sub(a, b)", "Sub(b, a)", [("changed", "input 0: a -> b; input 1: b -> a")]),
        ("8, 9}", "8, 0}", [("changed", "input 1, large: float[9], has other values")]),
        ("c = Sub(a, b)", "n = Neg(a)  c = Sub(n, b)", [("added", "n = Neg(a)")]),
        ("c = Sub(", "c = Add(", [("removed", "c = Sub(a, b)"), ("added", "c = Add(a, b)")]),
        ("[scale]", "[gain]", [("renamed", "[scale] -> [gain]")]),
    ],
)
def test_one_edit_reads_as_one(onnxclean, saved, old, new, expected):
    paths = saved(BRANCHES), saved(BRANCHES.replace(old, new), "b")
    assert changes(onnxclean("diff", *paths, "--json", status=1)) == expected


def test_the_results_of_a_function_are_compared(onnxclean, saved):
    call = """g (float x) => (float p, float q) { p, q = com.example.F(x) }
        <domain: "com.example", opset_import: ["" : 13]>
        F (v) => (a, b) { a = Neg(v)  b = Abs(v) }"""
    paths = saved(call), saved(call.replace("(a, b)", "(b, a)"), "b")
    assert changes(onnxclean("diff", *paths, "--json", status=1)) == [
        ("changed", "result 0: a -> b; result 1: b -> a")
    ]


def test_a_change_past_what_is_shown(onnxclean, saved):
    own = "g (float x) => (float y) { y = com.example.Own<k = [1, 2, 3, 4, 5, 6, 7, 8, 9]>(x) }"
    paths = saved(own), saved(own.replace("9]", "0]"), "b")
    assert changes(onnxclean("diff", *paths, "--json", status=1)) == [
        ("changed", "k has other values")
    ]


def test_an_input_that_is_an_output_keeps_its_partner(onnxclean, saved):
    passing = "g (float x, float z) => (float x, float y) { y = Neg(x) }"
    paths = saved(passing), saved(passing.replace("=> (float x", "=> (float z"), "b")
    assert changes(onnxclean("diff", *paths, "--json", status=1)) == []


def test_the_interface_is_compared(onnxclean, saved):
    one = saved("g (float[2] x) => (float[2] a, float[2] b) { a = Neg(x)  b = Abs(x) }")
    other = saved(
        "g (float[3] x, bool k) => (float[2] b, float[2] a) { a = Neg(x)  b = Abs(x) }", "b"
    )
    assert onnxclean("diff", one, one).stdout.startswith("nodes: 2 same, 0 renamed")
    assert json.loads(onnxclean("diff", one, other, "--json", status=1).stdout)["interface"] == [
        "input x: float[2] -> x: float[3]",
        "input k: bool is added",
        "output a moves from 0 to 1",
        "output b moves from 1 to 0",
    ]


@each(models_in("public", "exported"))
def test_a_mere_renaming_reads_as_one(onnxclean, path, tmp_path):
    renamed = tmp_path / "renamed.onnx"
    naming = ["--pass", "GiveUniqueNodeNames:prefix=n", "--pass", "GiveUniqueTensorNames"]
    onnxclean(*naming, "--verify", "off", path, renamed)
    totals = json.loads(onnxclean("diff", path, renamed, "--json", status=1).stdout)["totals"]
    assert totals["renamed"] >= len(onnx.load(path).graph.node)
    assert totals["added"] == totals["removed"] == totals["changed"] == 0
