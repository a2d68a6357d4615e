#include "onnxclean/quantizer.h"

#include "onnxclean/quantizer.h"

static const char *const unary[] = {
    // clang-format off
    "Abs", "Acos", "Acosh", "Asin", "Asinh", "Atan", "Atanh", "BitwiseNot", "Cast", "Ceil", "Celu",
    "Clip", "Cos", "Cosh", "Elu", "Erf", "Exp", "Floor", "Gelu", "HardSigmoid", "HardSwish",
    "Identity", "IsInf", "IsNaN", "LeakyRelu", "Log", "Mish", "Neg", "Not", "Reciprocal", "Relu",
    "Round", "Selu", "Shrink", "Sigmoid", "Sign", "Sin", "Sinh", "Softplus", "Softsign", "Sqrt",
    "Swish", "Tan", "Tanh", "ThresholdedRelu", NULL,
    // clang-format on
};

static const char *const of_several_operands[] = {
    // clang-format off
    "Add", "And", "BitShift", "BitwiseAnd", "BitwiseOr", "BitwiseXor", "Div", "Equal", "Greater",
    "GreaterOrEqual", "Less", "LessOrEqual", "Max", "Mean", "Min", "Mod", "Mul", "Or", "PRelu",
    "Pow", "Sub", "Sum", "Where", "Xor", NULL,
    // clang-format on
};

bool oc_is_unary(const oc_node *node) {
    return oc_node_is_any(node, unary);
}

bool oc_is_broadcasting(const oc_node *node) {
    return oc_node_is_any(node, of_several_operands) &&
           oc_node_opset(node) >= OC_FIRST_WITH_BROADCASTING;
}

bool oc_is_elementwise(const oc_node *node) {
    if (oc_node_is(node, "Dropout"))
        return !oc_node_input(node, 2) || oc_is_all(oc_node_input(node, 2), 0);
    return oc_is_unary(node) || oc_node_is_any(node, of_several_operands) || oc_is_quantizer(node);
}
