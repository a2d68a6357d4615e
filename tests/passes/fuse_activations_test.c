#include "cases.h"

#define PASS "FuseActivations"
#define UNARY "(float[N,4] x) => (float[N,4] y)"
#define LOGISTIC(addend, last)                                                                     \
    "<float k = {" #addend "}> { n = Neg(x) e = Exp(n) d = Add(k, e) y = " last " }"
#define ERF_GELU(root, last)                                                                       \
    "<float r = {" #root                                                                           \
    "}, float one = {1}, float half = {0.5}> { d = Div(x, r) e = Erf(d) s = Add(e, one) " last     \
    " }"
#define TANH_GELU(cubic)                                                                           \
    "<float three = {3}, float k = {" #cubic                                                       \
    "}, float r = {0.7978845608}, float one = {1}, float half = {0.5}> { p = Pow(x, three) q = "   \
    "Mul(p, k) a = Add(x, q) m = Mul(r, a) t = Tanh(m) s = Add(t, one) h = Mul(x, half) y = "      \
    "Mul(h, s) }"
#define RELU6(high, last)                                                                          \
    "<float three = {3}, float low = {0}, float high = {" #high                                    \
    "}, float six = {6}> { a = Add(x, three) c = Clip(a, low, high) " last " }"
#define SWISH "m = Mul(x, c) y = Div(m, six)"

START_TEST(finds_sigmoid) {
    REWRITES(13, UNARY, LOGISTIC(1, "Div(k, d)"), "{ y = Sigmoid(x) }");
    REWRITES(13, UNARY, LOGISTIC(1, "Reciprocal(d)"), "{ y = Sigmoid(x) }");
    REWRITES(13, UNARY, LOGISTIC(1, "Div(x, d)"), "{ s = Sigmoid(x) y = Mul(x, s) }");
}
END_TEST

START_TEST(leaves_what_is_nearly_sigmoid) {
    LEAVES(13, UNARY, LOGISTIC(1.001, "Reciprocal(d)"));
    LEAVES(13, UNARY, LOGISTIC(1, "Div(d, k)"));
    LEAVES(13, "(float[4] x) => (float[4] e, float[4] y)", LOGISTIC(1, "Reciprocal(d)"));
    LEAVES(13, "(float[4] x) => (float[1,4] y)",
           "<float[1,1] k = {1}> { n = Neg(x) e = Exp(n) d = Add(k, e) y = Reciprocal(d) }");
}
END_TEST

START_TEST(finds_gelu_however_its_product_is_grouped) {
    REWRITES(20, UNARY, ERF_GELU(1.4142135, "m = Mul(x, s) y = Mul(m, half)"), "{ y = Gelu(x) }");
    REWRITES(20, UNARY, ERF_GELU(1.4142135, "m = Mul(half, s) y = Mul(m, x)"), "{ y = Gelu(x) }");
    REWRITES(20, UNARY, TANH_GELU(0.044715), "{ y = Gelu <approximate = \"tanh\"> (x) }");
}
END_TEST

START_TEST(leaves_what_is_nearly_gelu) {
    LEAVES(20, UNARY, ERF_GELU(1.414, "m = Mul(x, s) y = Mul(m, half)"));
    LEAVES(20, UNARY, ERF_GELU(1.4142135, "m = Mul(x, s) y = Div(m, half)"));
    LEAVES(20, "(float[4] x, float[4] z) => (float[4] y)",
           ERF_GELU(1.4142135, "m = Mul(z, s) y = Mul(m, half)"));
    LEAVES(20, UNARY, TANH_GELU(0.0447));
}
END_TEST

START_TEST(leaves_gelu_before_opset_20) {
    LEAVES(19, UNARY, TANH_GELU(0.044715));
}
END_TEST

START_TEST(finds_hard_swish_and_hard_sigmoid) {
    REWRITES(14, UNARY, RELU6(6, SWISH), "{ y = HardSwish(x) }");
    REWRITES(13, UNARY, RELU6(6, SWISH),
             "{ h = HardSigmoid <alpha = 0.16666667> (x) y = Mul(x, h) }");
    REWRITES(14, UNARY, RELU6(6, "y = Div(c, six)"),
             "{ y = HardSigmoid <alpha = 0.16666667> (x) }");
    REWRITES(14, UNARY, "{ h = HardSigmoid <alpha = 0.16666667> (x) y = Mul(h, x) }",
             "{ y = HardSwish(x) }");
}
END_TEST

START_TEST(leaves_what_is_nearly_hard_swish) {
    LEAVES(14, UNARY, RELU6(5, SWISH));
    LEAVES(14, "(int32[4] x) => (int32[4] y)",
           "<int32 three = {3}, int32 low = {0}, int32 six = {6}> { a = Add(x, three) c = Clip(a, "
           "low, six) y = Div(c, six) }");
    LEAVES(14, UNARY, "{ h = HardSigmoid(x) y = Mul(h, x) }");
    LEAVES(14, UNARY, "{ h = HardSigmoid <alpha = 0.16666667, beta = 0.4> (x) y = Mul(h, x) }");
}
END_TEST

START_TEST(finds_softmax) {
    REWRITES(11, UNARY,
             "{ m = ReduceMax <axes = [1]> (x) d = Sub(x, m) e = Exp(d) s = ReduceSum <axes = "
             "[-1]> (e) y = Div(e, s) }",
             "{ y = Softmax <axis = 1> (x) }");
    REWRITES(13, UNARY, "<int64[1] a = {0}> { e = Exp(x) s = ReduceSum(e, a) y = Div(e, s) }",
             "{ y = Softmax <axis = 0> (x) }");
}
END_TEST

START_TEST(keeps_a_shift_along_another_axis) {
    REWRITES(11, UNARY,
             "{ m = ReduceMax <axes = [0]> (x) d = Sub(x, m) e = Exp(d) s = ReduceSum <axes = [1]> "
             "(e) y = Div(e, s) }",
             "{ m = ReduceMax <axes = [0]> (x) d = Sub(x, m) y = Softmax <axis = 1> (d) }");
}
END_TEST

START_TEST(leaves_what_is_nearly_softmax) {
    LEAVES(11, UNARY, "{ e = Exp(x) s = ReduceSum <axes = [0]> (e) y = Div(e, s) }");
    LEAVES(13, UNARY, "{ e = Exp(x) s = ReduceSum(e) y = Div(e, s) }");
    LEAVES(11, "(float[4,4] x) => (float[4,4] y)",
           "{ e = Exp(x) s = ReduceSum <axes = [1], keepdims = 0> (e) y = Div(e, s) }");
}
END_TEST

SUITE(finds_sigmoid, leaves_what_is_nearly_sigmoid, finds_gelu_however_its_product_is_grouped,
      leaves_what_is_nearly_gelu, leaves_gelu_before_opset_20, finds_hard_swish_and_hard_sigmoid,
      leaves_what_is_nearly_hard_swish, finds_softmax, keeps_a_shift_along_another_axis,
      leaves_what_is_nearly_softmax)
