"""The Python package: qonnx's transformations among our steps, and our steps among qonnx's."""

import os
import sys

import numpy as np
import onnx
import pytest
from installation import run
from qonnx.analysis.topology import is_linear
from qonnx.core.datatype import DataType
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.core.onnx_exec import execute_onnx
from qonnx.transformation import general
from qonnx.transformation.base import Transformation
from qonnx.transformation.change_3d_tensors_to_4d import Change3DTo4DTensors
from qonnx.transformation.change_batchsize import ChangeBatchSize
from qonnx.transformation.channels_last import ConvertToChannelsLastAndClean
from qonnx.transformation.expose_intermediate import ExposeIntermediateTensorsPatternList
from qonnx.transformation.infer_shapes import InferShapes
from qonnx.transformation.insert_topk import InsertTopK
from qonnx.transformation.lower_convs_to_matmul import LowerConvsToMatMul

HEAD = '<ir_version: 8, opset_import: ["" : 13]> '
IMAGES = """g (float[1, 2, 3, 4] x) => (float[1, 24] y)
    <float[2, 2, 1, 1] w = {1, -2, 3, 4}, float[1] b = {0.5}> {
    [conv] c = Conv<kernel_shape = [1, 1], strides = [1, 1], dilations = [1, 1], group = 1,
                    pads = [0, 0, 0, 0]>(x, w)
    [shift] s = Sub(c, b)  [flatten] y = Flatten(s) }"""


@pytest.fixture
def model(oc):
    return oc.ModelWrapper.parse(HEAD + IMAGES).transform(oc.passes.InferShapes())


def of_qonnx(edit):
    """A qonnx transformation that edits a model once."""

    def apply(self, model):
        edit(model)
        return model, False

    return type(edit.__name__, (Transformation,), {"apply": apply})()


def operators(model):
    return [node.op_type for node in model.graph.node]


def test_it_runs_among_our_steps(oc, model):
    steps = "qonnx", LowerConvsToMatMul(), oc.passes.ConvertSubToAdd(), InferShapes(), InferShapes()
    result = model.transform(*steps, require_verified=True)
    assert operators(result) == ["Transpose", "MatMul", "Transpose", "Add", "Flatten"]
    names = [each["name"] for each in result.report["passes"]]
    assert names[-2:] == ["qonnx_InferShapes", "qonnx_InferShapes_2"]
    assert operators(model) == ["Conv", "Sub", "Flatten"]


def test_it_gets_a_real_wrapper_until_it_is_done_and_is_cleaned_up_after(model):
    class Thrice(Transformation):
        calls = 0

        def apply(self, model):
            assert type(model) is ModelWrapper
            self.calls += 1
            model.set_initializer(f"unused_{self.calls}", np.ones(1, "f"))
            return model, self.calls < 3

    result = model.transform(thrice := Thrice(), require_verified=True)
    assert thrice.calls == 3
    assert {each.name for each in result.graph.initializer} == {"w", "b"}


def test_a_pipeline_can_repeat_it(oc, model):
    text = oc.Pipeline("passes: [{repeat: [ConvertSubToAdd, ConvertDivToMul, noop]}]")

    def noop(model):
        pass

    assert model.transform(text, known_passes=[of_qonnx(noop)]).report["notes"] == []


def test_annotations_metadata_and_names_survive(model):
    model.set_tensor_datatype("w", "INT4")
    model.set_tensor_layout("x", "NCHW")
    model.set_tensor_sparsity("w", {"dw": {"kernel_shape": [1, 1]}})
    model.set_metadata_prop("ours", "1")

    def annotate(model):
        assert model.get_tensor_datatype("w") == DataType["INT4"]
        model.set_metadata_prop("theirs", model.get_metadata_prop("ours") + "2")
        model.set_tensor_layout("y", ["N", "C"])

    result = model.transform(of_qonnx(annotate), require_verified=True)
    assert result.get_tensor_datatype("w") == "INT4"
    assert [result.get_tensor_layout(name) for name in "xy"] == [list("NCHW"), list("NC")]
    assert result.get_tensor_sparsity("w") == {"dw": {"kernel_shape": [1, 1]}}
    assert [result.get_metadata_prop(key) for key in ("ours", "theirs")] == ["1", "12"]
    assert [node.name for node in result.graph.node] == ["conv", "shift", "flatten"]
    assert result.get_all_tensor_names() == model.get_all_tensor_names()


