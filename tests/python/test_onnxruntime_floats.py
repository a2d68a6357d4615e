"""onnxruntime's float operators, form by form: run and lowered, against its own results."""

import re

import numpy as np
import onnx
import pytest
from differential import run_onnxruntime
from onnx import helper

LOWEST = -3.4028234663852886e38


def ints(*rows):
    return np.array(rows, np.int32)


def longs(*rows):
    return np.array(rows, np.int64)


def case(operator, *inputs, outputs="y", **attributes):
    """An input is an array, None, or the shape of random floats. `_` omits an output."""
    return operator, inputs, outputs.split(), attributes


def attention(mask=None, past=None, bias=None, **attributes):
    outputs = "y present" if past else "y"
    operands = (2, 3, 6), (6, 24), (24,), mask, past, bias
    return case("Attention", *operands, outputs=outputs, num_heads=2, **attributes)


def multi_head(bias=None, mask=None, added=None, past=None, queries=3, **attributes):
    pasts = [(2, 2, past, 4), (2, 2, past, 4)] if past is not None else []
    operands = (2, queries, 8), (2, 4, 8), (2, 4, 8), bias, mask, added, *pasts
    outputs = "y k v" if pasts else "y"
    return case("MultiHeadAttention", *operands, outputs=outputs, num_heads=2, **attributes)


def grouped(tokens, past, lengths, total, *rest, packed=False, **attributes):
    batch = len(lengths)
    parts = [(batch, tokens, 64), (batch, tokens, 32), (batch, tokens, 32)]
    parts = [(batch, tokens, 128), None, None] if packed else parts
    cache = None if past is None else (batch, 2, past, 16)
    operands = *parts, cache, cache, ints(*lengths) - 1, np.array(total, np.int32), *rest
    attributes |= {"num_heads": 4, "kv_num_heads": 2}
    return case("GroupQueryAttention", *operands, outputs="y k v", **attributes)


def embedding(segments=None, mask=None, places=None, outputs="y lengths"):
    table = None if segments is None else (2, 8)
    operands = ints([1, 4, 2], [0, 3, 3]), segments, (5, 8), (6, 8), table, (8,), (8,), mask, places
    return case("EmbedLayerNormalization", *operands, outputs=outputs, epsilon=0.01)


def gemm(activation, **parameters):
    attributes = {f"activation_{name}": value for name, value in parameters.items()}
    return case("FusedGemm", (3, 4), (4, 5), (5,), activation=activation, **attributes)


def conv(activation, *parameters):
    listed = {"activation_params": parameters} if parameters else {}
    return case("FusedConv", (1, 2, 5, 5), (3, 2, 3, 3), (3,), activation=activation, **listed)


