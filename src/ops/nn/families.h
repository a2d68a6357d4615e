/* The families of neural-network operators. */
#ifndef OC_OPS_NN_FAMILIES_H
#define OC_OPS_NN_FAMILIES_H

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

#endif
