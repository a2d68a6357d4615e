#include "base/json.h"

#include "base/text.h"

#include <math.h>

json_t *oc_json_text(const char *text) {
    json_t *json = text ? json_string(text) : json_null();
    if (json)
        return json;
    oc_arena arena = {0};
    json = json_string(oc_escape(&arena, text));
    oc_arena_clear(&arena);
    return json;
}

json_t *oc_json_texts(const char *const *texts, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, oc_json_text(texts[i]));
    return array;
}

json_t *oc_json_real(double number) {
    return isfinite(number) ? json_real(number) : json_null();
}

char *oc_json_finish(json_t *json) {
    char *text = json_dumps(json, JSON_INDENT(2) | JSON_ENSURE_ASCII);
    json_decref(json);
    return text;
}
