/* Saving a model: from the IR to messages, and on to a file or memory, as binary or text. */
#include "io/save.h"

#include "base/text.h"
#include "io/export.h"
#include "io/format.h"
#include "io/import.h"
#include "io/text/text.h"
#include "onnxclean/program.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

static Onnx__ModelProto *export_valid(oc_tensor_writer *writer, oc_model *model, oc_error *error) {
    oc_model_unshadow(model);
    writer->is_plain = model->has_plain_storage;
    writer->needs_raw = model->external_data == OC_EXTERNAL_ALWAYS;
    return oc_model_validate(model, error) ? oc_export_model(writer, model, error) : NULL;
}

static bool check_fits(const Onnx__ModelProto *proto, const char *circumstance, oc_error *error) {
    return oc_wire_fits(&proto->base) ||
           oc_fail(error, OC_ERROR_LIMIT, "the model passes protobuf's limit of 2 GiB %s",
                   circumstance);
}

static bool write_text(oc_arena *arena, const Onnx__ModelProto *proto, oc_sink *output,
                       oc_error *error) {
    oc_text text = {arena};
    if (!oc_text_print(proto, &text, error))
        return false;
    oc_sink_write(output, text.bytes, text.size);
    return true;
}

static oc_exodus exodus_of(const oc_model *model) {
    const oc_origin *origin = model->source;
    if (model->external_data == OC_EXTERNAL_ALWAYS)
        return OC_MOVE_ALL;
    return origin && origin->data_paths.count && !model->has_plain_storage ? OC_MOVE_NEW_TOO
                                                                           : OC_MOVE_AS_LOADED;
}

static bool write_binary(oc_tensor_writer *writer, const oc_model *model,
                         const Onnx__ModelProto *proto, oc_sink *output, oc_data_file *data,
                         oc_error *error) {
    const char *circumstance = "even without its raw weights";
    if (model->external_data == OC_EXTERNAL_NEVER)
        circumstance = "and needs external data";
    else if (!output->temporary)
        circumstance = "and needs a regular file";
    else if (!oc_write_data_file(writer, proto, output, exodus_of(model), data, error))
        return false;
    if (!check_fits(proto, circumstance, error))
        return false;
    oc_wire_write(&proto->base, output);
    return true;
}

/* The file that the model was loaded from would lose its weights. */
static bool spares_own_data(const oc_model *model, const char *path, oc_error *error) {
    const oc_origin *origin = model->source;
    char real[PATH_MAX];
    return !origin || !realpath(path, real) ||
           oc_place_among(origin->data_paths.items, origin->data_paths.count, real) ==
               origin->data_paths.count ||
           oc_fail(error, OC_ERROR_USAGE,
                   "holds the external data of the original; save the model under another name");
}

oc_audience oc_model_audience(const oc_model *model) {
    const oc_origin *origin = model->source;
    return origin ? origin->audience : (oc_audience){0};
}

/* Leaves the output closed but not ended, unless it fails. */
static bool write_model(oc_tensor_writer *writer, oc_model *model, const char *path,
                        oc_sink *output, oc_data_file *data, oc_error *error) {
    const Onnx__ModelProto *proto =
        oc_check_name_to_save(path, error) ? export_valid(writer, model, error) : NULL;
    if (!proto || !spares_own_data(model, path, error) ||
        !oc_sink_open(output, writer->arena, path, oc_model_audience(model), error))
        return false;
    bool is_text = oc_names_text_syntax(path);
    if (model->external_data == OC_EXTERNAL_ALWAYS && (is_text || !output->temporary))
        oc_fail(error, OC_ERROR_USAGE,
                "only a binary model in a regular file can have external data");
    else if ((is_text ? write_text(writer->arena, proto, output, error)
                      : write_binary(writer, model, proto, output, data, error)) &&
             oc_sink_close(output, error))
        return true;
    oc_sink_abandon(output);
    return false;
}

static bool save(oc_tensor_writer *writer, oc_model *model, const char *path,
                 oc_confirmation *confirm, void *context, oc_data_file *data, oc_error *error) {
    oc_sink output;
    if (!write_model(writer, model, path, &output, data, error))
        return oc_fail_within(error, "%s", path);
    if (!confirm || confirm(context, error))
        return oc_sink_commit(&output, error) || oc_fail_within(error, "%s", path);
    oc_sink_abandon(&output);
    return false;
}

bool oc_model_save_if(oc_model *model, const char *path, oc_confirmation *confirm, void *context,
                      oc_error *error) {
    oc_arena arena = {0};
    oc_tensor_writer writer = {&arena};
    oc_data_file data = {0};
    bool ok = save(&writer, model, path, confirm, context, &data, error);
    if (!ok && data.is_created)
        unlink(data.path);
    if (ok && data.is_numbered)
        oc_model_add_note(model, OC_REMARK,
                          "the weights are in '%s', as '%s.data' holds others and is kept",
                          oc_path_name(data.path), oc_path_name(path));
    else if (ok && data.path)
        oc_model_add_note(model, OC_REMARK, "the weights are in '%s'", oc_path_name(data.path));
    oc_arena_clear(&arena);
    return ok;
}

bool oc_model_save(oc_model *model, const char *path, oc_error *error) {
    return oc_model_save_if(model, path, NULL, NULL, error);
}

void oc_model_set_external_data(oc_model *model, oc_external_data when) {
    model->external_data = when;
}

bool oc_model_use_plain_storage(oc_model *model) {
    bool is_new = !model->has_plain_storage;
    model->has_plain_storage = true;
    model->revision += is_new;
    return is_new;
}

static void *allocate_result(size_t size, oc_error *error) {
    void *memory = malloc(size);
    if (!memory)
        oc_fail(error, OC_ERROR_LIMIT, "there is no memory for a model of %zu bytes", size);
    return memory;
}

void *oc_model_save_bytes(oc_model *model, size_t *size, oc_error *error) {
    oc_arena arena = {0};
    oc_tensor_writer writer = {&arena};
    const Onnx__ModelProto *proto = export_valid(&writer, model, error);
    void *bytes = NULL;
    if (proto && check_fits(proto, "and must be saved to a file", error))
        bytes = allocate_result(onnx__model_proto__get_packed_size(proto), error);
    if (bytes)
        *size = onnx__model_proto__pack(proto, bytes);
    oc_arena_clear(&arena);
    return bytes;
}

char *oc_model_print(oc_model *model, oc_error *error) {
    oc_arena arena = {0};
    oc_tensor_writer writer = {&arena};
    oc_text text = {&arena};
    const Onnx__ModelProto *proto = export_valid(&writer, model, error);
    char *copy = NULL;
    if (proto && oc_text_print(proto, &text, error))
        copy = allocate_result(text.size + 1, error);
    if (copy)
        memcpy(copy, oc_text_string(&text), text.size + 1);
    oc_arena_clear(&arena);
    return copy;
}
