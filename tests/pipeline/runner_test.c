/* Running pipelines: repeats, skipping, validation, blame and the report. */
#include "ir/graph.h"
#include "onnxclean/pipeline.h"
#include "support.h"

#include <jansson.h>
#include <stdlib.h>

static bool drop_double_neg(oc_rewriter *rewriter, oc_node *node) {
    oc_node *inner = oc_value_producer(oc_node_input(node, 0));
    if (!inner || !oc_node_is(inner, "Neg"))
        return oc_decline(rewriter, "it is alone");
    oc_note(rewriter, "two Negs cancel");
    return oc_replace(rewriter, oc_node_output(node, 0), oc_node_input(inner, 0));
}

static bool drop_node(oc_rewriter *rewriter, oc_node *node) {
    return oc_replace(rewriter, oc_node_output(node, 0), oc_node_input(node, 0));
}

static void drop_one_identity(oc_rewriter *rewriter) {
    OC_FOR_ALL_NODES(node, oc_rewriter_model(rewriter)) {
        if (oc_node_is(node, "Identity")) {
            drop_node(rewriter, node);
            oc_remove_unused_node(rewriter, node);
            oc_rewriter_commit(rewriter);
            return;
        }
    }
}

static void rename_input(oc_rewriter *rewriter) {
    oc_model *model = oc_rewriter_model(rewriter);
    oc_value_set_name(oc_graph_input(oc_model_graph(model), 0),
                      oc_model_fresh_name(model, "in\x1b\xff"));
    oc_rewriter_commit(rewriter);
}

static void add_stray_attribute(oc_rewriter *rewriter) {
    oc_node_set_int(oc_model_first_node(oc_rewriter_model(rewriter)), "stray", 1);
}

static void give_up(oc_rewriter *rewriter) {
    oc_rewriter_fail(rewriter, OC_ERROR_UNSUPPORTED, "it cannot be done");
}

static const oc_pass passes[] = {
    {OC_PASS_ABI, "DropDoubleNeg", "Right.",
     .rules = (const oc_rule[]){{"Neg", drop_double_neg}, {0}}},
    {OC_PASS_ABI, "DropRelu", "Wrong.", .rules = (const oc_rule[]){{"Relu", drop_node}, {0}}},
    {OC_PASS_ABI, "DropOneIdentity", "Needs repeating.", .run = drop_one_identity},
    {OC_PASS_ABI, "RenameInput", "Never settles.", .run = rename_input},
    {OC_PASS_ABI, "AddStrayAttribute", "Breaks the model.", .run = add_stray_attribute},
    {OC_PASS_ABI, "GiveUp", "Fails.", .run = give_up},
};

// clang-format off
static const char chain[] = MODEL(13,
    g (float[N,8] x) => (float[N,8] y) {
        a = Neg(x)
        [second] b = Neg(a)
        c = Identity(b)
        d = Identity(c)
        e = Identity(d)
        f = Relu(e)
        y = Tanh(f)
    });
// clang-format on

/* Each test runs in a process of its own. */
static oc_registry *registry;
static oc_pipeline *pipeline;
static oc_model *original, *result;
static oc_report *report;
static json_t *json;
static oc_error error;

static void prepare(const char *yaml) {
    registry = oc_registry_new();
    for (size_t i = 0; i < OC_COUNT(passes); i++)
        assert_ok(oc_registry_add(registry, &passes[i], &error), error);
    pipeline = oc_pipeline_new(registry);
    assert_ok(oc_pipeline_add_text(pipeline, yaml, strlen(yaml), &error), error);
    original = parse_model(chain);
}

static void run(void) {
    report = oc_pipeline_run(pipeline, original, &result, &error);
    assert_ok(report, error);
    char *text = oc_report_json(report);
    json = json_loads(text, 0, NULL);
    ck_assert_ptr_nonnull(json);
    free(text);
}

static void assert_run_is_refused(const char *message_part) {
    ck_assert_ptr_null(oc_pipeline_run(pipeline, original, &result, &error));
    ck_assert_ptr_null(result);
    assert_contains(error.message, message_part);
}

static json_t *item(const char *list, size_t index) {
    return json_array_get(json_object_get(json, list), index);
}

static json_int_t pass_figure(size_t index, const char *key) {
    return json_integer_value(json_object_get(item("passes", index), key));
}

START_TEST(the_original_is_left_as_it_was) {
    prepare("passes: [DropDoubleNeg, DropOneIdentity]");
    run();
    ck_assert_int_eq(oc_report_verdict(report), OC_VERIFIED);
    ck_assert(oc_report_changed(report));
    ck_assert_uint_eq(oc_model_node_count(original), 7);
    ck_assert_uint_eq(oc_model_node_count(result), 4);
    char *summary = oc_report_summary(report);
    assert_contains(summary, "changed: DropDoubleNeg (1), DropOneIdentity (1)\nnodes: 7 -> 4\n");
    assert_contains(summary, "\nverified: largest error 0 in ");
    free(summary);
}
END_TEST

START_TEST(an_unchanged_model_is_still_compared) {
    prepare("passes: []\nverify: each");
    run();
    ck_assert(!oc_report_changed(report));
    ck_assert_ptr_nonnull(oc_comparison_trial(oc_report_comparison(report), 0));
}
END_TEST

START_TEST(repeat_runs_until_nothing_changes) {
    prepare("passes: [repeat: [DropOneIdentity], DropOneIdentity]");
    run();
    ck_assert_uint_eq(oc_model_node_count(result), 4);
    ck_assert_int_eq(pass_figure(0, "runs"), 4);
    ck_assert_ptr_null(item("notes", 0));
}
END_TEST

