/* Reading, checking and searching columns. */
#include "ops/ml/column.h"

oc_column oc_column_of_tensor(const char *name, const oc_tensor *tensor) {
    const void *items = oc_tensor_data(tensor);
    return (oc_column){name, tensor->dtype, items ? tensor->count : 0, items};
}

static oc_column column_of(const char *name, const oc_attr *attr) {
    int64_t count = (int64_t)oc_attr_count(attr);
    if (oc_attr_ints(attr))
        return (oc_column){name, OC_INT64, count, oc_attr_ints(attr)};
    if (oc_attr_floats(attr))
        return (oc_column){name, OC_FLOAT, count, oc_attr_floats(attr)};
    if (oc_attr_strings(attr))
        return (oc_column){name, OC_STRING, count, oc_attr_strings(attr)};
    if (count > 0 && oc_attr_tensor(attr, 0))
        return oc_column_of_tensor(name, oc_attr_tensor(attr, 0));
    return (oc_column){name};
}

oc_column oc_column_of_attr(const oc_call *call, const char *stem) {
    static const char *const endings[] = {"",         "_ints",   "_int64s",   "_floats",
                                          "_strings", "_tensor", "_as_tensor"};
    for (size_t i = 0; i < OC_COUNT(endings); i++) {
        const char *name = oc_arena_format(call->arena, "%s%s", stem, endings[i]);
        oc_column column = column_of(name, oc_call_attr(call, name));
        if (column.count > 0)
            return column;
    }
    return (oc_column){stem};
}

bool oc_expect_items(oc_call *call, oc_column column) {
    return column.count > 0 || oc_call_fail(call, "no %s are given", column.name);
}

bool oc_expect_count(oc_call *call, oc_column column, int64_t count) {
    return column.count == count ||
           oc_call_fail(call, "%s has %" PRId64 " item%s but needs %" PRId64, column.name,
                        column.count, oc_plural((size_t)column.count), count);
}

const void *oc_column_as(oc_call *call, oc_column column, oc_dtype dtype) {
    if (column.count == 0)
        return oc_arena_alloc(call->arena, 0);
    if (column.dtype == dtype)
        return column.items;
    if (!oc_dtype_is_numeric(column.dtype) || !oc_dtype_is_numeric(dtype)) {
        oc_call_fail(call, "%s is of type %s where %s is needed", column.name,
                     oc_dtype_name(column.dtype), oc_dtype_name(dtype));
        return NULL;
    }
    void *items = oc_call_scratch(call, column.count, oc_dtype_size(dtype));
    if (items)
        oc_convert(dtype, items, column.dtype, column.items, column.count);
    return items;
}

static const void *required(oc_call *call, const char *stem, int64_t count, oc_dtype dtype) {
    oc_column column = oc_column_of_attr(call, stem);
    return oc_expect_count(call, column, count) ? oc_column_as(call, column, dtype) : NULL;
}

const int64_t *oc_required_ints(oc_call *call, const char *stem, int64_t count) {
    return required(call, stem, count, OC_INT64);
}

const double *oc_required_reals(oc_call *call, const char *stem, int64_t count) {
    return required(call, stem, count, OC_DOUBLE);
}

/* Bytes that are the same for equal items. Those of a real are kept in `canonical`. */
static oc_string key_at(oc_dtype dtype, const void *items, int64_t index, double *canonical) {
    if (dtype == OC_STRING) {
        oc_string string = ((const oc_string *)items)[index];
        return (oc_string){oc_or_empty(string.bytes), string.size};
    }
    if (dtype == OC_INT64)
        return (oc_string){(const char *)((const int64_t *)items + index), sizeof(int64_t)};
    double real = ((const double *)items)[index];
    *canonical = isnan(real) ? NAN : real + 0.0; /* the sum is never a negative zero */
    return (oc_string){(const char *)canonical, sizeof *canonical};
}

int64_t *oc_column_find(oc_call *call, oc_column keys, oc_column queries) {
    oc_dtype given = keys.count ? keys.dtype : queries.dtype;
    oc_dtype dtype = oc_dtype_is_float(given) ? OC_DOUBLE : OC_INT64;
    if (given == OC_STRING)
        dtype = OC_STRING;
    const char *known = oc_column_as(call, keys, dtype);
    const void *wanted = known ? oc_column_as(call, queries, dtype) : NULL;
    int64_t *positions = wanted ? oc_call_scratch(call, queries.count, sizeof *positions) : NULL;
    if (!positions)
        return NULL;

    oc_map map = {0};
    double canonical = 0;
    int64_t size = (int64_t)oc_dtype_size(dtype);
    for (int64_t i = 0; i < keys.count; i++) {
        oc_string key = key_at(dtype, known, i, &canonical);
        *oc_map_slot(call->arena, &map, key.bytes, key.size) = (void *)(known + i * size);
    }
    for (int64_t i = 0; i < queries.count; i++) {
        oc_string key = key_at(dtype, wanted, i, &canonical);
        const char *found = oc_map_find(&map, key.bytes, key.size);
        positions[i] = found ? (found - known) / size : OC_NOT_FOUND;
    }
    return positions;
}

void oc_column_put(oc_tensor *tensor, int64_t index, oc_column column, int64_t position) {
    size_t size = oc_dtype_size(column.dtype);
    memcpy((char *)tensor->data + (size_t)index * size,
           (const char *)column.items + (size_t)position * size, size);
}
