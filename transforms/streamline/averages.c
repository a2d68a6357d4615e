/* The rule of MoveScales for averages.
 *
 *     AveragePool(i * s)   ->   (the sum of each window of i) * s / n */
#include "onnxclean/window.h"
#include "ties.h"

#include <math.h>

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
           (!oc_sums_padding(node) || oc_node_int(node, "count_include_pad", 0));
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
        oc_list_item(pool, "strides", 1, 1) != stride || oc_sums_padding(pool))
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

/* A depthwise Conv with weights of 1. `dims` are those of the weights. NULL if too many. */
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
        (oc_sums_padding(node) && !oc_add_in_offsets(rewriter, &data)))
        return oc_decline(rewriter, "it does not sum equal windows of integers");
    if (dims[0] < 1 || dims[2] < 1 || dims[3] < 1)
        return oc_decline(rewriter, "its window or its channels are open");
    if (oc_value_datatype(data.integers).bits == OC_UNKNOWN_WIDTH)
        return oc_decline(rewriter,
                          "the width of its integers is not known; run NarrowDataTypes first");
    double lowest = 0, highest = 0;
    oc_datatype_bounds(oc_value_datatype(data.integers), &lowest, &highest);
    bool is_exact = data.is_exact && oc_sums_exactly(&data);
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
