/* InlineFunctions: replaces each call of a local function with its body, and then removes the
 * functions that are no longer called. */
#include "common/match.h"

/* Functions that each call the next twice would fill any memory. */
enum { MOST_NEW_NODES = 2000000 };

static bool inline_call(oc_rewriter *rewriter, oc_node *node) {
    const size_t *last_id = oc_rewriter_state(rewriter);
    const oc_graph *body = oc_node_function(node);
    if (body && oc_model_node_ids(oc_rewriter_model(rewriter)) > *last_id)
        return oc_rewriter_fail(rewriter, OC_ERROR_LIMIT, "the calls expand to over %d nodes",
                                MOST_NEW_NODES);
    return body && oc_inline(rewriter, node, body);
}

static bool remove_uncalled(oc_rewriter *rewriter, const oc_model *model) {
    oc_table *callers = oc_table_new(rewriter);
    OC_FOR_ALL_NODES(node, model) {
        const oc_graph *body = oc_node_function(node);
        *oc_table_slot(callers, &body, sizeof(oc_graph *)) = node;
    }
    bool removed = false;
    for (size_t i = 1; oc_model_root(model, i);) {
        oc_graph *body = oc_model_root(model, i);
        if (*oc_table_slot(callers, &body, sizeof(oc_graph *))) {
            i++;
            continue;
        }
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
        for (size_t i = 0; i < oc_graph_input_count(graph); i++)
            oc_value_declare_inferred(oc_graph_input(graph, i));
        for (size_t i = 0; i < oc_graph_output_count(graph); i++)
            oc_value_declare_inferred(oc_graph_output(graph, i));
    }
}

static void run(oc_rewriter *rewriter) {
    const oc_model *model = oc_rewriter_model(rewriter);
    if (!oc_model_root(model, 1))
        return;
    size_t first_new = oc_model_node_ids(model);
    size_t last_id = first_new + MOST_NEW_NODES;
    oc_apply_rules(rewriter, (const oc_rule[]){{"*", inline_call}, {0}}, 0, &last_id);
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
