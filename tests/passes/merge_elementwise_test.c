#include "cases.h"

#define PASS "MergeElementwise"
#define UNARY "(float[N,2] x) => (float[N,2] y)"
#define CASTS(middle, last) "{ a = Cast <to = " #middle "> (x) y = Cast <to = " #last "> (a) }"

START_TEST(skips_a_cast_that_loses_nothing) {
    REWRITES(13, "(float16[2] x) => (double[2] y)", CASTS(1, 11), "{ y = Cast <to = 11> (x) }");
    REWRITES(13, "(uint8[2] x) => (float[2] y)", CASTS(5, 1), "{ y = Cast <to = 1> (x) }");
    REWRITES(13, "(bool[2] x) => (float[2] y)", CASTS(7, 1), "{ y = Cast <to = 1> (x) }");
}
END_TEST

START_TEST(keeps_a_cast_that_loses_range_precision_or_sign) {
    LEAVES(13, "(float[2] x) => (float[2] y)", CASTS(10, 1));
    LEAVES(13, "(float[2] x) => (float[2] y)", CASTS(7, 1));
    LEAVES(13, "(float[2] x) => (float[2] y)", CASTS(9, 1));
    LEAVES(13, "(bfloat16[2] x) => (float[2] y)", CASTS(10, 1));
    LEAVES(13, "(int32[2] x) => (int64[2] y)", CASTS(1, 7));
    LEAVES(13, "(int8[2] x) => (int64[2] y)", CASTS(12, 7));
    LEAVES(13, "(uint8[2] x) => (int64[2] y)", CASTS(3, 7));
}
END_TEST

START_TEST(makes_one_clip) {
    REWRITES(13, UNARY,
             "<float low = {-1}, float high = {6}> { r = Relu(x) y = Clip(r, low, high) }",
             "<float low = {0}, float high = {6}> { y = Clip(x, low, high) }");
    REWRITES(10, UNARY, "{ c = Clip <min = -1.0, max = 6.0> (x) y = Relu(c) }",
             "{ y = Clip <min = 0.0, max = 6.0> (x) }");
}
END_TEST

START_TEST(gives_the_later_bound_where_two_ranges_are_apart) {
    REWRITES(10, UNARY, "{ r = Relu(x) y = Clip <min = -3.0, max = -1.0> (r) }",
             "{ y = Clip <min = -1.0, max = -1.0> (x) }");
}
END_TEST

START_TEST(leaves_bounds_that_are_unknown_or_crossed) {
    LEAVES(13, "(float[2] x, float high) => (float[2] y)",
           "{ r = Relu(x) y = Clip(r, \"\", high) }");
    LEAVES(13, UNARY, "<float low = {2}, float high = {1}> { r = Relu(x) y = Clip(r, low, high) }");
    LEAVES(13, "(float[2] x) => (float[2] r, float[2] y)",
           "<float high = {6}> { r = Relu(x) y = Clip(r, \"\", high) }");
}
END_TEST

START_TEST(combines_constants) {
    REWRITES(13, UNARY, "<float[2] a = {3, 5}, float b = {2}> { t = Mul(a, x) y = Div(t, b) }",
             "<float[2] k = {1.5, 2.5}> { y = Mul(x, k) }");
    REWRITES(13, UNARY, "<float a = {3}, float[2] b = {1, 5}> { t = Add(x, a) y = Sub(t, b) }",
             "<float[2] k = {2, -2}> { y = Add(x, k) }");
    REWRITES(13, "(int64[2] x) => (int64[2] y)",
             "<int64 a = {3}, int64 b = {4}> { t = Mul(x, a) y = Mul(t, b) }",
             "<int64 a = {3}, int64 b = {4}> { k = Mul(a, b) y = Mul(x, k) }");
}
END_TEST

START_TEST(leaves_steps_of_different_kinds) {
    LEAVES(13, UNARY, "<float a = {3}, float b = {2}> { t = Mul(x, a) y = Add(t, b) }");
    LEAVES(13, UNARY, "<float a = {3}, float b = {2}> { t = Sub(a, x) y = Add(t, b) }");
    LEAVES(13, UNARY, "<float a = {3}, float b = {2}> { t = Mul(x, a) y = Div(b, t) }");
    LEAVES(13, "(float[2,2] x) => (float[2,2] y)",
           "<float[2] a = {1, 2}, float[2,1] b = {3, 4}> { t = Mul(x, a) y = Mul(t, b) }");
}
END_TEST

START_TEST(leaves_rounding_that_matters) {
    LEAVES(13, "(int64[2] x) => (int64[2] y)", "<int64 a = {2}> { t = Div(x, a) y = Mul(t, a) }");
    LEAVES(13, UNARY, "<float a = {12582912}> { t = Add(x, a) y = Sub(t, a) }");
    LEAVES(13, UNARY, "<float a = {1}, float b = {1e-12}> { t = Add(x, a) y = Add(t, b) }");
    LEAVES(13, UNARY, "<float a = {1e30}> { t = Mul(x, a) y = Mul(t, a) }");
}
END_TEST

START_TEST(divides_instead_of_multiplying_by_a_reciprocal) {
    REWRITES(13, "(float[2] x, float[2] z) => (float[2] y)", "{ r = Reciprocal(z) y = Mul(r, x) }",
             "{ y = Div(x, z) }");
    REWRITES(13, "(float[2] x, float[2] z) => (float[2] y)",
             "<float k = {1}> { r = Div(k, z) y = Mul(x, r) }", "{ y = Div(x, z) }");
    LEAVES(13, "(int32[2] x, int32[2] z) => (int32[2] y)",
           "<int32 k = {1}> { r = Div(k, z) y = Mul(x, r) }");
    LEAVES(13, "(float[2] x, float[2] z) => (float[1,2] y)",
           "<float[1,1] k = {1}> { r = Div(k, z) y = Mul(x, r) }");
}
END_TEST

SUITE(skips_a_cast_that_loses_nothing, keeps_a_cast_that_loses_range_precision_or_sign,
      makes_one_clip, gives_the_later_bound_where_two_ranges_are_apart,
      leaves_bounds_that_are_unknown_or_crossed, combines_constants,
      leaves_steps_of_different_kinds, leaves_rounding_that_matters,
      divides_instead_of_multiplying_by_a_reciprocal)
