#include "show/diff.h"

#include <inttypes.h>
#include <stdlib.h>

const char *const oc_fate_names[OC_FATE_COUNT] = {
    [OC_NODE_SAME] = "same",       [OC_NODE_RENAMED] = "renamed", [OC_NODE_CHANGED] = "changed",
    [OC_NODE_REMOVED] = "removed", [OC_NODE_ADDED] = "added",
};

typedef struct {
    oc_arena *arena;
    oc_diff *diff;
    oc_map input_partners; /* of the main graph, by value id */
} differ;

OC_PRINTF(2, 3) static void add_part(oc_text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    oc_text_format(text, "%s%s", text->size ? "; " : "",
                   oc_arena_vformat(text->arena, format, arguments));
    va_end(arguments);
}

static size_t position_in(const oc_values *list, const oc_value *value) {
    size_t position = 0;
    while (list->items[position] != value)
        position++;
    return position;
}

static bool is_unpaired(const differ *d, int side, const oc_value *value) {
    return value->producer && !d->diff->pairing.partners[side][value->producer->id];
}

/* A node that was added or removed explains itself, so what reads it counts as wired alike. */
static bool are_wired_alike(const differ *d, const oc_value *a, const oc_value *b) {
    if (!a || !b)
        return a == b;
    if (is_unpaired(d, 0, a) || is_unpaired(d, 1, b))
        return true;
    const oc_tensor *held = oc_stored_tensor(a), *now_held = oc_stored_tensor(b);
    if (held || now_held)
        return held && now_held && oc_tensor_equal(held, now_held);
    if (a->producer || b->producer)
        return a->producer && d->diff->pairing.partners[0][a->producer->id] == b->producer &&
               position_in(&a->producer->outputs, a) == position_in(&b->producer->outputs, b);
    if (a->graph == oc_model_graph(a->graph->model))
        return oc_map_find(&d->input_partners, &a->id, sizeof a->id) == b;
    return position_in(&a->graph->inputs, a) == position_in(&b->graph->inputs, b);
}

static const char *show_operand(oc_arena *arena, const oc_value *value) {
    return !value ? "none" : value->initializer ? oc_spell_port(arena, value) : value->label.name;
}

static void compare_operand(const differ *d, oc_text *how, const char *role, size_t index,
                            const oc_value *a, const oc_value *b) {
    if (are_wired_alike(d, a, b))
        return;
    const char *was = show_operand(d->arena, a), *is = show_operand(d->arena, b);
    if (oc_same(was, is))
        add_part(how, "%s %zu, %s, %s", role, index, is,
                 oc_stored_tensor(a) ? "has other values" : "comes from elsewhere");
    else
        add_part(how, "%s %zu: %s -> %s", role, index, was, is);
}

static void compare_results(const differ *d, oc_text *how, const oc_graph *a, const oc_graph *b) {
    for (size_t i = 0; i < a->outputs.count || i < b->outputs.count; i++)
        compare_operand(d, how, "result", i, oc_graph_output(a, i), oc_graph_output(b, i));
}

/* The nodes of subgraphs are compared on their own. */
static void compare_attr(const differ *d, oc_text *how, const oc_attr *a, const oc_attr *b) {
    const char *name = a ? a->name : b->name;
    if (a && b && oc_attr_graph(a, 0) && oc_attr_graph(b, 0) && a->count == b->count) {
        for (size_t i = 0; i < a->count; i++)
            compare_results(d, how, a->graphs[i], b->graphs[i]);
    } else if (!oc_attr_equal(a, b)) {
        const char *was = a ? oc_spell_attr(d->arena, a) : "none";
        const char *is = b ? oc_spell_attr(d->arena, b) : "none";
        if (oc_same(was, is))
            add_part(how, "%s has other values", name);
        else
            add_part(how, "%s: %s -> %s", name, was, is);
    }
}

