"""The mix that ConvertToFloat16 finds, judged by onnxruntime."""

import numpy as np
import onnx
import onnxruntime as ort
import pytest
from collection import SHARED, needs_shared
from onnx import TensorProto, numpy_helper
from onnx.reference import ReferenceEvaluator

FLOAT, HALF, BFLOAT = TensorProto.FLOAT, TensorProto.FLOAT16, TensorProto.BFLOAT16
DENSE = "g (float[N, 16] x) => (float[N, 16] y) { h = MatMul(x, a)  r = Relu(h)  y = MatMul(r, b) }"


def build(text, opset=18, **weights):
    """`a` and `b` are square weights, unless they are given."""
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["" : {opset}]> {text}')
    random = np.random.default_rng(0)
    usual = {name: random.normal(0, 0.25, (16, 16)) for name in "ab" if f", {name})" in text}
    for name, data in (usual | weights).items():
        model.graph.initializer.append(numpy_helper.from_array(np.float32(data), name))
    return model


def stored(model):
    """The types of the main graph's weights, in sorted order."""
    return sorted(each.data_type for each in model.graph.initializer if len(each.dims) > 1)


def run(model, **feeds):
    return ort.InferenceSession(model.SerializeToString()).run(None, feeds)


def normal(*shape):
    return np.random.default_rng(1).standard_normal(shape, np.float32)


def assert_close(model, result, bound=0.01, **feeds):
    for want, got in zip(run(model, **feeds), run(result, **feeds), strict=True):
        np.testing.assert_allclose(got, want, bound, bound)


@pytest.fixture
def convert(onnxclean, tmp_path):
    """Gives the verified result, which a second run must leave as it is."""

    def apply(model, options="", *flags, before=()):
        onnx.save(model, tmp_path / "in.onnx")
        step = ["--pass", f"ConvertToFloat16:{options}".rstrip(":"), "--require-verified", "-v"]
        apply.said = onnxclean(*before, *step, *flags, "in.onnx", "out.onnx", cwd=tmp_path).stderr
        onnxclean(*step, "out.onnx", "again.onnx", cwd=tmp_path)
        result = onnx.load(tmp_path / "out.onnx")
        assert onnx.load(tmp_path / "again.onnx") == result
        onnx.checker.check_model(result, full_check=True)
        return result

    return apply


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        ("int64", "f = Cast<to = 1>(p)  t = MatMul(f, w)  y = Cos(t)"),
        ("int64", "f = Cast<to = 1>(p)  t = MatMul(f, w)  y = Neg(t)"),
        ("float", "t = MatMul(p, w)  y = Cos(t)"),
        ("int64", "g = Gather(table, p)  t = Flatten(g)  y = Sin(t)"),
    ],
)
def test_positions_stay_though_the_samples_are_small(convert, kind, body):
    frequencies = np.array([[1, 0.6978]])
    text = f"g ({kind}[N, 1] p) => (float[N, 2] y) {{ {body} }}"
    model = build(text, w=frequencies, table=np.arange(4100)[:, None] * frequencies)
    result = convert(model, "measure=false")
    assert "for positions, sizes or angles" in convert.said
    assert stored(result) == [FLOAT, FLOAT]
    positions = np.arange(4000, 4100, dtype=np.int64 if kind == "int64" else np.float32)
    assert_close(model, result, 0, p=positions[:, None])


def test_a_layer_that_reads_data_is_converted_behind_positions(convert):
    model = build("""g (float[N, 16] x, int64[N, 1] p) => (float[N, 16] y) {
        f = Cast<to = 1>(p)  c = Cos(f)  m = Mul(x, c)  y = MatMul(m, a) }""")
    assert stored(convert(model)) == [HALF]


def test_pixels_are_no_positions(convert):
    text = "g (uint8[N, 16] x) => (float[N, 16] y) { f = Cast<to = 1>(x)  y = MatMul(f, a) }"
    assert stored(convert(build(text, a=np.full((16, 16), 0.01)))) == [HALF]


