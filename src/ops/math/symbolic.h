/* Elementwise operators on symbolic elements, which is how inference follows shape arithmetic.
 * Each function gives an unknown result unless it is right for every input. Sizes are taken
 * to fit an int32. */
#ifndef OC_OPS_MATH_SYMBOLIC_H
#define OC_OPS_MATH_SYMBOLIC_H

#include "ops/call.h"

typedef oc_dim oc_on_elements(const oc_call *call, const oc_dim *x);

oc_on_elements oc_symbolic_add, oc_symbolic_sub, oc_symbolic_mul, oc_symbolic_div, oc_symbolic_mod,
    oc_symbolic_neg, oc_symbolic_abs, oc_symbolic_min, oc_symbolic_max, oc_symbolic_equal,
    oc_symbolic_less, oc_symbolic_less_or_equal, oc_symbolic_greater, oc_symbolic_greater_or_equal,
    oc_symbolic_not, oc_symbolic_and, oc_symbolic_or, oc_symbolic_xor, oc_symbolic_where,
    oc_symbolic_cast;

#endif
