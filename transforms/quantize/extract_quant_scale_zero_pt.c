/* ExtractQuantScaleZeroPt: leaves a Quant only its rounding and its bounds.
 *
 *     Quant(x, s, z, b)   ->   (Quant(x / s + z, 1, 0, b) - z) * s
 *
 * These are the steps that Quant itself takes, in its order, so not a bit changes. */
#include "onnxclean/emit.h"

/* The parameter in the type of the data, or NULL if it is the neutral number already. */
static oc_value *to_extract(oc_rewriter *rewriter, const oc_node *quant, size_t index,
                            double neutral) {
    oc_value *parameter = oc_node_input(quant, index);
    oc_dtype dtype = oc_value_dtype(oc_node_input(quant, OC_QUANT_DATA));
    return oc_is_all(parameter, neutral) ? NULL : oc_cast_to(rewriter, parameter, dtype);
}

static oc_value *apply_if(oc_rewriter *rewriter, const char *op_type, oc_value *data,
                          oc_value *operand) {
    return operand ? OC_APPLY(rewriter, op_type, data, operand) : data;
}

static bool extract(oc_rewriter *rewriter, oc_node *quant) {
    if (!oc_is_int_quant(quant) || (oc_is_all(oc_node_input(quant, OC_QUANT_SCALE), 1) &&
                                    oc_is_all(oc_node_input(quant, OC_QUANT_ZERO), 0)))
        return false;
    oc_value *data = oc_node_input(quant, OC_QUANT_DATA);
    oc_dtype dtype = oc_value_dtype(data);
    int64_t opset = oc_graph_opset(oc_node_graph(quant), "");
    if (!oc_is_wide_float(data))
        return oc_decline(rewriter, "its data is neither float32 nor float64");
    if (opset < OC_FIRST_WITH_BROADCASTING || opset > oc_newest_opset(""))
        return oc_decline(rewriter, "it needs a known opset from 7 on");

    oc_value *scale = to_extract(rewriter, quant, OC_QUANT_SCALE, 1);
    oc_value *zero = to_extract(rewriter, quant, OC_QUANT_ZERO, 0);
    oc_value *steps = apply_if(rewriter, "Add", apply_if(rewriter, "Div", data, scale), zero);
    oc_node *unit = oc_emit_with_input(rewriter, quant, OC_QUANT_DATA, steps);
    if (scale)
        oc_node_set_input(unit, OC_QUANT_SCALE, oc_scalar(rewriter, "scale", dtype, 1));
    if (zero)
        oc_node_set_input(unit, OC_QUANT_ZERO, oc_scalar(rewriter, "zero_point", dtype, 0));
    oc_value *centered = apply_if(rewriter, "Sub", oc_result(rewriter, unit), zero);
    return oc_replace_result(rewriter, quant, apply_if(rewriter, "Mul", centered, scale));
}

const oc_pass oc_extract_quant_scale_zero_pt = {
    OC_PASS_ABI,
    "ExtractQuantScaleZeroPt",
    "Move the scale and the zero point of a Quant into Div, Add, Sub and Mul around it",
    .rules = (const oc_rule[]){{"*", extract}, {0}},
    .declares_results = true,
};
