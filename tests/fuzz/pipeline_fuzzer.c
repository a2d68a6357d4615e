/* The readers of pipeline files and of --pass. What they accept is run on a small model. */
#include "fuzz.h"

#include "base/arena.h"

/* Runs it if it was read, and frees it. */
static void finish(oc_pipeline *pipeline, bool is_read, oc_error *error) {
    if (succeeded(is_read, error)) {
        oc_model *model = small_model();
        transform(pipeline, model, OC_VERIFY_OFF);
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
