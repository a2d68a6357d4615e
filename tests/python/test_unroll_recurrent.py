"""The unrolled forms of GRU, LSTM and RNN against onnxruntime's own layers."""

import numpy as np
import pytest
from differential import run_onnxruntime
from lowered import Stored, assert_agree, node_model, operators_of, rewrite

GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
SIMPLE = {"Slice", "Reshape", "Gemm", "Sigmoid", "Tanh", "Add", "Sub", "Mul", "Concat"}
STEPS, BATCH, DEPTH, SIZE = 3, 4, 2, 5
X, BIAS, LENGTHS, HIDDEN, MEMORY = 0, 3, 4, 5, 6


def full_inputs(rng, op_type, direction="forward"):
    """Every input but sequence_lens."""
    ways = 2 if direction == "bidirectional" else 1
    width = GATES[op_type] * SIZE
    state = (ways, BATCH, SIZE)
    shapes = [(STEPS, BATCH, DEPTH), (ways, width, DEPTH), (ways, width, SIZE), (ways, 2 * width)]
    shapes += [None, state, state, (ways, 3 * SIZE)] if op_type == "LSTM" else [None, state]
    return [shape and (0.6 * rng.normal(size=shape)).astype("f") for shape in shapes]


def layer(op_type, opset, inputs, attributes, free=()):
    outputs = 3 if op_type == "LSTM" else 2
    attributes = {"hidden_size": SIZE, **attributes}
    return node_model(op_type, opset, inputs, attributes, outputs=outputs, free=free)


@pytest.fixture
def check(onnxclean, tmp_path):
    def unroll_and_compare(model, feed, judge=run_onnxruntime, also=()):
        result = rewrite(onnxclean, tmp_path, "UnrollRecurrent", model)
        assert operators_of(result) <= SIMPLE | set(also)
        assert_agree(result, model, feed, judge)

    return unroll_and_compare


@pytest.mark.parametrize("op_type", GATES)
@pytest.mark.parametrize(
    ("direction", "opset"), [("forward", 7), ("reverse", 13), ("bidirectional", 22)]
)
class TestDirections:
    def test_with_every_input(self, check, rng, op_type, direction, opset):
        inputs = full_inputs(rng, op_type, direction)
        check(*layer(op_type, opset, inputs, {"direction": direction}))

    def test_with_stored_weights_and_any_batch(self, check, rng, op_type, direction, opset):
        x, weights, recurrence, *_ = full_inputs(rng, op_type, direction)
        inputs = [x, Stored(weights), Stored(recurrence)]
        check(*layer(op_type, opset, inputs, {"direction": direction}, free=[1]))

    def test_short_sequences_ignore_their_padding(self, check, rng, op_type, direction, opset):
        inputs = full_inputs(rng, op_type, direction)
        inputs[X][1:, 2] = np.nan
        inputs[BIAS] = Stored(inputs[BIAS])
        inputs[LENGTHS] = Stored([2, 3, 1, 1], np.int32)
        check(*layer(op_type, opset, inputs, {"direction": direction}))


ALPHAS = {"activation_alpha": [0.3, 0.8], "activation_beta": [0.4, 0.6]}


@pytest.mark.parametrize(
    ("op_type", "opset", "attributes", "also"),
    [
        ("GRU", 9, {"linear_before_reset": 1}, []),
        ("GRU", 14, {"linear_before_reset": 1, "clip": 0.4}, ["Clip"]),
        ("GRU", 14, {"activations": ["HardSigmoid", "ScaledTanh"], **ALPHAS}, ["HardSigmoid"]),
        ("LSTM", 9, {"clip": 0.4}, ["Clip"]),
        ("LSTM", 14, {"input_forget": 1}, []),
        (
            "LSTM",
            14,
            {"activations": ["Softsign", "Relu", "Affine"], **ALPHAS},
            ["Softsign", "Relu"],
        ),
        ("RNN", 14, {"activations": ["ThresholdedRelu"], **ALPHAS}, ["Less", "Where"]),
        (
            "RNN",
            11,
            {"activations": ["Elu", "LeakyRelu"], "direction": "bidirectional", **ALPHAS},
            ["Elu", "LeakyRelu"],
        ),
    ],
)
def test_attributes(check, rng, op_type, opset, attributes, also):
    inputs = full_inputs(rng, op_type, attributes.get("direction"))
    check(*layer(op_type, opset, inputs, attributes), also=also)


@pytest.mark.parametrize("op_type", GATES)
def test_batch_first(check, rng, op_type):
    """onnxruntime lacks this layout, so it runs the other one on transposed tensors."""
    attributes = {"direction": "bidirectional"}
    inputs = full_inputs(rng, op_type, "bidirectional")
    sequence, *states = run_onnxruntime(*layer(op_type, 14, inputs, attributes))
    want = [sequence.transpose(2, 0, 1, 3), *(state.swapaxes(0, 1) for state in states)]
    swapped = [x.swapaxes(0, 1) if i in (X, HIDDEN, MEMORY) else x for i, x in enumerate(inputs)]
    check(*layer(op_type, 14, swapped, {**attributes, "layout": 1}), judge=lambda *_: want)
