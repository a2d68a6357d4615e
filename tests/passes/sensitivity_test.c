/* What a model reads of a float, and so which rules may round it. */
#include "rewrite/sensitivity.h"
#include "support.h"

#include <stdio.h>

enum {
    BITS = OC_LAST_BITS,
    TINY = OC_TINY_VALUES,
    SIGN = OC_SIGN_OF_ZERO,
    NANS = OC_NON_FINITE,
};

/* Nodes from x, by way of v, to y. */
static const struct {
    const char *nodes;
    unsigned read_of_v;
} examples[] = {
    {"v = Neg(x) y = Relu(v)", 0},
    {"v = Neg(x) y = Floor(v)", BITS | TINY},
    {"v = Neg(x) t = Transpose(v) s = Add(t, one) y = Ceil(s)", BITS},
    {"v = Neg(x) y = Cast<to=7>(v)", BITS | TINY},
    {"v = Neg(x) y = Cast<to=10>(v)", 0},
    {"v = Neg(x) y = Shape(v)", 0},
    {"v = Neg(x) y = Div(one, v)", BITS | TINY | SIGN},
    {"v = Neg(x) y = Div(v, x)", 0},
    {"v = Neg(x) a = Abs(v) y = Reciprocal(a)", BITS | TINY},
    {"v = Neg(x) y = Pow(v, one)", 0},
    {"v = Neg(x) y = Pow(v, x)", BITS | TINY | SIGN},
    {"v = Neg(x) y = Mul(v, million)", TINY},
    {"v = Neg(x) y = Sin(v)", BITS},
    {"v = Neg(x) y = Cast<to=8>(v)", BITS | TINY | SIGN | NANS},
    {"v = Neg(x) l = ReduceL2(v) y = Div(x, l)", BITS | TINY},
    {"v = Neg(x) y = IsNaN(v)", BITS | NANS},
    {"v = Neg(x) y = QuantizeLinear(v, one)", BITS},
    {"v = Neg(x) y = other.Unknown(v)", BITS | TINY | SIGN},
    /* Runtimes differ behind a product, before or after the value. */
    {"v = MatMul(x, x) y = QuantizeLinear(v, one)", 0},
    {"v = MatMul(x, x) y = Log(v)", TINY},
    {"v = Neg(x) p = MatMul(v, x) y = QuantizeLinear(p, one)", 0},
    {"v = Neg(x) p = MatMul(x, x) s = Add(v, p) y = QuantizeLinear(s, one)", 0},
    {"v = Neg(x) p = MatMul(x, x) s = Concat<axis=0>(v, p) y = QuantizeLinear(s, one)", BITS},
    {"p = MatMul(x, x) f = Floor(p) v = Neg(f) y = QuantizeLinear(v, one)", BITS},
    /* Into subgraphs, out of them, and round a loop. */
    {"v = Neg(x) y = If(c) <then_branch = t () => (p) { p = Round(v) },"
     " else_branch = e () => (q) { q = Identity(x) }>",
     BITS | TINY},
    {"v = Neg(x) r = If(c) <then_branch = t () => (p) { p = Neg(v) },"
     " else_branch = e () => (q) { q = Identity(x) }> y = Log(r)",
     BITS | TINY},
    {"v = Neg(x) r, y = Loop(n, c, x) <body = b (i, go, s) => (go, t, f) {"
     " f = Floor(s) t = Neg(v) }>",
     BITS | TINY},
};

START_TEST(finds_what_is_read) {
    for (size_t i = 0; i < OC_COUNT(examples); i++) {
        char text[1024];
        (void)snprintf(text, sizeof text,
                       "<ir_version: 10, opset_import: [\"\" : 18, \"other\" : 1]> "
                       "g (float[2,2] x, bool c, int64 n) => (y) "
                       "<float one = {1}, float million = {1e6}> { %s }",
                       examples[i].nodes);
        oc_model *model = parse_model(text);
        oc_error error = {0};
        assert_ok(oc_model_infer(model, &error), error);
        oc_arena arena = {0};
        unsigned read = oc_sensitivity_of(oc_sensitivity_new(&arena, model),
                                          oc_graph_find_value(oc_model_graph(model), "v"));
        ck_assert_msg(read == examples[i].read_of_v, "%u in %s", read, examples[i].nodes);
        oc_arena_clear(&arena);
        oc_model_free(model);
    }
}
END_TEST

// clang-format off
START_TEST(follows_the_values_that_a_pass_makes) {
    assert_rewrites("MergeElementwise",
        MODEL(18, g (float[N] x) => (float[N] y, float[N] z) <float a = {3}, float b = {5}> {
            p = Mul(x, a) q = Mul(p, b) y = Mul(q, a)
            r = Mul(x, b) s = Mul(r, a) t = Relu(s) u = Clip(t, a, b) z = Floor(u) }),
        MODEL(18, g (float[N] x) => (float[N] y, float[N] z)
            <float a = {3}, float b = {5}, float k = {45}, float low = {3}, float high = {5}> {
            y = Mul(x, k) r = Mul(x, b) s = Mul(r, a) u = Clip(s, low, high) z = Floor(u) }));
}

START_TEST(takes_back_what_a_rule_built_before_it_declined) {
    assert_leaves_alone("FuseActivations",
        MODEL(18, g (float[N] x) => (float[N] y) <float three = {3}, float zero = {0}, float six = {6}> {
            s = Add(x, three) c = Clip(s, zero, six) h = Div(c, six) y = Floor(h) }));
}
// clang-format on

SUITE(finds_what_is_read, follows_the_values_that_a_pass_makes,
      takes_back_what_a_rule_built_before_it_declined)
