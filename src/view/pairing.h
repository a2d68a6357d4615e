/* Finds which nodes of two models are the same node, by structure first and by name last. */
#ifndef OC_VIEW_PAIRING_H
#define OC_VIEW_PAIRING_H

#include "ir/graph.h"

typedef struct {
    const oc_model *models[2];
    const oc_node **partners[2]; /* by node id; NULL for a node that the other model lacks */
} oc_pairing;

oc_pairing oc_pair_nodes(oc_arena *arena, const oc_model *first, const oc_model *second);
/* What a value holds if it is stored, as an initializer or in a Constant node; else NULL. */
const oc_tensor *oc_stored_tensor(const oc_value *value);

#endif
