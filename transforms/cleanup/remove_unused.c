/* RemoveUnused removes the nodes and initializers that no output depends on. Inputs stay.
 * RemoveUnusedNodes and RemoveUnusedTensors are its two halves, under qonnx's names. */
#include "onnxclean/match.h"

static void remove_nodes(oc_rewriter *rewriter) {
    const oc_model *model = oc_rewriter_model(rewriter);
    for (oc_graph *graph = oc_model_graph(model); graph; graph = oc_graph_successor(graph))
        for (oc_node *node = oc_graph_last_node(graph); node; node = oc_node_previous(node))
            if (oc_remove_unused_node(rewriter, node))
                oc_rewriter_commit(rewriter);
}

static void remove_tensors(oc_rewriter *rewriter) {
    const oc_model *model = oc_rewriter_model(rewriter);
    for (oc_graph *graph = oc_model_graph(model); graph; graph = oc_graph_successor(graph))
        OC_FOR_INITIALIZERS(value, graph)
            if (oc_remove_unused_initializer(rewriter, value))
                oc_rewriter_commit(rewriter);
}

static void remove_all(oc_rewriter *rewriter) {
    remove_nodes(rewriter);
    remove_tensors(rewriter);
}

const oc_pass oc_remove_unused = {
    OC_PASS_ABI,
    "RemoveUnused",
    "Remove nodes and initializers that no output depends on",
    .run = remove_all,
};

const oc_pass oc_remove_unused_nodes = {
    OC_PASS_ABI,
    "RemoveUnusedNodes",
    "Remove nodes that no output depends on, with the initializers that only they read",
    .run = remove_nodes,
};

const oc_pass oc_remove_unused_tensors = {
    OC_PASS_ABI,
    "RemoveUnusedTensors",
    "Remove initializers that nothing reads, with their types and annotations",
    .run = remove_tensors,
};
