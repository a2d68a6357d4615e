/* Where merging leaves a node too many axes, it becomes several nodes that each work on one. Such
 * a node has three: that axis, all before it and all behind it. */
#include "movement.h"

#include <string.h>

enum { FEWEST_AXES = 3 };

static bool has_many_axes(oc_rewriter *rewriter, const oc_node *node) {
    return oc_merged_rank(rewriter, node) > FEWEST_AXES;
}

/* Each step brings the next wanted axis to its place. On four axes, those that are to follow it
 * come along and the last stay. On three, all that lie behind it come along. */
static oc_value *transposed_in_steps(oc_rewriter *rewriter, const oc_node *node, int64_t most) {
    oc_ints wanted;
    if (oc_merged_rank(rewriter, node) <= most || !oc_read_perm(rewriter, node, &wanted))
        return NULL;
    int64_t rank = (int64_t)wanted.count;
    int64_t *order = oc_int_range(rewriter, 0, rank).items;
    oc_value *y = oc_node_input(node, 0);
    for (int64_t place = 0; y && place < rank; place++) {
        int64_t first = place;
        while (order[first] != wanted.items[place])
            first++;
        if (first == place)
            continue;
        int64_t end = most == FEWEST_AXES ? rank : first;
        while (end < rank && order[end] == wanted.items[place + end - first])
            end++;
        int64_t *perm = oc_int_range(rewriter, 0, rank).items;
        int64_t *next = oc_repeated_int(rewriter, rank, 0);
        for (int64_t i = 0; i < end - place; i++)
            perm[place + i] = place + (first - place + i) % (end - place);
        for (int64_t i = 0; i < rank; i++)
            next[i] = order[perm[i]];
        order = next;
        y = oc_on_merged_axes(rewriter, oc_emit_transpose(rewriter, y, rank, perm));
    }
    return y;
}

static oc_value *transpose_on_four_axes(oc_rewriter *rewriter, oc_node *node) {
    return transposed_in_steps(rewriter, node, FEWEST_AXES + 1);
}

static oc_value *transpose_on_three_axes(oc_rewriter *rewriter, oc_node *node) {
    return transposed_in_steps(rewriter, node, FEWEST_AXES);
}

static oc_value *slice_each_axis(oc_rewriter *rewriter, oc_node *node) {
    oc_value *y = oc_node_input(node, 0);
    int64_t rank = oc_value_rank(y);
    oc_cut *cuts = NULL;
    if (!has_many_axes(rewriter, node) || oc_read_cuts(rewriter, node, &cuts))
        return NULL;
    for (int64_t axis = 0; y && axis < rank; axis++) {
        if (cuts[axis].step == 0)
            continue;
        oc_cut *one = oc_scratch(rewriter, (size_t)rank, sizeof *one);
        one[axis] = cuts[axis];
        oc_node *slice = OC_EMIT(rewriter, "Slice", y);
        oc_give_cuts(rewriter, slice, one, cuts[axis].step != 1);
        y = oc_on_merged_axes(rewriter, oc_result(rewriter, slice));
    }
    return y;
}

static oc_value *pad_each_axis(oc_rewriter *rewriter, oc_node *node) {
    enum { PADS = 1, AXES = 3 };
    oc_value *y = oc_node_input(node, 0);
    int64_t rank = oc_value_rank(y);
    const int64_t *pads = has_many_axes(rewriter, node) ? oc_read_pads(rewriter, node) : NULL;
    for (int64_t axis = 0; pads && y && axis < rank; axis++) {
        if (pads[axis] == 0 && pads[rank + axis] == 0)
            continue;
        oc_ints one = {true, 2 * (size_t)rank, oc_repeated_int(rewriter, 2 * rank, 0)};
        one.items[axis] = pads[axis];
        one.items[rank + axis] = pads[rank + axis];
        oc_node *pad = oc_emit_with_input(rewriter, node, 0, y);
        if (oc_node_input(pad, AXES))
            oc_node_set_input(pad, AXES, NULL);
        oc_give_ints(rewriter, pad, PADS, "pads", &one);
        y = oc_on_merged_axes(rewriter, oc_result(rewriter, pad));
    }
    return pads ? y : NULL;
}

