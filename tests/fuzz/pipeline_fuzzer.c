/* The readers of pipeline files and of --pass. What they accept is run on a small model. */
#include "fuzz.h"

#include "base/arena.h"

#define TEXT(...) #__VA_ARGS__

// clang-format off
static const char model_text[] = TEXT(
    <ir_version: 8, opset_import: ["" : 13]>
    g (float[N,1,3,3] x) => (float[N,1,3,3] y)
    <float[1,1,1,1] w = {2}> {
        c = Conv(x, w)
        y = Relu(c)
    });
// clang-format on

/* Runs it if it was read, and frees it. */
static void finish(oc_pipeline *pipeline, bool is_read, oc_error *error) {
    if (succeeded(is_read, error)) {
        oc_model *model = oc_model_parse(model_text, strlen(model_text), error);
        require(model, "the model parses", error->message);
        oc_model_free(run_pipeline(pipeline, model, OC_VERIFY_OFF));
        oc_model_free(model);
    }
    oc_pipeline_free(pipeline);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    oc_arena arena = {0};
    oc_error error = {0};
    oc_pipeline *pipeline = new_pipeline();
    finish(pipeline, oc_pipeline_add_text(pipeline, (const char *)data, size, &error), &error);

    const char *spec = oc_arena_substring(&arena, (const char *)data, size);
    pipeline = new_pipeline();
    finish(pipeline, oc_pipeline_add_pass(pipeline, spec, &error), &error);
    oc_arena_clear(&arena);
    return 0;
}
