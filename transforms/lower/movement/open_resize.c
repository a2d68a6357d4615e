/* A Resize of open sizes: the graph works out the coordinates, in floats as runtimes do, and
 * gathers. */
#include "movement.h"

enum { SCALES = 2, SIZES };

typedef struct {
    oc_rewriter *rewriter;
    const oc_node *node;
    const oc_tensor *scales; /* NULL if it has sizes */
} resize;

static bool maps(const resize *r, const char *mode) {
    return oc_says(r->node, "coordinate_transformation_mode", mode);
}

/* Runtimes copy the input if the shape stays, whatever the scales are. */
static bool may_copy(const resize *r) {
    bool may = false;
    for (int64_t axis = 0; r->scales && axis < oc_tensor_count(r->scales); axis++) {
        double scale = oc_tensor_real(r->scales, axis);
        if (scale < 1 || scale >= 2 ||
            oc_dim_differs(oc_value_dim(oc_node_input(r->node, 0), axis),
                           oc_value_dim(oc_node_output(r->node, 0), axis)))
            return false;
        may |= scale != 1;
    }
    return may;
}

static bool read_resize(resize *r) {
    const oc_node *node = r->node;
    int64_t rank = oc_value_rank(oc_node_input(node, 0));
    if (!(maps(r, "half_pixel") || maps(r, "pytorch_half_pixel") || maps(r, "asymmetric") ||
          maps(r, "align_corners")) ||
        !oc_resizes_axes_apart(node) || oc_node_int(node, "antialias", 0))
        return oc_decline(r->rewriter, "its coordinates or its axes have no such form");
    const oc_value *sizes = oc_node_input(node, SIZES);
    if (sizes && oc_dim_is(oc_value_dim(sizes, 0), rank))
        return true;
    r->scales = oc_resize_list(node, SCALES);
    return (r->scales && !may_copy(r)) ||
           oc_decline(r->rewriter, "its scales are computed, or too close to 1");
}

/* One item of a shape, as a float scalar. `list` is NULL for the shape of `value`. */
static oc_value *size_of(const resize *r, oc_value *value, oc_value *list, int64_t axis) {
    int64_t size = 0;
    if (oc_dim_is_number(oc_value_dim(value, axis), &size))
        return oc_scalar(r->rewriter, "size", OC_FLOAT, (double)size);
    if (!list)
        list = OC_APPLY(r->rewriter, "Shape", value);
    oc_value *index = oc_scalar(r->rewriter, "axis", OC_INT64, (double)axis);
    return oc_cast_to(r->rewriter, OC_APPLY(r->rewriter, "Gather", list, index), OC_FLOAT);
}

/* Where each element of the result lies along this axis of the input, kept within it. */
static oc_value *coordinates(const resize *r, int64_t axis) {
    oc_rewriter *rewriter = r->rewriter;
    oc_value *size = size_of(r, oc_node_input(r->node, 0), NULL, axis), *length, *scale;
    oc_value *result = oc_node_output(r->node, 0);
    if (r->scales) {
        scale = oc_scalar(rewriter, "scale", OC_FLOAT, oc_tensor_real(r->scales, axis));
        length = oc_dim_is_number(oc_value_dim(result, axis), NULL)
                     ? size_of(r, result, NULL, axis)
                     : OC_APPLY(rewriter, "Floor", OC_APPLY(rewriter, "Mul", size, scale));
    } else {
        length = size_of(r, result, oc_node_input(r->node, SIZES), axis);
        scale = OC_APPLY(rewriter, "Div", length, size);
    }
    oc_value *zero = oc_number_like(rewriter, size, 0);
    oc_value *x = OC_APPLY(rewriter, "Range", zero, length, oc_number_like(rewriter, size, 1));
    oc_value *last = oc_apply_number(rewriter, "Sub", size, 1);
    if (maps(r, "align_corners")) {
        oc_value *steps =
            oc_apply_number(rewriter, "Max", oc_apply_number(rewriter, "Sub", length, 1), 1);
        x = OC_APPLY(rewriter, "Div", OC_APPLY(rewriter, "Mul", x, last), steps);
    } else if (maps(r, "asymmetric")) {
        x = OC_APPLY(rewriter, "Div", x, scale);
    } else {
        x = OC_APPLY(rewriter, "Div", oc_apply_number(rewriter, "Add", x, 0.5), scale);
        x = oc_apply_number(rewriter, "Sub", x, 0.5);
    }
    /* There, a result of one element is the first. */
    if (maps(r, "pytorch_half_pixel"))
        x = OC_APPLY(
            rewriter, "Mul", x,
            oc_apply_number(rewriter, "Min", oc_apply_number(rewriter, "Sub", length, 1), 1));
    return OC_APPLY(rewriter, "Clip", x, zero, last);
}

