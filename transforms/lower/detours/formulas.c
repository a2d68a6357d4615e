/* Detours for functions whose plain formula overflows, or whose attributes are misread. */
#include "detours.h"

#include <float.h>

static oc_value *by_formula(oc_rewriter *rewriter, const oc_node *node, const char *formula) {
    oc_value *x = oc_node_input(node, 0);
    return oc_is_wide_float(x) ? oc_emit_formula(rewriter, node, formula, 1, &x)
                               : oc_cannot_lower(rewriter, "it is neither float nor double");
}

/* The exponential is then at most 1. */
oc_value *oc_softplus_of_negative(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = oc_node_input(node, 0);
    const oc_node *negation = oc_made_by(x, "Neg");
    if (negation && oc_made_by(oc_node_input(negation, 0), "Abs"))
        return NULL;
    return oc_emit_formula(rewriter, node,
                           "(x) => (y) { y = Add(Max(x, 0), Softplus(Neg(Abs(x)))) }", 1, &x);
}

oc_value *oc_log_softmax_by_shift(oc_rewriter *rewriter, oc_node *node) {
    enum { FIRST_WITH_ONE_AXIS = 13 };
    if (oc_node_version(node) < FIRST_WITH_ONE_AXIS)
        return NULL;
    return by_formula(rewriter, node,
                      "(x) => (y) {\n"
                      "    shifted = Sub(x, ReduceMax <axes = [@axis]> (x))\n"
                      "    y = Sub(shifted, Log(ReduceSum <axes = [@axis]> (Exp(shifted))))\n"
                      "}");
}

/* The shift is the largest element, kept finite. */
oc_value *oc_log_sum_exp_by_shift(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = oc_node_input(node, 0);
    oc_ints axes;
    if (!oc_is_wide_float(x) || !oc_read_reduced_axes(rewriter, node, &axes))
        return NULL;
    double highest = oc_value_dtype(x) == OC_FLOAT ? FLT_MAX : DBL_MAX;
    oc_value *largest = oc_over_axes(rewriter, "ReduceMax", x, &axes);
    oc_value *shift = oc_apply_number(rewriter, "Min",
                                      oc_apply_number(rewriter, "Max", largest, -highest), highest);
    oc_value *powers = OC_APPLY(rewriter, "Exp", OC_APPLY(rewriter, "Sub", x, shift));
    oc_value *rest = OC_APPLY(rewriter, "Log", oc_over_axes(rewriter, "ReduceSum", powers, &axes));
    oc_value *sum = OC_APPLY(rewriter, "Add", rest, shift);
    return oc_node_int(node, "keepdims", 1) ? sum : oc_over_axes(rewriter, "Squeeze", sum, &axes);
}

oc_value *oc_leaky_relu_by_prelu(oc_rewriter *rewriter, oc_node *node) {
    return by_formula(rewriter, node, "(x) => (y) { y = PRelu(x, @alpha) }");
}
