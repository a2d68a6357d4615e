/* Reads a tree of Mul, Div and Pow as one product, however the exporter grouped it. */
#ifndef OC_TRANSFORMS_PRODUCT_H
#define OC_TRANSFORMS_PRODUCT_H

#include "onnxclean/match.h"

enum { OC_MOST_FACTORS = 4 };

typedef struct {
    double coefficient;
    size_t count;
    oc_value *factors[OC_MOST_FACTORS];
} oc_product;

/* Looks into `value` itself, and below it into values with one reader. The count is 0 if there are
 * too many factors. */
oc_product oc_read_product(oc_value *value);
/* Whether `value` is `coefficient` times `base` to this power, and made for its reader alone. */
bool oc_is_multiple(oc_value *value, double coefficient, const oc_value *base, size_t power);
/* The x of a value that is x + `addend` and made for its reader alone, else NULL. */
oc_value *oc_less_constant(const oc_value *value, double addend);

/* Whether it is a float type for which runtimes have the fused operators. */
bool oc_is_fusable(const oc_value *value);
/* Equal but for rounding to the element type of `value`. */
bool oc_is_near(double found, double wanted, const oc_value *value);

#endif
