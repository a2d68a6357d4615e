#define PASS "GemmToMatMul"
#include "lowering.h"

#define SQUARES "(float[2,2] a, float[2,2] b, float[2] c) => (float[2,2] y)"

START_TEST(writes_only_the_nodes_that_do_something) {
    REWRITES(13, SQUARES, "{ y = Gemm(a, b) }", "{ y = MatMul(a, b) }");
    REWRITES(13, SQUARES, "{ y = Gemm <beta = 0.0> (a, b, c) }", "{ y = MatMul(a, b) }");
    REWRITES(13, SQUARES, "{ y = Gemm <transB = 0> (a, b, c) }",
             "{ p = MatMul(a, b) y = Add(p, c) }");
    REWRITES(13, SQUARES, "{ y = Gemm <alpha = 2.0, beta = 3.0, transA = 1> (a, b, c) }",
             "<float f = {2}, float g = {3}> { t = Transpose <perm = [1, 0]> (a) p = MatMul(t, b) "
             "q = Mul(p, f) r = Mul(c, g) y = Add(q, r) }");
}
END_TEST

START_TEST(transposes_a_weight_where_it_is_stored) {
    REWRITES(13, "(float[N,3] x) => (float[N,2] y)",
             "<float[2,3] w = {1, 2, 3, 4, 5, 6}> { y = Gemm <transB = 1> (x, w) }",
             "<float[3,2] w = {1, 4, 2, 5, 3, 6}> { y = MatMul(x, w) }");
    GIVES(13,
          "(float[N,3] x) => (float[N,2] y) <float[2,3] w = {1, 2, 3, 4, 5, 6}, "
          "float[2,1] s = {0.5, 2}, float z = {0}, float n = {3}> "
          "{ q = " INT_QUANT "(w, s, z, n) y = Gemm <transB = 1> (x, q) }",
          "Quant MatMul");
}
END_TEST

START_TEST(broadcasts_by_attribute_before_opset_7) {
    REWRITES(6, SQUARES, "{ y = Gemm <broadcast = 1> (a, b, c) }",
             "{ p = MatMul(a, b) y = Add <broadcast = 1> (p, c) }");
    LEAVES(6, "(float[2,2] a, float[2,1] c) => (float[2,2] y)",
           "{ y = Gemm <broadcast = 1> (a, a, c) }");
}
END_TEST

START_TEST(leaves_factors_that_the_type_would_round) {
    LEAVES(13, "(int32[2,2] a) => (int32[2,2] y)", "{ y = Gemm <alpha = 0.5> (a, a) }");
    LEAVES(13, "(float16[2,2] a) => (float16[2,2] y)", "{ y = Gemm <beta = 0.1> (a, a, a) }");
}
END_TEST

SUITE(writes_only_the_nodes_that_do_something, transposes_a_weight_where_it_is_stored,
      broadcasts_by_attribute_before_opset_7, leaves_factors_that_the_type_would_round)
