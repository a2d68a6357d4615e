/* DowngradeOpset as a whole, and what it refuses. tests/python runs each conversion. */
#include "../../transforms/opset/downgrade/downgrade.h"
#include "ir/schema.h"
#include "onnxclean/pipeline.h"
#include "support.h"

/* clang-format off */

#define TO_11 "DowngradeOpset:to=11"
#define RELU(opset) MODEL(opset, g (float[2] x) => (float[2] y) { y = Relu(x) })

START_TEST(takes_an_opset_from_11_up) {
    assert_rewrites(TO_11, RELU(21), RELU(11));
    assert_rewrites("DowngradeOpset:to=15", RELU(21), RELU(15));
    assert_leaves_alone(TO_11, TEXT(<ir_version: 4, opset_import: ["" : 9]>
        g (float[2] x) => (float[2] y) { y = Relu(x) }));
    assert_pass_fails("DowngradeOpset:to=10", RELU(13), "must be an opset from 11 to");
    assert_pass_fails("DowngradeOpset", RELU(13), "must be an opset from 11 to");
    assert_pass_fails(TO_11, RELU(999), "what it means at opset 999 is unknown");
}

static int64_t ir_version_after(const char *text) {
    oc_model *model = transform(TO_11, text);
    int64_t version = oc_model_ir_version(model);
    oc_model_free(model);
    return version;
}

START_TEST(lowers_the_ir_version_as_far_as_types_allow) {
    ck_assert_int_eq(ir_version_after(RELU(21)), 6);
    ck_assert_int_eq(ir_version_after(
        MODEL(21, g (float[2] x, int4[2] idle) => (float[2] y) { y = Relu(x) })), 10);
    ck_assert_int_eq(ir_version_after(
        MODEL(21, g (float[2] x, float8e5m2[2] idle) => (float[2] y) { y = Relu(x) })), 9);
    ck_assert_int_eq(ir_version_after(
        MODEL(21, g (float[2] x, optional(float[2]) idle) => (float[2] y) { y = Relu(x) })), 8);
}

#define NESTED(opset, unsqueeze) TEXT(<ir_version: 10, opset_import: ["" : opset, "local" : 1]>    \
    g (bool c, float[2] x) => (float[1,2] y) {                                                     \
        y = If(c) <then_branch = yes () => (float[1,2] p) { p = local.f(x) },                      \
                   else_branch = no () => (float[1,2] q) { q = Flatten<axis = 0>(x) }>             \
    }                                                                                              \
    <domain: "local", opset_import: ["" : opset]> f (a) => (b)) unsqueeze

START_TEST(reaches_subgraphs_and_functions) {
    assert_rewrites(TO_11, NESTED(18, "{ z = Constant<value_ints = [0]>() b = Unsqueeze(a, z) }"),
                    NESTED(11, "{ b = Unsqueeze<axes = [0]>(a) }"));
    assert_pass_fails(TO_11, TEXT(<ir_version: 10, opset_import: ["" : 13, "local" : 1]>
        g (float[2,3] x) => (float[2,3] y) { y = local.f<along = 0>(x) }
        <domain: "local", opset_import: ["" : 13]>
        f <along> (a) => (b) { b = Softmax<axis: int = @along>(a) }), "run InlineFunctions first");
}

START_TEST(keeps_a_reshape_whose_zeros_would_be_copied_anyway) {
    assert_rewrites(TO_11,
        MODEL(14, g (float[N,2,3] z) => (float[N,2,3] y) {
            x = Flatten(z) s = Shape(z) y = Reshape<allowzero = 1>(x, s) }),
        MODEL(11, g (float[N,2,3] z) => (float[N,2,3] y) {
            x = Flatten(z) s = Shape(z) y = Reshape(x, s) }));
}

/* Each result is run against the original. */
#define CONVERTS(opset, ...) oc_model_free(transform(TO_11, MODEL(opset, g) #__VA_ARGS__))

