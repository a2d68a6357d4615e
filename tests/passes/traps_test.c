/* Models that a careless cleaner gets wrong, through tidy and simplify. The traps that lie in wait
 * for just one pass are in the suite of that pass. */
#include "shipped.h"

#include <stdlib.h>

static const char *const pipelines[] = {"tidy", "simplify"};

static void assert_cleans(const char *text, const char *tidied, const char *simplified) {
    assert_operators(clean_with(shipped_pipeline("tidy"), text), tidied);
    assert_operators(clean_with(shipped_pipeline("simplify"), text), simplified);
}

static void assert_both_leave(const char *text, const char *operators) {
    assert_cleans(text, operators, operators);
}

static oc_model *clean_unverified(const char *name, const char *text) {
    oc_pipeline *pipeline = shipped_pipeline(name);
    oc_pipeline_set_verify_mode(pipeline, OC_VERIFY_OFF);
    return clean_with(pipeline, text);
}

static void assert_both_print(const char *text, const char *part) {
    for (size_t i = 0; i < OC_COUNT(pipelines); i++) {
        oc_error error = {0};
        oc_model *result = clean_unverified(pipelines[i], text);
        char *printed = oc_model_print(result, &error);
        assert_ok(printed, error);
        assert_contains(printed, part);
        free(printed);
        oc_model_free(result);
    }
}

START_TEST(a_loop_keeps_its_constant_outputs_and_its_captures) {
    assert_both_leave(
        AT_OPSET(13) "(float[2] x) => (float[2] y, float[3,1] marks)"
                     "<int64 n = {3}, float k = {2}> { captured = Sin(x)"
                     "y, marks = Loop(n, \"\", x) <body = b (int64 i, bool c, float[2] p)"
                     "=> (bool on, float[2] q, float[1] mark) <float[1] w = {7}> {"
                     "on = Constant <value = bool {1}> () mark = Neg(w)"
                     "m = Mul(p, k) q = Add(m, captured) }> }",
        "Sin Loop Mul Add");
}
END_TEST

START_TEST(outputs_that_alias_keep_their_names_and_order) {
    const char *text =
        AT_OPSET(13) "(float[2] x) => (float[2] d, float[2] x, float[2] b, float[2] a)"
                     "{ a = Sin(x) b = Identity(a) d = Identity(x) }";
    const char *names[] = {"d", "x", "b", "a"};
    for (size_t i = 0; i < OC_COUNT(pipelines); i++) {
        oc_model *result = clean_with(shipped_pipeline(pipelines[i]), text);
        ck_assert_uint_eq(oc_graph_output_count(oc_model_graph(result)), OC_COUNT(names));
        for (size_t j = 0; j < OC_COUNT(names); j++)
            ck_assert_str_eq(oc_value_name(oc_graph_output(oc_model_graph(result), j)), names[j]);
        oc_model_free(result);
    }
}
END_TEST

START_TEST(a_default_is_neither_folded_nor_dropped) {
    const char *text =
        AT_OPSET(13) "(float[2] x, float k, float b) => (float[2] y)"
                     "<float k = {1}, float b = {0}> { a = Abs(k) m = Mul(x, a) y = Add(m, b) }";
    assert_both_leave(text, "Abs Mul Add");
    assert_both_print(text, "float[2] x, float k, float b)");
}
END_TEST

START_TEST(folding_in_ir_version_3_raises_the_version) {
    const char *text = "<ir_version: 3, opset_import: [\"\" : 8]> g (float[2] x, float[2] w)"
                       "=> (float[2] y) <float[2] w = {1, 2}> { n = Neg(w) y = Add(x, n) }";
    for (size_t i = 0; i < OC_COUNT(pipelines); i++) {
        oc_model *result = clean_with(shipped_pipeline(pipelines[i]), text);
        ck_assert_int_ge(oc_model_ir_version(result), 4);
        ck_assert_uint_eq(oc_graph_input_count(oc_model_graph(result)), 1);
        assert_operators(result, "Add");
    }
}
END_TEST

START_TEST(look_alike_names_stay_apart_and_an_omitted_bound_stays_omitted) {
    const char *text = AT_OPSET(13) "(float[8] x) => (float[8] y) <float \"a b\" = {0.5}> {"
                                    "\"a.b\" = Sin(x) \"a/b\" = Cos(x) a_b = Sub(\"a.b\", \"a/b\") "
                                    "y = Clip(a_b, \"\", \"a b\") }";
    assert_both_leave(text, "Sin Cos Sub Clip");
    assert_both_print(text, ", \"\", ");
}
END_TEST

