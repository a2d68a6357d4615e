/* ExtractWeightScales: leaves a layer fixed-point weights, and scales its result instead.
 *
 *     Conv(x, Quant(w, s, 0, b))   ->   Mul(Conv(x, Quant(w / s * p, p, 0, b)), s / p)
 *
 * The division is the one that Quant makes, so each weight keeps its level. p is the largest power
 * of two up to the largest scale: a fixed-point type holds it for free, and sums keep their size.
 */
#include "onnxclean/emit.h"

#include <math.h>
#include <stdlib.h>

enum { WEIGHT = 1, BIAS };

static bool is_one_power_of_two(const oc_value *scale) {
    double number = 0;
    int exponent = 0;
    return oc_is_uniform(scale, &number) && frexp(number, &exponent) == 0.5;
}

static bool varies_only_along(const oc_value *scale, const oc_value *weight, int64_t axis) {
    int64_t count = oc_tensor_count(oc_value_constant(scale));
    oc_dim length = oc_value_dim(scale, axis - oc_value_rank(weight));
    return count == 1 || oc_dim_is(length, count);
}

static oc_value *rescaled(oc_rewriter *rewriter, oc_value *weight, const oc_tensor *scales,
                          int64_t axis, float step) {
    const oc_tensor *stored = oc_stored(weight);
    int64_t count = oc_tensor_count(stored);
    int64_t run = axis == 0 ? count / oc_tensor_dims(stored)[0] : 1;
    const float *old = oc_tensor_data(stored);
    float *numbers = old ? malloc((size_t)count * sizeof *numbers) : NULL;
    for (int64_t i = 0; numbers && i < count; i++)
        numbers[i] =
            old[i] / (float)oc_tensor_real(scales, i / run % oc_tensor_count(scales)) * step;
    oc_value *result =
        oc_constant_like(rewriter, weight, oc_tensor_rank(stored), oc_tensor_dims(stored), numbers);
    free(numbers);
    return result;
}

static oc_value *requantized(oc_rewriter *rewriter, const oc_node *quantizer, oc_value *weight,
                             double step) {
    oc_value *scale = oc_scalar(rewriter, "scale", OC_FLOAT, step);
    oc_node *copy = oc_emit_with_input(rewriter, quantizer, OC_QUANT_DATA, weight);
    oc_node_set_input(copy, OC_QUANT_SCALE, scale);
    return oc_result(rewriter, copy);
}

/* The scales over `step`, along the first of `rank` axes. */
static oc_value *factors_of(oc_rewriter *rewriter, const oc_tensor *scales, double step,
                            int64_t rank) {
    int64_t count = oc_tensor_count(scales);
    int64_t *dims = oc_repeated_int(rewriter, rank, 1);
    dims[0] = count;
    double *factors = oc_scratch(rewriter, (size_t)count, sizeof *factors);
    for (int64_t i = 0; i < count; i++)
        factors[i] = oc_tensor_real(scales, i) / step;
    return oc_constant_reals(rewriter, "factor", OC_FLOAT, rank, dims, factors);
}

/* BipolarQuant takes the sign of the weight as it is, and gives -1 and +1. */
static bool scale_result(oc_rewriter *rewriter, const oc_node *layer, const oc_node *quantizer,
                         int64_t axis) {
    oc_value *weight = oc_node_input(quantizer, OC_QUANT_DATA);
    const oc_tensor *scales = oc_value_constant(oc_node_input(quantizer, OC_QUANT_SCALE));
    int64_t factor_rank = axis == 0 ? oc_value_rank(weight) - 1 : 1;
    double step = oc_is_int_quant(quantizer) ? ldexp(1, ilogb(oc_tensor_extremes(scales).high)) : 1;
    if (oc_is_int_quant(quantizer))
        weight = rescaled(rewriter, weight, scales, axis, (float)step);
    oc_value *quantized = requantized(rewriter, quantizer, weight, step);
    oc_value *factors = factors_of(rewriter, scales, step, factor_rank);
    oc_node *unscaled = oc_emit_with_input(rewriter, layer, WEIGHT, quantized);
    return oc_replace_result(rewriter, layer,
                             OC_APPLY(rewriter, "Mul", oc_result(rewriter, unscaled), factors));
}

static bool has_plain_numbers(const oc_node *quantizer) {
    const oc_value *weight = oc_node_input(quantizer, OC_QUANT_DATA);
    return oc_value_dtype(weight) == OC_FLOAT && oc_tensor_count(oc_stored(weight)) > 0 &&
           !oc_value_is_annotated(weight) &&
           oc_is_plain_scale(oc_node_input(quantizer, OC_QUANT_SCALE));
}

static bool extract(oc_rewriter *rewriter, oc_node *layer) {
    const oc_value *weight = oc_node_input(layer, WEIGHT);
    const oc_node *quantizer = oc_weight_quantizer(weight);
    if (!quantizer || oc_value_rank(weight) < 2 ||
        !(oc_is_int_quant(quantizer) || oc_node_is_in(quantizer, OC_QONNX, "BipolarQuant")))
        return false;
    const oc_value *scale = oc_node_input(quantizer, OC_QUANT_SCALE);
    if (is_one_power_of_two(scale))
        return false;
    if (!has_plain_numbers(quantizer) || oc_node_opset(layer) < OC_FIRST_WITH_BROADCASTING)
        return oc_decline(rewriter, "it needs plain float32 weights, positive scales and opset 7");
    if (oc_is_int_quant(quantizer) && !oc_is_all(oc_node_input(quantizer, OC_QUANT_ZERO), 0))
        return oc_decline(rewriter, "its zero point is not 0");
    if (oc_node_input(layer, BIAS))
        return oc_decline(rewriter, "it has a bias; run ExtractBiasFromConv first");
    int64_t axis = oc_node_is(layer, "Conv") ? 0 : oc_value_rank(weight) - 1;
    if (!varies_only_along(scale, weight, axis))
        return oc_decline(rewriter, "its scale varies within a sum");
    return oc_may_round(rewriter, oc_node_output(layer, 0), OC_LAST_BITS) &&
           scale_result(rewriter, layer, quantizer, axis);
}

const oc_pass oc_extract_weight_scales = {
    OC_PASS_ABI,
    "ExtractWeightScales",
    "Move the scale of quantized weights behind their Conv or MatMul",
    .rules = (const oc_rule[]){{"Conv", extract}, {"MatMul", extract}, {0}},
    .declares_results = true,
};
