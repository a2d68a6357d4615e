/* What the operators that repeat a subgraph have in common. */
#ifndef OC_OPS_CONTROL_BODY_H
#define OC_OPS_CONTROL_BODY_H

#include "ops/movement/movement.h"

/* The subgraph in an attribute, checked to have these numbers of inputs and outputs. */
oc_graph *oc_body(oc_call *call, const char *name, size_t input_count, size_t output_count);

/* Infers a body whose `carried` inputs, from `first_input` on, are fed by its outputs from
 * `first_output` on. Their entries in `inputs` become types that hold in every iteration. */
oc_facts *oc_infer_iterations(oc_call *call, oc_graph *body, const oc_type **inputs,
                              size_t first_input, size_t first_output, size_t carried);
/* The type of each part of a scan output that collects `source`, which has been inferred. */
const oc_type *oc_type_collected(oc_call *call, const oc_value *source, oc_dim iterations);

/* Data that are released together. */
typedef OC_VECTOR(oc_datum *) oc_data;
void oc_data_release(oc_data *data);

/* Fails unless the loop budget has that many left. */
bool oc_expect_iterations(oc_call *call, int64_t count);
/* Runs the body once, and puts its first `carried` outputs in place of the inputs from
 * `first_input` on. Each further output is appended to its list in `collected`. */
bool oc_iterate(oc_call *call, const oc_graph *body, oc_datum **inputs, size_t first_input,
                size_t carried, oc_data *collected);
/* Returns a new reference. With no parts, the shape is the one that `source` declares. */
oc_datum *oc_stack(oc_call *call, const oc_data *parts, int64_t axis, bool reversed,
                   const oc_value *source);

#endif
