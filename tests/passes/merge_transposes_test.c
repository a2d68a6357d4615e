#include "cases.h"

#define PASS "MergeTransposes"

START_TEST(composes_in_the_right_order) {
    REWRITES(13, "(float[2,3,4] x) => (float[3,4,2] y)",
             "{ t = Transpose <perm = [1, 0, 2]> (x) y = Transpose <perm = [0, 2, 1]> (t) }",
             "{ y = Transpose <perm = [1, 2, 0]> (x) }");
    REWRITES(13, "(float[2,2,2] x) => (float[2,2,2] y)",
             "{ t = Transpose <perm = [1, 2, 0]> (x) y = Transpose <perm = [1, 2, 0]> (t) }",
             "{ y = Transpose <perm = [2, 0, 1]> (x) }");
}
END_TEST

START_TEST(cancels_inverses) {
    REWRITES(13, "(float[N,3,4] x) => (float[N,3,4] y)",
             "{ t = Transpose(x) u = Transpose <perm = [2, 1, 0]> (t) y = Sin(u) }",
             "{ y = Sin(x) }");
    REWRITES(13, "(float[2,3] x) => (float[3,2] t, float[2,3] y)",
             "{ t = Transpose(x) y = Transpose(t) }", "{ t = Transpose(x) y = Identity(x) }");
}
END_TEST

START_TEST(cancels_across_elementwise_nodes) {
    REWRITES(13, "(float[N,3] x, float[N,3] z) => (float[N,3] y)",
             "<float k = {6}> { a = Transpose(x) b = Transpose(z) s = Sub(a, b) r = Clip(s, \"\", "
             "k) y = Transpose(r) }",
             "<float k = {6}> { s = Sub(x, z) y = Clip(s, \"\", k) }");
}
END_TEST

START_TEST(turns_a_constant_with_the_data) {
    REWRITES(13, "(float[2,2] x) => (float[2,2] y)",
             "<float[2] w = {1, 2}> { t = Transpose(x) s = Add(t, w) y = Transpose(s) }",
             "<float[2] w = {1, 2}, int64[1] a = {0}> { u = Unsqueeze(w, a) t = Transpose <perm = "
             "[1, 0]> (u) y = Add(x, t) }");
}
END_TEST

START_TEST(renumbers_the_axis_of_a_concat) {
    REWRITES(13, "(float[2,3,4] x, float[5,3,4] z) => (float[7,3,4] y)",
             "{ a = Transpose <perm = [1, 2, 0]> (x) b = Transpose <perm = [1, 2, 0]> (z) c = "
             "Concat <axis = -1> (a, b) y = Transpose <perm = [2, 0, 1]> (c) }",
             "{ y = Concat <axis = 0> (x, z) }");
}
END_TEST

START_TEST(does_not_cross_a_node_with_an_axis) {
    LEAVES(13, "(float[3,3] x) => (float[3,3] y)",
           "{ t = Transpose(x) s = Softmax(t) y = Transpose(s) }");
}
END_TEST

START_TEST(does_not_cross_a_value_that_others_read) {
    LEAVES(13, "(float[2,3] x) => (float[3,2] r, float[2,3] y)",
           "{ t = Transpose(x) r = Relu(t) y = Transpose(r) }");
}
END_TEST

START_TEST(does_not_cross_a_change_of_rank) {
    LEAVES(13, "(float[3,3] x, float[3] z) => (float[3,3] y)",
           "{ t = Transpose(x) s = Add(t, z) y = Transpose(s) }");
    LEAVES(13, "(float[3,3] x) => (float[3,3,1] y)",
           "<float[1,1,1] k = {2}> { t = Transpose(x) s = Mul(t, k) y = Transpose(s) }");
}
END_TEST

START_TEST(moves_nothing_without_gain) {
    LEAVES(13, "(float[2,3] x, float[2,3] z) => (float[3,2] y)",
           "{ s = Add(x, z) y = Transpose(s) }");
}
END_TEST

SUITE(composes_in_the_right_order, cancels_inverses, cancels_across_elementwise_nodes,
      turns_a_constant_with_the_data, renumbers_the_axis_of_a_concat,
      does_not_cross_a_node_with_an_axis, does_not_cross_a_value_that_others_read,
      does_not_cross_a_change_of_rank, moves_nothing_without_gain)
