/* Range analysis, on cases whose tightest bounds are known. tests/python tries its soundness. */
#include "analysis/ranges/summary.h"
#include "base/text.h"
#include "onnxclean/annotation.h"
#include "ops/call.h"
#include "support.h"

#define QONNX(...)                                                                                 \
    "<ir_version: 10, opset_import: [\"\" : 21, \"qonnx.custom_op.general\" : 1, "                 \
    "\"qonnx.custom_op.channels_last\" : 21, \"other\" : 1]> " #__VA_ARGS__

typedef struct {
    const char *model;
    double low, high;     /* of the inputs, unless they have a datatype */
    const char *channels; /* of y, to four digits; a stuck one is a single number */
    const char *accumulator;
    const char *datatype;
} example;

static const char *describe_channels(oc_arena *arena, const oc_value_bounds *bounds) {
    oc_text text = {arena};
    for (int64_t c = 0; c == 0 || c < bounds->channel_count; c++) {
        oc_cell cell = oc_channel_bounds(bounds, c);
        oc_text_format(&text, "%s%.4g", c ? " " : "", cell.low + 0.0);
        if (!oc_cell_is_stuck(cell))
            oc_text_format(&text, "..%.4g%s", cell.high + 0.0, cell.may_be_nan ? "|nan" : "");
    }
    return oc_text_string(&text);
}

static const char *describe_accumulator(oc_arena *arena, const oc_ranges *ranges) {
    if (ranges->accumulators.count == 0)
        return "";
    const oc_accumulator *sum = ranges->accumulators.items;
    return oc_arena_format(
        arena, "%s %g..%g, result %s %g..%g, bias %s", oc_integer_type_name(arena, sum->partial),
        sum->partial.low + 0.0, sum->partial.high + 0.0, oc_integer_type_name(arena, sum->total),
        sum->total.low + 0.0, sum->total.high + 0.0, oc_bias_role_name(sum->bias));
}

static void check(example e) {
    oc_arena arena = {0};
    oc_error error;
    oc_ranges ranges;
    oc_model *model = parse_model(e.model);
    oc_graph *graph = oc_model_graph(model);
    oc_value_set_datatype(oc_graph_input(graph, 0), oc_datatype_from_name(e.datatype));
    oc_input_bounds given = {NULL, e.low, e.high};
    size_t count = !e.datatype || e.low < e.high;
    assert_ok(oc_find_ranges(&arena, model, count, &given, &ranges, &error), error);
    const char *channels = "";
    for (size_t i = 0; i < ranges.values.count; i++)
        if (ranges.values.items[i].value == oc_graph_find_value(graph, "y"))
            channels = describe_channels(&arena, &ranges.values.items[i]);
    const char *accumulator = describe_accumulator(&arena, &ranges);
    ck_assert_msg(oc_same(channels, e.channels), "%s\ngives %s", e.model, channels);
    ck_assert_msg(oc_same(accumulator, oc_or_empty(e.accumulator)), "%s\ngives %s", e.model,
                  accumulator);
    oc_arena_clear(&arena);
    oc_model_free(model);
}

#define CHECK(...) check((example){__VA_ARGS__})

// clang-format off
START_TEST(padding_counts_where_a_window_meets_it) {
    CHECK(QONNX(g (float[1,1,4,4] x) => (float[1,1,4,4] y)
                <float[1,1,3,3] w = {1,1,1, 1,1,1, 1,1,1}> { y = Conv <pads = [1,1,1,1]> (x, w) }),
          1, 2, "4..18");
    CHECK(QONNX(g (float[N,1,W] x) => (float[N,1,W] y) <float[1,1,3] w = {1,2,4}>
                { y = Conv <auto_pad = "SAME_UPPER"> (x, w) }), 1, 2, "2..14");
    CHECK(QONNX(g (float[1,1,2] x) => (float[1,1,1] y) <float[1,1,3] w = {9,2,4}, float[1] b = {1}>
                { y = Conv <pads = [1,0]> (x, w, b) }), 1, 2, "7..13");
    CHECK(QONNX(g (float[1,1,4] x) => (float[1,1,10] y) <float[1,1,4] w = {1,2,3,4}>
                { y = ConvTranspose <strides = [2]> (x, w) }), 1, 2, "0..12");
    CHECK(QONNX(g (float[1,1,4] x) => (float[1,1,5] y)
                { y = AveragePool <kernel_shape = [2], pads = [1,1], count_include_pad = 1> (x) }),
          1, 2, "0..2");
    CHECK(QONNX(g (float[1,1,4] x) => (float[1,1,5] y)
                { y = MaxPool <kernel_shape = [2], pads = [1,1]> (x) }), 1, 2, "1..2");
    CHECK(QONNX(g (float[1,1,1] x) => (float[1,1,1] y)
                { y = MaxPool <kernel_shape = [2], dilations = [2], pads = [1,1]> (x) }),
          1, 2, "-inf..2");
    CHECK(QONNX(g (float[1,1,W] x) => (float[1,1,?] y)
                { y = MaxPool <kernel_shape = [2], pads = [1,1]> (x) }), 1, 2, "-inf..2");
    CHECK(MODEL(29, g (float[5,2,3] x) => (float[5,3,2] y)
                <float[2,2] w = {1,2, 3,4}> { y = Gemm <transA = 1> (x, w) }), 1, 2, "4..8 6..12");
    CHECK(QONNX(g (float[1,1,4] x) => (float[1,1,5] y) <int64[6] p = {0,0,1,0,0,0}, float v = {7}>
                { y = Pad(x, p, v) }), 1, 2, "1..7");
}
END_TEST

