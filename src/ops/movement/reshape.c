/* Operators that give the same elements another shape. */
#include "ops/movement/movement.h"

static bool infer_identity(oc_call *call) {
    oc_set_output_type(call, 0, call->inputs[0].type);
    return true;
}

static bool run_identity(oc_call *call) {
    if (oc_input(call, 0))
        return oc_run_as_view(call);
    oc_output_datum(call, 0, oc_datum_retain(oc_input_datum(call, 0)));
    return true;
}

static bool cannot_reshape(oc_call *call, oc_list target, const char *reason) {
    return oc_call_fail(call, "%s cannot be reshaped to %s: %s",
                        oc_type_describe(call->arena, call->inputs[0].type),
                        oc_shape_describe(call->arena, target.count, target.items), reason);
}

static bool copies_size(const oc_call *call, oc_list target, int64_t axis) {
    return axis < target.count && oc_dim_is(target.items[axis], 0) &&
           !oc_call_int(call, "allowzero", 0);
}

/* A computed size may turn out to be 0, and copy, or to be -1. */
static oc_dim stated_size(const oc_call *call, oc_list target, int64_t axis) {
    int64_t rank = oc_input_rank(call, 0);
    oc_dim size = target.items[axis];
    if (!oc_is_size(call, 1, size))
        return oc_dim_unknown();
    if (oc_call_int(call, "allowzero", 0) || (rank != OC_UNKNOWN_RANK && axis >= rank))
        return size;
    return oc_dim_nonzero_or(size, axis < rank ? oc_input_dims(call, 0)[axis] : oc_dim_unknown());
}

/* The size that is left for axis `open`. Copied sizes cancel, even if they are 0 or unknown. */
static oc_dim remaining_size(const oc_call *call, oc_list target, const oc_dim *dims,
                             int64_t open) {
    oc_dim total = oc_dim_of(1);
    oc_dim taken = oc_dim_of(1);
    for (int64_t i = 0; i < oc_input_rank(call, 0); i++)
        if (!copies_size(call, target, i))
            total = oc_dim_mul(total, oc_input_dims(call, 0)[i]);
    for (int64_t i = 0; i < target.count; i++)
        if (i != open && !copies_size(call, target, i))
            taken = oc_dim_mul(taken, dims[i]);
    return oc_dim_floor_div(total, taken);
}

/* The axis whose size follows from the others, or -1: the one that holds a -1, or else the only
 * one that is in doubt, if the others cannot be 0. */
static int64_t open_axis(const oc_call *call, oc_list target, const oc_dim *dims) {
    int64_t doubtful = -1;
    int64_t not_positive = 0;
    for (int64_t i = 0; i < target.count; i++) {
        if (oc_dim_is(target.items[i], -1))
            return i;
        if (!copies_size(call, target, i) && !oc_dim_equal(dims[i], target.items[i]))
            doubtful = i;
        not_positive += !oc_dim_less(oc_dim_of(0), target.items[i]);
    }
    return not_positive == 1 ? doubtful : -1;
}

static bool check_target(oc_call *call, oc_list target) {
    int64_t rank = oc_input_rank(call, 0);
    int64_t wildcards = 0;
    for (int64_t i = 0; i < target.count; i++) {
        if (oc_dim_less(target.items[i], oc_dim_of(-1)))
            return cannot_reshape(call, target, "a size is below -1");
        if (oc_dim_is(target.items[i], -1) && wildcards++ > 0)
            return cannot_reshape(call, target, "only one size may be -1");
        if (copies_size(call, target, i) && rank != OC_UNKNOWN_RANK && i >= rank)
            return cannot_reshape(call, target, "a 0 stands for a size that the input lacks");
    }
    return true;
}

static bool infer_reshape(oc_call *call) {
    oc_list target = oc_call_list(call, 1, "shape");
    if (!target.is_given)
        return oc_call_fail(call, "it has no 'shape'");
    if (target.count < 0)
        return true;
    if (!check_target(call, target))
        return false;
    int64_t rank = oc_input_rank(call, 0);
    oc_dim *dims = oc_set_output_shape(call, 0, target.count, NULL);
    for (int64_t i = 0; i < target.count; i++)
        dims[i] = stated_size(call, target, i);
    if (rank == OC_UNKNOWN_RANK)
        return true;
    int64_t open = open_axis(call, target, dims);
    if (open >= 0)
        dims[open] = remaining_size(call, target, dims, open);
    if (call->is_running && open >= 0 && oc_dim_is_unknown(dims[open]))
        return cannot_reshape(call, target, "the other sizes do not determine the -1");
    oc_dim before = oc_dim_product(oc_input_dims(call, 0), rank);
    oc_dim after = oc_dim_product(dims, target.count);
    if (call->is_running ? !oc_dim_equal(before, after) : oc_dim_differs(before, after))
        return cannot_reshape(call, target, "the numbers of elements differ");
    return true;
}

