/* What the passes share that break layers down into the nodes that hardware flows map. */
#ifndef OC_TRANSFORMS_LOWERING_H
#define OC_TRANSFORMS_LOWERING_H

#include "common/emit.h"
#include "common/quantized.h"
#include "onnxclean/annotation.h"

/* Declares the result types of the nodes from this id on. Without them qonnx runs nothing. */
void oc_declare_new_results(oc_model *model, size_t first_new);
/* Applies the rules, and declares what they made. */
void oc_lower(oc_rewriter *rewriter, const oc_rule *rules);

bool oc_is_channels_last(const oc_node *node);
/* Whether it is this operator, in either layout. */
bool oc_is_layer(const oc_node *node, const char *op_type);

/* Arithmetic with an operand that matches the last axes of `data`, at any opset. */
oc_value *oc_apply_broadcast(oc_rewriter *rewriter, const char *op_type, oc_value *data,
                             oc_value *operand);
/* Arithmetic with a vector along the channels of `data`, which has this rank and is laid out as
 * for `layer`. */
oc_value *oc_apply_per_channel(oc_rewriter *rewriter, const char *op_type, const oc_node *layer,
                               int64_t rank, oc_value *data, oc_value *vector);

/* Corrects the datatype annotation of a value into which zeros were put, and returns it. */
oc_value *oc_admit_zero(oc_value *value);

#endif
