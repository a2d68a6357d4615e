/* The part of validation that looks at one node. */
#ifndef OC_IR_SCHEMA_CONFORM_H
#define OC_IR_SCHEMA_CONFORM_H

#include "ir/graph.h"

/* Holds a node against its graph's imports, and its operator's schema or the function it calls. */
bool oc_node_conforms(const oc_node *node, oc_error *error);

#endif
