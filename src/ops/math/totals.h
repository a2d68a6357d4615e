/* Sums and maxima of arrays. They keep a fixed number of partial results, so they vectorize, and
 * round alike whatever the width of the vectors. */
#ifndef OC_OPS_MATH_TOTALS_H
#define OC_OPS_MATH_TOTALS_H

#include <math.h>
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

#endif
