/* The rules of MoveScales for the nodes that sum: convolutions, matrix products and averages.
 *
 *     Conv(i * s, Quant(w, t))   ->   Conv(i, the integers of w) * (s * t) */
#include "onnxclean/window.h"
#include "ties.h"

#include <math.h>
#include <stdlib.h>

/* Weights as integers, with a scale for each output channel. */
typedef struct {
    oc_tensor *shape; /* the weights as the layer reads them */
    double *integers, *scales;
    int64_t outputs;
} weights;

static void free_weights(weights *w) {
    oc_tensor_release(w->shape);
    free(w->integers);
}

static const char *read_scales(oc_rewriter *rewriter, const oc_node *quantizer, int64_t axis,
                               weights *w) {
    const oc_value *given = quantizer ? oc_node_input(quantizer, OC_QUANT_SCALE) : NULL;
    const oc_tensor *scale = given ? oc_value_constant(given) : NULL;
    int64_t count = scale ? oc_tensor_count(scale) : 1;
    if (count != 1 &&
        (count != w->outputs || oc_axis_size(given, axis - oc_tensor_rank(w->shape)) != count))
        return "the scale of its weights varies within an output channel";
    w->scales = oc_scratch(rewriter, (size_t)w->outputs, sizeof *w->scales);
    for (int64_t c = 0; c < w->outputs; c++)
        w->scales[c] = scale ? oc_tensor_real(scale, c % count) : 1;
    return NULL;
}

/* Returns why they are not such, or NULL. */
static const char *read_weights(oc_rewriter *rewriter, oc_value *value, int64_t axis, weights *w) {
    const oc_node *quantizer = oc_weight_quantizer(value);
    if (oc_is_int_quant(quantizer) || oc_node_is_in(quantizer, OC_QONNX, "BipolarQuant"))
        oc_run_on(rewriter, quantizer, NULL, &w->shape);
    else
        w->shape = oc_tensor_retain(oc_stored(value));
    int64_t count = w->shape ? oc_tensor_count(w->shape) : 0;
    if (count == 0 || !(w->integers = malloc((size_t)count * sizeof *w->integers)))
        return "its weights are no quantized constants";
    w->outputs = oc_tensor_dims(w->shape)[axis];
    const char *obstacle = read_scales(rewriter, quantizer, axis, w);
    oc_tensor_reals(w->shape, w->integers);
    for (int64_t i = 0; !obstacle && i < count; i++) {
        double weight = w->integers[i], scale = w->scales[oc_place_along(w->shape, axis, i)];
        w->integers[i] = rint(weight / scale) + 0.0;
        if ((float)(w->integers[i] * scale) != weight || !(fabs(w->integers[i]) < 0x1p24))
            obstacle = "its weights are not integers times a scale";
    }
    return obstacle;
}

static bool is_padded(const oc_node *node) {
    return oc_node_is(node, "ConvTranspose") || oc_pads_to_same(node) ||
           !oc_list_has_only(node, "pads", 0);
}

/* Whether each output channel sums only inputs of one scale. */
static bool shares_scales(const oc_scaled *data, const oc_layer_axes *axes) {
    int64_t group_size = data->count == 1 ? 1 : data->count / axes->groups;
    for (int64_t c = 0; c < data->count; c++)
        if (data->channels[c].scale != data->channels[c - c % group_size].scale)
            return false;
    return data->count == 1 || data->axis == axes->data_axis;
}

/* The offsets and biases of the data go through the weights. */
static oc_scaled scale_of_sums(oc_rewriter *rewriter, const oc_scaled *data, const weights *w,
                               const oc_layer_axes *axes) {
    oc_scaled result = oc_new_scaled(rewriter, NULL, axes->result_axis, w->outputs);
    int64_t group_inputs = oc_tensor_dims(w->shape)[axes->input_axis];
    int64_t group_outputs = w->outputs / axes->groups;
    for (int64_t i = 0; i < oc_tensor_count(w->shape); i++) {
        int64_t output = oc_place_along(w->shape, axes->output_axis, i);
        int64_t input =
            output / group_outputs * group_inputs + oc_place_along(w->shape, axes->input_axis, i);
        oc_scaling in = oc_scaling_at(data, input), *out = &result.channels[output];
        out->scale = in.scale * w->scales[output];
        out->offset += in.offset * w->integers[i];
        out->bias += in.bias * w->integers[i] * w->scales[output];
    }
    return result;
}

/* Data that is not integers, or not usably so, is taken as it is. The weights still lose their
 * scale.
 */
