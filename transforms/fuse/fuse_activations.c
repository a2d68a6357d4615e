/* FuseActivations: one node for an activation that is spelled out, where the opset has it.
 *
 *     1 / (1 + Exp(-x))                ->   Sigmoid(x)
 *     x * 0.5 * (1 + Erf(x / sqrt 2))  ->   Gelu(x), and likewise its form with Tanh
 *     x * Clip(x + 3, 0, 6) / 6        ->   HardSwish(x), or x * HardSigmoid(x) before opset 14
 *     Exp(x - max) / ReduceSum(...)    ->   Softmax(x) */
#include "onnxclean/emit.h"
#include "product.h"

#include <math.h>

enum { FIRST_WITH_ANY_SOFTMAX_AXIS = 13, FIRST_WITH_HARD_SWISH = 14, FIRST_WITH_GELU = 20 };

static oc_value *operand_of(const oc_value *value, const char *op_type) {
    const oc_node *producer = oc_made_only_for(value, op_type);
    return producer ? oc_node_input(producer, 0) : NULL;
}

/* Runtimes give Sigmoid with an absolute error, which a factor would magnify. It is harmless where
 * the factor is small, or is large only where the result is 0 or the factor itself, as in Swish. */
static bool is_modest_factor(oc_value *factor, oc_value *x) {
    double number = 0;
    if (oc_is_uniform(factor, &number))
        return fabs(number) <= 16;
    oc_product product = oc_read_product(x);
    return factor == x || (product.count == 1 && product.factors[0] == factor &&
                           fabs(product.coefficient) >= 0.25);
}

static bool sigmoid(oc_rewriter *rewriter, oc_node *node) {
    bool divides = oc_node_is(node, "Div");
    oc_value *denominator = oc_node_input(node, divides);
    oc_value *numerator = oc_node_input(node, 0);
    oc_value *x = operand_of(operand_of(oc_less_constant(denominator, 1), "Exp"), "Neg");
    if (!x || !oc_is_fusable(x) || oc_node_attr_count(node) > 0)
        return false;
    if (divides && !is_modest_factor(numerator, x))
        return oc_decline(rewriter, "its numerator could magnify the error of a Sigmoid");
    if (!oc_may_round(rewriter, oc_node_output(node, 0), OC_LAST_BITS | OC_TINY_VALUES))
        return false;
    oc_value *result = OC_APPLY(rewriter, "Sigmoid", x);
    if (divides && !(oc_is_all(numerator, 1) && oc_broadcasts_into(numerator, x)))
        result = OC_APPLY(rewriter, "Mul", numerator, result);
    return oc_replace(rewriter, oc_node_output(node, 0), result);
}

/* sqrt(2 / pi) * (x + 0.044715 * x^3) */
static bool is_gelu_polynomial(oc_value *value, const oc_value *x) {
    oc_product product = value ? oc_read_product(value) : (oc_product){0};
    const oc_node *sum = product.count == 1 ? oc_made_only_for(product.factors[0], "Add") : NULL;
    for (size_t side = 0; sum && side < 2; side++)
        if (oc_node_input(sum, side) == x &&
            oc_is_multiple(oc_node_input(sum, 1 - side), 0.044715, x, 3))
            return oc_is_near(product.coefficient, sqrt(2 / M_PI), x);
    return false;
}

static oc_node *emit_gelu(oc_rewriter *rewriter, oc_value *x, const oc_value *gate) {
    const oc_value *curve = oc_less_constant(gate, 1);
    oc_value *of_erf = operand_of(curve, "Erf");
    if (of_erf && oc_is_multiple(of_erf, M_SQRT1_2, x, 1))
        return OC_EMIT(rewriter, "Gelu", x);
    if (!is_gelu_polynomial(operand_of(curve, "Tanh"), x))
        return NULL;
    oc_node *gelu = OC_EMIT(rewriter, "Gelu", x);
    oc_node_set_string(gelu, "approximate", "tanh");
    return gelu;
}

/* The x of Clip(x + 3, 0, 6). */
static oc_value *shifted_relu6_input(const oc_value *value) {
    const oc_node *clip = oc_made_only_for(value, "Clip");
    double low = 0;
    double high = 0;
    return clip && oc_read_bounds(clip, &low, &high) && low == 0 && high == 6
               ? oc_less_constant(oc_node_input(clip, 0), 3)
               : NULL;
}

static oc_node *emit_hard_sigmoid(oc_rewriter *rewriter, oc_value *x) {
    oc_node *node = OC_EMIT(rewriter, "HardSigmoid", x);
    oc_node_set_float(node, "alpha", 1.0F / 6);
    return node;
}

