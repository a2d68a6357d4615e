/* Finds a constant target for a Reshape whose sizes are symbolic. */
#ifndef OC_TRANSFORMS_RESHAPE_TARGET_H
#define OC_TRANSFORMS_RESHAPE_TARGET_H

#include "common/match.h"

/* Numbers, 0 and -1 that give `source` the shape of `result` for every size, or NULL. `result` has
 * the elements of `source`, and comes from a Reshape or another node that only changes a shape. */
int64_t *oc_constant_target(oc_rewriter *rewriter, const oc_value *source, const oc_value *result);
/* Replaces `result` with a Reshape of `source` to that target. */
bool oc_replace_with_reshape(oc_rewriter *rewriter, oc_value *result, oc_value *source,
                             const int64_t *target);

#endif
