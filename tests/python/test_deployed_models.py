"""Models as onnxruntime's optimizer, its quantizers and its genai builder write them."""

import numpy as np
import onnx
import onnxruntime
from collection import each, models_in, needs_shared
from onnx import numpy_helper

pytestmark = needs_shared
WEIGHTS_AND_ZERO = {
    "MatMulInteger": (1, 3),
    "QAttention": (1, 7),
    "QGemm": (3, 5),
    "QLinearConv": (3, 5),
}


def nodes(graph):
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            yield from nodes(attribute.g)


def make_weights_unsigned(graph):
    """The same numbers, on which no processor makes onnxruntime saturate its sums."""
    stored = {tensor.name: tensor for tensor in graph.initializer}
    for node in graph.node:
        for index in WEIGHTS_AND_ZERO.get(node.op_type, ()):
            tensor = stored.get(node.input[index])
            if tensor and tensor.data_type == onnx.TensorProto.INT8:
                codes = (numpy_helper.to_array(tensor).astype(int) + 128).astype(np.uint8)
                node.input[index] = f"{node.output[0]}.{index}"
                graph.initializer.append(numpy_helper.from_array(codes, node.input[index]))


def in_onnxruntime(model, samples):
    make_weights_unsigned(model.graph)
    # With an accuracy_level, onnxruntime may round a product's left operand to 8 bits.
    for node in nodes(model.graph):
        for attribute in node.attribute:
            if attribute.name == "accuracy_level":
                attribute.i = 0
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return [session.run(None, sample) for sample in samples]


def assert_agree(runs, expected, is_half):
    for results, wanted in zip(runs, expected, strict=True):
        for got, want in zip(results, wanted, strict=True):
            room = (1e-2 if is_half else 1e-4) * np.abs(want).max(initial=0)
            np.testing.assert_allclose(got, want, rtol=0, atol=room, strict=True)


@each(models_in("deployed"))
def test_it_runs_and_is_simplified_and_lowered(oc, path):
    samples = [dict(np.load(file)) for file in sorted(path.parent.glob(f"{path.stem}.*.npz"))]
    assert samples
    is_half = "float16" in path.stem
    expected = in_onnxruntime(onnx.load(path), samples)
    original = oc.ModelWrapper(path)
    assert_agree([original.execute(sample).values() for sample in samples], expected, is_half)

    simplified = original.transform("simplify", data=samples, require_verified=True)
    assert_agree(in_onnxruntime(simplified.to_onnx(), samples), expected, is_half)

    steps = oc.passes.LowerToStandard(), "simplify"
    lowered = original.transform(*steps, data=samples, require_verified=True).to_onnx()
    onnx.checker.check_model(lowered, full_check=True)
    assert not any(node.domain for node in nodes(lowered.graph))
    assert_agree(in_onnxruntime(lowered, samples), expected, is_half)