START_TEST(converts_what_opsets_28_and_29_added) {
    CONVERTS(29, (float[5,2,3] a, float[4,2] b, float[3,1] c) => (float[5,3,4] y) {
        y = Gemm<transA = 1, transB = 1, alpha = 0.5, beta = 2.0>(a, b, c) });
    CONVERTS(29, (float[2] a, float[2,4] b) => (float[4] y) { y = Gemm<transA = 1>(a, b) });
    CONVERTS(29, (float[2,2] a) => (float[2,2] y) <float c = {nan}> { y = Gemm<beta = 0.0>(a, a, c) });
    CONVERTS(29, (float[3,2] x) => (float[2,2] y) <int32[2,1] i = {2, -3}> { y = GatherND(x, i) });
    CONVERTS(28, (float[1,2,4,4] x) => (float[1,8,2,2] y) {
        y = SpaceToDepth<blocksize = 2, mode = "CRD">(x) });
    CONVERTS(29, (float[2,2,2,2] x) => (float[2,2,2,2] y) {
        y = MeanVarianceNormalization<epsilon = 0.5>(x) });
    assert_rewrites("DowngradeOpset:to=27",
        MODEL(28, g (uint32[2] x, uint32[2] n) => (uint32[2] y) {
            y = BitShift<direction = "LEFT">(x, n) }),
        MODEL(27, g (uint32[2] x, uint32[2] n) => (uint32[2] y) <uint32 bits = {32}> {
            fits = Less(n, bits) mask = Cast<to = 12>(fits)
            shifted = BitShift<direction = "LEFT">(x, n) y = Mul(shifted, mask) }));
}

#define REFUSES(opset, reason, ...) \
    assert_pass_fails(TO_11, MODEL(opset, g) #__VA_ARGS__, reason)

START_TEST(refuses_new_options) {
    REFUSES(13, "ArgMax node of 'y': cannot be converted to opset 11: version 11 of the operator has no attribute 'select_last_index'",
            (float[2] x) => (int64[1] y) { y = ArgMax<select_last_index = 1>(x) });
    REFUSES(19, "its mode 'wrap' needs opset 19",
            (float[2] x, int64[2] p) => (float[?] y) { y = Pad<mode = "wrap">(x, p) });
    REFUSES(18, "its reduction 'max' needs opset 18", (float[2] x, int64[2] i) => (float[2] y) {
            y = ScatterElements<reduction = "max">(x, i, x) });
    REFUSES(19, "'half_pixel_symmetric' needs opset 19", (float[2] x, float[1] s) => (float[?] y) {
            y = Resize<coordinate_transformation_mode = "half_pixel_symmetric">(x, , s) });
    REFUSES(16, "half_pixel coordinates need opset 16",
            (float[1,1,4,4] x, float[1,4] r, int64[1] i) => (float[1,1,1,1] y) { y = RoiAlign(x, r, i) });
    REFUSES(22, "ceil_mode may add a window", (float[1,1,N] x) => (float[1,1,?] y) {
            y = MaxPool<kernel_shape = [2], strides = [3], ceil_mode = 1>(x) });
}

START_TEST(refuses_what_is_known_only_at_run_time) {
    REFUSES(13, "its input 'axes' is not constant",
            (float[2] x, int64[1] a) => (float[?,?] y) { y = Unsqueeze(x, a) });
    REFUSES(18, "its input 'axes' is not constant",
            (float[2] x, int64[1] a) => (float[1] y) { y = ReduceMax(x, a) });
    REFUSES(13, "training mode", (float[2] x, bool t) => (float[2] y) { y = Dropout(x, , t) });
    REFUSES(13, "no float type holds every exponent",
            (float[2] x, int64[2] n) => (float[2] y) { y = Pow(x, n) });
}

START_TEST(refuses_new_types_and_operators) {
    REFUSES(13, "'X' cannot be of type bfloat16", (bfloat16[2] x) => (bfloat16[2] y) { y = Relu(x) });
    REFUSES(13, "'output' cannot be of type bfloat16",
            (float[2] x) => (bfloat16[2] y) { y = Cast<to = 16>(x) });
    REFUSES(15, "'scale' must be of type float16", (float16[1,2] x, float[2] p) => (float16[1,2] y) {
            y = BatchNormalization(x, p, p, p, p) });
    REFUSES(18, "no such operator", (int32[2] x) => (int32[2] y) { y = BitwiseXor(x, x) });
}

START_TEST(every_step_but_one_can_be_taken_back) {
    for (const oc_schema *s = oc_schemas; s < oc_schemas + oc_schema_count; s++)
        if (!*s->domain && s->next_version > OC_OLDEST_DOWNGRADE)
            ck_assert_msg(oc_find_downgrade(s->op_type, s->next_version) ||
                          oc_version_is_compatible(s->op_type, s->next_version) ||
                          strcmp(s->op_type, "HammingWindow") == 0,
                          "%s has no way back from opset %d", s->op_type, (int)s->next_version);
}

SUITE(takes_an_opset_from_11_up, lowers_the_ir_version_as_far_as_types_allow,
      reaches_subgraphs_and_functions, keeps_a_reshape_whose_zeros_would_be_copied_anyway,
      converts_what_opsets_28_and_29_added,
      refuses_new_options, refuses_what_is_known_only_at_run_time, refuses_new_types_and_operators,
      every_step_but_one_can_be_taken_back)
