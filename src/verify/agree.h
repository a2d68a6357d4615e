/* Whether two data agree, within the tolerance for their type. */
#ifndef OC_VERIFY_AGREE_H
#define OC_VERIFY_AGREE_H

#include "verify/session.h"

typedef struct {
    double error; /* the largest finite difference so far */
    oc_error how; /* after a disagreement, what the result has and what the original has */
} oc_difference;

/* Either datum may be NULL, for one that is omitted. */
bool oc_agree(const oc_verifier *verifier, const oc_datum *want, const oc_datum *got,
              oc_difference *difference);

typedef struct {
    bool has_nan, has_other;
} oc_contents;

oc_contents oc_contents_of(const oc_datum *datum);
int64_t oc_datum_elements(const oc_datum *datum);

#endif
