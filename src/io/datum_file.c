/* Loading and saving the data that a model runs on. */
#include "base/text.h"
#include "io/data.h"
#include "io/format.h"
#include "io/import.h"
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

static oc_datum *load(oc_tensor_reader *reader, const char *path, const oc_type *type,
                      oc_error *error) {
    oc_store *store = reader->store;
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
    return oc_decode_datum(reader, contents, type, error);
}

oc_datum *oc_datum_load(const char *path, const oc_type *type, oc_error *error) {
    oc_store *store = oc_store_new();
    oc_datum *datum = load(&(oc_tensor_reader){store, path}, path, type, error);
    oc_shared_release(&store->shared);
    if (!datum)
        oc_fail_within(error, "%s", path);
    return datum;
}

/* Clones share an origin, so this model gets one of its own. */
static void restrict_model(oc_model *model, oc_audience audience) {
    if (!model->source)
        return;
    oc_store *store = oc_store_new();
    oc_origin *origin = OC_COPY_ARRAY(&store->arena, oc_origin, model->source, 1);
    audience.binds_old_files |= audience.withheld != origin->audience.withheld;
    origin->audience = audience;
    model->source = origin;
    oc_model_hold(model, &store->shared);
}

/* It is copied, so that the model neither maps that file nor saves what else it says. */
oc_tensor *oc_tensor_load_for(oc_model *model, const char *path, oc_error *error) {
    oc_tensor_reader reader = {oc_store_new(), path, .audience = oc_model_audience(model)};
    oc_audience_narrow(&reader.audience, path);
    oc_datum *datum = load(&reader, path, NULL, error);
    const oc_tensor *stored = datum ? oc_datum_tensor(datum) : NULL;
    oc_tensor *plain = stored ? oc_tensor_new_converted(stored, stored->dtype, error) : NULL;
    oc_tensor *copy =
        plain ? oc_tensor_new(plain->dtype, plain->rank, plain->dims, plain->data, error) : NULL;
    if (datum && !stored)
        oc_fail(error, OC_ERROR_MODEL, "holds no tensor");
    if (copy)
        restrict_model(model, reader.audience);
    else
        oc_fail_within(error, "%s", path);
    oc_tensor_release(plain);
    oc_datum_release(datum);
    oc_shared_release(&reader.store->shared);
    return copy;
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
