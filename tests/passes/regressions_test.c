/* Small models on which a pass was once wrong. */
#include "support.h"

START_TEST(makes_no_identity_of_a_sequence) {
    const char *outputs = MODEL(13, g (float[2] x) => (seq(float[2]) a, seq(float[2]) b) {
        a = SequenceConstruct(x) b = SequenceConstruct(x) });
    const char *branch =
        MODEL(13, g (float[2] x, bool c) => (seq(float[2]) a, seq(float[2]) b) {
        a = SequenceConstruct(x)
        b = If(c) <then_branch = t () => (seq(float[2]) u) { u = SequenceConstruct(x) },
                   else_branch = e () => (seq(float[2]) v) { v = SequenceConstruct(x, x) }> });
    assert_leaves_alone("MergeDuplicates", outputs);
    assert_leaves_alone("MergeDuplicates", branch);
}
END_TEST

START_TEST(keeps_a_stated_infinite_bound) {
    const char *model = MODEL(13, g (float[2] x) => (float[2] y) <float l = {1}, float h = {inf}> {
        r = Relu(x) y = Clip(r, l, h) });
    const char *merged = MODEL(13, g (float[2] x) => (float[2] y) <float l = {1}, float h = {inf}> {
        y = Clip(x, l, h) });
    assert_rewrites("MergeElementwise", model, merged);
}
END_TEST

START_TEST(keeps_a_shift_that_rounds) {
    const char *model =
        MODEL(13, g (float[N,1] x) => (float[N,1] y)
        <float[1,1] w = {2}, float[1] b = {12582912}> { t = Gemm(x, w, b) y = Sub(t, b) });
    assert_leaves_alone("FuseAffine", model);
}
END_TEST

START_TEST(makes_no_bias_that_overflows) {
    const char *model =
        MODEL(13, g (float[N,1] x) => (float[N,1] y)
        <float[1,1] w = {2}, float[1] b = {2e38}> { t = Gemm(x, w, b) y = Add(t, b) });
    assert_leaves_alone("FuseAffine", model);
}
END_TEST

START_TEST(moves_no_written_zero_to_another_size) {
    const char *model = MODEL(13, g (float[0,N,T] x, int64[3] s) => (float[?,?,?] y)
        <int64[3] copies = {0, 2, -1}> { t = Reshape(x, s) y = Reshape(t, copies) });
    assert_leaves_alone("MergeReshapes", model);
}
END_TEST

START_TEST(gives_average_pool_no_padding_that_is_miscounted) {
    const char *model = MODEL(19, g (float[1,1,3,3] x) => (float[1,1,3,2] y)
        <int64[8] p = {0, 0, 0, 0, 0, 0, 1, 0}> {
        t = Pad(x, p) y = AveragePool <kernel_shape = [2, 2]> (t) });
    assert_leaves_alone("FusePads", model);
}
END_TEST

SUITE(makes_no_identity_of_a_sequence, keeps_a_stated_infinite_bound, keeps_a_shift_that_rounds,
      makes_no_bias_that_overflows, moves_no_written_zero_to_another_size,
      gives_average_pool_no_padding_that_is_miscounted)
