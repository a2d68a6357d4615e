/* Spreads the weights of a grouped convolution over all input channels, with zeros between. */
#ifndef OC_TRANSFORMS_GROUP_WEIGHTS_H
#define OC_TRANSFORMS_GROUP_WEIGHTS_H

#include "onnxclean/emit.h"

/* `inputs` is the number of channels in one group, and `outputs` that in all. */
typedef struct {
    int64_t taps, groups, inputs, outputs;
} oc_blocks;

/* From [taps, 1, inputs, outputs] to [taps, groups, inputs, outputs]. Stored weights stay stored,
 * and a quantizer stays last wherever one can give the zeros. Else a Mul by a mask makes them. */
oc_value *oc_spread_groups(oc_rewriter *rewriter, oc_value *weight, const oc_blocks *blocks);

#endif
