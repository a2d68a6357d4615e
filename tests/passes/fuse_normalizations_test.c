#include "cases.h"

#define PASS "FuseNormalizations"
#define CUBE "(float[N,2,2] x) => (float[N,2,2] y)"
/* Each makes `y` of `d`, with means along the list of axes that `over` names. */
#define NUMBERS "<float e = {0.25}, float two = {2}"
#define SCALED(square, over)                                                                       \
    " p = " square " v = ReduceMean(p, " over ") s = Add(v, e) r = Sqrt(s) y = Div(d, r) }"
#define CENTRED(axes) NUMBERS ", " axes "> { m = ReduceMean(x, a) d = Sub(x, m)"
#define LAST "int64[1] a = {-1}"

START_TEST(finds_layer_normalization) {
    REWRITES(18, CUBE, CENTRED(LAST) SCALED("Pow(d, two)", "a"),
             "<float[2] w = {1, 1}> { y = LayerNormalization <axis = -1, epsilon = 0.25> (x, w) }");
    REWRITES(18, CUBE, CENTRED("int64[2] a = {2, 1}") SCALED("Pow(d, two)", "a"),
             "<float[2,2] w = {1, 1, 1, 1}> { y = LayerNormalization <axis = -2, epsilon = 0.25> "
             "(x, w) }");
}
END_TEST

START_TEST(finds_rms_normalization) {
    REWRITES(23, "(float[N,2] d) => (float[N,2] y)",
             "<float e = {0.25}," LAST "> {" SCALED("Mul(d, d)", "a"),
             "<float[2] w = {1, 1}> { y = RMSNormalization <axis = -1, epsilon = 0.25> (d, w) }");
    LEAVES(22, "(float[N,2] d) => (float[N,2] y)",
           "<float e = {0.25}," LAST "> {" SCALED("Mul(d, d)", "a"));
}
END_TEST

START_TEST(takes_axes_from_an_attribute_but_not_before_opset_17) {
#define WITH_ATTRIBUTES                                                                            \
    "<float e = {0.25}> { m = ReduceMean <axes = [2]> (x) d = Sub(x, m) p = Mul(d, d) v = "        \
    "ReduceMean <axes = [-1]> (p) s = Add(e, v) r = Sqrt(s) y = Div(d, r) }"
    REWRITES(17, CUBE, WITH_ATTRIBUTES,
             "<float[2] w = {1, 1}> { y = LayerNormalization <axis = -1, epsilon = 0.25> (x, w) }");
    LEAVES(16, CUBE, WITH_ATTRIBUTES);
}
END_TEST

START_TEST(leaves_axes_that_are_inner_unequal_or_open) {
    LEAVES(18, CUBE, CENTRED("int64[1] a = {1}") SCALED("Pow(d, two)", "a"));
    LEAVES(18, CUBE, CENTRED("int64[1] a = {1}, int64[1] b = {2}") SCALED("Pow(d, two)", "b"));
    LEAVES(18, "(float[2,T] x) => (float[2,T] y)", CENTRED(LAST) SCALED("Pow(d, two)", "a"));
}
END_TEST

START_TEST(leaves_what_is_not_the_variance) {
    LEAVES(18, CUBE, CENTRED(LAST) SCALED("Pow(x, two)", "a"));
    LEAVES(18, CUBE, CENTRED(LAST) SCALED("Mul(d, x)", "a"));
    LEAVES(18, CUBE, CENTRED(LAST) SCALED("Pow(d, e)", "a"));
    LEAVES(23, "(float[N,2] d) => (float[N,2] y)",
           "<float e = {0.25}," LAST
           "> { p = Mul(d, d) v = ReduceMean(p, a) r = Sqrt(v) s = Add(r, e) y = Div(d, s) }");
}
END_TEST

START_TEST(leaves_an_epsilon_that_varies_or_broadcasts) {
    LEAVES(23, "(float[2,2] d) => (float[2,2] y)",
           "<float[2,1] e = {1, 2}," LAST "> {" SCALED("Mul(d, d)", "a"));
    LEAVES(23, "(float[2,2] d) => (float[1,2,2] y)",
           "<float[1,1,1] e = {1}," LAST "> {" SCALED("Mul(d, d)", "a"));
}
END_TEST

START_TEST(leaves_a_variance_that_others_read) {
    LEAVES(18, "(float[N,2] x) => (float[N,1] v, float[N,2] y)",
           CENTRED(LAST) SCALED("Pow(d, two)", "a"));
}
END_TEST

SUITE(finds_layer_normalization, finds_rms_normalization,
      takes_axes_from_an_attribute_but_not_before_opset_17,
      leaves_axes_that_are_inner_unequal_or_open, leaves_what_is_not_the_variance,
      leaves_an_epsilon_that_varies_or_broadcasts, leaves_a_variance_that_others_read)
