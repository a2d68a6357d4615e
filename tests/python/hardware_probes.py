"""Small networks, each with one thing that hls4ml or FINN gets wrong or stops on."""

import re
from typing import NamedTuple

import numpy as np
import onnx

HEADER = '<ir_version: 8, opset_import: ["" : 18, "qonnx.custom_op.general" : 2]>'
NUMBERS = {
    "zero": 0, "one": 1, "two": 2, "four": 4, "six": 6, "eight": 8, "eighth": 0.125, "half": 0.5,
    "odd": 0.113, "fine": 0.113 / 4, "twice": 0.113 * 2, "other": 0.07, "three": 3,
}  # fmt: skip
SPELLINGS = {
    "Signed": "Quant <signed = 1, narrow = 0>",
    "Narrow": "Quant <signed = 1, narrow = 1>",
    "Unsigned": "Quant <signed = 0, narrow = 0>",
    "Bipolar": "BipolarQuant",
    "RoundedTrunc": 'Trunc <signed = 0, narrow = 0, rounding_mode = "round">',
}
POOL = "AveragePool <kernel_shape = [2, 2], strides = [2, 2]>"


class Probe(NamedTuple):
    """`words` are from the finding. A weight is given by its shape, or else by its numbers."""

    words: str
    shapes: str
    nodes: str
    weights: dict | None = None

    def save(self, path):
        given, result = self.shapes.split(" -> ")
        nodes = self.nodes
        for word, spelling in SPELLINGS.items():
            nodes = nodes.replace(f"= {word}(", f"= qonnx.custom_op.general.{spelling} (")
        model = onnx.parser.parse_model(
            f"{HEADER} g (float[{given}] x) => (float[{result}] y) {{ {nodes} }}"
        )
        rng = np.random.default_rng(0)
        used = {name: NUMBERS[name] for name in NUMBERS if re.search(rf"\b{name}\b", nodes)}
        for name, value in (used | (self.weights or {})).items():
            numbers = rng.uniform(-1, 1, value) if isinstance(value, tuple) else value
            array = numbers if name in ("axes", "pads") else np.float32(numbers)
            model.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(array), name))
        onnx.save(model, path)
        return path


WEIGHT = "k = Signed(w, eighth, zero, four)"

NORMALIZATION = {"gamma": [1, -2, 0.5, -1], "beta": (4,), "mean": (4,), "var": [1, 1, 1, 1]}
BIPOLAR_INPUT = Probe(
    "",
    "1,4 -> 1,2",
    f"n = BatchNormalization(x, gamma, beta, mean, var) b = Bipolar(n, one) {WEIGHT}"
    " y = MatMul(b, k)",
    NORMALIZATION | {"w": (4, 2)},
)
CHANNEL_SCALES = Probe(
    "for each channel",
    "1,2,3,3 -> 1,2,2,2",
    f"q = Signed(x, s, zero, four) {WEIGHT} y = Conv(q, k)",
    {"w": (2, 2, 2, 2), "s": [[[[0.3]], [[0.2]]]]},
)
WEIGHT_ZERO_POINTS = Probe(
    "zero point",
    "1,4 -> 1,2",
    "k = Unsigned(w, s, z, four) y = MatMul(x, k)",
    {"w": (4, 2), "s": [[0.1, 0.15]], "z": [[7, 9]]},
)
TRUNCATED_MEAN = Probe(
    "Trunc",
    "1,2,4,4 -> 1,2,2,2",
    f"r = Relu(x) q = Unsigned(r, odd, zero, four) m = {POOL} (q)"
    " y = RoundedTrunc(m, fine, zero, six, odd, four)",
)
FORK = Probe(
    "fork",
    "1,4 -> 1,4",
    f"q = Signed(x, odd, zero, four) {WEIGHT} m = MatMul(q, k) r = Signed(m, other, zero, six)"
    " y = Add(r, q)",
    {"w": (4, 4)},
)

