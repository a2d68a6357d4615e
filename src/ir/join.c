/* Joins two models: their interfaces, imports and metadata. */
#include "ir/join.h"

#include "base/integer.h"
#include "base/text.h"
#include "ir/annotation.h"
#include "ir/edit.h"
#include "onnxclean/program.h"

void oc_join_note(oc_join *join, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = oc_arena_vformat(join->arena, format, arguments);
    va_end(arguments);
    OC_PUSH(join->arena, join->notes, text);
}

static oc_dim only_number(void *context, oc_dim size) {
    (void)context;
    return oc_dim_is_number(size, NULL) ? size : oc_dim_unknown();
}

bool oc_declarations_conflict(const oc_value *a, const oc_value *b) {
    oc_arena arena = {0};
    bool conflict = a->label.declared && b->label.declared &&
                    oc_type_conflicts(oc_type_map(&arena, a->label.declared, only_number, NULL),
                                      oc_type_map(&arena, b->label.declared, only_number, NULL));
    oc_arena_clear(&arena);
    return conflict;
}

/* An annotation of an input is a demand. The model's user can meet it, but a node may not. */
static void carry_annotations(oc_join *join, oc_value *source, const oc_value *input) {
    for (size_t i = 0; i < input->label.annotations.count; i++) {
        oc_entry entry = input->label.annotations.items[i];
        const char *stated = oc_value_annotation(source, entry.key);
        if (oc_annotation_names_tensor(entry.key) || (stated && oc_same(stated, entry.text)))
            continue;
        if (source->is_input && !stated)
            oc_value_set_annotation(source, entry.key, entry.text);
        else
            oc_join_note(join, "the second model takes '%s' with %s %s, but '%s' has %s",
                         input->label.name, entry.key, entry.text, source->label.name,
                         stated ? stated : "none");
    }
}

static bool find_sources(oc_join *join, oc_error *error) {
    const oc_graph *first = oc_model_graph(join->first), *second = oc_model_graph(join->second);
    join->sources = OC_NEW_ARRAY(join->arena, oc_value *, second->inputs.count);
    for (size_t i = 0; i < join->links.count; i++) {
        oc_link link = join->links.items[i];
        size_t index = 0;
        if (!oc_model_find_input(join->second, link.to, &index, error))
            return false;
        oc_value *source = join->sources[index] = oc_graph_find_value(first, link.from);
        const oc_value *input = second->inputs.items[index];
        if (!source->is_input)
            oc_value_declare_inferred(source);
        if (oc_declarations_conflict(source, input))
            return oc_fail(error, OC_ERROR_MODEL,
                           "'%s' of the first model is %s, so it cannot feed '%s' of the second, "
                           "which is %s",
                           link.from, oc_type_describe(join->arena, source->label.declared),
                           link.to, oc_type_describe(join->arena, input->label.declared));
        carry_annotations(join, source, input);
    }
    return true;
}

static void drop_linked_outputs(oc_join *join) {
    oc_graph *graph = oc_model_graph(join->first);
    oc_map linked = {0};
    for (size_t i = 0; i < join->links.count; i++)
        oc_add_name(join->arena, &linked, join->links.items[i].from);
    oc_values kept = {0};
    for (size_t i = 0; i < graph->outputs.count; i++) {
        oc_value *output = oc_graph_output(graph, i);
        if (!oc_map_get(&linked, output->label.name))
            OC_PUSH(join->arena, kept, output);
        oc_use_set(graph->outputs.items[i], NULL);
    }
    graph->outputs.count = 0;
    for (size_t i = 0; i < kept.count; i++)
        oc_graph_add_output(graph, kept.items[i]);
}

/* An input that the second hands straight back may be fed under another name. */
static oc_value *named_as(oc_value *value, const char *name) {
    oc_graph *graph = value->graph;
    oc_value *named = oc_graph_find_value(graph, name);
    if (named)
        return named;
    oc_graph_require_import(graph, "");
    named = oc_node_output(oc_graph_add_node(graph, NULL, "", "Identity", 1, &value, 1), 0);
    oc_value_relabel(named, oc_arena_string(&graph->model->arena, name));
    oc_value_declare(named, value->label.declared);
    return named;
}

static void append_second(oc_join *join) {
    oc_graph *graph = oc_model_graph(join->first);
    const oc_graph *second = oc_model_graph(join->second);
    for (size_t i = 0; i < second->imports.count; i++)
        if (!oc_graph_opset(graph, second->imports.items[i].domain))
            oc_graph_set_opset(graph, second->imports.items[i].domain,
                               second->imports.items[i].version);
    oc_value **results = OC_NEW_ARRAY(join->arena, oc_value *, second->outputs.count);
    oc_model_append(join->first, join->second, join->sources, results);
    for (size_t i = 0; i < second->outputs.count; i++)
        oc_graph_add_output(graph, named_as(results[i], oc_graph_output(second, i)->label.name));
}

static void join_entries(oc_join *join, oc_entries *entries, const oc_entries *others) {
    for (size_t i = 0; i < others->count; i++) {
        oc_entry entry = others->items[i];
        const char *key = entry.key, *present = NULL;
        for (size_t n = 1; (present = oc_entries_get(entries, key)); n++) {
            if (oc_same(present, entry.text))
                break;
            key = oc_arena_format(join->arena, "%s_%zu", entry.key, n);
        }
        if (key != entry.key)
            oc_join_note(join, "the models differ in the metadata '%s'; the second's is in '%s'",
                         entry.key, key);
        oc_entries_set(&join->first->arena, entries, key, entry.text);
    }
}

bool oc_join_models(oc_join *join, oc_error *error) {
    oc_model *first = join->first, *second = join->second;
    int64_t version = oc_max(oc_max(first->ir_version, second->ir_version), OC_IR_WITH_DEFAULTS);
    oc_model_raise_ir_version(first, version);
    oc_model_raise_ir_version(second, version);
    if (!oc_model_infer(first, error))
        return oc_fail_within(error, "the first model");
    if (!find_sources(join, error))
        return false;
    oc_join_sizes(join);
    drop_linked_outputs(join);
    oc_join_names(join);
    append_second(join);
    join_entries(join, &first->metadata, &second->metadata);
    join_entries(join, &oc_model_graph(first)->metadata, &oc_model_graph(second)->metadata);
    first->has_annotations |= second->has_annotations;
    first->bytes.file += second->bytes.file;
    first->bytes.counted += second->bytes.counted;
    first->bytes.folded += second->bytes.folded;
    return true;
}
