#include "importers/sliding.h"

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
    *sliding =
        (oc_sliding){oc_attr_count(stated), oc_attr_ints(stated), operators[row].weights == POOL,
                     oc_node_version(node) >= operators[row].first_with_dilations};
    const oc_value *weights = oc_node_input(node, operators[row].weights);
    if (sliding->axes == 0 && !sliding->is_pool && oc_value_rank(weights) > 2) {
        sliding->axes = (size_t)oc_value_rank(weights) - 2;
        sliding->kernel = kernel_of(rewriter, weights, sliding->axes);
    }
    return sliding->axes > 0;
}

bool oc_has_explicit_pads(const oc_node *node) {
    const char *auto_pad = oc_node_string(node, "auto_pad", "");
    return !*auto_pad || strcmp(auto_pad, "NOTSET") == 0;
}
