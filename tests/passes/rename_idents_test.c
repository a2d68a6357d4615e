#include "support.h"

#include <string.h>

static void assert_names(const char *pass, const char *text, const char *const *want) {
    oc_model *model = transform(pass, text);
    OC_FOR_ALL_NODES(node, model) {
        ck_assert_ptr_nonnull(*want);
        ck_assert_str_eq(oc_value_name(oc_node_output(node, 0)), *want);
        want++;
    }
    ck_assert_ptr_null(*want);
    oc_model_free(model);
}

START_TEST(keeps_look_alikes_apart_and_fine_names_as_they_are) {
    assert_names("RenameIdents",
                 MODEL(13, g (float[2] x) => (float[2] y) {
        "a/b" = Sin(x) "a.b" = Cos(x) a_b = Sub("a/b", "a.b") "x:0" = Neg(a_b) "x:1" = Abs("x:0")
        "7" = Exp("x:1") "/" = Neg("7") y = Neg("/") }),
                                              (const char *[]){"a_b_1", "a_b_2", "a_b", "x_0",
                                                               "x_1", "value_7", "value", "y",
                                                               NULL});
}
END_TEST

START_TEST(avoids_keywords) {
    assert_names(
        "RenameIdents",
        MODEL(13, g (float[2] x) => (float[2] y) {
        "int" = Neg(x) "class" = Neg("int") "fn" = Neg("class") "lambda" = Neg("fn")
        "in_t" = Neg("lambda") y = Neg("in_t") }),
                          (const char *[]){"int_", "class_", "fn_", "lambda_", "in_t", "y", NULL});
}
END_TEST

START_TEST(makes_snake_case_on_request) {
    assert_names(
        "RenameIdents:snake_case=true",
        MODEL(13, g (float[2] x) => (float[2] Y) {
        "/Block/MatMul_output" = Neg(x) RMSNorm2 = Neg("/Block/MatMul_output") Y = Neg(RMSNorm2) }),
                              (const char *[]){"block_mat_mul_output", "rms_norm2", "y", NULL});
}
END_TEST

START_TEST(keeps_underscores_between_words_on_request) {
    assert_names("RenameIdents:inner_underscores=true",
                 MODEL(13, g (float[2] type) => (float[2] a_b) {
        _a__b = Neg(type) if_ = Neg(_a__b) a_b = Neg(if_) }),
                                           (const char *[]){"a_b_1", "value_if", "a_b", NULL});
}
END_TEST

START_TEST(reaches_subgraphs_and_their_captures) {
    assert_names(
        "RenameIdents",
        MODEL(13, g (float[2] "x:0", bool c) => (float[2] y) {
        y = If(c) <then_branch = a () => (float[2] t) { t = Neg("x:0") },
                   else_branch = b () => (float[2] t) { t = Abs("x:0") }> }),
                                                           (const char *[]){"y", "t", "t_1", NULL});
}
END_TEST

static const char sized[] =
    MODEL(13, g (float["batch size", "?", "?"] "x:0")
    => (float["batch size", "?", "?"] "y:0") { ["n/1"] "t:0" = Neg("x:0") ["n.1"] "y:0" = Abs("t:0") });

START_TEST(renames_sizes_and_nodes) {
    assert_rewrites("RenameIdents", sized,
                    MODEL(13, g (float[batch_size, ?, ?] x_0)
        => (float[batch_size, ?, ?] y_0) { t = Neg(x_0) y_0 = Abs(t) }));
    oc_model *model = transform("RenameIdents", sized);
    ck_assert_str_eq(oc_node_name(oc_graph_first_node(oc_model_graph(model))), "n_1");
    ck_assert_str_eq(oc_node_name(oc_graph_last_node(oc_model_graph(model))), "n_1_1");
    oc_model_free(model);
}
END_TEST

START_TEST(can_leave_the_interface_alone) {
    assert_rewrites("RenameIdents:keep_interface=true", sized, sized);
    assert_names("RenameIdents:keep_interface=true", sized, (const char *[]){"t_0", "y:0", NULL});
}
END_TEST

SUITE(keeps_look_alikes_apart_and_fine_names_as_they_are, avoids_keywords,
      makes_snake_case_on_request, keeps_underscores_between_words_on_request,
      reaches_subgraphs_and_their_captures, renames_sizes_and_nodes, can_leave_the_interface_alone)
