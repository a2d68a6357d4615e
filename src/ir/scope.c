/* What a node reads across the bounds of its subgraphs, and the order and names that follow. */
#include "base/text.h"
#include "ir/edit.h"

static void collect_captures(oc_arena *arena, const oc_graph *graph, const oc_graph *outermost,
                             oc_values *reads) {
    OC_FOR_NODES(node, graph) {
        for (size_t i = 0; i < node->inputs.count; i++) {
            oc_value *input = oc_node_input(node, i);
            if (input && !oc_graph_encloses(outermost, input->graph))
                OC_PUSH(arena, *reads, input);
        }
        for (size_t i = 0; oc_node_subgraph(node, i); i++)
            collect_captures(arena, oc_node_subgraph(node, i), outermost, reads);
    }
    for (size_t i = 0; i < graph->outputs.count; i++)
        if (!oc_graph_encloses(outermost, oc_graph_output(graph, i)->graph))
            OC_PUSH(arena, *reads, oc_graph_output(graph, i));
}

void oc_node_collect_captures(oc_arena *arena, const oc_node *node, oc_values *reads) {
    for (size_t i = 0; oc_node_subgraph(node, i); i++)
        collect_captures(arena, oc_node_subgraph(node, i), oc_node_subgraph(node, i), reads);
}

void oc_node_collect_reads(oc_arena *arena, const oc_node *node, oc_values *reads) {
    for (size_t i = 0; i < node->inputs.count; i++)
        if (oc_node_input(node, i))
            OC_PUSH(arena, *reads, oc_node_input(node, i));
    oc_node_collect_captures(arena, node, reads);
}

/* A node on the path of a depth-first search, or done with. */
typedef struct visit {
    oc_node *node;
    oc_values reads;
    size_t next_read;
    struct visit *reader;
    bool is_done;
} visit;

typedef struct {
    oc_arena arena;
    oc_map visits;
    OC_VECTOR(oc_node *) order;
} sorter;

static visit *find_visit(const sorter *s, const oc_node *node) {
    return oc_map_find(&s->visits, &node->id, sizeof node->id);
}

static visit *begin_visit(sorter *s, oc_node *node, visit *reader) {
    visit *v = OC_NEW(&s->arena, visit);
    *v = (visit){.node = node, .reader = reader};
    oc_node_collect_reads(&s->arena, node, &v->reads);
    *oc_map_slot(&s->arena, &s->visits, &node->id, sizeof node->id) = v;
    return v;
}

/* Adds the node to the order, after all that it depends on. */
static bool order_node(sorter *s, oc_node *node, oc_error *error) {
    for (visit *v = find_visit(s, node) ? NULL : begin_visit(s, node, NULL); v;) {
        if (v->next_read == v->reads.count) {
            OC_PUSH(&s->arena, s->order, v->node);
            v->is_done = true;
            v = v->reader;
            continue;
        }
        const oc_value *read = v->reads.items[v->next_read++];
        if (!read->producer || read->graph != node->graph)
            continue;
        const visit *seen = find_visit(s, read->producer);
        if (seen && !seen->is_done)
            return oc_fail(error, OC_ERROR_MODEL,
                           "the graph has a cycle: %s reads '%s', which depends on its own result",
                           oc_node_describe(v->node), read->label.name);
        if (!seen)
            v = begin_visit(s, read->producer, v);
    }
    return true;
}

/* Nodes are numbered as they are made, so this holds for a file that is in order. */
static bool is_sorted_by_id(const oc_graph *graph) {
    oc_arena arena = {0};
    oc_values reads = {0};
    bool is_sorted = true;
    for (const oc_node *node = graph->first_node; is_sorted && node; node = node->next) {
        is_sorted = !node->previous || node->previous->id < node->id;
        reads.count = 0;
        oc_node_collect_reads(&arena, node, &reads);
        for (size_t i = 0; i < reads.count; i++)
            is_sorted &= !reads.items[i]->producer || reads.items[i]->producer->id < node->id;
    }
    oc_arena_clear(&arena);
    return is_sorted;
}

bool oc_graph_sort(oc_graph *graph, bool *moved, oc_error *error) {
    if (is_sorted_by_id(graph))
        return true;
    sorter s = {0};
    bool ok = true;
    for (oc_node *node = graph->first_node; ok && node; node = node->next)
        ok = order_node(&s, node, error);

    oc_node *place = graph->first_node;
    for (size_t i = 0; ok && place && i < s.order.count; i++) {
        if (s.order.items[i] == place) {
            place = place->next;
        } else {
            oc_node_place(s.order.items[i], place);
            *moved = true;
        }
    }
    oc_arena_clear(&s.arena);
    return ok;
}

void oc_graph_reorder(oc_graph *graph, size_t count, oc_node *const *nodes) {
    for (size_t i = count; i-- > 0;)
        if (nodes[i] != graph->first_node)
            oc_node_place(nodes[i], graph->first_node);
    bool moved = false;
    oc_error no_cycle;
    oc_graph_sort(graph, &moved, &no_cycle);
}

/* `in_view` marks, by id, the values that are defined by this point of the walk. */
static void define(oc_value *value, bool *in_view) {
    for (const oc_node *owner = value->graph->owner; owner; owner = owner->graph->owner) {
        const oc_value *outer = oc_map_get(&owner->graph->values, value->label.name);
        if (outer && in_view[outer->id])
            oc_value_relabel(value, oc_model_fresh_name(value->graph->model, value->label.name));
    }
    in_view[value->id] = true;
}

static void unshadow(const oc_graph *graph, bool *in_view) {
    for (size_t i = 0; i < graph->inputs.count; i++)
        define(graph->inputs.items[i], in_view);
    for (oc_value *value = graph->first_initializer; value; value = value->next_initializer)
        define(value, in_view);
    OC_FOR_NODES(node, graph) {
        for (size_t i = 0; oc_node_subgraph(node, i); i++)
            unshadow(oc_node_subgraph(node, i), in_view);
        for (size_t i = 0; i < node->outputs.count; i++)
            if (node->outputs.items[i])
                define(node->outputs.items[i], in_view);
    }
}

void oc_model_unshadow(oc_model *model) {
    if (!model->has_subgraphs)
        return;
    oc_arena arena = {0};
    bool *in_view = OC_NEW_ARRAY(&arena, bool, model->values.count);
    for (size_t i = 0; i < model->roots.count; i++)
        unshadow(model->roots.items[i], in_view);
    oc_arena_clear(&arena);
}