@pytest.mark.parametrize(
    ("make", "input_shape", "output_shapes"),
    [
        (general.GiveRandomTensorNames, [1, 2, 3, 4], [[1, 24]]),
        (lambda: ChangeBatchSize(3), [3, 2, 3, 4], [[3, 24]]),
        (lambda: ConvertToChannelsLastAndClean(True), [1, 3, 4, 2], [[1, 24]]),
        (lambda: InsertTopK(k=2), [1, 2, 3, 4], [[1, 2]]),
        (
            lambda: ExposeIntermediateTensorsPatternList(["c"]),
            [1, 2, 3, 4],
            [[1, 24], [1, 2, 3, 4]],
        ),
    ],
)
def test_changes_of_the_interface_are_followed(model, rng, make, input_shape, output_shapes):
    alone = model.transform(make(), require_verified=True)
    data = {"x": rng.normal(size=[input_shape[0], 2, 3, 4]).astype("f")}
    among = model.transform(make(), "qonnx", InferShapes(), require_verified=True, data=data)
    for result in (alone, among):
        assert result.get_tensor_shape(result.get_first_global_in()) == input_shape
        assert [result.get_tensor_shape(y.name) for y in result.graph.output] == output_shapes


def test_new_axes_are_followed(oc):
    text = "g (float[1, 2, 3] x) => (float[1, 2, 3] y) <float[1] a = {2}> { y = Mul(x, a) }"
    result = oc.ModelWrapper.parse(HEAD + text).transform(
        Change3DTo4DTensors(), require_verified=True
    )
    assert result.get_tensor_shape("y") == [1, 2, 3, 1]
    assert "input 'x' float[1,2,3,1] in place of float[1,2,3]" in result.report["notes"][0]


def other_weights(model):
    model.set_initializer("w", model.get_initializer("w") * np.float32(1.01))


def other_operator(model):
    model.graph.node[1].op_type = "Add"


def ranks_other_scores(model):
    other_operator(model)
    model.set_initializer("b", np.arange(4, dtype="f") * 9)
    model.model = model.transform(InsertTopK(k=2)).model


def mixes_the_batch(model):
    model.graph.node[1].CopyFrom(onnx.helper.make_node("Softmax", ["c"], ["s"], axis=0))
    model.model = model.transform(ChangeBatchSize(3)).model


def false_datatype(model):
    model.set_tensor_datatype("s", DataType["INT8"])


def no_output(model):
    model.graph.output.pop()


@pytest.mark.parametrize(
    "edit",
    [other_weights, other_operator, ranks_other_scores, mixes_the_batch, false_datatype, no_output],
)
def test_a_wrong_one_is_named(oc, model, edit):
    steps = InferShapes(), of_qonnx(edit), general.GiveRandomTensorNames()
    with pytest.raises(oc.VerificationError, match=f"mismatch: after pass {edit.__name__}, "):
        model.transform(*steps)


def test_outputs_that_swap_places_are_no_renaming(oc):
    def swap(model):
        model.graph.output.reverse()

    text = "g (float[2] x) => (float[2] y, float[2] z) { y = Neg(x)  z = Abs(x) }"
    with pytest.raises(
        oc.VerificationError, match="after pass swap, .* 'z' in place of output 'y'"
    ):
        oc.ModelWrapper.parse(HEAD + text).transform(of_qonnx(swap))


def test_a_fault_that_the_outputs_hide_is_not_verified(oc):
    def other_bound(model):
        model.set_initializer("top", np.array(2e4, "f"))

    text = "g (float[2] x) => (float[2] y) <float top = {1e4}> { c = Min(x, top)  y = Neg(c) }"
    with pytest.raises(oc.VerificationError, match="after pass other_bound, "):
        oc.ModelWrapper.parse(HEAD + text).transform(of_qonnx(other_bound), require_verified=True)


def test_a_false_datatype_counts_only_if_it_is_new_and_stays(oc, model):
    def mend(model):
        model.set_tensor_datatype("s", DataType["FLOAT32"])

    def stale(model):
        model.set_initializer("w", model.get_initializer("w") / np.float32(2))
        model.graph.node.insert(0, onnx.helper.make_node("Add", ["x", "x"], ["twice"]))
        model.graph.node[1].input[0] = "twice"

    model.set_tensor_datatype("w", "INT4")
    model.transform(of_qonnx(false_datatype), of_qonnx(mend), require_verified=True)
    with pytest.raises(oc.VerificationError, match="after pass stale, 'w' is annotated as INT4"):
        model.transform(of_qonnx(false_datatype), of_qonnx(stale), of_qonnx(mend))
    model.set_tensor_datatype("s", "INT8")
    model.transform(general.GiveRandomTensorNames(), require_verified=True)


def test_nodes_for_hardware_are_not_verified(oc, model):
    def to_hardware(model):
        model.graph.node[1].domain = "finn.custom_op.fpgadataflow"
        model.set_tensor_datatype("s", DataType["BINARY"])

    def fold(model):
        model.graph.node[1].attribute.append(onnx.helper.make_attribute("PE", 2))

    for edit in (to_hardware, fold):
        message = f"after pass {edit.__name__}, Sub node 'shift' is new or changed"
        with pytest.warns(oc.NotVerifiedWarning, match=message):
            model = model.transform(of_qonnx(edit))
    model.transform(general.GiveRandomTensorNames(), require_verified=True)


