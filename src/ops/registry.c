/* Finds the shape rule and the kernel of a node. */
#include "base/text.h"
#include "ops/op.h"

static const oc_op *const *const groups[] = {
    oc_movement_families, oc_math_families, oc_nn_families, oc_control_families, oc_ml_families,
};

const oc_op *oc_op_find(const char *op_type) {
    for (size_t i = 0; i < OC_COUNT(groups); i++)
        for (const oc_op *const *family = groups[i]; *family; family++)
            for (const oc_op *op = *family; op->op_type; op++)
                if (oc_same(op->op_type, op_type))
                    return op;
    return NULL;
}

const oc_op *oc_op_of(const oc_node *node) {
    static const oc_op none = {0};
    if (!oc_schema_is_standard(node->schema))
        return NULL;
    oc_model *model = node->graph->model;
    void **cached = oc_map_slot(&model->arena, &model->operators, &node->schema, sizeof(void *));
    if (!*cached) {
        const oc_op *op = oc_op_find(node->op_type);
        *cached = (void *)(op ? op : &none);
    }
    return *cached == &none ? NULL : *cached;
}

bool oc_op_is_random(const oc_op *op, const oc_node *node) {
    return (op->flags & OC_OP_RANDOM) && (!op->is_random || op->is_random(node));
}
