/* Quantizers are equal in another layout or spelling, and only if every step and tie is. */
#include "comparing.h"

#include "onnxclean/onnxclean.h"

#define CONSTANTS                                                                                  \
    "<float s = {0.3}, float z = {0}, float b = {4}, float one = {1}, float two = {2},"            \
    " float eight = {8}, float off = {1.000001}, float far = {1.01}, float s2 = {0.3003},"         \
    " float[3,1,1] each = {0.3, 0.11, 0.7}, float[3] last = {0.3, 0.11, 0.7},"                     \
    " float[3] mixed = {0.11, 0.3, 0.7}, float[1,2] steps = {0.15, 0.45},"                         \
    " int8 z8 = {0}, int8 one8 = {1}, int8[3] zs = {0, 0, 0},"                                     \
    " int8 lo = {-8}, int8 narrow = {-7}, int8 hi = {7}, int64[1] end = {4},"                      \
    " int64[4] shape = {2,3,4,4}, int64[4] moved = {2,4,4,3}, int64[2] flat = {2,48}>"
#define GRAPH(nodes)                                                                               \
    "<ir_version: 10, opset_import: [\"\" : 18, \"" OC_QONNX "\" : 1]>"                            \
    " g (float[2,3,4,4] x) => (float[2,3,4,4] y) " CONSTANTS " {" nodes "}"
#define OP " " OC_QONNX "."
#define QUANT_WITH(attributes) OP "Quant <" attributes ">"
#define QUANT QUANT_WITH("signed = 1, narrow = 0")
#define ROUNDING(mode) QUANT_WITH("signed = 1, narrow = 0, rounding_mode = \"" mode "\"")

/* Each gives t, which holds the numbers of x. */
#define COPIED "t = Mul(x, one) "
#define COPIED_LAST "n = Mul(x, one) t = Transpose <perm = [0,2,3,1]> (n) "
#define BACK " y = Transpose <perm = [0,3,1,2]> (q)"
#define QCDQ(scale, zero, lowest)                                                                  \
    "i = QuantizeLinear(t, " scale ", " zero ") c = Clip(i, " lowest ", hi)"                       \
    " y = DequantizeLinear(c, " scale ", " zero ")"

#define PLAIN GRAPH("y =" QUANT "(x, s, z, b)")
#define BY_CHANNEL GRAPH("y =" QUANT "(x, each, z, b)")
#define SHIFTED GRAPH("y =" QUANT "(x, s, one, b)")
#define FLOORED GRAPH("y =" ROUNDING("FLOOR") "(x, s, z, b)")

static const char *const alike[][2] = {
    {PLAIN, GRAPH(COPIED "y =" QUANT "(t, s, z, b)")},
    {PLAIN, GRAPH(COPIED_LAST "q =" QUANT "(t, s, z, b)" BACK)},
    {BY_CHANNEL, GRAPH(COPIED_LAST "q =" QUANT "(t, last, z, b)" BACK)},
    {FLOORED, GRAPH(COPIED_LAST "q =" ROUNDING("FLOOR") "(t, s, z, b)" BACK)},
    {PLAIN, GRAPH(COPIED "u = Unsqueeze(t, end) q =" QUANT "(u, s, z, b) y = Squeeze(q, end)")},
    {GRAPH("f = Reshape(x, flat) q =" QUANT "(f, s, z, b) y = Reshape(q, shape)"),
     GRAPH(COPIED_LAST "f = Reshape(t, flat) p =" QUANT "(f, s, z, b) q = Reshape(p, moved)" BACK)},
    {PLAIN, GRAPH(COPIED QCDQ("s", "z8", "lo"))},
    {BY_CHANNEL, GRAPH(COPIED QCDQ("last", "zs", "lo"))},
    {GRAPH("t = Identity(x) " QCDQ("s", "z8", "lo")), GRAPH(COPIED "y =" QUANT "(t, s, z, b)")},
    {SHIFTED, GRAPH(COPIED "d = Div(t, s) a = Add(d, one) q =" QUANT "(a, one, z, b)"
                           " m = Sub(q, one) y = Mul(m, s)")},
    {GRAPH("y =" QUANT "(x, s, z, eight)"),
     GRAPH(COPIED "d = Div(t, s) r = Round(d) l = Constant <value_float = -128.0> ()"
                  " h = Constant <value_float = 127.0> () c = Clip(r, l, h) y = Mul(c, s)")},
    {GRAPH("y =" OP "Trunc <rounding_mode = \"FLOOR\"> (x, s, z, eight, b)"),
     GRAPH(COPIED_LAST "q =" OP "Trunc <rounding_mode = \"FLOOR\"> (t, s, z, eight, b)" BACK)},
    {GRAPH("p =" QUANT "(x, s, z, b) y =" OP "BipolarQuant(p, s)"),
     GRAPH(COPIED_LAST "p =" QUANT "(t, s, z, b) e = Constant <value_float = 0.0> ()"
                       " m = Sub(p, e) q =" OP "BipolarQuant(m, s)" BACK)},
    {GRAPH("p =" QUANT "(x, s, z, b) h = Div(p, two) y =" OP
           "MultiThreshold <out_dtype = \"UINT2\"> (h, steps)"),
     GRAPH(COPIED_LAST
           "p =" QUANT "(t, s, z, b) d = Div(p, one) h = Div(d, two) q =" OP
           "MultiThreshold <out_dtype = \"UINT2\", data_layout = \"NHWC\"> (h, steps)" BACK)},
};

