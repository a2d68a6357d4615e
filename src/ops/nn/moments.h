/* The statistics by which the normalizations shift and scale. */
#ifndef OC_OPS_NN_MOMENTS_H
#define OC_OPS_NN_MOMENTS_H

#include "onnxclean/api.h"

typedef struct {
    double mean, variance;
} oc_moments;

static inline double oc_mean_square(const double *values, int64_t count, double center) {
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += (values[i] - center) * (values[i] - center);
    return sum / (double)count;
}

/* Of the whole population, and NaN if that is empty. */
static inline oc_moments oc_moments_of(const double *values, int64_t count) {
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += values[i];
    double mean = sum / (double)count;
    return (oc_moments){mean, oc_mean_square(values, count, mean)};
}

#endif
