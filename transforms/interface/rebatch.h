/* Gives a graph of fixed batch size another one. */
#ifndef OC_TRANSFORMS_REBATCH_H
#define OC_TRANSFORMS_REBATCH_H

#include "batch_axis.h"

/* Finds the edits that it takes, or ends the pass with the node that may mix samples. */
bool oc_plan_batch(oc_batch *batch, oc_rewriter *rewriter, const oc_graph *graph, int64_t old_size,
                   int64_t new_size);
void oc_apply_batch(const oc_batch *batch, const oc_graph *graph, oc_dim size);
/* Brings the declared types of the nodes' results into line with the inputs' new sizes. */
void oc_declare_anew(oc_rewriter *rewriter);

#endif
