"""Executed values never leave the bounds of `ranges`, which are no looser than qonnx's.

ONNXCLEAN_RANGE_GRAPHS=COUNT or COUNT@FIRST chooses the seeds of the random graphs."""

import json
import os

import numpy as np
import onnx
import pytest
from collection import needs_shared
from qonnx.transformation.extract_conv_bias import ExtractBiasFromConv
from qonnx.util.range_analysis import range_analysis
from quantized import cleaned_by_qonnx, each_quantized, probe, required_inputs
from random_graphs.measures import FOREIGN
from random_graphs.model import random_model
from range_graphs import quantized_model

BOUNDS = [(-3, 3), (0, 1), (1, 2), (-0.7, -0.1), (0.3, 0.3), (-100, 40)]
EXTREME_BOUNDS = [(-3e38, 3e38), (-np.inf, np.inf), (-1e-42, 1e-40), (0, 1e20)]


def seeds():
    count, _, first = os.environ.get("ONNXCLEAN_RANGE_GRAPHS", "50").partition("@")
    return range(int(first or 0), int(first or 0) + int(count))


def ranges(onnxclean, path, *words):
    report = json.loads(onnxclean("ranges", path, "--json", *words).stdout)
    return report | {"values": {value["name"]: value for value in report["values"]}}


def draws(rng, shape, low, high, dtype=np.float32):
    """Both ends, a random corner, and a point within."""
    inner = rng.uniform(max(low, -1e38), min(high, 1e38), shape)
    arrays = np.full(shape, low), np.full(shape, high), rng.choice([low, high], shape), inner
    return [np.asarray(array, dtype) for array in arrays]


def all_values(onnxclean, path, feeds, folder):
    words = ["run", path, "--all-values", "--json", "--out", folder]
    for i, (name, array) in enumerate(feeds.items()):
        np.save(folder / f"input_{i}.npy", array)
        words += ["--input", f"{name}={folder}/input_{i}.npy"]
    files = json.loads(onnxclean(*words).stdout)["files"]
    return {file["name"]: np.load(file["file"]) for file in files}


def ends(bounds):
    """Of each channel, or of the whole value if it lists none."""
    lows, highs = (bounds[f"channel_{end}"] or [bounds[end]] for end in ("min", "max"))
    return (
        np.array([-np.inf if low is None else low for low in lows]),
        np.array([np.inf if high is None else high for high in highs]),
    )


def assert_on_lattices(bounds, array, roundoff):
    """`array` has its channels last. Rounding is that of the largest numbers in play."""
    channels = bounds["channel_integers"]
    parts = [
        (bounds["integers"], array),
        *((each, array[..., c]) for c, each in enumerate(channels)),
    ]
    for integers, numbers in parts:
        if not integers or integers["min"] is None or integers["max"] is None:
            continue
        steps = (numbers[np.isfinite(numbers)] - integers["bias"]) / integers["scale"]
        reach = max(-integers["min"], integers["max"]) + abs(integers["bias"]) / integers["scale"]
        assert (abs(steps - np.rint(steps)) <= 64 * roundoff * (reach + 1)).all(), bounds
        assert ((integers["min"] <= np.rint(steps)) & (np.rint(steps) <= integers["max"])).all()


def assert_within(report, values):
    has_halves = any(array.dtype == np.float16 for array in values.values())
    for name, array in values.items():
        bounds = report["values"][name]
        lows, highs = ends(bounds)
        array = np.moveaxis(np.atleast_1d(array), bounds["axis"] or 0, -1).astype(np.float64)
        outside = (array < lows) | (array > highs) | (np.isnan(array) & (not bounds["may_be_nan"]))
        assert not outside.any(), f"{array[outside][:4]} lie outside {bounds}"
        assert_on_lattices(bounds, array, 2**-11 if has_halves else 2**-24)
        for stuck in bounds["stuck_channels"]:
            assert stuck["value"] is None or (array[..., stuck["channel"]] == stuck["value"]).all()


@pytest.mark.parametrize("seed", seeds())
def test_random_graphs_stay_within(onnxclean, tmp_path, rng, seed):
    model, trials = random_model(seed)
    if any("Sequence" in node.op_type or node.domain == FOREIGN for node in model.graph.node):
        pytest.skip("it has an unknown operator, or values that are no arrays")
    onnx.save(model, path := tmp_path / "model.onnx")
    low, high = BOUNDS[seed % len(BOUNDS)]
    given = {value.name: trials[0][value.name] for value in required_inputs(model)}
    floats = {
        name: draws(rng, x.shape, low, high, x.dtype)
        for name, x in given.items()
        if x.dtype.kind == "f"
    }
    report = ranges(onnxclean, path, *(f"--range={name}={low},{high}" for name in floats))
    for turn in range(4):
        feeds = given | {name: arrays[turn] for name, arrays in floats.items()}
        assert_within(report, all_values(onnxclean, path, feeds, tmp_path))


