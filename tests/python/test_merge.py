"""`onnxclean merge`, judged by ONNX's checker and by running the parts in onnxruntime."""

import json
import os
import stat

import numpy as np
import onnx
import pytest
from collection import SHARED, needs_shared
from cutting import needed_nodes, random_cut
from onnx import numpy_helper
from random_graphs.graphs import declared_sizes
from random_graphs.model import random_model
from random_graphs.runtime import Sandbox, load

CUTS = int(os.environ.get("ONNXCLEAN_CUTS", "60"))
RELU = "g (float[N, 2] x) => (float[N, 2] y) { y = Relu(x) }"
NEG = "g (float[N, 2] x) => (float[N, 2] y) { y = Neg(x) }"
TWO = "g (float[N, 2] x) => (float[N, 2] p, float[N, 2] q) { p = Relu(x)  q = Abs(x) }"
SUB = "g (float[N, 2] {}, float[N, 2] {}) => (float[N, 2] y) {{ y = Sub({}, {}) }}"
X = np.array([[-1, 2], [3, -4]], np.float32)


def sub(a, b):
    return SUB.format(a, b, a, b)


def parse(text, opset=18, ir=10, more=""):
    return onnx.parser.parse_model(f'<ir_version: {ir}, opset_import: ["": {opset}{more}]> {text}')


def names(values):
    return [value.name for value in values]


def run(model, **inputs):
    return load(model.SerializeToString()).run(None, inputs)


@pytest.fixture
def merge(onnxclean, tmp_path):
    """Gives the checked result, or the error message if `status` is not 0."""

    def apply(first, second, *flags, status=0):
        files = [tmp_path / name for name in ("a.onnx", "b.onnx", "out.onnx")]
        for model, path in zip((first, second), files, strict=False):
            onnx.save(parse(model) if isinstance(model, str) else model, path)
        apply.done = onnxclean("merge", "--require-verified", *flags, *files, status=status)
        if status:
            assert not files[2].exists()
            return apply.done.stderr
        onnx.checker.check_model(files[2], full_check=True)
        return onnx.load(files[2])

    return apply


@pytest.mark.parametrize(
    ("first", "second", "flags", "inputs", "outputs", "last"),
    [
        (RELU, NEG, [], ["x"], ["y"], -np.maximum(X, 0)),
        (TWO, sub("q", "p"), [], ["x"], ["y"], np.maximum(-X, 0)),
        (TWO, sub("a", "b"), [], ["x"], ["y"], np.minimum(X, 0)),
        (RELU, sub("h", "x"), [], ["x"], ["y"], np.maximum(-X, 0)),
        (TWO, sub("q", "z"), [], ["x", "z"], ["p", "y"], abs(X) - X),
        (TWO, NEG, ["--connect", "q=x"], ["x"], ["p", "y"], -abs(X)),
        (TWO, sub("p", "q"), ["--connect", "p=q"], ["x", "p"], ["q", "y"], np.minimum(X, 0)),
        (RELU, sub("a", "b"), ["--connect", "x=a"], ["x", "b"], ["y", "y_1"], 0 * X),
        (RELU, "g (float[N, 2] a) => (float[N, 2] a) {}", [], ["x"], ["a"], np.maximum(X, 0)),
        (RELU, "g (float[N, 2] y) => (float[N, 2] y) {}", [], ["x"], ["y"], np.maximum(X, 0)),
        (RELU, "g (float[N, 2] x) => (float[N, 2] x) {}", [], ["x"], ["x_1"], np.maximum(X, 0)),
    ],
)
def test_connections(merge, first, second, flags, inputs, outputs, last):
    model = merge(first, second, *flags)
    assert (names(model.graph.input), names(model.graph.output)) == (inputs, outputs)
    np.testing.assert_array_equal(run(model, **dict.fromkeys(inputs, X))[-1], last)


@pytest.mark.parametrize(
    ("first", "second", "flags", "status", "cause"),
    [
        (TWO, NEG, [], 2, "outputs ('p', 'q') with the second's inputs ('x')"),
        (TWO, sub("h", "x"), [], 2, "neither names nor positions"),
        (RELU, NEG, ["--connect", "z=x"], 2, "no output 'z'; it has 'y'"),
        (RELU, NEG, ["--connect", "y=y"], 2, "no input 'y'; it has 'x'"),
        (TWO, NEG, ["--connect", "p=x", "--connect", "q=x"], 2, "'x' is fed twice"),
        (RELU, NEG.replace("float", "double"), [], 3, "is float[N,2], so it cannot feed 'x'"),
        (RELU, NEG.replace("N, 2", "N, 3"), [], 3, "which is float[N,3]"),
        (RELU, NEG.replace("N, 2", "N"), [], 3, "which is float[N]"),
    ],
)
def test_refusals(merge, first, second, flags, status, cause):
    assert cause in merge(first, second, *flags, status=status)


