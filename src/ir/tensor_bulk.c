/* What goes through all elements of a tensor, and is worth several threads for a large one. */
#include "base/integer.h"
#include "base/map.h"
#include "ir/tensor.h"
#include "onnxclean/threads.h"

#include <string.h>

enum { BLOCK = 512, HASHED_BYTES = 1 << 16 };

typedef struct {
    const oc_tensor *source;
    oc_tensor *target;
    oc_block_editor *edit;
    const void *context;
    atomic_bool *is_refused;
} copying;

static void convert_elements(const void *context, int64_t first, int64_t end, void *room) {
    (void)room;
    const copying *c = context;
    oc_dtype dtype = c->target->dtype;
    oc_tensor_read(c->source, first, end - first, dtype,
                   oc_array_element(c->target->data, dtype, first));
}

void oc_tensor_convert_into(oc_tensor *target, const oc_tensor *source) {
    oc_share_out(&(oc_job){source->count, (double)source->count / 2, convert_elements,
                           &(copying){source, target}});
}

static void edit_blocks(const void *context, int64_t first, int64_t end, void *room) {
    (void)room;
    const copying *c = context;
    for (int64_t at = first * BLOCK; at < end * BLOCK && !*c->is_refused; at += BLOCK) {
        double block[BLOCK];
        int64_t count = oc_min(BLOCK, c->source->count - at);
        oc_tensor_read(c->source, at, count, OC_DOUBLE, block);
        if (!c->edit(c->context, at, count, block))
            *c->is_refused = true;
        oc_tensor_write(c->target, at, count, OC_DOUBLE, block);
    }
}

oc_tensor *oc_tensor_new_edited(const oc_tensor *tensor, oc_block_editor *edit, const void *context,
                                oc_error *error) {
    atomic_bool is_refused = !oc_dtype_is_numeric(tensor->dtype);
    oc_tensor *edited = is_refused ? NULL
                                   : oc_tensor_allocate(tensor->dtype, tensor->rank, tensor->dims,
                                                        OC_UNFILLED, error);
    if (edited)
        oc_share_out(&(oc_job){oc_ceil_div(tensor->count, BLOCK), (double)tensor->count,
                               edit_blocks,
                               &(copying){tensor, edited, edit, context, &is_refused}});
    if (!is_refused)
        return edited;
    oc_tensor_release(edited);
    oc_fail(error, OC_ERROR_UNSUPPORTED, "the elements cannot be edited in this way");
    return NULL;
}

/* Elements that have a byte or more each lie in the file as they do in memory. */
static const char *bytes_of(const oc_tensor *tensor) {
    return tensor->data || oc_dtype_is_packed(tensor->dtype) ? tensor->data : tensor->stored;
}

static bool strings_equal(const oc_string *a, const oc_string *b, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        if (!oc_string_equal(a[i], b[i]))
            return false;
    return true;
}

bool oc_tensor_equal(const oc_tensor *a, const oc_tensor *b) {
    if (a->dtype != b->dtype || !oc_tensor_same_shape(a, b))
        return false;
    if (a == b || a->count == 0)
        return true;
    if (a->dtype == OC_STRING)
        return strings_equal(a->data, b->data, a->count);
    const char *left = bytes_of(a), *right = bytes_of(b);
    if (left && right)
        return left == right || !memcmp(left, right, (size_t)a->count * oc_dtype_size(a->dtype));
    for (int64_t done = 0; done < a->count; done += BLOCK) {
        uint8_t unpacked[2][BLOCK];
        int64_t count = oc_min(BLOCK, a->count - done);
        oc_tensor_read(a, done, count, a->dtype, unpacked[0]);
        oc_tensor_read(b, done, count, b->dtype, unpacked[1]);
        if (memcmp(unpacked[0], unpacked[1], (size_t)count) != 0)
            return false;
    }
    return true;
}

typedef struct {
    const char *bytes;
    int64_t size;
    uint64_t seed;
    _Atomic uint64_t *sum;
} hashing;

/* Each piece is seeded by its place, so the pieces can be added up in any order. */
static void hash_pieces(const void *context, int64_t first, int64_t end, void *room) {
    (void)room;
    const hashing *h = context;
    for (int64_t at = first * HASHED_BYTES; at < end * HASHED_BYTES; at += HASHED_BYTES)
        *h->sum += oc_hash(h->bytes + at, (size_t)oc_min(HASHED_BYTES, h->size - at),
                           h->seed + (uint64_t)at);
}

static uint64_t hash_type(const oc_tensor *tensor, uint64_t seed) {
    return oc_hash(tensor->dims, (size_t)tensor->rank * sizeof(int64_t), seed + tensor->dtype);
}

uint64_t oc_tensor_hash(const oc_tensor *tensor, uint64_t seed) {
    seed = hash_type(tensor, seed);
    const oc_string *strings = tensor->dtype == OC_STRING ? tensor->data : NULL;
    for (int64_t i = 0; strings && i < tensor->count; i++)
        seed = oc_hash(strings[i].bytes, strings[i].size, seed);
    const char *bytes = bytes_of(tensor) ? bytes_of(tensor) : oc_tensor_data(tensor);
    int64_t size = strings || !bytes ? 0 : tensor->count * (int64_t)oc_dtype_size(tensor->dtype);
    _Atomic uint64_t sum = seed;
    oc_share_out(&(oc_job){oc_ceil_div(size, HASHED_BYTES), (double)size / 8, hash_pieces,
                           &(hashing){bytes, size, seed, &sum}});
    return sum;
}

uint64_t oc_tensor_sample_hash(const oc_tensor *tensor, uint64_t seed) {
    enum { SAMPLES = 16, LONGEST_STRIDE = 4 };
    seed = hash_type(tensor, seed);
    int64_t stride = oc_clamp(tensor->count / SAMPLES, 1, LONGEST_STRIDE);
    int64_t end = oc_dtype_is_numeric(tensor->dtype) ? oc_min(tensor->count, SAMPLES * stride) : 0;
    for (int64_t i = 0; i < end; i += stride)
        seed = oc_hash(&(double){oc_tensor_real(tensor, i)}, sizeof(double), seed);
    return seed;
}
