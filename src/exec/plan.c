/* Which nodes of a graph have to run, and after which of them each value can be freed. */
#include "exec/executor.h"

/* Returns whether the value was needed already. */
static bool need(oc_arena *arena, oc_map *needed, oc_value *value) {
    void **slot = oc_map_slot(arena, needed, &value->id, sizeof value->id);
    bool was_needed = *slot != NULL;
    *slot = value;
    return was_needed;
}

static bool is_needed(const oc_map *needed, const oc_node *node) {
    for (size_t i = 0; i < node->outputs.count; i++) {
        const oc_value *output = node->outputs.items[i];
        if (output && oc_map_find(needed, &output->id, sizeof output->id))
            return true;
    }
    return false;
}

/* Going backwards, the first node seen to touch a value is the last to do so in a run. */
const oc_planned_node *oc_plan_run(oc_arena *arena, const oc_graph *graph) {
    oc_arena scratch = {0};
    oc_map needed = {0};
    oc_values touched = {0};
    for (size_t i = 0; i < graph->outputs.count; i++)
        need(&scratch, &needed, oc_graph_output(graph, i));

    const oc_planned_node *first = NULL;
    for (const oc_node *node = graph->last_node; node; node = node->previous) {
        if (!is_needed(&needed, node))
            continue;
        oc_planned_node *planned = OC_NEW(arena, oc_planned_node);
        *planned = (oc_planned_node){.node = node, .next = first};
        first = planned;

        touched.count = 0;
        oc_node_collect_reads(&scratch, node, &touched);
        for (size_t i = 0; i < node->outputs.count; i++)
            if (node->outputs.items[i])
                OC_PUSH(&scratch, touched, node->outputs.items[i]);
        for (size_t i = 0; i < touched.count; i++)
            if (touched.items[i]->graph == graph && !need(&scratch, &needed, touched.items[i]))
                OC_PUSH(arena, planned->expired, touched.items[i]);
    }
    oc_arena_clear(&scratch);
    return first;
}
