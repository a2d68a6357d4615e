/* Other ways to compute a node, around what an importer gets wrong. They are for opset 11 and
 * later.
 *
 * Each returns what replaces the node's only result, or NULL to leave the node. It is called
 * whatever the importer's fault is, so it must leave alone the form that it makes itself. */
#ifndef OC_TRANSFORMS_DETOURS_H
#define OC_TRANSFORMS_DETOURS_H

#include "../operators/lowering.h"

typedef oc_value *oc_detour(oc_rewriter *rewriter, oc_node *node);

/* resize.c */
oc_detour oc_resize_linear_by_gathers, oc_resize_nearest_by_gathers;
/* scatter.c */
oc_detour oc_scatter_by_reduction, oc_scatter_from_start;

#endif
