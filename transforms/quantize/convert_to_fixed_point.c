/* ConvertToFixedPoint: leaves only quantizers that a fixed-point type can stand for: a Quant whose
 * scale is one power of two, with no zero point.
 *
 *     Quant(x, s, z, b)   ->   (Quant(x / r + z * p, p, 0, b) - z * p) * r
 *
 * p is the largest power of two up to the largest scale, and r = s / p. These are Quant's own steps
 * but for a shift of the exponent, so no bit changes, and the values keep their size. */
#include "onnxclean/emit.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum { MOST_WEIGHT_BITS = 16 };

static oc_value *emit_centered(oc_rewriter *rewriter, oc_value *data, oc_value *scale,
                               oc_code_format format, const char *rounding) {
    return oc_emit_quant(rewriter, data, scale, oc_scalar(rewriter, "zero_point", OC_FLOAT, 0),
                         format, rounding);
}

static oc_value *emit_fixed(oc_rewriter *rewriter, oc_value *data, double step,
                            oc_code_format format, const char *rounding) {
    return emit_centered(rewriter, data, oc_scalar(rewriter, "scale", OC_FLOAT, step), format,
                         rounding);
}

/* qonnx takes either case. */
static const char *rounding_of(oc_rewriter *rewriter, const oc_node *node, const char *usual) {
    const char *stated = oc_node_string(node, "rounding_mode", usual);
    char *capitals = oc_scratch(rewriter, strlen(stated) + 1, 1);
    for (size_t i = 0; stated[i]; i++)
        capitals[i] = (char)toupper((unsigned char)stated[i]);
    return capitals;
}

/* op(data, parameter * factor), or the data itself where that would do nothing. */
static oc_value *apply(oc_rewriter *rewriter, const char *op_type, oc_value *data,
                       const oc_value *parameter, double factor) {
    bool adds = strcmp(op_type, "Add") == 0 || strcmp(op_type, "Sub") == 0;
    if (oc_is_all(parameter, adds ? 0 : 1 / factor))
        return data;
    const oc_tensor *tensor = oc_value_constant(parameter);
    double *numbers = oc_scratch(rewriter, (size_t)oc_tensor_count(tensor), sizeof *numbers);
    for (int64_t i = 0; i < oc_tensor_count(tensor); i++)
        numbers[i] = oc_tensor_real(tensor, i) * factor;
    return OC_APPLY(rewriter, op_type, data,
                    oc_constant_reals(rewriter, adds ? "offset" : "factor", OC_FLOAT,
                                      oc_tensor_rank(tensor), oc_tensor_dims(tensor), numbers));
}

static double step_of(const oc_node *node) {
    return ldexp(
        1, ilogb(oc_tensor_extremes(oc_value_constant(oc_node_input(node, OC_QUANT_SCALE))).high));
}

/* The Relu that makes the data from a layer's sums, else NULL. */
static const oc_node *relu_of_layer(const oc_value *data) {
    static const char *const layers[] = {"Add", "BatchNormalization", "Conv", "MatMul", NULL};
    const oc_node *relu = oc_value_use_count(data) == 1 ? oc_made_by(data, "Relu") : NULL;
    return relu && oc_node_is_any(oc_value_producer(oc_node_input(relu, 0)), layers) ? relu : NULL;
}

/* The Div goes in front of such a Relu, where it can join the scale of the layer. */
static oc_value *in_steps(oc_rewriter *rewriter, const oc_node *node, double step) {
    oc_value *data = oc_node_input(node, OC_QUANT_DATA);
    const oc_node *relu = relu_of_layer(data);
    oc_value *scaled = apply(rewriter, "Div", relu ? oc_node_input(relu, 0) : data,
                             oc_node_input(node, OC_QUANT_SCALE), 1 / step);
    if (relu)
        scaled = OC_APPLY(rewriter, "Relu", scaled);
    return apply(rewriter, "Add", scaled, oc_node_input(node, OC_QUANT_ZERO), step);
}

