/* Which nodes of a graph have to run, and after which of them each value can be freed. */
#ifndef OC_EXEC_PLAN_H
#define OC_EXEC_PLAN_H

#include "ir/graph.h"

typedef struct oc_planned_node {
    const oc_node *node;
    oc_values expired;
    const struct oc_planned_node *next;
} oc_planned_node;

/* Returns the first node to run, or NULL if none has to. */
const oc_planned_node *oc_plan_run(oc_arena *arena, const oc_graph *graph);

#endif
