/* The linear algebra under the kernels, on float, double, and 64-bit integers, which wrap. */
#ifndef OC_OPS_NN_LINEAR_H
#define OC_OPS_NN_LINEAR_H

#include "onnxclean/tensor.h"

/* `pitch` is the distance between the rows as they are stored, in elements. */
typedef struct {
    const void *elements;
    int64_t pitch;
    bool is_transposed;
} oc_matrix;

/* c[m,n] += a[m,k] b[k,n]. Any size may be zero. */
void oc_add_product(oc_dtype dtype, int64_t m, int64_t n, int64_t k, oc_matrix a, oc_matrix b,
                    void *c, int64_t c_pitch);
/* y[i * y_step] += x[i * x_step], for complex numbers too. */
void oc_add_vector(oc_dtype dtype, int64_t count, void *y, int64_t y_step, const void *x,
                   int64_t x_step);
/* oc_add_product by BLAS, which is loaded when first needed. False, with nothing done, for
 * integers, for sizes past those of BLAS, and where BLAS is missing or has no room to work. */
bool oc_blas_add_product(oc_dtype dtype, int64_t m, int64_t n, int64_t k, oc_matrix a, oc_matrix b,
                         void *c, int64_t c_pitch);

#endif
