/* FuseAffine: moves a scale and shift per channel into the layer before it.
 *
 *     BatchNormalization(Conv(x, w, b))   ->   Conv(x, w * scale, b * scale + shift)
 *
 * Mul, Div, Add, Sub and Neg go the same way. FuseInputAffine moves them into the layer after them.
 * The results round differently. */
#include "onnxclean/emit.h"
#include "onnxclean/window.h"

#include <math.h>
#include <stdlib.h>

enum { WEIGHT = 1, BIAS, LARGEST_COPY = 16 << 10 };

/* Element i of the weight feeds channel i / run % width + i / group_size * width. */
typedef struct {
    int64_t axis; /* of the channels in the layer's output */
    int64_t run, width, group_size;
    bool can_have_bias;
} layout;

static bool is_channels_last_conv(const oc_node *node) {
    return oc_node_is_in(node, OC_CHANNELS_LAST, "Conv") && oc_is_editable(node);
}

static bool read_layout(const oc_node *layer, const oc_tensor *weight, layout *l) {
    const int64_t *dims = oc_tensor_dims(weight);
    int64_t count = oc_tensor_count(weight);
    int64_t rank = oc_tensor_rank(weight);
    int64_t last = oc_value_rank(oc_node_output(layer, 0)) - 1;
    if (count == 0 || rank == 0)
        return false;
    if (is_channels_last_conv(layer)) {
        *l = (layout){last, count / dims[0], dims[0], count, true};
        return true;
    }
    if (oc_node_is(layer, "Conv") || oc_node_is(layer, "BatchNormalization") ||
        oc_node_is(layer, "InstanceNormalization")) {
        *l = (layout){1, count / dims[0], dims[0], count, true};
        return oc_node_int(layer, "spatial", 1) && !oc_node_int(layer, "training_mode", 0);
    }
    if (oc_node_is(layer, "ConvTranspose") && rank > 2) {
        int64_t groups = oc_node_int(layer, "group", 1);
        *l = (layout){1, count / dims[0] / dims[1], dims[1], groups > 0 ? count / groups : 0, true};
        return groups > 0 && dims[0] % groups == 0;
    }
    if (oc_node_is(layer, "Gemm") && rank == 2) {
        bool is_transposed = oc_node_int(layer, "transB", 0);
        *l = (layout){last, is_transposed ? dims[1] : 1, dims[!is_transposed], count, true};
        return oc_node_opset(layer) >= 7 && oc_node_float(layer, "beta", 1) == 1;
    }
    bool is_layer_norm = oc_node_is(layer, "LayerNormalization");
    *l = (layout){last, 1, dims[rank - 1], count, is_layer_norm};
    return oc_node_is(layer, "MatMul") ? rank >= 2
                                       : is_layer_norm || oc_node_is(layer, "RMSNormalization");
}

static double highest_of(oc_dtype dtype) {
    return dtype == OC_FLOAT16 ? 65504 : 3e38;
}

static int64_t channel_at(const layout *l, int64_t index) {
    return index / l->run % l->width + index / l->group_size * l->width;
}

typedef struct {
    const layout *layout;
    const double *scale;
    double highest;
} scaling;

static bool scale_block(const void *context, int64_t first, int64_t count, double *weights) {
    const scaling s = *(const scaling *)context;
    for (int64_t i = 0; i < count;) {
        double factor = s.scale[channel_at(s.layout, first + i)];
        int64_t run_end = i + s.layout->run - (first + i) % s.layout->run;
        for (int64_t end = run_end < count ? run_end : count; i < end; i++)
            weights[i] *= factor;
    }
    for (int64_t i = 0; i < count; i++)
        if (!(fabs(weights[i]) <= s.highest))
            return false;
    return true;
}

/* NULL if a weight would overflow. To decline for want of memory too would make the result depend
 * on the machine, so that ends the pass. */
