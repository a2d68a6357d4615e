/* The check of one region: the nodes of each model between paired values and one more pair.
 *
 * region.c finds its nodes, and edge.c makes data for the values that it reads, as schedule.c asks.
 * check.c has both sides run on each set, and rounding.c tells whether rounding explains a
 * difference. */
#ifndef OC_VERIFY_LOCAL_H
#define OC_VERIFY_LOCAL_H

#include "base/random.h"
#include "onnxclean/rewrite.h"
#include "rewrite/sensitivity.h"
#include "verify/pairing/pairing.h"
#include "verify/stand_ins.h"

typedef struct {
    const oc_value *value, *other; /* of the original, and a leader of the result */
    const oc_boundary_form *form;  /* NULL if any will do */
    size_t most_nodes;
    bool is_likely_moved;  /* the other has its channels last */
    bool ignores_bounds;   /* the context only ties leaves to each other */
    bool looks_past_doubt; /* pairs in doubt lie within the region, and not at its edge */
} oc_request;

typedef struct {
    oc_fit fit;
    bool is_in_doubt; /* a value at the edge is */
    bool has_same_shape, needs_all_data, needs_context;
    bool is_sampled; /* it reads more than constants */
    oc_boundary_form form, inverse;
    const oc_objection *finding; /* NULL if it agrees, or was too large to try */
} oc_check;

typedef struct oc_checker oc_checker;

oc_checker *oc_checker_new(oc_pairing *pairing);
void oc_checker_free(oc_checker *checker);
oc_check oc_check_region(oc_checker *checker, const oc_request *request);

/* The rest is for the files of this folder. */

typedef OC_VECTOR(const oc_node *) oc_node_list;

typedef struct {
    oc_pairing *pairing;
    oc_arena *arena;
    const oc_request *request;
    oc_node_list nodes[2]; /* of the original and of the result, in order */
    /* Nodes of the result that make the edge from values further up, which then are the leaves. */
    oc_node_list context;
    oc_values leaves;
    bool is_in_doubt;
} oc_region;

/* How far the context reaches up from the edge. */
typedef enum {
    OC_NO_CONTEXT,   /* only to values that data can be made for */
    OC_NEAR_CONTEXT, /* to what bounds a value, and to where one leaf comes of another */
    OC_FAR_CONTEXT,
    OC_GUESSED_RANKS, /* not at all, as a last resort: ranks that are not known are guessed */
} oc_reach;

/* False if it has more nodes than the request allows. */
bool oc_find_region(oc_region *region, oc_reach reach);
/* Whether the original's side takes this value from its partner. */
bool oc_is_at_edge(const oc_region *region, const oc_value *value);
/* The value that this one is a mere copy of, or itself. */
const oc_value *oc_source_of(const oc_region *region, int side, const oc_value *value);
/* Equal for regions that would run alike. */
uint64_t oc_region_hash(const oc_region *region);

typedef enum {
    OC_SIZES_DISTINCT,
    OC_SIZES_BY_NAME,
    OC_SIZES_MULTIPLES,
    OC_SIZES_EQUAL,
    OC_SIZES_ONE,
    OC_SIZES_ZERO,
    OC_SIZES_AT_BOUND, /* one of them, and the rest are 1 */
} oc_sizing;

typedef enum {
    OC_DRAW_NORMAL,
    OC_DRAW_AIMED,
    OC_DRAW_WIDE,
    OC_DRAW_TAME,
    OC_DRAW_LEVEL,
    OC_DRAW_EXTREME,
    OC_DRAW_STEPS,
} oc_drawing;

/* The maker of a region's data, for one trial after another. */
typedef struct {
    const oc_region *region;
    OC_VECTOR(double) numbers; /* that its nodes hold */
    OC_VECTOR(int64_t) bounds; /* those of them that a size could pass */
    oc_map weight_sizes;
    int64_t window;  /* the widest, with its stride */
    bool may_shrink; /* fixed sizes that no weight shares */
    /* No rule of ours made it. Sizes of one name are then equal, as other tools
     * assume, and the numbers go further, as nothing has asked what the model reads of them. */
    bool is_foreign;
    bool tests_floats, is_arithmetic; /* so NaN, and large integers, mean something to it */

    size_t turn;
    oc_sizing sizing;
    oc_drawing drawing;
    int64_t bound_symbol, bound; /* which size, by the order in which they are met */
    double level, spread;        /* that all numbers lie around, and how far */
    bool shrinks;
    oc_random random;
    oc_map sizes;
    int64_t scale;          /* of the sizes that are being chosen */
    int64_t symbols, drawn; /* the sizes and the elements that were chosen in this trial */
    bool has_shrunk;
} oc_edge;

void oc_study_region(oc_edge *edge);
oc_datum *oc_make_leaf(oc_edge *edge, const oc_value *leaf, oc_error *error);
/* The first MultiThreshold with constant thresholds on the result's side, or NULL. */
const oc_node *oc_find_thresholds(const oc_region *region);
oc_tensor *oc_make_steps(oc_edge *edge, const oc_value *leaf, oc_error *error);

/* Which results a probe moves, as another rounding could. */
typedef enum {
    OC_NUDGE_NOTHING,
    OC_NUDGE_INEXACT,
    OC_NUDGE_ALL_FLOATS,
    OC_NUDGE_OVER_JUMPS
} oc_probing;

typedef struct {
    oc_probing probing;
    oc_random random;
    bool minds_overflow, has_overflowed;
    bool has_moved; /* anything, in this run */
} oc_probe;

/* Whether its result jumps, as that of a quantizer or a comparison does. No Cast counts. */
bool oc_is_jump(const oc_node *node);
/* For a watcher to call before and after each node. */
void oc_probe_node(oc_probe *probe, oc_visit *visit, bool is_done);

/* The elements of a result, and how far each may be off. */
typedef struct {
    const oc_tensor *want, *got;
    bool may_drop_nan; /* or an infinity, of which real arithmetic says nothing */
    double *leeway, largest;
    int64_t first_off; /* the first that is further off than that, or -1 */
} oc_leeway;

oc_leeway oc_leeway_new(oc_arena *arena, const oc_tensor *want, const oc_tensor *got,
                        bool may_drop_nan);
/* Allows for the distance between a side's result and its result under a probe, up to `most`
 * times the element or 1. */
void oc_widen_leeway(oc_leeway *leeway, const oc_tensor *plain, const oc_tensor *probed,
                     double most);

/* Where both sides of a region are run: sides.c runs them, and judge.c compares what they give. */

struct oc_checker {
    oc_pairing *pairing;
    oc_executor *executors[2];
    oc_datum **data[2]; /* by value id, and all NULL between trials */
    oc_sensitivity *sensitivity;
    oc_map agreed; /* regions, by their hash */
};

typedef struct {
    oc_datum **slot, *earlier;
} oc_filled_slot;

/* One check, in the trial that is running. */
typedef struct {
    oc_checker *checker;
    oc_session *session;
    oc_region region;
    oc_edge edge;
    oc_check check;
    bool has_jumps, may_round, has_form;
    bool is_plain; /* the difference is one that the plain run would not let pass either */

    OC_VECTOR(oc_filled_slot) filled;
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

/* Makes the data for one trial, which the bench holds until it is unwound, as it does all data. */
bool oc_feed_bench(oc_bench *b);
/* Goes back to when it held and had filled in so many. */
void oc_unwind_bench(oc_bench *b, size_t held, size_t filled);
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
