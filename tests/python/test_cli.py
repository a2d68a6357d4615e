"""The program as a user meets it: flags, messages, exit statuses, and what becomes of OUT."""

import json
import os
import re
import resource
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("ONNXCLEAN", ROOT / "build/src/cli/onnxclean")).resolve()
OLD = b"what OUT held before"
ENDLESS = """n = Constant<value_int = 9000000000000000000>()
    y = Loop(n, , x) <body = b (int64 i, bool go, float[N, 2] v) => (bool on, float[N, 2] u) {
        on = Identity(go)  u = Neg(v) }>"""


def model(body="t = Identity(x)  y = Add(t, w)", imports='"" : 13'):
    return onnx.parser.parse_model(
        f"<ir_version: 8, opset_import: [{imports}]>"
        f"g (float[N, 2] x) => (float[N, 2] y) <float[2] w = {{1, 2}}> {{ {body} }}"
    )


def write(path, proto):
    Path(path).write_bytes(proto.SerializeToString())


def cli(*words, status=0, **options):
    done = subprocess.run(
        [PROGRAM, *map(str, words)], capture_output=True, text=True, timeout=60, **options
    )
    assert done.returncode == status, done.stderr
    return done


def refused(*words, status, message, **options):
    """It says one thing, and leaves the folder exactly as it was."""
    Path("out.onnx").write_bytes(OLD)
    before = sorted(os.listdir())
    done = cli(*words, status=status, **options)
    assert re.search(message, done.stderr), done.stderr
    assert done.stderr.count("\n") == 1
    assert done.stdout == ""
    assert Path("out.onnx").read_bytes() == OLD
    assert sorted(os.listdir()) == before


@pytest.fixture(autouse=True)
def folder_with_a_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("in.onnx", model())


def test_the_example_is_cleaned_and_a_second_run_changes_nothing():
    first = cli(ROOT / "data/example.onnxtxt", "out.onnx").stdout
    assert "renamed input: serving/image:0 -> " in first
    assert first.splitlines()[-1].startswith("verified: largest error")
    onnx.checker.check_model("out.onnx", full_check=True)
    assert "changed: nothing" in cli("out.onnx", "again.onnx").stdout
    assert Path("again.onnx").read_bytes() == Path("out.onnx").read_bytes()


def test_out_may_be_in():
    cli("in.onnx", "a folder's café.onnx")
    assert "nodes: 2 -> 1" in cli("in.onnx", "in.onnx").stdout
    assert Path("in.onnx").read_bytes() == Path("a folder's café.onnx").read_bytes()


def test_a_file_comes_before_a_shipped_pipeline_but_never_replaces_the_default():
    assert "nodes: 2 -> 1" in cli("-p", "tidy.yaml", "in.onnx", "out.onnx").stdout
    Path("tidy.yaml").write_text("passes: []")
    Path("tidy").mkdir()
    assert "nodes: 2 -> 2" in cli("-p", "tidy.yaml", "in.onnx", "out.onnx").stdout
    assert "nodes: 2 -> 1" in cli("-p", "tidy", "in.onnx", "out.onnx").stdout
    assert "nodes: 2 -> 1" in cli("in.onnx", "out.onnx").stdout


def test_an_importers_program_does_not_hide_its_pipeline():
    elsewhere = cli("-p", "onnx2c", "in.onnx", "elsewhere.onnx")
    Path("onnx2c").symlink_to(PROGRAM)
    assert cli("-p", "onnx2c", "in.onnx", "out.onnx").stderr == elsewhere.stderr
    assert Path("out.onnx").read_bytes() == Path("elsewhere.onnx").read_bytes()
    refused("-p", "./onnx2c", "in.onnx", "out.onnx", status=2, message="a program, not a pipeline")


@pytest.mark.parametrize(
    "flags", [["--skip", "RemoveIdentity"], ["--keep=t"], ["--pass", "InferShapes"]]
)
def test_flags_that_spare_a_node(flags):
    assert "nodes: 2 -> 2" in cli("in.onnx", "out.onnx", *flags).stdout


