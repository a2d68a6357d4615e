/* Writes a model, with its graphs, nodes, attributes and functions. parse.c has the grammar. */
#include "io/text/print.h"

#include <inttypes.h>

static void print_graph(oc_printer *printer, const Onnx__GraphProto *graph);

static void print_names(oc_printer *printer, char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++) {
        oc_print_comma(printer, i);
        oc_print_name(printer, names[i]);
    }
}

/* onnx.parser takes a quoted name here for a string. Nothing refers to it, so it is respelled. */
static void print_subgraph(oc_printer *printer, const Onnx__GraphProto *graph) {
    Onnx__GraphProto renamed = *graph;
    if (!oc_is_plain_name(graph->name)) {
        renamed.name = oc_arena_format(&printer->scratch, "graph_%s", oc_or_empty(graph->name));
        for (char *c = renamed.name; *c; c++)
            if (!oc_is_identifier((const char[]){'_', *c, '\0'}))
                *c = '_';
    }
    print_graph(printer, &renamed);
}

/* That of a value may be left out, but here the text would have a gap. */
static void print_stated_type(oc_printer *printer, const Onnx__TypeProto *type) {
    if (type->value_case)
        oc_print_type(printer, type);
    else
        oc_print_refuse(printer, "an attribute with an empty type");
}

static void print_item(oc_printer *printer, oc_attr_kind item, const void *items, size_t index) {
    const void *const *messages = items;
    switch (item) {
    case OC_ATTR_FLOAT: oc_print_real(printer, ((const float *)items)[index], true); break;
    case OC_ATTR_INT:
        oc_text_format(printer->text, "%" PRId64, ((const int64_t *)items)[index]);
        break;
    case OC_ATTR_STRING:
        oc_print_bytes(printer, ((const ProtobufCBinaryData *)items)[index]);
        break;
    case OC_ATTR_TENSOR: oc_print_tensor(printer, messages[index], false); break;
    case OC_ATTR_GRAPH: print_subgraph(printer, messages[index]); break;
    case OC_ATTR_TYPE: print_stated_type(printer, messages[index]); break;
    default: oc_print_refuse(printer, "a sparse tensor");
    }
}

static void print_attribute(oc_printer *printer, const Onnx__AttributeProto *attr) {
    oc_attr_kind kind = (oc_attr_kind)attr->type;
    oc_attr_kind item = oc_attr_spellings[kind].item;
    bool is_reference = *oc_or_empty(attr->ref_attr_name);
    bool is_list = item != kind;
    oc_items held = kind ? oc_field_items(attr, oc_attr_field(kind)) : (oc_items){0};
    oc_print_name(printer, attr->name);
    /* The kind is stated only where no value shows it. */
    if (kind != OC_ATTR_UNDEFINED && (is_reference || (is_list && held.count == 0)))
        oc_text_format(printer->text, ": %s", oc_attr_spellings[kind].word);
    oc_print(printer, " = ");
    if (is_reference) {
        oc_print(printer, "@");
        oc_print_name(printer, attr->ref_attr_name);
    } else if (is_list) {
        oc_print(printer, "[");
        for (size_t i = 0; i < held.count; i++) {
            oc_print_comma(printer, i);
            print_item(printer, item, held.items, i);
        }
        oc_print(printer, "]");
    } else {
        print_item(printer, item, held.items, 0);
    }
}

static void print_node_attributes(oc_printer *printer, const Onnx__NodeProto *node) {
    for (size_t i = 0; i < node->n_attribute; i++) {
        oc_print(printer, i ? ", " : " <");
        print_attribute(printer, node->attribute[i]);
    }
    oc_print(printer, node->n_attribute ? ">" : "");
}

static void print_node(oc_printer *printer, const Onnx__NodeProto *node) {
    if (node->n_device_configurations)
        oc_print_refuse(printer, "device configurations");
    if (*oc_or_empty(node->name)) {
        oc_print(printer, "[");
        oc_print_name(printer, node->name);
        oc_print(printer, "] ");
    }
    print_names(printer, node->output, node->n_output);
    oc_print(printer, " = ");
    if (*oc_or_empty(node->domain)) {
        oc_print_dotted_name(printer, node->domain);
        oc_print(printer, ".");
    }
    oc_print_name(printer, node->op_type);
    if (*oc_or_empty(node->overload)) {
        oc_print(printer, ":");
        oc_print_name(printer, node->overload);
    }
    oc_print(printer, "(");
    print_names(printer, node->input, node->n_input);
    oc_print(printer, ")");
    print_node_attributes(printer, node);
}

static void print_value(oc_printer *printer, const Onnx__ValueInfoProto *value) {
    oc_print_type(printer, value->type);
    oc_print(printer, value->type && value->type->value_case ? " " : "");
    oc_print_name(printer, value->name);
}

static void print_values(oc_printer *printer, Onnx__ValueInfoProto *const *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        oc_print_comma(printer, i);
        print_value(printer, values[i]);
    }
}

