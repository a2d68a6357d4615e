/* Lowerings of activation functions. */
#include "lowering.h"

#include <math.h>

/* The s of Gelu(x) = x * (1 + s) / 2. */
static oc_value *gelu_curve(oc_rewriter *rewriter, const oc_node *node, oc_value *x) {
    const double root_of_two_over_pi = 0.7978845608028654;
    const double cubic_factor = 0.044715;
    if (!oc_says(node, "approximate", "tanh"))
        return OC_APPLY(rewriter, "Erf", oc_apply_number(rewriter, "Mul", x, sqrt(0.5)));
    oc_value *square = OC_APPLY(rewriter, "Mul", x, x);
    oc_value *slope = oc_apply_number(rewriter, "Mul", square, root_of_two_over_pi * cubic_factor);
    slope = oc_apply_number(rewriter, "Add", slope, root_of_two_over_pi);
    return OC_APPLY(rewriter, "Tanh", OC_APPLY(rewriter, "Mul", x, slope));
}

static oc_value *gelu(oc_rewriter *rewriter, oc_node *node) {
    oc_value *input = oc_node_input(node, 0);
    oc_value *x = oc_widened(rewriter, input);
    oc_value *gate = oc_apply_number(rewriter, "Add", gelu_curve(rewriter, node, x), 1);
    oc_value *y = OC_APPLY(rewriter, "Mul", x, oc_apply_number(rewriter, "Mul", gate, 0.5));
    return oc_cast_to(rewriter, y, oc_value_dtype(input));
}

static oc_value *mish(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = oc_node_input(node, 0);
    return OC_APPLY(rewriter, "Mul", x,
                    OC_APPLY(rewriter, "Tanh", OC_APPLY(rewriter, "Softplus", x)));
}

static oc_value *swish(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = oc_node_input(node, 0);
    double alpha = oc_node_float(node, "alpha", 1);
    oc_value *scaled = alpha == 1 ? x : oc_apply_number(rewriter, "Mul", x, alpha);
    return OC_APPLY(rewriter, "Mul", x, OC_APPLY(rewriter, "Sigmoid", scaled));
}

static oc_value *hard_swish(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = oc_node_input(node, 0);
    oc_node *gate = OC_EMIT(rewriter, "HardSigmoid", x);
    oc_node_set_float(gate, "alpha", 1.0F / 6);
    oc_node_set_float(gate, "beta", 0.5F);
    return OC_APPLY(rewriter, "Mul", x, oc_result(rewriter, gate));
}

static oc_value *hard_sigmoid(oc_rewriter *rewriter, oc_node *node) {
    oc_value *line =
        oc_apply_number(rewriter, "Mul", oc_node_input(node, 0), oc_node_float(node, "alpha", 0));
    line = oc_apply_number(rewriter, "Add", line, oc_node_float(node, "beta", 0));
    return oc_clipped(rewriter, line, 0, 1);
}

static bool is_finite(const oc_tensor *tensor) {
    for (int64_t i = 0; i < oc_tensor_count(tensor); i++)
        if (!isfinite(oc_tensor_real(tensor, i)))
            return false;
    return true;
}

/* Relu(x) - slope * Relu(-x). Taking x - Relu(x) for the negative part would turn inf into NaN.
 * So would a slope that is not finite, and there a Where has to choose. */
static oc_value *prelu(oc_rewriter *rewriter, oc_node *node) {
    enum { FIRST_WITH_WHERE = 9 };
    oc_value *x = oc_node_input(node, 0);
    oc_value *slope = oc_node_input(node, 1);
    const oc_value *y = oc_node_output(node, 0);
    bool suits_relu = oc_value_constant(slope) && is_finite(oc_value_constant(slope)) &&
                      oc_may_round(rewriter, y, OC_SIGN_OF_ZERO);
    if (!suits_relu && oc_node_opset(node) < FIRST_WITH_WHERE)
        return oc_cannot_lower(rewriter, "its lowering needs opset 9; run UpgradeOpset first");
    if (!suits_relu)
        return OC_APPLY(rewriter, "Where", oc_apply_number(rewriter, "Greater", x, 0), x,
                        OC_APPLY(rewriter, "Mul", x, slope));
    oc_value *positive = OC_APPLY(rewriter, "Relu", x);
    oc_value *negative = OC_APPLY(rewriter, "Relu", oc_apply_number(rewriter, "Mul", x, -1));
    return OC_APPLY(rewriter, "Sub", positive, OC_APPLY(rewriter, "Mul", negative, slope));
}

static oc_value *shrink(oc_rewriter *rewriter, oc_node *node) {
    oc_value *input = oc_node_input(node, 0);
    oc_value *x = oc_widened(rewriter, input);
    double bias = oc_node_float(node, "bias", 0);
    double threshold = oc_node_float(node, "lambd", 0);
    oc_value *is_high = oc_apply_number(rewriter, "Greater", x, threshold);
    oc_value *lowered = oc_apply_number(rewriter, "Sub", x, bias);
    oc_value *y = OC_APPLY(rewriter, "Where", is_high, lowered, oc_number_like(rewriter, x, 0));
    oc_value *is_low = oc_apply_number(rewriter, "Less", x, -threshold);
    y = OC_APPLY(rewriter, "Where", is_low, oc_apply_number(rewriter, "Add", x, bias), y);
    return oc_cast_to(rewriter, y, oc_value_dtype(input));
}

const oc_decomposition oc_activation_lowerings[] = {
    {"Gelu", gelu, .needs = OC_NEEDS_FLOATS, .changes = OC_LAST_BITS},
    {"HardSigmoid", hard_sigmoid, OC_FIRST_WITH_BROADCASTING, OC_NEEDS_FLOATS},
    {"HardSwish", hard_swish},
    {"Mish", mish, .changes = OC_LAST_BITS},
    {"PRelu", prelu, OC_FIRST_WITH_BROADCASTING, OC_NEEDS_FLOATS},
    {"Shrink", shrink, .needs = OC_NEEDS_FLOATS},
    {"Swish", swish, .needs = OC_NEEDS_FLOATS, .changes = OC_LAST_BITS},
    {0},
};
