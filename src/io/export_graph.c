/* Exports graphs, nodes and attributes. */
#include "io/export.h"

#include "base/text.h"

static void *export_message(oc_tensor_writer *writer, const oc_attr *attr, size_t index,
                            oc_items loaded) {
    switch (oc_attr_spellings[attr->kind].item) {
    case OC_ATTR_TENSOR: return oc_write_tensor(writer, attr->tensors[index]);
    case OC_ATTR_SPARSE_TENSOR: return oc_write_sparse_tensor(writer, attr->tensors[index]);
    case OC_ATTR_GRAPH: return oc_export_graph(writer, attr->graphs[index]);
    default:
        return oc_write_type(writer->arena, attr->types[index],
                             index < loaded.count ? ((Onnx__TypeProto **)loaded.items)[index]
                                                  : NULL);
    }
}

static void *export_items(oc_tensor_writer *writer, const oc_attr *attr, oc_items loaded) {
    if (oc_attr_floats(attr) || oc_attr_ints(attr))
        return (void *)attr->items;
    if (oc_attr_strings(attr))
        return oc_write_strings(writer->arena, attr->strings, attr->count);
    void **messages = OC_NEW_ARRAY(writer->arena, void *, attr->count);
    for (size_t i = 0; i < attr->count; i++)
        messages[i] = export_message(writer, attr, i, loaded);
    return messages;
}

Onnx__AttributeProto *oc_export_attr(oc_tensor_writer *writer, const oc_attr *attr) {
    static const Onnx__AttributeProto nothing = ONNX__ATTRIBUTE_PROTO__INIT;
    const Onnx__AttributeProto *loaded = attr->source ? attr->source : &nothing;
    /* Not a whole copy, so that only the field of its kind is set. */
    Onnx__AttributeProto *proto = OC_COPY_ARRAY(writer->arena, Onnx__AttributeProto, &nothing, 1);
    proto->base = loaded->base;
    proto->doc_string = loaded->doc_string;
    proto->name = (char *)attr->name;
    proto->has_type = true;
    proto->type = (Onnx__AttributeProto__AttributeType)attr->kind;
    proto->ref_attr_name = (char *)attr->reference;
    const ProtobufCFieldDescriptor *field = oc_attr_field(attr->kind);
    if (field && !attr->reference)
        oc_field_set(
            proto, field,
            (oc_items){export_items(writer, attr, oc_field_items(loaded, field)), attr->count});
    return proto;
}

static char *name_of(const oc_value *value) {
    return value ? (char *)value->label.name : "";
}

char **oc_export_names(oc_arena *arena, oc_value *const *values, size_t count) {
    char **names = OC_NEW_ARRAY(arena, char *, count);
    for (size_t i = 0; i < count; i++)
        names[i] = name_of(values[i]);
    return names;
}

char **oc_export_used_names(oc_arena *arena, oc_use *const *uses, size_t count) {
    char **names = OC_NEW_ARRAY(arena, char *, count);
    for (size_t i = 0; i < count; i++)
        names[i] = name_of(uses[i]->value);
    return names;
}

/* Runtimes load a Constant as they do an initializer, but read other attributes where they lie. */
static bool needs_tensor_inside(const oc_node *node, const oc_tensor *tensor) {
    return !oc_node_is(node, "Constant") || oc_inference_may_read(oc_node_output(node, 0), tensor);
}

