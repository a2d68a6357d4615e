/* Unique: sorts the slices along an axis, and groups those that are equal. NaNs count as equal. */
#include "ops/movement/movement.h"

#include <stdlib.h>

enum { VALUES, FIRST_INDICES, INVERSE_INDICES, COUNTS };

static bool infer_unique(oc_call *call) {
    int64_t rank = oc_input_rank(call, 0);
    int64_t axis = 0;
    for (size_t i = FIRST_INDICES; i <= COUNTS; i++)
        oc_set_output_shape(call, i, 1, NULL);
    oc_dim *inverse = oc_set_output_shape(call, INVERSE_INDICES, 1, NULL);
    if (!oc_call_attr(call, "axis")) {
        oc_set_output_shape(call, VALUES, 1, NULL);
        *inverse = oc_dim_product(oc_input_dims(call, 0), rank);
        return true;
    }
    if (!oc_axis_attr(call, 0, &axis))
        return false;
    oc_start_from_input(call, VALUES)[axis] = oc_dim_unknown();
    *inverse = oc_input_dims(call, 0)[axis];
    return true;
}

/* The elements in a type that is easy to compare. A complex number is two doubles. */
typedef struct {
    oc_dtype dtype;
    const void *items;
    oc_around around;
} sort_keys;

typedef struct {
    const sort_keys *keys;
    int64_t index;
} slice;

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_keys(const sort_keys *keys, int64_t i, int64_t j) {
    const double *reals = keys->items;
    const int64_t *integers = keys->items;
    const oc_string *strings = keys->items;
    switch (keys->dtype) {
    case OC_INT64: return ORDER(integers[i], integers[j]);
    case OC_UINT64: return ORDER((uint64_t)integers[i], (uint64_t)integers[j]);
    case OC_DOUBLE: return ORDER(reals[i], reals[j]) + !!isnan(reals[i]) - !!isnan(reals[j]);
    default: break;
    }
    size_t shared = strings[i].size < strings[j].size ? strings[i].size : strings[j].size;
    int order = shared ? memcmp(strings[i].bytes, strings[j].bytes, shared) : 0;
    return order ? order : ORDER(strings[i].size, strings[j].size);
}

static int compare_contents(const slice *a, const slice *b) {
    oc_around around = a->keys->around;
    for (int64_t row = 0; around.inner > 0 && row < around.outer; row++) {
        for (int64_t i = 0; i < around.inner; i++) {
            int order = compare_keys(a->keys, (row * around.length + a->index) * around.inner + i,
                                     (row * around.length + b->index) * around.inner + i);
            if (order)
                return order;
        }
    }
    return 0;
}

static int compare_slices(const void *a, const void *b) {
    int order = compare_contents(a, b);
    return order ? order : ORDER(((const slice *)a)->index, ((const slice *)b)->index);
}

static sort_keys read_keys(oc_call *call, const oc_tensor *x, int64_t axis) {
    sort_keys keys = {x->dtype, x->data, oc_around_axis(x, axis)};
    if (x->dtype == OC_COMPLEX64 || x->dtype == OC_COMPLEX128) {
        double *parts = oc_call_scratch(call, 2 * x->count, sizeof *parts);
        if (parts)
            oc_convert(OC_DOUBLE, parts, x->dtype == OC_COMPLEX64 ? OC_FLOAT : OC_DOUBLE, x->data,
                       2 * x->count);
        keys.around.inner *= 2;
        return (sort_keys){OC_DOUBLE, parts, keys.around};
    }
    if (x->dtype == OC_STRING)
        return keys;
    if (x->dtype != OC_UINT64)
        keys.dtype = oc_dtype_is_float(x->dtype) ? OC_DOUBLE : OC_INT64;
    keys.items = oc_input_as(call, 0, keys.dtype);
    return keys;
}

/* For each slice, the first that equals it. Those are listed in `firsts`, in the output's order. */
static int64_t *find_firsts(oc_call *call, const sort_keys *keys, int64_t *firsts, int64_t *count) {
    int64_t length = keys->around.length;
    slice *slices = oc_call_scratch(call, length, sizeof *slices);
    int64_t *first_of = slices ? oc_call_scratch(call, length, sizeof *first_of) : NULL;
    if (!first_of)
        return NULL;
    for (int64_t i = 0; i < length; i++)
        slices[i] = (slice){keys, i};
    qsort(slices, (size_t)length, sizeof *slices, compare_slices);
    for (int64_t i = 0; i < length; i++) {
        if (i == 0 || compare_contents(&slices[i - 1], &slices[i]) != 0)
            firsts[(*count)++] = slices[i].index;
        first_of[slices[i].index] = firsts[*count - 1];
    }
    if (!oc_call_int(call, "sorted", 1))
        for (int64_t i = 0, next = 0; i < length; i++)
            if (first_of[i] == i)
                firsts[next++] = i;
    return first_of;
}

static int64_t *output_integers(oc_call *call, size_t index, int64_t count) {
    oc_tensor *y = oc_output_shaped(call, index, 1, &count);
    return y ? y->data : NULL;
}

static bool unique(oc_call *call, const oc_tensor *x, int64_t axis) {
    sort_keys keys = read_keys(call, x, axis);
    int64_t length = x->dims[axis];
    int64_t count = 0;
    int64_t *firsts = keys.items ? oc_call_scratch(call, length, sizeof *firsts) : NULL;
    const int64_t *first_of = firsts ? find_firsts(call, &keys, firsts, &count) : NULL;
    int64_t *indices = first_of ? output_integers(call, FIRST_INDICES, count) : NULL;
    int64_t *inverse = indices ? output_integers(call, INVERSE_INDICES, length) : NULL;
    int64_t *counts = inverse ? output_integers(call, COUNTS, count) : NULL;
    if (!counts)
        return false;
    for (int64_t i = 0; i < count; i++) {
        indices[i] = firsts[i];
        inverse[firsts[i]] = i;
    }
    for (int64_t i = 0; i < length; i++) {
        inverse[i] = inverse[first_of[i]];
        counts[inverse[i]]++;
    }
    if (!oc_has_output(call, VALUES))
        return true;
    int64_t *dims = OC_COPY_ARRAY(call->arena, int64_t, x->dims, x->rank);
    dims[axis] = count;
    oc_tensor *y = oc_output_shaped(call, VALUES, x->rank, dims);
    if (y)
        oc_take(call->arena, y, x, axis, count, firsts);
    return y;
}

static bool run_unique(oc_call *call) {
    return oc_along_optional_axis(call, unique);
}

const oc_operator oc_unique_ops[] = {
    OC_OP("Unique", OC_OTHER, infer_unique, run_unique, OC_JUMPS, .work = oc_work_of_sort,
          OC_OPEN(oc_open_nan)),
    {0},
};
