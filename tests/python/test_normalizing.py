"""The passes that work out pads, bounds and scales, on drawn nodes against onnxruntime."""

import numpy as np
import pytest
from lowered import Stored, assert_agree, node_model, operators_of, rewrite

SAME = ["SAME_UPPER", "SAME_LOWER"]
AXES = 3


def floats(rng, *shape):
    return rng.normal(size=shape).astype("f")


def ints(items):
    return Stored(items, np.int64)


def attributes_of(model):
    return {attribute.name: attribute for attribute in model.graph.node[0].attribute}


@pytest.fixture
def apply(onnxclean, tmp_path):
    def run(step, *node):
        model, feed = node_model(*node)
        result = rewrite(onnxclean, tmp_path, step, model)
        assert_agree(result, model, feed)
        return result

    return run


@pytest.mark.parametrize("auto_pad", [*SAME, "VALID"])
@pytest.mark.parametrize("op_type", ["Conv", "ConvTranspose", "MaxPool", "AveragePool"])
def test_pads(apply, rng, op_type, auto_pad):
    strides = rng.integers(1, 4, AXES)
    kernel = (strides + rng.integers(0, 3, AXES)).tolist()
    attributes = {"auto_pad": auto_pad, "strides": strides.tolist(), "kernel_shape": kernel}
    inputs = [floats(rng, 1, 2, *rng.integers(5, 9, AXES))]
    if "Conv" in op_type:
        inputs.append(Stored(floats(rng, 2, 2, *kernel)))
    result = apply("MakePadsExplicit", op_type, 19, inputs, attributes)
    assert "auto_pad" not in attributes_of(result)


@pytest.mark.parametrize("auto_pad", SAME)
@pytest.mark.parametrize("size", [5, 6, 7, 8])
@pytest.mark.parametrize("op_type", ["Conv", "AveragePool"])
def test_pads_for_a_stride_beyond_the_window(apply, rng, op_type, size, auto_pad):
    inputs = [floats(rng, 1, 1, size)] + [Stored(floats(rng, 1, 1, 1))] * (op_type == "Conv")
    attributes = {"auto_pad": auto_pad, "strides": [4], "kernel_shape": [1]}
    apply("MakePadsExplicit", op_type, 19, inputs, attributes)


@pytest.mark.parametrize("negative_steps", ["keep", "gather"])
@pytest.mark.parametrize("draw", range(6))
def test_slices(apply, rng, negative_steps, draw):
    steps = rng.choice([-3, -2, -1, 1, 2], AXES)
    low, high = rng.choice([-9, -6, -5, 0, 1], AXES), rng.choice([-2, -1, 3, 6, 9], AXES)
    starts, ends = np.where(steps > 0, [low, high], [high, low])
    axes = rng.permutation(AXES) - AXES * (draw % 2)
    inputs = [floats(rng, 6, 6, 6), *map(ints, [starts, ends, axes, steps])]
    result = apply(f"NormalizeSlices: {{negative_steps: {negative_steps}}}", "Slice", 13, inputs)
    assert negative_steps == "gather" or operators_of(result) == {"Slice"}


@pytest.mark.parametrize("rounding", ["round_prefer_floor", "round_prefer_ceil"])
@pytest.mark.parametrize("mode", ["half_pixel", "pytorch_half_pixel", "half_pixel_symmetric"])
def test_resize_by_whole_factors(apply, rng, mode, rounding):
    sizes = ints([1, 2, *(np.array([3, 7]) * rng.integers(2, 8, 2))])
    attributes = {"coordinate_transformation_mode": mode, "nearest_mode": rounding}
    step = "NormalizeResize: {sizes: scales, nearest: asymmetric}"
    result = apply(step, "Resize", 19, [floats(rng, 1, 2, 3, 7), None, None, sizes], attributes)
    assert len(result.graph.node[0].input) == 3
    assert attributes_of(result)["nearest_mode"].s == b"floor"
