/* The rules of MoveScales for convolutions and matrix products.
 *
 *     Conv(i * s, Quant(w, t))   ->   Conv(i, the integers of w) * (s * t) */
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
        else if (oc_sums_padding(node) && !oc_add_in_offsets(rewriter, &data))
            oc_decline(rewriter, "its padding is no integer in the scale of its data");
        else
            return data;
    }
    return oc_new_scaled(rewriter, oc_node_input(node, 0), OC_NO_AXIS, 1);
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
    if (oc_holds_integers(data.integers) && !oc_sums_exactly(&result) &&
        oc_has_step_at_zero(rewriter, &result, oc_node_output(node, 0)))
        oc_note(rewriter,
                "a quantizer has a step where the sum of %s is 0; float rounding put such a sum on "
                "either side, and now it is exactly 0, so results may change",
                oc_node_describe(node));
    return oc_replace_with_scaled(rewriter, oc_node_output(node, 0), &result);
}
