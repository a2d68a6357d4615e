/* The inside of the public form of range analysis. */
#ifndef OC_ANALYSIS_RANGE_ANALYSIS_H
#define OC_ANALYSIS_RANGE_ANALYSIS_H

#include "analysis/ranges/ranges.h"
#include "base/map.h"

struct oc_range_analysis {
    oc_arena arena;
    oc_model *snapshot;
    oc_ranges ranges;
    oc_map by_name; /* of oc_value_bounds */
};

#endif
