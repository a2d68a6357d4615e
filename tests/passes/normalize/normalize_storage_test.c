#include "support.h"

#include <stdlib.h>

static const char text[] =
    TEXT(<ir_version: 8, opset_import: ["ai.onnx.ml" : 3, "ai.onnx" : 13]>
    g (int32[2] x) => (int32[2] y) <int32[2] w = {1145258561, 1212630597}> { y = Add(x, w) });

/* The two numbers above, as they lie in memory. */
static bool saves_raw_data(oc_model *model) {
    oc_error error = {0};
    size_t size = 0;
    char *bytes = oc_model_save_bytes(model, &size, &error);
    assert_ok(bytes, error);
    bool is_raw = false;
    for (size_t i = 0; i + 8 <= size; i++)
        is_raw |= memcmp(bytes + i, "ABCDEFGH", 8) == 0;
    free(bytes);
    oc_model_free(model);
    return is_raw;
}

START_TEST(writes_raw_data) {
    ck_assert(!saves_raw_data(parse_model(text)));
    ck_assert(saves_raw_data(transform("NormalizeStorage", text)));
}
END_TEST

START_TEST(imports_the_default_domain_first_also_in_a_clone) {
    oc_error error = {0};
    oc_model *model = transform("NormalizeStorage", text);
    oc_model *clone = oc_model_clone(model);
    char *printed = oc_model_print(clone, &error);
    assert_ok(printed, error);
    assert_contains(printed, "[\"\" : 13, \"ai.onnx.ml\" : 3]");
    ck_assert(!oc_model_use_plain_storage(clone));
    free(printed);
    oc_model_free(clone);
    oc_model_free(model);
}
END_TEST

SUITE(writes_raw_data, imports_the_default_domain_first_also_in_a_clone)
