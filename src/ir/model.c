/* The model as a whole: its lifetime, functions, metadata, notes and supply of names. */
#include "base/text.h"
#include "ir/edit.h"
#include "ir/join.h"
#include "onnxclean/program.h"

#include <stdlib.h>

static oc_graph *add_root(oc_model *model) {
    oc_graph *graph = OC_NEW(&model->arena, oc_graph);
    graph->model = model;
    graph->root_index = model->roots.count;
    OC_PUSH(&model->arena, model->roots, graph);
    return graph;
}

oc_model *oc_model_new(int64_t ir_version) {
    oc_model *model = oc_alloc(sizeof *model);
    model->dims = oc_dim_table_new(&model->arena);
    model->ir_version = ir_version;
    model->revision = 1;
    add_root(model);
    return model;
}

void oc_model_free(oc_model *model) {
    if (!model)
        return;
    for (size_t i = 0; i < model->values.count; i++) {
        oc_tensor_release(model->values.items[i]->initializer);
        oc_tensor_release(model->values.items[i]->facts.constant);
    }
    for (size_t i = 0; i < model->held.count; i++)
        oc_shared_release(model->held.items[i]);
    oc_arena_clear(&model->node_arena);
    oc_arena_clear(&model->value_arena);
    oc_arena_clear(&model->arena);
    free(model);
}

void oc_model_hold(oc_model *model, oc_shared *shared) {
    OC_PUSH(&model->arena, model->held, shared);
}

void oc_model_add_note(oc_model *model, oc_note_kind kind, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    oc_remark remark = {oc_arena_vformat(&model->arena, format, arguments), kind};
    va_end(arguments);
    OC_PUSH(&model->arena, model->notes, remark);
}

const char *oc_model_note(const oc_model *model, size_t index) {
    return index < model->notes.count ? model->notes.items[index].text : NULL;
}

static oc_text function_key(oc_arena *arena, const char *domain, const char *name,
                            const char *overload) {
    oc_text key = {arena};
    oc_text_format(&key, "%s%c%s%c%s", domain, '\0', name, '\0', oc_or_empty(overload));
    return key;
}

oc_graph *oc_model_add_function(oc_model *model, const char *domain, const char *name,
                                const char *overload) {
    oc_arena *arena = &model->arena;
    oc_text key = function_key(arena, oc_or_empty(domain), oc_or_empty(name), overload);
    void **slot = oc_map_slot(arena, &model->functions, key.bytes, key.size);
    if (*slot)
        return NULL;
    oc_graph *body = *slot = add_root(model);
    body->name = oc_arena_string(arena, oc_or_empty(name));
    body->function = OC_NEW(arena, oc_function);
    body->function->domain = oc_arena_string(arena, oc_or_empty(domain));
    body->function->overload = oc_arena_string(arena, overload);
    return body;
}

void oc_model_remove_function(oc_graph *body) {
    oc_model *model = body->model;
    const oc_function *function = body->function;
    oc_text key = function_key(&model->arena, function->domain, body->name, function->overload);
    *oc_map_slot(&model->arena, &model->functions, key.bytes, key.size) = NULL;
    oc_graph_discard(body);
    OC_ERASE(model->roots, body->root_index);
    for (size_t i = body->root_index; i < model->roots.count; i++)
        model->roots.items[i]->root_index = i;
    model->revision++;
}

void oc_model_rename_function(oc_graph *body, const char *name) {
    oc_model *model = body->model;
    const oc_function *function = body->function;
    name = oc_arena_string(&model->arena, name);
    OC_FOR_ALL_NODES(node, model)
        if (oc_node_function(node) == body)
            oc_node_set_operator(node, name, node->opset);
    oc_text key = function_key(&model->arena, function->domain, body->name, function->overload);
    *oc_map_slot(&model->arena, &model->functions, key.bytes, key.size) = NULL;
    body->name = name;
    key = function_key(&model->arena, function->domain, name, function->overload);
    *oc_map_slot(&model->arena, &model->functions, key.bytes, key.size) = body;
}

