#ifndef OC_TRANSFORMS_OPTIONAL_INPUTS_H
#define OC_TRANSFORMS_OPTIONAL_INPUTS_H

#include "onnxclean/rewrite.h"

/* What an omitted bound of a Clip stands for: an end of the type's finite range. NULL if the type
 * is not known. */
oc_value *oc_clip_bound(oc_rewriter *rewriter, const oc_node *node, size_t input);

#endif
