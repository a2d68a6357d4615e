/* Operators from outside the library, and what their shape rules and kernels call. */
#include "ops/call.h"

bool oc_check_outside_inputs(oc_call *call) {
    for (size_t i = 0; i < call->op->required_inputs; i++)
        if (!oc_has_input(call, i))
            return oc_call_fail(call, "input %zu is missing", i);
    for (size_t i = 0; i < call->input_count; i++) {
        const oc_type *type = call->inputs[i].type;
        if (type && (type->kind != OC_KIND_TENSOR || !type->dtype))
            return oc_call_unsupported(call, "input %zu is not known to be a tensor", i);
    }
    /* This stands if the operator fails without a word. */
    oc_fail(call->error, OC_ERROR_MODEL, "its operator refuses it");
    return true;
}

static const oc_operator *find_operator(const oc_node *node) {
    const oc_model *model = node->graph->model;
    for (size_t i = model->outside_operators.count; i-- > 0;) {
        const oc_operator *outside = model->outside_operators.items[i];
        if (oc_same(outside->op_type, node->op_type) && oc_same(outside->domain, node->domain))
            return outside;
    }
    return NULL;
}

const oc_operator *oc_outside_op_of(const oc_node *node) {
    return oc_node_function(node) ? NULL : find_operator(node);
}

void oc_model_add_operator(oc_model *model, const oc_operator *outside) {
    for (size_t i = 0; i < model->outside_operators.count; i++)
        if (model->outside_operators.items[i] == outside)
            return;
    OC_PUSH(&model->arena, model->outside_operators, outside);
    OC_FOR_ALL_NODES(node, model)
        if (find_operator(node) == outside || oc_node_function(node))
            oc_node_touch(node);
}

int64_t oc_call_opset(const oc_call *call) {
    return call->node->opset;
}

size_t oc_call_input_count(const oc_call *call) {
    return call->input_count;
}

const oc_type *oc_call_input_type(const oc_call *call, size_t index) {
    return oc_has_input(call, index) ? call->inputs[index].type : NULL;
}

const oc_tensor *oc_call_input(const oc_call *call, size_t index) {
    return oc_input(call, index);
}

bool oc_call_has_output(const oc_call *call, size_t index) {
    return oc_has_output(call, index);
}

void oc_call_set_output(oc_call *call, size_t index, oc_dtype dtype, int64_t rank,
                        const oc_dim *dims) {
    oc_set_output_type(call, index, oc_type_new_tensor(call->arena, dtype, rank, dims));
}

void *oc_call_output(oc_call *call, size_t index) {
    const oc_type *type = oc_has_output(call, index) ? call->outputs[index].type : NULL;
    bool is_typed = type && type->dtype && type->rank != OC_UNKNOWN_RANK;
    for (int64_t axis = 0; is_typed && axis < type->rank; axis++)
        is_typed = oc_dim_is_number(type->dims[axis], NULL);
    if (!is_typed) {
        oc_call_unsupported(call, "output %zu is omitted, or its operator left its type open",
                            index);
        return NULL;
    }
    oc_tensor *tensor = oc_output(call, index);
    return tensor ? tensor->data : NULL;
}
