/* Tensors of attention heads: [batch, heads, length, size], or [batch, length, heads * size]. */
#ifndef OC_OPS_NN_HEADS_H
#define OC_OPS_NN_HEADS_H

#include "ops/family.h"

typedef struct {
    oc_dim batch, heads, length, size;
} oc_head_shape;

typedef struct {
    int64_t batch, heads, length, size;
    bool is_packed; /* it has the second form */
} oc_heads;

/* `attr` gives the number of heads of a packed input. */
bool oc_infer_heads(oc_call *call, size_t index, const char *attr, oc_head_shape *shape);
/* `heads` is the number of a packed tensor's. */
oc_heads oc_heads_of(const oc_tensor *tensor, int64_t heads);

/* Where the vector of one head at one position starts. */
static inline int64_t oc_head_offset(const oc_heads *h, int64_t n, int64_t head, int64_t position) {
    return h->size * (h->is_packed ? (n * h->length + position) * h->heads + head
                                   : (n * h->heads + head) * h->length + position);
}

#endif
