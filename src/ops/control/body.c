#include "ops/control/body.h"

oc_graph *oc_body(oc_call *call, const char *name, size_t input_count, size_t output_count) {
    oc_graph *body = oc_attr_graph(oc_call_attr(call, name), 0);
    if (body && body->inputs.count == input_count && body->outputs.count == output_count)
        return body;
    oc_call_fail(call, "its %s must be a graph with %zu inputs and %zu outputs", name, input_count,
                 output_count);
    return NULL;
}

static size_t nesting_of(const oc_call *call) {
    size_t depth = 0;
    for (const oc_node *node = call->node; node->graph->owner; node = node->graph->owner)
        depth++;
    return depth;
}

oc_facts *oc_infer_iterations(oc_call *call, oc_graph *body, const oc_type **inputs,
                              size_t first_input, size_t first_output, size_t carried) {
    /* The rounds of nested loops multiply, so deep ones start from knowing nothing. */
    enum { MOST_ROUNDS = 4, DEEPEST_SEARCH = 4 };
    oc_facts *outputs = OC_NEW_ARRAY(call->arena, oc_facts, body->outputs.count);
    const oc_type **states = inputs + first_input;
    for (int round = nesting_of(call) > DEEPEST_SEARCH ? MOST_ROUNDS : 0;; round++) {
        for (size_t i = 0; round == MOST_ROUNDS && i < carried; i++)
            states[i] = &oc_unknown_type;
        call->driver->infer_graph(call, body, inputs, outputs);

        bool is_stable = true;
        for (size_t i = 0; i < carried; i++) {
            const oc_type *next = outputs[first_output + i].type;
            oc_type *joined = (oc_type *)oc_type_join(call->arena, states[i], next);
            if (joined->kind == OC_KIND_TENSOR && !joined->dtype) /* which cannot change */
                joined->dtype = states[i]->dtype;
            is_stable &= oc_type_identical(joined, states[i]);
            states[i] = joined;
        }
        if (is_stable)
            return outputs;
    }
}

/* With no iteration there is nothing to take a shape from, and runtimes read the declared one. */
const oc_type *oc_type_collected(oc_call *call, const oc_value *source, oc_dim iterations) {
    const oc_type *type = source->facts.type;
    if (oc_dim_less(oc_dim_of(0), iterations))
        return type;
    const oc_type *declared = source->label.declared;
    bool is_declared = declared && declared->rank == type->rank;
    oc_type *collected = oc_type_new_tensor(call->arena, type->dtype, type->rank, NULL);
    for (int64_t i = 0; is_declared && i < type->rank; i++)
        if (oc_dim_is_number(type->dims[i], NULL) && oc_dim_equal(type->dims[i], declared->dims[i]))
            ((oc_dim *)collected->dims)[i] = type->dims[i];
    return collected;
}

void oc_data_release(oc_data *data) {
    while (data->count > 0)
        oc_datum_release(data->items[--data->count]);
}

bool oc_expect_iterations(oc_call *call, int64_t count) {
    return count <= call->driver->budget.iterations_left ||
           oc_fail(call->error, OC_ERROR_LIMIT,
                   "it would pass the loop budget; if it does end, raise that");
}

bool oc_iterate(oc_call *call, const oc_graph *body, oc_datum **inputs, size_t first_input,
                size_t carried, oc_data *collected) {
    enum { WORK_PER_VALUE = 64, BYTES_PER_COLLECTED = 128 };
    oc_budget *budget = &call->driver->budget;
    if (!oc_expect_iterations(call, 1))
        return false;
    budget->iterations_left--;
    if (!oc_call_spend(call, WORK_PER_VALUE * (double)(body->inputs.count + body->outputs.count)) ||
        !oc_budget_claim(budget, &call->scratch,
                         BYTES_PER_COLLECTED * (double)(body->outputs.count - carried),
                         call->error))
        return false;
    oc_arena scratch = {0};
    oc_datum **outputs = OC_NEW_ARRAY(&scratch, oc_datum *, body->outputs.count);
    bool ok = call->driver->run_graph(call, body, inputs, outputs);
    for (size_t i = 0; ok && i < body->outputs.count; i++) {
        if (i < carried) {
            oc_datum_release(inputs[first_input + i]);
            inputs[first_input + i] = outputs[i];
        } else {
            OC_PUSH(call->arena, collected[i - carried], outputs[i]);
        }
    }
    oc_arena_clear(&scratch);
    return ok;
}

static const oc_type *type_of_parts(oc_call *call, const oc_data *parts, const oc_value *source) {
    if (parts->count > 0)
        return oc_type_of_datum(call->arena, parts->items[0]);
    const oc_type *declared = source->label.declared;
    return declared && declared->rank != OC_UNKNOWN_RANK ? declared : source->facts.type;
}

oc_datum *oc_stack(oc_call *call, const oc_data *parts, int64_t axis, bool reversed,
                   const oc_value *source) {
    const oc_type *part_type = type_of_parts(call, parts, source);
    if (!part_type->dtype || part_type->rank == OC_UNKNOWN_RANK) {
        oc_call_unsupported(call, "the shape of '%s' is not known", source->label.name);
        return NULL;
    }
    int64_t count = (int64_t)parts->count;
    if (!oc_call_axis(call, axis, part_type->rank + 1, &axis))
        return NULL;
    for (int64_t i = 1; i < count; i++) {
        const oc_tensor *first = oc_datum_tensor(parts->items[0]);
        const oc_tensor *part = oc_datum_tensor(parts->items[i]);
        if (!part || part->dtype != first->dtype || !oc_tensor_same_shape(part, first)) {
            oc_call_fail(call, "'%s' changes its shape between iterations", source->label.name);
            return NULL;
        }
    }
    const oc_type *type = oc_type_stacked(call, part_type, axis, oc_dim_of(count));
    oc_tensor *whole = oc_call_new_tensor(call, type->dtype, type->rank,
                                          oc_numbers(call->arena, type->rank, type->dims));
    for (int64_t i = 0; whole && i < count; i++)
        oc_put_part(whole, oc_around_axis(whole, axis), reversed ? count - 1 - i : i, 1,
                    oc_datum_tensor(parts->items[i]));
    return oc_sealed_datum(call, whole);
}
