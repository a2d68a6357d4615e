/* The results of range analysis, put into words and into JSON. */
#ifndef OC_ANALYSIS_RANGES_SUMMARY_H
#define OC_ANALYSIS_RANGES_SUMMARY_H

#include "analysis/ranges/ranges.h"
#include "base/json.h"

typedef OC_VECTOR(const char *) oc_names;

/* Each operator, once, whose first result is bounded only by its element type. */
oc_names oc_operators_without_bounds(oc_arena *arena, const oc_ranges *ranges);
/* The narrowest of "INT1", "UINT1" and so on that holds a finite cell, signed only if it must be.
 */
const char *oc_integer_type_name(oc_arena *arena, oc_cell cell);
const char *oc_bias_role_name(oc_bias_role role);
json_t *oc_ranges_json(oc_arena *arena, const oc_ranges *ranges);

#endif
