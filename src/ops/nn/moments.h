/* The statistics by which the normalizations shift and scale. */
#ifndef OC_OPS_NN_MOMENTS_H
#define OC_OPS_NN_MOMENTS_H

#include "ops/math/totals.h"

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

#endif
