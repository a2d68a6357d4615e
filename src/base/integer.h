/* Integer arithmetic that C lacks. The checked forms return false on overflow. */
#ifndef OC_BASE_INTEGER_H
#define OC_BASE_INTEGER_H

#include "onnxclean/api.h"

static inline bool oc_checked_add(int64_t a, int64_t b, int64_t *sum) {
    return !__builtin_add_overflow(a, b, sum);
}

static inline bool oc_checked_mul(int64_t a, int64_t b, int64_t *product) {
    return !__builtin_mul_overflow(a, b, product);
}

static inline int64_t oc_min(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t oc_max(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t oc_clamp(int64_t x, int64_t low, int64_t high) {
    return oc_min(oc_max(x, low), high);
}

/* The quotient must exist and fit. */
static inline int64_t oc_floor_div(int64_t a, int64_t b) {
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

static inline int64_t oc_ceil_div(int64_t a, int64_t b) {
    return a / b + (a % b != 0 && (a < 0) == (b < 0));
}

/* For some of a tensor's dimensions, whose product is known to fit. */
static inline int64_t oc_product(const int64_t *dims, int64_t count) {
    int64_t product = 1;
    for (int64_t i = 0; i < count; i++)
        product *= dims[i];
    return product;
}

#endif
