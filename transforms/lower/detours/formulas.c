/* Detours for functions whose plain formula overflows, or whose attributes are misread. */
#include "detours.h"

#include <float.h>

static oc_value *wide_input(oc_rewriter *rewriter, const oc_node *node) {
    oc_value *x = oc_node_input(node, 0);
    return oc_is_wide_float(x) ? x : oc_cannot_lower(rewriter, "it is neither float nor double");
}

/* max(x, 0) + Softplus(-|x|), where the exponential is at most 1. */
oc_value *oc_softplus_of_negative(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = oc_node_input(node, 0);
    const oc_node *negation = oc_made_by(x, "Neg");
    if (!oc_dtype_is_float(oc_value_dtype(x)) ||
        (negation && oc_made_by(oc_node_input(negation, 0), "Abs")))
        return NULL;
    oc_value *negative = OC_APPLY(rewriter, "Neg", OC_APPLY(rewriter, "Abs", x));
    oc_value *tail = OC_APPLY(rewriter, "Softplus", negative);
    return OC_APPLY(rewriter, "Add", oc_apply_number(rewriter, "Max", x, 0), tail);
}

static oc_value *log_sum_exp(oc_rewriter *rewriter, oc_value *x, const oc_ints *axes) {
    return OC_APPLY(rewriter, "Log",
                    oc_over_axes(rewriter, "ReduceSum", OC_APPLY(rewriter, "Exp", x), axes));
}

/* d - Log(ReduceSum(Exp(d))), where d is x less its largest element. */
oc_value *oc_log_softmax_by_shift(oc_rewriter *rewriter, oc_node *node) {
    enum { FIRST_WITH_ONE_AXIS = 13 };
    oc_value *x = wide_input(rewriter, node);
    if (!x || oc_node_version(node) < FIRST_WITH_ONE_AXIS)
        return NULL;
    int64_t axis = oc_axis_from_start(oc_node_int(node, "axis", -1), oc_value_rank(x));
    if (axis < 0)
        return oc_cannot_lower(rewriter, "its rank is unknown");
    oc_ints axes = {true, 1, &axis};
    oc_value *shifted = OC_APPLY(rewriter, "Sub", x, oc_over_axes(rewriter, "ReduceMax", x, &axes));
    return OC_APPLY(rewriter, "Sub", shifted, log_sum_exp(rewriter, shifted, &axes));
}

/* m + Log(ReduceSum(Exp(x - m))), where m is the largest element, kept finite. */
oc_value *oc_log_sum_exp_by_shift(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = wide_input(rewriter, node);
    oc_ints axes;
    if (!x || !oc_read_reduced_axes(rewriter, node, &axes))
        return NULL;
    double highest = oc_value_dtype(x) == OC_FLOAT ? FLT_MAX : DBL_MAX;
    oc_value *largest = oc_over_axes(rewriter, "ReduceMax", x, &axes);
    oc_value *shift = oc_apply_number(rewriter, "Min",
                                      oc_apply_number(rewriter, "Max", largest, -highest), highest);
    oc_value *rest = log_sum_exp(rewriter, OC_APPLY(rewriter, "Sub", x, shift), &axes);
    oc_value *sum = OC_APPLY(rewriter, "Add", rest, shift);
    return oc_node_int(node, "keepdims", 1) ? sum : oc_over_axes(rewriter, "Squeeze", sum, &axes);
}

oc_value *oc_leaky_relu_by_prelu(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = wide_input(rewriter, node);
    return x ? oc_apply_number(rewriter, "PRelu", x, oc_node_float(node, "alpha", 0)) : NULL;
}

oc_value *oc_threshold_by_where(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = wide_input(rewriter, node);
    if (!x)
        return NULL;
    oc_value *passes = oc_apply_number(rewriter, "Greater", x, oc_node_float(node, "alpha", 0));
    return OC_APPLY(rewriter, "Where", passes, x, oc_number_like(rewriter, x, 0));
}
