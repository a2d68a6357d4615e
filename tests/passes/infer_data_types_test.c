#include "annotated.h"

#define CONSTANTS                                                                                  \
    "<float zero = {0}, float half = {0.5}, float one = {1}, float three = {3}, float four = {4}," \
    " float seven = {7}, float large = {448}, int64[4] pads = {0,1,0,1},"                          \
    " int64[4] crop = {0,-1,0,0}, int64[1,2] at = {0,1}, float[2] twice = {1,2},"                  \
    " float[1,2] small = {-2,5}, float[1,3] steps = {0,1,2}>"
#define GRAPH(nodes) WITH_QONNX "(float[2,2] x, float[2,2] u) => (y) " CONSTANTS " {" nodes "}"
#define TYPES(nodes, before, after) assert_annotates("InferDataTypes", GRAPH(nodes), before, after)
#define SCALED(nodes, before, after)                                                               \
    assert_annotates("InferDataTypes:allow_scaledint_dtypes=true", GRAPH(nodes), before, after)
#define QUANT(is_signed, inputs) QONNX "Quant <signed = " #is_signed ", narrow = 0> (" inputs ") "

START_TEST(quantizers_give_their_types) {
    TYPES("y =" QUANT(1, "x, one, zero, four"), "", "y:INT4 x:");
    TYPES("y =" QUANT(0, "x, one, zero, three"), "", "y:UINT3");
    TYPES("y =" QUANT(1, "x, one, zero, one"), "", "y:BIPOLAR");
    TYPES("y =" QUANT(0, "x, one, zero, one"), "", "y:BINARY");
    TYPES("y =" QUANT(1, "x, half, zero, four"), "", "y:FLOAT32");
    SCALED("y =" QUANT(1, "x, half, zero, four"), "", "y:SCALEDINT<4>");
    SCALED("y =" QUANT(1, "x, one, half, four"), "y:INT4", "y:FLOAT32");
    SCALED("y =" QUANT(1, "x, u, zero, four"), "", "y:FLOAT32");
    TYPES("y =" QONNX "BipolarQuant(x, one)", "", "y:BIPOLAR");
    TYPES("y =" QONNX "BipolarQuant(x, half)", "", "y:FLOAT32");
    TYPES("y =" QONNX "FloatQuant(x, one, four, three, seven, large)", "", "y:FLOAT<4,3,7>");
    SCALED("q = QuantizeLinear(x, half) y = DequantizeLinear(q, half)", "",
           "q:UINT8 y:SCALEDINT<8>");
}
END_TEST

START_TEST(scaled_minifloats_keep_their_width_but_are_stored_as_floats) {
    const char *text =
        GRAPH("q =" QONNX "FloatQuant(x, half, four, three, seven, large) y = Transpose(q)");
    assert_annotates("InferDataTypes:allow_scaledint_dtypes=true", text, "", "y:FLOAT32");
    oc_error error;
    oc_model *model = parse_model(text);
    assert_ok(oc_model_infer(model, &error), error);
    oc_datatype types[32];
    ck_assert_uint_le(oc_model_value_ids(model), OC_COUNT(types));
    oc_model_infer_datatypes(model, true, types);
    const oc_value *y = oc_graph_output(oc_model_graph(model), 0);
    ck_assert_int_eq(types[oc_value_id(y)].kind, OC_DATATYPE_SCALED_MINIFLOAT);
    ck_assert_int_eq(types[oc_value_id(y)].bits, 8);
    ck_assert(!oc_value_is_annotated(y));
    oc_model_free(model);
}
END_TEST

#define THRESHOLDS(attributes) "y =" QONNX "MultiThreshold <" attributes "> (x, steps)"

START_TEST(thresholds_have_their_stated_type_if_they_stay_in_it) {
    TYPES(THRESHOLDS("out_dtype = \"UINT4\""), "", "y:UINT4");
    TYPES(THRESHOLDS("out_dtype = \"INT2\", out_bias = -2.0"), "", "y:INT2");
    TYPES(THRESHOLDS("out_dtype = \"INT2\""), "", "y:UINT2");
    TYPES(THRESHOLDS("out_dtype = \"UINT2\", out_scale = 0.5"), "", "y:FLOAT32");
    TYPES("t =" QONNX "MultiThreshold <out_dtype = \"FLOAT32\", out_bias = 1.0> (x, steps)"
          " p = Pad(t, pads) y = Sign(p)",
          "", "y:TERNARY");
}
END_TEST

