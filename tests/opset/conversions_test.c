/* Takes models to every later opset, and has each result verified. The graphs that the conversions
 * give are in tests/passes/opset. */
#include "../../transforms/opset/downgrade/downgrade.h"
#include "ir/schema.h"
#include "support.h"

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

/* clang-format off */
START_TEST(legacy_broadcast) {
    assert_upgrades(2, MODEL(1,
        g (float[3,3] x, float[3] b) => (bool[3,3] y) { y = Less <broadcast = 1, axis = 0> (x, b) }));
}

START_TEST(the_first_opsets) {
    assert_upgrades(2, MODEL(1,
        g (float[1,2,4,4] x) => (float[A,B] y, double[A,C,D,E] z) {
            p = Pad <paddings = [0, 0, 1, 0, 0, 0, 0, 1], value = 1.5> (x)
            l = LpPool <p = 3.0, kernel_shape = [2, 2]> (p)
            u = Upsample <height_scale = 2.0, width_scale = 1.5, mode = "bilinear"> (l)
            s = Selu <consumed_inputs = [0]> (u)
            a, b = Split <axis = 1> (s)
            c = Concat(b, a)
            r = Reshape <shape = [0, -1]> (c)
            y = Clip <max = 3.0> (r)
            z = Cast <to = "DOUBLE"> (c)
        }));
}

START_TEST(attributes_become_inputs) {
    assert_upgrades(10, MODEL(9,
        g (float[N,6] x) => (float[N,2] y, int64[N,2] i, float[N] z) {
            u = Unsqueeze <axes = [0]> (x)
            s = Squeeze <axes = [0]> (u)
            a, b = Split <axis = 1, split = [2, 4]> (s)
            c, d = Split <axis = 1> (x)
            y, i = TopK <k = 2> (b)
            z = ReduceL2 <axes = [1], keepdims = 0> (d)
        }));
}

START_TEST(changed_defaults) {
    /* onnxruntime has no RoiAlign from opset 22 on. */
    assert_upgrades_with(",keep_loadable=false", 16, MODEL(10,
        g (float[1,2,6,6] x) => (float[1,2,2,2] y)
        <float[1,4] r = {1, 1, 4, 5}, int64[1] b = {0}> {
            y = RoiAlign <output_height = 2, output_width = 2> (x, r, b)
        }));
    assert_upgrades(20, MODEL(16,
        g (float[1,2,4,4] x, float[1,3,3,2] at) => (float[1,2,3,3] y) {
            y = GridSample <mode = "bicubic"> (x, at)
        }));
}

START_TEST(changed_types) {
    assert_upgrades(10, MODEL(7,
        g (float[4] x) => (float[4] y, float[4] mask) {
            t, unused = Dropout <ratio = 0.25> (x)
            y, mask = Dropout(t)
        }));
    assert_upgrades(13, MODEL(9,
        g (int32[4] x) => (int32[4] y) { y = Erf(x) }));
    assert_upgrades(27, MODEL(11,
        g (int32[2,4] x) => (int32[2,1] y) { y = ReduceLogSumExp <axes = [1]> (x) }));
    assert_upgrades(23, MODEL(19,
        g (float16[1] x) => (float[2] y)
        <float16[1] zero = {0}> {
            infinite = Div(x, zero)
            both = Concat <axis = 0> (x, infinite)
            narrow = Cast <to = 18> (both)
            y = Cast <to = 1> (narrow)
        }));
}

START_TEST(softmax_over_several_axes) {
    assert_upgrades(13, MODEL(9,
        g (float[N,2,T] x) => (float[N,2,T] y) { y = Softmax(x) }));
    assert_upgrades(13, MODEL(11,
        g (float[2,3,0] x, float[0,2,3] e, float[3] v)
            => (float[2,3,0] y, float[0,2,3] z, float[3] w) {
            y = Softmax(x)
            z = Softmax <axis = 0> (e)
            w = Softmax <axis = 0> (v)
        }));
}

