/* The ModelWrapper, as a program that uses the public API sees it. */
#include "support.h"

#include <string.h>

// clang-format off
static const char branching[] = MODEL(13, g (float[N] x, bool c) => (float[N] y) <float w = {2}> {
    r = Mul(x, w)
    y = If(c) <then_branch = t () => (float[N] a) { a = Add(r, r) },
               else_branch = e () => (float[N] b) { b = Neg(x) }> });

static oc_value *find(const oc_model *model, const char *name) {
    return oc_graph_find_value(oc_model_graph(model), name);
}

START_TEST(captures_are_ordinary_uses) {
    oc_model *model = parse_model(branching);
    ck_assert_str_eq(oc_node_op_type(oc_value_producer(find(model, "r"))), "Mul");
    ck_assert_uint_eq(oc_value_use_count(find(model, "r")), 2);
    OC_FOR_USES(use, find(model, "r"))
        ck_assert(oc_node_is(oc_use_node(use), "Add"));
    ck_assert_ptr_null(find(model, "a"));
    ck_assert_uint_eq(oc_model_node_count(model), 4);
    oc_model_free(model);
}
END_TEST

START_TEST(a_snapshot_shares_weights_and_outlives_its_original) {
    oc_model *model = parse_model(branching);
    oc_model_set_metadata(model, "stage", "first");
    oc_model *snapshot = oc_model_clone(model);
    ck_assert_ptr_eq(oc_value_initializer(find(model, "w")),
                     oc_value_initializer(find(snapshot, "w")));
    oc_model_set_metadata(model, "stage", "second");
    oc_value_set_name(find(model, "r"), "renamed");
    oc_model_free(model);

    oc_error error;
    assert_ok(oc_model_validate(snapshot, &error), error);
    ck_assert_str_eq(oc_model_metadata(snapshot, "stage"), "first");
    ck_assert_ptr_nonnull(find(snapshot, "r"));
    ck_assert(oc_tensor_real(oc_value_initializer(find(snapshot, "w")), 0) == 2);
    oc_model_free(snapshot);
}
END_TEST

START_TEST(inference_follows_edits) {
    oc_model *model = parse_model(branching);
    oc_error error;
    assert_ok(oc_model_infer(model, &error), error);
    ck_assert_str_eq(oc_dim_text(oc_value_dim(find(model, "y"), 0)), "N");

    oc_dim size = oc_dim_of(7);
    oc_value_retype_input(find(model, "x"), oc_tensor_type(model, OC_FLOAT, 1, &size));
    assert_ok(oc_model_infer(model, &error), error);
    ck_assert(oc_dim_is(oc_value_dim(find(model, "y"), -1), 7));
    oc_model_free(model);
}
END_TEST

START_TEST(a_call_follows_edits_of_its_function) {
    oc_model *model = parse_model(TEXT(
        <ir_version: 10, opset_import: ["" : 13, "f" : 1]>
        g (float[2] x) => (y) { y = f.F(x) }
        <domain: "f", opset_import: ["" : 13]>
        F (a) => (b) { b = Cast <to = 11> (a) }));
    oc_error error;
    assert_ok(oc_model_infer(model, &error), error);
    ck_assert_int_eq(oc_value_dtype(find(model, "y")), OC_DOUBLE);
    oc_node_set_int(oc_graph_first_node(oc_model_root(model, 1)), "to", OC_INT32);
    assert_ok(oc_model_infer(model, &error), error);
    ck_assert_int_eq(oc_value_dtype(find(model, "y")), OC_INT32);
    oc_model_free(model);
}
END_TEST

START_TEST(a_tensor_needs_a_rank) {
    oc_error error;
    ck_assert_ptr_null(oc_tensor_new(OC_FLOAT, OC_UNKNOWN_RANK, NULL, NULL, &error));
    ck_assert_int_eq(error.status, OC_ERROR_USAGE);
}
END_TEST

START_TEST(the_validator_sees_a_use_before_its_definition) {
    oc_model *model = parse_model(branching);
    oc_value *x = find(model, "x");
    oc_node *late = oc_graph_add_node(oc_model_graph(model), NULL, "", "Relu", 1, &x, 1);
    oc_node_set_input(oc_value_producer(find(model, "r")), 0, oc_node_output(late, 0));
    oc_error error;
    ck_assert(!oc_model_validate(model, &error));
    assert_contains(error.message, "Mul");
    oc_model_free(model);
}
END_TEST

START_TEST(leaving_ir_version_3_keeps_initializers_constant) {
    oc_model *model = parse_model(
        TEXT(<ir_version: 3, opset_import: ["" : 8]>
        g (float[1] x, float[1] w) => (float[1] y) <float[1] w = {2}> { y = Mul(x, w) }));
    oc_graph *graph = oc_model_graph(model);
    oc_graph_add_initializer(graph, "w", oc_value_constant(find(model, "w")));
    ck_assert_int_eq(oc_model_ir_version(model), 4);
    ck_assert_uint_eq(oc_graph_input_count(graph), 1);
    ck_assert_ptr_nonnull(oc_value_constant(find(model, "w")));
    ck_assert_ptr_nonnull(find(model, "w_1"));
    oc_model_free(model);
}
END_TEST
// clang-format on

SUITE(captures_are_ordinary_uses, a_snapshot_shares_weights_and_outlives_its_original,
      inference_follows_edits, a_call_follows_edits_of_its_function, a_tensor_needs_a_rank,
      the_validator_sees_a_use_before_its_definition,
      leaving_ir_version_3_keeps_initializers_constant)