@pytest.mark.parametrize("flags", [["--dim", "N=3"], ["--shape", "a,b=c=3x2"]])
def test_sizes_are_fixed(flags):
    proto = model()
    proto.graph.input[0].name = proto.graph.node[0].input[0] = "a,b=c"
    write("in.onnx", proto)
    cli(*flags, "in.onnx", "out.onnx", "--require-verified")
    shape = onnx.load("out.onnx").graph.output[0].type.tensor_type.shape
    assert [dim.dim_value for dim in shape.dim] == [3, 2]


def test_the_report():
    done = cli("in.onnx", "out.onnx", "--report", "r.json", "--json", "--test-dim", "N=7")
    report = json.loads(Path("r.json").read_text())
    assert json.loads(done.stdout) == report
    assert (report["before"]["nodes"], report["after"]["nodes"]) == (2, 1)
    assert report["verification"]["verdict"] == "verified"
    assert report["verification"]["outputs"] == [
        {"name": "y", "largest_error": 0, "cosine": pytest.approx(1), "top_1": 1}
    ]
    assert set(report["verification"]["trials"]) == {"N=7"}
    assert {p["name"]: p["rewrites"] for p in report["passes"]}["RemoveIdentity"] == 1


def test_quiet_and_verbose():
    quiet = cli("-q", "in.onnx", "out.onnx")
    assert quiet.stdout + quiet.stderr == ""
    assert "RemoveIdentity: 1 rewrite in" in cli("-v", "in.onnx", "out.onnx").stderr


def test_odd_names_cannot_garble_the_terminal_or_the_json():
    proto = model()
    proto.graph.input[0].name = proto.graph.node[0].input[0] = "\x1b[2J@@"
    Path("in.onnx").write_bytes(proto.SerializeToString().replace(b"@@", b"\xff\n"))
    done = cli("in.onnx", "out.onnx", "--report", "r.json")
    assert r"renamed input: \x1b[2J\xff\x0a -> " in done.stdout
    assert json.loads(Path("r.json").read_text())["renames"][0]["from"] == r"\x1b[2J\xff\x0a"


def test_not_verified_is_written_unless_that_is_required():
    Path("off.yaml").write_text("passes: []\nverify: off")
    words = ["-p", "off.yaml", "in.onnx", "out.onnx"]
    assert "not verified: verification is off" in cli(*words).stdout
    refused(*words, "--require-verified", status=4, message="not verified.*not written")
    cli(*words, "--require-verified", "--verify", "each")
    cli(*words, "--require-verified", "--report", "r.json", status=4)
    assert json.loads(Path("r.json").read_text())["verification"]["verdict"] == "not verified"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("third.onnx", "expected IN OUT, but got 3"),
        ("--pipline tidy", "did you mean '--pipeline'"),
        ("-x", "no option '-x'"),
        ("--seed", "'--seed' takes N"),
        ("--json=1", "'--json' takes no value"),
        ("--seed -1", "whole number"),
        ("--rtol 0,1", "takes a number"),
        ("--atol -1", "cannot be negative"),
        ("--verify all", "final, each or off"),
        ("--dim N", "takes NAME=N"),
        ("--dim M=2", "'M'"),
        ("--shape x=2xtwo", "two"),
        ("--test-dim M=2", "'M'"),
        ("--input z=z.npy", "no input 'z'; there is only 'x'"),
        ("--keep u", "no node 'u' to keep"),
        ("--skip FoldConstant", "did you mean 'FoldConstants'"),
        ("--pass FoldConstants:max_grwth=1", "did you mean 'max_growth'"),
        ("-p tydy", "did you mean 'tidy'"),
        ("-p nowhere/tidy.yaml", "cannot read the pipeline"),
        ("-p in.onnx", r"in\.onnx:\d+: .*UTF-8 text"),
        ("--report r.txt", r"must end in \.json"),
    ],
)
def test_bad_usage(flags, message):
    refused("in.onnx", "out.onnx", *flags.split(), status=2, message=message)


def test_the_pipeline_is_checked_before_the_model_is_opened():
    Path("p.yaml").write_text("passes:\n  - InferShapes\n  - FoldConstant\n")
    refused("-p", "p.yaml", "none.onnx", "out.onnx", status=2, message="p.yaml:3: .*FoldConstants")


