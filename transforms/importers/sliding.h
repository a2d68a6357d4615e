/* The operators that slide a window over an image: convolutions and pools. */
#ifndef OC_TRANSFORMS_SLIDING_H
#define OC_TRANSFORMS_SLIDING_H

#include "common/match.h"

typedef struct {
    size_t axes;           /* of the image */
    const int64_t *kernel; /* NULL if its sizes are not known */
    bool is_pool, has_dilations;
} oc_sliding;

/* False for any other node, and where the number of axes is not known. */
bool oc_read_sliding(oc_rewriter *rewriter, const oc_node *node, oc_sliding *sliding);
/* Whether `auto_pad` leaves the padding to `pads`. */
bool oc_has_explicit_pads(const oc_node *node);

#endif
