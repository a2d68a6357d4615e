#include "support.h"

#define GRAPH(size, rest)                                                                          \
    "<ir_version: 10, opset_import: [\"\" : 13]> g (float[" #size ",4] x) => (float[?,?] y)" rest
#define SLICE(size, count, starts, ends, axes, steps)                                              \
    GRAPH(size, "<int64[" #count "] s = {" starts "}, int64[" #count "] e = {" ends "},"           \
                "int64[" #count "] a = {" axes "}, int64[" #count "] k = {" steps "}>"             \
                "{ y = Slice(x, s, e, a, k) }")

static const char pass[] = "NormalizeSlices";
static const char gather[] = "NormalizeSlices:negative_steps=gather";

START_TEST(states_axes_and_steps) {
    assert_rewrites(pass, GRAPH(5, "<int32[1] s = {-2}, int32[1] e = {99}> { y = Slice(x, s, e) }"),
                    SLICE(5, 1, "3", "5", "0", "1"));
    assert_rewrites(
        pass, MODEL(9, g (float[5] x) => (float[4] y) { y = Slice <starts = [-9], ends = [-1]> (x) }),
                                              MODEL(9, g (float[5] x) => (float[4] y) { y = Slice <starts = [0], ends = [4], axes = [0]> (x) }));
}
END_TEST

START_TEST(sorts_the_axes_and_clamps_only_fixed_ones) {
    assert_rewrites(pass, SLICE(N, 2, "-9, -2", "9, 99", "-1, 0", "2, 1"),
                    SLICE(N, 2, "-2, 0", "99, 4", "0, 1", "1, 2"));
    assert_rewrites(pass, SLICE(5, 1, "4", "2", "0", "1"), SLICE(5, 1, "4", "4", "0", "1"));
}
END_TEST

START_TEST(ends_a_backward_range_before_the_first_element) {
    assert_rewrites(pass, SLICE(5, 1, "-1", "-9223372036854775808", "0", "-1"),
                    SLICE(5, 1, "4", "-6", "0", "-1"));
    assert_rewrites(pass, SLICE(5, 1, "3", "0", "0", "-9223372036854775808"),
                    SLICE(5, 1, "3", "4", "0", "1"));
}
END_TEST

START_TEST(gathers_a_backward_range) {
    assert_rewrites(gather, SLICE(5, 1, "-1", "-99", "0", "-2"),
                    GRAPH(5, "<int64[3] i = {4, 2, 0}> { y = Gather <axis = 0> (x, i) }"));
    assert_rewrites(gather, SLICE(5, 2, "1, 3", "3, 1", "0, 1", "1, -1"),
                    GRAPH(5, "<int64[2] i = {3, 2}, int64[1] s = {1}, int64[1] e = {3}, int64[1] a "
                             "= {0}, int64[1] k = {1}>"
                             "{ r = Gather <axis = 1> (x, i) y = Slice(r, s, e, a, k) }"));
}
END_TEST

START_TEST(leaves_what_it_cannot_know) {
    assert_leaves_alone(gather, SLICE(N, 1, "-1", "-99", "0", "-1"));
    assert_leaves_alone(gather, SLICE(5, 1, "3", "9223372036854775807", "0", "-1"));
    assert_leaves_alone(
        pass, MODEL(13, g (float[5] x, int64[1] s) => (float[?] y) { y = Slice(x, s, s) }));
}
END_TEST

START_TEST(takes_one_element_for_a_step_past_the_end) {
    assert_rewrites(
        "NormalizeSlices",
        MODEL(13, g (float[3] x) => (float[1] y) <int64[1] s = {1}, int64[1] e = {9}, int64[1] a = {0}, int64[1] t = {2}> { y = Slice(x, s, e, a, t) }),
                                      MODEL(13, g (float[3] x) => (float[1] y) <int64[1] s = {1}, int64[1] e = {2}, int64[1] a = {0}, int64[1] t = {1}> { y = Slice(x, s, e, a, t) }));
}
END_TEST

SUITE(takes_one_element_for_a_step_past_the_end, states_axes_and_steps,
      sorts_the_axes_and_clamps_only_fixed_ones, ends_a_backward_range_before_the_first_element,
      gathers_a_backward_range, leaves_what_it_cannot_know)
