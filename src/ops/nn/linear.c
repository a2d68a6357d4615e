#include "ops/nn/linear.h"

#include "base/vector.h"
#include "ir/dtype.h"

/* Separate sums, which the compiler may keep in vector registers. */
enum { LANES = 16 };

#define DEFINE_LOOPS(name, type)                                                                   \
    typedef type name##_element;                                                                   \
    static void add_vector_##name(int64_t count, name##_element *y, int64_t y_step,                \
                                  const name##_element *x, int64_t x_step) {                       \
        for (int64_t i = 0; i < count; i++)                                                        \
            y[i * y_step] += x[i * x_step];                                                        \
    }                                                                                              \
    OC_INLINE type dot_##name(int64_t count, const name##_element *a, int64_t a_step,              \
                              const name##_element *b) {                                           \
        type sums[LANES] = {0};                                                                    \
        int64_t done = 0;                                                                          \
        for (; done + LANES <= count; done += LANES)                                               \
            for (int i = 0; i < LANES; i++)                                                        \
                sums[i] += a[(done + i) * a_step] * b[done + i];                                   \
        for (; done < count; done++)                                                               \
            sums[0] += a[done * a_step] * b[done];                                                 \
        for (int i = 1; i < LANES; i++)                                                            \
            sums[0] += sums[i];                                                                    \
        return sums[0];                                                                            \
    }                                                                                              \
    OC_VECTORIZED static void add_row_##name(int64_t n, int64_t k, const name##_element *a,        \
                                             int64_t a_step, oc_matrix b,                          \
                                             name##_element *restrict c) {                         \
        const name##_element *rows = b.elements;                                                   \
        for (int64_t j = 0; b.is_transposed && j < n; j++)                                         \
            c[j] += dot_##name(k, a, a_step, rows + j * b.pitch);                                  \
        for (int64_t p = 0; !b.is_transposed && p < k; p++)                                        \
            for (int64_t j = 0; j < n; j++)                                                        \
                c[j] += a[p * a_step] * rows[p * b.pitch + j];                                     \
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

static void add_product_by_rows(oc_dtype dtype, int64_t m, int64_t n, int64_t k, oc_matrix a,
                                oc_matrix b, void *c, int64_t c_pitch) {
    int64_t step = a.is_transposed ? a.pitch : 1;
    for (int64_t i = 0; i < m; i++) {
        const void *row = oc_array_element(a.elements, dtype, a.is_transposed ? i : i * a.pitch);
        void *sums = oc_array_element(c, dtype, i * c_pitch);
        switch (dtype) {
        case OC_FLOAT: add_row_float(n, k, row, step, b, sums); break;
        case OC_DOUBLE: add_row_double(n, k, row, step, b, sums); break;
        default: add_row_integer(n, k, row, step, b, sums); break;
        }
    }
}

void oc_add_product(oc_dtype dtype, int64_t m, int64_t n, int64_t k, oc_matrix a, oc_matrix b,
                    void *c, int64_t c_pitch) {
    if (m == 0 || n == 0 || k == 0)
        return;
    /* For a single row, BLAS would spend most of its time repacking b. */
    if (m == 1 || !oc_blas_add_product(dtype, m, n, k, a, b, c, c_pitch))
        add_product_by_rows(dtype, m, n, k, a, b, c, c_pitch);
}