START_TEST(accumulators_hold_the_integers_behind_the_scales) {
    CHECK(QONNX(g (float[1,2] x) => (float[1,2] y)
                <float s = {0.1}, float z = {0}, float b = {4}, float[2,1] t = {0.5, 0.25},
                 float[2,2] w = {1, -2, 1, 1}> {
                    q = qonnx.custom_op.general.Quant <signed = 0, narrow = 0> (x, s, z, b)
                    v = qonnx.custom_op.general.Quant <signed = 1, narrow = 0> (w, t, z, b)
                    u = Transpose(v)
                    y = MatMul(q, u) }),
          -INFINITY, INFINITY, "-3..1.5 0..3", "INT8 -60..120, result INT8 -60..120, bias none");
    CHECK(QONNX(g (uint8[1,2] x) => (int32[1,2] y)
                <uint8[2,2] w = {3,0, 3,0}, uint8 a = {1}, uint8[2] b = {1, 0}>
                { y = MatMulInteger(x, w, a, b) }),
          0, 255, "-4..1016 0", "INT11 -4..1016, result INT11 -4..1016, bias none");
    CHECK(QONNX(g (uint8[1,2] x) => (uint8[1,2] y) <uint8[2,2] w = {1,2, 1,2}, uint8 z = {0},
                float s = {0.5}, float[2] t = {1, 3}> { y = QLinearMatMul(x, s, z, w, t, z, s, z) }),
          1, 30, "2..60 12..255", "UINT7 0..120, result UINT7 2..120, bias none");
    CHECK(QONNX(g (float[1,3] x) => (float[1,1] y) <float[3,1] w = {0, 1, 1}>
                { y = qonnx.custom_op.general.XnorPopcountMatMul(x, w) }),
          0, 0, "0..3", "UINT2 0..3, result UINT2 0..3, bias none", "BINARY");
}
END_TEST

START_TEST(a_bias_counts_if_it_is_an_integer) {
    CHECK(QONNX(g (float[1,1] x) => (float[1,1] y) <float[1,1] w = {2}, float[1] b = {-15}>
                { y = Gemm(x, w, b) }),
          0, 0, "-15..15", "INT6 -15..30, result INT5 -15..15, bias included", "UINT4");
    CHECK(QONNX(g (float[1,1] x) => (float[1,1] y) <float[1,1] w = {2}, float[1] b = {0.5}>
                { y = Gemm <alpha = 2.0, beta = -1.0> (x, w, b) }),
          0, 0, "-0.5..59.5", "UINT5 0..30, result UINT5 0..30, bias excluded", "UINT4");
}
END_TEST

START_TEST(an_input_has_its_datatype_unless_its_bounds_overrule_that) {
    const char *sum = QONNX(g (float[1,2] x) => (float[1,1] y) <float[2,1] w = {1, 1}>
                            { y = MatMul(x, w) });
    CHECK(sum, 0, 0, "-128..126", "INT8 -128..126, result INT8 -128..126, bias none", "INT7");
    CHECK(sum, 0, 64, "0..128", "UINT8 0..128, result UINT8 0..128, bias none", "INT8");
    CHECK(sum, 0, 0, "-4..3.5", "INT5 -16..14, result INT5 -16..14, bias none", "FIXED<4,2>");
    CHECK(sum, 0, 0.5, "0..1", NULL, "INT8");
}
END_TEST

