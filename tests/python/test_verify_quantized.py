"""Verification of quantized networks: sound rewrites pass, and damage to any layer does not."""

import copy
import re

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

QONNX = "qonnx.custom_op.general"
LOWERING = ["ExtractBiasFromConv", "BatchNormToAffine", "GemmToMatMul", "LowerConvsToMatMul"]
REWRITES = {
    "lowering": LOWERING,
    "channels-last": ["BatchNormToAffine", "ConvertToChannelsLast"],
    "qcdq": [*LOWERING, "QuantToQCDQ"],
    "extraction": ["ExtractQuantScaleZeroPt", "ConvertDivToMul", *LOWERING],
    "4-d": ["Change3DTo4DTensors", *LOWERING],
    "batch": ["ChangeBatchSize:bsize=3", *LOWERING],
}


class Network:
    """Sums of few, coarse products under a scale that no float holds, so many lie on a tie."""

    def __init__(self, rng, sizes):
        self.rng, self.nodes, self.constants = rng, [], []
        ones = [1] * len(sizes)
        x = self.quant("x", 0.3, 4)
        for _ in range(2):
            weights = self.quant(self.constant(rng.normal(0, 0.12, [4, 4, *(3 * n for n in ones)])))
            conv = self.add("Conv", x, weights, self.constant([0.06] * 4), pads=2 * ones)
            moments = map(self.constant, ([1] * 4, [0.3] * 4, [0.09] * 4, [1] * 4))
            normal = self.add("BatchNormalization", conv, *moments, epsilon=0.0)
            x = self.quant(self.add("Add", normal, x), 0.3, 4)
        weights = self.quant(self.constant(rng.normal(0, 0.2, [8, 4 * np.prod(sizes)])))
        y = self.add("Gemm", self.add("Flatten", x), weights, transB=1)
        ends = [("x", [1, 4, *sizes]), (y, [1, 8])]
        ends = [[helper.make_tensor_value_info(n, TensorProto.FLOAT, shape)] for n, shape in ends]
        self.model = helper.make_model(
            helper.make_graph(self.nodes, "g", *ends, self.constants),
            opset_imports=[helper.make_opsetid("", 13), helper.make_opsetid(QONNX, 1)],
            ir_version=8,
        )

    def constant(self, numbers):
        name = f"k{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.array(numbers, np.float32), name))
        return name

    def add(self, op_type, *inputs, **attributes):
        name = f"v{len(self.nodes)}"
        self.nodes.append(helper.make_node(op_type, inputs, [name], **attributes))
        return name

    def quant(self, x, scale=0.1, bits=3):
        parameters = map(self.constant, (scale, 0, bits))
        return self.add("Quant", x, *parameters, domain=QONNX, signed=1, narrow=0)


@pytest.fixture
def rewrite(onnxclean, tmp_path, rng):
    """Returns both paths, and the report."""

    def run(passes, sizes):
        source, target = tmp_path / "in.onnx", tmp_path / "out.onnx"
        onnx.save(Network(rng, sizes).model, source)
        done = onnxclean(source, target, "--require-verified", *(f"--pass={p}" for p in passes))
        return source, target, done.stdout + done.stderr

    return run


@pytest.mark.parametrize("sizes", [[48], [6, 8]], ids=["1-d", "2-d"])
@pytest.mark.parametrize("name", REWRITES)
def test_a_sound_rewrite_is_verified(rewrite, name, sizes):
    *_, report = rewrite(REWRITES[name], sizes)
    assert re.search(r"^verified: .* rewrites checked", report, re.MULTILINE), report


def test_steps_really_flip_in_a_plain_run(rewrite, onnxclean, tmp_path, rng):
    *paths, _ = rewrite(REWRITES["lowering"], [6, 8])
    np.save(tmp_path / "x.npy", rng.normal(size=[1, 4, 6, 8]).astype(np.float32))
    for path in paths:
        onnxclean("run", path, tmp_path / "x.npy", "--out", tmp_path / path.stem)
    before, after = (np.load(next((tmp_path / path.stem).iterdir())) for path in paths)
    assert np.abs(before - after).max() > 0.01


def edit_input(index, change):
    def damage(model, node):
        (tensor,) = (t for t in model.graph.initializer if t.name == node.input[index])
        tensor.CopyFrom(numpy_helper.from_array(change(numpy_helper.to_array(tensor)), tensor.name))

    return damage


def set_attribute(name, value):
    def damage(_, node):
        kept = [attribute for attribute in node.attribute if attribute.name != name]
        node.ClearField("attribute")
        node.attribute.extend([*kept, helper.make_attribute(name, value)])

    return damage


TO_ANY = [edit_input(1, lambda s: s * np.float32(1.01)), set_attribute("rounding_mode", "FLOOR")]
TO_WEIGHTS = [edit_input(0, lambda w: np.roll(w, 1, 0))]
TO_ACTIVATIONS = [set_attribute("rounding_mode", "HALF_UP"), set_attribute("narrow", 1)]


@pytest.mark.parametrize("name", ["lowering", "channels-last"])
def test_damage_to_any_quantizer_is_never_verified(rewrite, oc, name):
    source, target, _ = rewrite(REWRITES[name], [6, 8])
    assert oc.ModelWrapper(source).verify(oc.ModelWrapper(target))
    sound = onnx.load(target)
    stored = {tensor.name for tensor in sound.graph.initializer}
    places = [i for i, node in enumerate(sound.graph.node) if node.op_type == "Quant"]
    assert len(places) == 6
    for place in places:
        is_weight = sound.graph.node[place].input[0] in stored
        for damage in TO_ANY + (TO_WEIGHTS if is_weight else TO_ACTIVATIONS):
            model = copy.deepcopy(sound)
            damage(model, model.graph.node[place])
            onnx.save(model, target)
            assert not oc.ModelWrapper(source).verify(oc.ModelWrapper(target)), (place, damage)
