/* What the suites share. A suite is a file of Check tests that ends in SUITE(test, test, ...).
 * Models are written in the text syntax. Every function here fails the test on a surprise.
 * A test that needs no more than a model, a run and its outcome belongs in an .onnxtest file. */
#ifndef OC_TESTS_SUPPORT_H
#define OC_TESTS_SUPPORT_H

#include "onnxclean/execute.h"
#include "onnxclean/model.h"
#include "onnxclean/rewrite.h"

#include <check.h>
#include <string.h>

#define SUITE(...)                                                                                 \
    int main(void) {                                                                               \
        const TTest *tests[] = {__VA_ARGS__};                                                      \
        return run_suite(__FILE__, tests, OC_COUNT(tests));                                        \
    }

int run_suite(const char *name, const TTest *const *tests, size_t count);

/* Lets a model be written without quotes: MODEL(13, g (float[N] x) => (float[N] y) { ... }). */
#define MODEL(opset, ...) "<ir_version: 10, opset_import: [\"\" : " #opset "]> " #__VA_ARGS__
#define TEXT(...) #__VA_ARGS__

#define assert_ok(condition, error) ck_assert_msg(condition, "%s", (error).message)
#define assert_contains(text, part)                                                                \
    ck_assert_msg(strstr(text, part), "'%s' is not in '%s'", part, text)

/* The caller frees these. The second runs a pass, spelled as for --pass, and has it verified. */
oc_model *parse_model(const char *text);
oc_model *transform(const char *pass, const char *text);

/* A path in a folder that is removed when the test ends. */
const char *scratch_path(const char *name);

#endif