START_TEST(uneven_and_empty_parts_keep_their_sizes) {
    assert_cleans(AT_OPSET(18) "(float[7] x) => (float[3] a, float[3] b, float[1] c) {"
                               "a, b, c = Split <num_outputs = 3> (x) }",
                  "Slice Slice Slice", "Split");
    assert_cleans(AT_OPSET(18) "(float[7] x) => (float[2] a, float[0] b, float[5] c)"
                               "<int64[3] n = {2, 0, 5}> { a, b, c = Split(x, n) }",
                  "Slice Slice Slice", "Split");
}
END_TEST

#define SHAPE_OF_POOL                                                                              \
    "(float[1,1,5] x) => (int64[3] y) {"                                                           \
    "p = MaxPool <kernel_shape = [2], strides = [2], pads = [1, 1], ceil_mode = 1> (x)"            \
    "y = Shape(p) }"

/* Before opset 22 the specification counts it and runtimes do not, so neither size is folded. */
START_TEST(a_window_that_starts_past_the_input_is_not_counted) {
    assert_both_leave(AT_OPSET(19) SHAPE_OF_POOL, "MaxPool Shape");
    assert_rewrites("FoldConstants", AT_OPSET(22) SHAPE_OF_POOL,
                    AT_OPSET(22) "(float[1,1,5] x) => (int64[3] y) <int64[3] y = {1, 1, 3}> {}");
}
END_TEST

START_TEST(a_stale_annotation_is_not_baked_in) {
    const char *text = AT_OPSET(13) "(float[N,3] x) => (float[N,3] y, int64[2] s) <float[1,3] r> {"
                                    "r = Relu(x) s = Shape(r) y = Reshape(r, s) }";
    assert_cleans(text, "Relu Shape Reshape", "Relu Shape");
    assert_both_print(text, "float[N,3] y");
}
END_TEST

START_TEST(a_folded_remainder_has_the_right_sign) {
    assert_rewrites("FoldConstants",
                    AT_OPSET(13) "() => (int32[3] q, int32[3] m, int32[3] f)"
                                 "<int32[3] a = {-7, 7, -7}, int32[3] b = {3, -3, -3}> {"
                                 "q = Div(a, b) m = Mod(a, b) f = Mod <fmod = 1> (a, b) }",
                    AT_OPSET(13) "() => (int32[3] q, int32[3] m, int32[3] f)"
                                 "<int32[3] q = {-2, -2, 2}, int32[3] m = {2, -2, -1}, int32[3] f "
                                 "= {-1, 1, -1}> {}");
}
END_TEST

START_TEST(a_small_model_stays_small) {
    assert_both_leave(
        AT_OPSET(
            13) "(float[1] x) => (float[300000] y)"
                "<float[1] w = {2}, int64[1] n = {300000}, float from = {0}, float to = {300000}, "
                "float by = {1}> {"
                "a = Tile(w, n) b = Expand(w, n) c = ConstantOfShape(n) d = Range(from, to, by)"
                "y = Sum(x, a, b, c, d) }",
        "Tile Expand ConstantOfShape Range Sum");
}
END_TEST

START_TEST(quantized_weights_pass_through) {
    assert_both_leave(
        AT_OPSET(13) "(float[N,2] x) => (float[N,1] y)"
                     "<int8[2,1] k = {3, -4}, float s = {0.25}> { q = QuantizeLinear(x, s)"
                     "d = DequantizeLinear(q, s) w = DequantizeLinear(k, s) y = MatMul(d, w) }",
        "QuantizeLinear DequantizeLinear DequantizeLinear MatMul");
    /* The text syntax gives both as their bytes, and three int4 take two. */
    assert_both_leave(
        AT_OPSET(21) "(float[3] x) => (float[3] y)"
                     "<int4[3] v = {225, 3}, float8e4m3fn[3] w = {56, 64, 200}, float s = {0.5}> {"
                     "a = DequantizeLinear(v, s) b = DequantizeLinear(w, s) y = Sum(x, a, b) }",
        "DequantizeLinear DequantizeLinear Sum");
}
END_TEST

START_TEST(random_nodes_stay_random) {
    const char *text = AT_OPSET(
        15) "() => (float[2] y) <float[2] w = {0.5, 0.5}, float r = {0.5}, bool on = {1}> {"
            "a = RandomUniform <shape = [2]> () b = RandomUniform <shape = [2]> ()"
            "c = RandomNormalLike(w) d = Bernoulli(w) e = Dropout(w, r, on) y = Sum(a, b, c, d, e) "
            "}";
    for (size_t i = 0; i < OC_COUNT(pipelines); i++)
        assert_operators(clean_unverified(pipelines[i], text),
                         "RandomUniform RandomUniform RandomNormalLike Bernoulli Dropout Sum");
}
END_TEST

