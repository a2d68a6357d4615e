/* Runs a suite, and gives each of its tests a scratch folder. */
#include "support.h"

#include "base/arena.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

/* Sanitizers on a busy machine are far too slow for Check's four seconds. */
enum { TIMEOUT_SECONDS = 180, LONGEST_MESSAGE = 1 << 20, OPEN_FOLDERS = 16 };

static oc_arena paths;
static const char *scratch_folder;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

static void remove_tree(const char *path) {
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

/* This comes before a test, since one that fails never reaches its teardown. */
static void empty_scratch_folder(void) {
    remove_tree(scratch_folder);
    ck_assert_int_eq(mkdir(scratch_folder, S_IRWXU), 0);
}

const char *scratch_path(const char *name) {
    return oc_arena_format(&paths, "%s/%s", scratch_folder, name);
}

int run_suite(const char *name, const TTest *const *tests, size_t count) {
    const char *temporary = getenv("TMPDIR");
    char *root = oc_arena_format(&paths, "%s/onnxclean-XXXXXX", temporary ? temporary : "/tmp");
    if (!mkdtemp(root)) {
        perror(root);
        return EXIT_FAILURE;
    }
    scratch_folder = oc_arena_format(&paths, "%s/scratch", root);

    TCase *test_case = tcase_create("all");
    tcase_set_timeout(test_case, TIMEOUT_SECONDS);
    tcase_add_checked_fixture(test_case, empty_scratch_folder, NULL);
    for (size_t i = 0; i < count; i++)
        tcase_add_test(test_case, tests[i]);
    Suite *suite = suite_create(name);
    suite_add_tcase(suite, test_case);

    check_set_max_msg_size(LONGEST_MESSAGE);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failures = srunner_ntests_failed(runner);
    srunner_free(runner);
    remove_tree(root);
    oc_arena_clear(&paths);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
