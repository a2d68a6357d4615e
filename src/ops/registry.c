/* Finds the record of a node, and answers what passes ask of it. */
#include "base/text.h"
#include "ops/op.h"

static const oc_operator *const *const standard_groups[] = {
    oc_movement_families, oc_math_families, oc_nn_families, oc_control_families, oc_ml_families,
};

static const oc_operator *find_in(const oc_operator *const *group, const char *op_type) {
    for (const oc_operator *const *family = group; *family; family++)
        for (const oc_operator *op = *family; op->op_type; op++)
            if (oc_same(op->op_type, op_type))
                return op;
    return NULL;
}

const oc_operator *oc_op_find(const char *domain, const char *op_type) {
    if (oc_same(domain, OC_QONNX))
        return find_in(oc_qonnx_families, op_type);
    if (oc_same(domain, OC_CHANNELS_LAST))
        return find_in(oc_channels_last_families, op_type);
    const oc_operator *op = NULL;
    for (size_t i = 0; !op && i < OC_COUNT(standard_groups); i++)
        op = find_in(standard_groups[i], op_type);
    return op;
}

const oc_operator *oc_op_of(const oc_node *node) {
    static const oc_operator none = {0};
    if (!node->schema)
        return oc_outside_op_of(node);
    oc_model *model = node->graph->model;
    void **cached = oc_map_slot(&model->arena, &model->operators, &node->schema, sizeof(void *));
    if (!*cached) {
        const oc_operator *op = oc_op_find(node->schema->domain, node->op_type);
        *cached = (void *)(op ? op : &none);
    }
    return *cached == &none ? NULL : *cached;
}

oc_op_class oc_node_class(const oc_node *node) {
    const oc_operator *op = node ? oc_op_of(node) : NULL;
    return op ? op->op_class : OC_UNCLASSIFIED;
}

bool oc_node_has(const oc_node *node, unsigned traits) {
    const oc_operator *op = node ? oc_op_of(node) : NULL;
    traits &= op ? op->traits : 0;
    return traits && (!op->lacks || (traits & ~op->lacks(node)));
}

bool oc_never_rounds(const oc_node *node) {
    return oc_node_class(node) == OC_MOVEMENT || oc_node_has(node, OC_NEVER_ROUNDS);
}

oc_role oc_role_of(const oc_node *node, size_t input) {
    const oc_operator *op = node ? oc_op_of(node) : NULL;
    const oc_parameter *parameter =
        op && node->schema ? oc_schema_input(node->schema, input) : NULL;
    if (parameter && oc_same(parameter->name, "axes"))
        return OC_ROLE_AXES;
    return op && input < OC_COUNT(op->roles) ? op->roles[input] : OC_ROLE_NONE;
}

oc_value *oc_node_weights(const oc_node *node) {
    const oc_operator *op = node ? oc_op_of(node) : NULL;
    return op && op->weights ? oc_node_input(node, op->weights) : NULL;
}

bool oc_node_takes(const oc_node *node, const char *attr) {
    return node->schema && oc_schema_attr_find(node->schema, attr);
}

bool oc_operator_exists(const oc_graph *graph, const char *op_type, oc_dtype dtype) {
    const oc_schema *schema = oc_schema_find("", op_type, oc_graph_opset(graph, ""));
    if (!schema || schema->is_deprecated)
        return false;
    size_t i = 0;
    while (i < schema->input_count && schema->inputs[i].allowed->tensors == 1U << OC_BOOL)
        i++;
    const oc_parameter *data = i < schema->input_count ? &schema->inputs[i] : schema->outputs;
    return !dtype || (data->allowed->tensors >> dtype & 1);
}
