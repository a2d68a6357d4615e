"""Small models that an importer takes and gets wrong, each with inputs that show it."""

from dataclasses import dataclass

import numpy as np
import onnx

INF, NAN = np.inf, np.nan


@dataclass(frozen=True)
class Probe:
    """`words` are from the finding. An input that `feeds` lacks is random, with open sizes of 3."""

    words: str
    graph: str
    feeds: tuple = ()
    opset: int = 19

    def model(self):
        header = f'<ir_version: 10, opset_import: ["" : {self.opset}]> g '
        return onnx.parser.parse_model(header + self.graph)

    def inputs(self):
        rng = np.random.default_rng(0)
        arrays = []
        for i, value in enumerate(self.model().graph.input):
            kind = value.type.tensor_type
            shape = [3 if dim.dim_param else dim.dim_value for dim in kind.shape.dim]
            data = self.feeds[i] if i < len(self.feeds) else rng.standard_normal(shape)
            arrays.append(np.array(data, onnx.helper.tensor_dtype_to_np_dtype(kind.elem_type)))
        return arrays


def numbers(count):
    return "{" + ", ".join(f"{np.sin(1.7 * i + 1):.2f}" for i in range(count)) + "}"


def recurrent(words, attributes="", more="", directions=1, op="LSTM"):
    rows = 8 if op == "LSTM" else 2
    weights = f"float[{directions},{rows},2] w = {numbers(2 * rows * directions)}"
    return Probe(
        words,
        f"""(float[2,2,2] x) => (float[2,{directions},2,2] y)
        <{weights}, float[1,2,2] h = {numbers(4)}, int32[2] lengths = {{2, 1}}>
        {{ y = {op} <hidden_size = 2 {attributes}> (x, w, w {more}) }}""",
    )


def resize(words, attributes, shape, scales):
    rank = shape.count(",") + 1
    return Probe(
        words,
        f"""(float[{shape}] x) => (float[{",".join("?" * rank)}] y) <float[{rank}] s = {{{scales}}}>
        {{ y = Resize <{attributes}> (x, "", s) }}""",
    )


def unary(words, node, values, kind="float", constants=""):
    tensor = f"{kind}{list(np.shape(values))}".replace("[]", "")
    return Probe(words, f"({tensor} x) => ({tensor} y) {constants} {{ y = {node} }}", (values,))


TIES = [-INF, -3.5, -2.5, -0.5, -0.3, -0.0, 0.49999997, 0.5, 1.5, 2.5, 2.6, 8388609, INF, NAN]
QUANTIZED = "float s = {0.5}, uint8 z = {128}, float t = {2}"
CODES = [[[[0, 255, 131], [129, 127, 133], [255, 255, 0]]]]

