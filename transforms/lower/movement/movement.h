/* What the lowerings of the operators that move elements share. A function that builds gives NULL
 * after declining, and for a value that is NULL. */
#ifndef OC_TRANSFORMS_MOVEMENT_H
#define OC_TRANSFORMS_MOVEMENT_H

#include "../search/lowering.h"

/* The most elements of a table that a lowering stores. */
enum { OC_LARGEST_TABLE = 1 << 23 };

/* A Reshape by a constant, or no node. In general only one of the sizes may be open. */
oc_value *oc_in_shape(oc_rewriter *rewriter, oc_value *value, int64_t rank, const oc_dim *dims);
oc_value *oc_in_shape_of(oc_rewriter *rewriter, oc_value *value, const oc_value *model);
const oc_dim *oc_dims_of(const oc_value *value);
/* The product of the sizes from axis `first` to before `end`. */
oc_dim oc_elements_along(const oc_value *value, int64_t first, int64_t end);
/* That as a number, or -1 unless it is fixed, above 0 and no larger than a table. */
int64_t oc_table_size(const oc_value *value, int64_t first, int64_t end);
/* Reshapes the axes from `first` to before `end` into these. */
oc_value *oc_with_axes_as(oc_rewriter *rewriter, oc_value *value, int64_t first, int64_t end,
                          int64_t count, const oc_dim *dims);
oc_value *oc_with_one_axis_for(oc_rewriter *rewriter, oc_value *value, int64_t first, int64_t end);
/* An int64 vector of `count` numbers. */
oc_value *oc_progression(oc_rewriter *rewriter, int64_t start, int64_t step, int64_t count);
oc_value *oc_padded_along(oc_rewriter *rewriter, oc_value *value, int64_t axis, int64_t before,
                          int64_t after);

/* Where the indices of a Gather or Scatter of elements or of tuples point to: once the first
 * `depth` axes of its data are one, `places` are positions on that. They are constant if the
 * indices are, and count from the end only if the first axis is open. */
typedef struct {
    int64_t depth;
    oc_value *places;
} oc_flat_indices;

bool oc_flatten_indices(oc_rewriter *rewriter, const oc_node *node, oc_flat_indices *flat);

/* What a Slice takes of an axis. The step is 0 where that is all of it. */
typedef struct {
    int64_t start, step, count;
} oc_run;

/* One for each axis. NULL after declining. */
oc_run *oc_read_runs(oc_rewriter *rewriter, const oc_node *slice);
/* One Conv for Slices of an image that differ only in their starts, joined along the channels.
 * `result` is the value that it is to replace. */
oc_value *oc_picked_by_conv(oc_rewriter *rewriter, oc_value *image, size_t count,
                            oc_run *const *slices, const oc_value *result);

/* The highest rank among the node's values once its axes are merged; 0 if it has no such form. */
int64_t oc_merged_rank(oc_rewriter *rewriter, const oc_node *node);
/* The result of a new node, computed on merged axes. */
oc_value *oc_on_merged_axes(oc_rewriter *rewriter, oc_value *result);

#endif
