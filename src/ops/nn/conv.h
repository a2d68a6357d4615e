/* The convolution of input 0 with the weights in another input. */
#ifndef OC_OPS_NN_CONV_H
#define OC_OPS_NN_CONV_H

#include "ops/call.h"

bool oc_infer_conv(oc_call *call, size_t w_index, size_t bias_index);
/* Adds to `y`, which has the sizes `y_dims` and is not empty. `x` and `w` are floats or doubles
 * that stand in for the elements of the inputs. */
bool oc_convolve(oc_call *call, size_t w_index, const int64_t *y_dims, oc_dtype dtype,
                 const void *x, const void *w, void *y);
/* Output 0, of floats or doubles, with each channel set to its bias if that input is there. */
oc_tensor *oc_biased_output(oc_call *call, size_t bias_index);

#endif
