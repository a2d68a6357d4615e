/* How much a run may use: what its user has set, or else what the model's size calls for. */
#ifndef OC_EXEC_LIMITS_H
#define OC_EXEC_LIMITS_H

#include "ops/budget.h"

/* Each is negative unless it is set. */
typedef struct {
    int64_t iterations, work, memory, tensor;
} oc_limits;

#define OC_DEFAULT_LIMITS ((oc_limits){-1, -1, -1, -1})

/* The bytes of data that a run starts from. */
typedef struct {
    double weights, inputs;
} oc_load;

/* Both keep the budget's account. */
void oc_budget_for_run(oc_budget *budget, oc_limits limits, oc_load load);
/* For one node of many that are computed ahead of time, which have done `work_done` so far. */
void oc_budget_for_constant(oc_budget *budget, oc_limits limits, oc_load load, double work_done);

#endif