static const char *find_edits(const differ *d, const oc_node *a, const oc_node *b) {
    oc_text how = {d->arena};
    if (!oc_same(a->domain, b->domain))
        add_part(&how, "it was %s", oc_operator_name(d->arena, a));
    for (size_t i = 0; i < a->attrs.count; i++)
        compare_attr(d, &how, a->attrs.items[i], oc_node_attr(b, a->attrs.items[i]->name));
    for (size_t i = 0; i < b->attrs.count; i++)
        if (!oc_node_attr(a, b->attrs.items[i]->name))
            compare_attr(d, &how, NULL, b->attrs.items[i]);
    for (size_t i = 0; i < a->inputs.count || i < b->inputs.count; i++)
        compare_operand(d, &how, "input", i, oc_node_input(a, i), oc_node_input(b, i));
    if (oc_node_function(a) && oc_node_function(b))
        compare_results(d, &how, oc_node_function(a), oc_node_function(b));
    if (a->outputs.count != b->outputs.count)
        add_part(&how, "outputs: %zu -> %zu", a->outputs.count, b->outputs.count);
    return oc_text_string(&how);
}

static void compare_names(oc_text *how, const oc_value *a, const oc_value *b) {
    if (a && b && !oc_same(a->label.name, b->label.name))
        add_part(how, "%s -> %s", a->label.name, b->label.name);
}

static const char *find_renames(const differ *d, const oc_node *a, const oc_node *b) {
    oc_text how = {d->arena};
    if (!oc_same(oc_node_name(a), oc_node_name(b)))
        add_part(&how, "[%s] -> [%s]", oc_node_name(a), oc_node_name(b));
    for (size_t i = 0; i < a->outputs.count; i++)
        compare_names(&how, a->outputs.items[i], oc_node_output(b, i));
    for (size_t i = 0; i < a->inputs.count; i++)
        if (oc_node_input(a, i) && oc_node_input(a, i)->initializer)
            compare_names(&how, oc_node_input(a, i), oc_node_input(b, i));
    return oc_text_string(&how);
}

static void judge(differ *d, const oc_node *a, const oc_node *b) {
    oc_node_change change = {a ? OC_NODE_REMOVED : OC_NODE_ADDED, {a, b}, ""};
    if (a && b && *(change.how = find_edits(d, a, b)))
        change.fate = OC_NODE_CHANGED;
    else if (a && b)
        change.fate = *(change.how = find_renames(d, a, b)) ? OC_NODE_RENAMED : OC_NODE_SAME;
    for (int side = 0; side < 2; side++)
        if (change.nodes[side])
            d->diff->fates[side][change.nodes[side]->id] = change.fate;
    d->diff->counts[change.fate]++;
    if (change.fate != OC_NODE_SAME)
        OC_PUSH(d->arena, d->diff->changes, change);
}

OC_PRINTF(2, 3) static void note(differ *d, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    OC_PUSH(d->arena, d->diff->interface, oc_arena_vformat(d->arena, format, arguments));
    va_end(arguments);
}

static oc_values ports_of(oc_arena *arena, const oc_graph *graph, bool are_inputs) {
    oc_values ports = {0};
    for (size_t i = 0; are_inputs && i < graph->inputs.count; i++)
        if (!graph->inputs.items[i]->initializer)
            OC_PUSH(arena, ports, graph->inputs.items[i]);
    for (size_t i = 0; !are_inputs && i < graph->outputs.count; i++)
        OC_PUSH(arena, ports, oc_graph_output(graph, i));
    return ports;
}

static oc_map index_by_name(oc_arena *arena, const oc_values *ports) {
    oc_map index = {0};
    for (size_t i = 0; i < ports->count; i++)
        oc_map_put(arena, &index, ports->items[i]->label.name, &ports->items[i]);
    return index;
}

static void compare_port(differ *d, const char *role, const oc_value *a, oc_value *b) {
    const char *was = oc_spell_port(d->arena, a), *is = oc_spell_port(d->arena, b);
    if (!oc_same(was, is))
        note(d, "%s %s -> %s", role, was, is);
    if (oc_same(role, "input"))
        *oc_map_slot(d->arena, &d->input_partners, &a->id, sizeof a->id) = b;
    else if (!are_wired_alike(d, a, b))
        note(d, "%s %s comes from elsewhere", role, b->label.name);
}

