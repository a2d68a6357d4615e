/* Convolutions, pools and their inverses. */
#include "support.h"

// clang-format off
#define CONV(...) \
    MODEL(11, g (float[1,4,5] x, float[6,2,3] w) => (y)) "{ y = Conv<" #__VA_ARGS__ ">(x, w) }"

START_TEST(conv_sizes_are_symbolic) {
    assert_infers(MODEL(11, g (float[N,3,H,W] x, float[8,3,3,3] w) => (y)
        { y = Conv<pads = [1, 1, 1, 1], strides = [2, 1]>(x, w) }), "y", "float[N,8,(H + 1)//2,W]");
    assert_infers(MODEL(11, g (float[N,3,H] x, float[3,4,4] w) => (y)
        { y = ConvTranspose<pads = [1, 1], strides = [2]>(x, w) }), "y", "float[N,4,2*H]");
}
END_TEST

START_TEST(conv_checks_its_attributes) {
    assert_infers(CONV(group = 2), "y", "float[1,6,3]");
    assert_inference_fails(CONV(group = 0), "at least 1");
    assert_inference_fails(CONV(group = 1), "channels per group");
    assert_inference_fails(CONV(group = 4), "does not divide");
    assert_inference_fails(CONV(group = 2, strides = [0]), "strides holds 0");
    assert_inference_fails(CONV(group = 2, pads = [1]), "must have 2");
    assert_inference_fails(CONV(group = 2, pads = [-1, 0]), "pads holds -1");
    assert_inference_fails(CONV(group = 2, dilations = [9223372036854775807]), "dilations holds");
    assert_inference_fails(CONV(group = 2, dilations = [9]), "does not fit");
    assert_inference_fails(CONV(group = 2, kernel_shape = [2]), "kernel_shape");
    assert_inference_fails(CONV(group = 2, auto_pad = "SAME"), "auto_pad");
}
END_TEST

START_TEST(conv_of_doubles_pads_at_either_end) {
    assert_computes(MODEL(11, g () => (upper, lower)
        <double[1,1,3] x = {1, 2, 3}, double[1,1,2] w = {1, 10}, double[1] b = {100},
         double[1,1,3] want_upper = {121, 132, 103}, double[1,1,3] want_lower = {110, 121, 132}>
        { upper = Conv<auto_pad = "SAME_UPPER">(x, w, b)
          lower = Conv<auto_pad = "SAME_LOWER">(x, w, b) }));
}
END_TEST

START_TEST(empty_images_give_the_bias_or_nothing) {
    assert_computes(MODEL(11, g () => (y, z, p)
        <float[1,0,2] x = {}, float[1,0,1] w = {}, float[0,1,1] v = {}, float[1] b = {7},
         float[1,1,2] want_y = {7, 7}, float[1,1,2] want_z = {7, 7}, float[1,0,1] want_p = {}>
        { y = Conv(x, w, b) z = ConvTranspose(x, v, b) p = MaxPool<kernel_shape = [2]>(x) }));
}
END_TEST

#define CEIL_POOL(opset, size) MODEL(opset, g (float[1,1,size] x) => (y) \
    { y = MaxPool<kernel_shape = [1], strides = [2], ceil_mode = 1>(x) })

START_TEST(ceil_mode_drops_a_window_past_the_image) {
    assert_computes(MODEL(12, g () => (y) <float[1,1,4] x = {1, 2, 3, 4}, float[1,1,2] want_y = {1, 3}>
        { y = MaxPool<kernel_shape = [1], strides = [2], ceil_mode = 1>(x) }));
    assert_infers(CEIL_POOL(22, 4), "y", "float[1,1,2]");
    assert_infers(CEIL_POOL(22, H), "y", "float[1,1,(H + 1)//2]");
    assert_infers(CEIL_POOL(12, 5), "y", "float[1,1,3]");
    assert_infers(CEIL_POOL(12, 4), "y", "float[1,1,?]");
}
END_TEST

START_TEST(no_size_is_claimed_that_the_checker_disputes) {
    assert_infers(MODEL(11, g (float[1,1,5] x, float[1,1,3] w) => (y)
        { y = Conv<auto_pad = "SAME_UPPER", pads = [0, 0]>(x, w) }), "y", "float[1,1,?]");
    assert_infers(MODEL(11, g (float[1,1,5] x, float[1,1,3] w) => (y)
        { y = ConvTranspose<output_shape = [4]>(x, w) }), "y", "float[]");
    assert_inference_fails(MODEL(12, g (float[1,1,5] x) => (y)
        { y = MaxPool<kernel_shape = [2], ceil_mode = 2>(x) }), "0 or 1");
}
END_TEST

