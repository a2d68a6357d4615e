/* Graphs: their inputs, outputs, initializers and imports, and walks over all of them. */
#include "base/text.h"
#include "ir/edit.h"

oc_graph *oc_graph_new(oc_node *owner) {
    oc_graph *graph = OC_NEW(&owner->graph->model->arena, oc_graph);
    graph->model = owner->graph->model;
    graph->owner = owner;
    graph->model->has_subgraphs = true;
    return graph;
}

oc_model *oc_graph_model(const oc_graph *graph) {
    return graph->model;
}

const char *oc_graph_name(const oc_graph *graph) {
    return oc_or_empty(graph->name);
}

void oc_graph_set_name(oc_graph *graph, const char *name) {
    if (graph->function) /* its callers know it by name */
        return;
    graph->name = oc_arena_string(&graph->model->arena, name);
    graph->model->revision++;
}

oc_node *oc_graph_owner(const oc_graph *graph) {
    return graph->owner;
}

bool oc_graph_is_function(const oc_graph *graph) {
    return graph->function != NULL;
}

oc_graph *oc_graph_root(const oc_graph *graph) {
    while (graph->owner)
        graph = graph->owner->graph;
    return (oc_graph *)graph;
}

bool oc_graph_encloses(const oc_graph *outer, const oc_graph *inner) {
    while (inner != outer && inner->owner)
        inner = inner->owner->graph;
    return inner == outer;
}

oc_import *oc_graph_find_import(const oc_graph *graph, const char *domain) {
    const oc_imports *imports = &oc_graph_root(graph)->imports;
    for (size_t i = 0; i < imports->count; i++)
        if (oc_same(imports->items[i].domain, domain))
            return &imports->items[i];
    return NULL;
}

int64_t oc_graph_opset(const oc_graph *graph, const char *domain) {
    const oc_import *import = oc_graph_find_import(graph, domain);
    return import ? import->version : 0;
}

void oc_graph_set_opset(oc_graph *graph, const char *domain, int64_t version) {
    oc_model *model = graph->model;
    oc_import *import = oc_graph_find_import(graph, domain);
    oc_imports *imports = &oc_graph_root(graph)->imports;
    if (oc_graph_opset(graph, domain) == version)
        return;
    if (import && version == 0)
        OC_ERASE(*imports, (size_t)(import - imports->items));
    else if (import)
        import->version = version;
    else
        OC_PUSH(&model->arena, *imports,
                (oc_import){oc_arena_string(&model->arena, domain), version});
    model->revision++;
    oc_model_raise_ir_version(model, oc_ir_version_for_opset(domain, version));
}

/* The main graph and the functions have to agree on what an operator means. */
static int64_t version_to_import(const oc_graph *graph, const char *domain) {
    /* qonnx takes the version of its channels-last operators for that of the standard ones. */
    int64_t version = oc_same(domain, OC_CHANNELS_LAST) ? oc_graph_opset(graph, "") : 0;
    for (size_t i = 0; !version && i < graph->model->roots.count; i++)
        version = oc_graph_opset(graph->model->roots.items[i], domain);
    return version ? version : 1;
}

int64_t oc_graph_require_import(oc_graph *graph, const char *domain) {
    if (oc_graph_opset(graph, domain) == 0)
        oc_graph_set_opset(graph, domain, version_to_import(graph, domain));
    return oc_graph_opset(graph, domain);
}

oc_node *oc_graph_first_node(const oc_graph *graph) {
    return graph->first_node;
}

oc_node *oc_graph_last_node(const oc_graph *graph) {
    return graph->last_node;
}

size_t oc_graph_input_count(const oc_graph *graph) {
    return graph->inputs.count;
}

oc_value *oc_graph_input(const oc_graph *graph, size_t index) {
    return index < graph->inputs.count ? graph->inputs.items[index] : NULL;
}

size_t oc_graph_output_count(const oc_graph *graph) {
    return graph->outputs.count;
}

