/* What exporters get wrong is repaired with a note, and stays repaired. */
#include "fixtures.h"

// clang-format off
static Onnx__ModelProto *plain_model(void) {
    return message_of(MODEL(9,
        g (float[2,3] x) => (float[2,3] y) {
            a = Softmax <axis = 1> (x)
            y = Neg(a)
        }));
}

static Onnx__ModelProto *repaired(const Onnx__ModelProto *proto, const char *note) {
    oc_model *model = load_message(proto);
    assert_noted(model, note);
    Onnx__ModelProto *saved = saved_message(model);
    oc_model *again = load_message(saved);
    ck_assert_pstr_eq(oc_model_note(again, 0), NULL);
    oc_model_free(again);
    return saved;
}

static void assert_restored(const Onnx__ModelProto *proto, const char *note) {
    assert_same_bytes(packed(repaired(proto, note)), packed(plain_model()));
}

START_TEST(reads_no_opset_as_the_first) {
    Onnx__ModelProto *proto = plain_model();
    proto->n_opset_import = 0;
    proto->ir_version = 1;
    proto = repaired(proto, "read as opset 1");
    ck_assert_int_eq(proto->ir_version, 3);
    ck_assert_int_eq(proto->opset_import[0]->version, 1);
}

START_TEST(types_attributes_by_their_value_or_their_schema) {
    Onnx__ModelProto *proto = plain_model();
    Onnx__AttributeProto *axis = proto->graph->node[0]->attribute[0];
    axis->has_type = false;
    assert_restored(proto, "gave a type to 1 attribute");
    axis->has_i = false;
    axis = repaired(proto, "gave a type")->graph->node[0]->attribute[0];
    ck_assert_int_eq(axis->type, ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INT);
}

START_TEST(sorts_nodes) {
    Onnx__ModelProto *proto = plain_model();
    Onnx__NodeProto *reversed[] = {proto->graph->node[1], proto->graph->node[0]};
    proto->graph->node = reversed;
    assert_restored(proto, "sorted the nodes of 1 graph");
}

START_TEST(reads_negative_sizes_as_unknown) {
    Onnx__ModelProto *proto = plain_model();
    proto->graph->input[0]->type->tensor_type->shape->dim[0]->dim_value = -1;
    proto = repaired(proto, "1 negative size");
    ck_assert_int_eq(proto->graph->input[0]->type->tensor_type->shape->dim[0]->value_case,
                     ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE__NOT_SET);
}

START_TEST(imports_a_domain_that_is_used) {
    Onnx__ModelProto *proto = plain_model();
    proto->graph->node[1]->domain = "vendor";
    proto = repaired(proto, "'vendor' is used but not imported");
    ck_assert_str_eq(proto->opset_import[1]->domain, "vendor");
}

START_TEST(takes_the_later_of_two_imports) {
    Onnx__ModelProto *proto = plain_model();
    Onnx__OperatorSetIdProto later = *proto->opset_import[0];
    later.domain = proto->graph->node[0]->domain = "ai.onnx";
    proto->opset_import[0]->version = 13;
    APPEND(proto, opset_import, &later);
    proto = repaired(proto, "imported twice");
    ck_assert_uint_eq(proto->n_opset_import, 1);
    ck_assert_int_eq(proto->opset_import[0]->version, 9);
    ck_assert_str_eq(proto->graph->node[0]->domain, "");
}

START_TEST(names_a_graph) {
    Onnx__ModelProto *proto = plain_model();
    proto->graph->name = "";
    ck_assert_str_eq(repaired(proto, "gave a name to 1 graph")->graph->name, "graph");
}

START_TEST(raises_the_ir_version_for_an_initializer_that_is_no_input) {
    Onnx__ModelProto *proto = message_of(MODEL(8,
        g (float x) => (float y)
        <float w = {1}> { y = Add(x, w) }));
    proto->ir_version = 3;
    ck_assert_int_eq(repaired(proto, "raised IR version 3 to 4")->ir_version, 4);
}

START_TEST(gives_a_subgraph_outputs_of_its_own) {
    Onnx__ModelProto *proto = message_of(MODEL(13,
        g (bool c, float x) => (float y) {
            y = If(c) <
                then_branch = t () => (float x) {},
                else_branch = e () => (float n) { n = Neg(x) }
            >
        }));
    const Onnx__GraphProto *branch = repaired(proto, "Identity")->graph->node[0]->attribute[0]->g;
    ck_assert_str_eq(branch->node[0]->input[0], "x");
    ck_assert_str_eq(branch->node[0]->output[0], branch->output[0]->name);
}

START_TEST(drops_value_info_of_no_value) {
    Onnx__ModelProto *proto = plain_model();
    Onnx__ValueInfoProto stray = *proto->graph->input[0];
    stray.name = "gone";
    APPEND(proto->graph, value_info, &stray);
    assert_restored(proto, "dropped 1 ");
}

START_TEST(warns_of_what_it_does_not_know) {
    oc_model *newer = parse_model(MODEL(999, g (float x) => (float y) { y = Neg(x) }));
    assert_noted(newer, "opset 999 of 'ai.onnx' is newer");
    ck_assert_pstr_eq(oc_model_note(newer, 1), NULL);
    oc_model *odd = parse_model(MODEL(13,
        g (float x) => (float y) {
            a = Odd(x)
            y = Odd(a)
        }));
    assert_noted(odd, "no operator 'Odd' at opset 13");
    ck_assert_pstr_eq(oc_model_note(odd, 1), NULL);
    oc_model_free(newer);
    oc_model_free(odd);
}
// clang-format on

SUITE(reads_no_opset_as_the_first, types_attributes_by_their_value_or_their_schema, sorts_nodes,
      reads_negative_sizes_as_unknown, imports_a_domain_that_is_used,
      takes_the_later_of_two_imports, names_a_graph,
      raises_the_ir_version_for_an_initializer_that_is_no_input,
      gives_a_subgraph_outputs_of_its_own, drops_value_info_of_no_value,
      warns_of_what_it_does_not_know)
