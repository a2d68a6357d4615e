/* What is known of a set of numbers, and the arithmetic of such sets. */
#ifndef OC_OPS_RANGES_CELL_H
#define OC_OPS_RANGES_CELL_H

#include "ir/dtype.h"

#include <math.h>

/* The numbers that are an integer times `scale` plus `bias`. Zeroed, it says nothing. */
typedef struct {
    double scale, bias;
} oc_lattice;

typedef struct {
    double low, high; /* of the numbers that are not NaN */
    double unit;      /* each is an integer times this scale, but for rounding; 0 if unknown */
    double grain;     /* each is exactly a multiple of this power of two; 0 if unknown */
    bool may_be_nan;
    oc_lattice shifted; /* each lies on it, but for rounding. It may be unknown beside a unit */
} oc_cell;

/* The largest power of two that divides a number; infinite for 0, and 0 if it is not finite. */
double oc_grain_of(double number);
/* The largest relative error of one rounding. */
double oc_roundoff(oc_dtype dtype);

oc_cell oc_cell_of(double number);
/* Holds nothing, so that it can start a join. */
oc_cell oc_cell_empty(void);
/* All that the type can hold. */
oc_cell oc_cell_any(oc_dtype dtype);
oc_cell oc_cell_join(oc_cell a, oc_cell b);
/* These two are exact but for the rounding of doubles. */
oc_cell oc_cell_times(oc_cell a, oc_cell b);
oc_cell oc_cell_minus(oc_cell a, oc_cell b);
/* Moves the ends apart by a share of their size, and by `margin`. */
oc_cell oc_cell_widen(oc_cell cell, double share, double margin);
/* As a tensor of this type holds it: floats are rounded, and integers may wrap. */
oc_cell oc_cell_stored(oc_cell cell, oc_dtype dtype);

/* The shifted lattice if it has one, and else that of its unit. */
static inline oc_lattice oc_cell_lattice(oc_cell cell) {
    return cell.shifted.scale > 0 ? cell.shifted : (oc_lattice){cell.unit, 0};
}

/* Of x * factor + shift. */
oc_lattice oc_lattice_moved(oc_lattice x, double factor, double shift);
oc_lattice oc_lattice_sum(oc_lattice a, oc_lattice b);

static inline bool oc_cell_is_point(oc_cell cell) {
    return cell.low == cell.high;
}

static inline double oc_cell_magnitude(oc_cell cell) {
    return fmax(fabs(cell.low), fabs(cell.high));
}

static inline bool oc_cell_is_finite(oc_cell cell) {
    return isfinite(oc_cell_magnitude(cell)) && !cell.may_be_nan;
}

/* A sum whose terms may be added in any order. */
typedef struct {
    double low, high;    /* of the total, without rounding */
    double least, most;  /* of any part of the terms */
    double count, grain; /* of the terms that are not 0 */
    bool may_be_nan;
} oc_sum;

oc_sum oc_sum_empty(void);
void oc_sum_add(oc_sum *sum, oc_cell term, double times);
/* With `is_optional`, the other terms may also be missing. */
void oc_sum_merge(oc_sum *sum, const oc_sum *other, bool is_optional);
/* Holds the total as it is computed for this type. Each term may be a rounded product. */
oc_cell oc_sum_total(const oc_sum *sum, oc_dtype dtype);

#endif