def test_a_size_keeps_to_one_meaning(merge):
    first = "g (float[N, M] x) => (float[M, N] t) { t = Transpose(x) }"
    second = "g (float[N, K] t, float[K, M] w) => (float[N, M] y) { y = MatMul(t, w) }"
    graph = merge(first, second).graph
    sizes = [declared_sizes(value) for value in (*graph.input, *graph.output)]
    assert sizes == [["N", "M"], ["N", "M_1"], ["M", "M_1"]]
    assert "size 'M' of the second model is now 'M_1'" in merge.done.stderr


@pytest.mark.parametrize("size", ["N", "?"])
def test_a_size_that_the_second_fixes_is_fixed(merge, size):
    graph = merge(RELU.replace("N", size), NEG.replace("[N", "[4")).graph
    assert declared_sizes(graph.input[0]) == [4, 2]
    assert "axis 0 of input 'x' is now 4" in merge.done.stderr


def test_opsets_and_ir_versions(merge):
    old = """g (float[N, 2, 2] x, float[2] w) => (float[N, 2, 2] y) <float[2] w = {1, 2}>
        { a = Mul(x, w)  y = Softmax <axis = 1> (a) }"""
    old, new = parse(old, 8, 3), parse(NEG.replace("N, 2", "N, 2, 2"))
    x = np.stack([X, X / 2])
    for first, second in ((old, new), (new, old)):
        model = merge(first, second)
        assert (names(model.graph.input), model.opset_import[0].version) == (["x"], 18)
        wanted = run(second, x=run(first, x=x)[0])
        np.testing.assert_allclose(run(model, x=x), wanted, rtol=1e-6)


def test_other_domains(merge):
    def model(node, domain, version):
        return parse(RELU.replace("Relu", f"{domain}.{node}"), more=f', "{domain}": {version}')

    merged = merge(*(model("Binarizer", "ai.onnx.ml", version) for version in (1, 3)))
    assert [each.version for each in merged.opset_import] == [18, 3]


def test_an_unknown_operator_keeps_its_opset(merge):
    first, second = (parse(RELU.replace("Relu", "my.Op"), more=f', "my": {n}') for n in (1, 2))
    assert "import 'my' at opsets 1 and 2" in merge(first, second, status=3)


def test_functions_of_one_name(merge):
    def model(inner):
        header = '<domain: "my", opset_import: ["": 18, "my": 1]>'
        functions = f"""{header} Outer (a) => (b) {{ c = my.Inner(a)  b = my.Same(c) }}
            {header} Inner (a) => (b) {{ b = {inner}(a) }}
            {header} Same (a) => (b) {{ b = Add(a, a) }}"""
        return parse(RELU.replace("Relu", "my.Outer") + functions, more=', "my": 1')

    merged = merge(model("Relu"), model("Neg"))
    assert names(merged.functions) == ["Outer", "Inner", "Same", "Outer_1", "Inner_1"]
    np.testing.assert_array_equal(run(merged, x=X)[0], -4 * np.maximum(X, 0))


def test_inner_names_annotations_and_metadata(merge):
    def model(number):
        model = parse(f"""g (float[N, 2] x, bool c) => (float[N, 2] y) <float s = {{{number}}}> {{
            [scale] t = Mul(x, s)
            y = If(c) <then_branch = a () => (float[N, 2] u) {{ u = Add(t, s) }},
                       else_branch = b () => (float[N, 2] u) {{ u = Neg(t) }}> }}""")
        entries = model.graph.quantization_annotation.add(tensor_name="t")
        entries.quant_parameter_tensor_names.add(key="SCALE_TENSOR", value="s")
        onnx.helper.set_model_props(model, {"same": "yes", "other": str(number)})
        return model

    merged = merge(model(2), model(3), "--connect", "y=x")
    np.testing.assert_array_equal(run(merged, x=X, c=np.array(True))[0], (X * 2 + 2) * 3 + 3)
    assert names(merged.graph.node) == ["scale", "", "scale_1", ""]
    annotations = merged.graph.quantization_annotation
    scales = {a.tensor_name: a.quant_parameter_tensor_names[0].value for a in annotations}
    assert scales == {"t": "s", "t_1": "s_1"}
    metadata = {entry.key: entry.value for entry in merged.metadata_props}
    assert metadata == {"same": "yes", "other": "2", "other_1": "3"}


@pytest.mark.parametrize("out", ["a/m.onnx", "b/m.onnx", "out.onnx"])
def test_external_data(onnxclean, tmp_path, out):
    for number, folder in enumerate("ab", 2):
        model = parse("g (float[512] x) => (float[512] y) { y = Mul(x, w) }")
        weights = numpy_helper.from_array(np.full(512, number, np.float32), "w")
        model.graph.initializer.append(weights)
        (tmp_path / folder).mkdir()
        path = tmp_path / folder / "m.onnx"
        onnx.save(model, path, save_as_external_data=True, location="m.onnx.data")
    (tmp_path / "b/m.onnx.data").chmod(0o600)
    before = {path: path.read_bytes() for path in tmp_path.glob("*/*.data")}
    for path in before:
        refused = onnxclean("merge", "a/m.onnx", "b/m.onnx", path, cwd=tmp_path, status=2)
        assert "holds the external data" in refused.stderr
    onnxclean("merge", "--require-verified", "a/m.onnx", "b/m.onnx", out, cwd=tmp_path)
    assert all(path.read_bytes() == data for path, data in before.items())
    (written,) = set(tmp_path.rglob("*.data")) - set(before)
    assert stat.S_IMODE(written.stat().st_mode) == 0o600
    assert (run(onnx.load(tmp_path / out), x=np.ones(512, np.float32))[0] == 6).all()


