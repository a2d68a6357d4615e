#include "cases.h"

#define PASS "FuseAffine"
#define IMAGE "(float[N,1,3] x) => (float[N,2,3] y)"
#define MATRIX "(float[N,2] x) => (float[N,2] y)"
/* A BatchNormalization that scales by {2, 3} and then shifts by {-1, -4}. */
#define STATISTICS                                                                                 \
    "float[2] s = {4, 3}, float[2] o = {1, 2}, float[2] m = {1, 2}, float[2] v = {3.75, 0.75}"
#define NORMALIZED " = BatchNormalization <epsilon = 0.25> (t, s, o, m, v) "

START_TEST(moves_batch_normalization_into_conv) {
    REWRITES(13, IMAGE,
             "<float[2,1,1] w = {1, 2}, float[2] b = {5, 6}," STATISTICS
             "> { t = Conv(x, w, b) y" NORMALIZED "}",
             "<float[2,1,1] w = {2, 6}, float[2] b = {9, 14}> { y = Conv(x, w, b) }");
    REWRITES(13, IMAGE,
             "<float[2,1,1] w = {1, 2}," STATISTICS "> { t = Conv(x, w) y" NORMALIZED "}",
             "<float[2,1,1] w = {2, 6}, float[2] b = {-1, -4}> { y = Conv(x, w, b) }");
}
END_TEST

START_TEST(copies_a_weight_that_others_read) {
    REWRITES(
        13, "(float[N,1,3] x) => (float[N,2,3] y, float[N,2,3] z, float[N,2,3] plain)",
        "<float[2,1,1] w = {1, 2}," STATISTICS "> { t = Conv(x, w) y" NORMALIZED
        "u = Conv(x, w) z = Neg(u) plain = Conv(x, w) }",
        "<float[2,1,1] w = {1, 2}, float[2,1,1] wy = {2, 6}, float[2] b = {-1, -4}, float[2,1,1] "
        "wz = {-1, -2}> { y = Conv(x, wy, b) z = Conv(x, wz) plain = Conv(x, w) }");
}
END_TEST

START_TEST(scales_conv_transpose_along_its_second_axis_in_each_group) {
    REWRITES(
        13, "(float[N,2,3] x) => (float[N,2,3] y)",
        "<float[2,2,1] w = {1, 2, 3, 4}," STATISTICS "> { t = ConvTranspose(x, w) y" NORMALIZED "}",
        "<float[2,2,1] w = {2, 6, 6, 12}, float[2] b = {-1, -4}> { y = ConvTranspose(x, w, b) }");
    REWRITES(
        13, "(float[N,4,3] x) => (float[N,4,3] y)",
        "<float[4,2,1] w = {1, 1, 1, 1, 1, 1, 1, 1}, float[4,1] k = {2, 3, 4, 5}> { t = "
        "ConvTranspose <group = 2> (x, w) y = Mul(t, k) }",
        "<float[4,2,1] w = {2, 3, 2, 3, 4, 5, 4, 5}> { y = ConvTranspose <group = 2> (x, w) }");
}
END_TEST

START_TEST(scales_the_columns_of_a_product) {
    REWRITES(
        13, MATRIX,
        "<float[2,2] w = {1, 2, 3, 4}, float[2] k = {2, 4}> { t = MatMul(x, w) y = Div(t, k) }",
        "<float[2,2] w = {0.5, 0.5, 1.5, 1}> { y = MatMul(x, w) }");
    REWRITES(13, MATRIX,
             "<float[2,2] w = {1, 2, 3, 4}, float b = {1}," STATISTICS
             "> { t = Gemm <transB = 1, alpha = 2.0> (x, w, b) y" NORMALIZED "}",
             "<float[2,2] w = {2, 4, 9, 12}, float[2] b = {1, -1}> { y = Gemm <transB = 1, alpha = "
             "2.0> (x, w, b) }");
}
END_TEST

START_TEST(minds_the_side_of_a_sub) {
    REWRITES(13, IMAGE, "<float[2,1,1] w = {1, 2}, float k = {3}> { t = Conv(x, w) y = Sub(t, k) }",
             "<float[2,1,1] w = {1, 2}, float[2] b = {-3, -3}> { y = Conv(x, w, b) }");
    REWRITES(13, IMAGE, "<float[2,1,1] w = {1, 2}, float k = {3}> { t = Conv(x, w) y = Sub(k, t) }",
             "<float[2,1,1] w = {-1, -2}, float[2] b = {3, 3}> { y = Conv(x, w, b) }");
}
END_TEST

