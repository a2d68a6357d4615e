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

/* attention.c: all of Attention but its first product, which QAttention takes in integers. Input 0
 * is [batch, token, width], input 1 the weights and input 2 their bias. */

typedef struct {
    size_t mask, past, bias; /* which input each is, or OC_NO_INPUT */
} oc_attention_inputs;

bool oc_infer_projected_attention(oc_call *call, oc_attention_inputs at);
/* `projected` is float, with the bias added. */
bool oc_attend_to_projected(oc_rewriter *rewriter, const oc_node *node, oc_attention_inputs at,
                            oc_value *projected, oc_value **results);
oc_dim oc_terms_of_projected_attention(const oc_node *node, oc_attention_inputs at);

#endif
