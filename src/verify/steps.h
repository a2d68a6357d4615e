/* Pairs step functions by their data alone: across layouts, slices of a batch, operators, and
 * scales that were pulled out. The result's input is then moved, within the tolerance, to where it
 * is rounded as the original's was. Its own bounds, scale and way of rounding still apply. */
#ifndef OC_VERIFY_STEPS_H
#define OC_VERIFY_STEPS_H

#include "verify/align.h"

/* Start with the first three fields. */
typedef struct {
    const oc_session *session;
    oc_scope *scope; /* the original's */
    oc_slicing slicing;
    oc_map by_count;
    OC_VECTOR(struct oc_past_step *) past;
    OC_VECTOR(struct oc_stray) strays;
    oc_altered altered; /* the first such quantizer */
} oc_steps_taken;

/* The first input of each step is a float tensor. */
struct oc_past_step *oc_note_step(oc_steps_taken *steps, const oc_step *step);
/* For two that were paired in another way. */
void oc_pair_steps(oc_steps_taken *steps, struct oc_past_step *past, const oc_step *step);
void oc_follow_step(oc_steps_taken *steps, oc_step *step);
/* A quantizer of the result whose input is like none of the original's, while one of the same size
 * there is left over; else NULL. It is a sign of a fault that may not have reached an output. */
const oc_node *oc_stray_quantizer(oc_steps_taken *steps);
void oc_release_steps(oc_steps_taken *steps);

#endif
