/* Files are replaced whole, and what cannot be replaced is written to. */
#include "base/pages.h"
#include "fixtures.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static mode_t mode_of(const char *name) {
    struct stat status;
    ck_assert_int_eq(lstat(scratch_path(name), &status), 0);
    return status.st_mode;
}

START_TEST(keeps_permissions) {
    umask(027);
    const char *path = put_file("a b é", BYTES("old"));
    ck_assert_uint_eq(mode_of("a b é") & ACCESSPERMS, 0640);
    ck_assert_int_eq(chmod(path, 0604), 0);
    put_file("a b é", BYTES("new"));
    ck_assert_uint_eq(mode_of("a b é") & ACCESSPERMS, 0604);
    assert_same_bytes(get_file("a b é"), BYTES("new"));
    ck_assert_int_eq(count_files(), 1);
}

START_TEST(the_old_contents_stand_until_the_commit) {
    oc_error error;
    oc_sink output;
    assert_ok(
        oc_sink_open(&output, test_arena(), put_file("f", BYTES("old")), (oc_audience){0}, &error),
        error);
    oc_sink_write(&output, "new", 3);
    ck_assert_int_eq(fflush(output.stream), 0);
    assert_same_bytes(get_file("f"), BYTES("old"));
    oc_sink_abandon(&output);
    ck_assert_int_eq(count_files(), 1);
}

START_TEST(a_mapping_outlives_the_replacement_of_its_file) {
    char *bytes = oc_arena_alloc(test_arena(), OC_SMALLEST_MAPPING);
    oc_string large = {memset(bytes, 'x', OC_SMALLEST_MAPPING), OC_SMALLEST_MAPPING};
    put_file("f", large);
    oc_string mapped = get_file("f");
    put_file("f", BYTES("new"));
    oc_evict_pages(mapped.bytes + 1, mapped.size - 1);
    assert_same_bytes(mapped, large);
}

START_TEST(replaces_a_link_and_not_its_target) {
    ck_assert_int_eq(symlink(put_file("target", BYTES("old")), scratch_path("link")), 0);
    put_file("link", BYTES("new"));
    ck_assert(S_ISREG(mode_of("link")));
    assert_same_bytes(get_file("target"), BYTES("old"));
}

START_TEST(writes_into_a_pipe) {
    ck_assert_int_eq(mkfifo(scratch_path("pipe"), S_IRWXU), 0);
    int reader = open(scratch_path("pipe"), O_RDONLY | O_NONBLOCK);
    ck_assert_int_ge(reader, 0);
    put_file("pipe", BYTES("new"));
    char found[8] = "";
    ck_assert_int_eq(read(reader, found, sizeof found), 3);
    ck_assert_str_eq(found, "new");
    ck_assert(S_ISFIFO(mode_of("pipe")));
    close(reader);
}

START_TEST(reads_from_a_pipe) {
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    ck_assert_int_eq(write(ends[1], "contents", 8), 8);
    close(ends[1]);
    const char *path = oc_arena_format(test_arena(), "/dev/fd/%d", ends[0]);
    ck_assert_int_eq(symlink(path, scratch_path("pipe")), 0);
    assert_same_bytes(get_file("pipe"), BYTES("contents"));
    close(ends[0]);
}

START_TEST(says_why_it_cannot_write) {
    oc_error error;
    ck_assert(!oc_write_file(scratch_path("absent/f"), "", 0, (oc_audience){0}, &error));
    assert_contains(error.message, "absent/f: cannot be written: no such file");
    ck_assert(!oc_write_file(scratch_path("."), "", 0, (oc_audience){0}, &error));
    assert_contains(error.message, "is a folder");
}

SUITE(keeps_permissions, the_old_contents_stand_until_the_commit,
      a_mapping_outlives_the_replacement_of_its_file, replaces_a_link_and_not_its_target,
      writes_into_a_pipe, reads_from_a_pipe, says_why_it_cannot_write)
