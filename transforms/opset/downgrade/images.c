/* The downgrades of operators that resize, sample, pad and pool. */
#include "downgrade.h"
#include "onnxclean/window.h"

/* Upsample is Resize for scales from 1 up. */
bool oc_before_resize_10(oc_rewriter *rewriter, oc_node *node) {
    const oc_tensor *scales = oc_value_constant(oc_node_input(node, 1));
    if (!scales || oc_tensor_extremes(scales).low < 1)
        return oc_downgrade_refuse(rewriter, "its scales are not known to be 1 or more");
    oc_node *upsample = oc_emit_copy(rewriter, node);
    oc_node_set_operator(upsample, "Upsample", oc_node_version(node) - 1);
    return oc_replace_node(rewriter, node, upsample);
}

/* It had scales, asymmetric coordinates, and on an axis that grows the neighbour below. */
bool oc_before_resize_11(oc_rewriter *rewriter, oc_node *node) {
    enum { ROI = 1, SCALES, SIZES };
    static const char *const later[] = {"coordinate_transformation_mode", "cubic_coeff_a",
                                        "exclude_outside", "extrapolation_value", "nearest_mode"};
    oc_apply_pass(rewriter, "NormalizeResize:sizes=scales,nearest=asymmetric", node);
    oc_value *scales = oc_node_input(node, SCALES);
    if (oc_node_input(node, SIZES))
        return oc_downgrade_refuse(rewriter, "no constant scales give exactly its sizes");
    bool repeats = oc_says(node, "mode", "nearest") && oc_says(node, "nearest_mode", "floor") &&
                   oc_value_constant(scales) &&
                   oc_tensor_extremes(oc_value_constant(scales)).low >= 1;
    if (!oc_says(node, later[0], "asymmetric") || !(repeats || oc_says(node, "mode", "linear")))
        return oc_downgrade_refuse(rewriter, "its way to sample needs opset 11");
    for (size_t i = 0; i < OC_COUNT(later); i++)
        oc_node_remove_attr(node, later[i]);
    oc_node_set_input(node, ROI, scales);
    oc_node_set_input(node, SIZES, NULL);
    oc_node_set_input(node, SCALES, NULL);
    return true;
}

/* The older version puts the odd pixel of a padding that it works out on the other side. */
bool oc_before_conv_transpose_11(oc_rewriter *rewriter, oc_node *node) {
    if (!oc_pads_to_same(node) && !oc_node_attr(node, "output_shape"))
        return false;
    return oc_apply_pass(rewriter, "MakePadsExplicit", node) ||
           oc_downgrade_refuse(rewriter, "its padding cannot be made explicit");
}

/* The roi and the scales were required, and empty where they had no use. */
bool oc_before_resize_13(oc_rewriter *rewriter, oc_node *node) {
    enum { ROI = 1, SCALES };
    bool is_changed = false;
    for (size_t i = ROI; i <= SCALES; i++) {
        if (oc_node_input(node, i))
            continue;
        oc_node_set_input(node, i,
                          oc_constant_filled(rewriter, i == ROI ? "roi" : "scales", OC_FLOAT, 1,
                                             (int64_t[]){0}, 0));
        is_changed = true;
    }
    return is_changed;
}

bool oc_before_roi_align_16(oc_rewriter *rewriter, oc_node *node) {
    static const char coordinates[] = "coordinate_transformation_mode";
    if (!oc_says(node, coordinates, "output_half_pixel"))
        return oc_downgrade_refuse(rewriter, "half_pixel coordinates need opset 16");
    oc_node_remove_attr(node, coordinates);
    return true;
}

bool oc_before_dilations(oc_rewriter *rewriter, oc_node *node) {
    if (!oc_list_has_only(node, "dilations", 1))
        return oc_downgrade_refuse(rewriter, "that opset has no dilations for it");
    return oc_drop_attr(node, "dilations");
}

bool oc_before_grid_sample_20(oc_rewriter *rewriter, oc_node *node) {
    if (oc_value_rank(oc_node_input(node, 0)) != 4)
        return oc_downgrade_refuse(rewriter, "its input is not known to have rank 4");
    if (!oc_node_attr(node, "mode") || oc_says(node, "mode", "nearest"))
        return false;
    oc_node_set_string(node, "mode", oc_says(node, "mode", "cubic") ? "bicubic" : "bilinear");
    return true;
}

/* Whether the older version gives the result the shape that it has now, with this ceil_mode. */
static bool keeps_shape(oc_rewriter *rewriter, const oc_node *node, int64_t ceil_mode) {
    oc_node *trial = oc_emit_copy(rewriter, node);
    oc_node_set_int(trial, "ceil_mode", ceil_mode);
    oc_node_set_operator(trial, oc_node_op_type(node), oc_node_version(node) - 1);
    return oc_same_shape(oc_result(rewriter, trial), oc_node_output(node, 0));
}

/* Rounding up no longer adds a window that starts past the image. */
bool oc_before_pool_22(oc_rewriter *rewriter, oc_node *node) {
    if (!oc_node_int(node, "ceil_mode", 0) || keeps_shape(rewriter, node, 1))
        return false;
    if (!keeps_shape(rewriter, node, 0))
        return oc_downgrade_refuse(rewriter, "before opset 22, ceil_mode may add a window");
    oc_node_remove_attr(node, "ceil_mode");
    return true;
}
