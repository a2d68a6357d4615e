/* Reading elements by index, and finding the places that indices point to. */
#include "ops/movement/movement.h"

static void append_sizes(oc_shape *shape, const oc_type *type, int64_t from, int64_t to) {
    for (int64_t i = from; i < to; i++)
        shape->dims[shape->rank++] = type->dims[i];
}

static bool infer_gather(oc_call *call) {
    const oc_type *data = call->inputs[0].type;
    const oc_type *indices = call->inputs[1].type;
    int64_t axis = 0;
    if (!oc_axis_attr(call, 0, &axis))
        return false;
    oc_shape shape = {0, oc_set_output_shape(call, 0, data->rank + indices->rank - 1, NULL)};
    append_sizes(&shape, data, 0, axis);
    append_sizes(&shape, indices, 0, indices->rank);
    append_sizes(&shape, data, axis + 1, data->rank);
    return true;
}

/* The indices of input 1, counted from the front of an axis of this size. */
static int64_t *resolve_indices(oc_call *call, int64_t size) {
    const oc_tensor *given = oc_input(call, 1);
    int64_t *indices = oc_scratch_copy(call, given, OC_INT64);
    for (int64_t i = 0; indices && i < given->count; i++)
        if (!oc_resolve_index(call, indices[i], size, &indices[i]))
            return NULL;
    return indices;
}

/* oc_take, for a weight that lies unaligned in its file. */
static void take_stored(oc_tensor *y, const oc_tensor *x, int64_t axis, int64_t count,
                        const int64_t *indices) {
    oc_around around = oc_around_axis(x, axis);
    for (int64_t run = 0; run * around.inner < y->count; run++) {
        int64_t source = run / count * around.length + indices[run % count];
        oc_tensor_read(x, source * around.inner, around.inner, x->dtype,
                       oc_element_at(y, run * around.inner));
    }
}

static bool run_gather(oc_call *call) {
    const oc_tensor *x = oc_input(call, 0);
    int64_t axis = 0;
    const int64_t *indices =
        oc_axis_attr(call, 0, &axis) ? resolve_indices(call, x->dims[axis]) : NULL;
    oc_tensor *y = indices ? oc_output(call, 0) : NULL;
    if (y && x->data)
        oc_take(call->arena, y, x, axis, oc_input(call, 1)->count, indices);
    else if (y)
        take_stored(y, x, axis, oc_input(call, 1)->count, indices);
    return y;
}

bool oc_check_element_indices(oc_call *call) {
    int64_t rank = oc_input_rank(call, 0);
    int64_t axis = 0;
    if (!oc_axis_attr(call, 0, &axis) || !oc_expect_rank(call, 1, rank, rank))
        return false;
    for (int64_t i = 0; i < rank; i++)
        if (i != axis && oc_dim_less(oc_input_dims(call, 0)[i], oc_input_dims(call, 1)[i]))
            return oc_call_fail(call, "the indices are longer than the data along axis %" PRId64,
                                i);
    return true;
}

bool oc_element_places(oc_call *call, oc_places *places) {
    const oc_tensor *x = oc_input(call, 0);
    const oc_tensor *indices = oc_input(call, 1);
    int64_t axis = 0;
    int64_t *offsets = oc_axis_attr(call, 0, &axis) ? resolve_indices(call, x->dims[axis]) : NULL;
    if (!offsets)
        return false;
    *places = (oc_places){indices->count, 1, offsets};
    int64_t *across = oc_strides(call->arena, x->rank, x->dims);
    int64_t along = across[axis];
    across[axis] = 0;
    const int64_t *strides[] = {across};
    for (oc_walk w = oc_walk_new(call->arena, x->rank, indices->dims, 1, strides);
         oc_walk_next(&w);)
        for (int64_t i = 0; i < w.length; i++, offsets++)
            *offsets = *offsets * along + w.offset[0] + i * w.step[0];
    return true;
}

