/* Ranges through pools and reductions. */
#include "ops/ranges/window.h"

typedef enum { LARGEST, SMALLEST, SUM, MEAN } reduction;

/* How many elements go into one result, and how. */
typedef struct {
    reduction kind;
    double most; /* 0 if it is not known */
    bool may_be_fewer, may_be_none;
} population;

/* Runtimes may multiply by a rounded reciprocal, which only a power of two escapes. */
static oc_cell mean_of(oc_cell sum, population count, oc_dtype dtype) {
    oc_cell mean = {sum.low / count.most, sum.high / count.most, .may_be_nan = sum.may_be_nan,
                    .shifted = oc_lattice_moved(sum.shifted, 1 / count.most, 0)};
    if (!oc_dtype_is_float(dtype) || (!count.may_be_fewer && oc_grain_of(count.most) == count.most))
        return mean;
    /* The executor divides axis by axis in doubles, so even a sum of integers is rounded. */
    double share = 4 * oc_roundoff(dtype == OC_DOUBLE ? OC_DOUBLE : OC_FLOAT);
    return oc_cell_widen(mean, share + count.most * oc_roundoff(OC_DOUBLE), 0);
}

static oc_cell reduce(const oc_site *site, oc_cell x, population count) {
    reduction kind = count.kind;
    oc_cell all = oc_cell_any(site->dtype);
    if (kind == LARGEST || kind == SMALLEST) {
        /* The extreme of no elements is an end of the type, which lies on no scale of theirs. */
        all.low = kind == LARGEST ? all.low : x.low;
        all.high = kind == SMALLEST ? all.high : x.high;
        all.may_be_nan = x.may_be_nan;
        return count.may_be_none ? all : x;
    }
    oc_sum sum = oc_sum_empty();
    oc_sum_add(&sum, x, count.most);
    oc_cell total = oc_sum_total(&sum, site->dtype);
    total.unit = x.unit;
    oc_lattice each = count.may_be_fewer ? (oc_lattice){0} : oc_cell_lattice(x);
    total.shifted = oc_lattice_moved(each, 1, (count.most - 1) * each.bias);
    if (kind == SUM)
        return total;
    /* A sum of integers that does not fit may wrap, or may be taken in a wider type. */
    bool may_wrap = total.low < all.low || total.high > all.high;
    return may_wrap ? all : mean_of(total, count, site->dtype);
}

/* `joined` is the caller's copy of input 0, with one cell for all that goes into a result. */
static bool yield_reduced(oc_site *site, oc_range joined, population count) {
    reduction kind = count.kind;
    if (count.most == 0 && (kind == SUM || kind == MEAN))
        return false;
    for (int64_t i = 0; i < joined.count; i++)
        joined.cells[i] = reduce(site, joined.cells[i], count);
    return oc_site_yield(site, joined);
}

static bool reduce_windows(oc_site *site, reduction kind) {
    oc_window window;
    if (!oc_node_window(site->arena, site->node, NULL, &window))
        return false;
    population count = {kind, 1, window.rounds_up, oc_window_may_miss(&window)};
    for (const oc_window_axis *a = window.axes; a < window.axes + window.rank; a++) {
        count.most *= (double)a->taps;
        count.may_be_fewer |= oc_max(a->pad_begin, a->pad_end) > 0;
    }
    int64_t axis = site->outputs[0].channel_axis = oc_site_channel_axis(site);
    oc_range x = site->inputs[0].range;
    x = oc_range_along(site->arena, x, axis, x.dims[axis]);
    bool counts_padding = count.may_be_fewer && oc_node_int(site->node, "count_include_pad", 0);
    if (kind == MEAN && (counts_padding || count.may_be_none))
        oc_range_admit(x, oc_cell_of(0));
    return yield_reduced(site, x, count);
}

static bool reduce_axes(oc_site *site, reduction kind, const bool *is_reduced, bool keeps_axes) {
    const oc_value *input = oc_node_input(site->node, 0);
    oc_range x = oc_range_joining(site->arena, site->inputs[0].range, is_reduced);
    population count = {kind, 1};
    int64_t kept = 0;
    for (int64_t i = 0; i < x.rank; i++) {
        count.most *= is_reduced[i] ? (double)oc_fixed_size(input, i) : 1;
        if (i == site->inputs[0].channel_axis && !is_reduced[i])
            site->outputs[0].channel_axis = kept;
        if (keeps_axes || !is_reduced[i])
            x.dims[kept++] = x.dims[i];
    }
    x.rank = kept;
    count.may_be_none = count.most == 0;
    return yield_reduced(site, x, count);
}

static bool reduce_images(oc_site *site, reduction kind) {
    bool *is_reduced = OC_NEW_ARRAY(site->arena, bool, site->rank);
    for (int64_t i = 2; i < site->rank; i++)
        is_reduced[i] = true;
    return reduce_axes(site, kind, is_reduced, true);
}

static bool reduce_as(oc_site *site, reduction kind) {
    if (site->op->op_class == OC_POOL)
        return site->op->traits & OC_SLIDES ? reduce_windows(site, kind)
                                            : reduce_images(site, kind);
    int64_t count = 0, rank = site->inputs[0].range.rank;
    const int64_t *axes = NULL;
    if (!oc_site_list(site, "axes", 1, &count, &axes))
        return false;
    bool *is_reduced = oc_site_mark_axes(site, count, axes);
    for (int64_t i = 0; count == 0 && i < rank; i++)
        is_reduced[i] = !oc_node_int(site->node, "noop_with_empty_axes", 0);
    return reduce_axes(site, kind, is_reduced, oc_node_int(site->node, "keepdims", 1));
}

bool oc_derive_max(oc_site *site) {
    return reduce_as(site, LARGEST);
}

bool oc_derive_min(oc_site *site) {
    return reduce_as(site, SMALLEST);
}

bool oc_derive_sum(oc_site *site) {
    return reduce_as(site, SUM);
}

bool oc_derive_mean(oc_site *site) {
    return reduce_as(site, MEAN);
}

bool oc_derive_position(oc_site *site) {
    int64_t size = oc_fixed_size(oc_node_input(site->node, 0), oc_site_axis(site, 0));
    oc_cell positions = {0, (double)(size - 1)};
    return size > 0 && oc_site_yield(site, oc_range_uniform(site->arena, site->rank, positions));
}
