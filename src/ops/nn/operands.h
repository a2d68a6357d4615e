/* Checks and scratch memory that the families in this folder share. */
#ifndef OC_OPS_NN_OPERANDS_H
#define OC_OPS_NN_OPERANDS_H

#include "ir/dtype.h"
#include "ops/call.h"

/* A rank and its sizes, as two arguments. */
#define OC_DIMS(...) (int64_t) OC_COUNT(((oc_dim[]){__VA_ARGS__})), ((oc_dim[]){__VA_ARGS__})

/* The `data` of a quantized layer: which input is which. The first operand is input 0. */
typedef struct {
    size_t a_scale, a_zero, b, b_scale, b_zero, y_scale, y_zero, bias;
} oc_signature;

/* Fails if the input is there and cannot have this shape. */
bool oc_expect_shape(oc_call *call, size_t index, int64_t rank, const oc_dim *dims);
/* Divides a size, called `what`, into the number of equal parts that `attr` gives. */
bool oc_split_evenly(oc_call *call, const char *what, oc_dim size, const char *attr, oc_dim *part);

/* Makes the first `count` outputs. Those that are omitted become NULL. */
bool oc_make_outputs(oc_call *call, size_t count, oc_tensor **outputs);
bool oc_all_empty(size_t count, oc_tensor *const *outputs);
/* Does nothing if the output is NULL. */
void oc_write_doubles(oc_tensor *output, int64_t first, int64_t count, const double *elements);

/* Zeroed scratch memory for a matrix. */
void *oc_scratch_matrix(oc_call *call, oc_dtype dtype, int64_t rows, int64_t columns);
bool oc_new_doubles(oc_call *call, int64_t rows, int64_t columns, double **elements);

/* All elements of an input, or NULL if it is omitted. */
bool oc_read_doubles(oc_call *call, size_t index, const double **elements);
/* An input as doubles, broadcast to a shape. If it is omitted they are zeros. */
const double *oc_input_broadcast(oc_call *call, size_t index, int64_t rank, const int64_t *dims);

#endif
