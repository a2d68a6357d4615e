/* Each rewrite is recorded and checked: a wrong rule is named, and a rough rewrite is left out. */
#include "base/text.h"
#include "onnxclean/onnxclean.h"
#include "support.h"

#include <stdlib.h>

static bool to_abs(oc_rewriter *rewriter, oc_node *node) {
    return oc_replace(rewriter, oc_node_output(node, 0),
                      OC_APPLY(rewriter, "Abs", oc_node_input(node, 0)));
}

/* Adds the divisor and takes it off again, which rounds the quotient away if that is large. */
static bool detour(oc_rewriter *rewriter, oc_node *node) {
    if (!oc_may_round(rewriter, oc_node_output(node, 0), OC_LAST_BITS))
        return false;
    oc_value *k = oc_node_input(node, 1);
    oc_value *product =
        OC_APPLY(rewriter, "Mul", oc_node_input(node, 0), OC_APPLY(rewriter, "Reciprocal", k));
    return oc_replace(rewriter, oc_node_output(node, 0),
                      OC_APPLY(rewriter, "Sub", OC_APPLY(rewriter, "Add", product, k), k));
}

static const oc_pass passes[] = {
    {OC_PASS_ABI, "Wrong", "", .rules = (const oc_rule[]){OC_RULE("Neg", to_abs), {0}}},
    {OC_PASS_ABI, "Rough", "", .rules = (const oc_rule[]){{"Div", detour}, {0}}},
};

static void collect(void *context, oc_message_kind kind, const char *text) {
    (void)kind;
    oc_text_format(context, "%s\n", text);
}

static void assert_outcome(const char *model, const char *pass, size_t most_rewrites,
                           oc_verdict verdict, const char *const *parts) {
    oc_error error = {0};
    oc_arena arena = {0};
    oc_text text = {&arena};
    oc_registry *registry = oc_registry_new();
    for (size_t i = 0; i < OC_COUNT(passes); i++)
        assert_ok(oc_registry_add(registry, &passes[i], &error), error);
    oc_pipeline *pipeline = oc_pipeline_new(registry);
    assert_ok(oc_pipeline_add_pass(pipeline, pass, &error), error);
    oc_pipeline_on_message(pipeline, collect, &text);
    oc_pipeline_stop_after(pipeline, most_rewrites);
    oc_model *original = parse_model(model);
    oc_model *result = NULL;
    oc_report *report = oc_pipeline_run(pipeline, original, &result, &error);
    assert_ok(report, error);
    char *summary = oc_report_summary(report);
    oc_text_add(&text, summary);
    ck_assert_msg(oc_report_verdict(report) == verdict, "%s", summary);
    for (; *parts; parts++)
        assert_contains(oc_text_string(&text), *parts);
    free(summary);
    oc_report_free(report);
    oc_model_free(result);
    oc_model_free(original);
    oc_pipeline_free(pipeline);
    oc_registry_free(registry);
    oc_arena_clear(&arena);
}

#define SAYING(...)                                                                                \
    (const char *[]) {                                                                             \
        __VA_ARGS__, NULL                                                                          \
    }

static void assert_wrong_rule_is_named(const char *model) {
    assert_outcome(
        model, "Wrong", SIZE_MAX, OC_MISMATCH,
        SAYING("after pass Wrong, by its rule to_abs, the region up to Neg node of 'n' differs",
               " is float[2,8] {"));
}

// clang-format off
START_TEST(a_wrong_rule_is_named_where_no_output_shows_it) {
    assert_wrong_rule_is_named(MODEL(18,
        g (float[N,8] x) => (float[N,8] y)
        <float k = {1000}> {
            s = Sub(x, k)
            r = Relu(s)
            n = Neg(r)
            y = Add(n, x)
        }));
    assert_wrong_rule_is_named(MODEL(18,
        g (float[N,8] x) => (float[N,8] y)
        <float k = {1e-9}> {
            n = Neg(x)
            m = Mul(n, k)
            y = Add(m, x)
        }));
    assert_wrong_rule_is_named(MODEL(18,
        g (float[N,8] x) => (float[N,8] y)
        <float k = {1e4}> {
            top = ReduceMax <keepdims = 0> (x)
            is_far = Greater(top, k)
            y = If(is_far) <
                then_branch = a () => (float[N,8] n) { n = Neg(x) },
                else_branch = b () => (float[N,8] q) { q = Relu(x) }
            >
        }));
}
END_TEST

START_TEST(a_rewrite_that_rounds_too_much_is_not_made) {
    assert_outcome(MODEL(18,
        g (float[N,8] x) => (float[N,8] y)
        <float small = {1.3}, float large = {1e5}> {
            a = Div(x, small)
            b = Div(x, large)
            y = Add(a, b)
        }),
        "Rough", SIZE_MAX, OC_VERIFIED,
        SAYING("Rough leaves Div node of 'b': the rewrite is not made", "rounds too much",
               "Rough (1)", "1 rewrite checked"));
}
END_TEST

START_TEST(a_scale_of_zero_is_no_ground_for_blame) {
    assert_outcome(MODEL(13,
        g (float[2,5] x, float[5] s, int8[5] z) => (int8[2,5] y) { y = QuantizeLinear(x, s, z) }),
        "DowngradeOpset:to=12", SIZE_MAX, OC_VERIFIED, SAYING("DowngradeOpset ("));
}
END_TEST

START_TEST(a_run_stops_after_the_rewrite_that_is_asked_for) {
    const char *model = MODEL(18,
        g (float[N,8] x) => (float[N,8] y)
        <float k = {1}> {
            a = Mul(x, k)
            b = Div(a, k)
            c = Mul(b, k)
            y = Neg(c)
        });
    assert_outcome(model, "RemoveNoOps", 0, OC_VERIFIED, SAYING("nodes: 4 -> 4"));
    assert_outcome(
        model, "RemoveNoOps", 2, OC_VERIFIED,
        SAYING("stopped after rewrite 2: RemoveNoOps, rule ", " at 'b'", "nodes: 4 -> 2"));
    assert_outcome(model, "RemoveNoOps", 9, OC_VERIFIED,
                   SAYING("nodes: 4 -> 1", "3 rewrites checked"));
}
END_TEST
// clang-format on

SUITE(a_scale_of_zero_is_no_ground_for_blame, a_wrong_rule_is_named_where_no_output_shows_it,
      a_rewrite_that_rounds_too_much_is_not_made, a_run_stops_after_the_rewrite_that_is_asked_for)
