#include "verify/stand_ins.h"

#include "ops/op.h"
#include "verify/pairing/pairing.h"

static bool is_fixed(const oc_type *type) {
    return type && type->dtype && oc_type_element_count(type) >= 0;
}

static bool make_up_outputs(const oc_stand_ins *with, oc_visit *visit, oc_error *error) {
    uint64_t seed = with->seed + oc_operation_hash(visit->node);
    for (size_t i = 0; with->follows_inputs && i < visit->node->inputs.count; i++)
        if (visit->inputs[i] && oc_datum_tensor(visit->inputs[i]))
            seed = oc_tensor_hash(oc_datum_tensor(visit->inputs[i]), seed);
    for (size_t i = 0; i < visit->node->outputs.count; i++) {
        const oc_value *output = visit->node->outputs.items[i];
        if (!output)
            continue;
        const oc_type *type = oc_scope_evaluate(with->scope, output->label.declared);
        if (with->types && is_fixed(type))
            oc_map_put(with->scope->arena, with->types, oc_first_name(output), type);
        else if (with->types)
            type = oc_map_get(with->types, oc_first_name(output));
        if (!is_fixed(type))
            return oc_fail(error, OC_ERROR_UNSUPPORTED,
                           "the operator is unknown, and so is the type or shape of '%s'",
                           output->label.name);
        visit->outputs[i] = oc_make_datum(type, seed + i, error);
        if (!visit->outputs[i])
            return false;
    }
    return visit->is_done = true;
}

static bool is_of_unknown_operator(const oc_node *node) {
    return !oc_op_of(node) && !oc_node_function(node);
}

const oc_node *oc_find_new_unknown(const oc_model *before, const oc_model *after) {
    oc_arena arena = {0};
    oc_map known = {0};
    const oc_node *found = NULL;
    OC_FOR_ALL_NODES(node, before)
        if (is_of_unknown_operator(node))
            *oc_map_slot(&arena, &known, &(uint64_t){oc_operation_hash(node)}, sizeof(uint64_t)) =
                node;
    OC_FOR_ALL_NODES(node, after)
        if (!found && is_of_unknown_operator(node) &&
            !oc_map_find(&known, &(uint64_t){oc_operation_hash(node)}, sizeof(uint64_t)))
            found = node;
    oc_arena_clear(&arena);
    return found;
}

/* Nodes of one operator all draw the same stream, so that no order of the nodes matters. That two
 * draws have not become one is for pairing to show. */
bool oc_stand_in(oc_stand_ins *stand_ins, oc_visit *visit, oc_error *error) {
    bool is_unknown = !visit->op && !oc_node_function(visit->node);
    stand_ins->count += is_unknown || oc_node_has(visit->node, OC_RANDOM);
    visit->seed = stand_ins->seed;
    if (is_unknown && !stand_ins->unknown)
        stand_ins->unknown = visit->node;
    return !is_unknown || make_up_outputs(stand_ins, visit, error);
}
