/* The families of neural-network operators. */
#include "ops/op.h"

extern const oc_operator oc_attention_ops[];
extern const oc_operator oc_axis_norm_ops[];
extern const oc_operator oc_causal_conv_ops[];
extern const oc_operator oc_channel_norm_ops[];
extern const oc_operator oc_conv_ops[];
extern const oc_operator oc_deform_conv_ops[];
extern const oc_operator oc_einsum_ops[];
extern const oc_operator oc_fold_ops[];
extern const oc_operator oc_linear_attention_ops[];
extern const oc_operator oc_matmul_ops[];
extern const oc_operator oc_pool_ops[];
extern const oc_operator oc_quantized_product_ops[];
extern const oc_operator oc_recurrent_ops[];
extern const oc_operator oc_rotary_ops[];

const oc_operator *const oc_nn_families[] = {
    oc_attention_ops,    oc_axis_norm_ops, oc_causal_conv_ops,
    oc_channel_norm_ops, oc_conv_ops,      oc_deform_conv_ops,
    oc_einsum_ops,       oc_fold_ops,      oc_linear_attention_ops,
    oc_matmul_ops,       oc_pool_ops,      oc_quantized_product_ops,
    oc_recurrent_ops,    oc_rotary_ops,    NULL,
};
