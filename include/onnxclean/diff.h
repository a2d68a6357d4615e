/* How two models differ in structure: in their interface, and node by node. */
#ifndef ONNXCLEAN_DIFF_H
#define ONNXCLEAN_DIFF_H

#include "onnxclean/api.h"

OC_BEGIN_API

typedef struct oc_diff oc_diff;

typedef enum {
    OC_NODE_SAME,
    OC_NODE_RENAMED,
    OC_NODE_CHANGED,
    OC_NODE_REMOVED,
    OC_NODE_ADDED,
    OC_FATE_COUNT,
} oc_fate;

typedef struct {
    oc_fate fate;
    const oc_node *nodes[2]; /* NULL in the model that lacks it */
    const char *how;         /* "" for a node that was added or removed */
} oc_node_change;

/* Both models must outlive it, unchanged. */
oc_diff *oc_diff_new(const oc_model *first, const oc_model *second);
void oc_diff_free(oc_diff *diff);
/* The nodes that are not the same, in the first model's order and then the added ones; and a line
 * for each change to the inputs, outputs and opsets. NULL past the last. */
const oc_node_change *oc_diff_node(const oc_diff *diff, size_t index);
const char *oc_diff_interface(const oc_diff *diff, size_t index);

OC_END_API
#endif
