#include "cases.h"

#define PASS "ConvertDivToMul"
#define OF(type) "(" #type "[N,2] x) => (" #type "[N,2] y)"

START_TEST(multiplies_by_the_reciprocal) {
    REWRITES(13, OF(float), "<float[2] c = {4, -10}> { y = Div(x, c) }",
             "<float[2] c = {0.25, -0.1}> { y = Mul(x, c) }");
    REWRITES(13, OF(float), "<float c = {4}> { q = Div(x, c) y = Floor(q) }",
             "<float c = {0.25}> { q = Mul(x, c) y = Floor(q) }");
}
END_TEST

START_TEST(leaves_a_quotient_that_is_cut_off) {
    LEAVES(13, OF(float), "<float c = {49}> { q = Div(x, c) y = Floor(q) }");
    LEAVES(13, "(float[2] x) => (int64[2] y)",
           "<float c = {49}> { q = Div(x, c) y = Cast <to = 7> (q) }");
}
END_TEST

START_TEST(leaves_what_has_no_reciprocal) {
    LEAVES(13, OF(int64), "<int64 c = {2}> { y = Div(x, c) }");
    LEAVES(13, OF(float), "<float[2] c = {2, 0}> { y = Div(x, c) }");
    LEAVES(13, OF(float), "<float c = {3e38}> { y = Div(x, c) }");
    LEAVES(13, OF(float), "<float c = {2}> { y = Div(c, x) }");
}
END_TEST

SUITE(multiplies_by_the_reciprocal, leaves_a_quotient_that_is_cut_off,
      leaves_what_has_no_reciprocal)
