/* What the expansions that are built in steps share. */
#ifndef OC_OPS_ONNXRUNTIME_STEPS_H
#define OC_OPS_ONNXRUNTIME_STEPS_H

#include "onnxclean/steps.h"
#include "ops/onnxruntime/expansion.h"

/* For shape rules. It answers with oc_call_unsupported if the node has an input or an output of one
 * of these names, or such an integer attribute other than 0. The list ends in NULL. */
bool oc_expect_without(oc_call *call, const char *const *names);

#endif
