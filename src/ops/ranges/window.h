/* Where the window of a convolution or a pool meets the padding. */
#ifndef OC_OPS_RANGES_WINDOW_H
#define OC_OPS_RANGES_WINDOW_H

#include "ops/nn/window.h"
#include "ops/ranges/rule.h"

/* The window over input 0. `taps` are its sizes if the weights give them, else NULL. Automatic
 * padding is the most that any image gets, unless `image` and `grid` of the axis are set. */
bool oc_node_window(oc_arena *arena, const oc_node *node, const oc_dim *taps, oc_window *window);
/* Whether it may have a place where every tap lies in the padding. */
bool oc_window_may_miss(const oc_window *window);

/* In this order, so that a tap of several axes is the least of its parts. */
typedef enum { OC_TAP_OUTSIDE, OC_TAP_EITHER, OC_TAP_INSIDE } oc_tap;

/* Arrays that say of each tap, in row-major order, whether it meets the image. At every place of
 * the window, one of them is true. */
typedef OC_VECTOR(const oc_tap *) oc_overlaps;

oc_overlaps oc_find_overlaps(const oc_site *site, const oc_window *window, int64_t tap_count);

#endif