static bool infer_flatten(oc_call *call) {
    oc_dim *dims = oc_set_output_shape(call, 0, 2, NULL);
    int64_t rank = oc_input_rank(call, 0);
    if (rank == OC_UNKNOWN_RANK)
        return true;
    int64_t axis = oc_call_int(call, "axis", 1);
    if (axis != rank && !oc_call_axis(call, axis, rank, &axis))
        return false;
    dims[0] = oc_dim_product(oc_input_dims(call, 0), axis);
    dims[1] =
        axis < rank ? oc_dim_product(oc_input_dims(call, 0) + axis, rank - axis) : oc_dim_of(1);
    return true;
}

/* For each of `rank` axes, whether it is in the list. */
static bool *mark_axes(oc_call *call, oc_list list, int64_t rank) {
    const int64_t *axes = oc_list_axes(call, list, list.count, rank);
    if (!axes)
        return NULL;
    bool *is_listed = OC_NEW_ARRAY(call->arena, bool, rank);
    for (int64_t i = 0; i < list.count; i++)
        is_listed[axes[i]] = true;
    return is_listed;
}

static bool infer_squeeze(oc_call *call) {
    int64_t rank = oc_input_rank(call, 0);
    oc_list axes = oc_call_list(call, 1, "axes");
    if (oc_list_is_open(axes)) {
        if (axes.count >= 0 && axes.count <= rank)
            oc_set_output_shape(call, 0, rank - axes.count, NULL);
        return true;
    }
    const bool *is_listed = mark_axes(call, axes, rank);
    if (!is_listed)
        return false;
    oc_shape kept = {0, OC_NEW_ARRAY(call->arena, oc_dim, rank)};
    for (int64_t i = 0; i < rank; i++) {
        oc_dim size = oc_input_dims(call, 0)[i];
        bool is_never_one = oc_dim_differs(size, oc_dim_of(1));
        if (is_listed[i] && is_never_one)
            return oc_call_fail(call, "axis %" PRId64 " has the size %s, so it cannot be removed",
                                i, oc_dim_describe(call->arena, size));
        if (axes.is_given && axes.count == 0 && !is_never_one)
            return oc_call_unsupported(call, "its axes are empty: by ONNX it removes no axis, and "
                                             "in runtimes every axis of size 1");
        if (axes.is_given ? !is_listed[i] : is_never_one)
            kept.dims[kept.rank++] = size;
        else if (!axes.is_given && !oc_dim_is(size, 1))
            return true; /* the rank depends on this size */
    }
    oc_set_output_shape(call, 0, kept.rank, kept.dims);
    return true;
}

static bool infer_unsqueeze(oc_call *call) {
    oc_list axes = oc_call_list(call, 1, "axes");
    if (axes.count < 0)
        return true;
    int64_t rank = oc_input_rank(call, 0) + axes.count;
    oc_dim *dims = oc_set_output_shape(call, 0, rank, NULL);
    if (oc_list_is_open(axes))
        return true;
    const bool *is_new = mark_axes(call, axes, rank);
    for (int64_t i = 0, next = 0; is_new && i < rank; i++)
        dims[i] = is_new[i] ? oc_dim_of(1) : oc_input_dims(call, 0)[next++];
    return is_new;
}

const oc_operator oc_reshape_ops[] = {
    OC_OP("Flatten", OC_MOVEMENT, infer_flatten, oc_run_as_view,
          OC_MOVES_FIRST | OC_ANY_RANK | OC_FLOAT16_SAFE | OC_NO_COST, .range = oc_derive_reshape,
          .datatype = oc_typing_kept, .map_axes = oc_map_flatten),
    OC_OP("Identity", OC_UNARY, infer_identity, run_identity,
          OC_MOVES_FIRST | OC_ANY_RANK | OC_NEVER_ROUNDS | OC_FLOAT16_SAFE | OC_NO_COST,
          .range = oc_derive_copy, .datatype = oc_typing_kept),
    OC_OP("Reshape", OC_MOVEMENT, infer_reshape, oc_run_as_view,
          OC_MOVES_FIRST | OC_ANY_RANK | OC_FLOAT16_SAFE | OC_NO_COST | OC_ARRANGES,
          .range = oc_derive_reshape, .datatype = oc_typing_kept, OC_OPEN(oc_open_target),
          .roles = {[1] = OC_ROLE_TARGET}, .map_axes = oc_map_reshape),
    OC_OP("Squeeze", OC_MOVEMENT, infer_squeeze, oc_run_as_view, OC_MOVES_FIRST | OC_FLOAT16_SAFE,
          .range = oc_derive_reshape, .datatype = oc_typing_kept, .map_axes = oc_map_squeeze),
    OC_OP("Unsqueeze", OC_MOVEMENT, infer_unsqueeze, oc_run_as_view,
          OC_MOVES_FIRST | OC_FLOAT16_SAFE | OC_ARRANGES, .range = oc_derive_reshape,
          .datatype = oc_typing_kept, .map_axes = oc_map_unsqueeze),
    {0},
};
