/* The elementwise nodes that lead up to a quantizer, as a function that can be evaluated. */
#ifndef OC_TRANSFORMS_CHAIN_H
#define OC_TRANSFORMS_CHAIN_H

#include "scaled.h"

enum { OC_LONGEST_CHAIN = 32 };

typedef struct {
    oc_rewriter *rewriter;
    oc_value *source;
    size_t length;
    const oc_node *nodes[OC_LONGEST_CHAIN]; /* from the quantizer up */
    int64_t axis, channels;                 /* OC_NO_AXIS and 1 if all channels are alike */
} oc_chain;

/* The longest one along which each channel only rises or only falls. It starts at integers if it
 * can. False if there is none. */
bool oc_find_chain(oc_rewriter *rewriter, const oc_node *quantizer, oc_chain *chain);
/* Turns `rows` numbers for each channel, which lie a row after a row, into the chain's results. */
bool oc_evaluate_chain(const oc_chain *chain, int64_t rows, float *numbers);

#endif