START_TEST(scales_that_differ_within_a_sum_make_no_integer_layer) {
    CHECK(QONNX(g (float[1,2] x) => (float[1,1] y) <float[2] s = {0.3, 0.7}, float[2,1] w = {1, 1}>
                { m = Mul(x, s) y = MatMul(m, w) }), 0, 0, "0..1", NULL, "BINARY");
}
END_TEST

START_TEST(channels_are_followed) {
    CHECK(QONNX(g (float[N,3,2] x) => (float[N,6] y) <float[3,1] b = {-5, 0, 5}>
                { a = Add(x, b) r = Relu(a) y = Flatten(r) }), 0, 1, "0 0 0..1 0..1 5..6 5..6");
    CHECK(QONNX(g (float[N,2,H] x) => (float[N,H,2] y) <float[2,1] b = {0, 5}>
                { a = Add(x, b) y = Transpose <perm = [0,2,1]> (a) }), 0, 1, "0..1 5..6");
    CHECK(QONNX(g (float[N,2] x) => (float[N,2] y) <int64[1] from = {1}, int64[1] to = {3}>
                { n = Neg(x) c = Concat <axis = 1> (x, n) y = Slice(c, from, to, from) }),
          1, 2, "1..2 -2..-1");
    CHECK(QONNX(g (float[1,8,H,W] x) => (float[1,2,A,B] y) <float[8,1,1] b = {0,1,2,3,4,5,6,7}>
                { a = Add(x, b) y = DepthToSpace <blocksize = 2> (a) }), 0, 1, "0..7 1..8");
    CHECK(QONNX(g (float[1,3,3,2] x) => (float[1,3,3,2] y) <float[2,1,1,1] w = {0, -3}> {
                    y = qonnx.custom_op.channels_last.Conv <group = 2, kernel_shape = [1,1],
                        strides = [1,1], dilations = [1,1], pads = [0,0,0,0]> (x, w) }),
          1, 2, "0 -6..-3");
    CHECK(QONNX(g (float[1,2,2] x) => (float[1,2,2] y) <float[2,2] t = {-2,-1, 0.5,9}>
                { y = qonnx.custom_op.general.MultiThreshold <out_dtype = "UINT2"> (x, t) }),
          0, 1, "2 0..1");
}
END_TEST

START_TEST(functions_turn_between_the_ends) {
    CHECK(QONNX(g (float[1] x) => (float[1] y) { y = Mul(x, x) }), -2, 3, "0..9");
    CHECK(QONNX(g (float[1] x) => (float[1] y) { y = HardSwish(x) }), -5, 3, "-0.375..3");
    CHECK(QONNX(g (float[1] x) => (float[1] y) { y = Reciprocal(x) }), -1, 1, "-inf..inf");
    CHECK(QONNX(g (float[1] x) => (float[1] y) { y = Sqrt(x) }), -1, 4, "0..2|nan");
    CHECK(QONNX(g (int8[1] x) => (int8[1] y) { y = Add(x, x) }), 0, 64, "-128..127");
}
END_TEST

START_TEST(a_sum_may_be_rounded_at_every_term) {
    CHECK(QONNX(g (float[1,3] x) => (float[1,1] y) <float[3,1] w = {1e8, 1.5, -1e8}>
                { y = MatMul(x, w) }), 1, 1, "-34.26..37.26");
    /* But only the result is rounded to float16, which has no 2049. */
    CHECK(QONNX(g (float16[1,2] x) => (float16[1,1] y) <float[2,1] v = {2048, 1}, float c = {2048}> {
                    w = Cast <to = 10> (v)
                    b = Cast <to = 10> (c)
                    y = Gemm <beta = -1.0> (x, w, b) }), 1, 1, "1");
}
END_TEST

