/* Usage: onnxtest FILE|FOLDER [CASE]
 * Runs the cases of an .onnxtest file, or of every such file below a folder.
 *
 *     # What stands before the first case holds for the whole file.
 *     run FuseGemm
 *     opset 13
 *
 *     case takes in the bias
 *     model
 *         g (float[N,3] x, float[3,2] w, float[2] b) => (float[N,2] y) {
 *             t = MatMul(x, w)
 *             y = Add(t, b)
 *         }
 *     gives { y = Gemm(x, w, b) }
 *
 *     run simplify --skip FuseGemm
 *     operators MatMul Add
 *
 * A directive starts a line, and goes on over the indented lines below it. A setting holds until
 * it is given again or the case ends, so a case can try several models, or several runs of one.
 *
 *     run STEP...          passes as for --pass and shipped pipelines, in turn, with any of
 *                          --for IMPORTER, --keep NODE, --skip PASS, --verify off, and --once for
 *                          no second run
 *     pipeline YAML        the text of a pipeline file, in place of `run`
 *     target YAML          or that of a target file, to run as --for does
 *     compare GRAPH        also in its place: verifies this as the model's result. It can be
 *                          `itself`. `compare unrelated` is for two models from different sources
 *     opset N              for a model that has no header,
 *     imports LIST         and its other imports, as in: imports "ai.onnx.ml" : 3
 *     model GRAPH          in ONNX's text syntax. `model opset N` has an opset of its own
 *     given ANNOTATION     annotates that model, as in: given datatype x INT4
 *
 * An expectation is about the settings above it.
 *
 *     gives GRAPH          this model, but for the names of nodes, and the names and types of inner
 *                          values. A header or a signature that is left out stays as it was.
 *                          `gives opset N` has another opset; `gives exactly` compares names too
 *     unchanged
 *     operators OP...      the operators of all nodes, in order, or `none`
 *     lacks OP...          no node has one of these
 *     type VALUE TYPE      as declared in the result
 *     datatype VALUE NAME  an annotation, or `none`. So are `layout` and `sparsity`
 *     prints TEXT          part of the result in the text syntax
 *     declines TEXT        part of a reason that -v shows
 *     notes TEXT           part of a note
 *     fails TEXT           part of the error
 *     mismatch [TEXT]      the verdict, and part of its reason. So are `verified` and `unverified`
 *     tries TEXT           part of the sizes that verification tried, as in: tries [N=2] [N=3]
 *
 * After `gives`, a VALUE goes by its name in that graph.
 * Unless an expectation says otherwise, the run must succeed. A result that is not `unchanged`
 * must also be valid and verified, and a second run must leave it as it is.
 *
 * These are about the model itself, and need no run.
 *
 *     computes TENSORS     all outputs of a model that needs no input, floats within 1e-5, as in:
 *                          computes float[2] y = {1, 2}. Inference must not contradict them
 *     infers VALUE TYPE
 *     cannot-run TEXT      part of the executor's error
 *     cannot-infer TEXT    part of inference's error */
#include "case_file.h"

#include "base/text.h"

#include <check.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

/* Sanitizers on a busy machine are far too slow for Check's four seconds. */
enum { TIMEOUT_SECONDS = 180, LONGEST_MESSAGE = 1 << 20, OPEN_FOLDERS = 16 };

static oc_arena arena;
static test_cases cases;

static int read_file(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)place;
    if (kind != FTW_F || !oc_ends_with(path, ".onnxtest"))
        return 0;
    size_t size = (size_t)status->st_size;
    char *text = oc_arena_alloc(&arena, size + 1);
    FILE *file = fopen(path, "rb");
    bool is_read = file && fread(text, 1, size, file) == size;
    if (file)
        fclose(file);
    if (!is_read)
        return -1;
    const char *complaint = read_cases(&arena, oc_arena_string(&arena, path), text, &cases);
    if (complaint)
        fprintf(stderr, "%s\n", complaint);
    return complaint != NULL;
}

START_TEST(run) {
    const char *complaint = run_case(&arena, &cases.items[_i]);
    ck_assert_msg(!complaint, "\n%s", complaint);
}
END_TEST

/* Check gives each case a process of its own, so a crash is reported under the case's name. */
static bool run_cases(const char *only) {
    Suite *suite = suite_create("onnxtest");
    for (int i = 0; i < (int)cases.count; i++) {
        const test_case *c = &cases.items[i];
        if (only && !oc_same(only, c->name))
            continue;
        TCase *one = tcase_create(oc_arena_format(&arena, "%s: %s", c->path, c->name));
        tcase_set_timeout(one, TIMEOUT_SECONDS);
        tcase_add_loop_test(one, run, i, i + 1);
        suite_add_tcase(suite, one);
    }
    check_set_max_msg_size(LONGEST_MESSAGE);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    if (srunner_ntests_run(runner) == 0)
        fputs("there is no such case\n", stderr);
    bool ok = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return ok;
}

int main(int count, char **arguments) {
    if (count != 2 && count != 3) {
        fputs("usage: onnxtest FILE|FOLDER [CASE]\n", stderr);
        return EXIT_FAILURE;
    }
    int status = nftw(arguments[1], read_file, OPEN_FOLDERS, 0);
    if (status < 0)
        perror(arguments[1]);
    bool ok = status == 0 && run_cases(arguments[2]);
    oc_arena_clear(&arena);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
