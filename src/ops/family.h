/* What the files of all families share. Its functions fail as those of call.h do. */
#ifndef OC_OPS_FAMILY_H
#define OC_OPS_FAMILY_H

#include "onnxclean/threads.h"
#include "ops/call.h"
#include "ops/walk.h"

#include <math.h>
#include <string.h>

/* For shape rules: shapes.c. */

/* A rank and its sizes, as two arguments. */
#define OC_DIMS(...) (int64_t) OC_COUNT(((oc_dim[]){__VA_ARGS__})), ((oc_dim[]){__VA_ARGS__})

/* Fails if the input is there and cannot have this shape. */
bool oc_expect_shape(oc_call *call, size_t index, int64_t rank, const oc_dim *dims);
/* Divides a size, called `what`, into the number of equal parts that `attr` gives. */
bool oc_split_evenly(oc_call *call, const char *what, oc_dim size, const char *attr, oc_dim *part);
/* An attribute that holds an element type, with `fallback` where it is absent or 0. */
bool oc_call_dtype(oc_call *call, const char *name, oc_dtype fallback, oc_dtype *dtype);
/* Sets the element type of output 0, if the newest version allows it, as is done for inputs. */
bool oc_set_checked_dtype(oc_call *call, oc_dtype dtype);
/* Output 0 is input 0 without the marked axes, or with size 1 there if `keepdims` is set. */
void oc_set_reduced_shape(oc_call *call, const bool *is_reduced);
/* The one element of an integer input. It is unknown if the input is omitted. */
oc_dim oc_scalar_dim(oc_call *call, size_t index);
/* Fails if the value is known to be lower. */
bool oc_expect_at_least(oc_call *call, const char *what, oc_dim value, int64_t lowest);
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
/* The type with an axis put in or taken out. It is unknown in shape if `type` is. */
const oc_type *oc_type_stacked(oc_call *call, const oc_type *type, int64_t axis, oc_dim size);
const oc_type *oc_type_sliced(oc_call *call, const oc_type *type, int64_t axis);
/* Output 0 has the shape of input 0, with one more axis. */
void oc_set_output_extended(oc_call *call, int64_t axis, oc_dim size);
/* The shape that the inputs from `first` on broadcast to, and the rule that gives that of all. */
bool oc_broadcast_inputs(oc_call *call, size_t first, oc_shape *shape);
bool oc_infer_broadcast(oc_call *call);

/* For kernels: operands.c. */

/* While running, all sizes are numbers. Any other gives 0. */
int64_t *oc_numbers(oc_arena *arena, int64_t count, const oc_dim *dims);
/* Makes the first `count` outputs. Those that are omitted become NULL. */
bool oc_make_outputs(oc_call *call, size_t count, oc_tensor **outputs);
bool oc_make_outputs_unfilled(oc_call *call, size_t count, oc_tensor **outputs);
bool oc_all_empty(size_t count, oc_tensor *const *outputs);
/* Does nothing if the output is NULL. */
void oc_write_doubles(oc_tensor *output, int64_t first, int64_t count, const double *elements);

/* Zeroed scratch memory for a matrix. */
void *oc_scratch_matrix(oc_call *call, oc_dtype dtype, int64_t rows, int64_t columns);
bool oc_new_doubles(oc_call *call, int64_t rows, int64_t columns, double **elements);

/* oc_share_out, with scratch memory of `doubles` elements as each thread's room. */
bool oc_call_share_out(oc_call *call, oc_job job, int64_t doubles);

/* All elements of an input, or NULL if it is omitted. */
bool oc_read_doubles(oc_call *call, size_t index, const double **elements);
/* An input as `dtype`, broadcast to a shape. One that is omitted gives zeros. */
const void *oc_input_broadcast(oc_call *call, size_t index, oc_dtype dtype, int64_t rank,
                               const int64_t *dims);

#endif
