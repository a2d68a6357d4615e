/* What pipelines and reports need of verification beyond the public API. */
#ifndef OC_VERIFY_VERIFY_H
#define OC_VERIFY_VERIFY_H

#include "exec/limits.h"
#include "onnxclean/verify.h"
#include "rewrite/record.h"

/* What the user gave for an input or a dimension. */
typedef struct {
    const char *name;
    oc_datum *datum; /* NULL for a dimension */
    int64_t size;
} oc_given;

typedef struct {
    const char *label; /* NULL unless it is a sample */
    OC_VECTOR(oc_given) items;
} oc_givens;

struct oc_verifier {
    oc_arena arena;
    double rtol, atol; /* negative unless set */
    uint64_t seed;
    oc_limits limits;
    oc_givens settings;
    OC_VECTOR(oc_givens) samples;
    bool wants_layers;
};

/* Sums over all the elements that were compared. */
typedef struct {
    double error; /* the largest difference; infinite where only one has a number */
    int64_t elements, differing;
    double product, squares[2];
    int64_t rows, same_top; /* of class scores */
} oc_scores;

typedef struct {
    const char *name;
    size_t counterpart; /* of an output: its index in the result */
    oc_scores scores;
    bool has_numbers; /* some trial gave more than NaN, or than what lies below atol */
} oc_compared_value;

/* What the checks of the differences have come to. */
typedef struct {
    bool is_of_rewrites; /* and not of regions, which are counted where there is no record */
    size_t checked, unchecked;
    const char *obstacle;  /* to the first check that could not be made */
    bool has_samples;      /* something was checked on some of the data that it can get, not all */
    bool has_rounding;     /* something agreed only within rounding */
    bool needs_agreement;  /* something can be checked only by the plain run */
    bool has_new_unknowns; /* so that the plain run makes up other results for the two models */
} oc_ledger;

/* Whether a difference in the plain run can only be rounding that the model has magnified. */
static inline bool oc_explains_differences(const oc_ledger *ledger) {
    return ledger->has_rounding && !ledger->needs_agreement && !ledger->unchecked;
}

struct oc_comparison {
    oc_arena arena;
    oc_verdict verdict;
    const char *reason; /* NULL until there is a verdict */
    const char *place;  /* after a mismatch, the result's first value to differ; or NULL */
    oc_ledger ledger;
    bool is_on_samples;
    /* Each names a datatype and the operator whose result it is false of. After a mismatch it is
     * the one that was the cause, if any. */
    OC_VECTOR(const char *) false_datatypes;
    OC_VECTOR(const char *) trials;
    OC_VECTOR(oc_compared_value) outputs, layers;
};

/* From the best to the worst. */
typedef enum { OC_SAME_BITS, OC_WITHIN_ROUNDING, OC_UNCHECKED, OC_TOO_ROUGH, OC_WRONG } oc_fit;

/* A region that was not shown to agree. */
typedef struct {
    oc_fit fit;
    const char *text;
    const char *place;              /* the result's value at its end */
    OC_VECTOR(const char *) values; /* the original's within it */
    bool is_witnessed;              /* by inputs of the model, at one of its outputs */
} oc_objection;

typedef OC_VECTOR(const oc_objection *) oc_objections;

/* Checks what one pass did to `before`, and adds that to the ledger, unless there are findings.
 * `arena` must be empty, and comes to hold those. */
oc_objections oc_check_pass(oc_arena *arena, const oc_verifier *verifier, oc_model *before,
                            oc_model *after, const oc_record *record, oc_ledger *ledger);
/* oc_verify for what another tool made of `before`, which is the caller's own copy and loses its
 * false datatypes. What the result declares is not held against it, as a later pass may mend that.
 */
oc_comparison *oc_verify_step(const oc_verifier *verifier, oc_model *before, oc_model *after,
                              oc_error *error);
/* A node of an unknown operator that has no like in `before`, or NULL. */
const oc_node *oc_find_new_unknown(const oc_model *before, const oc_model *after);
/* The plain run, for a result whose passes have all been checked. As oc_verify otherwise. */
oc_comparison *oc_confirm(const oc_verifier *verifier, oc_model *original, oc_model *result,
                          oc_ledger ledger, oc_error *error);

/* Is lent the result's inputs, as oc_execute takes them, of each trial that counts. */
typedef struct {
    void *context;
    void (*take)(void *context, oc_datum *const *inputs);
} oc_trial_sink;

/* Makes the trials of oc_confirm. False if a setting does not fit the model. */
bool oc_list_trials(const oc_verifier *verifier, oc_model *original, oc_model *result,
                    oc_trial_sink sink, oc_error *error);
oc_comparison *oc_comparison_of_mismatch(const char *reason, const char *place);

#endif
