/* Where ranges start: at the inputs and at the constants. */
#ifndef OC_ANALYSIS_RANGES_SOURCES_H
#define OC_ANALYSIS_RANGES_SOURCES_H

#include "analysis/ranges/ranges.h"

/* Sets `source` and `overall` for the input `bounds->value`. */
bool oc_bound_input(oc_value_bounds *bounds, size_t count, const oc_input_bounds *given,
                    oc_error *error);

/* `derived` is what a rule gave for the value, which tells its units; it may have no cells. */
oc_range oc_range_of_constant(oc_arena *arena, const oc_value *value, const oc_tensor *tensor,
                              oc_range derived);

#endif
