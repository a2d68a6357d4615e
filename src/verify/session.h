/* One comparison of two models, and the parts that it is made of.
 *
 * pairing/ finds what is the same in both, and hands each region that differs to local/, which runs
 * it by itself. plain/ runs the whole models, on the user's data or on what inputs/ makes up. */
#ifndef OC_VERIFY_SESSION_H
#define OC_VERIFY_SESSION_H

#include "base/random.h"
#include "ir/datum.h"
#include "onnxclean/annotation.h"
#include "verify/verify.h"

/* A size of the inputs that the original leaves open. */
typedef struct {
    const char *name; /* "input[axis]" for one that has none */
    size_t index;
    oc_dim symbol;
    oc_dim bound_to; /* a number or another variable; unknown while it is free */
    int64_t axis;    /* where it first appears */
    bool is_named;
    bool is_guess; /* an axis that an input of undeclared rank may have */
} oc_variable;

/* In elements computed: what extra runs may cost in all, and a run that is worth repeating. */
enum { OC_WORK_BUDGET = 1 << 27, OC_LITTLE_WORK = 1 << 20 };

/* What its annotation and the nodes that read an input tell of the values it should hold. */
typedef struct {
    int64_t index_limit; /* 0 unless it is used as an index */
    bool is_mask;
    OC_VECTOR(int64_t) numbers; /* that it is compared with */
    OC_VECTOR(oc_string) words;
    oc_datatype datatype;  /* none unless it has bounds */
    const oc_use *steered; /* where it must fit a node's other operands, as a Reshape's target */
} oc_hints;

/* How the result's input or output differs from the original's on purpose. */
typedef struct {
    int64_t rank;
    const int64_t *axes; /* the original's axis for each, or -1; NULL if they are unchanged */
    oc_dtype dtype;      /* OC_UNDEFINED if it is unchanged */
    bool is_rebatched;
} oc_boundary_form;

/* An input that both models have. */
typedef struct {
    const oc_value *input, *counterpart;
    size_t index, counterpart_index;
    const oc_type *type; /* its sizes are over the variables */
    const oc_datum *given;
    oc_hints hints;
    oc_boundary_form form;
    bool is_sliced; /* the original takes it a slice at a time */
} oc_feed;

/* An input of the original that was made a constant. */
typedef struct {
    const char *name;
    const oc_type *declared; /* may be NULL */
    const oc_tensor *tensor;
} oc_fixed_input;

/* Ranges of values, from the most searching to the least likely to be refused. */
typedef enum { OC_SIGNED, OC_POSITIVE, OC_ONES, OC_ZEROS, OC_STYLES } oc_style;

/* What is tried for a value whose rank is not known, the likeliest first. */
enum { OC_MOST_GUESSED_AXES = 4 };
static const int64_t oc_guessed_ranks[] = {2, 1, 3, OC_MOST_GUESSED_AXES, 0};

/* What a trial is run on. */
typedef struct {
    int64_t *sizes; /* by variable */
    int64_t guessed_rank;
    oc_style style;
    const oc_feed *turned; /* a switch that takes its `choice`, while the others take their first */
    size_t choice;
    bool overrides_defaults;
    size_t tensor_limit; /* 0 for the executor's own */
} oc_trial_plan;

/* The rows that the result takes at once, and those that the original does. */
typedef struct {
    int64_t batch, slice;
} oc_slicing;

static inline bool oc_is_sliced(oc_slicing slicing) {
    return slicing.batch != slicing.slice;
}

static inline int64_t oc_slice_count(oc_slicing slicing) {
    return slicing.batch > slicing.slice ? (slicing.batch - 1) / slicing.slice + 1 : 1;
}

/* 0 for all but the floats that models compute in. */
static const int oc_significant_bits[OC_DTYPE_COUNT] = {
    [OC_DOUBLE] = 53, [OC_FLOAT] = 24, [OC_FLOAT16] = 11, [OC_BFLOAT16] = 8};

typedef struct {
    double rtol, atol;
} oc_tolerance;

/* Sums over a value's elements, which no order of its axes changes. */
typedef struct {
    int64_t count;
    double sum, squares;
} oc_value_sums;

