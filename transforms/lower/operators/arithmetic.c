/* Lowerings of elementwise arithmetic, and of bounds. */
#include "../search/lowering.h"

#include <float.h>
#include <math.h>

enum { FIRST_MAX_WITH_BROADCASTING = 8 };

/* Relu is 0 at its bend, so a value is shifted by the bound and back, and thereby rounded as
 * numbers of the bound's size are. This keeps that step of rounding within 2^-15. */
static bool suits_relu(const oc_value *x, double bound) {
    double step = oc_value_dtype(x) == OC_DOUBLE ? DBL_EPSILON : FLT_EPSILON;
    return oc_is_wide_float(x) ? fabs(bound) * step <= 0x1p-15
                               : bound == 0 && oc_dtype_is_float(oc_value_dtype(x));
}

/* A lower bound of 0 is a Relu, and an upper one a Relu between two changes of sign. */
static bool may_shift(oc_rewriter *rewriter, const oc_node *node, double low, double high) {
    bool is_exact = low == 0 && high == INFINITY;
    unsigned changes = low == -INFINITY && high == 0
                           ? OC_SIGN_OF_ZERO
                           : OC_LAST_BITS | OC_TINY_VALUES | OC_SIGN_OF_ZERO;
    return is_exact || oc_may_round(rewriter, oc_node_output(node, 0), changes);
}

static oc_value *excess(oc_rewriter *rewriter, oc_value *x, double low) {
    return OC_APPLY(rewriter, "Relu", low == 0 ? x : oc_apply_number(rewriter, "Sub", x, low));
}

static oc_value *at_least(oc_rewriter *rewriter, oc_value *x, double low) {
    oc_value *above = excess(rewriter, x, low);
    return low == 0 ? above : oc_apply_number(rewriter, "Add", above, low);
}

static oc_value *shortfall(oc_rewriter *rewriter, oc_value *x, double high) {
    return OC_APPLY(rewriter, "Relu", oc_subtracted_from(rewriter, high, x));
}

static oc_value *at_most(oc_rewriter *rewriter, oc_value *x, double high) {
    return oc_subtracted_from(rewriter, high, shortfall(rewriter, x, high));
}

static bool acts_as_number(const oc_value *bound, const oc_value *x) {
    double number = 0;
    return !bound ||
           (oc_broadcasts_into(bound, x) && !(oc_is_uniform(bound, &number) && isnan(number)));
}

/* Bounds that are integers, out of order, or known only at run time. */
static oc_value *clip_by_inputs(oc_rewriter *rewriter, const oc_node *node) {
    oc_value *y = oc_node_input(node, 0);
    oc_value *low = oc_node_input(node, 1);
    oc_value *high = oc_node_input(node, 2);
    if (oc_node_attr_count(node) > 0 || !acts_as_number(low, y) || !acts_as_number(high, y))
        return oc_cannot_lower(rewriter, "its bounds are not known to be numbers of its type");
    if (low)
        y = OC_APPLY(rewriter, "Max", y, low);
    return high ? OC_APPLY(rewriter, "Min", y, high) : y;
}

/* The bound nearer to 0 comes last, and so still holds if Max and Min are lowered too. */
static oc_value *clip_by_extrema(oc_rewriter *rewriter, oc_value *y, double low, double high) {
    bool ends_with_low = fabs(low) < fabs(high);
    if (!ends_with_low && low != -INFINITY)
        y = oc_apply_number(rewriter, "Max", y, low);
    if (high != INFINITY)
        y = oc_apply_number(rewriter, "Min", y, high);
    return ends_with_low ? oc_apply_number(rewriter, "Max", y, low) : y;
}

/* A bound such as the 1e-12 in front of a Log would be rounded away beside the other. */
static bool is_drowned(double bound, double other) {
    return bound != 0 && fabs(bound) < fabs(other) * 0x1p-10;
}

static oc_value *clip(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = oc_node_input(node, 0);
    double low = 0;
    double high = 0;
    if (!oc_read_bounds(node, &low, &high))
        return clip_by_inputs(rewriter, node);
    /* A bound that is left out is the largest finite number. */
    if ((isinf(low) || isinf(high)) &&
        !oc_may_round(rewriter, oc_node_output(node, 0), OC_NON_FINITE))
        return NULL;
    bool is_open_above = high == INFINITY && suits_relu(x, low);
    bool is_open_below = low == -INFINITY && suits_relu(x, high);
    bool is_closed = suits_relu(x, low) && suits_relu(x, high) && !is_drowned(low, high) &&
                     !is_drowned(high, low);
    if ((is_open_above || is_open_below || is_closed) && may_shift(rewriter, node, low, high)) {
        if (!is_closed)
            return is_open_above ? at_least(rewriter, x, low) : at_most(rewriter, x, high);
        return oc_subtracted_from(rewriter, high,
                                  shortfall(rewriter, excess(rewriter, x, low), high - low));
    }
    return oc_node_opset(node) < FIRST_MAX_WITH_BROADCASTING
               ? oc_cannot_lower(rewriter, "its bounds need opset 8; run UpgradeOpset first")
               : clip_by_extrema(rewriter, x, low, high);
}

