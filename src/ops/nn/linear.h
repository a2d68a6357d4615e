/* The linear algebra under the kernels, on float, double, and 64-bit integers, which wrap. */
#ifndef OC_OPS_NN_LINEAR_H
#define OC_OPS_NN_LINEAR_H

#include "ir/dtype.h"

/* The elements need not be aligned, so a weight can be read where it lies in its file. Distances
 * are counted in elements. */
typedef struct {
    const void *elements;
    int64_t pitch; /* between the rows as they are stored */
    bool is_transposed;
    int64_t step; /* to the next matrix of a batch */
} oc_matrix;

static inline const char *oc_matrix_element(oc_matrix matrix, oc_dtype dtype, int64_t index,
                                            int64_t row, int64_t column) {
    int64_t within =
        matrix.is_transposed ? column * matrix.pitch + row : row * matrix.pitch + column;
    return oc_array_element(matrix.elements, dtype, index * matrix.step + within);
}

/* Some rows and columns of a matrix. */
typedef struct {
    int64_t row, rows, column, columns;
} oc_submatrix;

/* `count` products c[m,n] += a[m,k] b[k,n]. Any size may be zero. */
typedef struct {
    oc_dtype dtype;
    int64_t count, m, n, k;
    oc_matrix a, b;
    void *c;
    int64_t c_pitch, c_step;
    /* If so, each row of c is not read, but starts from its number in `biases`, or else from 0. */
    bool is_unfilled;
    oc_matrix biases;
    /* If not NULL, b is an image of floats or doubles that stands for its unfolded matrix. */
    const struct oc_tile *unfolding;
} oc_products;

void oc_multiply(const oc_products *products);
/* A single c += a b. */
void oc_add_product(oc_dtype dtype, int64_t m, int64_t n, int64_t k, oc_matrix a, oc_matrix b,
                    void *c, int64_t c_pitch);
/* y[i * y_step] += x[i * x_step], for complex numbers too. */
void oc_add_vector(oc_dtype dtype, int64_t count, void *y, int64_t y_step, const void *x,
                   int64_t x_step);

/* oc_multiply for floats and doubles, with no size of zero: panels.c. */
void oc_multiply_by_panels(const oc_products *products);

#endif
