/* What no run of the whole would show is found where it is, and what is the same needs no run. */
#include "comparing.h"

#define HEADER "<ir_version: 10, opset_import: [\"\" : 18, \"ai.onnx.ml\" : 3, \"local\" : 1]> "
#define ON_X(constants, nodes)                                                                     \
    HEADER "g (float[N, 8] x) => (float[N, 8] y) <" constants "> { " nodes " }"
#define DAMPED(op)                                                                                 \
    ON_X("float tiny = {1e-9}", "e = Erf(x) n = " op "(e) m = Mul(n, tiny) y = Add(m, x)")
#define SHIFTED(shift) ON_X("float k = {" shift "}", "s = Add(x, k) y = Sin(s)")
#define UNTAKEN(op)                                                                                \
    ON_X("float far = {1e4}",                                                                      \
         "top = ReduceMax<keepdims = 0>(x) is_far = Greater(top, far) y = If(is_far) <"            \
         "then_branch = a () => (float[N, 8] p) { p = " op "(x) },"                                \
         "else_branch = b () => (float[N, 8] q) { q = Relu(x) }>")
#define CALLING(op)                                                                                \
    ON_X("float tiny = {1e-9}", "n = local.Outer(x) m = Mul(n, tiny) y = Add(m, x)")               \
    " <domain: \"local\", opset_import: [\"local\" : 1]> Outer (a) => (b) { b = local.Inner(a) }"  \
    " <domain: \"local\", opset_import: [\"\" : 18]> Inner (a) => (b) { b = " op "(a) }"
#define CAPPED(cap)                                                                                \
    HEADER "g (float[N] x) => (float[?] y) <int64[1] s = {0}, int64[1] e = {" cap                  \
           "}> { y = Slice(x, s, e) }"

static void assert_unrelated(const char *a, const char *b, oc_verdict verdict, const char *part) {
    assert_finds(oc_verify_unrelated, oc_verifier_new(), a, b, verdict, part);
}

START_TEST(a_difference_that_no_output_shows_is_named) {
    assert_unrelated(DAMPED("Neg"), DAMPED("Abs"), OC_NOT_VERIFIED,
                     "the region up to Neg node of 'n' differs");
    assert_unrelated(UNTAKEN("Neg"), UNTAKEN("Abs"), OC_NOT_VERIFIED,
                     "the region up to Neg node of 'p' differs");
    assert_unrelated(CALLING("Neg"), CALLING("Abs"), OC_NOT_VERIFIED,
                     "the region up to Outer node of 'n' differs");
    assert_unrelated(CALLING("Neg"), CALLING("Neg"), OC_VERIFIED, "");
}
END_TEST

START_TEST(a_model_that_magnifies_rounding_hides_no_fault) {
    assert_unrelated(SHIFTED("40000"), SHIFTED("40003"), OC_MISMATCH, "output 'y' differs");
}
END_TEST

START_TEST(sizes_pass_the_bounds_that_a_region_holds) {
    assert_unrelated(CAPPED("512"), CAPPED("9999999"), OC_MISMATCH,
                     "is float[513] in place of float[512]");
}
END_TEST

START_TEST(data_is_aimed_at_the_constants) {
    assert_unrelated(ON_X("float k = {250}", "y = Min(x, k)"),
                     ON_X("float k = {251}", "y = Min(x, k)"), OC_MISMATCH, "in place of 250");
    assert_unrelated(ON_X("float k = {0.3}", "c = Less(x, k) y = Where(c, k, x)"),
                     ON_X("float k = {0.3}", "y = Max(x, k)"), OC_VERIFIED, "");
}
END_TEST

#define FOREST(last)                                                                               \
    HEADER                                                                                         \
    "g (float[N, 1] x) => (float[N, 1] y) { y = ai.onnx.ml.TreeEnsembleRegressor<n_targets = "     \
    "1,"                                                                                           \
    "nodes_treeids = [0, 0, 0], nodes_nodeids = [0, 1, 2], nodes_featureids = [0, 0, 0],"          \
    "nodes_modes = [\"BRANCH_LEQ\", \"LEAF\", \"LEAF\"], nodes_values = [700.0, 0.0, 0.0],"        \
    "nodes_truenodeids = [1, 0, 0], nodes_falsenodeids = [2, 0, 0], target_treeids = [0, 0],"      \
    "target_nodeids = [1, 2], target_ids = [0, 0], target_weights = [1.0, " last "]>(x) }"

