"""The manual's commands, pipelines and scripts run as written, and its links lead somewhere."""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from collection import ROOT
from installation import EXAMPLES, compile_plugin, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MODEL = """<ir_version: 8, opset_import: ["" : 11]>
    g (float[batch, 1, 4, 4] x) => (float[batch, 2, 4, 4] y) <float[2, 1, 1, 1] w = {1, -2}> {
        features = Conv(x, w)  y = Relu(features) }"""


def snippets(pattern):
    found = [(page, text) for page in PAGES for text in re.findall(pattern, page.read_text(), re.M)]
    return pytest.mark.parametrize(
        "text", [text for _, text in found], ids=[page.stem for page, _ in found]
    )


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Holds the files that the manual takes for granted."""
    monkeypatch.chdir(tmp_path)
    for name in ("in", "model", "clean", "big", "fixed"):
        onnx.save(onnx.parser.parse_model(MODEL), f"{name}.onnx")
    for name in ("mine", "other"):
        Path(f"{name}.yaml").write_text("passes: [RenameIdents]")
    np.save("x.npy", np.ones((1, 1, 4, 4), np.float32))
    np.savez("sample.npz", x=np.load("x.npy"))
    shutil.copytree(EXAMPLES, "examples")


# A line with a word in capitals is a synopsis, and one with "error:" is a message.
@snippets(r"(?:^    |\| `)onnxclean ((?!.*(?:\b[A-Z]{2,}\b|error:)).*\.(?:onnx|so)\b[^`\n]*)")
def test_command(program, text):
    words = shlex.split(text, comments=True)
    if "plugin.so" in words:
        compile_plugin("examples/plugin.c", "plugin.so", ["-I", ROOT / "include"])
    run(program, *words, statuses=(0, 1) if words[0] == "check" else (0,))


@snippets(r"^```yaml\n((?:description|passes):[^`]*)```")
def test_pipeline(onnxclean, text):
    Path("shown.yaml").write_text(text)
    assert "verified: " in onnxclean("-p", "shown.yaml", "in.onnx", "out.onnx").stdout


@snippets(r"^```python\n([^`]*)```")
def test_script(oc, text):
    environment = os.environ | {"PYTHONPATH": str(Path(oc.__file__).parents[1])}
    assert run(sys.executable, "-c", text, env=environment)


SESSION = r"^    \$ (?!build/)(.*)\n((?:    (?!\$ ).*\n|\n(?=    [^$]))*)"


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if re.search(SESSION, page.read_text(), re.M)],
    ids=lambda page: page.stem,
)
def test_the_output_that_a_page_shows_is_real(program, page):
    """A block that opens with a comment is the file of that name. "..." stands for any text."""
    for text, name in re.findall(r"^```\w+\n(# (\S+)\n[^`]*)```", page.read_text(), re.M):
        Path(name).write_text(text)
    os.symlink(ROOT / "data", "data")
    environment = os.environ | {"PATH": f"{Path(program).parent}:{os.environ['PATH']}"}
    for command, shown in re.findall(SESSION, page.read_text(), re.M):
        printed = run("sh", "-c", f"exec 2>&1; {command}", statuses=(0, 1, 2), env=environment)
        parts = re.sub("^    ", "", shown, flags=re.M).split("...")
        assert re.fullmatch(".*".join(map(re.escape, parts)), printed), f"{command}\n{printed}"


def test_the_run_in_the_readme_is_real(onnxclean):
    command, shown = re.search(
        r"^    \$ build/onnxclean (.*)\n((?:    .*\n)+)", PAGES[0].read_text(), re.M
    ).groups()
    os.mkdir("build")
    os.symlink(ROOT / "data", "data")
    assert onnxclean(*command.split()).stdout == re.sub("^    ", "", shown, flags=re.M)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
        assert anchor in ["", *(re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings)], (
            file
        )