def test_a_mask_that_no_sample_sets_stays(convert, tmp_path):
    text = """g (float[N, 16] x, bool[N, 16] off) => (float[N, 16] y) {
        h = MatMul(x, a)  m = Where(off, low, zero)  s = Add(h, m)  y = Softmax(s) }"""
    model = build(text, low=-1e9, zero=0)
    np.savez(tmp_path / "d.npz", x=normal(2, 16), off=np.zeros((2, 16), bool))
    result = convert(model, "", "--data", "d.npz")
    assert "Add node of 's': 'm' is, or comes from, a constant that would overflow" in convert.said
    assert_close(model, result, x=normal(2, 16), off=np.ones((2, 16), bool))


def test_the_users_data_decides_and_follows_renamed_inputs(convert, tmp_path):
    model = build(DENSE.replace("Relu", "Sigmoid"))
    assert stored(convert(model)) == [HALF, HALF]
    assert "made-up data" in convert.said and "stay in float" not in convert.said
    np.savez(tmp_path / "d.npz", x=np.full((2, 16), 1e5, np.float32))
    result = convert(model, "", "--data", "d.npz", before=["--pass", "RenameIdents"])
    assert "reaches 1e+05" in convert.said and "measured on your data" in convert.said
    assert_close(model, result, **{"x": np.full((2, 16), 1e5, np.float32)})


def test_only_the_layer_whose_error_is_magnified_stays(convert, onnxclean, tmp_path):
    text = """g (float[N, 16] x) => (float[N, 16] y) {
        h = MatMul(x, a)  s = Add(h, shift)  t = Sub(s, shift)  r = Relu(t)  y = MatMul(r, b) }"""
    model = build(text, shift=1000)
    result = convert(model)
    assert "leaves Add node of 's': with it, output 'y' has" in convert.said
    assert "leaves MatMul" not in convert.said
    assert stored(result) == [HALF, HALF]
    assert_close(model, result, x=normal(50, 16))
    blind = "ConvertToFloat16:measure=false"
    done = onnxclean("--pass", blind, "in.onnx", "blind.onnx", status=1, cwd=tmp_path)
    assert "mismatch" in done.stderr


BRANCHES = """g (float[N, 16] x, bool c) => (float[N, 16] y) { y = If(c) <
    then_branch = t () => (float[N, 16] p) { p = MatMul(x, a) },
    else_branch = e () => (float[N, 16] q) { n = Neg(x)  q = MatMul(n, a) }> }"""


def test_branches_share_one_narrow_weight(convert):
    result = convert(build(BRANCHES))
    assert stored(result) == [HALF]
    assert not any(branch.g.initializer for branch in result.graph.node[-1].attribute)
    assert_close(build(BRANCHES), result, x=normal(3, 16), c=np.array(False))


def test_a_branch_that_no_sample_takes_stays_and_its_weight_is_not_doubled(convert, tmp_path):
    np.savez(tmp_path / "d.npz", x=normal(2, 16), c=np.array(True))
    assert stored(convert(build(BRANCHES), "", "--data", "d.npz")) == [FLOAT]
    assert "1 that no sample reaches" in convert.said


def test_the_interface(convert):
    model = build("""g (float[N, 16] x, float[N, 1] p) => (float[N, 16] h, float[N, 16] e,
        float[N, 16] y) { h = MatMul(x, a)  e = Softplus(h)  c = Cos(p)  y = Sub(e, c) }""")
    result = convert(model, "interface=true")
    ports = [*result.graph.input, *result.graph.output]
    found = [(each.name, each.type.tensor_type.elem_type) for each in ports]
    assert found == [("x", HALF), ("p", FLOAT), ("h", HALF), ("e", HALF), ("y", HALF)]
    assert "input 'p' stays in float" in convert.said
    x, p = normal(3, 16), normal(3, 1)
    np.testing.assert_allclose(run(result, x=np.float16(x), p=p), run(model, x=x, p=p), 0.01, 0.01)
    plain = convert(build(DENSE), "interface=true")
    assert [node.op_type for node in plain.graph.node] == ["MatMul", "Relu", "MatMul"]


