/* Exports a model and its functions. */
#include "io/export.h"

#include "base/text.h"
#include "io/import.h"
#include "io/save.h"

#include <inttypes.h>
#include <math.h>

typedef OC_VECTOR(Onnx__NodeProto *) node_list;

static void export_opsets(oc_arena *arena, const oc_imports *imports,
                          Onnx__OperatorSetIdProto ***opsets, size_t *count) {
    Onnx__OperatorSetIdProto **protos =
        OC_NEW_ARRAY(arena, Onnx__OperatorSetIdProto *, imports->count);
    for (size_t i = 0; i < imports->count; i++) {
        const char *domain = imports->items[i].domain;
        const Onnx__OperatorSetIdProto *loaded =
            i < *count && oc_same(oc_import_domain((*opsets)[i]->domain), domain) ? (*opsets)[i]
                                                                                  : NULL;
        protos[i] = oc_message_new(arena, &onnx__operator_set_id_proto__descriptor, loaded);
        protos[i]->domain = oc_export_string(domain, loaded ? loaded->domain : "");
        protos[i]->has_version = true;
        protos[i]->version = imports->items[i].version;
    }
    *opsets = protos;
    *count = imports->count;
}

static void import_default_domain_first(Onnx__OperatorSetIdProto **opsets, size_t count) {
    for (size_t i = 0; i < count; i++) {
        Onnx__OperatorSetIdProto *opset = opsets[i];
        if (*oc_import_domain(opset->domain))
            continue;
        memmove((void *)(opsets + 1), (void *)opsets, i * sizeof(Onnx__OperatorSetIdProto *));
        opsets[0] = opset;
    }
}

static void add_node(oc_tensor_writer *writer, node_list *nodes, const char *op_type,
                     const char *input, const oc_attr *attr, const char *output) {
    oc_arena *arena = writer->arena;
    Onnx__AttributeProto *attribute = oc_export_attr(writer, attr);
    Onnx__NodeProto *proto = oc_message_new(arena, &onnx__node_proto__descriptor, NULL);
    proto->op_type = (char *)op_type;
    proto->n_input = input != NULL;
    proto->input = OC_COPY_ARRAY(arena, char *, &input, 1);
    proto->n_output = 1;
    proto->output = OC_COPY_ARRAY(arena, char *, &output, 1);
    proto->n_attribute = 1;
    proto->attribute = OC_COPY_ARRAY(arena, Onnx__AttributeProto *, &attribute, 1);
    OC_PUSH(arena, *nodes, proto);
}

static void add_constant(oc_tensor_writer *writer, node_list *nodes, oc_tensor *tensor,
                         const char *output) {
    oc_attr value = {"value", OC_ATTR_TENSOR, 1, .tensors = &tensor};
    add_node(writer, nodes, "Constant", NULL, &value, output);
}

static bool operator_makes(const char *op_type, int64_t opset, oc_dtype dtype) {
    const oc_schema *schema = oc_schema_find("", op_type, opset);
    return !schema || oc_schema_output(schema, 0)->allowed->tensors >> dtype & 1;
}

/* The same numbers as doubles in the arena, or NULL if an integer is too large for one. */
static oc_tensor *as_doubles(oc_arena *arena, const oc_tensor *tensor) {
    oc_tensor *wide = oc_arena_copy(arena, tensor, sizeof *tensor + tensor->rank * sizeof(int64_t));
    double *numbers = OC_NEW_ARRAY(arena, double, tensor->count);
    oc_tensor_read(tensor, 0, tensor->count, OC_DOUBLE, numbers);
    for (int64_t i = 0; i < tensor->count; i++)
        if (oc_dtype_is_integer(tensor->dtype) && fabs(numbers[i]) >= 0x1p53)
            return NULL;
    wide->dtype = OC_DOUBLE;
    wide->stored = numbers;
    wide->source = NULL;
    return wide;
}

static const char *unused_name(oc_arena *arena, const oc_value *value) {
    const char *name = NULL;
    for (size_t n = 0; !name || oc_map_get(oc_model_value_names(value->graph->model), name); n++)
        name = oc_arena_format(arena, "%s_wide%zu", value->label.name, n);
    return name;
}

/* A function has no initializers, so they become Constants. Before opset 9 those hold only floats,
 * and other types take a Cast. */
