/* A copy of a node that takes its place for a while, so that a rewrite can be tried out on it. */
#ifndef OC_IR_UNDERSTUDY_H
#define OC_IR_UNDERSTUDY_H

#include "ir/graph.h"

typedef OC_VECTOR(oc_use *) oc_uses;

typedef struct {
    oc_node *original, *copy;
    oc_value **inputs;
    oc_uses *uses; /* of each output of the original */
} oc_understudy;

/* The copy gets all readers of the node, which has no subgraph and reads nothing meanwhile. None of
 * them counts as edited. */
oc_understudy oc_understudy_begin(oc_arena *arena, oc_node *node);
/* What the readers of this output read by now; NULL if it has none. */
oc_value *oc_understudy_result(const oc_understudy *understudy, size_t output);
/* Gives the original its inputs and readers back. The copy stays in the graph. */
void oc_understudy_end(const oc_understudy *understudy);

/* Has the use read an equal value, which does not count as an edit of the reader. */
void oc_use_lend(oc_use *use, oc_value *value);

#endif
