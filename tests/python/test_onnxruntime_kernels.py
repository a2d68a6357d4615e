"""What onnxruntime loads: the table of it, and the passes that must keep a model loadable."""

import importlib

import onnx
import pytest
from differential import assert_same, run_onnxruntime
from onnx import defs, helper
from retyped import NEWEST, cases_by_operator, describe, refusal, variants

each_operator = pytest.mark.parametrize("op_type", cases_by_operator())


def is_said_to_load(oc, model):
    c = importlib.import_module("onnxclean._library").c
    handle = oc.ModelWrapper(model)._handle
    handle.infer()
    return c.oc_node_loads_in_onnxruntime(c.oc_graph_first_node(handle.graph))


def finds_a_kernel(model):
    """A kernel that is found may still object to an attribute, or miss a locale."""
    reason = refusal(model)
    return reason is None or "Exception during initialization" in reason


@each_operator
def test_the_table_agrees_with_sessions(oc, op_type):
    wrong = [
        f"{describe(model)}: {refusal(model)}"
        for opset in range(1, NEWEST + 1)
        for model, _ in variants(op_type, opset)
        if is_said_to_load(oc, model) != finds_a_kernel(model)
    ]
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize(
    ("opset", "node", "loads"),
    [
        (13, "Constant<value_int = 1>()", True),
        (13, "own.Foreign(x)", True),
        (13, "Erf(unknown)", True),
        (6, "Add(unknown, unknown)", False),
        (29, "Identity(x)", False),
    ],
)
def test_nodes_without_a_known_kernel_or_type(oc, opset, node, loads):
    model = onnx.parser.parse_model(
        f'<ir_version: 10, opset_import: ["": {opset}, "own": 1]>'
        f"g (float[2] x, unknown) => (y) {{ y = {node} }}"
    )
    assert is_said_to_load(oc, model) == loads


def opsets_of_note(op_type):
    """Those of its versions, and 18, at which onnxruntime expands many function bodies."""
    opsets = (opset for opset in range(1, NEWEST + 1) if defs.has(op_type, opset))
    return sorted({18, *(defs.get_schema(op_type, opset).since_version for opset in opsets)})


def loading_variants(op_type):
    for opset in opsets_of_note(op_type):
        yield from (each for each in variants(op_type, opset) if refusal(each[0]) is None)


def outputs_if_it_runs(model, feed):
    try:
        return run_onnxruntime(model, feed)
    except Exception:
        return []


@each_operator
def test_a_change_of_opset_keeps_a_model_loadable(oc, op_type):
    """The opsets are those of the shipped pipelines, and the first past 18."""
    for model, feed in loading_variants(op_type):
        own, wanted = model.opset_import[0].version, outputs_if_it_runs(model, feed)
        steps = [oc.passes.UpgradeOpset(to=to) for to in (7, 11, 13, 16, 19) if to > own]
        steps += [oc.passes.DowngradeOpset(to=to) for to in (12, 22) if to < own]
        for step in steps:
            context = f"{step} of {describe(model)}"
            try:
                result = oc.ModelWrapper(model).transform(step, verify="off").to_onnx()
            except oc.UnsupportedError as error:
                lacks_body = op_type == "ReduceLogSumExp" and "UINT" in context
                assert lacks_body or "no kernel" not in str(error), context
                continue
            assert refusal(result) is None, context
            found = run_onnxruntime(result, feed) if wanted else []
            for got, want in zip(found, wanted, strict=True):
                bound = 4e-3 if got.dtype == "float16" else 1e-5
                # Where 0 is due, onnxruntime's own transform gives a share of its largest bin.
                floor = bound * abs(want).max() if op_type in ("DFT", "STFT") else bound
                assert_same(got, want, bound, floor, context)


def behind_a_cast(model):
    """Its first input comes from float16, as it does behind a layer that has been converted."""
    first = model.graph.input[0]
    cast = helper.make_node("Cast", ["half"], [first.name], to=onnx.TensorProto.FLOAT)
    model.graph.node.insert(0, cast)
    first.name, first.type.tensor_type.elem_type = "half", onnx.TensorProto.FLOAT16
    return model


@each_operator
def test_a_lower_precision_keeps_a_model_loadable(oc, op_type):
    for model, _ in loading_variants(op_type):
        dtypes = [each.type.tensor_type.elem_type for each in model.graph.input]
        if onnx.TensorProto.DOUBLE in dtypes and op_type != "BitCast":
            step = oc.passes.DoubleToSingleFloat()
        elif dtypes[:1] == [onnx.TensorProto.FLOAT] and model.opset_import[0].version >= 7:
            step, model = oc.passes.ConvertToFloat16(), behind_a_cast(model)
        else:
            continue
        result = oc.ModelWrapper(model).transform(step, verify="off").to_onnx()
        assert refusal(result) is None, f"{step} of {describe(model)}"


NOISE = """<ir_version: 8, opset_import: ["": 17]>
g (float[2] x) => (float[2] y) { y = RandomNormalLike(x) }"""


def test_a_lost_kernel_is_refused_unless_that_is_waived(onnxclean, tmp_path):
    (tmp_path / "in.onnxtxt").write_text(NOISE)
    files = tmp_path / "in.onnxtxt", tmp_path / "out.onnx"
    done = onnxclean("--pass", "UpgradeOpset:to=22", *files, status=3)
    assert "RandomNormalLike" in done.stderr and "no kernel" in done.stderr
    assert not files[1].exists()
    onnxclean("--pass", "UpgradeOpset:to=22,keep_loadable=false", *files)
    assert "NOT_IMPLEMENTED" in refusal(onnx.load(files[1]))


def test_a_rewritten_operator_is_named(onnxclean, tmp_path):
    (tmp_path / "in.onnxtxt").write_text(
        '<ir_version: 8, opset_import: ["": 18]> g (double[2] x) => (double[2] y) { y = Elu(x) }'
    )
    done = onnxclean("--pass", "UpgradeOpset:to=19", tmp_path / "in.onnxtxt", tmp_path / "o.onnx")
    assert "Elu is rewritten" in done.stderr


def test_an_opset_that_onnxruntime_lacks_gets_a_note(onnxclean, tmp_path):
    (tmp_path / "in.onnxtxt").write_text(NOISE)
    done = onnxclean("--pass", "UpgradeOpset:to=29", tmp_path / "in.onnxtxt", tmp_path / "o.onnx")
    assert "onnxruntime loads no model past opset 28" in done.stderr


def test_a_model_that_did_not_load_is_only_converted(oc):
    model = oc.ModelWrapper.parse(
        '<ir_version: 8, opset_import: ["": 13]> g (double[2] x) => (double[2] y) { y = Elu(x) }'
    )
    result = model.transform(oc.passes.UpgradeOpset(to=19)).to_onnx()
    assert [node.op_type for node in result.graph.node] == ["Elu"]
