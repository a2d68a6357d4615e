#include "support.h"

START_TEST(takes_sizes_from_an_input_and_skips_unused_parts) {
    assert_rewrites(
        "SplitToSlices",
        MODEL(13, g (float[N,5] x) => (float[N,0] b, float[N,3] c)
        <int64[3] sizes = {2, 0, 3}> { a, b, c = Split <axis = -1> (x, sizes) }),
                                  MODEL(13, g (float[N,5] x) => (float[N,0] b, float[N,3] c)
        <int64[1] s = {2}, int64[1] e = {2}, int64[1] i = {1}, int64[1] t = {2}, int64[1] f = {5},
         int64[1] j = {1}> { b = Slice(x, s, e, i) c = Slice(x, t, f, j) }));
}
END_TEST

START_TEST(uses_attributes_in_old_opsets) {
    assert_rewrites(
        "SplitToSlices",
        MODEL(9, g (float[5] x) => (float[1] a, float[4] b) {
        a, b = Split <split = [1, 4]> (x) }),
                        MODEL(9, g (float[5] x) => (float[1] a, float[4] b) {
        a = Slice <starts = [0], ends = [1], axes = [0]> (x)
        b = Slice <starts = [1], ends = [5], axes = [0]> (x) }));
    assert_leaves_alone("SplitToSlices",
                        MODEL(9, g (float[N] x) => (float[?] a, float[?] b) {
        d = Concat <axis = 0> (x, x) a, b = Split(d) }));
}
END_TEST

static void assert_leaves_no_split(const char *text) {
    oc_model *model = transform("SplitToSlices", text);
    OC_FOR_ALL_NODES(node, model)
        ck_assert(!oc_node_is(node, "Split"));
    oc_model_free(model);
}

START_TEST(makes_the_last_of_uneven_parts_smaller) {
    assert_leaves_no_split(
        MODEL(18, g (float[10] x) => (float[3] a, float[3] b, float[3] c,
        float[1] d) { a, b, c, d = Split <num_outputs = 4> (x) }));
}
END_TEST

START_TEST(computes_bounds_at_run_time) {
    assert_leaves_no_split(MODEL(18, g (float[2,N] x) => (float[2,?] a, float[2,?] b) {
        a, b = Split <axis = -1, num_outputs = 2> (x) }));
    assert_leaves_no_split(
        MODEL(13, g (float[N] x, float[M] z) => (float[?] a, float[?] b,
        float[?] c) { n = Shape(x) m = Shape(z) sizes = Concat <axis = 0> (m, n, n)
        all = Concat <axis = 0> (x, z, x) a, b, c = Split(all, sizes) }));
}
END_TEST

START_TEST(works_in_subgraphs) {
    assert_leaves_no_split(
        MODEL(13, g (float[4] x, bool c) => (float[2] y) {
        y = If(c) <then_branch = t () => (float[2] a) { a, b = Split(x) },
                   else_branch = e () => (float[2] d) { a, d = Split(x) }> }));
}
END_TEST

SUITE(takes_sizes_from_an_input_and_skips_unused_parts, uses_attributes_in_old_opsets,
      makes_the_last_of_uneven_parts_smaller, computes_bounds_at_run_time, works_in_subgraphs)
