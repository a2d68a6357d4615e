#include "ops/onnxruntime/quantized.h"

static const oc_type *with_axis_moved(oc_call *call, const oc_type *type, int64_t from,
                                      int64_t to) {
    return oc_type_stacked(call, oc_type_sliced(call, type, from), to, type->dims[from]);
}

static bool is_always_last(const oc_node *node) {
    return oc_same(node->op_type, "NhwcMaxPool");
}

bool oc_infer_as(oc_call *call, const char *op_type, size_t count, const size_t *inputs) {
    bool has_channels_last = oc_call_int(call, "channels_last", is_always_last(call->node)) != 0;
    int64_t last = oc_input_rank(call, inputs[0]) - 1;
    if (has_channels_last && !oc_expect_rank(call, inputs[0], 3, INT64_MAX))
        return false;
    oc_call inner = *call;
    inner.op = oc_op_find("", op_type);
    inner.version = OC_BLOCK_OPSET;
    inner.input_count = count;
    inner.inputs = OC_NEW_ARRAY(call->arena, oc_operand, count);
    for (size_t i = 0; i < count; i++)
        if (oc_has_input(call, inputs[i]))
            inner.inputs[i].type = call->inputs[inputs[i]].type;
    if (has_channels_last)
        inner.inputs[0].type = with_axis_moved(call, inner.inputs[0].type, last, 1);
    if (!inner.op->infer(&inner))
        return false;
    if (has_channels_last && oc_has_output(call, 0))
        oc_set_output_type(call, 0, with_axis_moved(call, call->outputs[0].type, 1, last));
    return true;
}

bool oc_expect_scalars(oc_call *call, size_t first, size_t last) {
    for (size_t i = first; i <= last; i++)
        if (!oc_expect_scalar(call, i))
            return false;
    return true;
}

bool oc_expect_per_column(oc_call *call, size_t index, oc_dim columns) {
    return !oc_has_input(call, index) ||
           !oc_dim_differs(oc_dim_product(oc_input_dims(call, index), oc_input_rank(call, index)),
                           oc_dim_of(1)) ||
           oc_expect_shape(call, index, 1, &columns);
}

const char *oc_open_level(const oc_call *call) {
    return call->driver->is_folding ? "how a quantized operator rounds" : NULL;
}

int64_t oc_standard_opset(const oc_node *node) {
    return oc_graph_opset(oc_node_graph(node), "");
}

oc_value *oc_plain_parameter(oc_rewriter *rewriter, oc_value *value) {
    return value && oc_value_rank(value) > 0 && oc_has_one_element(value)
               ? oc_reshaped(rewriter, value, 0, (int64_t[]){1})
               : value;
}

oc_value *oc_parameter_at(oc_rewriter *rewriter, const oc_node *node, size_t index) {
    return oc_plain_parameter(rewriter, oc_node_input(node, index));
}

oc_node *oc_emit_linear(oc_rewriter *rewriter, const char *op_type, oc_value *value,
                        oc_value *scale, oc_value *zero, int64_t axis) {
    oc_value *inputs[] = {value, oc_plain_parameter(rewriter, scale),
                          oc_plain_parameter(rewriter, zero)};
    oc_node *linear = oc_emit(rewriter, op_type, zero ? 3 : 2, inputs, 1);
    if (oc_value_rank(inputs[1]) > 0 && oc_node_takes(linear, "axis"))
        oc_node_set_int(linear, "axis", axis);
    return linear;
}

oc_value *oc_dequantized_by(oc_rewriter *rewriter, const oc_node *node, oc_value *codes,
                            size_t scale, size_t zero) {
    return oc_result(rewriter,
                     oc_emit_linear(rewriter, "DequantizeLinear", codes, oc_node_input(node, scale),
                                    oc_node_input(node, zero), 0));
}

oc_value *oc_dequantized_by_arithmetic(oc_rewriter *rewriter, oc_value *codes, oc_value *scales,
                                       oc_value *zeros) {
    /* Unlike a Cast, this is not folded, so constant codes stay small. */
    oc_value *steps =
        OC_APPLY(rewriter, "DequantizeLinear", codes, oc_scalar(rewriter, "scale", OC_FLOAT, 1));
    if (zeros)
        steps = OC_APPLY(rewriter, "Sub", steps, oc_cast_to(rewriter, zeros, OC_FLOAT));
    return OC_APPLY(rewriter, "Mul", steps, oc_cast_to(rewriter, scales, OC_FLOAT));
}

oc_value *oc_requantized(oc_rewriter *rewriter, const oc_node *node, oc_value *value,
                         oc_value *scale, size_t zero) {
    oc_value *zero_point = oc_node_input(node, zero);
    if (!zero_point)
        zero_point = oc_scalar(rewriter, "zero_point", oc_value_dtype(oc_node_input(node, 0)), 0);
    return oc_result(rewriter,
                     oc_emit_linear(rewriter, "QuantizeLinear", value, scale, zero_point, 0));
}

oc_value *oc_with_channels_first(oc_rewriter *rewriter, const oc_node *node, oc_value *image) {
    if (!oc_node_int(node, "channels_last", is_always_last(node)))
        return image;
    int64_t rank = oc_value_rank(image);
    int64_t *perm = oc_int_range(rewriter, -1, rank - 1).items;
    perm[0] = 0;
    perm[1] = rank - 1;
    return oc_emit_transpose(rewriter, image, rank, perm);
}

oc_value *oc_with_channels_back(oc_rewriter *rewriter, const oc_node *node, oc_value *image) {
    if (!oc_node_int(node, "channels_last", is_always_last(node)))
        return image;
    int64_t rank = oc_value_rank(oc_node_input(node, 0));
    int64_t *perm = oc_int_range(rewriter, 1, rank + 1).items;
    perm[0] = 0;
    perm[rank - 1] = 1;
    return oc_emit_transpose(rewriter, image, rank, perm);
}

bool oc_build_with_channels_first(oc_rewriter *rewriter, const oc_node *node, oc_value **results) {
    oc_value *x = oc_with_channels_first(rewriter, node, oc_node_input(node, 0));
    oc_node *standard = oc_emit(rewriter, oc_expansion_of(node)->data, oc_node_input_count(node),
                                oc_inputs_of(rewriter, node), 1);
    oc_node_set_input(standard, 0, x);
    oc_copy_shared_attrs(standard, node);
    results[0] = oc_with_channels_back(rewriter, node, oc_result(rewriter, standard));
    return true;
}

void oc_copy_shared_attrs(oc_node *node, const oc_node *model) {
    for (size_t i = 0; i < oc_node_attr_count(model); i++) {
        const oc_attr *attr = oc_node_attr_at(model, i);
        if (oc_node_takes(node, oc_attr_name(attr)))
            oc_node_copy_attr(node, oc_attr_name(attr), attr);
    }
}
