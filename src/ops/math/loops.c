/* Drives the loops of an operator over broadcast tensors of any element type. */
#include "ops/math/loops.h"

oc_dtype oc_widest_dtype(oc_dtype dtype) {
    if (oc_dtype_is_float(dtype))
        return OC_DOUBLE;
    return oc_dtype_is_signed(dtype) ? OC_INT64 : OC_UINT64;
}

oc_loop *oc_loop_for(const oc_loops *loops, oc_dtype dtype) {
    switch (dtype) {
    case OC_FLOAT: return loops->floats;
    case OC_DOUBLE: return loops->doubles;
    case OC_INT64: return loops->ints;
    case OC_UINT64: return loops->naturals;
    case OC_STRING: return loops->strings;
    default: return NULL;
    }
}

void oc_loop_apply(oc_loop *loop, int64_t count, void *result, const void *a, const void *b) {
    loop(&(oc_span){.count = count, .result = result, .terms = {a, b, a}});
}

/* Repeats the first element until there are `count`. */
static void repeat_element(void *elements, size_t size, int64_t count) {
    for (int64_t done = 1; done < count; done *= 2)
        memcpy((char *)elements + (size_t)done * size, elements,
               (size_t)oc_min(done, count - done) * size);
}

oc_strided oc_strided_constant(oc_call *call, oc_dtype dtype, const void *element,
                               const oc_tensor *result) {
    return (oc_strided){dtype, element, OC_NEW_ARRAY(call->arena, int64_t, result->rank)};
}

oc_strided oc_strided_at(oc_call *call, const oc_tensor *tensor, const oc_tensor *result,
                         int64_t axis) {
    if (tensor->count == 1)
        return oc_strided_constant(call, tensor->dtype, tensor->data, result);
    int64_t *strides = OC_NEW_ARRAY(call->arena, int64_t, result->rank);
    const int64_t *own = oc_strides(call->arena, tensor->rank, tensor->dims);
    for (int64_t i = 0; i < tensor->rank; i++)
        strides[axis + i] = tensor->dims[i] == 1 ? 0 : own[i];
    return (oc_strided){tensor->dtype, tensor->data, strides};
}

oc_strided oc_strided_of(oc_call *call, const oc_tensor *tensor, const oc_tensor *result) {
    return oc_strided_at(call, tensor, result, result->rank - tensor->rank);
}

static oc_dtype promoted(oc_dtype dtype) {
    if (dtype == OC_STRING)
        return dtype;
    return oc_dtype_is_float(dtype) && dtype != OC_DOUBLE ? OC_FLOAT : oc_widest_dtype(dtype);
}

static oc_dtype computing_dtype(const oc_loops *loops, size_t count, const oc_strided *terms) {
    oc_dtype dtype = promoted(terms[0].dtype);
    for (size_t i = 1; i < count; i++) {
        oc_dtype other = promoted(terms[i].dtype);
        if (other != dtype && (oc_dtype_is_float(dtype) || oc_dtype_is_float(other)))
            dtype = OC_DOUBLE;
    }
    return oc_loop_for(loops, dtype) ? dtype : OC_DOUBLE;
}

static float parameter(const oc_call *call, const char *name) {
    const oc_attr *attr = name ? oc_call_attr(call, name) : NULL;
    if (!attr)
        return 0;
    return attr->kind == OC_ATTR_INT ? (float)oc_call_int(call, name, 0)
                                     : oc_call_float(call, name, 0);
}

static bool read_parameters(oc_call *call, const oc_loops *loops, oc_span *span) {
    int choice = 0;
    if (loops->choices && !oc_call_choice(call, loops->alpha, loops->choices, &choice))
        return false;
    span->alpha = loops->choices ? (float)choice : parameter(call, loops->alpha);
    span->beta = parameter(call, loops->beta);
    return true;
}

typedef struct {
    oc_loop *loop;
    oc_span parameters;
    oc_dtype dtype, result_dtype; /* what the loop reads, and what it writes */
    size_t count;
    const oc_strided *terms;
    oc_tensor *result;
    int64_t block; /* elements. The room has a block for each term, and one for the result */
    atomic_bool *divided_by_zero;
} evaluation;

/* The `count` elements of a term that start `done` into the walk's run. */
static const void *fetch(const evaluation *e, size_t index, const oc_walk *walk, int64_t done,
                         int64_t count, void *room) {
    const oc_strided *term = &e->terms[index];
    bool repeats = walk->step[index] == 0;
    int64_t first = walk->offset[index] + (repeats ? 0 : done);
    const void *source = oc_array_element(term->data, term->dtype, first);
    if (!repeats && term->dtype == e->dtype)
        return source;
    void *block = oc_array_element(room, e->dtype, (int64_t)index * e->block);
    if (!repeats) {
        oc_convert(e->dtype, block, term->dtype, source, count);
    } else if (done == 0) {
        oc_convert(e->dtype, block, term->dtype, source, 1);
        repeat_element(block, oc_dtype_size(e->dtype), count);
    }
    return block;
}

static void evaluate_part(const void *context, oc_walk walk, int64_t first, void *room) {
    const evaluation *e = context;
    oc_span span = e->parameters;
    oc_dtype dtype = e->result->dtype;
    void *last_block = oc_array_element(room, e->dtype, (int64_t)e->count * e->block);
    for (; oc_walk_next(&walk); first += walk.length) {
        for (int64_t done = 0; done < walk.length; done += e->block) {
            span.count = oc_min(e->block, walk.length - done);
            for (size_t i = 0; i < OC_MOST_OPERANDS; i++)
                span.terms[i] =
                    i < e->count ? fetch(e, i, &walk, done, span.count, room) : span.terms[0];
            void *target = oc_array_element(e->result->data, dtype, first + done);
            span.result = dtype == e->result_dtype ? target : last_block;
            e->loop(&span);
            if (span.result != target)
                oc_convert(dtype, target, e->result_dtype, span.result, span.count);
        }
    }
    if (span.divided_by_zero)
        *e->divided_by_zero = true;
}

bool oc_loops_apply(oc_call *call, const oc_loops *loops, size_t count, const oc_strided *terms,
                    oc_tensor *result) {
    enum { LONGEST_BLOCK = 2048 };
    atomic_bool divided_by_zero = false;
    evaluation e = {
        .count = count, .terms = terms, .result = result, .divided_by_zero = &divided_by_zero};
    e.dtype = computing_dtype(loops, count, terms);
    e.result_dtype = result->dtype == OC_BOOL ? OC_BOOL : e.dtype;
    e.loop = oc_loop_for(loops, e.dtype);
    if (!read_parameters(call, loops, &e.parameters))
        return false;

    const int64_t *strides[OC_MOST_OPERANDS] = {0};
    for (size_t i = 0; i < count; i++)
        strides[i] = terms[i].strides;
    oc_walk walk = oc_walk_new(call->arena, result->rank, result->dims, count, strides);
    e.block = oc_clamp(walk.length, 1, LONGEST_BLOCK);
    size_t room_bytes = (count + 1) * (size_t)e.block * oc_dtype_size(e.dtype);
    oc_share_walk(&(oc_walk_job){walk, e.block, 0.5, evaluate_part, &e,
                                 oc_arena_alloc(call->arena, room_bytes), room_bytes});
    return !divided_by_zero || oc_call_fail(call, "an integer is divided by zero");
}
