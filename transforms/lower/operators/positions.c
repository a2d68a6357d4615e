/* Lowerings of operators that find or go by positions along an axis. Positions are reckoned in
 * floats, which more targets have than integers. */
#include "../search/lowering.h"

enum { LONGEST_AXIS = 1 << 20, FIRST_OPSET = 11 };

/* first, first + step and so on, to be broadcast along this axis of a tensor of this rank. */
static oc_value *ramp(oc_rewriter *rewriter, oc_dtype dtype, int64_t count, int64_t first,
                      int64_t step, int64_t axis, int64_t rank) {
    double *numbers = oc_scratch(rewriter, (size_t)count, sizeof *numbers);
    for (int64_t i = 0; i < count; i++)
        numbers[i] = (double)(first + i * step);
    int64_t *sizes = oc_repeated_int(rewriter, rank - axis, 1);
    sizes[0] = count;
    return oc_constant_reals(rewriter, "positions", dtype, rank - axis, sizes, numbers);
}

/* The size of that axis of the first input, or 0 after declining. The axis then counts from 0. */
static int64_t read_axis(oc_rewriter *rewriter, const oc_node *node, int64_t *axis, int64_t most) {
    const oc_value *x = oc_node_input(node, 0);
    *axis = oc_axis_from_start(*axis, oc_value_rank(x));
    int64_t size = *axis < 0 ? -1 : oc_axis_size(x, *axis);
    if (size < 1)
        return oc_decline(rewriter, "the size of its axis is not fixed");
    return size <= most ? size : oc_decline(rewriter, "its axis is longer than %d", (int)most);
}

static oc_value *along(oc_rewriter *rewriter, const char *op_type, oc_value *x, int64_t axis) {
    return oc_over_axes(rewriter, op_type, x, &(oc_ints){true, 1, &axis});
}

/* Each element that is not below the largest gets a score for its place, and the best one wins.
 * So even a row with NaN gives a valid index. */
static oc_value *arg_max(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = oc_node_input(node, 0);
    int64_t axis = oc_node_int(node, "axis", 0);
    int64_t size = read_axis(rewriter, node, &axis, LONGEST_AXIS);
    if (size == 0)
        return NULL;
    bool takes_last = oc_node_int(node, "select_last_index", 0);
    oc_value *loses = oc_node_is(node, "ArgMax")
                          ? OC_APPLY(rewriter, "Less", x, along(rewriter, "ReduceMax", x, axis))
                          : OC_APPLY(rewriter, "Less", along(rewriter, "ReduceMin", x, axis), x);
    oc_value *scores = ramp(rewriter, OC_FLOAT, size, takes_last ? 0 : size - 1,
                            takes_last ? 1 : -1, axis, oc_value_rank(x));
    scores = OC_APPLY(rewriter, "Where", loses, oc_number_like(rewriter, scores, 0), scores);
    oc_value *best = along(rewriter, "ReduceMax", scores, axis);
    best = takes_last ? best : oc_subtracted_from(rewriter, (double)(size - 1), best);
    best = oc_node_int(node, "keepdims", 1) ? best : along(rewriter, "Squeeze", best, axis);
    return oc_cast_to(rewriter, best, OC_INT64);
}

static oc_value *first_place(oc_rewriter *rewriter, const char *op_type, oc_value *x,
                             int64_t axis) {
    oc_node *node = OC_EMIT(rewriter, op_type, x);
    oc_node_set_int(node, "axis", axis);
    return oc_result(rewriter, node);
}

static oc_value *hardmax(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = oc_node_input(node, 0);
    bool flattens = oc_node_opset(node) < 13;
    int64_t axis = oc_node_int(node, "axis", flattens ? 1 : -1), rank = oc_value_rank(x);
    int64_t size = read_axis(rewriter, node, &axis, LONGEST_AXIS);
    if (size == 0)
        return NULL;
    if (flattens && axis != rank - 1)
        return oc_cannot_lower(rewriter, "it flattens its axes; run UpgradeOpset first");
    oc_value *best = oc_cast_to(rewriter, first_place(rewriter, "ArgMax", x, axis), OC_FLOAT);
    oc_value *places = ramp(rewriter, OC_FLOAT, size, 0, 1, axis, rank);
    return oc_cast_to(rewriter, OC_APPLY(rewriter, "Equal", best, places), oc_value_dtype(x));
}

/* An element's place in the order is the number of those that beat it. Of two that are equal, the
 * earlier wins. That takes a comparison of every pair. */
