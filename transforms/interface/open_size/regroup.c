/* Where a Reshape puts an open size. The factors of the data's axes are dealt out, in order, to the
 * axes of the result, by the sizes that all of them had before.
 *
 *     [2, n=8, 16]  ->  [16, 16]  ->  [2, 8, 2, 8]      is      [2*n, 16]  ->  [2, n, 2, 8] */
#include "open_size.h"

static bool moves(oc_factor factor) {
    return !oc_dim_equal(factor.was, factor.is);
}

static oc_factors factors_of(const oc_opening *opening, const oc_value *data) {
    const oc_value_history *history = oc_history_of(opening, data);
    size_t most = 1;
    for (int64_t axis = 0; axis < history->rank; axis++)
        most += history->factors[axis].count + 1;
    oc_factors all = {0, oc_scratch(opening->rewriter, most, sizeof *all.items)};
    for (int64_t axis = 0; axis < history->rank; axis++) {
        oc_factor whole = {history->dims[axis], oc_size_now(data, axis)};
        oc_factors own = history->factors[axis].count && moves(whole) ? history->factors[axis]
                                                                      : (oc_factors){1, &whole};
        for (size_t i = 0; i < own.count; i++) {
            oc_factor next = own.items[i], *last = all.count ? &all.items[all.count - 1] : NULL;
            /* Fixed neighbours may be divided anew in any way. */
            if (last && !moves(*last) && !moves(next))
                last->was = last->is = oc_dim_mul(last->was, next.was);
            else if (moves(next) || !oc_dim_is(next.was, 1))
                all.items[all.count++] = next;
        }
    }
    return all;
}

static bool is_left_open(const oc_node *node, int64_t axis) {
    const oc_value *target = oc_node_input(node, 1);
    const oc_dim *entries = target ? oc_value_elements(target) : NULL;
    return entries && axis < oc_axis_size(target, 0) && oc_dim_is(entries[axis], -1);
}

/* Whether a later axis that the rest of a factor reaches is the one that is left open. */
static bool is_open_within(const oc_opening *opening, const oc_node *node, int64_t axis,
                           oc_dim rest) {
    const oc_value_history *result = oc_history_of(opening, oc_node_output(node, 0));
    oc_dim reached = oc_dim_of(1);
    while (++axis < result->rank && !is_left_open(node, axis))
        reached = oc_dim_mul(reached, result->dims[axis]);
    return axis < result->rank && oc_dim_less(reached, rest);
}

/* Takes the outer `size` off a factor. Of one that moves, only a -1 tells which part grows: not on
 * axis 0, where it is usually written for the batch, nor if the other part may be an open size. */
static bool split_off(const oc_opening *opening, const oc_node *node, int64_t axis, oc_dim size,
                      oc_factor *factor, oc_factor *part) {
    oc_dim rest, other;
    if (!oc_divides(size, factor->was, &rest))
        return false;
    *part = (oc_factor){size, size};
    if (!moves(*factor)) {
        *factor = (oc_factor){rest, rest};
        return true;
    }
    if (is_left_open(node, axis)) {
        part->is = oc_dim_floor_div(factor->is, rest);
        *factor = (oc_factor){rest, rest};
        return axis > 0 && !oc_count_sizes_that_were(opening, rest, &other);
    }
    *factor = (oc_factor){rest, oc_dim_floor_div(factor->is, size)};
    return is_open_within(opening, node, axis, rest) &&
           !oc_count_sizes_that_were(opening, size, &other);
}

oc_dim *oc_regroup(oc_opening *opening, const oc_node *node) {
    const oc_value *data = oc_node_input(node, 0);
    oc_value_history *result = oc_history_of(opening, oc_node_output(node, 0));
    if (result->rank < 0 || oc_history_of(opening, data)->rank < 0)
        return NULL;
    oc_factors all = factors_of(opening, data);
    oc_dim *sizes = oc_scratch(opening->rewriter, (size_t)result->rank + 1, sizeof *sizes);
    oc_factors *groups = oc_scratch(opening->rewriter, (size_t)result->rank + 1, sizeof *groups);
    size_t next = 0;
    for (int64_t axis = 0; axis < result->rank; axis++) {
        oc_factors *group = &groups[axis];
        group->items = oc_scratch(opening->rewriter, all.count + 1, sizeof *group->items);
        sizes[axis] = oc_dim_of(1);
        /* A size that was 1 would fit anywhere, so it takes a -1 to place it. */
        if (axis > 0 && next < all.count && oc_dim_is(all.items[next].was, 1) &&
            oc_dim_is(result->dims[axis], 1) && is_left_open(node, axis))
            sizes[axis] = all.items[next++].is;
        for (oc_dim room = result->dims[axis], rest; !oc_dim_is(room, 1); room = rest) {
            if (next == all.count || oc_dim_is(all.items[next].was, 1))
                return NULL;
            oc_factor *part = &group->items[group->count++];
            if (oc_divides(all.items[next].was, room, &rest))
                *part = all.items[next++];
            else if (split_off(opening, node, axis, room, &all.items[next], part))
                rest = oc_dim_of(1);
            else
                return NULL;
            sizes[axis] = oc_dim_mul(sizes[axis], part->is);
        }
    }
    if (next < all.count)
        return NULL;
    result->factors = groups;
    return sizes;
}
