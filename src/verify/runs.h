/* A run of both models on the same data, each in its own form, and kept in step. */
#ifndef OC_VERIFY_RUNS_H
#define OC_VERIFY_RUNS_H

#include "verify/agree.h"
#include "verify/memo.h"
#include "verify/trace.h"

typedef struct {
    oc_model *model;
    oc_datum **outputs; /* by output, then by slice; NULL unless it ran to the end */
    oc_scope scope;
    oc_error error;
} oc_side;

/* The runs after the first are made only to explain a difference. */
typedef enum {
    OC_JUDGING,
    OC_LOCATING, /* finds where the two part */
    OC_NUDGING,  /* holds the original against itself, with other rounding errors */
    OC_IN_STEP,  /* lets the result go on from the original's value wherever the two agree */
} oc_purpose;

/* Start with the first four fields. */
typedef struct {
    oc_session *session;
    const oc_plan *plan;
    uint64_t seed;
    oc_purpose purpose;
    oc_arena arena;
    oc_slicing slicing;
    size_t slice, slice_count; /* `slice` is the one that is running */
    oc_datum **data;           /* by feed */
    OC_VECTOR(oc_datum *) held;
    oc_side original, result;
    oc_trace trace;
    oc_memo memo;
    const char *false_claim;
    oc_datum **kept; /* by the original's value ids, then by slice, when locating or in step */
    int64_t kept_elements;
    const char *first_difference;
} oc_trial;

void oc_run_both(oc_trial *t);
/* For an output of the original, once both have run. */
bool oc_output_agrees(oc_trial *t, size_t index, oc_difference *difference);
/* Notes the first false claim. `was` is the original's value for the result's, or NULL. */
void oc_check_claim(oc_trial *t, const oc_value *value, const oc_value *was, const oc_datum *datum);
void oc_release_trial(oc_trial *t);

#endif
