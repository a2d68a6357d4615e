/* The conversions of Upsample, Resize, RoiAlign and GridSample, which move their sampling points.
 */
#include "upgrade.h"

#include <math.h>

enum { FIRST_OPSET_WITH_ROI = 11 };

static const char coordinates[] = "coordinate_transformation_mode";

static bool respell_mode(oc_node *node, const char *from, const char *to) {
    if (!oc_says(node, "mode", from))
        return false;
    oc_node_set_string(node, "mode", to);
    return true;
}

bool oc_upsample_7(oc_rewriter *rewriter, oc_node *node) {
    (void)rewriter;
    float scales[] = {1, 1, oc_node_float(node, "height_scale", 1),
                      oc_node_float(node, "width_scale", 1)};
    oc_node_set_floats(node, "scales", OC_COUNT(scales), scales);
    respell_mode(node, "bilinear", "linear");
    return true;
}

/* Spells out, for Resize from opset 11 on, the sampling that was implied before. */
static void state_sampling(oc_node *node, oc_value *roi, oc_value *scales, const char *rounding) {
    oc_node_set_input(node, 2, scales);
    oc_node_set_input(node, 1, roi);
    oc_node_set_string(node, coordinates, "asymmetric");
    if (!oc_says(node, "mode", "linear"))
        oc_node_set_string(node, "nearest_mode", rounding);
}

static oc_value *empty_roi(oc_rewriter *rewriter) {
    return oc_constant_reals(rewriter, "roi", OC_FLOAT, 1, (int64_t[]){0}, (double[]){0});
}

/* It goes past Resize-10 where it can, which would lose the fact that no scale is below 1. */
bool oc_upsample_10(oc_rewriter *rewriter, oc_node *node) {
    bool takes_roi = oc_upgrade_goal(rewriter, node) >= FIRST_OPSET_WITH_ROI;
    oc_node_set_operator(node, "Resize", takes_roi ? FIRST_OPSET_WITH_ROI : oc_node_opset(node));
    if (takes_roi)
        state_sampling(node, empty_roi(rewriter), oc_node_input(node, 1), "floor");
    return true;
}

/* Whether the scales above 1 are known to be too small to add an element. */
static bool grows_by_nothing(const oc_value *x, const oc_tensor *scales) {
    for (int64_t i = 0; i < oc_tensor_count(scales); i++) {
        float scale = (float)oc_tensor_real(scales, i);
        int64_t size = 0;
        if (scale > 1 && (!oc_dim_is_number(oc_value_dim(x, i), &size) ||
                          floorf((float)size * scale) != (float)size))
            return false;
    }
    return true;
}

/* Resize-10 takes the nearest neighbour below on an axis that grows, and above on one that shrinks.
 * Where there may be axes of both kinds, it takes one Resize for each. */
bool oc_resize_11(oc_rewriter *rewriter, oc_node *node) {
    oc_value *scales = oc_node_input(node, 1), *roi = empty_roi(rewriter);
    const oc_tensor *known = oc_value_constant(scales);
    bool may_grow = !known || oc_tensor_extremes(known).high > 1;
    bool may_shrink = !known || oc_tensor_extremes(known).low < 1;
    if (!may_grow || !may_shrink || oc_says(node, "mode", "linear")) {
        state_sampling(node, roi, scales, may_shrink ? "ceil" : "floor");
        return true;
    }
    if (oc_attr_reference(oc_node_attr(node, "mode")))
        return oc_upgrade_refuse(rewriter, node, "its 'mode' is set by the function's caller");
    /* The second Resize would keep the shape, and runtimes then copy the input. */
    if (known && grows_by_nothing(oc_node_input(node, 0), known))
        return oc_upgrade_refuse(rewriter, node,
                                 "it shrinks one axis, and grows another by less than an element");
    oc_value *one = oc_scalar(rewriter, "one", OC_FLOAT, 1);
    oc_value *down = OC_APPLY(rewriter, "Min", scales, one);
    oc_value *up = OC_APPLY(rewriter, "Max", scales, one);
    oc_node *shrink = OC_EMIT(rewriter, "Resize", oc_node_input(node, 0));
    state_sampling(shrink, roi, down, "ceil");
    oc_node_set_input(node, 0, oc_result(rewriter, shrink));
    state_sampling(node, roi, up, "floor");
    return true;
}

/* tf_half_pixel_for_nn is gone. It samples half a pixel after half_pixel does, which two of the
 * roundings to a neighbour can make up for. */
static bool replace_tf_coordinates(oc_rewriter *rewriter, oc_node *node) {
    bool is_floor = oc_says(node, "nearest_mode", "floor");
    if (oc_attr_reference(oc_node_attr(node, "mode")) ||
        oc_attr_reference(oc_node_attr(node, "nearest_mode")) ||
        !oc_says(node, "mode", "nearest") ||
        !(is_floor || oc_says(node, "nearest_mode", "round_prefer_floor")))
        return oc_upgrade_refuse(rewriter, node, "tf_half_pixel_for_nn has no equal in this mode");
    oc_node_set_string(node, coordinates, "half_pixel");
    oc_node_set_string(node, "nearest_mode", is_floor ? "round_prefer_ceil" : "ceil");
    return true;
}

bool oc_resize_13(oc_rewriter *rewriter, oc_node *node) {
    /* Beside `sizes`, `scales` had to be empty. Now it has to be omitted. */
    bool has_both = oc_node_input(node, 2) && oc_node_input(node, 3);
    if (has_both)
        oc_node_set_input(node, 2, NULL);
    return oc_says(node, coordinates, "tf_half_pixel_for_nn")
               ? replace_tf_coordinates(rewriter, node)
               : has_both;
}

bool oc_roi_align_16(oc_rewriter *rewriter, oc_node *node) {
    (void)rewriter;
    oc_node_set_string(node, coordinates, "output_half_pixel");
    return true;
}

bool oc_grid_sample_20(oc_rewriter *rewriter, oc_node *node) {
    (void)rewriter;
    return respell_mode(node, "bilinear", "linear") || respell_mode(node, "bicubic", "cubic");
}
