/* InlineFunctions: replaces each call of a local function with its body, and then removes the
 * functions that are no longer called. */
#include "onnxclean/match.h"

/* A body is expanded where it is called. The calls that this brings into subgraphs wait for the
 * next round, or the rewriter would take so many for rules that do not settle. */
static bool inline_call(oc_rewriter *rewriter, oc_node *node) {
    const size_t *first_of_next_round = oc_rewriter_state(rewriter);
    const oc_graph *body = oc_node_function(node);
    return body && oc_node_id(node) < *first_of_next_round &&
           !oc_graph_is_function(oc_graph_root(oc_node_graph(node))) &&
           oc_inline(rewriter, node, body);
}

static bool remove_uncalled(oc_rewriter *rewriter, const oc_model *model) {
    oc_table *callers = oc_table_new(rewriter);
    OC_FOR_ALL_NODES(node, model) {
        const oc_graph *body = oc_node_function(node);
        *oc_table_slot(callers, &body, sizeof(oc_graph *)) = node;
    }
    size_t count = 1;
    while (oc_model_root(model, count))
        count++;
    bool removed = false;
    /* From the end, since a removal moves all that follow. */
    for (size_t i = count - 1; i > 0; i--) {
        oc_graph *body = oc_model_root(model, i);
        if (*oc_table_slot(callers, &body, sizeof(oc_graph *)))
            continue;
        oc_model_remove_function(body);
        oc_rewriter_commit(rewriter);
        removed = true;
    }
    return removed;
}

/* What a function declares may be for another call, so its copy declares nothing. But onnxruntime
 * cannot run a Loop whose body has inputs without a shape. */
static void declare_subgraphs(const oc_model *model, size_t first_new) {
    OC_FOR_GRAPHS_WITHIN(graph, oc_model_graph(model)) {
        if (!oc_graph_owner(graph) || oc_node_id(oc_graph_owner(graph)) < first_new)
            continue;
        OC_FOR_GRAPH_INPUTS(input, graph)
            oc_value_declare_inferred(input);
        OC_FOR_GRAPH_OUTPUTS(output, graph)
            oc_value_declare_inferred(output);
    }
}

static void run(oc_rewriter *rewriter) {
    const oc_model *model = oc_rewriter_model(rewriter);
    if (!oc_model_root(model, 1))
        return;
    size_t first_new = oc_model_node_ids(model);
    for (size_t ids = 0; ids != oc_model_node_ids(model) && !oc_rewriter_has_failed(rewriter);) {
        ids = oc_model_node_ids(model);
        oc_apply_rules(rewriter, (const oc_rule[]){{"*", inline_call}, {0}}, 0, &ids);
    }
    declare_subgraphs(model, first_new);
    while (!oc_rewriter_has_failed(rewriter) && remove_uncalled(rewriter, model))
        continue;
}

const oc_pass oc_inline_functions = {
    OC_PASS_ABI,
    "InlineFunctions",
    "Replace each call of a local function with its body",
    .run = run,
};
