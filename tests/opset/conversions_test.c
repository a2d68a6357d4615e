/* The conversions of UpgradeOpset. Each result is also run against the original. */
#include "support.h"

/* clang-format off */

#include <stdio.h>

/* For a case whose graph is beside the point: it is right at each opset from `first` on. */
static void assert_upgrades_with(const char *options, int first, const char *text) {
    for (int opset = first; opset <= oc_newest_opset(""); opset++) {
        char pass[64];
        snprintf(pass, sizeof pass, "UpgradeOpset:to=%d%s", opset, options);
        oc_model *model = transform(pass, text);
        ck_assert_int_eq(oc_graph_opset(oc_model_graph(model), ""), opset);
        oc_model_free(model);
    }
}

static void assert_upgrades(int first, const char *text) {
    assert_upgrades_with("", first, text);
}

static void assert_refuses(const char *text, const char *reason) {
    assert_pass_fails("UpgradeOpset:to=21", text, reason);
}

/* The same interface around two bodies. */
#define ASSERT_BECOMES(from, to, interface, before, after)                                         \
    assert_rewrites("UpgradeOpset:to=" #to, MODEL(from, g) interface before,                       \
                    MODEL(to, g) interface after)

START_TEST(legacy_broadcast) {
    ASSERT_BECOMES(6, 7, "(float[2,3,4,5] x, float[3] b) => (float[2,3,4,5] y)",
        "{ y = Add<broadcast = 1, axis = 1>(x, b) }",
        "{ u = Unsqueeze<axes = [1, 2]>(b) y = Add(x, u) }");
    ASSERT_BECOMES(6, 13, "(float[3,3] x, float[3] b) => (float[3,3] y)",
        "{ t = Mul<broadcast = 1, axis = 1>(x, b) y = Sub<broadcast = 1>(t, b) }",
        "{ t = Mul(x, b) y = Sub(t, b) }");
    assert_upgrades(2, MODEL(1, g (float[3,3] x, float[3] b) => (bool[3,3] y) {
        y = Less<broadcast = 1, axis = 0>(x, b)
    }));
    assert_refuses(MODEL(6, g (float[] x, float[3] b) => (float[] y) {
        y = Add<broadcast = 1, axis = 1>(x, b)
    }), "Add node of 'y': cannot be converted to opset 7: the ranks of its inputs are unknown");
}

START_TEST(prelu_slopes) {
    ASSERT_BECOMES(6, 9, "(float[2,3,3] x, float[3] s) => (float[2,3,3] y)",
        "{ y = PRelu(x, s) }", "{ u = Unsqueeze<axes = [1]>(s) y = PRelu(x, u) }");
    ASSERT_BECOMES(6, 9, "(float[2,3,3] x, float[1] s) => (float[2,3,3] y)",
        "{ y = PRelu(x, s) }", "{ y = PRelu(x, s) }");
}

START_TEST(the_first_opsets) {
    assert_upgrades(2, MODEL(1, g (float[1,2,4,4] x) => (float[A,B] y, double[A,C,D,E] z) {
        p = Pad<paddings = [0, 0, 1, 0, 0, 0, 0, 1], value = 1.5>(x)
        l = LpPool<p = 3.0, kernel_shape = [2, 2]>(p)
        u = Upsample<height_scale = 2.0, width_scale = 1.5, mode = "bilinear">(l)
        s = Selu<consumed_inputs = [0]>(u)
        a, b = Split<axis = 1>(s)
        c = Concat(b, a)
        r = Reshape<shape = [0, -1]>(c)
        y = Clip<max = 3.0>(r)
        z = Cast<to = "DOUBLE">(c)
    }));
    ASSERT_BECOMES(1, 6, "(float[2,3] x) => (float[2,6] y)",
        "<float n = {2}, float axis = {1}> { y = Tile(x, n, axis) }",
        "<int64[2] n = {1, 2}> { y = Tile(x, n) }");
    ASSERT_BECOMES(1, 2, "(float[3] x) => (float[1] y, float[2] z)",
        "<float[2] n = {1, 2}> { y, z = Split(x, n) }", "{ y, z = Split<split = [1, 2]>(x) }");
    assert_refuses(MODEL(1, g (float[1,1,4] x) => (float[1,1,1] y) {
        y = GlobalLpPool<p = 1.5>(x)
    }), "its p is not an integer");
}

START_TEST(attributes_become_inputs) {
    ASSERT_BECOMES(9, 13, "(float[4,3] x) => (float[2,3] y)",
        "{ y = Slice<starts = [1], ends = [3]>(x) }",
        "<int64[1] s = {1}, int64[1] e = {3}> { y = Slice(x, s, e) }");
    ASSERT_BECOMES(6, 11, "(float16[4] x) => (float16[4] y)",
        "{ y = Clip<max = 2.0>(x) }", "<float16 m = {16384}> { y = Clip(x, \"\", m) }");
    ASSERT_BECOMES(10, 11, "(float[4] x) => (float[5] y)",
        "{ y = Pad<pads = [1, 0], value = 0.0>(x) }", "<int64[2] p = {1, 0}> { y = Pad(x, p) }");
    ASSERT_BECOMES(11, 18, "(float[4,3] x) => (float[1,1] y)",
        "{ y = ReduceMean<axes: ints = []>(x) }", "{ y = ReduceMean(x) }");
    assert_upgrades(10, MODEL(9, g (float[N,6] x) => (float[N,2] y, int64[N,2] i, float[N] z) {
        u = Unsqueeze<axes = [0]>(x)
        s = Squeeze<axes = [0]>(u)
        a, b = Split<axis = 1, split = [2, 4]>(s)
        c, d = Split<axis = 1>(x)
        y, i = TopK<k = 2>(b)
        z = ReduceL2<axes = [1], keepdims = 0>(d)
    }));
}

