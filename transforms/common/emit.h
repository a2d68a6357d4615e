/* Shorthands for building nodes. */
#ifndef OC_TRANSFORMS_EMIT_H
#define OC_TRANSFORMS_EMIT_H

#include "common/match.h"

void oc_copy_attrs(oc_node *node, const oc_node *model);
/* A node with one output, and the domain, operator, inputs and attributes of `model`, to be
 * changed. */
oc_node *oc_emit_copy(oc_rewriter *rewriter, const oc_node *model);
/* Sets the attribute before `input_since`, and the input from that opset on. */
void oc_give_ints(oc_rewriter *rewriter, oc_node *node, size_t input, const char *attr,
                  int64_t input_since, const oc_ints *ints);
/* The same for the axes of a Squeeze, an Unsqueeze or a Reduce node. */
void oc_give_axes(oc_rewriter *rewriter, oc_node *node, const oc_ints *axes);
/* Replaces the only output of `node` with that of `replacement`. */
bool oc_replace_node(oc_rewriter *rewriter, const oc_node *node, oc_node *replacement);

/* Gives `value` the datatype annotation of `source`, if that has one, and returns it. */
oc_value *oc_with_datatype_of(oc_value *value, const oc_value *source);
/* A constant with the element type and the datatype of `source`. NULL `elements` stand for a lack
 * of memory: that ends the pass, and the rule gets `source` to end with. */
oc_value *oc_constant_like(oc_rewriter *rewriter, oc_value *source, int64_t rank,
                           const int64_t *dims, const void *elements);
/* Plain nodes, at any opset, whose result has the datatype of `value`. `dims` are Reshape's. */
oc_value *oc_emit_transpose(oc_rewriter *rewriter, oc_value *value, int64_t rank,
                            const int64_t *perm);
oc_value *oc_emit_reshape(oc_rewriter *rewriter, oc_value *value, int64_t rank,
                          const int64_t *dims);

#endif
