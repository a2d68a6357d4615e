#define PASS "BatchNormToAffine"
#include "lowering.h"

#define STATISTICS(variance)                                                                       \
    "<float[2] g = {2, 3}, float[2] b = {1, 0}, float[2] m = {1, 2}, float[2] v = {4, " #variance  \
    "}> "
#define NORMALIZE(x) "BatchNormalization <epsilon = 0.0> (" #x ", g, b, m, v) "
#define AFFINE(shape)                                                                              \
    "<float" shape " s = {1, 6}, float" shape " t = {0, -12}> { p = Mul(x, s) y = Add(p, t) }"
#define MATRIX "(float[N,2] x) => (float[N,2] y)"

START_TEST(scales_and_shifts_each_channel) {
    REWRITES(13, MATRIX, STATISTICS(0.25) "{ y = " NORMALIZE(x) "}", AFFINE("[1,2]"));
    REWRITES(15, "(float[N,2,3,2] x) => (float[N,2,3,2] y)",
             STATISTICS(0.25) "{ y = " NORMALIZE(x) "}", AFFINE("[1,2,1,1]"));
    GIVES(13, "(float[1,3,2] x) => (float[1,3,2] y)" STATISTICS(3) "{ y = " LAST NORMALIZE(x) "}",
          "Mul Add");
}
END_TEST

START_TEST(drops_an_axis_that_was_added_for_it) {
    REWRITES(11, MATRIX,
             STATISTICS(0.25) "{ u = Unsqueeze <axes = [2]> (x) n = " NORMALIZE(
                 u) "y = Squeeze <axes = [2]> (n) }",
             AFFINE("[1,2]"));
    GIVES(11,
          "(float[2,3] x) => (float[2,3] y)" STATISTICS(
              1) "{ u = Unsqueeze <axes = [0]> (x) n = " NORMALIZE(u) "y = Squeeze <axes = [0]> "
                                                                      "(n) }",
          "Unsqueeze Mul Add Squeeze");
}
END_TEST

START_TEST(leaves_what_is_not_affine) {
    LEAVES(13, MATRIX, STATISTICS(0) "{ y = " NORMALIZE(x) "}");
    LEAVES(13, "(float[N,2] x, float[2] v) => (float[N,2] y)",
           "{ y = BatchNormalization(x, v, v, v, v) }");
    LEAVES(15, MATRIX,
           STATISTICS(1) "{ y, p, q = BatchNormalization <training_mode = 1> (x, g, b, m, v) }");
}
END_TEST

SUITE(scales_and_shifts_each_channel, drops_an_axis_that_was_added_for_it,
      leaves_what_is_not_affine)