START_TEST(moves_a_run_into_a_normalization) {
    REWRITES(17, MATRIX,
             "<float[2] w = {1, 1}, float[2] k = {2, 3}, float[2] b = {4, 5}> { t = "
             "LayerNormalization(x, w) u = Mul(t, k) y = Add(u, b) }",
             "<float[2] k = {2, 3}, float[2] b = {4, 5}> { y = LayerNormalization(x, k, b) }");
}
END_TEST

START_TEST(leaves_a_constant_along_another_axis) {
    LEAVES(13, "(float[N,1,2] x) => (float[N,2,2] y)",
           "<float[2,1,1] w = {1, 2}, float[2] k = {2, 3}> { t = Conv(x, w) y = Mul(t, k) }");
    LEAVES(13, "(float[N,1,2] x) => (float[1,N,2,2] y)",
           "<float[2,1,1] w = {1, 2}, float[1,1,1,1] k = {2}> { t = Conv(x, w) y = Mul(t, k) }");
    LEAVES(
        13, "(float[N,2,2] x) => (float[N,2,2] y)",
        "<float[2,2] w = {1, 2, 3, 4}, float[2,1] k = {2, 3}> { t = MatMul(x, w) y = Mul(t, k) }");
    LEAVES(13, "(float[N,2,2] x) => (float[N,2,2] y)",
           "<float[2] w = {1, 2}, float[2] k = {2, 3}> { t = MatMul(x, w) u = Mul(t, k) y = Add(x, "
           "u) }");
}
END_TEST

START_TEST(leaves_what_is_not_affine_or_not_finite) {
    LEAVES(13, IMAGE, "<float[2,1,1] w = {1, 2}, float k = {3}> { t = Conv(x, w) y = Div(k, t) }");
    LEAVES(13, IMAGE, "<float[2,1,1] w = {1, 2}, float k = {0}> { t = Conv(x, w) y = Div(t, k) }");
    LEAVES(13, IMAGE,
           "<float[2,1,1] w = {1, 1e30}, float k = {1e30}> { t = Conv(x, w) y = Mul(t, k) }");
    LEAVES(15, IMAGE,
           "<float[2,1,1] w = {1, 2}," STATISTICS
           "> { t = Conv(x, w) y, mean, variance = BatchNormalization <training_mode = 1> (t, s, "
           "o, m, v) }");
}
END_TEST

START_TEST(leaves_a_layer_that_cannot_take_it) {
    LEAVES(13, "(float[N,1,3] x) => (float[N,2,3] t, float[N,2,3] y)",
           "<float[2,1,1] w = {1, 2}> { t = Conv(x, w) y = Neg(t) }");
    LEAVES(13, "(float[N,1,3] x, float[2,1,1] w) => (float[N,2,3] y)",
           "<float[2,1,1] w = {1, 2}> { t = Conv(x, w) y = Neg(t) }");
    LEAVES(13, "(float[N,1,3] x, float[2] b) => (float[N,2,3] y)",
           "<float[2,1,1] w = {1, 2}> { t = Conv(x, w, b) y = Neg(t) }");
    LEAVES(13, MATRIX,
           "<float[2,2] w = {1, 2, 3, 4}, float k = {2}> { t = MatMul(x, w) y = Add(t, k) }");
    LEAVES(13, MATRIX,
           "<float[2,2] w = {1, 2, 3, 4}, float k = {2}> { t = Gemm <beta = 0.5> (x, w, k) y = "
           "Add(t, k) }");
    LEAVES(13, "(float[2,2] x) => (float[2,2] y)",
           "<float[2,2] w = {1, 2, 3, 4}, float[2,1] b = {1, 2}> { t = Gemm(x, w, b) y = Neg(t) }");
}
END_TEST

START_TEST(leaves_integer_and_quantized_weights) {
    LEAVES(13, "(int32[N,1] x) => (int32[N,1] y)",
           "<int32[1,1] w = {3}, int32 k = {2}> { t = MatMul(x, w) y = Div(t, k) }");
    LEAVES(13, IMAGE,
           "<int8[2,1,1] q = {1, 2}, float k = {0.5}> { w = DequantizeLinear(q, k) t = Conv(x, w) "
           "y = Mul(t, k) }");
}
END_TEST

SUITE(moves_batch_normalization_into_conv, copies_a_weight_that_others_read,
      scales_conv_transpose_along_its_second_axis_in_each_group, scales_the_columns_of_a_product,
      minds_the_side_of_a_sub, moves_a_run_into_a_normalization,
      leaves_a_constant_along_another_axis, leaves_what_is_not_affine_or_not_finite,
      leaves_a_layer_that_cannot_take_it, leaves_integer_and_quantized_weights)
