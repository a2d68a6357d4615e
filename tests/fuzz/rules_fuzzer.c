/* Text rules: read, applied and verified. An input is a list of rules, and then a model. */
#include "fuzz.h"

#include "base/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    oc_arena arena = {0};
    oc_error error = {0};
    oc_model *model = take_model(data, &size);
    oc_pipeline *pipeline = new_pipeline();
    oc_text text = {&arena};
    oc_text_add(&text, "passes:\n- rules:\n  ");
    for (size_t i = 0; i < size; i++) {
        oc_text_append(&text, (const char *)data + i, 1);
        oc_text_add(&text, data[i] == '\n' ? "  " : "");
    }
    /* Only a listener makes the rules look for near misses. */
    if (size % 2)
        oc_pipeline_on_message(pipeline, hear_message, NULL);
    if (succeeded(oc_pipeline_add_text(pipeline, text.bytes, text.size, &error), &error))
        transform(pipeline, model, affordable_mode(model));
    oc_pipeline_free(pipeline);
    oc_model_free(model);
    oc_arena_clear(&arena);
    return 0;
}
