/* NormalizeResize: spells a Resize in the way that most importers know.
 *
 *     Resize <axes = [1]> (x[2,3], "", [2])   ->   Resize(x, "", [1, 2])
 *     Resize(x[2,3], "", "", [2, 6])          ->   Resize(x, "", [1, 2])        sizes: scales
 *     half_pixel and round_prefer_floor       ->   asymmetric and floor         nearest: asymmetric
 *
 * The last holds for whole factors, where both repeat each element. */
#include "onnxclean/emit.h"

#include <float.h>
#include <math.h>

enum { ROI = 1, SCALES, SIZES };
enum { LARGEST_FACTOR = 256 };
enum { KEEP };
static const char coordinates[] = "coordinate_transformation_mode";

static bool stretches(const oc_node *node) {
    return !oc_node_attr(node, "keep_aspect_ratio_policy") ||
           oc_says(node, "keep_aspect_ratio_policy", "stretch");
}

static bool has_list(const oc_node *node, size_t input) {
    return oc_node_input(node, input) && !oc_dim_is(oc_value_dim(oc_node_input(node, input), 0), 0);
}

/* The scale that gives `to` with no rounding, or 0. */
static double exact_ratio(oc_dim to, oc_dim from) {
    int64_t numerator = 0;
    int64_t denominator = 0;
    if (oc_dim_is_number(to, &numerator) && oc_dim_is_number(from, &denominator) &&
        denominator > 0 && denominator < 1 << FLT_MANT_DIG && numerator < 1 << FLT_MANT_DIG) {
        double ratio = (float)numerator / (float)denominator;
        return ratio * (double)denominator == (double)numerator ? ratio : 0;
    }
    for (int factor = 1; factor <= LARGEST_FACTOR; factor++)
        if (oc_dim_equal(to, oc_dim_mul(from, oc_dim_of(factor))))
            return factor;
    return 0;
}

/* The scale of the i-th axis that the node lists, or 0 if no number is known to be it. */
static double listed_scale(const oc_node *node, int64_t i, int64_t axis) {
    if (has_list(node, SIZES))
        return exact_ratio(oc_value_dim(oc_node_output(node, 0), axis),
                           oc_value_dim(oc_node_input(node, 0), axis));
    const oc_tensor *scales =
        has_list(node, SCALES) ? oc_value_constant(oc_node_input(node, SCALES)) : NULL;
    return scales && i < oc_tensor_count(scales) ? oc_tensor_real(scales, i) : 0;
}

/* A scale for every axis, or NULL. */
static double *read_scales(oc_rewriter *rewriter, const oc_node *node) {
    int64_t rank = oc_value_rank(oc_node_input(node, 0));
    const oc_attr *axes = oc_node_attr(node, "axes");
    if (rank == OC_UNKNOWN_RANK || (has_list(node, SIZES) && !stretches(node)))
        return NULL;
    double *scales = oc_scratch(rewriter, (size_t)rank, sizeof *scales);
    for (int64_t axis = 0; axis < rank; axis++)
        scales[axis] = 1;
    for (int64_t i = 0; i < (axes ? (int64_t)oc_attr_count(axes) : rank); i++) {
        int64_t axis = axes ? oc_axis_from_start(oc_attr_ints(axes)[i], rank) : i;
        if (axis < 0)
            return NULL;
        scales[axis] = listed_scale(node, i, axis);
        if (!(scales[axis] > 0))
            return NULL;
    }
    return scales;
}

static bool give_scales(oc_rewriter *rewriter, oc_node *node) {
    const double *scales = read_scales(rewriter, node);
    if (!scales)
        return oc_decline(rewriter, "no constant scales give exactly its sizes");
    int64_t rank = oc_value_rank(oc_node_input(node, 0));
    oc_node_set_input(node, SCALES,
                      oc_constant_reals(rewriter, "scales", OC_FLOAT, 1, &rank, scales));
    oc_node_set_input(node, SIZES, NULL);
    oc_node_remove_attr(node, "axes");
    return true;
}

