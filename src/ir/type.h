/* The inside of a type. */
#ifndef OC_IR_TYPE_H
#define OC_IR_TYPE_H

#include "ir/dim.h"

struct oc_type {
    oc_kind kind;
    oc_dtype dtype;
    int64_t rank;
    const oc_dim *dims;
    const oc_type *element; /* never NULL for a sequence, an optional or a map */
};

extern const oc_type oc_unknown_type;

/* The tensor or map at the bottom of any sequences and optionals. */
static inline const oc_type *oc_innermost_type(const oc_type *type) {
    while (type->kind == OC_KIND_SEQUENCE || type->kind == OC_KIND_OPTIONAL)
        type = type->element;
    return type;
}

/* Copies `dims`, or makes each size unknown if that is NULL. */
oc_type *oc_type_new_tensor(oc_arena *arena, oc_dtype dtype, int64_t rank, const oc_dim *dims);
/* A sequence, an optional, or a map with keys of `key_dtype`. */
oc_type *oc_type_new_container(oc_arena *arena, oc_kind kind, oc_dtype key_dtype,
                               const oc_type *element);
const oc_type *oc_type_of_tensor(oc_arena *arena, const oc_tensor *tensor);
/* Of a sequence, this tells only the element type of its first item. */
const oc_type *oc_type_of_datum(oc_arena *arena, const oc_datum *datum);

/* A deep copy, with each size passed through `map` unless that is NULL. */
const oc_type *oc_type_map(oc_arena *arena, const oc_type *type,
                           oc_dim (*map)(void *context, oc_dim dim), void *context);
/* Axis i is the former axis `axes[i]`, or has size 1 where there is none. All but a tensor of known
 * rank stays as it is, and so does NULL. */
const oc_type *oc_type_rearranged(oc_arena *arena, const oc_type *type, int64_t rank,
                                  const int64_t *axes);
/* What holds for a value that has either type. */
const oc_type *oc_type_join(oc_arena *arena, const oc_type *a, const oc_type *b);

/* Unknown, or one of the names that exporters give to every size they do not know, equal or not. */
bool oc_dim_is_placeholder(oc_dim dim);

/* Either may be NULL. */
bool oc_types_match(const oc_type *a, const oc_type *b, bool (*sizes_match)(oc_dim, oc_dim));
bool oc_type_identical(const oc_type *a, const oc_type *b);
/* Whether no value can have both types. */
bool oc_type_conflicts(const oc_type *a, const oc_type *b);
/* The number of elements if it is a tensor whose sizes are all numbers, else -1. */
int64_t oc_type_element_count(const oc_type *type);

/* For messages, as in the text syntax: "float[batch,3,?]", "seq(int64[2])", "[2,3]". */
const char *oc_type_describe(oc_arena *arena, const oc_type *type);
const char *oc_shape_describe(oc_arena *arena, int64_t rank, const oc_dim *dims);

#endif
