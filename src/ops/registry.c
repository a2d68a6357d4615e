/* Finds the shape rule and the kernel of a node. */
#include "base/text.h"
#include "ops/op.h"

static const oc_op *const *const standard_groups[] = {
    oc_movement_families, oc_math_families, oc_nn_families, oc_control_families, oc_ml_families,
};

static const oc_op *find_in(const oc_op *const *group, const char *op_type) {
    for (const oc_op *const *family = group; *family; family++)
        for (const oc_op *op = *family; op->op_type; op++)
            if (oc_same(op->op_type, op_type))
                return op;
    return NULL;
}

const oc_op *oc_op_find(const char *domain, const char *op_type) {
    if (oc_same(domain, OC_QONNX))
        return find_in(oc_qonnx_families, op_type);
    if (oc_same(domain, OC_CHANNELS_LAST))
        return find_in(oc_channels_last_families, op_type);
    const oc_op *op = NULL;
    for (size_t i = 0; !op && i < OC_COUNT(standard_groups); i++)
        op = find_in(standard_groups[i], op_type);
    return op;
}

const oc_op *oc_op_of(const oc_node *node) {
    static const oc_op none = {0};
    if (!node->schema)
        return oc_outside_op_of(node);
    oc_model *model = node->graph->model;
    void **cached = oc_map_slot(&model->arena, &model->operators, &node->schema, sizeof(void *));
    if (!*cached) {
        const oc_op *op = oc_op_find(node->schema->domain, node->op_type);
        *cached = (void *)(op ? op : &none);
    }
    return *cached == &none ? NULL : *cached;
}

bool oc_op_is_random(const oc_op *op, const oc_node *node) {
    return (op->flags & OC_OP_RANDOM) && (!op->is_random || op->is_random(node));
}
