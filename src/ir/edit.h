/* What the files of the IR share to keep its invariants. Nothing outside src/ir includes this. */
#ifndef OC_IR_EDIT_H
#define OC_IR_EDIT_H

#include "ir/graph.h"

/* For an edit that can change what the graph computes. */
void oc_graph_count_edit(const oc_graph *graph);
/* Points a use at another value, or at none. */
void oc_use_set(oc_use *use, oc_value *value);
/* Takes a value out of its graph's names, and gives up its tensors. */
void oc_value_discard(oc_value *value);
/* Drops all that a subgraph holds, and with it its uses of the values outside. */
void oc_graph_discard(oc_graph *graph);

void oc_record_rename(oc_model *model, oc_rename_kind kind, const char *from, const char *to);

#endif
