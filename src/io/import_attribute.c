/* Imports attributes. Numbers stay where they were decoded. */
#include "io/import.h"

#include "base/text.h"
#include "io/types.h"

/* The kind of the field that is set. If several are, it is the one of the `stated` kind. */
static oc_attr_kind value_kind(const Onnx__AttributeProto *proto, oc_attr_kind stated) {
    const bool is_set[] = {
        [OC_ATTR_FLOAT] = proto->has_f,
        [OC_ATTR_INT] = proto->has_i,
        [OC_ATTR_STRING] = proto->has_s,
        [OC_ATTR_TENSOR] = proto->t,
        [OC_ATTR_GRAPH] = proto->g,
        [OC_ATTR_FLOATS] = proto->n_floats,
        [OC_ATTR_INTS] = proto->n_ints,
        [OC_ATTR_STRINGS] = proto->n_strings,
        [OC_ATTR_TENSORS] = proto->n_tensors,
        [OC_ATTR_GRAPHS] = proto->n_graphs,
        [OC_ATTR_SPARSE_TENSOR] = proto->sparse_tensor,
        [OC_ATTR_SPARSE_TENSORS] = proto->n_sparse_tensors,
        [OC_ATTR_TYPE] = proto->tp,
        [OC_ATTR_TYPES] = proto->n_type_protos,
    };
    if (is_set[stated])
        return stated;
    for (size_t kind = 0; kind < OC_COUNT(is_set); kind++)
        if (is_set[kind])
            return (oc_attr_kind)kind;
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

static bool import_strings(oc_importer *importer, oc_attr *attr, const ProtobufCBinaryData *texts,
                           size_t count) {
    oc_arena *arena = &importer->model->arena;
    oc_string *strings = OC_NEW_ARRAY(arena, oc_string, count);
    for (size_t i = 0; i < count; i++) {
        strings[i].bytes = oc_arena_substring(arena, (const char *)texts[i].data, texts[i].len);
        strings[i].size = texts[i].len;
    }
    attr->strings = strings;
    attr->count = count;
    return true;
}

/* Reads `dense` or `sparse`, as the attribute's kind says. */
static bool import_tensors(oc_importer *importer, oc_attr *attr, Onnx__TensorProto **dense,
                           Onnx__SparseTensorProto **sparse, size_t count) {
    bool is_dense = attr->kind == OC_ATTR_TENSOR || attr->kind == OC_ATTR_TENSORS;
    oc_tensor **tensors = OC_NEW_ARRAY(&importer->model->arena, oc_tensor *, count);
    for (size_t i = 0; i < count; i++) {
        tensors[i] = is_dense
                         ? oc_read_tensor(&importer->tensors, dense[i], importer->error)
                         : oc_read_sparse_tensor(&importer->tensors, sparse[i], importer->error);
        if (!tensors[i])
            return false;
        oc_model_hold(importer->model, &tensors[i]->shared);
    }
    attr->tensors = tensors;
    attr->count = count;
    return true;
}

static bool import_subgraphs(oc_importer *importer, oc_node *node, oc_attr *attr,
                             Onnx__GraphProto *const *protos, size_t count) {
    if (!node)
        return oc_fail(importer->error, OC_ERROR_UNSUPPORTED,
                       "a graph as a default is not supported");
    if (importer->depth == OC_DEEPEST_NESTING)
        return oc_fail(importer->error, OC_ERROR_LIMIT, "subgraphs are nested more than %d deep",
                       OC_DEEPEST_NESTING);
    oc_graph **graphs = OC_NEW_ARRAY(&importer->model->arena, oc_graph *, count);
    bool ok = true;
    importer->depth++;
    for (size_t i = 0; ok && i < count; i++) {
        graphs[i] = oc_graph_new(node);
        ok = oc_import_graph(importer, graphs[i], protos[i]);
    }
    importer->depth--;
    attr->graphs = graphs;
    attr->count = count;
    return ok;
}

static bool import_types(oc_importer *importer, oc_attr *attr, Onnx__TypeProto *const *protos,
                         size_t count) {
    const oc_type **types = OC_NEW_ARRAY(&importer->model->arena, const oc_type *, count);
    for (size_t i = 0; i < count; i++)
        types[i] = oc_read_type(importer->model, protos[i], &importer->repairs[OC_NEGATIVE_SIZES]);
    attr->types = types;
    attr->count = count;
    return true;
}

static bool import_numbers(oc_attr *attr, const float *floats, const int64_t *ints, size_t count) {
    if (attr->kind == OC_ATTR_FLOAT || attr->kind == OC_ATTR_FLOATS)
        attr->floats = floats;
    else
        attr->ints = ints;
    attr->count = count;
    return true;
}

static bool import_items(oc_importer *importer, oc_node *node, Onnx__AttributeProto *p,
                         oc_attr *attr) {
    switch (attr->kind) {
    case OC_ATTR_FLOAT:
    case OC_ATTR_INT: return import_numbers(attr, &p->f, &p->i, 1);
    /* An empty list still needs an array, as NULL would mean another kind. */
    case OC_ATTR_FLOATS:
        return import_numbers(attr, p->n_floats ? p->floats : &p->f, NULL, p->n_floats);
    case OC_ATTR_INTS: return import_numbers(attr, NULL, p->n_ints ? p->ints : &p->i, p->n_ints);
    case OC_ATTR_STRING: return import_strings(importer, attr, &p->s, 1);
    case OC_ATTR_STRINGS: return import_strings(importer, attr, p->strings, p->n_strings);
    case OC_ATTR_TENSORS: return import_tensors(importer, attr, p->tensors, NULL, p->n_tensors);
    case OC_ATTR_SPARSE_TENSORS:
        return import_tensors(importer, attr, NULL, p->sparse_tensors, p->n_sparse_tensors);
    case OC_ATTR_GRAPHS: return import_subgraphs(importer, node, attr, p->graphs, p->n_graphs);
    case OC_ATTR_TYPES: return import_types(importer, attr, p->type_protos, p->n_type_protos);
    default: break;
    }
    if (value_kind(p, attr->kind) != attr->kind)
        return oc_fail(importer->error, OC_ERROR_MODEL, "has no value");
    switch (attr->kind) {
    case OC_ATTR_TENSOR: return import_tensors(importer, attr, &p->t, NULL, 1);
    case OC_ATTR_SPARSE_TENSOR: return import_tensors(importer, attr, NULL, &p->sparse_tensor, 1);
    case OC_ATTR_GRAPH: return import_subgraphs(importer, node, attr, &p->g, 1);
    default: return import_types(importer, attr, &p->tp, 1);
    }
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
