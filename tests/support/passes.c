/* Runs a pass for a test that an .onnxtest file cannot express. */
#include "support.h"

#include "onnxclean/pipeline.h"

oc_model *transform(const char *pass, const char *text) {
    oc_error error = {0};
    oc_model *model = parse_model(text), *result = NULL;
    oc_pipeline *pipeline = oc_pipeline_new(NULL);
    assert_ok(oc_pipeline_add_pass(pipeline, pass, &error), error);
    oc_report *report = oc_pipeline_run(pipeline, model, &result, &error);
    ck_assert_msg(report, "%s\nin %s", error.message, text);
    ck_assert_msg(oc_report_verdict(report) == OC_VERIFIED, "%s is not verified: %s", pass,
                  oc_report_reason(report));
    ck_assert_msg(oc_model_validate(result, &error), "%s gives an invalid model: %s\nfrom %s", pass,
                  error.message, text);
    oc_report_free(report);
    oc_pipeline_free(pipeline);
    oc_model_free(model);
    return result;
}
