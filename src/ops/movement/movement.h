/* What the operators that move data share. */
#ifndef OC_OPS_MOVEMENT_H
#define OC_OPS_MOVEMENT_H

#include "ops/family.h"

static inline char *oc_element_at(const oc_tensor *tensor, int64_t index) {
    return oc_array_element(tensor->data, tensor->dtype, index);
}

/* A tensor as [outer, length, inner] around an axis. */
typedef struct {
    int64_t outer, length, inner;
} oc_around;

static inline oc_around oc_around_axis(const oc_tensor *tensor, int64_t axis) {
    return (oc_around){oc_product(tensor->dims, axis), tensor->dims[axis],
                       oc_product(tensor->dims + axis + 1, tensor->rank - axis - 1)};
}

/* Counts a negative index from the end, and checks that it is below `size`. */
bool oc_resolve_index(oc_call *call, int64_t index, int64_t size, int64_t *resolved);

void oc_copy_elements(oc_tensor *target, int64_t to, const oc_tensor *source, int64_t from,
                      int64_t count);
void oc_fill(oc_tensor *tensor, const void *element);
void oc_fill_with_number(oc_tensor *tensor, double number);
/* The kernel of an operator that leaves the elements of input 0 as they are. */
bool oc_run_as_view(oc_call *call);
/* Calls `run` on input 0 and the `axis` attribute or, without that, on the input made flat. */
bool oc_along_optional_axis(oc_call *call, bool (*run)(oc_call *, const oc_tensor *, int64_t));
/* Makes an output from what a walk over `dims` meets in input 0, starting at `first`. It is a view
 * if those elements lie in order. */
bool oc_output_strided(oc_call *call, size_t index, int64_t first, int64_t rank,
                       const int64_t *dims, const int64_t *strides);

/* Fills `y`, taken to have the rank of `x` and the sizes `dims`, by looking up each coordinate in
 * its axis's map. A NULL map is the identity, and -1 in a map leaves the element as it is. */
void oc_remap(oc_arena *arena, oc_tensor *y, const int64_t *dims, const oc_tensor *x,
              const int64_t *const *maps);
/* Fills `y` with the slices of `x` at `count` valid indices along an axis. */
void oc_take(oc_arena *arena, oc_tensor *y, const oc_tensor *x, int64_t axis, int64_t count,
             const int64_t *indices);
/* Copies `part` into `whole` at `offset` along the middle axis. */
void oc_put_part(oc_tensor *whole, oc_around around, int64_t offset, int64_t length,
                 const oc_tensor *part);
/* A new reference to such a part. One of length 1 may drop the axis. */
oc_datum *oc_new_part(oc_call *call, const oc_tensor *whole, int64_t axis, int64_t offset,
                      int64_t length, bool drops_axis);
/* Takes over `tensor`, whose strings still point into other tensors. It may be NULL. */
oc_datum *oc_sealed_datum(oc_call *call, oc_tensor *tensor);

/* Where in input 0 the indices of input 1 point: `count` runs of `length` elements. */
typedef struct {
    int64_t count, length;
    int64_t *offsets;
} oc_places;

/* Each index replaces one coordinate of its own position. */
bool oc_check_element_indices(oc_call *call);
bool oc_element_places(oc_call *call, oc_places *places);
/* The indices' last axis holds coordinates. `shape` is that of what they pick, or of unknown rank.
 */
bool oc_check_tuple_indices(oc_call *call, oc_shape *shape);
bool oc_tuple_places(oc_call *call, oc_places *places);

/* The cubic convolution kernel with parameter `a`, at a distance from its centre. */
double oc_cubic_weight(double distance, double a);

#endif