static oc_value *gathered(oc_rewriter *rewriter, oc_value *x, int64_t axis, oc_value *positions) {
    return oc_gathered(rewriter, x, axis, oc_cast_to(rewriter, positions, OC_INT64));
}

static oc_value *rounded(const resize *r, oc_value *x) {
    oc_rewriter *rewriter = r->rewriter;
    if (oc_says(r->node, "nearest_mode", "floor"))
        return OC_APPLY(rewriter, "Floor", x);
    if (oc_says(r->node, "nearest_mode", "ceil"))
        return OC_APPLY(rewriter, "Ceil", x);
    /* The division may just miss a tie. onnxruntime allows it this much. */
    const double slack = 1e-6;
    bool prefers_floor = oc_says(r->node, "nearest_mode", "round_prefer_floor");
    oc_value *down = OC_APPLY(rewriter, "Floor", x);
    oc_value *excess = oc_apply_number(rewriter, "Sub", OC_APPLY(rewriter, "Sub", x, down),
                                       prefers_floor ? 0.5 + slack : 0.5 - slack);
    return OC_APPLY(rewriter, "Add", down, OC_APPLY(rewriter, "Ceil", excess));
}

static oc_value *nearest_by_gathers(oc_rewriter *rewriter, oc_node *node) {
    resize r = {rewriter, node};
    oc_value *y = oc_node_input(node, 0);
    if (!oc_says(node, "mode", "nearest") || !read_resize(&r))
        return NULL;
    for (int64_t axis = 0, rank = oc_value_rank(y); axis < rank; axis++)
        if (oc_resize_scales(node, axis))
            y = gathered(rewriter, y, axis, rounded(&r, coordinates(&r, axis)));
    return y;
}

static oc_value *interpolated(const resize *r, oc_value *y, int64_t axis) {
    oc_rewriter *rewriter = r->rewriter;
    oc_value *x = coordinates(r, axis);
    oc_value *down = OC_APPLY(rewriter, "Floor", x);
    oc_value *share = oc_cast_to(rewriter, OC_APPLY(rewriter, "Sub", x, down), oc_value_dtype(y));
    oc_ints later_axes = oc_int_range(rewriter, 1, oc_value_rank(y) - axis);
    share = oc_over_axes(rewriter, "Unsqueeze", share, &later_axes);
    oc_value *lower = gathered(rewriter, y, axis, down);
    oc_value *upper = gathered(rewriter, y, axis, OC_APPLY(rewriter, "Ceil", x));
    lower = OC_APPLY(rewriter, "Mul", lower, oc_subtracted_from(rewriter, 1, share));
    return OC_APPLY(rewriter, "Add", lower, OC_APPLY(rewriter, "Mul", upper, share));
}

static oc_value *linear_by_gathers(oc_rewriter *rewriter, oc_node *node) {
    resize r = {rewriter, node};
    oc_value *y = oc_node_input(node, 0);
    if (!oc_says(node, "mode", "linear") || !oc_is_wide_float(y) || !read_resize(&r))
        return NULL;
    for (int64_t axis = 0, rank = oc_value_rank(y); axis < rank; axis++)
        if (oc_resize_scales(node, axis))
            y = interpolated(&r, y, axis);
    return y;
}

const oc_decomposition oc_open_resize_lowerings[] = {
    {"Resize", nearest_by_gathers, 11},
    {"Resize", linear_by_gathers, 11, .changes = OC_LAST_BITS},
    {0},
};
