/* Which value of the result stands for which of the original.
 *
 * classes.c numbers the result's values, so that those computed alike are one. walk.c then goes
 * through the original. A node with a twin in the result is paired with no run; for any other,
 * proposals.c names a value of the result, and the region that leads to the two is checked. */
#ifndef OC_VERIFY_PAIRING_H
#define OC_VERIFY_PAIRING_H

#include "verify/session.h"

/* These carry data between the form in which the original has it and that in which the result does.
 * Each that gives data returns a new reference, or NULL with `error` set. */

/* Gives floats another float type, and integers another integer type. Anything else stays as it is.
 */
oc_datum *oc_converted(const oc_datum *datum, oc_dtype dtype, oc_error *error);
/* Data that the form's axes do not fit stays as it is, and so shows as a difference. */
oc_datum *oc_rearranged(const oc_datum *datum, const oc_boundary_form *form, oc_error *error);
bool oc_same_form(const oc_boundary_form *a, const oc_boundary_form *b);
/* What undoes a form, for a value that had this type. */
oc_boundary_form oc_inverse_form(oc_arena *arena, const oc_boundary_form *form, const oc_type *was);
/* `count` rows of a tensor from row `first` on, starting over at the end. */
oc_datum *oc_rows_of(const oc_datum *datum, int64_t first, int64_t count, oc_error *error);
/* What the slices of a batch come to together, given what each of them gave. `got` is what the
 * whole batch gave, whose size tells if the value follows the batch at all. */
oc_datum *oc_joined(oc_datum *const *parts, oc_slicing slicing, const oc_datum *got,
                    oc_error *error);

/* What is known of a value of the original. */
typedef struct {
    const oc_value *partner; /* the leader of a class of the result, or NULL */
    oc_boundary_form form;   /* what makes the partner's data of this value's */
    oc_boundary_form inverse;
    bool is_in_doubt;            /* it rests on a pair that was not shown to agree */
    const oc_objection *finding; /* why its own check did not pass */
} oc_pair;

/* What is known of a value of the result. */
typedef struct {
    const oc_value *leader;
    bool has_partner, has_sure_partner; /* of a leader */
    oc_datatype datatype; /* as the original has it, since what the result adds is a mere claim */
} oc_member;

typedef struct oc_twin {
    const oc_node *node;
    bool is_taken;
    struct oc_twin *next;
} oc_twin;

typedef struct {
    oc_session *session;
    oc_pair *pairs;           /* by the original's value ids */
    oc_member *members;       /* by the result's */
    const oc_value **origins; /* by the original's: what an Identity or a decided If hands on */
    oc_map twins, constants, by_moments, by_first_name;
    const bool *has_same_body; /* by the root index of the original's function */
} oc_pairing;

static inline const oc_value *oc_leader(const oc_pairing *p, const oc_value *value) {
    return value && p->members[value->id].leader ? p->members[value->id].leader : value;
}

/* The input of an Identity, or NULL for any other node. */
static inline const oc_value *oc_copied_value(const oc_node *node) {
    return oc_node_is(node, "Identity") && oc_node_output(node, 0) ? oc_node_input(node, 0) : NULL;
}

/* What an initializer or a Constant node holds, unless it is an input that is fed; else NULL. */
const oc_tensor *oc_stored_constant(const oc_pairing *p, int side, const oc_value *value);
/* The operator, its version and its attributes, but for subgraphs. */
bool oc_same_operation(const oc_node *a, const oc_node *b);
uint64_t oc_operation_hash(const oc_node *node);

void oc_number_result(oc_pairing *p);
/* The leader of the result's constants that equal it, or NULL. */
const oc_value *oc_find_constant(oc_pairing *p, const oc_tensor *tensor);
/* A node of the result that does the same with the partners of this one's inputs, or NULL. Of
 * several that cannot stand in for each other, it is `likely` if that is one of them. */
const oc_node *oc_find_twin(oc_pairing *p, const oc_node *node, const oc_node *likely);

/* Values of the result that may be equal to one of the original. */
typedef struct {
    const oc_value *heir; /* the one that should be, by its name or by the record; or NULL */
    size_t guess_count;
    const oc_value *guesses[4];
} oc_proposals;

oc_value_sums oc_sums_of_value(const oc_tensor *tensor);
/* `graph` is the result's counterpart of the graph that the value is in. */
oc_proposals oc_propose(oc_pairing *p, const oc_value *value, const oc_graph *graph);

#endif
