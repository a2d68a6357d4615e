/* Copying a whole model, or a graph within its model. Tensors are shared, never copied. */
#include "base/text.h"
#include "ir/edit.h"
#include "ir/join.h"

typedef struct {
    oc_model *model; /* of the copy */
    oc_arena scratch;
    /* From an original's id to its copy: an array for a whole model, and a map for a part. */
    void **all_values;
    oc_map values;
    oc_node *caller; /* the node that a graph is being spliced in for, or NULL */
    const oc_graph *spliced;
} copier;

static const char *copy_string(copier *c, const char *text) {
    return oc_arena_string(&c->model->arena, text);
}

static oc_dim import_dim(void *table, oc_dim dim) {
    return oc_dim_import(table, dim);
}

static const oc_type *copy_type(copier *c, const oc_type *type) {
    return type ? oc_type_map(&c->model->arena, type, import_dim, c->model->dims) : NULL;
}

static oc_entries copy_entries(copier *c, const oc_entries *entries) {
    oc_entries copy = {0};
    for (size_t i = 0; i < entries->count; i++) {
        const oc_entry *entry = &entries->items[i];
        OC_PUSH(&c->model->arena, copy,
                (oc_entry){copy_string(c, entry->key), copy_string(c, entry->text)});
    }
    return copy;
}

static void **slot_for(copier *c, const oc_value *value) {
    return c->all_values ? &c->all_values[value->id]
                         : oc_map_slot(&c->scratch, &c->values, &value->id, sizeof value->id);
}

/* A value from outside what is being copied stands for itself. */
static oc_value *counterpart(copier *c, oc_value *value) {
    oc_value *copy = value ? *slot_for(c, value) : NULL;
    bool is_omitted = !copy && value && value->is_input && value->graph == c->spliced;
    return copy || is_omitted ? copy : value;
}

/* A spliced value joins a graph that may have its name already. */
static const char *name_for(copier *c, const oc_value *value, const oc_graph *graph) {
    const char *name = value->label.name;
    bool is_taken = value->graph == c->spliced && oc_graph_find_value(graph, name);
    return is_taken ? oc_model_fresh_name(c->model, name) : copy_string(c, name);
}

static oc_value *copy_value(copier *c, const oc_value *value, oc_graph *graph) {
    void **slot = slot_for(c, value);
    if (*slot)
        return *slot;
    oc_value *copy = *slot = oc_value_new(graph, name_for(c, value, graph));
    if (c->spliced && c->spliced->function) /* what it declares may be for another call */
        return copy;
    copy->label.former_name = copy_string(c, value->label.former_name);
    copy->label.declared = copy_type(c, value->label.declared);
    copy->label.annotations = copy_entries(c, &value->label.annotations);
    copy->label.source = value->label.source;
    copy->label.position = value->label.position;
    copy->is_retyped = value->is_retyped;
    return copy;
}

static void copy_contents(copier *c, const oc_graph *graph, oc_graph *copy);

/* `owner` is NULL for the default of a function's attribute. */
static const void *copy_items(copier *c, const oc_attr *attr, oc_node *owner) {
    oc_arena *arena = &c->model->arena;
    if (oc_attr_floats(attr))
        return OC_COPY_ARRAY(arena, float, attr->floats, attr->count);
    if (oc_attr_ints(attr))
        return OC_COPY_ARRAY(arena, int64_t, attr->ints, attr->count);
    if (oc_attr_tensor(attr, 0))
        return OC_COPY_ARRAY(arena, oc_tensor *, attr->tensors, attr->count);
    if (oc_attr_strings(attr)) {
        oc_string *strings = OC_COPY_ARRAY(arena, oc_string, attr->strings, attr->count);
        for (size_t i = 0; i < attr->count; i++)
            strings[i].bytes = oc_arena_substring(arena, strings[i].bytes, strings[i].size);
        return strings;
    }
    if (oc_attr_graph(attr, 0)) {
        oc_graph **graphs = OC_NEW_ARRAY(arena, oc_graph *, attr->count);
        for (size_t i = 0; i < attr->count; i++) {
            graphs[i] = oc_graph_new(owner);
            copy_contents(c, attr->graphs[i], graphs[i]);
        }
        return graphs;
    }
    const oc_type **types = OC_NEW_ARRAY(arena, const oc_type *, attr->count);
    for (size_t i = 0; i < attr->count; i++)
        types[i] = copy_type(c, attr->types[i]);
    return types;
}

