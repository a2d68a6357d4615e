/* The simplify pipeline as a whole: passes that feed each other, skipping, keeping and reasons. */
#include "shipped.h"

static const char layer[] =
    AT_OPSET(13) "(float[N,2] x) => (float[N,2] y)"
                 "<float[2,2] w = {1, 2, 3, 4}, float[2] b = {5, 6}, float k = {2}> {"
                 "[product] p = MatMul(x, w) [bias] s = Add(p, b) y = Mul(s, k) }";

static void assert_simplifies(const char *text, const char *operators) {
    assert_operators(clean_with(shipped_pipeline("simplify"), text), operators);
}

static void assert_keeping(const char *name, const char *text, const char *operators) {
    oc_pipeline *pipeline = shipped_pipeline("simplify");
    oc_pipeline_keep(pipeline, name);
    assert_operators(clean_with(pipeline, text), operators);
}

static void assert_skipping(const char *pass, const char *text, const char *operators) {
    oc_error error = {0};
    oc_pipeline *pipeline = shipped_pipeline("simplify");
    assert_ok(oc_pipeline_skip(pipeline, pass, &error), error);
    assert_operators(clean_with(pipeline, text), operators);
}

START_TEST(one_pass_builds_on_another) {
    assert_simplifies(layer, "Gemm");
    assert_simplifies(AT_OPSET(17) "(float[N,2] x) => (float[N,2] y)"
                                   "<float e = {0.25}, float[2] g = {2, 3}, float[2] b = {4, 5}> {"
                                   "m = ReduceMean <axes = [1]> (x) d = Sub(x, m) again = Sub(x, m)"
                                   "p = Mul(d, again) v = ReduceMean <axes = [1]> (p) s = Add(v, e)"
                                   "r = Sqrt(s) n = Div(d, r) t = Mul(n, g) y = Add(t, b) }",
                      "LayerNormalization");
}
END_TEST

START_TEST(keeps_the_opset_from_7_on) {
    const char *texts[] = {AT_OPSET(6) "(float[2] x) => (float[2] y) { y = Relu(x) }",
                           AT_OPSET(9) "(float[2] x) => (float[2] y) { y = Relu(x) }"};
    const int64_t opsets[] = {7, 9};
    for (size_t i = 0; i < OC_COUNT(texts); i++) {
        oc_model *result = clean_with(shipped_pipeline("simplify"), texts[i]);
        ck_assert_int_eq(oc_node_opset(oc_model_first_node(result)), opsets[i]);
        oc_model_free(result);
    }
}
END_TEST

START_TEST(skips_a_pass_and_runs_the_others) {
    assert_skipping("FuseAffine", layer, "Gemm Mul");
    assert_skipping("FuseGemm", layer, "MatMul Add Mul");
    assert_skipping("MergeDuplicates",
                    AT_OPSET(13) "(float[2] x) => (float[2] y) {"
                                 "a = Sin(x) b = Sin(x) i = Identity(b) y = Add(a, i) }",
                    "Sin Sin Add");
}
END_TEST

START_TEST(keeps_a_node_by_its_name_or_its_outputs) {
    assert_keeping("product", layer, "MatMul Add Mul");
    assert_keeping("bias", layer, "MatMul Add Mul");
    assert_keeping("y", layer, "Gemm Mul");
}
END_TEST

/* Each makes `t`, which one pass removes unless it is kept. */
#define ON(shape) AT_OPSET(11) "(float[" shape "] x) => (float[" shape "] y)"
static const struct {
    const char *text, *plain, *keeping;
} patterns[] = {
    {ON("2") "{ t = Identity(x) y = Sin(t) }", "Sin", "Identity Sin"},
    {ON("2") "{ t = Cos(x) y = Sin(x) }", "Sin", "Cos Sin"},
    {ON("2") "<float k = {2}> { t = Neg(k) y = Mul(x, t) }", "Mul", "Neg Mul"},
    {ON("2") "<float k = {1}> { t = Mul(x, k) y = Sin(t) }", "Sin", "Mul Sin"},
    {ON("2") "{ s = Sin(x) t = Sin(x) y = Add(s, t) }", "Sin Add", "Sin Sin Add"},
    {ON("2,3") "{ t = Transpose(x) u = Transpose(t) y = Sin(u) }", "Sin",
     "Transpose Transpose Sin"},
    {ON("2,3") "{ s = Transpose(x) t = Sin(s) y = Transpose(t) }", "Sin",
     "Transpose Sin Transpose"},
    {ON("2") "{ t = Unsqueeze <axes = [0]> (x) u = Squeeze(t) y = Sin(u) }", "Sin",
     "Unsqueeze Squeeze Sin"},
    {ON("2") "{ s, t = Split(x) u = Concat <axis = 0> (s, t) y = Sin(u) }", "Sin",
     "Split Concat Sin"},
    {ON("2") "<float k = {6}> { t = Relu(x) y = Clip(t, \"\", k) }", "Clip", "Relu Clip"},
    {ON("2") "<float k = {1}> { n = Neg(x) t = Exp(n) s = Add(t, k) y = Div(k, s) }", "Sigmoid",
     "Neg Exp Add Div"},
    {ON("1,1,4") "<int64[6] n = {0, 0, 1, 0, 0, 0}, float[1,1,2] w = {1, 2}> {"
                 "t = Pad(x, n) y = Conv(t, w) }",
     "Conv", "Pad Conv"},
    {ON("1,1,4") "<float[1,1,1] w = {2}> { t = Conv(x, w) y = Neg(t) }", "Conv", "Conv Neg"},
    {ON("2") "<bool c = {1}> { t = If(c) <then_branch = a () => (float[2] p) { p = Neg(x) },"
             "else_branch = b () => (float[2] q) { q = Abs(x) }> y = Sin(t) }",
     "Neg Sin", "If Neg Abs Sin"},
};

START_TEST(every_pattern_spares_a_kept_node) {
    for (size_t i = 0; i < OC_COUNT(patterns); i++) {
        assert_simplifies(patterns[i].text, patterns[i].plain);
        assert_keeping("t", patterns[i].text, patterns[i].keeping);
    }
}
END_TEST

static void collect_reason(void *reasons, oc_message_kind kind, const char *text) {
    if (kind == OC_MESSAGE_DECLINED)
        oc_text_format(reasons, "%s\n", text);
}

START_TEST(says_which_pass_left_which_node_and_why) {
    oc_arena arena = {0};
    oc_text reasons = {&arena};
    oc_pipeline *pipeline = shipped_pipeline("simplify");
    oc_pipeline_on_message(pipeline, collect_reason, &reasons);
    assert_operators(
        clean_with(pipeline,
                   AT_OPSET(13) "(float[1,3] x, float[3,2] w, float[4,2] b) => (float[4,2] y) {"
                                "t = MatMul(x, w) [widening] y = Add(t, b) }"),
        "MatMul Add");
    const char *text = oc_text_string(&reasons);
    assert_contains(text, "FuseGemm leaves ");
    assert_contains(text, "widening");
    assert_contains(text, ": the addend may enlarge the product\n");
    oc_arena_clear(&arena);
}
END_TEST

SUITE(one_pass_builds_on_another, keeps_the_opset_from_7_on, skips_a_pass_and_runs_the_others,
      keeps_a_node_by_its_name_or_its_outputs, every_pattern_spares_a_kept_node,
      says_which_pass_left_which_node_and_why)
