/* The forms in which a file holds tensors. */
#include "fixtures.h"
#include "ir/tensor.h"

static Onnx__TensorProto *new_tensor(oc_dtype dtype, int64_t count) {
    Onnx__TensorProto *tensor = NEW_MESSAGE(tensor_proto);
    tensor->name = "w";
    tensor->has_data_type = true;
    tensor->data_type = (int32_t)dtype;
    APPEND(tensor, dims, count);
    return tensor;
}

// clang-format off
static Onnx__ModelProto *model_with(Onnx__TensorProto *tensor) {
    Onnx__ModelProto *proto = message_of(MODEL(21, g (float x) => (float x) {}));
    if (tensor)
        APPEND(proto->graph, initializer, tensor);
    return proto;
}
// clang-format on

/* Also holds that the model is saved as it was. The tensor outlives its model. */
static void assert_holds(const Onnx__ModelProto *proto, int64_t count, const double *expected) {
    oc_model *model = load_message(proto);
    oc_tensor *tensor = oc_tensor_retain(oc_value_initializer(value_named(model, "w")));
    assert_same_bytes(packed(saved_message(model)), packed(proto));
    ck_assert_int_eq(oc_tensor_count(tensor), count);
    for (int64_t i = 0; i < count; i++)
        ck_assert_double_eq(oc_tensor_real(tensor, i), expected[i]);
    oc_tensor_release(tensor);
}

START_TEST(reads_narrow_types_from_int32_data) {
    static const struct {
        oc_dtype dtype;
        size_t entry_count;
        int32_t entries[3];
        double elements[3];
    } cases[] = {
        {OC_INT8, 3, {-128, 0, 127}, {-128, 0, 127}},
        {OC_UINT16, 3, {65535, 1, 2}, {65535, 1, 2}},
        {OC_BOOL, 3, {1, 0, 1}, {1, 0, 1}},
        {OC_FLOAT16, 3, {0x3c00, 0xc000, 0}, {1, -2, 0}},
        {OC_INT4, 2, {0xf1, 0x07}, {1, -1, 7}},
        {OC_UINT2, 1, {0x39}, {1, 2, 3}},
        {OC_FLOAT6E2M3, 3, {0x08, 0x30, 0x1f}, {1, -2, 7.5}},
    };
    for (size_t i = 0; i < OC_COUNT(cases); i++) {
        Onnx__TensorProto *tensor = new_tensor(cases[i].dtype, 3);
        tensor->n_int32_data = cases[i].entry_count;
        tensor->int32_data = (int32_t *)cases[i].entries;
        assert_holds(model_with(tensor), 3, cases[i].elements);
    }
}

START_TEST(reads_the_other_typed_fields) {
    Onnx__TensorProto *tensors[] = {new_tensor(OC_FLOAT, 2), new_tensor(OC_DOUBLE, 2),
                                    new_tensor(OC_INT64, 2), new_tensor(OC_UINT32, 2)};
    for (int i = 1; i <= 2; i++) {
        APPEND(tensors[0], float_data, i);
        APPEND(tensors[1], double_data, i);
        APPEND(tensors[2], int64_data, i);
        APPEND(tensors[3], uint64_data, i);
    }
    for (size_t i = 0; i < OC_COUNT(tensors); i++)
        assert_holds(model_with(tensors[i]), 2, (double[]){1, 2});
    assert_holds(model_with(new_tensor(OC_FLOAT, 0)), 0, NULL);
}

START_TEST(leaves_raw_data_in_the_mapped_file) {
    Onnx__TensorProto *tensor = new_tensor(OC_UINT8, OC_SMALLEST_MAPPING);
    tensor->has_raw_data = true;
    tensor->raw_data.len = OC_SMALLEST_MAPPING;
    tensor->raw_data.data = oc_arena_alloc(test_arena(), OC_SMALLEST_MAPPING);
    oc_model *model = load_message(model_with(tensor));
    const oc_tensor *loaded = oc_value_initializer(value_named(model, "w"));
    oc_string file = ((const oc_store *)loaded->keeper)->mappings.items[0];
    ck_assert_uint_lt((uintptr_t)oc_tensor_data(loaded) - (uintptr_t)file.bytes, file.size);
    oc_model_free(model);
}

START_TEST(packs_a_new_tensor) {
    oc_error error;
    oc_model *model = load_message(model_with(NULL));
    oc_tensor *tensor = oc_tensor_new(OC_INT4, 1, (int64_t[]){3}, (int8_t[]){1, -1, 7}, &error);
    oc_graph_add_initializer(oc_model_graph(model), "w", tensor);
    oc_tensor_release(tensor);
    ProtobufCBinaryData raw = saved_message(model)->graph->initializer[0]->raw_data;
    assert_same_bytes((oc_string){(char *)raw.data, raw.len}, BYTES("\xf1\x07"));
}

START_TEST(refuses_data_that_does_not_fit) {
    Onnx__TensorProto *tensor = new_tensor(OC_FLOAT, 2);
    assert_refused(packed(model_with(tensor)), "initializer 'w': its data has the wrong size");
    tensor->has_raw_data = true;
    tensor->raw_data = (ProtobufCBinaryData){7, (uint8_t *)"1234567"};
    assert_refused(packed(model_with(tensor)), "need 8 bytes of raw_data, not 7");
    assert_refused(packed(model_with(new_tensor(OC_STRING, 1LL << 40))), "string_data, not 0");
    assert_refused(packed(model_with(new_tensor(OC_FLOAT, -2))), "the size -2");
    assert_refused(packed(model_with(new_tensor(OC_FLOAT, INT64_MAX))), "too many elements");
    assert_refused(packed(model_with(new_tensor(OC_UNDEFINED, 0))), "unknown element type");
}

START_TEST(reads_sparse_tensors_as_dense_and_keeps_them_sparse) {
    Onnx__SparseTensorProto *sparse = NEW_MESSAGE(sparse_tensor_proto);
    Onnx__ModelProto *proto = model_with(NULL);
    APPEND(proto->graph, sparse_initializer, sparse);
    APPEND(sparse, dims, 2);
    APPEND(sparse, dims, 3);
    sparse->values = new_tensor(OC_FLOAT, 1);
    APPEND(sparse->values, float_data, 5);
    sparse->indices = new_tensor(OC_INT64, 1);
    APPEND(sparse->indices, int64_data, 1);
    assert_holds(proto, 6, (double[]){0, 5, 0, 0, 0, 0});

    APPEND(sparse->indices, dims, 2);
    APPEND(sparse->indices, int64_data, 2);
    assert_holds(proto, 6, (double[]){0, 0, 0, 0, 0, 5});
    sparse->indices->int64_data[1] = 3;
    assert_refused(packed(proto), "out of range");
    sparse->dims[1] = 1LL << 40;
    assert_refused(packed(proto), "too large");
    sparse->n_dims = 1;
    assert_refused(packed(proto), "do not match");
}

SUITE(reads_narrow_types_from_int32_data, reads_the_other_typed_fields,
      leaves_raw_data_in_the_mapped_file, packs_a_new_tensor, refuses_data_that_does_not_fit,
      reads_sparse_tensors_as_dense_and_keeps_them_sparse)
