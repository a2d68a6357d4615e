"""The Python package: pipelines, and passes written in Python."""

import contextlib
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
from collection import SHARED, needs_shared
from qonnx.core.modelwrapper import ModelWrapper
from quantized import cleaned_by_qonnx, run_in_qonnx, sample_inputs

HEAD = '<ir_version: 8, opset_import: ["" : 13]> '
ENDLESS = f"""{HEAD} g (float[2] x) => (float[2] y) <int64 n = {{9000000000000000000}}> {{
    i = Identity(x)
    y = Loop(n, , i) <body = b (int64 k, bool go, float[2] v) => (bool on, float[2] u) {{
        on = Identity(go)  u = Neg(v) }}> }}"""


@pytest.fixture
def model(oc):
    return oc.ModelWrapper.parse(
        HEAD
        + """g (float[N, 2] "in:0") => (float[N, 2] y) {
            a = Neg("in:0")  [copy] b = Identity(a)  y = Neg(b) }"""
    )


@pytest.fixture
def python_pass(oc):
    """Makes a pass of a function that edits a model once."""

    def make(edit):
        def apply(self, model):
            edit(model)
            return model, False

        return type(edit.__name__, (oc.Transformation,), {"apply": apply})()

    return make


def operators(model):
    return [node.op_type for node in model.graph.node]


def neg_to_mul(model):
    for node in model.get_nodes_by_op_type("Neg"):
        factor = model.make_new_valueinfo_name()
        model.set_initializer(factor, np.float32(-1))
        product = model.add_node("Mul", [node.input[0], factor], before=node)
        model.replace(node.output, product.output)


def test_steps_of_every_kind(oc, model, python_pass, tmp_path):
    (tmp_path / "p.yaml").write_text("passes: [neg_to_mul]")
    result = model.transform(
        tmp_path / "p.yaml",
        oc.Pipeline("passes: [RemoveIdentity]"),
        oc.passes.SetInputShapes(shapes={"in:0": "3x2"}),
        oc.passes.UpgradeOpset(to=18),
        known_passes=[python_pass(neg_to_mul)],
    )
    assert operators(model) == ["Neg", "Identity", "Neg"]
    assert operators(result) == ["Mul", "Mul"]
    assert result.get_tensor_shape("y") == [3, 2]
    assert result.to_onnx().opset_import[0].version == 18
    assert result.report["verification"]["verdict"] == "verified"


def test_the_default_is_tidy_and_takes_options(model):
    assert model.transform().graph.input[0].name == "in_0"
    assert model.transform(skip=["RenameIdents"]).graph.input[0].name == "in:0"
    assert "Identity" in operators(model.transform("simplify", keep=["copy"]))
    assert model.transform(verify="off").report["verification"]["verdict"] == "not verified"


def test_bad_steps(oc, model):
    with pytest.raises(oc.UsageError, match="did you mean 'to'"):
        model.transform(oc.passes.UpgradeOpset(too=3))
    with pytest.raises(oc.UsageError, match="no instance of a pass"):
        model.transform(oc.passes.InferShapes)
    with pytest.raises(TypeError, match="rtoll"):
        model.transform(rtoll=1)
    assert not hasattr(oc.passes, "Nothing")


def test_no_verdict_is_never_silent(oc):
    looping = oc.ModelWrapper.parse(ENDLESS)
    with pytest.warns(oc.NotVerifiedWarning, match="Loop"):
        looping.transform(oc.passes.RemoveIdentity(), loop_budget=5)
    with pytest.raises(oc.VerificationError, match="not verified"):
        looping.transform(oc.passes.RemoveIdentity(), loop_budget=5, require_verified=True)


def test_a_faulty_python_pass_is_named(oc, model, python_pass):
    def wrong(model):
        model.replace("a", "in:0")

    def invalid(model):
        model.graph.node[0].set_input(0, "y")

    def mistyped(model):
        model.replace("a", model.add_node("Shape", ["in:0"], before=model.graph.node[0]).output[0])

    def nested(model):
        model.transform()

    with pytest.raises(oc.VerificationError, match="after pass wrong") as caught:
        model.transform(python_pass(neg_to_mul), python_pass(wrong))
    assert caught.value.report["verification"]["culprit"] == "wrong"
    with pytest.raises(oc.ModelError, match="pass invalid left the model invalid"):
        model.transform(python_pass(invalid))
    with pytest.raises(oc.ModelError, match="not of the type"):
        model.transform(python_pass(mistyped))
    with pytest.raises(oc.UsageError, match="cannot run others"):
        model.transform(python_pass(nested))


def test_apply_repeats_but_not_for_ever(oc, model):
    class DropOne(oc.Transformation):
        def apply(self, model):
            copies = model.get_nodes_by_op_type("Identity")
            if copies:
                model.replace(copies[0].output[0], copies[0].input[0])
            return model, bool(copies)

    class Restless(oc.Transformation):
        def apply(self, model):
            return model, True

    assert operators(model.transform(DropOne(), DropOne())) == ["Neg", "Neg"]
    with pytest.raises(oc.LimitError, match="Restless does not settle"):
        model.transform(Restless())