X, VECTOR, IMAGE, TABLES = (2, 3, 8), (8,), (2, 3, 5, 6), ((12, 8), (12, 8))
PLACES = longs([3, 0, 5], [1, 2, 7])
LEFT_PADDED = ints([0, 0, 1], [0, 0, 0])
COVERED = {
    "gelu": case("Gelu", X),
    "bias gelu": case("BiasGelu", X, VECTOR),
    "fast gelu": case("FastGelu", X),
    "fast gelu with a bias": case("FastGelu", X, VECTOR),
    "quick gelu": case("QuickGelu", X),
    "quick gelu with alpha": case("QuickGelu", X, alpha=0.5),
    "layer norm": case(".LayerNormalization", X, VECTOR),
    "layer norm in full": case(
        ".LayerNormalization", X, (3, 8), (3, 8), outputs="y mean inverse", axis=1, epsilon=0.1
    ),
    "simplified norm": case(".SimplifiedLayerNormalization", X, VECTOR),
    "simplified norm in full": case(
        ".SimplifiedLayerNormalization", X, (3, 8), outputs="y inverse", axis=-2, epsilon=0.1
    ),
    "skip norm": case("SkipLayerNormalization", X, X, VECTOR),
    "skip norm of a matrix": case("SkipLayerNormalization", (3, 8), (3, 8), VECTOR, VECTOR),
    "skip norm with a shared skip": case("SkipLayerNormalization", X, (3, 8), VECTOR, None, VECTOR),
    "skip norm with its sum": case(
        "SkipLayerNormalization", X, (1, 3, 8), *[VECTOR] * 3, outputs="y _ _ sum", epsilon=0.1
    ),
    "skip norm with statistics": case("SkipLayerNormalization", X, X, VECTOR, outputs="y m i"),
    "skip simplified": case("SkipSimplifiedLayerNormalization", X, X, VECTOR),
    "skip simplified with its sum": case(
        "SkipSimplifiedLayerNormalization", X, X, VECTOR, VECTOR, outputs="y _ _ sum", epsilon=0.1
    ),
    "skip simplified with statistics": case(
        "SkipSimplifiedLayerNormalization", X, X, VECTOR, outputs="y m i"
    ),
    "embedding": embedding(),
    "embedding with segments": embedding(ints([0, 1, 1], [1, 0, 0]), outputs="y lengths sum"),
    "embedding with a mask": embedding(mask=ints([1, 0, 1], [2, 1, 0])),
    "embedding with places": embedding(places=ints([5, 0, 2], [1, 1, 3])),
    "embedding with shared places": embedding(places=ints([5, 0, 2])),
    "matmul": case("FusedMatMul", X, (8, 4), alpha=0.5),
    "matmul transposed": case("FusedMatMul", (2, 8, 3), (4, 8), transA=1, transB=1),
    "matmul of vectors": case("FusedMatMul", VECTOR, VECTOR, transA=1, transB=1),
    "matmul batch a": case("FusedMatMul", (3, 2, 5, 4), (2, 5, 4, 6), transBatchA=1),
    "matmul batch b": case("FusedMatMul", (2, 5, 3, 4), (6, 2, 5, 4), transBatchB=1, transB=1),
    "matmul batches": case(
        "FusedMatMul", (4, 2, 3), (4, 2, 6), transBatchA=1, transA=1, transBatchB=1
    ),
    "transpose matmul": case("TransposeMatMul", X, (2, 4, 8), transB=1, alpha=2.0),
    "gemm in full": case(
        "FusedGemm",
        (4, 3),
        (5, 4),
        (3, 1),
        activation="Relu",
        transA=1,
        transB=1,
        alpha=0.5,
        beta=2.0,
    ),
    "gemm without a bias": case("FusedGemm", (3, 4), (4, 5), activation="Tanh"),
    **{f"gemm {name}": gemm(name) for name in ("Sigmoid", "Softplus", "Softsign")},
    **{f"gemm {name}": gemm(name, alpha=0.3) for name in ("Elu", "LeakyRelu", "ThresholdedRelu")},
    **{
        f"gemm {name}": gemm(name, alpha=0.3, beta=0.6)
        for name in ("HardSigmoid", "ParametricSoftplus", "ScaledTanh")
    },
    "gemm Selu": gemm("Selu", alpha=0.3, gamma=0.6),
    **{f"conv {name}": conv(name) for name in ("Relu", "Sigmoid", "Tanh")},
    "conv Clip": conv("Clip", -0.5, 1.0),
    "conv HardSigmoid": conv("HardSigmoid", 0.3, 0.6),
    "conv LeakyRelu": conv("LeakyRelu", 0.3),
    "conv with a skip": case(
        "FusedConv",
        (1, 2, 5, 5),
        (4, 1, 2, 2),
        None,
        (1, 4, 3, 2),
        activation="Relu",
        group=2,
        pads=[1, 0, 1, 0],
        strides=[2, 2],
        dilations=[2, 1],
        kernel_shape=[2, 2],
    ),
    "conv padded alike": case("FusedConv", (1, 2, 5), (3, 2, 2), auto_pad="SAME_LOWER"),
    "affine": case(".Affine", X, alpha=2.0, beta=0.5),
    "scale": case(".Scale", X, scale=3.0),
    "scaled tanh": case(".ScaledTanh", X, alpha=2.0, beta=0.5),
    "parametric softplus": case(".ParametricSoftplus", X, alpha=2.0, beta=0.5),
    "thresholded relu": case(".ThresholdedRelu", X, alpha=0.5),
    "image scaler": case(".ImageScaler", IMAGE, scale=0.5, bias=[1.0, 2.0, 3.0]),
    "crop": case(".Crop", IMAGE, border=[1, 2, 3, 0]),
    "crop to a size": case(".Crop", IMAGE, border=[1, 2, 0, 0], scale=[2, 4]),
    "dynamic slice": case(".DynamicSlice", X, longs(1, -2), longs(2, 100)),
    "dynamic slice of axes": case(".DynamicSlice", X, ints(1), ints(-2), ints(2)),
    "rotary": case("RotaryEmbedding", (2, 3, 32), PLACES, *TABLES),
    "rotary interleaved": case("RotaryEmbedding", (2, 3, 32), PLACES, *TABLES, interleaved=1),
    "rotary of heads": case("RotaryEmbedding", (2, 4, 3, 16), PLACES, *TABLES),
    "rotary from a place": case("RotaryEmbedding", (2, 3, 32), longs(4), *TABLES),
    "rotary in part": case(
        "RotaryEmbedding", (2, 3, 40), PLACES, *TABLES, num_heads=2, rotary_embedding_dim=16
    ),
    "rotary of heads in part": case(
        "RotaryEmbedding",
        (2, 2, 3, 20),
        longs(1),
        *TABLES,
        num_heads=2,
        rotary_embedding_dim=16,
        interleaved=1,
    ),
    "attention": attention(),
    "attention scaled": attention(scale=0.1),
    "attention of other widths": attention(qkv_hidden_sizes=[6, 6, 12]),
    "attention with ends": attention(ints(2, 0)),
    "attention with ends and starts": attention(ints(3, 2, 1, 0), mask_filter_value=-2.0),
    "attention with crossed bounds": attention(ints(1, 9, 2, -1), mask_filter_value=-2.0),
    "attention with a mask of keys": attention(ints([1, 2, 0], [-1, 0, 1]), mask_filter_value=-2.0),
    "attention wholly masked": attention(LEFT_PADDED, mask_filter_value=LOWEST),
    "attention with a narrow mask": attention(ints([0], [1]), mask_filter_value=LOWEST),
    "attention with a mask of pairs": attention(ints(*[np.eye(3), np.tri(3).T])),
    "attention with a bias": attention(ints(2, 1), bias=(1, 2, 3, 3)),
    "attention with a bias by row": attention(bias=(2, 1, 3, 3)),
    "attention causal": attention(unidirectional=1, mask_filter_value=-2.0),
    "attention causal and padded": attention(LEFT_PADDED, unidirectional=1, mask_filter_value=-2.0),
    "attention causal and wholly masked": attention(
        LEFT_PADDED, unidirectional=1, mask_filter_value=LOWEST
    ),
    "attention causal by pairs": attention(
        ints(*[1 - np.eye(3), np.tri(3).T]), unidirectional=1, mask_filter_value=-2.0
    ),
    "attention causal by pairs and wholly masked": attention(
        ints(*[np.zeros((3, 3)), 1 - np.tri(3)]), unidirectional=1, mask_filter_value=LOWEST
    ),
    "attention causal with a bias": attention(LEFT_PADDED, bias=(2, 2, 3, 3), unidirectional=1),
    "attention with a past": attention(ints(4, 5), (2, 2, 2, 2, 4), unidirectional=1),
    "attention with an empty past": attention(past=(2, 2, 2, 0, 4)),
    "multi-head": multi_head(),
    "multi-head with biases": multi_head((24,), added=(1, 2, 3, 4), scale=0.2),
    "multi-head with ends": multi_head(mask=ints(2, 0), mask_filter_value=-2.0),
    "multi-head with a mask of keys": multi_head(mask=ints([1, 0, 1, 0], [0, 0, 0, 1])),
    "multi-head with a mask of pairs": multi_head(mask=ints(*[np.eye(3, 4), np.tri(3, 4)])),
    "multi-head causal with fewer keys": multi_head(queries=6, unidirectional=1),
    "multi-head causal": multi_head(queries=4, unidirectional=1),
    "multi-head causal with more keys": multi_head(unidirectional=1),
    "multi-head causal with one query": multi_head(queries=1, unidirectional=1),
    "multi-head with a past": multi_head((24,), past=2, queries=4, unidirectional=1),
    "multi-head with a past and more keys": multi_head(past=2, unidirectional=1),
    "multi-head with an empty past": multi_head(past=0),
    "multi-head with a present": case("MultiHeadAttention", X, X, X, outputs="y k v", num_heads=2),
    "multi-head of wider values": case("MultiHeadAttention", X, X, (2, 3, 12), (28,), num_heads=2),
    "multi-head of heads": case(
        "MultiHeadAttention", X, (2, 2, 5, 4), (2, 2, 5, 4), (24,), num_heads=2
    ),
    "grouped prompt": grouped(3, None, [3, 3], 3),
    "grouped prompt with padding": grouped(4, 0, [4, 2], 4, *TABLES, do_rotary=1),
    "grouped prompt into a buffer": grouped(3, 8, [3], 3, packed=True, scale=0.1),
    "grouped step": grouped(1, 4, [5, 3], 5, *TABLES, do_rotary=1, packed=True),
    "grouped step in a buffer": grouped(
        1, 8, [5, 3], 5, *TABLES, do_rotary=1, rotary_interleaved=1
    ),
    "grouped further prompt": grouped(3, 4, [7], 7, *TABLES, do_rotary=1),
    "grouped with unused tables": grouped(3, 4, [7], 7, *TABLES),
    "grouped prompt with places": grouped(3, 0, [3, 3], 3, *TABLES, PLACES, do_rotary=1),
    "grouped step with places": grouped(1, 4, [5, 3], 5, *TABLES, longs([7], [2]), do_rotary=1),
    "grouped window": grouped(3, 4, [7], 7, local_window_size=2),
    "grouped window in a step": grouped(1, 4, [5, 3], 5, local_window_size=2),
    # What a padding token sees of a window differs between onnxruntime's kernels. This selects one.
    "grouped window with padding": grouped(5, 0, [5, 2], 5, local_window_size=2, softcap=3.0),
    "grouped both ways": grouped(3, 0, [3, 2], 3, causal=0),
    "grouped softcap and bias": grouped(3, 4, [7], 7, None, None, None, (1, 4, 3, 7), softcap=1.5),
    "grouped bias in a buffer": grouped(1, 8, [5, 3], 5, None, None, None, (2, 1, 1, 5)),
    "grouped sinks with padding": grouped(5, 0, [5, 2], 5, *[None] * 4, (4,), local_window_size=2),
    "grouped in part": case(
        "GroupQueryAttention",
        (1, 3, 96),
        None,
        None,
        None,
        None,
        ints(2),
        ints(3),
        *TABLES,
        outputs="y k v",
        num_heads=1,
        kv_num_heads=1,
        do_rotary=1,
    ),
    "grouped smooth": grouped(3, 4, [7], 7, smooth_softmax=1),
    "grouped sinks": grouped(3, 4, [7], 7, None, None, None, None, (4,), smooth_softmax=1),
}
IN_FLOAT16 = ["bias gelu", "simplified norm", "skip norm with its sum", "rotary", "grouped step"]
NOT_COVERED = {
    "rotary packed": case("RotaryEmbedding", (2, 3, 32), PLACES, *TABLES, is_packed_batching=1),
    "rotary scaled": case("RotaryEmbedding", (2, 3, 32), PLACES, *TABLES, scale=2.0),
    "attention rotary": attention(do_rotary=1),
    "attention with a square mask": attention(np.ones((2, 1, 4, 4), np.int32)),
    "attention of packed sequences": attention(ints(*range(8))),
    "multi-head packed": case("MultiHeadAttention", (2, 3, 2, 3, 4), num_heads=2),
    "multi-head with scores": case("MultiHeadAttention", X, X, X, outputs="y _ _ s", num_heads=2),
    "grouped sliding cache": grouped(1, 4, [5], 5, sliding_window_cache=1, local_window_size=2),
    "grouped with norms": grouped(1, 4, [5], 5, *[None] * 7, (16,), (16,)),
    "matmul of a batch and a vector": case("FusedMatMul", (2, 8, 3), VECTOR, transA=1),
    "gemm with another activation": gemm("Mish"),
}


