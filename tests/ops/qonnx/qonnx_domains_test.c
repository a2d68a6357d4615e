/* Which nodes are taken for qonnx's, and what becomes of them. */
#include "support.h"

static const char *first_note(const oc_model *model) {
    return oc_model_note(model, 0) ? oc_model_note(model, 0) : "";
}

// clang-format off
START_TEST(a_missing_import_suits_the_version_of_trunc) {
    oc_model *model = parse_model(MODEL(13,
        g () => (float[2] y)
        <float[2] w = {-3, 5}, float k = {4}> { y = onnx.brevitas.Trunc(w, k, k, k, k, k) }));
    ck_assert_int_eq(oc_graph_opset(oc_model_graph(model), "onnx.brevitas"), 2);
    oc_node_set_domain(oc_model_first_node(model), OC_QONNX);
    ck_assert_int_eq(oc_graph_opset(oc_model_graph(model), OC_QONNX), 2);
    oc_model_free(model);

    model = parse_model(MODEL(13,
        g () => (float[2] y)
        <float[2] w = {-3, 5}, float k = {4}> { y = onnx.brevitas.Trunc(w, k, k, k, k) }));
    ck_assert_int_eq(oc_graph_opset(oc_model_graph(model), "onnx.brevitas"), 1);
    oc_model_free(model);
}
END_TEST

START_TEST(a_quantizer_without_a_domain_moves_home_with_one_note) {
    oc_model *model = parse_model(MODEL(13,
        g () => (float[2] y)
        <float[2] w = {-3, 5}, float k = {4}> { y = BipolarQuant(w, k) }));
    ck_assert_str_eq(oc_node_domain(oc_model_first_node(model)), OC_QONNX);
    ck_assert_int_eq(oc_graph_opset(oc_model_graph(model), OC_QONNX), 1);
    assert_contains(first_note(model), "ONNX has no operator 'BipolarQuant'; moved 1 node");
    ck_assert_ptr_null(oc_model_note(model, 1));
    oc_model_free(model);
}
END_TEST

static void assert_stays_foreign(const char *text, const char *domain) {
    oc_model *model = parse_model(text);
    const oc_node *node = oc_model_first_node(model);
    ck_assert_str_eq(oc_node_domain(node), domain);
    ck_assert(!oc_node_is_in(node, OC_QONNX, oc_node_op_type(node)));
    oc_model_free(model);
}

START_TEST(look_alikes_and_the_nodes_of_finn_pass_through) {
    assert_stays_foreign(MODEL(13,
        g () => (float[2] y)
        <float[2] w = {-3, 5}> { y = BipolarQuant(w) }),
        "");
    assert_stays_foreign(MODEL(13,
        g () => (float[2] y)
        <float[2] w = {-3, 5}, float k = {4}> {
            y = onnx.brevitas.BipolarQuant <dither = 1> (w, k)
        }),
        "onnx.brevitas");
    assert_stays_foreign(MODEL(13,
        g () => (float[2] y)
        <float[2] w = {-3, 5}, float k = {4}> { y = com.example.BipolarQuant(w, k) }),
        "com.example");
    assert_stays_foreign(MODEL(13,
        g () => (float[2] y)
        <float[2] w = {-3, 5}, float k = {4}> {
            y = finn.BipolarQuant <backend = "fpgadataflow"> (w, k)
        }),
        "finn");
    assert_stays_foreign(MODEL(13,
        g () => (float[2] y)
        <float[2] w = {-3, 5}, float k = {4}> {
            y = finn.custom_op.fpgadataflow.MVAU <PE = 2> (w, k)
        }),
        "finn.custom_op.fpgadataflow");
}
END_TEST
// clang-format on

SUITE(a_missing_import_suits_the_version_of_trunc,
      a_quantizer_without_a_domain_moves_home_with_one_note,
      look_alikes_and_the_nodes_of_finn_pass_through)
