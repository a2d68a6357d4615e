/* Reading and setting the attributes of nodes. */
#include "base/text.h"
#include "ir/edit.h"

#include <math.h>

const oc_attr_spelling oc_attr_spellings[OC_ATTR_KIND_COUNT] = {
    [OC_ATTR_UNDEFINED] = {"undefined", OC_ATTR_UNDEFINED},
    [OC_ATTR_FLOAT] = {"float", OC_ATTR_FLOAT},
    [OC_ATTR_FLOATS] = {"floats", OC_ATTR_FLOAT},
    [OC_ATTR_INT] = {"int", OC_ATTR_INT},
    [OC_ATTR_INTS] = {"ints", OC_ATTR_INT},
    [OC_ATTR_STRING] = {"string", OC_ATTR_STRING},
    [OC_ATTR_STRINGS] = {"strings", OC_ATTR_STRING},
    [OC_ATTR_TENSOR] = {"tensor", OC_ATTR_TENSOR},
    [OC_ATTR_TENSORS] = {"tensors", OC_ATTR_TENSOR},
    [OC_ATTR_GRAPH] = {"graph", OC_ATTR_GRAPH},
    [OC_ATTR_GRAPHS] = {"graphs", OC_ATTR_GRAPH},
    [OC_ATTR_SPARSE_TENSOR] = {"sparse_tensor", OC_ATTR_SPARSE_TENSOR},
    [OC_ATTR_SPARSE_TENSORS] = {"sparse_tensors", OC_ATTR_SPARSE_TENSOR},
    [OC_ATTR_TYPE] = {"type_proto", OC_ATTR_TYPE},
    [OC_ATTR_TYPES] = {"type_protos", OC_ATTR_TYPE},
};

size_t oc_node_attr_count(const oc_node *node) {
    return node->attrs.count;
}

const oc_attr *oc_node_attr_at(const oc_node *node, size_t index) {
    return index < node->attrs.count ? node->attrs.items[index] : NULL;
}

/* The count of attributes if there is none by that name. */
static size_t place_of(const oc_node *node, const char *name) {
    size_t place = 0;
    while (place < node->attrs.count && !oc_same(node->attrs.items[place]->name, name))
        place++;
    return place;
}

const oc_attr *oc_node_attr(const oc_node *node, const char *name) {
    return oc_node_attr_at(node, place_of(node, name));
}

const oc_attr *oc_node_default_attr(const oc_node *node, const char *name) {
    const oc_schema_attr *known = node->schema ? oc_schema_attr_find(node->schema, name) : NULL;
    return known && known->has_default ? &known->value : NULL;
}

const oc_attr *oc_node_default_at(const oc_node *node, size_t index) {
    for (size_t i = 0; node->schema && i < node->schema->attr_count; i++)
        if (node->schema->attrs[i].has_default && index-- == 0)
            return &node->schema->attrs[i].value;
    return NULL;
}

const oc_attr *oc_node_function_default(const oc_node *caller, const char *name) {
    const oc_function *function = oc_node_function(caller)->function;
    for (size_t i = 0; i < function->defaults.count; i++)
        if (oc_same(function->defaults.items[i]->name, name))
            return function->defaults.items[i];
    return NULL;
}

bool oc_node_has_reference(const oc_node *node) {
    for (size_t i = 0; i < node->attrs.count; i++)
        if (node->attrs.items[i]->reference)
            return true;
    return false;
}

const oc_attr *oc_node_attr_or_default(const oc_node *node, const char *name) {
    const oc_attr *attr = oc_node_attr(node, name);
    return attr ? attr : oc_node_default_attr(node, name);
}

static bool holds(const oc_attr *attr, oc_attr_kind item) {
    return attr && !attr->reference && oc_attr_spellings[attr->kind].item == item;
}

int64_t oc_attr_int_or(const oc_attr *attr, int64_t fallback) {
    return oc_attr_ints(attr) && attr->count ? attr->ints[0] : fallback;
}

float oc_attr_float_or(const oc_attr *attr, float fallback) {
    return oc_attr_floats(attr) && attr->count ? attr->floats[0] : fallback;
}

const char *oc_attr_string_or(const oc_attr *attr, const char *fallback) {
    return oc_attr_strings(attr) && attr->count ? attr->strings[0].bytes : fallback;
}

int64_t oc_node_int(const oc_node *node, const char *name, int64_t fallback) {
    return oc_attr_int_or(oc_node_attr_or_default(node, name), fallback);
}

float oc_node_float(const oc_node *node, const char *name, float fallback) {
    return oc_attr_float_or(oc_node_attr_or_default(node, name), fallback);
}

const char *oc_node_string(const oc_node *node, const char *name, const char *fallback) {
    return oc_attr_string_or(oc_node_attr_or_default(node, name), fallback);
}

size_t oc_attr_count(const oc_attr *attr) {
    return attr ? attr->count : 0;
}

const float *oc_attr_floats(const oc_attr *attr) {
    return holds(attr, OC_ATTR_FLOAT) ? attr->floats : NULL;
}

const int64_t *oc_attr_ints(const oc_attr *attr) {
    return holds(attr, OC_ATTR_INT) ? attr->ints : NULL;
}

const oc_string *oc_attr_strings(const oc_attr *attr) {
    return holds(attr, OC_ATTR_STRING) ? attr->strings : NULL;
}

const oc_tensor *oc_attr_tensor(const oc_attr *attr, size_t index) {
    bool has_tensors = holds(attr, OC_ATTR_TENSOR) || holds(attr, OC_ATTR_SPARSE_TENSOR);
    return has_tensors && index < attr->count ? attr->tensors[index] : NULL;
}

