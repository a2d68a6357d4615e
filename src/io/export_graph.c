/* Exports graphs, nodes and attributes. */
#include "io/export.h"

#include "base/text.h"
#include "io/types.h"

static Onnx__TensorProto **export_tensors(oc_tensor_writer *writer, const oc_attr *attr) {
    Onnx__TensorProto **protos = OC_NEW_ARRAY(writer->arena, Onnx__TensorProto *, attr->count);
    for (size_t i = 0; i < attr->count; i++)
        protos[i] = oc_write_tensor(writer, attr->tensors[i]);
    return protos;
}

static Onnx__SparseTensorProto **export_sparse_tensors(oc_tensor_writer *writer,
                                                       const oc_attr *attr) {
    Onnx__SparseTensorProto **protos =
        OC_NEW_ARRAY(writer->arena, Onnx__SparseTensorProto *, attr->count);
    for (size_t i = 0; i < attr->count; i++)
        protos[i] = oc_write_sparse_tensor(writer, attr->tensors[i]);
    return protos;
}

static Onnx__GraphProto **export_subgraphs(oc_tensor_writer *writer, const oc_attr *attr) {
    Onnx__GraphProto **protos = OC_NEW_ARRAY(writer->arena, Onnx__GraphProto *, attr->count);
    for (size_t i = 0; i < attr->count; i++)
        protos[i] = oc_export_graph(writer, attr->graphs[i]);
    return protos;
}

static Onnx__TypeProto **export_types(oc_arena *arena, const oc_attr *attr,
                                      Onnx__TypeProto *const *loaded, size_t loaded_count) {
    Onnx__TypeProto **protos = OC_NEW_ARRAY(arena, Onnx__TypeProto *, attr->count);
    for (size_t i = 0; i < attr->count; i++)
        protos[i] = oc_write_type(arena, attr->types[i], i < loaded_count ? loaded[i] : NULL);
    return protos;
}

static ProtobufCBinaryData *export_strings(oc_arena *arena, const oc_attr *attr) {
    ProtobufCBinaryData *texts = OC_NEW_ARRAY(arena, ProtobufCBinaryData, attr->count);
    for (size_t i = 0; i < attr->count; i++)
        texts[i] = (ProtobufCBinaryData){attr->strings[i].size, (uint8_t *)attr->strings[i].bytes};
    return texts;
}

static void export_items(oc_tensor_writer *writer, const oc_attr *attr,
                         const Onnx__AttributeProto *loaded, Onnx__AttributeProto *p) {
    oc_arena *arena = writer->arena;
    switch (attr->kind) {
    case OC_ATTR_FLOAT: p->has_f = true, p->f = attr->floats[0]; break;
    case OC_ATTR_INT: p->has_i = true, p->i = attr->ints[0]; break;
    case OC_ATTR_STRING: p->has_s = true, p->s = export_strings(arena, attr)[0]; break;
    case OC_ATTR_TENSOR: p->t = export_tensors(writer, attr)[0]; break;
    case OC_ATTR_GRAPH: p->g = export_subgraphs(writer, attr)[0]; break;
    case OC_ATTR_SPARSE_TENSOR: p->sparse_tensor = export_sparse_tensors(writer, attr)[0]; break;
    case OC_ATTR_TYPE: p->tp = export_types(arena, attr, &loaded->tp, 1)[0]; break;
    case OC_ATTR_FLOATS: p->n_floats = attr->count, p->floats = (float *)attr->floats; break;
    case OC_ATTR_INTS: p->n_ints = attr->count, p->ints = (int64_t *)attr->ints; break;
    case OC_ATTR_STRINGS:
        p->n_strings = attr->count;
        p->strings = export_strings(arena, attr);
        break;
    case OC_ATTR_TENSORS:
        p->n_tensors = attr->count;
        p->tensors = export_tensors(writer, attr);
        break;
    case OC_ATTR_GRAPHS:
        p->n_graphs = attr->count;
        p->graphs = export_subgraphs(writer, attr);
        break;
    case OC_ATTR_SPARSE_TENSORS:
        p->n_sparse_tensors = attr->count;
        p->sparse_tensors = export_sparse_tensors(writer, attr);
        break;
    case OC_ATTR_TYPES:
        p->n_type_protos = attr->count;
        p->type_protos = export_types(arena, attr, loaded->type_protos, loaded->n_type_protos);
        break;
    case OC_ATTR_UNDEFINED: break;
    }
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
    if (!attr->reference)
        export_items(writer, attr, loaded, proto);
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
