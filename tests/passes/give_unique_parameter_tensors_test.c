#define PASS "GiveUniqueParameterTensors"

#include "onnxclean/annotation.h"
#include "shipped.h"

START_TEST(copies_for_each_further_use) {
    REWRITES(13, "(float x) => (float y)", "<float w = {2}> { t = Mul(x, w) y = Sum(t, w, w) }",
             "<float a = {2}, float b = {2}, float c = {2}> { t = Mul(x, a) y = Sum(t, b, c) }");
}
END_TEST

START_TEST(copies_into_a_subgraph) {
    REWRITES(13, "(float x, bool c) => (float y) <float w = {2}>",
             "{ t = Mul(x, w)" BRANCHES("float", "{ p = Add(t, w) }", "{ q = Neg(t) }") "}",
             "{ t = Mul(x, w)" BRANCHES("float", "<float v = {2}> { p = Add(t, v) }",
                                        "{ q = Neg(t) }") "}");
}
END_TEST

START_TEST(leaves_the_default_of_an_input_shared) {
    LEAVES(13, "(float x, float w) => (float y)",
           "<float w = {2}> { t = Mul(x, w) y = Add(t, w) }");
}
END_TEST

START_TEST(copies_the_datatype) {
    oc_error error = {0};
    oc_model *result = NULL;
    oc_model *model =
        parse_model(AT_OPSET(13) "(float x) => (float y) <float w = {2}> { y = Sum(x, w, w) }");
    oc_datatype int4 = oc_datatype_from_name("INT4");
    oc_value_set_datatype(oc_graph_first_initializer(oc_model_graph(model)), int4);
    oc_pipeline *pipeline = shipped_pipeline("qonnx");
    oc_report_free(oc_pipeline_run(pipeline, model, &result, &error));
    assert_ok(result, error);
    const oc_value *copy = oc_graph_find_value(oc_model_graph(result), "Sum_0_param1");
    ck_assert(copy && oc_datatype_equal(oc_value_datatype(copy), int4));
    oc_pipeline_free(pipeline);
    oc_model_free(result);
    oc_model_free(model);
}
END_TEST

START_TEST(copies_only_for_the_listed_operators) {
    assert_rewrites(
        PASS ":operators=Mul",
        MODEL(13, g (float x) => (float y) <float w = {2}> { t = Mul(x, w) y = Sum(t, w, w) }),
                              MODEL(13, g (float x) => (float y) <float a = {2}, float w = {2}> { t = Mul(x, a) y = Sum(t, w, w) }));
}
END_TEST

SUITE(copies_only_for_the_listed_operators, copies_for_each_further_use, copies_into_a_subgraph,
      leaves_the_default_of_an_input_shared, copies_the_datatype)