def with_short_weights():
    proto = model()
    del proto.graph.initializer[0].float_data[:]
    proto.graph.initializer[0].raw_data = b"12345"
    return proto.SerializeToString()


BAD_MODELS = {
    "missing": (None, "No such file"),
    "empty": (b"", "empty"),
    "cut short": (model().SerializeToString()[:-30], "cut short"),
    "not ONNX": (b"\x89PNG\r\n\x1a\n" + bytes(range(64)), "not an ONNX"),
    "LFS pointer": (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n", "LFS"),
    "cycle": (model("t = Add(x, y)  y = Relu(t)").SerializeToString(), "cycle"),
    "undefined name": (model("y = Add(x, ghost)").SerializeToString(), "'ghost'"),
    "wrong size": (with_short_weights(), "'w'"),
}


@pytest.mark.parametrize("command", ["{} out.onnx", "check {}", "verify in.onnx {}"])
@pytest.mark.parametrize("fault", BAD_MODELS)
def test_bad_models(fault, command):
    content, message = BAD_MODELS[fault]
    if content is not None:
        Path("bad.onnx").write_bytes(content)
    refused(*command.format("bad.onnx").split(), status=3, message=f"(?i)(?=.*bad.onnx).*{message}")


def test_failures_to_write_leave_out_alone():
    def allow_ten_bytes():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))

    refused("in.onnx", "nowhere/out.onnx", status=3, message="nowhere/out.onnx")
    refused("in.onnx", "out.onnx", "--report", "nowhere/r.json", status=3, message="the report")
    refused("in.onnx", "out.onnx", status=3, message="out.onnx", preexec_fn=allow_ten_bytes)


def test_the_report_cannot_overwrite_a_model():
    Path("link.json").symlink_to("in.onnx")
    refused("in.onnx", "out.onnx", "--report", "link.json", status=2, message="would overwrite")


def test_run():
    x = np.arange(6, dtype=np.float32).reshape(3, 2)
    np.save("x.npy", x)
    write("x.pb", numpy_helper.from_array(x))
    cli("run", "in.onnx", "x.pb", "--out", "a/b")
    np.testing.assert_array_equal(np.load("a/b/output_0.npy"), x + [1, 2])
    cli("run", "in.onnx", "--input", "x=x.npy", "--out", "a", "--format", "pb")
    y = numpy_helper.to_array(onnx.load_tensor("a/output_0.pb"))
    np.testing.assert_array_equal(y, x + [1, 2])
    refused("run", "in.onnx", "x.npy", status=2, message="--out DIR")
    refused("run", "in.onnx", "--out", "c", status=2, message="needs 1, for 'x'")
    refused("run", "in.onnx", "none.npy", "--out", "c", status=3, message="none.npy")


def test_run_writes_inner_values():
    write("in.onnx", model('"../a b" = Neg(x)  ".._a_b" = Abs("../a b")  y = Add(".._a_b", w)'))
    np.save("x.npy", np.array([[3, -4]], np.float32))
    cli("run", "in.onnx", "x.npy", "--out", "one", "--value", "../a b")
    assert sorted(os.listdir("one")) == ["output_0.npy", "value_.._a_b.npy"]
    done = cli("run", "in.onnx", "x.npy", "--out", "all", "--all-values", "--json")
    listed = json.loads(done.stdout)
    values = {entry["name"]: np.load(entry["file"]).tolist() for entry in listed["files"]}
    assert values == {"x": [[3, -4]], "../a b": [[-3, 4]], ".._a_b": [[3, 4]], "y": [[4, 6]]}
    refused("run", "in.onnx", "x.npy", "--out", "c", "--value", "yy", status=2, message="mean 'y'")


def test_run_passes_over_an_input_with_a_default():
    proto = model()
    proto.graph.input.insert(0, onnx.helper.make_tensor_value_info("w", 1, [2]))
    write("in.onnx", proto)
    np.save("x.npy", np.zeros((1, 2), np.float32))
    cli("run", "in.onnx", "x.npy", "--out", ".")
    assert np.load("output_0.npy").tolist() == [[1, 2]]


