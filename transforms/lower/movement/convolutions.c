/* Conv and ConvTranspose with other axes or without pads, and the one by the other. */
#include "movement.h"
#include "onnxclean/window.h"

enum { WEIGHT = 1, BIAS, FIRST_IMAGE_AXIS = 2 };

static int64_t image_axes(const oc_node *node) {
    return oc_value_rank(oc_node_input(node, 0)) - FIRST_IMAGE_AXIS;
}

static bool states_pads(const oc_node *node) {
    return oc_has_explicit_pads(node) && !oc_node_attr(node, "output_shape");
}

/* The node on inputs whose image has a new axis of size 1 at this place, or lacks the one there. */
static oc_value *on_other_axes(oc_rewriter *rewriter, const oc_node *node, oc_value *const *inputs,
                               int64_t place, bool is_added) {
    static const struct {
        const char *name;
        int64_t neutral;
    } lists[] = {
        {"dilations", 1}, {"kernel_shape", 1}, {"output_padding", 0}, {"pads", 0}, {"strides", 1}};
    oc_node *other = oc_emit_like(rewriter, node, inputs, 1);
    for (size_t i = 0; i < OC_COUNT(lists); i++) {
        const oc_attr *old = oc_node_attr(node, lists[i].name);
        int64_t *items = oc_repeated_int(rewriter, 2 * (int64_t)oc_attr_count(old), 0);
        size_t count = 0;
        for (int64_t j = 0; j < (int64_t)oc_attr_count(old); j++) {
            if (j % image_axes(node) == place && is_added)
                items[count++] = lists[i].neutral;
            if (j % image_axes(node) != place || is_added)
                items[count++] = oc_attr_ints(old)[j];
        }
        if (count > 0)
            oc_node_set_ints(other, lists[i].name, count, items);
    }
    return oc_result(rewriter, other);
}

static oc_value *with_unit_axis(oc_rewriter *rewriter, const oc_node *node, int64_t place,
                                bool is_added) {
    oc_ints unit = oc_int_range(rewriter, FIRST_IMAGE_AXIS + place, FIRST_IMAGE_AXIS + place + 1);
    oc_value **inputs = oc_inputs_of(rewriter, node);
    for (size_t i = 0; i <= WEIGHT; i++)
        inputs[i] = oc_over_axes(rewriter, is_added ? "Unsqueeze" : "Squeeze", inputs[i], &unit);
    return oc_over_axes(rewriter, is_added ? "Squeeze" : "Unsqueeze",
                        on_other_axes(rewriter, node, inputs, place, is_added), &unit);
}

static oc_value *on_two_axes(oc_rewriter *rewriter, oc_node *node) {
    return image_axes(node) == 1 && !oc_node_attr(node, "output_shape")
               ? with_unit_axis(rewriter, node, 0, true)
               : NULL;
}

static oc_value *on_fewer_axes(oc_rewriter *rewriter, oc_node *node) {
    int64_t axes = image_axes(node);
    for (int64_t axis = 0; axes > 1 && states_pads(node) && axis < axes; axis++) {
        oc_slide slide = oc_node_slide(node, axis);
        if (oc_dim_is(slide.image, 1) && slide.kernel == 1 && !slide.before && !slide.after &&
            !oc_list_item(node, "output_padding", axis, 0))
            return with_unit_axis(rewriter, node, axis, false);
    }
    return NULL;
}

/* Each layer of the result is an image of the batch, and the layers under its window are channels.
 */
