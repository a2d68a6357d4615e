/* For targets that round halves away from zero as they quantize. */
#include "../search/lowering.h"

static oc_value *ones(oc_rewriter *rewriter, int64_t count) {
    return oc_constant_filled(rewriter, "scale", OC_FLOAT, count > 1, &count, 1);
}

static oc_value *as_scalar(oc_rewriter *rewriter, oc_value *value) {
    return oc_value_rank(value) == 0 ? value : oc_reshaped(rewriter, value, 0, NULL);
}

static oc_value *laid_along(oc_rewriter *rewriter, oc_value *value, int64_t axis, int64_t rank) {
    if (!oc_has_one_element(value))
        return oc_along_axis(rewriter, value, axis, rank);
    return rank > 0 ? value : as_scalar(rewriter, value);
}

/* QuantizeLinear(x, scale, zero)   ->   QuantizeLinear(Floor(Round(Clip(x / scale))), 1, zero)
 *
 * The Clip is beyond every code, and keeps a conversion to int defined. The Floor changes nothing,
 * but shows to a profile that nothing is left to round. A computed zero point is added in front. */
static oc_value *quantize_whole_numbers(oc_rewriter *rewriter, oc_node *node) {
    enum { BEYOND_CODES = 1 << 17, MOST_CHANNELS = 1 << 20 };
    oc_value *x = oc_node_input(node, 0), *scale = oc_node_input(node, 1);
    oc_value *zero = oc_node_input(node, 2);
    oc_dtype code = oc_value_dtype(oc_node_output(node, 0));
    int64_t rank = oc_value_rank(x), channels = 1;
    int64_t axis = oc_axis_from_start(oc_node_int(node, "axis", 1), rank);
    if (oc_value_dtype(x) != OC_FLOAT || oc_value_dtype(scale) != OC_FLOAT ||
        !oc_dtype_is_integer(code) || oc_node_int(node, "block_size", 0) ||
        oc_node_int(node, "precision", 0))
        return oc_cannot_lower(rewriter, "it has blocks, or does not make integers of floats");
    if (!oc_has_one_element(scale) &&
        (axis < 0 || !oc_dim_is_number(oc_value_dim(scale, 0), &channels) || channels < 1 ||
         channels > MOST_CHANNELS))
        return oc_cannot_lower(rewriter, "its axis or the number of its scales is not known");
    if (oc_made_by(x, "Floor") && oc_is_all(scale, 1) && zero &&
        (channels > 1 || oc_value_rank(scale) == 0))
        return NULL;

    if (!oc_is_all(scale, 1))
        x = OC_APPLY(rewriter, "Div", x, laid_along(rewriter, scale, axis, rank));
    x = OC_APPLY(rewriter, "Round", oc_clipped(rewriter, x, -BEYOND_CODES, BEYOND_CODES));
    if (zero && !oc_value_constant(zero)) {
        zero = oc_cast_to(rewriter, laid_along(rewriter, zero, axis, rank), OC_FLOAT);
        x = OC_APPLY(rewriter, "Add", x, zero);
        zero = NULL;
    }
    x = OC_APPLY(rewriter, "Floor", x);
    if (!zero) {
        channels = 1;
        zero = oc_scalar(rewriter, "zero_point", code, 0);
    } else if (channels == 1) {
        zero = as_scalar(rewriter, zero);
    }
    oc_node *quantize = OC_EMIT(rewriter, "QuantizeLinear", x, ones(rewriter, channels), zero);
    if (channels > 1)
        oc_node_set_int(quantize, "axis", axis);
    return oc_result(rewriter, quantize);
}

enum { FIRST_OPSET = 11 };

const oc_decomposition oc_whole_number_forms[] = {
    {"QuantizeLinear", quantize_whole_numbers, FIRST_OPSET},
    {0},
};
