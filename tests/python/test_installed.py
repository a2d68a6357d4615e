"""What `meson install` gives: the libraries, the headers, and plug-ins built against them."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from collection import ROOT
from installation import EXAMPLES, WEIGHTS, Installation, compile_plugin, run

SQUARES = """<ir_version: 8, opset_import: ["" : 13, "com.example" : 1]>
g (float[N, 2] x) => (float[N, 2] y) <float[2] w = {-1, 3}> {
    r = Relu(x)  s = Mul(r, r)  k = com.example.SquaredRelu(w)  y = Add(s, k)
}"""


@pytest.fixture(scope="module")
def installed(build, tmp_path_factory):
    return Installation(build, tmp_path_factory.mktemp("root"))


@pytest.fixture
def plugin(installed, tmp_path, monkeypatch):
    """Builds the example in the current folder, with some of its text replaced."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.onnxtxt").write_text(SQUARES)

    def make(old="", new=""):
        text = (EXAMPLES / "plugin.c").read_text()
        assert old in text
        (tmp_path / "plugin.c").write_text(text.replace(old, new))
        return compile_plugin("plugin.c", "plugin.so", installed.flags("--cflags"))

    return make


@pytest.mark.parametrize("linking", ["shared", "static"])
def test_the_c_example(installed, tmp_path, linking):
    flags = installed.flags("--cflags", "--libs", *["--static"] * (linking == "static"))
    if linking == "static":
        flags[flags.index("-lonnxclean")] = "-l:libonnxclean.a"
    run("cc", "-fsanitize=address", EXAMPLES / "flow.c", *flags, "-o", tmp_path / "flow")
    environment = installed.environment if linking == "shared" else None
    assert run(tmp_path / "flow", EXAMPLES / "quantized.onnxtxt", env=environment) == WEIGHTS


def test_each_header_stands_alone_in_c_and_cpp(installed, tmp_path):
    sources = []
    for header in (ROOT / "include/onnxclean").iterdir():
        sources.append(tmp_path / f"{header.stem}.c")
        sources[-1].write_text(f"#include <onnxclean/{header.name}>\n")
    strict = ["-fsyntax-only", "-Wall", "-Wextra", "-pedantic", "-Werror"]
    run("cc", "-std=c11", *strict, *installed.flags("--cflags"), *sources)
    run("c++", "-std=c++11", *strict, *installed.flags("--cflags"), "-xc++", *sources)


def test_cpp_links(installed, tmp_path):
    source, linked = tmp_path / "main.cpp", tmp_path / "main"
    source.write_text(
        "#include <onnxclean/onnxclean.h>\n#include <cstdio>\n"
        'int main() { std::printf("onnxclean %s\\n", oc_version()); }'
    )
    run("c++", source, *installed.flags("--cflags", "--libs"), "-o", linked)
    assert run(linked, env=installed.environment) == run(installed.program, "--version")


def test_exactly_the_public_functions_are_exported(installed, tmp_path):
    listed = tmp_path / "signatures.json"
    run(sys.executable, ROOT / "scripts/list_signatures.py", ROOT / "include/onnxclean", listed)
    symbols = run("nm", "-D", "--defined-only", installed.libraries / "libonnxclean.so")
    assert {line.split()[-1] for line in symbols.splitlines()} == {*json.loads(listed.read_text())}


@pytest.mark.parametrize(
    "name", sorted(path.name for path in (ROOT / "transforms").iterdir() if path.is_dir())
)
def test_each_folder_of_passes_builds_as_a_plugin(installed, tmp_path, name):
    """A copy, so that it reaches no header and no symbol but its own and the installed ones."""
    sources = shutil.copytree(ROOT / "transforms" / name, tmp_path / name).rglob("*.c")
    strict = ["-std=c11", "-D_DEFAULT_SOURCE", "-Werror", "-Wl,--no-undefined"]
    libraries = [*installed.flags("--cflags", "--libs"), "-lm"]
    run("cc", "-shared", "-fPIC", *strict, *sources, *libraries, "-o", tmp_path / "passes.so")


def test_a_plain_build_has_no_tests_and_does_not_look_for_check(tmp_path):
    run("meson", "setup", tmp_path, ROOT)
    targets = json.loads(run("meson", "introspect", "--targets", tmp_path))
    folders = {Path(each["defined_in"]).relative_to(ROOT).parts[0] for each in targets}
    assert "src" in folders
    assert not folders & {"tests", "examples"}
    needed = json.loads(run("meson", "introspect", "--dependencies", tmp_path))
    assert "check" not in [each["name"] for each in needed]


def test_the_pipelines_are_there(installed):
    shipped = installed.program.parents[1] / "share/onnxclean/pipelines"
    assert {p.name for p in shipped.iterdir()} == {p.name for p in (ROOT / "pipelines").iterdir()}


def test_a_plugin_is_listed_piped_inferred_folded_and_verified(installed, plugin, tmp_path):
    with_plugin = ["--plugin", plugin()]
    assert "FuseSquaredRelu" in run(installed.program, "passes", *with_plugin)
    (tmp_path / "p.yaml").write_text("passes: [FuseSquaredRelu, FoldConstants, InferShapes]")
    steps = ["-p", "p.yaml", "--require-verified", "in.onnxtxt", "out.onnxtxt"]
    run(installed.program, *with_plugin, *steps)
    result = (tmp_path / "out.onnxtxt").read_text()
    assert result.count("SquaredRelu(") == 1
    assert "Mul" not in result
    assert "float[N,2] s" in result.replace(", ", ",")
    np.save("x.npy", np.array([[2, -2]], np.float32))
    run(installed.program, "run", "out.onnxtxt", "x.npy", "--out", ".", *with_plugin)
    assert np.load("output_0.npy").tolist() == [[4, 9]]


@pytest.mark.parametrize(
    ("old", "new", "status", "message"),
    [
        ("= {\n    OC_ABI,", "= {\n    1,", 2, "it is built for ABI 1; rebuild it for ABI 2"),
        ("squared_relu = {OC_ABI", "squared_relu = {0", 2, "an operator is built for ABI 0"),
        ("oc_plugin_contents", "other", 2, "does not define oc_plugin_contents"),
        ('ABI, "FuseSquaredRelu"', 'ABI, "FoldConstants"', 2, "'FoldConstants' already"),
        ('ABI, "com.example", "SquaredRelu"', 'ABI, "onnx.brevitas", "Quant"', 2, "Quant already"),
        ('"com.example", "SquaredRelu", 1, &x', '"", "Add", 1, &x', 3, "FuseSquaredRelu left"),
        ("x[i] * x[i]", "x[i]", 1, "after pass FuseSquaredRelu"),
        ("1, infer, run", "2, infer, run", 1, "input 1 is missing"),
        ("oc_call_set_output(call, 0", "oc_call_set_output(call, 1", 4, "left its type open"),
    ],
)
def test_a_faulty_plugin_is_named(onnxclean, plugin, old, new, status, message):
    steps = ["--pass", "FuseSquaredRelu", "--require-verified", "in.onnxtxt", "out.onnx"]
    assert message in onnxclean("--plugin", plugin(old, new), *steps, status=status).stderr


def test_a_file_that_is_no_plugin(onnxclean):
    assert "cannot load the plug-in" in onnxclean("passes", "--plugin", __file__, status=2).stderr
