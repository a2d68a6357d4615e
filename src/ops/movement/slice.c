/* Slice. A symbolic size is taken to be below 2^31, so a bound past that lies beyond the end. */
#include "ops/movement/movement.h"

enum { STARTS = 1, ENDS, AXES, STEPS };

typedef struct {
    oc_list starts, ends, axes, steps;
} slice_lists;

static slice_lists read_lists(oc_call *call) {
    return (slice_lists){oc_call_list(call, STARTS, "starts"), oc_call_list(call, ENDS, "ends"),
                         oc_call_list(call, AXES, "axes"), oc_call_list(call, STEPS, NULL)};
}

typedef struct {
    int64_t first, count;
} span;

static span resolve(int64_t start, int64_t end, int64_t step, int64_t size) {
    int64_t last = step > 0 ? size : size - 1;
    start = oc_clamp(start < 0 ? start + size : start, 0, last);
    end = oc_clamp(end < 0 ? end + size : end, step > 0 ? 0 : -1, last);
    return (span){start, oc_max(oc_ceil_div(end - start, step), 0)};
}

/* Where a bound points, before it is clamped. */
typedef struct {
    enum { FAR_BEFORE, FROM_BACK, FROM_EITHER, FROM_FRONT, FAR_AFTER } kind;
    oc_dim position;
} bound;

static bound read_bound(const oc_call *call, size_t input, oc_dim index, oc_dim size) {
    int64_t number = 0;
    if (oc_dim_is_number(index, &number) && (number >= INT32_MAX || number <= -INT32_MAX))
        return (bound){number > 0 ? FAR_AFTER : FAR_BEFORE, index};
    if (oc_dim_equal(index, size))
        return (bound){FAR_AFTER, index};
    if (oc_is_size(call, input, index))
        return (bound){FROM_FRONT, index};
    if (oc_dim_less(index, oc_dim_of(0)))
        return (bound){FROM_BACK, oc_dim_add(size, index)};
    oc_dim depth = oc_dim_max(oc_dim_sub(oc_dim_of(0), index), oc_dim_of(0));
    oc_dim is_negative = oc_dim_min(depth, oc_dim_of(1));
    return (bound){FROM_EITHER, oc_dim_add(index, oc_dim_mul(size, is_negative))};
}

/* Only one side of each bound is clamped: past the other side the slice is empty anyway. */
static oc_dim at_least(bound edge, oc_dim lowest, oc_dim highest) {
    switch (edge.kind) {
    case FAR_BEFORE: return lowest;
    case FAR_AFTER: return highest;
    case FROM_FRONT: return edge.position;
    default: return oc_dim_max(edge.position, lowest);
    }
}

static oc_dim at_most(bound edge, oc_dim highest) {
    switch (edge.kind) {
    case FAR_BEFORE: return oc_dim_of(0);
    case FAR_AFTER: return highest;
    case FROM_BACK: return edge.position;
    default: return oc_dim_min(edge.position, highest);
    }
}

static oc_dim forward_distance(bound start, bound end, oc_dim size) {
    oc_dim zero = oc_dim_of(0);
    if (start.kind == FROM_BACK && end.kind == FAR_AFTER)
        return oc_dim_min(oc_dim_sub(size, start.position), size);
    oc_dim low = at_least(start, zero, size);
    oc_dim high = at_most(end, size);
    if (oc_dim_is(low, 0) && end.kind >= FROM_FRONT)
        return high;
    return oc_dim_max(oc_dim_sub(high, low), zero);
}

static oc_dim backward_distance(bound start, bound end, oc_dim size) {
    oc_dim zero = oc_dim_of(0);
    oc_dim last = oc_dim_sub(size, oc_dim_of(1));
    oc_dim high =
        oc_dim_equal(start.position, last) ? last : oc_dim_min(at_least(start, zero, last), last);
    oc_dim distance = oc_dim_sub(high, at_least(end, oc_dim_of(-1), last));
    return oc_dim_equal(distance, size) ? size : oc_dim_max(distance, zero);
}

