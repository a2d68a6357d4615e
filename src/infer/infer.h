/* Inference: brings the facts of values up to date. It visits only nodes that an edit has touched,
 * and those whose inputs then turn out otherwise. A node that cannot run gets a `conflict`. */
#ifndef OC_INFER_INFER_H
#define OC_INFER_INFER_H

#include "ops/call.h"

void oc_infer_model(oc_model *model);
/* Takes the facts of its inputs as they stand. */
void oc_infer_node(oc_node *node);

/* The number of used nodes after `node`, in its graph, that could not run if `value` were `tensor`.
 * The facts are as before afterwards. */
size_t oc_count_conflicts_if(oc_node *node, oc_value *value, oc_tensor *tensor);

/* Inference reads and computes constants of up to this many elements. */
enum { OC_SMALL_CONSTANT = 1024 };

/* A value as a shape rule sees it. The call that it is put into releases it. */
oc_operand oc_operand_of(const oc_value *value);
/* After the shape rule has passed, gives each output its tensor or its elements where it can. */
void oc_infer_values(oc_call *call);

#endif
