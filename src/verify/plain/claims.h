/* Declared types, held against the data of a run. */
#ifndef OC_VERIFY_CLAIMS_H
#define OC_VERIFY_CLAIMS_H

#include "verify/session.h"

/* The sizes that a model's dimension names have in one run. Start with `{arena}`. */
typedef struct {
    oc_arena *arena;
    oc_map sizes;
} oc_scope;

void oc_scope_bind(oc_scope *scope, const oc_type *type, const oc_datum *datum);
/* The type with each size a number, or unknown. */
const oc_type *oc_scope_evaluate(oc_scope *scope, const oc_type *type);

/* Whether all that `claimed` says of the datum is true, or is said by `inherited` too. Both have
 * been evaluated, and the second may be NULL. */
bool oc_claims_hold(const oc_type *claimed, const oc_type *inherited, const oc_datum *datum);

#endif
