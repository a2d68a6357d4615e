"""Small files that ask for too much, and machines that have too little."""

import os
import resource
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

MIB = 1 << 20
OLD = b"what OUT held before"


@pytest.fixture
def confined(program, tmp_path, monkeypatch):
    """Runs the program with little address space and stack, and ends it if it hangs."""
    if b"__asan_init" in program.read_bytes():
        pytest.skip("AddressSanitizer cannot run in a limited address space")
    monkeypatch.chdir(tmp_path)

    def run(*words, memory=2048 * MIB, stack=8 * MIB):
        def confine():
            resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
            resource.setrlimit(resource.RLIMIT_STACK, (stack, stack))

        command = [program, *map(str, words)]
        return subprocess.run(
            command, capture_output=True, text=True, timeout=300, preexec_fn=confine
        )

    return run


def write_text(constants, body):
    Path("in.onnxtxt").write_text(
        f'<ir_version: 10, opset_import: ["" : 17]> g () => (float y) <{constants}> '
        f"{{ {body}  y = ReduceMax<keepdims = 0>(r) }}"
    )


def loop(step, trips='""'):
    return f"""x = ConstantOfShape(s)
        r = Loop({trips}, yes, x) <body = b (int64 i, bool go, float[] v) => (bool on, float[] u) {{
            on = Identity(go)  u = {step} }}>"""


GREEDY = {
    "huge tensor": ("int64[2] s = {1000000, 1000000}", "r = ConstantOfShape(s)", "a tensor"),
    "huge range": ("float a = {0}, float b = {1e15}, float c = {1}", "r = Range(a, b, c)", "room"),
    "huge product": (
        "int64[2] s = {8192, 8192}",
        "x = ConstantOfShape(s)  r = MatMul(x, x)",
        "work budget",
    ),
    "huge window": (
        "int64[3] s = {1, 1, 1000000}",
        "x = ConstantOfShape(s)  r = MaxPool<kernel_shape = [500000]>(x)",
        "work budget",
    ),
    "doubling loop": (
        "int64[1] s = {1}, bool yes = {1}, int64 n = {64}",
        loop("Concat<axis = 0>(v, v)", trips="n"),
        "memory",
    ),
    "endless loop": ("int64[1] s = {1000000}, bool yes = {1}", loop("Cos(v)"), "loop budget"),
}


@pytest.mark.parametrize("wish", GREEDY)
def test_a_small_file_that_asks_for_too_much(confined, wish):
    constants, body, cause = GREEDY[wish]
    write_text(constants, body)
    ran = confined("run", "in.onnxtxt", "--out", "results", memory=1024 * MIB)
    assert ran.returncode == 3
    assert cause in ran.stderr
    cleaned = confined("-p", "simplify", "in.onnxtxt", "out.onnx", memory=1024 * MIB)
    assert cleaned.returncode == 0, cleaned.stderr
    assert "not verified" in cleaned.stdout
    assert cause in cleaned.stdout
    assert Path("out.onnx").stat().st_size < 1000
    for command in ("check", "cost", "ranges"):
        assert confined(command, "in.onnxtxt", memory=1024 * MIB).returncode == 0


@pytest.mark.parametrize("flag", ["--work-budget", "--memory-limit"])
def test_the_limits_can_be_set(confined, flag):
    write_text("int64[1] s = {100000}", "r = ConstantOfShape(s)")
    for amount, ran, verified in ((100000, 3, 4), (1000000, 0, 0)):
        assert confined("run", "in.onnxtxt", "--out", "a", flag, amount).returncode == ran
        assert confined("verify", "in.onnxtxt", "in.onnxtxt", flag, amount).returncode == verified


def test_folding_has_one_budget_for_all_rounds(confined):
    folds = [
        f"a{i} = ConstantOfShape<value = float[1] {{{i}}}>(s)  m{i} = ReduceMax(a{i})"
        for i in range(50)
    ]
    total = f"r = Sum({', '.join(f'm{i}' for i in range(50))})"
    write_text("int64[1] s = {300000}", " ".join([*folds, total]))
    Path("p.yaml").write_text("passes:\n  - repeat:\n    - FoldConstants: {work_budget: 1e7}")
    assert confined("-p", "p.yaml", "in.onnxtxt", "out.onnx", "--verify", "off").returncode == 0
    left = [node.op_type for node in onnx.load("out.onnx").graph.node].count("ReduceMax")
    assert 35 < left < 50


