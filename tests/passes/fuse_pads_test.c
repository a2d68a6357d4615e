#include "cases.h"

#define PASS "FusePads"
#define CONV "(float[N,1,5] x, float[1,1,3] w) => (float[?,1,?] y)"
#define POOL "(float[N,1,5] x) => (float[?,1,?] y)"
/* Pads `x` to `p` with one element before and two after. */
#define PADDED(filler)                                                                             \
    "<int64[6] n = {0, 0, 1, 0, 0, 2}, float k = {" #filler "}> { p = Pad(x, n, k) "

START_TEST(adds_zeros_to_the_pads_of_a_conv) {
    REWRITES(13, CONV, PADDED(0) "y = Conv <pads = [2, 0]> (p, w) }",
             "{ y = Conv <pads = [3, 2]> (x, w) }");
    REWRITES(13, CONV, PADDED(0) "y = Conv <auto_pad = \"VALID\", strides = [2]> (p, w) }",
             "{ y = Conv <pads = [1, 2], strides = [2]> (x, w) }");
    REWRITES(10, CONV, "{ p = Pad <pads = [0, 0, 1, 0, 0, 2]> (x) y = Conv(p, w) }",
             "{ y = Conv <pads = [1, 2]> (x, w) }");
}
END_TEST

START_TEST(follows_the_axes_of_a_pad) {
    REWRITES(18, "(float[1,1,2,2] x, float[1,1,1,1] w) => (float[1,1,8,6] y)",
             "<int64[4] n = {1, 2, 3, 4}, int64[2] a = {-1, 2}> { p = Pad(x, n, \"\", a) y = "
             "Conv(p, w) }",
             "{ y = Conv <pads = [2, 1, 4, 3]> (x, w) }");
}
END_TEST

START_TEST(leaves_other_fillers_before_a_conv) {
    LEAVES(13, CONV, PADDED(1) "y = Conv(p, w) }");
    LEAVES(10, CONV, "{ p = Pad <pads = [0, 0, 1, 0, 0, 2], value = 1.0> (x) y = Conv(p, w) }");
    LEAVES(10, CONV,
           "{ p = Pad <pads = [0, 0, 1, 0, 0, 2], mode = \"reflect\"> (x) y = Conv(p, w) }");
    LEAVES(13, "(float[1,1,5] x, float[1,1,3] w, float k) => (float[1,1,6] y)",
           "<int64[6] n = {0, 0, 1, 0, 0, 2}> { p = Pad(x, n, k) y = Conv(p, w) }");
}
END_TEST

START_TEST(leaves_crops_other_axes_and_automatic_padding) {
    LEAVES(10, CONV, "{ p = Pad <pads = [0, 0, -1, 0, 0, 2]> (x) y = Conv(p, w) }");
    LEAVES(10, CONV,
           "{ p = Pad <pads = [0, 0, -1, 0, 0, 0]> (x) y = Conv <pads = [1, 1]> (p, w) }");
    LEAVES(10, CONV, "{ p = Pad <pads = [1, 0, 1, 0, 0, 1]> (x) y = Conv(p, w) }");
    LEAVES(13, CONV, PADDED(0) "y = Conv <auto_pad = \"SAME_UPPER\"> (p, w) }");
}
END_TEST

START_TEST(pads_max_pool_only_with_what_cannot_win) {
    REWRITES(13, POOL, PADDED(-inf) "y = MaxPool <kernel_shape = [3]> (p) }",
             "{ y = MaxPool <kernel_shape = [3], pads = [1, 2]> (x) }");
    REWRITES(13, "(float[N,1,5] z) => (float[N,1,6] y)",
             "<int64[6] n = {0, 0, 1, 0, 0, 2}> { x = Relu(z) p = Pad(x, n) y = MaxPool "
             "<kernel_shape = [3]> (p) }",
             "{ x = Relu(z) y = MaxPool <kernel_shape = [3], pads = [1, 2]> (x) }");
    LEAVES(13, POOL, PADDED(0) "y = MaxPool <kernel_shape = [3]> (p) }");
    LEAVES(13, "(float[1,1,5] x) => (float[1,1,6] y, int64[1,1,6] i)",
           PADDED(-inf) "y, i = MaxPool <kernel_shape = [3]> (p) }");
}
END_TEST

START_TEST(has_average_pool_count_the_zeros) {
    REWRITES(13, POOL, PADDED(0) "y = AveragePool <kernel_shape = [3]> (p) }",
             "{ y = AveragePool <kernel_shape = [3], pads = [1, 2], count_include_pad = 1> (x) }");
    REWRITES(
        13, POOL,
        PADDED(
            0) "y = AveragePool <kernel_shape = [3], pads = [1, 0], count_include_pad = 1> (p) }",
        "{ y = AveragePool <kernel_shape = [3], pads = [2, 2], count_include_pad = 1> (x) }");
    LEAVES(13, POOL, PADDED(0) "y = AveragePool <kernel_shape = [3], pads = [1, 0]> (p) }");
    LEAVES(13, POOL, PADDED(1) "y = AveragePool <kernel_shape = [3]> (p) }");
}
END_TEST

START_TEST(leaves_a_pool_whose_window_could_miss_the_data) {
    LEAVES(13, POOL, PADDED(-inf) "y = MaxPool <kernel_shape = [2]> (p) }");
    LEAVES(13, POOL, PADDED(-inf) "y = MaxPool <kernel_shape = [3], dilations = [2]> (p) }");
    LEAVES(13, POOL,
           PADDED(0) "y = AveragePool <kernel_shape = [3], strides = [2], ceil_mode = 1> (p) }");
}
END_TEST

SUITE(adds_zeros_to_the_pads_of_a_conv, follows_the_axes_of_a_pad,
      leaves_other_fillers_before_a_conv, leaves_crops_other_axes_and_automatic_padding,
      pads_max_pool_only_with_what_cannot_win, has_average_pool_count_the_zeros,
      leaves_a_pool_whose_window_could_miss_the_data)
