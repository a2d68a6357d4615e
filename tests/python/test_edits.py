"""The everyday edits, judged by ONNX's checker and by onnxruntime."""

import numpy as np
import onnx
import onnxruntime as ort
import pytest

CHAIN = """g (float[N, 2] x, float[N, 2] z) => (float[N, 2] y, float[N, 2] other)
    <float[2] w = {1, 2}> { a = Relu(x)  b = Add(a, w)  [scale] y = Mul(b, z)  other = Neg(z) }"""
DENSE = """g (float[1, 2, 2] x) => (float[1, 2] y)
    <int64[2] flat = {1, -1}, float[4, 2] w = {0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8},
     float[2] b = {0.5, -1}> {
    f = Reshape(x, flat)  p = MatMul(f, w)  s = Add(p, b)  y = Relu(s) }"""


def parse(text):
    return onnx.parser.parse_model('<ir_version: 10, opset_import: ["" : 18]> ' + text)


def names(values):
    return [value.name for value in values]


def run(model, **inputs):
    feed = {name: np.asarray(data, np.float32) for name, data in inputs.items()}
    return ort.InferenceSession(model.SerializeToString()).run(None, feed)


@pytest.fixture
def edit(onnxclean, tmp_path):
    """Gives the checked result, or the error message if `status` is not 0."""

    def apply(model, *passes, status=0):
        onnx.save(parse(model) if isinstance(model, str) else model, tmp_path / "in.onnx")
        flags = [word for each in passes for word in ("--pass", each)]
        files = tmp_path / "in.onnx", tmp_path / "out.onnx"
        apply.done = onnxclean(*flags, "--require-verified", *files, status=status)
        if status:
            return apply.done.stderr
        onnx.checker.check_model(files[1], full_check=True)
        return onnx.load(files[1])

    return apply


@pytest.mark.parametrize(
    ("options", "inputs", "outputs", "nodes"),
    [
        ("inputs=a,outputs=b", ["a"], ["b"], 1),
        ("inputs=b", ["z", "b"], ["y", "other"], 2),
        ("inputs=w,outputs=b", ["x", "w"], ["b"], 2),
        ("drop_outputs=y", ["z"], ["other"], 1),
        ("add_outputs=a", ["x", "z"], ["y", "other", "a"], 4),
    ],
)
def test_extract_subgraph(edit, options, inputs, outputs, nodes):
    graph = edit(CHAIN, f"ExtractSubgraph:{options}").graph
    assert (names(graph.input), names(graph.output), len(graph.node)) == (inputs, outputs, nodes)


def test_a_part_is_verified_through_other_passes(edit):
    cuts = "ExtractSubgraph:outputs=y", "ExtractSubgraph:inputs=rectified,outputs=b"
    rename = "RenameInterface:names=rectified=in"
    part = edit(CHAIN.replace(" a =", " rectified =").replace("(a,", "(rectified,"), *cuts, rename)
    assert run(part, **{"in": [[-5, 5]]})[0].tolist() == [[-4, 7]]
    made = "LowerOperators:operators=Sum", "ExtractSubgraph:outputs=y_Add"
    assert "cut it first" in edit("g (float x) => (float y) { y = Sum(x, x, x) }", *made, status=4)


def test_a_new_input_can_be_given_data(onnxclean, tmp_path):
    onnx.save(parse(CHAIN), tmp_path / "in.onnx")
    np.save(tmp_path / "a.npy", np.ones((7, 2), np.float32))
    words = "--input", f"a={tmp_path}/a.npy", "--json", tmp_path / "in.onnx", tmp_path / "out.onnx"
    assert "N=7" in onnxclean("--pass", "ExtractSubgraph:inputs=a,outputs=b", *words).stdout
    assert "no input named 'a'" in onnxclean(*words, status=2).stderr


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("ExtractSubgraph:outputs=others", "did you mean 'other'"),
        ("ExtractSubgraph:inputs=a,outputs=other", "no output depends on 'a'"),
        ("ExtractSubgraph:drop_outputs=a", "'a' is no output"),
        ("ExtractSubgraph:drop_outputs=y,drop_outputs=other", "no output would be left"),
        ("ExtractSubgraph:outputs=scale", "the node of that name gives 'y'"),
        ("ExtractSubgraph", "say where to cut"),
        ("RenameInterface", "say what to rename"),
        ("RenameInterface:names=a=b", "no input or output 'a'"),
        ("RenameInterface:names=x=y", "two inputs or outputs would be called 'y'"),
        ("RenameInterface:names=x", "OLD=NEW"),
        ("MakeDimDynamic", "one name"),
        ("MakeDimDynamic:name=n,axis=5", "no input has an axis 5"),
    ],
)
def test_mistakes_are_named(edit, spec, message):
    assert message in edit(CHAIN, spec, status=2)


