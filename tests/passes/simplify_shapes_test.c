#include "cases.h"

#define PASS "SimplifyShapes"
/* These make `n` and `t`, lists of one size each, of the first two axes of `x`. */
#define AXES "int64[1] zero = {0}, int64[1] one = {1}"
#define SIZES " s = Shape(x) n = Gather(s, zero) t = Gather(s, one) "

START_TEST(copies_sizes_that_stay_in_place) {
    REWRITES(13, "(float[N,T,6] x) => (float[N,T,2,3] y)",
             "<" AXES ", int64[2] k = {2, 3}> {" SIZES
             "to = Concat <axis = 0> (n, t, k) y = Reshape(x, to) }",
             "<int64[4] to = {0, 0, 2, 3}> { y = Reshape(x, to) }");
}
END_TEST

START_TEST(leaves_one_size_to_be_worked_out) {
    REWRITES(13, "(float[N,T,6] x) => (float[?,6] y)",
             "<" AXES ", int64[1] k = {6}> {" SIZES
             "m = Mul(n, t) to = Concat <axis = 0> (m, k) y = Reshape(x, to) }",
             "<int64[2] to = {-1, 6}> { y = Reshape(x, to) }");
}
END_TEST

START_TEST(never_leaves_two_sizes_to_be_worked_out) {
    LEAVES(13, "(float[N,T,6] x) => (float[2,3,?,?] y)",
           "<" AXES ", int64[1] k = {2}, int64[1] m = {3}> {" SIZES
           "to = Concat <axis = 0> (k, m, n, t) y = Reshape(x, to) }");
}
END_TEST

START_TEST(leaves_no_size_to_be_worked_out_beside_one_that_may_be_0) {
    LEAVES(14, "(float[N,T,6] x) => (float[N,?] y)",
           "<" AXES ", int64[1] k = {6}> {" SIZES
           "m = Mul(t, k) to = Concat <axis = 0> (n, m) y = Reshape <allowzero = 1> (x, to) }");
}
END_TEST

START_TEST(leaves_a_target_that_comes_from_elsewhere) {
    LEAVES(13, "(float[N,T] x, int64[2] to) => (float[?,?] y)", "{ y = Reshape(x, to) }");
    LEAVES(13, "(float[?,?] x, float[?,?] z) => (float[?,?] y)",
           "{ to = Shape(z) y = Reshape(x, to) }");
}
END_TEST

START_TEST(does_not_expand_to_a_size_that_is_there) {
    REWRITES(13, "(float[N,1] x) => (float[N,4] y)",
             "<int64[1] zero = {0}, int64[1] k = {4}> { s = Shape(x) n = Gather(s, zero) to = "
             "Concat <axis = 0> (n, k) y = Expand(x, to) }",
             "<int64[2] to = {1, 4}> { y = Expand(x, to) }");
    LEAVES(13, "(float[N,1] x, float[N,T] z) => (float[N,T] y)",
           "{ to = Shape(z) y = Expand(x, to) }");
}
END_TEST

START_TEST(slices_to_the_end_without_asking_where_that_is) {
    REWRITES(
        13, "(float[N] x) => (float[?] y)",
        "<int64[1] one = {1}> { n = Shape(x) y = Slice(x, one, n) }",
        "<int64[1] one = {1}, int64[1] end = {9223372036854775807}> { y = Slice(x, one, end) }");
    LEAVES(13, "(float[N] x, float[M] z) => (float[?] y)",
           "<int64[1] one = {1}> { m = Shape(z) y = Slice(x, one, m) }");
    LEAVES(13, "(float[N] x) => (float[?] y)",
           "<int64[1] one = {1}> { n = Shape(x) m = Sub(n, one) y = Slice(x, one, m) }");
}
END_TEST

START_TEST(computes_equal_shapes_once) {
    REWRITES(13, "(float[N,T] x) => (int64[2] a, float[N,T] y)",
             "{ a = Shape(x) r = Relu(x) b = Shape(r) y = ConstantOfShape(b) }",
             "{ a = Shape(x) y = ConstantOfShape(a) }");
    LEAVES(13, "(float[?] x, float[?] z) => (int64[1] a, int64[1] b)",
           "{ a = Shape(x) b = Shape(z) }");
    LEAVES(13, "(float[N] x) => (int64[1] a, int64 b)", "{ a = Shape(x) b = Size(x) }");
}
END_TEST

START_TEST(gathers_a_list_in_one_step) {
    REWRITES(13, "(float[N,T] x) => (int64[2] y)",
             "<" AXES "> {" SIZES "y = Concat <axis = 0> (t, n) }",
             "<int64[2] i = {1, 0}> { s = Shape(x) y = Gather(s, i) }");
}
END_TEST

START_TEST(does_not_reuse_a_size_from_another_branch) {
    LEAVES(13, "(float[N] x, bool c) => (int64[1] y)",
           "{" BRANCHES("int64[1]", "{ p = Shape(x) }", "{ q = Shape(x) }") "}");
}
END_TEST

START_TEST(joins_a_shuffled_list_directly) {
    REWRITES(
        13, "(float[N] x) => (int64[4] y)",
        "<int64[3] k = {1, 2, 3}, int64[2] square = {2, 2}, int64[1] flat = {4}> { n = Shape(x)"
        " c = Concat <axis = 0> (k, n) r = Reshape(c, square) t = Transpose(r) y = Reshape(t, "
        "flat) }",
        "<int64[1] a = {1}, int64[1] b = {3}, int64[1] c = {2}> { n = Shape(x)"
        " y = Concat <axis = 0> (a, b, c, n) }");
}
END_TEST

SUITE(joins_a_shuffled_list_directly, copies_sizes_that_stay_in_place,
      leaves_one_size_to_be_worked_out, never_leaves_two_sizes_to_be_worked_out,
      leaves_no_size_to_be_worked_out_beside_one_that_may_be_0,
      leaves_a_target_that_comes_from_elsewhere, does_not_expand_to_a_size_that_is_there,
      slices_to_the_end_without_asking_where_that_is, computes_equal_shapes_once,
      gathers_a_list_in_one_step, does_not_reuse_a_size_from_another_branch)
