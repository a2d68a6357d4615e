/* RemoveExpansions: avoids making a large tensor where a small one does the same.
 *
 *     Add(x[2,3], Expand(b[3], [2,3]))     ->   Add(x, b)
 *     Cast(ConstantOfShape<3.0>(shape))    ->   ConstantOfShape<3>(shape)
 *     LSTM(x, w, r, initial_h: zeros)      ->   LSTM(x, w, r) */
#include "onnxclean/emit.h"

#include <math.h>

/* The one element of a ConstantOfShape, as a scalar. NULL if there is no memory. */
static oc_value *filler_of(oc_rewriter *rewriter, const oc_node *fill) {
    const oc_tensor *stated = oc_attr_tensor(oc_node_attr(fill, "value"), 0);
    if (!stated)
        return oc_scalar(rewriter, "fill", OC_FLOAT, 0);
    if (oc_tensor_count(stated) != 1 || !oc_tensor_data(stated))
        return NULL;
    oc_error error;
    oc_tensor *scalar =
        oc_tensor_new(oc_tensor_dtype(stated), 0, NULL, oc_tensor_data(stated), &error);
    return oc_adopt_constant(rewriter, "fill", scalar, &error);
}

/* Whether the other operands bring all the sizes that this one has beyond those of `small`, which
 * is NULL for a scalar. */
static bool others_broadcast(const oc_node *node, size_t operand, const oc_value *small) {
    const oc_value *large = oc_node_input(node, operand);
    for (int64_t axis = -oc_value_rank(large); axis < 0; axis++) {
        oc_dim size = oc_value_dim(large, axis);
        bool is_there = small && oc_dim_equal(oc_value_dim(small, axis), size);
        for (size_t i = 0; !is_there && i < oc_node_input_count(node); i++) {
            const oc_value *other = oc_node_input(node, i);
            is_there = i != operand && oc_value_rank(other) >= -axis &&
                       (oc_dim_is(size, 1) || oc_dim_equal(oc_value_dim(other, axis), size));
        }
        if (!is_there)
            return false;
    }
    return oc_value_rank(large) != OC_UNKNOWN_RANK;
}

static bool leave_to_broadcasting(oc_rewriter *rewriter, oc_node *node) {
    /* The data of a PRelu does not broadcast to its slope. */
    size_t first = oc_node_is(node, "PRelu");
    bool is_old_variadic =
        oc_node_opset(node) == OC_FIRST_WITH_BROADCASTING &&
        oc_node_is_any(node, (const char *[]){"Max", "Mean", "Min", "Sum", NULL});
    if (!oc_is_open(node) || !oc_is_broadcasting(node) || is_old_variadic)
        return false;
    for (size_t i = first; i < oc_node_input_count(node); i++) {
        const oc_node *expand = oc_made_by(oc_node_input(node, i), "Expand");
        const oc_node *fill = oc_made_by(oc_node_input(node, i), "ConstantOfShape");
        oc_value *small = expand ? oc_node_input(expand, 0) : NULL;
        if ((!expand && !fill) || !others_broadcast(node, i, small))
            continue;
        small = expand ? small : filler_of(rewriter, fill);
        return small &&
               oc_replace_node(rewriter, node, oc_emit_with_input(rewriter, node, i, small));
    }
    return false;
}

/* The only operand that is not a constant scalar, or -1. */
static int lone_operand(const oc_node *node) {
    int found = -1;
    for (size_t i = 0; i < oc_node_input_count(node); i++) {
        const oc_value *input = oc_node_input(node, i);
        if (!input || (oc_value_constant(input) && oc_value_rank(input) == 0))
            continue;
        if (found >= 0)
            return -1;
        found = (int)i;
    }
    return found;
}

