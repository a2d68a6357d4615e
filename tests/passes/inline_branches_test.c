#include "cases.h"

#define PASS "InlineBranches"
#define UNARY "(float[2] x) => (float[2] y)"
#define NEG_OR_ABS BRANCHES("float[2]", "{ p = Neg(x) }", "{ q = Abs(x) }")

START_TEST(takes_the_branch_that_the_condition_names) {
    REWRITES(13, UNARY, "<bool c = {1}> {" NEG_OR_ABS "}", "{ y = Neg(x) }");
    REWRITES(13, UNARY, "<bool[1] c = {0}> {" NEG_OR_ABS "}", "{ y = Abs(x) }");
}
END_TEST

START_TEST(leaves_a_condition_that_can_be_fed) {
    LEAVES(13, "(float[2] x, bool c) => (float[2] y)", "{" NEG_OR_ABS "}");
    LEAVES(13, "(float[2] x, bool c) => (float[2] y)", "<bool c = {1}> {" NEG_OR_ABS "}");
}
END_TEST

START_TEST(moves_initializers_out_under_names_that_are_free) {
    REWRITES(13, "(float[2] x) => (float[2] z)",
             "<bool c = {1}> {" BRANCHES("float[2]", "<float k = {3}> { t = Mul(x, k) p = Neg(t) }",
                                         "{ q = Abs(x) }") "k = Sin(y) t = Cos(k) z = Add(t, y) }",
             "<float w = {3}> { a = Mul(x, w) y = Neg(a) k = Sin(y) t = Cos(k) z = Add(t, y) }");
}
END_TEST

START_TEST(takes_a_branch_that_gives_a_constant) {
    REWRITES(13, "(float[2] x) => (float[2] z)",
             "<bool c = {1}> {" BRANCHES("float[2]", "<float[2] p = {1, 2}> {}",
                                         "{ q = Abs(x) }") "z = Add(x, y) }",
             "<float[2] w = {1, 2}> { z = Add(x, w) }");
}
END_TEST

START_TEST(gives_each_output_its_name) {
    REWRITES(13, "(float[2] x) => (float[2] y, float[2] z)",
             "<bool c = {1}> { y, z = If(c) <then_branch = yes () => (float[2] p, float[2] r) { r "
             "= Neg(x) p = Sin(r) }, else_branch = no () => (float[2] q, float[2] s) { q = Abs(x) "
             "s = Cos(x) }> }",
             "{ z = Neg(x) y = Sin(z) }");
}
END_TEST

START_TEST(goes_through_nested_branches) {
    REWRITES(13, UNARY,
             "<bool c = {0}> { y = If(c) <then_branch = a () => (float[2] t) { t = Sin(x) }, "
             "else_branch = b () => (float[2] e) { e = If(c) <then_branch = yes () => (float[2] p) "
             "{ p = Neg(x) }, else_branch = no () => (float[2] q) { q = Abs(x) }> }> }",
             "{ y = Abs(x) }");
}
END_TEST

START_TEST(takes_the_only_branch_whose_rank_later_nodes_accept) {
#define SQUEEZE_IF_1                                                                               \
    " n = Size(x) c = Equal(n, one) y = If(c) <then_branch = yes () => (float[1] p) { p = "        \
    "Squeeze <axes = [1]> (x) }, else_branch = no () => (float[1,N] q) { q = Identity(x) }> "
    REWRITES(11, "(float[1,N] x, float[2] w) => (float[3] z)",
             "<int64 one = {1}> {" SQUEEZE_IF_1 "z = Concat <axis = 0> (y, w) }",
             "{ y = Squeeze <axes = [1]> (x) z = Concat <axis = 0> (y, w) }");
    LEAVES(11, "(float[1,N] x) => (int64[?] z)",
           "<int64 one = {1}> {" SQUEEZE_IF_1 "z = Shape(y) }");
}
END_TEST

SUITE(takes_the_branch_that_the_condition_names, leaves_a_condition_that_can_be_fed,
      moves_initializers_out_under_names_that_are_free, takes_a_branch_that_gives_a_constant,
      gives_each_output_its_name, goes_through_nested_branches,
      takes_the_only_branch_whose_rank_later_nodes_accept)
