/* Draws the numbers that an input's annotated datatype allows. */
#ifndef OC_VERIFY_DATATYPES_H
#define OC_VERIFY_DATATYPES_H

#include "base/random.h"
#include "verify/session.h"

/* For hints whose datatype has bounds. The number is one that `dtype` holds exactly. */
double oc_draw_from_datatype(oc_random *random, const oc_hints *hints, oc_dtype dtype,
                             oc_style style);

#endif