static oc_dim sliced_size(const oc_call *call, oc_dim start, oc_dim end, oc_dim step, oc_dim size) {
    int64_t n[4] = {0};
    if (oc_dim_is_number(start, &n[0]) && oc_dim_is_number(end, &n[1]) &&
        oc_dim_is_number(step, &n[2]) && oc_dim_is_number(size, &n[3]))
        return oc_dim_of(resolve(n[0], n[1], n[2], n[3]).count);
    bound from = read_bound(call, STARTS, start, size);
    bound to = read_bound(call, ENDS, end, size);
    if (oc_is_size(call, STEPS, step))
        return oc_dim_ceil_div(forward_distance(from, to, size), step);
    if (oc_dim_at_most(step, oc_dim_of(0)))
        return oc_dim_ceil_div(backward_distance(from, to, size), oc_dim_sub(oc_dim_of(0), step));
    return oc_dim_unknown();
}

static oc_dim item_or(oc_list list, int64_t index, int64_t fallback) {
    if (list.count < 0)
        return oc_dim_unknown();
    return list.is_given ? list.items[index] : oc_dim_of(fallback);
}

static bool infer_slice(oc_call *call) {
    int64_t rank = oc_input_rank(call, 0);
    slice_lists lists = read_lists(call);
    int64_t count = oc_max(oc_max(lists.starts.count, lists.ends.count),
                           lists.axes.is_given ? lists.axes.count : -1);
    if (rank == OC_UNKNOWN_RANK)
        return true;
    if (count < 0 || oc_list_is_open(lists.axes)) {
        oc_set_output_shape(call, 0, rank, NULL);
        return true;
    }
    const int64_t *axes = oc_list_axes(call, lists.axes, count, rank);
    if (!axes || !oc_expect_length(call, "starts", lists.starts, count) ||
        !oc_expect_length(call, "ends", lists.ends, count) ||
        (lists.steps.is_given && !oc_expect_length(call, "steps", lists.steps, count)))
        return false;
    oc_dim *dims = oc_start_from_input(call, 0);
    for (int64_t i = 0; i < count; i++) {
        oc_dim step = item_or(lists.steps, i, 1);
        if (oc_dim_is(step, 0))
            return oc_call_fail(call, "a step is 0");
        dims[axes[i]] = sliced_size(call, item_or(lists.starts, i, 0), item_or(lists.ends, i, 0),
                                    step, dims[axes[i]]);
    }
    return true;
}

static bool run_slice(oc_call *call) {
    const oc_tensor *x = oc_input(call, 0);
    slice_lists lists = read_lists(call);
    const int64_t *axes = oc_list_axes(call, lists.axes, lists.starts.count, x->rank);
    int64_t *dims = OC_COPY_ARRAY(call->arena, int64_t, x->dims, x->rank);
    int64_t *strides = oc_strides(call->arena, x->rank, x->dims);
    int64_t first = 0;
    for (int64_t i = 0; axes && i < lists.starts.count; i++) {
        int64_t axis = axes[i];
        int64_t step = lists.steps.is_given ? lists.steps.numbers[i] : 1;
        span taken = resolve(lists.starts.numbers[i], lists.ends.numbers[i], step, dims[axis]);
        first += taken.first * strides[axis];
        dims[axis] = taken.count;
        strides[axis] *= taken.count > 1 ? step : 1;
    }
    return axes && oc_output_strided(call, 0, first, x->rank, dims, strides);
}

const oc_operator oc_slice_ops[] = {
    OC_OP("Slice", OC_MOVEMENT, infer_slice, run_slice,
          OC_MOVES_FIRST | OC_ANY_RANK | OC_FLOAT16_SAFE, .range = oc_derive_slice,
          .datatype = oc_typing_kept,
          .roles = {[1] = OC_ROLE_STARTS, OC_ROLE_ENDS, OC_ROLE_AXES, OC_ROLE_STRIDES},
          .map_axes = oc_map_slice),
    {0},
};
