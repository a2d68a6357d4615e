"""The neural-network kernels against onnxruntime, on seeded random shapes and attributes."""

import math

import numpy as np
import pytest
from differential import one_node_model, run_onnxruntime, run_reference

ROUNDS = 12


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def sizes(rng, count, low=1, high=4):
    return rng.integers(low, high + 1, count).tolist()


def normal(rng, *shape):
    return rng.normal(size=shape).astype(np.float32)


def integers(rng, dtype, *shape):
    limits = np.iinfo(dtype)
    return rng.integers(max(limits.min, -60), min(limits.max, 120), shape).astype(dtype)


def perhaps(rng, value):
    return pick(rng, value, None)


def broadcastable(rng, shape):
    return [pick(rng, size, size, 1) for size in shape[rng.integers(len(shape) + 1) :]]


def window(rng, rank, *, dilates=True, pads_itself=True):
    """Returns the attributes, and an image that holds the window."""
    taps = sizes(rng, rank, 1, 3)
    attributes = {"kernel_shape": taps, "strides": perhaps(rng, sizes(rng, rank, 1, 3))}
    if pads_itself and rng.random() < 0.3:
        attributes["auto_pad"] = pick(rng, "VALID", "SAME_UPPER", "SAME_LOWER")
        # onnxruntime crops the image where the padding comes out negative.
        attributes["strides"] = [int(rng.integers(1, size + 1)) for size in taps]
    else:
        attributes["pads"] = [int(rng.integers(size)) for size in taps * 2]
        attributes["dilations"] = sizes(rng, rank, 1, 2) if dilates else None
    return attributes, [2 * size - 1 + int(rng.integers(4)) for size in taps]


def conv_shapes(rng, rank, **options):
    attributes, image = window(rng, rank, **options)
    batch, groups, channels, filters = sizes(rng, 4, 1, 3)
    if rng.random() < 0.3:
        channels = filters = 1
    x = [batch, groups * channels, *image]
    w = [groups * filters, channels, *attributes["kernel_shape"]]
    return x, w, attributes | {"group": groups}


def matmul_shapes(rng):
    m, k, n = sizes(rng, 3, 1, 5)
    batch = sizes(rng, 3, 1, 3)
    a = [*broadcastable(rng, batch), m, k]
    b = [*broadcastable(rng, batch), k, n]
    return pick(rng, a, a, a, [k]), pick(rng, b, b, b, [k])


# Each case gives an operator, an opset, inputs, attributes and perhaps the number of outputs.


def matmul(rng):
    dtype = pick(rng, np.float32, np.float64, np.int32, np.int64, np.uint32)
    inputs = [rng.uniform(0, 9, shape).astype(dtype) for shape in matmul_shapes(rng)]
    return "MatMul", pick(rng, 9, 13), inputs, {}


def gemm(rng):
    m, k, n = pick(rng, 1, 4), int(rng.integers(1, 40)), int(rng.integers(1, 6))
    flip_a, flip_b = sizes(rng, 2, 0, 1)
    opset = pick(rng, 7, 9, 11, 13)
    c = normal(rng, *broadcastable(rng, [m, n]))
    a = normal(rng, k, m) if flip_a else normal(rng, m, k)
    b = normal(rng, n, k) if flip_b else normal(rng, k, n)
    attributes = {"alpha": pick(rng, 1.0, 0.5), "beta": pick(rng, 0.0, 1.0, 2.0)}
    attributes |= {"transA": flip_a, "transB": flip_b}
    return "Gemm", opset, [a, b, c if opset < 11 else perhaps(rng, c)], attributes


def conv(rng):
    x, w, attributes = conv_shapes(rng, pick(rng, 1, 2, 2, 3, 4))
    inputs = [normal(rng, *x), normal(rng, *w), perhaps(rng, normal(rng, w[0]))]
    attributes["kernel_shape"] = perhaps(rng, attributes["kernel_shape"])
    return "Conv", pick(rng, 1, 11, 22), inputs, attributes


