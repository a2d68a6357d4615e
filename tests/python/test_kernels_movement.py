"""The operators that move and resample elements, on random shapes and attributes."""

import numpy as np
import pytest
from differential import run_reference

TRIALS = 4
DTYPES = [np.float32, np.float64, np.int32, np.int64, np.uint8, np.bool_, np.float16, object]


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def shape(rng, lowest_rank=1, highest_rank=4, smallest=1):
    return rng.integers(smallest, 6, rng.integers(lowest_rank, highest_rank + 1)).tolist()


def array(rng, dims, dtype=np.float32):
    if dtype is object:
        return rng.integers(0, 999, dims).astype(str).astype(object)
    if np.issubdtype(dtype, np.floating):
        return rng.normal(size=dims).astype(dtype)
    return rng.integers(0, 2 if dtype is np.bool_ else 99, dims).astype(dtype)


def anything(rng, opset, dims):
    return array(rng, dims, pick(rng, DTYPES) if opset >= 13 else np.float32)


def ints(items):
    return np.array(items, np.int64)


def some_axis(rng, rank, opset):
    return int(rng.integers(-rank if opset >= 11 else 0, rank))


def some_axes(rng, rank, opset):
    axes = rng.permutation(rank)[: rng.integers(1, rank + 1)]
    return (axes - rank * rng.integers(0, 2, len(axes)) * (opset >= 11)).tolist()


def reshape(rng, opset):
    dims = shape(rng)
    target = [0, *rng.permutation(dims[1:]).tolist(), 1]
    target[rng.integers(1, len(target))] = -1
    return "Reshape", [anything(rng, opset, dims), ints(target)], {}


def flatten(rng, opset):
    dims = shape(rng, smallest=0)
    return "Flatten", [array(rng, dims)], {"axis": some_axis(rng, len(dims), opset)}


def with_axes(op_type, opset, x, axes):
    return (op_type, [x, ints(axes)], {}) if opset >= 13 else (op_type, [x], {"axes": axes})


def squeeze(rng, opset):
    dims = ints(shape(rng))
    axes = some_axes(rng, len(dims), opset)
    dims[axes] = 1
    return with_axes("Squeeze", opset, anything(rng, opset, dims), axes)


def unsqueeze(rng, opset):
    rank = int(rng.integers(1, 6))
    axes = some_axes(rng, rank, opset)
    return with_axes("Unsqueeze", opset, array(rng, [2] * (rank - len(axes))), axes)


def transpose(rng, opset):
    dims = shape(rng, 1, 6)
    perm = pick(rng, [None, rng.permutation(len(dims)).tolist()])
    return "Transpose", [anything(rng, opset, dims)], {"perm": perm}


def expand(rng, opset):
    dims = shape(rng)
    own = [pick(rng, [1, size]) for size in dims][rng.integers(len(dims) + 1) :]
    return "Expand", [array(rng, own), ints([pick(rng, [1, size]) for size in dims])], {}


def tile(rng, opset):
    dims = shape(rng)
    return "Tile", [array(rng, dims), rng.integers(0, 4, len(dims))], {}


def concat(rng, opset):
    dims = ints(shape(rng))
    axis = some_axis(rng, len(dims), opset)
    dtype = pick(rng, DTYPES)
    parts = []
    for _ in range(rng.integers(1, 4)):
        dims[axis] = rng.integers(0, 4)
        parts.append(array(rng, dims, dtype))
    return "Concat", parts, {"axis": axis}


def split(rng, opset):
    dims = shape(rng)
    axis = some_axis(rng, len(dims), opset)
    if rng.random() < 0.5:
        dims[axis] = pick(rng, [7, 8, 9]) if opset >= 18 else 6
        count = 3 if opset >= 18 else None
        return "Split", [array(rng, dims)], {"axis": axis, "num_outputs": count}, {"outputs": 3}
    parts = rng.integers(0, 4, 3).tolist()
    dims[axis] = sum(parts)
    if opset >= 13:
        return "Split", [anything(rng, opset, dims), ints(parts)], {"axis": axis}, {"outputs": 3}
    return "Split", [array(rng, dims)], {"axis": axis, "split": parts}, {"outputs": 3}


def slice_(rng, opset):
    x = anything(rng, opset, shape(rng))
    axes = some_axes(rng, x.ndim, opset)
    starts = [pick(rng, [0, 0, 1, 2, -1, -3, -9, 9]) for _ in axes]
    ends = [pick(rng, [0, 1, 3, -1, -9, 9, 2**40, -(2**63)]) for _ in axes]
    if opset < 10:
        return "Slice", [x], {"starts": starts, "ends": ends, "axes": axes}
    steps = [pick(rng, [1, 1, 2, -1, -2]) for _ in axes]
    return "Slice", [x, *map(ints, (starts, ends, axes, steps))], {}


