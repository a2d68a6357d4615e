/* Makes a model of a test's text. */
#include "support.h"

oc_model *parse_model(const char *text) {
    oc_error error = {0};
    oc_model *model = oc_model_parse(text, strlen(text), &error);
    ck_assert_msg(model, "%s\nin %s", error.message, text);
    return model;
}