/* Broadcasts `value` to the fixed sizes of `result`, but for so many axes at the end. */
static oc_value *expanded(oc_rewriter *rewriter, oc_value *value, const oc_value *result,
                          int64_t spared) {
    for (int64_t axis = -1 - spared; value && axis >= -oc_value_rank(result); axis--) {
        int64_t size = oc_axis_size(result, axis);
        bool is_missing = -axis > oc_value_rank(value);
        if (size < 0 || size == 1 || !(is_missing || oc_dim_is(oc_value_dim(value, axis), 1)))
            continue;
        int64_t *sizes = oc_repeated_int(rewriter, -axis, 1);
        sizes[0] = size;
        oc_value *shape = oc_constant_ints(rewriter, "shape", (size_t)-axis, sizes);
        value = oc_on_merged_axes(rewriter, OC_APPLY(rewriter, "Expand", value, shape));
    }
    return value;
}

static oc_value *expand_each_axis(oc_rewriter *rewriter, oc_node *node) {
    const oc_value *result = oc_node_output(node, 0);
    oc_value *y = has_many_axes(rewriter, node)
                      ? expanded(rewriter, oc_node_input(node, 0), result, 0)
                      : NULL;
    if (!y)
        return NULL;
    return oc_dim_equal(oc_elements_along(y, 0, oc_value_rank(y)),
                        oc_elements_along(result, 0, oc_value_rank(result)))
               ? oc_in_shape_of(rewriter, y, result)
               : oc_cannot_lower(rewriter, "it expands to a size that is not fixed");
}

static bool broadcasts(const oc_node *node) {
    return oc_is_broadcasting(node) || oc_node_is(node, "MatMul");
}

static oc_value *with_expanded_operands(oc_rewriter *rewriter, oc_node *node) {
    if (!has_many_axes(rewriter, node))
        return NULL;
    bool is_product = oc_node_is(node, "MatMul");
    oc_value **inputs = oc_inputs_of(rewriter, node);
    for (size_t i = 0; i < oc_node_input_count(node); i++) {
        if (!is_product && oc_has_one_element(inputs[i]))
            continue;
        inputs[i] = expanded(rewriter, inputs[i], oc_node_output(node, 0), is_product ? 2 : 0);
        if (!inputs[i])
            return NULL;
    }
    return oc_on_merged_axes(rewriter,
                             oc_result(rewriter, oc_emit_like(rewriter, node, inputs, 1)));
}

/* Two reductions in a row are not the same as one for most operators. So the axes go to the end. */
static oc_value *reduce_last_axes(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = oc_node_input(node, 0);
    oc_ints axes;
    if (!has_many_axes(rewriter, node) || !oc_read_reduced_axes(rewriter, node, &axes) ||
        (oc_node_has(node, OC_BLURS) &&
         !oc_may_round(rewriter, oc_node_output(node, 0), OC_LAST_BITS)))
        return NULL;
    int64_t rank = oc_value_rank(x), kept = 0;
    int64_t *perm = oc_repeated_int(rewriter, rank, 0);
    for (int64_t axis = 0; axis < rank; axis++)
        if ((size_t)(axis - kept) == axes.count || axes.items[axis - kept] != axis)
            perm[kept++] = axis;
    memcpy(perm + kept, axes.items, axes.count * sizeof *perm);
    oc_node *reduce =
        oc_emit_with_input(rewriter, node, 0, oc_emit_transpose(rewriter, x, rank, perm));
    oc_ints last = oc_int_range(rewriter, kept, rank);
    oc_give_axes(rewriter, reduce, &last);
    return oc_in_shape_of(rewriter, oc_on_merged_axes(rewriter, oc_result(rewriter, reduce)),
                          oc_node_output(node, 0));
}

const oc_decomposition oc_axis_by_axis_forms[] = {
    {"Expand", expand_each_axis},
    {"Pad", pad_each_axis},
    {"Slice", slice_each_axis},
    {"Transpose", transpose_on_four_axes},
    {"Transpose", transpose_on_three_axes},
    {"*", with_expanded_operands, 8, .applies = broadcasts},
    {"*", reduce_last_axes, .applies = oc_is_reduction},
    {0},
};
