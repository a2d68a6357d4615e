/* Resize and Upsample: what their versions' attributes and inputs mean, and the output's shape. */
#include "ops/movement/resize.h"

enum { ROI = 1, SCALES, SIZES };
enum { STRETCH, NOT_LARGER, NOT_SMALLER };

/* The axes that the roi, the scales and the sizes refer to. */
typedef struct {
    int64_t count;
    const int64_t *items;
} axis_list;

static bool read_modes(oc_call *call, oc_resize *resize) {
    static const char *const modes[] = {"nearest", "linear", "cubic", NULL};
    static const char *const coordinates[] = {
        "half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
        "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize", NULL};
    static const char *const roundings[] = {"round_prefer_floor", "round_prefer_ceil", "floor",
                                            "ceil", NULL};
    if (call->version >= 11)
        return oc_call_choice(call, "mode", modes, &resize->mode) &&
               oc_call_choice(call, "coordinate_transformation_mode", coordinates,
                              &resize->coordinates) &&
               oc_call_choice(call, "nearest_mode", roundings, &resize->rounding);
    *resize = (oc_resize){OC_RESIZE_LINEAR, OC_ASYMMETRIC, OC_ROUND_BY_SCALE};
    return oc_same(oc_call_string(call, "mode", ""), "bilinear") ||
           oc_call_choice(call, "mode", modes, &resize->mode);
}

/* The number of scales is -1, and their values are NULL, where these are not known. */
static oc_list read_scales(oc_call *call, const float **values) {
    if (call->version < 7) {
        const float scales[] = {1, 1, oc_call_float(call, "height_scale", 1),
                                oc_call_float(call, "width_scale", 1)};
        *values = OC_COPY_ARRAY(call->arena, float, scales, 4);
        return (oc_list){true, 4};
    }
    if (call->version < 9) {
        *values = oc_attr_floats(oc_call_attr(call, "scales"));
        return (oc_list){true, (int64_t)oc_attr_count(oc_call_attr(call, "scales"))};
    }
    size_t input = call->version < 11 ? 1 : SCALES;
    if (!oc_has_input(call, input))
        return (oc_list){0};
    *values = oc_input(call, input) ? oc_input(call, input)->data : NULL;
    return (oc_list){true, oc_type_element_count(call->inputs[input].type)};
}

/* A symbolic size can be followed only where no rounding of the product can change its floor. */
static oc_dim scaled_size(oc_dim size, float scale) {
    int64_t number = 0;
    if (scale != floorf(scale) && oc_dim_is_number(size, &number)) {
        float product = (float)number * scale;
        return product < 0x1p62F ? oc_dim_of((int64_t)product) : oc_dim_unknown();
    }
    for (int64_t denominator = 1; denominator <= 256; denominator *= 2) {
        float numerator = scale * (float)denominator;
        if (numerator == floorf(numerator))
            return oc_dim_floor_div(oc_dim_mul(size, oc_dim_of((int64_t)numerator)),
                                    oc_dim_of(denominator));
    }
    return oc_dim_unknown();
}

static bool apply_scales(oc_call *call, axis_list axes, const float *scales, oc_resize *resize,
                         oc_dim *dims) {
    for (int64_t i = 0; i < axes.count; i++) {
        int64_t axis = axes.items[i];
        if (scales && !(scales[i] > 0 && scales[i] < 0x1p53F))
            return oc_call_fail(call, "a scale cannot be %g", scales[i]);
        resize->axes[axis].scale = scales ? scales[i] : 1;
        dims[axis] = scales ? scaled_size(dims[axis], scales[i]) : oc_dim_unknown();
    }
    return true;
}

/* NaN if it is not known. */
static float ratio_of(oc_dim to, oc_dim from) {
    int64_t numerator = 0;
    int64_t denominator = 0;
    if (!oc_dim_is_number(to, &numerator) || !oc_dim_is_number(from, &denominator))
        return NAN;
    return denominator == 0 ? 1 : (float)numerator / (float)denominator;
}

/* Gives all the axes the smallest or the largest of their scales. */
static void keep_aspect_ratio(oc_call *call, axis_list axes, int policy, oc_resize *resize,
                              oc_dim *dims) {
    float common = 0;
    for (int64_t i = 0; i < axes.count; i++) {
        float scale = resize->axes[axes.items[i]].scale;
        if (i == 0 || isnan(scale) || (policy == NOT_LARGER ? scale < common : scale > common))
            common = scale;
    }
    for (int64_t i = 0; i < axes.count; i++) {
        int64_t axis = axes.items[i];
        float size = roundf(common * ratio_of(oc_input_dims(call, 0)[axis], oc_dim_of(1)));
        resize->axes[axis].scale = common;
        dims[axis] = size < 0x1p62F ? oc_dim_of((int64_t)size) : oc_dim_unknown();
    }
}