static bool give_sizes(oc_rewriter *rewriter, oc_node *node) {
    const oc_value *result = oc_node_output(node, 0);
    int64_t rank = oc_value_rank(result);
    if (rank == OC_UNKNOWN_RANK || !stretches(node))
        return oc_decline(rewriter, "its rank is not known, or its axes share a scale");
    const int64_t *sizes = oc_fixed_sizes(rewriter, rank, oc_type_dims(oc_value_type(result)));
    if (!sizes)
        return oc_decline(rewriter, "a size of its result is open");
    oc_node_set_input(node, SIZES, oc_constant_ints(rewriter, "sizes", (size_t)rank, sizes));
    oc_node_remove_attr(node, "axes");
    return true;
}

bool oc_resize_every_axis(oc_rewriter *rewriter, oc_node *node) {
    if (!oc_node_attr(node, "axes"))
        return false;
    if (oc_says(node, coordinates, "tf_crop_and_resize"))
        return oc_decline(rewriter, "its roi refers to its axes");
    return has_list(node, SIZES) ? give_sizes(rewriter, node) : give_scales(rewriter, node);
}

static bool sizes_to_scales(oc_rewriter *rewriter, oc_node *node) {
    if (oc_option_choice(rewriter, "sizes") == KEEP || !has_list(node, SIZES))
        return false;
    if (oc_says(node, coordinates, "tf_crop_and_resize"))
        return oc_decline(rewriter, "scales would refer to its roi");
    return give_scales(rewriter, node);
}

/* Whether element i of the result is element floor(i / scale) of the input. */
static bool repeats_elements(const oc_node *node, double scale) {
    if (scale != floor(scale))
        return false;
    if (oc_says(node, coordinates, "tf_half_pixel_for_nn"))
        return oc_says(node, "nearest_mode", "floor");
    if (oc_says(node, coordinates, "half_pixel") ||
        oc_says(node, coordinates, "pytorch_half_pixel") ||
        oc_says(node, coordinates, "half_pixel_symmetric"))
        return scale == 1 || oc_says(node, "nearest_mode", "round_prefer_floor") ||
               oc_says(node, "nearest_mode", "round_prefer_ceil");
    if (oc_says(node, coordinates, "asymmetric"))
        return scale == 1 || (scale == 2 && oc_says(node, "nearest_mode", "round_prefer_floor"));
    return false;
}

static bool round_down(oc_rewriter *rewriter, oc_node *node) {
    if (oc_option_choice(rewriter, "nearest") == KEEP || !oc_node_takes(node, "nearest_mode") ||
        !oc_says(node, "mode", "nearest") ||
        (oc_says(node, coordinates, "asymmetric") && oc_says(node, "nearest_mode", "floor")))
        return false;
    const double *scales = read_scales(rewriter, node);
    bool repeats = scales != NULL;
    for (int64_t axis = 0; repeats && axis < oc_value_rank(oc_node_input(node, 0)); axis++)
        repeats = repeats_elements(node, scales[axis]);
    if (!repeats)
        return oc_decline(rewriter, "asymmetric coordinates may pick other elements");
    oc_node_set_string(node, coordinates, "asymmetric");
    oc_node_set_string(node, "nearest_mode", "floor");
    return true;
}

const oc_pass oc_normalize_resize = {
    OC_PASS_ABI,
    "NormalizeResize",
    "Make each Resize list every axis, and choose among spellings that mean the same",
    (const oc_option[]){
        {"sizes", OC_OPTION_CHOICE, "keep", "or replace them with scales where those are exact",
         (const char *const[]){"keep", "scales", NULL}},
        {"nearest", OC_OPTION_CHOICE, "keep",
         "or use asymmetric coordinates and floor where they pick the same elements",
         (const char *const[]){"keep", "asymmetric", NULL}},
        {0},
    },
    .rules = (const oc_rule[]){OC_RULE("Resize", sizes_to_scales),
                               {"Resize", oc_resize_every_axis, "list_every_axis"},
                               OC_RULE("Resize", round_down),
                               {0}},
};