/* Initializers and the types of inner values, one to a line. */
static void print_declarations(oc_printer *printer, const Onnx__GraphProto *graph) {
    size_t count = graph->n_initializer + graph->n_value_info;
    if (count == 0)
        return;
    printer->depth++;
    for (size_t i = 0; i < count; i++) {
        oc_print(printer, i ? "," : " <");
        oc_print_new_line(printer);
        if (i < graph->n_initializer)
            oc_print_tensor(printer, graph->initializer[i], true);
        else
            print_value(printer, graph->value_info[i - graph->n_initializer]);
    }
    printer->depth--;
    oc_print_new_line(printer);
    oc_print(printer, ">");
}

static void print_body(oc_printer *printer, const Onnx__GraphProto *graph) {
    print_declarations(printer, graph);
    oc_print(printer, " {");
    printer->depth++;
    for (size_t i = 0; i < graph->n_node; i++) {
        oc_print_new_line(printer);
        print_node(printer, graph->node[i]);
    }
    printer->depth--;
    oc_print_new_line(printer);
    oc_print(printer, "}");
}

static void print_graph(oc_printer *printer, const Onnx__GraphProto *graph) {
    if (graph->n_sparse_initializer)
        oc_print_refuse(printer, "a sparse tensor");
    if (graph->n_quantization_annotation)
        oc_print_refuse(printer, "quantization annotations");
    oc_print_name(printer, graph->name);
    oc_print(printer, " (");
    print_values(printer, graph->input, graph->n_input);
    oc_print(printer, ") => (");
    print_values(printer, graph->output, graph->n_output);
    oc_print(printer, ")");
    print_body(printer, graph);
}

static void print_imports(oc_printer *printer, Onnx__OperatorSetIdProto *const *imports,
                          size_t count) {
    oc_print(printer, "\n  opset_import: [");
    for (size_t i = 0; i < count; i++) {
        oc_print_comma(printer, i);
        oc_print_string(printer, imports[i]->domain);
        oc_text_format(printer->text, " : %" PRId64, imports[i]->version);
    }
    oc_print(printer, "]");
}

static void print_setting(oc_printer *printer, const char *key, const char *value) {
    if (!value)
        return;
    oc_text_format(printer->text, ",\n  %s: ", key);
    oc_print_string(printer, value);
}

static void print_function(oc_printer *printer, const Onnx__FunctionProto *function) {
    oc_print(printer, "\n<");
    print_imports(printer, function->opset_import, function->n_opset_import);
    print_setting(printer, "domain", function->domain);
    print_setting(printer, "overload", function->overload);
    print_setting(printer, "doc_string", function->doc_string);
    oc_print(printer, "\n>\n");
    oc_print_name(printer, function->name);
    if (function->n_attribute + function->n_attribute_proto) {
        oc_print(printer, " <");
        print_names(printer, function->attribute, function->n_attribute);
        for (size_t i = 0; i < function->n_attribute_proto; i++) {
            oc_print_comma(printer, function->n_attribute + i);
            print_attribute(printer, function->attribute_proto[i]);
        }
        oc_print(printer, ">");
    }
    oc_print(printer, " (");
    print_names(printer, function->input, function->n_input);
    oc_print(printer, ") => (");
    print_names(printer, function->output, function->n_output);
    oc_print(printer, ")");
    print_body(printer, &(Onnx__GraphProto){.n_node = function->n_node,
                                            .node = function->node,
                                            .n_value_info = function->n_value_info,
                                            .value_info = function->value_info});
    oc_print(printer, "\n");
}

static void print_header(oc_printer *printer, const Onnx__ModelProto *model) {
    oc_print(printer, "<");
    if (model->has_ir_version)
        oc_text_format(printer->text, "\n  ir_version: %" PRId64 ",", model->ir_version);
    print_imports(printer, model->opset_import, model->n_opset_import);
    print_setting(printer, "producer_name", model->producer_name);
    print_setting(printer, "producer_version", model->producer_version);
    print_setting(printer, "domain", model->domain);
    if (model->has_model_version)
        oc_text_format(printer->text, ",\n  model_version: %" PRId64, model->model_version);
    print_setting(printer, "doc_string", model->doc_string);
    if (model->n_metadata_props) {
        oc_print(printer, ",\n  metadata_props: ");
        oc_print_entries(printer, model->metadata_props, model->n_metadata_props);
    }
    oc_print(printer, "\n>\n");
}

bool oc_text_print(const Onnx__ModelProto *model, oc_text *text, oc_error *error) {
    oc_printer printer = {text, error};
    if (oc_has_training_info(model))
        oc_print_refuse(&printer, "training information");
    print_header(&printer, model);
    print_graph(&printer, model->graph);
    oc_print(&printer, "\n");
    for (size_t i = 0; i < model->n_functions; i++)
        print_function(&printer, model->functions[i]);
    oc_arena_clear(&printer.scratch);
    return !printer.has_failed;
}
