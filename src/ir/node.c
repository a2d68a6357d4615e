/* Nodes: their operator, their operands and their place in the order. */
#include "base/text.h"
#include "ir/edit.h"
#include "ir/schema/conform.h"
#include "ir/schema/onnxruntime.h"

static oc_arena *arena_of(const oc_node *node) {
    return &node->graph->model->arena;
}

static void bind_schema(oc_node *node, int64_t opset) {
    node->opset = opset;
    node->schema = oc_schema_for_node(node->domain, node->op_type, opset);
    /* Every pass reads these of every node, and the schema's text is always in the cache. */
    if (node->schema && oc_same(node->op_type, node->schema->op_type))
        node->op_type = node->schema->op_type;
    node->domain = *node->domain ? node->domain : "";
}

oc_node *oc_node_new(oc_graph *graph, const char *domain, const char *op_type, const char *name) {
    oc_model *model = graph->model;
    oc_node *node = OC_NEW(&model->node_arena, oc_node);
    *node = (oc_node){.id = model->node_ids++,
                      .graph = graph,
                      .domain = oc_or_empty(domain),
                      .op_type = oc_or_empty(op_type),
                      .name = name};
    bind_schema(node, oc_graph_opset(graph, node->domain));
    if (name)
        oc_add_name(&model->arena, &model->node_names, name);
    return node;
}

void oc_node_invalidate(oc_node *node) {
    for (; node; node = node->graph->owner)
        node->is_inferred = false;
}

void oc_node_touch(oc_node *node) {
    const oc_model *model = node->graph->model;
    oc_graph_count_edit(node->graph);
    oc_node_invalidate(node);
    if (model->listener.node_changed)
        model->listener.node_changed(model->listener.context, node);
}

void oc_node_append_input(oc_node *node, oc_value *value) {
    oc_use *use = OC_NEW(arena_of(node), oc_use);
    *use = (oc_use){.node = node, .graph = node->graph, .index = node->inputs.count};
    OC_PUSH(arena_of(node), node->inputs, use);
    oc_use_set(use, value);
}

void oc_node_append_output(oc_node *node, oc_value *value) {
    OC_PUSH(arena_of(node), node->outputs, value);
    if (value)
        value->producer = node;
}

/* The node keeps its own links, so that a walk that stands on it can go on. */
static void unlink_node(oc_node *node) {
    oc_graph *graph = node->graph;
    *(node->previous ? &node->previous->next : &graph->first_node) = node->next;
    *(node->next ? &node->next->previous : &graph->last_node) = node->previous;
}

void oc_node_place(oc_node *node, oc_node *before) {
    oc_graph *graph = node->graph;
    if (node->previous || graph->first_node == node)
        unlink_node(node);
    node->next = before;
    node->previous = before ? before->previous : graph->last_node;
    *(node->previous ? &node->previous->next : &graph->first_node) = node;
    *(before ? &before->previous : &graph->last_node) = node;
    oc_node_touch(node);
}

oc_node *oc_graph_add_node(oc_graph *graph, oc_node *before, const char *domain,
                           const char *op_type, size_t input_count, oc_value *const *inputs,
                           size_t output_count) {
    oc_arena *arena = &graph->model->arena;
    oc_node *node =
        oc_node_new(graph, oc_arena_string(arena, domain), oc_arena_string(arena, op_type), NULL);
    while (input_count > 0 && !inputs[input_count - 1])
        input_count--;
    for (size_t i = 0; i < input_count; i++)
        oc_node_append_input(node, inputs[i]);
    const char *name = oc_arena_format(arena, "%s_out", op_type);
    for (size_t i = 0; i < output_count; i++)
        oc_node_append_output(node, oc_value_new(graph, oc_model_fresh_name(graph->model, name)));
    oc_node_place(node, before);
    return node;
}

void oc_node_remove(oc_node *node) {
    if (node->is_removed)
        return;
    unlink_node(node);
    node->is_removed = true;
    for (size_t i = 0; oc_node_subgraph(node, i); i++)
        oc_graph_discard(oc_node_subgraph(node, i));
    for (size_t i = 0; i < node->inputs.count; i++)
        oc_use_set(node->inputs.items[i], NULL);
    for (size_t i = 0; i < node->outputs.count; i++)
        if (node->outputs.items[i])
            oc_value_discard(node->outputs.items[i]);
    node->graph->model->revision++;
}

bool oc_node_always_fails(const oc_node *node) {
    return node && node->conflict;
}

size_t oc_node_id(const oc_node *node) {
    return node->id;
}

oc_graph *oc_node_graph(const oc_node *node) {
    return node->graph;
}

oc_node *oc_node_next(const oc_node *node) {
    oc_node *next = node->next;
    while (next && next->is_removed)
        next = next->next;
    return next;
}

oc_node *oc_node_previous(const oc_node *node) {
    oc_node *previous = node->previous;
    while (previous && previous->is_removed)
        previous = previous->previous;
    return previous;
}

const char *oc_node_op_type(const oc_node *node) {
    return node->op_type;
}

const char *oc_node_domain(const oc_node *node) {
    return node->domain;
}

const char *oc_node_name(const oc_node *node) {
    return oc_or_empty(node->name);
}