static oc_scaled read_data(oc_rewriter *rewriter, const oc_node *node, const oc_layer_axes *axes) {
    oc_scaled data;
    if (oc_read_scaled(rewriter, oc_node_input(node, 0), &data)) {
        if (!shares_scales(&data, axes))
            oc_decline(rewriter, "it sums channels of different scales, and so stays in float");
        else if (is_padded(node) && !oc_add_in_offsets(rewriter, &data))
            oc_decline(rewriter, "its padding is no integer in the scale of its data");
        else
            return data;
    }
    return oc_new_scaled(rewriter, oc_node_input(node, 0), OC_NO_AXIS, 1);
}

static bool sums_exactly(const oc_scaled *sums) {
    bool is_exact = true;
    for (const oc_scaling *s = sums->channels; s < sums->channels + sums->count; s++)
        is_exact &= fabs(frexp(s->scale, &(int){0})) == 0.5 && s->bias == 0;
    return is_exact;
}

bool oc_scale_past_layer(oc_rewriter *rewriter, oc_node *node) {
    oc_layer_axes axes;
    if (!oc_read_layer_axes(node, &axes) || !oc_is_weight(oc_node_input(node, 1)))
        return false;
    oc_value *weight = oc_node_input(node, 1);
    if (oc_stored(weight) && oc_holds_integers(oc_node_input(node, 0)))
        return false;
    if (oc_node_input(node, 2))
        return oc_decline(rewriter, "it has a bias; run ExtractBiasFromConv first");
    weights w = {0};
    const char *obstacle = read_weights(rewriter, weight, axes.output_axis, &w);
    oc_scaled data = obstacle ? (oc_scaled){0} : read_data(rewriter, node, &axes);
    bool moves = !obstacle && (!oc_stored(weight) || data.integers != oc_node_input(node, 0));
    oc_scaled result = moves ? scale_of_sums(rewriter, &data, &w, &axes) : (oc_scaled){0};
    if (moves)
        weight =
            oc_as_integers(oc_constant_reals(rewriter, "weights", OC_FLOAT, oc_tensor_rank(w.shape),
                                             oc_tensor_dims(w.shape), w.integers));
    free_weights(&w);
    if (!moves)
        return obstacle && oc_decline(rewriter, "%s", obstacle);
    oc_node *layer = oc_emit_copy(rewriter, node);
    oc_node_set_input(layer, 0, data.integers);
    oc_node_set_input(layer, 1, weight);
    result.integers = oc_result(rewriter, layer);
    if (oc_holds_integers(data.integers))
        oc_as_integers(result.integers);
    if (oc_holds_integers(data.integers) && !sums_exactly(&result) &&
        oc_has_step_at_zero(rewriter, &result, oc_node_output(node, 0)))
        oc_note(rewriter,
                "a quantizer has a step where the sum of %s is 0; float rounding put such a sum on "
                "either side, and now it is exactly 0, so results may change",
                oc_node_describe(node));
    return oc_replace_with_scaled(rewriter, oc_node_output(node, 0), &result);
}

/* Whether it takes the mean of each channel of an image, over all of that or over equal windows. */
static bool averages_images(oc_rewriter *rewriter, const oc_node *node) {
    int64_t rank = oc_value_rank(oc_node_input(node, 0));
    oc_ints axes;
    if (oc_node_is(node, "ReduceMean"))
        return oc_read_reduced_axes(rewriter, node, &axes) && (int64_t)axes.count == rank - 2 &&
               axes.items[0] == 2;
    for (int64_t i = 0; oc_node_is(node, "AveragePool") && i < rank - 2; i++) {
        oc_slide slide = oc_node_slide(node, i);
        if (!oc_dim_equal(oc_slide_places(slide, oc_node_int(node, "ceil_mode", 0)),
                          oc_slide_places(slide, false)))
            return false;
    }
    return oc_has_explicit_pads(node) &&
           (!is_padded(node) || oc_node_int(node, "count_include_pad", 0));
}

/* FINN's own pool gives the plain sum if its result has all the bits for that. NULL where it does
 * not serve. Its executor divides and multiplies in float, hence the limit. */
static oc_value *emit_summing_pool(oc_rewriter *rewriter, const oc_node *pool, oc_value *integers,
                                   const int64_t *dims) {
    enum { MOST_BITS = 21 };
    double lowest = 0, highest = 0;
    oc_datatype_bounds(oc_value_datatype(integers), &lowest, &highest);
    int64_t kernel = dims[2], stride = oc_list_item(pool, "strides", 0, 1);
    int bits = oc_datatype_spanning(0, fmax(highest, 2) * (double)kernel * (double)kernel).bits;
    if (oc_value_rank(integers) != 4 || dims[3] != kernel || stride > kernel || lowest < 0 ||
        bits > MOST_BITS || !oc_list_has_only(pool, "dilations", 1) ||
        oc_list_item(pool, "strides", 1, 1) != stride || is_padded(pool))
        return NULL;
    oc_node *sum = oc_emit_in(rewriter, OC_QONNX, "QuantAvgPool2d", 1, &integers, 1);
    oc_node_set_int(sum, "kernel", kernel);
    oc_node_set_int(sum, "stride", stride);
    oc_node_set_int(sum, "ibits", oc_value_datatype(integers).bits);
    oc_node_set_int(sum, "obits", bits);
    oc_node_set_int(sum, "signed", 0);
    oc_node_set_string(sum, "data_layout", "NCHW");
    return oc_result(rewriter, sum);
}

