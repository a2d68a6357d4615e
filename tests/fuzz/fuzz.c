#include "fuzz.h"

#include "base/text.h"
#include "exec/executor.h"
#include "ir/graph.h"
#include "onnxclean/rewrite.h"
#include "verify/session.h"

#include <dirent.h>
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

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

oc_verdict transform(oc_pipeline *pipeline, oc_model *model, oc_verify_mode mode) {
    oc_error error = {0};
    oc_model *result = NULL;
    oc_pipeline_set_verify_mode(pipeline, mode);
    oc_report *report = oc_pipeline_run(pipeline, model, &result, &error);
    if (succeeded(report, &error))
        check_report(report);
    oc_verdict verdict = report ? oc_report_verdict(report) : OC_NOT_VERIFIED;
    oc_report_free(report);
    if (result && oc_model_validate(model, &error))
        require(oc_model_validate(result, &error), "a valid model stays valid", error.message);
    if (result)
        check_binary_round_trip(result);
    oc_model_free(result);
    return verdict;
}

void hear_message(void *context, oc_message_kind kind, const char *text) {
    (void)context, (void)kind;
    require(strlen(text) < INT32_MAX, "a message is a string", "");
}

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

oc_verify_mode affordable_mode(oc_model *model) {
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
    return ok ? OC_VERIFY_FINAL : OC_VERIFY_OFF;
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

oc_model *parse_graph(int opset, const char *graph) {
    oc_arena arena = {0};
    oc_error error = {0};
    const char *text = oc_arena_format(
        &arena, "<ir_version: 10, opset_import: [\"\" : %d, \"ai.onnx.ml\" : 3]> %s", opset, graph);
    oc_model *model = oc_model_parse(text, strlen(text), &error);
    require(model, "the model parses", error.message);
    oc_arena_clear(&arena);
    return model;
}

oc_model *small_model(void) {
    return parse_graph(13, "g (float[N,1,3,3] x) => (float[N,1,3,3] y) <float[1,1,1,1] w = {2}>"
                           "{ c = Conv(x, w)  y = Relu(c) }");
}

const char *find_mark(const char *start, const char *end, const char *mark) {
    for (size_t size = strlen(mark); (size_t)(end - start) >= size; start++)
        if (memcmp(start, mark, size) == 0)
            return start;
    return end;
}

oc_model *take_model(const uint8_t *data, size_t *size) {
    oc_error error = {0};
    const char *text = (const char *)data, *end = text + *size;
    const char *start = find_mark(text, end, "\n<");
    *size = (size_t)(start - text);
    oc_model *model = oc_model_parse(start, (size_t)(end - start), &error);
    return succeeded(model, &error) ? model : small_model();
}

static oc_arena scratch_paths;
static char scratch_folder[] = P_tmpdir "/onnxclean-fuzz-XXXXXX";

static void remove_scratch_folder(void) {
    clear_scratch_folder();
    rmdir(scratch_folder);
}

const char *scratch_path(const char *name) {
    static bool exists;
    if (!exists) {
        exists = mkdtemp(scratch_folder) != NULL;
        require(exists && atexit(remove_scratch_folder) == 0, "a folder can be made", "");
    }
    return oc_arena_format(&scratch_paths, "%s/%s", scratch_folder, name);
}

const char *write_scratch_file(const char *name, const void *bytes, size_t size) {
    const char *path = scratch_path(name);
    FILE *file = fopen(path, "wb");
    require(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0,
            "a file can be written", path);
    return path;
}

void clear_scratch_folder(void) {
    DIR *folder = opendir(scratch_path(""));
    for (const struct dirent *entry = NULL; folder && (entry = readdir(folder));)
        if (*entry->d_name != '.')
            unlink(scratch_path(entry->d_name));
    if (folder)
        closedir(folder);
    oc_arena_clear(&scratch_paths);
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
