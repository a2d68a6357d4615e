/* RemoveUnused: removes the nodes and initializers that no output depends on. Inputs stay. */
#include "onnxclean/rewrite.h"

static void run(oc_rewriter *rewriter) {
    const oc_model *model = oc_rewriter_model(rewriter);
    for (oc_graph *graph = oc_model_graph(model); graph; graph = oc_graph_successor(graph)) {
        for (oc_node *node = oc_graph_last_node(graph); node; node = oc_node_previous(node))
            if (oc_remove_unused_node(rewriter, node))
                oc_rewriter_commit(rewriter);
        for (oc_value *value = oc_graph_first_initializer(graph); value;
             value = oc_value_next_initializer(value))
            if (oc_remove_unused_initializer(rewriter, value))
                oc_rewriter_commit(rewriter);
    }
}

const oc_pass oc_remove_unused = {
    OC_PASS_ABI,
    "RemoveUnused",
    "Remove nodes and initializers that no output depends on",
    .run = run,
};