def test_names_can_be_swapped_and_taken_from_inner_values(edit):
    renamed = edit(CHAIN, "RenameInterface:names=x=z,names=z=x,names=y=a")
    assert (names(renamed.graph.input), names(renamed.graph.output)) == (["z", "x"], ["a", "other"])
    assert run(renamed, z=[[1, 1]], x=[[2, 2]])[0].tolist() == [[4, 6]]


def test_a_dynamic_batch_keeps_its_samples_apart(edit, rng):
    x = rng.random((3, 2, 2))
    (together,) = run(edit(DENSE, "MakeDimDynamic:name=batch"), x=x)
    alone = [run(parse(DENSE), x=sample[None])[0][0] for sample in x]
    np.testing.assert_allclose(together, alone, rtol=1e-6)
    mixing = "g (float[2, 2] x) => (float[2, 2] y) { [mixer] y = Softmax<axis = 0>(x) }"
    assert "'mixer'" in edit(mixing, "MakeDimDynamic:name=batch", status=3)


def test_another_axis_is_freed_only_where_the_graph_allows(edit):
    pool = """g (float[1, 1, 4, 4] x) => (float[1, 1, 2, 2] y) {
        y = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(x) }"""
    freed = edit(pool, "MakeDimDynamic:name=height,axis=2")
    assert freed.graph.output[0].type.tensor_type.shape.dim[2].dim_param == "height//2"
    assert run(freed, x=np.ones((1, 1, 8, 4)))[0].shape == (1, 1, 4, 2)
    assert "does not allow size 4" in edit(DENSE, "MakeDimDynamic:name=n,axis=1", status=3)


def test_no_declaration_keeps_the_old_size(edit):
    branches = """g (float[1, 4] x, bool c) => (float[1, 4] y) { y = If(c) <
        then_branch = t () => (float[1, 4] p) <float[1, 4] u> { u = Neg(x)  p = Relu(u) },
        else_branch = e () => (float[1, 4] q) { q = Neg(x) }> }"""
    freed = edit(branches, "MakeDimDynamic:name=w,axis=1")
    assert "[1,4]" not in onnx.printer.to_text(freed)
    assert "'w' was tried only at 4" in edit.done.stdout
    foreign = parse("""g (float[1, 4] x, float[3] z) => (float[1, 4] y, float[3] other) {
        y = com.example.Own(x)  other = com.example.Own(z) }""")
    foreign.opset_import.add(domain="com.example", version=1)
    text = onnx.printer.to_text(edit(foreign, "MakeDimDynamic:name=w,axis=1"))
    assert "(float[?,?] y, float[3] other)" in text


def test_a_size_that_is_open_already(edit):
    edit(CHAIN, "MakeDimDynamic:name=batch")
    assert "axis 0 of input 'x' is open already" in edit.done.stderr


@pytest.mark.parametrize("keeps", [False, True])
def test_strip_metadata(edit, keeps):
    model = parse(DENSE)
    graph = model.graph
    for holder in (model, graph, graph.node[0], graph.input[0], graph.initializer[0]):
        holder.doc_string = "SECRET"
        holder.metadata_props.add(key="k", value="LABELS" if holder in (model, graph) else "SECRET")
    stripped = edit(model, f"StripMetadata:keep_properties={keeps}").SerializeToString()
    assert (stripped.count(b"SECRET"), stripped.count(b"LABELS")) == (0, 2 * keeps)


def test_float16_keeps_float_at_the_interface(edit, rng):
    half = edit(DENSE, "ConvertToFloat16")
    operators = [node.op_type for node in half.graph.node]
    assert operators == ["Reshape", "Cast", "MatMul", "Add", "Relu", "Cast"]
    assert onnx.TensorProto.FLOAT not in [tensor.data_type for tensor in half.graph.initializer]
    assert "rtol 0.01 and atol 0.01" in edit.done.stdout
    assert "overflows" in edit.done.stderr
    x = rng.random((1, 2, 2))
    np.testing.assert_allclose(run(half, x=x), run(parse(DENSE), x=x), atol=0.01)
    edit(DENSE, "ConvertToFloat16:rtol=0.002,atol=0.001")
    assert "rtol 0.002 and atol 0.001" in edit.done.stdout


