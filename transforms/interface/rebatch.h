/* Gives a graph of fixed batch size another one. A value has its batch on an axis if equal parts of
 * that axis belong to one sample each, and depend on no other. */
#ifndef OC_TRANSFORMS_REBATCH_H
#define OC_TRANSFORMS_REBATCH_H

#include "onnxclean/axes.h"

/* The sizes that a node is to read in place of its input. That at `place` is for the batch. */
typedef struct oc_new_sizes {
    oc_node *node;
    size_t input;
    oc_ints sizes;
    int64_t place;
    bool suits_any_batch;
    struct oc_new_sizes *next;
} oc_new_sizes;

typedef struct {
    oc_rewriter *rewriter;
    int64_t old_size, new_size;
    int64_t *axes; /* of the batch, by the value's id */
    size_t value_count;
    oc_new_sizes *edits;
} oc_batch;

/* Finds the edits that it takes, or ends the pass with the node that may mix samples. */
bool oc_plan_batch(oc_batch *batch, oc_rewriter *rewriter, const oc_graph *graph, int64_t old_size,
                   int64_t new_size);
void oc_apply_batch(const oc_batch *batch, const oc_graph *graph, oc_dim size);
/* Brings the declared types of the nodes' results into line with the inputs' new sizes. */
void oc_declare_anew(oc_rewriter *rewriter);

#endif