/* A depthwise Conv with weights of 1. `dims` are those of the weights. NULL if there are too many.
 */
static oc_value *emit_summing_conv(oc_rewriter *rewriter, const oc_node *pool, oc_value *integers,
                                   const int64_t *dims, int64_t taps) {
    static const char *const window[] = {"dilations", "pads", "strides"};
    /* Lowered to a MatMul, the weights are a matrix over all channels. */
    if ((double)taps * (double)dims[0] * (double)dims[0] > 1 << 24)
        return NULL;
    int64_t rank = oc_value_rank(integers);
    double *ones = oc_scratch(rewriter, (size_t)(dims[0] * taps), sizeof *ones);
    for (int64_t i = 0; i < dims[0] * taps; i++)
        ones[i] = 1;
    oc_value *weight =
        oc_as_integers(oc_constant_reals(rewriter, "weights", OC_FLOAT, rank, dims, ones));
    oc_node *conv = OC_EMIT(rewriter, "Conv", integers, weight);
    oc_node_set_int(conv, "group", dims[0]);
    oc_node_set_ints(conv, "kernel_shape", (size_t)rank - 2, dims + 2);
    for (size_t i = 0; i < OC_COUNT(window); i++)
        if (oc_node_attr(pool, window[i]))
            oc_node_copy_attr(conv, window[i], oc_node_attr(pool, window[i]));
    return oc_result(rewriter, conv);
}

/* The sum is an integer. The division stays apart from the scale, to round as it did. */
bool oc_scale_past_average(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = oc_node_input(node, 0);
    int64_t rank = oc_value_rank(x);
    oc_scaled data;
    if ((rank != 3 && rank != 4) || !oc_read_scaled(rewriter, x, &data))
        return false;
    int64_t dims[] = {oc_axis_size(x, 1), 1, 1, 1};
    for (int64_t axis = 2; axis < rank; axis++)
        dims[axis] = oc_list_item(node, "kernel_shape", axis - 2, oc_axis_size(x, axis));
    double taps = (double)dims[2] * (double)dims[3];
    if (!averages_images(rewriter, node) || data.axis > 1 ||
        (is_padded(node) && !oc_add_in_offsets(rewriter, &data)))
        return oc_decline(rewriter, "it does not sum equal windows of integers");
    if (dims[0] < 1 || dims[2] < 1 || dims[3] < 1)
        return oc_decline(rewriter, "its window or its channels are open");
    if (oc_value_datatype(data.integers).bits == OC_UNKNOWN_WIDTH)
        return oc_decline(rewriter,
                          "the width of its integers is not known; run NarrowDataTypes first");
    double lowest = 0, highest = 0;
    oc_datatype_bounds(oc_value_datatype(data.integers), &lowest, &highest);
    bool is_exact = data.is_exact && sums_exactly(&data);
    oc_value *sums = emit_summing_pool(rewriter, node, data.integers, dims);
    sums = sums ? sums : emit_summing_conv(rewriter, node, data.integers, dims, (int64_t)taps);
    if (!sums)
        return oc_decline(rewriter, "it has too many channels for a matrix");
    oc_ints pixels = oc_int_range(rewriter, 2, oc_node_int(node, "keepdims", 1) ? 2 : rank);
    data.integers =
        oc_as_integers(oc_over_axes(rewriter, "Squeeze", oc_as_integers(sums), &pixels));
    for (oc_scaling *s = data.channels; s < data.channels + data.count; s++)
        *s = (oc_scaling){s->offset * taps, s->scale, s->bias * taps};
    oc_value *value = oc_node_output(node, 0);
    oc_value *mean = oc_apply_number(rewriter, "Div", oc_emit_scaled(rewriter, &data), taps);
    if (!is_exact &&
        oc_lands_on_steps(rewriter, &data, lowest * taps, highest * taps, value, mean)) {
        bool settles = oc_option_bool(rewriter, "settle_ties");
        oc_note(rewriter,
                "the averages of %s often lie on a step of the next quantizer, and the order of "
                "float sums picks the side; %s",
                oc_node_describe(node),
                settles ? "each sum now has one side, so some results change"
                        : "it stays in float unless MoveScales has settle_ties");
        if (!settles)
            return false;
    }
    /* The order of the sum is the runtime's choice, so no model can rely on its last bits. */
    return oc_may_round(rewriter, value, OC_SIGN_OF_ZERO) && oc_replace(rewriter, value, mean);
}
