/* The executor's limits on memory and work. */
#include "support.h"

#include <stdio.h>

enum { KIB = 1 << 10, MIB = 1 << 20, UNSET = -1 };

/* Runs a model with no inputs and one output, twice, so that nothing may stay on the account. */
static oc_error run_within(const char *text, int64_t memory, int64_t work) {
    oc_model *model = parse_model(text);
    oc_executor *executor = oc_executor_new(model);
    oc_executor_set_memory_limit(executor, memory);
    oc_executor_set_work_budget(executor, work);
    oc_error error = {OC_OK};
    oc_datum *output = NULL;
    for (int run = 0; run < 2 && oc_execute(executor, NULL, &output, &error); run++)
        oc_datum_release(output);
    oc_executor_free(executor);
    oc_model_free(model);
    return error;
}

static void assert_refused(oc_error error, const char *limit) {
    ck_assert_int_eq(error.status, OC_ERROR_LIMIT);
    assert_contains(error.message, limit);
}

static void assert_needs_memory(const char *text, int64_t too_little, int64_t enough) {
    assert_refused(run_within(text, too_little, UNSET), "memory limit");
    oc_error error = run_within(text, enough, UNSET);
    assert_ok(error.status == OC_OK, error);
}

// clang-format off
START_TEST(only_live_tensors_count) {
    assert_needs_memory(MODEL(17, g () => (float y) <int64[1] mib = {262144}> {
        a = ConstantOfShape(mib)  b = Sum(a)  c = Sum(b)  d = Sum(c)  y = ReduceMax<keepdims = 0>(d)
    }), 2 * MIB - KIB, 7 * MIB / 2);
    /* These work in place. */
    assert_needs_memory(MODEL(17, g () => (float y) <int64[1] mib = {262144}> {
        a = ConstantOfShape(mib)  b = Neg(a)  c = Neg(b)  d = Neg(c)  y = ReduceMax<keepdims = 0>(d)
    }), MIB - KIB, 3 * MIB / 2);
    assert_needs_memory(MODEL(17, g () => (float[N] y) <int64[1] mib = {262144}> {
        a = ConstantOfShape(mib)  b = Neg(a)  c = Neg(b)  d = Neg(c)  y = Sum(a, b, c, d)
    }), 4 * MIB, 8 * MIB);
}
END_TEST

START_TEST(what_a_loop_collects_counts) {
    assert_needs_memory(MODEL(17, g () => (float[N, M] y) <int64 n = {64}, int64[1] size = {4096}> {
        y = Loop(n, "") <body = b (int64 i, bool go) => (bool on, float[M] part) {
            on = Identity(go)  part = ConstantOfShape(size) }>
    }), 3 * MIB / 2, 3 * MIB);
    assert_needs_memory(MODEL(17, g () => (int64 y) <int64 n = {64}, int64[1] size = {4096}> {
        none = SequenceEmpty()
        all = Loop(n, , none) <body = b (int64 i, bool go, seq(float[M]) s)
                                     => (bool on, seq(float[M]) longer) {
            on = Identity(go)  part = ConstantOfShape(size)  longer = SequenceInsert(s, part) }>
        y = SequenceLength(all)
    }), MIB, 2 * MIB);
}
END_TEST

START_TEST(the_text_of_strings_counts) {
    assert_needs_memory(MODEL(17, g () => (string[N] y) <int64[1] n = {16384},
        string[1] s = {"0123456789012345678901234567890123456789012345678901234567890123"}> {
        y = Tile(s, n)
    }), MIB, 2 * MIB);
}
END_TEST

START_TEST(an_output_outlives_its_executor) {
    oc_model *model = parse_model(MODEL(17, g () => (float[2] y) <float[2] w = {1, 2}> { y = Neg(w) }));
    oc_executor *executor = oc_executor_new(model);
    oc_error error;
    oc_datum *y = NULL;
    assert_ok(oc_execute(executor, NULL, &y, &error), error);
    oc_executor_free(executor);
    oc_model_free(model);
    ck_assert(oc_tensor_real(oc_datum_tensor(y), 1) == -2);
    oc_datum_release(y);
}
END_TEST