static bool has_many_inputs(const oc_node *node) {
    return oc_node_input_count(node) > 2;
}

static oc_value *chain(oc_rewriter *rewriter, const oc_node *node, const char *op_type) {
    oc_value *y = oc_node_input(node, 0);
    for (size_t i = 1; i < oc_node_input_count(node); i++)
        y = OC_APPLY(rewriter, op_type, y, oc_node_input(node, i));
    return y;
}

static oc_value *sum(oc_rewriter *rewriter, oc_node *node) {
    return chain(rewriter, node, "Add");
}

static oc_value *mean(oc_rewriter *rewriter, oc_node *node) {
    if (!oc_is_wide_float(oc_node_input(node, 0)))
        return oc_cannot_lower(rewriter, "the sum could overflow its narrow type");
    return oc_apply_number(rewriter, "Div", sum(rewriter, node), (double)oc_node_input_count(node));
}

static bool is_long_or_bound(const oc_node *node) {
    return has_many_inputs(node) || oc_constant_operand(node) >= 0;
}

static oc_value *extremum(oc_rewriter *rewriter, oc_node *node) {
    if (has_many_inputs(node))
        return chain(rewriter, node, oc_node_op_type(node));
    size_t side = (size_t)oc_constant_operand(node);
    oc_value *x = oc_node_input(node, !side);
    const oc_value *constant = oc_node_input(node, side);
    double bound = 0;
    if (!oc_is_uniform(constant, &bound) || !oc_broadcasts_into(constant, x))
        return oc_cannot_lower(rewriter, "its constant does not act as a single number");
    if (!suits_relu(x, bound))
        return oc_cannot_lower(rewriter, "a Relu shifted to its bound would lose digits");
    if (oc_node_is(node, "Max"))
        return may_shift(rewriter, node, bound, INFINITY) ? at_least(rewriter, x, bound) : NULL;
    return may_shift(rewriter, node, -INFINITY, bound) ? at_most(rewriter, x, bound) : NULL;
}

static bool is_scalar_over_tensor(const oc_node *node) {
    const oc_value *dividend = oc_node_input(node, 0);
    const oc_tensor *constant = oc_value_constant(dividend);
    return (oc_value_rank(dividend) == 0 || (constant && oc_tensor_count(constant) == 1)) &&
           oc_value_rank(oc_node_input(node, 1)) != 0;
}

static oc_value *scalar_over_tensor(oc_rewriter *rewriter, oc_node *node) {
    oc_value *dividend = oc_node_input(node, 0);
    oc_value *divisor = oc_node_input(node, 1);
    if (oc_is_all(dividend, 1) && oc_broadcasts_into(dividend, divisor))
        return OC_APPLY(rewriter, "Reciprocal", divisor);
    if (!oc_is_wide_float(dividend))
        return oc_cannot_lower(rewriter, "the reciprocal could overflow its narrow type");
    if (!oc_may_round(rewriter, oc_node_output(node, 0), OC_LAST_BITS | OC_NON_FINITE))
        return NULL;
    return OC_APPLY(rewriter, "Mul", OC_APPLY(rewriter, "Reciprocal", divisor), dividend);
}

/* Relu(x) - slope * Relu(-x). Taking x - Relu(x) for the negative part would turn inf into NaN.
 * So would a slope that is not finite, and there a Where has to choose. */
static oc_value *prelu(oc_rewriter *rewriter, oc_node *node) {
    const oc_tensor *slope = oc_value_constant(oc_node_input(node, 1));
    oc_extremes all = slope ? oc_tensor_extremes(slope) : (oc_extremes){.may_be_nan = true};
    bool suits_relu = !all.may_be_nan && all.low > -INFINITY && all.high < INFINITY &&
                      oc_may_round(rewriter, oc_node_output(node, 0), OC_SIGN_OF_ZERO);
    const char *by_relu = "(x, slope) => (y) { y = Sub(Relu(x), Mul(Relu(Mul(x, -1)), slope)) }";
    const char *by_where = "(x, slope) => (y) { y = Where(Less(x, 0), Mul(x, slope), x) }";
    return oc_formula_of_inputs(rewriter, node, suits_relu ? by_relu : by_where);
}

const oc_decomposition oc_arithmetic_lowerings[] = {
    {"Clip", clip, OC_FIRST_WITH_BROADCASTING},
    {"Div", scalar_over_tensor, OC_FIRST_WITH_BROADCASTING, OC_NEEDS_FLOATS, is_scalar_over_tensor},
    {"Max", extremum, OC_FIRST_WITH_BROADCASTING, .applies = is_long_or_bound},
    {"Mean", mean, OC_FIRST_WITH_BROADCASTING, OC_NEEDS_FLOATS, .changes = OC_LAST_BITS},
    {"Min", extremum, OC_FIRST_WITH_BROADCASTING, .applies = is_long_or_bound},
    {"Neg", .formula = "(x) => (y) { y = Mul(x, -1) }"},
    {"PRelu", prelu, OC_FIRST_WITH_BROADCASTING, OC_NEEDS_FLOATS},
    {"Sum", sum},
    {0},
};
