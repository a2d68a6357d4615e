/* Ranges through convolutions. A filter is summed tap by tap, and then once for each way in which
 * the window can overlap the padding. */
#include "ops/ranges/layer.h"
#include "ops/ranges/window.h"

/* Of weights that are no constants, whose shape costs a file nothing. */
enum { MOST_VARYING_WEIGHTS = 1 << 26 };

typedef struct {
    oc_layer layer;
    oc_factor x, w;
    int64_t channel_axis;               /* of the input and the result */
    int64_t depth_axis, first_tap_axis; /* of the weights */
    int64_t filters, group_size, depth; /* a group has `group_size` filters of `depth` channels */
    int64_t tap_count, *taps;
    oc_overlaps overlaps;
    oc_cell *channels, *weights; /* that the filter at hand reads; its own, tap by tap */
    oc_summands *terms;          /* by tap */
} convolution;

static bool read_shapes(const oc_site *site, const oc_value *weights, convolution *conv) {
    bool is_transposed = oc_site_is(site, "ConvTranspose"), is_last = conv->channel_axis != 1;
    int64_t groups = oc_node_int(site->node, "group", 1);
    conv->depth_axis = is_transposed ? 0 : conv->channel_axis;
    conv->first_tap_axis = is_last ? 1 : 2;
    conv->depth = oc_fixed_size(weights, conv->depth_axis) / (is_transposed ? groups : 1);
    conv->group_size = oc_fixed_size(weights, is_transposed) / (is_transposed ? 1 : groups);
    if (!oc_checked_mul(conv->group_size, groups, &conv->filters))
        return false;
    int64_t size = conv->depth;
    conv->taps = oc_unit_dims(site->arena, site->rank - 2);
    for (int64_t i = 0; i < site->rank - 2; i++) {
        conv->taps[i] = oc_fixed_size(weights, conv->first_tap_axis + i);
        if (!oc_checked_mul(size, conv->taps[i], &size) || size < 1 || size > OC_MOST_OPERANDS)
            return false;
    }
    conv->tap_count = size / conv->depth;
    return oc_cells_fit(1, &conv->filters) &&
           (conv->w.constant || conv->filters * size <= MOST_VARYING_WEIGHTS);
}

static void read_filter(convolution *conv, int64_t filter) {
    const oc_site *site = conv->layer.site;
    int64_t *position = OC_NEW_ARRAY(site->arena, int64_t, site->rank);
    int64_t first_channel = filter / conv->group_size * conv->depth;
    position[conv->channel_axis] = first_channel;
    oc_factor_read(&conv->x, position, conv->channel_axis, conv->depth, conv->channels);
    position[conv->channel_axis] = conv->depth_axis == 0 ? filter % conv->group_size : 0;
    position[0] = conv->depth_axis == 0 ? first_channel : filter;
    for (int64_t t = 0; t < conv->tap_count; t++) {
        oc_factor_read(&conv->w, position, conv->depth_axis, conv->depth,
                       conv->weights + t * conv->depth);
        oc_next_position(position + conv->first_tap_axis, site->rank - 2, conv->taps);
    }
    conv->layer.a_unit = oc_shared_unit(conv->channels, conv->depth);
    conv->layer.b_unit = oc_shared_unit(conv->weights, conv->tap_count * conv->depth);
}

static oc_summands terms_within(const convolution *conv, const oc_tap *overlap) {
    oc_summands all = {oc_sum_empty(), oc_sum_empty()};
    for (int64_t t = 0, taken = 0; t < conv->tap_count; t++) {
        if (overlap[t] == OC_TAP_OUTSIDE)
            continue;
        oc_lattice own = overlap[t] == OC_TAP_INSIDE ? conv->terms[t].shifted : (oc_lattice){0};
        all.shifted = taken++ ? oc_lattice_sum(all.shifted, own) : own;
        oc_sum_merge(&all.real, &conv->terms[t].real, overlap[t] == OC_TAP_EITHER);
        oc_sum_merge(&all.integer, &conv->terms[t].integer, overlap[t] == OC_TAP_EITHER);
    }
    return all;
}

static oc_cell bound_filter(convolution *conv, int64_t filter, const oc_cell *bias) {
    read_filter(conv, filter);
    for (int64_t t = 0; t < conv->tap_count; t++)
        conv->terms[t] = oc_layer_multiply(&conv->layer, conv->channels,
                                           conv->weights + t * conv->depth, conv->depth, 1);
    oc_cell bounds = oc_cell_empty();
    for (size_t i = 0; i < conv->overlaps.count; i++) {
        oc_summands terms = terms_within(conv, conv->overlaps.items[i]);
        bounds = oc_cell_join(bounds, oc_layer_total(&conv->layer, terms, bias));
    }
    return bounds;
}

static bool prepare(oc_site *site, convolution *conv) {
    const oc_signature *signature = oc_site_signature(site);
    const oc_value *weights = oc_node_input(site->node, signature->b);
    int64_t axis = oc_site_channel_axis(site);
    *conv = (convolution){oc_layer_begin(site), oc_site_factor(site, 0, signature->a_zero, axis),
                          oc_site_factor(site, signature->b, signature->b_zero, 0), axis};
    conv->x.range = oc_range_along(site->arena, conv->x.range, axis, conv->x.range.dims[axis]);
    conv->x.constant = NULL;
    oc_window window;
    if (site->rank != conv->x.range.rank || !read_shapes(site, weights, conv) ||
        !oc_node_window(site->arena, site->node,
                        oc_type_dims(oc_value_type(weights)) + conv->first_tap_axis, &window))
        return false;
    conv->overlaps = oc_find_overlaps(site, &window, conv->tap_count);
    conv->channels = OC_NEW_ARRAY(site->arena, oc_cell, conv->depth);
    conv->weights = OC_NEW_ARRAY(site->arena, oc_cell, conv->tap_count * conv->depth);
    conv->terms = OC_NEW_ARRAY(site->arena, oc_summands, conv->tap_count);
    return true;
}

bool oc_derive_conv(oc_site *site) {
    size_t bias = oc_site_signature(site)->bias;
    convolution conv;
    if (!prepare(site, &conv))
        return false;
    int64_t *dims = oc_unit_dims(site->arena, site->rank);
    dims[conv.channel_axis] = conv.filters;
    oc_range sums = oc_range_new(site->arena, site->rank, dims), biases = {0};
    if (oc_site_has(site, bias))
        biases = oc_range_along(site->arena, site->inputs[bias].range, 0, conv.filters);
    /* Even the padding gives NaN with a weight that is not finite. */
    bool spoils_padding = !oc_cell_is_finite(oc_range_hull(conv.w.range));
    for (int64_t i = 0; i < conv.filters; i++) {
        sums.cells[i] = bound_filter(&conv, i, biases.cells ? &biases.cells[i] : NULL);
        sums.cells[i].may_be_nan |= spoils_padding;
    }
    return oc_layer_end(&conv.layer, sums, conv.channel_axis);
}
