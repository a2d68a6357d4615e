#include "verify/chain.h"

#include "base/text.h"
#include "exec/executor.h"

static const char *source_of(const oc_chain *chain, const oc_value *input) {
    for (size_t i = 0; i < chain->links.count; i++)
        if (oc_same(chain->links.items[i].to, input->label.name))
            return chain->links.items[i].from;
    return NULL;
}

static bool is_passed_on(const oc_chain *chain, const oc_value *output) {
    for (size_t i = 0; i < chain->links.count; i++)
        if (oc_same(chain->links.items[i].from, output->label.name))
            return true;
    return false;
}

static const char *name_in_result(const oc_chain *chain, const oc_value *value) {
    for (size_t i = 0; value->graph->model == chain->second && i < chain->rename_count; i++)
        if (chain->renames[i].kind != OC_RENAMED_DIM &&
            oc_same(chain->renames[i].from, value->label.name))
            return chain->renames[i].to;
    return value->label.name;
}

/* The count of the inputs if there is none of that name. */
static size_t place_of_input(const oc_graph *graph, const char *name) {
    size_t place = 0;
    while (place < graph->inputs.count && !oc_same(graph->inputs.items[place]->label.name, name))
        place++;
    return place;
}

static bool is_given_by_user(const oc_chain *chain, const oc_value *input) {
    return !oc_value_is_stored_constant(input) &&
           (input->graph->model == chain->first || !source_of(chain, input));
}

bool oc_chain_fits(const oc_chain *chain, const oc_model *merged, oc_error *error) {
    const oc_graph *result = oc_model_graph(merged);
    size_t inputs = 0, outputs = 0;
    for (int stage = 0; stage < 2; stage++) {
        const oc_graph *graph = oc_model_graph(stage ? chain->second : chain->first);
        for (size_t i = 0; i < graph->inputs.count; i++) {
            const oc_value *was = graph->inputs.items[i];
            if (!is_given_by_user(chain, was))
                continue;
            const oc_value *is = oc_graph_input(result, inputs++);
            if (!is || !oc_same(is->label.name, name_in_result(chain, was)) ||
                !is->initializer != !was->initializer)
                return oc_fail(error, OC_ERROR_MODEL, "the result lacks input '%s'",
                               was->label.name);
        }
        for (size_t i = 0; i < graph->outputs.count; i++) {
            const oc_value *was = oc_graph_output(graph, i);
            if (stage == 0 && is_passed_on(chain, was))
                continue;
            const oc_value *is = oc_graph_output(result, outputs++);
            if (!is || !oc_same(is->label.name, name_in_result(chain, was)))
                return oc_fail(error, OC_ERROR_MODEL, "the result lacks output '%s'",
                               was->label.name);
        }
    }
    return (inputs == result->inputs.count && outputs == result->outputs.count) ||
           oc_fail(error, OC_ERROR_MODEL, "the result has more inputs or outputs than the two");
}

static oc_datum **inputs_from_user(oc_arena *arena, const oc_chain *chain, const oc_graph *graph,
                                   const oc_model *merged, oc_datum *const *given) {
    oc_datum **inputs = OC_NEW_ARRAY(arena, oc_datum *, graph->inputs.count);
    for (size_t i = 0; i < graph->inputs.count; i++) {
        const oc_value *input = graph->inputs.items[i];
        oc_datum *datum =
            is_given_by_user(chain, input)
                ? given[place_of_input(oc_model_graph(merged), name_in_result(chain, input))]
                : NULL;
        inputs[i] = datum ? oc_datum_retain(datum) : NULL;
    }
    return inputs;
}

/* A reference to what the first model gave or was given under that name. */
static oc_datum *datum_named(const oc_graph *first, oc_datum *const *inputs,
                             oc_datum *const *outputs, const char *name) {
    for (size_t i = 0; i < first->outputs.count; i++)
        if (oc_same(oc_graph_output(first, i)->label.name, name))
            return oc_datum_retain(outputs[i]);
    size_t place = place_of_input(first, name);
    return inputs[place] ? oc_datum_retain(inputs[place])
                         : oc_datum_new_tensor(first->inputs.items[place]->initializer);
}

bool oc_chain_run(const oc_chain *chain, const oc_model *merged, oc_stage_runner *run,
                  void *context, oc_datum *const *inputs, oc_datum **outputs) {
    oc_arena arena = {0};
    const oc_graph *first = oc_model_graph(chain->first), *second = oc_model_graph(chain->second);
    oc_datum **into_first = inputs_from_user(&arena, chain, first, merged, inputs);
    oc_datum **into_second = inputs_from_user(&arena, chain, second, merged, inputs);
    oc_datum **between = OC_NEW_ARRAY(&arena, oc_datum *, first->outputs.count);
    bool ok = run(context, chain->first, into_first, between);
    for (size_t i = 0; ok && i < second->inputs.count; i++) {
        const char *source = source_of(chain, second->inputs.items[i]);
        if (source)
            into_second[i] = datum_named(first, into_first, between, source);
    }
    size_t kept = 0;
    for (size_t i = 0; ok && i < first->outputs.count; i++)
        if (!is_passed_on(chain, oc_graph_output(first, i)))
            outputs[kept++] = oc_datum_retain(between[i]);
    ok = ok && run(context, chain->second, into_second, outputs + kept);
    if (!ok)
        oc_release_data(outputs, kept);
    oc_release_data(into_first, first->inputs.count);
    oc_release_data(into_second, second->inputs.count);
    oc_release_data(between, first->outputs.count);
    oc_arena_clear(&arena);
    return ok;
}
