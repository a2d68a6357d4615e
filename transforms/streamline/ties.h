/* Whether a quantizer further on would notice that a scale is applied after a node and not before.
 * It does only for a value right at one of its steps, and integers have few enough values to try.
 */
#ifndef OC_TRANSFORMS_TIES_H
#define OC_TRANSFORMS_TIES_H

#include "scaled.h"

/* `value` and `other` are both made, element by element, of these two tensors of integers. Whether
 * each quantizer behind `value` would give the same for `other`, for every pair of integers. */
bool oc_steps_agree(oc_rewriter *rewriter, oc_value *const *integers, const oc_scaled *form,
                    const oc_value *value, const oc_value *other);

/* `other` is made of `form->integers`, which lie between these bounds, and is to replace `value`.
 * Whether more of them than chance explains bring it within rounding of a quantizer's step. */
bool oc_lands_on_steps(oc_rewriter *rewriter, const oc_scaled *form, double lowest, double highest,
                       const oc_value *value, const oc_value *other);
/* Whether a quantizer behind this result of a layer has a step right where the sum is 0. */
bool oc_has_step_at_zero(oc_rewriter *rewriter, const oc_scaled *form, const oc_value *value);

#endif
