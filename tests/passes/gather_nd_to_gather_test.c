#include "support.h"

static const char pass[] = "GatherNdToGather";

START_TEST(flattens_the_indexed_axes) {
    assert_rewrites(
        pass,
        MODEL(13, g (float[2,3,4] x) => (float[2,4] y) <int64[2,2] i = {0, 1, 1, -1}> {
        y = GatherND(x, i) }),
                                                   MODEL(13, g (float[2,3,4] x) => (float[2,4] y)
        <int64[2] s = {6, 4}, int64[2] i = {1, 5}> { r = Reshape(x, s) y = Gather(r, i) }));
}
END_TEST

START_TEST(leaves_what_has_no_fixed_positions) {
    assert_leaves_alone(
        pass,
        MODEL(13, g (float[2,N] x) => (float[1] y) <int64[1,2] i = {1, 0}> {
        y = GatherND(x, i) }));
    assert_leaves_alone(
        pass, MODEL(13, g (float[2,3] x, int64[1,2] i) => (float[1] y) {
        y = GatherND(x, i) }));
    assert_leaves_alone(
        pass, MODEL(13, g (float[2,3] x) => (float[2] y) <int64[2,1] i = {1, 0}> {
        y = GatherND <batch_dims = 1> (x, i) }));
}
END_TEST

SUITE(flattens_the_indexed_axes, leaves_what_has_no_fixed_positions)