oc_value *oc_graph_output(const oc_graph *graph, size_t index) {
    return index < graph->outputs.count ? graph->outputs.items[index]->value : NULL;
}

oc_value *oc_graph_first_initializer(const oc_graph *graph) {
    return graph->first_initializer;
}

oc_value *oc_graph_find_value(const oc_graph *graph, const char *name) {
    for (;; graph = graph->owner->graph) {
        oc_value *value = oc_map_get(&graph->values, name);
        if (value || !graph->owner)
            return value;
    }
}

void oc_graph_collect_values(oc_arena *arena, const oc_graph *graph, oc_values *values) {
    for (size_t i = 0; i < graph->inputs.count; i++)
        OC_PUSH(arena, *values, graph->inputs.items[i]);
    for (oc_value *v = graph->first_initializer; v; v = v->next_initializer)
        if (!v->is_input)
            OC_PUSH(arena, *values, v);
    OC_FOR_NODES(node, graph)
        for (size_t i = 0; i < node->outputs.count; i++)
            if (node->outputs.items[i])
                OC_PUSH(arena, *values, node->outputs.items[i]);
}

const char *oc_suggest_value(const oc_graph *graph, const char *name) {
    oc_suggestion suggestion = {.typed = name};
    const oc_values *values = &graph->model->values;
    for (size_t id = 0; id < values->count; id++)
        if (oc_graph_find_value(graph, values->items[id]->label.name) == values->items[id])
            oc_suggestion_consider(&suggestion, values->items[id]->label.name);
    return oc_suggestion_text(&graph->model->arena, &suggestion);
}

void oc_graph_count_edit(const oc_graph *graph) {
    graph->model->revision++;
    graph->model->has_stale_calls |= oc_graph_root(graph)->function != NULL;
}

static void touch(oc_graph *graph) {
    oc_graph_count_edit(graph);
    if (graph->owner)
        oc_node_touch(graph->owner);
}

oc_value *oc_graph_add_initializer(oc_graph *graph, const char *name, const oc_tensor *tensor) {
    oc_model_raise_ir_version(graph->model, OC_IR_WITH_DEFAULTS);
    oc_value *value = oc_value_new(graph, oc_model_fresh_name(graph->model, name));
    oc_value_store(value, tensor);
    return value;
}

void oc_graph_append_input(oc_graph *graph, oc_value *value) {
    value->is_input = true;
    OC_PUSH(&graph->model->arena, graph->inputs, value);
    if (value->initializer) /* which may now be a mere default */
        oc_value_store(value, value->initializer);
    touch(graph);
}

oc_value *oc_graph_add_input(oc_graph *graph, const char *name, const oc_type *type) {
    oc_value *value = oc_value_new(graph, oc_model_fresh_name(graph->model, name));
    value->label.declared = type;
    oc_graph_append_input(graph, value);
    return value;
}

size_t oc_graph_freeze_inputs(oc_graph *graph, bool (*chosen)(const oc_value *input)) {
    size_t kept = 0;
    for (size_t i = 0; i < graph->inputs.count; i++) {
        oc_value *input = graph->inputs.items[i];
        if (input->initializer && chosen(input)) {
            input->is_input = false;
            if (!oc_value_is_output(input))
                input->label.declared = NULL;
            oc_value_store(input, input->initializer);
        } else {
            graph->inputs.items[kept++] = input;
        }
    }
    size_t frozen = graph->inputs.count - kept;
    graph->inputs.count = kept;
    /* Raising the version calls this function again, which then finds nothing to freeze. */
    if (frozen)
        oc_model_raise_ir_version(graph->model, OC_IR_WITH_DEFAULTS);
    return frozen;
}

void oc_graph_add_output(oc_graph *graph, oc_value *value) {
    oc_use *use = OC_NEW(&graph->model->arena, oc_use);
    *use = (oc_use){.graph = graph, .index = graph->outputs.count};
    OC_PUSH(&graph->model->arena, graph->outputs, use);
    oc_graph_set_output(graph, use->index, value);
}