static oc_attr copy_attr(copier *c, const oc_attr *attr, oc_node *owner) {
    oc_attr copy = *attr;
    copy.name = copy_string(c, attr->name);
    copy.reference = copy_string(c, attr->reference);
    copy.items = copy_items(c, attr, owner);
    return copy;
}

/* What a reference stands for in the call being spliced, which may be nothing. */
static const oc_attr *resolved(const copier *c, const oc_attr *attr) {
    if (!attr->reference || !c->spliced || !c->spliced->function)
        return attr;
    const oc_attr *given = oc_node_attr(c->caller, attr->reference);
    return given ? given : oc_node_function_default(c->caller, attr->reference);
}

static void copy_node(copier *c, const oc_node *node, oc_graph *graph) {
    const char *name = c->spliced && *oc_node_name(node)
                           ? oc_model_fresh_node_name(c->model, node->name)
                           : copy_string(c, node->name);
    bool is_static = node->schema && node->op_type == node->schema->op_type;
    oc_node *copy = oc_node_new(graph, *node->domain ? copy_string(c, node->domain) : "",
                                is_static ? node->op_type : copy_string(c, node->op_type), name);
    copy->overload = copy_string(c, node->overload);
    copy->opset = node->opset;
    copy->schema = node->schema;
    copy->is_kept = node->is_kept;
    copy->stands_in_exactly = node->stands_in_exactly;
    copy->source = node->source;
    for (size_t i = 0; i < node->inputs.count; i++)
        oc_node_append_input(copy, counterpart(c, oc_node_input(node, i)));
    for (size_t i = 0; i < node->outputs.count; i++) {
        const oc_value *output = node->outputs.items[i];
        oc_node_append_output(copy, output ? copy_value(c, output, graph) : NULL);
    }
    oc_node_place(copy, node->graph == c->spliced ? c->caller : NULL);
    for (size_t i = 0; i < node->attrs.count; i++) {
        const oc_attr *stated = resolved(c, node->attrs.items[i]);
        if (!stated)
            continue;
        oc_attr attr = copy_attr(c, stated, copy);
        attr.name = copy_string(c, node->attrs.items[i]->name);
        oc_node_put_attr(copy, &attr);
    }
}

static void copy_body(copier *c, const oc_graph *graph, oc_graph *copy) {
    for (oc_value *value = graph->first_initializer; value; value = value->next_initializer)
        oc_value_store(copy_value(c, value, copy), value->initializer);
    OC_FOR_NODES(node, graph)
        copy_node(c, node, copy);
}

static void copy_contents(copier *c, const oc_graph *graph, oc_graph *copy) {
    copy->name = copy_string(c, graph->name);
    copy->source = graph->source;
    copy->metadata = copy_entries(c, &graph->metadata);
    for (size_t i = 0; i < graph->imports.count; i++) {
        const oc_import *import = &graph->imports.items[i];
        OC_PUSH(&c->model->arena, copy->imports,
                (oc_import){copy_string(c, import->domain), import->version});
    }
    for (size_t i = 0; i < graph->inputs.count; i++)
        oc_graph_append_input(copy, copy_value(c, graph->inputs.items[i], copy));
    copy_body(c, graph, copy);
    for (size_t i = 0; i < graph->outputs.count; i++)
        oc_graph_add_output(copy, counterpart(c, oc_graph_output(graph, i)));
}

void oc_node_copy_attr(oc_node *node, const char *name, const oc_attr *attr) {
    copier c = {node->graph->model};
    oc_attr copy = *attr;
    copy.name = copy_string(&c, name);
    if (oc_attr_graph(attr, 0))
        copy.items = copy_items(&c, attr, node);
    oc_node_put_attr(node, &copy);
    oc_arena_clear(&c.scratch);
}