typedef struct {
    const oc_verifier *verifier;
    oc_model *original, *result;
    bool is_related;
    oc_model *part; /* a changed copy that the session owns, and has as its `original`; or NULL */
    const struct oc_chain *chain; /* if any, it runs in place of `original`, which is the result */
    oc_comparison *comparison;
    const oc_record *record; /* NULL unless the two are one pass apart */

    oc_arena arena;
    oc_dim_table *dims;
    OC_VECTOR(oc_variable *) variables;
    oc_map variables_by_name;
    OC_VECTOR(oc_feed) feeds;
    OC_VECTOR(oc_fixed_input) fixed_inputs;
    const oc_givens *sample; /* the one that the plain run is on, or NULL */
    oc_map original_values;  /* of the main graph, by first name */
    oc_boundary_form *output_forms;
    int64_t slice; /* the original's fixed batch size, if the result has another; else 0 */
    oc_dim batch;  /* that other size */
    oc_tolerance loosened[OC_DTYPE_COUNT]; /* the least, since the result computes more coarsely */
    bool is_coarser;
    bool has_other_integers; /* some have another type in the result */
    bool is_replaced;        /* another tool has made the result, and may have renamed all values */
    bool is_step;            /* as for oc_verify_step */
    bool has_stated_tolerance; /* which local checks follow, but for built-in passes */
    bool has_other_ranks;      /* the result has added or dropped axes of size 1 */

    int64_t last_work;   /* of the original's latest run, in elements */
    const char *refusal; /* why the first trial that failed did */
    OC_VECTOR(const char *) caveats;
    const char *disagreement;   /* the first of the plain run, which rounding may yet explain */
    oc_value_sums *moments[2];  /* by value id, if they are wanted */
    oc_map old_false_datatypes; /* the original's, if the result is replaced */
    oc_objections findings;
    oc_trial_sink sink;
} oc_session;

typedef enum {
    OC_AGREED,
    OC_PARTLY_NAN, /* agreed, but an output was nothing but NaN */
    OC_ONLY_NAN,   /* and every output was */
    OC_REFUSED,    /* by the original */
    OC_OVER_LIMIT, /* the original passed a limit */
    OC_CANNOT_RUN, /* the original needs what the executor lacks */
    OC_CONCLUDED,  /* the comparison has its verdict */
} oc_outcome;

static inline bool oc_agreed(oc_outcome outcome) {
    return outcome == OC_AGREED || outcome == OC_PARTLY_NAN;
}

/* Gives the comparison its verdict, unless it has one. Returns false, to end the work. */
bool oc_conclude(oc_session *session, oc_verdict verdict, const char *format, ...) OC_PRINTF(3, 4);
/* Notes, once, something that a verdict of verified does not cover. */
void oc_add_caveat(oc_session *session, const char *format, ...) OC_PRINTF(2, 3);

/* The values of its main graph. Of two with one first name, the older counts. */
oc_map oc_index_by_first_name(oc_arena *arena, const oc_model *model);
void oc_follow_changes(oc_session *session);
/* The type that the result declares for an input, with the changes of its form undone. */
const oc_type *oc_restored_type(oc_arena *arena, const oc_type *is, const oc_type *was,
                                const oc_boundary_form *form);

/* Each of these returns false once it has concluded or, with `error` set, failed. */
bool oc_repeat_changes(oc_session *session);
bool oc_pair_interfaces(oc_session *session);
bool oc_find_variables(oc_session *session, oc_error *error);
/* A size of a feed's type, with each bound variable replaced, and each free one too if there is a
 * plan. */
oc_dim oc_resolve_size(const oc_session *session, const oc_trial_plan *plan, oc_dim size);

void oc_study_readers(oc_session *session, oc_feed *feed);

/* A switch is an optional input, or a single integer or flag that is tested. Others have 1. */
size_t oc_choice_count(const oc_feed *feed);
/* Fills in the integers of a feed that has `steered`. */
void oc_fit_integers(const oc_session *session, const oc_trial_plan *plan, const oc_feed *feed,
                     oc_tensor *tensor);
/* Fills in an entry for each feed, NULL where its default is to be used. */
bool oc_make_inputs(const oc_session *session, const oc_trial_plan *plan, uint64_t seed,
                    oc_datum **data, oc_error *error);
/* For hints whose datatype has bounds. The number is one that `dtype` holds exactly. */
double oc_draw_from_datatype(oc_random *random, const oc_hints *hints, oc_dtype dtype,
                             oc_style style);
/* Data of a type whose sizes are numbers. */
oc_datum *oc_make_datum(const oc_type *type, uint64_t seed, oc_error *error);
/* As in "batch=2 sequence=5". */
const char *oc_describe_plan(oc_session *session, const oc_trial_plan *plan);

/* Whether the result has, on purpose, a name for a fixed size of this input other than the batch.
 */
bool oc_has_opened_size(const oc_session *session, const oc_feed *feed);

oc_outcome oc_run_trial(oc_session *session, const oc_trial_plan *plan);
void oc_run_trials(oc_session *session);

/* Pairs the two graphs, checks the regions between, and adds to the findings and the ledger. */
void oc_account_for_differences(oc_session *session, oc_ledger *ledger);

#endif
