#include "base/text.h"
#include "cases.h"

/* `expected` has each node's name, or else its inputs and outputs. Frees the model. */
static void assert_names(oc_model *model, bool of_nodes, const char *expected) {
    oc_arena arena = {0};
    oc_text found = {&arena};
    OC_FOR_ALL_NODES(node, model) {
        for (size_t i = 0; !of_nodes && i < oc_node_input_count(node); i++)
            if (oc_node_input(node, i))
                oc_text_format(&found, "%s ", oc_value_name(oc_node_input(node, i)));
        oc_text_format(&found, "%s; ",
                       of_nodes ? oc_node_name(node) : oc_value_name(oc_node_output(node, 0)));
    }
    ck_assert_str_eq(oc_text_string(&found), expected);
    oc_arena_clear(&arena);
    oc_model_free(model);
}

START_TEST(numbers_nodes_by_operator_and_subgraphs_last) {
    const char *text =
        AT_OPSET(13) "(float[2] x, bool c) => (float[2] z) { [Neg_1] a = Neg(x)" BRANCHES(
            "float[2]", "{ p = Neg(a) }", "{ q = Abs(a) }") "[Neg_0] z = Neg(y) }";
    assert_names(transform("GiveUniqueNodeNames", text), true,
                 "Neg_0; If_0; Neg_2; Abs_0; Neg_1; ");
    assert_names(transform("GiveUniqueNodeNames:prefix=m_", text), true,
                 "m_Neg_0; m_If_0; m_Neg_2; m_Abs_0; m_Neg_1; ");
    assert_leaves_alone("GiveUniqueNodeNames",
                        AT_OPSET(13) "(float x) => (float y) { [Neg_0] y = Neg(x) }");
}
END_TEST

START_TEST(names_tensors_after_their_nodes) {
    assert_names(
        transform("GiveReadableTensorNames",
                  AT_OPSET(13) "(float[2] x, float[2] u) => (float[2] y, float[2] z)"
                               "<float top = {1}> { [C] c = Clip(x, , top) [M] y = Mul(c, c)"
                               " [N] z = Neg(u) }"),
        false,
        "global_in C_param0 C_out0; C_out0 C_out0 global_out; "
        "global_in_1 global_out_1; ");
}
END_TEST

START_TEST(exchanges_names_that_are_taken) {
    assert_names(transform("GiveReadableTensorNames",
                           AT_OPSET(13) "(float global_out) => (float global_in) {"
                                        "[A] B_out0 = Neg(global_out) [B] A_out0 = Abs(B_out0)"
                                        " [C] global_in = Neg(A_out0) }"),
                 false, "global_in A_out0; A_out0 B_out0; B_out0 global_out; ");
}
END_TEST

START_TEST(keeps_names_distinct_where_those_of_nodes_are_not) {
    assert_names(
        transform("GiveReadableTensorNames",
                  AT_OPSET(13) "(float x) => (float y) { a = Neg(x) b = Neg(a) y = Neg(b) }"),
        false, "global_in Neg_out0; Neg_out0 Neg_out0_1; Neg_out0_1 global_out; ");
}
END_TEST

START_TEST(renames_what_subgraphs_capture) {
    assert_names(transform("GiveReadableTensorNames",
                           AT_OPSET(13) "(float x, bool c) => (float y) { [A] a = Neg(x)" BRANCHES(
                               "float", "{ [P] p = Neg(a) }", "{ [Q] q = Abs(x) }") "}"),
                 false,
                 "global_in A_out0; global_in_1 global_out; A_out0 P_out0; global_in Q_out0; ");
}
END_TEST

START_TEST(numbers_tensors) {
    assert_names(transform("GiveUniqueTensorNames",
                           AT_OPSET(13) "(float x) => (float y) <float w = {2}>"
                                        "{ tensor_0 = Mul(x, w) y = Neg(tensor_0) }"),
                 false, "tensor_2 tensor_0 tensor_1; tensor_1 tensor_3; ");
}
END_TEST

START_TEST(names_results_as_their_nodes_on_request) {
    const char *text =
        AT_OPSET(13) "(float[2] x) => (float[2] y) { [n] a = Neg(x) [r] y = Relu(a) }";
    assert_names(transform("GiveReadableTensorNames:as_nodes=true", text), false,
                 "global_in n; n r; ");
}
END_TEST

SUITE(numbers_nodes_by_operator_and_subgraphs_last, names_tensors_after_their_nodes,
      exchanges_names_that_are_taken, keeps_names_distinct_where_those_of_nodes_are_not,
      renames_what_subgraphs_capture, numbers_tensors, names_results_as_their_nodes_on_request)
