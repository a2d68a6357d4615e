/* Infers the contents of small tensors, which shapes are computed from. */
#ifndef OC_INFER_VALUES_H
#define OC_INFER_VALUES_H

#include "ops/call.h"

/* Inference reads and computes constants of up to this many elements. */
enum { OC_SMALL_CONSTANT = 1024 };

/* After the shape rule has passed, gives each output its tensor or its elements where it can. */
void oc_infer_values(oc_call *call);

#endif
