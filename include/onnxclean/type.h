/* Types of values, and the symbolic sizes in their shapes. */
#ifndef ONNXCLEAN_TYPE_H
#define ONNXCLEAN_TYPE_H

#include "onnxclean/tensor.h"

OC_BEGIN_API

/* An integer that may depend on the inputs: a number, an expression over symbols, or unknown.
 * Pass it by value and leave its fields to the functions below. It lives as long as its model. */
typedef struct {
    int64_t number;
    const struct oc_expr *expr;
} oc_dim;

oc_dim oc_dim_of(int64_t number);
oc_dim oc_dim_unknown(void);
/* The dimension called `name`, for a declaration. It stands for any size from 0 up. */
oc_dim oc_dim_named(oc_model *model, const char *name);

/* Whether it is a number, which then goes to `number` unless that is NULL. */
bool oc_dim_is_number(oc_dim dim, int64_t *number);
bool oc_dim_is(oc_dim dim, int64_t number);
bool oc_dim_is_unknown(oc_dim dim);
/* The size if all that the model declares is true: sizes of one name are equal, unknown operators
 * give the sizes that they state, and no input is empty. Runtimes enforce none of that, so this is
 * for declarations and reports, and no ground for a rewrite. */
oc_dim oc_dim_as_declared(oc_dim dim);
/* How it is saved: a name or an expression in Python syntax. NULL for a number, and for a size
 * that depends on something without a name. */
const char *oc_dim_text(oc_dim dim);

/* The comparisons are true only where they hold for every input. */
bool oc_dim_equal(oc_dim a, oc_dim b);
bool oc_dim_differs(oc_dim a, oc_dim b);
bool oc_dim_less(oc_dim a, oc_dim b);
bool oc_dim_at_most(oc_dim a, oc_dim b);

/* An unknown operand, an overflow or a division by zero gives an unknown result. */
oc_dim oc_dim_add(oc_dim a, oc_dim b);
oc_dim oc_dim_sub(oc_dim a, oc_dim b);
oc_dim oc_dim_mul(oc_dim a, oc_dim b);
oc_dim oc_dim_floor_div(oc_dim a, oc_dim b);
oc_dim oc_dim_ceil_div(oc_dim a, oc_dim b);
/* Takes the sign of `b`. */
oc_dim oc_dim_mod(oc_dim a, oc_dim b);
oc_dim oc_dim_min(oc_dim a, oc_dim b);
oc_dim oc_dim_max(oc_dim a, oc_dim b);
oc_dim oc_dim_product(const oc_dim *dims, int64_t count);

typedef enum {
    OC_KIND_UNKNOWN,
    OC_KIND_TENSOR,
    OC_KIND_SEQUENCE,
    OC_KIND_MAP,
    OC_KIND_OPTIONAL,
    OC_KIND_SPARSE_TENSOR,
    OC_KIND_OPAQUE,
} oc_kind;

enum { OC_UNKNOWN_RANK = -1 };

/* Types are immutable and belong to their model. */
const oc_type *oc_tensor_type(oc_model *model, oc_dtype dtype, int64_t rank, const oc_dim *dims);

oc_kind oc_type_kind(const oc_type *type);
/* A tensor's element type or a map's key type. */
oc_dtype oc_type_dtype(const oc_type *type);
int64_t oc_type_rank(const oc_type *type);
const oc_dim *oc_type_dims(const oc_type *type);
/* What a sequence, an optional or a map holds; NULL for the other kinds. */
const oc_type *oc_type_element(const oc_type *type);

OC_END_API
#endif
