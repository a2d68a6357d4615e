#include "onnxclean/emit.h"

#include <stdlib.h>
#include <string.h>

bool oc_is_qonnx_quantizer(const oc_node *node) {
    return oc_node_class(node) == OC_QONNX_QUANTIZER;
}

const oc_tensor *oc_stored(const oc_value *value) {
    return value && (!oc_value_producer(value) || oc_made_by(value, "Constant"))
               ? oc_value_constant(value)
               : NULL;
}

oc_node *oc_weight_quantizer(const oc_value *value) {
    oc_node *node = value ? oc_value_producer(value) : NULL;
    if (!oc_is_qonnx_quantizer(node) || !oc_is_editable(node) || !oc_stored(oc_node_input(node, 0)))
        return NULL;
    for (size_t i = 1; i < oc_node_input_count(node); i++) {
        const oc_value *parameter = oc_node_input(node, i);
        if (!parameter || !oc_value_constant(parameter) ||
            !oc_broadcasts_into(parameter, oc_node_input(node, 0)))
            return NULL;
    }
    return node;
}

bool oc_is_weight(const oc_value *value) {
    return oc_stored(value) || oc_weight_quantizer(value);
}

/* A way to walk over a tensor. A stride of 0 repeats elements. */
typedef struct {
    int64_t rank;
    int64_t *dims, *strides;
} view;

/* The tensor as it is, with axes of size 1 in front. */
static view view_at_rank(oc_rewriter *rewriter, const oc_tensor *tensor, int64_t rank) {
    view v = {rank, oc_repeated_int(rewriter, rank, 0), oc_repeated_int(rewriter, rank, 0)};
    int64_t added = rank - oc_tensor_rank(tensor);
    int64_t stride = oc_tensor_count(tensor) > 0;
    for (int64_t axis = rank - 1; axis >= 0; axis--) {
        v.dims[axis] = axis < added ? 1 : oc_tensor_dims(tensor)[axis - added];
        v.strides[axis] = v.dims[axis] == 1 ? 0 : stride;
        stride *= v.dims[axis];
    }
    return v;
}

static void gather(const view *v, int64_t *position, size_t count, size_t size, const char *from,
                   char *to) {
    int64_t offset = 0;
    for (size_t i = 0; i < count; i++) {
        memcpy(to + i * size, from + (size_t)offset * size, size);
        for (int64_t axis = v->rank - 1; axis >= 0; axis--) {
            offset += v->strides[axis];
            if (++position[axis] < v->dims[axis])
                break;
            offset -= v->strides[axis] * v->dims[axis];
            position[axis] = 0;
        }
    }
}

/* A constant of this shape, with the elements of `source` in the order of the view. */
static oc_value *emit_view(oc_rewriter *rewriter, oc_value *source, const view *v, int64_t rank,
                           const int64_t *dims) {
    const oc_tensor *tensor = oc_value_constant(source);
    size_t size = oc_dtype_size(oc_tensor_dtype(tensor));
    size_t count = oc_tensor_count(tensor) > 0;
    for (int64_t axis = 0; axis < rank; axis++)
        count *= (size_t)dims[axis];
    const char *from = oc_tensor_data(tensor);
    char *to = from || count == 0 ? calloc(count + 1, size) : NULL;
    if (to)
        gather(v, oc_repeated_int(rewriter, v->rank, 0), count, size, from, to);
    oc_value *result = oc_constant_like(rewriter, source, rank, dims, to);
    free(to);
    return result;
}

/* A Transpose by `list`, or a Reshape to it. */
typedef struct {
    bool transposes;
    int64_t rank;
    const int64_t *list;
} change;

static oc_value *transpose_constant(oc_rewriter *rewriter, oc_value *source, const change *c) {
    view old = view_at_rank(rewriter, oc_value_constant(source), c->rank);
    view v = {c->rank, oc_repeated_int(rewriter, c->rank, 0),
              oc_repeated_int(rewriter, c->rank, 0)};
    for (int64_t axis = 0; axis < c->rank; axis++) {
        v.dims[axis] = old.dims[c->list[axis]];
        v.strides[axis] = old.strides[c->list[axis]];
    }
    return emit_view(rewriter, source, &v, v.rank, v.dims);
}

