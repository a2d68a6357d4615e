#include "analysis/range_analysis.h"

#include "onnxclean/graph.h"
#include "onnxclean/program.h"

#include <stdlib.h>

static bool check_bounds(const oc_model *model, oc_input_bounds given, oc_error *error) {
    size_t index = 0;
    if (!(given.low <= given.high))
        return oc_fail(error, OC_ERROR_USAGE, "nothing lies from %g to %g", given.low, given.high);
    if (given.name && !oc_model_find_input(model, given.name, &index, error))
        return false;
    return !given.name || !oc_value_initializer(oc_graph_input(oc_model_graph(model), index)) ||
           oc_fail(error, OC_ERROR_USAGE,
                   "input '%s' has a stored value, which is taken as constant", given.name);
}

oc_range_analysis *oc_range_analysis_new(const oc_model *model, size_t count,
                                         const oc_input_bounds *given, oc_error *error) {
    for (size_t i = 0; i < count; i++)
        if (!check_bounds(model, given[i], error))
            return NULL;
    oc_range_analysis *analysis = oc_alloc(sizeof *analysis);
    analysis->snapshot = oc_model_clone(model);
    oc_ranges *ranges = &analysis->ranges;
    if (!oc_find_ranges(&analysis->arena, analysis->snapshot, count, given, ranges, error)) {
        oc_range_analysis_free(analysis);
        return NULL;
    }
    for (size_t i = 0; i < ranges->values.count; i++)
        oc_map_put(&analysis->arena, &analysis->by_name, oc_range_analysis_value(analysis, i),
                   &ranges->values.items[i]);
    return analysis;
}

void oc_range_analysis_free(oc_range_analysis *analysis) {
    if (!analysis)
        return;
    oc_model_free(analysis->snapshot);
    oc_arena_clear(&analysis->arena);
    free(analysis);
}

const char *oc_range_analysis_value(const oc_range_analysis *analysis, size_t index) {
    const oc_ranges *ranges = &analysis->ranges;
    return index < ranges->values.count ? oc_value_name(ranges->values.items[index].value) : NULL;
}

bool oc_range_analysis_read(const oc_range_analysis *analysis, const char *name, int64_t channel,
                            oc_value_range *range) {
    const oc_value_bounds *bounds = oc_map_get(&analysis->by_name, name);
    if (!bounds || channel < OC_ALL_CHANNELS || channel >= bounds->channel_count)
        return false;
    oc_cell cell =
        channel == OC_ALL_CHANNELS ? bounds->overall : oc_channel_bounds(bounds, channel);
    oc_lattice lattice = oc_cell_lattice(cell);
    *range = (oc_value_range){cell.low,
                              cell.high,
                              .scale = lattice.scale,
                              .bias = lattice.bias,
                              .is_whole = cell.grain >= 1,
                              .may_be_nan = cell.may_be_nan,
                              .channel_axis = bounds->axis};
    return true;
}

bool oc_range_integers(const oc_value_range *range, double *low, double *high) {
    if (range->scale == 0)
        return false;
    *low = oc_step_of((oc_lattice){range->scale, range->bias}, range->low);
    *high = oc_step_of((oc_lattice){range->scale, range->bias}, range->high);
    return true;
}
