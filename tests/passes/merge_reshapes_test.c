#include "cases.h"

#define PASS "MergeReshapes"

START_TEST(makes_one_reshape_of_a_run) {
    REWRITES(13, "(float[2,3,4] x) => (float[1,4,6] y)",
             "<int64[2] s = {4, 6}, int64[1] a = {0}> { f = Flatten(x) r = Reshape(f, s) y = "
             "Unsqueeze(r, a) }",
             "<int64[3] s = {1, 4, 6}> { y = Reshape(x, s) }");
}
END_TEST

START_TEST(removes_a_run_that_ends_where_it_began) {
    REWRITES(13, "(float[N,T] x) => (float[N,T] y)",
             "<int64[1] a = {1}> { u = Unsqueeze(x, a) s = Squeeze(u, a) y = Sin(s) }",
             "{ y = Sin(x) }");
}
END_TEST

START_TEST(adds_or_drops_unit_axes_in_one_node) {
    REWRITES(13, "(float[N,T] x) => (float[1,N,1,T] y)",
             "<int64[1] a = {1}, int64[1] b = {0}> { u = Unsqueeze(x, a) y = Unsqueeze(u, b) }",
             "<int64[2] a = {0, 2}> { y = Unsqueeze(x, a) }");
    REWRITES(11, "(float[1,N,1,T] x) => (float[N,T] y)",
             "{ s = Squeeze <axes = [0]> (x) y = Squeeze <axes = [1]> (s) }",
             "{ y = Squeeze <axes = [0, 2]> (x) }");
}
END_TEST

START_TEST(reads_a_zero_against_the_shape_it_was_written_for) {
    REWRITES(
        13, "(float[2,4,5] x) => (float[8,5,1] y)",
        "<int64[2] s = {8, 5}, int64[3] t = {0, 0, 1}> { r = Reshape(x, s) y = Reshape(r, t) }",
        "<int64[3] s = {8, 5, 1}> { y = Reshape(x, s) }");
    REWRITES(
        13, "(float[N,T,4] x) => (float[?,2,2] y)",
        "<int64[2] s = {-1, 4}, int64[3] t = {0, 2, 2}> { r = Reshape(x, s) y = Reshape(r, t) }",
        "<int64[3] s = {-1, 2, 2}> { y = Reshape(x, s) }");
}
END_TEST

START_TEST(keeps_a_zero_that_is_a_size) {
    REWRITES(14, "(float[3,0] x) => (float[0,5,0] y)",
             "<int64[3] t = {0, 5, 0}> { f = Flatten <axis = 0> (x) y = Reshape <allowzero = 1> "
             "(f, t) }",
             "<int64[3] t = {0, 5, 0}> { y = Reshape <allowzero = 1> (x, t) }");
}
END_TEST

START_TEST(leaves_a_target_that_may_hold_a_zero) {
    LEAVES(13, "(float[2,3,4] x, int64[2] t) => (float[?,?] y)",
           "{ f = Flatten <axis = 2> (x) y = Reshape(f, t) }");
}
END_TEST

START_TEST(leaves_a_run_that_no_one_target_describes) {
    LEAVES(13, "(float[N,T,H,W] x) => (float[1,?,?] y)",
           "<int64[1] a = {0}> { f = Flatten <axis = 2> (x) y = Unsqueeze(f, a) }");
}
END_TEST

START_TEST(keeps_a_middle_value_that_is_an_output) {
    REWRITES(13, "(float[2,3,4] x) => (float[2,12] f, float[24] y)",
             "<int64[1] s = {24}> { f = Flatten(x) y = Reshape(f, s) }",
             "<int64[1] s = {24}> { f = Flatten(x) y = Reshape(x, s) }");
}
END_TEST

START_TEST(takes_in_a_transpose_only_of_unit_axes) {
    REWRITES(13, "(float[2,1,3] x) => (float[6] y)",
             "<int64[1] s = {6}> { t = Transpose <perm = [1, 0, 2]> (x) y = Reshape(t, s) }",
             "<int64[1] s = {6}> { y = Reshape(x, s) }");
    LEAVES(13, "(float[2,1,3] x) => (float[6] y)",
           "<int64[1] s = {6}> { t = Transpose(x) y = Reshape(t, s) }");
    LEAVES(13, "(float[2,N,3] x) => (float[?] y)",
           "<int64[1] s = {-1}> { t = Transpose <perm = [1, 0, 2]> (x) y = Reshape(t, s) }");
}
END_TEST

START_TEST(keeps_reduced_axes_instead_of_putting_them_back) {
    REWRITES(11, "(float[N,3] x) => (float[N,1] y)",
             "{ r = ReduceSum <axes = [1], keepdims = 0> (x) y = Unsqueeze <axes = [1]> (r) }",
             "{ y = ReduceSum <axes = [1], keepdims = 1> (x) }");
    LEAVES(11, "(float[3,3] x) => (float[1,3] y)",
           "{ r = ReduceSum <axes = [1], keepdims = 0> (x) y = Unsqueeze <axes = [0]> (r) }");
    LEAVES(11, "(float[3,3] x) => (float[3] r, float[3,1] y)",
           "{ r = ReduceSum <axes = [1], keepdims = 0> (x) y = Unsqueeze <axes = [1]> (r) }");
}
END_TEST

SUITE(makes_one_reshape_of_a_run, removes_a_run_that_ends_where_it_began,
      adds_or_drops_unit_axes_in_one_node, reads_a_zero_against_the_shape_it_was_written_for,
      keeps_a_zero_that_is_a_size, leaves_a_target_that_may_hold_a_zero,
      leaves_a_run_that_no_one_target_describes, keeps_a_middle_value_that_is_an_output,
      takes_in_a_transpose_only_of_unit_axes, keeps_reduced_axes_instead_of_putting_them_back)
