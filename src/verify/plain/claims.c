#include "verify/plain/claims.h"

void oc_scope_bind(oc_scope *scope, const oc_type *type, const oc_datum *datum) {
    while (datum && !oc_datum_tensor(datum))
        datum = oc_datum_count(datum) ? oc_datum_item(datum, 0) : NULL;
    const oc_tensor *tensor = datum ? oc_datum_tensor(datum) : NULL;
    if (!tensor || !type)
        return;
    type = oc_innermost_type(type);
    for (int64_t axis = 0; type->rank == tensor->rank && axis < type->rank; axis++) {
        const char *name = oc_dim_text(type->dims[axis]);
        if (name && !oc_dim_is_placeholder(type->dims[axis]) && !oc_map_get(&scope->sizes, name))
            oc_map_put(scope->arena, &scope->sizes, name, &tensor->dims[axis]);
    }
}

static oc_dim size_of_name(void *scope, const char *name) {
    const int64_t *size = oc_map_get(&((oc_scope *)scope)->sizes, name);
    return size ? oc_dim_of(*size) : oc_dim_unknown();
}

/* The text is what is saved, so it is the text that is checked. */
static oc_dim evaluate(void *scope, oc_dim dim) {
    const char *text = oc_dim_text(dim);
    if (!text || oc_dim_is_placeholder(dim))
        return oc_dim_is_number(dim, NULL) ? dim : oc_dim_unknown();
    oc_dim size = size_of_name(scope, text);
    return oc_dim_is_unknown(size) ? oc_dim_parse(text, size_of_name, scope) : size;
}

const oc_type *oc_scope_evaluate(oc_scope *scope, const oc_type *type) {
    return type ? oc_type_map(scope->arena, type, evaluate, scope) : NULL;
}

static bool shape_holds(const oc_type *claimed, const oc_type *inherited, const oc_tensor *tensor) {
    bool same_rank = inherited->kind == OC_KIND_TENSOR && inherited->rank == claimed->rank;
    if (claimed->rank != tensor->rank)
        return claimed->rank < 0 || same_rank;
    for (int64_t axis = 0; axis < claimed->rank; axis++) {
        oc_dim size = claimed->dims[axis];
        if (oc_dim_differs(size, oc_dim_of(tensor->dims[axis])) &&
            !(same_rank && oc_dim_equal(size, inherited->dims[axis])))
            return false;
    }
    return true;
}

bool oc_claims_hold(const oc_type *claimed, const oc_type *inherited, const oc_datum *datum) {
    oc_kind kind = oc_datum_kind(datum);
    if (!inherited)
        inherited = &oc_unknown_type;
    if (claimed->kind != kind)
        return claimed->kind == OC_KIND_UNKNOWN || claimed->kind == inherited->kind;
    if (kind == OC_KIND_SEQUENCE || kind == OC_KIND_OPTIONAL) {
        for (size_t i = 0; i < oc_datum_count(datum); i++)
            if (!oc_claims_hold(claimed->element, inherited->element, oc_datum_item(datum, i)))
                return false;
        return true;
    }
    const oc_tensor *tensor =
        oc_datum_tensor(kind == OC_KIND_MAP ? oc_datum_item(datum, 0) : datum);
    return (!claimed->dtype || claimed->dtype == tensor->dtype ||
            claimed->dtype == inherited->dtype) &&
           (kind == OC_KIND_MAP || shape_holds(claimed, inherited, tensor));
}