def write_chain(length, operators):
    """Each node reads the one before. They are stored last first, so loading must sort them."""
    nodes = []
    for i in range(length):
        op_type, *constants = operators[i % len(operators)].split()
        nodes.append(helper.make_node(op_type, [f"t{i}", *constants], [f"t{i + 1}"]))
    ends = [helper.make_tensor_value_info(f"t{i}", 1, [2, 2]) for i in (0, length)]
    weights = [numpy_helper.from_array(np.eye(2, dtype=np.float32), "w")]
    graph = helper.make_graph(nodes[::-1], "chain", ends[:1], ends[1:], weights)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)]), "in.onnx")


@pytest.mark.parametrize(
    "operators", [["Identity"], ["Transpose"], ["Relu", "Mul w", "Transpose", "MatMul w"]], ids=str
)
def test_a_deep_graph_needs_no_deep_stack(confined, operators):
    write_chain(20000, operators)
    for words in ("-p simplify in.onnx out.onnx", "-p qonnx in.onnx out.onnx", "ranges in.onnx"):
        done = confined(*words.split(), stack=256 << 10)
        assert done.returncode == 0, done.stderr


def test_running_out_of_memory_at_any_point_leaves_out_alone(confined):
    write_chain(3000, ["Relu", "Identity", "Add w"])
    least = next(m for m in range(4, 200) if not confined("--version", memory=m * MIB).returncode)
    complaints = set()
    for memory in range(least * MIB, 200 * MIB, MIB // 2):
        Path("out.onnx").write_bytes(OLD)
        done = confined("in.onnx", "out.onnx", memory=memory)
        assert sorted(os.listdir()) == ["in.onnx", "out.onnx"]
        if done.returncode == 0:
            break
        assert done.returncode == 3, done.stderr
        assert "memory" in done.stderr
        assert Path("out.onnx").read_bytes() == OLD
        complaints.add(done.stderr)
    assert "onnxclean: error: there is not enough memory\n" in complaints
    assert len(onnx.load("out.onnx").graph.node) == 2000


@pytest.mark.parametrize("mebibytes", [24, 32, 64, 400])
def test_a_matrix_product_runs_whether_or_not_its_threads_have_room(confined, mebibytes):
    ones = "x = ConstantOfShape<value = float[1] {1}>(s)"
    write_text("int64[2] s = {200, 200}", f"{ones}  r = MatMul(x, x)")
    done = confined("run", "in.onnxtxt", "--out", ".", "--threads", "64", memory=mebibytes * MIB)
    assert done.returncode == 0, done.stderr
    assert np.load("output_0.npy") == 200


def test_a_fusion_without_memory_for_its_weight_is_an_error_and_is_not_skipped(confined):
    model = onnx.parser.parse_model("""<ir_version: 8, opset_import: ["" : 17]>
        g (float[1,4096] x) => (float[1,4096] y) <float k = {3}>
        { p = MatMul(x, w)  y = Mul(p, k) }""")
    model.graph.initializer.append(numpy_helper.from_array(np.ones((4096, 4096), np.float32), "w"))
    onnx.save(model, "in.onnx")
    done = confined("--pass", "FuseAffine", "--verify=off", "in.onnx", "out.onnx", memory=110 * MIB)
    assert done.returncode == 3
    assert "FuseAffine" in done.stderr and "memory" in done.stderr


def test_a_rule_that_matches_its_own_result_is_stopped_in_little_memory(confined):
    write_text("float a = {2}", "r = Neg(a)")
    Path("loop.yaml").write_text(
        "passes: [rules: [{name: again, match: y = Neg(x), replace: y = Abs(Neg(x))}]]"
    )
    done = confined("-p", "loop.yaml", "in.onnxtxt", "out.onnx", memory=250 * MIB)
    assert done.returncode != 0 and "again" in done.stderr


def test_a_model_that_is_cut_short_while_in_use(program, tmp_path):
    weights = [numpy_helper.from_array(np.ones(100000, np.float32), "w")]
    x, y = (helper.make_tensor_value_info(name, 1, None) for name in "xy")
    graph = helper.make_graph([helper.make_node("Add", ["x", "w"], ["y"])], "g", [x], [y], weights)
    onnx.save(helper.make_model(graph), tmp_path / "in.onnx")
    np.save(tmp_path / "saved.npy", np.float32(1))
    os.mkfifo(tmp_path / "x.npy")
    command = [program, "run", "in.onnx", "x.npy", "--out", "."]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as running:
        with open(tmp_path / "x.npy", "wb") as pipe:  # opens once the model has been loaded
            os.truncate(tmp_path / "in.onnx", 0)
            pipe.write((tmp_path / "saved.npy").read_bytes())
        assert "a file was cut short" in running.communicate(timeout=60)[1]
    assert running.returncode == 3


def write_functions(bodies, calls):
    """Function Fi has the i-th body. The main graph calls the first `calls` of them in a row."""
    imports = 'opset_import: ["" : 17, "l" : 1]'
    row = " ".join(f"x{i + 1} = l.F{i}(x{i}, c)" for i in range(calls))
    functions = (
        f'<domain: "l", {imports}> F{i} (a, c) => (b) {{ {body} }}' for i, body in enumerate(bodies)
    )
    Path("in.onnxtxt").write_text(
        f"<ir_version: 10, {imports}> g (float[2] x0, bool c) => (float[2] x{calls}) {{ {row} }}"
        + "\n".join(functions)
    )


def doubling(depth):
    return [f"t = l.F{i + 1}(a, c)  b = l.F{i + 1}(t, c)" for i in range(depth)] + ["b = Sin(a)"]


def test_calls_that_expand_past_the_limit_are_refused(confined):
    write_functions(doubling(30), 1)
    for words in ("in.onnxtxt out.onnx", "-p simplify in.onnxtxt out.onnx", "cost in.onnxtxt"):
        done = confined(*words.split())
        assert done.returncode == 3
        assert f"expand to {3 * 2**30 - 2} nodes, past the limit of 2000000" in done.stderr


def test_calls_within_the_limit_are_inlined(confined):
    write_functions(doubling(15), 1)
    done = confined("--pass", "InlineFunctions", "in.onnxtxt", "out.onnx")
    assert done.returncode == 0, done.stderr
    assert [node.op_type for node in onnx.load("out.onnx").graph.node] == ["Sin"] * 2**15


def test_calls_that_multiply_in_subgraphs_are_inlined(confined):
    def branching(callee):
        row = " ".join(f"t{i + 1} = l.F{callee}(t{i}, c)" for i in range(12))
        return f"""t0 = Neg(a)  b = If(c) <then_branch = p () => (float[2] t12) {{ {row} }},
                                           else_branch = q () => (float[2] u) {{ u = Abs(a) }}>"""

    write_functions([*map(branching, range(1, 5)), "b = Sin(a)"], 1)
    done = confined("--pass", "InlineFunctions", "in.onnxtxt", "out.onnx")
    assert done.returncode == 0, done.stderr
    assert not onnx.load("out.onnx").functions


def test_functions_that_nothing_calls_are_not_expanded(confined):
    write_functions(["b = Sin(a)", *doubling(30)[1:]], 1)
    assert confined("--pass", "InlineFunctions", "in.onnxtxt", "out.onnx").returncode == 0
    assert len(onnx.load("out.onnx").graph.node) == 1


@pytest.mark.parametrize("pipeline", ["tidy", "simplify"])
def test_many_functions_take_little_memory(confined, pipeline):
    write_functions(["b = Sin(a)"] * 10000, 10000)
    done = confined("-p", pipeline, "in.onnxtxt", "out.onnx", memory=512 * MIB)
    assert done.returncode == 0, done.stderr