static bool has_plain_parameters(oc_rewriter *rewriter, const oc_node *node) {
    const oc_value *data = oc_node_input(node, OC_QUANT_DATA);
    bool is_plain = oc_value_dtype(data) == OC_FLOAT &&
                    oc_is_plain_scale(oc_node_input(node, OC_QUANT_SCALE)) &&
                    oc_graph_opset(oc_node_graph(node), "") >= OC_FIRST_WITH_BROADCASTING;
    OC_FOR_INPUTS(input, node)
        is_plain &= input == data || (oc_value_constant(input) && oc_broadcasts_into(input, data));
    return is_plain ||
           oc_decline(rewriter,
                      "it needs float32, constant parameters, positive scales and opset 7");
}

static bool convert_activation(oc_rewriter *rewriter, oc_node *node) {
    const oc_value *scale = oc_node_input(node, OC_QUANT_SCALE);
    const oc_value *zero = oc_node_input(node, OC_QUANT_ZERO);
    oc_code_format format;
    if (!oc_read_code_format(node, &format) ||
        oc_value_constant(oc_node_input(node, OC_QUANT_DATA)) ||
        !has_plain_parameters(rewriter, node))
        return false;
    double step = step_of(node);
    if (oc_is_all(scale, step) && oc_value_rank(scale) <= 1 && oc_is_all(zero, 0))
        return false;
    oc_value *fixed = emit_fixed(rewriter, in_steps(rewriter, node, step), step, format,
                                 rounding_of(rewriter, node, "ROUND"));
    oc_value *centered = apply(rewriter, "Sub", fixed, zero, step);
    return oc_replace_result(rewriter, node, apply(rewriter, "Mul", centered, scale, 1 / step));
}

/* Trunc rounds twice. The first Quant is so wide that only the second one's bounds show. */
static bool convert_trunc(oc_rewriter *rewriter, oc_node *node) {
    enum { OUT_SCALE = 4, OUT_BITS, MOST_BITS = 24 };
    if (!oc_node_is_in(node, OC_QONNX, "Trunc") || !has_plain_parameters(rewriter, node))
        return false;
    double scale = 0, out_scale = 0, bits = 0;
    if (!oc_node_input(node, OUT_BITS) ||
        !oc_is_uniform(oc_node_input(node, OC_QUANT_SCALE), &scale) ||
        !oc_is_uniform(oc_node_input(node, OUT_SCALE), &out_scale) ||
        !oc_is_uniform(oc_node_input(node, OUT_BITS), &bits))
        return oc_decline(rewriter, "it has no bounds, or more than one scale or width");
    double dropped = rint(log2(out_scale / scale));
    if (bits != floor(bits) || bits < 2 || !(bits + fabs(dropped) <= MOST_BITS))
        return oc_decline(rewriter, "its widths are not from 2 to %d bits", MOST_BITS);
    double step = step_of(node), out_step = step * exp2(dropped);
    oc_code_format wide = {(int)(bits + fmax(dropped, 0)) + 2, true};
    oc_code_format format = {(int)bits, oc_node_int(node, "signed", 1) != 0,
                             oc_node_int(node, "narrow", 0) != 0};
    oc_value *sums = emit_fixed(rewriter, in_steps(rewriter, node, step), step, wide, "ROUND");
    oc_value *fixed =
        emit_fixed(rewriter, sums, out_step, format, rounding_of(rewriter, node, "FLOOR"));
    oc_value *centered = apply(rewriter, "Sub", fixed, oc_node_input(node, OC_QUANT_ZERO), step);
    return oc_replace_result(
        rewriter, node,
        apply(rewriter, "Mul", centered, oc_node_input(node, OUT_SCALE), 1 / out_step));
}

