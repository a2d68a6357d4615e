/* The .npy and .pb files that hold a model's inputs and outputs. */
#include "fixtures.h"
#include "io/data.h"
#include "ir/type.h"

static const char *put_array(const char *descr, bool is_fortran, const char *shape,
                             oc_string elements) {
    const char *header =
        oc_arena_format(test_arena(), "{'descr': '%s', 'fortran_order': %s, 'shape': %s, }\n",
                        descr, is_fortran ? "True" : "False", shape);
    oc_text file = {test_arena()};
    oc_text_format(&file, "\x93NUMPY\1%c%c%c%s", 0, (int)strlen(header), 0, header);
    oc_text_append(&file, elements.bytes, elements.size);
    return put_file("a.npy", (oc_string){file.bytes, file.size});
}

static oc_datum *vector(oc_dtype dtype, int64_t count, const void *elements) {
    oc_error error;
    return oc_datum_adopting(oc_tensor_new(dtype, 1, &count, elements, &error));
}

static void assert_same_datum(const oc_datum *a, const oc_datum *b) {
    ck_assert_int_eq(oc_datum_kind(a), oc_datum_kind(b));
    ck_assert_uint_eq(oc_datum_count(a), oc_datum_count(b));
    ck_assert(!oc_datum_tensor(a) || oc_tensor_equal(oc_datum_tensor(a), oc_datum_tensor(b)));
    for (size_t i = 0; i < oc_datum_count(a); i++)
        assert_same_datum(oc_datum_item(a, i), oc_datum_item(b, i));
}

/* Both release the datum. */
static void assert_loads_as(const char *path, oc_datum *expected) {
    oc_error error;
    oc_datum *found = oc_datum_load(path, oc_type_of_datum(test_arena(), expected), &error);
    assert_ok(found, error);
    assert_same_datum(found, expected);
    oc_datum_release(found);
    oc_datum_release(expected);
}

static void assert_survives(const char *name, oc_datum *datum) {
    oc_error error;
    assert_ok(oc_datum_save(datum, scratch_path(name), &error), error);
    assert_loads_as(scratch_path(name), datum);
}

static void assert_load_fails(const char *path, const char *part) {
    oc_error error;
    ck_assert_ptr_null(oc_datum_load(path, NULL, &error));
    assert_contains(error.message, path);
    assert_contains(error.message, part);
}

START_TEST(reads_either_byte_order) {
    assert_loads_as(put_array("<i2", false, "(2,)", BYTES("\1\0\0\1")),
                    vector(OC_INT16, 2, (int16_t[]){1, 256}));
    assert_loads_as(put_array(">i2", false, "(2,)", BYTES("\1\0\0\1")),
                    vector(OC_INT16, 2, (int16_t[]){256, 1}));
    assert_loads_as(put_array(">c8", false, "(1,)", BYTES("\x3f\x80\0\0\x40\0\0\0")),
                    vector(OC_COMPLEX64, 1, (float[]){1, 2}));
}

START_TEST(reads_fortran_order) {
    oc_error error;
    oc_tensor *expected = oc_tensor_new(OC_UINT8, 3, (int64_t[]){2, 1, 3}, "abcdef", &error);
    assert_loads_as(put_array("|u1", true, "(2, 1, 3)", BYTES("adbecf")),
                    oc_datum_adopting(expected));
}

START_TEST(reads_strings) {
    assert_loads_as(put_array("<U2", false, "(1,)", BYTES("\xe9\0\0\0\0\0\0\0")),
                    vector(OC_STRING, 1, &BYTES("é")));
    assert_loads_as(put_array("|S3", false, "(2,)", BYTES("a\0bc\0\0")),
                    vector(OC_STRING, 2, (oc_string[]){BYTES("a\0b"), BYTES("c")}));
}

START_TEST(refuses_bad_files) {
    assert_load_fails(put_array("<f4", false, "(2,)", BYTES("1234")), "cut short");
    assert_load_fails(put_array("<f4", false, "(2, x)", BYTES("")), "header is damaged");
    assert_load_fails(put_array("<f4", false, "(99999999999999999999,)", BYTES("")), "too many");
    assert_load_fails(put_array("<f16", false, "()", BYTES("")), "no type for NumPy's 'f16'");
    assert_load_fails(put_array("|O", false, "()", BYTES("")), "pickled objects");
    assert_load_fails(put_array("<U1", false, "()", BYTES("\0\0\0\x7f")), "not Unicode");
    assert_load_fails(put_file("a.npy", BYTES("some other file")), "not a NumPy array");
    assert_load_fails(put_file("a.pb", BYTES("")), "is empty");
    assert_load_fails(put_file("a.txt", BYTES("1")), "must end in .npy or .pb");
}

START_TEST(tensors_survive_both_formats) {
    const char *names[] = {"t.npy", "t.pb"};
    for (size_t i = 0; i < OC_COUNT(names); i++) {
        assert_survives(names[i], vector(OC_DOUBLE, 2, (double[]){0.1, -2}));
        assert_survives(names[i], vector(OC_BOOL, 0, NULL));
        assert_survives(names[i], vector(OC_STRING, 2, (oc_string[]){BYTES("é€"), BYTES("")}));
        assert_survives(names[i], vector(OC_STRING, 1, &BYTES("\xff")));
    }
}

START_TEST(containers_survive_as_messages) {
    oc_datum *words = vector(OC_STRING, 2, (oc_string[]){BYTES("a"), BYTES("b")});
    oc_datum *numbers = vector(OC_INT64, 2, (int64_t[]){-1, 2});
    oc_datum *maps[] = {oc_datum_new_map(oc_datum_tensor(words), oc_datum_tensor(numbers)),
                        oc_datum_new_map(oc_datum_tensor(numbers), oc_datum_tensor(words))};
    oc_datum *sequence = oc_datum_new_sequence(1, &numbers);
    assert_survives("c.pb", oc_datum_new_sequence(1, maps));
    assert_survives("c.pb", oc_datum_new_sequence(0, NULL));
    assert_survives("c.pb", oc_datum_new_optional(sequence));
    assert_survives("c.pb", oc_datum_new_optional(NULL));
    oc_datum *rest[] = {maps[0], maps[1], sequence, words, numbers};
    for (size_t i = 0; i < OC_COUNT(rest); i++)
        assert_survives("c.pb", rest[i]);
}

START_TEST(says_what_numpy_cannot_hold) {
    oc_datum *data[] = {vector(OC_BFLOAT16, 1, NULL), vector(OC_STRING, 1, &BYTES("a\0")),
                        oc_datum_new_sequence(0, NULL)};
    for (size_t i = 0; i < OC_COUNT(data); i++) {
        oc_error error;
        ck_assert(!oc_datum_save(data[i], scratch_path("t.npy"), &error));
        assert_contains(error.message, "use the .pb format");
        ck_assert_int_eq(count_files(), 0);
        oc_datum_release(data[i]);
    }
}

SUITE(reads_either_byte_order, reads_fortran_order, reads_strings, refuses_bad_files,
      tensors_survive_both_formats, containers_survive_as_messages, says_what_numpy_cannot_hold)
