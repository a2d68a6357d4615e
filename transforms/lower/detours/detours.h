/* Other ways to compute a node, around what an importer gets wrong. They are for opset 11 and
 * later.
 *
 * Each returns what replaces the node's only result, or NULL to leave the node. It is called
 * whatever the importer's fault is, so it must leave alone the form that it makes itself. */
#ifndef OC_TRANSFORMS_DETOURS_H
#define OC_TRANSFORMS_DETOURS_H

#include "../operators/lowering.h"

typedef oc_value *oc_detour(oc_rewriter *rewriter, oc_node *node);

/* formulas.c */
oc_detour oc_leaky_relu_by_prelu, oc_log_softmax_by_shift, oc_log_sum_exp_by_shift,
    oc_softplus_of_negative;
/* operands.c */
oc_detour oc_clip_by_max_and_min, oc_clip_with_both_bounds, oc_dequantize_by_scalars,
    oc_matmul_of_equal_batches, oc_without_scalars;
/* resize.c */
oc_detour oc_resize_linear_by_gathers, oc_resize_nearest_by_gathers;
/* rounding.c */
oc_detour oc_quantize_whole_numbers, oc_requantize_apart, oc_round_by_floor;
/* scatter.c */
oc_detour oc_scatter_by_reduction, oc_scatter_from_start;
/* windows.c */
oc_detour oc_pad_after_cropping, oc_pool_rounding_down;

#endif
