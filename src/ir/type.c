/* Making, comparing and describing types. */
#include "ir/type.h"

#include "base/integer.h"
#include "base/text.h"
#include "ir/graph.h"

const oc_type oc_unknown_type = {.kind = OC_KIND_UNKNOWN, .rank = OC_UNKNOWN_RANK};

oc_type *oc_type_new_tensor(oc_arena *arena, oc_dtype dtype, int64_t rank, const oc_dim *dims) {
    oc_type *type = oc_arena_alloc(arena, sizeof *type + (size_t)oc_max(rank, 0) * sizeof *dims);
    oc_dim *copy = (oc_dim *)(type + 1);
    for (int64_t i = 0; i < rank; i++)
        copy[i] = dims ? dims[i] : oc_dim_unknown();
    *type = (oc_type){OC_KIND_TENSOR, dtype, oc_max(rank, OC_UNKNOWN_RANK), copy};
    return type;
}

oc_type *oc_type_new_container(oc_arena *arena, oc_kind kind, oc_dtype key_dtype,
                               const oc_type *element) {
    oc_type *type = OC_NEW(arena, oc_type);
    *type = (oc_type){kind, key_dtype, OC_UNKNOWN_RANK, NULL, element ? element : &oc_unknown_type};
    return type;
}

const oc_type *oc_tensor_type(oc_model *model, oc_dtype dtype, int64_t rank, const oc_dim *dims) {
    return oc_type_new_tensor(&model->arena, dtype, rank, dims);
}

const oc_type *oc_type_of_tensor(oc_arena *arena, const oc_tensor *tensor) {
    oc_type *type = oc_type_new_tensor(arena, tensor->dtype, tensor->rank, NULL);
    for (int64_t i = 0; i < tensor->rank; i++)
        ((oc_dim *)type->dims)[i] = oc_dim_of(tensor->dims[i]);
    return type;
}

static const oc_type *shapeless(oc_arena *arena, const oc_datum *tensor) {
    return oc_type_new_tensor(arena, oc_datum_tensor(tensor)->dtype, OC_UNKNOWN_RANK, NULL);
}

const oc_type *oc_type_of_datum(oc_arena *arena, const oc_datum *datum) {
    oc_kind kind = oc_datum_kind(datum);
    if (kind == OC_KIND_TENSOR)
        return oc_type_of_tensor(arena, oc_datum_tensor(datum));
    const oc_datum *first = oc_datum_item(datum, 0);
    if (!first)
        return oc_type_new_container(arena, kind, OC_UNDEFINED, NULL);
    if (kind == OC_KIND_MAP)
        return oc_type_new_container(arena, kind, oc_datum_tensor(first)->dtype,
                                     shapeless(arena, oc_datum_item(datum, 1)));
    bool shapes_vary = kind == OC_KIND_SEQUENCE && oc_datum_tensor(first);
    return oc_type_new_container(arena, kind, OC_UNDEFINED,
                                 shapes_vary ? shapeless(arena, first)
                                             : oc_type_of_datum(arena, first));
}

const oc_type *oc_type_map(oc_arena *arena, const oc_type *type,
                           oc_dim (*map)(void *context, oc_dim dim), void *context) {
    oc_type *copy = oc_type_new_tensor(arena, type->dtype, type->rank, type->dims);
    copy->kind = type->kind;
    for (int64_t i = 0; map && i < type->rank; i++)
        ((oc_dim *)copy->dims)[i] = map(context, type->dims[i]);
    if (type->element)
        copy->element = oc_type_map(arena, type->element, map, context);
    return copy;
}

const oc_type *oc_type_rearranged(oc_arena *arena, const oc_type *type, int64_t rank,
                                  const int64_t *axes) {
    if (!type || type->kind != OC_KIND_TENSOR || type->rank == OC_UNKNOWN_RANK)
        return type;
    oc_type *moved = oc_type_new_tensor(arena, type->dtype, rank, NULL);
    for (int64_t i = 0; i < rank; i++)
        ((oc_dim *)moved->dims)[i] =
            axes[i] >= 0 && axes[i] < type->rank ? type->dims[axes[i]] : oc_dim_of(1);
    return moved;
}

const oc_type *oc_type_join(oc_arena *arena, const oc_type *a, const oc_type *b) {
    if (a->kind != b->kind)
        return &oc_unknown_type;
    oc_type *joined = oc_type_new_tensor(arena, a->dtype == b->dtype ? a->dtype : OC_UNDEFINED,
                                         a->rank == b->rank ? a->rank : OC_UNKNOWN_RANK, NULL);
    joined->kind = a->kind;
    for (int64_t i = 0; i < joined->rank; i++)
        if (oc_dim_equal(a->dims[i], b->dims[i]))
            ((oc_dim *)joined->dims)[i] = a->dims[i];
    if (a->element && b->element)
        joined->element = oc_type_join(arena, a->element, b->element);
    return joined;
}

