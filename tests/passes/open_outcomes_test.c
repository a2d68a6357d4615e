/* FoldConstants leaves what ONNX leaves open, and folds its nearest neighbour that is defined. */
#include "support.h"

#include <stdio.h>

typedef struct {
    const char *result, *nodes;
    const char *open, *defined; /* initializers */
} outcome;

static const outcome outcomes[] = {
    {"int64[1]", "y = Cast<to=7>(a)", "float[1] a = {inf}", "float[1] a = {1e18}"},
    {"int64[1]", "y = Cast<to=7>(a)", "float[1] a = {nan}", "float[1] a = {-2.5}"},
    {"int8[1]", "y = Cast<to=3>(a)", "float[1] a = {128}", "float[1] a = {127.9}"},
    {"int8[1]", "y = Cast<to=3>(a)", "float[1] a = {-129}", "float[1] a = {-128.9}"},
    {"uint8[1]", "y = Cast<to=2>(a)", "float[1] a = {-1}", "float[1] a = {-0.9}"},
    {"string[1]", "y = Cast<to=8>(a)", "float[1] a = {0.1}", "int32[1] a = {1}"},
    {"float[2]", "y = Max(a, a)", "float[2] a = {nan, 1}", "float[2] a = {inf, 1}"},
    {"int64[1]", "y = ArgMin(a)", "float[2] a = {1, nan}", "float[2] a = {1, 1}"},
    {"int32[1]", "y = ReduceMax(a)", "int32[0] a = {}", "int32[1] a = {2}"},
    {"uint8[1]", "y = BitShift<direction=\"LEFT\">(a, a)", "uint8[1] a = {8}", "uint8[1] a = {7}"},
    {"int32[1]", "y = Pow(a, a)", "int32[1] a = {10}", "int32[1] a = {9}"},
    {"int32[1]", "y = Pow(a, a)", "int32[1] a = {-2}", "int32[1] a = {0}"},
    /* These are bits: 256 and 255, then 2^-8 and 2^-7. */
    {"float16[1]", "y = Mul(a, a)", "float16[1] a = {23552}", "float16[1] a = {23544}"},
    {"float16[1]", "y = Mul(a, a)", "float16[1] a = {7168}", "float16[1] a = {8192}"},
};

static size_t nodes_after_folding(const outcome *o, const char *initializers) {
    char text[512];
    (void)snprintf(text, sizeof text,
                   MODEL(18, g) "() => (%s y) <%s> { %s }", o->result, initializers, o->nodes);
    oc_model *model = transform("FoldConstants", text);
    size_t count = oc_model_node_count(model);
    oc_model_free(model);
    return count;
}

START_TEST(folds_only_what_is_defined) {
    for (const outcome *o = outcomes; o < outcomes + OC_COUNT(outcomes); o++) {
        ck_assert_msg(nodes_after_folding(o, o->open) == 1, "%s of %s", o->nodes, o->open);
        ck_assert_msg(nodes_after_folding(o, o->defined) == 0, "%s of %s", o->nodes, o->defined);
    }
}
END_TEST

START_TEST(leaves_a_loop_that_meets_an_open_outcome) {
    // clang-format off
    assert_leaves_alone("FoldConstants", MODEL(18, g () => (int64[2] y)
        <int64 n = {2}, bool go = {1}, float a = {1e18}> {
        last, y = Loop(n, go, a) <body = b (int64 i, bool c, float s) => (bool c, float t, int64 k) {
            t = Mul(s, s) k = Cast<to=7>(s) }> }));
    // clang-format on
}
END_TEST

SUITE(folds_only_what_is_defined, leaves_a_loop_that_meets_an_open_outcome)
