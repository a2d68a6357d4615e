/* The parser of the text syntax, and its printer. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    oc_error error = {0};
    oc_model *model = oc_model_parse((const char *)data, size, &error);
    if (!succeeded(model, &error))
        return 0;
    check_text_round_trip(model);
    check_binary_round_trip(model);
    oc_model_free(model);
    return 0;
}