def test_what_a_pass_was_lent_expires(oc, model, python_pass):
    kept = []

    def hoard(model):
        kept.extend([model, model.graph.node[0]])
        raise KeyError("mine")

    with pytest.raises(KeyError, match="mine"):
        model.transform(python_pass(hoard))
    for use in (kept[0].to_bytes, lambda: kept[1].op_type):
        with pytest.raises(oc.StaleHandleError):
            use()


def test_a_malformed_node_of_any_operator_is_an_exception(oc, model, python_pass, rng):
    schemas = [each for each in onnx.defs.get_all_schemas() if not each.domain]
    values = [1, -7, 0.5, "text", [], [2, 3], [0.5], np.ones(2)]
    refused = 0
    for schema in schemas * 3:
        attributes = {name: values[rng.integers(len(values))] for name in schema.attributes}
        inputs = rng.choice(["in:0", "a", ""], rng.integers(4)).tolist()

        def malform(model, name=schema.name, inputs=inputs, attributes=attributes):
            place = {"before": model.graph.node[1], "output_count": int(rng.integers(1, 4))}
            model.replace("b", model.add_node(name, inputs, **place, **attributes).output[0])

        refused += 1
        with contextlib.suppress(oc.Error):
            model.transform(python_pass(malform), verify="off")
            refused -= 1
    assert refused > len(schemas)


def test_messages_arrive_and_can_cancel(model):
    heard = []
    model.transform("simplify", on_message=lambda kind, text: heard.append((kind, text)))
    assert any(kind == "progress" and "RemoveIdentity" in text for kind, text in heard)

    def give_up(kind, text):
        heard.append(text)
        raise TimeoutError

    heard.clear()
    with pytest.raises(TimeoutError):
        model.transform("simplify", on_message=give_up)
    assert len(heard) == 1


def test_ctrl_c_ends_an_endless_verification(oc):
    endless = oc.ModelWrapper.parse(ENDLESS)

    def press(kind, text):
        if text.startswith("RemoveIdentity:"):
            os.kill(os.getpid(), signal.SIGINT)

    former = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        endless.transform(oc.passes.RemoveIdentity(), loop_budget=2**62, on_message=press)
    signal.signal(signal.SIGINT, former)


def test_threads(model, python_pass):
    def work(copy):
        return copy.transform(python_pass(neg_to_mul), "simplify").to_bytes()

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(work, [model.copy() for _ in range(8)]))) == 1


@needs_shared
@pytest.mark.parametrize("name", ["radioml_vgg10_w8a8", "tfc_2w2a"])
def test_the_hls4ml_recipe_gives_what_qonnx_executes_alike(oc, name):
    path = SHARED / "models/quantized" / f"{name}.onnx"
    model = oc.ModelWrapper(path)
    for step in ("qonnx", "channels-last", oc.passes.GemmToMatMul(), "qonnx"):
        model = model.transform(step, require_verified=True)
    assert not model.get_nodes_by_op_type("Gemm")
    inputs = sample_inputs(path)
    (ours,) = run_in_qonnx(ModelWrapper(model.to_onnx()), inputs)
    (theirs,) = run_in_qonnx(cleaned_by_qonnx(path), inputs)
    np.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=1e-5)


SPELLED_OUT = f"""{HEAD} g (float[4] x) => (float[4] y) <float one = {{1}}> {{
    a = Abs(x)  s = Add(one, a)  y = Div(x, s) }}"""
SOFTSIGN = """
    s = Add(Abs(x), 1.0)
    y = Div(x, s)
"""


def test_a_text_rule_is_applied_and_verified(oc):
    model = oc.ModelWrapper.parse(SPELLED_OUT)
    right = oc.Rule("softsign", SOFTSIGN, "y = Softsign(x)", when=["type(x, float)"])
    assert len(model.transform(right).get_nodes_by_op_type("Softsign")) == 1
    with pytest.raises(oc.VerificationError, match="by its rule softsign"):
        model.transform(oc.Rule("softsign", SOFTSIGN, "y = Tanh(x)"))
    with pytest.raises(oc.UsageError, match="rule 'softsign': there is no operator 'Softsine'"):
        model.transform(oc.Rule("softsign", SOFTSIGN, "y = Softsine(x)"))


def test_text_rules_that_undo_each_other_are_named(oc):
    model = oc.ModelWrapper.parse(SPELLED_OUT)
    there = oc.Rule("there", SOFTSIGN, "y = Softsign(x)")
    back = oc.Rule("back", "y = Softsign(x)", SOFTSIGN)
    with pytest.raises(oc.LimitError, match="'(there|back)', '(there|back)'"):
        model.transform(oc.Rules(there, back))
    in_turn = oc.Pipeline("""passes:
      - repeat:
          - rules: [{name: there, match: y = Abs(x), replace: "y = Max(x, Neg(x))",
                     changes: nothing}]
          - rules: [{name: back, match: "y = Max(x, Neg(x))", replace: y = Abs(x),
                     changes: nothing}]""")
    notes = model.transform(in_turn, verify="off").report["notes"]
    assert notes[0].endswith("these may be undoing each other: 'there', 'back'")
