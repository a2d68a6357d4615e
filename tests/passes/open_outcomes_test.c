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
    {"int32[1]", "y = ReduceSum(a)", "int32[2] a = {2000000000, 2000000000}",
     "int32[2] a = {2, 2}"},
    {"int32[1]", "y = Cast<to=6>(a)", "string[1] a = {\"1e3\"}", "string[1] a = {\"-13\"}"},
    {"int4[1]", "y = Cast<to=22>(a)", "float[1] a = {1.7}", "float[1] a = {-8}"},
    {"int64[?,?]", "y = NonZero(a)", "float a = {1}", "float[1] a = {1}"},
    /* These are bits: 256 and 255, then 2^-8 and 2^-7. */
    {"float16[1]", "y = Mul(a, a)", "float16[1] a = {23552}", "float16[1] a = {23544}"},
    {"float16[1]", "y = Mul(a, a)", "float16[1] a = {7168}", "float16[1] a = {8192}"},
    /* The same beside an infinity. */
    {"float16[2]", "y = Mul(a, a)", "float16[2] a = {31744, 23552}",
     "float16[2] a = {31744, 23544}"},
};

static size_t nodes_after_folding(const outcome *o, const char *initializers) {
    char text[512];
    (void)snprintf(text, sizeof text,
                   MODEL(21, g) "() => (%s y) <%s> { %s }", o->result, initializers, o->nodes);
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

// clang-format off
START_TEST(leaves_what_onnxruntime_reads_otherwise) {
    assert_leaves_alone("FoldConstants", MODEL(21, g () => (float[1,1,?] y, int64[3] s)
        <float[1,1,5] x = {1, 2, 3, 4, 5}> {
        y = MaxPool<kernel_shape=[2], dilations=[2], auto_pad="SAME_UPPER">(x) s = Shape(y) }));
    assert_leaves_alone("FoldConstants", MODEL(21, g () => (float[1,1,1] y)
        <float[1,1,4] x = {1, 2, 3, 4}, float[1,1,1] w = {1}> {
        y = Conv<strides=[4], auto_pad="SAME_UPPER">(x, w) }));
    assert_leaves_alone("FoldConstants", MODEL(21, g () => (string[1,?] y, int64[1] n)
        <string[1] x = {"a b"}> { y, n = StringSplit(x) }));
}
// clang-format on

START_TEST(leaves_a_loop_that_meets_an_open_outcome) {
    // clang-format off
    assert_leaves_alone("FoldConstants", MODEL(18, g () => (int64[2] y)
        <int64 n = {2}, bool go = {1}, float a = {1e18}> {
        last, y = Loop(n, go, a) <body = b (int64 i, bool c, float s) => (bool c, float t, int64 k) {
            t = Mul(s, s) k = Cast<to=7>(s) }> }));
    // clang-format on
}
END_TEST

SUITE(folds_only_what_is_defined, leaves_what_onnxruntime_reads_otherwise,
      leaves_a_loop_that_meets_an_open_outcome)
