/* The families of operators that move, select and generate elements. */
#include "ops/op.h"

extern const oc_operator oc_gather_ops[], oc_generate_ops[], oc_grid_ops[], oc_join_ops[],
    oc_pad_ops[], oc_region_ops[], oc_reshape_ops[], oc_resize_ops[], oc_scatter_ops[],
    oc_select_ops[], oc_sequence_ops[], oc_slice_ops[], oc_transpose_ops[], oc_unique_ops[];

const oc_operator *const oc_movement_families[] = {
    oc_gather_ops,   oc_generate_ops, oc_grid_ops,      oc_join_ops,    oc_pad_ops,
    oc_region_ops,   oc_reshape_ops,  oc_resize_ops,    oc_scatter_ops, oc_select_ops,
    oc_sequence_ops, oc_slice_ops,    oc_transpose_ops, oc_unique_ops,  NULL,
};
