/* The normalizations. */
#include "support.h"

// clang-format off
START_TEST(old_batch_norm_trains_only_with_more_outputs) {
    assert_computes(MODEL(6, g () => (tested, trained, mean, var, seen_mean, seen_var)
        <float[2,1] x = {1, 5}, float[1] s = {2}, float[1] b = {1}, float[1] m = {1},
         float[1] v = {16}, float[2,1] want_tested = {1, 3}, float[2,1] want_trained = {-1, 3},
         float[1] want_mean = {2}, float[1] want_var = {10}, float[1] want_seen_mean = {3},
         float[1] want_seen_var = {4}>
        { tested = BatchNormalization<epsilon = 0.0>(x, s, b, m, v)
          trained, mean, var, seen_mean, seen_var =
              BatchNormalization<epsilon = 0.0, momentum = 0.5>(x, s, b, m, v) }));
}
END_TEST

START_TEST(batch_norm_checks_its_parameters) {
    assert_inference_fails(MODEL(15, g (float[N,3,2] x, float[2] p) => (y)
        { y = BatchNormalization(x, p, p, p, p) }), "must have [3]");
    assert_inference_fails(MODEL(15, g (float[N,3] x, float[3] p) => (y)
        { y, m, v = BatchNormalization(x, p, p, p, p) }), "only training");
}
END_TEST

START_TEST(group_norm_scales_by_group_before_opset_21) {
    assert_computes(MODEL(18, g () => (y)
        <float[1,4] x = {0, 2, 5, 1}, float[2] s = {2, 3}, float[2] b = {0, 10},
         float[1,4] want_y = {-2, 2, 13, 7}>
        { y = GroupNormalization<num_groups = 2, epsilon = 0.0>(x, s, b) }));
    assert_inference_fails(MODEL(21, g (float[1,4] x, float[2] p) => (y)
        { y = GroupNormalization<num_groups = 2>(x, p, p) }), "must have [4]");
}
END_TEST

START_TEST(layer_norm_keeps_its_statistics_in_the_stash_type) {
    assert_infers(MODEL(17, g (float16[N,S,4] x, float16[4] s) => (y)
        { y, mean = LayerNormalization<axis = 1>(x, s) }), "mean", "float[N,1,1]");
}
END_TEST

START_TEST(constant_rows_normalize_to_zero) {
    assert_computes(MODEL(13, g () => (y, z)
        <float[2,2] x = {0, 0, 3, -4}, float[2,2] want_y = {0, 0, 0.6, -0.8},
         float[2,2] want_z = {0, 0, 1, -1}>
        { y = LpNormalization(x) z = MeanVarianceNormalization<axes = [-1]>(x) }));
}
END_TEST

START_TEST(an_even_lrn_window_reaches_further_up) {
    assert_computes(MODEL(13, g () => (y) <float[1,2] x = {1, 2}, float[1,2] want_y = {0.2, 0.5}>
        { y = LRN<size = 2, alpha = 2.0, beta = 1.0, bias = 0.0>(x) }));
}
END_TEST

START_TEST(empty_batches_stay_empty) {
    assert_computes(MODEL(17, g () => (a, b, c, d)
        <float[0,1,1] x = {}, float[1] p = {1}, float[0,1,1] want_a = {}, float[0,1,1] want_b = {},
         float[0,1,1] want_c = {}, float[0,1,1] want_d = {}>
        { a = BatchNormalization(x, p, p, p, p) b = InstanceNormalization(x, p, p)
          c = LayerNormalization(x, p) d = LRN<size = 3>(x) }));
}
END_TEST
// clang-format on

SUITE(old_batch_norm_trains_only_with_more_outputs, batch_norm_checks_its_parameters,
      group_norm_scales_by_group_before_opset_21, layer_norm_keeps_its_statistics_in_the_stash_type,
      constant_rows_normalize_to_zero, an_even_lrn_window_reaches_further_up,
      empty_batches_stay_empty)