START_TEST(batch_normalization) {
    assert_upgrades(7, MODEL(6,
        g (float[N,2,3] x, float[2] p) => (float[N,2,3] y) {
            v = Abs(p)
            y = BatchNormalization <is_test = 1, spatial = 0> (x, p, p, p, v)
        }));
    assert_upgrades(9, MODEL(7,
        g (float[N,2,3] x, float[2,3] p) => (float[N,2,3] y) {
            v = Abs(p)
            y = BatchNormalization <spatial = 0> (x, p, p, p, v)
        }));
}

START_TEST(group_normalization) {
    assert_upgrades(21, MODEL(18,
        g (double[N,6,2] x, double[2] s, double[2] b) => (double[] y) {
            y = GroupNormalization <num_groups = 2> (x, s, b)
        }));
    assert_upgrades(21, MODEL(18,
        g (float[N,C,2] x, float[2] s, float[2] b) => (float[N,D,2] y) {
            even = Concat <axis = 1> (x, x)
            y = GroupNormalization <num_groups = 2> (even, s, b)
        }));
}

START_TEST(resizing) {
    assert_upgrades(11, MODEL(10,
        g (float[7,7] x) => (float[] a, float[] b, float[] c, float[] d)
        <float[2] up = {1, 1.7}, float[2] down = {0.6, 1}, float[2] both = {0.6, 1.7}> {
            a = Resize(x, up)
            b = Resize(x, down)
            c = Resize(x, both)
            d = Resize <mode = "linear"> (x, both)
        }));
    assert_upgrades(13, MODEL(11,
        g (float[4,4] x) => (float[3,7] y, float[3,7] z)
        <float[0] none = {}, int64[2] sizes = {3, 7}> {
            y = Resize <coordinate_transformation_mode = "tf_half_pixel_for_nn">
                (x, none, none, sizes)
            z = Resize <coordinate_transformation_mode = "tf_half_pixel_for_nn",
                nearest_mode = "floor"> (x, none, none, sizes)
        }));
}

START_TEST(scan_with_a_batch_axis) {
    assert_upgrades(9, MODEL(8,
        g (float[2,4] start, float[2,3,4] x, int64[2] n) => (float[2,4] y, float[2,3,1] z)
        <int64[2] whole = {3, 3}> {
            y, z = Scan("", start, x) <
                num_scan_inputs = 1,
                directions = [1],
                body = b (float[4] sum, float[4] e) => (float[4] next, float[1] top) {
                    next = Add(sum, e)
                    top = ReduceMax <axes = [0]> (next)
                }
            >
        }));
    assert_upgrades(29, MODEL(8,
        g (float[2,4] start, float[2,3,4] x, int64[2] n) => (float[2,4] y, float[2,3,1] z)
        <int64[2] whole = {3, 3}> {
            y, z = Scan(whole, start, x) <
                num_scan_inputs = 1,
                directions = [1],
                body = b (float[4] sum, float[4] e) => (float[4] next, float[1] top) {
                    next = Add(sum, e)
                    top = ReduceMax <axes = [0]> (next)
                }
            >
        }));
}
/* clang-format on */

START_TEST(every_step_but_one_can_be_taken_back) {
    for (const oc_schema *s = oc_schemas; s < oc_schemas + oc_schema_count; s++)
        if (!*s->domain && s->next_version > OC_OLDEST_DOWNGRADE)
            ck_assert_msg(oc_find_downgrade(s->op_type, s->next_version) ||
                              oc_version_is_compatible(s->op_type, s->next_version) ||
                              strcmp(s->op_type, "HammingWindow") == 0,
                          "%s has no way back from opset %d", s->op_type, (int)s->next_version);
}

SUITE(legacy_broadcast, the_first_opsets, attributes_become_inputs, changed_defaults, changed_types,
      softmax_over_several_axes, batch_normalization, group_normalization, resizing,
      scan_with_a_batch_axis, every_step_but_one_can_be_taken_back)