@pytest.mark.parametrize(
    ("options", "dtype"), [("weights_only=true", HALF), ("type=bfloat16", BFLOAT)]
)
def test_weights_alone(convert, options, dtype):
    result = convert(build(DENSE), options)
    assert stored(result) == [dtype, dtype]
    operators = [node.op_type for node in result.graph.node]
    assert operators == ["Cast", "MatMul", "Relu", "Cast", "MatMul"]
    assert_close(build(DENSE), result, 0.03, x=normal(5, 16))


def test_bfloat16_nodes_need_a_waiver_and_opset_13(convert, onnxclean, tmp_path):
    text = "g (float[N, 16] x) => (float[N, 16] y) { y = MatMul(x, a) }"
    result = convert(build(text, a=np.eye(16) * 1e6), "type=bfloat16,keep_loadable=false")
    assert [node.op_type for node in result.graph.node] == ["Cast", "MatMul", "Cast"]
    assert stored(result) == [BFLOAT]
    onnx.save(build(text, opset=12), tmp_path / "old.onnx")
    step = "ConvertToFloat16:type=bfloat16"
    done = onnxclean("--pass", step, "old.onnx", "new.onnx", status=3, cwd=tmp_path)
    assert "needs opset 13" in done.stderr


@needs_shared
def test_a_language_model_with_its_cache(onnxclean, tmp_path):
    original, result = SHARED / "models/deployed/llama_kv.onnx", tmp_path / "out.onnx"
    samples = sorted(original.parent.glob("llama_kv.*.npz"))
    data = [word for each in samples for word in ("--data", each)]
    steps = ["-p", "simplify", "--pass", "ConvertToFloat16", "--require-verified"]
    onnxclean(*steps, *data, original, result)
    assert result.stat().st_size <= 0.65 * original.stat().st_size
    for sample in map(dict, map(np.load, samples)):
        late = sample | {"position_ids": sample["position_ids"] + 4000}
        for feeds in (sample, late):
            wanted, found = (run(onnx.load(path), **feeds) for path in (original, result))
            for want, got in zip(wanted, found, strict=True):
                assert np.abs(got - want).max() <= 0.02 * np.abs(want).max()


def test_a_loop_keeps_the_position_that_it_carries(convert):
    model = build(
        """g (float[N, 16] x) => (float[N, 16] y, float[1, 1] last) <int64 trips = {3}> {
        y, last = Loop(trips, , x, start) <body = body (int64 i, bool go, float[N, 16] h,
            float[1, 1] p) => (bool on, float[N, 16] next, float[1, 1] q) {
            on = Identity(go)  next = MatMul(h, a)
            m = MatMul(p, start)  f = Cast<to = 1>(i)  q = Add(m, f) }> }""",
        start=[[1]],
    )
    result = convert(model)
    assert "MatMul node of 'm': 'p' comes from positions" in convert.said
    assert stored(result) == [FLOAT, HALF]
    assert_close(model, result, x=normal(3, 16))


def assert_close_in_true_float16(model, result, **feeds):
    """onnxruntime would hide a fault, as it computes most operators in float."""
    halves = [each.name for each in result.graph.input if each.type.tensor_type.elem_type == HALF]
    narrow = feeds | {name: np.float16(feeds[name]) for name in halves}
    got = ReferenceEvaluator(result).run(None, narrow)[0]
    np.testing.assert_allclose(got, run(model, **feeds)[0], 0.01, 0.01, equal_nan=False)


@pytest.mark.parametrize(
    ("opset", "eps", "body"),
    [
        (18, 1e-9, "d = Max(n, eps)  y = Div(s, d)"),
        (18, 1e-9, "e = Add(n, eps)  d = Transpose(e)  y = Div(s, d)"),
        (18, 1e-6, "e = Clip(n, eps)  d = Reciprocal(e)  y = Mul(s, d)"),
        (18, 1e-9, "e = Max(n, eps)  d = Mul(e, e)  l = Log(d)  y = Add(s, l)"),
        (9, 0, "d = Clip<min = 1e-9>(n)  y = Div(s, d)"),
    ],
)
def test_an_epsilon_stays_until_it_has_done_its_work(convert, tmp_path, opset, eps, body):
    text = f"""g (float[N, 16] x, bool[1, N] m) => (float[1, 16] z) {{ c = Cast<to = 1>(m)
        h = MatMul(x, a)  s = MatMul(c, h)  n = ReduceSum(c)  {body}  z = MatMul(y, b) }}"""
    model = build(text, opset, eps=eps, b=np.eye(16))
    np.savez(tmp_path / "d.npz", x=normal(3, 16), m=np.ones((1, 3), bool))
    result = convert(model, "", "--data", "d.npz")
    assert stored(result) == [HALF, HALF] and "leaves MatMul" not in convert.said
    assert_close_in_true_float16(model, result, x=normal(3, 16), m=np.zeros((1, 3), bool))


