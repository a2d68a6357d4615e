/* Finds the record of a node, and answers what passes ask of it. */
#include "base/text.h"
#include "ops/onnxruntime/expansion.h"

/* A family is the table of one file, which ends in {0}. */
extern const oc_operator oc_activation_ops[], oc_arithmetic_ops[], oc_attention_ops[],
    oc_axis_norm_ops[], oc_borrowing_ops[], oc_cast_ops[], oc_causal_conv_ops[],
    oc_channel_norm_ops[], oc_channels_last_ops[], oc_conv_ops[], oc_cumulative_ops[],
    oc_deform_conv_ops[], oc_determinant_ops[], oc_einsum_ops[], oc_encoder_ops[], oc_feature_ops[],
    oc_fold_ops[], oc_fourier_ops[], oc_gather_ops[], oc_generate_ops[], oc_gguf_ops[],
    oc_grid_ops[], oc_if_ops[], oc_join_ops[], oc_linear_attention_ops[], oc_linear_model_ops[],
    oc_logic_ops[], oc_loop_ops[], oc_loss_ops[], oc_map_ops[], oc_matmul_ops[], oc_ngram_ops[],
    oc_nhwc_pool_ops[], oc_optimizer_ops[], oc_order_ops[], oc_pack_ops[], oc_pad_ops[],
    oc_pool_ops[], oc_qonnx_quantizer_ops[], oc_qonnx_window_ops[], oc_quantize_ops[],
    oc_quantized_product_ops[], oc_random_ops[], oc_recurrent_ops[], oc_reduce_ops[],
    oc_region_ops[], oc_reshape_ops[], oc_resize_ops[], oc_rotary_ops[], oc_scan_ops[],
    oc_scatter_ops[], oc_select_ops[], oc_sequence_map_ops[], oc_sequence_ops[], oc_slice_ops[],
    oc_softmax_ops[], oc_string_ops[], oc_svm_ops[], oc_threshold_ops[], oc_transpose_ops[],
    oc_tree_ops[], oc_unary_ops[], oc_unique_ops[], oc_window_ops[];

extern const oc_operator oc_experimental_ops[], oc_fused_layer_ops[], oc_grouped_attention_ops[],
    oc_microsoft_activation_ops[], oc_microsoft_attention_ops[], oc_microsoft_norm_ops[],
    oc_microsoft_rotary_ops[], oc_unofficial_norm_ops[];

extern const oc_operator oc_block_quantized_ops[], oc_integer_layer_ops[], oc_qlinear_ops[],
    oc_quantized_embedding_ops[];

/* ONNX's own domains share no operator's name. */
static const oc_operator *const standard_families[] = {
    oc_activation_ops,
    oc_arithmetic_ops,
    oc_attention_ops,
    oc_axis_norm_ops,
    oc_cast_ops,
    oc_causal_conv_ops,
    oc_channel_norm_ops,
    oc_conv_ops,
    oc_cumulative_ops,
    oc_deform_conv_ops,
    oc_determinant_ops,
    oc_einsum_ops,
    oc_encoder_ops,
    oc_feature_ops,
    oc_fold_ops,
    oc_fourier_ops,
    oc_gather_ops,
    oc_generate_ops,
    oc_gguf_ops,
    oc_grid_ops,
    oc_if_ops,
    oc_join_ops,
    oc_linear_attention_ops,
    oc_linear_model_ops,
    oc_logic_ops,
    oc_loop_ops,
    oc_loss_ops,
    oc_map_ops,
    oc_matmul_ops,
    oc_ngram_ops,
    oc_optimizer_ops,
    oc_order_ops,
    oc_pack_ops,
    oc_pad_ops,
    oc_pool_ops,
    oc_quantize_ops,
    oc_quantized_product_ops,
    oc_random_ops,
    oc_recurrent_ops,
    oc_reduce_ops,
    oc_region_ops,
    oc_reshape_ops,
    oc_resize_ops,
    oc_rotary_ops,
    oc_scan_ops,
    oc_scatter_ops,
    oc_select_ops,
    oc_sequence_map_ops,
    oc_sequence_ops,
    oc_slice_ops,
    oc_softmax_ops,
    oc_string_ops,
    oc_svm_ops,
    oc_transpose_ops,
    oc_tree_ops,
    oc_unary_ops,
    oc_unique_ops,
    oc_window_ops,
    NULL,
};
static const oc_operator *const qonnx_families[] = {
    oc_borrowing_ops,    oc_nhwc_pool_ops, oc_qonnx_quantizer_ops,
    oc_qonnx_window_ops, oc_threshold_ops, NULL,
};
static const oc_operator *const channels_last_families[] = {oc_channels_last_ops, NULL};

static const oc_operator *const microsoft_families[] = {
    oc_block_quantized_ops,
    oc_integer_layer_ops,
    oc_qlinear_ops,
    oc_quantized_embedding_ops,
    oc_fused_layer_ops,
    oc_grouped_attention_ops,
    oc_microsoft_activation_ops,
    oc_microsoft_attention_ops,
    oc_microsoft_norm_ops,
    oc_microsoft_rotary_ops,
    NULL,
};
static const oc_operator *const unofficial_families[] = {oc_experimental_ops,
                                                         oc_unofficial_norm_ops, NULL};

const oc_operator *oc_op_find(const char *domain, const char *op_type) {
    const oc_operator *const *family = oc_same(domain, OC_QONNX)           ? qonnx_families
                                       : oc_same(domain, OC_CHANNELS_LAST) ? channels_last_families
                                       : oc_same(domain, OC_MICROSOFT)     ? microsoft_families
                                       : oc_same(domain, OC_UNOFFICIAL)    ? unofficial_families
                                                                           : standard_families;
    for (; *family; family++)
        for (const oc_operator *op = *family; op->op_type; op++)
            if (oc_same(op->op_type, op_type))
                return op;
    return NULL;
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

const oc_expansion *oc_expansion_of(const oc_node *node) {
    return oc_schema_is_of_onnxruntime(node->schema) && oc_op_of(node) ? oc_op_of(node)->data
                                                                       : NULL;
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