START_TEST(another_spelling_is_verified) {
    for (size_t i = 0; i < OC_COUNT(alike); i++)
        assert_verdict(alike[i][0], alike[i][1], OC_VERIFIED, "");
}
END_TEST

static const char *const unlike[][2] = {
    {PLAIN, GRAPH("y =" ROUNDING("HALF_UP") "(x, s, z, b)")},
    {PLAIN, GRAPH("t = Mul(x, off) y =" QUANT "(t, s, z, b)")},
    {PLAIN, GRAPH(COPIED_LAST "q =" ROUNDING("HALF_UP") "(t, s, z, b)" BACK)},
    {PLAIN, GRAPH(COPIED_LAST "q =" ROUNDING("HALF_DOWN") "(t, s, z, b)" BACK)},
    {FLOORED, GRAPH(COPIED QCDQ("s", "z8", "lo"))},
    {PLAIN, GRAPH(COPIED QCDQ("s", "z8", "narrow"))},
    {PLAIN, GRAPH(COPIED QCDQ("s2", "z8", "lo"))},
    /* QuantizeLinear adds its zero point after rounding, so an odd one sends ties the other way. */
    {SHIFTED, GRAPH(COPIED QCDQ("s", "one8", "lo"))},
    {BY_CHANNEL, GRAPH(COPIED_LAST "q =" QUANT "(t, mixed, z, b)" BACK)},
    {PLAIN, GRAPH(COPIED_LAST "q =" QUANT "(t, s, z, b) y = Reshape(q, shape)")},
    {PLAIN, GRAPH("t = Transpose <perm = [0,1,3,2]> (x) y =" QUANT "(t, s, z, b)")},
    {PLAIN, GRAPH("t = Mul(x, far) y =" QUANT "(t, s, z, b)")},
    {PLAIN, GRAPH("d = Div(x, s) q =" QUANT "(d, one, z, b) y = Mul(q, s2)")},
    /* Only inputs that reach the ends show these. */
    {GRAPH("y =" QUANT "(x, two, z, eight)"),
     GRAPH("y =" QUANT_WITH("signed = 1, narrow = 1") "(x, two, z, eight)")},
    {GRAPH("y =" QUANT_WITH("signed = 0, narrow = 1") "(x, two, z, eight)"),
     GRAPH("i = QuantizeLinear(x, two) y = DequantizeLinear(i, two)")},
};

static oc_verdict verdict_on(const char *datatype, const char *original, const char *result) {
    oc_model *a = parse_model(original);
    oc_model *b = parse_model(result);
    oc_value_set_datatype(oc_graph_input(oc_model_graph(a), 0), oc_datatype_from_name(datatype));
    oc_verifier *verifier = oc_verifier_new();
    oc_error error = {0};
    oc_comparison *comparison = oc_verify(verifier, a, b, &error);
    assert_ok(comparison, error);
    oc_verdict verdict = oc_comparison_verdict(comparison);
    oc_comparison_free(comparison);
    oc_verifier_free(verifier);
    oc_model_free(a);
    oc_model_free(b);
    return verdict;
}

START_TEST(a_wrong_quantizer_is_caught) {
    for (size_t i = 0; i < OC_COUNT(unlike); i++)
        ck_assert_msg(verdict_on("FLOAT32", unlike[i][0], unlike[i][1]) != OC_VERIFIED, "%zu", i);
}
END_TEST

/* Behind a Tanh no value reaches the ends, and next to none a tie. */
#define INNER(nodes) GRAPH("t = Tanh(x) " nodes)
#define FORK(first, second)                                                                        \
    INNER("p =" QUANT "(t, s, z, " first ") q =" QUANT "(t, s, z, " second ") y = Add(p, q)")