def conv_transpose(rng):
    rank = pick(rng, 1, 2, 2, 3)
    x, w, attributes = conv_shapes(rng, rank)
    strides = attributes["strides"] or [1] * rank
    attributes["output_padding"] = perhaps(rng, [int(rng.integers(step)) for step in strides])
    if rng.random() < 0.3:
        attributes["pads"] = None
        spans = zip(x[2:], strides, w[2:], strict=True)
        attributes["output_shape"] = [
            (size - 1) * step + int(rng.integers(1, taps + 1)) for size, step, taps in spans
        ]
    weights = normal(rng, x[1], w[0] // attributes["group"], *w[2:])
    inputs = [normal(rng, *x), weights, perhaps(rng, normal(rng, w[0]))]
    return "ConvTranspose", pick(rng, 1, 11, 22), inputs, attributes


def pool(rng, op_type, opset, dilates, rounds_up):
    attributes, image = window(rng, pick(rng, 1, 2, 3), dilates=dilates)
    attributes["ceil_mode"] = pick(rng, 0, 1) if rounds_up else None
    return op_type, opset, [normal(rng, *sizes(rng, 2, 1, 2), *image)], attributes


def max_pool(rng):
    opset = pick(rng, 1, 8, 10, 12, 22)
    op_type, _, (x,), attributes = pool(rng, "MaxPool", opset, opset >= 10, opset >= 10)
    attributes["storage_order"] = pick(rng, 0, 1) if opset >= 8 else None
    # Whole numbers tie, which tests the choice of index.
    x = x.round().astype(pick(rng, np.float32, np.int8) if opset == 12 else np.float32)
    return op_type, opset, [x], attributes, 2 if opset >= 8 else 1


def average_pool(rng):
    opset = pick(rng, 7, 10, 11, 19, 22)
    *case, attributes = pool(rng, "AveragePool", opset, opset >= 19, opset >= 10)
    return *case, attributes | {"count_include_pad": pick(rng, 0, 1)}


def lp_pool(rng):
    opset = pick(rng, 2, 11, 18)
    *case, attributes = pool(rng, "LpPool", opset, opset >= 18, opset >= 18)
    return *case, attributes | {"p": pick(rng, 1, 2, 3)}


def global_pool(rng):
    op_type = pick(rng, "GlobalAveragePool", "GlobalMaxPool", "GlobalLpPool")
    return op_type, 7, [normal(rng, *sizes(rng, pick(rng, 3, 4, 5)))], {}


def max_unpool(rng):
    attributes, image = window(rng, pick(rng, 1, 2, 3), dilates=False, pads_itself=False)
    attributes["pads"] = None
    model = one_node_model("MaxPool", 12, [normal(rng, 2, 2, *image)], attributes, 2)
    stated = np.array([2, 2, *image])
    return "MaxUnpool", pick(rng, 9, 11), [*run_onnxruntime(*model), stated], attributes


def grid_of(rng, attributes, image):
    model = one_node_model("MaxPool", 12, [normal(rng, 1, 1, *image)], attributes)
    return run_onnxruntime(*model)[0].shape[2:]


def deform_conv(rng):
    x, w, attributes = conv_shapes(rng, 2, pads_itself=False)
    x[2:] = [size + 1 for size in x[2:]]  # The reference cannot interpolate along a size of 1.
    grid = grid_of(rng, attributes | {"group": None}, x[2:])
    groups = pick(rng, 1, x[1])
    fields = groups * math.prod(w[2:])
    inputs = [normal(rng, *x), normal(rng, *w), normal(rng, x[0], 2 * fields, *grid)]
    inputs += [normal(rng, w[0]), perhaps(rng, normal(rng, x[0], fields, *grid))]
    return "DeformConv", 19, inputs, attributes | {"offset_group": groups}


def col2im(rng):
    attributes, image = window(rng, pick(rng, 2, 3), pads_itself=False)
    blocks = math.prod(grid_of(rng, attributes, image))
    taps = attributes.pop("kernel_shape")
    columns = normal(rng, 2, 2 * math.prod(taps), blocks)
    return "Col2Im", 18, [columns, np.array(image), np.array(taps)], attributes


def batch_norm(rng):
    opset = pick(rng, 7, 9, 14, 15)
    shape = sizes(rng, pick(rng, 2, 3, 4), 2, 4)
    spatial = pick(rng, 0, 1) if opset == 7 else None
    training = pick(rng, 0, 1) if opset >= 14 else None
    features = shape[1:] if spatial == 0 else shape[1:2]
    scale, bias, mean, root = (normal(rng, *features) for _ in range(4))
    attributes = {"epsilon": 0.01, "momentum": 0.7, "spatial": spatial, "training_mode": training}
    inputs = [normal(rng, *shape), scale, bias, mean, root * root]
    return "BatchNormalization", opset, inputs, attributes, 3 if training else 1


def instance_norm(rng):
    shape = sizes(rng, pick(rng, 3, 4, 5), 2, 4)
    inputs = [normal(rng, *shape), normal(rng, shape[1]), normal(rng, shape[1])]
    return "InstanceNormalization", pick(rng, 6, 22), inputs, {"epsilon": 0.01}


def group_norm(rng):
    groups, share = sizes(rng, 2, 1, 3)
    channels = groups * share
    inputs = [normal(rng, 2, channels, 3, 2), normal(rng, channels), normal(rng, channels)]
    return "GroupNormalization", 21, inputs, {"num_groups": groups, "epsilon": 0.01}


def layer_norm(rng):
    shape = sizes(rng, pick(rng, 1, 2, 3, 4), 2, 4)
    axis = int(rng.integers(-len(shape), len(shape)))
    inputs = [normal(rng, *shape), normal(rng, *pick(rng, shape[axis:], broadcastable(rng, shape)))]
    attributes = {"axis": axis, "epsilon": 0.01}
    if rng.random() < 0.3:
        return "RMSNormalization", 23, inputs, attributes
    bias = perhaps(rng, normal(rng, *inputs[1].shape))
    return "LayerNormalization", 17, [*inputs, bias], attributes, pick(rng, 1, 3)


def other_norm(rng):
    x = [normal(rng, *sizes(rng, 4, 3, 5))]
    return pick(
        rng,
        ("LpNormalization", 7, x, {"axis": int(rng.integers(-4, 4)), "p": pick(rng, 1, 2)}),
        ("MeanVarianceNormalization", 9, x, {"axes": pick(rng, None, [1, 2, 3], [0, 2])}),
        ("LRN", pick(rng, 1, 13), x, {"size": pick(rng, 1, 3, 5), "alpha": 0.5, "bias": 2.0}),
    )


def activations(rng, count):
    taken = {"Tanh": 0, "Sigmoid": 0, "Relu": 0, "Softsign": 0, "LeakyRelu": 1, "Elu": 1}
    taken |= {"HardSigmoid": 2, "ScaledTanh": 2, "Affine": 2}
    names = [pick(rng, *taken) for _ in range(count)]
    alphas, betas = ([rng.uniform(0.2, 0.8) for name in names if taken[name] > i] for i in (0, 1))
    return {
        "activations": names,
        "activation_alpha": alphas or None,
        "activation_beta": betas or None,
    }


def recurrent(rng, op_type, blocks, gates):
    steps, batch, depth, size = sizes(rng, 4)
    direction = pick(rng, "forward", "reverse", "bidirectional")
    both = 2 if direction == "bidirectional" else 1
    inputs = [
        normal(rng, steps, batch, depth),
        normal(rng, both, blocks * size, depth) / 2,
        normal(rng, both, blocks * size, size) / 2,
        perhaps(rng, normal(rng, both, 2 * blocks * size) / 2),
        perhaps(rng, rng.integers(0, steps + 1, batch).astype(np.int32)),
        perhaps(rng, normal(rng, both, batch, size)),
    ]
    attributes = {"direction": direction, "hidden_size": size, "clip": perhaps(rng, 0.9)}
    if gates:
        attributes |= pick(rng, {}, activations(rng, gates * both))
    return op_type, pick(rng, 7, 14, 22), inputs, attributes


def rnn(rng):
    *case, attributes = recurrent(rng, "RNN", 1, 0)
    names = [pick(rng, "Tanh", "Relu", "Sigmoid", "Softplus") for _ in case[2][1]]
    return *case, attributes | {"activations": names}, 2


def gru(rng):
    *case, attributes = recurrent(rng, "GRU", 3, 2)
    return *case, attributes | {"linear_before_reset": pick(rng, 0, 1)}, 2


def lstm(rng):
    op_type, opset, inputs, attributes = recurrent(rng, "LSTM", 4, 3)
    both, _, size = inputs[2].shape
    inputs.append(perhaps(rng, normal(rng, both, inputs[0].shape[1], size)))
    inputs.append(perhaps(rng, normal(rng, both, 3 * size) / 2))
    return op_type, opset, inputs, attributes | {"input_forget": pick(rng, 0, 1)}, 3


def scales(rng, *shape):
    return rng.uniform(0.01, 0.05, shape).astype(np.float32)


def quantized_matmul(rng):
    a, b = matmul_shapes(rng)
    dtype = pick(rng, np.uint8, np.int8)
    columns = pick(rng, [], b[-1:]) if len(b) == 2 else []
    left = [integers(rng, np.uint8, *a), scales(rng), integers(rng, np.uint8)]
    right = [integers(rng, dtype, *b), scales(rng, *columns), integers(rng, dtype, *columns)]
    if rng.random() < 0.5:
        return "MatMulInteger", 10, [left[0], right[0], perhaps(rng, left[2]), right[2]], {}
    return "QLinearMatMul", 10, [*left, *right, scales(rng), integers(rng, np.uint8)], {}


def quantized_conv(rng):
    x, w, attributes = conv_shapes(rng, pick(rng, 1, 2, 3))
    image = [integers(rng, np.uint8, *x), scales(rng), integers(rng, np.uint8)]
    filters = [integers(rng, np.uint8, *w), scales(rng, pick(rng, 1, w[0])), np.uint8(50)]
    if rng.random() < 0.5:
        return "ConvInteger", 10, [image[0], filters[0], image[2], filters[2]], attributes
    result = [scales(rng) * 4, integers(rng, np.uint8), perhaps(rng, integers(rng, np.int32, w[0]))]
    return "QLinearConv", 10, [*image, *filters, *result], attributes


def attention(rng):
    batch, heads, sharing, size, value_size, past = sizes(rng, 6, 1, 3)
    length = pick(rng, 1, 3, 70)
    shapes = [(heads * sharing, size), (heads, size), (heads, value_size)]
    attributes = {"is_causal": pick(rng, 0, 1), "scale": perhaps(rng, 0.3)}
    if rng.random() < 0.5:
        inputs = [normal(rng, batch, count, length, width) for count, width in shapes]
    else:
        inputs = [normal(rng, batch, length, count * width) for count, width in shapes]
        attributes |= {"q_num_heads": heads * sharing, "kv_num_heads": heads}
    inputs.append(perhaps(rng, normal(rng, length, past + length)))
    inputs += [normal(rng, batch, count, past, width) for count, width in shapes[1:]]
    return "Attention", 23, inputs, attributes, 3


def rotary_embedding(rng):
    batch, heads, length, pairs = sizes(rng, 4)
    turned = int(rng.integers(1, pairs + 1))
    x = pick(rng, (batch, heads, length, 2 * pairs), (batch, length, heads * 2 * pairs))
    positions = perhaps(rng, rng.integers(0, 6, (batch, length)))
    cache = (batch, length, turned) if positions is None else (6, turned)
    attributes = {"num_heads": heads, "rotary_embedding_dim": 2 * turned}
    inputs = [normal(rng, *x), normal(rng, *cache), normal(rng, *cache), positions]
    return "RotaryEmbedding", 23, inputs, attributes | {"interleaved": pick(rng, 0, 1)}


CASES = [
    *(matmul, gemm, conv, conv_transpose, quantized_matmul, quantized_conv),
    *(max_pool, average_pool, lp_pool, global_pool, max_unpool),
    *(batch_norm, instance_norm, group_norm, layer_norm, other_norm),
    *(deform_conv, rnn, gru, lstm, attention, rotary_embedding),
]


@pytest.mark.parametrize("case", CASES)
def test_agrees_with_onnxruntime(differential, rng, case):
    for _ in range(ROUNDS):
        differential.check_model(*one_node_model(*case(rng)), atol=1e-4)


def test_col2im_agrees_with_reference(differential, rng):
    """That of onnxruntime is wrong for some volumes."""
    for _ in range(4):
        differential.check_model(*one_node_model(*col2im(rng)), judge=run_reference, atol=1e-4)


def test_einsum_agrees_with_numpy(differential, rng):
    for _ in range(2 * ROUNDS):
        size = dict(zip("abcDE", sizes(rng, 5, 1, 3), strict=True))
        terms = ["".join(rng.choice(list(size), count)) for count in sizes(rng, pick(rng, 1, 2, 3))]
        kept = "".join(x for x in size if x in "".join(terms) and rng.random() < 0.5)
        equation = ",".join("..." + term for term in terms) + pick(rng, "", f"->{kept[::-1]}...")
        shapes = [[*broadcastable(rng, [2, 3]), *(size[x] for x in term)] for term in terms]
        dtype = pick(rng, np.float32, np.int32)
        inputs = [rng.integers(-5, 6, shape).astype(dtype) for shape in shapes]
        attributes = {"equation": equation}
        differential.check("Einsum", 12, inputs, attributes, judge=run_reference)


@pytest.mark.parametrize(
    ("op_type", "w", "group"),
    [("Conv", (4, 30, 3, 3), 1), ("Conv", (30, 1, 9, 9), 30), ("ConvTranspose", (30, 30, 3, 3), 1)],
)
def test_convolution_of_several_tiles(differential, rng, op_type, w, group):
    inputs = [normal(rng, 2, 30, 47, 41), normal(rng, *w)]
    differential.check(op_type, 11, inputs, {"pads": [1, 2, 2, 1], "group": group}, atol=1e-3)


@pytest.mark.parametrize("case", [gru, lstm])
def test_batch_first_layout(differential, rng, case):
    """onnxruntime lacks the layout, so it is given the same layer with time first."""
    for _ in range(4):
        op_type, _, inputs, attributes, outputs = case(rng)
        y, *states = run_onnxruntime(*one_node_model(op_type, 14, inputs, attributes, outputs))
        want = [y.transpose(2, 0, 1, 3), *(state.swapaxes(0, 1) for state in states)]
        swapped = [
            x.swapaxes(0, 1) if i in (0, 5, 6) and x is not None else x
            for i, x in enumerate(inputs)
        ]
        model, feed = one_node_model(op_type, 14, swapped, attributes | {"layout": 1}, outputs)
        differential.check_model(model, feed, judge=lambda *_, want=want: want, atol=1e-4)
