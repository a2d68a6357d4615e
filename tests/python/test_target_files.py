"""`--for` with a target file of the user's: in the program, in a pipeline and in Python."""

import json
from pathlib import Path

import onnx
import pytest

TARGET = """\
operators: [Add, Mul, Relu, Sub]
rules:
  - model: {opset: 18..}
    refused: it reads opsets up to 17
"""
FITS = "g (float[N] x) => (float[N] y) { y = HardSwish(x) }"
STUCK = """g (float[4] x) => (int64[1, ?] y) {
    a = Relu(x)  b = HardSwish(a)  [finder] y = NonZero(b) }"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("npu.yaml").write_text(TARGET)


def save(graph, opset=20):
    header = f'<ir_version: 9, opset_import: ["" : {opset}]>'
    onnx.save(onnx.parser.parse_model(header + graph), "in.onnx")


def assert_fits(path):
    result = onnx.load(path)
    assert {node.op_type for node in result.graph.node} <= {"Add", "Mul", "Relu", "Sub"}
    assert result.opset_import[0].version == 17


def test_the_result_fits_and_check_agrees(onnxclean):
    save(FITS)
    done = onnxclean("check", "in.onnx", "--for", "npu.yaml", "--json", status=1)
    found = json.loads(done.stdout)
    assert {finding["cure"] for finding in found["importer"]["findings"]} == {"--for npu.yaml"}
    onnxclean("--for", "npu.yaml", "--require-verified", "in.onnx", "out.onnx")
    assert_fits("out.onnx")
    assert "no findings for npu.yaml" in onnxclean("check", "out.onnx", "--for", "npu.yaml").stdout


def test_a_pipeline_finds_its_target_beside_itself(onnxclean):
    save(FITS)
    Path("flow").mkdir()
    Path("npu.yaml").rename("flow/npu.yaml")
    Path("flow/mine.yaml").write_text("passes: [include: fit, CheckImporter]\ntarget: npu.yaml")
    onnxclean("-p", "flow/mine.yaml", "in.onnx", "out.onnx")
    assert_fits("out.onnx")


def test_what_cannot_fit_is_named_and_the_advice_works(onnxclean):
    save(STUCK)
    message = onnxclean("-q", "--for", "npu.yaml", "in.onnx", "out.onnx", status=1).stderr
    assert "NonZero node 'finder': it has no operator NonZero" in message
    assert not Path("out.onnx").exists()
    onnxclean(*message.split(" run ")[1].split()[:2], "--for", "npu.yaml", "in.onnx", "out.onnx")
    assert_fits("out.onnx")


def test_each_of_many_nodes_is_named(onnxclean):
    names = [f"a_node_with_a_long_name_{i}" for i in range(40)]
    outputs = ", ".join(f"int64[1, ?] y{i}" for i in range(40))
    nodes = " ".join(f"[{name}] y{i} = NonZero(x{i})" for i, name in enumerate(names))
    save(f"g ({', '.join(f'float[4] x{i}' for i in range(40))}) => ({outputs}) {{ {nodes} }}")
    message = onnxclean("--for", "npu.yaml", "in.onnx", "out.onnx", status=1).stderr
    assert all(f"'{name}'" in message for name in names)


def test_a_skipped_pass_is_not_borrowed(onnxclean):
    Path("npu.yaml").write_text("rules: [{node: {op: Elu, lacks: alpha}, refused: it assumes 0}]")
    save("g (float[4] x) => (float[4] y) { y = Elu(x) }")
    onnxclean("--for", "npu.yaml", "in.onnx", "out.onnx")
    assert [node.op_type for node in onnx.load("out.onnx").graph.node] == ["Elu"]
    onnxclean("--for", "npu.yaml", "--skip", "WriteDefaultAttributes", "in.onnx", "out.onnx")
    assert "Elu" not in [node.op_type for node in onnx.load("out.onnx").graph.node]


def test_python(oc):
    save(FITS)
    oc.ModelWrapper("in.onnx").transform(oc.Target(Path("npu.yaml"))).save("out.onnx")
    assert_fits("out.onnx")
    assert oc.ModelWrapper("out.onnx").check(Path("npu.yaml"))["importer"]["accepted"]
    save(STUCK)
    with pytest.raises(oc.UnfitError, match="finder"):
        oc.ModelWrapper("in.onnx").transform(oc.Target("npu.yaml"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", ":1: a target file needs 'operators:' or 'rules:'"),
        ("version: 1\noperator: [Add]", ":2: a target file has no key 'operator'; did you mean"),
        ("operators:\n  - Add\n  - relu", ":3: ONNX has no operator 'relu'; did you mean 'Relu'?"),
        ("operators: Add, Relu", ":1: write the operators as a list"),
        ("operators:\n  onnx: [Add]", ":2: ONNX's own domain is 'ai.onnx'"),
        ("rules:\n- node: {op: Softmx}\n  refused: no", ":2: there is no operator 'Softmx'"),
        (
            "rules:\n- node: {attribute paads: {has: 2}}\n  refused: no",
            ":2: no operator has an attribute 'paads'; did you mean 'pads'?",
        ),
        (
            "rules:\n- node: {op: Conv, not: {attribute stride: {has: 1}}}\n  refused: no",
            ":2: Conv has no attribute 'stride'; did you mean 'strides'?",
        ),
        ("rules:\n- value: {rank: 5+}\n  refused: no", ":2: '5+' is no number or range"),
        ("rules:\n- value: {rank: 5}\n  refuse: no", ":3: a rule has no key 'refuse'"),
        ("rules:\n- value: {rank: 5}\n  refused:", ":3: 'refused' takes a line of text"),
        ("rules:\n- value: {rank: 5}\n  refused: no\n  since: 2", ":2: 'since' and 'until' need"),
        ("best_opsets: new", ":1: 'best_opsets' takes a number or a range"),
        ("lowerings:\n- {name: a, match: y = Rel(x), replace: y = x}", ":2: rule 'a'"),
        ("```yaml\noperators: [Add]\n```", ":1: a Markdown fence is no YAML"),
        ("version:\xa01\n\noperators: [Add]", ":1: a no-break space"),
    ],
)
def test_a_mistake_gets_its_line_and_cause(onnxclean, text, message):
    Path("npu.yaml").write_text(text, encoding="utf-8")
    stderr = onnxclean("--for", "npu.yaml", "missing.onnx", "out.onnx", status=2).stderr
    assert f"npu.yaml{message}" in stderr


def test_operators_of_another_domain_need_not_be_known(onnxclean):
    Path("npu.yaml").write_text(
        "operators: {ai.onnx: [Relu], com.example: [Warp]}\n"
        "rules: [{node: {op: Warp, attribute bend: {has: 2}}, refused: it bends once}]"
    )
    save("g (float[N] x) => (float[N] y) { y = Relu(x) }")
    onnxclean("--for", "npu.yaml", "in.onnx", "out.onnx")


def check_many_readers(onnxclean, condition, status):
    nodes = " ".join(f"y{i} = Relu(x)" for i in range(40))
    Path("many.onnxtxt").write_text(
        f'<ir_version: 8, opset_import: ["" : 13]> g (float[2] x) => (float[2] y0) {{ {nodes} }}'
    )
    Path("npu.yaml").write_text(f"rules: [{{value: {condition}, refused: it is odd}}]")
    return onnxclean("check", "many.onnxtxt", "--for", "npu.yaml", status=status).stdout


def test_nested_conditions_do_not_try_every_way_through_the_graph(onnxclean):
    def nested(condition):
        return "{reader: {input: " * 12 + condition + "}}" * 12

    assert "no findings" in check_many_readers(onnxclean, nested("{rank: 2}"), 0)
    assert "input 'x': it is odd" in check_many_readers(onnxclean, nested("{rank: 1}"), 1)


def test_substitutions_cannot_make_a_name_grow_without_end(onnxclean):
    growing = "['.', '$0$0$0$0$0$0$0$0'], " * 20
    assert "it is odd" in check_many_readers(
        onnxclean, f"{{name_clashes: [{growing} ['[0-9]', '']]}}", 1
    )


def test_a_node_that_is_stuck_on_the_way_to_an_old_opset_is_searched_once(onnxclean):
    Path("old.yaml").write_text("operators: [Gather]\nrules: [{model: {opset: 10..}, refused: no}]")
    save("g (float[2] x) => (float[2] y) { y = Relu(x) }", opset=13)
    done = onnxclean("-v", "--for", "old.yaml", "in.onnx", "out.onnx", status=1)
    assert done.stderr.count("ChooseOpset leaves Relu") == 1


NO_CONSTANT_FACTORS = """\
operators: [Conv, Div, Floor, Mul]
rules:
  - node: {op: Mul, input 0..: {foldable: true}}
    refused: it multiplies only what varies
