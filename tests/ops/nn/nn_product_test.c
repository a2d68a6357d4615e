/* MatMul, Gemm, GroupedMatMul, Einsum and the quantized products. */
#include "support.h"

// clang-format off
START_TEST(matmul_broadcasts_symbolic_batches) {
    assert_infers(MODEL(13, g (float[N,1,S,4] a, float[3,4,5] b) => (y) { y = MatMul(a, b) }),
                  "y", "float[N,3,S,5]");
    assert_infers(MODEL(13, g (float[4] a, float[N,4,5] b) => (y) { y = MatMul(a, b) }),
                  "y", "float[N,5]");
    assert_inference_fails(MODEL(13, g (float[2,3] a, float[4,5] b) => (y) { y = MatMul(a, b) }),
                           "inner sizes");
}
END_TEST

START_TEST(integer_products_are_exact_and_wrap) {
    assert_computes(MODEL(13, g () => (y, z)
        <int64[2] a = {9007199254740993, 1}, int64[2] b = {1, 2}, int64 want_y = {9007199254740995},
         int32[1,1] c = {65536}, int32[1,1] d = {7}, int32[1,1] want_z = {7}>
        { y = MatMul(a, b) z = Gemm(c, c, d) }));
}
END_TEST

START_TEST(an_empty_inner_axis_sums_to_zero) {
    assert_computes(MODEL(13, g () => (y, z, e)
        <float[1,0] a = {}, float[0,2] b = {}, float[2] c = {3, 4}, float[1,2] want_y = {0, 0},
         float[1,2] want_z = {3, 4}, float[1,2] want_e = {0, 0}>
        { y = MatMul(a, b) z = Gemm(a, b, c) e = Einsum<equation = "ij,jk">(a, b) }));
}
END_TEST

START_TEST(gemm_of_the_oldest_and_newest_opsets) {
    assert_computes(MODEL(6, g () => (y)
        <float[2,1] a = {1, 2}, float[1,2] b = {3, 4}, float[2] c = {10, 20},
         float[2,2] want_y = {11, 18, 17, 26}>
        { y = Gemm<broadcast = 1, alpha = 2.0, beta = 0.5>(a, b, c) }));
    assert_computes(MODEL(29, g () => (y, z)
        <float[2,2,1] a = {1, 2, 3, 4}, float[2] v = {1, 2}, float[2,1] b = {1, 10},
         float[2,1,1] want_y = {21, 43}, float[1] want_z = {21}>
        { y = Gemm<transA = 1>(a, b) z = Gemm<transA = 1>(v, b) }));
    assert_inference_fails(MODEL(13, g (float[2,2,2] a, float[2,2] b) => (y) { y = Gemm(a, b) }),
                           "rank must be 2");
}
END_TEST

START_TEST(grouped_matmul_selects_weights) {
    assert_computes(MODEL(29, g () => (y)
        <float[1,2] x = {1, 2}, float[2,2,1] w = {1, 1, 10, 100}, int32[1,2] i = {1, 0},
         float[2,1] b = {5, 7}, float[1,2,1] want_y = {217, 8}>
        { y = GroupedMatMul(x, w, i, b) }));
    assert_run_fails(MODEL(29, g () => (y)
        <float[1,1] x = {1}, float[1,1,1] w = {1}, int64[1,1] i = {-1}>
        { y = GroupedMatMul(x, w, i) }), "outside the 1 groups");
}
END_TEST

START_TEST(einsum_takes_diagonals_and_broadcasts) {
    assert_computes(MODEL(12, g () => (trace, sorted, spread)
        <int32[2,2] a = {1, 2, 3, 4}, int32[1] b = {10}, int32 want_trace = {5},
         int32[2,2] want_sorted = {1, 3, 2, 4}, int32[2] want_spread = {30, 70}>
        { trace = Einsum<equation = "ii">(a)
          sorted = Einsum<equation = "aB">(a)
          spread = Einsum<equation = "...j, j -> ...">(a, b) }));
    assert_infers(MODEL(12, g (float[N,S,4] a, float[N,T,4] b) => (y)
        { y = Einsum<equation = "bik,bjk->bij">(a, b) }), "y", "float[N,S,T]");
}
END_TEST

#define EINSUM(text) MODEL(12, g (float[2,3] a) => (y)) "{ y = Einsum<equation = \"" text "\">(a) }"

START_TEST(einsum_refuses_bad_equations) {
    assert_inference_fails(EINSUM("ij,jk"), "a term for each input");
    assert_inference_fails(EINSUM("ijk"), "rank 2");
    assert_inference_fails(EINSUM("i.j"), "at most one ellipsis");
    assert_inference_fails(EINSUM("ij->ii"), "distinct");
    assert_inference_fails(EINSUM("ij->k"), "occur in an input");
    assert_inference_fails(EINSUM("ii"), "cannot be broadcast");
}
END_TEST

START_TEST(zero_points_apply_by_row_and_by_column) {
    assert_computes(MODEL(10, g () => (y)
        <uint8[2,2] a = {1, 2, 3, 5}, int8[2,2] b = {1, 2, 3, 4}, uint8[2] az = {1, 2},
         int8[2] bz = {0, -1}, int32[2,2] want_y = {3, 5, 10, 18}>
        { y = MatMulInteger(a, b, az, bz) }));
    assert_inference_fails(MODEL(10, g (uint8[2,3] a, uint8[3,2] b, uint8[3] az) => (y)
        { y = MatMulInteger(a, b, az) }), "must have [2]");
}
END_TEST

START_TEST(requantizing_rounds_to_even_and_saturates) {
    assert_computes(MODEL(10, g () => (y)
        <int8[4,1] a = {1, 3, 127, -128}, int8[1,1] b = {5}, float one = {1}, float two = {2},
         int8 zero = {0}, int8 yz = {1}, int8[4,1] want_y = {3, 9, 127, -128}>
        { y = QLinearMatMul(a, one, zero, b, one, zero, two, yz) }));
}
END_TEST
// clang-format on

SUITE(matmul_broadcasts_symbolic_batches, integer_products_are_exact_and_wrap,
      an_empty_inner_axis_sums_to_zero, gemm_of_the_oldest_and_newest_opsets,
      grouped_matmul_selects_weights, einsum_takes_diagonals_and_broadcasts,
      einsum_refuses_bad_equations, zero_points_apply_by_row_and_by_column,
      requantizing_rounds_to_even_and_saturates)