def build(form, rng, opset, dtype=np.float32, batch=None):
    operator, inputs, outputs, attributes = form
    feeds = {
        f"x{i}": rng.normal(size=each).astype(dtype) if isinstance(each, tuple) else each
        for i, each in enumerate(inputs)
        if each is not None
    }
    node = helper.make_node(
        operator.lstrip("."),
        [f"x{i}" * (each is not None) for i, each in enumerate(inputs)],
        [name.strip("_") for name in outputs],
        domain="" if operator.startswith(".") else "com.microsoft",
        **attributes,
    )
    declared = [
        helper.make_tensor_value_info(
            name,
            helper.np_dtype_to_tensor_dtype(feed.dtype),
            ["N", *feed.shape[1:]] if feed.ndim > 1 and len(feed) == batch else feed.shape,
        )
        for name, feed in feeds.items()
    ]
    results = [onnx.ValueInfoProto(name=name) for name in node.output if name]
    imports = [helper.make_opsetid("", opset), helper.make_opsetid("com.microsoft", 1)]
    graph = helper.make_graph([node], "g", declared, results)
    return helper.make_model(graph, opset_imports=imports, ir_version=10), feeds


def assert_agree(results, expected):
    for result, wanted in zip(results, expected, strict=True):
        tolerance = 4e-3 if wanted.dtype == np.float16 else 2e-5
        np.testing.assert_allclose(result, wanted, tolerance, tolerance, strict=True)


