/* Loading and saving loses nothing, and edits reach the file. */
#include "fixtures.h"
#include "ir/graph.h"

// clang-format off
static const char rich_model[] = TEXT(
    <ir_version: 10, opset_import: ["" : 18, "local" : 1], producer_name: "maker",
     doc_string: "about", metadata_props: ["b" : "1", "a" : ""]>
    g (float[N,2] x, bool c, seq(float[?]) s, optional(int64) o, map(int64, float) m)
        => (float[N,2] y, float[N,2] x)
    <float[2] scale = {1, 2}, string[2] words = {"a", ""}, float[N,2] b, float[N,2] a> {
        a = Clip(x, , )
        b = local.Twice <factor = 3.0> (a)
        y = If(c) <
            then_branch = t () => (float[N,2] p) { p = Mul(b, scale) },
            else_branch = e () => (float[N,2] p) { p = Neg(b) }
        >
    }
    <domain: "local", opset_import: ["" : 18]>
    Twice <unset, factor: float = 2.0> (u) => (v) {
        k = Constant <value_float: float = @factor> ()
        v = Mul(u, k)
    });

static void assert_survives(const Onnx__ModelProto *proto) {
    oc_model *model = load_message(proto);
    ck_assert_pstr_eq(oc_model_note(model, 0), NULL);
    oc_model *clone = oc_model_clone(model);
    assert_same_bytes(packed(saved_message(model)), packed(proto));
    assert_same_bytes(packed(saved_message(clone)), packed(proto));
}

static void add_unknown_field(ProtobufCMessage *message, uint32_t number) {
    static uint8_t empty_message[] = {0};
    ProtobufCMessageUnknownField field = {number, PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED, 1,
                                          empty_message};
    APPEND(message, unknown_fields, field);
}

static void annotate(Onnx__GraphProto *graph, char *tensor, const char *key, const char *text) {
    Onnx__TensorAnnotation *annotation = NEW_MESSAGE(tensor_annotation);
    annotation->tensor_name = tensor;
    APPEND(annotation, quant_parameter_tensor_names, oc_message_new_entry(test_arena(), key, text));
    APPEND(graph, quantization_annotation, annotation);
}

START_TEST(keeps_what_the_ir_does_not_model) {
    Onnx__ModelProto *proto = message_of(rich_model);
    Onnx__GraphProto *graph = proto->graph;
    Onnx__NodeProto *call = graph->node[1];
    Onnx__TypeProto *type = graph->input[0]->type;
    graph->doc_string = call->doc_string = call->attribute[0]->doc_string = "doc";
    graph->initializer[0]->doc_string = proto->functions[0]->doc_string = "doc";
    graph->input[0]->doc_string = "as input";
    graph->output[1]->doc_string = "as output";
    graph->node[0]->name = graph->node[0]->domain = "";
    graph->node[2]->name = graph->node[2]->domain = NULL;
    type->denotation = "IMAGE";
    type->tensor_type->shape->dim[0]->denotation = "DATA_BATCH";
    APPEND(call, metadata_props, oc_message_new_entry(test_arena(), "line", "7"));
    APPEND(graph, value_info, graph->output[0]);
    annotate(graph, "b", "SCALE_TENSOR", "scale");
    annotate(graph, "a", "finn_datatype", "INT8");
    void *messages[] = {proto, graph, call, call->attribute[0], type, graph->initializer[0]};
    for (size_t i = 0; i < OC_COUNT(messages); i++)
        add_unknown_field(messages[i], 99);
    assert_survives(proto);
}

START_TEST(keeps_types_that_it_does_not_know) {
    Onnx__ModelProto *proto = message_of(MODEL(18, g (float x, float z) => (float x) {}));
    Onnx__TypeProto *opaque = proto->graph->input[1]->type;
    opaque->value_case = ONNX__TYPE_PROTO__VALUE_OPAQUE_TYPE;
    opaque->opaque_type = NEW_MESSAGE(type_proto__opaque);
    opaque->opaque_type->name = "handle";
    proto->graph->input[0]->type->tensor_type->elem_type = 200;
    proto->graph->output[0]->type->tensor_type->elem_type = 200;
    assert_survives(proto);
}

START_TEST(notices_training_information) {
    Onnx__ModelProto *proto = message_of(rich_model);
    add_unknown_field(&proto->base, 20);
    oc_model *model = load_message(proto);
    ck_assert(model->has_training_info);
    assert_same_bytes(packed(saved_message(model)), packed(proto));
}

