/* Spells out a model so that two which differ only in their inner names read the same. */
#include "describe.h"

#include "base/text.h"
#include "ir/graph.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    oc_text text;
    const char **labels; /* by value id */
    size_t label_count;
    bool has_names;
} description;

static void add_bytes(oc_text *text, const void *bytes, size_t size) {
    oc_text_add(text, "\"");
    for (size_t i = 0; i < size; i++) {
        unsigned char byte = ((const unsigned char *)bytes)[i];
        bool is_plain = byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
        oc_text_format(text, is_plain ? "%c" : "\\x%02x", byte);
    }
    oc_text_add(text, "\"");
}

static void add_element(oc_text *text, const oc_tensor *tensor, int64_t index) {
    size_t size = oc_dtype_size(tensor->dtype);
    if (tensor->dtype == OC_STRING) {
        oc_string string = ((const oc_string *)oc_tensor_data(tensor))[index];
        add_bytes(text, string.bytes, string.size);
    } else if (oc_dtype_is_float(tensor->dtype)) {
        bool single = tensor->dtype != OC_DOUBLE;
        oc_text_add(text, oc_format_real(text->arena, oc_tensor_real(tensor, index), single));
    } else if (oc_dtype_is_numeric(tensor->dtype)) {
        oc_text_format(text, "%" PRId64, oc_tensor_int(tensor, index));
    } else {
        add_bytes(text, (const char *)oc_tensor_data(tensor) + (size_t)index * size, size);
    }
}

const char *describe_tensor(oc_arena *arena, const oc_tensor *tensor) {
    oc_text text = {arena};
    oc_text_format(&text, "%s {", oc_type_describe(arena, oc_type_of_tensor(arena, tensor)));
    for (int64_t i = 0; i < tensor->count; i++) {
        oc_text_add(&text, i ? ", " : "");
        add_element(&text, tensor, i);
    }
    oc_text_add(&text, "}");
    return oc_text_string(&text);
}

/* An initializer shows its elements where it first comes up. */
static void add_value(description *d, const oc_value *value) {
    if (!value) {
        oc_text_add(&d->text, " \"\"");
        return;
    }
    oc_arena *arena = d->text.arena;
    const char **label = &d->labels[value->id];
    bool is_interface = value->graph == oc_model_graph(value->graph->model) &&
                        (value->is_input || oc_value_is_output(value));
    bool is_new = !*label;
    if (is_new)
        *label = is_interface || d->has_names ? value->label.name
                                              : oc_arena_format(arena, "%%%zu", d->label_count++);
    oc_text_format(&d->text, " %s", *label);
    if (is_new && is_interface && value->label.declared)
        oc_text_format(&d->text, ":%s", oc_type_describe(arena, value->label.declared));
    if (is_new && value->initializer)
        oc_text_format(&d->text, "=%s", describe_tensor(arena, value->initializer));
}

static void add_graph(description *d, const oc_graph *graph);

static void add_item(description *d, const oc_attr *attr, size_t index) {
    oc_text *text = &d->text;
    if (oc_attr_ints(attr)) {
        oc_text_format(text, "%" PRId64, attr->ints[index]);
    } else if (oc_attr_floats(attr)) {
        oc_text_format(text, "%sf", oc_format_real(text->arena, attr->floats[index], true));
    } else if (oc_attr_strings(attr)) {
        add_bytes(text, attr->strings[index].bytes, attr->strings[index].size);
    } else if (oc_attr_tensor(attr, index)) {
        oc_text_add(text, describe_tensor(text->arena, attr->tensors[index]));
    } else if (oc_attr_graph(attr, index)) {
        add_graph(d, attr->graphs[index]);
    } else {
        oc_text_add(text, oc_type_describe(text->arena, attr->types[index]));
    }
}

static int by_name(const void *a, const void *b) {
    return strcmp((*(const oc_attr *const *)a)->name, (*(const oc_attr *const *)b)->name);
}

