/* Exports what is said about values: their declared types and their annotations. */
#include "io/export.h"

#include "base/text.h"
#include "ir/annotation.h"

#include <stdlib.h>

enum { FIRST_IR_WITH_FUNCTION_VALUE_INFO = 10 };

/* The name that the value had in the file, or else the one it has. */
static const char *loaded_name(const oc_value *value) {
    const Onnx__ValueInfoProto *source = value->label.source;
    return source ? source->name : oc_first_name(value);
}

Onnx__ValueInfoProto *oc_export_value(oc_arena *arena, const oc_value *value,
                                      const Onnx__ValueInfoProto *loaded) {
    const oc_label *label = &value->label;
    bool is_its_own = loaded && oc_same(oc_or_empty(loaded->name), loaded_name(value));
    Onnx__ValueInfoProto *proto = oc_message_new(arena, &onnx__value_info_proto__descriptor,
                                                 is_its_own ? loaded : label->source);
    proto->name = (char *)label->name;
    proto->type = label->declared ? oc_write_type(arena, label->declared, proto->type) : NULL;
    return proto;
}

static bool needs_value_info(const oc_value *value) {
    const oc_label *label = &value->label;
    const Onnx__ValueInfoProto *source = label->source;
    if (label->position)
        return label->declared || (source && !source->type);
    if (!label->declared || label->declared->kind == OC_KIND_UNKNOWN)
        return false;
    if (value->graph->function)
        return value->graph->model->ir_version >= FIRST_IR_WITH_FUNCTION_VALUE_INFO;
    return !value->is_input && !oc_value_is_output(value);
}

typedef struct {
    size_t position, order;
    Onnx__ValueInfoProto *proto;
} placed_info;

static int compare_places(const void *left, const void *right) {
    const placed_info *a = left;
    const placed_info *b = right;
    if (a->position != b->position)
        return a->position < b->position ? -1 : 1;
    return a->order < b->order ? -1 : a->order > b->order;
}

/* The entries that were loaded keep their order, and new ones follow in the graph's. */
void oc_export_value_info(oc_arena *arena, const oc_graph *graph, Onnx__ValueInfoProto ***infos,
                          size_t *count) {
    oc_values values = {0};
    oc_graph_collect_values(arena, graph, &values);
    placed_info *placed = OC_NEW_ARRAY(arena, placed_info, values.count);
    size_t placed_count = 0;
    for (size_t i = 0; i < values.count; i++) {
        if (!needs_value_info(values.items[i]))
            continue;
        size_t position = values.items[i]->label.position;
        const Onnx__ValueInfoProto *loaded =
            position && position <= *count ? (*infos)[position - 1] : NULL;
        placed[placed_count++] = (placed_info){position ? position : SIZE_MAX, i,
                                               oc_export_value(arena, values.items[i], loaded)};
    }
    qsort(placed, placed_count, sizeof *placed, compare_places);
    *count = placed_count;
    *infos = OC_NEW_ARRAY(arena, Onnx__ValueInfoProto *, placed_count);
    for (size_t i = 0; i < placed_count; i++)
        (*infos)[i] = placed[i].proto;
}

void oc_export_entries(oc_arena *arena, const oc_entries *entries,
                       Onnx__StringStringEntryProto ***protos, size_t *count) {
    Onnx__StringStringEntryProto **exported =
        OC_NEW_ARRAY(arena, Onnx__StringStringEntryProto *, entries->count);
    for (size_t i = 0; i < entries->count; i++) {
        oc_entry entry = entries->items[i];
        bool was_loaded = i < *count && oc_same(oc_or_empty((*protos)[i]->key), entry.key);
        exported[i] = oc_message_new_entry(arena, entry.key, entry.text);
        if (was_loaded) {
            exported[i]->base = (*protos)[i]->base;
            exported[i]->value = oc_export_string(entry.text, (*protos)[i]->value);
        }
    }
    *protos = exported;
    *count = entries->count;
}

typedef struct {
    oc_arena *arena;
    const oc_graph *graph;
    oc_map by_loaded_name; /* the values in view, once one is asked for */
    oc_map done;           /* the names of those whose annotation is written */
    OC_VECTOR(Onnx__TensorAnnotation *) protos;
} annotator;

static void index_values(annotator *a, const oc_graph *graph) {
    if (graph->owner)
        index_values(a, graph->owner->graph);
    oc_values values = {0};
    oc_graph_collect_values(a->arena, graph, &values);
    for (size_t i = 0; i < values.count; i++)
        oc_map_put(a->arena, &a->by_loaded_name, loaded_name(values.items[i]), values.items[i]);
}

static const oc_value *loaded_as(annotator *a, const char *name) {
    if (a->by_loaded_name.count == 0)
        index_values(a, a->graph);
    return oc_map_get(&a->by_loaded_name, oc_or_empty(name));
}

static void follow_renames(annotator *a, Onnx__TensorAnnotation *proto) {
    for (size_t i = 0; i < proto->n_quant_parameter_tensor_names; i++) {
        Onnx__StringStringEntryProto *entry = proto->quant_parameter_tensor_names[i];
        bool is_lost = oc_annotation_names_tensor(entry->key) &&
                       !oc_graph_find_value(a->graph, oc_or_empty(entry->value));
        const oc_value *named = is_lost ? loaded_as(a, entry->value) : NULL;
        if (named)
            entry->value = (char *)named->label.name;
    }
}

static void annotate(annotator *a, const oc_value *value, const Onnx__TensorAnnotation *loaded) {
    const oc_label *label = &value->label;
    bool was_empty = loaded && loaded->n_quant_parameter_tensor_names == 0;
    if ((label->annotations.count == 0 && !was_empty) ||
        !oc_add_name(a->arena, &a->done, label->name))
        return;
    Onnx__TensorAnnotation *proto =
        oc_message_new(a->arena, &onnx__tensor_annotation__descriptor, loaded);
    proto->tensor_name = (char *)label->name;
    oc_export_entries(a->arena, &label->annotations, &proto->quant_parameter_tensor_names,
                      &proto->n_quant_parameter_tensor_names);
    follow_renames(a, proto);
    OC_PUSH(a->arena, a->protos, proto);
}

void oc_export_annotations(oc_arena *arena, const oc_graph *graph, Onnx__GraphProto *proto) {
    if (!graph->model->has_annotations)
        return;
    annotator a = {arena, graph};
    for (size_t i = 0; i < proto->n_quantization_annotation; i++) {
        const Onnx__TensorAnnotation *loaded = proto->quantization_annotation[i];
        const oc_value *value = loaded_as(&a, loaded->tensor_name);
        if (value && value->graph == graph)
            annotate(&a, value, loaded);
    }
    oc_values values = {0};
    oc_graph_collect_values(arena, graph, &values);
    for (size_t i = 0; i < values.count; i++)
        annotate(&a, values.items[i], NULL);
    proto->n_quantization_annotation = a.protos.count;
    proto->quantization_annotation = a.protos.items;
}
