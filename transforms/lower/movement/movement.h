/* What the lowerings of the operators that move elements share. A function that builds gives NULL
 * after declining, and for a value that is NULL. */
#ifndef OC_TRANSFORMS_MOVEMENT_H
#define OC_TRANSFORMS_MOVEMENT_H

#include "../operators/lowering.h"

/* A Reshape by a constant, or no node. In general only one of the sizes may be open. */
oc_value *oc_in_shape(oc_rewriter *rewriter, oc_value *value, int64_t rank, const oc_dim *dims);
oc_value *oc_in_shape_of(oc_rewriter *rewriter, oc_value *value, const oc_value *model);
const oc_dim *oc_dims_of(const oc_value *value);
/* The product of the sizes from axis `first` to before `end`. */
oc_dim oc_elements_along(const oc_value *value, int64_t first, int64_t end);

/* The highest rank among the node's values once its axes are merged; 0 if it has no such form. */
int64_t oc_merged_rank(oc_rewriter *rewriter, const oc_node *node);
/* The result of a new node, computed on merged axes. */
oc_value *oc_on_merged_axes(oc_rewriter *rewriter, oc_value *result);

#endif