static bool is_hard_swish_gate(const oc_value *gate, const oc_value *x) {
    const oc_node *node = oc_made_only_for(gate, "HardSigmoid");
    return node && oc_node_input(node, 0) == x && oc_node_float(node, "beta", 0) == 0.5F &&
           oc_is_near(oc_node_float(node, "alpha", 0), 1.0 / 6, x);
}

/* The node for coefficient * x * gate, if there is one. */
static oc_node *emit_gated(oc_rewriter *rewriter, int64_t opset, double coefficient, oc_value *x,
                           const oc_value *gate) {
    bool is_spelled_out = shifted_relu6_input(gate) == x && oc_is_near(coefficient, 1.0 / 6, x);
    if (opset >= FIRST_WITH_HARD_SWISH &&
        (is_spelled_out || (coefficient == 1 && is_hard_swish_gate(gate, x))))
        return OC_EMIT(rewriter, "HardSwish", x);
    if (is_spelled_out)
        return OC_EMIT(rewriter, "Mul", x, oc_result(rewriter, emit_hard_sigmoid(rewriter, x)));
    return opset >= FIRST_WITH_GELU && coefficient == 0.5 ? emit_gelu(rewriter, x, gate) : NULL;
}

static bool product(oc_rewriter *rewriter, oc_node *node) {
    if (!oc_is_fusable(oc_node_output(node, 0)))
        return false;
    oc_product p = oc_read_product(oc_node_output(node, 0));
    oc_node *fused = NULL;
    oc_value *x = p.count == 1 ? shifted_relu6_input(p.factors[0]) : NULL;
    if (x && oc_is_near(p.coefficient, 1.0 / 6, x))
        fused = emit_hard_sigmoid(rewriter, x);
    for (size_t side = 0; p.count == 2 && !fused && side < 2; side++)
        fused = emit_gated(rewriter, oc_node_opset(node), p.coefficient, p.factors[side],
                           p.factors[1 - side]);
    return fused && oc_may_round(rewriter, oc_node_output(node, 0), OC_LAST_BITS) &&
           oc_replace_node(rewriter, node, fused);
}

/* The axis along which `value` reduces `data` while keeping it, or -1. */
static int64_t reduced_axis(oc_rewriter *rewriter, const oc_value *value, const char *op_type,
                            const oc_value *data) {
    const oc_node *reduce = oc_made_only_for(value, op_type);
    oc_ints axes;
    return reduce && oc_node_input(reduce, 0) == data && oc_node_int(reduce, "keepdims", 1) &&
                   oc_read_reduced_axes(rewriter, reduce, &axes) && axes.count == 1
               ? axes.items[0]
               : -1;
}

static bool softmax(oc_rewriter *rewriter, oc_node *node) {
    const oc_value *powers = oc_node_input(node, 0);
    const oc_node *exp = oc_made_by(powers, "Exp");
    int64_t axis = exp ? reduced_axis(rewriter, oc_node_input(node, 1), "ReduceSum", powers) : -1;
    if (axis < 0 || oc_value_use_count(powers) != 2 || !oc_is_fusable(powers))
        return false;
    if (oc_node_opset(node) < FIRST_WITH_ANY_SOFTMAX_AXIS && axis != oc_value_rank(powers) - 1)
        return oc_decline(rewriter, "before opset 13, Softmax cannot take one inner axis");
    oc_value *x = oc_node_input(exp, 0);
    const oc_node *shift = oc_made_only_for(x, "Sub");
    if (shift && reduced_axis(rewriter, oc_node_input(shift, 1), "ReduceMax",
                              oc_node_input(shift, 0)) == axis)
        x = oc_node_input(shift, 0);
    /* Without the shift, a row can overflow or vanish and give NaN, which Softmax never does. */
    bool is_shifted = x != oc_node_input(exp, 0);
    if (!is_shifted && !oc_is_wide_float(x))
        return oc_decline(rewriter,
                          "its powers overflow on everyday numbers, and Softmax's do not");
    if (!oc_may_round(rewriter, oc_node_output(node, 0),
                      OC_LAST_BITS | (is_shifted ? 0 : OC_NON_FINITE)))
        return false;
    oc_node *fused = OC_EMIT(rewriter, "Softmax", x);
    oc_node_set_int(fused, "axis", axis);
    return oc_replace_node(rewriter, node, fused);
}

const oc_pass oc_fuse_activations = {
    OC_PASS_ABI,
    "FuseActivations",
    "Make one node of a spelled-out Sigmoid, Gelu, HardSigmoid, HardSwish or Softmax",
    .rules = (const oc_rule[]){OC_RULE("Div", sigmoid),
                               OC_RULE("Reciprocal", sigmoid),
                               OC_RULE("Div", softmax),
                               OC_RULE("Div", product),
                               OC_RULE("Mul", product),
                               {0}},
};
