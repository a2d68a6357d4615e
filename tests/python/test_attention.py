"""FuseAttention against onnxruntime, whose kernels take less than the standard's operators do."""

from collections import Counter

import numpy as np
import onnx
import onnxruntime
import pytest
from collection import SHARED, needs_shared

LOWEST = np.finfo(np.float32).min


def fuse(onnxclean, source, tmp_path):
    result = tmp_path / "fused.onnx"
    steps = ["--pass", "UpgradeOpset:at_least=23", "-p", "simplify"]
    onnxclean(source, result, *steps, "--require-verified")
    return result, Counter(node.op_type for node in onnx.load(result).graph.node)


def assert_same_results(source, result, samples, tolerance=1e-5):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    before, after = (onnxruntime.InferenceSession(path, options) for path in (source, result))
    for sample in samples:
        feed = {each.name: sample[each.name] for each in before.get_inputs()}
        for want, got in zip(before.run(None, feed), after.run(None, feed), strict=True):
            np.testing.assert_allclose(got, want, rtol=tolerance, atol=tolerance, strict=True)


def save(tmp_path, graph):
    source = tmp_path / "source.onnx"
    onnx.save(onnx.parser.parse_model(f'<ir_version: 11, opset_import: ["" : 23]> {graph}'), source)
    return source


def tokens(rng, past):
    """One full row, one padded on either side and one that is all padding."""
    mask = np.ones((4, past + 5), np.int64)
    mask[1, -2:] = mask[2, : past + 2] = mask[3] = 0
    caches = [f"past_key_values.{n}.{part}" for n in range(2) for part in ("key", "value")]
    return {
        "input_ids": rng.integers(0, 256, (4, 5)),
        "attention_mask": mask,
        "token_type_ids": np.zeros((4, 5), np.int64),
        "position_ids": np.tile(np.arange(past, past + 5), (4, 1)),
    } | {name: rng.normal(size=(4, 2, past, 16)).astype(np.float32) for name in caches}


@needs_shared
@pytest.mark.parametrize(
    ("name", "layers", "rotations", "most_nodes"),
    [
        ("deployed/llama_kv", 2, 4, 163),
        ("deployed/bert_small", 2, 0, 70),
        ("exported/llama_dynamo", 16, 32, 330),
        ("exported/gpt2_dynamo", 12, 0, 230),
        ("exported/bert", 12, 0, 250),
    ],
)
def test_each_layer_is_fused(onnxclean, tmp_path, rng, name, layers, rotations, most_nodes):
    source = SHARED / "models" / f"{name}.onnx"
    result, counts = fuse(onnxclean, source, tmp_path)
    assert (counts["Attention"], counts["RotaryEmbedding"]) == (layers, rotations)
    assert counts.total() <= most_nodes
    samples = [tokens(rng, 0)]
    if "kv" in name:
        samples += [tokens(rng, 3), tokens(rng, 3) | {"position_ids": np.arange(3, 8)[None]}]
    if "bert" in name:
        samples += [samples[0] | {"attention_mask": np.array([[1, 1, 1, 0, 0]])}]
    assert_same_results(source, result, samples)


@pytest.mark.parametrize("guard", ["w = Identity(p)", "n = IsNaN(p)  w = Where(n, zero, p)"])
def test_masked_rows_and_broadcasts_keep_their_results(onnxclean, tmp_path, rng, guard):
    source = save(
        tmp_path,
        f"""g (float[A,F,S,4] q, float[B,G,4,T] k, float[C,H,U,3] v, float[D,1,R,W] m)
            => (float[?,?,?,3] y) <float zero = {{0}}> {{
            s = MatMul(q, k)  a = Add(s, m)  p = Softmax(a)  {guard}  y = MatMul(w, v)
        }}""",
    )
    result, counts = fuse(onnxclean, source, tmp_path)
    assert counts["Attention"] == 1

    rows = [[-np.inf] * 3, [LOWEST] * 3, [LOWEST, -np.inf, LOWEST], [-1e9] * 3, [0, LOWEST, 1]]
    full = {"q": (2, 2, 5, 4), "k": (2, 2, 4, 3), "v": (2, 2, 3, 3)}
    sample = {name: rng.normal(size=shape).astype(np.float32) for name, shape in full.items()}
    sample["m"] = np.tile(np.array(rows, np.float32), (2, 1, 1, 1))
    narrowed = [(name, axis) for name in "qkvm" for axis in (0, 1)]
    narrowed += [("q", 2), ("k", 3), ("m", 2), ("m", 3)]
    samples = [sample | {name: sample[name].take([-1], axis)} for name, axis in narrowed]
    assert_same_results(source, result, [sample, *samples])


def test_a_float16_row_of_the_lowest_number_keeps_its_scores(onnxclean, tmp_path, rng):
    source = save(
        tmp_path,
        """g (float16[1,2,2,4] q, float16[1,2,4,3] k, float16[1,2,3,4] v, float16[2,3] m)
            => (float16[1,2,2,4] y) {
            s = MatMul(q, k)  a = Add(s, m)  p = Softmax(a)  y = MatMul(p, v)
        }""",
    )
    result, counts = fuse(onnxclean, source, tmp_path)
    assert counts["Attention"] == 0
    sample = {
        "q": rng.normal(size=(1, 2, 2, 4)).astype(np.float16),
        "k": rng.normal(size=(1, 2, 4, 3)).astype(np.float16),
        "v": rng.normal(size=(1, 2, 3, 4)).astype(np.float16),
        "m": np.array([[-65504] * 3, [0, -65504, 1]], np.float16),
    }
    assert_same_results(source, result, [sample], tolerance=5e-3)
