/* Range analysis: bounds that the values of the main graph never leave when it is executed.
 *
 * Inputs are taken not to be NaN. Bounds say nothing of NaN, which is tracked beside them. */
#ifndef OC_ANALYSIS_RANGES_RANGES_H
#define OC_ANALYSIS_RANGES_RANGES_H

#include "onnxclean/model.h"
#include "onnxclean/ranges.h"
#include "ops/ranges/range.h"

typedef enum {
    OC_BOUNDS_GIVEN,
    OC_BOUNDS_OF_DATATYPE,
    OC_BOUNDS_OF_ELEMENT_TYPE, /* an input without either, or the result of another operator */
    OC_BOUNDS_CONSTANT,
    OC_BOUNDS_DERIVED,
} oc_bounds_source;

typedef struct {
    const oc_value *value;
    oc_bounds_source source;
    oc_cell overall;
    int64_t axis, channel_count; /* OC_NO_AXIS and 0 if it has no channels that can be listed */
    const oc_cell *channels;     /* NULL if each is as `overall` */
} oc_value_bounds;

typedef struct {
    OC_VECTOR(oc_value_bounds) values; /* the numeric tensors: inputs, initializers, results */
    OC_VECTOR(oc_accumulator) accumulators;
} oc_ranges;

/* Makes constants of the inputs that have a stored value. The result lives in `arena`. */
bool oc_find_ranges(oc_arena *arena, oc_model *model, size_t count, const oc_input_bounds *given,
                    oc_ranges *ranges, oc_error *error);

static inline oc_cell oc_channel_bounds(const oc_value_bounds *bounds, int64_t channel) {
    return bounds->channels ? bounds->channels[channel] : bounds->overall;
}

/* The integer that stands for a number on a lattice. */
static inline double oc_step_of(oc_lattice lattice, double number) {
    return rint((number - lattice.bias) / lattice.scale) + 0.0;
}

static inline bool oc_cell_is_stuck(oc_cell cell) {
    return oc_cell_is_point(cell) && !cell.may_be_nan;
}

/* Sets `source` and `overall` for the input `bounds->value`. */
bool oc_bound_input(oc_value_bounds *bounds, size_t count, const oc_input_bounds *given,
                    oc_error *error);

/* `derived` is what a rule gave for the value, which tells its units; it may have no cells. */
oc_range oc_range_of_constant(oc_arena *arena, const oc_value *value, const oc_tensor *tensor,
                              oc_range derived);

#endif