START_TEST(sums_and_products_are_wide_enough) {
    TYPES("p = MatMul(x, u) y = Add(p, x)", "x:INT4 u:BIPOLAR", "p:INT32 y:INT32");
    TYPES("p = Mul(x, u) y = Sub(p, x)", "x:UINT4 u:UINT8", "p:UINT32 y:INT32");
    TYPES("y = MatMul(x, u)", "x:INT16 u:INT16", "y:INT64");
    TYPES("y = Mul(x, u)", "x:INT40 u:INT40", "y:FLOAT32");
    TYPES("y = Add(x, small)", "x:INT8 small:INT32", "y:INT32");
    TYPES("y = MatMul(x, u)", "x:INT4 y:INT32", "y:FLOAT32");
    TYPES("y = Gemm <alpha = -1.0> (x, u)", "x:UINT4 u:UINT4", "y:INT32");
    TYPES("y = Gemm <alpha = 0.5> (x, u)", "x:UINT4 u:UINT4", "y:FLOAT32");
    SCALED("y = MatMul(x, u)", "x:INT4 u:FIXED<8,3>", "y:SCALEDINT<32>");
    assert_annotates("InferDataTypes", WITH_QONNX "(int8[2] x) => (y) { y = Add(x, x) }", "x:UINT7",
                     "y:FLOAT32");
    assert_annotates("InferDataTypes",
                     "<ir_version: 10, opset_import: [\"\" : 29]>"
                     " g (float[2,1,8] x, float[8,2] u) => (y) { y = Gemm(x, u) }",
                     "x:INT16 u:INT16", "y:INT64");
}
END_TEST

START_TEST(a_choice_among_operands_covers_them_all) {
    TYPES("a =" QUANT(1, "x, one, zero, four") "y = Concat <axis = 1> (a, x)", "",
          "a:INT4 y:FLOAT32");
    TYPES("y = Concat <axis = 0> (x, u)", "x:INT4 u:UINT4", "y:INT5");
    TYPES("y = Concat <axis = 0> (x, u)", "x:BIPOLAR u:BINARY", "y:TERNARY");
    TYPES("y = Concat <axis = 0> (x, u)", "x:INT2 u:FIXED<8,3>", "y:FIXED<8,3>");
    TYPES("y = Concat <axis = 0> (x, u)", "x:INT8 u:FIXED<8,3>", "y:FLOAT32");
    TYPES("y = Concat <axis = 0> (x, small)", "x:INT4", "y:INT4");
    TYPES("y = ScatterElements(x, at, small)", "x:UINT2", "y:INT4");
    TYPES("y = ScatterElements <reduction = \"add\"> (x, at, small)", "x:INT4", "y:FLOAT32");
    assert_annotates("InferDataTypes",
                     MODEL(29, g) "(float[2] x, int64[2] i) => (y)"
                                  "{ y = ScatterElements <reduction = \"mean\"> (x, i, x) }",
                           "x:INT4", "y:FLOAT32");
}
END_TEST

#define POOLS(shape, node, after)                                                                  \
    assert_annotates("InferDataTypes",                                                             \
                     WITH_QONNX "(float[" shape "] x) => (y) { y =" node "(x) }", "x:INT4", after)

