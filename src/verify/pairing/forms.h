/* Carries data between the form in which the original has it and the form in which the result does.
 * Each function that gives data returns a new reference, or NULL with `error` set. */
#ifndef OC_VERIFY_FORMS_H
#define OC_VERIFY_FORMS_H

#include "verify/session.h"

/* Rounds a float tensor to another float type. Anything else stays as it is. */
oc_datum *oc_converted(const oc_datum *datum, oc_dtype dtype, oc_error *error);
/* Data that the form's axes do not fit stays as it is, and so shows as a difference. */
oc_datum *oc_rearranged(const oc_datum *datum, const oc_boundary_form *form, oc_error *error);
bool oc_same_form(const oc_boundary_form *a, const oc_boundary_form *b);
/* What undoes a form, for a value that had this type. */
oc_boundary_form oc_inverse_form(oc_arena *arena, const oc_boundary_form *form, const oc_type *was);
/* `count` rows of a tensor from row `first` on, starting over at the end. */
oc_datum *oc_rows_of(const oc_datum *datum, int64_t first, int64_t count, oc_error *error);
/* What the slices of a batch come to together, given what each of them gave. `got` is what the
 * whole batch gave, whose size tells if the value follows the batch at all. */
oc_datum *oc_joined(oc_datum *const *parts, oc_slicing slicing, const oc_datum *got,
                    oc_error *error);

#endif
