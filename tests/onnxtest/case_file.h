/* The cases of an .onnxtest file. onnxtest.c describes the format.
 * A function that returns a complaint returns NULL if all is well. */
#ifndef OC_TESTS_CASE_FILE_H
#define OC_TESTS_CASE_FILE_H

#include "base/arena.h"

/* `text` is all that follows the word, as it was written. `word` is NULL for one not given. */
typedef struct {
    const char *word, *text;
    size_t line;
} directive;

typedef OC_VECTOR(directive) directives;

/* One run on one model, and what is expected of it. */
typedef struct {
    directive run, opset, imports, model;
    directives given, expected;
} trial;

typedef struct {
    const char *path, *name;
    size_t line;
    OC_VECTOR(trial) trials;
} test_case;

typedef OC_VECTOR(test_case) test_cases;

/* Both return a complaint. The first appends to `cases`. */
const char *read_cases(oc_arena *arena, const char *path, const char *text, test_cases *cases);
const char *run_case(oc_arena *arena, const test_case *c);

/* The words of the text, with one space between them. */
char *single_spaced(oc_arena *arena, const char *text);
/* Takes the first word off such a text; "" at its end. */
const char *next_word(oc_arena *arena, const char **text);

#endif