oc_graph *oc_attr_graph(const oc_attr *attr, size_t index) {
    return holds(attr, OC_ATTR_GRAPH) && index < attr->count ? attr->graphs[index] : NULL;
}

const char *oc_attr_reference(const oc_attr *attr) {
    return attr ? attr->reference : NULL;
}

const char *oc_attr_name(const oc_attr *attr) {
    return attr->name;
}

oc_attr_kind oc_attr_kind_of(const oc_attr *attr) {
    return attr->kind;
}

static oc_arena *arena_of(const oc_node *node) {
    return &node->graph->model->arena;
}

static void discard_graphs(const oc_attr *attr) {
    for (size_t i = 0; oc_attr_graph(attr, i); i++)
        oc_graph_discard(attr->graphs[i]);
}

void oc_node_put_attr(oc_node *node, const oc_attr *attr) {
    const oc_attr *copy = OC_COPY_ARRAY(arena_of(node), oc_attr, attr, 1);
    size_t place = place_of(node, attr->name);
    if (place == node->attrs.count) {
        OC_PUSH(arena_of(node), node->attrs, copy);
    } else {
        discard_graphs(node->attrs.items[place]);
        node->attrs.items[place] = copy;
    }
    oc_node_touch(node);
}

void oc_node_remove_attr(oc_node *node, const char *name) {
    size_t place = place_of(node, name);
    if (place == node->attrs.count)
        return;
    discard_graphs(node->attrs.items[place]);
    OC_ERASE(node->attrs, place);
    oc_node_touch(node);
}

static void set(oc_node *node, const char *name, oc_attr_kind kind, size_t count, const void *items,
                size_t item_size) {
    oc_arena *arena = arena_of(node);
    oc_node_put_attr(node, &(oc_attr){oc_arena_string(arena, name), kind, count,
                                      .items = oc_arena_copy(arena, items, count * item_size)});
}

void oc_node_set_int(oc_node *node, const char *name, int64_t value) {
    set(node, name, OC_ATTR_INT, 1, &value, sizeof value);
}

void oc_node_set_ints(oc_node *node, const char *name, size_t count, const int64_t *values) {
    set(node, name, OC_ATTR_INTS, count, values, sizeof *values);
}

void oc_node_set_float(oc_node *node, const char *name, float value) {
    set(node, name, OC_ATTR_FLOAT, 1, &value, sizeof value);
}

void oc_node_set_floats(oc_node *node, const char *name, size_t count, const float *values) {
    set(node, name, OC_ATTR_FLOATS, count, values, sizeof *values);
}

void oc_node_set_string(oc_node *node, const char *name, const char *value) {
    oc_string string = {oc_arena_string(arena_of(node), value), strlen(value)};
    set(node, name, OC_ATTR_STRING, 1, &string, sizeof string);
}

void oc_node_set_tensor(oc_node *node, const char *name, const oc_tensor *tensor) {
    oc_model_hold(node->graph->model, oc_shared_retain(&tensor->shared));
    set(node, name, OC_ATTR_TENSOR, 1, &tensor, sizeof(oc_tensor *));
}

oc_graph *oc_node_set_graph(oc_node *node, const char *name) {
    oc_graph *graph = oc_graph_new(node);
    oc_graph_set_name(graph, name);
    set(node, name, OC_ATTR_GRAPH, 1, &graph, sizeof(oc_graph *));
    return graph;
}

static bool items_equal(const oc_attr *a, const oc_attr *b, size_t i) {
    if (oc_attr_floats(a))
        return a->floats[i] == b->floats[i] || (isnan(a->floats[i]) && isnan(b->floats[i]));
    if (oc_attr_ints(a))
        return a->ints[i] == b->ints[i];
    if (oc_attr_strings(a))
        return oc_string_equal(a->strings[i], b->strings[i]);
    if (oc_attr_tensor(a, i))
        return oc_tensor_equal(a->tensors[i], b->tensors[i]);
    return (a->kind == OC_ATTR_TYPE || a->kind == OC_ATTR_TYPES) &&
           oc_type_identical(a->types[i], b->types[i]);
}

bool oc_attr_equal(const oc_attr *a, const oc_attr *b) {
    if (!a || !b)
        return a == b;
    bool equal = a->kind == b->kind && a->count == b->count &&
                 oc_same(oc_or_empty(a->reference), oc_or_empty(b->reference));
    for (size_t i = 0; equal && i < a->count; i++)
        equal = items_equal(a, b, i);
    return equal;
}

uint64_t oc_attrs_hash(const oc_node *node, uint64_t (*hash_tensor)(const oc_tensor *, uint64_t)) {
    uint64_t sum = 0;
    for (size_t i = 0; i < node->attrs.count; i++) {
        const oc_attr *attr = node->attrs.items[i];
        uint64_t own = oc_hash_text(attr->name, 0);
        if (oc_attr_ints(attr) || oc_attr_floats(attr))
            own = oc_hash(attr->items, attr->count * (oc_attr_ints(attr) ? 8 : 4), own);
        for (size_t j = 0; oc_attr_strings(attr) && j < attr->count; j++)
            own = oc_hash(attr->strings[j].bytes, attr->strings[j].size, own);
        for (size_t j = 0; oc_attr_tensor(attr, j); j++)
            own = hash_tensor(attr->tensors[j], own);
        sum += own;
    }
    return sum;
}
