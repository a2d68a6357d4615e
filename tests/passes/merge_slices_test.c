#include "cases.h"

#define PASS "MergeSlices"

START_TEST(merges_slices_of_different_axes) {
    REWRITES(9, "(float[N,T] x) => (float[?,?] y)",
             "{ a = Slice <starts = [1], ends = [3], axes = [1]> (x) y = Slice <starts = [-2], "
             "ends = [-1], axes = [0]> (a) }",
             "{ y = Slice <starts = [-2, 1], ends = [-1, 3], axes = [0, 1]> (x) }");
}
END_TEST

START_TEST(composes_ranges_on_one_axis) {
    REWRITES(
        9, "(float[N] x) => (float[?] y)",
        "{ a = Slice <starts = [2], ends = [6]> (x) y = Slice <starts = [1], ends = [9]> (a) }",
        "{ y = Slice <starts = [3], ends = [6], axes = [0]> (x) }");
    REWRITES(
        9, "(float[9] x) => (float[2] y)",
        "{ a = Slice <starts = [1], ends = [-1]> (x) y = Slice <starts = [-3], ends = [-1]> (a) }",
        "{ y = Slice <starts = [5], ends = [7], axes = [0]> (x) }");
    REWRITES(13, "(float[N] x) => (float[?] y)",
             "<int64[1] s = {1}, int64[1] e = {9223372036854775807}, int64[1] a = {0}, int64[1] k "
             "= {2}> { t = Slice(x, s, e) y = Slice(t, s, e, a, k) }",
             "<int64[1] s = {2}, int64[1] e = {9223372036854775807}, int64[1] a = {0}, int64[1] k "
             "= {2}> { y = Slice(x, s, e, a, k) }");
}
END_TEST

START_TEST(leaves_ranges_that_do_not_compose) {
    LEAVES(
        9, "(float[N] x) => (float[?] y)",
        "{ a = Slice <starts = [0], ends = [5]> (x) y = Slice <starts = [-2], ends = [5]> (a) }");
    LEAVES(13, "(float[9] x) => (float[3] y)",
           "<int64[1] s = {1}, int64[1] e = {9}, int64[1] a = {0}, int64[1] k = {2}> { t = "
           "Slice(x, s, e, a, k) y = Slice(t, s, e) }");
    LEAVES(13, "(float[9] x) => (float[8] y)",
           "<int64[1] s = {1}, int64[1] e = {9}, int64[1] a = {0}, int64[1] k = {-1}, int64[1] far "
           "= {-99}> { t = Slice(x, s, e) y = Slice(t, k, far, a, k) }");
    LEAVES(13, "(float[9] x, int64[1] e) => (float[?] y)",
           "<int64[1] s = {1}> { t = Slice(x, s, e) y = Slice(t, s, e) }");
}
END_TEST

START_TEST(makes_a_split_of_siblings_in_any_order) {
    REWRITES(9, "(float[N,5] x) => (float[N,2] a, float[N,3] y)",
             "{ b = Slice <starts = [2], ends = [99], axes = [-1]> (x) y = Neg(b) a = Slice "
             "<starts = [0], ends = [2], axes = [1]> (x) }",
             "{ a, b = Split <axis = 1, split = [2, 3]> (x) y = Neg(b) }");
    REWRITES(18, "(float[5] x) => (float[2] a, float[3] b)",
             "<int64[1] s = {0}, int64[1] m = {2}, int64[1] e = {5}> { a = Slice(x, s, m) b = "
             "Slice(x, m, e) }",
             "<int64[2] k = {2, 3}> { a, b = Split <axis = 0> (x, k) }");
}
END_TEST

START_TEST(leaves_siblings_that_do_not_share_out_the_axis) {
#define SIBLINGS(start, end)                                                                       \
    "{ a = Slice <starts = [0], ends = [2]> (x) b = Slice <starts = [" #start "], ends = [" #end   \
    "]> (x) }"
    LEAVES(9, "(float[5] x) => (float[2] a, float[2] b)", SIBLINGS(3, 5));
    LEAVES(9, "(float[5] x) => (float[2] a, float[4] b)", SIBLINGS(1, 5));
    LEAVES(9, "(float[5] x) => (float[2] a, float[2] b)", SIBLINGS(2, 4));
    LEAVES(9, "(float[N] x) => (float[?] a, float[?] b)", SIBLINGS(2, 5));
    LEAVES(9, "(float[4,4] x) => (float[2,4] a, float[4,2] b)",
           "{ a = Slice <starts = [0], ends = [2]> (x) b = Slice <starts = [2], ends = [4], axes = "
           "[1]> (x) }");
}
END_TEST

START_TEST(flattens_concats_on_one_axis) {
    REWRITES(13, "(float[2,1] a, float[2,2] b, float[2,3] c) => (float[2,7] y)",
             "{ t = Concat <axis = -1> (b, c) y = Concat <axis = 1> (a, t, a) }",
             "{ y = Concat <axis = 1> (a, b, c, a) }");
    LEAVES(13, "(float[1,2] a, float[2,2] b) => (float[2,4] y)",
           "{ t = Concat <axis = 0> (a, a) y = Concat <axis = 1> (t, b) }");
    LEAVES(13, "(float[2] a) => (float[4] t, float[6] y)",
           "{ t = Concat <axis = 0> (a, a) y = Concat <axis = 0> (t, a) }");
}
END_TEST

START_TEST(rejoins_only_all_the_parts_in_order) {
    REWRITES(13, "(float[4,2] x) => (float[4,2] y)",
             "{ a, b = Split(x) c = Concat <axis = 0> (a, b) y = Sin(c) }", "{ y = Sin(x) }");
    LEAVES(13, "(float[4,2] x) => (float[4,2] y)",
           "{ a, b = Split(x) y = Concat <axis = 0> (b, a) }");
    LEAVES(13, "(float[4,2] x) => (float[2,4] y)",
           "{ a, b = Split(x) y = Concat <axis = 1> (a, b) }");
    LEAVES(13, "(float[6] x) => (float[4] y)",
           "{ a, b, c = Split(x) y = Concat <axis = 0> (a, b) }");
}
END_TEST

SUITE(merges_slices_of_different_axes, composes_ranges_on_one_axis,
      leaves_ranges_that_do_not_compose, makes_a_split_of_siblings_in_any_order,
      leaves_siblings_that_do_not_share_out_the_axis, flattens_concats_on_one_axis,
      rejoins_only_all_the_parts_in_order)
