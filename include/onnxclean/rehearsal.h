/* For a pass that lowers the precision: runs the model, as it stands, on the data that the pipeline
 * will verify it on. That is the user's if there is any, and else what verification makes up. */
#ifndef ONNXCLEAN_REHEARSAL_H
#define ONNXCLEAN_REHEARSAL_H

#include "onnxclean/rewrite.h"

OC_BEGIN_API

typedef struct oc_rehearsal oc_rehearsal;

/* Is shown each float32 tensor that a node reads or makes, at any depth. It returns whether to
 * round the tensor to the narrow type. An operand is rounded for that node alone. */
typedef bool oc_rounder(void *context, const oc_node *node, const oc_value *value,
                        const oc_tensor *tensor);

/* Runs the model on each sample, and keeps the outputs. The type is float16 or bfloat16, and
 * the tolerances are as for oc_model_record_precision. Data that does not fit the model ends the
 * pass. The caller frees it, and does not edit the model until then. */
oc_rehearsal *oc_rehearsal_new(oc_rewriter *rewriter, oc_dtype dtype, double rtol, double atol,
                               oc_rounder *rounder, void *context);
void oc_rehearsal_free(oc_rehearsal *rehearsal);
/* 0 if the model ran on none. */
size_t oc_rehearsal_sample_count(const oc_rehearsal *rehearsal);
/* Whether any input came from the user. */
bool oc_rehearsal_has_own_data(const oc_rehearsal *rehearsal);
/* Runs it again. NULL if the outputs stay within this share of the tolerance, and else what differs
 * first, in scratch memory. */
const char *oc_rehearse(oc_rehearsal *rehearsal, double share, oc_rounder *rounder, void *context);

OC_END_API
#endif
