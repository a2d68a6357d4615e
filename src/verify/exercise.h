/* Sees that an input exercises the first quantizer that it reaches. Values that all saturate it, or
 * all fall in one of its steps, hide everything before it and leave little to see after it. */
#ifndef OC_VERIFY_EXERCISE_H
#define OC_VERIFY_EXERCISE_H

#include "exec/executor.h"
#include "verify/session.h"

/* Is shown each step of the original, and sets the `fit` of the feeds whose quantizer that is. */
void oc_gauge_quantizer(oc_session *session, const oc_plan *plan, const oc_step *step);
/* Adds the trials that a quantized model needs to a plan that ran, and says what they left open. */
void oc_exercise_quantizers(oc_session *session, oc_plan plan);

#endif
