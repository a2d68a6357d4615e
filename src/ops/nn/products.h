/* The convolution and the matrix product of input 0 with the operator's weights. */
#ifndef OC_OPS_NN_PRODUCTS_H
#define OC_OPS_NN_PRODUCTS_H

#include "ops/family.h"
#include "ops/nn/linear.h"

/* The `data` of a quantized layer: which input is which. The first operand is input 0. */
typedef struct {
    size_t a_scale, a_zero, b, b_scale, b_zero, y_scale, y_zero, bias;
} oc_signature;

/* For a kernel with OC_READS_UNALIGNED. */
static inline const void *oc_weights_of(const oc_call *call) {
    const oc_tensor *weights = oc_input(call, call->op->weights);
    return weights->data ? weights->data : weights->stored;
}

bool oc_infer_conv(oc_call *call, size_t bias_index);
/* Fills `y`, which has the sizes `y_dims` and is not empty. `x` and `w` are floats or doubles
 * that stand in for the elements of the inputs. `bias` is of their type, or NULL. */
bool oc_convolve(oc_call *call, const int64_t *y_dims, oc_dtype dtype, const void *x, const void *w,
                 const oc_tensor *bias, void *y);
/* Output 0, of floats or doubles, with each channel set to its bias if that input is there. */
oc_tensor *oc_biased_output(oc_call *call, size_t bias_index);

/* It broadcasts as in NumPy. */
bool oc_infer_matmul(oc_call *call);
/* Fills `y`, which is not empty. `a` and `b` stand in for the elements of the inputs. */
void oc_matmul(oc_call *call, oc_dtype dtype, const void *a, const void *b, void *y);

#endif
