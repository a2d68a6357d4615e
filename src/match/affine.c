#include "onnxclean/match.h"

#include <math.h>

bool oc_normalizes_by_constants(const oc_node *node) {
    bool is_constant = oc_node_output_count(node) == 1 && !oc_node_int(node, "training_mode", 0) &&
                       oc_node_int(node, "spatial", 1);
    for (size_t i = 1; i < oc_node_input_count(node); i++)
        is_constant &= oc_value_constant(oc_node_input(node, i)) != NULL;
    return is_constant;
}

oc_value *oc_affine_input(const oc_node *node) {
    static const char *const arithmetic[] = {"Add", "Sub", "Mul", "Div", NULL};
    if (oc_node_is(node, "Neg") ||
        (oc_node_is(node, "BatchNormalization") && oc_normalizes_by_constants(node)))
        return oc_node_input(node, 0);
    int constant = oc_node_is_any(node, arithmetic) ? oc_constant_operand(node) : -1;
    if (constant < 0 || (constant == 0 && oc_node_is(node, "Div")))
        return NULL;
    return oc_node_input(node, (size_t)(1 - constant));
}

static bool varies_only_along(const oc_value *operand, const oc_value *data, int64_t axis) {
    int64_t from_end = axis < 0 ? 0 : axis - oc_value_rank(data);
    for (int64_t i = -oc_value_rank(operand); i < 0; i++)
        if (i != from_end && !oc_dim_is(oc_value_dim(operand, i), 1))
            return false;
    return oc_broadcasts_into(operand, data);
}

static double channel_of(const oc_node *node, size_t input, int64_t channel) {
    const oc_tensor *tensor = oc_value_constant(oc_node_input(node, input));
    return oc_tensor_real(tensor, oc_tensor_count(tensor) == 1 ? 0 : channel);
}

void oc_read_normalization(const oc_node *node, int64_t channel, double *scale, double *shift) {
    enum { SCALE = 1, BIAS, MEAN, VARIANCE };
    double variance = channel_of(node, VARIANCE, channel) + oc_node_float(node, "epsilon", 0);
    *scale = channel_of(node, SCALE, channel) / sqrt(variance);
    *shift = channel_of(node, BIAS, channel) - channel_of(node, MEAN, channel) * *scale;
}

static void read_channel(const oc_node *node, int64_t channel, double *scale, double *shift) {
    if (oc_node_is(node, "BatchNormalization")) {
        oc_read_normalization(node, channel, scale, shift);
        return;
    }
    int constant = oc_constant_operand(node);
    double operand = constant < 0 ? 0 : channel_of(node, (size_t)constant, channel);
    bool negates = oc_node_is(node, "Neg") || (oc_node_is(node, "Sub") && constant == 0);
    *scale = oc_node_is(node, "Mul")   ? operand
             : oc_node_is(node, "Div") ? 1 / operand
             : negates                 ? -1
                                       : 1;
    if (oc_node_is(node, "Add") || oc_node_is(node, "Sub"))
        *shift = oc_node_is(node, "Sub") && constant == 1 ? -operand : operand;
}

bool oc_shift_cancels(const oc_node *node, int64_t channel, double shift) {
    enum { SCALE = 1, BIAS, MOST_CANCELLED = 512 };
    double own_scale = 1;
    double own_shift = 0;
    if (oc_node_input_count(node) > BIAS) {
        /* A normalization says how large its results are, whatever its input. */
        own_scale = channel_of(node, SCALE, channel);
        own_shift = channel_of(node, BIAS, channel);
    } else {
        read_channel(node, channel, &own_scale, &own_shift);
    }
    return fabs(shift) > MOST_CANCELLED * fmax(1, fmax(fabs(own_scale), fabs(own_shift)));
}

static bool has_channels(const oc_node *node, const oc_value *data, int64_t axis, int64_t count) {
    if (!oc_node_is(node, "BatchNormalization"))
        return oc_node_is(node, "Neg") ||
               varies_only_along(oc_node_input(node, (size_t)oc_constant_operand(node)), data,
                                 axis);
    for (size_t i = 1; i < oc_node_input_count(node); i++)
        if (oc_tensor_count(oc_value_constant(oc_node_input(node, i))) != count)
            return false;
    return axis == 1 || axis < 0;
}

bool oc_read_affine(oc_rewriter *rewriter, const oc_node *node, int64_t axis, oc_affine *affine) {
    enum { MOST_CHANNELS = 1 << 22 };
    const oc_value *data = oc_affine_input(node);
    int64_t count = 1;
    if ((axis >= 0 && !oc_dim_is_number(oc_value_dim(data, axis), &count)) || count < 1 ||
        count > MOST_CHANNELS || !has_channels(node, data, axis, count))
        return false;
    *affine = (oc_affine){count, oc_scratch(rewriter, (size_t)count, sizeof(double)),
                          oc_scratch(rewriter, (size_t)count, sizeof(double))};
    for (int64_t c = 0; c < count; c++) {
        read_channel(node, c, &affine->scale[c], &affine->shift[c]);
        if (!isfinite(affine->scale[c]) || !isfinite(affine->shift[c]))
            return false;
        affine->scales |= affine->scale[c] != 1;
        affine->shifts |= affine->shift[c] != 0;
    }
    return true;
}
