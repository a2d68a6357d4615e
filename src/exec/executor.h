/* The executor beyond the public API, for verification above all. */
#ifndef OC_EXEC_EXECUTOR_H
#define OC_EXEC_EXECUTOR_H

#include "exec/limits.h"
#include "onnxclean/execute.h"
#include "ops/op.h"

/* A node about to run or just run, at any depth. Only nodes that an output depends on are run. */
typedef struct {
    const oc_node *node;
    const oc_operator *op; /* NULL for an unknown operator, and for the call of a local function */
    /* References that the executor owns. A watcher may release one and put another in its place.
     * A weight among the inputs may have no `data`. Once an elementwise node has run, an input may
     * hold its result. */
    oc_datum **inputs, **outputs;
    uint64_t seed; /* of the node's random stream */
    bool is_done;  /* set by a watcher that has filled in the outputs itself */
} oc_visit;

/* Either function may be NULL. One that fails ends the run. */
typedef struct {
    void *context;
    bool (*before)(void *context, oc_visit *visit, oc_error *error);
    bool (*after)(void *context, oc_visit *visit, oc_error *error);
} oc_watcher;

void oc_executor_watch(oc_executor *executor, oc_watcher watcher);
void oc_executor_set_limits(oc_executor *executor, oc_limits limits);
/* Has it fail at a result that ONNX leaves open, as one for folding does. */
void oc_executor_refuse_open_outcomes(oc_executor *executor, bool refuses);
/* The work that the latest run did. */
double oc_executor_work(const oc_executor *executor);
/* Like oc_executor_new_for_folding, but counts its work in `work`, and not in the model. */
oc_executor *oc_executor_new_tallied(oc_model *model, double *work);

/* Releases each entry and sets it to NULL. The array itself may be NULL. */
void oc_release_data(oc_datum **data, size_t count);

/* A node that has to run, and the values that can be freed after it. */
typedef struct oc_planned_node {
    const oc_node *node;
    oc_values expired;
    const struct oc_planned_node *next;
} oc_planned_node;

/* Returns the first node to run, or NULL if none has to. */
const oc_planned_node *oc_plan_run(oc_arena *arena, const oc_graph *graph);

#endif
