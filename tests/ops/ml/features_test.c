/* Operators that scale, select and encode features. */
#include "ml_model.h"

// clang-format off

START_TEST(features_are_scaled_and_filled_in) {
    assert_computes(ML_MODEL(1, g () => (scaled, binary, filled, whole) <
        int64[2,2] x = {1, 2, 3, -1}, double[2,2] holes = {nan, 1, 2, nan},
        float[2,2] want_scaled = {0, 0.5, 4, -1}, int64[2,2] want_binary = {0, 1, 1, 0},
        double[2,2] want_filled = {7, 1, 2, 8}, int64[2,2] want_whole = {1, 2, 3, 9}> {
        scaled = ai.onnx.ml.Scaler<offset = [1.0], scale = [2.0, 0.5]>(x)
        binary = ai.onnx.ml.Binarizer<threshold = 1.0>(x)
        filled = ai.onnx.ml.Imputer(holes) <replaced_value_float = nan,
                                            imputed_value_floats = [7.0, 8]>
        whole = ai.onnx.ml.Imputer<replaced_value_int64 = -1, imputed_value_int64s = [9]>(x)
    }));
    assert_run_fails(ML_MODEL(1, g () => (y) <float[1,2] x = {1, 2}> {
        y = ai.onnx.ml.Scaler<scale = [1.0, 2, 3]>(x)
    }), "scale has 3 items but needs 2");
}
END_TEST

START_TEST(rows_are_normalized_unless_their_norm_is_zero) {
    assert_computes(ML_MODEL(1, g () => (max, l1, l2) <
        float[2,2] x = {3, -4, 0, 0}, float[2,2] want_max = {1, -1.333333, 0, 0},
        float[2,2] want_l1 = {0.428571, -0.571429, 0, 0}, float[2,2] want_l2 = {0.6, -0.8, 0, 0}> {
        max = ai.onnx.ml.Normalizer(x)
        l1 = ai.onnx.ml.Normalizer<norm = "L1">(x)
        l2 = ai.onnx.ml.Normalizer<norm = "L2">(x)
    }));
}
END_TEST

START_TEST(features_are_selected_and_joined) {
    assert_computes(ML_MODEL(1, g () => (picked, words, joined) <
        float[2,3] x = {1, 2, 3, 4, 5, 6}, float[2,1] w = {7, 8}, string[3] s = {"a", "b", "c"},
        int64[2,1] i = {2, 0}, float[2,2] want_picked = {3, 1, 6, 4},
        string[1,2] want_words = {"c", "a"}, float[2,4] want_joined = {1, 2, 7, 0, 4, 5, 8, 0}> {
        picked = ai.onnx.ml.ArrayFeatureExtractor(x, i)
        words = ai.onnx.ml.ArrayFeatureExtractor(s, i)
        joined = ai.onnx.ml.FeatureVectorizer<inputdimensions = [2, 2]>(x, w)
    }));
    assert_run_fails(ML_MODEL(1, g () => (y) <float[2] x = {1, 2}, int64 i = {2}> {
        y = ai.onnx.ml.ArrayFeatureExtractor(x, i)
    }), "the index 2 is out of range");
}
END_TEST

START_TEST(the_input_decides_which_way_categories_are_mapped) {
    assert_computes(ML_MODEL(1, g () => (a, b, c, d) <
        string[2] s = {"y", "z"}, int64[2] i = {1, 5},
        int64[2] want_a = {1, -1}, string[2] want_b = {"y", "_Unused"},
        int64[2] want_c = {6, 0}, string[2] want_d = {"_Unused", "x"}> {
        a = ai.onnx.ml.LabelEncoder<classes_strings = ["x", "y"]>(s)
        b = ai.onnx.ml.LabelEncoder<classes_strings = ["x", "y"]>(i)
        c = ai.onnx.ml.CategoryMapper(s) <cats_strings = ["x", "y"], cats_int64s = [5, 6],
                                          default_int64 = 0>
        d = ai.onnx.ml.CategoryMapper<cats_strings = ["x", "y"], cats_int64s = [5, 6]>(i)
    }));
}
END_TEST

START_TEST(nan_and_zero_match_whatever_their_sign_and_the_last_key_wins) {
    assert_computes(ML_MODEL(4,
        g () => (y) <float[4] x = {-nan, -0.0, 1, 2}, int16[4] want_y = {10, 20, 40, -1}> {
            y = ai.onnx.ml.LabelEncoder(x) <keys_floats = [nan, 0, 1, 1],
                                            values_tensor = int16[4] {10, 20, 30, 40}>
        }));
    assert_inference_fails(ML_MODEL(2, g (int64[N] x) => (y) {
        y = ai.onnx.ml.LabelEncoder<keys_int64s = [1, 2], values_floats = [1.0]>(x)
    }), "values_floats has 1 item but needs 2");
}
END_TEST

START_TEST(one_hot_adds_an_axis) {
    assert_computes(ML_MODEL(1,
        g () => (y) <float[3] x = {4.5, 7, 2}, float[3,2] want_y = {0, 1, 0, 0, 1, 0}> {
            y = ai.onnx.ml.OneHotEncoder<cats_int64s = [2, 4]>(x)
        }));
    assert_run_fails(ML_MODEL(1, g () => (y) <string x = {"b"}> {
        y = ai.onnx.ml.OneHotEncoder<cats_strings = ["a"], zeros = 0>(x)
    }), "in no category");
    assert_infers(ML_MODEL(1, g (string[N,1] x) => (y) {
        y = ai.onnx.ml.OneHotEncoder<cats_strings = ["a", "b"]>(x)
    }), "y", "float[N,1,2]");
}
END_TEST

// clang-format on

SUITE(features_are_scaled_and_filled_in, rows_are_normalized_unless_their_norm_is_zero,
      features_are_selected_and_joined, the_input_decides_which_way_categories_are_mapped,
      nan_and_zero_match_whatever_their_sign_and_the_last_key_wins, one_hot_adds_an_axis)