START_TEST(what_no_value_reaches_makes_no_difference) {
    const char *original = INNER("y =" QUANT "(t, s, z, b)");
    assert_verdict(original, INNER("y =" QUANT "(t, s, z, eight)"), OC_VERIFIED, "");
    assert_verdict(original, INNER(QCDQ("s", "z8", "lo")), OC_VERIFIED, "");
    assert_verdict(FORK("b", "eight"), FORK("eight", "b"), OC_VERIFIED, "");
    assert_verdict(original,
                   INNER("h = Constant <value_float = 2.1> () l = Constant <value_float = -2.4> ()"
                         " c = Clip(t, l, h) y =" QUANT "(c, s, z, eight)"),
                   OC_VERIFIED, "");
}
END_TEST

START_TEST(a_positive_factor_before_a_sign_makes_no_difference) {
    assert_verdict(GRAPH("y =" OP "BipolarQuant(x, s)"),
                   GRAPH("t = Mul(x, two) y =" OP "BipolarQuant(t, s)"), OC_VERIFIED, "");
}
END_TEST

#define ON_X(type, nodes)                                                                          \
    "<ir_version: 10, opset_import: [\"\" : 18]> g (" type "[64] x) => (y)" nodes
#define SAME(type) ON_X(type, "{ y = Identity(x) }")
#define CLIPPED(type, lowest, highest)                                                             \
    ON_X(type, "<" type " l = {" #lowest "}, " type " h = {" #highest "}> { y = Clip(x, l, h) }")
#define ON_GRID(step)                                                                              \
    ON_X("float", "<float s = {" #step "}> { d = Div(x, s) r = Round(d) y = Mul(r, s) }")

/* Each result equals the original on the datatype alone, or misses one of its numbers. */
static const struct {
    const char *datatype, *original, *enough, *too_little;
} domains[] = {
    {"BIPOLAR", SAME("float"), ON_X("float", "{ y = Reciprocal(x) }"), CLIPPED("float", 0, 1)},
    {"BINARY", SAME("float"), ON_X("float", "{ y = Mul(x, x) }"), CLIPPED("float", 1, 1)},
    {"TERNARY", SAME("float"), ON_X("float", "{ y = Sign(x) }"), ON_X("float", "{ y = Abs(x) }")},
    {"INT4", SAME("float"), CLIPPED("float", -8, 7), CLIPPED("float", -7, 7)},
    {"INT4", SAME("int32"), CLIPPED("int32", -8, 7), CLIPPED("int32", -8, 6)},
    {"UINT12", SAME("float"), CLIPPED("float", 0, 4095), CLIPPED("float", 0, 4094)},
    {"INT32", SAME("float"), ON_GRID(1), ON_GRID(2)},
    {"FIXED<6,3>", SAME("float"), ON_GRID(0.125), ON_GRID(0.25)},
    {"FLOAT<2,1,1>", SAME("float"), ON_GRID(0.5), ON_GRID(1)},
    {"FLOAT<2,1,1>", SAME("float"), CLIPPED("float", -6, 6), CLIPPED("float", -4, 6)},
};

START_TEST(an_input_gets_all_of_its_datatype_and_no_more) {
    for (size_t i = 0; i < OC_COUNT(domains); i++) {
        const char *type = domains[i].datatype;
        const char *original = domains[i].original;
        ck_assert_msg(verdict_on(type, original, domains[i].enough) == OC_VERIFIED, "%s", type);
        ck_assert_msg(verdict_on(type, original, domains[i].too_little) == OC_MISMATCH, "%s", type);
    }
    ck_assert_int_eq(verdict_on("FLOAT32", SAME("float"), ON_GRID(1)), OC_MISMATCH);
    ck_assert_int_eq(verdict_on("SCALEDINT<8>", SAME("float"), ON_GRID(1)), OC_MISMATCH);
}
END_TEST

#define TO_UINT16(nodes)                                                                           \
    "<ir_version: 10, opset_import: [\"\" : 21]> g (float[12] x) => (uint16[12] y)"                \
    "<float s = {2}, uint16 z = {32767}, float f = {32767}, float top = {65535}> {" nodes "}"

START_TEST(a_cast_is_not_moved_to_the_position_of_a_quantizer) {
    assert_verdict(TO_UINT16("y = QuantizeLinear(x, s, z)"),
                   TO_UINT16("d = Div(x, s) r = Round(d) a = Add(r, f) p = Relu(a)"
                             " c = Min(p, top) y = Cast<to = 4>(c)"),
                   OC_VERIFIED, "");
}
END_TEST

SUITE(a_cast_is_not_moved_to_the_position_of_a_quantizer, another_spelling_is_verified,
      a_wrong_quantizer_is_caught, what_no_value_reaches_makes_no_difference,
      a_positive_factor_before_a_sign_makes_no_difference,
      an_input_gets_all_of_its_datatype_and_no_more)
