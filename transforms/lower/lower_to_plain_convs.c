/* LowerToPlainConvs: writes linear layers as the Conv that every importer has: without dilations,
 * and either depthwise or of one group. Weights keep their quantizer.
 *
 *     MatMul(x as [N, T, C], w)   ->   Transpose(Conv(Transpose(x), w as [M, C, 1]))
 *     Conv <group, dilations>     ->   Conv, with zeros among its weights */
#include "onnxclean/emit.h"
#include "onnxclean/window.h"

enum { WEIGHT = 1, MOST_RANK = 4, MOST_WEIGHTS = 1 << 24 };

static bool is_image(const oc_value *value) {
    int64_t rank = oc_value_rank(value);
    return rank >= 3 && rank <= MOST_RANK && oc_value_dtype(value) == OC_FLOAT;
}

/* Runtimes refuse a Conv over an empty image. */
static bool has_pixels(const oc_value *value) {
    for (int64_t axis = 1; axis < oc_value_rank(value); axis++)
        if (oc_axis_size(value, axis) < 1)
            return false;
    return is_image(value);
}

static bool lower_matmul(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = oc_node_input(node, 0), *weight = oc_node_input(node, WEIGHT);
    if (!has_pixels(x) || !oc_is_weight(weight) || oc_value_rank(weight) != 2 ||
        oc_axis_size(weight, 1) < 1 ||
        !oc_may_round(rewriter, oc_node_output(node, 0), OC_LAST_BITS))
        return false;
    int64_t rank = oc_value_rank(x);
    int64_t dims[] = {oc_axis_size(weight, 1), oc_axis_size(weight, 0), 1, 1};
    int64_t to_front[] = {0, rank - 1, 1, 2}, to_back[] = {0, 2, rank == 3 ? 1 : 3, 1};
    oc_value *image = oc_emit_transpose(rewriter, x, rank, to_front);
    oc_value *kernel =
        oc_reshaped(rewriter, oc_transposed(rewriter, weight, 2, (int64_t[]){1, 0}), rank, dims);
    oc_value *sums = OC_APPLY(rewriter, "Conv", image, kernel);
    return oc_replace_result(rewriter, node, oc_emit_transpose(rewriter, sums, rank, to_back));
}

/* NULL after declining. */
static float *new_zeros(oc_rewriter *rewriter, const int64_t *dims) {
    double count = 1;
    for (size_t axis = 0; axis < MOST_RANK; axis++)
        count *= (double)dims[axis];
    if (count < 1 || count > MOST_WEIGHTS) {
        oc_decline(rewriter, "it would take no weights, or more than %d", MOST_WEIGHTS);
        return NULL;
    }
    return oc_scratch(rewriter, (size_t)count, sizeof(float));
}

/* Whether it gives 0 for 0, and treats all the weights of an output channel alike. */
static bool admits_zeros(const oc_node *quantizer, int64_t rank) {
    oc_code_format format;
    if (!oc_read_code_format(quantizer, &format) || format.bits < 2 ||
        !oc_is_all(oc_node_input(quantizer, OC_QUANT_ZERO), 0))
        return false;
    OC_FOR_INPUTS(parameter, quantizer)
        for (int64_t axis = -1; axis > -rank && axis >= -oc_value_rank(parameter); axis--)
            if (parameter != oc_node_input(quantizer, OC_QUANT_DATA) &&
                !oc_dim_is(oc_value_dim(parameter, axis), 1))
                return false;
    return true;
}

/* Copies each weight to its place in a kernel of these sizes, which has `merged` times as many
 * input channels. */
static void spread(const oc_node *conv, const oc_tensor *weights, int64_t merged,
                   const int64_t *dims, float *to) {
    const int64_t *old = oc_tensor_dims(weights);
    int64_t width = oc_tensor_rank(weights) == MOST_RANK ? old[3] : 1;
    int64_t down = oc_list_item(conv, "dilations", 0, 1);
    int64_t across = oc_list_item(conv, "dilations", 1, 1);
    for (int64_t i = 0; i < oc_tensor_count(weights); i++) {
        int64_t column = i % width, row = i / width % old[2], filter = i / width / old[2];
        int64_t output = filter / old[1];
        int64_t input = output / (old[0] / merged) * old[1] + filter % old[1];
        to[((output * dims[1] + input) * dims[2] + row * down) * dims[3] + column * across] =
            (float)oc_tensor_real(weights, i);
    }
}

