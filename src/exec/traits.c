/* What a pass has to know of a node before it runs it ahead of time. */
#include "onnxclean/execute.h"
#include "ops/op.h"

typedef struct {
    bool (*matches)(const oc_node *node);
    oc_arena arena;
    oc_map searched; /* functions, which many nodes may call */
} search;

static bool holds_match(search *s, const oc_node *node);

static bool graph_holds_match(search *s, const oc_graph *graph) {
    OC_FOR_NODES(node, graph)
        if (holds_match(s, node))
            return true;
    return false;
}

static bool holds_match(search *s, const oc_node *node) {
    for (size_t i = 0; oc_node_subgraph(node, i); i++)
        if (graph_holds_match(s, oc_node_subgraph(node, i)))
            return true;
    oc_graph *body = oc_node_function(node);
    if (!body)
        return s->matches(node);
    void **slot = oc_map_slot(&s->arena, &s->searched, &body->root_index, sizeof body->root_index);
    bool is_new = !*slot;
    *slot = body;
    return is_new && graph_holds_match(s, body);
}

static bool is_or_holds(const oc_node *node, bool (*matches)(const oc_node *node)) {
    search s = {matches};
    bool found = holds_match(&s, node);
    oc_arena_clear(&s.arena);
    return found;
}

static bool is_unpredictable(const oc_node *node) {
    return !oc_op_of(node) || oc_node_has(node, OC_RANDOM);
}

static bool quantizes(const oc_node *node) {
    return oc_node_has(node, OC_QUANTIZES);
}

bool oc_node_is_deterministic(const oc_node *node) {
    return !is_or_holds(node, is_unpredictable);
}

bool oc_node_is_quantizer(const oc_node *node) {
    return is_or_holds(node, quantizes);
}

oc_value *const *oc_node_captures(const oc_node *node, size_t *count) {
    oc_arena scratch = {0};
    oc_values reads = {0};
    oc_values captures = {0};
    oc_map seen = {0};
    oc_node_collect_captures(&scratch, node, &reads);
    for (size_t i = 0; i < reads.count; i++) {
        oc_value *value = reads.items[i];
        void **slot = oc_map_slot(&scratch, &seen, &value->id, sizeof value->id);
        if (!*slot)
            OC_PUSH(&node->graph->model->arena, captures, value);
        *slot = value;
    }
    oc_arena_clear(&scratch);
    *count = captures.count;
    return captures.items;
}
