/* What flows along an edge while a model runs: a tensor, a sequence, an optional or a map.
 * Like tensors, data are immutable and reference-counted. */
#ifndef ONNXCLEAN_DATUM_H
#define ONNXCLEAN_DATUM_H

#include "onnxclean/type.h"

OC_BEGIN_API

/* Each retains what it is given. */
oc_datum *oc_datum_new_tensor(const oc_tensor *tensor);
oc_datum *oc_datum_new_sequence(size_t count, oc_datum *const *items);
/* `item` is NULL for an optional that holds nothing. */
oc_datum *oc_datum_new_optional(oc_datum *item);
/* `keys` and `values` are tensors of rank 1 and equal length. */
oc_datum *oc_datum_new_map(const oc_tensor *keys, const oc_tensor *values);
oc_datum *oc_datum_retain(const oc_datum *datum);
void oc_datum_release(oc_datum *datum);

oc_kind oc_datum_kind(const oc_datum *datum);
/* NULL unless it is a tensor. */
const oc_tensor *oc_datum_tensor(const oc_datum *datum);
/* The items of a sequence, the 0 or 1 of an optional, or a map's keys and then its values. */
size_t oc_datum_count(const oc_datum *datum);
oc_datum *oc_datum_item(const oc_datum *datum, size_t index);

OC_END_API
#endif
