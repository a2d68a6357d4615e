/* The families of neural-network operators. */
#ifndef OC_OPS_NN_FAMILIES_H
#define OC_OPS_NN_FAMILIES_H

#include "ops/op.h"

extern const oc_op oc_axis_norm_ops[];
extern const oc_op oc_channel_norm_ops[];
extern const oc_op oc_conv_ops[];
extern const oc_op oc_fold_ops[];
extern const oc_op oc_matmul_ops[];
extern const oc_op oc_pool_ops[];
extern const oc_op oc_recurrent_ops[];

#endif
