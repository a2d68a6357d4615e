/* The geometry of a window along one axis, for kernels, analyses and passes alike. */
#include "ops/nn/window.h"

bool oc_has_explicit_pads(const oc_node *node) {
    const char *auto_pad = oc_node_string(node, "auto_pad", "");
    return !*auto_pad || oc_same(auto_pad, "NOTSET");
}

bool oc_pads_to_same(const oc_node *node) {
    const char *auto_pad = oc_node_string(node, "auto_pad", "");
    return oc_same(auto_pad, "SAME_UPPER") || oc_same(auto_pad, "SAME_LOWER");
}

bool oc_may_pad(const oc_node *node) {
    return oc_pads_to_same(node) || !oc_list_has_only(node, "pads", 0);
}

int64_t oc_list_item(const oc_node *node, const char *attr, int64_t index, int64_t fallback) {
    const oc_attr *list = oc_node_attr(node, attr);
    return oc_attr_ints(list) && (size_t)index < oc_attr_count(list) ? oc_attr_ints(list)[index]
                                                                     : fallback;
}

bool oc_list_has_only(const oc_node *node, const char *attr, int64_t number) {
    const oc_attr *list = oc_node_attr(node, attr);
    for (size_t i = 0; i < oc_attr_count(list); i++)
        if (!oc_attr_ints(list) || oc_attr_ints(list)[i] != number)
            return false;
    return true;
}

oc_slide oc_node_slide(const oc_node *node, int64_t axis) {
    int64_t place = axis + (oc_node_has(node, OC_HAS_CHANNELS_LAST) ? 1 : 2);
    oc_slide slide = {
        oc_value_dim(oc_node_input(node, 0), place), oc_list_item(node, "kernel_shape", axis, 0),
        oc_list_item(node, "strides", axis, 1), oc_list_item(node, "dilations", axis, 1)};
    if (slide.kernel == 0 && oc_node_weights(node))
        oc_dim_is_number(oc_value_dim(oc_node_weights(node), place), &slide.kernel);
    if (oc_has_explicit_pads(node)) {
        int64_t axes = (int64_t)oc_attr_count(oc_node_attr(node, "pads")) / 2;
        slide.before = oc_list_item(node, "pads", axis, 0);
        slide.after = oc_list_item(node, "pads", axes + axis, 0);
    }
    return slide;
}

/* From the first of `count` things that lie `distance` apart to the last. */
static oc_dim reach(oc_dim count, int64_t distance) {
    return oc_dim_mul(oc_dim_sub(count, oc_dim_of(1)), oc_dim_of(distance));
}

oc_dim oc_slide_extent(oc_slide slide) {
    return oc_dim_add(reach(oc_dim_of(slide.kernel), slide.dilation), oc_dim_of(1));
}

oc_dim oc_slide_span(oc_slide slide, oc_dim places) {
    return oc_dim_add(reach(places, slide.stride), oc_slide_extent(slide));
}

oc_dim oc_slide_places(oc_slide slide, bool rounds_up) {
    oc_dim padding = oc_dim_add(oc_dim_of(slide.before), oc_dim_of(slide.after));
    oc_dim room = oc_dim_add(slide.image, oc_dim_sub(padding, oc_slide_extent(slide)));
    oc_dim moves = (rounds_up ? oc_dim_ceil_div : oc_dim_floor_div)(room, oc_dim_of(slide.stride));
    return oc_dim_add(moves, oc_dim_of(1));
}

oc_dim oc_same_places(oc_slide slide) {
    return oc_dim_ceil_div(slide.image, oc_dim_of(slide.stride));
}

/* In all. It is negative if the last window ends before the image. */
static oc_dim same_total(oc_slide slide) {
    if (slide.kernel == 1 && slide.stride <= 2) /* -1 pads as 0 does */
        return oc_dim_of(0);
    return slide.stride == 1 ? reach(oc_dim_of(slide.kernel), slide.dilation)
                             : oc_dim_sub(oc_slide_span(slide, oc_same_places(slide)), slide.image);
}

bool oc_same_pads_by(oc_padding side, oc_slide slide, int64_t *before, int64_t *after) {
    int64_t total = 0;
    if (!oc_dim_is_number(same_total(slide), &total))
        return false;
    total = oc_max(total, 0);
    *before = side == OC_PAD_SAME_UPPER ? total / 2 : total - total / 2;
    *after = total - *before;
    return true;
}

bool oc_same_pads(const oc_node *node, oc_slide slide, int64_t *before, int64_t *after) {
    bool is_upper = oc_same(oc_node_string(node, "auto_pad", ""), "SAME_UPPER");
    return oc_same_pads_by(is_upper ? OC_PAD_SAME_UPPER : OC_PAD_SAME_LOWER, slide, before, after);
}

/* onnxruntime crops where the total is -2 or less, and pads a pool as if it were not dilated. */
const char *oc_padding_dispute(const oc_node *node, oc_slide slide) {
    if (!oc_pads_to_same(node))
        return NULL;
    if (oc_node_class(node) == OC_POOL && slide.dilation > 1)
        return "runtimes disagree on how to pad for a dilated pool";
    oc_dim least_total = oc_dim_sub(oc_slide_extent(slide), oc_dim_of(slide.stride));
    if (oc_dim_at_most(oc_dim_of(-1), least_total) ||
        oc_dim_at_most(oc_dim_of(-1), same_total(slide)))
        return NULL;
    return "runtimes disagree on where such sparse windows start";
}

bool oc_lists_above(const oc_attr *list, int64_t limit) {
    for (size_t i = 0; oc_attr_ints(list) && i < oc_attr_count(list); i++)
        if (oc_attr_ints(list)[i] > limit)
            return true;
    return false;
}
