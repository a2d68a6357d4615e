/* Files and messages for the tests of loading and saving. They live until the test ends. */
#ifndef OC_TESTS_IO_FIXTURES_H
#define OC_TESTS_IO_FIXTURES_H

#include "io/text/text.h"
#include "io/wire.h"
#include "support.h"

#include <dirent.h>
#include <stdlib.h>

#define BYTES(literal) ((oc_string){literal, sizeof(literal) - 1})
#define NEW_MESSAGE(name) oc_message_new(test_arena(), &onnx__##name##__descriptor, NULL)
/* Adds an item to a repeated field. */
#define APPEND(message, field, item)                                                               \
    do {                                                                                           \
        size_t capacity = 0;                                                                       \
        (message)->field =                                                                         \
            oc_arena_make_room(test_arena(), (message)->field, (message)->n_##field, &capacity,    \
                               sizeof *(message)->field);                                          \
        (message)->field[(message)->n_##field++] = (item);                                         \
    } while (0)

static inline oc_store *test_store(void) {
    static oc_store *store;
    if (!store)
        store = oc_store_new();
    return store;
}

static inline oc_arena *test_arena(void) {
    return &test_store()->arena;
}

static inline Onnx__ModelProto *message_of(const char *text) {
    oc_error error;
    Onnx__ModelProto *proto = oc_text_parse(test_arena(), text, strlen(text), &error);
    assert_ok(proto, error);
    return proto;
}

static inline oc_string packed(const void *message) {
    uint8_t *bytes = oc_arena_alloc(test_arena(), protobuf_c_message_get_packed_size(message));
    return (oc_string){(char *)bytes, protobuf_c_message_pack(message, bytes)};
}

static inline Onnx__ModelProto *unpacked(oc_string bytes) {
    oc_error error;
    Onnx__ModelProto *proto =
        oc_wire_decode(test_arena(), &onnx__model_proto__descriptor, bytes, &error);
    assert_ok(proto, error);
    return proto;
}

/* Both take a name in the scratch folder. The first returns the path. */
static inline const char *put_file(const char *name, oc_string contents) {
    oc_error error;
    const char *path = scratch_path(name);
    assert_ok(oc_write_file(path, contents.bytes, contents.size, (oc_audience){0}, &error), error);
    return path;
}

static inline oc_string get_file(const char *name) {
    oc_error error;
    oc_string contents = {0};
    assert_ok(oc_store_read(test_store(), scratch_path(name), &contents, &error), error);
    return contents;
}

static inline int count_files(void) {
    DIR *folder = opendir(scratch_path("."));
    ck_assert_ptr_nonnull(folder);
    int count = -2; /* "." and ".." */
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

static inline oc_model *load_file(const char *name) {
    oc_error error;
    oc_model *model = oc_model_load(scratch_path(name), &error);
    assert_ok(model, error);
    return model;
}

static inline oc_model *load_message(const Onnx__ModelProto *proto) {
    put_file("in.onnx", packed(proto));
    return load_file("in.onnx");
}

static inline void save_file(oc_model *model, const char *name) {
    oc_error error;
    assert_ok(oc_model_save(model, scratch_path(name), &error), error);
}

/* Frees the model. */
static inline Onnx__ModelProto *saved_message(oc_model *model) {
    save_file(model, "out.onnx");
    oc_model_free(model);
    return unpacked(get_file("out.onnx"));
}

static inline void assert_same_bytes(oc_string found, oc_string expected) {
    ck_assert_uint_eq(found.size, expected.size);
    ck_assert_mem_eq(found.bytes, expected.bytes, expected.size);
}

static inline void assert_noted(const oc_model *model, const char *part) {
    oc_text notes = {test_arena()};
    for (size_t i = 0; oc_model_note(model, i); i++)
        oc_text_format(&notes, "%s\n", oc_model_note(model, i));
    assert_contains(oc_text_string(&notes), part);
}

static inline void assert_path_refused(const char *path, const char *part) {
    oc_error error;
    ck_assert_ptr_null(oc_model_load(path, &error));
    ck_assert_msg(strncmp(error.message, path, strlen(path)) == 0, "%s", error.message);
    assert_contains(error.message, part);
}

static inline void assert_refused(oc_string contents, const char *part) {
    assert_path_refused(put_file("bad.onnx", contents), part);
}

static inline oc_value *value_named(const oc_model *model, const char *name) {
    oc_value *value = oc_graph_find_value(oc_model_graph(model), name);
    ck_assert_msg(value, "there is no value '%s'", name);
    return value;
}

#endif
