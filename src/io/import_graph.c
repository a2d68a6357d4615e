/* Imports graphs and the bodies of functions. All of a graph's values are defined before any name
 * is looked up, so that nodes which are out of order can be read and then sorted. */
#include "io/import.h"

#include "base/text.h"

enum { MOST_ATTRIBUTES = 4096 };

static oc_value *own_value(const oc_graph *graph, const char *name) {
    return oc_map_get(&graph->values, oc_or_empty(name));
}

static oc_value *define(oc_importer *importer, oc_graph *graph, const char *name,
                        const char *role) {
    if (!*oc_or_empty(name))
        oc_fail(importer->error, OC_ERROR_MODEL, "an %s has no name", role);
    else if (own_value(graph, name))
        oc_fail(importer->error, OC_ERROR_MODEL, "'%s' is defined twice", name);
    else
        return oc_value_new(graph, name);
    return NULL;
}

/* A value may be described as an input, as an output and in value_info. The first type counts. */
static void describe(oc_importer *importer, oc_value *value, const Onnx__ValueInfoProto *info) {
    if (!info || value->label.declared)
        return;
    value->label.source = info;
    if (info->type)
        value->label.declared = oc_read_type(importer, info->type);
}

static bool import_input(oc_importer *importer, oc_graph *graph, const char *name,
                         const Onnx__ValueInfoProto *info) {
    oc_value *value = define(importer, graph, name, "input");
    if (!value)
        return false;
    describe(importer, value, info);
    oc_graph_append_input(graph, value);
    return true;
}

/* Takes over `tensor`, which is NULL if it could not be read. */
static bool import_initializer(oc_importer *importer, oc_graph *graph, const char *name,
                               oc_tensor *tensor) {
    if (!tensor)
        return oc_fail_within(importer->error, "initializer '%s'", oc_or_empty(name));
    oc_value *value = own_value(graph, name);
    if (!value || value->initializer)
        value = define(importer, graph, name, "initializer");
    if (value)
        oc_value_store(value, tensor);
    oc_tensor_release(tensor);
    return value != NULL;
}

static bool import_initializers(oc_importer *importer, oc_graph *graph,
                                const Onnx__GraphProto *proto) {
    bool ok = true;
    for (size_t i = 0; ok && i < proto->n_initializer; i++) {
        Onnx__TensorProto *dense = proto->initializer[i];
        ok = import_initializer(importer, graph, dense->name,
                                oc_read_tensor(&importer->tensors, dense, importer->error));
    }
    for (size_t i = 0; ok && i < proto->n_sparse_initializer; i++) {
        Onnx__SparseTensorProto *sparse = proto->sparse_initializer[i];
        ok = import_initializer(importer, graph, sparse->values ? sparse->values->name : NULL,
                                oc_read_sparse_tensor(&importer->tensors, sparse, importer->error));
    }
    return ok;
}

static bool define_node(oc_importer *importer, oc_graph *graph, const Onnx__NodeProto *proto) {
    const char *domain = oc_import_domain(proto->domain);
    if (!*oc_or_empty(proto->op_type))
        return oc_fail(importer->error, OC_ERROR_MODEL, "a node has no op_type");
    if (!oc_domain_is_of_qonnx(domain) &&
        !oc_import_used_domain(importer, oc_graph_root(graph), domain, 1))
        return false;
    oc_node *node = oc_node_new(graph, domain, proto->op_type, proto->name);
    node->overload = proto->overload;
    node->source = proto;
    oc_node_place(node, NULL);
    for (size_t i = 0; i < proto->n_output; i++) {
        const char *name = proto->output[i];
        oc_value *value = *name ? define(importer, graph, name, "output") : NULL;
        if (*name && !value)
            return false;
        oc_node_append_output(node, value);
    }
    return true;
}

static bool connect_inputs(oc_importer *importer, oc_node *node, const Onnx__NodeProto *proto) {
    for (size_t i = 0; i < proto->n_input; i++) {
        const char *name = proto->input[i];
        oc_value *value = *name ? oc_graph_find_value(node->graph, name) : NULL;
        if (*name && !value)
            return oc_fail(importer->error, OC_ERROR_MODEL, "its input '%s' is not defined", name);
        oc_node_append_input(node, value);
    }
    return true;
}

static bool import_attrs(oc_importer *importer, oc_node *node, const Onnx__NodeProto *proto) {
    if (proto->n_attribute > MOST_ATTRIBUTES)
        return oc_fail(importer->error, OC_ERROR_LIMIT, "has more than %d attributes",
                       MOST_ATTRIBUTES);
    for (size_t i = 0; i < proto->n_attribute; i++) {
        oc_attr *attr = OC_NEW(&importer->model->arena, oc_attr);
        if (!oc_import_attr(importer, node, proto->attribute[i], attr))
            return false;
        if (oc_node_attr(node, attr->name))
            return oc_fail(importer->error, OC_ERROR_MODEL, "attribute '%s' is given twice",
                           attr->name);
        oc_node_put_attr(node, attr);
    }
    return true;
}

