#include "ops/math/totals.h"

#include "base/vector.h"

enum { PARTS = 16 };

typedef double operation(double a, double b);

/* Combines what `term` makes of each value and `center`. */
OC_INLINE double total_of(const double *values, int64_t count, operation *term, double center,
                          operation *combine, double identity) {
    double total = identity;
    int64_t done = 0;
    if (count >= PARTS) {
        double parts[PARTS];
        for (; done < PARTS; done++)
            parts[done] = term(values[done], center);
        for (; done + PARTS <= count; done += PARTS)
#pragma GCC unroll 4 /* and no further, or a maximum is not made into vectors */
            for (int i = 0; i < PARTS; i++)
                parts[i] = combine(parts[i], term(values[done + i], center));
        for (int i = 0; i < PARTS / 2; i++)
            total = combine(total, combine(parts[i], parts[i + PARTS / 2]));
    }
    for (; done < count; done++)
        total = combine(total, term(values[done], center));
    return total;
}

static inline double itself(double value, double center) {
    (void)center;
    return value;
}

static inline double squared_distance(double value, double center) {
    return (value - center) * (value - center);
}

static inline double add(double a, double b) {
    return a + b;
}

OC_VECTORIZED static double sum(const double *values, int64_t count) {
    return total_of(values, count, itself, 0, add, 0);
}

OC_VECTORIZED static double sum_of_squares(const double *values, int64_t count, double center) {
    return total_of(values, count, squared_distance, center, add, 0);
}

OC_VECTORIZED static double largest(const double *values, int64_t count) {
    return total_of(values, count, itself, 0, oc_larger, -INFINITY);
}

double oc_sum_of(const double *values, int64_t count) {
    return sum(values, count);
}

double oc_sum_of_squares(const double *values, int64_t count, double center) {
    return sum_of_squares(values, count, center);
}

double oc_largest_of(const double *values, int64_t count) {
    return largest(values, count);
}

int64_t oc_best_score(const double *values, int64_t count) {
    int64_t best = 0;
    for (int64_t i = 1; i < count; i++)
        if (values[i] > values[best])
            best = i;
    return best;
}