@pytest.mark.parametrize("options", ["", "interface=true"])
@pytest.mark.parametrize(
    "body", ["h = MatMul(x, a)  t = Add(h, m)  s = Flatten(t)", "s = Gemm(x, a, m)"]
)
def test_a_mask_that_is_an_input_stays(convert, options, body):
    model = build(
        f"""g (float[N, 16] x, float[N, 16] m) => (float[N, 16] y) {{
        {body}  p = Softmax(s)  y = MatMul(p, b) }}""",
        a=normal(16, 16) / 4,
    )
    result = convert(model, options)
    assert stored(result)[-1] == HALF
    mask = np.full((2, 16), -1e9, np.float32)
    assert_close_in_true_float16(model, result, x=normal(2, 16), m=mask)


@pytest.mark.parametrize(
    "cut",
    ["t = Slice(table, zero, n)", "k = Squeeze(n)  r = Range(o, k, one)  t = Gather(table, r)"],
)
def test_a_bias_of_scores_is_judged_by_all_its_rows(convert, cut):
    text = f"""g (float[N, 16] x) => (float[N, 16] y)
        <int64[1] zero = {{0}}, int64 o = {{0}}, int64 one = {{1}}> {{
        n = Shape<end = 1>(x)  {cut}  h = MatMul(x, a)  s = Add(h, t)  y = Softmax(s) }}"""
    model = build(text, table=np.arange(3000 * 16).reshape(-1, 16) * 0.07)
    result = convert(model)
    assert stored(result) == [FLOAT, HALF]
    assert_close_in_true_float16(model, result, x=normal(3000, 16))
    convert(build(text, table=normal(3000, 16)))
    assert "stay in float" not in convert.said


@pytest.mark.parametrize("step", ["Identity(id)", "Floor(id)", "Abs(id)"])
def test_an_index_that_is_given_as_a_float_stays(convert, tmp_path, step):
    text = f"""g (float[N] id) => (float[N, 16] y) {{
        f = {step}  i = Cast<to = 7>(f)  e = Gather(table, i)  y = MatMul(e, a) }}"""
    model = build(text, table=normal(3000, 16))
    np.savez(tmp_path / "d.npz", id=np.float32([1, 2]))
    result = convert(model, "interface=true", "--data", "d.npz")
    assert "input 'id' stays in float" in convert.said and stored(result) == [HALF, HALF]
    assert_close_in_true_float16(model, result, id=np.float32([2049, 2999]))


@pytest.mark.parametrize(("low", "dtype"), [(-1000, HALF), (-1000.1, FLOAT)])
def test_a_mask_is_stored_narrow_if_that_is_exact_and_added_in_float(convert, low, dtype):
    model = build(
        """g (float[16, 16] x) => (float[16, 16] y) {
        h = MatMul(x, a)  s = Add(h, m)  y = Softmax(s) }""",
        m=np.triu(np.full((16, 16), low)),
    )
    result = convert(model, "measure=false")
    assert stored(result) == [dtype, HALF]
    assert_close_in_true_float16(model, result, x=normal(16, 16))


def test_a_table_that_is_read_both_ways_is_stored_once_in_float16(convert):
    model = build(
        """g (int64[N] ids) => (float[N, 128] y) {
            e = Gather(table, ids)  h = MatMul(e, a)  t = Transpose(table)  y = MatMul(h, t) }""",
        table=normal(128, 16) / 4,
    )
    result = convert(model)
    assert stored(result) == [HALF, HALF]
    assert_close(model, result, ids=np.arange(128))