static bool import_nodes(oc_importer *importer, oc_graph *graph, Onnx__NodeProto *const *nodes,
                         size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!define_node(importer, graph, nodes[i]))
            return false;
    OC_FOR_NODES(node, graph)
        if (!connect_inputs(importer, node, node->source) ||
            !import_attrs(importer, node, node->source))
            return oc_fail_within(importer->error, "%s", oc_node_describe(node));
    bool moved = false;
    if (!oc_graph_sort(graph, &moved, importer->error))
        return false;
    importer->repairs[OC_UNSORTED_GRAPHS] += moved;
    return true;
}

static bool import_output(oc_importer *importer, oc_graph *graph, const char *name,
                          const Onnx__ValueInfoProto *info) {
    oc_value *value = oc_graph_find_value(graph, oc_or_empty(name));
    if (!value)
        return oc_fail(importer->error, OC_ERROR_MODEL, "the output '%s' is not defined",
                       oc_or_empty(name));
    if (value->graph != graph) {
        if (!oc_import_used_domain(importer, oc_graph_root(graph), "", 1))
            return false;
        value = oc_node_output(oc_graph_add_node(graph, NULL, "", "Identity", 1, &value, 1), 0);
        importer->repairs[OC_CAPTURED_OUTPUTS]++;
    }
    describe(importer, value, info);
    oc_graph_add_output(graph, value);
    return true;
}

static void import_value_info(oc_importer *importer, oc_graph *graph,
                              Onnx__ValueInfoProto *const *infos, size_t count) {
    for (size_t i = 0; i < count; i++) {
        oc_value *value = own_value(graph, infos[i]->name);
        if (!value || value->label.position) {
            importer->repairs[OC_STRAY_DESCRIPTIONS]++;
            continue;
        }
        describe(importer, value, infos[i]);
        value->label.position = i + 1;
    }
}

static void import_annotation(oc_importer *importer, oc_graph *graph,
                              const Onnx__TensorAnnotation *proto) {
    oc_value *value = own_value(graph, proto->tensor_name);
    importer->repairs[OC_STRAY_DESCRIPTIONS] += !value;
    importer->model->has_annotations = true;
    for (size_t i = 0; value && i < proto->n_quant_parameter_tensor_names; i++) {
        const Onnx__StringStringEntryProto *entry = proto->quant_parameter_tensor_names[i];
        OC_PUSH(&importer->model->arena, value->label.annotations,
                (oc_entry){oc_or_empty(entry->key), oc_or_empty(entry->value)});
    }
}

bool oc_import_graph(oc_importer *importer, oc_graph *graph, const Onnx__GraphProto *proto) {
    bool is_nameless = !*oc_or_empty(proto->name);
    importer->repairs[OC_NAMELESS_GRAPHS] += is_nameless;
    graph->name = is_nameless ? "graph" : proto->name;
    graph->source = proto;
    graph->metadata =
        oc_import_entries(importer->model, proto->metadata_props, proto->n_metadata_props);

    for (size_t i = 0; i < proto->n_input; i++)
        if (!import_input(importer, graph, proto->input[i]->name, proto->input[i]))
            return false;
    if (!import_initializers(importer, graph, proto) ||
        !import_nodes(importer, graph, proto->node, proto->n_node))
        return false;
    for (size_t i = 0; i < proto->n_output; i++)
        if (!import_output(importer, graph, proto->output[i]->name, proto->output[i]))
            return false;
    import_value_info(importer, graph, proto->value_info, proto->n_value_info);
    for (size_t i = 0; i < proto->n_quantization_annotation; i++)
        import_annotation(importer, graph, proto->quantization_annotation[i]);
    return true;
}

bool oc_import_function(oc_importer *importer, oc_graph *body, const Onnx__FunctionProto *proto) {
    oc_arena *arena = &importer->model->arena;
    body->source = proto;
    if (!oc_import_opsets(importer, body, proto->opset_import, proto->n_opset_import))
        return false;
    for (size_t i = 0; i < proto->n_attribute_proto; i++) {
        oc_attr *attr = OC_NEW(arena, oc_attr);
        if (!oc_import_attr(importer, NULL, proto->attribute_proto[i], attr))
            return false;
        OC_PUSH(arena, body->function->defaults, attr);
    }

    for (size_t i = 0; i < proto->n_input; i++)
        if (!import_input(importer, body, proto->input[i], NULL))
            return false;
    if (!import_nodes(importer, body, proto->node, proto->n_node))
        return false;
    for (size_t i = 0; i < proto->n_output; i++)
        if (!import_output(importer, body, proto->output[i], NULL))
            return false;
    import_value_info(importer, body, proto->value_info, proto->n_value_info);
    return true;
}