"""


def test_a_conv_that_stands_for_a_mul_frees_no_rounding_before_a_floor(onnxclean):
    Path("npu.yaml").write_text(NO_CONSTANT_FACTORS)
    save("""g (float[1,2,30,3] x) => (float[1,2,30,3] y) <float one = {1}, float[2,1,1] k = {2, 4}>
        { r = Div(one, x)  m = Mul(r, x)  s = Mul(m, k)  y = Floor(s) }""")
    assert "largest error 0 " in onnxclean("--for", "npu.yaml", "in.onnx", "out.onnx").stdout


def test_nor_does_a_normalization_that_stands_for_one_in_a_later_run(onnxclean):
    save("""g (float[1,1,600] x) => (int16[1,1,600] y) <float one = {1}>
        { r = Div(one, x)  m = Mul(r, x)  a = Abs(m)  y = Cast<to = 5>(a) }""")
    for _ in range(2):
        done = onnxclean("-p", "hls4ml", "--skip", "CheckImporter", "in.onnx", "in.onnx")
        assert "largest error 0 " in done.stdout


@pytest.mark.parametrize(
    ("pipeline", "graph"),
    [
        (
            "onnx-mlir",
            """g (float[3] x) => (float[3] y) <float a = {1}, float[1] b = {1}>
            { s = Add(x, a)  y = Div(b, s) }""",
        ),
        (
            "streamline",
            """g (float[2] b, float[N,1,L] x) => (float[N,2,?] y)
            <float[2,1,2] w = {1, 2, 3, 4}, float[2] s = {1, 2}>
            { c = Conv(x, w, b)  y = BatchNormalization(c, s, s, s, s) }""",
        ),
    ],
)
def test_the_last_steps_of_a_pipeline_leave_nothing_for_a_second_run(onnxclean, pipeline, graph):
    save(graph)
    onnxclean("-p", pipeline, "in.onnx", "out.onnx")
    onnxclean("-p", pipeline, "out.onnx", "again.onnx")
    assert Path("again.onnx").read_bytes() == Path("out.onnx").read_bytes()
