#include "ir/understudy.h"

#include "ir/edit.h"

void oc_use_lend(oc_use *use, oc_value *value) {
    oc_use_set(use, value);
}

static oc_value *take_readers(oc_arena *arena, oc_value *value, oc_uses *uses) {
    const char *name = oc_arena_format(arena, "%s_copy", value->label.name);
    oc_value *copy = oc_value_new(value->graph, oc_model_fresh_name(value->graph->model, name));
    copy->label.declared = value->label.declared;
    while (value->first_use) {
        OC_PUSH(arena, *uses, value->first_use);
        oc_use_set(value->first_use, copy);
    }
    return copy;
}

oc_understudy oc_understudy_begin(oc_arena *arena, oc_node *node) {
    oc_node *copy = oc_node_new(node->graph, node->domain, node->op_type, NULL);
    copy->stands_in_exactly = node->stands_in_exactly;
    copy->opset = node->opset;
    copy->schema = node->schema;
    copy->overload = node->overload;
    copy->source = node->source;
    for (size_t i = 0; i < node->attrs.count; i++)
        OC_PUSH(&node->graph->model->arena, copy->attrs, node->attrs.items[i]);

    oc_understudy understudy = {node, copy, OC_NEW_ARRAY(arena, oc_value *, node->inputs.count),
                                OC_NEW_ARRAY(arena, oc_uses, node->outputs.count)};
    for (size_t i = 0; i < node->inputs.count; i++) {
        understudy.inputs[i] = oc_node_input(node, i);
        oc_node_append_input(copy, understudy.inputs[i]);
        oc_use_set(node->inputs.items[i], NULL);
    }
    for (size_t i = 0; i < node->outputs.count; i++) {
        oc_value *output = node->outputs.items[i];
        oc_node_append_output(copy,
                              output ? take_readers(arena, output, &understudy.uses[i]) : NULL);
    }
    oc_node_place(copy, node->next);
    return understudy;
}

oc_value *oc_understudy_result(const oc_understudy *understudy, size_t output) {
    const oc_uses *uses = &understudy->uses[output];
    return uses->count > 0 ? uses->items[0]->value : NULL;
}

void oc_understudy_end(const oc_understudy *understudy) {
    const oc_node *node = understudy->original;
    for (size_t i = 0; i < node->inputs.count; i++)
        oc_use_set(node->inputs.items[i], understudy->inputs[i]);
    for (size_t i = 0; i < node->outputs.count; i++)
        for (size_t j = 0; j < understudy->uses[i].count; j++)
            oc_use_set(understudy->uses[i].items[j], node->outputs.items[i]);
}
