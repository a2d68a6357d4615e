/* Pieces that the shape rules of several families share. */
#ifndef OC_OPS_MATH_RULES_H
#define OC_OPS_MATH_RULES_H

#include "ops/call.h"

/* An attribute that holds an element type, with `fallback` where it is absent or 0. */
bool oc_call_dtype(oc_call *call, const char *name, oc_dtype fallback, oc_dtype *dtype);
/* Sets the element type of output 0, if the newest version allows it, as is done for inputs. */
bool oc_set_checked_dtype(oc_call *call, oc_dtype dtype);
/* oc_infer_same_shape, for a rule that is called on any rank. */
bool oc_infer_shape_if_ranked(oc_call *call);
/* Output 0 is input 0 without the marked axes, or with size 1 there if `keepdims` is set. */
void oc_set_reduced_shape(oc_call *call, const bool *is_reduced);
/* The one element of an integer input. It is unknown if the input is omitted. */
oc_dim oc_scalar_dim(oc_call *call, size_t index);
/* Fails if the value is known to be lower. */
bool oc_expect_at_least(oc_call *call, const char *what, oc_dim value, int64_t lowest);

#endif
