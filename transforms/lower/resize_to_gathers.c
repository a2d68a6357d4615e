/* ResizeToGathers: replaces a Resize in nearest mode with a Gather for each axis that it scales.
 *
 *     Resize(x[2,4], sizes = [2, 7])   ->   Gather <axis = 1> (x, Resize([0, 1, 2, 3], [7]))
 *
 * The indices are the positions along the axis, resized in the same way. So every rule for
 * coordinates and rounding is kept, and FoldConstants makes constants of them. */
#include "operators/lowering.h"

#include <math.h>

enum { ROI = 1, SCALES, SIZES };
enum { FIRST_SPATIAL_AXIS = 2, LONGEST_AXIS = 1 << 16 };

static bool uses_coordinates(const oc_node *node, const char *mode) {
    return oc_says(node, "coordinate_transformation_mode", mode);
}

const oc_tensor *oc_resize_list(const oc_node *node, size_t input) {
    const oc_value *value = oc_node_input(node, input);
    const oc_tensor *list = value ? oc_value_constant(value) : NULL;
    return list && oc_tensor_count(list) == oc_value_rank(oc_node_input(node, 0)) ? list : NULL;
}

static bool repeats_pixels(const oc_node *node) {
    const oc_tensor *scales = oc_resize_list(node, SCALES);
    bool repeats =
        scales && uses_coordinates(node, "asymmetric") && oc_says(node, "nearest_mode", "floor");
    for (int64_t axis = 0; repeats && axis < oc_tensor_count(scales); axis++) {
        double scale = oc_tensor_real(scales, axis);
        repeats = scale == (axis < FIRST_SPATIAL_AXIS ? 1 : floor(scale));
    }
    return repeats;
}

/* TensorFlow's coordinates can move the elements of an axis that is not scaled. */
bool oc_resizes_axes_apart(const oc_node *node) {
    return !oc_node_attr(node, "axes") && !uses_coordinates(node, "tf_crop_and_resize") &&
           !uses_coordinates(node, "tf_half_pixel_for_nn") &&
           (!oc_node_attr(node, "keep_aspect_ratio_policy") ||
            oc_says(node, "keep_aspect_ratio_policy", "stretch"));
}

bool oc_resize_scales(const oc_node *node, int64_t axis) {
    const oc_tensor *scales = oc_resize_list(node, SCALES);
    return scales ? oc_tensor_real(scales, axis) != 1
                  : !oc_dim_equal(oc_value_dim(oc_node_input(node, 0), axis),
                                  oc_value_dim(oc_node_output(node, 0), axis));
}

/* 0 if the size is open or too large for a table. */
static int64_t table_size(const oc_value *value, int64_t axis) {
    int64_t size = 0;
    return oc_dim_is_number(oc_value_dim(value, axis), &size) && size <= LONGEST_AXIS ? size : 0;
}

static oc_value *picked_positions(oc_rewriter *rewriter, const oc_node *node, int64_t axis) {
    int64_t size = table_size(oc_node_input(node, 0), axis), one = 1;
    double *positions = oc_scratch(rewriter, (size_t)size, sizeof *positions);
    for (int64_t i = 0; i < size; i++)
        positions[i] = (double)i;
    oc_node *resize = oc_emit_copy(rewriter, node);
    oc_node_set_input(resize, 0,
                      oc_constant_reals(rewriter, "positions", OC_INT32, 1, &size, positions));
    if (oc_resize_list(node, SCALES)) {
        double scale = oc_tensor_real(oc_resize_list(node, SCALES), axis);
        oc_node_set_input(resize, SCALES,
                          oc_constant_filled(rewriter, "scale", OC_FLOAT, 1, &one, scale));
    } else {
        int64_t new_size = table_size(oc_node_output(node, 0), axis);
        oc_node_set_input(resize, SIZES, oc_constant_ints(rewriter, "size", 1, &new_size));
    }
    return oc_result(rewriter, resize);
}

static bool gather_nearest(oc_rewriter *rewriter, oc_node *node) {
    if (!oc_says(node, "mode", "nearest") || oc_value_constant(oc_node_input(node, 0)) ||
        (oc_option_bool(rewriter, "keep_repeats") && repeats_pixels(node)))
        return false;
    if (!oc_node_takes(node, "nearest_mode") || !oc_resizes_axes_apart(node))
        return oc_decline(rewriter, "its opset, coordinates or axes have no such form");
    if (!oc_resize_list(node, SCALES) && !oc_resize_list(node, SIZES))
        return oc_decline(rewriter, "its scales or sizes are not constant");
    oc_value *y = oc_node_input(node, 0);
    int64_t rank = oc_value_rank(y);
    for (int64_t axis = 0; axis < rank; axis++) {
        int64_t from = table_size(y, axis);
        int64_t to = table_size(oc_node_output(node, 0), axis);
        if (oc_resize_scales(node, axis) && (!from || !to))
            return oc_decline(rewriter, "it scales an axis that is open, empty or very long");
        /* A Resize of just that axis would keep the shape, and runtimes then copy the input. */
        if (oc_resize_scales(node, axis) && from == to)
            return oc_decline(rewriter, "it scales an axis too little to change its size");
    }
    for (int64_t axis = 0; axis < rank; axis++)
        if (oc_resize_scales(node, axis))
            y = oc_gathered(rewriter, y, axis, picked_positions(rewriter, node, axis));
    return oc_replace_result(rewriter, node, y);
}

const oc_pass oc_resize_to_gathers = {
    OC_PASS_ABI,
    "ResizeToGathers",
    "Replace each Resize in nearest mode with Gather nodes, where the scaled sizes are fixed",
    (const oc_option[]){
        {"keep_repeats", OC_OPTION_BOOL, "false",
         "leave one that has whole scales on its spatial axes, asymmetric coordinates and floor"},
        {0},
    },
    .rules = (const oc_rule[]){{"Resize", gather_nearest}, {0}},
};
