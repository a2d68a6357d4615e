/* Sums, maxima and searches of arrays. Totals keep a fixed number of partial results, so they
 * vectorize, and round alike whatever the width of the vectors. */
#ifndef OC_OPS_MATH_TOTALS_H
#define OC_OPS_MATH_TOTALS_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

/* NaN if either is, and the first if they are equal. */
static inline double oc_larger(double a, double b) {
    double larger = b > a ? b : a;
    return isnan(b) ? b : larger;
}

double oc_sum_of(const double *values, int64_t count);
/* Of the distances from `center`. */
double oc_sum_of_squares(const double *values, int64_t count, double center);
/* NaN if any is, and minus infinity if there are none. */
double oc_largest_of(const double *values, int64_t count);
/* The position of the first of the largest. */
int64_t oc_best_score(const double *values, int64_t count);

/* The statistics by which the normalizations shift and scale. */
typedef struct {
    double mean, variance;
} oc_moments;

static inline double oc_mean_square(const double *values, int64_t count, double center) {
    return oc_sum_of_squares(values, count, center) / (double)count;
}

/* Of the whole population, and NaN if that is empty. */
static inline oc_moments oc_moments_of(const double *values, int64_t count) {
    double mean = oc_sum_of(values, count) / (double)count;
    return (oc_moments){mean, oc_mean_square(values, count, mean)};
}

/* How many numbers of an ascending row are at most `x`. */
static inline int64_t oc_count_reached(const double *row, int64_t length, double x) {
    int64_t low = 0, high = length;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        bool is_reached = x >= row[middle];
        low = is_reached ? middle + 1 : low;
        high = is_reached ? high : middle;
    }
    return low;
}

#endif
