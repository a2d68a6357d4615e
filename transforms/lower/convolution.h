/* The two operands of the MatMul that takes the place of a convolution. */
#ifndef OC_TRANSFORMS_CONVOLUTION_H
#define OC_TRANSFORMS_CONVOLUTION_H

#include "onnxclean/emit.h"

/* A window over height and width. A single axis is the height, and its width is 1. */
typedef struct {
    int64_t channels;
    int64_t sizes[2], kernel[2], strides[2], dilations[2], steps[2];
    int64_t pads[4];
    bool is_depthwise;
} oc_patches;

/* Fills in what follows from the node's input and attributes, given `kernel`. Returns why
 * Im2Col cannot gather these windows, or NULL if it can. */
const char *oc_read_patches(const oc_node *conv, oc_patches *p);
/* From the input of a Conv to [N, steps..., taps * channels]. */
oc_value *oc_emit_patches(oc_rewriter *rewriter, const oc_node *conv, const oc_patches *p);
/* The input of a Conv with its channels last, and the way back for its result. */
oc_value *oc_input_channels_last(oc_rewriter *rewriter, const oc_node *conv);
oc_value *oc_restore_layout(oc_rewriter *rewriter, const oc_node *conv, oc_value *result);

/* `inputs` is the number of channels in one group, and `outputs` that in all. */
typedef struct {
    int64_t taps, groups, inputs, outputs;
} oc_blocks;

/* From [taps, 1, inputs, outputs] to [taps, groups, inputs, outputs]. Stored weights stay stored,
 * and a quantizer stays last wherever one can give the zeros. Else a Mul by a mask makes them. */
oc_value *oc_spread_groups(oc_rewriter *rewriter, oc_value *weight, const oc_blocks *blocks);

#endif
