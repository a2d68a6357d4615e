#include "onnxclean/window.h"

#include "ops/op.h"

bool oc_read_sliding(oc_rewriter *rewriter, const oc_node *node, oc_sliding *sliding) {
    if (!oc_node_has(node, OC_SLIDES) || *node->domain)
        return false;
    size_t axes = oc_attr_count(oc_node_attr(node, "kernel_shape"));
    const oc_value *weights = oc_node_weights(node);
    if (axes == 0 && weights && oc_value_rank(weights) > 2)
        axes = (size_t)oc_value_rank(weights) - 2;
    int64_t *kernel = oc_scratch(rewriter, axes, sizeof *kernel);
    *sliding = (oc_sliding){axes, kernel};
    for (size_t i = 0; i < axes; i++)
        if ((kernel[i] = oc_node_slide(node, (int64_t)i).kernel) == 0)
            sliding->kernel = NULL;
    return axes > 0;
}
