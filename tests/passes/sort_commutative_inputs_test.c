#define PASS "SortCommutativeInputsInitializerLast"
#include "cases.h"

#define SIGNATURE "(float[2] x, float[2] u) => (float[2] y) <float[2] w = {1, 2}, float v = {3}>"

START_TEST(puts_initializers_last_in_their_order) {
    REWRITES(13, SIGNATURE, "{ t = Mul(w, x) y = Sum(v, t, w, u) }",
             "{ t = Mul(x, w) y = Sum(t, u, v, w) }");
}
END_TEST

START_TEST(leaves_an_order_that_matters) {
    LEAVES(13, SIGNATURE, "{ t = Sub(w, x) y = Div(v, t) }");
    LEAVES(6, "(float[1] x) => (float[2] y) <float[2] w = {1, 2}>",
           "{ y = Add<broadcast = 1>(w, x) }");
}
END_TEST

SUITE(puts_initializers_last_in_their_order, leaves_an_order_that_matters)
