/* Tree ensembles, in both of their encodings. */
#include "ml_model.h"

#include "base/text.h"

static oc_arena arena;

// clang-format off

/* Two stumps, on the first and on the second feature, with their nodes numbered out of order. */
static const char stumps[] = TEXT(
    nodes_treeids = [7, 7, 7, 3, 3, 3], nodes_nodeids = [0, 2, 1, 5, 6, 4],
    nodes_modes = ["BRANCH_LEQ", "LEAF", "LEAF", "BRANCH_GT", "LEAF", "LEAF"],
    nodes_featureids = [0, 0, 0, 1, 0, 0], nodes_values = [1.0, 0, 0, 2, 0, 0],
    nodes_missing_value_tracks_true = [1, 0, 0, 0, 0, 0],
    nodes_truenodeids = [1, 0, 0, 6, 0, 0], nodes_falsenodeids = [2, 0, 0, 4, 0, 0]);

/* The three rows reach the leaves 1 and 4, 2 and 6, and 1 and 4. */
static const char *regressor(const char *settings, const char *wanted) {
    return oc_arena_format(&arena, ML_MODEL(3,
        g () => (y) <float[3,2] x = {1, 2, 1.5, 3, nan, nan}, float[3,1] want_y = {%s}> {
            y = ai.onnx.ml.TreeEnsembleRegressor(x) <%s, %s, n_targets = 1,
                target_treeids = [7, 7, 3, 3], target_nodeids = [1, 2, 4, 6],
                target_ids = [0, 0, 0, 0], target_weights = [1.0, 2, 10, -20]>
        }), wanted, stumps, settings);
}

static const char *classifier(const char *settings, const char *wanted) {
    return oc_arena_format(&arena, ML_MODEL(3,
        g () => (y, z) <float[2,2] x = {1, 2, 1.5, 3}, %s> {
            y, z = ai.onnx.ml.TreeEnsembleClassifier(x) <%s, %s,
                class_treeids = [7, 7, 3, 3], class_nodeids = [1, 2, 4, 6]>
        }), wanted, stumps, settings);
}

START_TEST(a_regressor_aggregates_its_leaves) {
    assert_computes(regressor("base_values = [0.5]", "11.5, -17.5, 11.5"));
    assert_computes(regressor("aggregate_function = \"AVERAGE\"", "5.5, -9, 5.5"));
    assert_computes(regressor("aggregate_function = \"MIN\"", "1, -20, 1"));
    assert_computes(regressor("aggregate_function = \"MAX\"", "10, 2, 10"));
    assert_run_fails(regressor("base_values = [1.0, 2]", "0, 0, 0"), "has 2 items but needs 1");
}
END_TEST

START_TEST(a_class_without_votes_does_not_win) {
    assert_computes(classifier(
        TEXT(classlabels_strings = ["a", "b", "c"], class_ids = [0, 1, 2, 2],
             class_weights = [3.0, -2, 1, -1]),
        TEXT(string[2] want_y = {"a", "c"}, float[2,3] want_z = {3, 0, 1, 0, -2, -1})));
}
END_TEST

START_TEST(one_score_decides_between_two_classes) {
    assert_computes(classifier(
        TEXT(classlabels_int64s = [5, 9], class_ids = [0, 0, 0, 0],
             class_weights = [0.1, 0.5, 0.2, 0.4]),
        TEXT(int64[2] want_y = {5, 9}, float[2,2] want_z = {0.7, 0.3, 0.1, 0.9})));
    assert_computes(classifier(
        TEXT(classlabels_int64s = [5, 9], class_ids = [0, 0, 0, 0], base_values = [1.0],
             class_weights = [1.0, -1, -1, -2], post_transform = "LOGISTIC"),
        TEXT(int64[2] want_y = {9, 5},
             float[2,2] want_z = {0.268941, 0.731059, 0.880797, 0.119203})));
}
END_TEST

static const char *ensemble(const char *links) {
    return oc_arena_format(&arena, ML_MODEL(5,
        g () => (y) <double[4,1] x = {-1, 3, 4, 5}, double[4,2] want_y = {1, 0, 0, 2, 0, 3, 0, 2}> {
            y = ai.onnx.ml.TreeEnsemble(x) <%s, n_targets = 2, tree_roots = [0],
                nodes_modes = uint8[2] {1, 6}, nodes_splits = double[2] {0, 0},
                membership_values = double[3] {3, 5, nan},
                nodes_trueleafs = [1, 1], nodes_truenodeids = [0, 1],
                leaf_targetids = [0, 1, 1], leaf_weights = double[3] {1, 2, 3}>
        }), links);
}

START_TEST(an_ensemble_tests_membership) {
    assert_computes(ensemble(
        "nodes_featureids = [0, 0], nodes_falseleafs = [0, 1], nodes_falsenodeids = [1, 2]"));
}
END_TEST

START_TEST(a_broken_tree_is_refused) {
    assert_run_fails(ensemble(
        "nodes_featureids = [0, 1], nodes_falseleafs = [0, 1], nodes_falsenodeids = [1, 2]"),
        "feature 1 of 1");
    assert_run_fails(ensemble(
        "nodes_featureids = [0, 0], nodes_falseleafs = [0, 1], nodes_falsenodeids = [1, 3]"),
        "leaf 3 of 3");
    assert_run_fails(ensemble(
        "nodes_featureids = [0, 0], nodes_falseleafs = [0, 0], nodes_falsenodeids = [1, 0]"),
        "cycle");
    assert_run_fails(classifier(
        TEXT(classlabels_int64s = [0, 1], class_ids = [0, 0, 0, 2], class_weights = [1.0, 1, 1, 1]),
        "float unused = {0}"), "target 2 of 2");
}
END_TEST

START_TEST(the_batch_size_stays_symbolic) {
    const char *model = ML_MODEL(3, g (float[N,4] x) => (y, z) {
        y, z = ai.onnx.ml.TreeEnsembleClassifier<classlabels_strings = ["a", "b", "c"]>(x)
    });
    assert_infers(model, "y", "string[N]");
    assert_infers(model, "z", "float[N,3]");
}
END_TEST

// clang-format on

SUITE(a_regressor_aggregates_its_leaves, a_class_without_votes_does_not_win,
      one_score_decides_between_two_classes, an_ensemble_tests_membership, a_broken_tree_is_refused,
      the_batch_size_stays_symbolic)
