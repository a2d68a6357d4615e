/* Assertions on what the executor computes. */
#include "describe.h"
#include "support.h"

#include "ir/graph.h"

#include <math.h>

static const double tolerance = 1e-5;

static bool is_close(double got, double wanted) {
    if (!isfinite(wanted))
        return got == wanted || (isnan(got) && isnan(wanted));
    return fabs(got - wanted) <= tolerance * fmax(1, fabs(wanted));
}

static bool matches(const oc_tensor *got, const oc_tensor *wanted) {
    if (!oc_dtype_is_float(wanted->dtype))
        return oc_tensor_equal(got, wanted);
    if (got->dtype != wanted->dtype || !oc_tensor_same_shape(got, wanted))
        return false;
    for (int64_t i = 0; i < got->count; i++)
        if (!is_close(oc_tensor_real(got, i), oc_tensor_real(wanted, i)))
            return false;
    return true;
}

/* The outputs, for the caller to release, or NULL. */
static oc_datum **run(oc_arena *arena, oc_model *model, oc_error *error) {
    const oc_graph *graph = oc_model_graph(model);
    oc_datum **inputs = OC_NEW_ARRAY(arena, oc_datum *, oc_graph_input_count(graph));
    oc_datum **outputs = OC_NEW_ARRAY(arena, oc_datum *, oc_graph_output_count(graph));
    oc_executor *executor = oc_executor_new(model);
    bool ok = oc_execute(executor, inputs, outputs, error);
    oc_executor_free(executor);
    return ok ? outputs : NULL;
}

static void check_output(oc_arena *arena, const char *text, const oc_value *output,
                         const oc_tensor *got) {
    const char *name = oc_value_name(output);
    const oc_value *want =
        oc_graph_find_value(output->graph, oc_arena_format(arena, "want_%s", name));
    ck_assert_msg(want && want->initializer, "there is no initializer want_%s\nin %s", name, text);
    ck_assert_msg(got, "'%s' is not a tensor\nin %s", name, text);
    ck_assert_msg(matches(got, want->initializer), "'%s' is %s\nand not %s\nin %s", name,
                  describe_tensor(arena, got), describe_tensor(arena, want->initializer), text);

    const oc_type *inferred = oc_value_type(output);
    ck_assert_msg(!oc_type_conflicts(inferred, oc_type_of_tensor(arena, got)),
                  "'%s' is inferred as %s but is %s\nin %s", name,
                  oc_type_describe(arena, inferred), describe_tensor(arena, got), text);
}

void assert_computes(const char *text) {
    oc_arena arena = {0};
    oc_error error = {0};
    oc_model *model = parse_model(text);
    oc_datum **outputs = run(&arena, model, &error);
    ck_assert_msg(outputs, "%s\nin %s", error.message, text);
    ck_assert_msg(oc_model_infer(model, &error), "inference fails: %s\nin %s", error.message, text);
    const oc_graph *graph = oc_model_graph(model);
    ck_assert_msg(oc_graph_output_count(graph) > 0, "there is no output to check in %s", text);
    for (size_t i = 0; i < oc_graph_output_count(graph); i++) {
        check_output(&arena, text, oc_graph_output(graph, i), oc_datum_tensor(outputs[i]));
        oc_datum_release(outputs[i]);
    }
    oc_model_free(model);
    oc_arena_clear(&arena);
}

void assert_run_fails(const char *text, const char *message_part) {
    oc_arena arena = {0};
    oc_error error = {0};
    oc_model *model = parse_model(text);
    ck_assert_msg(!run(&arena, model, &error), "the executor accepts %s", text);
    assert_contains(error.message, message_part);
    oc_model_free(model);
    oc_arena_clear(&arena);
}
