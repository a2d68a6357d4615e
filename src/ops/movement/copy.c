/* The ways in which kernels copy elements, whatever their type. */
#include "ops/movement/movement.h"

bool oc_resolve_index(oc_call *call, int64_t index, int64_t size, int64_t *resolved) {
    *resolved = index < 0 ? index + size : index;
    return (*resolved >= 0 && *resolved < size) ||
           oc_call_fail(call, "the index %" PRId64 " is out of range for the size %" PRId64, index,
                        size);
}

void oc_copy_elements(oc_tensor *target, int64_t to, const oc_tensor *source, int64_t from,
                      int64_t count) {
    if (count > 0)
        memcpy(oc_element_at(target, to), oc_element_at(source, from),
               (size_t)count * oc_dtype_size(source->dtype));
}

void oc_fill(oc_tensor *tensor, const void *element) {
    if (tensor->count > 0)
        memcpy(tensor->data, element, oc_dtype_size(tensor->dtype));
    for (int64_t done = 1; done < tensor->count; done *= 2)
        oc_copy_elements(tensor, done, tensor, 0, oc_min(done, tensor->count - done));
}

void oc_fill_with_number(oc_tensor *tensor, double number) {
    max_align_t element;
    oc_convert(tensor->dtype, &element, OC_DOUBLE, &number, 1);
    oc_fill(tensor, &element);
}

bool oc_run_as_view(oc_call *call) {
    return oc_output_view(call, 0, oc_input(call, 0), 0);
}

bool oc_along_optional_axis(oc_call *call, bool (*run)(oc_call *, const oc_tensor *, int64_t)) {
    const oc_tensor *x = oc_input(call, 0);
    int64_t axis = 0;
    if (oc_call_attr(call, "axis"))
        return oc_axis_attr(call, 0, &axis) && run(call, x, axis);
    oc_tensor *flat = oc_tensor_new_view(x, 0, 1, &x->count, call->error);
    bool ok = flat && run(call, flat, 0);
    oc_tensor_release(flat);
    return ok;
}

static bool is_contiguous(int64_t rank, const int64_t *dims, const int64_t *strides) {
    int64_t stride = 1;
    for (int64_t i = rank - 1; i >= 0; i--) {
        if (dims[i] == 0 || (dims[i] > 1 && strides[i] != stride))
            return false;
        stride *= dims[i];
    }
    return true;
}

bool oc_output_strided(oc_call *call, size_t index, int64_t first, int64_t rank,
                       const int64_t *dims, const int64_t *strides) {
    const oc_tensor *x = oc_input(call, 0);
    if (x->count > 0 && is_contiguous(rank, dims, strides))
        return oc_output_view(call, index, x, first);
    oc_tensor *y = oc_output_unfilled(call, index);
    if (y && y->count > 0)
        oc_copy_strided(call->arena, oc_dtype_size(x->dtype), rank, dims, y->data,
                        oc_strides(call->arena, rank, dims), oc_element_at(x, first), strides);
    return y;
}

/* Inlined with a constant size, each memcpy becomes a load and a store. */
static inline void remap_row(char *to, const char *from, const int64_t *map, int64_t length,
                             int64_t size) {
    for (int64_t i = 0; i < length; i++)
        if (map[i] >= 0)
            memcpy(to + i * size, from + map[i] * size, (size_t)size);
}

/* Where a row starts in the source, or -1 if it is to be left alone. */
static int64_t row_source(int64_t rank, const int64_t *position, const int64_t *const *maps,
                          const int64_t *strides) {
    int64_t offset = 0;
    for (int64_t i = 0; i < rank; i++) {
        int64_t coordinate = maps[i] ? maps[i][position[i]] : position[i];
        if (coordinate < 0)
            return -1;
        offset += coordinate * strides[i];
    }
    return offset;
}

void oc_remap(oc_arena *arena, oc_tensor *y, const int64_t *dims, const oc_tensor *x,
              const int64_t *const *maps) {
    if (y->count == 0 || x->count == 0)
        return;
    int64_t last = x->rank - 1;
    while (last >= 0 && !maps[last])
        last--;
    if (last < 0) {
        oc_copy_elements(y, 0, x, 0, x->count);
        return;
    }
    const int64_t *strides = oc_strides(arena, x->rank, x->dims);
    int64_t *position = OC_NEW_ARRAY(arena, int64_t, last);
    int64_t size = strides[last] * (int64_t)oc_dtype_size(x->dtype);
    char *to = y->data;
    do {
        int64_t source = row_source(last, position, maps, strides);
        if (source >= 0 && size == 4)
            remap_row(to, oc_element_at(x, source), maps[last], dims[last], 4);
        else if (source >= 0)
            remap_row(to, oc_element_at(x, source), maps[last], dims[last], size);
        to += dims[last] * size;
    } while (oc_next_position(position, last, dims));
}

void oc_take(oc_arena *arena, oc_tensor *y, const oc_tensor *x, int64_t axis, int64_t count,
             const int64_t *indices) {
    int64_t *dims = OC_COPY_ARRAY(arena, int64_t, x->dims, x->rank);
    const int64_t **maps = OC_NEW_ARRAY(arena, const int64_t *, x->rank);
    dims[axis] = count;
    maps[axis] = indices;
    oc_remap(arena, y, dims, x, maps);
}

void oc_put_part(oc_tensor *whole, oc_around around, int64_t offset, int64_t length,
                 const oc_tensor *part) {
    int64_t run = length * around.inner;
    for (int64_t i = 0; run > 0 && i < around.outer; i++)
        oc_copy_elements(whole, (i * around.length + offset) * around.inner, part, i * run, run);
}

oc_datum *oc_sealed_datum(oc_call *call, oc_tensor *tensor) {
    if (!tensor || oc_budget_seal_tensor(&call->driver->budget, tensor, call->error))
        return oc_datum_adopting(tensor);
    oc_tensor_release(tensor);
    return NULL;
}

oc_datum *oc_new_part(oc_call *call, const oc_tensor *whole, int64_t axis, int64_t offset,
                      int64_t length, bool drops_axis) {
    oc_arena scratch = {0}; /* the call's would grow with every part */
    int64_t rank = whole->rank;
    int64_t *dims = OC_COPY_ARRAY(&scratch, int64_t, whole->dims, rank);
    dims[axis] = length;
    if (drops_axis)
        memmove(dims + axis, dims + axis + 1, (size_t)(--rank - axis) * sizeof *dims);
    oc_tensor *part = oc_call_new_tensor(call, whole->dtype, rank, dims);
    oc_arena_clear(&scratch);
    oc_around around = oc_around_axis(whole, axis);
    int64_t run = length * around.inner;
    for (int64_t i = 0; part && run > 0 && i < around.outer; i++)
        oc_copy_elements(part, i * run, whole, (i * around.length + offset) * around.inner, run);
    return oc_sealed_datum(call, part);
}