void oc_graph_splice(const oc_graph *body, oc_node *caller, oc_value *const *inputs,
                     oc_value **results) {
    copier c = {body->model, .caller = caller, .spliced = body};
    for (size_t i = 0; i < body->inputs.count; i++)
        *slot_for(&c, body->inputs.items[i]) = inputs[i];
    if (body->first_initializer)
        oc_model_raise_ir_version(c.model, OC_IR_WITH_DEFAULTS);
    copy_body(&c, body, caller->graph);
    for (size_t i = 0; i < body->outputs.count; i++)
        results[i] = counterpart(&c, oc_graph_output(body, i));
    oc_arena_clear(&c.scratch);
}

static void copy_function(copier *c, const oc_graph *body) {
    const oc_function *function = body->function;
    oc_arena *arena = &c->model->arena;
    oc_graph *copy =
        oc_model_add_function(c->model, function->domain, body->name, function->overload);
    for (size_t i = 0; i < function->defaults.count; i++) {
        const oc_attr *attr = function->defaults.items[i];
        oc_attr fallback = copy_attr(c, attr, NULL);
        OC_PUSH(arena, copy->function->defaults, OC_COPY_ARRAY(arena, oc_attr, &fallback, 1));
    }
    copy_contents(c, body, copy);
}

oc_model *oc_model_clone(const oc_model *model) {
    oc_model *copy = oc_model_new(model->ir_version);
    copier c = {copy};
    c.all_values = OC_NEW_ARRAY(&c.scratch, void *, model->values.count);
    copy->source = model->source;
    copy->bytes = model->bytes;
    copy->external_data = model->external_data;
    copy->has_annotations = model->has_annotations;
    copy->is_stripped = model->is_stripped;
    copy->has_plain_storage = model->has_plain_storage;
    copy->has_training_info = model->has_training_info;
    copy->metadata = copy_entries(&c, &model->metadata);
    for (size_t i = 0; i < model->held.count; i++)
        oc_model_hold(copy, oc_shared_retain(model->held.items[i]));
    for (size_t i = 0; i < model->outside_operators.count; i++)
        OC_PUSH(&copy->arena, copy->outside_operators, model->outside_operators.items[i]);
    for (size_t i = 0; i < model->renames.count; i++) {
        const oc_rename *rename = &model->renames.items[i];
        oc_record_rename(copy, rename->kind, copy_string(&c, rename->from),
                         copy_string(&c, rename->to));
    }
    for (size_t i = 0; i < model->changes.count; i++)
        oc_record_change(copy, model->changes.items[i]);
    oc_map_reserve(&copy->arena, &oc_model_graph(copy)->values, oc_model_graph(model)->live_values);
    copy_contents(&c, oc_model_graph(model), oc_model_graph(copy));
    for (size_t i = 1; i < model->roots.count; i++)
        copy_function(&c, model->roots.items[i]);
    oc_arena_clear(&c.scratch);
    return copy;
}

void oc_model_append(oc_model *model, const oc_model *other, oc_value *const *sources,
                     oc_value **results) {
    copier c = {model};
    c.all_values = OC_NEW_ARRAY(&c.scratch, void *, other->values.count);
    const oc_graph *graph = oc_model_graph(other);
    oc_graph *copy = oc_model_graph(model);
    size_t first_new = model->values.count;
    for (size_t i = 0; i < other->held.count; i++)
        oc_model_hold(model, oc_shared_retain(other->held.items[i]));
    for (size_t i = 0; i < graph->inputs.count; i++) {
        *slot_for(&c, graph->inputs.items[i]) = sources[i];
        if (!sources[i])
            oc_graph_append_input(copy, copy_value(&c, graph->inputs.items[i], copy));
    }
    for (oc_value *value = graph->first_initializer; value; value = value->next_initializer) {
        oc_value *stored = copy_value(&c, value, copy);
        if (stored->id >= first_new) /* and no source, which has no use for a default */
            oc_value_store(stored, value->initializer);
    }
    OC_FOR_NODES(node, graph)
        copy_node(&c, node, copy);
    for (size_t i = 0; i < graph->outputs.count; i++)
        results[i] = counterpart(&c, oc_graph_output(graph, i));
    for (size_t i = 1; i < other->roots.count; i++) {
        const oc_graph *body = other->roots.items[i];
        if (!oc_model_find_function(model, body->function->domain, body->name,
                                    body->function->overload))
            copy_function(&c, body);
    }
    oc_arena_clear(&c.scratch);
}
