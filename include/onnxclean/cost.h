/* The operations and the memory of one inference. */
#ifndef ONNXCLEAN_COST_H
#define ONNXCLEAN_COST_H

#include "onnxclean/error.h"

OC_BEGIN_API

/* What `onnxclean cost --json` prints, for free(). Weights that are 0 are free unless counted. */
char *oc_model_cost(const oc_model *model, bool counts_zeros, oc_error *error);

OC_END_API
#endif
