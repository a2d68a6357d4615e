#include "onnxclean/quantizer.h"

#include <math.h>

static bool has_fixed_point_scale(const oc_node *quantizer) {
    double scale = 0;
    return oc_is_uniform(oc_node_input(quantizer, OC_QUANT_SCALE), &scale) &&
           frexp(scale, &(int){0}) == 0.5;
}

/* The node's first input, if its result is on a grid whenever that is. */
static const oc_value *source_of_grid(const oc_node *node) {
    static const char *const movers[] = {"Concat",  "Flatten",   "Pad",       "Reshape", "Resize",
                                         "Squeeze", "Transpose", "Unsqueeze", NULL};
    static const char *const joins[] = {"Add", "Max", "Min", "Mul", "Sub", "Sum", NULL};
    bool is_layer = oc_is_layer(node, "Conv") || oc_node_is(node, "MatMul");
    bool keeps = is_layer ? oc_weight_quantizer(oc_node_input(node, 1)) != NULL
                          : oc_node_is_any(node, movers) || oc_is_layer(node, "MaxPool") ||
                                (oc_node_is_any(node, joins) && oc_constant_operand(node) < 0);
    return keeps ? oc_node_input(node, 0) : NULL;
}

bool oc_is_fixed_point(const oc_value *value) {
    for (; value && oc_value_producer(value); value = source_of_grid(oc_value_producer(value)))
        if (oc_is_int_quant(oc_value_producer(value)))
            return has_fixed_point_scale(oc_value_producer(value));
    return false;
}

oc_value *oc_read_first_factor(const oc_node *node, double *factor) {
    if (oc_is_layer(node, "BatchNormalization") && oc_normalizes_by_constants(node) &&
        oc_tensor_count(oc_value_constant(oc_node_input(node, 1))) > 0) {
        double shift = 0;
        oc_read_normalization(node, 0, factor, &shift);
        return oc_node_input(node, 0);
    }
    bool divides = oc_node_is(node, "Div");
    oc_value *data = divides || oc_node_is(node, "Mul") ? oc_affine_input(node) : NULL;
    const oc_tensor *operand =
        data ? oc_value_constant(oc_node_input(node, (size_t)oc_constant_operand(node))) : NULL;
    if (!operand || oc_tensor_count(operand) == 0)
        return NULL;
    *factor = divides ? 1 / oc_tensor_real(operand, 0) : oc_tensor_real(operand, 0);
    return data;
}
