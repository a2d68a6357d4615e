/* Loading and saving the data that a model runs on. */
#include "base/text.h"
#include "io/data.h"
#include "io/format.h"
#include "io/npy.h"
#include "io/save.h"
#include "onnxclean/execute.h"

static bool check_ending(const char *path, oc_error *error) {
    return oc_ends_with(path, ".npy") || oc_ends_with(path, ".pb") ||
           oc_fail(error, OC_ERROR_USAGE, "the name of a data file must end in .npy or .pb");
}

/* An array may stand for an optional that holds it. */
static oc_datum *read_array(oc_store *store, oc_string contents, const oc_type *type,
                            oc_error *error) {
    oc_datum *datum = oc_datum_adopting(oc_npy_read(store, contents, error));
    if (!datum || !type || oc_type_kind(type) != OC_KIND_OPTIONAL)
        return datum;
    oc_datum *optional = oc_datum_new_optional(datum);
    oc_datum_release(datum);
    return optional;
}

static oc_datum *load(oc_store *store, const char *path, const oc_type *type, oc_error *error) {
    oc_string contents;
    if (!check_ending(path, error) || !oc_store_read(store, path, &contents, error) ||
        !oc_refuse_lfs_pointer(contents, error))
        return NULL;
    /* A container that holds nothing can be a message of no bytes. */
    if (contents.size == 0 && !(type && oc_type_element(type))) {
        oc_fail(error, OC_ERROR_MODEL, "is empty");
        return NULL;
    }
    if (oc_ends_with(path, ".npy"))
        return read_array(store, contents, type, error);
    return oc_decode_datum(&(oc_tensor_reader){store, path}, contents, type, error);
}

oc_datum *oc_datum_load(const char *path, const oc_type *type, oc_error *error) {
    oc_store *store = oc_store_new();
    oc_datum *datum = load(store, path, type, error);
    oc_shared_release(&store->shared);
    if (!datum)
        oc_fail_within(error, "%s", path);
    return datum;
}

static bool has_mixed_sequence(const oc_datum *datum) {
    for (size_t i = 0; i < oc_datum_count(datum); i++) {
        const oc_datum *item = oc_datum_item(datum, i);
        if (oc_datum_kind(item) != oc_datum_kind(oc_datum_item(datum, 0)) ||
            has_mixed_sequence(item))
            return true;
    }
    return false;
}

static bool write_message(oc_arena *arena, const oc_datum *datum, oc_sink *output,
                          oc_error *error) {
    if (has_mixed_sequence(datum))
        return oc_fail(error, OC_ERROR_USAGE, "the items of a sequence must be of one kind");
    const ProtobufCMessage *message = oc_encode_datum(&(oc_tensor_writer){arena}, datum);
    if (!oc_wire_fits(message))
        return oc_fail(error, OC_ERROR_LIMIT,
                       "the data passes protobuf's limit of 2 GiB; use the .npy format");
    oc_wire_write(message, output);
    return true;
}

static bool write_array(oc_arena *arena, const oc_datum *datum, oc_sink *output, oc_error *error) {
    if (!oc_datum_tensor(datum))
        return oc_fail(error, OC_ERROR_UNSUPPORTED, "NumPy holds only tensors; use the .pb format");
    return oc_npy_write(arena, oc_datum_tensor(datum), output, error);
}

static bool save(oc_arena *arena, const oc_datum *datum, const char *path, oc_audience audience,
                 oc_error *error) {
    oc_sink output;
    if (!check_ending(path, error) || !oc_sink_open(&output, arena, path, audience, error))
        return false;
    if ((oc_ends_with(path, ".npy") ? write_array : write_message)(arena, datum, &output, error))
        return oc_sink_commit(&output, error);
    oc_sink_abandon(&output);
    return false;
}

bool oc_datum_save_for(const oc_datum *datum, const char *path, oc_audience audience,
                       oc_error *error) {
    oc_arena arena = {0};
    bool ok = save(&arena, datum, path, audience, error);
    oc_arena_clear(&arena);
    return ok || oc_fail_within(error, "%s", path);
}

bool oc_datum_save(const oc_datum *datum, const char *path, oc_error *error) {
    return oc_datum_save_for(datum, path, (oc_audience){0}, error);
}