bool oc_check_tuple_indices(oc_call *call, oc_shape *shape) {
    const oc_type *data = call->inputs[0].type;
    const oc_type *indices = call->inputs[1].type;
    int64_t batch = oc_call_int(call, "batch_dims", 0);
    if (batch < 0 || batch >= oc_min(data->rank, indices->rank))
        return oc_call_fail(call, "the data and the indices each need a rank above %" PRId64,
                            batch);
    *shape = (oc_shape){OC_UNKNOWN_RANK};
    int64_t width = 0;
    if (!oc_dim_is_number(indices->dims[indices->rank - 1], &width))
        return true;
    if (width < 0 || width > data->rank - batch)
        return oc_call_fail(call, "an index has %" PRId64 " coordinates, too many for %s", width,
                            oc_type_describe(call->arena, data));
    *shape = (oc_shape){0, OC_NEW_ARRAY(call->arena, oc_dim, data->rank + indices->rank)};
    append_sizes(shape, indices, 0, indices->rank - 1);
    append_sizes(shape, data, batch + width, data->rank);
    for (int64_t i = 0; i < batch; i++)
        if (!oc_unify(call, "the batch sizes", data->dims[i], indices->dims[i], &shape->dims[i]))
            return false;
    return true;
}

bool oc_tuple_places(oc_call *call, oc_places *places) {
    const oc_tensor *x = oc_input(call, 0);
    const oc_tensor *indices = oc_input(call, 1);
    int64_t batch = oc_call_int(call, "batch_dims", 0);
    int64_t width = indices->dims[indices->rank - 1];
    int64_t per_batch = oc_product(indices->dims + batch, indices->rank - 1 - batch);
    places->count = oc_product(indices->dims, indices->rank - 1);
    places->length = oc_product(x->dims + batch + width, x->rank - batch - width);
    places->offsets = oc_call_scratch(call, places->count, sizeof *places->offsets);
    const int64_t *coordinates = places->offsets ? oc_input_as(call, 1, OC_INT64) : NULL;
    if (!coordinates)
        return false;
    for (int64_t i = 0; i < places->count; i++) {
        int64_t run = i / per_batch;
        for (int64_t axis = batch; axis < batch + width; axis++) {
            int64_t coordinate = 0;
            if (!oc_resolve_index(call, *coordinates++, x->dims[axis], &coordinate))
                return false;
            run = run * x->dims[axis] + coordinate;
        }
        places->offsets[i] = run * places->length;
    }
    return true;
}

static bool gather_places(oc_call *call, oc_places places) {
    oc_tensor *y = oc_output(call, 0);
    for (int64_t i = 0; y && i < places.count; i++)
        oc_copy_elements(y, i * places.length, oc_input(call, 0), places.offsets[i], places.length);
    return y;
}

static bool infer_gather_elements(oc_call *call) {
    oc_set_output_shape(call, 0, oc_input_rank(call, 1), oc_input_dims(call, 1));
    return oc_check_element_indices(call);
}

static bool run_gather_elements(oc_call *call) {
    oc_places places = {0};
    return oc_element_places(call, &places) && gather_places(call, places);
}

static bool infer_gather_nd(oc_call *call) {
    oc_shape shape = {0};
    if (!oc_check_tuple_indices(call, &shape))
        return false;
    if (shape.rank != OC_UNKNOWN_RANK)
        oc_set_output_shape(call, 0, shape.rank, shape.dims);
    return true;
}

static bool run_gather_nd(oc_call *call) {
    oc_places places = {0};
    return oc_tuple_places(call, &places) && gather_places(call, places);
}

const oc_operator oc_gather_ops[] = {
    OC_OP("Gather", OC_MOVEMENT, infer_gather, run_gather,
          OC_MOVES_FIRST | OC_SAMPLES_FIRST | OC_FLOAT16_SAFE, .range = oc_derive_gather,
          .datatype = oc_typing_kept, .roles = {[1] = OC_ROLE_INDICES}, .map_axes = oc_map_gather),
    OC_OP("GatherElements", OC_MOVEMENT, infer_gather_elements, run_gather_elements, OC_MOVES_FIRST,
          .range = oc_derive_any_element, .datatype = oc_typing_kept,
          .roles = {[1] = OC_ROLE_INDICES}, .map_axes = oc_map_mixing),
    OC_OP("GatherND", OC_MOVEMENT, infer_gather_nd, run_gather_nd, OC_MOVES_FIRST,
          .range = oc_derive_any_element, .datatype = oc_typing_kept,
          .roles = {[1] = OC_ROLE_COORDINATES}),
    {0},
};
