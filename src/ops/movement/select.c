/* Operators that keep or reorder elements by a condition, a diagonal or a length. */
#include "ops/movement/movement.h"

static bool infer_compress(oc_call *call) {
    if (!oc_call_attr(call, "axis")) {
        oc_set_output_shape(call, 0, 1, NULL);
        return oc_expect_rank(call, 1, 1, 1);
    }
    int64_t axis = 0;
    if (!oc_axis_attr(call, 0, &axis))
        return false;
    oc_start_from_input(call, 0)[axis] = oc_dim_unknown();
    return oc_expect_rank(call, 1, 1, 1);
}

/* Keeps the slices of `x` that the condition picks. It may be shorter than the axis. */
static bool compress(oc_call *call, const oc_tensor *x, int64_t axis) {
    const oc_tensor *condition = oc_input(call, 1);
    int64_t *indices = oc_call_scratch(call, condition->count, sizeof *indices);
    if (!indices)
        return false;
    int64_t count = 0;
    for (int64_t i = 0; i < condition->count; i++)
        if (((const uint8_t *)condition->data)[i] &&
            !oc_resolve_index(call, i, x->dims[axis], &indices[count++]))
            return false;
    int64_t *dims = OC_COPY_ARRAY(call->arena, int64_t, x->dims, x->rank);
    dims[axis] = count;
    oc_tensor *y = oc_output_shaped(call, 0, x->rank, dims);
    if (y)
        oc_take(call->arena, y, x, axis, count, indices);
    return y;
}

static bool run_compress(oc_call *call) {
    return oc_along_optional_axis(call, compress);
}

static bool infer_non_zero(oc_call *call) {
    oc_dim *dims = oc_set_output_shape(call, 0, 2, NULL);
    /* For a scalar, ONNX gives no row and onnxruntime one. */
    if (oc_input_rank(call, 0) > 0)
        dims[0] = oc_dim_of(oc_input_rank(call, 0));
    return true;
}

static bool is_non_zero(const oc_tensor *x, int64_t index) {
    const void *element = oc_element_at(x, index);
    switch (x->dtype) {
    case OC_STRING: return ((const oc_string *)element)->size > 0;
    case OC_COMPLEX64: return ((const float *)element)[0] != 0 || ((const float *)element)[1] != 0;
    case OC_COMPLEX128:
        return ((const double *)element)[0] != 0 || ((const double *)element)[1] != 0;
    default: return oc_tensor_real(x, index) != 0;
    }
}

static bool run_non_zero(oc_call *call) {
    const oc_tensor *x = oc_input(call, 0);
    int64_t count = 0;
    for (int64_t i = 0; i < x->count; i++)
        count += is_non_zero(x, i);
    oc_tensor *y = oc_output_shaped(call, 0, 2, (int64_t[]){x->rank, count});
    if (!y)
        return false;
    int64_t *coordinates = y->data;
    int64_t *position = OC_NEW_ARRAY(call->arena, int64_t, x->rank);
    for (int64_t i = 0, found = 0; found < count; i++) {
        if (is_non_zero(x, i)) {
            for (int64_t axis = 0; axis < x->rank; axis++)
                coordinates[axis * count + found] = position[axis];
            found++;
        }
        oc_next_position(position, x->rank, x->dims);
    }
    return true;
}

static bool infer_trilu(oc_call *call) {
    return oc_expect_rank(call, 0, 2, INT64_MAX) && oc_expect_scalar(call, 1) &&
           oc_infer_same_shape(call);
}

static bool run_trilu(oc_call *call, oc_tensor *y) {
    int64_t rows = y->dims[y->rank - 2];
    int64_t columns = y->dims[y->rank - 1];
    int64_t k = oc_input(call, 1) ? oc_tensor_int(oc_input(call, 1), 0) : 0;
    bool is_upper = oc_call_int(call, "upper", 1);
    for (int64_t row = 0; row < y->count / columns; row++) {
        int64_t diagonal = row % rows + oc_clamp(k, -rows, columns);
        int64_t from = is_upper ? oc_clamp(diagonal, 0, columns) : 0;
        int64_t to = is_upper ? columns : oc_clamp(diagonal + 1, 0, columns);
        int64_t first = row * columns + from;
        oc_copy_elements(y, first, oc_input(call, 0), first, to - from);
    }
    return true;
}

static bool infer_reverse_sequence(oc_call *call) {
    int64_t batch_axis = oc_call_int(call, "batch_axis", 1);
    if (batch_axis < 0 || batch_axis > 1 || oc_call_int(call, "time_axis", 0) != 1 - batch_axis)
        return oc_call_fail(call, "'batch_axis' and 'time_axis' must be 0 and 1, in either order");
    if (!oc_expect_rank(call, 0, 2, INT64_MAX) || !oc_expect_rank(call, 1, 1, 1))
        return false;
    oc_dim *batch = &oc_start_from_input(call, 0)[batch_axis];
    return oc_unify(call, "the batch sizes", *batch, oc_input_dims(call, 1)[0], batch);
}

static bool run_reverse_sequence(oc_call *call, oc_tensor *y) {
    int64_t batch_axis = oc_call_int(call, "batch_axis", 1);
    int64_t steps = y->dims[1 - batch_axis];
    const int64_t *strides = oc_strides(call->arena, y->rank, y->dims);
    int64_t step_stride = strides[1 - batch_axis];
    for (int64_t batch = 0; batch < y->dims[batch_axis]; batch++) {
        int64_t length = oc_tensor_int(oc_input(call, 1), batch);
        if (length < 0 || length > steps)
            return oc_call_fail(call, "the length %" PRId64 " is outside 0 to %" PRId64, length,
                                steps);
        int64_t first = batch * strides[batch_axis];
        for (int64_t t = 0; t < steps; t++)
            oc_copy_elements(y, first + t * step_stride, oc_input(call, 0),
                             first + (t < length ? length - 1 - t : t) * step_stride, strides[1]);
    }
    return true;
}

const oc_operator oc_select_ops[] = {
    OC_OP("Compress", OC_MOVEMENT, infer_compress, run_compress, 0, .range = oc_derive_any_element,
          .map_axes = oc_map_mixing),
    OC_OP("NonZero", OC_OTHER, infer_non_zero, run_non_zero, OC_ANY_RANK | OC_JUMPS,
          OC_OPEN(oc_open_scalar)),
    OC_OP("ReverseSequence", OC_MOVEMENT, infer_reverse_sequence, run_reverse_sequence,
          OC_MOVES_FIRST, .range = oc_derive_any_element, .map_axes = oc_map_mixing),
    OC_OP("Trilu", OC_MOVEMENT, infer_trilu, run_trilu, 0, .map_axes = oc_map_mixing),
    {0},
};