static oc_tensor *new_scaled(oc_rewriter *rewriter, const oc_tensor *weight, const layout *l,
                             const double *scale) {
    oc_error error;
    oc_tensor *scaled = oc_tensor_new_edited(
        weight, scale_block, &(scaling){l, scale, highest_of(oc_tensor_dtype(weight))}, &error);
    if (!scaled && error.status == OC_ERROR_LIMIT)
        oc_rewriter_fail(rewriter, error.status, "%s", error.message);
    return scaled;
}

/* A bias must be one number or one for each channel, along the last of its axes. */
static bool has_plain_bias(const oc_node *layer, int64_t channels) {
    const oc_value *bias = oc_node_input(layer, BIAS);
    const oc_tensor *tensor = bias ? oc_value_constant(bias) : NULL;
    return !bias ||
           (tensor &&
            (oc_tensor_count(tensor) == 1 ||
             (oc_tensor_count(tensor) == channels && oc_dim_is(oc_value_dim(bias, -1), channels))));
}

/* Makes the shift the whole new bias. False if that overflows, if it would cancel the sum, or if it
 * cancels the old bias: adding and removing a large number is a way to round. */
static bool absorb_bias(const oc_node *layer, const oc_node *node, const oc_affine *affine) {
    enum { MOST_CANCELLED = 1000 };
    const oc_value *bias = oc_node_input(layer, BIAS);
    const oc_tensor *old = bias ? oc_value_constant(bias) : NULL;
    for (int64_t c = 0; c < affine->channels; c++) {
        double carried = old ? affine->scale[c] * oc_tensor_real(old, c % oc_tensor_count(old)) : 0;
        affine->shift[c] += carried;
        double size = fabs(affine->shift[c]);
        if (size > highest_of(oc_value_dtype(oc_node_input(layer, WEIGHT))) ||
            fabs(carried) > MOST_CANCELLED * fmax(1, size) || oc_shift_cancels(node, c, size))
            return false;
    }
    return true;
}

/* Rounding 16-bit weights a second time would show. A scale of ones has not been rounded yet. */
static bool can_round_again(const oc_value *weight, const oc_affine *affine) {
    oc_dtype dtype = oc_value_dtype(weight);
    return dtype == OC_FLOAT || dtype == OC_DOUBLE ||
           (dtype == OC_FLOAT16 && (!affine->scales || oc_is_all(weight, 1)));
}

/* A shift alone is left to FuseGemm, so that a pipeline can do without Gemm. */
static bool can_become_gemm(const oc_node *layer, const oc_affine *affine) {
    return oc_node_is(layer, "MatMul") && affine->scales &&
           oc_node_opset(layer) >= OC_FIRST_WITH_BROADCASTING &&
           oc_value_rank(oc_node_input(layer, 0)) == 2 &&
           oc_value_rank(oc_node_input(layer, WEIGHT)) == 2;
}

