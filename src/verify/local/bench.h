/* Where both sides of a region are run: sides.c runs them, and judge.c compares what they give. */
#ifndef OC_VERIFY_BENCH_H
#define OC_VERIFY_BENCH_H

#include "verify/local/local.h"

struct oc_checker {
    oc_pairing *pairing;
    oc_executor *executors[2];
    oc_datum **data[2]; /* by value id, and all NULL between trials */
    oc_sensitivity *sensitivity;
    oc_map agreed; /* regions, by their hash */
};

/* One check, in the trial that is running. */
typedef struct {
    oc_checker *checker;
    oc_session *session;
    oc_region region;
    oc_edge edge;
    oc_check check;
    bool has_jumps, may_round, has_form;
    bool is_plain; /* the difference is one that the plain run would not let pass either */

    OC_VECTOR(oc_datum **) filled;
    OC_VECTOR(oc_datum *) held;
    int side;
    bool has_empty_leaf; /* on which ONNX leaves many results open */
    oc_scope scope;
    oc_stand_ins stand_ins[2];
    oc_probe probe;
    double work;
    oc_map entered; /* the subgraphs that have run */
    oc_error error; /* why the latest trial showed nothing, or what differs */
} oc_bench;

/* A user's rule must not leave open what the original settles for an empty tensor. */
static inline bool oc_must_settle(const oc_bench *b) {
    return b->edge.is_foreign && b->edge.sizing == OC_SIZES_ZERO;
}

/* Makes the data for one trial, which the bench holds until it is cleared, as it does all data. */
bool oc_feed_bench(oc_bench *b);
void oc_clear_bench(oc_bench *b);
/* These two give NULL if they fail. */
oc_datum *oc_run_side(oc_bench *b, int side, oc_probing probing);
oc_datum *oc_in_form(oc_bench *b, oc_datum *datum, const oc_boundary_form *form);

/* What the trials of a region have come to. Start with zeros. */
typedef struct {
    size_t counted, phase, first_turn; /* the last, of the phase */
    int64_t aimed_elements, symbols;
} oc_schedule;

/* Sets up the edge for the trial of its turn, or of a later one. False if none is worth running. */
bool oc_choose_trial(oc_bench *b, oc_schedule *so_far);
/* One trial. OC_UNCHECKED if its data shows nothing. */
oc_fit oc_try_region(oc_bench *b);

#endif
