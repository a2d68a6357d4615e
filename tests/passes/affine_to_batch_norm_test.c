#include "cases.h"

#define PASS "AffineToBatchNorm"
#define IMAGE "(float[N,2,3] x) => (float[N,2,3] y)"
#define NORMALIZED(scale, shift)                                                                   \
    "<float[2] s = {" scale "}, float[2] b = {" shift                                              \
    "}, float[2] m = {0, 0}, float[2] v = {1, 1}> { y = BatchNormalization <epsilon = 0.0> (x, "   \
    "s, b, m, v) }"

START_TEST(writes_arithmetic_per_channel_as_a_layer) {
    REWRITES(13, IMAGE, "<float[2,1] k = {2, 3}> { y = Add(x, k) }", NORMALIZED("1, 1", "2, 3"));
    REWRITES(13, IMAGE, "<float[2,1] k = {2, 3}> { y = Sub(k, x) }", NORMALIZED("-1, -1", "2, 3"));
    REWRITES(13, IMAGE, "<float k = {4}> { y = Div(x, k) }", NORMALIZED("0.25, 0.25", "0, 0"));
}
END_TEST

START_TEST(leaves_other_arithmetic) {
    LEAVES(13, IMAGE, "<float[3] k = {2, 3, 4}> { y = Add(x, k) }");
    LEAVES(13, IMAGE, "<float k = {4}> { y = Div(k, x) }");
    LEAVES(13, IMAGE, "<float k = {3e38}> { y = Div(x, k) }");
    LEAVES(13, "(float[N,2] x) => (float[N,2] y)", "<float k = {4}> { y = Mul(x, k) }");
    LEAVES(13, "(int32[N,2,3] x) => (int32[N,2,3] y)", "<int32 k = {4}> { y = Div(x, k) }");
}
END_TEST

START_TEST(keeps_to_the_results_of_the_listed_operators) {
    assert_leaves_alone(PASS ":after=Conv",
                        AT_OPSET(13) IMAGE "<float k = {4}> { r = Relu(x) y = Mul(r, k) }");
}
END_TEST

SUITE(writes_arithmetic_per_channel_as_a_layer, leaves_other_arithmetic,
      keeps_to_the_results_of_the_listed_operators)