START_TEST(a_leaf_that_ordinary_data_never_reaches_counts) {
    assert_unrelated(FOREST("2.0"), FOREST("2.0"), OC_VERIFIED, "");
    assert_unrelated(FOREST("2.0"), FOREST("3.0"), OC_MISMATCH, "has 3 in place of 2");
}
END_TEST

#define TO_ANY(input, constants, nodes)                                                            \
    HEADER "g (" input " x) => (y) <" constants "> { " nodes " }"
#define SLICING(end)                                                                               \
    TO_ANY("float[B, T, 16]", "int64[1] s = {0}, int64[1] a = {1}, int64[1] e = {" end "}",        \
           "y = Slice(x, s, e, a)")
#define FLOATS(nodes)                                                                              \
    TO_ANY("float[4, 64]", "float z = {0}, float k = {5}, float big = {12582912}", nodes)
#define INTEGERS(nodes) TO_ANY("int64[8]", "float z = {0}", nodes)

/* Each pair differs only on data of a kind that chance does not give. */
START_TEST(rare_data_is_tried) {
    static const char *const pairs[][2] = {
        {SLICING("8192"), SLICING("9999999")},
        {FLOATS("y = ReduceMax(x)"), FLOATS("r = Relu(x) y = ReduceMax(r)")},
        {FLOATS("n = IsNaN(x) y = Where(n, z, x)"), FLOATS("n = IsNaN(x) y = Where(n, k, x)")},
        {FLOATS("l = Less(x, k) y = Not(l)"), FLOATS("y = GreaterOrEqual(x, k)")},
        {FLOATS("y = Softplus(x)"), FLOATS("e = Exp(x) o = Div(k, k) s = Add(e, o) y = Log(s)")},
        {FLOATS("s = Add(x, big) y = Sub(s, big)"), FLOATS("y = Identity(x)")},
        {INTEGERS("n = Cast<to = 6>(x) y = Cast<to = 7>(n)"), INTEGERS("y = Identity(x)")},
        {FLOATS("m = ReduceMin<keepdims = 0>(x) c = Greater(m, z) y = If(c) <"
                "then_branch = a () => (p) { p = Neg(x) }, else_branch = b () => (q) { q = Relu(x) "
                "}>"),
         FLOATS("y = Relu(x)")},
    };
    for (size_t i = 0; i < OC_COUNT(pairs); i++)
        assert_unrelated(pairs[i][0], pairs[i][1], OC_MISMATCH, "");
}
END_TEST

#define HANDING_ON(first)                                                                          \
    ON_X("float far = {1e4}", "v = Erf(x) w = Neg(v) top = ReduceMax<keepdims = 0>(x) is_far = "   \
                              "Greater(top, far) y = If(is_far) <"                                 \
                              "then_branch = a () => (float[N, 8] p) { p = Identity(" first ") }," \
                              "else_branch = b () => (float[N, 8] q) { q = Identity(v) }> ")

START_TEST(a_branch_that_hands_on_another_value_is_named) {
    assert_unrelated(HANDING_ON("v"), HANDING_ON("w"), OC_NOT_VERIFIED,
                     "Identity node of 'p' differs");
}
END_TEST

START_TEST(outputs_that_show_nothing_do_not_count) {
    assert_unrelated(ON_X("float tiny = {1e-9}", "n = Neg(x) m = Neg(n) y = Mul(m, tiny)"),
                     ON_X("float tiny = {1e-9}", "y = Mul(x, tiny)"), OC_NOT_VERIFIED,
                     "every output was empty, NaN or below atol");
}
END_TEST

SUITE(a_branch_that_hands_on_another_value_is_named, rare_data_is_tried,
      a_difference_that_no_output_shows_is_named, a_model_that_magnifies_rounding_hides_no_fault,
      sizes_pass_the_bounds_that_a_region_holds, data_is_aimed_at_the_constants,
      a_leaf_that_ordinary_data_never_reaches_counts, outputs_that_show_nothing_do_not_count)