static oc_value *layer_by_layer(oc_rewriter *rewriter, oc_node *node) {
    oc_value **inputs = oc_inputs_of(rewriter, node);
    if (image_axes(node) != 3 || !states_pads(node))
        return NULL;
    oc_slide slide = oc_node_slide(node, 0);
    int64_t layers = oc_table_size(oc_node_output(node, 0), 2, 3), count = layers * slide.kernel;
    if (layers < 0 || oc_table_size(inputs[WEIGHT], 2, 3) < 0 || count > OC_LARGEST_TABLE)
        return oc_cannot_lower(rewriter, "the depth of its image is not fixed");
    int64_t *places = oc_repeated_int(rewriter, count, 0);
    for (int64_t i = 0; i < count; i++)
        places[i] = i / slide.kernel * slide.stride + i % slide.kernel * slide.dilation;
    oc_value *windows = oc_constant_ints(rewriter, "windows", (size_t)count, places);
    oc_value *x = oc_padded_along(rewriter, inputs[0], 2, slide.before, slide.after);
    x = oc_gathered(rewriter, x, 2,
                    oc_reshaped(rewriter, windows, 2, (int64_t[]){layers, slide.kernel}));
    x = oc_emit_transpose(rewriter, x, 6, (int64_t[]){0, 2, 1, 3, 4, 5});
    oc_dim sizes[] = {oc_elements_along(x, 0, 2), oc_elements_along(x, 2, 4), oc_value_dim(x, 4),
                      oc_value_dim(x, 5)};
    oc_dim batch[] = {oc_value_dim(x, 0), oc_dim_of(layers)};
    inputs[0] = oc_in_shape(rewriter, x, 4, sizes);
    inputs[WEIGHT] = oc_with_one_axis_for(rewriter, inputs[WEIGHT], 1, 3);
    if (!inputs[0] || !inputs[WEIGHT])
        return NULL;
    oc_value *y =
        oc_with_axes_as(rewriter, on_other_axes(rewriter, node, inputs, 0, false), 0, 1, 2, batch);
    return y ? oc_emit_transpose(rewriter, y, 5, (int64_t[]){0, 2, 1, 3, 4}) : NULL;
}

static bool has_pads(const oc_node *node) {
    return states_pads(node) && !oc_list_has_only(node, "pads", 0);
}

static oc_value *behind_pad(oc_rewriter *rewriter, oc_node *node) {
    int64_t axes = image_axes(node), rank = axes + FIRST_IMAGE_AXIS;
    oc_ints pads = {true, 2 * (size_t)rank, oc_repeated_int(rewriter, 2 * rank, 0)};
    for (int64_t axis = 0; axis < axes; axis++) {
        pads.items[FIRST_IMAGE_AXIS + axis] = oc_node_slide(node, axis).before;
        pads.items[rank + FIRST_IMAGE_AXIS + axis] = oc_node_slide(node, axis).after;
    }
    oc_node *pad = OC_EMIT(rewriter, "Pad", oc_node_input(node, 0));
    oc_give_ints(rewriter, pad, 1, "pads", &pads);
    oc_node *conv = oc_emit_with_input(rewriter, node, 0, oc_result(rewriter, pad));
    oc_node_remove_attr(conv, "pads");
    return oc_result(rewriter, conv);
}

static oc_value *cropped(oc_rewriter *rewriter, oc_value *x, int64_t axis, int64_t before,
                         int64_t after) {
    return before > 0 || after > 0 ? oc_sliced(rewriter, x, axis, before > 0 ? before : 0,
                                               after > 0 ? -after : INT64_MAX)
                                   : x;
}

/* The pads of a ConvTranspose crop its result, and `output_padding` makes them crop less. */
static oc_value *before_slice(oc_rewriter *rewriter, oc_node *node) {
    int64_t axes = image_axes(node);
    bool keeps_padding = false;
    for (int64_t axis = 0; axis < axes; axis++)
        keeps_padding |=
            oc_list_item(node, "output_padding", axis, 0) > oc_node_slide(node, axis).after;
    oc_node *whole = oc_emit_copy(rewriter, node);
    oc_node_remove_attr(whole, "pads");
    if (!keeps_padding)
        oc_node_remove_attr(whole, "output_padding");
    oc_value *y = oc_result(rewriter, whole);
    for (int64_t axis = 0; axis < axes; axis++) {
        oc_slide slide = oc_node_slide(node, axis);
        int64_t spared = keeps_padding ? 0 : oc_list_item(node, "output_padding", axis, 0);
        y = cropped(rewriter, y, FIRST_IMAGE_AXIS + axis, slide.before, slide.after - spared);
    }
    return y;
}

const oc_decomposition oc_convolution_forms[] = {
    {"Conv", behind_pad, 2, OC_NEEDS_SHAPE, has_pads, .changes = OC_LAST_BITS},
    {"Conv", on_two_axes, .changes = OC_LAST_BITS},
    {"Conv", on_fewer_axes, .changes = OC_LAST_BITS},
    {"Conv", layer_by_layer, 5, OC_NEEDS_SHAPE, .changes = OC_LAST_BITS},
    {"Conv", oc_each_group, .applies = oc_is_grouped, .changes = OC_LAST_BITS},
    {"ConvTranspose", before_slice, 1, OC_NEEDS_SHAPE, has_pads, .changes = OC_LAST_BITS},
    {"ConvTranspose", on_two_axes, .changes = OC_LAST_BITS},
    {"ConvTranspose", on_fewer_axes, .changes = OC_LAST_BITS},
    {0},
};