Onnx__NodeProto *oc_export_node(oc_tensor_writer *writer, const oc_node *node) {
    oc_arena *arena = writer->arena;
    Onnx__NodeProto *proto = oc_message_new(arena, &onnx__node_proto__descriptor, node->source);
    proto->op_type = (char *)node->op_type;
    proto->domain = oc_export_string(node->domain, proto->domain);
    proto->name = oc_export_string(node->name, proto->name);
    proto->overload = oc_export_string(node->overload, proto->overload);
    proto->n_input = node->inputs.count;
    proto->input = oc_export_used_names(arena, node->inputs.items, node->inputs.count);
    proto->n_output = node->outputs.count;
    proto->output = oc_export_names(arena, node->outputs.items, node->outputs.count);
    proto->n_attribute = node->attrs.count;
    proto->attribute = OC_NEW_ARRAY(arena, Onnx__AttributeProto *, node->attrs.count);
    for (size_t i = 0; i < node->attrs.count; i++) {
        size_t first = writer->written.count;
        proto->attribute[i] = oc_export_attr(writer, node->attrs.items[i]);
        const oc_tensor *tensor = oc_attr_tensor(node->attrs.items[i], 0);
        if (tensor && needs_tensor_inside(node, tensor))
            oc_keep_inside(writer, first);
    }
    if (proto->n_device_configurations)
        oc_export_devices(arena, node, proto);
    return proto;
}

static void export_initializers(oc_tensor_writer *writer, const oc_graph *graph,
                                Onnx__GraphProto *proto) {
    OC_VECTOR(Onnx__TensorProto *) dense = {0};
    OC_VECTOR(Onnx__SparseTensorProto *) sparse = {0};
    for (const oc_value *v = graph->first_initializer; v; v = v->next_initializer) {
        if (oc_value_is_sparse(v)) {
            OC_PUSH(writer->arena, sparse, oc_write_sparse_tensor(writer, v->initializer));
            sparse.items[sparse.count - 1]->values->name = name_of(v);
        } else {
            OC_PUSH(writer->arena, dense, oc_write_tensor(writer, v->initializer));
            dense.items[dense.count - 1]->name = name_of(v);
            if (oc_inference_may_read(v, v->initializer))
                oc_keep_inside(writer, writer->written.count - 1);
        }
    }
    proto->n_initializer = dense.count;
    proto->initializer = dense.items;
    proto->n_sparse_initializer = sparse.count;
    proto->sparse_initializer = sparse.items;
}

static void export_interface(oc_arena *arena, const oc_graph *graph, Onnx__GraphProto *proto) {
    Onnx__ValueInfoProto **inputs =
        OC_NEW_ARRAY(arena, Onnx__ValueInfoProto *, graph->inputs.count);
    for (size_t i = 0; i < graph->inputs.count; i++)
        inputs[i] = oc_export_value(arena, graph->inputs.items[i], NULL);
    proto->n_input = graph->inputs.count;
    proto->input = inputs;

    Onnx__ValueInfoProto **outputs =
        OC_NEW_ARRAY(arena, Onnx__ValueInfoProto *, graph->outputs.count);
    for (size_t i = 0; i < graph->outputs.count; i++)
        outputs[i] = oc_export_value(arena, graph->outputs.items[i]->value,
                                     i < proto->n_output ? proto->output[i] : NULL);
    proto->n_output = graph->outputs.count;
    proto->output = outputs;
}

Onnx__GraphProto *oc_export_graph(oc_tensor_writer *writer, const oc_graph *graph) {
    oc_arena *arena = writer->arena;
    Onnx__GraphProto *proto = oc_message_new(arena, &onnx__graph_proto__descriptor, graph->source);
    proto->name = *oc_or_empty(graph->name) ? (char *)graph->name : "graph";
    export_interface(arena, graph, proto);
    export_initializers(writer, graph, proto);
    OC_VECTOR(Onnx__NodeProto *) nodes = {0};
    OC_FOR_NODES(node, graph)
        OC_PUSH(arena, nodes, oc_export_node(writer, node));
    proto->n_node = nodes.count;
    proto->node = nodes.items;
    oc_export_value_info(arena, graph, &proto->value_info, &proto->n_value_info);
    oc_export_annotations(arena, graph, proto);
    oc_export_entries(arena, &graph->metadata, &proto->metadata_props, &proto->n_metadata_props);
    return proto;
}
