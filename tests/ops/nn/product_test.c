/* Matrix products, against sums taken one term at a time. */
#include "base/arena.h"
#include "base/integer.h"
#include "base/random.h"
#include "onnxclean/threads.h"
#include "ops/nn/linear.h"
#include "ops/nn/patch.h"
#include "support.h"

#include <stdlib.h>

static const oc_dtype dtypes[] = {OC_FLOAT, OC_DOUBLE, OC_INT64};

static double read_at(const void *elements, oc_dtype dtype, int64_t index) {
    double aligned = 0, number = 0;
    memcpy(&aligned, oc_array_element(elements, dtype, index), oc_dtype_size(dtype));
    oc_convert(OC_DOUBLE, &number, dtype, &aligned, 1);
    return number;
}

static void write_at(void *elements, oc_dtype dtype, int64_t index, double number) {
    double aligned = 0;
    oc_convert(dtype, &aligned, OC_DOUBLE, &number, 1);
    memcpy(oc_array_element(elements, dtype, index), &aligned, oc_dtype_size(dtype));
}

static int64_t below(oc_random *random, int64_t limit) {
    return (int64_t)(oc_random_bits(random) % (uint64_t)limit);
}

/* Small integers, whose sums are exact in any order. They start `shift` bytes past an aligned
 * address. */
static char *whole_numbers(oc_arena *arena, oc_random *random, oc_dtype dtype, int64_t count,
                           size_t shift) {
    char *elements = (char *)oc_arena_alloc(arena, (size_t)count * oc_dtype_size(dtype) + shift);
    for (int64_t i = 0; i < count; i++)
        write_at(elements + shift, dtype, i, (double)below(random, 9) - 4);
    return elements + shift;
}

static oc_matrix any_matrix(oc_arena *arena, oc_random *random, const oc_products *p, int64_t rows,
                            int64_t columns) {
    oc_matrix matrix = {.is_transposed = below(random, 2)};
    matrix.pitch = (matrix.is_transposed ? rows : columns) + below(random, 2);
    int64_t size = matrix.pitch * (matrix.is_transposed ? columns : rows);
    matrix.step = below(random, 2) * size;
    matrix.elements = whole_numbers(arena, random, p->dtype, size + (p->count - 1) * matrix.step,
                                    (size_t)below(random, 4));
    return matrix;
}

static double expected(const oc_products *p, const void *before, int64_t index, int64_t i,
                       int64_t j) {
    double sum = !p->is_unfilled || j >= p->n
                     ? read_at(before, p->dtype, index * p->c_step + i * p->c_pitch + j)
                 : p->biases.elements
                     ? read_at(p->biases.elements, p->dtype, index * p->biases.step + i)
                     : 0;
    for (int64_t term = 0; j < p->n && term < p->k; term++)
        sum += read_at(oc_matrix_element(p->a, p->dtype, index, i, term), p->dtype, 0) *
               read_at(oc_matrix_element(p->b, p->dtype, index, term, j), p->dtype, 0);
    return sum;
}

START_TEST(any_layout_gives_the_sums_and_writes_nothing_beside_them) {
    /* One size at a time is long enough for several patches, panels or slabs. */
    static const int64_t most[][3] = {{4, 5, 3}, {40, 9, 9}, {8, 600, 4}, {8, 20, 600}};
    oc_random random = {0};
    for (int turn = 0; turn < 240; turn++) {
        oc_arena arena = {0};
        const int64_t *limit = most[turn % OC_COUNT(most)];
        oc_products p = {dtypes[turn % OC_COUNT(dtypes)], 1 + below(&random, 2),
                         below(&random, limit[0]), below(&random, limit[1]),
                         below(&random, limit[2])};
        p.a = any_matrix(&arena, &random, &p, p.m, p.k);
        p.b = any_matrix(&arena, &random, &p, p.k, p.n);
        p.c_pitch = p.n + 1;
        p.c_step = p.m * p.c_pitch;
        p.c = whole_numbers(&arena, &random, p.dtype, p.count * p.c_step, 0);
        p.is_unfilled = below(&random, 2);
        if (p.is_unfilled && below(&random, 2))
            p.biases =
                (oc_matrix){whole_numbers(&arena, &random, p.dtype, p.count * p.m, 0), .step = p.m};
        const void *before =
            oc_arena_copy(&arena, p.c, (size_t)(p.count * p.c_step) * oc_dtype_size(p.dtype));
        oc_set_threads(1 + turn % 5, NULL);
        oc_multiply(&p);
        int64_t wrong = 0;
        for (int64_t at = 0; at < p.count * p.c_step; at++)
            wrong += read_at(p.c, p.dtype, at) !=
                     expected(&p, before, at / p.c_step, at % p.c_step / p.c_pitch, at % p.c_pitch);
        ck_assert_msg(wrong == 0, "turn %d has %d wrong elements", turn, (int)wrong);
        oc_arena_clear(&arena);
    }
}
END_TEST

enum { DEPTH = 37, WIDEST = 64, AREA = OC_PATCH_ROWS * WIDEST };

/* The numbers are such that a fused multiply-add rounds otherwise than two steps. */
static void check_patch(const oc_patch_kernel *kernel, oc_dtype dtype, bool is_fused, int64_t rows,
                        int64_t columns) {
    static _Alignas(OC_CACHE_LINE) double panel[DEPTH * WIDEST];
    double a[OC_PATCH_ROWS * DEPTH], c[AREA] = {0};
    int64_t size = (int64_t)oc_dtype_size(dtype), width = kernel->panel_width;
    for (int64_t i = 0; i < rows * DEPTH; i++)
        write_at(a, dtype, i, sin((double)i));
    for (int64_t i = 0; i < DEPTH * width; i++)
        write_at(panel, dtype, i, i % width < columns ? cos((double)i) : 0);
    kernel->multiply(&(oc_patch){rows, columns, DEPTH, (char *)a, DEPTH * size, size, (char *)panel,
                                 (char *)c, WIDEST * size, .upcoming = (char *)a});
    int64_t wrong = 0;
    for (int64_t at = 0; at < AREA; at++) {
        double sum = 0;
        for (int64_t term = 0; at / WIDEST < rows && at % WIDEST < columns && term < DEPTH;
             term++) {
            double x = read_at(a, dtype, at / WIDEST * DEPTH + term);
            double y = read_at(panel, dtype, term * width + at % WIDEST);
            if (dtype == OC_DOUBLE)
                sum = is_fused ? fma(x, y, sum) : x * y + sum;
            else
                sum = is_fused ? fmaf((float)x, (float)y, (float)sum) : (float)(x * y) + (float)sum;
        }
        wrong += read_at(c, dtype, at) != sum;
    }
    ck_assert_int_eq(wrong, 0);
}

START_TEST(each_kernel_of_this_processor_adds_the_terms_in_order) {
    for (size_t d = 0; d < 2; d++) {
        const oc_patch_kernel *kernel = NULL;
        for (size_t i = 0; (kernel = oc_patch_kernel_for(dtypes[d], i)); i++)
            for (int64_t columns = 1; columns <= kernel->panel_width; columns++)
                check_patch(kernel, dtypes[d], oc_patch_kernel_for(dtypes[d], i + 1) != NULL,
                            OC_PATCH_ROWS - columns / 2 % OC_PATCH_ROWS, columns);
    }
}
END_TEST

SUITE(any_layout_gives_the_sums_and_writes_nothing_beside_them,
      each_kernel_of_this_processor_adds_the_terms_in_order)
