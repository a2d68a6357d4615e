/* Loading a model: from a file or memory, as binary or text, to messages and on to the IR. */
#include "io/format.h"
#include "io/import.h"
#include "io/successor.h"
#include "io/text/text.h"

static Onnx__ModelProto *decode(oc_store *store, oc_string contents, oc_error *error) {
    Onnx__ModelProto *proto =
        oc_wire_decode(&store->arena, &onnx__model_proto__descriptor, contents, error);
    if (proto && proto->graph)
        return proto;
    if (proto)
        oc_fail(error, OC_ERROR_MODEL, "is not an ONNX model, or is cut short: it has no graph");
    if (oc_looks_like_text_syntax(contents))
        oc_fail(error, OC_ERROR_MODEL,
                "is in ONNX's text syntax, so its name must end in .onnxtxt");
    return NULL;
}

static oc_model *load(oc_store *store, oc_string contents, bool is_text, const char *path,
                      oc_error *error) {
    if (contents.size == 0) {
        oc_fail(error, OC_ERROR_MODEL, "is empty");
        return NULL;
    }
    if (!oc_refuse_lfs_pointer(contents, error))
        return NULL;
    Onnx__ModelProto *proto =
        is_text ? oc_text_parse(&store->arena, contents.bytes, contents.size, error)
                : decode(store, contents, error);
    if (!proto) {
        oc_explain_foreign_file(contents, path, error);
        return NULL;
    }
    oc_audience audience = {0};
    if (path)
        oc_audience_narrow(&audience, path);
    /* A model on standard input must not take /dev for the folder of its data. */
    bool has_folder = path && !oc_same(path, "/dev/stdin");
    return oc_import_model(store, proto, has_folder ? path : NULL, audience, error);
}

/* Gives up the caller's share of the store, and says where a failure happened. */
static oc_model *finish(oc_store *store, oc_model *model, const char *origin, oc_error *error) {
    oc_shared_release(&store->shared);
    if (!model)
        oc_fail_within(error, "%s", origin);
    return model;
}

oc_model *oc_model_load(const char *path, oc_error *error) {
    oc_store *store = oc_store_new();
    oc_string contents;
    oc_model *model = NULL;
    if (oc_store_read(store, path, &contents, error))
        model =
            load(store, contents,
                 oc_names_text_syntax(path) && !oc_looks_like_binary_model(contents), path, error);
    return finish(store, model, path, error);
}

static oc_model *load_copy(const void *bytes, size_t size, const char *origin, oc_error *error) {
    oc_store *store = oc_store_new();
    char *copy = oc_arena_try_alloc(&store->arena, size, 1);
    oc_model *model = NULL;
    if (copy)
        model = load(store, (oc_string){size ? memcpy(copy, bytes, size) : copy, size}, false, NULL,
                     error);
    else
        oc_fail(error, OC_ERROR_LIMIT, "there is no memory for a copy of it");
    return finish(store, model, origin, error);
}

oc_model *oc_model_load_bytes(const void *bytes, size_t size, oc_error *error) {
    return load_copy(bytes, size, "model in memory", error);
}

oc_model *oc_model_load_successor(const oc_model *model, const void *bytes, size_t size,
                                  oc_error *error) {
    oc_model *successor = load_copy(bytes, size, "the model that it gives", error);
    const oc_origin *inherited = model->source;
    if (!successor || !inherited)
        return successor;
    oc_origin *origin = (oc_origin *)successor->source;
    origin->audience = inherited->audience;
    if (inherited->data_paths.count > 0) {
        origin->data_paths = inherited->data_paths;
        origin->paths_owner = inherited->paths_owner;
        oc_model_hold(successor, oc_shared_retain(origin->paths_owner));
    }
    return successor;
}

bool oc_model_join_origins(oc_model *model, const oc_model *other, oc_error *error) {
    OC_FOR_ALL_NODES(node, other)
        if (node->source && ((const Onnx__NodeProto *)node->source)->n_device_configurations)
            return oc_fail(error, OC_ERROR_UNSUPPORTED,
                           "the device configurations of the second model cannot be carried over");
    const oc_origin *parts[] = {model->source, other->source};
    oc_store *store = oc_store_new();
    oc_origin *origin = OC_NEW(&store->arena, oc_origin);
    *origin = (oc_origin){parts[0]->proto,
                          .audience = oc_audience_of_both(parts[0]->audience, parts[1]->audience),
                          .paths_owner = &store->shared};
    for (size_t i = 0; i < OC_COUNT(parts); i++)
        for (size_t j = 0; j < parts[i]->data_paths.count; j++)
            OC_PUSH(&store->arena, origin->data_paths,
                    oc_arena_string(&store->arena, parts[i]->data_paths.items[j]));
    oc_model_hold(model, &store->shared);
    model->source = origin;
    return true;
}

oc_model *oc_model_parse(const char *text, size_t size, oc_error *error) {
    oc_store *store = oc_store_new();
    return finish(store, load(store, (oc_string){text, size}, true, NULL, error), "model text",
                  error);
}
