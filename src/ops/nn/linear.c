/* The only file that calls BLAS. */
#include "ops/nn/linear.h"

#include <cblas.h>
#include <limits.h>

static int64_t offset_in(oc_matrix matrix, int64_t row, int64_t column) {
    return matrix.is_transposed ? column * matrix.pitch + row : row * matrix.pitch + column;
}

#define DEFINE_LOOPS(name, type)                                                                   \
    typedef type name##_element;                                                                   \
    static void add_vector_##name(int64_t count, name##_element *y, int64_t y_step,                \
                                  const name##_element *x, int64_t x_step) {                       \
        for (int64_t i = 0; i < count; i++)                                                        \
            y[i * y_step] += x[i * x_step];                                                        \
    }                                                                                              \
    static void add_product_##name(int64_t m, int64_t n, int64_t k, oc_matrix a, oc_matrix b,      \
                                   name##_element *c, int64_t c_pitch) {                           \
        const name##_element *left = a.elements;                                                   \
        const name##_element *right = b.elements;                                                  \
        for (int64_t i = 0; i < m; i++)                                                            \
            for (int64_t p = 0; p < k; p++)                                                        \
                for (int64_t j = 0; j < n; j++)                                                    \
                    c[i * c_pitch + j] += left[offset_in(a, i, p)] * right[offset_in(b, p, j)];    \
    }

DEFINE_LOOPS(float, float)
DEFINE_LOOPS(double, double)
DEFINE_LOOPS(integer, uint64_t)

void oc_add_vector(oc_dtype dtype, int64_t count, void *y, int64_t y_step, const void *x,
                   int64_t x_step) {
    switch (dtype) {
    case OC_FLOAT: add_vector_float(count, y, y_step, x, x_step); break;
    case OC_DOUBLE: add_vector_double(count, y, y_step, x, x_step); break;
    case OC_COMPLEX64:
        for (int part = 0; part < 2; part++)
            add_vector_float(count, (float *)y + part, 2 * y_step, (const float *)x + part,
                             2 * x_step);
        break;
    case OC_COMPLEX128:
        for (int part = 0; part < 2; part++)
            add_vector_double(count, (double *)y + part, 2 * y_step, (const double *)x + part,
                              2 * x_step);
        break;
    default: add_vector_integer(count, y, y_step, x, x_step); break;
    }
}

/* How OpenBLAS shares out a product changes its last bits. */
static void use_one_thread(void) {
#ifdef OPENBLAS_VERSION
    if (openblas_get_num_threads() != 1)
        openblas_set_num_threads(1);
#endif
}

static void add_product_blas(oc_dtype dtype, int m, int n, int k, oc_matrix a, oc_matrix b, void *c,
                             int c_pitch) {
    enum CBLAS_TRANSPOSE a_form = a.is_transposed ? CblasTrans : CblasNoTrans;
    enum CBLAS_TRANSPOSE b_form = b.is_transposed ? CblasTrans : CblasNoTrans;
    use_one_thread();
    if (dtype == OC_FLOAT)
        cblas_sgemm(CblasRowMajor, a_form, b_form, m, n, k, 1, a.elements, (int)a.pitch, b.elements,
                    (int)b.pitch, 1, c, c_pitch);
    else
        cblas_dgemm(CblasRowMajor, a_form, b_form, m, n, k, 1, a.elements, (int)a.pitch, b.elements,
                    (int)b.pitch, 1, c, c_pitch);
}

void oc_add_product(oc_dtype dtype, int64_t m, int64_t n, int64_t k, oc_matrix a, oc_matrix b,
                    void *c, int64_t c_pitch) {
    if (m == 0 || n == 0 || k == 0)
        return;
    if (!oc_dtype_is_float(dtype))
        add_product_integer(m, n, k, a, b, c, c_pitch);
    else if ((m | n | k | a.pitch | b.pitch | c_pitch) <= INT_MAX)
        add_product_blas(dtype, (int)m, (int)n, (int)k, a, b, c, (int)c_pitch);
    else if (dtype == OC_FLOAT)
        add_product_float(m, n, k, a, b, c, c_pitch);
    else
        add_product_double(m, n, k, a, b, c, c_pitch);
}
