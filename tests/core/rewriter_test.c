#include "rewrite/run.h"
#include "support.h"

#include <stdlib.h>
#include <string.h>

static bool apply(oc_model *model, const char *op_type, bool (*rule)(oc_rewriter *, oc_node *),
                  oc_error *error) {
    oc_pass pass = {OC_PASS_ABI, "Test", "", .rules = (const oc_rule[]){{op_type, rule}, {0}}};
    oc_record record = {0};
    bool ran = oc_run_pass(&(oc_invocation){&pass, NULL, pass.rules}, model, (oc_pass_observer){0},
                           &record, error);
    oc_arena_clear(&record.arena);
    return ran && oc_model_validate(model, error);
}

static bool sub_to_add(oc_rewriter *rewriter, oc_node *node) {
    oc_value *negated = OC_APPLY(rewriter, "Neg", oc_node_input(node, 1));
    return oc_replace(rewriter, oc_node_output(node, 0),
                      OC_APPLY(rewriter, "Add", oc_node_input(node, 0), negated));
}

// clang-format off
START_TEST(a_replacement_takes_over_names_and_annotations) {
    oc_model *model =
        parse_model(MODEL(13, g (float[N] x) => (float[N] y) { [last] y = Sub(x, x) }));
    oc_graph *graph = oc_model_graph(model);
    oc_value_set_annotation(oc_graph_output(graph, 0), "key", "text");
    oc_error error;
    assert_ok(apply(model, "Sub", sub_to_add, &error), error);

    const oc_value *output = oc_graph_output(graph, 0);
    ck_assert_str_eq(oc_value_name(output), "y");
    ck_assert_str_eq(oc_value_annotation(output, "key"), "text");
    ck_assert_str_eq(oc_node_describe(oc_value_producer(output)), "Add node 'last'");
    ck_assert_str_eq(oc_dim_text(oc_value_dim(output, 0)), "N");
    ck_assert_uint_eq(oc_model_node_count(model), 2);
    oc_model_free(model);
}
END_TEST

static bool cancel_negations(oc_rewriter *rewriter, oc_node *node) {
    const oc_node *inner = oc_value_producer(oc_node_input(node, 0));
    return oc_node_is(inner, "Neg") &&
           oc_replace(rewriter, oc_node_output(node, 0), oc_node_input(inner, 0));
}

START_TEST(orphans_go_and_an_output_keeps_its_name) {
    oc_model *model = parse_model(
        MODEL(13, g (float[1] x) => (float[1] y) {
        a = Neg(x) b = Neg(a) c = Neg(b) y = Neg(c) }));
    oc_error error;
    assert_ok(apply(model, "Neg", cancel_negations, &error), error);
    ck_assert_uint_eq(oc_model_node_count(model), 1);
    ck_assert_str_eq(oc_node_describe(oc_model_first_node(model)), "Identity node of 'y'");
    oc_model_free(model);
}
END_TEST

static bool bypass(oc_rewriter *rewriter, oc_node *node) {
    return !oc_node_is(node, "Identity") &&
           oc_replace(rewriter, oc_node_output(node, 0), oc_node_input(node, 0));
}

START_TEST(an_identity_brings_its_import) {
    oc_model *model = parse_model(TEXT(
        <ir_version: 10, opset_import: ["other" : 1]>
        g (float[1] x) => (float[1] y) { y = other.Copy(x) }
        <domain: "f", opset_import: ["" : 16]>
        F (a) => (b) { b = Identity(a) }));
    oc_error error;
    assert_ok(apply(model, "*", bypass, &error), error);
    ck_assert(oc_node_is(oc_model_first_node(model), "Identity"));
    ck_assert_int_eq(oc_graph_opset(oc_model_graph(model), ""), 16);
    oc_model_free(model);
}
END_TEST

START_TEST(what_an_annotation_names_stays_even_once_renamed) {
    oc_model *model = parse_model(
        MODEL(13, g (float[1] x) => (float[1] y) <float scale = {1}> { y = Mul(x, scale) }));
    oc_graph *graph = oc_model_graph(model);
    oc_value_set_annotation(oc_graph_input(graph, 0), "SCALE_TENSOR", "scale");
    oc_value_set_name(oc_graph_first_initializer(graph), "renamed");
    oc_error error;
    assert_ok(apply(model, "Mul", bypass, &error), error);
    size_t size = 0;
    void *bytes = oc_model_save_bytes(model, &size, &error);
    oc_model *saved = oc_model_load_bytes(bytes, size, &error);
    assert_ok(saved, error);
    graph = oc_model_graph(saved);
    ck_assert_ptr_nonnull(oc_graph_find_value(graph, "renamed"));
    ck_assert_str_eq(oc_value_annotation(oc_graph_input(graph, 0), "SCALE_TENSOR"), "renamed");
    oc_model_free(saved);
    free(bytes);
    oc_model_free(model);
}
END_TEST

static bool rebuild(oc_rewriter *rewriter, oc_node *node) {
    return oc_replace(rewriter, oc_node_output(node, 0),
                      OC_APPLY(rewriter, "Neg", oc_node_input(node, 0)));
}

static bool flatten(oc_rewriter *rewriter, oc_node *node) {
    return oc_replace(rewriter, oc_node_output(node, 0),
                      OC_APPLY(rewriter, "Flatten", oc_node_input(node, 0)));
}

static void assert_refused(bool (*rule)(oc_rewriter *, oc_node *), const char *message_part) {
    oc_model *model = parse_model(MODEL(13, g (float[3] x) => (float[3] y) { y = Neg(x) }));
    oc_error error;
    ck_assert(!apply(model, "Neg", rule, &error));
    assert_contains(error.message, message_part);
    oc_model_free(model);
}
// clang-format on

START_TEST(endless_rules_and_misfits_are_errors) {
    assert_refused(rebuild, "do not settle");
    assert_refused(flatten, "'y' is float[3], but its replacement is float[3,1]");
}
END_TEST

SUITE(a_replacement_takes_over_names_and_annotations, orphans_go_and_an_output_keeps_its_name,
      an_identity_brings_its_import, what_an_annotation_names_stays_even_once_renamed,
      endless_rules_and_misfits_are_errors)
