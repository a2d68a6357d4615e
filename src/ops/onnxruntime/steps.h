/* Builds an expansion from short formulas. Once one has declined, the rest do nothing. */
#ifndef OC_OPS_ONNXRUNTIME_STEPS_H
#define OC_OPS_ONNXRUNTIME_STEPS_H

#include "ops/onnxruntime/expansion.h"

typedef struct {
    oc_rewriter *rewriter;
    const oc_node *node; /* whose attributes the formulas read */
    bool has_declined;
} oc_steps;

/* The inputs of a step, as two arguments. The first is not omitted. */
#define OC_OF(...) OC_COUNT(((oc_value *[]){__VA_ARGS__})), ((oc_value *[]){__VA_ARGS__})

/* `format` gives the text of a body with one result. */
oc_value *oc_step(oc_steps *steps, size_t count, oc_value *const *inputs, const char *format, ...)
    OC_PRINTF(4, 5);
/* A size that the expansion has to write as a number. It declines if that is open, and gives 1. */
int64_t oc_step_size(oc_steps *steps, const char *what, oc_dim size);
/* As `wide` in a formula, and its inverse. Both pass NULL on. */
oc_value *oc_step_wide(oc_steps *steps, oc_value *value);
oc_value *oc_step_like(oc_steps *steps, oc_value *value, oc_value *like);
/* The size of an axis, as an int64 scalar. */
oc_value *oc_step_length(oc_steps *steps, oc_value *value, int axis);

/* For shape rules. It answers with oc_call_unsupported if the node has an input or an output of one
 * of these names, or such an integer attribute other than 0. The list ends in NULL. */
bool oc_expect_without(oc_call *call, const char *const *names);

#endif
