/* Expectations of the model itself: what the executor computes, and what inference finds. */
#include "describe.h"
#include "expectations.h"
#include "models.h"

#include "ir/tensor.h"
#include "ir/type.h"
#include "onnxclean/execute.h"
#include "onnxclean/graph.h"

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

/* The outputs, for release_outputs, or NULL. */
static oc_datum **execute(outcome *o, oc_error *error) {
    const oc_graph *graph = oc_model_graph(o->model);
    oc_datum **inputs = OC_NEW_ARRAY(o->arena, oc_datum *, oc_graph_input_count(graph));
    oc_datum **outputs = OC_NEW_ARRAY(o->arena, oc_datum *, oc_graph_output_count(graph));
    oc_executor *executor = oc_executor_new(o->model);
    bool ok = oc_execute(executor, inputs, outputs, error);
    oc_executor_free(executor);
    return ok ? outputs : NULL;
}

static void release_outputs(const outcome *o, oc_datum **outputs) {
    for (size_t i = 0; outputs && i < oc_graph_output_count(oc_model_graph(o->model)); i++)
        oc_datum_release(outputs[i]);
}

static const char *check_output(oc_arena *arena, const oc_value *output, const oc_tensor *got,
                                const oc_graph *wanted) {
    const char *name = oc_value_name(output);
    const oc_value *listed = oc_graph_find_value(wanted, name);
    if (!listed || !got)
        return oc_arena_format(arena, "'%s' is %s", name, got ? "not listed" : "no tensor");
    if (!matches(got, oc_value_initializer(listed)))
        return oc_arena_format(arena, "'%s' is %s\nand not %s", name, describe_tensor(arena, got),
                               describe_tensor(arena, oc_value_initializer(listed)));
    const oc_type *inferred = oc_value_type(output);
    if (oc_type_conflicts(inferred, oc_type_of_tensor(arena, got)))
        return oc_arena_format(arena, "'%s' is inferred as %s but is %s", name,
                               oc_type_describe(arena, inferred), describe_tensor(arena, got));
    return NULL;
}

static const char *check_outputs(outcome *o, oc_datum **outputs, const oc_graph *wanted) {
    const oc_graph *graph = oc_model_graph(o->model);
    size_t listed = 0;
    for (oc_value *v = oc_graph_first_initializer(wanted); v; v = oc_value_next_initializer(v))
        listed++;
    if (listed != oc_graph_output_count(graph))
        return "each output must be listed, and nothing else";
    const char *complaint = NULL;
    for (size_t i = 0; i < listed && !complaint; i++)
        complaint =
            check_output(o->arena, oc_graph_output(graph, i), oc_datum_tensor(outputs[i]), wanted);
    return complaint;
}

const char *computes(outcome *o, directive d, const char *text) {
    (void)text;
    oc_error error;
    const char *listing =
        oc_arena_format(o->arena, "<ir_version: 10> g () => () <%s\n> {}", d.text);
    oc_model *wanted = oc_model_parse(listing, strlen(listing), &error);
    oc_datum **outputs = wanted ? execute(o, &error) : NULL;
    const char *complaint = outputs && oc_model_infer(o->model, &error)
                                ? check_outputs(o, outputs, oc_model_graph(wanted))
                                : oc_arena_string(o->arena, error.message);
    release_outputs(o, outputs);
    oc_model_free(wanted);
    return complaint;
}

const char *cannot_run(outcome *o, directive d, const char *text) {
    (void)d;
    oc_error error;
    oc_datum **outputs = execute(o, &error);
    release_outputs(o, outputs);
    return outputs ? "the executor accepts the model" : look_for(o, text, error.message);
}

const char *infers(outcome *o, directive d, const char *text) {
    (void)d;
    oc_error error;
    const oc_value *value = find_value(o->model, next_word(o->arena, &text), &error);
    if (!value || !oc_model_infer(o->model, &error))
        return oc_arena_string(o->arena, error.message);
    return compare(o, oc_type_describe(o->arena, oc_value_type(value)), text);
}

const char *cannot_infer(outcome *o, directive d, const char *text) {
    (void)d;
    oc_error error;
    return oc_model_infer(o->model, &error) ? "inference accepts the model"
                                            : look_for(o, text, error.message);
}
