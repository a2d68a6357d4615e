/* Nodes that scale and shift each channel of their input by constants. */
#ifndef OC_TRANSFORMS_AFFINE_H
#define OC_TRANSFORMS_AFFINE_H

#include "common/match.h"

/* y = x * scale + shift, with an entry for each channel. */
typedef struct {
    int64_t channels;
    double *scale, *shift;
    bool scales, shifts;
} oc_affine;

/* The input that such a node transforms, or NULL if it cannot be one. */
oc_value *oc_affine_input(const oc_node *node);
/* False unless the node is affine along `axis` of that input, which must have a fixed size. */
bool oc_read_affine(oc_rewriter *rewriter, const oc_node *node, int64_t axis, oc_affine *affine);

/* For a BatchNormalization in either layout: whether it is affine, and then one of its channels. */
bool oc_normalizes_by_constants(const oc_node *node);
void oc_read_normalization(const oc_node *node, int64_t channel, double *scale, double *shift);
/* Whether one channel of the node's result is lost if it comes as a rounded product plus `shift`:
 * a shift far above the size of the result has to cancel most digits of that product. */
bool oc_shift_cancels(const oc_node *node, int64_t channel, double shift);

#endif
