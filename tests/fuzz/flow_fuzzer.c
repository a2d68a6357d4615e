/* Load, execute, analyze, simplify, verify and save together, on a model in the text syntax.
 * A first line of "#PASS:KEY=VALUE" has that pass tried as well. */
#include "fuzz.h"

#include "analysis/ranges/summary.h"
#include "onnxclean/cost.h"

#include <stdlib.h>

static void analyze(oc_model *model) {
    oc_arena arena = {0};
    oc_error error = {0};
    oc_ranges ranges;
    if (succeeded(oc_find_ranges(&arena, model, 0, NULL, &ranges, &error), &error))
        json_decref(oc_ranges_json(&arena, &ranges));
    oc_arena_clear(&arena);
    char *cost = oc_model_cost(model, false, &error);
    succeeded(cost, &error);
    free(cost);
}

static void try_named_pass(const char *text, size_t size, oc_model *model, oc_verify_mode mode) {
    const char *end = memchr(text, '\n', size);
    if (!end || *text != '#')
        return;
    oc_arena arena = {0};
    oc_error error = {0};
    oc_pipeline *pipeline = new_pipeline();
    const char *spec = oc_arena_substring(&arena, text + 1, (size_t)(end - text - 1));
    if (succeeded(oc_pipeline_add_pass(pipeline, spec, &error), &error))
        transform(pipeline, model, mode);
    oc_pipeline_free(pipeline);
    oc_arena_clear(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    oc_error error = {0};
    oc_model *model = oc_model_parse((const char *)data, size, &error);
    if (!succeeded(model, &error))
        return 0;
    oc_verify_mode mode = affordable_mode(model);
    transform(simplify_pipeline(), model, mode);
    try_named_pass((const char *)data, size, model, mode);
    /* The analyses have budgets of their own, which are too large for a greedy model here. */
    if (mode == OC_VERIFY_FINAL)
        analyze(model);
    oc_model_free(model);
    return 0;
}
