/* What follows for a value from the nodes that make it. Each answer holds for every input. */
#ifndef OC_RULES_PROVENANCE_H
#define OC_RULES_PROVENANCE_H

#include "onnxclean/match.h"

/* Whether no element is this number, as its type rounds it. */
bool oc_never_holds(const oc_value *value, double number);
/* Whether the second half of its last axis repeats the first. */
bool oc_has_equal_halves(const oc_value *value);
/* The earliest value with the size of this axis, and its axis. Reading the size there keeps no
 * later value alive, and gives the same nodes in every layer. */
oc_value *oc_source_of_size(oc_value *value, int64_t *axis);

#endif
