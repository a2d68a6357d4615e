/* The earliest version of the file format that can hold a model. Old runtimes refuse a file by that
 * number. Metadata and a function's value_info do not count, as a reader loses nothing by skipping
 * them. */
#include "base/integer.h"
#include "base/text.h"
#include "io/wire.h"
#include "ir/graph.h"

enum {
    IR_WITH_ANNOTATIONS = 5,
    IR_WITH_SPARSE_TENSORS = 6,
    IR_WITH_TRAINING = 7,
    IR_WITH_FUNCTIONS = 8,
    IR_WITH_OPTIONAL_AND_SPARSE_TYPES = 8,
    IR_WITH_ATTRIBUTE_DEFAULTS = 9,
    IR_WITH_OVERLOADS = 10,
    IR_WITH_DEVICES = 11,
};

static int64_t version_for_dtype(oc_dtype dtype) {
    /* Element types are numbered in the order in which they came. */
    static const struct {
        oc_dtype last;
        int64_t version;
    } additions[] = {{OC_BFLOAT16, 4},    {OC_FLOAT8E5M2FNUZ, 9}, {OC_INT4, 10},
                     {OC_FLOAT4E2M1, 11}, {OC_FLOAT8E8M0, 12},    {OC_INT2, 13}};
    for (size_t i = 0; i < OC_COUNT(additions); i++)
        if (dtype <= additions[i].last)
            return additions[i].version;
    return INT64_MAX;
}

static int64_t version_for_type(const oc_type *type) {
    if (!type)
        return 0;
    return oc_max(oc_max(version_for_dtype(type->dtype), version_for_type(type->element)),
                  type->kind > OC_KIND_MAP ? IR_WITH_OPTIONAL_AND_SPARSE_TYPES : 0);
}

static int64_t version_for_value(const oc_value *value) {
    if (!value)
        return 0;
    int64_t least =
        oc_max(version_for_type(oc_value_type(value)), version_for_type(value->label.declared));
    least = oc_max(least, oc_value_is_annotated(value) ? IR_WITH_ANNOTATIONS : 0);
    return oc_max(least, oc_value_is_sparse(value) ? IR_WITH_SPARSE_TENSORS : 0);
}

static int64_t version_for_attr(const oc_attr *attr) {
    bool is_sparse = attr->kind == OC_ATTR_SPARSE_TENSOR || attr->kind == OC_ATTR_SPARSE_TENSORS;
    bool is_type = attr->kind == OC_ATTR_TYPE || attr->kind == OC_ATTR_TYPES;
    int64_t least = is_type     ? IR_WITH_OPTIONAL_AND_SPARSE_TYPES
                    : is_sparse ? IR_WITH_SPARSE_TENSORS
                                : 0;
    for (size_t i = 0; is_type && i < attr->count; i++)
        least = oc_max(least, version_for_type(attr->types[i]));
    for (size_t i = 0; oc_attr_tensor(attr, i); i++)
        least = oc_max(least, version_for_dtype(oc_attr_tensor(attr, i)->dtype));
    return least;
}

static int64_t version_for_node(const oc_node *node) {
    const Onnx__NodeProto *loaded = node->source;
    int64_t least = loaded && loaded->n_device_configurations ? IR_WITH_DEVICES : 0;
    least = oc_max(least, *oc_or_empty(node->overload) ? IR_WITH_OVERLOADS : 0);
    for (size_t i = 0; i < node->attrs.count; i++)
        least = oc_max(least, version_for_attr(node->attrs.items[i]));
    for (size_t i = 0; i < node->outputs.count; i++)
        least = oc_max(least, version_for_value(node->outputs.items[i]));
    return least;
}

static int64_t version_for_function(const oc_function *function) {
    int64_t least = *oc_or_empty(function->overload) ? IR_WITH_OVERLOADS
                    : function->defaults.count       ? IR_WITH_ATTRIBUTE_DEFAULTS
                                                     : IR_WITH_FUNCTIONS;
    for (size_t i = 0; i < function->defaults.count; i++)
        least = oc_max(least, version_for_attr(function->defaults.items[i]));
    return least;
}

static int64_t version_for_graph(const oc_graph *graph) {
    int64_t least = oc_ir_version_for_opset("", oc_graph_opset(graph, ""));
    if (graph->function)
        least = oc_max(least, version_for_function(graph->function));
    for (size_t i = 0; i < graph->inputs.count; i++)
        least = oc_max(least, version_for_value(graph->inputs.items[i]));
    for (const oc_value *v = graph->first_initializer; v; v = v->next_initializer)
        least = oc_max(least, version_for_value(v));
    OC_FOR_NODES(node, graph)
        least = oc_max(least, version_for_node(node));
    return least;
}

/* The earliest opset of its domain at which the node means what it does now. */
static int64_t opset_for_node(const oc_node *node) {
    return node->schema ? node->schema->version : node->opset;
}

/* Takes a domain back to the opset that its nodes need. One that has no nodes goes. */
static void lower_import(oc_model *model, const char *domain) {
    int64_t opset = 0;
    OC_FOR_ALL_NODES(node, model)
        if (oc_same(node->domain, domain))
            opset = oc_max(opset, opset_for_node(node));
    OC_FOR_ALL_NODES(node, model)
        if (oc_same(node->domain, domain) && node->opset > opset)
            oc_node_set_operator(node, node->op_type, opset);
    for (size_t i = 0; i < model->roots.count; i++)
        if (oc_graph_opset(model->roots.items[i], domain) > opset)
            oc_graph_set_opset(model->roots.items[i], domain, opset);
}

bool oc_model_lower_ir_version(oc_model *model) {
    int64_t least = model->has_training_info ? IR_WITH_TRAINING : OC_IR_WITH_DEFAULTS;
    for (const oc_graph *graph = oc_model_graph(model); graph; graph = oc_graph_successor(graph))
        least = oc_max(least, version_for_graph(graph));
    OC_FOR_ALL_NODES(node, model)
        least = oc_max(least, oc_ir_version_for_opset(node->domain, opset_for_node(node)));
    if (least >= model->ir_version)
        return false;
    for (size_t i = 0; i < model->roots.count; i++) {
        const oc_imports *imports = &model->roots.items[i]->imports;
        for (size_t j = imports->count; j-- > 0;)
            if (oc_ir_version_for_opset(imports->items[j].domain, imports->items[j].version) >
                least)
                lower_import(model, imports->items[j].domain);
    }
    model->ir_version = least;
    model->revision++;
    return true;
}