START_TEST(changed_defaults) {
    ASSERT_BECOMES(1, 6, "(float[4] x) => (float[4] y)",
        "{ y = Selu<gamma = 2.0>(x) }", "{ y = Selu<alpha = 1.6732, gamma = 2.0>(x) }");
    ASSERT_BECOMES(6, 11, "(double[4] x) => (double[4] y)", "{ y = Clip<min = 0.0>(x) }",
        "<double a = {0}, double b = {3.4028234663852886e38}> { y = Clip(x, a, b) }");
    ASSERT_BECOMES(13, 18, "(float[2,3,2,2] x) => (float[2,3,2,2] y)",
        "{ y = MeanVarianceNormalization(x) }",
        "{ y = MeanVarianceNormalization<axes = [0, 2, 3]>(x) }");
    ASSERT_BECOMES(17, 20, "(float[1,4,3,1] x) => (float[1,4,3,2] y)",
        "{ y = DFT(x) }", "<int64 axis = {1}> { y = DFT(x, \"\", axis) }");
    ASSERT_BECOMES(17, 29, "() => (float[8] y)", "<int64 n = {8}> { y = HammingWindow(n) }",
        "<int64 n = {8}> { y = HammingWindow<alpha = 0.54347825, beta = 0.45652175>(n) }");
    /* onnxruntime has no RoiAlign from opset 22 on. */
    assert_upgrades_with(",keep_loadable=false", 16, MODEL(10, g (float[1,2,6,6] x) => (float[1,2,2,2] y)
        <float[1,4] r = {1, 1, 4, 5}, int64[1] b = {0}> {
        y = RoiAlign<output_height = 2, output_width = 2>(x, r, b)
    }));
    assert_upgrades(20, MODEL(16, g (float[1,2,4,4] x, float[1,3,3,2] at) => (float[1,2,3,3] y) {
        y = GridSample<mode = "bicubic">(x, at)
    }));
}

START_TEST(changed_types) {
    assert_upgrades(10, MODEL(7, g (float[4] x) => (float[4] y, float[4] mask) {
        t, unused = Dropout<ratio = 0.25>(x) y, mask = Dropout(t)
    }));
    assert_upgrades(13, MODEL(9, g (int32[4] x) => (int32[4] y) { y = Erf(x) }));
    assert_upgrades(27, MODEL(11, g (int32[2,4] x) => (int32[2,1] y) {
        y = ReduceLogSumExp<axes = [1]>(x)
    }));
    ASSERT_BECOMES(13, 19, "(int32[4] x) => (uint8[4] y) <float s = {0.5}>",
        "{ y = QuantizeLinear(x, s) }", "{ f = Cast<to = 1>(x) y = QuantizeLinear(f, s) }");
    assert_upgrades(23, MODEL(19, g (float16[1] x) => (float[2] y) <float16[1] zero = {0}> {
        infinite = Div(x, zero) both = Concat<axis = 0>(x, infinite)
        narrow = Cast<to = 18>(both) y = Cast<to = 1>(narrow)
    }));
    assert_refuses(MODEL(6, g (float[4] x) => (float[4] y) { y = Dropout<is_test = 0>(x) }),
                   "training mode");
}

START_TEST(softmax_along_one_axis) {
    ASSERT_BECOMES(11, 13, "(float[N,5] x) => (float[N,5] y)",
        "{ y = Softmax(x) }", "{ y = Softmax(x) }");
    ASSERT_BECOMES(11, 13, "(float[] x) => (float[] y)",
        "{ y = Softmax<axis = -1>(x) }", "{ y = Softmax<axis = -1>(x) }");
    ASSERT_BECOMES(11, 13, "(float[N,C,1,1] x) => (float[N,C,1,1] y)",
        "{ y = Softmax(x) }", "{ y = Softmax<axis = 1>(x) }");
}