START_TEST(memory_and_text_give_the_same_model) {
    oc_error error;
    oc_model *model = parse_model(rich_model);
    size_t size = 0;
    void *bytes = oc_model_save_bytes(model, &size, &error);
    assert_ok(bytes, error);
    oc_model *copy = oc_model_load_bytes(bytes, size, &error);
    free(bytes);
    assert_ok(copy, error);
    save_file(copy, "copy.onnxtxt");
    oc_model *reread = load_file("copy.onnxtxt");
    char *text = oc_model_print(model, &error);
    assert_ok(text, error);
    assert_same_bytes(get_file("copy.onnxtxt"), (oc_string){text, strlen(text)});
    assert_same_bytes(packed(saved_message(reread)), packed(saved_message(model)));
    free(text);
    oc_model_free(copy);
}

START_TEST(annotations_follow_renames) {
    Onnx__ModelProto *proto = message_of(rich_model);
    annotate(proto->graph, "b", "SCALE_TENSOR", "scale");
    annotate(proto->graph, "a", "finn_datatype", "scale");
    oc_model *model = load_message(proto);
    oc_value_set_name(value_named(model, "scale"), "step");
    oc_value_set_name(value_named(model, "b"), "doubled");
    Onnx__TensorAnnotation **saved = saved_message(model)->graph->quantization_annotation;
    ck_assert_str_eq(saved[0]->tensor_name, "doubled");
    ck_assert_str_eq(saved[0]->quant_parameter_tensor_names[0]->value, "step");
    ck_assert_str_eq(saved[1]->quant_parameter_tensor_names[0]->value, "scale");
}

START_TEST(writes_declared_types_and_no_others) {
    oc_model *model = parse_model(MODEL(18,
        g (float[N] x) => (float[N] y)
        <float[1] w = {1}, float[N] c> {
            a = Add(x, w)
            b = Neg(a)
            c = Neg(b)
            y = Neg(c)
        }));
    oc_dim dims[] = {oc_dim_mul(oc_dim_named(model, "N"), oc_dim_of(2)), oc_dim_unknown()};
    oc_value_declare(value_named(model, "a"), oc_tensor_type(model, OC_FLOAT, 2, dims));
    const char *twice = oc_arena_string(test_arena(), oc_dim_text(dims[0]));
    const Onnx__GraphProto *graph = saved_message(model)->graph;
    ck_assert_uint_eq(graph->n_value_info, 2);
    ck_assert_str_eq(graph->value_info[0]->name, "c");
    const Onnx__TensorShapeProto *shape = graph->value_info[1]->type->tensor_type->shape;
    ck_assert_str_eq(shape->dim[0]->dim_param, twice);
    ck_assert_int_eq(shape->dim[1]->value_case,
                     ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE__NOT_SET);
}

static oc_model *with_constant_in_function(int opset, int64_t number) {
    oc_error error;
    oc_model *model = parse_model(oc_arena_format(
        test_arena(),
        TEXT(<ir_version: 8, opset_import: ["" : %d, "local" : 1]>
             g (int64 x) => (int64 y) { y = local.F(x) }
             <domain: "local", opset_import: ["" : %d]>
             F (u) => (v) { v = Add(u, u) }),
        opset, opset));
    oc_graph *body = oc_model_root(model, 1);
    oc_tensor *tensor = oc_tensor_new(OC_INT64, 0, NULL, &number, &error);
    oc_node_set_input(oc_graph_first_node(body), 1, oc_graph_add_initializer(body, "k", tensor));
    oc_tensor_release(tensor);
    return model;
}
// clang-format on

START_TEST(initializers_of_functions_become_constants) {
    const Onnx__FunctionProto *recent =
        saved_message(with_constant_in_function(13, 5))->functions[0];
    ck_assert_uint_eq(recent->n_node, 2);
    ck_assert_str_eq(recent->node[0]->op_type, "Constant");
    ck_assert_str_eq(recent->node[0]->output[0], "k");

    saved_message(with_constant_in_function(8, 5));
    oc_model *old = load_file("out.onnx");
    const oc_node *constant = oc_graph_first_node(oc_model_root(old, 1));
    const oc_tensor *wide = oc_attr_tensor(oc_node_attr(constant, "value"), 0);
    ck_assert_int_eq(oc_tensor_dtype(wide), OC_DOUBLE);
    ck_assert_double_eq(oc_tensor_real(wide, 0), 5);
    ck_assert_int_eq(oc_node_int(oc_node_next(constant), "to", 0), OC_INT64);
    oc_model_free(old);

    oc_error error;
    oc_model *inexact = with_constant_in_function(8, INT64_MAX);
    ck_assert(!oc_model_save(inexact, scratch_path("inexact.onnx"), &error));
    assert_contains(error.message, "opset 8 cannot hold the int64 constant 'k'");
    oc_model_free(inexact);
}

SUITE(keeps_what_the_ir_does_not_model, keeps_types_that_it_does_not_know,
      notices_training_information, memory_and_text_give_the_same_model, annotations_follow_renames,
      writes_declared_types_and_no_others, initializers_of_functions_become_constants)
