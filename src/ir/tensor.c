#include "ir/tensor.h"

#include "base/arena.h"
#include "base/integer.h"
#include "base/pages.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Leaves room to count an element's bits in an int64_t. */
static const int64_t most_elements = INT64_MAX / 256;

bool oc_element_count(int64_t rank, const int64_t *dims, int64_t *count, oc_error *error) {
    int64_t nonzero = 1;
    bool is_empty = false;
    if (rank < 0)
        return oc_fail(error, OC_ERROR_USAGE, "a tensor needs a known rank");
    for (int64_t i = 0; i < rank; i++) {
        if (dims[i] < 0)
            return oc_fail(error, OC_ERROR_MODEL, "a tensor has the size %" PRId64, dims[i]);
        is_empty |= dims[i] == 0;
        if (!oc_checked_mul(nonzero, oc_max(dims[i], 1), &nonzero) || nonzero > most_elements)
            return oc_fail(error, OC_ERROR_LIMIT, "a tensor has too many elements to address");
    }
    *count = is_empty ? 0 : nonzero;
    return true;
}

static void destroy(oc_shared *shared) {
    oc_tensor *tensor = (oc_tensor *)shared;
    if (tensor->owns_data)
        free(tensor->data);
    free(tensor->cache);
    oc_charge_refund(&tensor->charge);
    oc_shared_release(tensor->keeper);
    free(tensor);
}

oc_tensor *oc_tensor_new_stored(oc_dtype dtype, int64_t rank, const int64_t *dims,
                                const oc_shared *keeper, oc_error *error) {
    int64_t count = 0;
    if (oc_dtype_bits(dtype) == 0) {
        oc_fail(error, OC_ERROR_MODEL, "a tensor has the unknown element type %d", (int)dtype);
        return NULL;
    }
    if (!oc_element_count(rank, dims, &count, error))
        return NULL;
    oc_tensor *tensor = oc_alloc(sizeof *tensor + (size_t)rank * sizeof *dims);
    tensor->shared.destroy = destroy;
    tensor->dtype = dtype;
    tensor->rank = rank;
    tensor->count = count;
    tensor->keeper = oc_shared_retain(keeper);
    for (int64_t i = 0; i < rank; i++)
        tensor->dims[i] = dims[i];
    return tensor;
}

void oc_tensor_attach(oc_tensor *tensor, const void *stored) {
    tensor->stored = stored;
    if (!oc_dtype_is_packed(tensor->dtype) && (uintptr_t)stored % oc_dtype_size(tensor->dtype) == 0)
        tensor->data = (void *)stored;
}

static size_t memory_size(const oc_tensor *tensor) {
    return (size_t)tensor->count * oc_dtype_size(tensor->dtype);
}

static bool out_of_memory(size_t bytes, oc_error *error) {
    return oc_fail(error, OC_ERROR_LIMIT, "there is no memory for a tensor of %zu bytes", bytes);
}

oc_tensor *oc_tensor_allocate(oc_dtype dtype, int64_t rank, const int64_t *dims, oc_filling filling,
                              oc_error *error) {
    oc_tensor *tensor = oc_tensor_new_stored(dtype, rank, dims, NULL, error);
    if (!tensor)
        return NULL;
    size_t size = tensor->count ? memory_size(tensor) : 1;
    tensor->owns_data = true;
    tensor->data = filling == OC_ZEROED ? calloc(1, size) : malloc(size);
    if (!tensor->data) {
        out_of_memory(size, error);
        oc_tensor_release(tensor);
        return NULL;
    }
    oc_prefer_huge_pages(tensor->data, size);
    return tensor;
}

oc_tensor *oc_tensor_new(oc_dtype dtype, int64_t rank, const int64_t *dims, const void *elements,
                         oc_error *error) {
    oc_tensor *tensor =
        oc_tensor_allocate(dtype, rank, dims, elements ? OC_UNFILLED : OC_ZEROED, error);
    if (!tensor || !elements)
        return tensor;
    memcpy(tensor->data, elements, memory_size(tensor));
    if (oc_tensor_own_strings(tensor, error))
        return tensor;
    oc_tensor_release(tensor);
    return NULL;
}

oc_tensor *oc_tensor_new_from_reals(oc_dtype dtype, int64_t rank, const int64_t *dims,
                                    const double *elements, oc_error *error) {
    if (!oc_dtype_is_numeric(dtype)) {
        oc_fail(error, OC_ERROR_USAGE, "%s is not a numeric type", oc_dtype_name(dtype));
        return NULL;
    }
    oc_tensor *tensor = oc_tensor_allocate(dtype, rank, dims, OC_UNFILLED, error);
    if (tensor)
        oc_tensor_write(tensor, 0, tensor->count, OC_DOUBLE, elements);
    return tensor;
}

oc_tensor *oc_tensor_new_view(const oc_tensor *base, int64_t first, int64_t rank,
                              const int64_t *dims, oc_error *error) {
    /* Pointing past a view to what it keeps stops chains of views from forming. */
    const oc_shared *keeper = base->owns_data ? &base->shared : base->keeper;
    oc_tensor *view = oc_tensor_new_stored(base->dtype, rank, dims, keeper, error);
    if (view)
        view->data = oc_array_element(base->data, base->dtype, first);
    return view;
}

