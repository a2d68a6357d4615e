/* Builds a long lowering in steps, most of them short formulas. Once one step has declined, the
 * rest do nothing and give NULL. */
#ifndef ONNXCLEAN_STEPS_H
#define ONNXCLEAN_STEPS_H

#include "onnxclean/emit.h"

OC_BEGIN_API

typedef struct {
    oc_rewriter *rewriter;
    const oc_node *node; /* whose attributes the formulas read */
    bool has_declined;
} oc_steps;

#ifndef __cplusplus
/* The inputs of a step, as two arguments. The first is not omitted. */
#define OC_OF(...) OC_COUNT(((oc_value *[]){__VA_ARGS__})), ((oc_value *[]){__VA_ARGS__})
#endif

/* `format` gives the text of a body with one result. */
oc_value *oc_step(oc_steps *steps, size_t count, oc_value *const *inputs, const char *format, ...)
    OC_PRINTF(4, 5);
/* A size that the lowering has to write as a number. It declines if that is open, and gives 1. */
int64_t oc_step_size(oc_steps *steps, const char *what, oc_dim size);
/* As `wide` in a formula, and its inverse. Both pass NULL on. */
oc_value *oc_step_wide(oc_steps *steps, oc_value *value);
oc_value *oc_step_like(oc_steps *steps, oc_value *value, oc_value *like);
/* The size of an axis as an int64 scalar, and the numbers from 0 to before that. */
oc_value *oc_step_length(oc_steps *steps, oc_value *value, int axis);
oc_value *oc_step_places(oc_steps *steps, oc_value *value, int axis);
/* `count` elements of the last axis, from `first` on. NULL is passed on. */
oc_value *oc_step_part(oc_steps *steps, oc_value *x, int64_t first, int64_t count);

/* Attention. Heads are [batch, head, token, size], and are computed in float if narrower. */

/* From and to [batch, token, head * size]. */
oc_value *oc_step_split_heads(oc_steps *steps, oc_value *x, int64_t heads, int64_t size);
oc_value *oc_step_join_heads(oc_steps *steps, oc_value *x, int64_t heads, int64_t size);
/* Queries times keys, times the node's `scale` or else one over the root of the size. */
oc_value *oc_step_scores(oc_steps *steps, oc_value *queries, oc_value *keys, int64_t size);
/* Turns as many pairs of each head as the tables are wide. `places` are [batch or 1, token], and
 * pick rows of the tables. If they are NULL, the tables have those two axes. */
oc_value *oc_step_rotate(oc_steps *steps, oc_value *x, int64_t size, oc_value *places,
                         oc_value *cosines, oc_value *sines, bool is_interleaved);

/* Control flow. */

/* Copies a subgraph to just before its node, with these inputs, and lists what stands for its
 * outputs. A rule cannot decline after copying one that holds further subgraphs. */
oc_value **oc_emit_subgraph(oc_rewriter *rewriter, const oc_graph *body, oc_value *const *inputs);
/* The number of tensors in a sequence, or -1 unless that is the same in every run. */
int64_t oc_sequence_length(const oc_value *sequence);

OC_END_API
#endif
