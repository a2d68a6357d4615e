/* Load, execute, analyze, simplify, verify and save together, on a model in the text syntax.
 * A first line of "#PASS:KEY=VALUE" has that pass tried as well. */
#include "fuzz.h"

#include "analysis/ranges/summary.h"
#include "exec/executor.h"
#include "onnxclean/cost.h"
#include "verify/session.h"

#include <stdlib.h>

enum { LARGEST_INPUT = 4096, OPEN_SIZE = 3 };

static oc_dim fix_size(void *context, oc_dim size) {
    (void)context;
    return oc_dim_is_number(size, NULL) ? size : oc_dim_of(OPEN_SIZE);
}

/* NULL if it has a default, or is large, or no such data can be made. */
static oc_datum *make_input(oc_arena *arena, const oc_value *input) {
    if (input->initializer || !input->label.declared)
        return NULL;
    oc_error error = {0};
    const oc_type *type = oc_type_map(arena, input->label.declared, fix_size, NULL);
    const oc_type *inner = oc_innermost_type(type);
    int64_t count = oc_type_element_count(inner->kind == OC_KIND_MAP ? inner->element : inner);
    return count >= 0 && count <= LARGEST_INPUT ? oc_make_datum(type, input->id, &error) : NULL;
}

static bool runs_within_limits(oc_model *model) {
    oc_arena arena = {0};
    oc_error error = {0};
    const oc_graph *graph = oc_model_graph(model);
    oc_datum **inputs = OC_NEW_ARRAY(&arena, oc_datum *, graph->inputs.count);
    oc_datum **outputs = OC_NEW_ARRAY(&arena, oc_datum *, graph->outputs.count);
    for (size_t i = 0; i < graph->inputs.count; i++)
        inputs[i] = make_input(&arena, graph->inputs.items[i]);

    oc_executor *executor = oc_executor_new(model);
    oc_executor_set_work_budget(executor, MOST_WORK);
    oc_executor_set_memory_limit(executor, MOST_MEMORY);
    oc_executor_set_loop_budget(executor, MOST_ITERATIONS);
    bool ok = succeeded(oc_execute(executor, inputs, outputs, &error), &error);
    oc_executor_free(executor);
    oc_release_data(inputs, graph->inputs.count);
    oc_release_data(outputs, graph->outputs.count);
    oc_arena_clear(&arena);
    return ok;
}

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

static void transform(oc_pipeline *pipeline, oc_model *model, oc_verify_mode mode) {
    oc_model *result = run_pipeline(pipeline, model, mode);
    if (result)
        check_binary_round_trip(result);
    oc_model_free(result);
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
    /* The verifier would spend long on a search for inputs that the others accept. */
    oc_verify_mode mode = runs_within_limits(model) ? OC_VERIFY_FINAL : OC_VERIFY_OFF;
    transform(simplify_pipeline(), model, mode);
    try_named_pass((const char *)data, size, model, mode);
    /* The analyses have budgets of their own, which are too large for a greedy model here. */
    if (mode == OC_VERIFY_FINAL)
        analyze(model);
    oc_model_free(model);
    return 0;
}
