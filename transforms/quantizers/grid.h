/* The integers that a Quant rounds to, as its attributes spell them and as a Clip's bounds do. */
#ifndef OC_TRANSFORMS_QUANTIZERS_GRID_H
#define OC_TRANSFORMS_QUANTIZERS_GRID_H

#include "common/compose.h"

enum { OC_QUANT_DATA, OC_QUANT_SCALE, OC_QUANT_ZERO, OC_QUANT_BITS };

typedef struct {
    int bits;
    bool is_signed, is_narrow;
} oc_grid;

typedef struct {
    double lowest, highest;
} oc_code_range;

/* An editable Quant or IntQuant. */
bool oc_is_int_quant(const oc_node *node);
/* Whether it is a float32 constant, not empty, whose elements are all positive and finite. */
bool oc_is_plain_scale(const oc_value *value);

/* Not for one signed bit, which Quant takes to mean -1 and +1. */
oc_code_range oc_grid_range(oc_grid grid);
oc_code_range oc_dtype_range(oc_dtype integer_type);
/* False unless a grid has just these bounds. */
bool oc_find_grid(oc_code_range range, oc_grid *grid);

#endif
