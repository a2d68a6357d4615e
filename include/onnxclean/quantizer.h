/* qonnx's quantizers, the weights behind them, and the integers that they round to. */
#ifndef ONNXCLEAN_QUANTIZER_H
#define ONNXCLEAN_QUANTIZER_H

#include "onnxclean/match.h"

OC_BEGIN_API

/* Quant, IntQuant, BipolarQuant, FloatQuant or Trunc: elementwise nodes whose first input is the
 * data, and whose others broadcast against it. `node` may be NULL. */
bool oc_is_qonnx_quantizer(const oc_node *node);
/* The elements of an initializer or of a Constant node, else NULL. oc_value_constant also answers
 * for the result of a small quantizer, which is not to be folded. */
const oc_tensor *oc_stored(const oc_value *value);
/* The editable quantizer that makes `value` from stored data and constant parameters, else NULL. */
oc_node *oc_weight_quantizer(const oc_value *value);
/* Either of those, so that it can be rearranged with no node for that. */
bool oc_is_weight(const oc_value *value);

enum { OC_QUANT_DATA, OC_QUANT_SCALE, OC_QUANT_ZERO, OC_QUANT_BITS };

typedef struct {
    int bits;
    bool is_signed, is_narrow;
} oc_code_format;

typedef struct {
    double lowest, highest;
} oc_code_range;

/* An editable Quant or IntQuant. */
bool oc_is_int_quant(const oc_node *node);
/* Whether it is a float32 constant, not empty, whose elements are all positive and finite. */
bool oc_is_plain_scale(const oc_value *value);
/* Whether it comes from a Quant whose scale is one power of two, along first inputs, through nodes
 * that keep numbers on a grid: data movement, maxima, joins, and layers with quantized weights. */
bool oc_is_fixed_point(const oc_value *value);
/* For a BatchNormalization in either layout, and a Mul or a Div by a constant: the data, and the
 * factor of its first channel. NULL for any other node, or none. */
oc_value *oc_read_first_factor(const oc_node *node, double *factor);

/* That of a Quant or an IntQuant. False unless its width is one whole number from 1 to 32. */
bool oc_read_code_format(const oc_node *quant, oc_code_format *format);
/* Not for one signed bit, which Quant takes to mean -1 and +1. */
oc_code_range oc_code_range_of(oc_code_format grid);
oc_code_range oc_dtype_range(oc_dtype integer_type);
/* False unless a grid has just these bounds. */
bool oc_find_code_format(oc_code_range range, oc_code_format *grid);

OC_END_API
#endif
