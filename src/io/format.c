#include "io/format.h"

#include "base/text.h"
#include "onnxclean/program.h"

bool oc_names_text_syntax(const char *path) {
    return oc_ends_with(path, ".onnxtxt") || oc_ends_with(path, ".onnxtext");
}

/* The format that onnx reads from a file of that name, if it is one that we lack; else NULL. */
static const char *lacking_format(const char *path) {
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
    const char *format = lacking_format(path);
    return !format || oc_fail(error, OC_ERROR_USAGE,
                              "onnx reads a name that ends in %s as %s, which onnxclean does not "
                              "write; use .onnx, or .onnxtxt for text",
                              strrchr(path, '.'), format);
}

#define CONVERT "; if it holds a model, convert it with onnx.save(onnx.load(IN), 'model.onnx')"

/* Of two that match, the later counts. */
static const struct {
    size_t offset;
    const char *signature, *what;
} formats[] = {
    {0, "{", "JSON" CONVERT},
    {0, "ir_version:", "textproto" CONVERT},
    {0, "PK\3\4", "a zip archive, such as a PyTorch or Keras file; unpack it or export it to ONNX"},
    {0, "\x80\2", "a Python pickle, such as a PyTorch file; export it to ONNX"},
    {0, "\x80\4", "a Python pickle, such as a PyTorch file; export it to ONNX"},
    {0, "\x89HDF", "an HDF5 file, such as a Keras model; export it to ONNX"},
    {4, "TFL3", "a TFLite model; convert it to ONNX"},
    {4, "ORTM", "in onnxruntime's own format; use the model that it was made from"},
    {0, "GGUF", "a GGUF file"},
    {8, "{\"", "a safetensors file, which holds only weights"},
    {0, "\x93NUMPY", "a NumPy array"},
    {0, "\x1f\x8b", "a gzip archive; unpack it"},
    {0, "<!DOCTYPE", "an HTML page; download the raw file instead"},
    {0, "<!doctype", "an HTML page; download the raw file instead"},
    {0, "<html", "an HTML page; download the raw file instead"},
};

static bool has_at(oc_string contents, size_t offset, const char *text) {
    size_t size = strlen(text);
    return offset + size <= contents.size && memcmp(contents.bytes + offset, text, size) == 0;
}

static size_t skip_space(oc_string contents, size_t offset) {
    while (offset < contents.size && contents.bytes[offset] &&
           strchr(" \t\r\n", contents.bytes[offset]))
        offset++;
    return offset;
}

void oc_explain_foreign_file(oc_string contents, const char *path, oc_error *error) {
    const char *format = path ? lacking_format(path) : NULL;
    if (format && !oc_looks_like_binary_model(contents))
        oc_fail(error, OC_ERROR_MODEL, "is not a binary ONNX model: by its name it is %s" CONVERT,
                format);
    for (size_t i = 0; i < OC_COUNT(formats); i++) {
        size_t offset = formats[i].offset ? formats[i].offset : skip_space(contents, 0);
        if (has_at(contents, offset, formats[i].signature))
            oc_fail(error, OC_ERROR_MODEL, "is not an ONNX model: it is %s", formats[i].what);
    }
}

/* The tag of ir_version, which writers put first, is a backspace. */
bool oc_looks_like_binary_model(oc_string contents) {
    return has_at(contents, 0, "\b");
}

bool oc_looks_like_text_syntax(oc_string contents) {
    size_t first = skip_space(contents, 0);
    size_t second = skip_space(contents, first + 1);
    return has_at(contents, first, "<") &&
           (has_at(contents, second, "ir_version") || has_at(contents, second, "opset_import"));
}

bool oc_refuse_lfs_pointer(oc_string contents, oc_error *error) {
    return !has_at(contents, 0, "version https://git-lfs") ||
           oc_fail(error, OC_ERROR_MODEL,
                   "is a Git LFS pointer, not the file itself; fetch it with 'git lfs pull'");
}
