/* The product of input 0 and another input, broadcast as in NumPy. */
#ifndef OC_OPS_NN_MATMUL_H
#define OC_OPS_NN_MATMUL_H

#include "ops/call.h"

bool oc_infer_matmul(oc_call *call, size_t b_index);
/* Adds to `y`, which is not empty. `a` and `b` stand in for the elements of the inputs. */
void oc_matmul(oc_call *call, size_t b_index, oc_dtype dtype, const void *a, const void *b,
               void *y);

#endif
