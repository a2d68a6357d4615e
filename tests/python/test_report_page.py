"""The HTML report, as Chromium shows it."""

import os
import shutil
import subprocess
from html.parser import HTMLParser

import onnx
import pytest

HOSTILE = """<script>document.title='owned'</script>&lt;"\\N\x1b"""
MODEL = """<ir_version: 8, opset_import: ["" : 13]> g (float[N, 2] x) => (float[N, 2] y) {
    a = Identity(x)  [first] b = Relu(a)  c = Neg(b)  y = Tanh(c) }"""
needs_graphviz = pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.elements, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.texts.append(data)

    def count(self, css_class):
        return sum(attrs.get("class") == css_class for _, attrs in self.elements)


@pytest.fixture
def report(onnxclean, tmp_path):
    def write(model, *flags, **options):
        onnx.save(model, tmp_path / "in.onnx")
        page = tmp_path / "report.html"
        onnxclean(*flags, tmp_path / "in.onnx", tmp_path / "out.onnx", "--report", page, **options)
        return page

    return write


@needs_graphviz
@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_names_stay_text_in_a_browser(report, tmp_path):
    model = onnx.parser.parse_model(MODEL)
    model.graph.node[1].name = "<script>"
    model.graph.node[3].output[0] = model.graph.output[0].name = HOSTILE
    quiet = ["background-networking", "component-update", "sync", "gpu", "quic"]
    browser = ["chromium", "--headless", "--no-sandbox", "--no-first-run", "--dump-dom"]
    browser += [f"--user-data-dir={tmp_path}/profile", *(f"--disable-{each}" for each in quiet)]
    shown = subprocess.run(
        [*browser, report(model).as_uri()], capture_output=True, text=True, timeout=120, check=True
    )
    page = Page(shown.stdout)
    assert not [tag for tag, attrs in page.elements if tag == "script" or "src" in attrs]
    assert "onnxclean: in.onnx" in page.texts
    assert page.texts.count("<script>") == 2  # in the drawing, and in the name map
    assert HOSTILE.replace("\x1b", "\\x1b") in page.texts
    assert (page.count("verdict verified"), page.count("node removed")) == (1, 1)


@needs_graphviz
def test_a_mismatch_is_shown_at_its_place(report):
    model = onnx.parser.parse_model("""<ir_version: 8, opset_import: ["" : 13]>
        g (float[N, 2] x) => (float[N, 2] y) <float[2, 2] w = {60000, 60000, 60000, 60000}> {
            a = Exp(x)  b = MatMul(a, w)  y = Log(b) }""")
    page = Page(report(model, "--pass", "ConvertToFloat16:measure=false", status=1).read_text())
    assert (page.count("verdict mismatch"), page.count("node added suspect")) == (1, 1)
    assert ("a", {"href": "#suspect"}) in page.elements
    assert ("g", {"id": "suspect", "class": "node added suspect"}) in page.elements
    assert any("after pass ConvertToFloat16" in text for text in page.texts)


@needs_graphviz
def test_a_large_graph_shows_the_neighbourhood_of_its_change(report):
    operators = ["Identity" if i == 500 else "Sin" for i in range(1000)]
    body = " ".join(f"t{i + 1} = {op}(t{i})" for i, op in enumerate(operators))
    model = onnx.parser.parse_model(
        f'<ir_version: 8, opset_import: ["" : 13]> g (float[2] t0) => (float[2] t1000) {{ {body} }}'
    )
    page = Page(report(model, "--pass", "RemoveIdentity").read_text())
    assert (page.count("node removed"), page.count("node same")) == (1, 4)


def test_the_page_says_when_graphviz_is_missing(report):
    page = report(onnx.parser.parse_model(MODEL), env=os.environ | {"PATH": "/nowhere"})
    assert "Graphviz, whose `dot` lays them out, is not installed" in page.read_text()