static oc_value *leading_places(oc_rewriter *rewriter, oc_value *x, int64_t axis, int64_t count,
                                bool takes_largest) {
    int64_t size = oc_axis_size(x, axis), rank = oc_value_rank(x) + 1;
    oc_value *own = along(rewriter, "Unsqueeze", x, axis + 1);
    oc_value *other = along(rewriter, "Unsqueeze", x, axis);
    oc_value *own_place = ramp(rewriter, OC_FLOAT, size, 0, 1, axis, rank);
    oc_value *other_place = ramp(rewriter, OC_FLOAT, size, 0, 1, axis + 1, rank);
    oc_value *loses = OC_APPLY(rewriter, takes_largest ? "Less" : "Greater", own, other);
    oc_value *yields = OC_APPLY(rewriter, "And", OC_APPLY(rewriter, "Equal", own, other),
                                OC_APPLY(rewriter, "Less", other_place, own_place));
    oc_value *losses = oc_cast_to(rewriter, OC_APPLY(rewriter, "Or", loses, yields), OC_FLOAT);
    oc_value *is_there = OC_APPLY(rewriter, "Equal", along(rewriter, "ReduceSum", losses, axis + 1),
                                  ramp(rewriter, OC_FLOAT, count, 0, 1, axis + 1, rank));
    oc_value *places =
        OC_APPLY(rewriter, "Where", is_there, own_place, oc_number_like(rewriter, own_place, 0));
    places = along(rewriter, "Squeeze", along(rewriter, "ReduceMax", places, axis), axis);
    return oc_cast_to(rewriter, places, OC_INT64);
}

static bool top_k(oc_rewriter *rewriter, oc_node *node) {
    enum { LONGEST_SORTED = 256 };
    oc_value *x = oc_node_input(node, 0), *values = NULL, *places = NULL;
    int64_t axis = oc_node_int(node, "axis", -1);
    bool takes_largest = oc_node_int(node, "largest", 1);
    oc_ints k;
    if (!oc_read_ints(rewriter, node, 1, NULL, &k) || k.count != 1 || *k.items < 1)
        return oc_decline(rewriter, "its k is not a constant above 0");
    if (read_axis(rewriter, node, &axis, *k.items == 1 ? LONGEST_AXIS : LONGEST_SORTED) < *k.items)
        return false;
    if (*k.items == 1) {
        values = along(rewriter, takes_largest ? "ReduceMax" : "ReduceMin", x, axis);
        places = first_place(rewriter, takes_largest ? "ArgMax" : "ArgMin", x, axis);
    } else {
        places = leading_places(rewriter, x, axis, *k.items, takes_largest);
        oc_node *gather = OC_EMIT(rewriter, "GatherElements", x, places);
        oc_node_set_int(gather, "axis", axis);
        values = oc_result(rewriter, gather);
    }
    return (!oc_node_output(node, 1) || oc_replace(rewriter, oc_node_output(node, 1), places)) &&
           (!oc_node_output(node, 0) || oc_replace_result(rewriter, node, values));
}

static oc_value *one_hot(oc_rewriter *rewriter, oc_node *node) {
    oc_value *indices = oc_node_input(node, 0), *pair = oc_node_input(node, 2);
    int64_t rank = oc_value_rank(indices) + 1;
    int64_t axis = oc_axis_from_start(oc_node_int(node, "axis", -1), rank);
    int64_t depth = axis < 0 ? -1 : oc_axis_size(oc_node_output(node, 0), axis);
    if (depth < 1 || depth > LONGEST_AXIS)
        return oc_cannot_lower(rewriter, "its depth is not a constant of moderate size");
    /* An index that a float rounds is far outside the depth. */
    indices = oc_dtype_is_integer(oc_value_dtype(indices))
                  ? indices
                  : oc_cast_to(rewriter, indices, OC_INT64);
    indices = along(rewriter, "Unsqueeze", oc_cast_to(rewriter, indices, OC_FLOAT), axis);
    oc_value *hits[2];
    for (int64_t i = 0; i < 2; i++)
        hits[i] = OC_APPLY(rewriter, "Equal", indices,
                           ramp(rewriter, OC_FLOAT, depth, -i * depth, 1, axis, rank));
    return OC_APPLY(rewriter, "Where", OC_APPLY(rewriter, "Or", hits[0], hits[1]),
                    oc_sliced(rewriter, pair, 0, 1, 2), oc_sliced(rewriter, pair, 0, 0, 1));
}

/* Each round adds the sums that lie twice as far away as in the round before. A product with a
 * triangle of ones would spread a NaN to the sums in front of it. */