START_TEST(settle_discards_the_round_that_gives_back_its_graph) {
    prepare("passes: [settle: [DropOneIdentity, RenameInput]]");
    run();
    ck_assert_uint_eq(oc_model_node_count(result), 4);
    ck_assert_int_eq(pass_figure(0, "rewrites"), 3);
    ck_assert_int_eq(pass_figure(1, "runs"), 4);
    ck_assert_int_eq(pass_figure(1, "rewrites"), 3);
    ck_assert_ptr_null(item("notes", 0));
    ck_assert_int_eq(oc_report_verdict(report), OC_VERIFIED);
}
END_TEST

START_TEST(a_pass_runs_again_only_after_a_change) {
    prepare("passes: [DropDoubleNeg, DropDoubleNeg, DropOneIdentity, DropDoubleNeg]");
    run();
    ck_assert_int_eq(pass_figure(0, "runs"), 2);
    ck_assert_int_eq(pass_figure(0, "rewrites"), 1);
}
END_TEST

START_TEST(nested_repeats_that_never_settle_are_bounded) {
    prepare("passes:\n- repeat:\n  - repeat: [RenameInput]");
    run();
    ck_assert_int_eq(pass_figure(0, "runs"), 100);
    assert_contains(json_string_value(item("notes", 0)), ":3: 'repeat' did not converge");
    ck_assert_int_eq(oc_report_verdict(report), OC_VERIFIED);
}
END_TEST

static void assert_relu_is_blamed(oc_verify_mode mode) {
    prepare("passes: [DropDoubleNeg, repeat: [DropRelu, DropOneIdentity]]");
    oc_pipeline_set_verify_mode(pipeline, mode);
    run();
    ck_assert_ptr_null(result);
    ck_assert_int_eq(oc_report_verdict(report), OC_MISMATCH);
    ck_assert_str_eq(oc_report_culprit(report), "DropRelu");
    assert_contains(oc_report_reason(report), "DropRelu");
    ck_assert_int_eq(pass_figure(0, "runs"), 1);
    ck_assert_uint_eq(json_array_size(json_object_get(json, "notes")), 1);
}

START_TEST(a_replay_names_the_wrong_pass) {
    assert_relu_is_blamed(OC_VERIFY_FINAL);
}
END_TEST

START_TEST(verifying_each_pass_stops_at_the_wrong_one) {
    assert_relu_is_blamed(OC_VERIFY_EACH);
    ck_assert_ptr_null(item("passes", 2));
}
END_TEST

START_TEST(a_files_tolerance_applies) {
    prepare("passes: [DropRelu]\nverify: {rtol: 1000}");
    run();
    ck_assert_int_eq(oc_report_verdict(report), OC_VERIFIED);
}
END_TEST

START_TEST(a_skipped_pass_does_not_run) {
    prepare("passes: [repeat: [DropRelu]]");
    ck_assert(!oc_pipeline_skip(pipeline, "DropRelo", &error));
    assert_ok(oc_pipeline_skip(pipeline, "DropRelu", &error), error);
    run();
    ck_assert(!oc_report_changed(report));
}
END_TEST

START_TEST(nodes_are_kept_by_their_name_or_an_outputs) {
    prepare("passes: [DropDoubleNeg, DropRelu]");
    oc_pipeline_keep(pipeline, "second");
    oc_pipeline_keep(pipeline, "f");
    run();
    ck_assert(!oc_report_changed(report));
    oc_model_free(result);
    oc_pipeline_keep(pipeline, "secnod");
    assert_run_is_refused("no node 'secnod' to keep; did you mean 'second'?");
}
END_TEST

START_TEST(a_pass_that_breaks_the_model_is_named) {
    prepare("passes: [DropDoubleNeg, AddStrayAttribute]\nverify: off");
    assert_run_is_refused("pass AddStrayAttribute left the model invalid");
}
END_TEST

START_TEST(a_pass_that_fails_is_named) {
    prepare("passes: [GiveUp]");
    assert_run_is_refused("GiveUp: it cannot be done");
    ck_assert_int_eq(error.status, OC_ERROR_UNSUPPORTED);
}
END_TEST

START_TEST(a_model_for_training_is_not_transformed) {
    prepare("passes: [DropDoubleNeg]");
    original->has_training_info = true;
    assert_run_is_refused("training information");
}
END_TEST

START_TEST(odd_names_are_escaped) {
    prepare("passes: [RenameInput]");
    run();
    ck_assert_str_eq(json_string_value(json_object_get(item("renames", 0), "to")), "in\\x1b\\xff");
    char *summary = oc_report_summary(report);
    assert_contains(summary, "renamed input: x -> in\\x1b\\xff\n");
    free(summary);
}
END_TEST

SUITE(the_original_is_left_as_it_was, an_unchanged_model_is_still_compared,
      repeat_runs_until_nothing_changes, settle_discards_the_round_that_gives_back_its_graph,
      a_pass_runs_again_only_after_a_change, nested_repeats_that_never_settle_are_bounded,
      a_replay_names_the_wrong_pass, verifying_each_pass_stops_at_the_wrong_one,
      a_files_tolerance_applies, a_skipped_pass_does_not_run,
      nodes_are_kept_by_their_name_or_an_outputs, a_pass_that_breaks_the_model_is_named,
      a_pass_that_fails_is_named, a_model_for_training_is_not_transformed, odd_names_are_escaped)
