/* What it takes to bring a node from one version of its operator back to the one before. */
#ifndef OC_TRANSFORMS_OPSET_DOWNGRADE_H
#define OC_TRANSFORMS_OPSET_DOWNGRADE_H

#include "../upgrade/upgrade.h"

enum { OC_OLDEST_DOWNGRADE = 11 };

/* Only what the schemas cannot tell is listed. Every conversion also drops new attributes that are
 * at their defaults, and then holds the node against the older schema. */
typedef struct {
    int64_t opset;        /* that brought the version to be left */
    const char *op_types; /* separated by spaces */
    /* The node is still read as the newer version. Nodes emitted for it go back in their turn. */
    oc_converter *convert;
    const char *attribute;      /* that input 1 becomes */
    const char *drops;          /* an attribute that matters only for element types as new as it */
    const char *choice, *known; /* a string attribute, and the values that it had before */
} oc_downgrade_conversion;

/* NULL if the version that `opset` brought has none. */
const oc_downgrade_conversion *oc_find_downgrade(const char *op_type, int64_t opset);

/* What DowngradeOpset does. */
void oc_downgrade_model(oc_rewriter *rewriter, int64_t goal, bool keep_loadable);

int64_t oc_downgrade_goal(const oc_rewriter *rewriter);
/* Fails the pass, and returns false. */
bool oc_downgrade_refuse(oc_rewriter *rewriter, const char *reason);
/* Replaces the node with simpler operators, or fails the pass. */
oc_converter oc_downgrade_by_lowering;

/* The converters, each named after the opset that it leaves. */

oc_converter oc_before_constant_12, oc_before_dropout_12, oc_before_extremum_12, oc_before_pow_12,
    oc_before_arithmetic_14, oc_before_relu_14, oc_before_cast_24, oc_before_mod_28,
    oc_before_bit_shift_28, oc_before_gather_nd_29;
oc_converter oc_before_quantize_13, oc_before_quantize_21, oc_before_quantize_23;
oc_converter oc_before_softmax_13, oc_before_split_13, oc_before_reduce, oc_before_reshape_14,
    oc_before_recurrent_14, oc_before_shape_15, oc_before_split_18, oc_before_dft_20,
    oc_before_attention_24, oc_before_gemm_29, oc_before_space_to_depth_28,
    oc_before_mean_variance_29;
oc_converter oc_before_resize_13, oc_before_roi_align_16, oc_before_dilations,
    oc_before_grid_sample_20, oc_before_pool_22;

#endif
