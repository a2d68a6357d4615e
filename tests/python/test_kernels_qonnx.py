"""The operators of qonnx, held against its own executor."""

import numpy as np
import onnx
import pytest
from collection import needs_shared
from differential import assert_same, one_node_model, run_onnxruntime
from onnx import helper
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.core.onnx_exec import execute_onnx
from qonnx.custom_op.registry import getCustomOp
from quantized import cleaned_by_qonnx, each_quantized, probe, run_in_qonnx, sample_inputs

GENERAL = "qonnx.custom_op.general"
CHANNELS_LAST = "qonnx.custom_op.channels_last"
ROUNDINGS = ["ROUND", "half_even", "CEIL", "FLOOR", "UP", "DOWN", "HALF_UP", "HALF_DOWN"]
QUANTIZERS = {"Quant", "IntQuant", "BipolarQuant", "FloatQuant", "Trunc"}


def floats(*values):
    return [np.asarray(value, np.float32) for value in values]


def assert_same_bits(got, want, context=""):
    """Zeros keep their sign. All NaNs are alike."""
    assert_same(got, want, 0, 0, context)
    numbers = ~np.isnan(want)
    np.testing.assert_array_equal(np.signbit(got)[numbers], np.signbit(want)[numbers], context)


def execute_in_qonnx(model, feed, version, shape):
    """Some of qonnx's kernels look up the output's shape, or the input's datatype."""
    wrapper = ModelWrapper(model, make_deepcopy=True)
    wrapper.graph.node[0].domain = wrapper.graph.node[0].domain or GENERAL
    wrapper.set_tensor_datatype("x0", wrapper.get_tensor_datatype("x0"))
    context = {**feed, "y0": np.zeros(shape, np.float32)}
    with np.errstate(all="ignore"):
        getCustomOp(wrapper.graph.node[0], version).execute_node(context, wrapper.graph)
    return context["y0"].astype(np.float32)


@pytest.fixture
def check(differential):
    def run(op_type, inputs, version=1, domain=GENERAL, same=assert_same_bits, **attributes):
        model, feed = one_node_model(op_type, version, floats(*inputs), attributes, domain=domain)
        (got,) = differential.run(model, feed)
        want = execute_in_qonnx(model, feed, version, got.shape)
        same(got, want, context=onnx.printer.to_text(model))

    return run


def around_the_steps(rng, scale):
    """For each of the scale's rows: whole and half steps, their neighbors, and odd numbers."""
    steps = np.arange(-140, 270, 0.5, dtype=np.float32) * scale
    others = [0, -0.0, 1e-42, -1e-42, 3e38, np.inf, -np.inf, np.nan, *rng.normal(0, 9, 200)]
    neighbors = [np.nextafter(steps, np.float32(end)) for end in (-np.inf, np.inf)]
    return np.hstack([steps, *neighbors, np.tile(np.float32(others), (len(scale), 1))])


@pytest.fixture
def scale(rng):
    return np.float32([[1], [0.25], *rng.uniform(0.01, 3, (2, 1))])


@pytest.mark.parametrize("mode", ROUNDINGS)
def test_quant(check, rng, scale, mode):
    x = around_the_steps(rng, scale)
    for op_type, signed, narrow, bits, zero in [
        ("Quant", 1, 0, 8, 0),
        ("Quant", 0, 1, 8, [[0], [3], [-2], [0.3]]),
        ("IntQuant", 1, 1, 3, 1),
        ("IntQuant", 0, 0, 1, 0),
        ("Quant", 1, 0, 1, 0.5),
        ("Quant", 1, 1, 32, 0),
    ]:
        check(op_type, [x, scale, zero, bits], signed=signed, narrow=narrow, rounding_mode=mode)


def test_bipolar_quant(check, rng, scale):
    check("BipolarQuant", [around_the_steps(rng, scale), scale])


@pytest.mark.parametrize("mode", ROUNDINGS)
def test_trunc(check, rng, scale, mode):
    x = around_the_steps(rng, scale)
    check("Trunc", [x, scale, 3, 8, 5], rounding_mode=mode)
    check("Trunc", [x, scale, 0, 8, scale * 4, 4], version=2, rounding_mode=mode)
    check("Trunc", [x, scale, 3, 8, 1.7, 5], version=2, rounding_mode=mode, signed=0, narrow=1)


