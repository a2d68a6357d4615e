/* Writes formulas as nodes, in the form that the opset at hand asks for. Axes count from 0 up. */
#ifndef OC_TRANSFORMS_COMPOSE_H
#define OC_TRANSFORMS_COMPOSE_H

#include "common/emit.h"

oc_value *oc_scalar(oc_rewriter *rewriter, const char *role, oc_dtype dtype, double number);
/* A scalar with the element type of `like`. */
oc_value *oc_number_like(oc_rewriter *rewriter, const oc_value *like, double number);
/* op(value, number), and number - value. Both need opset 7. */
oc_value *oc_apply_number(oc_rewriter *rewriter, const char *op_type, oc_value *value,
                          double number);
oc_value *oc_subtracted_from(oc_rewriter *rewriter, double number, oc_value *value);
/* A Clip of floats. */
oc_value *oc_clipped(oc_rewriter *rewriter, oc_value *value, double low, double high);
/* The numbers from `first` to before `end`. */
oc_ints oc_int_range(oc_rewriter *rewriter, int64_t first, int64_t end);

/* These add no node where it would change nothing. */
oc_value *oc_over_axes(oc_rewriter *rewriter, const char *op_type, oc_value *value,
                       const oc_ints *axes); /* Squeeze, Unsqueeze, or a Reduce with keepdims */
oc_value *oc_unsqueezed_to(oc_rewriter *rewriter, oc_value *value, int64_t rank);
oc_value *oc_cast_to(oc_rewriter *rewriter, oc_value *value, oc_dtype dtype);
oc_value *oc_sliced(oc_rewriter *rewriter, oc_value *value, int64_t axis, int64_t start,
                    int64_t end);
oc_value *oc_concatenated(oc_rewriter *rewriter, int64_t axis, size_t count,
                          oc_value *const *parts);

#endif