static bool export_as_constant(oc_tensor_writer *writer, node_list *nodes, const oc_value *value,
                               int64_t opset, oc_error *error) {
    enum { FIRST_CAST_TO_A_NUMBER = 6 };
    oc_dtype dtype = value->initializer->dtype;
    if (operator_makes("Constant", opset, dtype)) {
        add_constant(writer, nodes, value->initializer, value->label.name);
        return true;
    }
    bool can_cast = opset >= FIRST_CAST_TO_A_NUMBER && oc_dtype_is_numeric(dtype) &&
                    operator_makes("Cast", opset, dtype);
    oc_tensor *wide = can_cast ? as_doubles(writer->arena, value->initializer) : NULL;
    if (!wide)
        return oc_fail(error, OC_ERROR_UNSUPPORTED,
                       "opset %" PRId64 " cannot hold the %s constant '%s'; upgrade the opset",
                       opset, oc_dtype_name(dtype), value->label.name);
    const char *wide_name = unused_name(writer->arena, value);
    int64_t to = dtype;
    add_constant(writer, nodes, wide, wide_name);
    add_node(writer, nodes, "Cast", wide_name, &(oc_attr){"to", OC_ATTR_INT, 1, .ints = &to},
             value->label.name);
    return true;
}

static bool export_body(oc_tensor_writer *writer, const oc_graph *body, Onnx__FunctionProto *proto,
                        oc_error *error) {
    oc_imports imports = {0};
    for (size_t i = 0; i < body->imports.count; i++)
        OC_PUSH(writer->arena, imports, body->imports.items[i]);
    int64_t opset = oc_graph_opset(body, "");
    if (opset == 0 && body->first_initializer) {
        opset = oc_graph_opset(oc_model_graph(body->model), "");
        opset = opset ? opset : oc_newest_opset("");
        OC_PUSH(writer->arena, imports, (oc_import){"", opset});
    }
    export_opsets(writer->arena, &imports, &proto->opset_import, &proto->n_opset_import);

    node_list nodes = {0};
    for (const oc_value *v = body->first_initializer; v; v = v->next_initializer)
        if (!export_as_constant(writer, &nodes, v, opset, error))
            return oc_fail_within(error, "function '%s'", body->name);
    OC_FOR_NODES(node, body)
        OC_PUSH(writer->arena, nodes, oc_export_node(writer, node));
    proto->n_node = nodes.count;
    proto->node = nodes.items;
    return true;
}

static Onnx__FunctionProto *export_function(oc_tensor_writer *writer, const oc_graph *body,
                                            oc_error *error) {
    oc_arena *arena = writer->arena;
    const oc_function *function = body->function;
    Onnx__FunctionProto *proto =
        oc_message_new(arena, &onnx__function_proto__descriptor, body->source);
    proto->name = (char *)body->name;
    proto->domain = (char *)function->domain;
    proto->overload = oc_export_string(function->overload, proto->overload);
    proto->n_input = body->inputs.count;
    proto->input = oc_export_names(arena, body->inputs.items, body->inputs.count);
    proto->n_output = body->outputs.count;
    proto->output = oc_export_used_names(arena, body->outputs.items, body->outputs.count);
    proto->n_attribute_proto = function->defaults.count;
    proto->attribute_proto = OC_NEW_ARRAY(arena, Onnx__AttributeProto *, function->defaults.count);
    for (size_t i = 0; i < function->defaults.count; i++)
        proto->attribute_proto[i] = oc_export_attr(writer, function->defaults.items[i]);
    oc_export_value_info(arena, body, &proto->value_info, &proto->n_value_info);
    return export_body(writer, body, proto, error) ? proto : NULL;
}

Onnx__ModelProto *oc_export_model(oc_tensor_writer *writer, const oc_model *model,
                                  oc_error *error) {
    oc_arena *arena = writer->arena;
    const oc_origin *origin = model->source;
    const oc_graph *graph = oc_model_graph(model);
    Onnx__ModelProto *proto =
        oc_message_new(arena, &onnx__model_proto__descriptor, origin ? origin->proto : NULL);
    proto->has_ir_version = true;
    proto->ir_version = model->ir_version;
    export_opsets(arena, &graph->imports, &proto->opset_import, &proto->n_opset_import);
    if (model->has_plain_storage)
        import_default_domain_first(proto->opset_import, proto->n_opset_import);
    oc_export_entries(arena, &model->metadata, &proto->metadata_props, &proto->n_metadata_props);
    proto->graph = oc_export_graph(writer, graph);

    size_t first_in_functions = writer->written.count;
    proto->n_functions = model->roots.count - 1;
    proto->functions = OC_NEW_ARRAY(arena, Onnx__FunctionProto *, proto->n_functions);
    for (size_t i = 0; i < proto->n_functions; i++) {
        proto->functions[i] = export_function(writer, model->roots.items[i + 1], error);
        if (!proto->functions[i])
            return NULL;
    }
    /* onnx's loader does not look for all the data of functions. */
    oc_keep_inside(writer, first_in_functions);
    if (model->is_stripped)
        oc_message_strip(arena, &proto->base);
    return proto;
}

const char *oc_saved_producer_name(const oc_model *model) {
    const oc_origin *origin = model->source;
    return origin ? oc_or_empty(origin->proto->producer_name) : "";
}