ONNX2C = {
    "constant_output": Probe(
        "never writes",
        """(float[6] x) => (float[2,3] y, int64[2] shape, int64 count)
        <int64[2] shape = {2, 3}> { y = Reshape(x, shape)  count = Size(x) }""",
    ),
    "shape_as_data": Probe(
        "holds zeros",
        "(float[2,3] x) => (float[2] y) { s = Shape(x)  y = Cast <to = 1> (s) }",
    ),
    "square_gemm": Probe(
        "along the rows",
        "(float[2,3] x, float[3,2] w, float[2] b) => (float[2,2] y) { y = Gemm(x, w, b) }",
    ),
    "stretched_right": Probe(
        "batch sizes", "(float[3,2,2] x, float[1,2,2] w) => (float[3,2,2] y) { y = MatMul(x, w) }"
    ),
    "stretched_left": Probe(
        "batch sizes",
        "(float[2,1,2,2] x, float[3,2,2] w) => (float[2,3,2,2] y) { y = MatMul(x, w) }",
    ),
    "reverse": recurrent("only forward", ', direction = "reverse"'),
    "bidirectional": recurrent("only forward", ', direction = "bidirectional"', directions=2),
    "input_forget": recurrent("only forward", ", input_forget = 1"),
    "sequence_lens": recurrent("only forward", more=', "", lengths'),
    "clipped_lstm": recurrent("only forward", ", clip = 0.1", ', "", "", h, h'),
    "last_window": Probe(
        "last window",
        """(float[1,2,5,5] x) => (float[1,2,2,2] y) { y = MaxPool
        <kernel_shape = [3, 3], strides = [3, 3], pads = [1, 1, 1, 1], ceil_mode = 1> (x) }""",
        opset=22,
    ),
    "counted_window": Probe(
        "beyond the padding",
        """(float[1,1,6] x) => (float[1,1,4] y) { y = AveragePool <kernel_shape = [3],
        strides = [2], pads = [1, 1], ceil_mode = 1, count_include_pad = 1> (x) }""",
    ),
    "transposed_same": Probe(
        "auto_pad",
        """(float[1,1,5] x, float[1,1,5] w) => (float[1,1,5] y)
        { y = ConvTranspose <auto_pad = "SAME_UPPER"> (x, w) }""",
    ),
    "negative_maximum": Probe(
        "all elements are negative",
        "(float[1,1,2] x) => (float[1,1,1] y) { y = GlobalMaxPool(x) }",
        ([[[-2, -1]]],),
    ),
    "large_mean": unary(
        "mean square",
        "InstanceNormalization <epsilon = 0.0> (x, s, s)",
        [[[16384, 16386]]],
        constants="<float[1] s = {1}>",
    ),
    "round": unary("halves", "Round(x)", TIES),
    "round_scalar": unary("halves", "Round(x)", 2.5),
    "softplus": unary("overflows", "Softplus(x)", [-INF, -3, 0, 2, 100, INF, NAN]),
    "log_softmax": unary("logarithm", "LogSoftmax(x)", [[0, 200, -INF], [1, 2, 3]]),
    "log_sum_exp": Probe(
        "logarithm",
        """(float[2,2] x) => (float[2] y) <int64[1] a = {1}>
        { y = ReduceLogSumExp <keepdims = 0> (x, a) }""",
        ([[200, 201], [-200, -INF]],),
    ),
    "tiny_addend": Probe(
        "20 decimals",
        "(float[2] x) => (float[2] y) <float c = {1e-30}> { t = Add(x, c)  y = Log(t) }",
        ([0, 2],),
    ),
    "tiny_bound": Probe(
        "20 decimals",
        "(float[2] x) => (float[2] y) <float c = {1e-30}> { t = Clip(x, c)  y = Log(t) }",
        ([0, 2],),
    ),
    "tiny_vector": Probe(
        "20 decimals",
        "(float[2] x) => (float[2] y) <float[2] c = {1e-30, 1e-25}> { t = Add(x, c)  y = Log(t) }",
        ([0, 0],),
    ),
    "tiny_gamma": Probe(
        "gamma",
        """(float[2] x) => (float[2] y) <float c = {1e-7}>
        { t = Selu <gamma = 1e-7> (x)  y = Div(t, c) }""",
    ),
    "large_integer": unary("to doubles", "Abs(x)", [-(2**60) - 3, 2], "int64"),
    "reduced_scalar": Probe(
        "for a vector",
        """(float[2,3] x) => (float[3] y) <int64[1] a = {0}>
        { s = ReduceSum <keepdims = 0> (x)  n = Neg(s)  u = Unsqueeze(n, a)
        r = ReduceSum <keepdims = 0> (x, a)  t = Add(r, u)  y = Softmax <axis = 0> (t) }""",
    ),
    "tiny_slope": unary("6 decimals", "LeakyRelu <alpha = 1e-7> (x)", [-1e7, -0.0, 2, NAN]),
    "threshold": unary("threshold", "ThresholdedRelu <alpha = 0.1> (x)", [0.1, 0.2, -1]),
    "open_clip": unary("omitted", "Clip(x, c)", [-1, 2**24 + 1], "int64", "<int64 c = {0}>"),
    "crossed_clip": unary(
        "lower bound", "Clip(x, a, b)", [0, 3], constants="<float a = {2}, float b = {1}>"
    ),
    "scalar_max": unary("address", "Max(x, c)", 5, "int64", "<int64 c = {3}>"),
    "scalar_expand": Probe(
        "address",
        "(int64 x) => (int64[2,2] y) <int64[2] s = {2, 2}> { y = Expand(x, s) }",
        (7,),
    ),
    "cropping_pad": Probe(
        "negative pad",
        "(float[3,4] x) => (float[4,2] y) <int64[4] p = {-1, -1, 2, -1}> { y = Pad(x, p) }",
    ),
    "scatter": Probe(
        "negative indices",
        """(float[3,2] x, int64[2,1] i, float[2,2] u) => (float[3,2] y)
        { y = ScatterND(x, i, u) }""",
        (np.zeros((3, 2)), [[-1], [0]]),
    ),
    "scatter_max": Probe(
        "max and min",
        """(float[2,3,2] x, int64[3,2] i, float[3,2] u) => (float[2,3,2] y)
        { y = ScatterND <reduction = "max"> (x, i, u) }""",
        (np.zeros((2, 3, 2)), [[1, 2], [0, 1], [-1, -1]], [[5, -1], [-2, 3], [4, 2]]),
    ),
    "linear_1d": resize("single axis", 'mode = "linear"', "1,1,4", "1, 1, 2.5"),
    "quantize": Probe(
        "halves",
        f"(float[6] x) => (uint8[6] y) <{QUANTIZED}> {{ y = QuantizeLinear(x, s, z) }}",
        ([0.25, 0.75, -0.25, 1.3, 1e12, -INF],),
    ),
    "quantize_channels": Probe(
        "halves",
        """(float[2,2] x) => (int8[2,2] y) <float[2] s = {0.5, 2}, int8[2] z = {1, -3}>
        { y = QuantizeLinear <axis = 0> (x, s, z) }""",
        ([[0.25, 0.75], [5, 7]],),
    ),
    "computed_zero_point": Probe(
        "halves",
        """(float[4] x, float[1] s, int8[1] z) => (int8[4] y) { y = QuantizeLinear(x, s, z) }""",
        ([0.25, 0.75, -100, 100], [0.5], [-3]),
    ),
    "output_dtype": Probe(
        "output_dtype",
        """(float[2] x) => (int8[2] y) <float s = {0.5}>
        { y = QuantizeLinear <output_dtype = 3> (x, s) }""",
        ([-3, 3],),
        opset=21,
    ),
    "listed_scale": Probe(
        "past their end",
        """(uint8[1,3] x) => (float[1,3] y) <float[1] s = {0.5}, uint8[1] z = {1}>
        { y = DequantizeLinear(x, s, z) }""",
        ([[3, 4, 5]],),
    ),
    "qlinear_conv": Probe(
        "saturate",
        f"""(uint8[1,1,3,3] x) => (uint8[1,2,3,3] y)
        <{QUANTIZED}, uint8[2,1,1,1] w = {{132, 255}}, int32[2] b = {{0, 9}}>
        {{ y = QLinearConv(x, s, z, w, s, z, t, z, b) }}""",
        (CODES,),
    ),
    "wide_qlinear_conv": Probe(
        "saturate",
        f"""(uint8[1,300,1,1] x, uint8[1,300,1,1] w) => (uint8[1,1,1,1] y) <{QUANTIZED}>
        {{ y = QLinearConv(x, s, z, w, s, z, t, z) }}""",
        (np.full((1, 300, 1, 1), 140),) * 2,
    ),
    "qlinear_matmul": Probe(
        "saturate",
        f"""(uint8[3,3] x) => (uint8[3,1] y) <{QUANTIZED}, uint8[3,1] w = {{132, 255, 128}}>
        {{ y = QLinearMatMul(x, s, z, w, s, z, t, z) }}""",
        (CODES[0][0],),
    ),
}

