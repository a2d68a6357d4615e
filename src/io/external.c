/* Reads external data. A model chooses these paths, so they are kept inside its own folder. */
#include "base/text.h"
#include "io/format.h"
#include "io/tensors.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *entry(const Onnx__TensorProto *proto, const char *key) {
    const char *value = NULL;
    for (size_t i = 0; i < proto->n_external_data; i++)
        if (oc_same(oc_or_empty(proto->external_data[i]->key), key))
            value = proto->external_data[i]->value;
    return value;
}

static bool leads_out(const char *location) {
    for (const char *part = location; *part; part += strspn(part, "/")) {
        size_t size = strcspn(part, "/");
        if (size == 0 || (size == 2 && strncmp(part, "..", size) == 0))
            return true;
        part += size;
    }
    return false;
}

static bool lies_in(const char *real_path, const char *real_folder) {
    size_t size = strlen(real_folder);
    return strncmp(real_path, real_folder, size) == 0 && (size == 1 || real_path[size] == '/');
}

/* If the model is itself a link, as in a download cache, its data may lie where it really does. */
static bool is_beside_model(oc_arena *arena, const char *real_path, const char *model_path) {
    char real[PATH_MAX];
    return (realpath(oc_path_folder(arena, model_path), real) && lies_in(real_path, real)) ||
           (realpath(model_path, real) && lies_in(real_path, oc_path_folder(arena, real)));
}

static const char *path_of(oc_tensor_reader *reader, const char *location) {
    oc_arena *arena = &reader->store->arena;
    return oc_arena_format(arena, "%s/%s", oc_path_folder(arena, reader->path), location);
}

/* Windows parts folders with a backslash, which here can also be part of a name. */
static const char *respelled(oc_tensor_reader *reader, const char *location) {
    if (access(path_of(reader, location), F_OK) == 0)
        return location;
    char *copy = oc_arena_string(&reader->store->arena, location);
    for (char *c = copy; (c = strchr(c, '\\'));)
        *c = '/';
    return copy;
}

static bool read_data_file(oc_tensor_reader *reader, const char *location, oc_string *contents,
                           oc_error *error) {
    oc_arena *arena = &reader->store->arena;
    if (!reader->path)
        return oc_fail(
            error, OC_ERROR_MODEL,
            "cannot be found from a model in memory or on a stream; load the model from its file");
    const char *hint = strchr(location, '\\') ? ", where a backslash is read as '/'" : "";
    location = respelled(reader, location);
    if (leads_out(location))
        return oc_fail(error, OC_ERROR_MODEL, "is outside the model's folder%s", hint);
    char real[PATH_MAX];
    struct stat status;
    if (!realpath(path_of(reader, location), real) || stat(real, &status) != 0)
        return oc_fail(error, OC_ERROR_FILE, "is missing; it belongs in the model's folder%s",
                       hint);
    if (!is_beside_model(arena, real, reader->path))
        return oc_fail(error, OC_ERROR_MODEL, "is a link that leads out of the model's folder");
    if (!S_ISREG(status.st_mode))
        return oc_fail(error, OC_ERROR_FILE, "is not a regular file");
    OC_PUSH(arena, reader->data_paths, oc_arena_string(arena, real));
    oc_audience_narrow(&reader->audience, real);
    return oc_store_read(reader->store, real, contents, error) &&
           oc_refuse_lfs_pointer(*contents, error);
}

static const oc_string *data_file(oc_tensor_reader *reader, const char *location, oc_error *error) {
    oc_string *contents = oc_map_get(&reader->data_files, location);
    if (contents)
        return contents;
    contents = OC_NEW(&reader->store->arena, oc_string);
    if (!read_data_file(reader, location, contents, error))
        return NULL;
    oc_map_put(&reader->store->arena, &reader->data_files, location, contents);
    return contents;
}

/* Leaves `number` as it is if there is no such entry. */
static bool read_number(const Onnx__TensorProto *proto, const char *key, size_t *number,
                        oc_error *error) {
    const char *text = entry(proto, key);
    int64_t parsed = 0;
    if (!text)
        return true;
    if (!oc_parse_int(text, &parsed) || parsed < 0)
        return oc_fail(error, OC_ERROR_MODEL, "the %s '%s' is not a number of bytes", key, text);
    *number = (size_t)parsed;
    return true;
}

static bool point_into(oc_string contents, Onnx__TensorProto *proto, size_t size, oc_error *error) {
    size_t offset = 0;
    size_t length = 0; /* which runtimes take for none, too */
    if (!read_number(proto, "offset", &offset, error) ||
        !read_number(proto, "length", &length, error))
        return false;
    if (length != 0 && length != size)
        return oc_fail(error, OC_ERROR_MODEL,
                       "the length is %zu bytes, but the tensor's type and shape need %zu", length,
                       size);
    if (offset > contents.size || size > contents.size - offset)
        return oc_fail(error, OC_ERROR_MODEL,
                       "is cut short: it has %zu bytes, and the tensor takes %zu from offset %zu",
                       contents.size, size, offset);
    proto->has_raw_data = true;
    proto->raw_data = (ProtobufCBinaryData){size, (uint8_t *)contents.bytes + offset};
    return true;
}

bool oc_read_external_data(oc_tensor_reader *reader, Onnx__TensorProto *proto, size_t size,
                           oc_error *error) {
    const char *location = oc_or_empty(entry(proto, "location"));
    if (!*location)
        return oc_fail(error, OC_ERROR_MODEL, "its data is external, but has no location");
    const oc_string *contents = data_file(reader, location, error);
    return (contents && point_into(*contents, proto, size, error)) ||
           oc_fail_within(error, "external data '%s'", location);
}
