#include "cases.h"

#define PASS "FuseGemm"
#define LAYER "(float[N,3] x, float[3,2] w, float[2] b) => (float[N,2] y)"
#define PRODUCT_PLUS_B "{ t = MatMul(x, w) y = Add(t, b) }"

START_TEST(takes_in_the_bias_from_either_side) {
    REWRITES(13, LAYER, PRODUCT_PLUS_B, "{ y = Gemm(x, w, b) }");
    REWRITES(7, LAYER, "{ t = MatMul(x, w) y = Add(b, t) }", "{ y = Gemm(x, w, b) }");
    REWRITES(13, "(float[N,2] x, float[2,2] w) => (float[N,2] y)",
             "{ t = MatMul(x, w) b = Sin(x) y = Add(t, b) }", "{ b = Sin(x) y = Gemm(x, w, b) }");
    /* With one row in x, the rows of z would enlarge the product. */
    LEAVES(13, "(float[N,3] x, float[3,2] w, float[N,2] z) => (float[N,2] y)",
           "{ t = MatMul(x, w) y = Add(t, z) }");
}
END_TEST

START_TEST(does_not_scale_the_new_bias_by_an_idle_beta) {
    REWRITES(13, LAYER, "{ t = Gemm <alpha = 2.0, beta = 3.0> (x, w) y = Add(t, b) }",
             "{ y = Gemm <alpha = 2.0> (x, w, b) }");
    LEAVES(13, LAYER, "{ t = Gemm(x, w, b) y = Add(t, b) }");
}
END_TEST

START_TEST(leaves_an_addend_that_may_enlarge_the_product) {
    LEAVES(13, "(float[1,3] x, float[3,2] w, float[4,2] b) => (float[4,2] y)", PRODUCT_PLUS_B);
    LEAVES(13, "(float[N,3] x, float[3,2] w, float[4,2] b) => (float[4,2] y)", PRODUCT_PLUS_B);
    LEAVES(13, "(float[N,3] x, float[3,1] w, float[2] b) => (float[N,2] y)", PRODUCT_PLUS_B);
    LEAVES(13, "(float[N,3] x, float[3,2] w, float[1,1,2] b) => (float[1,N,2] y)", PRODUCT_PLUS_B);
}
END_TEST

START_TEST(leaves_what_is_no_product_of_float_matrices) {
    LEAVES(13, "(float[N,4,3] x, float[3,2] w, float[2] b) => (float[N,4,2] y)", PRODUCT_PLUS_B);
    LEAVES(13, "(float[3] x, float[3,2] w, float[2] b) => (float[2] y)", PRODUCT_PLUS_B);
    LEAVES(13, "(int32[N,3] x, int32[3,2] w, int32[2] b) => (int32[N,2] y)", PRODUCT_PLUS_B);
}
END_TEST

START_TEST(leaves_a_product_that_is_shared_or_quantized) {
    LEAVES(13, "(float[N,3] x, float[3,2] w, float[2] b) => (float[N,2] t, float[N,2] y)",
           PRODUCT_PLUS_B);
    LEAVES(13, "(float[N,3] x, int8[3,2] q, float b) => (float[N,2] y)",
           "{ w = DequantizeLinear(q, b) t = MatMul(x, w) y = Add(t, b) }");
}
END_TEST

START_TEST(takes_in_transposes) {
    REWRITES(13, "(float[3,N] x, float[2,3] w) => (float[N,2] y)",
             "{ a = Transpose(x) b = Transpose <perm = [1, 0]> (w) y = MatMul(a, b) }",
             "{ y = Gemm <transA = 1, transB = 1> (x, w) }");
    REWRITES(13, LAYER, "{ t = Transpose(w) y = Gemm <transB = 1> (x, t, b) }",
             "{ y = Gemm <transB = 0> (x, w, b) }");
    LEAVES(13, LAYER, "{ t = Transpose <perm = [0, 1]> (w) y = Gemm(x, t, b) }");
}
END_TEST

START_TEST(makes_no_gemm_without_a_bias_before_opset_11) {
    LEAVES(10, "(float[N,3] x, float[2,3] w) => (float[N,2] y)",
           "{ t = Transpose(w) y = MatMul(x, t) }");
}
END_TEST

START_TEST(drops_the_reshapes_around_a_layer) {
#define FLATTENED(sizes, attributes)                                                               \
    "<int64[2] s = {-1, 2}, int64[3] back = {" sizes "}> { f = Reshape(x, s) t = Gemm " attributes \
    " (f, w, b) y = Reshape(t, back) }"
    REWRITES(13, "(float[3,4,2] x, float[2,2] w, float[2] b) => (float[3,4,2] y)",
             FLATTENED("3, 4, 2", ""), "{ t = MatMul(x, w) y = Add(t, b) }");
    LEAVES(13, "(float[3,4,2] x, float[2,2] w, float[2] b) => (float[4,3,2] y)",
           FLATTENED("4, 3, 2", ""));
    LEAVES(13, "(float[3,4,2] x, float[2,2] w, float[2] b) => (float[3,4,2] y)",
           FLATTENED("3, 4, 2", "<transB = 1>"));
    LEAVES(13, "(float[3,4,2] x, float[2,2] w, float[12,2] b) => (float[3,4,2] y)",
           FLATTENED("3, 4, 2", ""));
}
END_TEST

SUITE(takes_in_the_bias_from_either_side, does_not_scale_the_new_bias_by_an_idle_beta,
      leaves_an_addend_that_may_enlarge_the_product, leaves_what_is_no_product_of_float_matrices,
      leaves_a_product_that_is_shared_or_quantized, takes_in_transposes,
      makes_no_gemm_without_a_bias_before_opset_11, drops_the_reshapes_around_a_layer)