def check(oc, form, rng, opset, **options):
    model, feeds = build(form, rng, opset, **options)
    expected = run_onnxruntime(model, feeds)
    ours = oc.ModelWrapper(model)
    assert_agree(ours.execute(feeds).values(), expected)
    lowered = ours.transform(
        oc.passes.LowerToStandard(), oc.passes.InferShapes(), data=feeds, require_verified=True
    )
    standard = lowered.to_onnx()
    onnx.checker.check_model(standard, full_check=True)
    assert not any(node.domain for node in standard.graph.node)
    assert_agree(run_onnxruntime(standard, feeds), expected)


@pytest.mark.parametrize("name", COVERED)
def test_at_an_old_opset(oc, rng, name):
    check(oc, COVERED[name], rng, 7)


@pytest.mark.parametrize(
    "name", [name for name in COVERED if re.match(r"\.Simp|\w", COVERED[name][0])]
)
def test_at_a_new_opset_with_an_open_batch(oc, rng, name):
    check(oc, COVERED[name], rng, 23, batch=2)


@pytest.mark.parametrize("name", IN_FLOAT16)
def test_in_float16(oc, rng, name):
    check(oc, COVERED[name], rng, 14, dtype=np.float16)


@pytest.mark.filterwarnings("ignore:not verified")
@pytest.mark.parametrize("name", NOT_COVERED)
def test_another_form_is_neither_run_nor_lowered(oc, rng, name):
    model, feeds = build(NOT_COVERED[name], rng, 7)
    ours = oc.ModelWrapper(model)
    with pytest.raises(oc.UnsupportedError, match="not supported"):
        ours.execute(feeds)
    left = ours.transform(oc.passes.LowerToStandard()).to_onnx()
    assert (left.graph.node, left.opset_import) == (model.graph.node, model.opset_import)


@pytest.mark.parametrize(
    "name",
    ["attention with a past", "multi-head of wider values", "grouped step", "matmul batch a"],
)
def test_it_costs_what_its_lowering_does(onnxclean, rng, tmp_path, name):
    fused, lowered = tmp_path / "fused.onnx", tmp_path / "lowered.onnx"
    model, feeds = build(COVERED[name], rng, 13)
    model.graph.initializer.extend(
        onnx.numpy_helper.from_array(feed, key) for key, feed in feeds.items() if feed.ndim == 0
    )
    onnx.save(model, fused)
    steps = "--pass", "RemoveStaticGraphInputs", "--pass", "LowerToStandard"
    onnxclean("--verify=off", *steps, fused, lowered)
    counts = [
        re.search(r"total +(\d+)", onnxclean("cost", each).stdout)[1] for each in (fused, lowered)
    ]
    assert counts[0] == counts[1] != "0"
