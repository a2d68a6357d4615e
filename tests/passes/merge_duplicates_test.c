#include "cases.h"

#define PASS "MergeDuplicates"
#define UNARY "(float[N,2] x) => (float[N,2] y)"

START_TEST(merges_whole_chains) {
    REWRITES(13, UNARY, "{ a = Sin(x) b = Sin(x) c = Neg(a) d = Neg(b) y = Add(c, d) }",
             "{ a = Sin(x) c = Neg(a) y = Add(c, c) }");
}
END_TEST

START_TEST(merges_equal_constants_and_swapped_operands) {
    REWRITES(
        13, UNARY,
        "<float[2] v = {1, 2}, float[2] w = {1, 2}> { a = Mul(x, v) b = Mul(w, x) y = Add(a, b) }",
        "<float[2] v = {1, 2}> { a = Mul(x, v) y = Add(a, a) }");
    LEAVES(13, UNARY, "<float w = {2}> { a = Sub(x, w) b = Sub(w, x) y = Mul(a, b) }");
}
END_TEST

START_TEST(tells_constants_apart_by_shape_type_and_sign) {
    LEAVES(13, UNARY, "<float[2] v = {1, 2}, float[1,2] w = {1, 2}> { y = Sum(x, v, w) }");
    LEAVES(13, UNARY, "<float v = {0}, int32 w = {0}> { a = Add(x, v) y = Pow(a, w) }");
    LEAVES(13, UNARY, "<float v = {0.0}, float w = {-0.0}> { a = Div(x, v) y = Div(a, w) }");
}
END_TEST

START_TEST(compares_constants_to_their_last_element) {
#define EIGHT "1, 2, 3, 4, 5, 6, 7, 8, "
    LEAVES(13, "(float[33] x) => (float[33] y)",
           "<float[33] v = {" EIGHT EIGHT EIGHT EIGHT "1}, float[33] w = {" EIGHT EIGHT EIGHT EIGHT
           "2}> { y = Sum(x, v, w) }");
}
END_TEST

START_TEST(compares_packed_and_8_bit_constants) {
    LEAVES(21, "(float s) => (float[3] a, float[3] b)",
           "<int4[3] v = {225, 3}, int4[3] w = {225, 4}> { a = DequantizeLinear(v, s) b = "
           "DequantizeLinear(w, s) }");
    REWRITES(21, "(float s) => (float[3] a, float[3] b)",
             "<int4[3] v = {225, 3}, int4[3] w = {225, 3}> { a = DequantizeLinear(v, s) b = "
             "DequantizeLinear(w, s) }",
             "<int4[3] v = {225, 3}> { a = DequantizeLinear(v, s) b = DequantizeLinear(v, s) }");
    LEAVES(21, "(float s) => (float[2] a, float[2] b)",
           "<float8e4m3fn[2] v = {56, 64}, float8e5m2[2] w = {56, 64}> { a = DequantizeLinear(v, "
           "s) b = DequantizeLinear(w, s) }");
}
END_TEST

START_TEST(takes_no_default_for_a_constant) {
    LEAVES(13, "(float[2] x, float w) => (float[2] y)",
           "<float v = {2}, float w = {2}> { a = Mul(x, v) b = Mul(x, w) y = Add(a, b) }");
}
END_TEST

START_TEST(compares_attributes) {
    REWRITES(13, UNARY, "{ a = Elu <alpha = 0.5> (x) b = Elu <alpha = 0.5> (x) y = Add(a, b) }",
             "{ a = Elu <alpha = 0.5> (x) y = Add(a, a) }");
    LEAVES(13, UNARY, "{ a = Elu <alpha = 0.5> (x) b = Elu <alpha = 0.25> (x) y = Add(a, b) }");
    LEAVES(13, UNARY, "{ a = Softmax <axis = 0> (x) b = Softmax(x) y = Add(a, b) }");
    LEAVES(20, UNARY,
           "{ a = Gelu <approximate = \"tanh\"> (x) b = Gelu <approximate = \"none\"> (x) y = "
           "Add(a, b) }");
    LEAVES(13, "(int64[1] n) => (float[?] y)",
           "{ a = ConstantOfShape <value = float[1] {1}> (n) b = ConstantOfShape <value = float[1] "
           "{2}> (n) y = Add(a, b) }");
}
END_TEST

START_TEST(compares_which_inputs_and_outputs_are_there) {
    LEAVES(13, UNARY, "<float w = {1}> { a = Clip(x, w) b = Clip(x, \"\", w) y = Add(a, b) }");
    LEAVES(13, "(float[1,1,4] x) => (float[1,1,3] y, int64[1,1,3] i)",
           "{ a = MaxPool <kernel_shape = [2]> (x) b, i = MaxPool <kernel_shape = [2]> (x) y = "
           "Add(a, b) }");
    LEAVES(13, "(float[6] x) => (float[3] a, float[2] c)",
           "{ a, b = Split(x) c, d, e = Split(x) }");
}
END_TEST

START_TEST(keeps_the_names_of_equal_outputs) {
    REWRITES(13, "(float[2] x) => (float[2] a, float[2] b)", "{ a = Sin(x) b = Sin(x) }",
             "{ a = Sin(x) b = Identity(a) }");
}
END_TEST

START_TEST(leaves_random_nodes_and_quantizers) {
    LEAVES(13, UNARY, "{ a = RandomNormalLike(x) b = RandomNormalLike(x) y = Sub(a, b) }");
    LEAVES(13, UNARY,
           "<float r = {0.5}, bool t = {1}> { a = Dropout(x, r, t) b = Dropout(x, r, t) y = Sub(a, "
           "b) }");
    LEAVES(13, UNARY,
           "<float s = {0.5}> { q = QuantizeLinear(x, s) a = DequantizeLinear(q, s) b = "
           "DequantizeLinear(q, s) y = Add(a, b) }");
}
END_TEST

START_TEST(leaves_foreign_nodes) {
    assert_leaves_alone(PASS, "<ir_version: 10, opset_import: [\"\" : 13, \"other\" : 1]> g " UNARY
                              "{ a = other.Sin(x) b = other.Sin(x) c = Sin(x) y = Sum(a, b, c) }");
}
END_TEST

START_TEST(reuses_only_what_is_in_view) {
    REWRITES(13, "(float[2] x, bool c) => (float[2] y, float[2] a)",
             "{ a = Sin(x)" BRANCHES("float[2]", "{ b = Sin(x) p = Neg(b) }", "{ q = Abs(x) }") "}",
             "{ a = Sin(x)" BRANCHES("float[2]", "{ p = Neg(a) }", "{ q = Abs(x) }") "}");
    LEAVES(13, "(float[2] x, bool c) => (float[2] y, float[2] later)",
           "{" BRANCHES("float[2]", "{ p = Sin(x) }", "{ q = Sin(x) }") "later = Sin(x) }");
}
END_TEST

SUITE(merges_whole_chains, merges_equal_constants_and_swapped_operands,
      tells_constants_apart_by_shape_type_and_sign, compares_constants_to_their_last_element,
      compares_packed_and_8_bit_constants, takes_no_default_for_a_constant, compares_attributes,
      compares_which_inputs_and_outputs_are_there, keeps_the_names_of_equal_outputs,
      leaves_random_nodes_and_quantizers, leaves_foreign_nodes, reuses_only_what_is_in_view)
