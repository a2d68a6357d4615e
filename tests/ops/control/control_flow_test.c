#include "support.h"

START_TEST(if_runs_one_branch_with_its_captures) {
    assert_computes(MODEL(13, g () => (float[1] y)
        <bool c = {0}, float[1] x = {2}, int64[1] past = {5}, float[1] want_y = {-2}> {
        y = If(c) <then_branch = t () => (float[1] a) { a = Gather(x, past) },
                   else_branch = e () => (float[1] b) { b = Neg(x) }> }));
}
END_TEST

START_TEST(if_keeps_what_its_branches_agree_on) {
    assert_infers(
        MODEL(13, g (float[N,3] x, bool c) => (float[?,?] y) {
        y = If(c) <then_branch = t () => (float[?,?] a) { a = Concat <axis = 1> (x, x) },
                   else_branch = e () => (float[?,?] b) { b = Neg(x) }> }),
                                                                  "y", "float[N,?]");
}
END_TEST

START_TEST(loop_carries_stacks_and_stops) {
    assert_computes(MODEL(13, g () => (float y, int64[3] seen)
        <int64 n = {9}, bool go = {1}, float x = {1}, float limit = {8}, float want_y = {8},
         int64[3] want_seen = {0, 1, 2}> {
        y, seen = Loop(n, go, x) <body = b (int64 i, bool c, float p) => (bool d, float q, int64 j) {
            q = Add(p, p) d = Less(q, limit) j = Identity(i) }> }));
}
END_TEST

START_TEST(loop_does_not_fix_a_size_that_grows) {
    const char *text = MODEL(13, g (float[1,3] x) => (float[?,?] y, float[?,?,?] rows)
        <int64 n = {4}> {
        y, rows = Loop(n, "", x) <body = b (int64 i, bool c, float[?,?] p)
            => (bool d, float[?,?] q, float[?,?] r) {
            d = Identity(c) q = Concat <axis = 0> (p, x) r = Neg(x) }> });
    assert_infers(text, "y", "float[?,3]");
    assert_infers(text, "rows", "float[4,1,3]");
}
END_TEST

START_TEST(endless_loop_is_an_error) {
    oc_model *model = parse_model(MODEL(13, g () => (float y) <bool go = {1}, float x = {1}> {
        y = Loop("", go, x) <body = b (int64 i, bool c, float p) => (bool d, float q) {
            d = Or(c, c) q = Neg(p) }> }));
    oc_executor *executor = oc_executor_new(model);
    oc_executor_set_loop_budget(executor, 50);
    oc_datum *output = NULL;
    oc_error error;
    ck_assert(!oc_execute(executor, NULL, &output, &error));
    ck_assert_int_eq(error.status, OC_ERROR_LIMIT);
    oc_executor_free(executor);
    oc_model_free(model);
}
END_TEST

START_TEST(scan_follows_axes_and_directions) {
    assert_computes(MODEL(13, g () => (float[1] total, float[1,3] sums)
        <float[1] zero = {0}, float[1,3] x = {1, 2, 3}, float[1] want_total = {6},
         float[1,3] want_sums = {3, 5, 6}> {
        total, sums = Scan(zero, x) <num_scan_inputs = 1, scan_input_axes = [-1],
            scan_input_directions = [1], scan_output_axes = [1],
            body = b (float[1] s, float[1] v) => (float[1] t, float[1] u) {
            t = Add(s, v) u = Identity(t) }> }));
}
END_TEST

START_TEST(first_scan_has_a_batch_and_lengths) {
    assert_computes(MODEL(8, g () => (float[2] total, float[2,2] sums)
        <int64[2] lengths = {2, 1}, float[2] start = {0, 10}, float[2,2] x = {1, 2, 3, 4},
         float[2] want_total = {3, 13}, float[2,2] want_sums = {1, 3, 13, 0}> {
        total, sums = Scan(lengths, start, x) <num_scan_inputs = 1,
            body = b (float s, float v) => (float t, float u) { t = Add(s, v) u = Identity(t) }> }));
}
END_TEST

START_TEST(first_scan_takes_only_integers_for_lengths) {
    assert_run_fails(MODEL(8, g () => (float[1] total)
        <string[1] lengths = {"1"}, float[1] start = {0}, float[1,1] x = {1}> {
        total = Scan(lengths, start, x) <num_scan_inputs = 1,
            body = b (float s, float v) => (float t) { t = Add(s, v) }> }),
                                                          "sequence_lens cannot be of type string");
}
END_TEST

START_TEST(functions_take_attributes_defaults_and_omitted_inputs) {
    assert_computes(TEXT(<ir_version: 10, opset_import: ["" : 17, "local" : 1]>
        g () => (float[2] a, float[2] b)
        <float[2] x = {-4, 4}, float top = {1}, float[2] want_a = {-1, 1}, float[2] want_b = {-2, 4}> {
            a = local.Leak <slope = 0.25> (x, top) b = local.Leak(x) }
        <domain: "local", opset_import: ["" : 17]>
        Leak <slope: float = 0.5> (v, high) => (w) {
            t = LeakyRelu <alpha: float = @slope> (v) w = Clip(t, "", high) }));
}
END_TEST

SUITE(if_runs_one_branch_with_its_captures, if_keeps_what_its_branches_agree_on,
      loop_carries_stacks_and_stops, loop_does_not_fix_a_size_that_grows, endless_loop_is_an_error,
      scan_follows_axes_and_directions, first_scan_has_a_batch_and_lengths,
      first_scan_takes_only_integers_for_lengths,
      functions_take_attributes_defaults_and_omitted_inputs)
