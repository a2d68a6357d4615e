"""The lowerings of attention, sampling, Fourier transforms and integer layers, in onnxruntime."""

import numpy as np
import pytest
from differential import run_onnxruntime, run_reference
from lowered import Stored, assert_agree, node_model, operators_of, rewrite


@pytest.fixture
def lowers(onnxclean, tmp_path):
    def check(op_type, opset, inputs, attributes=None, judge=run_onnxruntime, **options):
        model, feed = node_model(op_type, opset, inputs, attributes, **options)
        model.ir_version = 11
        result = rewrite(onnxclean, tmp_path, f"LowerOperators: {{operators: [{op_type}]}}", model)
        assert op_type not in operators_of(result)
        assert_agree(result, model, feed, judge)
        return result

    return check


@pytest.fixture
def floats(rng):
    return lambda *shape: rng.normal(size=shape).astype(np.float32)


# Among the masked scores of stage 2, onnxruntime has the lowest float where ONNX has -inf.
@pytest.mark.parametrize(("stage", "is_boolean"), [(0, True), (1, False), (2, False), (3, True)])
def test_attention_with_a_cache(lowers, floats, stage, is_boolean):
    mask = floats(3, 5) > -0.5 if is_boolean else floats(2, 1, 3, 5)
    mask[..., 0] = 1
    inputs = [floats(2, 3, 8), floats(2, 3, 4), floats(2, 3, 6), mask]
    inputs += [floats(2, 2, 2, 2), floats(2, 2, 2, 3)]
    attributes = {"q_num_heads": 4, "kv_num_heads": 2, "softcap": 2.0}
    attributes |= {"qk_matmul_output_mode": stage, "is_causal": stage % 2}
    lowers("Attention", 23, inputs, attributes, outputs=4)


@pytest.mark.parametrize("is_causal", [0, 1])
def test_attention_with_an_outer_cache(lowers, floats, is_causal):
    inputs = [floats(2, 2, 2, 4), floats(2, 1, 5, 4), floats(2, 1, 5, 4), None, None, None]
    lowers("Attention", 24, [*inputs, Stored([5, 3])], {"is_causal": is_causal, "scale": 0.3})


def test_attention_of_a_query_that_sees_no_key(lowers, floats):
    mask = np.array([[True, False, True], [False, False, False]])
    lowers("Attention", 23, [floats(1, 2, 2, 4), floats(1, 2, 3, 4), floats(1, 2, 3, 4), mask])


@pytest.mark.parametrize("interleaved", [0, 1])
def test_rotary_embedding(lowers, floats, interleaved):
    attributes = {"interleaved": interleaved, "num_heads": 2, "rotary_embedding_dim": 4}
    lowers("RotaryEmbedding", 23, [floats(2, 3, 12), floats(2, 3, 2), floats(2, 3, 2)], attributes)
    inputs = [floats(1, 2, 3, 4), floats(5, 2), floats(5, 2), Stored([[4, 0, 2]])]
    lowers("RotaryEmbedding", 23, inputs, {"interleaved": interleaved})


@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
@pytest.mark.parametrize("padding", ["zeros", "border", "reflection"])
@pytest.mark.parametrize("aligns", [0, 1])
def test_grid_sample(lowers, floats, mode, padding, aligns):
    attributes = {"mode": mode, "padding_mode": padding, "align_corners": aligns}
    inputs = [floats(2, 3, 4, 5), 2 * floats(2, 3, 6, 2)]
    lowers("GridSample", 20, inputs, attributes, free=[0, 2] if aligns else [])


def test_grid_sample_of_a_volume(lowers, floats):
    lowers("GridSample", 20, [floats(1, 2, 3, 4, 5), floats(1, 2, 3, 2, 3)])


@pytest.mark.parametrize(("size", "aligns"), [([2, 1, 3, 4], 0), ([2, 1, 2, 3, 4], 1)])
def test_affine_grid(lowers, floats, size, aligns):
    theta = floats(2, len(size) - 2, len(size) - 1)
    lowers("AffineGrid", 20, [theta, Stored(size)], {"align_corners": aligns})


def test_deform_conv(lowers, floats):
    inputs = [floats(2, 4, 5, 4), floats(6, 2, 2, 3), floats(2, 24, 3, 2), floats(6)]
    attributes = {"group": 2, "offset_group": 2, "strides": [2, 1], "pads": [1, 1, 0, 1]}
    attributes["dilations"] = [1, 2]
    lowers("DeformConv", 19, [*inputs, floats(2, 12, 3, 2)], attributes)