oc_graph *oc_model_find_function(const oc_model *model, const char *domain, const char *name,
                                 const char *overload) {
    oc_arena arena = {0};
    oc_text key = function_key(&arena, domain, name, overload);
    oc_graph *body = oc_map_find(&model->functions, key.bytes, key.size);
    oc_arena_clear(&arena);
    return body;
}

oc_graph *oc_node_function(const oc_node *node) {
    const oc_model *model = node->graph->model;
    if (node->schema || model->functions.count == 0)
        return NULL;
    return oc_model_find_function(model, node->domain, node->op_type, node->overload);
}

oc_graph *oc_model_graph(const oc_model *model) {
    return model->roots.items[0];
}

oc_graph *oc_model_root(const oc_model *model, size_t index) {
    return index < model->roots.count ? model->roots.items[index] : NULL;
}

size_t oc_model_value_ids(const oc_model *model) {
    return model->values.count;
}

size_t oc_model_node_ids(const oc_model *model) {
    return model->node_ids;
}

size_t oc_model_node_count(const oc_model *model) {
    size_t count = 0;
    OC_FOR_ALL_NODES(node, model)
        count++;
    return count;
}

size_t oc_sum_over_tensors(const oc_model *model, size_t (*measure)(const oc_tensor *)) {
    size_t sum = 0;
    for (oc_graph *graph = oc_model_graph(model); graph; graph = oc_graph_successor(graph))
        for (oc_value *value = graph->first_initializer; value; value = value->next_initializer)
            sum += measure(value->initializer);
    OC_FOR_ALL_NODES(node, model)
        for (size_t i = 0; i < node->attrs.count; i++)
            for (size_t j = 0; oc_attr_tensor(node->attrs.items[i], j); j++)
                sum += measure(oc_attr_tensor(node->attrs.items[i], j));
    return sum;
}

size_t oc_model_weight_bytes(const oc_model *model) {
    return oc_sum_over_tensors(model, oc_tensor_bytes);
}

static size_t dense_bytes(const oc_tensor *tensor) {
    return tensor->source_is_sparse ? 0 : oc_tensor_bytes(tensor);
}

size_t oc_model_dense_weight_bytes(const oc_model *model) {
    return oc_sum_over_tensors(model, dense_bytes);
}

static size_t name_bytes(const oc_value *value) {
    return value ? strlen(oc_value_name(value)) : 0;
}

size_t oc_model_counted_bytes(const oc_model *model) {
    size_t bytes = oc_model_dense_weight_bytes(model);
    OC_FOR_ALL_NODES(node, model) {
        bytes += strlen(oc_node_name(node)) + strlen(node->op_type);
        for (size_t i = 0; i < node->inputs.count; i++)
            bytes += name_bytes(oc_node_input(node, i));
        for (size_t i = 0; i < node->outputs.count; i++)
            bytes += name_bytes(oc_node_output(node, i));
    }
    return bytes;
}

size_t oc_model_loaded_bytes(const oc_model *model) {
    return model->bytes.file;
}

int64_t oc_model_growth(const oc_model *model) {
    int64_t in_all = (int64_t)oc_model_counted_bytes(model) - (int64_t)model->bytes.counted;
    return in_all < model->bytes.folded ? in_all : model->bytes.folded;
}

void oc_model_add_growth(oc_model *model, int64_t bytes) {
    model->bytes.folded += bytes;
}

int64_t oc_model_ir_version(const oc_model *model) {
    return model->ir_version;
}

void oc_model_raise_ir_version(oc_model *model, int64_t version) {
    if (version <= model->ir_version)
        return;
    if (model->ir_version < OC_IR_WITH_DEFAULTS && version >= OC_IR_WITH_DEFAULTS)
        for (oc_graph *graph = oc_model_graph(model); graph; graph = oc_graph_successor(graph))
            oc_graph_freeze_inputs(graph, oc_value_is_stored_constant);
    model->ir_version = version;
    model->revision++;
}