@pytest.mark.parametrize("seed", seeds())
def test_quantized_graphs_stay_within(onnxclean, tmp_path, rng, seed):
    model, x, units = quantized_model(seed)
    onnx.save(model, path := tmp_path / "model.onnx")
    low, high = (BOUNDS + EXTREME_BOUNDS)[seed % len(BOUNDS + EXTREME_BOUNDS)]
    report = ranges(onnxclean, path, f"--range={low},{high}")
    sums = {layer["output"]: layer["result"] for layer in report["accumulators"]}
    for array in draws(rng, x.shape, low, high):
        values = all_values(onnxclean, path, {x.name: array}, tmp_path)
        assert_within(report, values)
        for name, unit in units.items():
            steps = np.rint(values[name] / unit)
            assert not ((steps < sums[name]["min"]) | (steps > sums[name]["max"])).any(), name


@each_quantized
def test_real_models_stay_within(onnxclean, tmp_path, rng, path):
    """Large images are cropped, which leaves every way of meeting the padding."""
    model = onnx.load(path)
    (x,) = required_inputs(model)
    sizes = x.type.tensor_type.shape.dim
    for size in sizes[2:] if len(sizes) == 4 else []:
        size.dim_value = min(size.dim_value, 28)
    model.graph.ClearField("value_info")
    model.graph.output[0].type.tensor_type.ClearField("shape")
    onnx.save(model, path := tmp_path / "model.onnx")
    shape = [size.dim_value for size in sizes]
    report = ranges(onnxclean, path, "--range=-1,1")
    assert report["unsupported"] == []
    assert all(None not in (value["min"], value["max"]) for value in report["values"].values())
    for array in draws(rng, shape, -1, 1):
        assert_within(report, all_values(onnxclean, path, {x.name: array}, tmp_path))


@needs_shared
def test_padding_lowers_the_bound(onnxclean):
    y = ranges(onnxclean, probe("range_padded_conv"), "--range", "1,2")["values"]["y"]
    assert 3.9999 < y["min"] <= 4
    assert 18 <= y["max"] < 18.0001


@pytest.mark.filterwarnings("ignore")
@each_quantized
def test_no_looser_than_qonnx(onnxclean, tmp_path, path):
    """Its bounds ignore rounding, and it needs the biases taken out of convolutions."""
    model = cleaned_by_qonnx(path).transform(ExtractBiasFromConv())
    model.save(path := tmp_path / "model.onnx")
    theirs = range_analysis(model, irange=(-1.0, 1.0), report_mode="range")
    ours = ranges(onnxclean, path, "--range=-1,1")["values"]
    for name, (low, high) in theirs.items():
        lows, highs = ends(ours[name])
        slack = 1e-3 * np.maximum(np.abs(low), np.abs(high)).max()
        assert (lows >= np.ravel(low) - slack).all(), name
        assert (highs <= np.ravel(high) + slack).all(), name


@pytest.fixture
def layer(tmp_path):
    path = tmp_path / "layer.onnxtxt"
    path.write_text("""<ir_version: 10, opset_import: ["" : 21]>
        g (float[N, 2] x, int8[1] k, float[2, 4] w) => (float[N, 4] y, float[N, 4] t)
        <float[2, 4] w = {0, 0, 3, 0, 0, 0, -2, 0}> {
            r = Round(x)
            y = MatMul(r, w)
            t = Tan(y)
        }""")
    return path


def test_tables(onnxclean, layer):
    done = onnxclean("ranges", layer, "--range", "-1,4", "--range", "k=0.5,inf")
    rows = [line.split() for line in done.stdout.splitlines()]
    assert ["k", "input", "1", "127", "1", "0"] in rows
    assert ["y", "MatMul", "-11", "14", "4", "3"] in rows
    assert ["t", "Tan", "-inf", "inf", "4", "0"] in rows
    assert ["y", "0-1,", "3"] in rows
    assert ["y", "MatMul", "none", "-11", "14", "INT5", "INT5"] in rows
    assert done.stderr == "note: no bounds were derived for: Tan\n"
    listed = onnxclean("ranges", layer, "--range", "-1,4", "--channels").stdout
    assert ["y", "2", "-11", "14"] in [line.split() for line in listed.splitlines()]


def test_an_input_without_bounds_is_pointed_out(onnxclean, layer):
    assert "input 'x' is unbounded; see --range" in onnxclean("ranges", layer).stderr
    assert ranges(onnxclean, layer)["accumulators"] == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1", "takes [INPUT=]LOW,HIGH"),
        ("0,1,2", "takes [INPUT=]LOW,HIGH"),
        ("nan,1", "takes [INPUT=]LOW,HIGH"),
        ("2,1", "LOW is above HIGH"),
        ("z=0,1", "no input 'z'"),
        ("w=0,1", "has a stored value"),
        ("k=200,300", "int8, which has nothing from 200 to 300"),
    ],
)
def test_bad_bounds(onnxclean, layer, text, message):
    assert message in onnxclean("ranges", layer, "--range", text, status=2).stderr
