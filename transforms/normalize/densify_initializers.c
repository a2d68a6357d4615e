/* DensifyInitializers: stores in full the sparse initializers that a standard operator reads.
 * Runtimes read them as dense tensors anyway, but ONNX's checker refuses them. */
#include "onnxclean/rewrite.h"

static bool densify_inputs(oc_rewriter *rewriter, oc_node *node) {
    (void)rewriter;
    bool changed = false;
    for (size_t i = 0; oc_node_version(node) && i < oc_node_input_count(node); i++) {
        oc_value *input = oc_node_input(node, i);
        if (input && oc_value_is_sparse(input)) {
            oc_value_set_initializer(input, oc_value_initializer(input));
            changed = true;
        }
    }
    return changed;
}

const oc_pass oc_densify_initializers = {
    OC_PASS_ABI,
    "DensifyInitializers",
    "Store in full the sparse initializers that standard operators read",
    .rules = (const oc_rule[]){{"*", densify_inputs}, {0}},
};
