#include "support.h"

START_TEST(reshapes_a_constant_for_each_reader) {
    assert_rewrites(
        "AlignRanks:operators=Max",
        MODEL(13, g (float[N,3,2] x) => (float[N,3,2] y) <float[2] c = {0, 1}, float z = {0.5}> { m = Max(x, c, z) y = Add(m, c) }),
                                      MODEL(13, g (float[N,3,2] x) => (float[N,3,2] y) <float[1,1,2] d = {0, 1}, float[1,1,1] z = {0.5}, float[2] c = {0, 1}> { m = Max(x, d, z) y = Add(m, c) }));
}
END_TEST

START_TEST(unsqueezes_other_operands_on_request) {
    const char *model =
        MODEL(11, g (float[N,3,2] x, float[2] b) => (float[N,3,2] y) { y = Sum(x, b) });
    assert_leaves_alone("AlignRanks", model);
    assert_rewrites(
        "AlignRanks:computed=true", model,
        MODEL(11, g (float[N,3,2] x, float[2] b) => (float[N,3,2] y) { u = Unsqueeze <axes = [0, 1]> (b) y = Sum(x, u) }));
}
END_TEST

START_TEST(leaves_other_ways_to_line_up) {
    assert_leaves_alone(
        "AlignRanks",
        MODEL(6, g (float[2,2] x) => (float[2,2] y) <float[2] c = {0, 1}> { y = Add <broadcast = 1, axis = 0> (x, c) }));
    assert_leaves_alone(
        "AlignRanks",
        MODEL(13, g (float[2,2] x) => (float[2] y) <float[2] c = {0, 1}> { y = MatMul(x, c) }));
    assert_leaves_alone("AlignRanks", MODEL(13, g (float[] x) => (float[] y) <float[2] c = {0, 1}> { y = Add(x, c) }));
}
END_TEST

SUITE(reshapes_a_constant_for_each_reader, unsqueezes_other_operands_on_request,
      leaves_other_ways_to_line_up)
