"""Holds onnxruntime's quantized operators against onnxruntime, as we run them and once lowered."""

import itertools

import ml_dtypes
import numpy as np
import onnx
import onnxruntime
import pytest
from differential import assert_same, run_onnxruntime
from onnx import helper, numpy_helper

F32, U8, I8 = np.float32, np.uint8, np.int8


class Nodes:
    """A model of unconnected nodes, so that one run of the program tries many forms."""

    def __init__(self, rng):
        self.rng = rng
        self.nodes, self.constants, self.feed = [], [], {}

    def add(self, op_type, inputs, varying=(0,), outputs=1, **attributes):
        """An input that is None is left out, and those not in `varying` are constants."""
        tag = f"n{len(self.nodes)}"
        names = ["" if x is None else f"{tag}_x{i}" for i, x in enumerate(inputs)]
        for i, (name, x) in enumerate(zip(names, inputs, strict=True)):
            if name and i in varying:
                self.feed[name] = np.asarray(x)
            elif name:
                self.constants.append(numpy_helper.from_array(np.asarray(x), name))
        results = [f"{tag}_y{i}" for i in range(outputs)]
        self.nodes.append(
            helper.make_node(op_type, names, results, domain="com.microsoft", **attributes)
        )

    def model(self, opset):
        inputs = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in self.feed.items()
        ]
        outputs = [helper.make_empty_tensor_value_info(y) for n in self.nodes for y in n.output]
        graph = helper.make_graph(self.nodes, "g", inputs, outputs, self.constants)
        imports = [helper.make_opsetid("", opset), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=imports, ir_version=10)
        for output, y in zip(model.graph.output, run_onnxruntime(model, self.feed), strict=True):
            dtype = helper.np_dtype_to_tensor_dtype(y.dtype)
            output.type.CopyFrom(helper.make_tensor_type_proto(dtype, y.shape))
        return model

    def codes(self, dtype, *shape):
        limits = ml_dtypes.iinfo(dtype)
        return self.rng.integers(limits.min, limits.max + 1, shape).astype(dtype)

    def weights(self, dtype, *shape):
        """Of 7 bits, since onnxruntime saturates sums of wider ones on some processors."""
        return np.asarray(self.codes(dtype, *shape) // 2, dtype)

    def scales(self, *shape, size=0.03):
        return np.asarray(size * self.rng.uniform(0.7, 1.4, shape), F32)

    def zero(self, dtype):
        return dtype(self.rng.integers(-20, 20) + (128 if dtype is U8 else 0))

    def floats(self, *shape):
        return self.rng.normal(size=shape).astype(F32)

    def operand(self, dtype, *shape):
        return [self.codes(dtype, *shape), self.scales(), self.zero(dtype)]


def assert_agree(model, results, expected, tolerance):
    """Codes are equal, but for the rare one that lies between two levels."""
    makers = [node for node in model.graph.node for _ in node.output]
    for node, got, want in zip(makers, results, expected, strict=True):
        context = helper.printable_node(node)
        if want.dtype in (U8, I8):
            assert (got.dtype, got.shape) == (want.dtype, want.shape), context
            steps = np.abs(got.astype(int) - want)
            assert steps.max(initial=0) <= 1, context
            assert steps.sum() <= 1 + want.size // 200, context
        else:
            size = float(np.abs(want).max(initial=0))
            assert_same(got, want, 0, tolerance * size, context)


@pytest.fixture
def nodes(rng):
    return Nodes(rng)


@pytest.fixture
def lower(onnxclean, tmp_path):
    def run(model, *words):
        onnx.save(model, tmp_path / "in.onnx")
        done = onnxclean(tmp_path / "in.onnx", tmp_path / "out.onnx", *words)
        return onnx.load(tmp_path / "out.onnx"), done.stdout + done.stderr

    return run


@pytest.fixture
def check(nodes, differential, lower):
    """Runs the nodes, and lowers them at each opset. Returns the last result."""

    def run(*opsets, tolerance=1e-5):
        model = nodes.model(opsets[0])
        expected = run_onnxruntime(model, nodes.feed)
        assert_agree(model, differential.run(model, nodes.feed), expected, tolerance)
        for opset in opsets:
            model.opset_import[0].version = opset
            lowered, log = lower(model, "--pass", "LowerToStandard", "--require-verified")
            assert not any(node.domain for node in lowered.graph.node), log
            onnx.checker.check_model(lowered, full_check=True)
            assert_agree(model, run_onnxruntime(lowered, nodes.feed), expected, tolerance)
        return lowered

    return run


def test_elementwise(nodes, check):
    for dtype in U8, I8:
        x, result = nodes.operand(dtype, 4, 50), [nodes.scales(), nodes.zero(dtype)]
        for op_type in "QLinearAdd", "QLinearMul":
            nodes.add(op_type, [*x, *nodes.operand(dtype, 3, 1, 50), *result], (0, 3))
            nodes.add(op_type, [*x, *nodes.operand(dtype), nodes.scales()])
        nodes.add("QLinearSigmoid", [*x, nodes.scales(size=0.005), nodes.zero(dtype)])
        nodes.add("QLinearSigmoid", [*x[:2], None, nodes.scales(), None], (0, 1, 3))
        nodes.add("QLinearLeakyRelu", [*x, *result])
        nodes.add("QLinearLeakyRelu", [*x, result[0], None], alpha=0.3)
        condition = nodes.floats(4, 1) > 0
        nodes.add("QLinearWhere", [condition, *x, *nodes.operand(dtype, 50), *result], (0, 1))
        nodes.add("QLinearConcat", [*result, *x, *nodes.operand(dtype, 4, 3)], (2,), axis=-1)
        nodes.add("QLinearConcat", [*x[1:], *x, *nodes.operand(dtype, 1, 50), *x], (2,), axis=0)
    check(10, 21)


def test_pools(nodes, check):
    windows = [
        {},
        {"strides": [2, 1], "pads": [1, 0, 1, 1]},
        {"pads": [1, 1, 2, 0], "count_include_pad": 1},
        {"strides": [2, 2], "ceil_mode": 1},
        {"strides": [2, 2], "auto_pad": "SAME_UPPER"},
        {"strides": [2, 2], "auto_pad": "SAME_LOWER", "count_include_pad": 1},
    ]
    for dtype, last in (U8, 0), (I8, 1):
        inputs = [*nodes.operand(dtype, 2, 6, 8, 7), nodes.scales(), nodes.zero(dtype)]
        nodes.add("QLinearGlobalAveragePool", inputs, channels_last=last)
        for window in windows:
            nodes.add(
                "QLinearAveragePool", inputs, kernel_shape=[3, 2], channels_last=last, **window
            )
        for window in *windows[:2], *windows[3:5], {"dilations": [2, 1]}:
            nodes.add("NhwcMaxPool", inputs[:1], kernel_shape=[3, 2], **window)
        line = [nodes.codes(dtype, 2, 5, 9), nodes.scales(), nodes.zero(dtype), nodes.scales()]
        nodes.add("QLinearAveragePool", line, kernel_shape=[3], channels_last=1 - last)
    check(11, 21)


def test_softmax(nodes, check):
    forms = itertools.product((11, 13), ({}, {"axis": 1}))
    for (opset, axis), step in zip(forms, (1 / 256, 1 / 255, 0.0045, 0.3), strict=True):
        for dtype, lowest in (U8, 0), (I8, -128):
            inputs = [*nodes.operand(dtype, 8, 3, 5), F32(step), dtype(lowest)]
            nodes.add("QLinearSoftmax", inputs, (0, 3) if lowest else (0,), opset=opset, **axis)
    check(12, 18)


def test_quantizers(nodes, check):
    x = 3 * nodes.floats(3, 4, 5)
    nodes.add("QuantizeLinear", [x, nodes.scales()])
    for dtype in U8, I8, np.uint16, np.int16:
        for shape, axis in ((), {}), ((4,), {}), ((5,), {"axis": -1}):
            parameters = [nodes.scales(*shape), nodes.codes(dtype, *shape)]
            nodes.add("QuantizeLinear", [x, *parameters], **axis)
            nodes.add("DequantizeLinear", [nodes.codes(dtype, 3, 4, 5), *parameters], **axis)
    nodes.add("DequantizeLinear", [np.int32([70000, -3]), nodes.scales()])
    nodes.add("DequantizeLinear", [nodes.codes(ml_dtypes.int4, 2, 3), nodes.scales(3)], ())
    assert check(11, tolerance=0).opset_import[0].version == 21


def test_matrix_products(nodes, check):
    for dtype, columns in itertools.product((U8, I8), ((), (1,), (6,))):
        b, bias = nodes.weights(dtype, 9, 6), nodes.floats(6)
        scale, zero = nodes.scales(*columns), nodes.weights(dtype, *columns)
        a, a_scale, a_zero = nodes.operand(U8, 2, 3, 9)
        nodes.add("DynamicQuantizeMatMul", [nodes.floats(2, 3, 9), b, scale, zero, bias])
        nodes.add("DynamicQuantizeMatMul", [nodes.floats(9), b, scale])
        nodes.add("MatMulIntegerToFloat", [a, b, a_scale, scale, a_zero, zero, bias], (0, 2, 4))
        nodes.add("MatMulIntegerToFloat", [a, b, a_scale, scale, None, zero])
    b = nodes.weights(I8, 2, 9, 6)
    nodes.add("MatMulIntegerToFloat", [a, b, nodes.scales(3, 1), nodes.scales(2, 1, 6)], (0, 1))
    nodes.add("MatMulIntegerToFloat", [nodes.codes(I8, 3, 9), b, a_scale, scale, I8(-3)])
    check(11, 21)


def test_gemm(nodes, check):
    for (left, right), flips in zip(((U8, U8), (U8, I8), (I8, I8)), (0, 1, 2), strict=True):
        a = nodes.operand(left, *((9, 5) if flips == 1 else (5, 9)))
        b = nodes.weights(right, *((6, 9) if flips else (9, 6)))
        transposes = {"transA": int(flips == 1), "transB": int(flips > 0)}
        result = [nodes.scales(size=0.4), nodes.zero(left)]
        for columns, biases in ((), (6,)), ((6,), (5, 1)):
            operands = [*a, b, nodes.scales(*columns), nodes.weights(right, *columns)]
            bias = nodes.codes(I8, *biases).astype(np.int32) * 20
            nodes.add("QGemm", operands, **transposes)
            nodes.add("QGemm", [*operands, bias], alpha=0.7, **transposes)
            nodes.add("QGemm", [*operands, bias, *result], (0, 1), alpha=1.3, **transposes)
    check(10, 21)


def test_conv(nodes, check):
    for last in 0, 1:
        weights = [nodes.weights(I8, 6, 2, 3, 2), nodes.scales(6), np.zeros(6, I8)]
        inputs = [*nodes.operand(U8, 2, 4, 5, 4), *weights, nodes.scales(size=0.3), U8(120)]
        bias = np.arange(6, dtype=np.int32) * 100
        nodes.add("QLinearConv", [*inputs, bias], channels_last=last, group=2, pads=[1, 0, 1, 1])
    check(13)


def add_matmul_nbits(nodes, k, bits, block_size, zeros, dtype=F32, extras=(), **options):
    n, blocks = 5, -(-k // block_size)
    zero_points = {
        None: None,
        "packed": nodes.codes(U8, n, -(-blocks * bits // 8)),
        "float": (nodes.floats(n, blocks) + 2 ** (bits - 1)).astype(dtype),
    }[zeros]
    inputs = [
        nodes.floats(2, 3, k).astype(dtype),
        nodes.codes(U8, n, blocks, block_size * bits // 8),
        nodes.scales(n, blocks).astype(dtype),
        zero_points,
        nodes.rng.integers(0, blocks, k).astype(np.int32) if "g_idx" in extras else None,
        nodes.floats(n).astype(dtype) if "bias" in extras else None,
    ]
    if "flat" in extras:
        inputs[2:4] = [x.ravel() for x in inputs[2:4]]
    nodes.add("MatMulNBits", inputs, K=k, N=n, bits=bits, block_size=block_size, **options)


def test_matmul_nbits(nodes, check):
    for bits, zeros in itertools.product((2, 4, 8), (None, "packed")):
        add_matmul_nbits(nodes, 64, bits, 32, zeros, extras=["bias"], accuracy_level=1)
        add_matmul_nbits(nodes, 39, bits, 16, zeros, varying=(0, 1, 2, 3))
    add_matmul_nbits(nodes, 8, 4, 128, "packed", extras=["flat"])
    add_matmul_nbits(nodes, 39, 4, 16, "packed", varying=(0, 3))
    add_matmul_nbits(nodes, 39, 4, 16, "float")
    for zeros in None, "float":
        add_matmul_nbits(nodes, 48, 4, 16, zeros, extras=["g_idx"])
    check(12, 18, 21)


def test_matmul_nbits_in_float16(nodes, check):
    for zeros in None, "packed", "float":
        add_matmul_nbits(nodes, 48, 4, 16, zeros, np.float16, ["bias"])
    check(18, 21, tolerance=2e-3)


def test_accuracy_level_4_lets_onnxruntime_round_more_than_we_do(nodes, check):
    add_matmul_nbits(nodes, 64, 4, 32, "packed", accuracy_level=4)
    lowered = check(21, tolerance=2e-2)
    assert [node.op_type for node in lowered.graph.node] == ["DequantizeLinear", "MatMul"]


@pytest.mark.parametrize(("opset", "stored"), [(18, "INT8"), (21, "INT4")])
def test_lowered_weights_stay_quantized(nodes, lower, opset, stored):
    add_matmul_nbits(nodes, 64, 4, 32, None)
    lowered, _ = lower(nodes.model(opset), "--pass", "LowerToStandard", "-p", "simplify")
    largest = max(lowered.graph.initializer, key=lambda tensor: np.prod(tensor.dims))
    assert onnx.TensorProto.DataType.Name(largest.data_type) == stored


def test_onnxruntime_does_not_lower_the_accuracy_of_the_result(nodes, lower):
    add_matmul_nbits(nodes, 64, 4, 32, None)
    model = nodes.model(21)
    lowered, _ = lower(model, "--pass", "LowerToStandard", "-p", "simplify")
    optimized = onnxruntime.InferenceSession(lowered.SerializeToString()).run(None, nodes.feed)
    assert_agree(model, optimized, run_onnxruntime(model, nodes.feed), 1e-5)


def test_gather_from_bytes(nodes, check):
    indices = np.array([[0, 5, -1], [6, -7, -6]])
    for bits, has_zeros in itertools.product((2, 4, 8), (False, True)):
        zeros = nodes.codes(U8, 6, -(-3 * bits // 8)) if has_zeros else None
        inputs = [nodes.codes(U8, 6, 5 * bits), indices, nodes.scales(6, 3), zeros]
        nodes.add("GatherBlockQuantized", inputs, (1,), bits=bits, block_size=16)
    inputs = [nodes.codes(U8, 6, 2, 64), np.int32(3), nodes.scales(6, 2, 1).astype(np.float16)]
    nodes.add("GatherBlockQuantized", inputs, (1,), quantize_axis=-1)
    check(12, 21)


def test_gather_from_4_bit_types(nodes, check):
    indices = np.int32([[0, 2, -1], [40, -41, 1]])
    for dtype, (gathered, blocked) in itertools.product(
        (ml_dtypes.int4, ml_dtypes.uint4), ((0, 1), (1, 1), (-1, 0))
    ):
        blocks = [18, 35, 3]
        table = nodes.codes(dtype, *blocks)
        blocks[blocked] = -(-blocks[blocked] // 16)
        zeros = nodes.codes(dtype, *blocks) if gathered else None
        axes = {"gather_axis": gathered, "quantize_axis": blocked}
        inputs = [table, indices, nodes.scales(*blocks), zeros]
        nodes.add("GatherBlockQuantized", inputs, (1,), block_size=16, **axes)
    check(21)


def test_embedding(nodes, check):
    for dtype, is_whole in (U8, True), (I8, False):
        ids, segment_ids = (nodes.rng.integers(0, n, (2, 4)).astype(np.int32) for n in (30, 10))
        parts = [nodes.operand(dtype, *shape) for shape in ((30, 8), (40, 8), (10, 8), (8,), (8,))]
        if not is_whole:
            parts[2], segment_ids = [None] * 3, None
        tables, scales, zeros = zip(*parts, strict=True)
        mask = np.int32([[1, 1, 1, 0], [1, 0, 2, 1]]) if is_whole else None
        inputs = [ids, segment_ids, *tables, mask, *scales, *zeros]
        epsilon = {"epsilon": 0.5} if is_whole else {}
        nodes.add("QEmbedLayerNormalization", inputs, (0, 1, 7), outputs=2, **epsilon)
    check(12, 18)


def test_attention(nodes, check):
    def add(dtype, scales, zeros, mask=None, past=None, **attributes):
        x, x_scale, x_zero = nodes.operand(U8, 2, 3, 8)
        inputs = [x, nodes.weights(dtype, 8, 24), nodes.floats(24), x_scale]
        inputs += [nodes.scales(*scales, size=0.004), mask]
        inputs += [None, None] if zeros is None else [x_zero, nodes.weights(dtype, *zeros)]
        outputs = 1 if past is None else 2
        nodes.add("QAttention", [*inputs, past], (0, 8), outputs, num_heads=2, **attributes)

    add(I8, (), None)
    add(U8, (), (), np.int32([3, 2]), scale=0.1)
    add(I8, (24,), (24,), np.int32([[1, 1, 0], [0, 1, 1]]), mask_filter_value=-2.0)
    add(U8, (24,), (), unidirectional=1)
    add(I8, (), (), past=nodes.floats(2, 2, 2, 5, 4), unidirectional=1)
    check(12, 21, tolerance=1e-4)


def test_cost_counts_codes_at_their_width(nodes, onnxclean, tmp_path):
    add_matmul_nbits(nodes, 39, 4, 16, None)
    nodes.add("QGemm", [*nodes.operand(U8, 2, 9), np.zeros((6, 9), I8), F32(1), I8(3)], transB=1)
    onnx.save(nodes.model(21), tmp_path / "model.onnx")
    rows = onnxclean("cost", tmp_path / "model.onnx").stdout.splitlines()
    assert [row.split()[1:7] for row in rows[1:3]] == [
        ["FLOAT32", "x", "UINT4", str(6 * 39 * 5), str(6 * 39 * 5 * 32 * 4), str(39 * 5 * 4)],
        ["UINT8", "x", "INT8", str(2 * 9 * 6), str(2 * 9 * 6 * 8 * 8), str(9 * 6 * 8)],
    ]
