/* Whether two data agree, within the tolerance for their type. */
#ifndef OC_VERIFY_AGREE_H
#define OC_VERIFY_AGREE_H

#include "verify/session.h"

typedef struct {
    oc_scores scores;
    oc_error how; /* after a disagreement, what the result has and what the original has */
    bool allows_conversion; /* floats may differ in type, and the coarser sets the tolerance */
    bool has_other_nan;     /* or an infinity, where the other has a number */
    bool has_other_shape;   /* the disagreement lies in more than the elements */
} oc_difference;

/* The share of its labels that a lower precision may change, on the user's own data. */
static const double oc_most_flipped = 0.01;

/* For comparing elements of one type with those of another, or of the same. */
oc_tolerance oc_tolerance_for(const oc_session *session, oc_dtype a, oc_dtype b);
/* From now on no float as wide as `dtype` is held to more than is stated, or than `dtype` is where
 * that is negative. Returns what then holds for the type that it replaces. */
oc_tolerance oc_loosen_tolerances(oc_session *session, oc_dtype dtype, oc_tolerance stated);

/* Either datum may be NULL, for one that is omitted. */
bool oc_agree(const oc_session *session, const oc_datum *want, const oc_datum *got,
              oc_difference *difference);

typedef struct {
    bool has_nan, has_numbers; /* the latter, beyond atol */
} oc_contents;

oc_contents oc_contents_of(const oc_session *session, const oc_datum *datum);
int64_t oc_datum_elements(const oc_datum *datum);

#endif
