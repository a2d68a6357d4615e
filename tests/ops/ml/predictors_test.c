/* Linear models, support vector machines, and the transforms of their scores. */
#include "ml_model.h"

#include "base/text.h"

static oc_arena arena;

// clang-format off

static const char *transformed(const char *transform, const char *wanted) {
    return oc_arena_format(&arena, ML_MODEL(1,
        g () => (y) <int32[1] x = {1}, float[1,3] want_y = {%s}> {
            y = ai.onnx.ml.LinearRegressor(x) <targets = 3, coefficients = [0.5, 0, 1],
                                               post_transform = "%s">
        }), wanted, transform);
}

START_TEST(scores_are_transformed) {
    assert_computes(transformed("NONE", "0.5, 0, 1"));
    assert_computes(transformed("SOFTMAX", "0.307196, 0.186324, 0.506480"));
    assert_computes(transformed("SOFTMAX_ZERO", "0.377541, 0, 0.622459"));
    assert_computes(transformed("LOGISTIC", "0.622459, 0.5, 0.731059"));
    assert_run_fails(transformed("TANH", "0, 0, 0"), "'TANH' is no valid post_transform");
}
END_TEST

START_TEST(a_linear_classifier_picks_the_top_score) {
    assert_computes(ML_MODEL(1, g () => (y, z, b, p) <
        float[2,2] x = {1, 2, 3, -1},
        string[2] want_y = {"b", "a"}, float[2,3] want_z = {1, 2.5, -3, 3, -0.5, -2},
        int64[2] want_b = {4, 8}, float[2,2] want_p = {0.731059, 0.268941, 0.017986, 0.982014}> {
        y, z = ai.onnx.ml.LinearClassifier(x) <classlabels_strings = ["a", "b", "c"],
            coefficients = [1.0, 0, 0, 1, -1, -1], intercepts = [0.0, 0.5, 0]>
        b, p = ai.onnx.ml.LinearClassifier(x) <classlabels_ints = [4, 8],
            coefficients = [1.0, -1], intercepts = [0.0], post_transform = "LOGISTIC">
    }));
    assert_run_fails(ML_MODEL(1, g () => (y) <float[1,2] x = {1, 2}> {
        y = ai.onnx.ml.LinearRegressor<coefficients = [1.0, 2, 3]>(x)
    }), "coefficients has 3 items but needs 1 for each of 2 features");
}
END_TEST

static const char *regressor(const char *settings, const char *wanted) {
    return oc_arena_format(&arena, ML_MODEL(1,
        g () => (y) <float[1,2] x = {1, 2}, float[1,1] want_y = {%s}> {
            y = ai.onnx.ml.SVMRegressor(x) <%s, n_supports = 2, support_vectors = [1.0, 0, 0, 1],
                coefficients = [2.0, -1], rho = [0.5], kernel_params = [0.5, 1, 2]>
        }), wanted, settings);
}

START_TEST(each_kernel_compares_with_the_support_vectors) {
    assert_computes(regressor("kernel_type = \"LINEAR\"", "0.5"));
    assert_computes(regressor("kernel_type = \"POLY\"", "1"));
    assert_computes(regressor("kernel_type = \"RBF\"", "0.402791"));
    assert_computes(regressor("kernel_type = \"SIGMOID\"", "1.346269"));
    assert_computes(regressor("one_class = 1", "1"));
}
END_TEST

static const char *classifier(const char *settings, const char *scores) {
    return oc_arena_format(&arena, ML_MODEL(1,
        g () => (y, z) <float[1,1] x = {1}, int64[1] want_y = {20}, float[1,3] want_z = {%s}> {
            y, z = ai.onnx.ml.SVMClassifier(x) <%s, classlabels_ints = [10, 20, 30],
                support_vectors = [1.0, 2, 3], coefficients = [1.0, -1, -1, 2, 3, -1],
                rho = [0.0, 0.5, -1]>
        }), scores, settings);
}

START_TEST(classes_duel_in_pairs) {
    assert_computes(classifier("vectors_per_class = [1, 1, 1]", "-1, -0.5, 2"));
    assert_computes(classifier(
        "vectors_per_class = [1, 1, 1], prob_a = [-1.0, -1, -1], prob_b = [0.0, 0, 0]",
        "0.186992, 0.679006, 0.134002"));
    assert_run_fails(classifier("vectors_per_class = [4, -2, 1]", "0, 0, 0"), "holds -2");
    assert_run_fails(classifier("vectors_per_class = [1, 1, 2]", "0, 0, 0"), "support_vectors has");
}
END_TEST

// clang-format on

SUITE(scores_are_transformed, a_linear_classifier_picks_the_top_score,
      each_kernel_compares_with_the_support_vectors, classes_duel_in_pairs)
