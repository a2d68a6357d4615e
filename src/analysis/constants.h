/* The contents of every value of the main graph that depends on no input, within the limits:
 * above all, weights as they leave their quantizers. */
#ifndef OC_ANALYSIS_CONSTANTS_H
#define OC_ANALYSIS_CONSTANTS_H

#include "onnxclean/graph.h"

typedef struct oc_constants oc_constants;

/* Makes constants of the inputs that have a stored value. */
void oc_freeze_defaults(oc_model *model);

/* After oc_model_infer. `affordable` is how many computed elements the caller can go through,
 * beside a share that grows with the weights. */
oc_constants *oc_constants_new(oc_model *model, double affordable);
void oc_constants_free(oc_constants *constants);
/* NULL if it varies, is no tensor, or could not be computed. `value` may be NULL. */
const oc_tensor *oc_constant_of(const oc_constants *constants, const oc_value *value);

#endif
