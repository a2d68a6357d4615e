"""Small models, each at the edge of one rule in data/importers/burn.yaml."""

import onnx

GRAPHS = {
    "clashing_names": """(float[3] "a/b", float[3] "a.b") => (float[3] y) {
        y = Sub("a/b", "a.b") }""",
    "keyword_input": "(float[3] type) => (float[3] y) { y = Relu(type) }",
    "initializer_in_sum": "(float[2] x) => (float[2] y) <float[2] c = {1, 2}> { y = Add(x, c) }",
    "scalar_over_tensor": """(float[3] x) => (float[3] y) {
        c = Constant<value = float {2}>()  y = Div(c, x) }""",
    "unequal_ranks": "(float[2,3] x, float[3] z) => (float[2,3] y) { y = Mul(x, z) }",
    "split": """(float[5] x) => (float[2] y, float[3] z) <int64[2] sizes = {2, 3}> {
        y, z = Split(x, sizes) }""",
    "gemm": """(float[3,2] x) => (float[3,2] y) <float[2,2] w = {1, 2, 3, 4}, float[2] b = {5, 6}> {
        y = Gemm(x, w, b) }""",
    "product_read_twice": """(float[2] x) => (float[2] y)
        <float[2,2] w = {1, 2, 3, 4}, float[2] b = {5, 6}> {
        p = MatMul(x, w)  s = Add(p, b)  y = Mul(p, s) }""",
    "batched_product_read_twice": """(float[3,2] x) => (float[3,2] y)
        <float[2,2] w = {1, 2, 3, 4}, float[2] b = {5, 6}> {
        p = MatMul(x, w)  s = Add(p, b)  y = Mul(p, s) }""",
    "softmax_opset11": "(float[2,3,4] x) => (float[2,3,4] y) { y = Softmax<axis = 1>(x) }",
    "same_padding": """(float[1,1,5,5] x) => (float[1,1,5,5] y) {
        y = MaxPool<kernel_shape = [3, 3], auto_pad = "SAME_UPPER">(x) }""",
    "pool_ceil_mode": """(float[1,1,5,5] x) => (float[1,1,3,3] y) {
        y = AveragePool<kernel_shape = [2, 2], strides = [2, 2], ceil_mode = 1>(x) }""",
    "pool_3d": """(float[1,1,3,3,3] x) => (float[1,1,2,2,2] y) {
        y = MaxPool<kernel_shape = [2, 2, 2]>(x) }""",
    "resize_without_mode": """(float[1,1,3,3] x) => (float[1,1,6,6] y) <float[4] s = {1, 1, 2, 2}> {
        y = Resize(x, "", s) }""",
    "resize_nearest_fraction": """(float[1,1,4,4] x) => (float[1,1,7,7] y)
        <int64[4] s = {1, 1, 7, 7}> { y = Resize<mode = "nearest">(x, "", "", s) }""",
    "resize_linear": """(float[1,1,3,3] x) => (float[1,1,6,6] y) <float[4] s = {1, 1, 2, 2}> {
        y = Resize<mode = "linear">(x, "", s) }""",
    "resize_linear_asymmetric": """(float[1,1,3,3] x) => (float[1,1,6,6] y)
        <float[4] s = {1, 1, 2, 2}> {
        y = Resize<mode = "linear", coordinate_transformation_mode = "asymmetric">(x, "", s) }""",
    "resize_channels_last": """(float[1,3,3,2] x) => (float[1,6,6,2] y)
        <float[4] s = {1, 2, 2, 1}> { y = Resize<mode = "nearest">(x, "", s) }""",
    "negative_pads": """(float[2,4] x) => (float[2,4] y) <int64[4] p = {0, -1, 0, 1}> {
        y = Pad(x, p) }""",
    "reversing_slice": """(float[5] x) => (float[5] y)
        <int64[1] last = {-1}, int64[1] end = {-9}, int64[1] axes = {0}> {
        y = Slice(x, last, end, axes, last) }""",
    "open_ended_slice": """(float[5] x) => (float[3] y)
        <int64[1] start = {2}, int64[1] end = {9223372036854775807}> {
        y = Slice(x, start, end) }""",
    "clip_from_below": """(float[9] x) => (float[9] y) <float low = {0.5}> {
        y = Clip(x, low, "") }""",
    "clip_without_bounds": "(float[3] x) => (float[3] y) { c = Clip(x)  y = Neg(c) }",
    "clip_computed_bound": "(float[9] x, float low) => (float[9] y) { y = Clip(x, low) }",
    "squeeze_open_sizes": "(float[n,1,3] x) => (float[n,3] y) { y = Squeeze(x) }",
    "normalize_two_axes_opset17": """(float[3,2,2] x) => (float[3,2,2] y)
        <float[2,2] s = {1, 2, 3, 4}> { y = LayerNormalization<axis = 1>(x, s) }""",
    "smallest_k": """(float[5] x) => (float[2] y, int64[2] i) <int64[1] k = {2}> {
        y, i = TopK<largest = 0>(x, k) }""",
    "uneven_transposed_pads": """(float[1,1,3,3] x) => (float[1,1,3,3] y)
        <float[1,1,2,2] w = {1, 2, 3, 4}> { y = ConvTranspose<pads = [0, 0, 1, 1]>(x, w) }""",
    "clipped_gru": """(float[3,1,1] x) => (float[3,1,1,1] y)
        <float[1,3,1] w = {1, 2, 3}, float[1,3,1] r = {3, -2, 1}> {
        y = GRU<hidden_size = 1, clip = 0.5>(x, w, r) }""",
    "peepholes": """(float[3,1,1] x) => (float[3,1,1,1] y)
        <float[1,4,1] w = {1, 2, 3, 4}, float[1,3] p = {3, -2, 1}> {
        y = LSTM<hidden_size = 1>(x, w, w, "", "", "", "", p) }""",
}


def save_probe(name, folder):
    """The opset is 16, unless the name ends in another."""
    opset = name.partition("_opset")[2] or 16
    header = f'<ir_version: 8, opset_import: ["" : {opset}]> probe '
    path = folder / f"{name}.onnx"
    onnx.save(onnx.parser.parse_model(header + GRAPHS[name]), path)
    return path