static bool apply_sizes(oc_call *call, axis_list axes, oc_list sizes, oc_resize *resize,
                        oc_dim *dims) {
    static const char *const policies[] = {"stretch", "not_larger", "not_smaller", NULL};
    int policy = 0;
    if (!oc_call_choice(call, "keep_aspect_ratio_policy", policies, &policy) ||
        !oc_expect_length(call, "sizes", sizes, axes.count) ||
        !oc_expect_sizes(call, "sizes", sizes))
        return false;
    for (int64_t i = 0; i < axes.count; i++) {
        int64_t axis = axes.items[i];
        oc_dim size = sizes.count < 0 ? oc_dim_unknown() : sizes.items[i];
        resize->axes[axis].scale = ratio_of(size, dims[axis]);
        dims[axis] = size;
    }
    if (policy != STRETCH)
        keep_aspect_ratio(call, axes, policy, resize, dims);
    return true;
}

static bool apply_roi(oc_call *call, axis_list axes, oc_resize *resize) {
    const oc_tensor *roi = oc_input(call, ROI);
    if (resize->coordinates != OC_TF_CROP_AND_RESIZE || !roi || roi->count == 0)
        return true;
    if (!oc_expect_length(call, "roi", (oc_list){true, roi->count}, 2 * axes.count))
        return false;
    for (int64_t i = 0; i < axes.count; i++) {
        resize->axes[axes.items[i]].roi_start = (float)oc_tensor_real(roi, i);
        resize->axes[axes.items[i]].roi_end = (float)oc_tensor_real(roi, axes.count + i);
    }
    return true;
}

/* Sets the output's shape, and fills in `resize` as far as is known. */
static bool plan(oc_call *call, oc_resize *resize) {
    int64_t rank = oc_input_rank(call, 0);
    oc_list listed = oc_call_list(call, OC_NO_INPUT, "axes");
    axis_list axes = {listed.is_given ? listed.count : rank};
    if (!read_modes(call, resize) || !(axes.items = oc_list_axes(call, listed, axes.count, rank)))
        return false;
    resize->axes = OC_NEW_ARRAY(call->arena, oc_resize_axis, rank);
    for (int64_t i = 0; i < rank; i++)
        resize->axes[i] = (oc_resize_axis){.scale = 1, .roi_end = 1};
    const float *values = NULL;
    oc_list scales = read_scales(call, &values);
    oc_list sizes = oc_call_list(call, SIZES, NULL);
    oc_dim *dims = oc_start_from_input(call, 0);
    if (scales.count > 0 && sizes.count > 0)
        return oc_call_fail(call, "it has both 'scales' and 'sizes'; leave one out");
    if (scales.count == 0 && sizes.count == 0 && axes.count > 0)
        return oc_call_fail(call, "it has neither 'scales' nor 'sizes'");
    if (!apply_roi(call, axes, resize))
        return false;
    if (sizes.count > 0 || scales.count == 0)
        return apply_sizes(call, axes, sizes, resize, dims);
    return oc_expect_length(call, "scales", scales, axes.count) &&
           apply_scales(call, axes, values, resize, dims);
}

static bool infer_resize(oc_call *call) {
    return plan(call, &(oc_resize){0});
}

static bool run_resize(oc_call *call) {
    oc_resize resize = {0};
    oc_tensor *y = plan(call, &resize) ? oc_output(call, 0) : NULL;
    for (int64_t axis = 0; y && axis < y->rank; axis++)
        if (oc_input(call, 0)->dims[axis] == 0 && y->dims[axis] > 0)
            return oc_call_fail(call, "a tensor with no elements cannot be enlarged");
    if (!y || y->count == 0)
        return y;
    /* Runtimes leave a tensor alone if it keeps its shape, even where a scale is not quite 1. */
    if (resize.coordinates != OC_TF_CROP_AND_RESIZE && oc_tensor_same_shape(y, oc_input(call, 0)))
        return oc_run_as_view(call);
    return oc_resample(call, &resize, y);
}

static unsigned resize_lacks(const oc_node *node) {
    return oc_same(oc_node_string(node, "mode", "nearest"), "nearest") ? OC_BLURS : 0;
}

/* Interpolation takes two products for each axis that grows. */
static oc_dim upsampling_terms(const oc_node *node) {
    const oc_value *before = oc_node_input(node, 0), *after = oc_node_output(node, 0);
    int64_t grown = 0;
    for (int64_t axis = 0; oc_node_has(node, OC_BLURS) && axis < oc_value_rank(after); axis++)
        grown += oc_dim_less(oc_value_dim(before, axis), oc_value_dim(after, axis));
    return oc_dim_of(2 * grown);
}

const oc_operator oc_resize_ops[] = {
    OC_OP("Resize", OC_OTHER, infer_resize, run_resize, OC_BLURS, .lacks = resize_lacks,
          .range = oc_derive_resize, .datatype = oc_typing_resize, OC_READS(0, OC_LAST_BITS),
          .map_axes = oc_map_resize),
    OC_OP("Upsample", OC_OTHER, infer_resize, run_resize, OC_BLURS, .lacks = resize_lacks,
          .multiply_adds = upsampling_terms, .range = oc_derive_resize,
          .datatype = oc_typing_resize, OC_READS(0, OC_LAST_BITS), .map_axes = oc_map_resize),
    {0},
};