/* Each reads tensors of ones of a few MB, and would take far more steps than they have elements. */
static const struct {
    const char *a, *b, *node;
} costly[] = {
    {"[2] s = {1024, 1024}", "[2] t = {1024, 1024}", "MatMul(a, b)"},
    {"[2] s = {1024, 1024}", "[2] t = {1024, 1024}", "Gemm<transA = 1>(a, b)"},
    {"[2] s = {1024, 1024}", "[2] t = {1024, 1024}", "Einsum<equation = \"ij,jk\">(a, b)"},
    {"[2] s = {1024, 1024}", "[0] t = {}", "Det(a)"},
    {"[3] s = {1, 1, 65536}", "[3] t = {1, 1, 32768}", "Conv(a, b)"},
    {"[3] s = {1, 1, 65536}", "[3] t = {1, 1, 32768}", "ConvTranspose(a, b)"},
    {"[3] s = {1, 1, 65536}", "[0] t = {}", "MaxPool<kernel_shape = [32768]>(a)"},
    {"[3] s = {1, 1, 65536}", "[0] t = {}", "AveragePool<kernel_shape = [32768]>(a)"},
    {"[4] s = {1, 65536, 1, 1}", "[0] t = {}", "LRN<size = 65535>(a)"},
    {"[3] s = {1024, 1, 512}", "[3] t = {1, 512, 512}", "RNN<hidden_size = 512>(a, b, b)"},
    {"[4] s = {1, 1, 16384, 1}", "[0] t = {}", "Attention(a, a, a)"},
    {"[2] s = {1, 1048576}", "[0] t = {}", "Unique(a)"},
    {"[4] s = {1, 64, 1, 1}", "[2] t = {1, 4}", "RoiAlign<sampling_ratio = 4096>(a, b, zero)"},
    {"[3] s = {1, 16384, 4}", "[3] t = {1, 1, 16384}", "NonMaxSuppression(a, b, many)"},
};

START_TEST(costly_nodes_are_refused) {
    for (size_t i = 0; i < OC_COUNT(costly); i++) {
        char text[1024];
        snprintf(text, sizeof text, MODEL(23,
            g () => (y) <int64%s, int64%s, int64[1] zero = {0}, int64 many = {99999}> {
                a = ConstantOfShape <value = float[1] {1}> (s)
                b = ConstantOfShape <value = float[1] {1}> (t)
                y = %s
            }), costly[i].a, costly[i].b, costly[i].node);
        oc_error error = run_within(text, UNSET, 20000000);
        ck_assert_msg(error.status == OC_ERROR_LIMIT, "%s: %s", costly[i].node, error.message);
        assert_contains(error.message, "work budget");
    }
}
END_TEST

START_TEST(picking_from_a_large_tensor_is_cheap) {
    oc_error error = run_within(MODEL(17, g () => (float[N] y) <int64 n = {1000}, int64[1] size = {1000000}> {
        table = ConstantOfShape(size)
        y = Loop(n, "") <body = b (int64 i, bool go) => (bool on, float item) {
            on = Identity(go)  same = Identity(table)  item = Gather(same, i) }>
    }), UNSET, 20000000);
    assert_ok(error.status == OC_OK, error);
}
END_TEST

START_TEST(the_work_of_a_loop_adds_up) {
    assert_refused(run_within(MODEL(17, g () => (float[N] y) <int64 n = {1000}, int64[1] size = {65536}> {
        x = ConstantOfShape(size)
        y = Loop(n, , x) <body = b (int64 i, bool go, float[N] v) => (bool on, float[N] u) {
            on = Identity(go)  u = Neg(v) }>
    }), UNSET, 20000000), "work budget");
}
END_TEST

START_TEST(a_loop_that_may_stop_is_tried_and_one_that_cannot_is_not) {
    oc_error error = run_within(MODEL(17, g () => (int64[N] y) <int64 n = {9000000000}, int64 last = {3}, bool yes = {1}> {
        y = Loop(n, yes) <body = b (int64 i, bool go) => (bool on, int64 item) {
            on = Less(i, last)  item = Identity(i) }>
    }), UNSET, 100000);
    assert_ok(error.status == OC_OK, error);
    assert_refused(run_within(MODEL(17, g () => (int64[N] y) <int64 n = {9000000000}, bool yes = {1}> {
        y = Loop(n, yes) <body = b (int64 i, bool go) => (bool on, int64 item) {
            on = Identity(go)  item = Identity(i) }>
    }), UNSET, 100000), "loop budget");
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
// clang-format on

SUITE(only_live_tensors_count, what_a_loop_collects_counts, the_text_of_strings_counts,
      an_output_outlives_its_executor, costly_nodes_are_refused,
      picking_from_a_large_tensor_is_cheap, the_work_of_a_loop_adds_up,
      a_loop_that_may_stop_is_tried_and_one_that_cannot_is_not, endless_loop_is_an_error)