def test_the_loop_budget():
    loop = """n = Constant<value_int = 50>()
        y = Loop(n, , x) <body = b (int64 i, bool go, float[N, 2] v) => (bool on, float[N, 2] u) {
            on = Identity(go)  u = Neg(v) }>"""
    write("loop.onnx", model(loop))
    np.save("x.npy", np.zeros((1, 2), np.float32))
    cli("run", "loop.onnx", "x.npy", "--out", "a", "--loop-budget", 50)
    cli("run", "loop.onnx", "x.npy", "--out", "a", "--loop-budget", 49, status=3)
    cli("verify", "loop.onnx", "loop.onnx", "--loop-budget", 49, status=4)


def test_verify():
    write("same.onnx", model("y = Add(w, x)"))
    write("other.onnx", model("y = Sub(x, w)"))
    assert cli("verify", "in.onnx", "same.onnx").stdout.startswith("verified")
    assert cli("verify", "in.onnx", "other.onnx", status=1).stdout.startswith("mismatch")
    loose = json.loads(cli("verify", "in.onnx", "other.onnx", "--atol", 5, "--json").stdout)
    assert loose["largest_error"] == pytest.approx(4)


def test_check_finds_a_node_that_cannot_run():
    assert json.loads(cli("check", "in.onnx", "--json").stdout)["valid"]
    write("bad.onnx", model("k = Constant<value_floats = [1., 2., 3.]>()  y = Add(x, k)"))
    assert "Add" in cli("check", "bad.onnx", status=1).stdout


def return_an_outer_value(proto):
    branch = "b () => (float[N, 2] x) {}"
    choice = f"y = If(c) <then_branch = {branch}, else_branch = {branch}>"
    proto.CopyFrom(model("c = Constant<value = bool {1}>()" + choice))


def predate_opsets(proto):
    proto.CopyFrom(model("y = Relu(x)"))
    del proto.opset_import[:], proto.graph.initializer[:]
    proto.ir_version = 2


def drop_attribute_type(proto):
    proto.graph.node[0].op_type = "Softmax"
    proto.graph.node[0].attribute.add(name="axis", i=1)


def quantize_without_a_domain(proto):
    node = proto.graph.node[0]
    node.op_type = "BipolarQuant"
    node.input[:] = [node.input[0]] * 2


QUIRKS = {
    "unsorted": lambda m: m.graph.node.reverse(),
    "untyped attribute": drop_attribute_type,
    "nameless graph": lambda m: m.graph.ClearField("name"),
    "outer value as an output": return_an_outer_value,
    "domain not imported": lambda m: setattr(m.graph.node[0], "domain", "com.example"),
    "no imports": lambda m: m.ClearField("opset_import"),
    "older than imports": predate_opsets,
    "imported twice": lambda m: m.opset_import.add(domain="", version=14),
    "newer opset": lambda m: setattr(m.opset_import[0], "version", 999),
    "constant in IR version 3": lambda m: setattr(m, "ir_version", 3),
    "unknown operator": lambda m: setattr(m.graph.node[0], "op_type", "Nonesuch"),
    "quantizer without a domain": quantize_without_a_domain,
    "stray value_info": lambda m: m.graph.value_info.add(name="ghost"),
    "size -1": lambda m: setattr(m.graph.input[0].type.tensor_type.shape.dim[0], "dim_value", -1),
}


@pytest.mark.parametrize("quirk", QUIRKS)
def test_check_agrees_with_onnx_on_what_loading_repairs(quirk):
    proto = model()
    QUIRKS[quirk](proto)
    write("odd.onnx", proto)
    try:
        onnx.checker.check_model(proto)
    except onnx.checker.ValidationError:
        assert json.loads(cli("check", "odd.onnx", "--json", status=1).stdout)["findings"]
    else:
        cli("check", "odd.onnx")


def test_listings():
    names = [row["name"] for row in json.loads(cli("passes", "--json").stdout)]
    assert [line.split()[0] for line in cli("passes").stdout.splitlines()] == names
    assert "max_growth" in cli("passes", "FoldConstants").stdout
    refused("passes", "foldconstants", status=2, message="case-sensitive")
    shipped = {row["name"] for row in json.loads(cli("pipelines", "--json").stdout)}
    assert shipped == {path.stem for path in ROOT.glob("pipelines/*.yaml")}
    assert cli("pipelines", "tidy").stdout == (ROOT / "pipelines/tidy.yaml").read_text()
    assert re.fullmatch(r"onnxclean \d+\.\d+\.\d+\n", cli("--version").stdout)


