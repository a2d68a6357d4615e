"""What `simplify` does to the size of a file: folds add little, and tied tables are stored once."""

import subprocess

import numpy as np
import onnx
import pytest
from onnx import numpy_helper, parser

TABLE = np.random.default_rng(0).standard_normal((1000, 32)).astype(np.float32)


@pytest.fixture
def simplify(program, tmp_path):
    def run(text, **weights):
        model = parser.parse_model(f'<ir_version: 8, opset_import: ["" : 17]> {text}')
        model.graph.initializer.extend(numpy_helper.from_array(w, n) for n, w in weights.items())
        source, result = tmp_path / "in.onnx", tmp_path / "out.onnx"
        onnx.save(model, source)
        subprocess.run(
            [program, "-p", "simplify", "--require-verified", source, result], check=True
        )
        operators = [node.op_type for node in onnx.load(result).graph.node]
        return operators, result.stat().st_size / source.stat().st_size

    return run


@pytest.mark.parametrize(
    ("count", "length", "ranges_left"), [(1, 3000, False), (1, 3500, True), (40, 250, True)]
)
def test_folds_add_at_most_a_tenth(simplify, count, length, ranges_left):
    nodes = " ".join(
        f"a{i} = Constant <value_float = {i}.0> ()"
        f" b{i} = Constant <value_float = {i + length}.0> ()"
        f" r{i} = Range(a{i}, b{i}, one)"
        for i in range(count)
    )
    operators, share = simplify(
        f"""g (int64[N] ids, float[{length}] x) => (float[N,32] e, float[{length}] y)
            <float one = {{1}}> {{
            e = Gather(table, ids) {nodes} y = Sum(x, {", ".join(f"r{i}" for i in range(count))})
        }}""",
        table=TABLE,
    )
    assert ("Range" in operators) == ranges_left
    assert share < 1.11


@pytest.mark.parametrize(("sizes", "product"), [("N", ["Gemm"]), ("N,T", ["Transpose", "MatMul"])])
def test_a_transposed_copy_is_stored_once(simplify, sizes, product):
    text = f"""g (int64[{sizes}] ids) => (float[{sizes},1000] y) {{
        e = Gather(table, ids)
        y = MatMul(e, head)
    }}"""
    operators, share = simplify(text, head=TABLE.T, table=TABLE)
    assert operators == ["Gather", *product]
    assert share < 0.51

    nearly = TABLE.T.copy()
    nearly[-1, -1] += 1
    assert simplify(text, head=nearly, table=TABLE)[0] == ["Gather", "MatMul"]
