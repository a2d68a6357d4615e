/* Lists of numbers or strings, read alike whether they are attributes or tensors. */
#ifndef OC_OPS_ML_COLUMN_H
#define OC_OPS_ML_COLUMN_H

#include "ops/family.h"

typedef struct {
    const char *name; /* for messages */
    oc_dtype dtype;   /* OC_UNDEFINED if it is absent */
    int64_t count;
    const void *items;
} oc_column;

enum { OC_NOT_FOUND = -1 };

/* These operators have an attribute for each type, such as keys_int64s, keys_strings and
 * keys_tensor. This gives the first that has items, of `stem` with any such ending or none. */
oc_column oc_column_of_attr(const oc_call *call, const char *stem);
oc_column oc_column_of_tensor(const char *name, const oc_tensor *tensor);

bool oc_expect_items(oc_call *call, oc_column column);
bool oc_expect_count(oc_call *call, oc_column column, int64_t count);
/* The items as `dtype`: its own, or a scratch copy. Strings and numbers do not convert. */
const void *oc_column_as(oc_call *call, oc_column column, oc_dtype dtype);
/* An attribute that must have `count` items. */
const int64_t *oc_required_ints(oc_call *call, const char *stem, int64_t count);
const double *oc_required_reals(oc_call *call, const char *stem, int64_t count);

/* For each query the position of the last key that equals it, or OC_NOT_FOUND. NaN equals NaN. */
int64_t *oc_column_find(oc_call *call, oc_column keys, oc_column queries);
/* Copies an item to a tensor of the same type. */
void oc_column_put(oc_tensor *tensor, int64_t index, oc_column column, int64_t position);

#endif