def test_data_and_json(merge, tmp_path):
    np.savez(tmp_path / "sample.npz", x=X, z=X)
    merge(TWO, sub("q", "z"), "--json", "--data", tmp_path / "sample.npz")
    report = json.loads(merge.done.stdout)
    assert report["connections"] == [{"from": "q", "to": "q"}]
    assert len(report["verification"]["trials"]) == 1


def test_python(oc):
    first, second = oc.ModelWrapper(parse(TWO)), oc.ModelWrapper(parse(NEG))
    merged = first.merge(second, {"q": "x"}, data={"x": X}, require_verified=True)
    np.testing.assert_array_equal(merged.execute({"x": X})["y"], -abs(X))
    np.testing.assert_array_equal(second.merge(second).execute({"x": X})["y"], X)
    with pytest.raises(oc.UsageError, match="neither names nor positions"):
        first.merge(second)


def cut_and_merge(onnxclean, folder, passes, *flags):
    """From whole.onnx to merged.onnx."""
    for part, cut in zip(("a.onnx", "b.onnx"), passes, strict=True):
        onnxclean("--verify", "off", "--pass", cut, "whole.onnx", part, cwd=folder)
    onnxclean("merge", *flags, "a.onnx", "b.onnx", "merged.onnx", cwd=folder)
    same = "--pass", "SortGraph", "whole.onnx", "same.onnx"
    itself = onnxclean("--json", *flags, *same, cwd=folder)
    can_run = json.loads(itself.stdout)["verification"]["verdict"] == "verified"
    onnxclean("verify", *flags, "whole.onnx", "merged.onnx", cwd=folder, status=4 * (not can_run))


@pytest.fixture(scope="module")
def sandbox():
    yield (sandbox := Sandbox())
    sandbox.close()


@pytest.mark.parametrize("seed", range(CUTS))
def test_a_model_that_is_cut_and_merged_is_the_same(onnxclean, sandbox, tmp_path, rng, seed):
    for draw in range(100):
        model, trials = random_model(seed, draw)
        _, needed = needed_nodes(model.graph)
        passes = random_cut(model.graph, rng)
        if passes and needed >= set(names(model.graph.input)):
            break
    onnx.save(model, tmp_path / "whole.onnx")
    cut_and_merge(onnxclean, tmp_path, passes)
    merged = onnx.load(tmp_path / "merged.onnx")
    wanted = sandbox.run(model.SerializeToString(), trials[:3])
    got = sandbox.run(merged.SerializeToString(), trials[:3])
    assert isinstance(wanted, str) or not isinstance(got, str), got
    for want, have in zip(wanted, got, strict=True) if not isinstance(wanted, str) else ():
        if not isinstance(want, str):
            assert not isinstance(have, str), have
            np.testing.assert_equal(
                dict(zip(names(merged.graph.output), have, strict=True)),
                dict(zip(names(model.graph.output), want, strict=True)),
            )


@needs_shared
@pytest.mark.parametrize("name", ["bert_small_fused", "cnn_qoperator", "llama_kv"])
def test_so_is_a_deployed_model(onnxclean, tmp_path, rng, name):
    model = onnx.load(SHARED / f"models/deployed/{name}.onnx")
    sample = SHARED / f"models/deployed/{name}.0.npz"
    onnx.save(model, tmp_path / "whole.onnx")
    while not (passes := random_cut(model.graph, rng)):
        pass
    cut_and_merge(onnxclean, tmp_path, passes, "--data", sample)
    merged = onnx.load(tmp_path / "merged.onnx")
    wanted = names(model.graph.output)
    results = (
        load(m.SerializeToString()).run(wanted, dict(np.load(sample))) for m in (merged, model)
    )
    np.testing.assert_equal(*results)


@pytest.mark.parametrize(("reader", "status"), [("Shape(i)", 0), ("Mul(b, zeros)", 4)])
def test_a_pass_before_a_cut_may_free_it_of_an_input(onnxclean, tmp_path, reader, status):
    model = parse(f"""g (int64[1] i) => (int64[1] y) <int64[1] zeros = {{0}}> {{
        a = Neg(i)  b = Abs(i)  s = {reader}  y = Add(a, s) }}""")
    onnx.save(model, tmp_path / "in.onnx")
    rule = "passes: [{rules: [{name: zero, match: 'y = Mul(Abs(x), z)', replace: 'y = Abs(z)'}]}]"
    (tmp_path / "zero.yaml").write_text(rule)
    flags = "-p", "zero.yaml", "--pass", "FoldConstants", "--pass", "ExtractSubgraph:inputs=a"
    onnxclean(*flags, "--require-verified", "in.onnx", "out.onnx", cwd=tmp_path, status=status)