const char *oc_node_describe(const oc_node *node) {
    if (*oc_node_name(node))
        return oc_arena_format(arena_of(node), "%s node '%s'", node->op_type, node->name);
    for (size_t i = 0; i < node->outputs.count; i++)
        if (node->outputs.items[i])
            return oc_arena_format(arena_of(node), "%s node of '%s'", node->op_type,
                                   node->outputs.items[i]->label.name);
    return oc_arena_format(arena_of(node), "%s node", node->op_type);
}

bool oc_node_is(const oc_node *node, const char *op_type) {
    return node && node->schema && !*node->schema->domain && oc_same(node->op_type, op_type);
}

bool oc_node_is_any(const oc_node *node, const char *const *op_types) {
    while (*op_types && !oc_node_is(node, *op_types))
        op_types++;
    return *op_types != NULL;
}

/* It has the name of an operator of qonnx or onnxruntime, but was found to be something else. */
static bool is_look_alike(const oc_node *node) {
    return !node->schema && oc_schema_for_node(node->domain, node->op_type, node->opset);
}

bool oc_node_is_in(const oc_node *node, const char *domain, const char *op_type) {
    return node && oc_same(node->op_type, op_type) && !is_look_alike(node) &&
           oc_same(node->schema ? node->schema->domain : node->domain, domain);
}

int64_t oc_node_opset(const oc_node *node) {
    return node->opset;
}

int64_t oc_node_version(const oc_node *node) {
    return oc_schema_is_standard(node->schema) ? node->schema->version : 0;
}

int64_t oc_node_next_version(const oc_node *node) {
    return node->schema ? node->schema->next_version : 0;
}

bool oc_node_is_deprecated(const oc_node *node) {
    return node->schema && node->schema->is_deprecated;
}

oc_graph *oc_node_subgraph(const oc_node *node, size_t index) {
    for (size_t i = 0; i < node->attrs.count; i++) {
        const oc_attr *attr = node->attrs.items[i];
        if (attr->kind != OC_ATTR_GRAPH && attr->kind != OC_ATTR_GRAPHS)
            continue;
        if (index < attr->count)
            return attr->graphs[index];
        index -= attr->count;
    }
    return NULL;
}

bool oc_node_is_kept(const oc_node *node) {
    while (node && !node->is_kept)
        node = node->graph->owner;
    return node != NULL;
}

bool oc_node_is_unused(const oc_node *node) {
    for (size_t i = 0; i < node->outputs.count; i++)
        if (node->outputs.items[i] && node->outputs.items[i]->use_count > 0)
            return false;
    return true;
}

bool oc_node_is_removed(const oc_node *node) {
    return node->is_removed;
}

size_t oc_node_input_count(const oc_node *node) {
    return node->inputs.count;
}

oc_value *oc_node_input(const oc_node *node, size_t index) {
    return index < node->inputs.count ? node->inputs.items[index]->value : NULL;
}

size_t oc_node_output_count(const oc_node *node) {
    return node->outputs.count;
}

oc_value *oc_node_output(const oc_node *node, size_t index) {
    return index < node->outputs.count ? node->outputs.items[index] : NULL;
}

void oc_node_set_input(oc_node *node, size_t index, oc_value *value) {
    while (node->inputs.count <= index)
        oc_node_append_input(node, NULL);
    oc_use_set(node->inputs.items[index], value);
    while (node->inputs.count > 0 && !oc_node_input(node, node->inputs.count - 1))
        node->inputs.count--;
    oc_node_touch(node);
}

void oc_node_omit_output(oc_node *node, size_t index) {
    if (oc_node_output(node, index)) {
        oc_value_discard(node->outputs.items[index]);
        node->outputs.items[index] = NULL;
    }
    while (node->outputs.count > 0 && !node->outputs.items[node->outputs.count - 1])
        node->outputs.count--;
    oc_node_touch(node);
}

void oc_node_set_name(oc_node *node, const char *name) {
    oc_model *model = node->graph->model;
    const char *former = oc_node_name(node);
    if (oc_same(former, name))
        return;
    node->name = oc_arena_string(&model->arena, name);
    oc_add_name(&model->arena, &model->node_names, name);
    if (*former)
        oc_record_rename(model, OC_RENAMED_NODE, former, node->name);
    model->revision++;
}

static void set_operator(oc_node *node, const char *domain, const char *op_type, int64_t opset) {
    bool stays_foreign = is_look_alike(node) && oc_same(node->op_type, op_type) &&
                         (oc_domain_is_of_qonnx(domain) || oc_same(domain, node->domain));
    node->domain = domain;
    if (!oc_same(node->op_type, op_type))
        node->op_type = oc_arena_string(arena_of(node), op_type);
    bind_schema(node, opset);
    if (stays_foreign && !oc_schema_is_standard(node->schema))
        node->schema = NULL;
    oc_node_touch(node);
}

void oc_node_set_operator(oc_node *node, const char *op_type, int64_t opset) {
    set_operator(node, node->domain, op_type, opset);
}

void oc_node_set_domain(oc_node *node, const char *domain) {
    set_operator(node, oc_arena_string(arena_of(node), domain), node->op_type,
                 oc_graph_require_import(node->graph, domain));
    int64_t needed = oc_node_least_import(node);
    if (node->opset < needed) {
        oc_graph_set_opset(node->graph, domain, needed);
        node->opset = needed;
    }
}