def pad(rng, opset):
    x = array(rng, ints(shape(rng, 1, 3)) + 4)
    mode = pick(rng, ["constant", "reflect", "edge", "wrap"][: 4 if opset >= 19 else 3])
    axes = some_axes(rng, x.ndim, opset) if opset >= 18 else range(x.ndim)
    pads = rng.integers(0 if mode == "wrap" else -1, 3, 2 * len(axes)).tolist()
    if opset < 11:
        return "Pad", [x], {"mode": mode, "pads": pads, "value": 1.5}
    inputs = [x, ints(pads), np.float32(2.5)] + [ints(axes)] * (opset >= 18)
    return "Pad", inputs, {"mode": mode}


def center_crop_pad(rng, opset):
    x = array(rng, shape(rng))
    axes = some_axes(rng, x.ndim, opset)
    return "CenterCropPad", [x, rng.integers(1, 9, len(axes))], {"axes": axes}


def indices_below(rng, size, dims, opset):
    return np.asarray(rng.integers(-np.asarray(size) if opset >= 11 else 0, size, dims))


def gather(rng, opset):
    x = anything(rng, opset, shape(rng))
    axis = some_axis(rng, x.ndim, opset)
    indices = indices_below(rng, x.shape[axis], shape(rng, 0, 2, 0), opset)
    return "Gather", [x, indices.astype(pick(rng, [np.int32, np.int64]))], {"axis": axis}


def element_indices(rng, x, opset):
    axis = some_axis(rng, x.ndim, opset)
    dims = rng.integers(1, ints(x.shape) + 1)
    return axis, indices_below(rng, x.shape[axis], dims, opset)


def gather_elements(rng, opset):
    x = anything(rng, opset, shape(rng))
    axis, indices = element_indices(rng, x, opset)
    return "GatherElements", [x, indices], {"axis": axis}


def gather_nd(rng, opset):
    x = anything(rng, opset, shape(rng))
    batch = int(rng.integers(x.ndim)) if opset >= 12 else 0
    sizes = x.shape[batch : rng.integers(batch, x.ndim) + 1]
    indices = indices_below(rng, sizes, [*x.shape[:batch], *shape(rng, 0, 2), len(sizes)], opset)
    return "GatherND", [x, indices], {"batch_dims": batch or None}


def some_reduction(rng, opset):
    return pick(rng, [None, "add", "mul", "max", "min"][: {16: 3, 18: 5}.get(opset, 1)])


def scatter_elements(rng, opset):
    x = array(rng, shape(rng), pick(rng, [np.float32, np.int32]))
    axis, indices = element_indices(rng, x, opset)
    inputs = [x, indices, array(rng, indices.shape, x.dtype.type) - 9]
    attributes = {"axis": axis, "reduction": some_reduction(rng, opset)}
    return "ScatterElements" if opset >= 11 else "Scatter", inputs, attributes


def scatter_nd(rng, opset):
    x = array(rng, shape(rng))
    sizes = x.shape[: rng.integers(1, x.ndim + 1)]
    indices = indices_below(rng, sizes, [*shape(rng, 1, 2), len(sizes)], opset)
    updates = array(rng, indices.shape[:-1] + x.shape[len(sizes) :])
    return "ScatterND", [x, indices, updates], {"reduction": some_reduction(rng, opset)}


def tensor_scatter(rng, opset):
    dims = shape(rng, 3, 4)
    cache = array(rng, dims)
    dims[-2] = rng.integers(1, dims[-2] + 1)
    starts = rng.integers(0, cache.shape[-2] - dims[-2] + 1, dims[0])
    return "TensorScatter", [cache, array(rng, dims), starts], {}, {"judge": run_reference}


def image(rng):
    return array(rng, [2, 2, *rng.integers(3, 9, 2)])


def upsample(rng, opset):
    scales = [1.0, 1.0, *rng.choice([1, 1.5, 2, 2.3, 3] + [0.4, 0.7] * (opset >= 10), 2).tolist()]
    scales[-1] += 0.5
    mode = pick(rng, ["nearest", "linear"])
    if opset < 9:
        return "Upsample", [image(rng)], {"mode": mode, "scales": scales}
    op_type = "Upsample" if opset < 10 else "Resize"
    return op_type, [image(rng), np.float32(scales)], {"mode": mode}


