/* Keeps two runs in step at the nodes where equal graphs could part: those that round, those that
 * draw random numbers, and those that the executor does not know. The original's run records what
 * goes into each, and the result's run looks for the record that matches. */
#ifndef OC_VERIFY_TRACE_H
#define OC_VERIFY_TRACE_H

#include "exec/executor.h"
#include "verify/steps.h"

typedef struct {
    oc_session *session;
    oc_arena *arena;
    oc_scope *scope; /* the original's */
    oc_steps_taken steps;
    bool has_draws;
    oc_map queues;
    OC_VECTOR(struct oc_record *) records;
    int64_t kept_elements;
} oc_trace;

bool oc_trace_record(oc_trace *trace, oc_step *step, oc_error *error);
bool oc_trace_replay(oc_trace *trace, oc_step *step, oc_error *error);
/* An unknown node of the original that the result never came to, or NULL. */
const char *oc_trace_skipped_unknown(const oc_trace *trace);
void oc_trace_release(oc_trace *trace);
/* Whether two nodes of one operator have the same version and attributes, or else `how` not. */
bool oc_same_operation(const oc_node *was, const oc_node *is, oc_error *how);

#endif
