/* Rearranges weights without hiding their quantizer, which hardware flows look for right in front
 * of the layer.
 *
 *     Transpose(Quant(w, scale, ...))   ->   Quant(w', scale', ...) */
#ifndef OC_TRANSFORMS_QUANTIZED_H
#define OC_TRANSFORMS_QUANTIZED_H

#include "common/match.h"

/* Quant, IntQuant, BipolarQuant, FloatQuant or Trunc: elementwise nodes whose first input is the
 * data, and whose others broadcast against it. `node` may be NULL. */
bool oc_is_quantizer(const oc_node *node);
/* The elements of an initializer or of a Constant node, else NULL. oc_value_constant also answers
 * for the result of a small quantizer, which is not to be folded. */
const oc_tensor *oc_stored(const oc_value *value);
/* The editable quantizer that makes `value` from stored data and constant parameters, else NULL. */
oc_node *oc_weight_quantizer(const oc_value *value);
/* Either of those, so that it can be rearranged with no node for that. */
bool oc_is_weight(const oc_value *value);

/* A stored value gives a new initializer, that of a weight quantizer a new quantizer of new
 * initializers, and any other a plain node. The datatype annotation follows, and the old value
 * stays for its other readers. `perm` is valid for the value's rank. `dims` are sizes whose product
 * is the value's count, so neither 0 nor -1 has a special meaning. */
oc_value *oc_transposed(oc_rewriter *rewriter, oc_value *value, int64_t rank, const int64_t *perm);
oc_value *oc_reshaped(oc_rewriter *rewriter, oc_value *value, int64_t rank, const int64_t *dims);

#endif
