/* Runs the shipped pipelines, and tells what they leave. */
#ifndef OC_TESTS_PASSES_SHIPPED_H
#define OC_TESTS_PASSES_SHIPPED_H

#include "base/text.h"
#include "cases.h"
#include "onnxclean/pipeline.h"

static inline oc_pipeline *shipped_pipeline(const char *name) {
    oc_error error = {0};
    oc_pipeline *pipeline = oc_pipeline_new(NULL);
    assert_ok(oc_pipeline_add_file(pipeline, name, &error), error);
    return pipeline;
}

/* Frees the pipeline. The result is valid and, unless verification is off, verified. */
static inline oc_model *clean_with(oc_pipeline *pipeline, const char *text) {
    oc_error error = {0};
    oc_model *original = parse_model(text);
    oc_model *result = NULL;
    oc_report *report = oc_pipeline_run(pipeline, original, &result, &error);
    assert_ok(report, error);
    ck_assert_msg(!oc_report_comparison(report) || oc_report_verdict(report) == OC_VERIFIED,
                  "%s\nin %s", oc_report_reason(report), text);
    assert_ok(oc_model_validate(result, &error), error);
    oc_report_free(report);
    oc_model_free(original);
    oc_pipeline_free(pipeline);
    return result;
}

/* Frees the model. `expected` lists the operators of its nodes at every depth, in order. */
static inline void assert_operators(oc_model *model, const char *expected) {
    oc_arena arena = {0};
    oc_text found = {&arena};
    const char *separator = "";
    OC_FOR_ALL_NODES(node, model) {
        oc_text_format(&found, "%s%s", separator, oc_node_op_type(node));
        separator = " ";
    }
    ck_assert_str_eq(oc_text_string(&found), expected);
    oc_arena_clear(&arena);
    oc_model_free(model);
}

#endif