/* `source` broadcasts against `data`. A Reshape turns runs of axes into other runs of the same
 * count, and `source` is spelled out only over the runs in which it varies. */
static oc_value *reshape_constant(oc_rewriter *rewriter, oc_value *source, const oc_tensor *data,
                                  const change *c) {
    view v = view_at_rank(rewriter, oc_value_constant(source), oc_tensor_rank(data));
    const int64_t *old_dims = oc_tensor_dims(data);
    if (oc_tensor_count(data) == 0)
        return emit_view(rewriter, source, &v, c->rank, c->list);
    int64_t *dims = oc_repeated_int(rewriter, c->rank, 1);
    for (int64_t from = 0, to = 0; from < v.rank;) {
        int64_t first_from = from;
        int64_t first_to = to;
        int64_t old_count = old_dims[from];
        bool varies = v.dims[from++] != 1;
        for (int64_t new_count = 1; old_count != new_count;) {
            if (new_count < old_count) {
                new_count *= c->list[to++];
            } else {
                old_count *= old_dims[from];
                varies |= v.dims[from++] != 1;
            }
        }
        for (int64_t axis = first_from; varies && axis < from; axis++)
            v.dims[axis] = old_dims[axis];
        for (int64_t axis = first_to; varies && axis < to; axis++)
            dims[axis] = c->list[axis];
    }
    return emit_view(rewriter, source, &v, c->rank, dims);
}

static oc_value *change_constant(oc_rewriter *rewriter, oc_value *source, const oc_tensor *data,
                                 const change *c) {
    return c->transposes ? transpose_constant(rewriter, source, c)
                         : reshape_constant(rewriter, source, data, c);
}

static oc_node *change_quantizer(oc_rewriter *rewriter, const oc_node *quantizer, const change *c) {
    const oc_tensor *data = oc_stored(oc_node_input(quantizer, 0));
    oc_node *copy = oc_emit_copy(rewriter, quantizer);
    for (size_t i = 0; i < oc_node_input_count(quantizer); i++) {
        oc_value *input = oc_node_input(quantizer, i);
        if (i == 0 || oc_tensor_count(oc_value_constant(input)) != 1 ||
            oc_value_rank(input) > c->rank)
            oc_node_set_input(copy, i, change_constant(rewriter, input, data, c));
    }
    return copy;
}

static oc_value *rearrange(oc_rewriter *rewriter, oc_value *value, const change *c) {
    if (oc_stored(value))
        return change_constant(rewriter, value, oc_stored(value), c);
    const oc_node *quantizer = oc_weight_quantizer(value);
    if (!quantizer)
        return c->transposes ? oc_emit_transpose(rewriter, value, c->rank, c->list)
                             : oc_emit_reshape(rewriter, value, c->rank, c->list);
    return oc_with_datatype_of(oc_result(rewriter, change_quantizer(rewriter, quantizer, c)),
                               value);
}

oc_value *oc_transposed(oc_rewriter *rewriter, oc_value *value, int64_t rank, const int64_t *perm) {
    return rank == 0 ? value : rearrange(rewriter, value, &(change){true, rank, perm});
}

oc_value *oc_reshaped(oc_rewriter *rewriter, oc_value *value, int64_t rank, const int64_t *dims) {
    return rearrange(rewriter, value, &(change){false, rank, dims});
}

oc_value *oc_at_rank(oc_rewriter *rewriter, oc_value *value, int64_t rank) {
    if (oc_value_rank(value) == rank || !oc_is_weight(value))
        return oc_unsqueezed_to(rewriter, value, rank);
    const oc_node *quantizer = oc_weight_quantizer(value);
    const oc_tensor *data = oc_stored(quantizer ? oc_node_input(quantizer, 0) : value);
    return oc_reshaped(rewriter, value, rank, view_at_rank(rewriter, data, rank).dims);
}
