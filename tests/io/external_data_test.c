/* External data: where it may be read from, and how it is written without harm to other files. */
#include "fixtures.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

// clang-format off
/* A model whose initializer w has four bytes. */
static oc_string model_referring_to(const char *location, const char *key, const char *value) {
    Onnx__ModelProto *proto = message_of(MODEL(13,
        g () => (uint8[4] w)
        <uint8[4] w = {0, 0, 0, 0}> {}));
    Onnx__TensorProto *w = proto->graph->initializer[0];
    w->n_int32_data = 0;
    w->has_raw_data = false;
    w->has_data_location = true;
    w->data_location = ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL;
    APPEND(w, external_data, oc_message_new_entry(test_arena(), "location", location));
    APPEND(w, external_data, oc_message_new_entry(test_arena(), key, value));
    return packed(proto);
}

static oc_model *original(void) {
    put_file("m.onnx.data", BYTES("..abcd"));
    put_file("m.onnx", model_referring_to("m.onnx.data", "offset", "2"));
    return load_file("m.onnx");
}

static void assert_weights(const char *name, const char *expected) {
    oc_model *model = load_file(name);
    ck_assert_mem_eq(oc_tensor_data(oc_value_initializer(value_named(model, "w"))), expected, 4);
    oc_model_free(model);
}

static void add_zeros(oc_model *model, int64_t size) {
    oc_error error;
    oc_tensor *tensor = oc_tensor_new(OC_UINT8, 1, &size, NULL, &error);
    assert_ok(tensor, error);
    oc_graph_add_initializer(oc_model_graph(model), "zeros", tensor);
    oc_tensor_release(tensor);
}

START_TEST(stays_external_and_is_joined_by_large_new_tensors) {
    oc_model *model = original();
    add_zeros(model, 1023);
    add_zeros(model, 1024);
    Onnx__TensorProto **saved = saved_message(model)->graph->initializer;
    ck_assert_str_eq(saved[0]->external_data[0]->value, "out.onnx.data");
    ck_assert_uint_eq(saved[1]->n_external_data, 0);
    ck_assert_str_eq(saved[2]->external_data[1]->value, "64");
    ck_assert_uint_eq(get_file("out.onnx.data").size, 64 + 1024);
    assert_weights("out.onnx", "abcd");
}

START_TEST(a_model_without_it_gets_none) {
    oc_model *model = parse_model(MODEL(13, g (float x) => (float x) {}));
    add_zeros(model, 4096);
    ck_assert_uint_eq(saved_message(model)->graph->initializer[0]->raw_data.len, 4096);
    ck_assert_int_eq(count_files(), 1);
}

START_TEST(a_model_past_2_gib_gets_it_and_shared_elements_are_written_once) {
    enum { MEBIBYTE = 1 << 20 };
    oc_model *model = parse_model(MODEL(13, g (float x) => (float x) {}));
    add_zeros(model, MEBIBYTE);
    for (int i = 1; i < 2048; i++)
        oc_graph_add_initializer(oc_model_graph(model), "copy",
                                 oc_value_initializer(value_named(model, "zeros")));
    oc_error error;
    size_t size = 0;
    ck_assert_ptr_null(oc_model_save_bytes(model, &size, &error));
    assert_contains(error.message, "2 GiB");
    ck_assert_uint_eq(saved_message(model)->graph->initializer[2047]->n_external_data, 3);
    ck_assert_uint_eq(get_file("out.onnx.data").size, MEBIBYTE);
}
// clang-format on

START_TEST(goes_inside_for_memory_and_text) {
    oc_error error;
    oc_model *model = original();
    size_t size = 0;
    char *bytes = oc_model_save_bytes(model, &size, &error);
    assert_ok(bytes, error);
    put_file("whole.onnx", (oc_string){bytes, size});
    save_file(model, "whole.onnxtxt");
    ck_assert_int_eq(unlink(scratch_path("m.onnx.data")), 0);
    assert_weights("whole.onnx", "abcd");
    assert_weights("whole.onnxtxt", "abcd");
    free(bytes);
    oc_model_free(model);

    oc_string external = get_file("m.onnx");
    ck_assert_ptr_null(oc_model_load_bytes(external.bytes, external.size, &error));
    assert_contains(error.message, "load the model from its file");
}

