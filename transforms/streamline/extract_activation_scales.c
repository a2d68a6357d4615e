/* ExtractActivationScales: has each quantizer of activations give integers, with its scale behind.
 * Each formula takes the quantizer's own steps in its order, so not a bit changes. */
#include "onnxclean/emit.h"

static const char of_quant[] =
    "(x, scale, zero, bits) => (y) {\n"
    "    codes = " OC_QONNX ".Quant <signed = @signed, narrow = @narrow,\n"
    "        rounding_mode = @rounding_mode> (Add(Div(x, scale), zero), 1, 0, bits)\n"
    "    y = Mul(Sub(codes, zero), scale)\n"
    "}";

static const char of_bipolar_quant[] =
    "(x, scale) => (y) { y = Mul(" OC_QONNX ".BipolarQuant(x, 1), scale) }";

static const char of_trunc[] =
    "(x, scale, zero, bits, out_scale, out_bits) => (y) {\n"
    "    divisor = Pow(2, Round(Div(Log(Div(out_scale, scale)), 0.6931471805599453)))\n"
    "    shifted = Div(Round(Add(Div(x, scale), zero)), divisor)\n"
    "    codes = " OC_QONNX ".Quant <signed = @signed, narrow = @narrow,\n"
    "        rounding_mode = @rounding_mode> (shifted, 1, 0, out_bits)\n"
    "    y = Mul(Sub(codes, Div(zero, divisor)), out_scale)\n"
    "}";

/* Version 1 neither clamps nor changes the scale. */
static const char of_first_trunc[] =
    "(x, scale, zero, bits, out_bits) => (y) {\n"
    "    shifted = Div(Round(Add(Div(x, scale), zero)), Pow(2, Sub(bits, out_bits)))\n"
    "    codes = if(is(@rounding_mode, \"FLOOR\", \"floor\"), Floor(shifted),\n"
    "               if(is(@rounding_mode, \"CEIL\", \"ceil\"), Ceil(shifted), Round(shifted)))\n"
    "    y = Mul(Sub(codes, zero), scale)\n"
    "}";

static const char *formula_of_trunc(const oc_node *node) {
    enum { OUT_BITS = 5 };
    static const char *const modes[] = {"FLOOR", "floor", "CEIL", "ceil", "ROUND", "round"};
    /* Quant takes one signed bit to mean -1 and +1. */
    if (oc_node_input(node, OUT_BITS))
        return oc_node_int(node, "signed", 1) && oc_is_all(oc_node_input(node, OUT_BITS), 1)
                   ? NULL
                   : of_trunc;
    for (size_t i = 0; i < OC_COUNT(modes); i++)
        if (oc_says(node, "rounding_mode", modes[i]))
            return of_first_trunc;
    return NULL;
}

static bool extract(oc_rewriter *rewriter, oc_node *node) {
    if (!oc_is_qonnx_quantizer(node) || oc_node_is_in(node, OC_QONNX, "FloatQuant") ||
        oc_weight_quantizer(oc_node_output(node, 0)))
        return false;
    for (size_t i = 0; i < oc_node_input_count(node); i++) {
        const oc_value *input = oc_node_input(node, i);
        if (input && (oc_value_dtype(input) != OC_FLOAT || (i > 0 && !oc_value_constant(input))) &&
            i != OC_QUANT_BITS)
            return oc_decline(rewriter,
                              "its data is not float32, or its parameters are no such constants");
    }
    bool is_trunc = oc_node_is_in(node, OC_QONNX, "Trunc");
    const oc_value *zero = oc_node_input(node, OC_QUANT_ZERO);
    if (!is_trunc && oc_is_all(oc_node_input(node, OC_QUANT_SCALE), 1) &&
        (!zero || oc_is_all(zero, 0)))
        return false;
    const char *formula = is_trunc ? formula_of_trunc(node) : zero ? of_quant : of_bipolar_quant;
    oc_value *result = formula ? oc_formula_of_inputs(rewriter, node, formula) : NULL;
    return result && oc_replace(rewriter, oc_node_output(node, 0), result);
}

const oc_pass oc_extract_activation_scales = {
    OC_ABI,
    "ExtractActivationScales",
    "Have each quantizer of activations give integers, with its zero point and scale behind it",
    .rules = (const oc_rule[]){{"*", extract}, {0}},
};
