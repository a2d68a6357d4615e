/* Gathers the windows of a convolution into rows, in forms that qonnx's Im2Col runs correctly. */
#ifndef OC_TRANSFORMS_PATCHES_H
#define OC_TRANSFORMS_PATCHES_H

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

#endif