BURN = {
    "clipped_lstm": recurrent("clips the state", ", clip = 0.2"),
    "clipped_rnn": recurrent("clips the state", ", clip = 0.2", op="RNN"),
    "one_state": recurrent("initial state", more=', "", "", h'),
    "uneven_linear": resize("ratio of the sizes", 'mode = "linear"', "1,1,5,5", "1, 1, 0.5, 1.5"),
    "open_nearest": resize("picks pixels", 'mode = "nearest"', "1,1,h,w", "1, 1, 2.5, 0.7"),
    "open_linear": resize(
        "aligned corners",
        'mode = "linear", coordinate_transformation_mode = "asymmetric"',
        "1,1,h,w",
        "1, 1, 2, 2",
    ),
    "computed_sizes": Probe(
        "picks pixels",
        """(float[1,1,h,w] x, float[1,1,p,q] like) => (float[1,1,?,?] y)
        { s = Shape(like)  y = Resize <mode = "nearest"> (x, "", "", s) }""",
        (np.arange(20).reshape(1, 1, 4, 5), np.zeros((1, 1, 7, 3))),
    ),
}

ONNX_TF = {
    "uneven_linear": resize("whole number", 'mode = "linear"', "1,1,5,5", "1, 1, 0.5, 1.5"),
    "scaled_channels": resize("channels", 'mode = "nearest"', "1,2,2,2", "1, 2, 1, 1"),
    "two_lstms": Probe(
        "first of its kind",
        f"""(float[2,1,2] x) => (float[2,1,1,2] y, float[2,1,1,2] z)
        <float[1,8,2] w = {numbers(16)}> {{ v = Neg(w)
        y = LSTM <hidden_size = 2> (x, w, w)  z = LSTM <hidden_size = 2> (x, v, v) }}""",
        opset=11,
    ),
}

