/* Ranges through operators that keep every element: reshapes and joins. */
#include "ops/nn/window.h"
#include "ops/ranges/rule.h"

bool oc_derive_copy(oc_site *site) {
    return oc_site_yield(site, site->inputs[0].range);
}

/* Before opset 7 it trains unless it is told not to. */
bool oc_derive_dropout(oc_site *site) {
    enum { TRAINING_MODE = 2 };
    bool may_train = oc_site_has(site, TRAINING_MODE)
                         ? oc_range_hull(site->inputs[TRAINING_MODE].range).high > 0
                         : !oc_node_int(site->node, "is_test", oc_node_version(site->node) >= 7);
    return !may_train && oc_derive_copy(site);
}

/* One side of a reshape. The axes from `first` to `last` have no counterpart on the other. */
typedef struct {
    const oc_value *value;
    int64_t first, last;
    int64_t *dims; /* of the range */
} side;

/* Pairs off equal axes at one end, passing over those of size 1. */
static void match_axes(oc_site *site, side *from, side *to, int64_t step) {
    int64_t *i = step > 0 ? &from->first : &from->last, *k = step > 0 ? &to->first : &to->last;
    while (from->first <= from->last && to->first <= to->last) {
        oc_dim old = oc_value_dim(from->value, *i), new = oc_value_dim(to->value, *k);
        bool is_pair = oc_dim_equal(old, new);
        if (!is_pair && !oc_dim_is(old, 1) && !oc_dim_is(new, 1))
            return;
        if (is_pair)
            to->dims[*k] = from->dims[*i];
        if (is_pair && *i == site->inputs[0].channel_axis && !oc_dim_is(old, 1))
            site->outputs[0].channel_axis = *k;
        *i += is_pair || oc_dim_is(old, 1) ? step : 0;
        *k += is_pair || oc_dim_is(new, 1) ? step : 0;
    }
}

/* Gives the axes without a counterpart their full sizes, or else one cell. */
static bool spread(const side *s, int64_t rank, bool is_full) {
    for (int64_t i = s->first; i <= s->last; i++)
        s->dims[i] = is_full ? oc_fixed_size(s->value, i) : 1;
    return oc_cells_fit(rank, s->dims);
}

bool oc_derive_reshape(oc_site *site) {
    oc_range x = site->inputs[0].range;
    side from = {oc_node_input(site->node, 0), 0, x.rank - 1,
                 OC_COPY_ARRAY(site->arena, int64_t, x.dims, x.rank)};
    side to = {oc_node_output(site->node, 0), 0, site->rank - 1,
               oc_unit_dims(site->arena, site->rank)};
    match_axes(site, &from, &to, 1);
    match_axes(site, &from, &to, -1);
    bool varies = oc_product(x.dims + from.first, from.last + 1 - from.first) > 1;
    if (!varies || !spread(&from, x.rank, true) || !spread(&to, site->rank, true) ||
        oc_product(from.dims, x.rank) != oc_product(to.dims, site->rank)) {
        spread(&from, x.rank, false);
        spread(&to, site->rank, false);
    }
    x = oc_range_over(site->arena, x, x.rank, from.dims);
    return oc_site_yield(site, (oc_range){site->rank, x.count, to.dims, x.cells});
}

/* Copies each input to its place along the axis. */
static void place_parts(const oc_site *site, int64_t axis, oc_range y) {
    int64_t *dims = OC_COPY_ARRAY(site->arena, int64_t, y.dims, y.rank);
    const int64_t *strides = oc_strides(site->arena, y.rank, y.dims);
    oc_cell *target = y.cells;
    for (size_t i = 0; i < oc_node_input_count(site->node); i++) {
        dims[axis] = oc_fixed_size(oc_node_input(site->node, i), axis);
        if (dims[axis] == 0)
            continue;
        oc_range part = oc_range_over(site->arena, site->inputs[i].range, y.rank, dims);
        oc_copy_strided(site->arena, sizeof(oc_cell), y.rank, dims, target, strides, part.cells,
                        oc_strides(site->arena, y.rank, dims));
        target += dims[axis] * strides[axis];
    }
}

static void join_parts(const oc_site *site, oc_range y) {
    for (size_t i = 0; i < oc_node_input_count(site->node); i++) {
        oc_range part = oc_range_over(site->arena, site->inputs[i].range, y.rank, y.dims);
        for (int64_t k = 0; k < y.count; k++)
            y.cells[k] = oc_cell_join(y.cells[k], part.cells[k]);
    }
}

bool oc_derive_concat(oc_site *site) {
    int64_t axis = oc_site_axis(site, 1), *dims = oc_unit_dims(site->arena, site->rank);
    bool has_sizes = true;
    for (size_t i = 0; i < oc_node_input_count(site->node); i++) {
        oc_cover_dims(site->rank, dims, site->rank, site->inputs[i].range.dims);
        has_sizes &= oc_dim_is_number(oc_value_dim(oc_node_input(site->node, i), axis), NULL);
    }
    dims[axis] = oc_fixed_size(oc_node_output(site->node, 0), axis);
    bool keeps_places = has_sizes && oc_cells_fit(site->rank, dims);
    dims[axis] = keeps_places ? dims[axis] : 1;
    oc_range y = oc_cells_fit(site->rank, dims)
                     ? oc_range_new(site->arena, site->rank, dims)
                     : oc_range_uniform(site->arena, site->rank, oc_cell_empty());
    if (keeps_places)
        place_parts(site, axis, y);
    else
        join_parts(site, y);
    return oc_site_yield(site, y);
}

bool oc_derive_im2col(oc_site *site) {
    enum { CHANNELS = 3 };
    oc_range x = site->inputs[0].range;
    x = oc_range_along(site->arena, x, CHANNELS, x.dims[CHANNELS]);
    if (oc_lists_above(oc_node_attr(site->node, "pad_amount"), 0))
        oc_range_admit(x, oc_cell_of((double)oc_node_int(site->node, "pad_value", 0)));
    int64_t size = oc_fixed_size(oc_node_output(site->node, 0), CHANNELS);
    oc_range y = oc_range_along(site->arena, x, CHANNELS, oc_cells_fit(1, &size) ? size : 1);
    for (int64_t i = 0; y.count == size && i < size; i++)
        y.cells[i] = x.cells[i % x.count];
    site->outputs[0].channel_axis = CHANNELS;
    return oc_site_yield(site, y);
}