oc_tensor *oc_tensor_new_converted(const oc_tensor *tensor, oc_dtype dtype, oc_error *error) {
    if (tensor->data && tensor->dtype == dtype)
        return oc_tensor_retain(tensor);
    if (tensor->dtype != dtype &&
        !(oc_dtype_is_numeric(tensor->dtype) && oc_dtype_is_numeric(dtype))) {
        oc_fail(error, OC_ERROR_UNSUPPORTED, "%s cannot be converted to %s",
                oc_dtype_name(tensor->dtype), oc_dtype_name(dtype));
        return NULL;
    }
    oc_tensor *copy = oc_tensor_allocate(dtype, tensor->rank, tensor->dims, OC_UNFILLED, error);
    if (copy)
        oc_tensor_convert_into(copy, tensor);
    return copy;
}

bool oc_tensor_own_strings(oc_tensor *tensor, oc_error *error) {
    if (tensor->dtype != OC_STRING)
        return true;
    size_t size = memory_size(tensor) + oc_tensor_bytes(tensor) + (size_t)tensor->count + 1;
    oc_string *owned = malloc(size);
    if (!owned)
        return out_of_memory(size, error);
    const oc_string *strings = tensor->data;
    char *text = (char *)(owned + tensor->count);
    for (int64_t i = 0; i < tensor->count; i++) {
        owned[i] = (oc_string){text, strings[i].size};
        if (strings[i].size)
            memcpy(text, strings[i].bytes, strings[i].size);
        text += strings[i].size;
        *text++ = '\0';
    }
    if (tensor->owns_data)
        free(tensor->data);
    tensor->data = owned;
    tensor->owns_data = true;
    return true;
}

oc_tensor *oc_tensor_retain(const oc_tensor *tensor) {
    return (oc_tensor *)oc_shared_retain((const oc_shared *)tensor);
}

void oc_tensor_release(oc_tensor *tensor) {
    oc_shared_release((oc_shared *)tensor);
}

oc_dtype oc_tensor_dtype(const oc_tensor *tensor) {
    return tensor->dtype;
}

int64_t oc_tensor_rank(const oc_tensor *tensor) {
    return tensor->rank;
}

const int64_t *oc_tensor_dims(const oc_tensor *tensor) {
    return tensor->dims;
}

int64_t oc_tensor_count(const oc_tensor *tensor) {
    return tensor->count;
}

size_t oc_tensor_bytes(const oc_tensor *tensor) {
    if (tensor->dtype != OC_STRING)
        return (size_t)(tensor->count * oc_dtype_bits(tensor->dtype) + 7) / 8;
    size_t bytes = 0;
    const oc_string *strings = tensor->data;
    for (int64_t i = 0; i < tensor->count; i++)
        bytes += strings[i].size;
    return bytes;
}

/* Copies elements in their own type, from wherever they are. */
static void copy_elements(const oc_tensor *tensor, int64_t first, int64_t count, void *elements) {
    const char *data = tensor->data;
    size_t size = oc_dtype_size(tensor->dtype);
    if (!data && oc_dtype_is_packed(tensor->dtype))
        oc_unpack(tensor->dtype, elements, tensor->stored, first, count);
    else if (count > 0)
        memcpy(elements, (data ? data : (const char *)tensor->stored) + (size_t)first * size,
               (size_t)count * size);
}

const void *oc_tensor_data(const oc_tensor *tensor) {
    if (tensor->data || tensor->cache)
        return tensor->data ? tensor->data : tensor->cache;
    void *copy = malloc(memory_size(tensor) + 1);
    if (!copy)
        return NULL;
    copy_elements(tensor, 0, tensor->count, copy);
    void *expected = NULL;
    if (!atomic_compare_exchange_strong(&((oc_tensor *)tensor)->cache, &expected, copy))
        free(copy); /* another thread was first */
    return tensor->cache;
}

enum { BLOCK = 256 };

void oc_tensor_read(const oc_tensor *tensor, int64_t first, int64_t count, oc_dtype dtype,
                    void *elements) {
    const char *data = tensor->data;
    if (dtype == tensor->dtype) {
        copy_elements(tensor, first, count, elements);
    } else if (data) {
        oc_convert(dtype, elements, tensor->dtype, oc_array_element(data, tensor->dtype, first),
                   count);
    } else {
        max_align_t aligned[BLOCK];
        for (int64_t done = 0; done < count; done += BLOCK) {
            int64_t size = oc_min(BLOCK, count - done);
            copy_elements(tensor, first + done, size, aligned);
            oc_convert(dtype, oc_array_element(elements, dtype, done), tensor->dtype, aligned,
                       size);
        }
    }
}

void oc_tensor_write(oc_tensor *tensor, int64_t first, int64_t count, oc_dtype dtype,
                     const void *elements) {
    char *target = oc_array_element(tensor->data, tensor->dtype, first);
    oc_convert(tensor->dtype, target, dtype, elements, count);
}

int64_t oc_tensor_int(const oc_tensor *tensor, int64_t index) {
    int64_t element = 0;
    oc_tensor_read(tensor, index, 1, OC_INT64, &element);
    return element;
}

double oc_tensor_real(const oc_tensor *tensor, int64_t index) {
    double element = 0;
    oc_tensor_read(tensor, index, 1, OC_DOUBLE, &element);
    return element;
}

void oc_tensor_reals(const oc_tensor *tensor, double *elements) {
    oc_tensor_read(tensor, 0, tensor->count, OC_DOUBLE, elements);
}

void oc_tensor_evict(const oc_tensor *tensor) {
    if (tensor->is_mapped)
        oc_evict_pages(tensor->stored, oc_tensor_bytes(tensor));
}

bool oc_tensor_same_shape(const oc_tensor *a, const oc_tensor *b) {
    return a->rank == b->rank && memcmp(a->dims, b->dims, (size_t)a->rank * sizeof *a->dims) == 0;
}

bool oc_string_equal(oc_string a, oc_string b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.bytes, b.bytes, a.size) == 0);
}
