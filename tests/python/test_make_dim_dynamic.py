"""A graph is written at two sizes. Made dynamic, the first must equal the second in onnxruntime."""

import numpy as np
import onnx
import onnxruntime as ort
import pytest


def parse(text, opset=18):
    return onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["" : {opset}]> ' + text)


def const(name, array, kind="int64"):
    array = np.asarray(array)
    shape = str(list(array.shape)) if array.ndim else ""
    return f"{kind}{shape} {name} = {{{', '.join(map(str, array.ravel().tolist()))}}}"


def graph(shape, rank, body, *constants):
    open_shape = ", ".join("?" * rank)
    return (
        f"g (float{list(shape)} x) => (float[{open_shape}] y) <{', '.join(constants)}> {{{body}}}"
    )


def attention(n):
    """At n=4 the length equals the size of a head."""
    return graph(
        [2, n, 8],
        3,
        """p = Gather(table, ids)  e = Add(x, p)  f = Reshape(e, rows)  g = Tanh(f)
        h = Reshape(g, heads)  q = Transpose<perm = [0, 2, 1, 3]>(h)
        k = Transpose<perm = [0, 2, 3, 1]>(h)  s = MatMul(q, k)  m = Add(s, mask)  w = Softmax(m)
        o = MatMul(w, q)  t = Transpose<perm = [0, 2, 1, 3]>(o)  y = Reshape(t, back)""",
        const("table", np.arange(96).reshape(12, 8) / 64, "float"),
        const("ids", [range(n)]),
        const("rows", [2 * n, 8]),
        const("heads", [-1, n, 2, 4]),
        const("mask", np.triu(np.full((n, n), -99.0), 1), "float"),
        const("back", [2, n, 8]),
    )


def padding_mask(n):
    return graph(
        [2, n],
        3,
        """g = GatherND(x, pairs)  r = Reshape(g, row)  e = Expand(r, square)  m = Mul(e, lower)
        a = Unsqueeze(x, one)  b = Unsqueeze(x, two)  s = Mul(a, b)  y = Add(s, m)""",
        const("pairs", np.moveaxis(np.indices((2, n)), 0, -1)),
        const("row", [2, 1, n]),
        const("square", [2, n, n]),
        const("lower", np.tril(np.ones((n, n)), -1), "float"),
        const("one", [1]),
        const("two", [2]),
    )


def generated(n):
    return graph(
        [1, n],
        2,
        """r = Range(zero, limit, step)  c = ConstantOfShape<value = float[1] {5}>(shape)
        t = Slice(table, start, end)  a = Add(x, r)  b = Mul(a, c)  d = Add(b, t)
        y = Concat<axis = 0>(d, same)""",
        const("zero", 0, "float"),
        const("limit", n, "float"),
        const("step", 1, "float"),
        const("shape", [1, n]),
        const("table", np.arange(20) ** 2, "float"),
        const("start", [0]),
        const("end", [n]),
        const("same", np.full((1, n), 7), "float"),
    )


def pieces(n):
    return graph(
        [1, n],
        2,
        """s = Slice(x, one, end, one)  first, rest = Split<axis = 1>(x, uneven)
        a, b = Split<axis = 1>(x, even)  y = Concat<axis = 1>(s, rest, first, b, a)""",
        const("one", [1]),
        const("end", [n]),
        const("uneven", [1, n - 1]),
        const("even", [n // 2, n // 2]),
    )


def repeated(n):
    return graph(
        [1, n, 3],
        3,
        """first = Slice(x, zero, one, one)  e = Expand(first, shape)
        m = ReduceSum(x, one)  t = Tile(m, repeats)  y = Concat<axis = 2>(x, e, t)""",
        const("zero", [0]),
        const("one", [1]),
        const("shape", [1, n, 3]),
        const("repeats", [1, n, 2]),
    )


def recurrent(n):
    return graph(
        [n, 2, 1],
        3,
        "r = RNN<hidden_size = 1>(x, w, w, , lengths)  y = Reshape(r, shape)",
        const("w", [[[0.5]]], "float"),
        const("lengths", [n, n], "int32"),
        const("shape", [n, 2, 1]),
    )


def u_net(b, h, w):
    return graph(
        [b, 4, h, w],
        4,
        """d = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(x)  f = Reshape(d, flat)
        s = Softmax(f)  r = Reshape(s, groups)  t = Transpose<perm = [0, 2, 1, 3, 4]>(r)
        m = Reshape(t, image)  u = Resize<mode = "linear">(m, , , sizes)
        y = Concat<axis = 1>(x, u)""",
        const("flat", [b, 4, (h // 2) * (w // 2)]),
        const("groups", [b, 2, 2, h // 2, w // 2]),
        const("image", [b, 4, h // 2, w // 2]),
        const("sizes", [b, 4, h, w]),
    )


def assert_same(got, want, rng):
    shape = [dim.dim_value for dim in want.graph.input[0].type.tensor_type.shape.dim]
    feed = {"x": rng.standard_normal(shape).astype(np.float32)}
    a, b = (ort.InferenceSession(m.SerializeToString()).run(None, feed)[0] for m in (got, want))
    np.testing.assert_allclose(a, b, rtol=1e-5, atol=1e-6, strict=True)


@pytest.fixture
def opened(onnxclean, tmp_path):
    def run(model, *options):
        onnx.save(model, tmp_path / "in.onnx")
        passes = [word for option in options for word in ("--pass", f"MakeDimDynamic:{option}")]
        run.done = onnxclean(*passes, tmp_path / "in.onnx", tmp_path / "out.onnx")
        assert "not verified" not in run.done.stdout
        result = onnx.load(tmp_path / "out.onnx")
        onnx.checker.check_model(result, full_check=True)
        return result

    return run


@pytest.mark.parametrize("build", [attention, padding_mask, generated, pieces, repeated])
@pytest.mark.parametrize("opset", [13, 18])
def test_a_sequence(opened, rng, build, opset):
    result = opened(parse(build(4), opset), "name=n,axis=1")
    assert "the result alone also ran at n=8" in opened.done.stdout
    for n in (2, 10):
        assert_same(result, parse(build(n), opset), rng)


def test_axis_0_of_a_named_input_is_no_batch(opened, rng):
    result = opened(parse(recurrent(3)), "name=n,axis=0,inputs=x")
    assert_same(result, parse(recurrent(7)), rng)


@pytest.mark.parametrize("opset", [13, 18])
def test_axes_in_turn(opened, rng, opset):
    model = parse(u_net(1, 8, 8), opset)
    result = opened(model, "name=h,axis=2", "name=w,axis=3")
    assert_same(result, parse(u_net(1, 5, 12), opset), rng)


def test_the_batch_and_then_both_axes_of_an_image(opened, rng):
    result = opened(parse(u_net(1, 8, 8)), "name=b", "name=w,axis=3", "name=h,axis=2")
    assert_same(result, parse(u_net(3, 11, 6)), rng)


def test_a_folded_table_is_cut_on_request(opened, rng):
    def build(n):
        return parse(graph([1, n], 2, "y = Add(x, t)", const("t", np.arange(n) ** 2, "float")))

    result = opened(build(8), "name=n,axis=1,cut_tables=true")
    assert "can be 8 at most" in opened.done.stderr
    assert_same(result, build(5), rng)
    with pytest.raises(Exception, match="out of data bounds|broadcast"):
        assert_same(result, build(9), rng)
