/* BatchNormToAffine: replaces a BatchNormalization by constants with its scale and its shift.
 *
 *     BatchNormalization(x, ...)                       ->   Add(Mul(x, scale), shift)
 *     Squeeze(BatchNormalization(Unsqueeze(x), ...))   ->   the same
 *
 * The results round differently. A mean so large that the shift would cancel the product is taken
 * off first, by an Add of its own. */
#include "onnxclean/emit.h"

#include <float.h>
#include <math.h>

enum { BIAS = 2, MEAN };

/* The length that all four parameters have, or 0 unless they are constant vectors. */
static int64_t count_channels(const oc_node *norm) {
    int64_t count = 0;
    for (size_t i = 1; i < oc_node_input_count(norm); i++) {
        const oc_tensor *vector = oc_value_constant(oc_node_input(norm, i));
        if (!vector || oc_tensor_rank(vector) != 1 || (i > 1 && oc_tensor_count(vector) != count))
            return 0;
        count = oc_tensor_count(vector);
    }
    return count;
}

/* Old exporters add an axis to a matrix just for the normalization. This finds its removal. */
static const oc_node *closing_squeeze(const oc_node *norm) {
    const oc_value *data = oc_node_input(norm, 0);
    const oc_node *unsqueeze = oc_made_by(data, "Unsqueeze");
    const oc_node *squeeze = oc_only_reader(oc_node_output(norm, 0));
    if (!unsqueeze || !oc_node_is(squeeze, "Squeeze") || oc_is_channels_last(norm))
        return NULL;
    const oc_value *before = oc_node_input(unsqueeze, 0);
    bool keeps_channels = oc_dim_equal(oc_value_dim(before, 0), oc_value_dim(data, 0)) &&
                          oc_dim_equal(oc_value_dim(before, 1), oc_value_dim(data, 1));
    return keeps_channels && oc_same_shape(before, oc_node_output(squeeze, 0)) ? squeeze : NULL;
}

static oc_value *negated_mean(oc_rewriter *rewriter, const oc_node *norm, int64_t channels) {
    double *numbers = oc_scratch(rewriter, (size_t)channels, sizeof *numbers);
    for (int64_t c = 0; c < channels; c++)
        numbers[c] = -oc_tensor_real(oc_value_constant(oc_node_input(norm, MEAN)), c);
    return oc_constant_reals(rewriter, "mean", oc_value_dtype(oc_node_input(norm, 0)), 1, &channels,
                             numbers);
}

static bool make_affine(oc_rewriter *rewriter, oc_node *norm) {
    if (!oc_is_layer(norm, "BatchNormalization"))
        return false;
    oc_value *data = oc_node_input(norm, 0);
    int64_t channels = count_channels(norm);
    if (!oc_normalizes_by_constants(norm) || channels == 0)
        return oc_decline(rewriter, "it is training, or has no constants for each channel");
    if (!oc_is_wide_float(data) || oc_value_rank(data) < 1)
        return oc_decline(rewriter, "its rank is not known, or its type is too narrow");
    double *scale = oc_scratch(rewriter, (size_t)channels, sizeof *scale);
    double *shift = oc_scratch(rewriter, (size_t)channels, sizeof *shift);
    bool cancels = false;
    for (int64_t c = 0; c < channels; c++) {
        oc_read_normalization(norm, c, &scale[c], &shift[c]);
        if (!(fabs(scale[c]) <= FLT_MAX && fabs(shift[c]) <= FLT_MAX))
            return oc_decline(rewriter, "its scale or its shift is not finite");
        cancels |= oc_shift_cancels(norm, c, shift[c]);
    }
    if (!oc_may_round(rewriter, oc_node_output(norm, 0), OC_LAST_BITS))
        return false;

    const oc_node *squeeze = closing_squeeze(norm);
    if (squeeze)
        data = oc_node_input(oc_value_producer(data), 0);
    oc_dtype dtype = oc_value_dtype(data);
    int64_t rank = oc_value_rank(data);
    if (cancels) {
        data = oc_apply_per_channel(rewriter, "Add", norm, rank, data,
                                    negated_mean(rewriter, norm, channels));
        oc_tensor_reals(oc_value_constant(oc_node_input(norm, BIAS)), shift);
    }
    data = oc_apply_per_channel(rewriter, "Mul", norm, rank, data,
                                oc_constant_reals(rewriter, "scale", dtype, 1, &channels, scale));
    data = oc_apply_per_channel(rewriter, "Add", norm, rank, data,
                                oc_constant_reals(rewriter, "shift", dtype, 1, &channels, shift));
    return oc_replace(rewriter, oc_node_output(squeeze ? squeeze : norm, 0), data);
}

const oc_pass oc_batch_norm_to_affine = {
    OC_PASS_ABI,
    "BatchNormToAffine",
    "Replace BatchNormalization with Mul and Add, which round differently",
    .rules = (const oc_rule[]){{"*", make_affine}, {0}},
    .declares_results = true,
};
