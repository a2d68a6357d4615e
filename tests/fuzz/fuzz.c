#include "fuzz.h"

#include "base/text.h"
#include "ir/graph.h"
#include "onnxclean/rewrite.h"

#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

void require(bool holds, const char *promise, const char *detail) {
    if (holds)
        return;
    fprintf(stderr, "broken promise: %s\n%s\n", promise, detail);
    abort();
}

bool succeeded(bool ok, oc_error *error) {
    require(ok || (error->status != OC_OK && *error->message), "a failure is explained",
            error->message);
    *error = (oc_error){0};
    return ok;
}

void check_binary_round_trip(oc_model *model) {
    oc_error error = {0};
    size_t size = 0, size_again = 0;
    void *bytes = oc_model_save_bytes(model, &size, &error);
    if (!succeeded(bytes, &error))
        return;
    oc_model *loaded = oc_model_load_bytes(bytes, size, &error);
    require(loaded, "a saved model loads", error.message);
    void *again = oc_model_save_bytes(loaded, &size_again, &error);
    require(again, "a saved model can be saved again", error.message);
    require(size == size_again && memcmp(bytes, again, size) == 0, "it gives the same bytes", "");
    free(again);
    oc_model_free(loaded);
    free(bytes);
}

void check_text_round_trip(oc_model *model) {
    oc_error error = {0};
    char *text = oc_model_print(model, &error);
    if (!succeeded(text, &error))
        return;
    oc_model *parsed = oc_model_parse(text, strlen(text), &error);
    require(parsed, "a printed model parses", error.message);
    char *again = oc_model_print(parsed, &error);
    require(again, "a printed model can be printed again", error.message);
    require(oc_same(text, again), "it gives the same text", text);
    free(again);
    oc_model_free(parsed);
    free(text);
}

/* That leaves each node only the little work that it is always granted. */
static void spend_folding_budget(oc_rewriter *rewriter) {
    oc_rewriter_model(rewriter)->folding_work = INFINITY;
}

oc_pipeline *new_pipeline(void) {
    static const oc_pass spend = {OC_PASS_ABI, "SpendFoldingBudget", "Keeps later passes short.",
                                  .run = spend_folding_budget};
    static oc_registry *registry;
    oc_error error = {0};
    if (!registry) {
        registry = oc_registry_new();
        require(oc_registry_add(registry, &spend, &error), "a pass can be added", error.message);
    }
    oc_pipeline *pipeline = oc_pipeline_new(registry);
    require(oc_pipeline_add_pass(pipeline, spend.name, &error), "it can be used", error.message);
    oc_verifier *verifier = oc_pipeline_verifier(pipeline);
    oc_verifier_set_work_budget(verifier, MOST_WORK);
    oc_verifier_set_memory_limit(verifier, MOST_MEMORY);
    oc_verifier_set_loop_budget(verifier, MOST_ITERATIONS);
    return pipeline;
}

static void check_report(const oc_report *report) {
    char *text = oc_report_json(report);
    json_t *json = json_loads(text, JSON_ALLOW_NUL, NULL);
    require(json, "a report is JSON", text);
    json_decref(json);
    free(text);
    free(oc_report_summary(report));
}

oc_model *run_pipeline(oc_pipeline *pipeline, oc_model *model, oc_verify_mode mode) {
    oc_error error = {0};
    oc_model *result = NULL;
    oc_pipeline_set_verify_mode(pipeline, mode);
    oc_report *report = oc_pipeline_run(pipeline, model, &result, &error);
    if (succeeded(report, &error))
        check_report(report);
    oc_report_free(report);
    if (result && oc_model_validate(model, &error))
        require(oc_model_validate(result, &error), "a valid model stays valid", error.message);
    return result;
}

oc_pipeline *simplify_pipeline(void) {
    static oc_pipeline *pipeline;
    if (!pipeline) {
        oc_error error = {0};
        const char *text = oc_shipped_pipeline_text("simplify", &error);
        pipeline = new_pipeline();
        require(oc_pipeline_add_text(pipeline, text, strlen(text), &error),
                "a shipped pipeline can be read", error.message);
    }
    return pipeline;
}

/* The sanitizers' settings. A large allocation fails, which the library has to survive. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
const char *__asan_default_options(void);
const char *__ubsan_default_options(void);

const char *__asan_default_options(void) {
    return "allocator_may_return_null=1:max_allocation_size_mb=64:quarantine_size_mb=32:"
           "malloc_context_size=8";
}

const char *__ubsan_default_options(void) {
    return "halt_on_error=1:print_stacktrace=1";
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
