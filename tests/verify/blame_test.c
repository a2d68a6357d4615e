/* Passes that are broken on purpose are caught, and named among correct ones. */
#include "onnxclean/pipeline.h"
#include "support.h"

#include <string.h>

static const char *const model_text =
    MODEL(18, g (float[batch, 2] "in:0") => (float[?] y, float[batch, 2] noise)
    <float[2, 2] w = {1, 2, 3, 4}, int64[1] flat = {-1}> {
        x = Identity("in:0")
        product = Gemm<transB = 0>(x, w)
        active = Tanh(product)
        y = Reshape(active, flat)
        first = RandomUniformLike(x)
        second = RandomUniformLike(x)
        noise = Sub(first, second)
    });

static void scale_weight(oc_rewriter *rewriter, oc_node *gemm) {
    oc_node_set_input(gemm, 1,
                      oc_constant_reals(rewriter, "w", OC_FLOAT, 2, (int64_t[]){2, 2},
                                        (double[]){1.001, 2.002, 3.003, 4.004}));
}

static void flip_attribute(oc_rewriter *rewriter, oc_node *gemm) {
    (void)rewriter;
    oc_node_set_int(gemm, "transB", 1);
}

static void bake_in_batch(oc_rewriter *rewriter, oc_node *reshape) {
    oc_node_set_input(reshape, 1, oc_constant_ints(rewriter, "shape", 1, (int64_t[]){4}));
}

static void declare_wrong_shape(oc_rewriter *rewriter, oc_node *node) {
    oc_dim dims[] = {oc_dim_of(2), oc_dim_of(2)};
    oc_value_declare(oc_node_output(node, 0),
                     oc_tensor_type(oc_rewriter_model(rewriter), OC_FLOAT, 2, dims));
}

static void narrow_input(oc_rewriter *rewriter, oc_node *gemm) {
    oc_dim dims[] = {oc_dim_of(2), oc_dim_of(2)};
    oc_value_declare(oc_node_input(gemm, 0),
                     oc_tensor_type(oc_rewriter_model(rewriter), OC_FLOAT, 2, dims));
}

static void merge_draws(oc_rewriter *rewriter, oc_node *sub) {
    (void)rewriter;
    oc_node_set_input(sub, 1, oc_node_input(sub, 0));
}

static const struct {
    const char *op_type;
    void (*damage)(oc_rewriter *rewriter, oc_node *node);
    const char *finding;
} faults[] = {
    {"Gemm", scale_weight, "the region up to Gemm node of 'product' differs: it has"},
    {"Gemm", flip_attribute, "where 'in:0' is float[2,2] {"},
    {"Reshape", bake_in_batch, "the region up to Reshape node of 'y' differs: it fails"},
    {"Tanh", declare_wrong_shape, "'active' is declared as float[2,2] but is float[3,2]"},
    {"Gemm", narrow_input, "input 'in:0' is float[batch,2] in the original"},
    {"Sub", merge_draws, "the region up to Sub node of 'noise' differs"},
};

static void run_broken(oc_rewriter *rewriter) {
    size_t fault = (size_t)oc_option_int(rewriter, "fault");
    oc_node *node = oc_model_first_node(oc_rewriter_model(rewriter));
    while (!oc_node_is(node, faults[fault].op_type))
        node = oc_node_next(node);
    oc_rewriter_move_to(rewriter, node);
    faults[fault].damage(rewriter, node);
    oc_rewriter_commit(rewriter);
}

static const oc_option broken_options[] = {{"fault", OC_OPTION_INT, "0", "Which one"}, {0}};
static const oc_pass broken = {OC_PASS_ABI, "Broken", "Damages a node", broken_options,
                               .run = run_broken};

/* The passes end in NULL. A result is given exactly if there is no mismatch. */
static oc_report *run_passes(const char *text, oc_verify_mode mode, const char *const *passes) {
    oc_error error = {0};
    oc_registry *registry = oc_registry_new();
    assert_ok(oc_registry_add(registry, &broken, &error), error);
    oc_pipeline *pipeline = oc_pipeline_new(registry);
    for (; *passes; passes++)
        assert_ok(oc_pipeline_add_pass(pipeline, *passes, &error), error);
    oc_pipeline_set_verify_mode(pipeline, mode);
    oc_model *original = parse_model(text);
    oc_model *result = NULL;
    oc_report *report = oc_pipeline_run(pipeline, original, &result, &error);
    assert_ok(report, error);
    ck_assert((result == NULL) == (oc_report_verdict(report) == OC_MISMATCH));
    oc_model_free(result);
    oc_model_free(original);
    oc_pipeline_free(pipeline);
    oc_registry_free(registry);
    return report;
}

START_TEST(each_fault_is_caught_and_named) {
    for (size_t i = 0; i < 2 * OC_COUNT(faults); i++) {
        char spec[] = "Broken:fault=0";
        spec[strlen(spec) - 1] = (char)('0' + i / 2);
        oc_report *report = run_passes(
            model_text, i % 2 ? OC_VERIFY_EACH : OC_VERIFY_FINAL,
            (const char *[]){"RemoveIdentity", spec, "RenameIdents", "RemoveUnused", NULL});
        ck_assert_msg(oc_report_verdict(report) == OC_MISMATCH, "%s went unseen", spec);
        ck_assert_pstr_eq(oc_report_culprit(report), "Broken");
        assert_contains(oc_report_reason(report), faults[i / 2].finding);
        oc_report_free(report);
    }
}
END_TEST

static void assert_verified_at(const char *text, const char *pass, const char *sizes) {
    oc_report *report = run_passes(text, OC_VERIFY_EACH,
                                   (const char *[]){"RenameIdents", pass, "InferShapes", NULL});
    ck_assert_msg(oc_report_verdict(report) == OC_VERIFIED, "%s", oc_report_reason(report));
    ck_assert_str_eq(oc_comparison_trial(oc_report_comparison(report), 0), sizes);
    oc_report_free(report);
}

START_TEST(changes_made_on_purpose_are_followed) {
    assert_verified_at(model_text, "RemoveIdentity", "batch=2");
    assert_verified_at(model_text, "SetInputShapes:dims=batch=7", "batch=7");
    assert_verified_at(MODEL(18, g (float["a b", "?"] x) => (float["a b", "?"] y) { y = Neg(x) }), "RemoveUnused", "a b=2 x[1]=5");
    assert_verified_at(MODEL(18, g (float[?, 3] x) => (float[?, 3] y) { y = Neg(x) }), "SetInputShapes:shapes=x=4x3", "x[0]=4");
}
END_TEST

SUITE(each_fault_is_caught_and_named, changes_made_on_purpose_are_followed)
