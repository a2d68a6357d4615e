/* The operators that slide a window over an image: convolutions and pools. */
#ifndef ONNXCLEAN_WINDOW_H
#define ONNXCLEAN_WINDOW_H

#include "onnxclean/match.h"

OC_BEGIN_API

typedef struct {
    size_t axes;           /* of the image */
    const int64_t *kernel; /* NULL if its sizes are not known */
} oc_sliding;

/* False for any other node, and where the number of axes is not known. */
bool oc_read_sliding(oc_rewriter *rewriter, const oc_node *node, oc_sliding *sliding);
/* Whether `auto_pad` leaves the padding to `pads`. */
bool oc_has_explicit_pads(const oc_node *node);
/* Whether `auto_pad` is SAME_UPPER or SAME_LOWER. */
bool oc_pads_to_same(const oc_node *node);
/* That, or `pads` that are not all 0. */
bool oc_may_pad(const oc_node *node);

/* An item of a list such as `strides`, or `fallback` if the node states none. */
int64_t oc_list_item(const oc_node *node, const char *attr, int64_t index, int64_t fallback);
/* Whether each item that the node states in this list, if any, is `number`. */
bool oc_list_has_only(const oc_node *node, const char *attr, int64_t number);

/* One axis of the image, and the window that slides along it. */
typedef struct {
    oc_dim image;
    int64_t kernel, stride, dilation;
    int64_t before, after; /* the padding */
} oc_slide;

/* That of the node along an axis of its image, from 0, at any opset and in either layout. The
 * kernel is 0 if it is not known, and so is the padding unless it is explicit. */
oc_slide oc_node_slide(const oc_node *node, int64_t axis);
/* What the dilated window covers, and what it does at so many places. */
oc_dim oc_slide_extent(oc_slide slide);
oc_dim oc_slide_span(oc_slide slide, oc_dim places);
/* At how many places it stops. With `rounds_up`, the last may start behind the image. */
oc_dim oc_slide_places(oc_slide slide, bool rounds_up);
/* The padding that SAME stands for. False if it depends on an open size. */
bool oc_same_pads(const oc_node *node, oc_slide slide, int64_t *before, int64_t *after);
/* Why runtimes disagree on the node's SAME along this axis, else NULL. No other form of the node
 * can then stand in for it. */
const char *oc_padding_dispute(const oc_node *node, oc_slide slide);

OC_END_API
#endif
