/* What convolutions and matrix products share: sums of products, taken both as the numbers that
 * the model computes and as the integers that hardware would. */
#ifndef OC_OPS_RANGES_LAYER_H
#define OC_OPS_RANGES_LAYER_H

#include "ops/nn/products.h"
#include "ops/ranges/rule.h"

enum { OC_MOST_OPERANDS = 1 << 20 };

const oc_signature *oc_site_signature(const oc_site *site);

/* An operand, less its zero point. A constant is read element by element. */
typedef struct {
    oc_range range, zeros;
    const oc_tensor *constant;
} oc_factor;

/* A vector of zero points lies along `zero_axis`. */
oc_factor oc_site_factor(const oc_site *site, size_t input, size_t zero_input, int64_t zero_axis);
/* 1 if it is the same all along the axis. */
int64_t oc_factor_size(const oc_factor *factor, int64_t axis);
/* Reads `count` cells along `axis`, from `position` on. */
void oc_factor_read(const oc_factor *factor, const int64_t *position, int64_t axis, int64_t count,
                    oc_cell *cells);
/* The scale that all the cells share, or 0. */
double oc_shared_unit(const oc_cell *cells, int64_t count);

typedef struct {
    oc_sum real, integer;
    oc_lattice shifted; /* if the first operand has no unit, and the second is known integers */
} oc_summands;

typedef struct {
    oc_site *site;
    double a_unit, b_unit; /* of the sum at hand */
    bool has_fractions, has_bias, has_fractional_bias;
    oc_accumulator plain, biased;
} oc_layer;

oc_layer oc_layer_begin(oc_site *site);
/* The products of `count` pairs, each taken `times` times. */
oc_summands oc_layer_multiply(const oc_layer *layer, const oc_cell *a, const oc_cell *b,
                              int64_t count, double times);
/* Notes what the accumulator must hold for this sum, and returns its total. `bias` may be NULL. */
oc_cell oc_layer_total(oc_layer *layer, oc_summands terms, const oc_cell *bias);
/* Yields the range of the sums, whose channels lie along `axis`. */
bool oc_layer_end(oc_layer *layer, oc_range sums, int64_t axis);

#endif
