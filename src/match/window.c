#include "onnxclean/window.h"

#include <string.h>

enum { POOL = 0, NEVER = INT32_MAX };

static const struct {
    const char *op_type;
    size_t weights;
    int64_t first_with_dilations;
} operators[] = {
    {"Conv", 1, 1},
    {"ConvTranspose", 1, 1},
    {"ConvInteger", 1, 1},
    {"DeformConv", 1, 1},
    {"QLinearConv", 3, 1},
    {"MaxPool", POOL, 10},
    {"AveragePool", POOL, 19},
    {"LpPool", POOL, 18},
    {"MaxUnpool", POOL, NEVER},
};

static const int64_t *kernel_of(oc_rewriter *rewriter, const oc_value *weights, size_t axes) {
    int64_t *kernel = oc_scratch(rewriter, axes, sizeof *kernel);
    for (size_t i = 0; i < axes; i++)
        if (!oc_dim_is_number(oc_value_dim(weights, (int64_t)i + 2), &kernel[i]))
            return NULL;
    return kernel;
}

bool oc_read_sliding(oc_rewriter *rewriter, const oc_node *node, oc_sliding *sliding) {
    size_t row = 0;
    while (row < OC_COUNT(operators) && !oc_node_is(node, operators[row].op_type))
        row++;
    if (row == OC_COUNT(operators))
        return false;
    const oc_attr *stated = oc_node_attr(node, "kernel_shape");
    *sliding = (oc_sliding){oc_attr_count(stated), oc_attr_ints(stated),
                            oc_node_version(node) >= operators[row].first_with_dilations};
    const oc_value *weights = oc_node_input(node, operators[row].weights);
    if (sliding->axes == 0 && operators[row].weights != POOL && oc_value_rank(weights) > 2) {
        sliding->axes = (size_t)oc_value_rank(weights) - 2;
        sliding->kernel = kernel_of(rewriter, weights, sliding->axes);
    }
    return sliding->axes > 0;
}

bool oc_has_explicit_pads(const oc_node *node) {
    const char *auto_pad = oc_node_string(node, "auto_pad", "");
    return !*auto_pad || strcmp(auto_pad, "NOTSET") == 0;
}

bool oc_pads_to_same(const oc_node *node) {
    return oc_says(node, "auto_pad", "SAME_UPPER") || oc_says(node, "auto_pad", "SAME_LOWER");
}

int64_t oc_list_item(const oc_node *node, const char *attr, int64_t index, int64_t fallback) {
    const oc_attr *list = oc_node_attr(node, attr);
    return (size_t)index < oc_attr_count(list) ? oc_attr_ints(list)[index] : fallback;
}

bool oc_list_has_only(const oc_node *node, const char *attr, int64_t number) {
    const oc_attr *list = oc_node_attr(node, attr);
    for (size_t i = 0; i < oc_attr_count(list); i++)
        if (oc_attr_ints(list)[i] != number)
            return false;
    return true;
}

static oc_dim less_one(oc_dim size) {
    return oc_dim_sub(size, oc_dim_of(1));
}

oc_dim oc_slide_extent(oc_slide slide) {
    oc_dim gaps = less_one(oc_dim_of(slide.kernel));
    return oc_dim_add(oc_dim_mul(gaps, oc_dim_of(slide.dilation)), oc_dim_of(1));
}

/* It is negative if the last window ends before the image. */
static oc_dim same_total(oc_slide slide) {
    oc_dim overhang = less_one(oc_slide_extent(slide));
    if (slide.stride == 1 || (slide.kernel == 1 && slide.stride == 2)) /* -1 pads as 0 does */
        return overhang;
    return oc_dim_sub(overhang, oc_dim_mod(less_one(slide.image), oc_dim_of(slide.stride)));
}

bool oc_same_pads(const oc_node *node, oc_slide slide, int64_t *before, int64_t *after) {
    int64_t total = 0;
    if (!oc_dim_is_number(same_total(slide), &total))
        return false;
    total = total < 0 ? 0 : total;
    *after = oc_says(node, "auto_pad", "SAME_UPPER") ? total - total / 2 : total / 2;
    *before = total - *after;
    return true;
}

/* onnxruntime crops where the total is -2 or less, and pads a pool as if it were not dilated. */
const char *oc_padding_dispute(const oc_node *node, oc_slide slide) {
    if (!oc_pads_to_same(node))
        return NULL;
    if (strstr(oc_node_op_type(node), "Pool") && slide.dilation > 1)
        return "runtimes disagree on how to pad for a dilated pool";
    oc_dim least_total = oc_dim_sub(oc_slide_extent(slide), oc_dim_of(slide.stride));
    if (oc_dim_at_most(oc_dim_of(-1), least_total) ||
        oc_dim_at_most(oc_dim_of(-1), same_total(slide)))
        return NULL;
    return "runtimes disagree on where such sparse windows start";
}
