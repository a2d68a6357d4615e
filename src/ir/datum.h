/* What the library needs of a datum beyond the public API. */
#ifndef OC_IR_DATUM_H
#define OC_IR_DATUM_H

#include "base/account.h"
#include "onnxclean/datum.h"

/* Gives up the reference to `tensor`. NULL if that is NULL. */
oc_datum *oc_datum_adopting(oc_tensor *tensor);
/* The charge for its list of items, or NULL if it is shared and so cannot be changed. */
oc_charge *oc_datum_charge(oc_datum *datum);
/* Of the tensors in it, at any depth; 0 for NULL. */
double oc_datum_bytes(const oc_datum *datum);
/* Whether it is a tensor whose elements can be reached only through this one reference. */
bool oc_datum_is_sole_owner(const oc_datum *datum);

#endif
