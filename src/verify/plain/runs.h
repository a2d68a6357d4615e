/* A run of both models on the same data, each in its own form and each by itself. */
#ifndef OC_VERIFY_RUNS_H
#define OC_VERIFY_RUNS_H

#include "verify/agree.h"
#include "verify/plain/claims.h"
#include "verify/stand_ins.h"

typedef struct {
    oc_model *model;
    oc_datum **inputs;  /* of its latest run */
    oc_datum **outputs; /* by output, then by slice; NULL unless it ran to the end */
    oc_scope scope;
    oc_stand_ins stand_ins;
    oc_error error;
} oc_side;

/* Start with the first four fields. */
typedef struct {
    oc_session *session;
    const oc_trial_plan *plan;
    uint64_t seed;
    bool compares_layers; /* the values that have one name in both */
    oc_arena arena;
    oc_slicing slicing;
    size_t slice, slice_count; /* `slice` is the one that is running */
    oc_datum **data;           /* by feed */
    OC_VECTOR(oc_datum *) held;
    oc_side original, result;
    oc_map made_up_types;
    oc_map memo; /* what the result may reuse of the original's run */
    size_t memo_bytes;
    const char *false_claim, *false_datatype; /* the latter as a comparison lists it */
    oc_datum **kept; /* for the layers: by the original's value ids, then by slice */
    int64_t kept_elements;
    const char *first_difference;
} oc_trial;

/* After a node of the original. */
void oc_memo_record(oc_trial *t, const oc_visit *visit);
/* Before a node of the result, which it completes if it can. */
void oc_memo_recall(const oc_trial *t, oc_visit *visit);

void oc_run_both(oc_trial *t);
void oc_run_result_alone(oc_trial *t);
/* After the first trial that agreed. False once it has concluded. */
bool oc_try_opened_sizes(const oc_trial *first);
/* For an output of the original, once both have run. */
bool oc_output_agrees(oc_trial *t, size_t index, oc_difference *difference);
/* Notes the first false claim. `was` is the original's value for the result's, and `form` how the
 * two differ on purpose. Either may be NULL. */
void oc_check_claim(oc_trial *t, const oc_value *value, const oc_value *was,
                    const oc_boundary_form *form, const oc_datum *datum);
void oc_release_trial(oc_trial *t);

#endif