def resize(rng, opset, mode):
    x = image(rng)
    coordinates = ["half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"]
    coordinates += ["tf_crop_and_resize"] + ["half_pixel_symmetric"] * (opset >= 19)
    coordinates += ["tf_half_pixel_for_nn"] * (opset < 13 and mode == "nearest")
    attributes = {
        "mode": mode,
        "coordinate_transformation_mode": pick(rng, coordinates),
        "nearest_mode": pick(rng, ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]),
        "cubic_coeff_a": pick(rng, [-0.5, -0.75]),
        "exclude_outside": int(mode == "cubic" and rng.random() < 0.5),
        "extrapolation_value": 7.0,
    }
    roi = np.float32([0, 0, *rng.uniform(-0.2, 0.4, 2), 1, 1, *rng.uniform(0.6, 1.2, 2)])
    if rng.random() < 0.5:
        scales = np.float32([1, 1, *rng.choice([0.5, 0.7, 1.5, 2, 2.6], 2)])
        return "Resize", [x, roi, scales], attributes
    sizes = [2, 2, *(ints(x.shape[2:]) + rng.choice([-2, -1, 1, 4, 7], 2))]
    return "Resize", [x, roi, np.float32([]) if opset < 13 else None, ints(sizes)], attributes


def resize_nearest(rng, opset):
    return resize(rng, opset, "nearest")


def resize_linear(rng, opset):
    return resize(rng, opset, "linear")


def resize_cubic(rng, opset):
    return resize(rng, opset, "cubic")


def resize_antialiased(rng, opset):
    attributes = {
        "mode": pick(rng, ["linear", "cubic"]),
        "antialias": 1,
        "exclude_outside": int(rng.integers(2)),
        "axes": pick(rng, [[2, 3], [3, 2]]),
        "keep_aspect_ratio_policy": pick(rng, ["stretch", "not_larger", "not_smaller"]),
    }
    inputs = [array(rng, [1, 1, 5, 7]), None, None, rng.integers(2, 10, 2)]
    return "Resize", inputs, attributes, {"judge": run_reference}


def depth_to_space(rng, opset):
    block = int(rng.integers(1, 4))
    mode = pick(rng, ["DCR", "CRD"]) if opset >= 11 else None
    x = array(rng, [2, 2 * block * block, *shape(rng, 2, 2)])
    return "DepthToSpace", [x], {"blocksize": block, "mode": mode}


def space_to_depth(rng, opset):
    block = int(rng.integers(1, 4))
    x = array(rng, [2, 3, *(block * ints(shape(rng, 2, 2)))])
    return "SpaceToDepth", [x], {"blocksize": block}


def range_(rng, opset):
    dtype = pick(rng, [np.float32, np.float64, np.int16, np.int32, np.int64])
    delta = pick(rng, [1, 2.5, -1, -3])
    return "Range", [dtype(x) for x in (*rng.uniform(-9, 9, 2), delta)], {}


def compress(rng, opset):
    x = anything(rng, opset, shape(rng))
    axis = pick(rng, [None, some_axis(rng, x.ndim, opset)])
    length = rng.integers(1, (x.size if axis is None else x.shape[axis]) + 1)
    return "Compress", [x, array(rng, [length], np.bool_)], {"axis": axis}


def non_zero(rng, opset):
    return "NonZero", [array(rng, shape(rng, smallest=0), np.bool_).astype(np.float32)], {}


def one_hot(rng, opset):
    indices = rng.integers(-6, 7, shape(rng, 1, 3))
    axis = some_axis(rng, indices.ndim + 1, opset)
    return "OneHot", [indices, ints(4), np.float32([2, 5])], {"axis": axis}


def eye_like(rng, opset):
    attributes = {"k": int(rng.integers(-5, 6)), "dtype": pick(rng, [None, 7, 11])}
    return "EyeLike", [array(rng, shape(rng, 2, 2))], attributes


def trilu(rng, opset):
    inputs = [array(rng, shape(rng, 2, 4, 0)), ints(rng.integers(-5, 6))]
    return "Trilu", inputs, {"upper": int(rng.integers(2))}


def reverse_sequence(rng, opset):
    x = array(rng, shape(rng, 2))
    batch = int(rng.integers(2))
    lengths = rng.integers(1, x.shape[1 - batch] + 1, x.shape[batch])
    return "ReverseSequence", [x, lengths], {"batch_axis": batch, "time_axis": 1 - batch}