/* Twice the floor, plus 1, is odd and has the sign that is wanted. Two narrow bits clamp it. */
static bool convert_bipolar(oc_rewriter *rewriter, oc_node *node) {
    oc_value *data = oc_node_input(node, OC_QUANT_DATA);
    if (!oc_node_is_in(node, OC_QONNX, "BipolarQuant") || oc_value_constant(data) ||
        !has_plain_parameters(rewriter, node) ||
        !oc_may_round(rewriter, oc_node_output(node, 0), OC_NON_FINITE))
        return false;
    oc_value *whole = emit_fixed(rewriter, data, 1, (oc_code_format){2, true}, "FLOOR");
    oc_value *odd = oc_apply_number(rewriter, "Add", oc_apply_number(rewriter, "Mul", whole, 2), 1);
    oc_value *sign = emit_fixed(rewriter, odd, 1, (oc_code_format){2, true, true}, "ROUND");
    return oc_replace_result(rewriter, node,
                             apply(rewriter, "Mul", sign, oc_node_input(node, OC_QUANT_SCALE), 1));
}

static bool is_whole_within(const oc_tensor *tensor, oc_code_range range) {
    for (int64_t i = 0; i < oc_tensor_count(tensor); i++) {
        double number = oc_tensor_real(tensor, i);
        if (number != floor(number) || number < range.lowest || number > range.highest)
            return false;
    }
    return true;
}

/* The codes less their zero point fit one signed bit more. ExtractWeightScales sees to the scale,
 * once FoldConstants has stored the new weights. */
static bool center_weights(oc_rewriter *rewriter, oc_node *node) {
    static const char levels[] =
        "(w, scale, zero, low, high) => (y) {\n"
        "    y = Mul(Sub(Round(Min(Max(Add(Div(w, scale), zero), low), high)), zero), scale)\n"
        "}";
    oc_value *scale = oc_node_input(node, OC_QUANT_SCALE);
    oc_value *zero = oc_node_input(node, OC_QUANT_ZERO);
    oc_code_format format;
    if (!oc_read_code_format(node, &format) || !oc_weight_quantizer(oc_node_output(node, 0)) ||
        oc_is_all(zero, 0) || !has_plain_parameters(rewriter, node))
        return false;
    oc_code_range range = oc_code_range_of(format);
    if (format.bits < 2 || format.bits > MOST_WEIGHT_BITS ||
        strcmp(rounding_of(rewriter, node, "ROUND"), "ROUND") != 0 ||
        !is_whole_within(oc_value_constant(zero), range))
        return oc_decline(rewriter, "it needs ROUND, 2 to %d bits, and a level as its zero point",
                          MOST_WEIGHT_BITS);
    oc_value *inputs[] = {oc_node_input(node, OC_QUANT_DATA), scale, zero,
                          oc_scalar(rewriter, "low", OC_FLOAT, range.lowest),
                          oc_scalar(rewriter, "high", OC_FLOAT, range.highest)};
    oc_value *weights = oc_emit_formula(rewriter, node, levels, OC_COUNT(inputs), inputs);
    return weights &&
           oc_replace_result(rewriter, node,
                             emit_centered(rewriter, weights, scale,
                                           (oc_code_format){format.bits + 1, true}, "ROUND"));
}

/* The weights go last: until they are folded, their new quantizers look like those of activations.
 */
static void run(oc_rewriter *rewriter) {
    oc_apply_rules(rewriter,
                   (const oc_rule[]){OC_RULE("*", convert_activation),
                                     OC_RULE("*", convert_trunc),
                                     OC_RULE("*", convert_bipolar),
                                     {0}},
                   0, NULL);
    oc_apply_rules(rewriter, (const oc_rule[]){OC_RULE("*", center_weights), {0}}, 0, NULL);
}

const oc_pass oc_convert_to_fixed_point = {
    OC_PASS_ABI,
    "ConvertToFixedPoint",
    "Leave each quantizer of activations one power of two as its scale, and none a zero point",
    .run = run,
    .declares_results = true,
};