CURED_FOR_HLS4ML = {
    "fork": FORK,
    "channel_scales": CHANNEL_SCALES,
    "weight_zero_points": WEIGHT_ZERO_POINTS,
    "truncated_mean": TRUNCATED_MEAN,
    "negative_scale_before_bipolar": BIPOLAR_INPUT._replace(words="threshold"),
    "padded_bipolar": Probe(
        "bit 0",
        "1,2,3,3 -> 1,2,3,3",
        "b = Bipolar(x, odd) k = Bipolar(w, half) c = Conv <pads = [1, 1, 1, 1]> (b, k)"
        " y = Add(b, c)",
        {"w": (2, 2, 3, 3)},
    ),
    "bipolar_weights_at_a_join": Probe(
        "scale of the weights",
        "1,4 -> 1,4",
        "k = Bipolar(w, half) m = MatMul(x, k) y = Sub(x, m)",
        {"w": (4, 4)},
    ),
    "zero_point": Probe("ignores the zero", "1,4 -> 1,4", "y = Unsigned(x, eighth, three, four)"),
    "depthwise": Probe(
        "depthwise",
        "1,2,3,3 -> 1,2,2,2",
        f"q = Signed(x, odd, zero, four) {WEIGHT} y = Conv <group = 2> (q, k)",
        {"w": (2, 1, 2, 2)},
    ),
    "groups_and_dilations": Probe(
        "dilations",
        "1,4,4,5 -> 1,6,2,2",
        "q = Signed(x, odd, zero, four) k = Signed(w, s, zero, four)"
        " y = Conv <group = 2, dilations = [2, 3]> (q, k)",
        {"w": (6, 2, 2, 2), "s": np.linspace(0.1, 0.2, 6).reshape(6, 1, 1, 1)},
    ),
    "shared_input": Probe(
        "other readers", "1,4 -> 1,4", "r = Relu(x) q = Signed(r, half, zero, four) y = Add(q, r)"
    ),
    "requantized": Probe(
        "needs",
        "1,4 -> 1,4",
        "q = Signed(x, other, zero, eight) y = Signed(q, other, zero, two)",
    ),
    "mean_of_levels": Probe(
        "their own digits", "1,2,4,4 -> 1,2,2,2", f"q = Signed(x, half, zero, four) y = {POOL} (q)"
    ),
    "padded_maximum": Probe(
        "half their range",
        "1,2,3,3 -> 1,2,4,4",
        "q = Unsigned(x, eighth, zero, four)"
        " y = MaxPool <kernel_shape = [2, 2], pads = [1, 1, 1, 1]> (q)",
    ),
    "narrow_part": Probe(
        "lowest level",
        "1,4 -> 1,8",
        "a = Narrow(x, eighth, zero, two) b = Signed(x, eighth, zero, two)"
        " y = Concat <axis = 1> (a, b)",
    ),
    "scaled_fork": Probe(
        "loses a factor",
        "1,4 -> 1,4",
        "a = Mul(x, three) m = MatMul(a, w) y = Add(a, m)",
        {"w": (4, 4)},
    ),
    "rows": Probe(
        "one vector",
        "1,2,3,4 -> 1,2,3,5",
        "k = Signed(w, odd, zero, four) m = MatMul(x, k) y = Add(m, b)",
        {"w": (4, 5), "b": (5,)},
    ),
    "padded_channels": Probe(
        "pads of the batch and the channels",
        "1,2,3,3 -> 1,5,4,3",
        "y = Pad(x, pads)",
        {"pads": [0, 1, 1, 0, 0, 2, 0, 0]},
    ),
    "padded_row": Probe(
        "pads of the batch and the channels",
        "1,2,3 -> 1,3,6",
        "y = Pad(x, pads, zero)",
        {"pads": [0, 1, 1, 0, 0, 2]},
    ),
    "counted_padding": Probe(
        "count_include_pad",
        "1,2,3,3 -> 1,2,4,4",
        "y = AveragePool <kernel_shape = [2, 2], pads = [1, 1, 1, 1], count_include_pad = 1> (x)",
    ),
    "mean": Probe(
        "ReduceMean",
        "1,2,3,3 -> 1,2",
        "y = ReduceMean <keepdims = 0> (x, axes)",
        {"axes": [-1, -2]},
    ),
    "selu": Probe("gamma", "1,4 -> 1,4", "y = Selu <alpha = 0.5, gamma = 2.0> (x)"),
}

