/* What it takes to bring a node from one version of its operator back to the one before. */
#ifndef OC_TRANSFORMS_OPSET_DOWNGRADE_H
#define OC_TRANSFORMS_OPSET_DOWNGRADE_H

#include "../upgrade/upgrade.h"

enum { OC_OLDEST_DOWNGRADE = 7 };

/* Only what the schemas cannot tell is listed. Every conversion also drops new attributes that are
 * at their defaults, and then holds the node against the older schema. */
typedef struct {
    int64_t opset;        /* that brought the version to be left */
    const char *op_types; /* separated by spaces */
    /* The node is still read as the newer version. Nodes emitted for it go back in their turn. */
    oc_converter *convert;
    const char *refusal;        /* if no node can go back */
    const char *attribute;      /* that input 1 becomes */
    const char *drops;          /* an attribute that matters only for element types as new as it */
    const char *choice, *known; /* a string attribute, and the values that it had before */
} oc_downgrade_conversion;

/* NULL if the version that `opset` brought has none. */
const oc_downgrade_conversion *oc_find_downgrade(const char *op_type, int64_t opset);

/* What DowngradeOpset does. */
void oc_downgrade_model(oc_rewriter *rewriter, int64_t goal, bool keep_loadable);

/* The rewriter's state during the pass. */
typedef struct {
    int64_t goal;
    oc_lowering_goal lowering;
    size_t stuck;        /* how many nodes no lowering has made fit the target */
    const char *refusal; /* why the last oc_take_back did not arrive, or NULL */
} oc_downgrade;

/* Whether that opset has the node's operator, if only under another name. It edits the node and
 * puts it back. */
bool oc_has_counterpart(oc_node *node, int64_t opset);
/* A rule that takes the node to the goal's version of its operator. If it refuses, the node is left
 * part of the way, so it is for trials and for nodes that are known to arrive. */
bool oc_take_back(oc_rewriter *rewriter, oc_node *node);

int64_t oc_downgrade_goal(const oc_rewriter *rewriter);
/* Ends the node's way back, and returns false. Lowerings are tried next. */
bool oc_downgrade_refuse(oc_rewriter *rewriter, const char *reason);

/* The converters, each named after the opset that it leaves. */

oc_converter oc_before_broadcasting_8, oc_before_constant_9, oc_before_ordering_9,
    oc_before_equal_11, oc_before_gemm_11, oc_before_second_output;
oc_converter oc_before_negative_axes, oc_before_negative_indices, oc_before_scatter_elements_11,
    oc_before_one_hot_11, oc_before_slice_11, oc_before_scan_11, oc_before_if_11;
oc_converter oc_before_upsample_9, oc_before_slice_10, oc_before_top_k_10, oc_before_clip_11,
    oc_before_pad_11;
oc_converter oc_before_resize_10, oc_before_resize_11, oc_before_conv_transpose_11;
oc_converter oc_before_constant_12, oc_before_dropout_12, oc_before_extremum_12, oc_before_pow_12,
    oc_before_arithmetic_14, oc_before_relu_14, oc_before_cast_24, oc_before_mod_28,
    oc_before_bit_shift_28, oc_before_gather_nd_29;
oc_converter oc_before_quantize_13, oc_before_quantize_21, oc_before_quantize_23;
oc_converter oc_before_softmax_13, oc_before_split_13, oc_before_reduce, oc_before_recurrent_14,
    oc_before_split_18, oc_before_dft_20, oc_before_attention_24, oc_before_gemm_29,
    oc_before_mean_variance_29;
oc_converter oc_before_resize_13, oc_before_roi_align_16, oc_before_dilations,
    oc_before_grid_sample_20, oc_before_pool_22;

#endif