void oc_graph_set_output(oc_graph *graph, size_t index, oc_value *value) {
    oc_use_set(graph->outputs.items[index], value);
    touch(graph);
}

void oc_graph_separate_output(oc_graph *graph, size_t index, const char *name) {
    oc_value *shared = oc_graph_output(graph, index);
    oc_value *copy =
        oc_node_output(oc_graph_add_node(graph, NULL, "", "Identity", 1, &shared, 1), 0);
    oc_value_set_name(copy, oc_model_fresh_name(graph->model, name));
    oc_value_declare(copy, oc_value_declared_type(shared));
    oc_use_set(graph->outputs.items[index], copy);
    /* Verification pairs outputs by their first names. */
    copy->label.former_name = oc_first_name(shared);
    oc_record_rename(graph->model, OC_RENAMED_OUTPUT, shared->label.name, copy->label.name);
    touch(graph);
}

void oc_graph_remove_initializer(oc_value *value) {
    oc_graph *graph = value->graph;
    if (!value->initializer)
        return;
    oc_value *previous = value->previous_initializer;
    oc_value *next = value->next_initializer;
    *(previous ? &previous->next_initializer : &graph->first_initializer) = next;
    *(next ? &next->previous_initializer : &graph->last_initializer) = previous;
    oc_value_discard(value);
    graph->model->revision++;
}

void oc_graph_discard(oc_graph *graph) {
    for (size_t i = 0; i < graph->outputs.count; i++)
        oc_use_set(graph->outputs.items[i], NULL);
    while (graph->last_node)
        oc_node_remove(graph->last_node);
    while (graph->first_initializer)
        oc_graph_remove_initializer(graph->first_initializer);
}

/* The next subgraph of the same node, or the next root. */
static oc_graph *next_sibling(const oc_graph *graph) {
    if (!graph->owner)
        return oc_model_root(graph->model, graph->root_index + 1);
    for (size_t i = 0; oc_node_subgraph(graph->owner, i); i++)
        if (oc_node_subgraph(graph->owner, i) == graph)
            return oc_node_subgraph(graph->owner, i + 1);
    return NULL;
}

static oc_graph *first_subgraph_from(const oc_node *node) {
    while (node && !oc_node_subgraph(node, 0))
        node = oc_node_next(node);
    return node ? oc_node_subgraph(node, 0) : NULL;
}

oc_graph *oc_graph_successor(const oc_graph *graph) {
    oc_graph *next = graph->model->has_subgraphs ? first_subgraph_from(graph->first_node) : NULL;
    while (!next) {
        next = next_sibling(graph);
        if (next || !graph->owner)
            break;
        next = first_subgraph_from(oc_node_next(graph->owner));
        graph = graph->owner->graph;
    }
    return next;
}

/* The first node that the walk meets once it is done with `graph`. */
static oc_node *first_node_after(const oc_graph *graph) {
    for (;;) {
        oc_graph *sibling = next_sibling(graph);
        if (!sibling && !graph->owner)
            return NULL;
        oc_node *node = sibling ? sibling->first_node : oc_node_next(graph->owner);
        if (node)
            return node;
        graph = sibling ? sibling : graph->owner->graph;
    }
}

static oc_node *first_node_from(const oc_graph *graph) {
    return graph->first_node ? graph->first_node : first_node_after(graph);
}

oc_node *oc_model_first_node(const oc_model *model) {
    return first_node_from(oc_model_graph(model));
}

oc_node *oc_node_successor(const oc_node *node) {
    const oc_graph *subgraph = oc_node_subgraph(node, 0);
    if (subgraph)
        return first_node_from(subgraph);
    oc_node *next = oc_node_next(node);
    return next ? next : first_node_after(node->graph);
}
