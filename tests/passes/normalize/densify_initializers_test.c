#include "../../io/fixtures.h"
#include "onnxclean/pipeline.h"

/* The text syntax has no sparse tensors, so the two initializers are made into one: {0, 5, 0}. */
static oc_model *load_with_sparse_w(const char *text) {
    Onnx__ModelProto *proto = message_of(text);
    Onnx__SparseTensorProto *sparse = NEW_MESSAGE(sparse_tensor_proto);
    sparse->values = proto->graph->initializer[0];
    sparse->indices = proto->graph->initializer[1];
    APPEND(sparse, dims, 3);
    APPEND(proto->graph, sparse_initializer, sparse);
    proto->graph->n_initializer = 0;
    return load_message(proto);
}

static void assert_w_is_saved(const char *text, bool as_sparse) {
    oc_error error = {0};
    oc_model *original = load_with_sparse_w(text);
    oc_model *result = NULL;
    oc_pipeline *pipeline = oc_pipeline_new(NULL);
    assert_ok(oc_pipeline_add_pass(pipeline, "DensifyInitializers", &error), error);
    oc_report *report = oc_pipeline_run(pipeline, original, &result, &error);
    assert_ok(report && result, error);
    ck_assert(oc_report_changed(report) == !as_sparse);

    oc_model *saved = load_message(saved_message(result));
    const oc_value *w = value_named(saved, "w");
    ck_assert(oc_value_is_sparse(w) == as_sparse);
    ck_assert_int_eq(oc_tensor_count(oc_value_initializer(w)), 3);
    for (int64_t i = 0; i < 3; i++)
        ck_assert_double_eq(oc_tensor_real(oc_value_initializer(w), i), i == 1 ? 5 : 0);
    oc_model_free(saved);
    oc_model_free(original);
    oc_report_free(report);
    oc_pipeline_free(pipeline);
}

/* clang-format off */
START_TEST(stores_in_full_what_a_standard_operator_reads) {
    assert_w_is_saved(MODEL(13,
        g (float[3] x) => (float[3] y) <float[1] w = {5}, int64[1] at = {1}> { y = Add(x, w) }),
        false);
    assert_w_is_saved(MODEL(13,
        g (float[3] x, bool c) => (float[3] y) <float[1] w = {5}, int64[1] at = {1}> {
            y = If(c) <
                then_branch = a () => (float[3] p) { p = Add(x, w) },
                else_branch = b () => (float[3] q) { q = Neg(x) }
            >
        }),
        false);
}
END_TEST

START_TEST(leaves_what_only_a_foreign_operator_reads) {
    assert_w_is_saved(TEXT(<ir_version: 10, opset_import: ["" : 13, "other" : 1]>
        g (float[3] x) => (float[3] y) <float[1] w = {5}, int64[1] at = {1}> {
            y = other.Add(x, w)
        }),
        true);
}
END_TEST
/* clang-format on */

SUITE(stores_in_full_what_a_standard_operator_reads, leaves_what_only_a_foreign_operator_reads)
