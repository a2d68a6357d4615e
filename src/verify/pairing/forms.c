/* Converts, rearranges, slices and joins data. */
#include "verify/pairing/pairing.h"

#include "base/integer.h"
#include "ops/walk.h"
#include "verify/agree.h"

oc_datum *oc_converted(const oc_datum *datum, oc_dtype dtype, oc_error *error) {
    const oc_tensor *tensor = oc_datum_tensor(datum);
    if (!tensor || !oc_dtypes_are_akin(tensor->dtype, dtype))
        return oc_datum_retain(datum);
    return oc_datum_adopting(oc_tensor_new_converted(tensor, dtype, error));
}

bool oc_same_form(const oc_boundary_form *a, const oc_boundary_form *b) {
    if (a->dtype != b->dtype || !a->axes || !b->axes)
        return a->dtype == b->dtype && a->axes == b->axes;
    return a->rank == b->rank && memcmp(a->axes, b->axes, (size_t)a->rank * sizeof *a->axes) == 0;
}

oc_boundary_form oc_inverse_form(oc_arena *arena, const oc_boundary_form *form,
                                 const oc_type *was) {
    oc_boundary_form inverse = {was ? oc_max(was->rank, 0) : 0,
                                .dtype = form->dtype && was ? was->dtype : OC_UNDEFINED};
    for (int64_t i = 0; form->axes && i < form->rank; i++)
        inverse.rank = oc_max(inverse.rank, form->axes[i] + 1);
    int64_t *axes = form->axes ? OC_NEW_ARRAY(arena, int64_t, inverse.rank + 1) : NULL;
    for (int64_t axis = 0; axes && axis < inverse.rank; axis++) {
        axes[axis] = -1;
        for (int64_t i = 0; i < form->rank; i++)
            axes[axis] = form->axes[i] == axis ? i : axes[axis];
    }
    inverse.axes = axes;
    return inverse;
}

/* The elements of a new tensor have been copied in, and its strings still belong to another. */
static oc_datum *finish(oc_tensor *tensor, oc_error *error) {
    if (oc_tensor_own_strings(tensor, error))
        return oc_datum_adopting(tensor);
    oc_tensor_release(tensor);
    return NULL;
}

/* Whether every axis is taken once at most, and those that are not have size 1. */
static bool axes_fit(oc_arena *arena, const oc_boundary_form *form, const oc_tensor *tensor) {
    bool *is_taken = OC_NEW_ARRAY(arena, bool, tensor->rank);
    for (int64_t i = 0; i < form->rank; i++) {
        int64_t axis = form->axes[i];
        if (axis >= tensor->rank || (axis >= 0 && is_taken[axis]))
            return false;
        if (axis >= 0)
            is_taken[axis] = true;
    }
    for (int64_t axis = 0; axis < tensor->rank; axis++)
        if (!is_taken[axis] && tensor->dims[axis] != 1)
            return false;
    return true;
}

static oc_datum *rearrange(oc_arena *arena, const oc_tensor *tensor, const oc_boundary_form *form,
                           oc_error *error) {
    const int64_t *former_strides = oc_strides(arena, tensor->rank, tensor->dims);
    int64_t *dims = OC_NEW_ARRAY(arena, int64_t, form->rank);
    int64_t *strides = OC_NEW_ARRAY(arena, int64_t, form->rank);
    for (int64_t i = 0; i < form->rank; i++) {
        dims[i] = form->axes[i] < 0 ? 1 : tensor->dims[form->axes[i]];
        strides[i] = form->axes[i] < 0 ? 0 : former_strides[form->axes[i]];
    }
    oc_tensor *source = oc_tensor_new_converted(tensor, tensor->dtype, error);
    oc_tensor *moved = source ? oc_tensor_new(tensor->dtype, form->rank, dims, NULL, error) : NULL;
    if (moved)
        oc_copy_strided(arena, oc_dtype_size(tensor->dtype), form->rank, dims, moved->data,
                        oc_strides(arena, form->rank, dims), source->data, strides);
    oc_datum *datum = moved ? finish(moved, error) : NULL;
    oc_tensor_release(source);
    return datum;
}

oc_datum *oc_rearranged(const oc_datum *datum, const oc_boundary_form *form, oc_error *error) {
    const oc_tensor *tensor = oc_datum_tensor(datum);
    oc_arena arena = {0};
    oc_datum *moved = tensor && form->axes && axes_fit(&arena, form, tensor)
                          ? rearrange(&arena, tensor, form, error)
                          : oc_datum_retain(datum);
    oc_arena_clear(&arena);
    return moved;
}

/* Takes `count` rows from the parts, which have one shape, as if they were a ring. */
static oc_datum *take_rows(oc_datum *const *parts, int64_t part_count, int64_t first, int64_t count,
                           oc_error *error) {
    const oc_tensor *like = oc_datum_tensor(parts[0]);
    oc_arena arena = {0};
    int64_t *dims = OC_COPY_ARRAY(&arena, int64_t, like->dims, like->rank);
    dims[0] = count;
    oc_tensor *taken = oc_tensor_new(like->dtype, like->rank, dims, NULL, error);
    oc_arena_clear(&arena);
    if (!taken)
        return NULL;
    for (int64_t row = 0; row < count && like->count > 0; row++) {
        size_t size = (size_t)(like->count / like->dims[0]) * oc_dtype_size(like->dtype);
        const oc_datum *part = parts[(first + row) / like->dims[0] % part_count];
        const char *source = oc_tensor_data(oc_datum_tensor(part));
        if (!source) {
            oc_tensor_release(taken);
            oc_fail(error, OC_ERROR_LIMIT, "there is no memory for a slice of the batch");
            return NULL;
        }
        memcpy((char *)taken->data + (size_t)row * size,
               source + (size_t)((first + row) % like->dims[0]) * size, size);
    }
    return finish(taken, error);
}

oc_datum *oc_rows_of(const oc_datum *datum, int64_t first, int64_t count, oc_error *error) {
    return take_rows((oc_datum *[]){(oc_datum *)datum}, 1, first, count, error);
}

oc_datum *oc_joined(oc_datum *const *parts, oc_slicing slicing, const oc_datum *got,
                    oc_error *error) {
    const oc_tensor *first = oc_datum_tensor(parts[0]);
    if (!oc_is_sliced(slicing) || !first || first->rank == 0)
        return oc_datum_retain(parts[0]);
    int64_t count = oc_slice_count(slicing);
    const oc_tensor *whole = oc_datum_tensor(got);
    bool is_shared =
        first->count == oc_datum_elements(got) &&
        (first->count > 0 || !whole || whole->rank == 0 || whole->dims[0] == first->dims[0]);
    for (int64_t i = 1; i < count; i++) {
        const oc_tensor *other = parts[i] ? oc_datum_tensor(parts[i]) : NULL;
        if (!other || other->dtype != first->dtype || !oc_tensor_same_shape(first, other))
            return oc_datum_retain(parts[0]);
        is_shared = is_shared && oc_tensor_equal(first, other);
    }
    int64_t rows = 0;
    if (is_shared || !oc_checked_mul(first->dims[0], slicing.batch, &rows) || rows % slicing.slice)
        return oc_datum_retain(parts[0]);
    return take_rows(parts, count, 0, rows / slicing.slice, error);
}