static void add_attrs(description *d, const oc_attr *const *attrs, size_t count) {
    const oc_attr **sorted = OC_COPY_ARRAY(d->text.arena, const oc_attr *, attrs, count);
    qsort(sorted, count, sizeof(const oc_attr *), by_name);
    for (size_t i = 0; i < count; i++) {
        const oc_attr *attr = sorted[i];
        bool is_list = attr->kind >= OC_ATTR_FLOATS && attr->kind <= OC_ATTR_GRAPHS;
        oc_text_format(&d->text, " <%s = %s", attr->name, is_list ? "[" : "");
        if (attr->reference)
            oc_text_format(&d->text, "@%s", attr->reference);
        for (size_t j = 0; j < oc_attr_count(attr); j++) {
            oc_text_add(&d->text, j ? ", " : "");
            add_item(d, attr, j);
        }
        oc_text_add(&d->text, is_list ? "]>" : ">");
    }
}

static void add_node(description *d, const oc_node *node) {
    oc_text_add(&d->text, " ");
    if (d->has_names && *oc_or_empty(node->name))
        oc_text_format(&d->text, " [%s]", node->name);
    for (size_t i = 0; i < oc_node_output_count(node); i++)
        add_value(d, oc_node_output(node, i));
    oc_text_format(&d->text, " = %s%s%s%s%s (", node->domain, *node->domain ? "." : "",
                   node->op_type, node->overload ? ":" : "", oc_or_empty(node->overload));
    for (size_t i = 0; i < oc_node_input_count(node); i++)
        add_value(d, oc_node_input(node, i));
    oc_text_add(&d->text, " )");
    add_attrs(d, node->attrs.items, node->attrs.count);
    oc_text_add(&d->text, "\n");
}

static void add_graph(description *d, const oc_graph *graph) {
    oc_text_add(&d->text, "(");
    for (size_t i = 0; i < oc_graph_input_count(graph); i++)
        add_value(d, oc_graph_input(graph, i));
    oc_text_add(&d->text, " ) {\n");
    OC_FOR_NODES(node, graph)
        add_node(d, node);
    oc_text_add(&d->text, "} => (");
    for (size_t i = 0; i < oc_graph_output_count(graph); i++)
        add_value(d, oc_graph_output(graph, i));
    oc_text_add(&d->text, " )");
    for (const oc_value *value = graph->first_initializer; value; value = value->next_initializer) {
        if (!d->labels[value->id]) {
            oc_text_add(&d->text, " unused");
            add_value(d, value);
        }
    }
}

static int by_domain(const void *a, const void *b) {
    return strcmp(((const oc_import *)a)->domain, ((const oc_import *)b)->domain);
}

static void add_root(description *d, const oc_graph *root) {
    const oc_function *function = root->function;
    size_t count = root->imports.count;
    oc_import *imports = OC_COPY_ARRAY(d->text.arena, oc_import, root->imports.items, count);
    qsort(imports, count, sizeof *imports, by_domain);
    for (size_t i = 0; i < count; i++)
        oc_text_format(&d->text, "opset \"%s\" %" PRId64 "\n", imports[i].domain,
                       imports[i].version);
    if (function) {
        oc_text_format(&d->text, "function %s.%s:%s", function->domain, root->name,
                       oc_or_empty(function->overload));
        add_attrs(d, function->defaults.items, function->defaults.count);
    }
    add_graph(d, root);
    oc_text_add(&d->text, "\n");
}

static const char *describe(oc_arena *arena, const oc_model *model, bool has_names) {
    description d = {{arena},
                     OC_NEW_ARRAY(arena, const char *, oc_model_value_ids(model)),
                     .has_names = has_names};
    for (size_t i = 0; oc_model_root(model, i); i++)
        add_root(&d, oc_model_root(model, i));
    return oc_text_string(&d.text);
}

const char *describe_model(oc_arena *arena, const oc_model *model) {
    return describe(arena, model, false);
}

const char *describe_named_model(oc_arena *arena, const oc_model *model) {
    return describe(arena, model, true);
}
