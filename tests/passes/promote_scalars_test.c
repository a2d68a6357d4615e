#include "cases.h"

#define PASS "PromoteScalars"

START_TEST(promotes_where_broadcasting_hides_it) {
    REWRITES(8, "(float[4,5] x) => (float[4,5] y)",
             "<float c = {42}> { a = Add(x, c) y = Max(c, a) }",
             "<float[1] c = {42}> { a = Add(x, c) y = Max(c, a) }");
    REWRITES(13, "(bool[N] b) => (float[N] y)",
             "<float p = {1}> { q = Constant<value_float = 2.0>() y = Where(b, p, q) }",
             "<float[1] p = {1}, float[1] q = {2}> { y = Where(b, p, q) }");
    REWRITES(13, "(float[2,2] x) => (float[2,2] y)", "<float c = {3}> { y = Gemm(x, x, c) }",
             "<float[1] c = {3}> { y = Gemm(x, x, c) }");
}

START_TEST(other_readers_keep_the_scalar) {
    REWRITES(13, "(int64[3] x) => (int64 y)", "<int64 c = {1}> { a = Add(x, c) y = Gather(a, c) }",
             "<int64 c = {1}, int64[1] d = {1}> { a = Add(x, d) y = Gather(a, c) }");
}

START_TEST(leaves_what_would_change_a_shape) {
    LEAVES(13, "(float x) => (float y)", "<float c = {1}> { y = Add(x, c) }");
    LEAVES(13, "(float[] x) => (float[] y)", "<float c = {1}> { y = Add(x, c) }");
    LEAVES(13, "(float[2] x) => (float[2] y)", "<float c = {1}> { y = Clip(x, c) }");
}

START_TEST(leaves_inputs_and_legacy_broadcasting) {
    LEAVES(13, "(float[2] x, float c) => (float[2] y)", "<float c = {1}> { y = Add(x, c) }");
    LEAVES(6, "(float[2] x) => (float[2] y)", "<float c = {1}> { y = Add<broadcast = 1>(x, c) }");
}

SUITE(promotes_where_broadcasting_hides_it, other_readers_keep_the_scalar,
      leaves_what_would_change_a_shape, leaves_inputs_and_legacy_broadcasting)
