/* What onnxruntime's attention operators share. Heads are [batch, head, token, size], and are
 * computed in float if they are narrower. */
#ifndef OC_OPS_ONNXRUNTIME_HEADS_H
#define OC_OPS_ONNXRUNTIME_HEADS_H

#include "ops/onnxruntime/steps.h"

enum { OC_FIRST_FOR_ATTENTION = 11 };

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
