#include "common/emit.h"

oc_node *oc_emit_copy(oc_rewriter *rewriter, const oc_node *model) {
    size_t count = oc_node_input_count(model);
    oc_value **inputs = oc_scratch(rewriter, count, sizeof(oc_value *));
    for (size_t i = 0; i < count; i++)
        inputs[i] = oc_node_input(model, i);
    oc_node *copy = oc_emit(rewriter, oc_node_op_type(model), count, inputs, 1);
    for (size_t i = 0; i < oc_node_attr_count(model); i++)
        oc_node_copy_attr(copy, oc_attr_name(oc_node_attr_at(model, i)), oc_node_attr_at(model, i));
    return copy;
}

void oc_give_ints(oc_rewriter *rewriter, oc_node *node, size_t input, const char *attr,
                  int64_t input_since, const oc_ints *ints) {
    if (oc_node_opset(node) < input_since)
        oc_node_set_ints(node, attr, ints->count, ints->items);
    else
        oc_node_set_input(node, input, oc_constant_ints(rewriter, attr, ints->count, ints->items));
}

bool oc_replace_node(oc_rewriter *rewriter, const oc_node *node, oc_node *replacement) {
    return oc_replace(rewriter, oc_node_output(node, 0), oc_result(rewriter, replacement));
}
