/* Gives two runs the same results at the nodes where equal graphs could part: those that draw
 * random numbers, and those that the executor does not know. */
#ifndef OC_VERIFY_STAND_INS_H
#define OC_VERIFY_STAND_INS_H

#include "exec/executor.h"
#include "verify/plain/claims.h"

typedef struct {
    uint64_t seed;
    oc_scope *scope;        /* for the declared sizes of unknown nodes */
    oc_map *types;          /* that they had in the other run, by first name; or NULL */
    bool follows_inputs;    /* so that a wrong wire into an unknown node shows, as rounding would */
    size_t count;           /* of such nodes so far */
    const oc_node *unknown; /* the first */
} oc_stand_ins;

/* For a watcher to call before each node. */
bool oc_stand_in(oc_stand_ins *stand_ins, oc_visit *visit, oc_error *error);

#endif
