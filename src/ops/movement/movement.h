/* What the operators that move data share. */
#ifndef OC_OPS_MOVEMENT_H
#define OC_OPS_MOVEMENT_H

#include "ir/dtype.h"
#include "ir/tensor.h"
#include "ops/call.h"
#include "ops/walk.h"

/* For shape rules. */

/* The `count` axes of `list`, counted from the front and each listed once, or the first `count`
 * if it is not given. The list must be known. */
const int64_t *oc_list_axes(oc_call *call, oc_list list, int64_t count, int64_t rank);
/* Whether the list is given, but some of it is not a number. */
bool oc_list_is_open(oc_list list);
/* Fails if the list's length is known not to be `count`. */
bool oc_expect_length(oc_call *call, const char *what, oc_list list, int64_t count);
/* Fails if one of the list's items is known to be negative. */
bool oc_expect_sizes(oc_call *call, const char *what, oc_list list);
/* The `axis` attribute, as an axis of input 0. */
bool oc_axis_attr(oc_call *call, int64_t fallback, int64_t *axis);
/* Whether an element of input `index` is known not to be negative: by its form, or because it was
 * read from a tensor's shape. */
bool oc_is_size(const oc_call *call, size_t index, oc_dim element);
/* The shape of input 0 for output `index`, to be amended. */
oc_dim *oc_start_from_input(oc_call *call, size_t index);

/* For kernels. */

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

/* Sizes that are all numbers, as they are while running. */
int64_t *oc_numbers(oc_arena *arena, int64_t count, const oc_dim *dims);
/* Counts a negative index from the end, and checks that it is below `size`. */
bool oc_resolve_index(oc_call *call, int64_t index, int64_t size, int64_t *resolved);

void oc_copy_elements(oc_tensor *target, int64_t to, const oc_tensor *source, int64_t from,
                      int64_t count);
void oc_fill(oc_tensor *tensor, const void *element);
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
/* Copies `part` into `whole` at `offset` along the middle axis, or out of it. */
void oc_put_part(oc_tensor *whole, oc_around around, int64_t offset, int64_t length,
                 const oc_tensor *part);
void oc_get_part(const oc_tensor *whole, oc_around around, int64_t offset, int64_t length,
                 oc_tensor *part);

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