START_TEST(integers_may_wrap) {
    CHECK(QONNX(g (int32[4] x) => (int32[1] y) { y = ReduceMean(x) }), 0, 100, "0..100");
    CHECK(QONNX(g (int32[4] x) => (int32[1] y) { y = ReduceMean(x) }),
          0, 2e9, "-2.147e+09..2.147e+09");
    CHECK(QONNX(g (int8[1,1] x) => (int8[1,1] y) <float[1,3] t = {1,2,3}> {
                    y = qonnx.custom_op.general.MultiThreshold
                        <out_dtype = "INT16", out_scale = 100.0> (x, t) }),
          0, 5, "-128..127");
    CHECK(QONNX(g (int64[1,1] x) => (int64[1,1] y) <float[1,3] t = {1,2,3}>
                { y = qonnx.custom_op.general.MultiThreshold <out_dtype = "UINT2"> (x, t) }),
          -INFINITY, INFINITY, "0..3");
    CHECK(QONNX(g (int8[1,1,2,2] x) => (int8[1,1,1,1] y) {
                    y = qonnx.custom_op.general.QuantAvgPool2d
                        <kernel = 2, stride = 2, ibits = 7, obits = 16, signed = 1> (x) }),
          0, 65, "-128..127");
}
END_TEST

START_TEST(odd_spellings_are_read_as_the_kernels_read_them) {
    CHECK(QONNX(g (float[1,2,3] x) => (float[1,3,2] y) <float[2,1] b = {0, 5}>
                { a = Add(x, b) y = Transpose <perm = [0,-1,-2]> (a) }), 0, 1, "0..1 5..6");
    CHECK(QONNX(g (float[1,2,1] x) => (float[1,2,2] y)
                <float[2,1] b = {0, 5}, float[3] scales = {1, 1.4, 2}, int64[0] sizes = {}>
                { a = Add(x, b) y = Resize(a, , scales, sizes) }), 0, 1, "0..6 0..6");
    CHECK(QONNX(g (float[4000] x) => (float[0] y) <float[0,4000] w = {}> { y = MatMul(w, x) }),
          0, 1, "0");
    CHECK(QONNX(g (float[1,1,4] x) => (float[1] y) <float[1,1,1] w = {1}>
                { y = ConvTranspose <output_shape = [1]> (x, w) }), 0, 1, "-inf..inf|nan");
}
END_TEST

START_TEST(what_is_unknown_is_unbounded) {
    CHECK(QONNX(g (float[1] x) => (float[1] y) { y = other.Relu(x) }), 0, 1, "-inf..inf|nan");
    CHECK(QONNX(g (float[1] x) => (float[1] y) { t = Tan(x) y = Relu(t) }), 0, 1, "0..inf|nan");
    CHECK(QONNX(g (float[N] x) => (float[1] y) { y = ReduceSum(x) }), 0, 1, "-inf..inf|nan");
    CHECK(QONNX(g (float[1,65536,16] x, float[65536,65536,16] w) => (float y)
                { c = Conv(x, w) y = ReduceMax <keepdims = 0> (c) }), 0, 1, "-inf..inf|nan");
    CHECK(QONNX(g (float[1] x, bool t) => (float[1] y) <float r = {0.5}> { y = Dropout(x, r, t) }),
          0, 1, "-inf..inf|nan");
}
END_TEST

static bool run_as_zeros(oc_call *call) {
    return oc_call_output(call, 0) != NULL;
}

static bool infer_as_floats(oc_call *call) {
    oc_call_set_output(call, 0, OC_FLOAT, oc_input_rank(call, 0), oc_input_dims(call, 0));
    return true;
}

START_TEST(an_outside_operator_has_no_rule_whatever_its_name) {
    static const oc_operator zeros = {.domain = "other", "Identity", 1, infer_as_floats,
                                      run_as_zeros};
    oc_arena arena = {0};
    oc_error error;
    oc_ranges ranges;
    oc_model *model = parse_model(QONNX(g (float[1] x) => (float[1] y) { y = other.Identity(x) }));
    oc_model_add_operator(model, &zeros);
    oc_input_bounds given = {NULL, 1, 2};
    assert_ok(oc_find_ranges(&arena, model, 1, &given, &ranges, &error), error);
    ck_assert_int_eq(ranges.values.items[1].source, OC_BOUNDS_OF_ELEMENT_TYPE);
    oc_arena_clear(&arena);
    oc_model_free(model);
}
END_TEST
// clang-format on

SUITE(padding_counts_where_a_window_meets_it, accumulators_hold_the_integers_behind_the_scales,
      a_bias_counts_if_it_is_an_integer, an_input_has_its_datatype_unless_its_bounds_overrule_that,
      scales_that_differ_within_a_sum_make_no_integer_layer, channels_are_followed,
      functions_turn_between_the_ends, a_sum_may_be_rounded_at_every_term, integers_may_wrap,
      odd_spellings_are_read_as_the_kernels_read_them, what_is_unknown_is_unbounded,
      an_outside_operator_has_no_rule_whatever_its_name)
