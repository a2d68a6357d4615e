/* Imitates another order of rounding, to show how much a model makes of that. */
#ifndef OC_VERIFY_NUDGE_H
#define OC_VERIFY_NUDGE_H

#include "verify/session.h"

/* Replaces the float tensor computed for `value` with one that differs in its last bits. */
void oc_nudge(const oc_value *value, oc_datum **datum);

#endif