@pytest.mark.parametrize("mode", ROUNDINGS)
def test_float_quant(check, rng, scale, mode):
    x = np.hstack([around_the_steps(rng, scale), around_the_steps(rng, scale / 512)])
    if mode in ("CEIL", "FLOOR", "UP", "DOWN"):
        # Just below a power of two, these depend on the last bit of the platform's logarithm.
        x[np.frexp(np.abs(x.astype(np.float64) / scale))[0] > 0.99999] = 0
    for form, saturation, has_inf in [
        ([4, 3, 7, 448], 1, 0),
        ([2, 1, 1, 100], 1, 0),
        ([5, 2, 15, 96], 0, 1),
        ([3, 0, -1, 1e9], 0, 0),
    ]:
        flags = {"saturation": saturation, "has_inf": has_inf, "has_nan": 1, "has_subnormal": 1}
        check("FloatQuant", [x, scale, *form], rounding_mode=mode, **flags)


@pytest.mark.parametrize(
    ("shape", "layout"),
    [
        ((2, 3), None),
        ((2, 3, 3), None),
        ((2, 3, 4, 3), None),
        ((2, 3, 4, 2, 2), None),
        ((2, 3, 4), "NCW"),
        ((2, 3, 4, 5), "NCHW"),
        ((2, 5, 4, 3), "NHWC"),
    ],
)
def test_multi_threshold(check, rng, shape, layout):
    x = rng.integers(-8, 8, shape)
    common = {"out_dtype": "INT4", "data_layout": layout}
    check("MultiThreshold", [x, rng.integers(-6, 6, (3, 7))], **common)
    check("MultiThreshold", [x, [[2, np.nan, -3, 0]]], out_scale=0.3, out_bias=-1.1, **common)


@pytest.mark.parametrize(
    "attributes",
    [
        {"kernel_size": [2, 2], "stride": [1, 1]},
        {"kernel_size": [3, 2], "stride": [2, 3], "pad_amount": [1, 0, 2, 1], "pad_value": -1},
        {"kernel_size": [2, 3], "stride": [1, 2], "dilations": [3, 2], "depthwise": 1},
    ],
)
def test_im2col(differential, rng, attributes):
    """qonnx mixes up the images of a batch, so it gets them one by one."""
    (x,) = floats(rng.normal(size=(2, 6, 7, 3)))
    attributes = {"input_shape": "(1,6,7,3)", **attributes}
    model, feed = one_node_model("Im2Col", 1, [x], attributes, domain=GENERAL)
    images = [execute_in_qonnx(model, {"x0": image[None]}, 1, ()) for image in x]
    assert_same_bits(differential.run(model, feed)[0], np.concatenate(images))


@pytest.mark.parametrize("shape", [(4, 9), (2, 3, 4, 9)])
def test_xnor_popcount_matmul(check, rng, shape):
    check("XnorPopcountMatMul", [rng.integers(0, 2, shape), rng.integers(0, 2, (9, 5))])


@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
@pytest.mark.parametrize(
    ("kernel", "stride", "obits", "signed"), [(2, 2, 4, 0), (3, 1, 2, 1), (3, 2, 16, 1)]
)
def test_quant_avg_pool(check, rng, layout, kernel, stride, obits, signed):
    x = rng.integers(0, 16, (2, 5, 6, 7)) - 8 * signed
    window = {"kernel": kernel, "stride": stride, "data_layout": layout}
    check("QuantAvgPool2d", [x], ibits=4, obits=obits, signed=signed, **window)


@pytest.mark.parametrize("ceil_mode", [0, 1])
def test_max_pool_nhwc(check, rng, ceil_mode):
    window = {"kernel_shape": [3, 2], "strides": [2, 2], "pads": [1, 0, 1, 0]}
    check("MaxPoolNHWC", [rng.normal(size=(2, 6, 7, 3))], ceil_mode=ceil_mode, **window)