START_TEST(a_window_that_may_hold_only_padding_has_no_type) {
    POOLS("1,1,4", "MaxPool <kernel_shape = [3], pads = [1,1]>", "y:INT4");
    POOLS("1,1,W", "MaxPool <kernel_shape = [3], pads = [1,1]>", "y:INT4");
    POOLS("1,1,W", "MaxPool <kernel_shape = [2], auto_pad = \"SAME_UPPER\">", "y:INT4");
    POOLS("1,1,2", "MaxPool <kernel_shape = [2], dilations = [2], pads = [1,1]>", "y:INT4");
    POOLS("1,1,1", "MaxPool <kernel_shape = [2], dilations = [2], pads = [1,1]>", "y:FLOAT32");
    POOLS("1,1,W", "MaxPool <kernel_shape = [2], pads = [1,1]>", "y:FLOAT32");
    POOLS("1,1,4", "MaxPool <kernel_shape = [2], pads = [0,2]>", "y:FLOAT32");
    POOLS("1,1,4", CHANNELS_LAST "MaxPool <kernel_shape = [2], dilations = [2], pads = [1,1]>",
          "y:FLOAT32");
    POOLS("N,1,4", "GlobalMaxPool", "y:INT4");
    POOLS("1,1,W", "GlobalMaxPool", "y:FLOAT32");
}
END_TEST

START_TEST(padding_and_limits_count) {
    TYPES("y = Pad(x, pads)", "x:INT4", "y:INT4");
    TYPES("y = Pad(x, pads)", "x:BIPOLAR", "y:TERNARY");
    TYPES("y = Pad(x, crop)", "x:BIPOLAR", "y:BIPOLAR");
    TYPES("y = Pad <mode = \"edge\"> (x, pads)", "x:BIPOLAR", "y:BIPOLAR");
    TYPES("y = Pad(x, pads, large)", "x:INT4", "y:INT10");
    TYPES("y = Pad(x, pads, half)", "x:INT4", "y:FLOAT32");
    TYPES("y = Clip(x, zero, large)", "x:INT4", "y:INT4");
    TYPES("y = Clip(x, half)", "x:INT4", "y:FLOAT32");
    TYPES("y = Clip(x, large)", "x:UINT4", "y:UINT9");
    TYPES("y = Sign(x)", "", "y:TERNARY");
    TYPES("y = Resize(x, , twice)", "x:INT4", "y:INT4");
    TYPES("y = Resize <mode = \"linear\"> (x, , twice)", "x:INT4 y:INT4", "y:FLOAT32");
}
END_TEST

START_TEST(channels_last_operators_are_typed_like_the_standard_ones) {
    const char *text = WITH_QONNX "(float[1,3,3,1] x, float[1,2,2,1] w, float[1] v) => (c, p, b) {"
                                  " c =" CHANNELS_LAST "Conv <kernel_shape = [2,2]> (x, w)"
                                  " p =" CHANNELS_LAST "MaxPool <kernel_shape = [2,2]> (x)"
                                  " b =" CHANNELS_LAST "BatchNormalization (x, v, v, v, v) }";
    assert_annotates("InferDataTypes", text, "x:INT4 c:INT4 b:INT4", "c:FLOAT32 p:INT4 b:FLOAT32");
    assert_annotates("InferDataTypes", text, "x:INT4 w:INT4", "c:INT32");
}
END_TEST

START_TEST(an_annotation_stands_unless_it_is_seen_to_be_false) {
    TYPES("y = Relu(x)", "x:INT4", "y:FLOAT32");
    TYPES("y = Relu(x)", "x:INT4 y:UINT3", "y:UINT3");
    TYPES("y = Mul(x, half)", "x:INT4 half:INT4", "half:FLOAT32 y:FLOAT32");
    TYPES("y = Neg(three)", "y:UINT4", "y:FLOAT32");
}
END_TEST

START_TEST(types_reach_into_subgraphs) {
    assert_annotates("InferDataTypes",
                     WITH_QONNX
                     "(float[2] x, bool c) => (y) { y = If(c) <then_branch = yes () =>"
                     " (p) { p = Add(x, x) }, else_branch = no () => (q) { q = Exp(x) }> }",
                     "x:UINT4", "p:UINT32 q:FLOAT32 y:FLOAT32");
}
END_TEST

SUITE(quantizers_give_their_types, scaled_minifloats_keep_their_width_but_are_stored_as_floats,
      thresholds_have_their_stated_type_if_they_stay_in_it, sums_and_products_are_wide_enough,
      a_choice_among_operands_covers_them_all, a_window_that_may_hold_only_padding_has_no_type,
      padding_and_limits_count, channels_last_operators_are_typed_like_the_standard_ones,
      an_annotation_stands_unless_it_is_seen_to_be_false, types_reach_into_subgraphs)
