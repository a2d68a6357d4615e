/* ArgMax, ArgMin and TopK. Of equal elements the earlier comes first, and NaN is the largest. */
#include "ops/math/lanes.h"
#include "ops/math/loops.h"

#include <stdlib.h>

static const uint64_t top_bit = UINT64_C(1) << 63;

static uint64_t key_of_real(double real) {
    uint64_t bits = 0;
    if (isnan(real))
        return UINT64_MAX;
    if (real != 0) /* the two zeros are equal */
        memcpy(&bits, &real, sizeof bits);
    return bits & top_bit ? ~bits : bits | top_bit;
}

/* Reads a lane of any type as unsigned keys, the lowest for the element that is wanted first. */
static const uint64_t *read_keys(const oc_lanes *lanes, const oc_tensor *x, int64_t lane,
                                 bool largest_first) {
    oc_dtype wide = oc_widest_dtype(x->dtype);
    oc_lane_read(lanes, x, lane, wide);
    uint64_t *keys = lanes->elements;
    uint64_t flip = (wide == OC_INT64 ? top_bit : 0) ^ (largest_first ? UINT64_MAX : 0);
    for (int64_t i = 0; i < lanes->length; i++) {
        double real = 0;
        memcpy(&real, &keys[i], sizeof real);
        keys[i] = (wide == OC_DOUBLE ? key_of_real(real) : keys[i]) ^ flip;
    }
    return keys;
}

static bool infer_arg(oc_call *call) {
    int64_t axis = 0;
    if (!oc_axis_attr(call, 0, &axis))
        return false;
    bool *is_reduced = OC_NEW_ARRAY(call->arena, bool, oc_input_rank(call, 0));
    is_reduced[axis] = true;
    oc_set_reduced_shape(call, is_reduced);
    if (oc_dim_is(oc_input_dims(call, 0)[axis], 0) &&
        oc_type_element_count(call->outputs[0].type) > 0)
        return oc_call_fail(call, "axis %" PRId64 " has no element to choose", axis);
    return true;
}

static bool run_arg(oc_call *call, oc_tensor *y) {
    bool largest = oc_node_is(call->node, "ArgMax");
    const oc_tensor *x = oc_input(call, 0);
    int64_t axis = 0;
    oc_lanes lanes;
    if (!oc_axis_attr(call, 0, &axis) || !oc_lanes_new(call, x, axis, axis + 1, &lanes))
        return false;
    bool takes_last = oc_call_int(call, "select_last_index", 0) != 0;
    for (int64_t lane = 0; lane < lanes.count; lane++) {
        const uint64_t *keys = read_keys(&lanes, x, lane, largest);
        int64_t best = 0;
        for (int64_t i = 1; i < lanes.length; i++)
            if (keys[i] < keys[best] || (takes_last && keys[i] == keys[best]))
                best = i;
        ((int64_t *)y->data)[lane] = best;
    }
    return true;
}

static bool infer_top_k(oc_call *call) {
    int64_t axis = 0;
    if (!oc_axis_attr(call, 0, &axis) || !oc_expect_scalar(call, 1))
        return false;
    oc_dim k = call->version < 10 ? oc_dim_of(oc_call_int(call, "k", -1)) : oc_scalar_dim(call, 1);
    oc_dim size = oc_input_dims(call, 0)[axis];
    if (oc_dim_less(k, oc_dim_of(0)) || oc_dim_less(size, k))
        return oc_call_fail(call, "k is %s, and must be from 0 to %s",
                            oc_dim_describe(call->arena, k), oc_dim_describe(call->arena, size));
    for (size_t i = 0; i < 2; i++)
        oc_start_from_input(call, i)[axis] = k;
    return true;
}

typedef struct {
    uint64_t key;
    int64_t index;
} candidate;

static int compare_candidates(const void *left, const void *right) {
    const candidate *a = left;
    const candidate *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

/* Sorts the first `k` into `best`, which has room for twice as many. Whenever that is full, the
 * worse half is dropped and sets the bar for the rest, so a small `k` takes linear time. */
static void select_best(const uint64_t *keys, int64_t length, int64_t k, candidate *best) {
    int64_t count = 0;
    bool has_bar = false;
    for (int64_t i = 0; i < length; i++) {
        if (has_bar && keys[i] >= best[k - 1].key)
            continue;
        best[count++] = (candidate){keys[i], i};
        if (count == 2 * k) {
            qsort(best, (size_t)count, sizeof *best, compare_candidates);
            count = k;
            has_bar = true;
        }
    }
    qsort(best, (size_t)count, sizeof *best, compare_candidates);
}

static bool run_top_k(oc_call *call) {
    const oc_tensor *x = oc_input(call, 0);
    oc_tensor *values = oc_output(call, 0);
    oc_tensor *indices = values ? oc_output_shaped(call, 1, values->rank, values->dims) : NULL;
    int64_t axis = 0;
    oc_lanes in;
    oc_lanes out;
    if (!indices || !oc_axis_attr(call, 0, &axis) || !oc_lanes_new(call, x, axis, axis + 1, &in) ||
        !oc_lanes_new(call, values, axis, axis + 1, &out))
        return false;
    candidate *best = oc_call_scratch(call, oc_min(2 * out.length, in.length), sizeof *best);
    bool largest = oc_call_int(call, "largest", 1) != 0;
    size_t size = oc_dtype_size(x->dtype);
    for (int64_t lane = 0; best && lane < out.count; lane++) {
        select_best(read_keys(&in, x, lane, largest), in.length, out.length, best);
        for (int64_t i = 0; i < out.length; i++) {
            int64_t from = oc_lane_start(&in, lane) + best[i].index * in.stride;
            int64_t to = oc_lane_start(&out, lane) + i * out.stride;
            ((int64_t *)indices->data)[to] = best[i].index;
            memcpy((char *)values->data + (size_t)to * size, (char *)x->data + (size_t)from * size,
                   size);
        }
    }
    return best != NULL;
}

const oc_operator oc_order_ops[] = {
    OC_OP("ArgMax", OC_OTHER, infer_arg, run_arg, OC_JUMPS, .range = oc_derive_position,
          OC_OPEN(oc_open_nan), .map_axes = oc_map_arg_reduce),
    OC_OP("ArgMin", OC_OTHER, infer_arg, run_arg, OC_JUMPS, .range = oc_derive_position,
          OC_OPEN(oc_open_nan), .map_axes = oc_map_arg_reduce),
    OC_OP("TopK", OC_OTHER, infer_top_k, run_top_k, OC_JUMPS, .work = oc_work_of_sort,
          .range = oc_derive_any_element, OC_OPEN(oc_open_nan, oc_open_unsorted),
          .map_axes = oc_map_along_axis),
    {0},
};