def test_debug_marker(check, rng):
    check("DebugMarker", [rng.normal(size=(2, 3))], export_debug_name="seen")


def window(spatial):
    return {"kernel_shape": [3, 2][:spatial], "strides": [2] * spatial, "pads": [1, 0] * spatial}


@pytest.mark.parametrize("spatial", [1, 2])
def test_channels_last(check, rng, spatial):
    x = rng.normal(size=(2, *[7, 6][:spatial], 4))
    weights = rng.normal(size=(6, *window(spatial)["kernel_shape"], 2))
    common = {"version": 13, "domain": CHANNELS_LAST, "same": assert_same}
    conv = {"group": 2, "dilations": [2] * spatial, **window(spatial)}
    check("Conv", [x, weights, rng.normal(size=6)], **conv, **common)
    check("MaxPool", [x], **window(spatial), **common)
    check("BatchNormalization", [x, *rng.random((4, 4))], epsilon=0.01, momentum=0.9, **common)


@pytest.mark.parametrize("spatial", [1, 2])
def test_channels_last_average_pool_which_qonnx_lacks(differential, rng, spatial):
    x = rng.normal(size=(2, 4, *[7, 6][:spatial])).astype(np.float32)
    (want,) = run_onnxruntime(*one_node_model("AveragePool", 13, [x], window(spatial)))
    differential.check(
        "AveragePool",
        13,
        [np.moveaxis(x, 1, -1)],
        window(spatial),
        domain=CHANNELS_LAST,
        judge=lambda *_: [np.moveaxis(want, 1, -1)],
    )


@pytest.mark.parametrize("is_imported", [True, False])
@pytest.mark.parametrize(
    "domain", [GENERAL, "onnx.brevitas", "finn.custom_op.general", "finn", "hawq2qonnx", ""]
)
def test_every_spelling_of_the_domain(differential, domain, is_imported):
    inputs = floats([-9, 0.8, 9], 0.5, 0, 3)
    model, feed = one_node_model("Quant", 1, inputs, {"signed": 1, "narrow": 0}, domain=domain)
    if not is_imported:
        del model.opset_import[1:]
    assert differential.run(model, feed)[0].tolist() == [-2, 1, 1.5]


@needs_shared
@pytest.mark.parametrize(
    ("name", "x", "y"),
    [
        ("per_channel_bitwidth", [9, 9], [1, 7]),
        ("trunc_v2_brevitas_domain", [100, -50, 33], [96, -64, 32]),
    ],
)
def test_probes(differential, name, x, y):
    assert differential.run(onnx.load(probe(name)), {"x": np.float32([x])})[0].tolist() == [y]


@each_quantized
def test_each_quantizer_of_a_real_model_gives_the_same_bits(differential, path):
    cleaned = cleaned_by_qonnx(path)
    values = execute_onnx(cleaned, {"global_in": sample_inputs(path)[0]}, True)
    nodes = [node for node in cleaned.graph.node if node.op_type in QUANTIZERS]
    assert nodes
    for node in nodes:
        attributes = {a.name: helper.get_attribute_value(a) for a in node.attribute}
        inputs = [values[name] for name in node.input]
        model, feed = one_node_model(node.op_type, 1, inputs, attributes, domain=node.domain)
        assert_same_bits(differential.run(model, feed)[0], values[node.output[0]], node.name)


@each_quantized
def test_a_real_model_gives_the_outputs_of_qonnx(differential, path):
    """Sums are taken in another order, which now and then moves a value across a step."""
    inputs = sample_inputs(path)
    cleaned = cleaned_by_qonnx(path)
    (got,) = differential.run(onnx.load(path), dict(enumerate(inputs)))
    (want,) = run_in_qonnx(cleaned, inputs)
    last = cleaned.find_producer("global_out")
    differs = ~np.isclose(got, want, 1e-4, 1e-5)
    assert got.shape == want.shape
    assert differs.mean() < 1e-3
    if differs.any():
        steps = [
            node
            for node in (last, *cleaned.find_direct_predecessors(last))
            if node.op_type == "Quant"
        ]
        assert np.abs(got - want).max() < 1.5 * cleaned.get_initializer(steps[0].input[1]).max()