def test_float16_spares_a_constant_that_would_overflow(edit):
    half = edit(DENSE.replace("{0.5, -1}", "{1e6, -1}"), "ConvertToFloat16")
    assert [node.op_type for node in half.graph.node][-3:] == ["Cast", "Add", "Relu"]
    assert "stay in float: 1 for the range of a value" in edit.done.stderr


def test_float16_says_what_stands_in_its_way(edit):
    product = "g (float[1, 1] x, float[1, 1] w = {2}) => (float[1, 1] y) { y = MatMul(x, w) }"
    edit(product, "ConvertToFloat16")
    assert "run RemoveStaticGraphInputs first" in edit.done.stderr
    old = parse(product)
    old.opset_import[0].version = 6
    edit(old, "ConvertToFloat16")
    assert "run UpgradeOpset first" in edit.done.stderr


def test_a_list_needs_its_key_only_once(onnxclean, tmp_path):
    source, result = tmp_path / "in.onnxtxt", tmp_path / "out.onnx"
    source.write_text(
        '<ir_version: 8, opset_import: ["": 17]>'
        "g (float[2] x) => (float[2] y) { a = Neg(x) b = Abs(a) y = Relu(b) }"
    )
    steps = ["ExtractSubgraph:outputs=a,b,inputs=x", "RenameInterface:names=a=first,b=second"]
    onnxclean("--pass", steps[0], "--pass", steps[1], source, result)
    assert [each.name for each in onnx.load(result).graph.output] == ["first", "second"]


def test_no_far_name_is_offered(onnxclean):
    assert "did you mean" not in onnxclean("--pass", "Quantize8Bit", "a", "b", status=2).stderr
    assert "did you mean" not in onnxclean("-p", "coreml", "a", "b", status=2).stderr


def text_model(path, graph):
    path.write_text('<ir_version: 8, opset_import: ["": 17]>' + graph)
    return path


def test_no_file_that_the_run_reads_is_overwritten(onnxclean, tmp_path):
    source = text_model(tmp_path / "in.onnxtxt", "g (float[2] x) => (float[2] y) { y = Neg(x) }")
    data = tmp_path / "x.npy"
    np.save(data, np.ones(2, np.float32))
    for flags in (["--input", f"x={data}"], ["--pass", f"FixInputs:values=x={data}"]):
        assert "would be overwritten" in onnxclean(*flags, source, data, status=2).stderr
    assert np.load(data).tolist() == [1, 1]


def test_a_stated_tolerance_holds_for_the_outputs(onnxclean, tmp_path):
    graph = "g (float[64] x) => (float[64] y) <float k = {%s}> { a = Mul(x, k) y = Sin(a) }"
    first = text_model(tmp_path / "a.onnxtxt", graph % 1000)
    second = text_model(tmp_path / "b.onnxtxt", graph % 1001)
    onnxclean("verify", first, second, "--rtol", "0.01", "--atol", "0.01", status=1)


def test_random_nodes_that_stay_are_named(onnxclean, tmp_path):
    graph = "g (float[2] x) => (float[2] y) { [depth] y = RandomUniformLike(x) }"
    files = text_model(tmp_path / "in.onnxtxt", graph), tmp_path / "out.onnx"
    assert "'depth' still draws" in onnxclean("--pass", "SetInferenceMode", *files).stderr


def test_an_input_can_be_fixed_at_infinity_but_only_once(onnxclean, tmp_path):
    graph = "g (float[2] x, float low) => (float[2] y) { y = Max(x, low) }"
    files = text_model(tmp_path / "in.onnxtxt", graph), tmp_path / "out.onnx"
    onnxclean("--pass", "FixInputs:values=low=-inf", *files)
    assert onnx.numpy_helper.to_array(onnx.load(files[1]).graph.initializer[0]) == -np.inf
    twice = onnxclean("--pass", "FixInputs:values=low=1,low=2", *files, status=2)
    assert "'low' is a constant already" in twice.stderr


@pytest.mark.parametrize("inputs", [("x", "state"), ("in_scores", "in_boxes")])
def test_merging_by_position_is_refused_where_that_is_doubtful(onnxclean, tmp_path, inputs):
    a, b = inputs
    outputs = "float[2] boxes" + (", float[2] scores" if "x" not in inputs else "")
    first = f"g (float[2] x) => ({outputs}) {{ boxes = Neg(x) scores = Abs(x) }}"
    second = f"g (float[2] {a}, float[2] {b}) => (float[2] y) {{ y = Sub({a}, {b}) }}"
    files = text_model(tmp_path / "a.onnxtxt", first), text_model(tmp_path / "b.onnxtxt", second)
    assert "--connect" in onnxclean("merge", *files, tmp_path / "out.onnx", status=2).stderr
