/* Follows the batch through a graph of fixed batch size. A value has its batch on an axis if equal
 * parts of that axis belong to one sample each, and depend on no other. */
#ifndef OC_TRANSFORMS_BATCH_AXIS_H
#define OC_TRANSFORMS_BATCH_AXIS_H

#include "onnxclean/match.h"

enum { OC_NO_BATCH = -1 };

/* A list of sizes that a node is to read in place of its input. */
typedef struct oc_new_sizes {
    oc_node *node;
    size_t input;
    oc_ints sizes;
    struct oc_new_sizes *next;
} oc_new_sizes;

typedef struct {
    oc_rewriter *rewriter;
    int64_t old_size, new_size;
    int64_t *axes; /* by the value's id */
    size_t value_count;
    oc_new_sizes *edits;
} oc_batch;

/* OC_NO_BATCH for NULL too. */
int64_t oc_batch_axis(const oc_batch *batch, const oc_value *value);
/* The size that an axis which holds the batch is going to have. */
oc_dim oc_rebatched(const oc_batch *batch, oc_dim size);
/* The axis of the results of a node that reads the batch. OC_NO_BATCH unless the node is known to
 * keep the samples apart, once the edits that this adds are made. */
int64_t oc_follow_batch(oc_batch *batch, oc_node *node);

#endif
