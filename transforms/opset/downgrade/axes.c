/* The downgrades of operators that changed how they are told their axes and sizes. */
#include "downgrade.h"

/* It ran over all the axes from `axis` on, so any other that is long must get out of the way. */
bool oc_before_softmax_13(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = oc_node_input(node, 0);
    int64_t rank = oc_value_rank(x), stated = oc_node_int(node, "axis", -1);
    int64_t axis = oc_axis_from_start(stated, rank);
    if (stated != -1 && axis < 0)
        return oc_downgrade_refuse(rewriter, "the rank of its input is unknown");
    bool is_last = true;
    for (int64_t i = axis + 1; stated != -1 && i < rank; i++)
        is_last &= oc_dim_is(oc_value_dim(x, i), 1);
    if (is_last) {
        bool is_changed = !oc_node_attr(node, "axis");
        oc_node_set_int(node, "axis", stated);
        return is_changed;
    }
    oc_ints swap = oc_int_range(rewriter, 0, rank);
    swap.items[axis] = rank - 1;
    swap.items[rank - 1] = axis;
    oc_value *moved = oc_emit_transpose(rewriter, x, rank, swap.items);
    oc_value *result = OC_APPLY(rewriter, oc_node_op_type(node), moved);
    return oc_replace_result(rewriter, node, oc_emit_transpose(rewriter, result, rank, swap.items));
}

/* Reducing no axis still squares, takes logarithms and so on. So it reduces a new one of size 1. */
static bool reduce_nothing(oc_rewriter *rewriter, const oc_node *node) {
    oc_value *first = oc_one_int(rewriter, "number", 0);
    oc_value *wrapped = OC_APPLY(rewriter, "Unsqueeze", oc_node_input(node, 0), first);
    oc_node *reduce = OC_EMIT(rewriter, oc_node_op_type(node), wrapped, first);
    oc_node_set_int(reduce, "keepdims", 0);
    return oc_replace_node(rewriter, node, reduce);
}

bool oc_before_reduce(oc_rewriter *rewriter, oc_node *node) {
    static const char noop[] = "noop_with_empty_axes";
    oc_ints axes;
    if (!oc_read_ints(rewriter, node, 1, NULL, &axes) &&
        !oc_dim_is(oc_value_dim(oc_node_input(node, 1), 0), 0))
        return oc_downgrade_refuse(rewriter, "its input 'axes' is not constant");
    if (axes.count == 0 && oc_node_int(node, noop, 0))
        return reduce_nothing(rewriter, node);
    bool is_changed = oc_drop_attr(node, noop) || axes.is_given;
    oc_node_set_input(node, 1, NULL);
    if (axes.count > 0)
        oc_node_set_ints(node, "axes", axes.count, axes.items);
    return is_changed;
}

/* Lengths that are known only at run time can still steer a Slice for each part. */
bool oc_before_split_13(oc_rewriter *rewriter, oc_node *node) {
    const oc_value *lengths = oc_node_input(node, 1);
    return lengths && !oc_value_constant(lengths) && oc_slice_parts(rewriter, node);
}

/* `count` - 1 parts of ceil(size / count), and the rest. */
static oc_value *computed_lengths(oc_rewriter *rewriter, oc_value *x, int64_t axis, int64_t count) {
    oc_value *shape = OC_APPLY(rewriter, "Shape", x);
    oc_value *size = OC_APPLY(rewriter, "Gather", shape, oc_one_int(rewriter, "number", axis));
    oc_value *others = oc_one_int(rewriter, "number", count - 1);
    oc_value *padded = OC_APPLY(rewriter, "Add", size, others);
    oc_value *part = OC_APPLY(rewriter, "Div", padded, oc_one_int(rewriter, "number", count));
    oc_value **parts = oc_scratch(rewriter, (size_t)count, sizeof(oc_value *));
    for (int64_t i = 0; i < count - 1; i++)
        parts[i] = part;
    parts[count - 1] = OC_APPLY(rewriter, "Sub", size, OC_APPLY(rewriter, "Mul", part, others));
    return oc_concatenated(rewriter, 0, (size_t)count, parts);
}

/* Without lengths, the parts had to be equal. */
bool oc_before_split_18(oc_rewriter *rewriter, oc_node *node) {
    if (!oc_node_attr(node, "num_outputs"))
        return false;
    oc_value *x = oc_node_input(node, 0);
    int64_t axis = oc_node_int(node, "axis", 0), count = (int64_t)oc_node_output_count(node);
    if (!oc_dim_is(oc_dim_mod(oc_value_dim(x, axis), oc_dim_of(count)), 0))
        oc_node_set_input(node, 1, computed_lengths(rewriter, x, axis, count));
    return oc_drop_attr(node, "num_outputs");
}

/* Whether each size in the target that may be 0 would, if copied from the input, be the same. */
static bool may_copy_zeros(const oc_value *x, const oc_value *target) {
    const oc_dim *sizes = oc_value_elements(target);
    int64_t count = 0;
    if (!sizes || !oc_dim_is_number(oc_value_dim(target, 0), &count))
        return oc_dim_is(oc_value_dim(target, 0), 0);
    for (int64_t i = 0; i < count; i++)
        if (!oc_dim_differs(sizes[i], oc_dim_of(0)) && !oc_dim_equal(sizes[i], oc_value_dim(x, i)))
            return false;
    return true;
}