OPENCV = {
    "vector_beside_matrix": Probe(
        "as a column", "(float[3] x, float[3,3] z) => (float[3,3] y) { y = Add(x, z) }"
    ),
    "softmax_of_vector": unary("last axis", "Softmax(x)", [1, 2, 3]),
    "integer_division": unary(
        "divides integers", "Div(x, c)", [[7, -7], [1, 6]], "int64", "<int64 c = {2}>"
    ),
    "cast_to_integer": Probe(
        "fraction stays",
        "(float[1,4] x) => (int32[1,4] y) { y = Cast <to = 6> (x) }",
        ([[1.7, -1.7, 0.2, 3]],),
    ),
    "bytes_that_wrap": unary("wrap around", "Add(x, c)", [[250, 3]], "uint8", "<uint8 c = {9}>"),
    "three_reduced_axes": Probe(
        "two listed axes",
        """(float[2,3,2,2] x) => (float[2] y) <int64[3] axes = {1, 2, 3}>
        { y = ReduceSum <keepdims = 0> (x, axes) }""",
    ),
    "norm_of_one_element": Probe(
        "copies its input",
        "(float[2,1] x) => (float[2,1] y) <int64[1] axes = {1}> { y = ReduceL1(x, axes) }",
        ([[-1], [2]],),
    ),
    "no_softplus": Probe(
        "for Softplus",
        """(float[2,2] x) => (float[2,2] y) <float c = {3}>
        { e = Exp(x)  s = Add(e, c)  y = Log(s) }""",
    ),
    "concat_of_input": Probe(
        "skips a Concat",
        f"""(float[2,2] x) => (float[4,2] y) <float[2,2] c = {numbers(4)}>
        {{ y = Concat <axis = 0> (x, c) }}""",
    ),
    "depthwise_row": Probe(
        "depthwise",
        f"""(float[1,2,1,4] x) => (float[1,2,1,4] y) <float[2,1,3,3] w = {numbers(18)}>
        {{ y = Conv <group = 2, pads = [1, 1, 1, 1]> (x, w) }}""",
    ),
    "counted_padding": Probe(
        "counts the padding",
        """(float[1,1,3,3] x) => (float[1,1,3,3] y) { y = AveragePool
        <kernel_shape = [3, 3], pads = [1, 1, 1, 1], count_include_pad = 1> (x) }""",
    ),
}

CURABLE = {"opencv": OPENCV, "onnx2c": ONNX2C, "burn": BURN, "onnx-tf": ONNX_TF}
