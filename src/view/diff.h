/* How two models differ: in their interface, and node by node. */
#ifndef OC_VIEW_DIFF_H
#define OC_VIEW_DIFF_H

#include "view/listing.h"
#include "view/pairing.h"

typedef enum {
    OC_NODE_SAME,
    OC_NODE_RENAMED,
    OC_NODE_CHANGED,
    OC_NODE_REMOVED,
    OC_NODE_ADDED,
    OC_FATE_COUNT,
} oc_fate;

extern const char *const oc_fate_names[OC_FATE_COUNT];

typedef struct {
    oc_fate fate;
    const oc_node *nodes[2]; /* NULL in the model that lacks it */
    const char *how;         /* "" for a node that was added or removed */
} oc_node_change;

typedef struct {
    oc_pairing pairing;
    oc_lines interface;                /* and the opsets */
    OC_VECTOR(oc_node_change) changes; /* in the first model's order, and then the added ones */
    oc_fate *fates[2];                 /* by node id */
    size_t counts[OC_FATE_COUNT];
} oc_diff;

/* It lives in the arena, and refers to both models. */
oc_diff oc_diff_models(oc_arena *arena, const oc_model *first, const oc_model *second);
/* The node as it is now, or as it was if it is gone. */
const char *oc_show_change(oc_arena *arena, const oc_node_change *change);

#endif
