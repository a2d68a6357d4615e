/* Assertions on what a pass does. */
#include "describe.h"
#include "support.h"

#include "base/text.h"
#include "onnxclean/pipeline.h"

/* The result, or NULL if the pass or its options fail. */
static oc_model *apply(const char *pass, oc_model *model, oc_verify_mode mode, bool *changed,
                       oc_error *error) {
    oc_pipeline *pipeline = oc_pipeline_new(NULL);
    oc_pipeline_set_verify_mode(pipeline, mode);
    oc_model *result = NULL;
    oc_report *report = oc_pipeline_add_pass(pipeline, pass, error)
                            ? oc_pipeline_run(pipeline, model, &result, error)
                            : NULL;
    if (report && mode != OC_VERIFY_OFF)
        ck_assert_msg(oc_report_verdict(report) == OC_VERIFIED, "%s is not verified: %s", pass,
                      oc_report_reason(report));
    *changed = report && oc_report_changed(report);
    oc_report_free(report);
    oc_pipeline_free(pipeline);
    return result;
}

oc_model *transform(const char *pass, const char *text) {
    oc_error error = {0};
    bool changed = false;
    oc_model *model = parse_model(text);
    oc_model *result = apply(pass, model, OC_VERIFY_FINAL, &changed, &error);
    ck_assert_msg(result, "%s\nin %s", error.message, text);
    ck_assert_msg(oc_model_validate(result, &error), "%s gives an invalid model: %s\nfrom %s", pass,
                  error.message, text);
    oc_model_free(model);
    return result;
}

static void assert_changes_nothing(const char *pass, oc_model *model, const char *complaint) {
    oc_arena arena = {0};
    oc_error error = {0};
    bool changed = false;
    const char *before = describe_model(&arena, model);
    oc_model *result = apply(pass, model, OC_VERIFY_OFF, &changed, &error);
    ck_assert_msg(result, "%s\nin\n%s", error.message, before);
    const char *after = describe_model(&arena, result);
    ck_assert_msg(!changed && oc_same(before, after), "%s %s\n%sinto\n%s", pass, complaint, before,
                  after);
    oc_model_free(result);
    oc_arena_clear(&arena);
}

void assert_rewrites(const char *pass, const char *text, const char *expected) {
    oc_arena arena = {0};
    oc_model *result = transform(pass, text);
    oc_model *wanted = parse_model(expected);
    const char *got_text = describe_model(&arena, result);
    const char *wanted_text = describe_model(&arena, wanted);
    ck_assert_msg(oc_same(got_text, wanted_text), "%s gives\n%sand not\n%s", pass, got_text,
                  wanted_text);
    assert_changes_nothing(pass, result, "changes its own result");
    oc_model_free(result);
    oc_model_free(wanted);
    oc_arena_clear(&arena);
}

void assert_leaves_alone(const char *pass, const char *text) {
    oc_model *model = parse_model(text);
    assert_changes_nothing(pass, model, "changes");
    oc_model_free(model);
}

void assert_pass_fails(const char *pass, const char *text, const char *message_part) {
    oc_error error = {0};
    bool changed = false;
    oc_model *model = parse_model(text);
    ck_assert_msg(!apply(pass, model, OC_VERIFY_OFF, &changed, &error), "%s accepts %s", pass,
                  text);
    assert_contains(error.message, message_part);
    oc_model_free(model);
}
