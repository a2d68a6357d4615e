/* The nodes that make each element of their result from those at the same place in their inputs. */
#ifndef OC_TRANSFORMS_ELEMENTWISE_H
#define OC_TRANSFORMS_ELEMENTWISE_H

#include "onnxclean/graph.h"

/* Whether it is a function of one element. Any further inputs are scalars. */
bool oc_is_unary(const oc_node *node);
/* Whether it has several operands, and broadcasts them as NumPy does. */
bool oc_is_broadcasting(const oc_node *node);
/* Either of those at any opset, a quantizer, or a Dropout that drops nothing. */
bool oc_is_elementwise(const oc_node *node);

#endif