def test_the_reference_is_what_the_program_describes():
    """To renew it: onnxclean describe markdown > docs/reference.md"""
    assert cli("describe", "markdown").stdout == (ROOT / "docs/reference.md").read_text()
    assert ".B \\-\\-require\\-verified\n" in cli("describe", "man").stdout


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("insp", "inspect"),
        ("--pass FoldC", "FoldConstants"),
        ("-p simp", "simplify"),
        ("run --all", "--all-values"),
        ("check m --for onnx2t", "onnx2torch"),
        ("--verify e", "each"),
        ("describe b", "bash"),
    ],
)
def test_completion(line, expected):
    ask = f"""COMP_WORDS=(onnxclean {line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _onnxclean onnxclean "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"
        echo "${{COMPREPLY[@]}}" """
    script = cli("describe", "bash").stdout + ask
    assert subprocess.check_output(["bash", "-c", script], text=True).split() == [expected]


def test_a_mistyped_command():
    refused("inspcet", "in.onnx", status=2, message="did you mean 'inspect'")


def test_standard_input_and_output():
    done = subprocess.run(
        [PROGRAM, "-", "-"], input=model().SerializeToString(), capture_output=True
    )
    assert [node.op_type for node in onnx.load_from_string(done.stdout).graph.node] == ["Add"]
    assert b"verified" in done.stderr
    with open("in.onnx") as redirected:
        assert "nodes: 2" in cli("inspect", "-", stdin=redirected).stdout
    refused("diff", "-", "-", status=2, message="only one model")


@pytest.mark.parametrize(("no_color", "is_coloured"), [("", True), ("1", False)])
def test_colour_is_for_terminals(no_color, is_coloured):
    reader, terminal = os.openpty()
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": no_color}
    subprocess.run([PROGRAM, "verify", "in.onnx", "in.onnx"], stdout=terminal, env=environment)
    assert os.read(reader, 1000).startswith(b"\x1b[32mverified") == is_coloured
    assert subprocess.run([PROGRAM, "in.onnx", "-"], stdout=terminal).returncode == 2
    os.close(terminal)
    os.close(reader)
    assert cli("verify", "in.onnx", "in.onnx", env=environment).stdout.startswith("verified")


def test_weights_are_forced_out_and_in():
    proto = model("y = MatMul(x, w)")
    typed = onnx.helper.make_tensor("w", 1, [2, 2], [1, 2, 3, 4])
    large = onnx.helper.make_tensor("unread", 1, [300], range(300))
    proto.graph.ClearField("initializer")
    proto.graph.initializer.extend([typed, large])
    write("in.onnx", proto)
    only_save = ["--pass", "SortGraph", "--external-data"]
    cli(*only_save, "always", "in.onnx", "out.onnx")
    assert Path("out.onnx.data").read_bytes() == np.arange(300, dtype=np.float32).tobytes()
    cli(*only_save, "never", "out.onnx", "back.onnx")
    os.remove("out.onnx.data")
    back = [numpy_helper.to_array(t).tolist() for t in onnx.load("back.onnx").graph.initializer]
    assert back == [[[1, 2], [3, 4]], list(range(300))]
    refused(*only_save, "always", "in.onnx", "o.onnxtxt", status=2, message="binary model")


def test_progress_shows_on_a_terminal_alone():
    write("slow.onnx", model(ENDLESS))
    command = [PROGRAM, "verify", "slow.onnx", "slow.onnx", "--loop-budget", str(2**62)]
    reader, terminal = os.openpty()
    with (
        subprocess.Popen(command, stderr=subprocess.PIPE) as piped,
        subprocess.Popen(command, stderr=terminal, env=os.environ | {"TERM": "xterm"}) as shown,
    ):
        os.close(terminal)
        try:
            assert os.read(reader, 100).startswith(b"[1 s] comparing")
        finally:
            shown.kill()
            piped.kill()
            os.close(reader)
        assert piped.stderr.read() == b""
