/* RemoveIdentity.
 *
 *     t = Relu(x); y = Identity(t)   ->   y = Relu(x)
 *
 * An Identity stays where it gives an output a name of its own: a copy of an input, of another
 * output, or of a value from outside its subgraph. */
#include "onnxclean/rewrite.h"

static bool remove_identity(oc_rewriter *rewriter, oc_node *node) {
    oc_value *input = oc_node_input(node, 0);
    oc_value *output = oc_node_output(node, 0);
    if (!oc_replace_needs_identity(output, input))
        return oc_replace(rewriter, output, input);
    if (oc_value_use_count(output) == 1)
        return oc_decline(rewriter, "output '%s' needs a name of its own", oc_value_name(output));

    bool has_reader = false;
    OC_FOR_USES(use, output)
        has_reader |= oc_use_node(use) != NULL;
    oc_value_redirect_readers(output, input);
    return has_reader;
}

const oc_pass oc_remove_identity = {
    OC_PASS_ABI,
    "RemoveIdentity",
    "Remove Identity nodes, keeping the names of the outputs",
    .rules = (const oc_rule[]){{"Identity", remove_identity}, {0}},
};