MISCOMPUTED_BY_HLS4ML = {
    "tied_mean": Probe(
        "between two levels",
        "1,2,4,4 -> 1,2,2,2",
        f"q = Signed(x, odd, zero, four) m = {POOL} (q) y = Signed(m, odd, zero, four)",
    ),
    "tied_halves": Probe(
        "between two levels",
        "1,4 -> 1,4",
        "q = Signed(x, odd, zero, four) y = Signed(q, twice, zero, four)",
    ),
    "tied_sums": Probe(
        "between two levels",
        "1,4 -> 1,2",
        f"q = Signed(x, odd, zero, four) {WEIGHT} m = MatMul(q, k) y = Signed(m, odd, zero, six)",
        {"w": (4, 2)},
    ),
    "softmax": Probe("coarse", "1,4 -> 1,4", "m = MatMul(x, w) y = Softmax(m)", {"w": (4, 4)}),
    "one_signed_bit": Probe("one signed bit", "1,4 -> 1,4", "y = Signed(x, one, zero, one)"),
    "broadcast_channels": Probe(
        "leading axes", "1,2,4 -> 1,2,4", "m = MatMul(x, w) y = Mul(x, m)", {"w": (4, 1)}
    ),
    "transposed_image": Probe(
        "any Transpose",
        "1,2,3,4 -> 1,2",
        "t = Transpose <perm = [0, 2, 1, 3]> (x) f = Flatten(t) y = MatMul(f, w)",
        {"w": (24, 2)},
    ),
}

REFUSED_BY_HLS4ML = {
    "division": Probe("division by a tensor", "1,4 -> 1,4", "s = Sigmoid(x) y = Div(x, s)"),
}

LAYER = f"q = Signed(x, odd, zero, four) {WEIGHT}"
CURED_FOR_FINN = {
    "fork": FORK,
    "weight_zero_points": WEIGHT_ZERO_POINTS,
    "truncated_mean": TRUNCATED_MEAN,
    "one_axis": Probe("two axes", "1,2,4 -> 1,2,3", f"{LAYER} y = Conv(q, k)", {"w": (2, 2, 2)}),
    "unsigned": Probe("must be signed", "1,4 -> 1,4", "y = Unsigned(x, odd, zero, four)"),
    "bipolar_scale": Probe(
        "scale 1", "1,4 -> 1,2", f"{LAYER} m = MatMul(q, k) y = Bipolar(m, odd)", {"w": (4, 2)}
    ),
    "conv_bias": Probe(
        "rank 0",
        "1,2,2,2 -> 1,2,2,2",
        f"{LAYER} c = Signed(b, other, zero, eight) y = Conv(q, k, c)",
        {"w": (2, 2, 1, 1), "b": (2,)},
    ),
    "last_bias": Probe(
        "last bias",
        "1,4 -> 1,2",
        f"{LAYER} c = Signed(b, other, zero, eight) y = Gemm(q, k, c)",
        {"w": (4, 2), "b": (2,)},
    ),
}

REFUSED_BY_FINN = {
    "channel_scales": CHANNEL_SCALES,
    "bipolar_input": BIPOLAR_INPUT._replace(words="bipolar input"),
    "plain_mean": MISCOMPUTED_BY_HLS4ML["tied_mean"]._replace(words="only with a Trunc"),
    "groups": Probe(
        "depthwise",
        "1,2,3,3 -> 1,4,2,2",
        f"{LAYER} y = Conv <group = 2> (q, k)",
        {"w": (4, 1, 2, 2)},
    ),
}
