/* The sizes to try for a model's open dimensions, the likeliest and most searching first. */
#ifndef OC_VERIFY_GUESSES_H
#define OC_VERIFY_GUESSES_H

#include "verify/session.h"

typedef enum {
    OC_ALL_DISTINCT,
    OC_UNNAMED_BY_AXIS, /* unnamed sizes on the same axis are equal */
    OC_BATCH_AND_REST,  /* the leading sizes are equal, and so are the others */
    OC_ALL_EQUAL,
} oc_grouping;

typedef struct {
    oc_grouping grouping;
    bool is_unbatched;       /* the leading sizes are 1 */
    int64_t unit;            /* the others are multiples of this, unless it is 0 */
    int64_t length;          /* or have this size, unless it is 0 */
    const oc_variable *only; /* if set, it alone has that length, and the others count as leading */
} oc_guess;

typedef OC_VECTOR(oc_guess) oc_guesses;

oc_guesses oc_list_guesses(oc_session *session);
/* Each guess has a round 0 and a round 1, with other sizes where it has a choice. */
int64_t *oc_guess_sizes(oc_session *session, const oc_guess *guess, int64_t round);

static inline bool oc_is_free(const oc_variable *variable) {
    return oc_dim_is_unknown(variable->bound_to);
}

#endif
