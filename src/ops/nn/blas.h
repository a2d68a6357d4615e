/* Matrix products by BLAS, which is loaded when the first is needed. */
#ifndef OC_OPS_NN_BLAS_H
#define OC_OPS_NN_BLAS_H

#include "ops/nn/linear.h"

/* As oc_add_product. False, with nothing done, for integers, for sizes past those of BLAS, and
 * where BLAS is missing or has no room to work. */
bool oc_blas_add_product(oc_dtype dtype, int64_t m, int64_t n, int64_t k, oc_matrix a, oc_matrix b,
                         void *c, int64_t c_pitch);

#endif