static oc_value *running_sum(oc_rewriter *rewriter, oc_node *node) {
    oc_value *y = oc_node_input(node, 0);
    oc_dtype dtype = oc_value_dtype(y);
    bool reverses = oc_node_int(node, "reverse", 0);
    oc_ints axes;
    if (!oc_read_ints(rewriter, node, 1, NULL, &axes) || axes.count != 1)
        return oc_cannot_lower(rewriter, "its axis is not constant");
    int64_t axis = *axes.items, size = read_axis(rewriter, node, &axis, INT32_MAX);
    if (size == 0)
        return NULL;
    y = oc_dtype_is_float(dtype) ? oc_widened(rewriter, y) : y;
    for (int64_t far = 1; far < size; far *= 2) {
        oc_value *parts[2];
        parts[!reverses] = OC_APPLY(rewriter, "Add", oc_sliced(rewriter, y, axis, 0, size - far),
                                    oc_sliced(rewriter, y, axis, far, size));
        parts[reverses] = reverses ? oc_sliced(rewriter, y, axis, size - far, size)
                                   : oc_sliced(rewriter, y, axis, 0, far);
        y = oc_concatenated(rewriter, axis, 2, parts);
    }
    if (oc_node_int(node, "exclusive", 0)) {
        int64_t rank = oc_value_rank(y), *pads = oc_repeated_int(rewriter, 2 * rank, 0);
        pads[reverses * rank + axis] = 1;
        y = OC_APPLY(rewriter, "Pad", y,
                     oc_constant_ints(rewriter, "pads", 2 * (size_t)rank, pads));
        y = oc_sliced(rewriter, y, axis, reverses, size + reverses);
    }
    return oc_cast_to(rewriter, y, dtype);
}

/* Both operands are laid end to end, and each element is fetched from the one or the other. */
static oc_value *where_by_gather(oc_rewriter *rewriter, oc_node *node) {
    const oc_value *y = oc_node_output(node, 0);
    int64_t rank = oc_value_rank(y), count = 0, first = 0;
    if (rank == OC_UNKNOWN_RANK ||
        !oc_dim_is_number(oc_dim_product(oc_type_dims(oc_value_type(y)), rank), &count) ||
        count < 1 || count > LONGEST_AXIS)
        return oc_cannot_lower(rewriter, "its sizes are not fixed, or are too large");
    oc_value *rows[2], *places[2];
    for (size_t i = 0; i < 2; i++) {
        oc_value *operand = oc_node_input(node, i + 1);
        const oc_dim *dims = oc_type_dims(oc_value_type(operand));
        const int64_t *sizes = oc_fixed_sizes(rewriter, oc_value_rank(operand), dims);
        if (!sizes || !oc_dim_is_number(oc_dim_product(dims, oc_value_rank(operand)), &count))
            return oc_cannot_lower(rewriter, "its sizes are not fixed");
        rows[i] = oc_emit_reshape(rewriter, operand, 1, &count);
        places[i] = oc_reshaped(rewriter, ramp(rewriter, OC_FLOAT, count, first, 1, 0, 1),
                                oc_value_rank(operand), sizes);
        first += count;
    }
    oc_value *chosen = oc_cast_to(rewriter, oc_node_input(node, 0), OC_FLOAT);
    oc_value *step =
        OC_APPLY(rewriter, "Mul", chosen, OC_APPLY(rewriter, "Sub", places[0], places[1]));
    oc_value *indices = oc_cast_to(rewriter, OC_APPLY(rewriter, "Add", step, places[1]), OC_INT32);
    return oc_gathered(rewriter, oc_concatenated(rewriter, 0, 2, rows), 0, indices);
}

static bool chooses_computed_floats(const oc_node *node) {
    return oc_dtype_is_float(oc_value_dtype(oc_node_input(node, 1))) &&
           !(oc_value_constant(oc_node_input(node, 1)) &&
             oc_value_constant(oc_node_input(node, 2)));
}

const oc_decomposition oc_position_lowerings[] = {
    {"ArgMax", arg_max, 9},
    {"ArgMin", arg_max, 9},
    {"CumSum", running_sum, FIRST_OPSET, .changes = OC_LAST_BITS},
    {"Hardmax", hardmax, FIRST_OPSET},
    {"OneHot", one_hot, FIRST_OPSET, OC_NEEDS_SHAPE},
    {"TopK", .since = FIRST_OPSET, .rule = top_k},
    {"Where", where_by_gather, .applies = chooses_computed_floats},
    {0},
};
