/* The part of validation that looks at one node. */
#ifndef OC_IR_SCHEMA_CONFORM_H
#define OC_IR_SCHEMA_CONFORM_H

#include "ir/graph.h"

/* Holds a node against its graph's imports, and its operator's schema or the function it calls. */
bool oc_node_conforms(const oc_node *node, oc_error *error);
/* The same, but for the imports. */
bool oc_node_fits_operator(const oc_node *node, oc_error *error);
/* The version at which its domain is to be imported, for qonnx to read the node as we do. */
int64_t oc_node_least_import(const oc_node *node);

#endif