START_TEST(softmax_over_several_axes) {
    ASSERT_BECOMES(11, 13, "(float[N,2,3] x) => (float[N,2,3] y)", "{ y = LogSoftmax(x) }",
        "<int64[2] merged = {0, 6}, int64[3] restored = {0, 2, 3}>"
        "{ m = Reshape(x, merged) s = LogSoftmax<axis = -1>(m) y = Reshape(s, restored) }");
    ASSERT_BECOMES(11, 14, "(float[N,2,T] x) => (float[N,2,T] y)", "{ y = Hardmax<axis = -2>(x) }",
        "{ m = Flatten<axis = -2>(x) s = Hardmax<axis = -1>(m) shape = Shape(x)"
        "  y = Reshape<allowzero = 1>(s, shape) }");
    assert_upgrades(13, MODEL(9, g (float[N,2,T] x) => (float[N,2,T] y) { y = Softmax(x) }));
    assert_upgrades(13, MODEL(11, g (float[2,3,0] x, float[0,2,3] e, float[3] v)
        => (float[2,3,0] y, float[0,2,3] z, float[3] w) {
        y = Softmax(x) z = Softmax<axis = 0>(e) w = Softmax<axis = 0>(v)
    }));
}

START_TEST(batch_normalization) {
    assert_upgrades(7, MODEL(6, g (float[N,2,3] x, float[2] p) => (float[N,2,3] y) {
        v = Abs(p) y = BatchNormalization<is_test = 1, spatial = 0>(x, p, p, p, v)
    }));
    assert_upgrades(9, MODEL(7, g (float[N,2,3] x, float[2,3] p) => (float[N,2,3] y) {
        v = Abs(p) y = BatchNormalization<spatial = 0>(x, p, p, p, v)
    }));
    ASSERT_BECOMES(9, 14, "(float[4,2,3] x, float[2] p) => (float[4,2,3] y, float[2] m)",
        "{ y, m, v, saved_m, saved_v = BatchNormalization(x, p, p, p, p) }",
        "{ y, m, v = BatchNormalization<training_mode = 1>(x, p, p, p, p) }");
    assert_refuses(MODEL(9, g (float[4,2,3] x, float[2] p) => (float[2] saved_m) {
        y, m, v, saved_m, saved_v = BatchNormalization(x, p, p, p, p)
    }), "its saved statistics are used");
}

START_TEST(group_normalization) {
    assert_upgrades(21, MODEL(18, g (double[N,6,2] x, double[2] s, double[2] b) => (double[] y) {
        y = GroupNormalization<num_groups = 2>(x, s, b)
    }));
    assert_upgrades(21, MODEL(18, g (float[N,C,2] x, float[2] s, float[2] b) => (float[N,D,2] y) {
        even = Concat<axis = 1>(x, x) y = GroupNormalization<num_groups = 2>(even, s, b)
    }));
}

START_TEST(resizing) {
    ASSERT_BECOMES(9, 11, "(float[3] x) => (float[6] y)",
        "<float[1] s = {2}> { y = Upsample(x, s) }",
        "<float[1] s = {2}, float[0] roi = {}>"
        "{ y = Resize<coordinate_transformation_mode = \"asymmetric\","
        "  nearest_mode = \"floor\">(x, roi, s) }");
    assert_upgrades(11, MODEL(10, g (float[7,7] x) => (float[] a, float[] b, float[] c, float[] d)
        <float[2] up = {1, 1.7}, float[2] down = {0.6, 1}, float[2] both = {0.6, 1.7}> {
        a = Resize(x, up) b = Resize(x, down) c = Resize(x, both)
        d = Resize<mode = "linear">(x, both)
    }));
    assert_refuses(MODEL(10, g (float[5,4] x) => (float[5,2] y) <float[2] s = {1.1, 0.5}> {
        y = Resize(x, s)
    }), "by less than an element");
    assert_upgrades(13, MODEL(11, g (float[4,4] x) => (float[3,7] y, float[3,7] z)
        <float[0] none = {}, int64[2] sizes = {3, 7}> {
        y = Resize<coordinate_transformation_mode = "tf_half_pixel_for_nn">(x, none, none, sizes)
        z = Resize<coordinate_transformation_mode = "tf_half_pixel_for_nn", nearest_mode = "floor">
            (x, none, none, sizes)
    }));
    assert_refuses(MODEL(11, g (float[4] x, float[0] roi, float[1] s) => (float[N] y) {
        y = Resize<coordinate_transformation_mode = "tf_half_pixel_for_nn", mode = "linear">
            (x, roi, s)
    }), "has no equal");
}

#define SCAN(lengths) MODEL(8, g (float[2,4] start, float[2,3,4] x, int64[2] n)                    \
    => (float[2,4] y, float[2,3,1] z) <int64[2] whole = {3, 3}> {                                  \
    y, z = Scan<num_scan_inputs = 1, directions = [1],                                             \
                body = b (float[4] sum, float[4] e) => (float[4] next, float[1] top) {             \
        next = Add(sum, e) top = ReduceMax<axes = [0]>(next)                                       \
    }>(lengths, start, x)                                                                          \
})

START_TEST(scan_with_a_batch_axis) {
    assert_upgrades(9, SCAN(""));
    assert_upgrades(29, SCAN(whole));
    assert_refuses(SCAN(n), "sequence_lens");
}

SUITE(legacy_broadcast, prelu_slopes, the_first_opsets, attributes_become_inputs, changed_defaults,
      changed_types, softmax_along_one_axis, softmax_over_several_axes, batch_normalization,
      group_normalization, resizing, scan_with_a_batch_axis)