@pytest.mark.parametrize("length", [None, 4, 9])
@pytest.mark.parametrize(
    ("parts", "inverse", "onesided"), [(1, 0, 0), (1, 0, 1), (2, 0, 0), (2, 1, 0), (2, 1, 1)]
)
def test_dft(lowers, floats, length, parts, inverse, onesided):
    inputs = [floats(2, 6, 3, parts), length and Stored(length), Stored(1)]
    lowers("DFT", 20, inputs, {"inverse": inverse, "onesided": onesided}, run_reference, free=[0])


def test_stft(lowers, floats):
    lowers("STFT", 17, [floats(2, 30, 1), Stored(4), floats(10)])
    lowers("STFT", 17, [floats(2, 30, 2), Stored(3), None, Stored(8)], {"onesided": 0})


def codes(rng, *shape, low=0):
    return rng.integers(low, 256, size=shape).astype(np.uint8)


def test_sums_past_the_bits_of_a_float(lowers, rng):
    inputs = [codes(rng, 2, 3, 700, low=240), codes(rng, 700, 4, low=240)]
    assert "Slice" in operators_of(lowers("MatMulInteger", 13, inputs))
    inputs = [codes(rng, 1, 80, 4, 4, low=240), codes(rng, 4, 40, 3, 3, low=240), np.uint8(3)]
    attributes = {"group": 2, "pads": [1, 0, 1, 1]}
    assert "Slice" in operators_of(lowers("ConvInteger", 13, inputs, attributes))


def test_matmul_integer_with_zero_points(lowers, rng):
    # With uint8 times int8, onnxruntime's sums saturate on some processors.
    inputs = [codes(rng, 3, 5), codes(rng, 5, 4), codes(rng, 1)]
    lowers("MatMulInteger", 10, [*inputs, codes(rng, 4)])


def test_qlinear_layers_with_a_scale_for_each_channel(lowers, rng):
    scales, zeros = Stored([0.01, 0.02, 0.005], np.float32), Stored([0, 0, 0], np.int8)
    given = [Stored(0.02, np.float32), Stored(120, np.uint8)]
    wanted = [Stored(0.1, np.float32), Stored(100, np.uint8)]
    w = Stored(rng.integers(-60, 60, size=(3, 2, 3, 3)), np.int8)
    inputs = [codes(rng, 1, 2, 5, 5), *given, w, scales, zeros, *wanted]
    lowers("QLinearConv", 13, [*inputs, Stored([900, -70, 0], np.int32)], {"pads": [1] * 4})
    w = Stored(rng.integers(-60, 60, size=(6, 3)), np.int8)
    lowers("QLinearMatMul", 13, [codes(rng, 2, 4, 6), *given, w, scales, zeros, *wanted])


@pytest.mark.parametrize(("factor", "shift"), [(1, 0), (1, 9), (1, -9), (0, 0)])
def test_dynamic_quantization(lowers, floats, factor, shift):
    lowers("DynamicQuantizeLinear", 11, [floats(3, 7) * factor + shift], outputs=3, free=[0])


def test_blocks(lowers, floats, rng):
    grid = [np.abs(floats(2, 3)) / 50, codes(rng, 2, 3)]
    lowers("QuantizeLinear", 21, [floats(2, 5), *grid], {"block_size": 2})
    lowers("DequantizeLinear", 21, [codes(rng, 2, 5), *grid], {"block_size": 2})


@pytest.mark.parametrize("size", [1, 2, 3])
def test_det(lowers, floats, size):
    lowers("Det", 11, [floats(2, size, size)], free=[0])


@pytest.mark.parametrize("reduction", ["none", "sum", "mean"])
def test_losses(lowers, floats, reduction):
    scores, labels = floats(2, 4, 3), Stored([[0, 3, 1], [2, 1, 3]])
    lowers("SoftmaxCrossEntropyLoss", 13, [scores, labels], {"reduction": reduction}, outputs=2)
    inputs = [scores, Stored([[0, -9, 1], [2, 1, -9]]), np.abs(floats(4))]
    lowers("NegativeLogLikelihoodLoss", 13, inputs, {"reduction": reduction, "ignore_index": -9})


def test_preparation_of_features(lowers):
    x, ml = np.array([[1, np.nan, 3], [np.nan, 0, 3]], np.float32), {"domain": "ai.onnx.ml"}
    lowers("Imputer", 1, [x], {"imputed_value_floats": [7.0], "replaced_value_float": np.nan}, **ml)
    attributes = {"imputed_value_floats": [7.0, 8.0, 9.0], "replaced_value_float": 3.0}
    lowers("Imputer", 1, [x], attributes, **ml)
    lowers("OneHotEncoder", 1, [np.array([[4, 2], [0, 7]])], {"cats_int64s": [7, 2, 4]}, **ml)
    lowers("ArrayFeatureExtractor", 1, [x[0], Stored([[2], [0]])], **ml)
