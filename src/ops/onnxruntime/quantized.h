/* What onnxruntime's quantized operators share. */
#ifndef OC_OPS_ONNXRUNTIME_QUANTIZED_H
#define OC_OPS_ONNXRUNTIME_QUANTIZED_H

#include "ops/onnxruntime/expansion.h"

/* The first opsets whose quantizers exist, take a scale for each channel, and take
 * blocks and integers of 4 and 16 bits. */
enum { OC_QUANTIZER_OPSET = 10, OC_CHANNEL_OPSET = 13, OC_BLOCK_OPSET = 21 };

/* For shape rules. */

/* The rule of a standard operator, on these inputs. It heeds `channels_last`. */
bool oc_infer_as(oc_call *call, const char *op_type, size_t count, const size_t *inputs);
/* Fails unless each input from `first` to `last` is omitted or may have one element. */
bool oc_expect_scalars(oc_call *call, size_t first, size_t last);
/* Fails unless the input is omitted, or may be one number or a vector of this length. */
bool oc_expect_per_column(oc_call *call, size_t index, oc_dim columns);

/* onnxruntime orders the steps of a quantized operator by what the processor has. A result that
 * lies between two levels may then go to either. That stops folding, but not verification. */
const char *oc_open_level(const oc_call *call);

/* For bodies. */

int64_t oc_standard_opset(const oc_node *node);
/* A value of one element without its axes. Any other, and NULL, is returned as it is. */
oc_value *oc_plain_parameter(oc_rewriter *rewriter, oc_value *value);
/* The same for an input. */
oc_value *oc_parameter_at(oc_rewriter *rewriter, const oc_node *node, size_t index);
/* A QuantizeLinear or a DequantizeLinear. `zero` may be NULL, and `axis` is that of a vector. */
oc_node *oc_emit_linear(oc_rewriter *rewriter, const char *op_type, oc_value *value,
                        oc_value *scale, oc_value *zero, int64_t axis);
/* By the scale and the zero point that the node has at these two places. */
oc_value *oc_dequantized_by(oc_rewriter *rewriter, const oc_node *node, oc_value *codes,
                            size_t scale, size_t zero);
/* For what a DequantizeLinear cannot say. The parameters broadcast, and `zeros` may be NULL. */
oc_value *oc_dequantized_by_arithmetic(oc_rewriter *rewriter, oc_value *codes, oc_value *scales,
                                       oc_value *zeros);
/* With the zero point that the node has at this place, or else to the type of its input 0. */
oc_value *oc_requantized(oc_rewriter *rewriter, const oc_node *node, oc_value *value,
                         oc_value *scale, size_t zero);
/* To and from the standard order of axes, if the node has `channels_last`. */
oc_value *oc_with_channels_first(oc_rewriter *rewriter, const oc_node *node, oc_value *image);
oc_value *oc_with_channels_back(oc_rewriter *rewriter, const oc_node *node, oc_value *image);
/* The whole expansion of an operator that differs in no more from the one that its `data` names. */
bool oc_build_with_channels_first(oc_rewriter *rewriter, const oc_node *node, oc_value **results);
/* Copies those attributes of `model` that the node takes too. */
void oc_copy_shared_attrs(oc_node *node, const oc_node *model);

#endif
