/* The binary reader. It can state more than the text syntax, so its models are simplified too. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    oc_error error = {0};
    oc_model *model = oc_model_load_bytes(data, size, &error);
    if (!succeeded(model, &error))
        return 0;
    check_binary_round_trip(model);
    check_text_round_trip(model);
    if (succeeded(oc_model_validate(model, &error), &error))
        transform(simplify_pipeline(), model, OC_VERIFY_OFF);
    oc_model_free(model);
    return 0;
}