static oc_value *emit_fill(oc_rewriter *rewriter, const oc_tensor *element, oc_value *shape) {
    oc_error error;
    oc_tensor *list = oc_tensor_data(element)
                          ? oc_tensor_new(oc_tensor_dtype(element), 1, (int64_t[]){1},
                                          oc_tensor_data(element), &error)
                          : NULL;
    if (!list)
        return NULL;
    oc_node *fill = OC_EMIT(rewriter, "ConstantOfShape", shape);
    oc_node_set_tensor(fill, "value", list);
    oc_tensor_release(list);
    oc_value *result = oc_result(rewriter, fill);
    return oc_node_validate(fill, &error) ? result : NULL;
}

/* A function of each element is computed once, and the result is spread. */
static bool compute_first(oc_rewriter *rewriter, oc_node *node) {
    int index = oc_is_open(node) && (oc_is_unary(node) || oc_is_broadcasting(node))
                    ? lone_operand(node)
                    : -1;
    const oc_value *large = index < 0 ? NULL : oc_node_input(node, (size_t)index);
    if (!large || oc_value_constant(large) || (index > 0 && !oc_is_broadcasting(node)) ||
        oc_value_dtype(oc_node_output(node, 0)) == OC_STRING || oc_node_is(node, "PRelu"))
        return false;
    const oc_node *expand = oc_made_only_for(large, "Expand");
    const oc_node *fill = oc_made_only_for(large, "ConstantOfShape");
    oc_value *small = expand ? oc_node_input(expand, 0) : fill ? filler_of(rewriter, fill) : NULL;
    if (!small || !oc_value_constant(small))
        return false;
    oc_value *mapped =
        oc_result(rewriter, oc_emit_with_input(rewriter, node, (size_t)index, small));
    if (!oc_value_constant(mapped))
        return false;
    return oc_replace_result(
        rewriter, node,
        fill
            ? emit_fill(rewriter, oc_value_constant(mapped), oc_node_input(fill, 0))
            : OC_APPLY(rewriter, "Expand", oc_constant(rewriter, "fill", oc_value_constant(mapped)),
                       oc_node_input(expand, 1)));
}

static bool has_only_zeros(const oc_tensor *tensor) {
    for (int64_t i = 0; i < oc_tensor_count(tensor); i++)
        if (oc_tensor_real(tensor, i) != 0 || signbit(oc_tensor_real(tensor, i)))
            return false;
    return true;
}

static bool is_zero(const oc_value *value) {
    static const char *const copies[] = {"Expand", "Gather",  "Reshape",   "Slice",     "Split",
                                         "Tile",   "Squeeze", "Transpose", "Unsqueeze", NULL};
    while (!oc_value_constant(value) && oc_node_is_any(oc_value_producer(value), copies))
        value = oc_node_input(oc_value_producer(value), 0);
    const oc_node *fill = oc_made_by(value, "ConstantOfShape");
    const oc_tensor *tensor =
        fill ? oc_attr_tensor(oc_node_attr(fill, "value"), 0) : oc_value_constant(value);
    return tensor ? has_only_zeros(tensor) : fill != NULL;
}

/* Some importers want both states of an LSTM, or neither. */
static bool omit_zero_state(oc_rewriter *rewriter, oc_node *node) {
    enum { HIDDEN = 5, CELL };
    (void)rewriter;
    const oc_value *hidden = oc_node_input(node, HIDDEN), *cell = oc_node_input(node, CELL);
    if ((!hidden && !cell) || (hidden && !is_zero(hidden)) || (cell && !is_zero(cell)))
        return false;
    if (cell)
        oc_node_set_input(node, CELL, NULL);
    if (hidden)
        oc_node_set_input(node, HIDDEN, NULL);
    return true;
}

const oc_pass oc_remove_expansions = {
    OC_PASS_ABI,
    "RemoveExpansions",
    "Remove an Expand or a ConstantOfShape where broadcasting or a default does the same",
    .rules = (const oc_rule[]){OC_RULE("*", leave_to_broadcasting),
                               OC_RULE("*", compute_first),
                               OC_RULE("GRU", omit_zero_state),
                               OC_RULE("LSTM", omit_zero_state),
                               OC_RULE("RNN", omit_zero_state),
                               {0}},
};