/* Each of several filters for one channel gets a copy of it, and the Conv is then depthwise. */
static bool repeat_channels(oc_rewriter *rewriter, oc_node *node) {
    enum { MOST_COPIES = 64 };
    oc_value *x = oc_node_input(node, 0);
    int64_t groups = oc_node_int(node, "group", 1), rank = oc_value_rank(x);
    int64_t filters = oc_axis_size(oc_node_input(node, WEIGHT), 0);
    if (!has_pixels(x) || groups < 2 || oc_axis_size(x, 1) != groups || filters <= groups ||
        filters % groups != 0 || filters / groups > MOST_COPIES)
        return false;
    int64_t dims[] = {0, filters, oc_axis_size(x, 2), rank == MOST_RANK ? oc_axis_size(x, 3) : 1};
    oc_value *rows = oc_emit_reshape(rewriter, x, 3, (int64_t[]){0, groups, dims[2] * dims[3]});
    oc_value *copies = rows;
    for (int64_t count = groups; count < filters; count += groups)
        copies = oc_concatenated(rewriter, 2, 2, (oc_value *[]){copies, rows});
    oc_node *conv =
        oc_emit_with_input(rewriter, node, 0, oc_emit_reshape(rewriter, copies, rank, dims));
    oc_node_set_int(conv, "group", filters);
    return oc_replace_node(rewriter, node, conv);
}

static bool is_quantized(const oc_value *data) {
    const oc_value *unscaled = oc_read_first_factor(oc_value_producer(data), &(double){0});
    return oc_is_fixed_point(unscaled ? unscaled : data);
}

static bool lower_conv(oc_rewriter *rewriter, oc_node *node) {
    oc_value *weight = oc_node_input(node, WEIGHT);
    int64_t rank = oc_value_rank(weight), groups = oc_node_int(node, "group", 1);
    bool is_depthwise = oc_axis_size(weight, 0) == groups && oc_axis_size(weight, 1) == 1;
    int64_t merged = is_depthwise ? 1 : groups;
    if (!is_image(weight) || (merged == 1 && oc_list_has_only(node, "dilations", 1)))
        return false;
    if (merged > 1 && !is_quantized(oc_node_input(node, 0)))
        return oc_decline(rewriter, "its data is not quantized, and an infinity in one group would "
                                    "reach the others");
    const oc_node *quantizer = oc_weight_quantizer(weight);
    oc_value *stored = quantizer ? oc_node_input(quantizer, OC_QUANT_DATA) : weight;
    if (!oc_stored(stored) || (quantizer && !admits_zeros(quantizer, rank)))
        return oc_decline(rewriter,
                          "its weights are not stored, or their quantizer gives no zeros");
    if (merged < 1 || oc_axis_size(weight, 0) % merged != 0 || !oc_has_explicit_pads(node))
        return oc_decline(rewriter, "its groups are uneven, or its pads are not explicit");
    int64_t dims[] = {oc_axis_size(weight, 0), oc_axis_size(weight, 1) * merged, 1, 1};
    for (int64_t axis = 2; axis < rank; axis++)
        if (!oc_dim_is_number(oc_slide_extent(oc_node_slide(node, axis - 2)), &dims[axis]))
            return false;
    float *numbers = new_zeros(rewriter, dims);
    if (!numbers || !oc_may_round(rewriter, oc_node_output(node, 0), OC_LAST_BITS | OC_NON_FINITE))
        return false;
    spread(node, oc_stored(stored), merged, dims, numbers);
    oc_value *kernel = oc_admit_zero(oc_constant_like(rewriter, stored, rank, dims, numbers));
    if (quantizer)
        kernel =
            oc_result(rewriter, oc_emit_with_input(rewriter, quantizer, OC_QUANT_DATA, kernel));
    oc_node *conv = oc_emit_with_input(rewriter, node, WEIGHT, kernel);
    oc_node_remove_attr(conv, "dilations");
    oc_node_set_int(conv, "group", groups / merged);
    oc_node_set_ints(conv, "kernel_shape", (size_t)rank - 2, dims + 2);
    return oc_replace_node(rewriter, node, conv);
}

static bool lower_padded_average(oc_rewriter *rewriter, oc_node *node) {
    return oc_node_int(node, "count_include_pad", 0) && !oc_list_has_only(node, "pads", 0) &&
           oc_lower_node(rewriter, node);
}

const oc_pass oc_lower_to_plain_convs = {
    OC_PASS_ABI,
    "LowerToPlainConvs",
    "Write a MatMul of rows and a grouped or dilated Conv as a plain Conv",
    .rules = (const oc_rule[]){OC_RULE("AveragePool", lower_padded_average),
                               OC_RULE("Conv", repeat_channels),
                               OC_RULE("Conv", lower_conv),
                               OC_RULE("MatMul", lower_matmul),
                               {0}},
    .declares_results = true,
};
