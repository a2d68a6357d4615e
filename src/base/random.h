/* A seeded stream of random numbers that is the same on every machine. */
#ifndef OC_BASE_RANDOM_H
#define OC_BASE_RANDOM_H

#include "base/map.h"

#include <math.h>

typedef struct {
    uint64_t seed, position;
} oc_random;

static inline uint64_t oc_random_bits(oc_random *random) {
    random->position++;
    return oc_hash(&random->position, sizeof random->position, random->seed);
}

/* From 0 up to, but not including, 1. */
static inline double oc_random_uniform(oc_random *random) {
    return (double)(oc_random_bits(random) >> 11) * 0x1p-53;
}

static inline double oc_random_normal(oc_random *random) {
    double radius = sqrt(-2 * log1p(-oc_random_uniform(random)));
    return radius * cos(2 * M_PI * oc_random_uniform(random));
}

#endif
