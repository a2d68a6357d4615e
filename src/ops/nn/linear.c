#include "ops/nn/linear.h"

#include "base/integer.h"
#include "base/vector.h"
#include "onnxclean/threads.h"

#include <string.h>

/* Separate sums, which the compiler may keep in vector registers. */
enum { LANES = 16 };

#define DEFINE_LOOPS(name, type)                                                                   \
    typedef type name##_element OC_UNALIGNED;                                                      \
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

/* An item of a product by rows is this many columns of one row. */
enum { STRETCH = 512 };

static void start_row(const oc_products *p, int64_t index, int64_t row, int64_t count, char *sums) {
    size_t size = oc_dtype_size(p->dtype);
    memset(sums, 0, (size_t)count * size);
    for (int64_t j = 0; p->biases.elements && j < count; j++)
        memcpy(sums + (size_t)j * size,
               oc_array_element(p->biases.elements, p->dtype, index * p->biases.step + row), size);
}

static void multiply_stretches(const void *context, int64_t first, int64_t end, void *room) {
    (void)room;
    const oc_products *p = context;
    int64_t stretches = oc_ceil_div(p->n, STRETCH);
    for (int64_t item = first; item < end; item++) {
        int64_t index = item / stretches / p->m, row = item / stretches % p->m;
        int64_t column = item % stretches * STRETCH, n = oc_min(STRETCH, p->n - column);
        void *c = oc_array_element(p->c, p->dtype, index * p->c_step + row * p->c_pitch + column);
        if (p->is_unfilled)
            start_row(p, index, row, n, c);
        if (p->k == 0)
            continue;
        const void *a = oc_matrix_element(p->a, p->dtype, index, row, 0);
        int64_t step = p->a.is_transposed ? p->a.pitch : 1;
        oc_matrix b = p->b;
        b.elements = oc_matrix_element(p->b, p->dtype, index, 0, column);
        switch (p->dtype) {
        case OC_FLOAT: add_row_float(n, p->k, a, step, b, c); break;
        case OC_DOUBLE: add_row_double(n, p->k, a, step, b, c); break;
        default: add_row_integer(n, p->k, a, step, b, c); break;
        }
    }
}

void oc_multiply(const oc_products *p) {
    int64_t rows = p->count * p->m;
    if (rows == 0 || p->n == 0)
        return;
    /* For a single row, most of the time would go to copying b into panels. */
    if (oc_dtype_is_float(p->dtype) && p->k > 0 && (p->m > 1 || p->unfolding))
        oc_multiply_by_panels(p);
    else
        oc_share_out(&(oc_job){rows * oc_ceil_div(p->n, STRETCH),
                               (double)(rows * p->n) * (double)p->k / 4, multiply_stretches, p});
}

void oc_add_product(oc_dtype dtype, int64_t m, int64_t n, int64_t k, oc_matrix a, oc_matrix b,
                    void *c, int64_t c_pitch) {
    oc_multiply(&(oc_products){dtype, 1, m, n, k, a, b, c, c_pitch});
}
