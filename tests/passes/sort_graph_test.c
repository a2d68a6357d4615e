#define PASS "SortGraph"
#include "shipped.h"

START_TEST(orders_by_depth_and_then_by_position) {
    REWRITES(13, "(float x) => (float y) <float w = {2}>",
             "{ a = Relu(x) b = Neg(a) c = Exp(w) d = Abs(c) y = Add(d, b) }",
             "{ a = Relu(x) c = Exp(w) b = Neg(a) d = Abs(c) y = Add(d, b) }");
    LEAVES(13, "(float x) => (float y)", "{ b = Neg(x) a = Abs(x) y = Add(a, b) }");
}
END_TEST

START_TEST(counts_what_a_subgraph_captures_and_sorts_within_it) {
    assert_operators(
        transform(PASS,
                  AT_OPSET(13) "(float x, bool c) => (float y, float z) {"
                               "a = Relu(x) b = Neg(a)" BRANCHES(
                                   "float", "{ s = Sin(b) t = Cos(s) u = Exp(x) p = Add(t, u) }",
                                   "{ q = Abs(x) }") "z = Tanh(a) }"),
        "Relu Neg Tanh If Sin Exp Cos Add Abs");
}
END_TEST

START_TEST(breaks_ties_by_the_order_of_folds) {
    assert_operators(
        transform(PASS ":before_folding=true",
                  AT_OPSET(13) "(float x) => (float y, float z) <float w = {2}>"
                               "{ a = Neg(w) b = Exp(a) y = Mul(x, b) c = Abs(w) z = Add(x, c) }"),
        "Abs Add Neg Exp Mul");
}
END_TEST

START_TEST(lets_no_reader_wait_for_a_known_shape) {
    assert_operators(
        transform(PASS ":before_folding=true",
                  AT_OPSET(13) "(float[2] x) => (float[2] y, float[2] b)"
                               "{ a = Neg(x) b = Exp(a) s = Shape(b) y = Reshape(x, s) }"),
        "Neg Reshape Exp");
}
END_TEST

SUITE(orders_by_depth_and_then_by_position, counts_what_a_subgraph_captures_and_sorts_within_it,
      breaks_ties_by_the_order_of_folds, lets_no_reader_wait_for_a_known_shape)
