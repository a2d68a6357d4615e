/* The range of a value: an array of cells that broadcasts to the value's shape. Along most axes it
 * has the size 1, so an image of any size costs a cell for each channel. */
#ifndef OC_OPS_RANGES_RANGE_H
#define OC_OPS_RANGES_RANGE_H

#include "base/arena.h"
#include "ir/tensor.h"
#include "onnxclean/axes.h"
#include "ops/ranges/cell.h"

/* Where more cells would be needed, some are joined. */
enum { OC_MOST_CELLS = 1 << 16 };

typedef struct {
    int64_t rank, count; /* the rank is the value's, or 0 if that is unknown */
    int64_t *dims;
    oc_cell *cells;
} oc_range;

typedef enum { OC_BIAS_NONE, OC_BIAS_INCLUDED, OC_BIAS_EXCLUDED } oc_bias_role;

/* The integers that a layer sums, which are its operands without their scales. */
typedef struct {
    const oc_node *node;
    oc_cell partial; /* every sum of some of the terms */
    oc_cell total;
    oc_bias_role bias; /* it is a term if it is an integer in the scale of the products */
} oc_accumulator;

/* A shape of ones. */
int64_t *oc_unit_dims(oc_arena *arena, int64_t rank);
/* Whether a range may have this shape. */
bool oc_cells_fit(int64_t rank, const int64_t *dims);
/* Raises `dims` so that `other` broadcasts to them. */
void oc_cover_dims(int64_t rank, int64_t *dims, int64_t other_rank, const int64_t *other);

/* Its cells are empty. */
oc_range oc_range_new(oc_arena *arena, int64_t rank, const int64_t *dims);
oc_range oc_range_uniform(oc_arena *arena, int64_t rank, oc_cell cell);
/* A copy in another shape, aligned at the last axis. Cells are repeated where that is larger, and
 * joined where it has a 1. */
oc_range oc_range_over(oc_arena *arena, oc_range range, int64_t rank, const int64_t *dims);
/* A copy with `size` cells along one axis, and one along the others. */
oc_range oc_range_along(oc_arena *arena, oc_range range, int64_t axis, int64_t size);
/* A copy with one cell along each of the marked axes. */
oc_range oc_range_joining(oc_arena *arena, oc_range range, const bool *is_joined);
/* Joins `cell` into each of its cells. */
void oc_range_admit(oc_range range, oc_cell cell);
oc_cell oc_range_hull(oc_range range);
/* Shrinks each axis along which all cells are the same. */
oc_range oc_range_compact(oc_arena *arena, oc_range range);
/* The elements of a numeric tensor that has some, joined into a shape that broadcasts to it. */
oc_range oc_range_of_tensor(oc_arena *arena, const oc_tensor *tensor, const int64_t *dims);

#endif