START_TEST(an_average_never_counts_beyond_the_padding) {
    assert_computes(MODEL(10, g () => (y)
        <float[1,1,4] x = {2, 4, 6, 8}, float[1,1,3] want_y = {1, 5, 8}>
        { y = AveragePool<kernel_shape = [2], strides = [2], pads = [1, 0], ceil_mode = 1,
                          count_include_pad = 1>(x) }));
}
END_TEST

START_TEST(a_maximum_keeps_nan_with_or_without_indices) {
    assert_computes(MODEL(12, g () => (y, z, i)
        <float[1,1,4] x = {1, nan, -inf, -inf}, float[1,1,2] want_y = {nan, -inf},
         float[1,1,2] want_z = {nan, -inf}, int64[1,1,2] want_i = {1, 2}>
        { y = MaxPool<kernel_shape = [2], strides = [2]>(x)
          z, i = MaxPool<kernel_shape = [2], strides = [2]>(x) }));
}
END_TEST

START_TEST(a_vast_window_costs_only_what_it_covers) {
    assert_computes(MODEL(12, g () => (y, i)
        <float[1,1,1,2] x = {3, 5}, float[1,1,1,1] want_y = {5}, int64[1,1,1,1] want_i = {1}>
        { y, i = MaxPool<kernel_shape = [2147483647, 2147483647],
                         pads = [2147483646, 2147483645, 0, 0]>(x) }));
}
END_TEST

START_TEST(the_first_lp_pools_take_a_float) {
    assert_computes(MODEL(1, g () => (y) <float[1,1,2] x = {-4, 9}, float[1,1,1] want_y = {25}>
        { y = GlobalLpPool<p = 0.5>(x) }));
}
END_TEST

START_TEST(max_unpool_checks_its_indices) {
    assert_computes(MODEL(11, g () => (y)
        <float[1,1,2] x = {5, 6}, int64[1,1,2] i = {1, 2}, float[1,1,4] want_y = {0, 5, 6, 0}>
        { y = MaxUnpool<kernel_shape = [2], strides = [2]>(x, i) }));
    assert_run_fails(MODEL(11, g () => (y) <float[1,1,1] x = {5}, int64[1,1,1] i = {2}>
        { y = MaxUnpool<kernel_shape = [2]>(x, i) }), "outside the 2 elements");
}
END_TEST

START_TEST(col2im_sums_any_numbers) {
    assert_computes(MODEL(18, g () => (y, z)
        <int8[1,2,2] x = {1, 2, 3, 4}, bool[1,2,2] b = {0, 1, 1, 0}, int64[2] image = {1, 3},
         int64[2] block = {1, 2}, int8[1,1,1,3] want_y = {1, 5, 4}, bool[1,1,1,3] want_z = {0, 1, 0}>
        { y = Col2Im(x, image, block) z = Col2Im(b, image, block) }));
    assert_inference_fails(MODEL(18, g (float[1,2,5] x) => (y)
        <int64[2] image = {1, 3}, int64[2] block = {1, 2}>
        { y = Col2Im(x, image, block) }), "must have [1,2,2]");
}
END_TEST

START_TEST(deform_conv_interpolates_and_fades_at_the_edge) {
    assert_computes(MODEL(19, g () => (y)
        <float[1,1,3] x = {4, 8, 16}, float[1,1,1] w = {1}, float[1,1,3] o = {-0.5, 0.25, 1e30},
         float[1] b = {1}, float[1,1,3] m = {1, 2, 1}, float[1,1,3] want_y = {3, 21, 1}>
        { y = DeformConv(x, w, o, b, m) }));
}
END_TEST
// clang-format on

SUITE(conv_sizes_are_symbolic, conv_checks_its_attributes, conv_of_doubles_pads_at_either_end,
      empty_images_give_the_bias_or_nothing, ceil_mode_drops_a_window_past_the_image,
      no_size_is_claimed_that_the_checker_disputes, an_average_never_counts_beyond_the_padding,
      a_maximum_keeps_nan_with_or_without_indices, a_vast_window_costs_only_what_it_covers,
      the_first_lp_pools_take_a_float, max_unpool_checks_its_indices, col2im_sums_any_numbers,
      deform_conv_interpolates_and_fades_at_the_edge)