/* From [inputs, outputs of a group, taps...] to [outputs, inputs of a group, taps in reverse]. */
static oc_value *mirrored_kernel(oc_rewriter *rewriter, oc_value *weight, int64_t groups,
                                 int64_t *dims) {
    int64_t rank = oc_value_rank(weight), taps = oc_table_size(weight, FIRST_IMAGE_AXIS, rank);
    int64_t inputs = dims[0] / groups, outputs = dims[1];
    oc_value *kernel =
        oc_emit_reshape(rewriter, weight, 4, (int64_t[]){groups, inputs, outputs, taps});
    kernel = oc_emit_transpose(rewriter, kernel, 4, (int64_t[]){0, 2, 1, 3});
    kernel = oc_gathered(rewriter, kernel, 3, oc_progression(rewriter, taps - 1, -1, taps));
    dims[0] = groups * outputs;
    dims[1] = inputs;
    return oc_emit_reshape(rewriter, kernel, rank, dims);
}

/* Puts `stride - 1` zeros behind each element. */
static oc_value *spread(oc_rewriter *rewriter, oc_value *x, int64_t axis, int64_t stride) {
    if (stride == 1)
        return x;
    x = oc_with_axes_as(rewriter, x, axis, axis + 1, 2,
                        (oc_dim[]){oc_value_dim(x, axis), oc_dim_of(1)});
    return oc_with_one_axis_for(rewriter, oc_padded_along(rewriter, x, axis + 1, 0, stride - 1),
                                axis, axis + 2);
}

static oc_value *conv_of_spread_image(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = oc_node_input(node, 0), *weight = oc_node_input(node, WEIGHT);
    int64_t axes = image_axes(node), rank = oc_value_rank(x);
    int64_t groups = oc_node_int(node, "group", 1);
    int64_t *dims = oc_fixed_sizes(rewriter, oc_value_rank(weight), oc_dims_of(weight));
    if (!dims || oc_table_size(weight, FIRST_IMAGE_AXIS, rank) < 0 || dims[0] < 1 || dims[1] < 1 ||
        oc_table_size(x, FIRST_IMAGE_AXIS, rank) < 0)
        return oc_cannot_lower(rewriter, "the sizes of its image or its weights are not fixed");
    int64_t *pads = oc_repeated_int(rewriter, 2 * axes, 0);
    for (int64_t axis = 0; axis < axes; axis++) {
        oc_slide slide = oc_node_slide(node, axis);
        int64_t reach = (slide.kernel - 1) * slide.dilation, before = reach - slide.before;
        int64_t after = reach - slide.after + oc_list_item(node, "output_padding", axis, 0) -
                        (slide.stride - 1);
        x = spread(rewriter, x, FIRST_IMAGE_AXIS + axis, slide.stride);
        x = x ? cropped(rewriter, x, FIRST_IMAGE_AXIS + axis, -before, -after) : NULL;
        if (!x || oc_axis_size(x, FIRST_IMAGE_AXIS + axis) < 1)
            return oc_cannot_lower(rewriter, "its channels are open, or its pads crop all of it");
        pads[axis] = before > 0 ? before : 0;
        pads[axes + axis] = after > 0 ? after : 0;
    }
    oc_value *kernel = mirrored_kernel(rewriter, weight, groups, dims);
    oc_value *inputs[] = {x, kernel, oc_node_input(node, BIAS)};
    oc_node *conv = oc_emit(rewriter, "Conv", inputs[BIAS] ? 3 : 2, inputs, 1);
    oc_node_set_ints(conv, "kernel_shape", (size_t)axes, dims + FIRST_IMAGE_AXIS);
    oc_node_set_ints(conv, "pads", 2 * (size_t)axes, pads);
    if (groups > 1)
        oc_node_set_int(conv, "group", groups);
    if (oc_node_attr(node, "dilations"))
        oc_node_copy_attr(conv, "dilations", oc_node_attr(node, "dilations"));
    return oc_result(rewriter, conv);
}

const oc_decomposition oc_convolution_lowerings[] = {
    /* The zeros meet only weights, so an infinity in the image stays in its place. */
    {"ConvTranspose", conv_of_spread_image, 5, OC_NEEDS_SHAPE, states_pads,
     .changes = OC_LAST_BITS | OC_SIGN_OF_ZERO | OC_NON_FINITE},
    {0},
};