/* A target with a 0 has no elements, so a flat input can be given a 0 to copy in just that place.
 */
bool oc_reshape_without_allowzero(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = oc_node_input(node, 0), *target = oc_node_input(node, 1);
    if (!oc_node_int(node, "allowzero", 0))
        return false;
    if (!may_copy_zeros(x, target)) {
        oc_value *flat = oc_emit_reshape(rewriter, x, 1, (int64_t[]){-1});
        oc_node_set_input(node, 0, oc_with_zeros_to_copy(rewriter, flat, 1, target));
    }
    return oc_drop_attr(node, "allowzero");
}

/* layout=1 puts the batch first in X, in Y and in each state. */
bool oc_before_recurrent_14(oc_rewriter *rewriter, oc_node *node) {
    enum { INITIAL_H = 5, INITIAL_C = 6 };
    static const int64_t swap[] = {1, 0, 2}, batch_first[] = {2, 0, 1, 3};
    if (!oc_node_int(node, "layout", 0))
        return false;
    oc_value **inputs = oc_inputs_of(rewriter, node);
    for (size_t i = 0; i <= INITIAL_C; i++)
        if (oc_node_input(node, i) && (i == 0 || i >= INITIAL_H))
            inputs[i] = oc_emit_transpose(rewriter, inputs[i], 3, swap);
    oc_node *plain = oc_emit_like(rewriter, node, inputs, oc_node_output_count(node));
    oc_node_remove_attr(plain, "layout");
    for (size_t i = 0; i < oc_node_output_count(node); i++)
        if (oc_node_output(node, i))
            oc_replace(rewriter, oc_node_output(node, i),
                       oc_emit_transpose(rewriter, oc_node_output(plain, i), i == 0 ? 4 : 3,
                                         i == 0 ? batch_first : swap));
    return true;
}

/* Slice counts and clamps its bounds as Shape does. */
bool oc_slice_whole_shape(oc_rewriter *rewriter, oc_node *node) {
    int64_t start = oc_node_int(node, "start", 0), end = oc_node_int(node, "end", INT64_MAX);
    if (start == 0 && !oc_node_attr(node, "end"))
        return false;
    oc_value *whole = OC_APPLY(rewriter, "Shape", oc_node_input(node, 0));
    return oc_replace_result(rewriter, node, oc_sliced(rewriter, whole, 0, start, end));
}

bool oc_before_dft_20(oc_rewriter *rewriter, oc_node *node) {
    enum { AXIS = 2, USUAL_AXIS = -2 };
    oc_ints given;
    int64_t rank = oc_value_rank(oc_node_input(node, 0));
    if (!oc_read_ints(rewriter, node, AXIS, NULL, &given) || rank == OC_UNKNOWN_RANK)
        return oc_downgrade_refuse(rewriter, "its axis is not constant, or its rank is unknown");
    oc_node_set_input(node, AXIS, NULL);
    oc_node_set_int(node, "axis",
                    oc_axis_from_start(given.count ? given.items[0] : USUAL_AXIS, rank));
    return true;
}

/* A mask that is shorter than the keys is now padded, where it was broadcast or refused. */
bool oc_before_attention_24(oc_rewriter *rewriter, oc_node *node) {
    enum { KEYS = 1, MASK = 3, PAST_KEYS = 4 };
    const oc_value *mask = oc_node_input(node, MASK), *past = oc_node_input(node, PAST_KEYS);
    oc_dim keys = oc_dim_add(oc_value_dim(oc_node_input(node, KEYS), -2),
                             past ? oc_value_dim(past, -2) : oc_dim_of(0));
    return mask && !oc_dim_equal(oc_value_dim(mask, -1), keys) &&
           oc_downgrade_refuse(rewriter, "its mask may be shorter than its keys");
}

/* The first operand had to be a matrix, and nothing was said of a NaN in C when beta is 0. */
bool oc_before_gemm_29(oc_rewriter *rewriter, oc_node *node) {
    oc_value *a = oc_node_input(node, 0), *b = oc_node_input(node, 1), *c = oc_node_input(node, 2);
    double alpha = oc_node_float(node, "alpha", 1), beta = c ? oc_node_float(node, "beta", 1) : 1;
    if (oc_value_rank(a) == 2 && beta == 0)
        oc_node_set_input(node, 2, NULL);
    if (oc_value_rank(a) == 2)
        return beta == 0;
    if (oc_value_rank(a) == OC_UNKNOWN_RANK || oc_value_rank(b) != 2)
        return oc_downgrade_refuse(rewriter, "its operands are not known to be matrices");
    if ((alpha != 1 || (beta != 0 && beta != 1)) && !oc_is_wide_float(a))
        return oc_downgrade_refuse(rewriter, "it has a batch, and factors that would be rounded");
    return oc_replace_result(rewriter, node, oc_gemm_by_matmul(rewriter, node));
}

bool oc_before_mean_variance_29(oc_rewriter *rewriter, oc_node *node) {
    const float former_epsilon = 1e-9F;
    if (oc_node_float(node, "epsilon", 0) != former_epsilon)
        return oc_downgrade_refuse(rewriter, "its epsilon needs opset 29");
    return oc_state_normalized_axes(node, oc_downgrade_goal(rewriter));
}
