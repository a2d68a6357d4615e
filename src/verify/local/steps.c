/* Data for a region with a MultiThreshold, where chance would miss a step that is off by
 * one: every integer that can reach it, or else both sides of every threshold in every channel. */
#include "base/integer.h"
#include "verify/local/local.h"

#include <float.h>

enum { MOST_INTEGERS = 1 << 18, ENDS = 2, PER_THRESHOLD = 4 };

const oc_node *oc_find_thresholds(const oc_region *region) {
    for (size_t i = 0; i < region->nodes[1].count; i++) {
        const oc_node *node = region->nodes[1].items[i];
        const oc_tensor *thresholds = oc_node_is_in(node, OC_QONNX, "MultiThreshold")
                                          ? oc_value_constant(oc_node_input(node, 1))
                                          : NULL;
        if (thresholds && thresholds->rank == 2 && thresholds->count > 0)
            return node;
    }
    return NULL;
}

/* A channel that falls is negated on its way, so each threshold is tried with both signs. */
static double beside_threshold(const oc_tensor *thresholds, int64_t channel, int64_t n,
                               bool is_whole) {
    int64_t row = channel % thresholds->dims[0];
    double at = oc_tensor_real(thresholds, row * thresholds->dims[1] + n / PER_THRESHOLD);
    at = is_whole ? ceil(at) : at;
    double number = n % 2 ? at : is_whole ? at - 1 : nextafterf((float)at, -INFINITY);
    return n % PER_THRESHOLD < 2 ? number : -number;
}

oc_tensor *oc_make_steps(oc_edge *edge, const oc_value *leaf, oc_error *error) {
    const oc_region *region = edge->region;
    const oc_node *node = oc_find_thresholds(region);
    const oc_tensor *thresholds = oc_value_constant(oc_node_input(node, 1));
    const char *layout = oc_node_string(node, "data_layout", "NCHW");
    int64_t rank = oc_value_rank(leaf), channels = 1;
    int64_t axis = oc_min((int64_t)strcspn(layout, "C"), rank - 1);
    if (oc_value_dtype(leaf) != OC_FLOAT || rank < 1 ||
        (axis > 0 && !oc_dim_is_number(oc_value_dim(leaf, axis), &channels))) {
        oc_fail(error, OC_ERROR_MODEL, "'%s' has no fixed channels", leaf->label.name);
        return NULL;
    }
    oc_datatype datatype = region->pairing->members[leaf->id].datatype;
    double lowest = -FLT_MAX, highest = FLT_MAX;
    bool is_whole = oc_datatype_is_integer(datatype);
    if (is_whole)
        oc_datatype_bounds(datatype, &lowest, &highest);
    double spacing = datatype.kind == OC_DATATYPE_BIPOLAR ? 2 : 1;
    double integers = (highest - lowest) / spacing + 1;
    bool takes_all = is_whole && (spacing > 1 || integers * (double)channels <= MOST_INTEGERS);
    int64_t rows = takes_all ? (int64_t)integers : ENDS + PER_THRESHOLD * thresholds->dims[1];
    int64_t *dims = OC_NEW_ARRAY(region->arena, int64_t, rank);
    for (int64_t i = 0; i < rank; i++)
        dims[i] = i == 0 ? rows : i == axis ? channels : 1;
    oc_tensor *tensor = oc_tensor_new(OC_FLOAT, rank, dims, NULL, error);
    for (int64_t i = 0; tensor && i < tensor->count; i++) {
        int64_t row = i / channels;
        double number = takes_all ? lowest + (double)row * spacing
                        : row < ENDS
                            ? row ? highest : lowest
                            : beside_threshold(thresholds, i % channels, row - ENDS, is_whole);
        ((float *)tensor->data)[i] = (float)fmin(fmax(number, lowest), highest);
    }
    edge->drawn += tensor ? tensor->count : 0;
    return tensor;
}
