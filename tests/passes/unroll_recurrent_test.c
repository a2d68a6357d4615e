/* When UnrollRecurrent applies. tests/python holds its results against onnxruntime. */
#include "support.h"

/* clang-format off */
static const char *const two_steps =
    MODEL(14, g (float[2, N, 1] x) => (float[1, N, 1] y)
        <float[1, 1, 1] w = {2}, float[1, 1, 1] r = {3}, float[1, 2] b = {4, 5}> {
        "", y = RNN <hidden_size = 1> (x, w, r, b) });

static const char *const one_step =
    MODEL(9, g (float[1, N, 1] x) => (float[1, 1, N, 1] y)
        <float[1, 1, 1] w = {2}, float[1, 1, 1] r = {3}, float[1, 2] b = {4, 5}> {
        y = RNN <hidden_size = 1> (x, w, r, b) });

static const char *const one_step_unrolled =
    MODEL(9, g (float[1, N, 1] x) => (float[1, 1, N, 1] y)
        <int64[2] rows = {-1, 1}, float[1, 1] w = {2}, float[1] wb = {4}, float[1, 1] h = {0},
         float[1, 1] r = {3}, float[1] rb = {5}, int64[4] shape = {1, 1, -1, 1}> {
        first = Reshape(x, rows)
        a = Gemm <transB = 1> (first, w, wb)
        b = Gemm <transB = 1> (h, r, rb)
        sum = Add(a, b)
        state = Tanh(sum)
        y = Reshape(state, shape) });

static const char *const lengths_spread_over_the_batch =
    MODEL(14, g (float[2, N, 1] x, float[1, 3, 1] w) => (float[1, N, 1] y)
        <int64 steps = {2}, int64[1] axis = {1}> {
        shape = Shape(x)
        batch = Gather(shape, axis)
        wide = Expand(steps, batch)
        lengths = Cast <to = 6> (wide)
        "", y = GRU <hidden_size = 1> (x, w, w, , lengths) });

#define LAYER(opset, steps, ...)                                                                   \
    MODEL(opset, g (float[steps, 2, 1] x, float[1, 1, 1] w, int32[2] given) => (float[1, 2, 1] y)  \
        <int32[2] one_empty = {2, 0}> { "", y = RNN <hidden_size = 1> __VA_ARGS__ })

static const char *const left_alone[] = {
    LAYER(14, T, (x, w, w)),
    LAYER(14, 257, (x, w, w)),
    LAYER(14, 2, (x, w, w, , given)),
    LAYER(14, 2, (x, w, w, , one_empty)),
    LAYER(6, 2, (x, w, w)),
    /* The weights are too small, in a branch that may never run. */
    MODEL(14, g (bool c, float[1, 1, 1] x) => (float[1, 1, 1] y) <float[1, 1, 1] w = {1}> {
        y = If(c) <then_branch = t () => (float[1, 1, 1] a) { "", a = LSTM(x, w, w) },
                   else_branch = e () => (float[1, 1, 1] b) { b = Neg(x) }> }),
};
/* clang-format on */

static void assert_unrolls(const char *pass, const char *text) {
    oc_model *result = transform(pass, text);
    OC_FOR_ALL_NODES(node, result)
        ck_assert(!oc_node_is(node, "RNN") && !oc_node_is(node, "GRU"));
    oc_model_free(result);
}

START_TEST(writes_out_a_step) {
    assert_rewrites("UnrollRecurrent", one_step, one_step_unrolled);
}
END_TEST

START_TEST(sees_that_all_sequences_are_complete) {
    assert_unrolls("UnrollRecurrent", lengths_spread_over_the_batch);
}
END_TEST

START_TEST(keeps_to_its_options) {
    assert_unrolls("UnrollRecurrent:max_steps=2", two_steps);
    assert_leaves_alone("UnrollRecurrent:max_steps=1", two_steps);
    assert_unrolls("UnrollRecurrent:operators=RNN", two_steps);
    assert_leaves_alone("UnrollRecurrent:operators=GRU", two_steps);
    assert_pass_fails("UnrollRecurrent:operators=Scan", two_steps, "is not GRU, LSTM or RNN");
}
END_TEST

START_TEST(leaves_layers_whose_steps_are_not_known) {
    for (size_t i = 0; i < OC_COUNT(left_alone); i++)
        assert_leaves_alone("UnrollRecurrent", left_alone[i]);
}
END_TEST

SUITE(writes_out_a_step, sees_that_all_sequences_are_complete, keeps_to_its_options,
      leaves_layers_whose_steps_are_not_known)
