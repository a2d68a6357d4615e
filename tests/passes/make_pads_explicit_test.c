#include "support.h"

#define NODE(size, node)                                                                           \
    "<ir_version: 10, opset_import: [\"\" : 19]> g (float[1,1," #size "] x) => (float[1,1,?] y)"   \
    "<float[1,1,4] w = {1, 2, 3, 4}> { y = " node " }"

static const char pass[] = "MakePadsExplicit";

START_TEST(puts_the_odd_element_at_the_right_end) {
    assert_rewrites(pass, NODE(N, "Conv <auto_pad = \"SAME_UPPER\"> (x, w)"),
                    NODE(N, "Conv <pads = [1, 2]> (x, w)"));
    assert_rewrites(pass, NODE(N, "Conv <auto_pad = \"SAME_LOWER\"> (x, w)"),
                    NODE(N, "Conv <pads = [2, 1]> (x, w)"));
    assert_rewrites(pass, NODE(7, "Conv <auto_pad = \"VALID\"> (x, w)"),
                    NODE(7, "Conv <pads = [0, 0]> (x, w)"));
}
END_TEST

START_TEST(counts_strides_and_dilations) {
    assert_rewrites(
        pass, NODE(8, "Conv <auto_pad = \"SAME_UPPER\", strides = [2], dilations = [2]> (x, w)"),
        NODE(8, "Conv <pads = [2, 3], strides = [2], dilations = [2]> (x, w)"));
    assert_rewrites(pass, NODE(10, "Conv <auto_pad = \"SAME_UPPER\", strides = [5]> (x, w)"),
                    NODE(10, "Conv <pads = [0, 0], strides = [5]> (x, w)"));
    assert_leaves_alone(pass, NODE(N, "Conv <auto_pad = \"SAME_UPPER\", strides = [2]> (x, w)"));
}
END_TEST

START_TEST(keeps_the_number_of_a_pools_windows) {
    assert_rewrites(pass,
                    NODE(6, "MaxPool <auto_pad = \"SAME_UPPER\", kernel_shape = [2], strides = "
                            "[3], ceil_mode = 1> (x)"),
                    NODE(6, "MaxPool <pads = [0, 0], kernel_shape = [2], strides = [3]> (x)"));
    assert_leaves_alone(
        pass,
        NODE(6, "MaxPool <auto_pad = \"SAME_UPPER\", kernel_shape = [2], dilations = [2]> (x)"));
}
END_TEST

START_TEST(crops_a_transposed_convolution) {
    assert_rewrites(pass,
                    NODE(N, "ConvTranspose <auto_pad = \"SAME_UPPER\", strides = [3]> (x, w)"),
                    NODE(N, "ConvTranspose <pads = [0, 1], strides = [3]> (x, w)"));
    assert_rewrites(pass, NODE(3, "ConvTranspose <output_shape = [5], strides = [2]> (x, w)"),
                    NODE(3, "ConvTranspose <pads = [2, 1], strides = [2]> (x, w)"));
    assert_leaves_alone(pass, NODE(3, "ConvTranspose <output_shape = [9], strides = [2]> (x, w)"));
}
END_TEST

START_TEST(pads_every_axis) {
    assert_rewrites(
        pass, MODEL(18, g (float[2,3] x) => (float[2,6] y) <int64[2] p = {1, 2}, int64[1] a = {-1}> { y = Pad(x, p, "", a) }),
                                                    MODEL(18, g (float[2,3] x) => (float[2,6] y) <int64[4] p = {0, 1, 0, 2}> { y = Pad(x, p) }));
    assert_leaves_alone(
        pass, MODEL(18, g (float[2,3] x, int64[2] p) => (float[2,?] y) <int64[1] a = {-1}> { y = Pad(x, p, "", a) }));
}
END_TEST

START_TEST(leaves_windows_that_a_runtime_would_centre) {
    assert_leaves_alone(
        pass,
        NODE(8, "MaxPool <auto_pad = \"SAME_UPPER\", kernel_shape = [1], strides = [4]> (x)"));
    assert_rewrites(
        pass, NODE(N, "MaxPool <auto_pad = \"SAME_UPPER\", kernel_shape = [1], strides = [2]> (x)"),
        NODE(N, "MaxPool <pads = [0, 0], kernel_shape = [1], strides = [2]> (x)"));
}
END_TEST

SUITE(leaves_windows_that_a_runtime_would_centre, puts_the_odd_element_at_the_right_end,
      counts_strides_and_dilations, keeps_the_number_of_a_pools_windows,
      crops_a_transposed_convolution, pads_every_axis)