/* Ports pair by name, and those that are left over by order. */
static void compare_ports(differ *d, const char *role, oc_values before, oc_values after) {
    oc_map old_names = index_by_name(d->arena, &before),
           new_names = index_by_name(d->arena, &after);
    size_t spare = 0;
    for (size_t i = 0; i < before.count; i++) {
        oc_value **match = oc_map_get(&new_names, before.items[i]->label.name);
        for (; !match && spare < after.count; spare++)
            if (!oc_map_get(&old_names, after.items[spare]->label.name))
                match = &after.items[spare];
        if (!match) {
            note(d, "%s %s is removed", role, oc_spell_port(d->arena, before.items[i]));
            continue;
        }
        compare_port(d, role, before.items[i], *match);
        if (before.count == after.count && match != &after.items[i] &&
            before.items[i]->output_count < 2)
            note(d, "%s %s moves from %zu to %td", role, (*match)->label.name, i,
                 match - after.items);
    }
    for (; spare < after.count; spare++)
        if (!oc_map_get(&old_names, after.items[spare]->label.name))
            note(d, "%s %s is added", role, oc_spell_port(d->arena, after.items[spare]));
}

static void compare_import(differ *d, const char *domain, const oc_graph *a, const oc_graph *b) {
    int64_t was = oc_graph_opset(a, domain), is = oc_graph_opset(b, domain);
    const char *name = oc_domain_name(domain);
    if (was != is && was && is)
        note(d, "opset of %s: %" PRId64 " -> %" PRId64, name, was, is);
    else if (was != is)
        note(d, "opset %" PRId64 " of %s is %s", is ? is : was, name, is ? "added" : "removed");
}

static void compare_interfaces(differ *d, const oc_graph *a, const oc_graph *b) {
    for (size_t i = 0; i < a->imports.count; i++)
        compare_import(d, a->imports.items[i].domain, a, b);
    for (size_t i = 0; i < b->imports.count; i++)
        if (!oc_graph_opset(a, b->imports.items[i].domain))
            compare_import(d, b->imports.items[i].domain, a, b);
    oc_values before = ports_of(d->arena, a, true), after = ports_of(d->arena, b, true);
    compare_ports(d, "input", before, after);
    if (a->inputs.count - before.count != b->inputs.count - after.count)
        note(d, "inputs with an initializer: %zu -> %zu", a->inputs.count - before.count,
             b->inputs.count - after.count);
    compare_ports(d, "output", ports_of(d->arena, a, false), ports_of(d->arena, b, false));
}

oc_diff *oc_diff_new(const oc_model *first, const oc_model *second) {
    oc_diff *diff = oc_alloc(sizeof *diff);
    differ d = {&diff->arena, diff};
    diff->pairing = oc_pair_nodes(d.arena, first, second);
    diff->fates[0] = OC_NEW_ARRAY(d.arena, oc_fate, first->node_ids);
    diff->fates[1] = OC_NEW_ARRAY(d.arena, oc_fate, second->node_ids);
    compare_interfaces(&d, oc_model_graph(first), oc_model_graph(second));
    OC_FOR_ALL_NODES(node, first)
        judge(&d, node, diff->pairing.partners[0][node->id]);
    OC_FOR_ALL_NODES(node, second)
        if (!diff->pairing.partners[1][node->id])
            judge(&d, NULL, node);
    return diff;
}

void oc_diff_free(oc_diff *diff) {
    if (diff)
        oc_arena_clear(&diff->arena);
    free(diff);
}

const oc_node_change *oc_diff_node(const oc_diff *diff, size_t index) {
    return index < diff->changes.count ? &diff->changes.items[index] : NULL;
}

const char *oc_diff_interface(const oc_diff *diff, size_t index) {
    return index < diff->interface.count ? diff->interface.items[index] : NULL;
}

const char *oc_spell_change(oc_arena *arena, const oc_node_change *change) {
    return oc_spell_node(arena, change->nodes[change->nodes[1] != NULL]);
}
