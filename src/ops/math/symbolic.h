/* Elementwise operators on symbolic elements, which is how inference follows shape arithmetic.
 * A result is unknown unless it is right for every input. Sizes are taken
 * to fit an int32. */
#ifndef OC_OPS_MATH_SYMBOLIC_H
#define OC_OPS_MATH_SYMBOLIC_H

#include "ops/call.h"

typedef enum {
    OC_SYMBOLIC_ADD = 1,
    OC_SYMBOLIC_SUB,
    OC_SYMBOLIC_MUL,
    OC_SYMBOLIC_DIV,
    OC_SYMBOLIC_MOD,
    OC_SYMBOLIC_NEG,
    OC_SYMBOLIC_ABS,
    OC_SYMBOLIC_MIN,
    OC_SYMBOLIC_MAX,
    OC_SYMBOLIC_EQUAL,
    OC_SYMBOLIC_LESS,
    OC_SYMBOLIC_LESS_OR_EQUAL,
    OC_SYMBOLIC_GREATER,
    OC_SYMBOLIC_GREATER_OR_EQUAL,
    OC_SYMBOLIC_NOT,
    OC_SYMBOLIC_AND,
    OC_SYMBOLIC_OR,
    OC_SYMBOLIC_XOR,
    OC_SYMBOLIC_WHERE,
    OC_SYMBOLIC_CAST,
} oc_symbolic;

/* One element of the result, from those of the inputs at the same place. */
oc_dim oc_symbolic_result(const oc_call *call, const oc_dim *x);

#endif
