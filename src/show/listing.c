#include "show/listing.h"

#include <inttypes.h>

enum { MOST_ITEMS = 8, LONGEST_STRING = 60 };

static void add_string(oc_text *text, oc_string string) {
    bool is_long = string.size > LONGEST_STRING;
    oc_text_format(text, "\"%.*s%s\"", is_long ? LONGEST_STRING : (int)string.size, string.bytes,
                   is_long ? "..." : "");
}

static void add_element(oc_text *text, const oc_tensor *tensor, int64_t index) {
    if (tensor->dtype == OC_STRING)
        add_string(text, ((const oc_string *)tensor->data)[index]);
    else if (oc_dtype_is_float(tensor->dtype))
        oc_text_add(text, oc_format_real(text->arena, oc_tensor_real(tensor, index),
                                         tensor->dtype != OC_DOUBLE));
    else if (tensor->dtype == OC_UINT64)
        oc_text_format(text, "%" PRIu64, (uint64_t)oc_tensor_int(tensor, index));
    else
        oc_text_format(text, "%" PRId64, oc_tensor_int(tensor, index));
}

static void add_tensor(oc_text *text, const oc_tensor *tensor) {
    oc_text_add(text, oc_type_describe(text->arena, oc_type_of_tensor(text->arena, tensor)));
    if (tensor->count > MOST_ITEMS ||
        (!oc_dtype_is_numeric(tensor->dtype) && tensor->dtype != OC_STRING))
        return;
    oc_text_add(text, " {");
    for (int64_t i = 0; i < tensor->count; i++) {
        oc_text_add(text, i ? ", " : "");
        add_element(text, tensor, i);
    }
    oc_text_add(text, "}");
}

static void add_item(oc_text *text, const oc_attr *attr, size_t index) {
    if (oc_attr_floats(attr))
        oc_text_add(text, oc_format_real(text->arena, attr->floats[index], true));
    else if (oc_attr_ints(attr))
        oc_text_format(text, "%" PRId64, attr->ints[index]);
    else if (oc_attr_strings(attr))
        add_string(text, attr->strings[index]);
    else if (oc_attr_tensor(attr, index))
        add_tensor(text, attr->tensors[index]);
    else if (oc_attr_graph(attr, index))
        oc_text_add(text, oc_graph_name(attr->graphs[index]));
    else
        oc_text_add(text, oc_type_describe(text->arena, attr->types[index]));
}

const char *oc_spell_attr(oc_arena *arena, const oc_attr *attr) {
    if (attr->reference)
        return oc_arena_format(arena, "@%s", attr->reference);
    bool is_list = attr->count != 1 || attr->kind == OC_ATTR_INTS || attr->kind == OC_ATTR_FLOATS;
    oc_text text = {arena};
    oc_text_add(&text, is_list ? "[" : "");
    for (size_t i = 0; i < attr->count && i < MOST_ITEMS; i++) {
        oc_text_add(&text, i ? ", " : "");
        add_item(&text, attr, i);
    }
    if (attr->count > MOST_ITEMS)
        oc_text_format(&text, ", and %zu more", attr->count - MOST_ITEMS);
    oc_text_add(&text, is_list ? "]" : "");
    return oc_text_string(&text);
}

const char *oc_spell_port(oc_arena *arena, const oc_value *value) {
    oc_text text = {arena};
    oc_text_add(&text, value->label.name);
    if (value->initializer) {
        oc_text_add(&text, ": ");
        add_tensor(&text, value->initializer);
    } else if (value->label.declared) {
        oc_text_format(&text, ": %s", oc_type_describe(arena, value->label.declared));
    }
    return oc_text_string(&text);
}

static void add_name(oc_text *text, const oc_value *value, size_t index) {
    oc_text_format(text, "%s%s", index ? ", " : "", value ? value->label.name : "");
}

const char *oc_spell_node(oc_arena *arena, const oc_node *node) {
    oc_text text = {arena};
    if (*oc_node_name(node))
        oc_text_format(&text, "[%s] ", node->name);
    for (size_t i = 0; i < node->outputs.count; i++)
        add_name(&text, node->outputs.items[i], i);
    oc_text_format(&text, " = %s(", oc_operator_name(arena, node));
    for (size_t i = 0; i < node->inputs.count; i++)
        add_name(&text, oc_node_input(node, i), i);
    oc_text_add(&text, ")");
    for (size_t i = 0; i < node->attrs.count; i++)
        oc_text_format(&text, "%s%s = %s", i ? ", " : " <", node->attrs.items[i]->name,
                       oc_spell_attr(arena, node->attrs.items[i]));
    oc_text_add(&text, node->attrs.count ? ">" : "");
    return oc_text_string(&text);
}

static void add_line(oc_arena *arena, oc_lines *lines, int depth, const char *head,
                     const char *rest) {
    OC_PUSH(arena, *lines, oc_arena_format(arena, "%*s%s%s", 2 * depth, "", head, rest));
}

static void add_graph(oc_arena *arena, oc_lines *lines, const oc_graph *graph, int depth) {
    add_line(arena, lines, depth++, graph->function ? "function " : "graph ", oc_graph_name(graph));
    for (size_t i = 0; i < graph->inputs.count; i++)
        add_line(arena, lines, depth, "input ", oc_spell_port(arena, graph->inputs.items[i]));
    for (const oc_value *value = graph->first_initializer; value; value = value->next_initializer)
        if (!value->is_input)
            add_line(arena, lines, depth, "constant ", oc_spell_port(arena, value));
    OC_FOR_NODES(node, graph) {
        add_line(arena, lines, depth, "", oc_spell_node(arena, node));
        for (size_t i = 0; oc_node_subgraph(node, i); i++)
            add_graph(arena, lines, oc_node_subgraph(node, i), depth + 1);
    }
    for (size_t i = 0; i < graph->outputs.count; i++)
        add_line(arena, lines, depth, "output ", oc_spell_port(arena, oc_graph_output(graph, i)));
}

oc_lines oc_spell_model(oc_arena *arena, const oc_model *model) {
    oc_lines lines = {0};
    for (size_t i = 0; i < model->roots.count; i++)
        add_graph(arena, &lines, model->roots.items[i], 0);
    return lines;
}
