#include "cases.h"

#define PASS "InlineFunctions"
#define IMPORTS "<ir_version: 10, opset_import: [\"\" : 13, \"f\" : 1, \"other\" : 1]> "
#define CALLER IMPORTS " g (float[2] x) => (float[2] y) "
#define FUNCTION " <domain: \"f\", opset_import: [\"\" : 13, \"f\" : 1, \"other\" : 1]> "
#define INLINES(before, after) assert_rewrites(PASS, CALLER before, CALLER after)

START_TEST(gives_each_call_its_own_attributes_and_values) {
    INLINES("{ t = f.F <k = 0.5> (x) y = f.F <k = 0.25> (t) }" FUNCTION
            "F <k> (a) => (b) { t = Neg(a) b = Elu <alpha: float = @k> (t) }",
            "{ a = Neg(x) t = Elu <alpha = 0.5> (a) b = Neg(t) y = Elu <alpha = 0.25> (b) }");
}
END_TEST

START_TEST(takes_a_default_or_leaves_the_attribute_out) {
    INLINES("{ y = f.F(x) }" FUNCTION
            "F <k: float = 0.5> (a) => (b) { b = Elu <alpha: float = @k> (a) }",
            "{ y = Elu <alpha = 0.5> (x) }");
    INLINES("{ y = f.F(x) }" FUNCTION "F <k> (a) => (b) { b = Elu <alpha: float = @k> (a) }",
            "{ y = Elu(x) }");
}
END_TEST

START_TEST(leaves_an_omitted_input_omitted) {
    INLINES("<float k = {1}> { y = f.F(x, \"\", k) }" FUNCTION
            "F (a, low, high) => (b) { b = Clip(a, low, high) }",
            "<float k = {1}> { y = Clip(x, \"\", k) }");
}
END_TEST

START_TEST(drops_what_only_an_omitted_output_needs) {
    INLINES("{ y = f.F(x) }" FUNCTION "F (a) => (b, c) { b = Neg(a) c = Abs(a) }",
            "{ y = Neg(x) }");
}
END_TEST

START_TEST(forwards_attributes_through_nested_calls) {
    INLINES("{ y = f.F <k = 0.5> (x) }" FUNCTION
            "G <m> (a) => (b) { b = Elu <alpha: float = @m> (a) }" FUNCTION
            "F <k> (a) => (b) { b = f.G <m: float = @k> (a) }",
            "{ y = Elu <alpha = 0.5> (x) }");
}
END_TEST

START_TEST(fills_in_the_subgraphs_of_a_body) {
    INLINES("<bool c = {1}> { y = f.F <k = 0.5> (x, c) }" FUNCTION "F <k> (a, c) => (y) {" BRANCHES(
                "float[2]", "{ p = Elu <alpha: float = @k> (a) }", "{ q = Neg(a) }") "}",
            "<bool c = {1}> {" BRANCHES("float[2]", "{ p = Elu <alpha = 0.5> (x) }",
                                        "{ q = Neg(x) }") "}");
}
END_TEST

START_TEST(declares_the_inputs_of_a_loop_body) {
    oc_model *model =
        transform(PASS, CALLER "<int64 n = {2}> { y = f.F(x, n) }" FUNCTION "F (a, n) => (b) {"
                               "b = Loop(n, \"\", a) <body = step (int64 i, bool c, float[2] v)"
                               " => (bool d, float[2] w) { d = Identity(c) w = Neg(v) }> }");
    const oc_graph *body = oc_node_subgraph(oc_graph_last_node(oc_model_graph(model)), 0);
    const oc_type *counter = oc_value_declared_type(oc_graph_input(body, 0));
    ck_assert(counter && oc_type_dtype(counter) == OC_INT64 && oc_type_rank(counter) == 0);
    oc_model_free(model);
}
END_TEST

START_TEST(reaches_calls_in_subgraphs) {
    INLINES("<bool c = {1}> {" BRANCHES("float[2]", "{ p = f.F(x) }",
                                        "{ q = Abs(x) }") "}" FUNCTION
                                                          "F (a) => (b) { b = Neg(a) }",
            "<bool c = {1}> {" BRANCHES("float[2]", "{ p = Neg(x) }", "{ q = Abs(x) }") "}");
}
END_TEST

START_TEST(removes_functions_that_nothing_calls) {
    INLINES("{ y = Abs(x) }" FUNCTION "G (a) => (b) { b = Neg(a) }" FUNCTION
            "F (a) => (b) { b = f.G(a) }",
            "{ y = Abs(x) }");
}
END_TEST

START_TEST(leaves_a_foreign_node_that_has_no_body) {
    assert_leaves_alone(PASS, CALLER "{ y = other.F(x) }");
}
END_TEST

SUITE(gives_each_call_its_own_attributes_and_values, takes_a_default_or_leaves_the_attribute_out,
      leaves_an_omitted_input_omitted, drops_what_only_an_omitted_output_needs,
      forwards_attributes_through_nested_calls, fills_in_the_subgraphs_of_a_body,
      declares_the_inputs_of_a_loop_body, reaches_calls_in_subgraphs,
      removes_functions_that_nothing_calls, leaves_a_foreign_node_that_has_no_body)
