/* Spreads the weights of a grouped convolution over all input channels, with zeros between. */
#include "convolution.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* `elements` have the type and the shape of `source`. */
static oc_value *spread_elements(oc_rewriter *rewriter, oc_value *source, const void *elements,
                                 const oc_blocks *b) {
    size_t size = oc_dtype_size(oc_value_dtype(source));
    size_t run = (size_t)(b->outputs / b->groups) * size;
    size_t rows = (size_t)(b->taps * b->groups * b->inputs);
    char *spread = elements ? calloc(rows, (size_t)b->outputs * size) : NULL;
    for (size_t row = 0; spread && row < rows; row++) {
        size_t inputs = (size_t)b->inputs;
        size_t groups = (size_t)b->groups;
        size_t group = row / inputs % groups;
        size_t old_row = row / inputs / groups * inputs + row % inputs;
        memcpy(spread + (row * groups + group) * run,
               (const char *)elements + (old_row * groups + group) * run, run);
    }
    int64_t dims[] = {b->taps, b->groups, b->inputs, b->outputs};
    oc_value *result = oc_constant_like(rewriter, source, OC_COUNT(dims), dims, spread);
    free(spread);
    return oc_admit_zero(result);
}

static oc_value *spread_stored(oc_rewriter *rewriter, oc_value *weight, const oc_blocks *b) {
    return spread_elements(rewriter, weight, oc_tensor_data(oc_stored(weight)), b);
}

static const oc_tensor *parameter(const oc_node *quantizer, size_t input) {
    return oc_value_constant(oc_node_input(quantizer, input));
}

static bool has_regular_scale(const oc_node *quantizer) {
    const oc_tensor *scale = parameter(quantizer, OC_QUANT_SCALE);
    for (int64_t i = 0; i < oc_tensor_count(scale); i++)
        if (!isnormal(oc_tensor_real(scale, i)))
            return false;
    return true;
}

/* Whether each zero point is one of the integers that the narrowest width leaves. */
static bool zero_points_are_levels(const oc_node *quant) {
    double bits = oc_tensor_extremes(parameter(quant, OC_QUANT_BITS)).low;
    bool is_signed = oc_node_int(quant, "signed", 0);
    double narrow = oc_node_int(quant, "narrow", 0) != 0;
    double low = is_signed ? narrow - exp2(bits - 1) : 0;
    double high = is_signed ? exp2(bits - 1) - 1 : exp2(bits) - 1 - narrow;
    const oc_tensor *points = parameter(quant, OC_QUANT_ZERO);
    for (int64_t i = 0; i < oc_tensor_count(points); i++) {
        double point = oc_tensor_real(points, i);
        if (point != floor(point) || point < low || point > high)
            return false;
    }
    return !is_signed || bits > 1;
}

static bool keeps_zero(const oc_node *quantizer) {
    if (oc_is_int_quant(quantizer))
        return zero_points_are_levels(quantizer);
    if (oc_node_is_in(quantizer, OC_QONNX, "Trunc"))
        return oc_is_all(oc_node_input(quantizer, OC_QUANT_ZERO), 0);
    return oc_node_is_in(quantizer, OC_QONNX, "FloatQuant");
}

static bool is_bipolar(const oc_node *quantizer) {
    oc_code_format format;
    return oc_node_is_in(quantizer, OC_QONNX, "BipolarQuant") ||
           (oc_read_code_format(quantizer, &format) && format.is_signed && format.bits == 1 &&
            oc_is_all(oc_node_input(quantizer, OC_QUANT_ZERO), 0));
}

/* The element of `tensor` that broadcasting puts at this index of `data`. */
static double element_at(const oc_tensor *tensor, const oc_tensor *data, int64_t index) {
    int64_t offset = 0;
    int64_t stride = 1;
    for (int64_t back = 1; back <= oc_tensor_rank(tensor); back++) {
        int64_t size = oc_tensor_dims(tensor)[oc_tensor_rank(tensor) - back];
        offset += index % size * stride;
        stride *= size;
        index /= oc_tensor_dims(data)[oc_tensor_rank(data) - back];
    }
    return oc_tensor_real(tensor, offset);
}

/* A bipolar quantizer has no level for 0. A narrow one of two bits has, and leaves the results of
 * the other as they are. */
static oc_node *emit_ternary(oc_rewriter *rewriter, const oc_node *bipolar, const oc_blocks *b) {
    const oc_tensor *data = parameter(bipolar, OC_QUANT_DATA);
    float *levels = malloc((size_t)oc_tensor_count(data) * sizeof *levels);
    for (int64_t i = 0; levels && i < oc_tensor_count(data); i++) {
        float scale = (float)element_at(parameter(bipolar, OC_QUANT_SCALE), data, i);
        float weight = (float)oc_tensor_real(data, i);
        levels[i] = (oc_is_int_quant(bipolar) ? weight / scale : weight) >= 0 ? scale : -scale;
    }
    oc_value *inputs[] = {
        spread_elements(rewriter, oc_node_input(bipolar, OC_QUANT_DATA), levels, b),
        oc_node_input(bipolar, OC_QUANT_SCALE), NULL, NULL};
    free(levels);
    oc_value_set_datatype(inputs[OC_QUANT_DATA], (oc_datatype){0});
    inputs[OC_QUANT_ZERO] = oc_scalar(rewriter, "zeropt", OC_FLOAT, 0);
    inputs[OC_QUANT_BITS] = oc_scalar(rewriter, "bitwidth", OC_FLOAT, 2);
    oc_node *ternary = oc_emit_in(rewriter, OC_QONNX, "Quant", OC_COUNT(inputs), inputs, 1);
    oc_node_set_int(ternary, "narrow", 1);
    oc_node_set_string(ternary, "rounding_mode", "ROUND");
    oc_node_set_int(ternary, "signed", 1);
    return ternary;
}

/* NULL if no quantizer gives both its values and zeros. */
static oc_node *spread_quantizer(oc_rewriter *rewriter, const oc_node *quantizer,
                                 const oc_blocks *b) {
    if (!quantizer || !has_regular_scale(quantizer))
        return NULL;
    oc_value *data = oc_node_input(quantizer, OC_QUANT_DATA);
    if (is_bipolar(quantizer) && oc_value_dtype(data) == OC_FLOAT)
        return emit_ternary(rewriter, quantizer, b);
    if (!keeps_zero(quantizer))
        return NULL;
    return oc_emit_with_input(rewriter, quantizer, OC_QUANT_DATA, spread_stored(rewriter, data, b));
}

static oc_node *emit_masked(oc_rewriter *rewriter, oc_value *weight, const oc_blocks *b) {
    oc_value *row = oc_constant_filled(rewriter, "mask", oc_value_dtype(weight), 1, &b->outputs, 1);
    if (oc_rewriter_has_failed(rewriter))
        return NULL;
    oc_value *mask = spread_stored(rewriter, row, &(oc_blocks){1, b->groups, 1, b->outputs});
    return OC_EMIT(rewriter, "Mul", weight, mask);
}

oc_value *oc_spread_groups(oc_rewriter *rewriter, oc_value *weight, const oc_blocks *blocks) {
    if (oc_stored(weight))
        return spread_stored(rewriter, weight, blocks);
    oc_node *node = spread_quantizer(rewriter, oc_weight_quantizer(weight), blocks);
    if (!node)
        node = emit_masked(rewriter, weight, blocks);
    return node ? oc_admit_zero(oc_with_datatype_of(oc_result(rewriter, node), weight)) : weight;
}
