/* Nodes and graphs as lines to read, with long lists and large tensors left out. Names are given as
 * they are, to be escaped for where they are shown. */
#ifndef OC_VIEW_LISTING_H
#define OC_VIEW_LISTING_H

#include "ir/graph.h"

typedef OC_VECTOR(const char *) oc_lines;

/* "x: float[batch,3]", by what is declared or stored. */
const char *oc_show_port(oc_arena *arena, const oc_value *value);
const char *oc_show_attr(oc_arena *arena, const oc_attr *attr);
/* "[name] y = Conv(x, w) <group = 2>" */
const char *oc_show_node(oc_arena *arena, const oc_node *node);
/* The main graph and then the functions, with subgraphs indented under their nodes. */
oc_lines oc_show_model(oc_arena *arena, const oc_model *model);

#endif
