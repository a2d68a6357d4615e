/* The vectorized functions of floats, against the C library's functions of doubles. */
#include "support.h"

#include "ops/math/elementary.h"
#include "ops/math/totals.h"

#include <float.h>

typedef struct {
    const char *name;
    double (*rough)(double), (*exact)(double);
} function;

#define FUNCTION(name)                                                                             \
    static double rough_##name(double x) {                                                         \
        return oc_rough_##name(x);                                                                 \
    }                                                                                              \
    static const function name##_function = {#name, rough_##name, name};

FUNCTION(exp)
FUNCTION(expm1)
FUNCTION(tanh)
FUNCTION(erf)
FUNCTION(erfc)

static const function *const functions[] = {&exp_function, &expm1_function, &tanh_function,
                                            &erf_function, &erfc_function};

static bool are_same(float a, float b) {
    return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

/* The result is the nearest float, unless the true one lies almost midway between two. */
static void check_at(const function *f, float x) {
    float got = (float)f->rough(x);
    double want = f->exact(x);
    if (!are_same(got, (float)(want * (1 - 2e-10))) && !are_same(got, (float)(want * (1 + 2e-10))))
        ck_abort_msg("%s(%a) is %a, not %a", f->name, x, got, want);
}

START_TEST(floats_of_every_size_are_rounded_to_the_nearest) {
    for (size_t f = 0; f < OC_COUNT(functions); f++) {
        for (uint64_t next = 0; next <= UINT32_MAX; next += 20011) {
            uint32_t bits = (uint32_t)next;
            float x;
            memcpy(&x, &bits, sizeof x);
            check_at(functions[f], x);
        }
    }
}

START_TEST(the_ends_of_the_range_are_right) {
    static const float sizes[] = {0,         FLT_TRUE_MIN, FLT_MIN, 4,       10.05F,   88.72283F,
                                  88.72284F, 103.97F,      103.98F, FLT_MAX, INFINITY, NAN};
    for (size_t f = 0; f < OC_COUNT(functions); f++) {
        for (size_t i = 0; i < OC_COUNT(sizes); i++) {
            check_at(functions[f], sizes[i]);
            check_at(functions[f], -sizes[i]);
        }
    }
    /* Products with these are formed before rounding. */
    ck_assert(oc_rough_exp(-INFINITY) == 0 && oc_rough_exp(INFINITY) == INFINITY);
    ck_assert(oc_rough_erfc(INFINITY) == 0);
}

START_TEST(totals_take_in_every_position) {
    double values[50];
    for (int count = 1; count <= (int)OC_COUNT(values); count++) {
        for (int odd = 0; odd < count; odd++) {
            for (int i = 0; i < count; i++)
                values[i] = i == odd ? -1 : -3;
            ck_assert(oc_sum_of(values, count) == 2 - 3 * count &&
                      oc_sum_of_squares(values, count, -4) == 8 + count &&
                      oc_largest_of(values, count) == -1);
            values[odd] = NAN;
            ck_assert(isnan(oc_largest_of(values, count)));
        }
    }
    ck_assert(oc_sum_of(values, 0) == 0 && oc_largest_of(values, 0) == -INFINITY);
}

SUITE(floats_of_every_size_are_rounded_to_the_nearest, the_ends_of_the_range_are_right,
      totals_take_in_every_position)
