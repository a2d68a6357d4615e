/* What a case can expect of a run. */
#ifndef OC_TESTS_EXPECTATIONS_H
#define OC_TESTS_EXPECTATIONS_H

#include "case_file.h"

#include "base/map.h"
#include "base/text.h"
#include "onnxclean/pipeline.h"

/* A run that fails has an error and no report. One that ends in a mismatch has no result.
 * A `compare` leaves a comparison in place of both. */
typedef struct {
    oc_arena *arena;
    const trial *trial;
    const char *before; /* the description of the model */
    oc_model *model, *result;
    oc_report *report;
    oc_comparison *comparison;
    oc_error error;
    oc_text reasons, notes;
    oc_map values; /* those of the result, by their names in the graph of a `gives` */
} outcome;

enum {
    STANDS_ALONE = 1,   /* no text follows its word */
    NEEDS_RESULT = 2,   /* it looks at the model that the run gives */
    STATES_VERDICT = 4, /* or that there is none */
    MAY_STAND_ALONE = 8,
    NEEDS_NO_RUN = 16,
};

/* Returns a complaint, or NULL. `text` is the directive's, single-spaced. */
typedef const char *checker(outcome *o, directive d, const char *text);

typedef struct {
    const char *word;
    checker *check;
    unsigned traits;
} expectation;

const expectation *find_expectation(const char *word);

checker computes, cannot_run, infers, cannot_infer;

/* Both return a complaint. */
const char *compare(outcome *o, const char *found, const char *wanted);
const char *look_for(outcome *o, const char *part, const char *whole);

#endif
