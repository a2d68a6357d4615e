/* GiveUniqueNodeNames: numbers the nodes of each operator in their order.
 *
 *     Conv, Relu, Conv   ->   Conv_0, Relu_0, Conv_1
 *
 * Subgraphs count on after the main graph, whose names thus do not depend on them. */
#include "onnxclean/naming.h"

#include <string.h>

static const char *next_name(const oc_name_pool *pool, oc_table *counts, const oc_node *node) {
    const char *prefix = oc_option_item(pool->rewriter, "prefix", 0);
    const char *op_type = oc_node_op_type(node);
    void **count = oc_table_slot(counts, op_type, strlen(op_type));
    if (!*count)
        *count = oc_scratch(pool->rewriter, 1, sizeof(size_t));
    return oc_scratch_format(pool->rewriter, "%s%s_%zu", prefix ? prefix : "", op_type,
                             (*(size_t *)*count)++);
}

static void run(oc_rewriter *rewriter) {
    oc_model *model = oc_rewriter_model(rewriter);
    oc_name_pool pool = oc_new_name_pool(rewriter);
    oc_table *counts = oc_table_new(rewriter);
    OC_FOR_ALL_NODES(node, model)
        if (oc_node_is_kept(node))
            *oc_name_holder(&pool, oc_node_name(node)) = node;
    OC_FOR_GRAPHS_WITHIN(graph, oc_model_graph(model)) {
        OC_FOR_NODES(node, graph) {
            const char *name = next_name(&pool, counts, node);
            if (oc_node_is_kept(node))
                continue;
            name = oc_allot_name(&pool, name, node);
            if (strcmp(name, oc_node_name(node)) != 0) {
                oc_node_set_name(node, name);
                oc_rewriter_commit(rewriter);
            }
        }
    }
}

const oc_pass oc_give_unique_node_names = {
    OC_PASS_ABI,
    "GiveUniqueNodeNames",
    "Name each node after its operator, with a number: Conv_0, Conv_1",
    (const oc_option[]){
        {"prefix", OC_OPTION_LIST, NULL, "text to put before each name"},
        {0},
    },
    .run = run,
};
