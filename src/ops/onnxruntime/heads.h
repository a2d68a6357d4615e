/* What onnxruntime's attention operators share. Heads are [batch, head, token, size], and are
 * computed in float if they are narrower. */
#ifndef OC_OPS_ONNXRUNTIME_HEADS_H
#define OC_OPS_ONNXRUNTIME_HEADS_H

#include "ops/onnxruntime/steps.h"

enum { OC_FIRST_FOR_ATTENTION = 11 };

/* heads.c */

/* From and to [batch, token, head * size]. */
oc_value *oc_step_split_heads(oc_steps *steps, oc_value *x, int64_t heads, int64_t size);
oc_value *oc_step_join_heads(oc_steps *steps, oc_value *x, int64_t heads, int64_t size);
/* `count` elements of the last axis, from `first` on. NULL is passed on. */
oc_value *oc_step_part(oc_steps *steps, oc_value *x, int64_t first, int64_t count);
/* Queries times keys, times the node's `scale` or else one over the root of the size. */
oc_value *oc_step_scores(oc_steps *steps, oc_value *queries, oc_value *keys, int64_t size);

/* rotary.c */

/* Turns as many pairs of each head as the tables are wide. `places` are [batch or 1, token]. */
oc_value *oc_step_rotate(oc_steps *steps, oc_value *x, int64_t size, oc_value *places,
                         oc_value *cosines, oc_value *sines, bool is_interleaved);

#endif
