"""Real models and traps, which are not ours to ship, judged by onnx and onnxruntime alone."""

import csv
import functools
import importlib.util
import re
import statistics
import subprocess

import numpy as np
import onnx
import pytest
from collection import SHARED, each, models_in
from onnx import numpy_helper

if not SHARED.is_dir():
    pytest.skip(f"{SHARED} does not exist; set ONNXCLEAN_SHARED", allow_module_level=True)

spec = importlib.util.spec_from_file_location("judge", SHARED / "tools/judge.py")
judge = importlib.util.module_from_spec(spec)
spec.loader.exec_module(judge)


def trap(name):
    return SHARED / "models/traps" / f"{name}.onnx"


REPORTS = models_in("reports")
MODELS = models_in("reports", "public", "exported")
TRAPS = models_in("traps")
# onnxruntime has no one answer for these, so each has a test of its own.
NO_ORACLE = {"random_ops_stay_random", "custom_domain_lookalikes"}
both_pipelines = pytest.mark.parametrize("pipeline", ["tidy", "simplify"])


def invoke(program, *words):
    done = subprocess.run([program, *words], capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return done


@pytest.fixture(scope="module")
def cleaned(program, tmp_path_factory):
    """Cleans each model once. The passes must get a trap right without being verified."""
    folder = tmp_path_factory.mktemp("cleaned")

    @functools.cache
    def clean(path, pipeline):
        result = folder / f"{path.stem}.{pipeline}.onnx"
        checking = "--verify=off" if path in TRAPS else "--require-verified"
        invoke(program, "-p", pipeline, checking, path, result)
        return result

    return clean


def graphs(graph):
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            for subgraph in [attribute.g] if attribute.HasField("g") else attribute.graphs:
                yield from graphs(subgraph)


def op_types(path):
    return [node.op_type for node in judge.nodes(onnx.load(path).graph)]


def opsets(model):
    return {("" if i.domain == "ai.onnx" else i.domain): i.version for i in model.opset_import}


def contents(tensor):
    array = numpy_helper.to_array(tensor)
    elements = array.tolist() if array.dtype == object else array.tobytes()
    return tensor.data_type, array.shape, elements


@both_pipelines
@each(MODELS)
def test_a_model_is_verified_and_passes_the_judge(cleaned, path, pipeline):
    assert judge.objection(path, cleaned(path, pipeline)) is None


@both_pipelines
@each(MODELS + TRAPS)
def test_a_second_run_gives_the_same_bytes(program, cleaned, tmp_path, path, pipeline):
    first = cleaned(path, pipeline)
    for source in (path, first):
        invoke(program, "-p", pipeline, "--verify=off", source, tmp_path / "second.onnx")
        is_same = (tmp_path / "second.onnx").read_bytes() == first.read_bytes()
        assert is_same, f"cleaning {source} gives other bytes"


def facts(message, place=""):
    """Every field that says something, by its place, however its tensors are encoded."""
    if isinstance(message, onnx.TensorProto):
        yield place, (message.name, message.doc_string, contents(message))
        return
    for field, value in message.ListFields():
        here = f"{place}.{field.name}"
        if field.message_type is None:
            is_default = value == field.default_value and field.containing_oneof is None
            if not is_default:
                yield here, str(value)
        elif hasattr(value, "ListFields"):
            yield f"{here} is there", True
            yield from facts(value, here)
        else:
            by_name = field.name in ("value_info", "initializer", "attribute")
            for index, item in enumerate(value):
                yield from facts(item, f"{here}[{item.name if by_name else index}]")


@each(MODELS)
def test_loading_and_saving_loses_nothing(program, tmp_path, path):
    (tmp_path / "none.yaml").write_text("passes: []\n")
    invoke(program, "-p", tmp_path / "none.yaml", "--verify=off", path, tmp_path / "copy.onnx")
    original, copy = onnx.load(path), onnx.load(tmp_path / "copy.onnx")
    # The opset import that loading supplies came with IR version 3.
    original.ir_version = max(original.ir_version, 3)
    if copy != original:
        saved = dict(facts(copy))
        assert [place for place, fact in facts(original) if saved.get(place) != fact] == []


@each(REPORTS)
def test_tidy_cures_a_report(cleaned, path):
    model = onnx.load(cleaned(path, "tidy"))
    assert opsets(model)[""] >= 13
    for graph in graphs(model.graph):
        described = [*graph.input, *graph.output, *graph.value_info]
        shaped = {value.name for value in described if value.type.tensor_type.HasField("shape")}
        made = {name for node in graph.node for name in node.output if name}
        assert made | {value.name for value in graph.input} <= shaped
        names = made | {item.name for item in [*described, *graph.initializer, *graph.node]}
        assert [n for n in names if n and not re.fullmatch(r"[A-Za-z_]\w*", n, re.ASCII)] == []
        for node in graph.node:
            assert node.op_type != "Split"
            assert node.op_type != "Resize" or node.input[1]


def sizes(value):
    """Each is a number, a name, or None where the model says nothing."""
    dims = value.type.tensor_type.shape.dim
    return [dim.dim_value if dim.dim_value > 0 else dim.dim_param or None for dim in dims]


def identity(value):
    return value.name, value.type.WhichOneof("value"), value.type.tensor_type.elem_type


@each(MODELS)
def test_simplify_keeps_the_interface_and_the_opset(cleaned, path):
    result = cleaned(path, "simplify")
    before, after = onnx.load(path), onnx.load(result)
    inputs = judge.real_inputs(path)
    for was, now in zip(inputs, judge.real_inputs(result), strict=True):
        assert identity(now) == identity(was)
        for old, new in zip(sizes(was), sizes(now), strict=True):
            assert new == old or (old is None and isinstance(new, str))
    for was, now in zip(before.graph.output, after.graph.output, strict=True):
        assert identity(now) == identity(was)
        if was.type.tensor_type.HasField("shape"):
            assert sizes(now) == sizes(was)
    for domain in {node.domain for node in judge.nodes(after.graph)}:
        wanted = opsets(before)[domain] if domain else max(7, opsets(before).get("", 1))
        assert opsets(after)[domain] == wanted


def share_of_best(cleaned, path):
    with (SHARED / "models/peer_nodes.tsv").open() as table:
        best = {row["model"]: int(row["best"]) for row in csv.DictReader(table, delimiter="\t")}
    return judge.count_nodes(cleaned(path, "simplify")) / best[path.stem]


@each(MODELS)
def test_simplify_leaves_no_more_nodes_than_any_other_cleaner(cleaned, path):
    assert share_of_best(cleaned, path) <= 1


def test_simplify_leaves_clearly_fewer_on_average(cleaned):
    assert statistics.geometric_mean(share_of_best(cleaned, path) for path in MODELS) <= 0.86


@both_pipelines
@each([path for path in TRAPS if path.stem not in NO_ORACLE])
def test_a_trap_passes_the_judge(cleaned, path, pipeline):
    assert judge.objection(path, cleaned(path, pipeline)) is None


@both_pipelines
def test_outputs_keep_their_names_and_order(cleaned, pipeline):
    path = trap("outputs_alias_inputs")
    before, after = (onnx.load(p).graph.output for p in (path, cleaned(path, pipeline)))
    assert [value.name for value in after] == [value.name for value in before]


@both_pipelines
@pytest.mark.parametrize(("name", "value"), [("gain", [1, 2, 3]), ("shift", 5)])
def test_a_default_can_still_be_overridden(cleaned, pipeline, name, value):
    path = trap("overridable_initializer")
    plain = {"x": np.ones((2, 3), np.float32)}
    fed = plain | {name: np.array(value, np.float32)}
    result = judge.session(cleaned(path, pipeline))
    assert judge.difference(judge.session(path).run(None, fed), result.run(None, fed)) is None
    assert judge.difference(result.run(None, plain), result.run(None, fed))


@both_pipelines
def test_random_nodes_stay_random(cleaned, pipeline):
    path = cleaned(trap("random_ops_stay_random"), pipeline)
    onnx.checker.check_model(path, full_check=True)
    result = judge.session(path)
    first, second = (result.run(None, {"x": np.zeros(64, np.float32)}) for _ in range(2))
    assert not np.array_equal(first[0], first[1])
    assert [np.array_equal(a, b) for a, b in zip(first, second, strict=True)] == [False] * 4


@both_pipelines
def test_foreign_nodes_are_kept(cleaned, pipeline):
    path = trap("custom_domain_lookalikes")
    before, after = onnx.load(path), onnx.load(cleaned(path, pipeline))
    onnx.checker.check_model(after, full_check=True)
    assert opsets(after) == opsets(before)
    was, now = (
        [(node.domain, node.op_type, list(node.attribute)) for node in model.graph.node]
        for model in (before, after)
    )
    assert now == was


@both_pipelines
@pytest.mark.parametrize("name", ["qdq_weights", "float8_and_int4_weights"])
def test_quantized_weights_stay_quantized(cleaned, pipeline, name):
    paths = trap(name), cleaned(trap(name), pipeline)
    before, after = ({contents(t) for t in onnx.load(p).graph.initializer} for p in paths)
    assert after == before
    assert op_types(paths[1]) == op_types(paths[0])


@both_pipelines
def test_a_small_file_stays_small(cleaned, pipeline):
    result = cleaned(trap("fold_inflates_size"), pipeline)
    # `simplify` leaves the work of the last two to broadcasting.
    unfolded = {"Tile"} if pipeline == "simplify" else {"Tile", "Expand", "ConstantOfShape"}
    assert unfolded <= set(op_types(result))
    assert result.stat().st_size < 4096


@both_pipelines
@pytest.mark.parametrize(
    ("name", "op_type"), [("matmul_add_wide_bias", "Add"), ("negative_pad_conv", "Pad")]
)
def test_what_cannot_be_fused_stays_a_node(cleaned, pipeline, name, op_type):
    assert op_type in op_types(cleaned(trap(name), pipeline))


def test_verbose_says_why_a_trap_was_left(program, tmp_path):
    words = "-p", "simplify", trap("matmul_add_wide_bias"), tmp_path / "out.onnx"
    reason = re.compile(r"FuseGemm leaves .*Add.* fails the condition fits\(c, product\)")
    assert reason.search(invoke(program, "-v", *words).stderr)
    assert not reason.search(invoke(program, *words).stderr)
