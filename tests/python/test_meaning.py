"""Legal but unusual inputs, on which the result must still give what onnxruntime gives for the
original: sizes that share a name, sizes of 0, and floats whose last bits the model reads."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import parser

INF = np.inf
UNPARSABLE_SIZES = {"past": "past:0", "total": "past:0 + seq", "less": "seq - 1"}


def ramp(*shape):
    return np.arange(1, 1 + np.prod(shape, dtype=int)).reshape(shape) / 7


def model_of(text, opset=18):
    header = f'<ir_version: 10, opset_import: ["" : {opset}, "com.microsoft" : 1]>'
    model = parser.parse_model(f"{header} g {text}")
    for value in model.graph.input:
        for dim in value.type.tensor_type.shape.dim:
            if dim.dim_param in UNPARSABLE_SIZES:
                dim.dim_param = UNPARSABLE_SIZES[dim.dim_param]
    return model


def outputs(model, feeds):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    typed = {
        value.name: np.asarray(
            data, onnx.helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type)
        )
        for value, data in zip(model.graph.input, feeds, strict=True)
    }
    return session.run(None, typed)


@pytest.fixture
def clean(onnxclean, tmp_path):
    def run(model, flags):
        onnx.save(model, tmp_path / "in.onnx")
        onnxclean(*flags.split(), tmp_path / "in.onnx", tmp_path / "out.onnx")
        return onnx.load(tmp_path / "out.onnx")

    return run


def lower(operator):
    return f"--pass LowerOperators:operators={operator}"


SIMPLIFY = "-p simplify"
SIZES = {
    "two inputs with one name": (
        """(float[n] a, float[n] b) => (bool[1] y) { p = Shape(a) q = Shape(b) y = Less(p, q) }""",
        [ramp(2), ramp(5)],
    ),
    "two axes with one name": (
        """(float[n,n] a) => (float[?,?] y) { t = Transpose(a) s = Shape(t) y = Reshape(a, s) }""",
        [ramp(2, 3)],
    ),
    "an input named by a sum": (
        """(float[past] a, float[seq] b, float[total] m) => (float[?] y) <int64[1] z = {0}> {
           c = Concat<axis=0>(a, b) s = Shape(m) y = Slice(c, z, s) }""",
        [ramp(2), ramp(3), ramp(4)],
    ),
    "a stale size behind an unknown operator": (
        """(float[N,4] x) => (float[?,4] y) <float[1,4] h, int64[2] s = {1, 4}> {
           h = com.microsoft.SampleOp(x) t = Shape(h) k = ConstantOfShape(s) y = Expand(k, t) }""",
        [ramp(3, 4)],
    ),
    "0 broadcast with 1": (
        """(float[A] a, float[B] b) => (bool[1] y) {
           t = Mul(a, b) s = Shape(t) n = Shape(b) y = GreaterOrEqual(s, n) }""",
        [ramp(0), ramp(1)],
    ),
    "a computed 0 that copies": (
        """(float[N,T,6] x) => (int64[2] y) <int64[1] rest = {-1}> {
           n = Shape<end=1>(x) t = Shape<start=1, end=2>(x) rows = Mul(n, t)
           s = Concat<axis=0>(rows, rest) r = Reshape(x, s) y = Shape(r) }""",
        [ramp(2, 0, 6)],
    ),
    "a computed 0 that copies from a Reshape": (
        """(float[T,U] like, int64[2] s, float[6] x) => (float[?,?] y) {
           r = Reshape(x, s) t = Shape(like) y = Reshape(r, t) }""",
        [ramp(0, 3), [2, 3], ramp(6)],
    ),
    "a computed -1": (
        """(float[N,M] x, float[K] k) => (int64[1] y) <int64[1] one = {1}> {
           n = Shape(k) less = Sub(n, one) m = Shape<start=1>(x) s = Concat<axis=0>(less, m)
           r = Reshape(x, s) y = Shape<end=1>(r) }""",
        [ramp(3, 2), ramp(0)],
    ),
    "an empty image before a pool": (
        """(float[1,1,W] x) => (float[1,1,?] y) <int64[6] p = {0, 0, 1, 0, 0, 1}> {
           r = Relu(x) t = Pad(r, p) y = MaxPool<kernel_shape=[2]>(t) }""",
        [ramp(1, 1, 0)],
    ),
    "a loop of no trips": (
        """(int64 n, float[K] v) => (float[?,?] all, int64[2] y) <bool go = {1}> {
           last, all = Loop(n, go, v) <body = b (int64 i, bool c, float[3] s)
               => (bool d, float[3] t, float[3] item) { d = Not(c) t = Neg(s) item = Abs(s) }>
           y = Shape(all) }""",
        [0, ramp(5)],
    ),
    "a loop of no trips whose body declares no size": (
        """(int64 n, float[5] v) => (float[?,?] all) <bool go = {1}> {
           last, all = Loop(n, go, v) <body = b (int64 i, bool c, float[?] s)
               => (bool d, float[?] t, float[?] item) { d = Not(c) t = Neg(s) item = Abs(t) }> }""",
        [0, ramp(5)],
    ),
}
ROUNDING = {
    "factors before a Floor": (
        SIMPLIFY,
        """(float[N] x) => (float[N] y) <float a = {3}, float b = {47}> {
           m = Mul(x, a) d = Div(m, b) t = Relu(d) y = Floor(t) }""",
        [np.arange(2000) * 47],
    ),
    "factors before a Floor in a branch": (
        SIMPLIFY,
        """(float[N] x, bool c) => (float[N] y) <float a = {3}, float b = {41}> {
           m = Mul(x, a) d = Div(m, b)
           y = If(c) <then_branch = t () => (float[N] p) { p = Floor(d) },
                      else_branch = e () => (float[N] q) { q = Neg(x) }> }""",
        [np.arange(2000) * 41, True],
    ),
    "a reciprocal before a comparison": (
        "--pass ConvertDivToMul",
        """(float[N] x) => (bool[N] y) <float k = {41}, float one = {1}> {
           d = Div(x, k) t = Abs(d) y = Less(t, one) }""",
        [[41]],
    ),
    "the tail of a Sigmoid behind a product": (
        SIMPLIFY,
        """(float[N,1] x) => (float[N,1] y) <float[1,1] w = {2}, float one = {1}> {
           p = MatMul(x, w) n = Neg(p) e = Exp(n) a = Add(e, one) s = Reciprocal(a) y = Log(s) }""",
        [[[-15]]],
    ),
    "the tail of a Sigmoid under a large numerator": (
        SIMPLIFY,
        """(float[N] x, float[N] k) => (float[N] y) <float one = {1}> {
           n = Neg(x) e = Exp(n) a = Add(e, one) y = Div(k, a) }""",
        [[-17], [1e7]],
    ),
    "a NaN that is compared": (
        SIMPLIFY,
        """(float[N,2] x) => (bool[N,2] y) <int64[1] last = {1}> {
           e = Exp(x) s = ReduceSum(e, last) p = Div(e, s) y = Equal(p, p) }""",
        [[[200, 200]]],
    ),
    "a -0 before a Reciprocal": (
        SIMPLIFY,
        """(float[N] x) => (float[N] y) <float z = {-0.0}> { t = Sub(x, z) y = Reciprocal(t) }""",
        [[-0.0]],
    ),
    "a mean far from 0, fused": (
        SIMPLIFY,
        """(float[N,1] x) => (float[N,1] y) <float[1,1] w = {1}, float m = {1e9}, float s = {311}> {
           p = MatMul(x, w) c = Sub(p, m) y = Div(c, s) }""",
        [[[1e9 + 128], [1e9 + 192], [1e9 + 320]]],
    ),
    "a large phase": (
        SIMPLIFY,
        """(float[N] x) => (float[N] y) <float turn = {6.2831855}, float pitch = {440}> {
           t = Mul(x, turn) p = Mul(t, pitch) y = Sin(p) }""",
        [np.linspace(3000, 3600, 101)],
    ),
    "the steps of a folded Range and CumSum": (
        SIMPLIFY,
        """() => (int64[?] y, int64[?] z)
           <float zero = {0}, float ten = {10}, float step = {0.1}, int64[1] n = {100},
            int64 a = {0}> {
           r = Range(zero, ten, step) y = Cast<to=7>(r)
           e = Expand(step, n) c = CumSum(e, a) z = Cast<to=7>(c) }""",
        [],
    ),
    "a bound shifted before a divisor": (
        lower("Min"),
        """(float[N] x) => (float[N] y) <float six = {6}> { t = Min(x, six) y = Reciprocal(t) }""",
        [[1e-8]],
    ),
    "an infinite slope": (
        lower("PRelu"),
        "(float[N] x, float[N] s) => (float[N] y) { y = PRelu(x, s) }",
        [[1, -1], [INF, INF]],
    ),
    "a NaN that a dilation skips": (
        lower("Conv"),
        """(float[1,1,3] x) => (bool[1,1,1] y) <float[1,1,2] w = {1, 2}> {
           c = Conv<dilations=[2]>(x, w) y = IsNaN(c) }""",
        [[[[1, INF, 1]]]],
    ),
}
EMPTY_LOWERINGS = {
    "SpaceToDepth": "y = SpaceToDepth<blocksize=2>(x)",
    "DepthToSpace": "y = DepthToSpace<blocksize=2>(x)",
}


def assert_same(original, result, feeds):
    for want, got in zip(outputs(original, feeds), outputs(result, feeds), strict=True):
        assert got.shape == want.shape
        np.testing.assert_allclose(got, want, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("pipeline", ["tidy", "simplify", "qonnx"])
@pytest.mark.parametrize("name", SIZES)
def test_no_size_is_assumed(clean, name, pipeline):
    text, feeds = SIZES[name]
    assert_same(model_of(text), clean(model_of(text), f"-p {pipeline}"), feeds)


@pytest.mark.parametrize("name", ROUNDING)
def test_what_the_model_reads_is_kept(clean, name):
    flags, text, feeds = ROUNDING[name]
    assert_same(model_of(text), clean(model_of(text), flags), feeds)


@pytest.mark.parametrize("opset", [13, 14])
@pytest.mark.parametrize("operator", EMPTY_LOWERINGS)
def test_a_lowering_takes_an_empty_image(clean, operator, opset):
    text = f"(float[N,4,H,W] x) => (float[?,?,?,?] y) {{ {EMPTY_LOWERINGS[operator]} }}"
    result = clean(model_of(text, opset), lower(operator))
    assert (operator in {node.op_type for node in result.graph.node}) == (opset < 14)
    for shape in [(1, 4, 0, 2), (0, 4, 2, 2), (1, 4, 2, 0)]:
        assert_same(model_of(text, opset), result, [ramp(*shape)])


def test_a_large_mean_is_taken_off_before_the_scale(clean):
    model = model_of("""(float[N,1] x) => (float[N,1] y)
        <float[1] s = {1}, float[1] b = {2}, float[1] m = {1e9}, float[1] v = {90000}> {
        y = BatchNormalization(x, s, b, m, v) }""")
    (got,) = outputs(clean(model, "--pass BatchNormToAffine"), [[[1e9 + 192]]])
    np.testing.assert_allclose(got, [[2.64]], rtol=1e-6)


def test_a_normalization_is_still_fused_before_a_quantizer(clean):
    model = model_of("""(float[N,1,2] x) => (uint8[N,1,2] y)
        <float[1,1,1] w = {3}, float[1] k = {0.3}, float step = {0.1}> {
        c = Conv(x, w) n = BatchNormalization(c, k, k, k, k) y = QuantizeLinear(n, step) }""")
    result = clean(model, SIMPLIFY)
    assert [node.op_type for node in result.graph.node] == ["Conv", "QuantizeLinear"]


def test_a_lowering_does_not_trade_a_kernel_for_none(clean):
    """onnxruntime has the Sum of opset 6, but no Add."""
    text = "(float[N] x) => (float[N] y) { y = Sum(x, x) }"
    for opset, operator in [(6, "Sum"), (7, "Add")]:
        result = clean(model_of(text, opset), lower("Sum"))
        assert [node.op_type for node in result.graph.node] == [operator]
        assert_same(model_of(text, opset), result, [[0.5, 2]])


CACHED = """(float[past] k, float[seq] x, float[total] mask) => (float[?] y) {
    c = Concat<axis=0>(k, x) y = Mul(c, mask) }"""


def input_sizes(model):
    dims = [value.type.tensor_type.shape.dim[0] for value in model.graph.input]
    return [dim.dim_param or dim.dim_value for dim in dims]


@pytest.mark.parametrize(
    ("flags", "sizes"),
    [
        ("-p simplify --dim past:0=7 --dim seq=1", [7, 1, 8]),
        ("-p simplify --dim seq=2", ["past:0", 2, "(past:0) + 2"]),
        ("-p simplify --shape k=7 --shape x=1", [7, 1, 8]),
        ("-p simplify --shape k=7 --shape x=2 --shape mask=1", [7, 2, 1]),
        ("-p tidy", ["past_0", "seq", "past_0 + seq"]),
    ],
)
def test_an_expression_follows_its_parts(clean, flags, sizes):
    assert input_sizes(clean(model_of(CACHED), flags)) == sizes


def test_sizes_that_make_an_expression_negative_are_refused(onnxclean, tmp_path):
    model = model_of("(float[seq] a, float[less] b) => (float[?] y) { y = Concat<axis=0>(a, b) }")
    onnx.save(model, tmp_path / "in.onnx")
    done = onnxclean("--dim", "seq=0", tmp_path / "in.onnx", tmp_path / "out.onnx", status=2)
    assert "axis 0 of input 'b' negative" in done.stderr


def test_inputs_that_share_a_name_may_get_different_shapes(clean):
    model = model_of("(float[n] a, float[n] b) => (float[?] y) { y = Concat<axis=0>(a, b) }")
    result = clean(model, "-p simplify --shape a=1 --shape b=7")
    assert input_sizes(result) == [1, 7]
    assert result.graph.output[0].type.tensor_type.shape.dim[0].dim_param == ""


def test_the_newest_schemas_are_followed(clean, onnxclean, tmp_path):
    """onnxruntime lacks opset 29, so the executor is the judge."""
    texts = {
        lower("MeanVarianceNormalization"): """(float[2,4] x) => (float[2,4] y) {
            y = MeanVarianceNormalization<axes=[1], epsilon=0.5>(x) }""",
        "--pass GemmToMatMul": """(float[5,3,2] a, float[4,3] b, float[4] c) => (float[5,2,4] y) {
            y = Gemm<transA=1, transB=1>(a, b, c) }""",
    }
    for flags, text in texts.items():
        model = model_of(text, 29)
        result = clean(model, flags)
        assert model.graph.node[0].op_type not in {node.op_type for node in result.graph.node}
        done = onnxclean("verify", tmp_path / "in.onnx", tmp_path / "out.onnx")
        assert "verified" in done.stdout + done.stderr


def test_a_second_run_keeps_the_defaults_that_the_first_kept(clean):
    model = model_of("""(float[N,1] x, float[1,1] w) => (float[N,1] y)
        <float[1,1] w = {2}, float one = {1}> { p = MatMul(x, w) y = Mul(p, one) }""")
    once = clean(model, SIMPLIFY)
    assert [value.name for value in once.graph.input] == ["x", "w"]
    assert clean(once, SIMPLIFY) == once


@pytest.mark.parametrize("pipeline", ["burn", "hls4ml", "onnx-tf", "onnx2c"])
def test_a_pipeline_that_undoes_its_fusions_has_a_fixed_point(clean, pipeline):
    model = model_of("""(float[1,2] x) => (float[1,2] y)
        <float[2,2] w = {1, 2, 3, 4}, float k = {3}> {
        g = Gemm<transB=1>(x, w, k) h = HardSwish(g) n = Neg(h) y = Mul(n, k) }""")
    once = clean(model, f"-p {pipeline}")
    assert clean(once, f"-p {pipeline}") == once


@pytest.mark.parametrize("pipeline", ["tidy", "qonnx"])
def test_a_branch_that_folding_makes_invalid_goes(clean, pipeline):
    model = model_of("""(float[6] x) => (float[?] y) <int64[1] two = {2}, int64[1] first = {0}> {
        n = Shape(x) c = Less(n, two) k = Max(n, two) r = Reshape(x, k)
        y = If(c) <then_branch = t () => (float[?] p) { s = Squeeze(r, first) p = Add(s, x) },
                   else_branch = e () => (float[?] q) { q = Neg(r) }> }""")
    assert_same(model, clean(model, f"-p {pipeline}"), [ramp(6)])


@pytest.mark.parametrize("mode", ["round_prefer_ceil", "round_prefer_floor"])
def test_a_folded_resize_takes_the_pixels_that_onnxruntime_does(clean, mode):
    for size, resized in [(7, 2), (13, 6), (3, 14), (5, 22)]:
        pixels = ", ".join(map(str, range(size)))
        model = model_of(f"""() => (float[?] y)
            <float[{size}] x = {{{pixels}}}, int64[1] s = {{{resized}}}> {{
            y = Resize<coordinate_transformation_mode="asymmetric", nearest_mode="{mode}">(x, , , s)
            }}""")
        assert_same(model, clean(model, SIMPLIFY), [])


def test_a_declared_size_holds_where_a_slice_is_empty(clean):
    model = model_of("""(float[N] a, float[M] b) => (float[?] y)
        <int64[1] one = {1}, int64[1] end = {9223372036854775807}> {
        rest = Slice(a, one, end) y = Add(rest, b) }""")
    text = clean(model, "-p tidy").graph.output[0].type.tensor_type.shape.dim[0].dim_param
    assert [eval(text, {"N": n, "M": m}) for n, m in [(1, 1), (2, 5), (4, 3)]] == [0, 5, 3]


def test_a_traced_size_is_not_declared_further_on(clean):
    model = model_of("""(float[N,4] x) => (float[?,?] y) <float[1,4] h> {
        h = com.microsoft.SampleOp(x) y = Neg(h) }""")
    sizes = clean(model, "-p tidy").graph.output[0].type.tensor_type.shape.dim
    assert not sizes[0].HasField("dim_value")


def test_hls4ml_gets_the_bias_inside_its_conv(clean):
    model = model_of("""(float[1,1,3,3] x) => (float[1,2,3,3] y)
        <float[2,1,1,1] w = {2, 3}, float[2] b = {4, 5}> { y = Conv(x, w, b) }""")
    once = clean(model, "-p hls4ml")
    assert "Add" not in {node.op_type for node in once.graph.node}
    assert clean(once, "-p hls4ml") == once