def test_faults_of_a_transformation_come_through(oc, model):
    def dangling(model):
        model.graph.node[1].input[1] = "nothing"

    def raises(model):
        raise KeyError("mine")

    with pytest.raises(oc.ModelError, match="dangling: .*nothing"):
        model.transform(of_qonnx(dangling))
    with pytest.raises(KeyError, match="mine"):
        model.transform(of_qonnx(raises))
    with pytest.raises(oc.UsageError, match="no instance of a pass"):
        model.transform(InferShapes)


def test_private_weights_stay_private_and_are_not_overwritten(oc, model, tmp_path):
    proto = ModelWrapper(model.to_onnx())
    proto.set_initializer("w", proto.get_initializer("w"))
    options = {"save_as_external_data": True, "location": "weights", "size_threshold": 0}
    onnx.save(proto.model, path := str(tmp_path / "in.onnx"), **options)
    os.chmod(path, 0o600)
    result = oc.ModelWrapper(path).transform(general.GiveRandomTensorNames(), InferShapes())
    result.save(tmp_path / "out.onnx")
    assert (tmp_path / "out.onnx").stat().st_mode & 0o077 == 0
    with pytest.raises(oc.UsageError, match="holds the external data"):
        result.save(tmp_path / "weights")


def test_qonnx_is_not_imported_unasked(oc):
    script = f"""import sys, onnxclean
onnxclean.ModelWrapper.parse({HEAD + IMAGES!r}).transform("qonnx")
print([name for name in ("qonnx", "onnx") if name in sys.modules])"""
    site = os.path.dirname(os.path.dirname(oc.__file__))
    assert run(sys.executable, "-c", script, env=os.environ | {"PYTHONPATH": site}) == "[]\n"


def test_our_steps_run_in_qonnx_and_as_a_build_step(oc, model, rng):
    theirs = ModelWrapper(model.to_onnx())
    theirs.set_tensor_datatype("w", DataType["INT4"])
    theirs.set_metadata_prop("key", "value")
    step = oc.AsQonnx(oc.passes.LowerConvsToMatMul(), name="step_lower", require_verified=True)
    x = {"x": rng.normal(size=[1, 2, 3, 4]).astype("f")}
    for result in (theirs.transform(step), step(theirs, object())):
        assert type(result) is ModelWrapper
        assert (
            result.get_tensor_datatype(result.get_nodes_by_op_type("MatMul")[0].input[1]) == "INT4"
        )
        assert result.get_metadata_prop("key") == "value"
        np.testing.assert_allclose(execute_onnx(result, x)["y"], model.execute(x)["y"], atol=1e-5)
    assert (step.__name__, step.report["verification"]["verdict"]) == ("step_lower", "verified")
    assert operators(theirs) == ["Conv", "Sub", "Flatten"]
    with pytest.raises(oc.VerificationError):
        theirs.transform(oc.AsQonnx(oc.Rule("oops", "y = Sub(a, b)", "y = Add(a, b)")))


def test_questions_have_the_answers_of_qonnx(oc, model):
    theirs = ModelWrapper(model.to_onnx())
    theirs.graph.node[1].domain = "qonnx.custom_op.general"
    theirs.graph.node[1].op_type = "BipolarQuant"
    theirs.set_opset_import("qonnx.custom_op.general", 1)

    def answers(m):
        def names(nodes):
            return [node.name for node in nodes]

        return [
            m.get_first_global_in(),
            m.get_first_global_out(),
            sorted(m.get_all_tensor_names()),
            m.get_opset_imports(),
            m.check_all_tensor_shapes_specified(),
            [m.get_tensor_fanout(name) for name in ("x", "y", "absent")],
            [m.get_tensor_valueinfo(name) for name in ("c", "w", "absent")],
            m.get_node_index(m.get_node_from_name("flatten")),
            names(m.get_finn_nodes()),
            names(m.get_non_finn_nodes()),
            names(m.find_upstream("y", lambda node: node.name == "shift")),
            [names(m.find_upstream("y", lambda _: False, keeps)) for keeps in (False, True)],
        ]

    assert answers(oc.ModelWrapper(theirs.model)) == answers(theirs)


def test_an_analysis_of_qonnx_runs(model):
    assert model.analysis(is_linear) == {"is_linear": True}


def test_notes_tell_of_the_smallest_and_of_a_narrowed_input(model):
    def narrow(wrapper):
        wrapper.set_tensor_datatype("x", DataType["UINT8"])

    notes = "\n".join(model.transform(of_qonnx(narrow), InsertTopK(2, largest=0)).report["notes"])
    assert "annotates input 'x' as UINT8" in notes
    assert "the indices of its 2 smallest" in notes