START_TEST(saving_in_place_keeps_the_old_data_and_reuses_equal_data) {
    oc_model *model = original();
    save_file(model, "m.onnx");
    assert_noted(model, "'m.onnx.1.data'");
    oc_string first = get_file("m.onnx");
    save_file(model, "m.onnx");
    assert_same_bytes(get_file("m.onnx"), first);
    assert_same_bytes(get_file("m.onnx.data"), BYTES("..abcd"));
    ck_assert_int_eq(count_files(), 3);
    assert_weights("m.onnx", "abcd");

    put_file("n.onnx.data", BYTES("abcX"));
    save_file(model, "n.onnx");
    assert_weights("n.onnx", "abcd");
    oc_model_free(model);
}

START_TEST(a_model_is_not_saved_over_its_own_data) {
    oc_model *model = original();
    oc_error error;
    ck_assert(!oc_model_save(model, scratch_path("./m.onnx.data"), &error));
    assert_contains(error.message, "holds the external data of the original");
    assert_weights("m.onnx", "abcd");
    oc_model_free(model);
}

START_TEST(a_full_disk_leaves_the_old_pair) {
    oc_model *model = original();
    add_zeros(model, 1000);
    struct rlimit before;
    ck_assert_int_eq(getrlimit(RLIMIT_FSIZE, &before), 0);
    signal(SIGXFSZ, SIG_IGN);
    /* With the first the data cannot be written, and with the second the model cannot. */
    const rlim_t limits[] = {2, 100};
    for (size_t i = 0; i < OC_COUNT(limits); i++) {
        oc_error error;
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){limits[i], before.rlim_max});
        bool is_saved = oc_model_save(model, scratch_path("m.onnx"), &error);
        setrlimit(RLIMIT_FSIZE, &before);
        ck_assert(!is_saved);
        assert_contains(error.message, "cannot be written: file too large");
        ck_assert_int_eq(count_files(), 2);
        assert_weights("m.onnx", "abcd");
    }
    oc_model_free(model);
}

START_TEST(refuses_bad_references) {
    put_file("data", BYTES("abcd"));
    put_file("pointer", BYTES("version https://git-lfs.github.com/spec/v1\n"));
    ck_assert_int_eq(mkfifo(scratch_path("pipe"), S_IRWXU), 0);
    assert_refused(model_referring_to("absent", "offset", "0"), "'absent': is missing");
    assert_refused(model_referring_to("", "offset", "0"), "has no location");
    assert_refused(model_referring_to("pipe", "offset", "0"), "not a regular file");
    assert_refused(model_referring_to("pointer", "offset", "0"), "git lfs pull");
    assert_refused(model_referring_to("data", "offset", "1"), "cut short");
    assert_refused(model_referring_to("data", "offset", "9223372036854775807"), "cut short");
    assert_refused(model_referring_to("data", "offset", "-1"), "not a number of bytes");
    assert_refused(model_referring_to("data", "length", "3"), "the length is 3 bytes");
}

static void make_link(const char *target, const char *name) {
    ck_assert_int_eq(symlink(target, scratch_path(name)), 0);
}

START_TEST(stays_inside_the_folder) {
    ck_assert_int_eq(mkdir(scratch_path("in"), S_IRWXU), 0);
    const char *outside = put_file("inner", BYTES("abcd"));
    make_link("../inner", "in/link");
    make_link("..", "in/up");
    const char *locations[] = {outside, "../inner", "./../inner", "link", "up/inner"};
    for (size_t i = 0; i < OC_COUNT(locations); i++)
        assert_path_refused(put_file("in/m.onnx", model_referring_to(locations[i], "offset", "0")),
                            "the model's folder");
}

START_TEST(follows_links_to_where_the_model_really_is) {
    ck_assert_int_eq(mkdir(scratch_path("blobs"), S_IRWXU), 0);
    ck_assert_int_eq(mkdir(scratch_path("snapshot"), S_IRWXU), 0);
    put_file("blobs/1", model_referring_to("weights..bin", "offset", "0"));
    put_file("blobs/2", BYTES("abcd"));
    make_link("../blobs/1", "snapshot/m.onnx");
    make_link("../blobs/2", "snapshot/weights..bin");
    assert_weights("snapshot/m.onnx", "abcd");
}

SUITE(stays_external_and_is_joined_by_large_new_tensors, a_model_without_it_gets_none,
      a_model_past_2_gib_gets_it_and_shared_elements_are_written_once,
      goes_inside_for_memory_and_text, saving_in_place_keeps_the_old_data_and_reuses_equal_data,
      a_model_is_not_saved_over_its_own_data, a_full_disk_leaves_the_old_pair,
      refuses_bad_references, stays_inside_the_folder, follows_links_to_where_the_model_really_is)