static bool fuse(oc_rewriter *rewriter, oc_node *node) {
    const oc_value *data = oc_affine_input(node);
    const oc_node *layer = oc_only_reader(data) ? oc_value_producer(data) : NULL;
    if (!(oc_is_open(layer) || is_channels_last_conv(layer)) || oc_node_output_count(layer) != 1 ||
        !oc_node_input(layer, WEIGHT))
        return false;
    const oc_value *weight = oc_node_input(layer, WEIGHT);
    const oc_tensor *tensor = oc_weight_quantizer(weight) ? NULL : oc_value_constant(weight);
    layout l;
    oc_affine affine;
    if (!tensor || !read_layout(layer, tensor, &l) ||
        !oc_read_affine(rewriter, node, l.axis, &affine) ||
        affine.channels != oc_tensor_count(tensor) / l.group_size * l.width ||
        (affine.shifts && !l.can_have_bias && !can_become_gemm(layer, &affine)) ||
        !has_plain_bias(layer, affine.channels))
        return false;
    /* The bias of a normalization has to have the shape of its scale. */
    if (oc_node_is(layer, "LayerNormalization") && oc_tensor_rank(tensor) != 1)
        return false;
    if (!can_round_again(weight, &affine) || oc_value_is_annotated(weight))
        return oc_decline(rewriter, "the weight is too narrow to be rounded again, or annotated");
    if (affine.scales && oc_value_use_count(weight) > 1 && oc_tensor_bytes(tensor) > LARGEST_COPY)
        return oc_decline(rewriter, "the weight is shared, and too large to copy");
    if (!absorb_bias(layer, node, &affine))
        return oc_decline(rewriter, "one bias would not do the work of the two");
    /* The sign of a sum that is 0 is the runtime's choice, unless an Add of 0 has settled it. */
    bool only_adds_zero = !affine.scales && !affine.shifts;
    if (!oc_may_round(rewriter, oc_node_output(node, 0),
                      only_adds_zero ? OC_SIGN_OF_ZERO : OC_LAST_BITS))
        return false;
    oc_tensor *scaled = affine.scales ? new_scaled(rewriter, tensor, &l, affine.scale) : NULL;
    if (affine.scales && !scaled)
        return oc_decline(rewriter, "the scaled weight does not fit its type");

    oc_node *fused = affine.shifts && !l.can_have_bias
                         ? oc_emit(rewriter, "Gemm", 2, oc_inputs_of(rewriter, layer), 1)
                         : oc_emit_copy(rewriter, layer);
    if (scaled)
        oc_node_set_input(fused, WEIGHT, oc_constant(rewriter, "weight", scaled));
    oc_tensor_release(scaled);
    if (affine.shifts || oc_node_input(layer, BIAS))
        oc_node_set_input(fused, BIAS,
                          oc_constant_reals(rewriter, "bias", oc_tensor_dtype(tensor), 1,
                                            &affine.channels, affine.shift));
    return oc_replace_node(rewriter, node, fused);
}

const oc_pass oc_fuse_affine = {
    OC_PASS_ABI,
    "FuseAffine",
    "Move BatchNormalization, and arithmetic per channel, into the weights of the layer before",
    .rules = (const oc_rule[]){{"*", fuse}, {0}},
};

/* The same for the channels of the layer's input. Padding would not be shifted. */
static bool read_input_layout(const oc_node *layer, const oc_tensor *weight, layout *l) {
    const int64_t *dims = oc_tensor_dims(weight);
    int64_t count = oc_tensor_count(weight);
    if (oc_node_is(layer, "Conv")) {
        int64_t groups = oc_node_int(layer, "group", 1);
        if (groups < 1 || dims[0] % groups != 0)
            return false;
        *l = (layout){1, count / dims[0] / dims[1], dims[1], count / groups, !oc_may_pad(layer)};
        return true;
    }
    bool is_transposed = oc_node_int(layer, "transB", 0);
    *l = (layout){oc_value_rank(oc_node_input(layer, 0)) - 1, is_transposed ? 1 : dims[1],
                  dims[is_transposed], count,
                  oc_node_is(layer, "Gemm") && oc_node_float(layer, "alpha", 1) == 1};
    return oc_tensor_rank(weight) == 2 && l->axis >= 0 && !oc_node_int(layer, "transA", 0);
}

/* The 0.5 of a spelled-out Gelu and the scale of a spelled-out normalization follow a product of
 * computed values. Runtimes, and later opsets, fuse those formulas only if they are whole. */
static bool ends_a_formula(const oc_node *node) {
    enum { LONGEST_TAIL = 4 };
    for (int i = 0; i < LONGEST_TAIL && node && oc_affine_input(node); i++)
        node = oc_value_producer(oc_affine_input(node));
    return oc_node_is(node, "Mul") || oc_node_is(node, "Div");
}

/* The layer's bias, with what the weights make of the shift. NULL if the terms of that are large,
 * since they would then cancel those of the data, as the shift did more exactly. */
