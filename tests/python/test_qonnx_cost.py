"""onnxclean cost, against qonnx-inference-cost and against counts made by hand."""

import ast
import json

import pytest
from collection import needs_shared
from qonnx.util.inference_cost import inference_cost
from quantized import each_quantized, probe

HEAD = '<ir_version: 8, opset_import: ["" : 13]> '


@pytest.fixture
def cost(onnxclean, tmp_path):
    def measure(model, *flags):
        if isinstance(model, str):
            path = tmp_path / "model.onnxtxt"
            path.write_text(model if model.startswith("<") else HEAD + model)
            model = path
        return json.loads(onnxclean("cost", model, "--json", *flags).stdout)

    return measure


def as_set(text):
    return set() if text == "set()" else ast.literal_eval(text)


def by_width(figures):
    """qonnx calls a sum FLOAT32 if its bias has a scale that is computed from constants."""
    merged = dict(figures)
    merged["mem_o_FLOAT32"] = merged.get("mem_o_FLOAT32", 0) + merged.pop("mem_o_SCALEDINT<32>", 0)
    return merged


@each_quantized
@pytest.mark.parametrize("discount", [True, False])
def test_figures_are_those_of_qonnx(cost, path, discount):
    ours = cost(path, *([] if discount else ["--count-zeros"]))
    theirs = inference_cost(str(path), discount_sparsity=discount, cost_breakdown=True)
    total, their_total = ours["total_cost"], theirs["total_cost"]
    assert as_set(total.pop("unsupported")) == as_set(their_total.pop("unsupported"))
    if "floatquant" in path.name:
        # qonnx takes scaled 8-bit floats for 32-bit ones.
        for key in ("total_macs", "total_mem_w_elems", "total_mem_o_elems", "total_mem_o_bits"):
            assert total[key] == pytest.approx(their_total[key], rel=1e-12)
        assert total["total_mem_w_bits"] == 8 * total["total_mem_w_elems"]
        return
    assert by_width(total) == pytest.approx(by_width(their_total), rel=1e-12)
    for part in ("optype_cost", "node_cost"):
        assert ours[part].keys() == theirs[part].keys()
        for key, figures in theirs[part].items():
            assert by_width(ours[part][key]) == pytest.approx(by_width(figures), rel=1e-12)


@needs_shared
def test_layout_does_not_change_the_cost(cost, onnxclean, tmp_path):
    converted = tmp_path / "last.onnx"
    onnxclean("-p", "channels-last", probe("cost_chanlast"), converted)
    assert cost(probe("cost_chanlast"))["total_cost"]["total_macs"] == 5832
    assert cost(converted)["total_cost"]["total_macs"] == 5832


def test_zeros_are_free_unless_counted(cost):
    model = """g (float[3, 2] x) => (float[3, 2] y)
        <float[2, 2] w = {1, 0, 0, 0}> { y = MatMul(x, w) }"""
    total = cost(model)["total_cost"]
    assert (total["total_macs"], total["total_bops"], total["total_mem_w_bits"]) == (3, 3072, 32)
    assert cost(model, "--count-zeros")["total_cost"]["total_macs"] == 12


def test_weights_on_the_left_keep_their_own_type(cost):
    total = cost("""<ir_version: 8, opset_import: ["" : 13, "qonnx.custom_op.general" : 1]>
        g (float[2, 5] x) => (float[1, 5] y)
        <float[2, 1] w = {1, 2}, float one = {1}, float zero = {0}, float bits = {4}> {
            q = qonnx.custom_op.general.Quant<signed = 1, narrow = 0>(w, one, zero, bits)
            y = Gemm<transA = 1>(q, x)
        }""")["total_cost"]
    assert (total["op_mac_INT4_FLOAT32"], total["mem_w_INT4"]) == (10, 2)


def test_a_gemm_with_a_batch_sums_over_its_last_axis_but_one(cost):
    total = cost("""<ir_version: 10, opset_import: ["" : 29]>
        g (float[5, 2, 3] x, float[2, 7] w) => (float[5, 3, 7] y) { y = Gemm<transA = 1>(x, w) }""")
    assert total["total_cost"]["total_macs"] == 5 * 3 * 7 * 2


def test_linear_upsampling_and_uncounted_operators(cost):
    total = cost("""<ir_version: 4, opset_import: ["" : 9]>
        g (float[1, 1, 2, 2] x) => (float[1, 1, 4, 2] y) <float[4] s = {1, 1, 2, 1}> {
            u = Upsample<mode = "linear">(x, s)
            y = Tanh(u)
        }""")["total_cost"]
    assert (total["total_macs"], total["unsupported"]) == (16, "{'Tanh'}")


def test_foreign_operators_are_listed_whatever_their_names(cost):
    total = cost("""<ir_version: 8, opset_import: ["" : 13, "other" : 1]>
        g (float[1, 1] x) => (float[1, 1] y) {
            p = MatMul(x, x)
            q = other.MatMul(p, p)
            y = other.Relu(q)
        }""")["total_cost"]
    assert (total["total_macs"], total["unsupported"]) == (1, "{'MatMul', 'Relu'}")


def test_open_sizes(cost, onnxclean, tmp_path):
    model = "g (float[N, T, 4] a, float[4, 3] b) => (float[N, T, 3] y) { y = MatMul(a, b) }"
    assert cost(model, "--dim", "T=5")["total_cost"]["total_macs"] == 60
    path = tmp_path / "model.onnxtxt"
    assert "--dim" in onnxclean("cost", path, status=3).stderr
    table = onnxclean("cost", path, "--dim", "T=5")
    assert "taken to be 1" in table.stderr
    assert table.stdout.splitlines()[-1].split() == ["total", "60", "61440", "0", "480"]
