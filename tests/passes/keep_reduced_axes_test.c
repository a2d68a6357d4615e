#include "support.h"

static const char pass[] = "KeepReducedAxes";

START_TEST(squeezes_only_the_reduced_axes) {
    assert_rewrites(
        pass, MODEL(13, g (float[1,N,3] x) => (float[1,N] y) <int64[1] a = {-1}> { y = ReduceSum <keepdims = 0> (x, a) }),
                                      MODEL(13, g (float[1,N,3] x) => (float[1,N] y) <int64[1] a = {-1}, int64[1] b = {2}> { r = ReduceSum <keepdims = 1> (x, a) y = Squeeze(r, b) }));
    assert_rewrites(pass, MODEL(11, g (float[2,3] x) => (float y) { y = ReduceMax <keepdims = 0> (x) }),
                                        MODEL(11, g (float[2,3] x) => (float y) { r = ReduceMax <keepdims = 1> (x) y = Squeeze <axes = [0, 1]> (r) }));
}
END_TEST

START_TEST(squeezes_nothing_where_nothing_is_reduced) {
    assert_rewrites(
        pass,
        MODEL(13, g (float[1,3] x) => (float[1,3] y) { y = ReduceSum <keepdims = 0, noop_with_empty_axes = 1> (x) }),
                      MODEL(13, g (float[1,3] x) => (float[1,3] y) { y = ReduceSum <keepdims = 1, noop_with_empty_axes = 1> (x) }));
}
END_TEST

START_TEST(leaves_kept_and_unknown_axes) {
    assert_leaves_alone(pass, MODEL(13, g (float[2,3] x) => (float[1,1] y) { y = ReduceSum(x) }));
    assert_leaves_alone(pass,
                        MODEL(13, g (float[2,3] x, int64[1] a) => (float[?] y) { y = ReduceSum <keepdims = 0> (x, a) }));
}
END_TEST

START_TEST(can_keep_to_results_with_a_unit_axis) {
    const char *narrow = "KeepReducedAxes:beside_unit_axes=true";
    assert_leaves_alone(narrow, MODEL(11, g (float[2,1] x) => (float[2] y) { y = ReduceMax <keepdims = 0, axes = [1]> (x) }));
    assert_rewrites(narrow,
                    MODEL(11, g (float[N,3] x) => (float[N] y) { y = ReduceMax <keepdims = 0, axes = [1]> (x) }),
                                  MODEL(11, g (float[N,3] x) => (float[N] y) { r = ReduceMax <keepdims = 1, axes = [1]> (x) y = Squeeze <axes = [1]> (r) }));
}
END_TEST

SUITE(can_keep_to_results_with_a_unit_axis, squeezes_only_the_reduced_axes,
      squeezes_nothing_where_nothing_is_reduced, leaves_kept_and_unknown_axes)
