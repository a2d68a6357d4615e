/* The axis maps of the built-in operators. */
#ifndef OC_OPS_AXES_MAPS_H
#define OC_OPS_AXES_MAPS_H

#include "onnxclean/axes.h"

typedef bool oc_axis_mapper(const oc_node *node, oc_axis_map *map);

/* general.c */
oc_axis_mapper oc_map_elementwise, oc_map_first_operand, oc_map_mixing, oc_map_along_axis,
    oc_map_cumulative, oc_map_softmax, oc_map_hardmax, oc_map_layer_norm, oc_map_linear_quantizer,
    oc_map_reduce, oc_map_arg_reduce, oc_map_matmul, oc_map_gemm;
/* movement.c */
oc_axis_mapper oc_map_concat, oc_map_gather, oc_map_slice, oc_map_pad, oc_map_tile, oc_map_expand,
    oc_map_resize, oc_map_transpose, oc_map_squeeze, oc_map_unsqueeze, oc_map_reshape,
    oc_map_flatten;
/* images.c */
oc_axis_mapper oc_map_pool, oc_map_conv, oc_map_instance_norm, oc_map_batch_norm,
    oc_map_across_channels, oc_map_blocks, oc_map_mixing_image, oc_map_thresholds,
    oc_map_quant_pool;

/* Links the data's axes to the result's, but for `axes`, which the result lacks. */
void oc_map_without(oc_axis_map *map, oc_ints axes);

#endif
