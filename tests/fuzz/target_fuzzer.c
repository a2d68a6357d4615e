/* Target files, as `check --for` and `--for` use them. An input is a target file, and then a
 * model. */
#include "fuzz.h"

#include "base/map.h"
#include "onnxclean/show.h"

static void hear_finding(void *context, const char *text) {
    hear_message(context, OC_MESSAGE_NOTE, text);
}

static void hear_line(void *context, oc_tone tone, const char *text) {
    (void)tone;
    hear_finding(context, text);
}

static void check(const oc_profile *target, oc_model *model) {
    oc_diagnosis *diagnosis = oc_diagnosis_new(model, target, 0, NULL);
    oc_show_diagnosis(&(oc_display){hear_line, .is_verbose = true}, diagnosis, "model");
    oc_show_diagnosis(&(oc_display){hear_line, .is_json = true}, diagnosis, "model");
    oc_diagnosis_free(diagnosis);
}

static void fit(const char *path, oc_model *model) {
    oc_error error = {0};
    oc_pipeline *pipeline = new_pipeline();
    require(oc_pipeline_add_target(pipeline, path, &error), "--for takes what check takes",
            error.message);
    oc_pipeline_on_message(pipeline, hear_message, NULL);
    transform(pipeline, model, affordable_mode(model));
    oc_pipeline_free(pipeline);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    oc_error error = {0};
    size_t whole_size = size;
    oc_model *model = take_model(data, &size);
    const char *path = write_scratch_file("target.yaml", data, size);
    oc_profile *target = oc_profile_open(path, &error);
    if (succeeded(target, &error)) {
        succeeded(oc_profile_check(target, model, hear_finding, NULL, &error), &error);
        /* These run whole pipelines, which takes a hundred times as long, so few inputs get one.
         * Those of `check` have budgets of their own, too large for a greedy model. */
        uint64_t lot = oc_hash(data, whole_size, 0) % 16;
        if (lot == 0 && affordable_mode(model) == OC_VERIFY_FINAL)
            check(target, model);
        if (lot == 1)
            fit(path, model);
    }
    oc_profile_free(target);
    oc_model_free(model);
    clear_scratch_folder();
    return 0;
}
