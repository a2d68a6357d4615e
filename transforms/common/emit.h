/* Shorthands for building nodes. */
#ifndef OC_TRANSFORMS_EMIT_H
#define OC_TRANSFORMS_EMIT_H

#include "common/match.h"

/* A node with one output, and the operator, inputs and attributes of `model`, to be changed. */
oc_node *oc_emit_copy(oc_rewriter *rewriter, const oc_node *model);
/* Sets the attribute before `input_since`, and the input from that opset on. */
void oc_give_ints(oc_rewriter *rewriter, oc_node *node, size_t input, const char *attr,
                  int64_t input_since, const oc_ints *ints);
/* Replaces the only output of `node` with that of `replacement`. */
bool oc_replace_node(oc_rewriter *rewriter, const oc_node *node, oc_node *replacement);

#endif
