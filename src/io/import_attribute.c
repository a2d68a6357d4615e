/* Imports attributes. Numbers stay where they were decoded. */
#include "io/import.h"

#include "base/text.h"

/* The kind of the field that is set. If several are, it is the one of the `stated` kind. */
static oc_attr_kind value_kind(const Onnx__AttributeProto *proto, oc_attr_kind stated) {
    if (stated && oc_field_items(proto, oc_attr_field(stated)).count)
        return stated;
    for (oc_attr_kind kind = OC_ATTR_FLOAT; kind <= OC_ATTR_TYPES; kind++)
        if (oc_field_items(proto, oc_attr_field(kind)).count)
            return kind;
    return OC_ATTR_UNDEFINED;
}

static oc_attr_kind schema_kind(const oc_node *node, const char *name) {
    const oc_schema_attr *known =
        node && node->schema ? oc_schema_attr_find(node->schema, name) : NULL;
    return known ? known->value.kind : OC_ATTR_UNDEFINED;
}

static bool import_kind(oc_importer *importer, const oc_node *node,
                        const Onnx__AttributeProto *proto, oc_attr *attr) {
    if ((unsigned)proto->type > OC_ATTR_TYPES)
        return oc_fail(importer->error, OC_ERROR_UNSUPPORTED, "has the unknown type %d",
                       (int)proto->type);
    attr->kind = (oc_attr_kind)proto->type;
    oc_attr_kind evident = value_kind(proto, attr->kind);
    if (attr->kind == OC_ATTR_UNDEFINED) {
        attr->kind = evident != OC_ATTR_UNDEFINED ? evident : schema_kind(node, attr->name);
        importer->repairs[OC_UNTYPED_ATTRIBUTES]++;
    }
    if (attr->kind == OC_ATTR_UNDEFINED)
        return oc_fail(importer->error, OC_ERROR_MODEL, "has neither a type nor a value");
    return evident == OC_ATTR_UNDEFINED || evident == attr->kind ||
           oc_fail(importer->error, OC_ERROR_MODEL, "its value is not of the type that it states");
}

/* The messages are dense or sparse, as the attribute's kind says. */
static bool import_tensors(oc_importer *importer, oc_attr *attr, void *const *protos) {
    bool is_dense = attr->kind == OC_ATTR_TENSOR || attr->kind == OC_ATTR_TENSORS;
    oc_tensor **tensors = OC_NEW_ARRAY(&importer->model->arena, oc_tensor *, attr->count);
    for (size_t i = 0; i < attr->count; i++) {
        tensors[i] = is_dense
                         ? oc_read_tensor(&importer->tensors, protos[i], importer->error)
                         : oc_read_sparse_tensor(&importer->tensors, protos[i], importer->error);
        if (!tensors[i])
            return false;
        oc_model_hold(importer->model, &tensors[i]->shared);
    }
    attr->tensors = tensors;
    return true;
}

static bool import_subgraphs(oc_importer *importer, oc_node *node, oc_attr *attr,
                             Onnx__GraphProto *const *protos) {
    if (!node)
        return oc_fail(importer->error, OC_ERROR_UNSUPPORTED,
                       "a graph as a default is not supported");
    if (importer->depth == OC_DEEPEST_NESTING)
        return oc_fail(importer->error, OC_ERROR_LIMIT, "subgraphs are nested more than %d deep",
                       OC_DEEPEST_NESTING);
    oc_graph **graphs = OC_NEW_ARRAY(&importer->model->arena, oc_graph *, attr->count);
    bool ok = true;
    importer->depth++;
    for (size_t i = 0; ok && i < attr->count; i++) {
        graphs[i] = oc_graph_new(node);
        ok = oc_import_graph(importer, graphs[i], protos[i]);
    }
    importer->depth--;
    attr->graphs = graphs;
    return ok;
}

static const oc_type **import_types(oc_importer *importer, Onnx__TypeProto *const *protos,
                                    size_t count) {
    const oc_type **types = OC_NEW_ARRAY(&importer->model->arena, const oc_type *, count);
    for (size_t i = 0; i < count; i++)
        types[i] = oc_read_type(importer, protos[i]);
    return types;
}

static bool import_items(oc_importer *importer, oc_node *node, Onnx__AttributeProto *proto,
                         oc_attr *attr) {
    oc_attr_kind item = oc_attr_spellings[attr->kind].item;
    oc_items found = oc_field_items(proto, oc_attr_field(attr->kind));
    /* A single number or string that is left out is 0 or empty. */
    attr->count = attr->kind == item ? 1 : found.count;
    if (found.count < attr->count && item > OC_ATTR_STRING)
        return oc_fail(importer->error, OC_ERROR_MODEL, "has no value");
    switch (item) {
    case OC_ATTR_TENSOR:
    case OC_ATTR_SPARSE_TENSOR: return import_tensors(importer, attr, found.items);
    case OC_ATTR_GRAPH: return import_subgraphs(importer, node, attr, found.items);
    case OC_ATTR_TYPE: attr->types = import_types(importer, found.items, attr->count); break;
    case OC_ATTR_STRING:
        attr->strings = oc_read_strings(&importer->model->arena, found.items, attr->count);
        break;
    /* An empty list still needs an array, as NULL would mean another kind. */
    default: attr->items = attr->count ? found.items : &proto->i;
    }
    return true;
}

bool oc_import_attr(oc_importer *importer, oc_node *node, Onnx__AttributeProto *proto,
                    oc_attr *attr) {
    *attr = (oc_attr){.name = oc_or_empty(proto->name), .source = proto};
    if (!*attr->name)
        return oc_fail(importer->error, OC_ERROR_MODEL, "an attribute has no name");
    if (*oc_or_empty(proto->ref_attr_name))
        attr->reference = proto->ref_attr_name;
    return (import_kind(importer, node, proto, attr) &&
            (attr->reference || import_items(importer, node, proto, attr))) ||
           oc_fail_within(importer->error, "attribute '%s'", attr->name);
}