static double *shifted_bias(oc_rewriter *rewriter, const oc_node *layer, const layout *in,
                            const layout *out, const double *shift) {
    enum { MOST_CANCELLED = 64 };
    const oc_tensor *weight = oc_value_constant(oc_node_input(layer, WEIGHT));
    const oc_value *old = oc_node_input(layer, BIAS);
    double *bias = oc_scratch(rewriter, (size_t)out->width, sizeof *bias);
    double *sizes = oc_scratch(rewriter, (size_t)out->width, sizeof *sizes);
    for (int64_t i = 0; i < oc_tensor_count(weight); i++) {
        double term = oc_tensor_real(weight, i) * shift[channel_at(in, i)];
        bias[channel_at(out, i)] += term;
        sizes[channel_at(out, i)] += fabs(term);
    }
    for (int64_t c = 0; c < out->width; c++) {
        if (!(sizes[c] <= MOST_CANCELLED))
            return NULL;
        if (old)
            bias[c] +=
                oc_tensor_real(oc_value_constant(old), c % oc_tensor_count(oc_value_constant(old)));
    }
    return bias;
}

/* A factor far from 1 may be what keeps the data from overflowing, or the weights from vanishing.
 */
static bool is_moderate(const oc_affine *affine) {
    for (int64_t c = 0; c < affine->channels; c++)
        if (fabs(affine->scale[c]) < 1e-6 || fabs(affine->scale[c]) > 1e6)
            return false;
    return true;
}

static bool fuse_input(oc_rewriter *rewriter, oc_node *layer) {
    const oc_value *data = oc_node_input(layer, 0), *weight = oc_node_input(layer, WEIGHT);
    const oc_node *node = oc_only_reader(data) ? oc_value_producer(data) : NULL;
    const oc_tensor *tensor = oc_value_constant(weight);
    layout in, out;
    oc_affine affine;
    if (!oc_is_open(node) || !oc_affine_input(node) || !tensor || oc_tensor_rank(tensor) < 2 ||
        oc_weight_quantizer(weight) || !read_layout(layer, tensor, &out) ||
        !read_input_layout(layer, tensor, &in) ||
        !oc_read_affine(rewriter, node, in.axis, &affine) ||
        affine.channels != oc_tensor_count(tensor) / in.group_size * in.width)
        return false;
    if (affine.shifts && (!in.can_have_bias || !has_plain_bias(layer, out.width)))
        return oc_decline(rewriter, "it pads its input, or has no bias to take the shift");
    if (!oc_is_wide_float(weight) || oc_value_is_annotated(weight) || oc_value_is_annotated(data))
        return oc_decline(rewriter, "the weight is too narrow to be rounded again, or annotated");
    if (affine.scales && oc_value_use_count(weight) > 1 && oc_tensor_bytes(tensor) > LARGEST_COPY)
        return oc_decline(rewriter, "the weight is shared, and too large to copy");
    if (ends_a_formula(node))
        return oc_decline(rewriter, "the arithmetic before it may be the end of a formula");
    const double *bias =
        affine.shifts ? shifted_bias(rewriter, layer, &in, &out, affine.shift) : NULL;
    if (!is_moderate(&affine) || (affine.shifts && !bias))
        return oc_decline(rewriter, "the scale or the shift is too large or too small to move");
    if (!oc_may_round(rewriter, oc_node_output(layer, 0), OC_LAST_BITS))
        return false;
    oc_tensor *scaled = affine.scales ? new_scaled(rewriter, tensor, &in, affine.scale) : NULL;
    if (affine.scales && !scaled)
        return oc_decline(rewriter, "the scaled weight does not fit its type");

    oc_node *fused = oc_emit_with_input(rewriter, layer, 0, oc_affine_input(node));
    if (scaled)
        oc_node_set_input(fused, WEIGHT, oc_constant(rewriter, "weight", scaled));
    oc_tensor_release(scaled);
    if (bias)
        oc_node_set_input(
            fused, BIAS,
            oc_constant_reals(rewriter, "bias", oc_tensor_dtype(tensor), 1, &out.width, bias));
    return oc_replace_node(rewriter, layer, fused);
}

const oc_pass oc_fuse_input_affine = {
    OC_PASS_ABI,
    "FuseInputAffine",
    "Move BatchNormalization, and arithmetic per channel, into the weights of the layer after",
    .rules =
        (const oc_rule[]){{"Conv", fuse_input}, {"Gemm", fuse_input}, {"MatMul", fuse_input}, {0}},
};
