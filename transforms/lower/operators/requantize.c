/* For targets that round halves away from zero as they quantize, or do not saturate. */
#include "lowering.h"

#include <float.h>

static oc_value *ones(oc_rewriter *rewriter, int64_t count) {
    return oc_constant_filled(rewriter, "scale", OC_FLOAT, count > 1, &count, 1);
}

static oc_value *as_scalar(oc_rewriter *rewriter, oc_value *value) {
    return oc_value_rank(value) == 0 ? value : oc_reshaped(rewriter, value, 0, NULL);
}

/* QuantizeLinear(x, scale, zero)   ->   QuantizeLinear(Floor(Round(Clip(x / scale))), 1, zero)
 *
 * The Clip is beyond every code, and keeps a conversion to int defined. The Floor changes nothing,
 * but shows to a profile that nothing is left to round. */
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
        x = OC_APPLY(rewriter, "Div", x,
                     channels > 1 ? oc_along_axis(rewriter, scale, axis, rank)
                                  : as_scalar(rewriter, scale));
    x = OC_APPLY(rewriter, "Round", oc_clipped(rewriter, x, -BEYOND_CODES, BEYOND_CODES));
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

enum { X, X_SCALE, X_ZERO, W, W_SCALE, W_ZERO, Y_SCALE, Y_ZERO, BIAS };

/* Whether a float holds every sum of products of two 8-bit differences. */
static bool sums_fit_float(const oc_value *weights) {
    int64_t rank = oc_value_rank(weights);
    return rank > 1 &&
           oc_dim_at_most(oc_dim_product(oc_type_dims(oc_value_type(weights)) + 1, rank - 1),
                          oc_dim_of((1 << FLT_MANT_DIG) / (UINT8_MAX * UINT8_MAX)));
}

static oc_value *less_zero_point(oc_rewriter *rewriter, const oc_node *node, size_t input) {
    oc_value *zero = as_scalar(rewriter, oc_node_input(node, input + X_ZERO));
    return OC_APPLY(rewriter, "DequantizeLinear", oc_node_input(node, input), ones(rewriter, 1),
                    zero);
}

/* ConvInteger often comes without groups, so a depthwise layer is better off in floats. */
static oc_value *convolved(oc_rewriter *rewriter, const oc_node *node) {
    oc_value *w = oc_node_input(node, W), *bias = oc_node_input(node, BIAS);
    oc_node *conv = NULL;
    if (sums_fit_float(w)) {
        oc_value *x = less_zero_point(rewriter, node, X);
        conv = OC_EMIT(rewriter, "Conv", x, less_zero_point(rewriter, node, W));
    } else {
        conv = OC_EMIT(rewriter, "ConvInteger", oc_node_input(node, X), w,
                       oc_node_input(node, X_ZERO), oc_node_input(node, W_ZERO));
    }
    oc_copy_attrs(conv, node);
    oc_value *sums = oc_result(rewriter, conv);
    if (!bias)
        return sums;
    sums = oc_cast_to(rewriter, sums, OC_INT32);
    return OC_APPLY(rewriter, "Add", sums, oc_along_axis(rewriter, bias, 1, oc_value_rank(w)));
}

static oc_value *multiplied(oc_rewriter *rewriter, const oc_node *node) {
    oc_value *x_zero = oc_reshaped(rewriter, oc_node_input(node, X_ZERO), 1, (int64_t[]){1});
    oc_value *w_zero = oc_reshaped(rewriter, oc_node_input(node, W_ZERO), 1, (int64_t[]){1});
    return OC_APPLY(rewriter, "MatMulInteger", oc_node_input(node, X), oc_node_input(node, W),
                    x_zero, w_zero);
}

/* QLinearConv and QLinearMatMul: the sums of integers, then a QuantizeLinear, which saturates. */
static oc_value *requantize_apart(oc_rewriter *rewriter, oc_node *node) {
    for (size_t i = X; i < BIAS; i++) {
        const oc_value *input = oc_node_input(node, i);
        bool is_scale = i == X_SCALE || i == W_SCALE || i == Y_SCALE;
        bool has_type = is_scale ? oc_value_dtype(input) == OC_FLOAT
                                 : oc_dtype_is_integer(oc_value_dtype(input));
        if (!has_type || (i == X || i == W ? oc_value_rank(input) < 1 : !oc_has_one_element(input)))
            return oc_cannot_lower(rewriter, "it needs integers with one float scale each");
    }
    oc_value *sums =
        oc_node_is(node, "QLinearConv") ? convolved(rewriter, node) : multiplied(rewriter, node);
    sums = oc_cast_to(rewriter, sums, OC_FLOAT);
    oc_value *step =
        OC_APPLY(rewriter, "Mul", oc_node_input(node, X_SCALE), oc_node_input(node, W_SCALE));
    oc_value *factor = OC_APPLY(rewriter, "Div", step, oc_node_input(node, Y_SCALE));
    oc_value *scaled = OC_APPLY(rewriter, "Mul", sums, as_scalar(rewriter, factor));
    oc_value *zero = as_scalar(rewriter, oc_node_input(node, Y_ZERO));
    return OC_APPLY(rewriter, "QuantizeLinear", scaled, ones(rewriter, 1), zero);
}

enum { FIRST_OPSET = 11 };

const oc_decomposition oc_requantize_lowerings[] = {
    {"QLinearConv", requantize_apart, FIRST_OPSET},
    {"QLinearMatMul", requantize_apart, FIRST_OPSET},
    {0},
};

const oc_decomposition oc_requantize_forms[] = {
    {"QuantizeLinear", quantize_whole_numbers, FIRST_OPSET},
    {0},
};
