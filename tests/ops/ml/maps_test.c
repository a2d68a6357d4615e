/* Operators on maps, which ZipMap makes for the others to read. */
#include "support.h"

#define ML_MODEL(...)                                                                              \
    "<ir_version: 10, opset_import: [\"\" : 20, \"ai.onnx.ml\" : 1]> " #__VA_ARGS__

// clang-format off

START_TEST(zip_map_gives_a_map_for_each_row) {
    oc_error error = {0};
    oc_model *model = parse_model(ML_MODEL(g () => (y) <float[2,2] x = {1, 2, 3, 4}> {
        y = ai.onnx.ml.ZipMap<classlabels_int64s = [7, 5]>(x)
    }));
    oc_executor *executor = oc_executor_new(model);
    oc_datum *maps = NULL;
    assert_ok(oc_execute(executor, NULL, &maps, &error), error);
    oc_executor_free(executor);
    oc_model_free(model);

    ck_assert_uint_eq(oc_datum_count(maps), 2);
    const oc_datum *second = oc_datum_item(maps, 1);
    ck_assert_int_eq(oc_datum_kind(second), OC_KIND_MAP);
    ck_assert_int_eq(oc_tensor_int(oc_datum_tensor(oc_datum_item(second, 0)), 1), 5);
    ck_assert_double_eq(oc_tensor_real(oc_datum_tensor(oc_datum_item(second, 1)), 1), 4);
    oc_datum_release(maps);
}
END_TEST

/* Feeds the model {3: 1.5, 0: -2}, and expects its initializer `want`. */
static void assert_maps_to(const char *text) {
    oc_error error = {0};
    oc_model *model = parse_model(text);
    oc_tensor *keys = oc_tensor_new(OC_INT64, 1, (int64_t[]){2}, (int64_t[]){3, 0}, &error);
    oc_tensor *values = oc_tensor_new(OC_FLOAT, 1, (int64_t[]){2}, (float[]){1.5F, -2}, &error);
    oc_datum *map = oc_datum_new_map(keys, values);
    oc_executor *executor = oc_executor_new(model);
    oc_datum *row = NULL;
    assert_ok(oc_execute(executor, &map, &row, &error), error);
    const oc_value *want = oc_graph_find_value(oc_model_graph(model), "want");
    ck_assert_msg(oc_tensor_equal(oc_datum_tensor(row), oc_value_initializer(want)), "%s", text);
    oc_datum_release(row);
    oc_datum_release(map);
    oc_tensor_release(keys);
    oc_tensor_release(values);
    oc_executor_free(executor);
    oc_model_free(model);
}

START_TEST(a_map_becomes_a_row) {
    assert_maps_to(ML_MODEL(g (map(int64, float) x) => (y) <float[1,3] want = {1.5, 0, -2}> {
        y = ai.onnx.ml.DictVectorizer<int64_vocabulary = [3, 9, 0]>(x)
    }));
    assert_maps_to(ML_MODEL(
        g (map(int64, float) x) => (y) <string[1,2] want = {"-2.000000", "1.500000"}> {
            y = ai.onnx.ml.CastMap<cast_to = "TO_STRING">(x)
        }));
    assert_maps_to(ML_MODEL(g (map(int64, float) x) => (y) <int64[1,5] want = {-2, 0, 0, 1, 0}> {
        y = ai.onnx.ml.CastMap<cast_to = "TO_INT64", map_form = "SPARSE", max_map = 5>(x)
    }));
}
END_TEST

// clang-format on

SUITE(zip_map_gives_a_map_for_each_row, a_map_becomes_a_row)
