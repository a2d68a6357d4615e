#include "onnxclean/seen.h"

#include <string.h>

void oc_key_add(oc_seen *seen, const void *bytes, size_t size) {
    if (seen->size + size > seen->capacity) {
        seen->capacity = 2 * (seen->size + size);
        char *larger = oc_scratch(seen->rewriter, seen->capacity, 1);
        seen->key = seen->size ? memcpy(larger, seen->key, seen->size) : larger;
    }
    if (size)
        memcpy(seen->key + seen->size, bytes, size);
    seen->size += size;
}

/* Every key starts with room for the graph that it is looked up in. */
void oc_key_begin(oc_seen *seen) {
    const oc_graph *graph = NULL;
    seen->size = 0;
    oc_key_add(seen, &graph, sizeof(oc_graph *));
}

void oc_key_add_int(oc_seen *seen, int64_t number) {
    oc_key_add(seen, &number, sizeof number);
}

void oc_key_add_text(oc_seen *seen, const char *text) {
    oc_key_add(seen, text, strlen(text) + 1);
}

static void **slot_in(oc_seen *seen, const oc_graph *graph) {
    memcpy(seen->key, &graph, sizeof(oc_graph *));
    return oc_table_slot(seen->table, seen->key, seen->size);
}

static bool is_removed(const oc_value *value) {
    const oc_node *producer = oc_value_producer(value);
    return producer ? oc_node_is_removed(producer) : !oc_value_initializer(value);
}

oc_value *oc_seen_find(oc_seen *seen, const oc_graph *graph) {
    for (;; graph = oc_node_graph(oc_graph_owner(graph))) {
        oc_value *value = *slot_in(seen, graph);
        if (value && !is_removed(value))
            return value;
        if (!oc_graph_owner(graph))
            return NULL;
    }
}

void oc_seen_put(oc_seen *seen, oc_value *value) {
    *slot_in(seen, oc_value_graph(value)) = value;
}