START_TEST(foreign_look_alikes_are_kept_whole) {
    const char *text =
        "<ir_version: 8, opset_import: [\"\" : 13, \"other\" : 2]>"
        "g (float[2] x) => (float[2] y) <float k = {1}, float[2] a, float[2] b, float[2] c> {"
        "n = other.Abs <kind = \"own\"> (k) a = other.Mul(x, k) b = other.Identity(a)"
        "c = other.Dropout(b) y = Add(c, n) }";
    for (size_t i = 0; i < OC_COUNT(pipelines); i++)
        assert_operators(clean_unverified(pipelines[i], text), "Abs Mul Identity Dropout Add");
    assert_both_print(text, "\"other\" : 2");
    assert_both_print(text, "\"own\"");
}
END_TEST

START_TEST(nodes_may_come_before_their_producers) {
    assert_both_leave(AT_OPSET(13) "(float[2] x) => (float[2] y) {"
                                   "y = Add(b, a) b = Cos(a) a = Sin(x) }",
                      "Sin Cos Add");
}
END_TEST

START_TEST(the_body_of_a_loop_is_upgraded) {
    const char *text = AT_OPSET(
        10) "(float[3] x) => (float[3] y) <int64 n = {2}, bool go = {1}> {"
            "y = Loop(n, go, x) <body = b (int64 i, bool c, float[3] p) => (bool c, float[3] q) {"
            "u = Unsqueeze <axes = [0]> (p) w = Pad <pads = [1, 0, 0, 0], value = 2.0> (u)"
            "k = Clip <min = -0.5> (w) q = ReduceMean <axes = [0], keepdims = 0> (k) }> }";
    oc_model *result = transform("UpgradeOpset:to=18", text);
    OC_FOR_ALL_NODES(node, result)
        ck_assert(oc_node_is(node, "Identity") || oc_node_input_count(node) > 1);
    oc_model_free(result);
}
END_TEST

START_TEST(each_call_of_an_old_function_keeps_its_attribute) {
    assert_cleans("<ir_version: 8, opset_import: [\"\" : 11, \"f\" : 1]>"
                  "g (float[8] x) => (float[1,8] y) { a = f.F <k = 0.5> (x) b = f.F <k = 2.0> (x) "
                  "y = Sub(a, b) }"
                  "<domain: \"f\", opset_import: [\"\" : 11]> F <k> (p) => (q) {"
                  "e = Elu <alpha: float = @k> (p) q = Unsqueeze <axes = [0]> (e) }",
                  "F F Sub Elu Unsqueeze", "Elu Unsqueeze Elu Unsqueeze Sub");
}
END_TEST

#define PARTS "(float[4] x) => (float[2] a, float[2] b, float[1] c, float[3] d)"

START_TEST(an_upgraded_split_says_how_it_divides) {
    assert_rewrites(
        "UpgradeOpset:to=18",
        AT_OPSET(11) PARTS "{ a, b = Split(x) c, d = Split <split = [1, 3]> (x) }",
        AT_OPSET(18) PARTS
        "<int64[2] n = {1, 3}> { a, b = Split <num_outputs = 2> (x) c, d = Split(x, n) }");
}
END_TEST

START_TEST(an_upgraded_group_normalization_repeats_each_value_across_its_group) {
    oc_pipeline *pipeline = oc_pipeline_new(NULL);
    oc_error error = {0};
    assert_ok(oc_pipeline_add_pass(pipeline, "UpgradeOpset:to=21", &error), error);
    assert_ok(oc_pipeline_add_file(pipeline, "simplify", &error), error);
    assert_operators(
        clean_with(
            pipeline,
            AT_OPSET(18) "(float[N,4,3] x) => (float[N,4,3] y)"
                         "<float[2] s = {2, 3}, float[2] b = {4, 5}> {"
                         "y = GroupNormalization <num_groups = 2, epsilon = 0.5> (x, s, b) }"),
        "GroupNormalization");
}
END_TEST

SUITE(a_loop_keeps_its_constant_outputs_and_its_captures,
      outputs_that_alias_keep_their_names_and_order, a_default_is_neither_folded_nor_dropped,
      folding_in_ir_version_3_raises_the_version,
      look_alike_names_stay_apart_and_an_omitted_bound_stays_omitted,
      uneven_and_empty_parts_keep_their_sizes, a_window_that_starts_past_the_input_is_not_counted,
      a_stale_annotation_is_not_baked_in, a_folded_remainder_has_the_right_sign,
      a_small_model_stays_small, quantized_weights_pass_through, random_nodes_stay_random,
      foreign_look_alikes_are_kept_whole, nodes_may_come_before_their_producers,
      the_body_of_a_loop_is_upgraded, each_call_of_an_old_function_keeps_its_attribute,
      an_upgraded_split_says_how_it_divides,
      an_upgraded_group_normalization_repeats_each_value_across_its_group)