const char *oc_entries_get(const oc_entries *entries, const char *key) {
    for (size_t i = 0; i < entries->count; i++)
        if (oc_same(oc_or_empty(entries->items[i].key), key))
            return entries->items[i].text;
    return NULL;
}

void oc_entries_set(oc_arena *arena, oc_entries *entries, const char *key, const char *text) {
    size_t place = 0;
    while (place < entries->count && !oc_same(oc_or_empty(entries->items[place].key), key))
        place++;
    oc_entry entry = {oc_arena_string(arena, key), oc_arena_string(arena, text)};
    if (text && place == entries->count)
        OC_PUSH(arena, *entries, entry);
    else if (text)
        entries->items[place] = entry;
    else if (place < entries->count)
        OC_ERASE(*entries, place);
}

const char *oc_model_metadata(const oc_model *model, const char *key) {
    return oc_entries_get(&model->metadata, key);
}

bool oc_model_strip_metadata(oc_model *model, bool keeps_properties) {
    bool is_new = !model->is_stripped;
    model->is_stripped = true;
    for (oc_graph *graph = oc_model_graph(model); graph && !keeps_properties;
         graph = oc_graph_successor(graph)) {
        is_new |= graph->metadata.count || model->metadata.count;
        graph->metadata.count = model->metadata.count = 0;
    }
    model->revision += is_new;
    return is_new;
}

const char *oc_graph_metadata(const oc_graph *graph, const char *key) {
    return oc_entries_get(&graph->metadata, key);
}

void oc_graph_set_metadata(oc_graph *graph, const char *key, const char *value) {
    oc_entries_set(&graph->model->arena, &graph->metadata, key, value);
    graph->model->revision++;
}

void oc_model_set_metadata(oc_model *model, const char *key, const char *value) {
    oc_entries_set(&model->arena, &model->metadata, key, value);
    model->revision++;
}

/* Remembering the last number tried keeps many requests for one name linear. */
static const char *fresh_name(oc_model *model, const oc_map *names, oc_map *numbers,
                              const char *wanted) {
    if (!oc_map_get(names, wanted))
        return oc_arena_string(&model->arena, wanted);
    size_t *number = oc_map_get(numbers, wanted);
    if (!number) {
        number = OC_NEW(&model->arena, size_t);
        oc_map_put(&model->arena, numbers, wanted, number);
    }
    const char *name = NULL;
    do
        name = oc_arena_format(&model->arena, "%s_%zu", wanted, ++*number);
    while (oc_map_get(names, name));
    return name;
}

const char *oc_model_fresh_name(oc_model *model, const char *wanted) {
    return fresh_name(model, oc_model_value_names(model), &model->value_numbers, wanted);
}

const char *oc_model_fresh_node_name(oc_model *model, const char *wanted) {
    return fresh_name(model, &model->node_names, &model->node_numbers, wanted);
}

void oc_record_rename(oc_model *model, oc_rename_kind kind, const char *from, const char *to) {
    OC_PUSH(&model->arena, model->renames, (oc_rename){kind, from, to});
    model->revision++;
}

const char *oc_dim_name_now(const oc_model *model, size_t first_rename, const char *name) {
    for (size_t i = first_rename; i < model->renames.count; i++) {
        const oc_rename *rename = &model->renames.items[i];
        if (rename->kind == OC_RENAMED_DIM && oc_same(rename->from, name))
            name = rename->to;
    }
    return name;
}

bool oc_model_find_input(const oc_model *model, const char *name, size_t *index, oc_error *error) {
    const oc_graph *graph = oc_model_graph(model);
    oc_suggestion suggestion = {.typed = name};
    for (*index = 0; *index < graph->inputs.count; ++*index)
        if (oc_same(graph->inputs.items[*index]->label.name, name))
            return true;
    for (size_t i = 0; i < graph->inputs.count; i++)
        oc_suggestion_consider(&suggestion, graph->inputs.items[i]->label.name);
    return oc_fail(error, OC_ERROR_USAGE, "the model has no input '%s'%s", name,
                   oc_suggestion_text(&graph->model->arena, &suggestion));
}
