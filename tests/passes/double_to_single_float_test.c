#define PASS "DoubleToSingleFloat"
#include "cases.h"

START_TEST(converts_weights_inputs_and_outputs) {
    assert_rewrites(
        PASS,
        AT_OPSET(13) "(double[N] x) => (double[N] y) <double w = {0.1}, double[N] t>"
                     "{ t = Mul(x, w) y = Exp(t) }",
        AT_OPSET(13) "(float[N] x) => (float[N] y) <float w = {0.1}> { t = Mul(x, w) y = Exp(t) }");
}
END_TEST

START_TEST(converts_attributes_behind_a_float_interface) {
    REWRITES(13, "(float[2] x) => (float[2] y)",
             "{ d = Cast<to = 11>(x) c = Constant<value = double {0.1}>() s = Add(d, c)"
             " y = Cast<to = 1>(s) }",
             "{ d = Cast<to = 1>(x) c = Constant<value = float {0.1}>() s = Add(d, c)"
             " y = Cast<to = 1>(s) }");
}
END_TEST

START_TEST(converts_subgraphs) {
    assert_rewrites(PASS,
                    AT_OPSET(13) "(double[2] x, bool c) => (double[2] y) {" BRANCHES(
                        "double[2]", "<double w = {3}> { p = Mul(x, w) }", "{ q = Neg(x) }") "}",
                    AT_OPSET(13) "(float[2] x, bool c) => (float[2] y) {" BRANCHES(
                        "float[2]", "<float w = {3}> { p = Mul(x, w) }", "{ q = Neg(x) }") "}");
}
END_TEST

START_TEST(leaves_other_types) {
    LEAVES(13, "(float16[2] x) => (int64[2] y)",
           "<float16 w = {15360}>"
           "{ t = Add(x, w) y = Cast<to = 7>(t) }");
}
END_TEST

START_TEST(refuses_what_it_cannot_convert) {
    assert_pass_fails(PASS,
                      "<ir_version: 8, opset_import: [\"\" : 13, \"other\" : 1]>"
                      "g (double[2] x) => (float[2] y) { y = other.Op(x) }",
                      "Op node");
    assert_pass_fails(PASS,
                      AT_OPSET(13) "(seq(double[2]) x) => (int64 y)"
                                   "{ y = SequenceLength(x) }",
                      "'x' cannot be converted");
}
END_TEST

SUITE(converts_weights_inputs_and_outputs, converts_attributes_behind_a_float_interface,
      converts_subgraphs, leaves_other_types, refuses_what_it_cannot_convert)
