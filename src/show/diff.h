/* The inside of a diff. */
#ifndef OC_SHOW_DIFF_H
#define OC_SHOW_DIFF_H

#include "show/listing.h"

typedef struct {
    const oc_model *models[2];
    const oc_node **partners[2]; /* by node id; NULL for a node that the other model lacks */
} oc_node_pairs;

oc_node_pairs oc_pair_nodes(oc_arena *arena, const oc_model *first, const oc_model *second);

extern const char *const oc_fate_names[OC_FATE_COUNT];

struct oc_diff {
    oc_arena arena;
    oc_node_pairs pairing;
    oc_lines interface; /* and the opsets */
    OC_VECTOR(oc_node_change) changes;
    oc_fate *fates[2]; /* by node id */
    size_t counts[OC_FATE_COUNT];
};

/* The node as it is now, or as it was if it is gone. */
const char *oc_spell_change(oc_arena *arena, const oc_node_change *change);

#endif
