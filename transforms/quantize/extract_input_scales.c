/* ExtractInputScales: has a layer read fixed-point data as it is, and scales its result instead.
 * Its multipliers then need only the few bits of the quantizer.
 *
 *     Conv(MaxPool(Quant(x) * r), w)   ->   Conv(MaxPool(Quant(x)), w) * r */
#include "onnxclean/emit.h"

#include <math.h>

static bool is_unbiased_layer(const oc_node *node) {
    return (oc_is_layer(node, "Conv") || oc_node_is(node, "MatMul")) && !oc_node_input(node, 2) &&
           oc_weight_quantizer(oc_node_input(node, 1));
}

static bool only_picks(const oc_node *node) {
    static const char *const movers[] = {"Flatten", "Reshape", "Transpose", NULL};
    return oc_node_is_any(node, movers) ||
           (oc_is_layer(node, "MaxPool") && oc_node_output_count(node) == 1);
}

static bool extract(oc_rewriter *rewriter, oc_node *node) {
    bool sums = is_unbiased_layer(node);
    const oc_node *product =
        sums || only_picks(node) ? oc_made_by(oc_node_input(node, 0), "Mul") : NULL;
    if (!product || oc_constant_operand(product) != 1)
        return false;
    oc_value *data = oc_node_input(product, 0);
    const oc_value *operand = oc_node_input(product, 1);
    double factor = 0;
    if (!oc_is_fixed_point(data) || !oc_is_uniform(operand, &factor) || !isnormal(factor) ||
        factor < 0 || !oc_broadcasts_into(operand, data) ||
        !oc_may_round(rewriter, oc_node_output(node, 0), sums ? OC_LAST_BITS : 0))
        return false;
    oc_value *unscaled = oc_result(rewriter, oc_emit_with_input(rewriter, node, 0, data));
    return oc_replace_result(rewriter, node, oc_apply_number(rewriter, "Mul", unscaled, factor));
}

const oc_pass oc_extract_input_scales = {
    OC_PASS_ABI,
    "ExtractInputScales",
    "Move the scale of fixed-point data behind the Conv or MatMul that reads it",
    .rules = (const oc_rule[]){{"*", extract}, {0}},
    .declares_results = true,
};
