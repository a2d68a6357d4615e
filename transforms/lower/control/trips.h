#ifndef OC_TRANSFORMS_TRIPS_H
#define OC_TRANSFORMS_TRIPS_H

#include "onnxclean/steps.h"

/* The inputs of a Loop and of its body. */
enum { OC_LOOP_COUNT, OC_LOOP_CONDITION, OC_LOOP_FIRST_STATE };

/* Finds how many trips a Loop makes in every run, or returns why that is not known. Any number
 * above `most` may stand for a higher one. */
const char *oc_count_trips(oc_rewriter *rewriter, const oc_node *loop, int64_t most,
                           int64_t *trips);
/* Runtimes give the counter and the condition the rank that the body declares. */
int64_t oc_counter_rank(const oc_graph *body, size_t input);

#endif