bool oc_dim_is_placeholder(oc_dim dim) {
    static const char *const placeholders[] = {"?", "*", "-1", "None"};
    const char *name = NULL;
    if (!oc_dim_is_symbol(dim, &name) || !name)
        return oc_dim_is_unknown(dim);
    return oc_place_among(placeholders, OC_COUNT(placeholders), name) < OC_COUNT(placeholders);
}

bool oc_types_match(const oc_type *a, const oc_type *b, bool (*sizes_match)(oc_dim, oc_dim)) {
    if (a == b || !a || !b)
        return a == b;
    if (a->kind != b->kind || a->dtype != b->dtype || a->rank != b->rank)
        return false;
    for (int64_t i = 0; i < a->rank; i++)
        if (!sizes_match(a->dims[i], b->dims[i]))
            return false;
    return oc_types_match(a->element, b->element, sizes_match);
}

bool oc_type_identical(const oc_type *a, const oc_type *b) {
    return oc_types_match(a, b, oc_dim_identical);
}

bool oc_type_conflicts(const oc_type *a, const oc_type *b) {
    if (a->kind == OC_KIND_UNKNOWN || b->kind == OC_KIND_UNKNOWN)
        return false;
    if (a->kind != b->kind || (a->dtype && b->dtype && a->dtype != b->dtype))
        return true;
    if (a->element && b->element)
        return oc_type_conflicts(a->element, b->element);
    if (a->rank == OC_UNKNOWN_RANK || b->rank == OC_UNKNOWN_RANK)
        return false;
    if (a->rank != b->rank)
        return true;
    for (int64_t i = 0; i < a->rank; i++)
        if (oc_dim_differs(a->dims[i], b->dims[i]))
            return true;
    return false;
}

int64_t oc_type_element_count(const oc_type *type) {
    if (type->kind != OC_KIND_TENSOR || type->rank == OC_UNKNOWN_RANK)
        return -1;
    int64_t count = 1;
    for (int64_t i = 0; i < type->rank; i++) {
        int64_t size = 0;
        if (!oc_dim_is_number(type->dims[i], &size) || size < 0 ||
            !oc_checked_mul(count, size, &count))
            return -1;
    }
    return count;
}

const char *oc_shape_describe(oc_arena *arena, int64_t rank, const oc_dim *dims) {
    if (rank == OC_UNKNOWN_RANK)
        return "[...]";
    oc_text text = {arena};
    oc_text_add(&text, "[");
    for (int64_t i = 0; i < rank; i++)
        oc_text_format(&text, "%s%s", i ? "," : "", oc_dim_describe(arena, dims[i]));
    oc_text_add(&text, "]");
    return oc_text_string(&text);
}

/* As in the text syntax, a scalar has no brackets and an unknown rank has empty ones. */
static const char *describe_tensor(oc_arena *arena, const oc_type *type) {
    const char *shape = type->rank > 0    ? oc_shape_describe(arena, type->rank, type->dims)
                        : type->rank == 0 ? ""
                                          : "[]";
    return oc_arena_format(arena, "%s%s", oc_dtype_name(type->dtype), shape);
}

const char *oc_type_describe(oc_arena *arena, const oc_type *type) {
    const char *element = type->element ? oc_type_describe(arena, type->element) : "";
    switch (type->kind) {
    case OC_KIND_TENSOR: return describe_tensor(arena, type);
    case OC_KIND_SPARSE_TENSOR:
        return oc_arena_format(arena, "sparse_tensor(%s)", describe_tensor(arena, type));
    case OC_KIND_SEQUENCE: return oc_arena_format(arena, "seq(%s)", element);
    case OC_KIND_OPTIONAL: return oc_arena_format(arena, "optional(%s)", element);
    case OC_KIND_MAP:
        return oc_arena_format(arena, "map(%s,%s)", oc_dtype_name(type->dtype), element);
    case OC_KIND_OPAQUE: return "opaque";
    default: return "?";
    }
}

oc_kind oc_type_kind(const oc_type *type) {
    return type->kind;
}

oc_dtype oc_type_dtype(const oc_type *type) {
    return type->dtype;
}

int64_t oc_type_rank(const oc_type *type) {
    return type->rank;
}

const oc_dim *oc_type_dims(const oc_type *type) {
    return type->dims;
}

const oc_type *oc_type_element(const oc_type *type) {
    return type->element;
}