def unique(rng, opset):
    x = rng.integers(-1, 2, shape(rng, 1, 3))
    x = pick(rng, [x, x.astype(np.float32), x.astype(np.int8), x.astype(str).astype(object)])
    axis = pick(rng, [None, some_axis(rng, x.ndim, opset)])
    return "Unique", [x], {"axis": axis, "sorted": int(rng.integers(2))}, {"outputs": 4}


def grid_sample(rng, opset):
    axes = int(rng.integers(2, 4)) if opset >= 20 else 2
    modes = ["nearest", "linear", "cubic"] if opset >= 20 else ["nearest", "bilinear", "bicubic"]
    attributes = {
        "mode": pick(rng, modes[: 5 - axes]),
        "padding_mode": pick(rng, ["zeros", "border", "reflection"]),
        "align_corners": int(rng.integers(2)),
    }
    x = array(rng, [2, 3, *rng.integers(2, 6, axes)])
    grid = array(rng, [2, *shape(rng, axes, axes), axes])
    return "GridSample", [x, grid], attributes


def affine_grid(rng, opset):
    axes = int(rng.integers(2, 4))
    inputs = [array(rng, [2, axes, axes + 1]), ints([2, 3, *rng.integers(2, 6, axes)])]
    return "AffineGrid", inputs, {"align_corners": int(rng.integers(2))}


def corners(rng, count):
    return np.sort(rng.uniform(-2, 11, (count, 2, 2)), 1).reshape(count, 4).astype(np.float32)


def roi_align(rng, opset):
    coordinates = pick(rng, ["half_pixel", "output_half_pixel"]) if opset >= 16 else None
    attributes = {
        "mode": pick(rng, ["avg", "max"]),
        "coordinate_transformation_mode": coordinates,
        "output_height": int(rng.integers(1, 4)),
        "output_width": int(rng.integers(1, 4)),
        "sampling_ratio": int(rng.integers(3)),
        "spatial_scale": pick(rng, [1.0, 0.5]),
    }
    return "RoiAlign", [image(rng), corners(rng, 5), rng.integers(0, 2, 5)], attributes


def max_roi_pool(rng, opset):
    boxes = np.hstack([array(rng, [5, 1], np.bool_), corners(rng, 5)])
    attributes = {"pooled_shape": shape(rng, 2, 2), "spatial_scale": pick(rng, [1.0, 0.5])}
    return "MaxRoiPool", [image(rng), boxes], attributes


def non_max_suppression(rng, opset):
    boxes = np.abs(corners(rng, 24)).reshape(2, 12, 4)
    limits = [ints([rng.integers(9)]), np.float32([rng.random()]), np.float32([-0.5])]
    inputs = [boxes, array(rng, [2, 3, 12]), *limits[: rng.integers(1, 4)]]
    return "NonMaxSuppression", inputs, {"center_point_box": int(rng.integers(2))}


OPSETS = {
    reshape: [7, 21],
    flatten: [7, 13],
    squeeze: [7, 11, 13],
    unsqueeze: [7, 11, 13],
    transpose: [7, 21],
    expand: [8],
    tile: [7],
    concat: [7, 13],
    split: [7, 11, 13, 18],
    slice_: [7, 10, 13],
    pad: [7, 11, 18, 19],
    center_crop_pad: [18],
    gather: [7, 13],
    gather_elements: [11, 13],
    gather_nd: [11, 13],
    scatter_elements: [9, 11, 16, 18],
    scatter_nd: [11, 16, 18],
    tensor_scatter: [24],
    upsample: [7, 9, 10],
    resize_nearest: [11, 13, 19],
    resize_linear: [11, 13, 19],
    resize_cubic: [11, 19],
    resize_antialiased: [18],
    depth_to_space: [7, 13],
    space_to_depth: [7],
    range_: [11],
    compress: [9, 11],
    non_zero: [9],
    one_hot: [9, 11],
    eye_like: [9],
    trilu: [14],
    reverse_sequence: [10],
    unique: [11],
    grid_sample: [16, 20],
    affine_grid: [20],
    roi_align: [10, 16],
    max_roi_pool: [7],
    non_max_suppression: [10, 11],
}


@pytest.mark.parametrize(
    ("draw", "opset"), [(draw, opset) for draw, opsets in OPSETS.items() for opset in opsets]
)
def test_kernel(differential, rng, draw, opset):
    for _ in range(TRIALS):
        op_type, inputs, attributes, *options = draw(rng, opset)
        differential.check(op_type, opset, inputs, attributes, **dict(*options))
