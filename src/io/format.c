#include "io/format.h"

#include "base/text.h"
#include "onnxclean/program.h"

bool oc_names_text_syntax(const char *path) {
    return oc_ends_with(path, ".onnxtxt") || oc_ends_with(path, ".onnxtext");
}

const char *oc_lacking_format(const char *path) {
    static const struct {
        const char *ending, *format;
    } endings[] = {
        {".json", "JSON"},       {".onnxjson", "JSON"},      {".txtpb", "textproto"},
        {".pbtxt", "textproto"}, {".prototxt", "textproto"}, {".textproto", "textproto"},
    };
    for (size_t i = 0; i < OC_COUNT(endings); i++)
        if (oc_ends_with(path, endings[i].ending))
            return endings[i].format;
    return NULL;
}

bool oc_check_name_to_save(const char *path, oc_error *error) {
    const char *format = oc_lacking_format(path);
    return !format || oc_fail(error, OC_ERROR_USAGE,
                              "onnx reads a name that ends in %s as %s, which onnxclean does not "
                              "write; use .onnx, or .onnxtxt for text",
                              strrchr(path, '.'), format);
}
