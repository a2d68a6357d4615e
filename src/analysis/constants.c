#include "analysis/constants.h"

#include "base/arena.h"
#include "exec/executor.h"

#include <math.h>
#include <stdlib.h>

struct oc_constants {
    oc_arena arena;
    oc_datum **data; /* by value id */
    size_t count;
    double affordable; /* the elements that are left */
};

static bool has_default(const oc_value *input) {
    return oc_value_initializer(input) != NULL;
}

void oc_freeze_defaults(oc_model *model) {
    oc_graph_freeze_inputs(oc_model_graph(model), has_default);
}

static oc_datum *look_up(void *context, const oc_value *value) {
    return ((const oc_constants *)context)->data[oc_value_id(value)];
}

static void adopt(oc_constants *constants, const oc_value *value, const oc_tensor *tensor) {
    if (tensor)
        constants->data[oc_value_id(value)] = oc_datum_new_tensor(tensor);
}

static bool reads_only_constants(oc_constants *constants, const oc_node *node) {
    for (size_t i = 0; i < oc_node_input_count(node); i++)
        if (oc_node_input(node, i) && !look_up(constants, oc_node_input(node, i)))
            return false;
    size_t count = 0;
    oc_value *const *captures = oc_node_captures(node, &count);
    for (size_t i = 0; i < count; i++)
        if (!look_up(constants, captures[i]))
            return false;
    return true;
}

/* Each reader goes through a result again. */
static bool can_afford(oc_constants *constants, const oc_value *value, const oc_datum *datum) {
    const oc_tensor *tensor = datum ? oc_datum_tensor(datum) : NULL;
    double elements =
        tensor ? (double)tensor->count * fmax((double)oc_value_use_count(value), 1) : 0;
    if (elements > constants->affordable)
        return false;
    constants->affordable -= elements;
    return true;
}

static void evaluate(oc_constants *constants, oc_executor *executor, const oc_node *node) {
    size_t count = oc_node_output_count(node);
    oc_datum **results = OC_NEW_ARRAY(&constants->arena, oc_datum *, count);
    oc_error ignored;
    bool ran = reads_only_constants(constants, node) && oc_node_is_deterministic(node) &&
               oc_execute_node(executor, node, look_up, constants, results, &ignored);
    for (size_t i = 0; i < count; i++) {
        const oc_value *output = oc_node_output(node, i);
        if (output && ran && can_afford(constants, output, results[i]))
            constants->data[oc_value_id(output)] = oc_datum_retain(results[i]);
        else if (output) /* inference knows the Shape of a value that varies */
            adopt(constants, output, oc_value_constant(output));
    }
    oc_release_data(results, count);
}

oc_constants *oc_constants_new(oc_model *model, double affordable) {
    enum { ELEMENTS_PER_WEIGHT_BYTE = 32 };
    oc_constants *constants = oc_alloc(sizeof *constants);
    constants->affordable =
        affordable + ELEMENTS_PER_WEIGHT_BYTE * (double)oc_model_dense_weight_bytes(model);
    constants->count = oc_model_value_ids(model);
    constants->data = OC_NEW_ARRAY(&constants->arena, oc_datum *, constants->count);
    const oc_graph *graph = oc_model_graph(model);
    for (const oc_value *v = oc_graph_first_initializer(graph); v; v = oc_value_next_initializer(v))
        adopt(constants, v, oc_value_initializer(v));
    double work = 0;
    oc_executor *executor = oc_executor_new_tallied(model, &work);
    OC_FOR_NODES(node, graph)
        evaluate(constants, executor, node);
    oc_executor_free(executor);
    return constants;
}

void oc_constants_free(oc_constants *constants) {
    oc_release_data(constants->data, constants->count);
    oc_arena_clear(&constants->arena);
    free(constants);
}

const oc_tensor *oc_constant_of(const oc_constants *constants, const oc_value *value) {
    const oc_datum *datum = value ? constants->data[oc_value_id(value)] : NULL;
    return datum ? oc_datum_tensor(datum) : NULL;
}
