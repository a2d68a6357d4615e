/* Shape rules and kernels of the elementwise operators. */
#include "ops/math/loops.h"

static bool check_choice(oc_call *call) {
    const oc_loops *loops = call->op->data;
    int choice = 0;
    return !loops->choices || oc_call_choice(call, loops->alpha, loops->choices, &choice);
}

bool oc_infer_unary(oc_call *call) {
    return check_choice(call) && oc_infer_same_shape(call);
}

bool oc_infer_equal_shapes(oc_call *call) {
    int64_t rank = oc_input_rank(call, 0);
    oc_dim *dims = oc_set_output_shape(call, 0, rank, oc_input_dims(call, 0));
    for (size_t i = 1; i < call->input_count; i++) {
        if (!oc_expect_rank(call, i, rank, rank))
            return false;
        for (int64_t axis = 0; axis < rank; axis++)
            if (!oc_unify(call, "the sizes of inputs that are not broadcast", dims[axis],
                          oc_input_dims(call, i)[axis], &dims[axis]))
                return false;
    }
    return true;
}

bool oc_expect_fit_at(oc_call *call, int64_t axis) {
    int64_t room = oc_input_rank(call, 0);
    int64_t rank = oc_input_rank(call, 1);
    if (oc_type_element_count(call->inputs[1].type) == 1)
        return true;
    if (axis < 0 || axis > room - rank)
        return oc_call_fail(call, "the shape %s does not fit into %s at axis %" PRId64,
                            oc_shape_describe(call->arena, rank, oc_input_dims(call, 1)),
                            oc_shape_describe(call->arena, room, oc_input_dims(call, 0)), axis);
    return oc_expect_broadcast_to(call, 1, rank, oc_input_dims(call, 0) + axis);
}

/* The axis of the result at which input 1 starts. */
static int64_t second_axis(const oc_call *call, int64_t rank) {
    int64_t suffix = rank - oc_input_rank(call, 1);
    if (call->version >= 7 || !oc_call_int(call, "broadcast", 0) || !oc_call_attr(call, "axis"))
        return suffix;
    int64_t axis = oc_call_int(call, "axis", 0);
    return axis < 0 ? axis + rank : axis;
}

bool oc_infer_binary(oc_call *call) {
    if (call->version >= 7)
        return oc_infer_broadcast(call) && check_choice(call);
    if (!oc_call_int(call, "broadcast", 0))
        return oc_infer_equal_shapes(call);
    return oc_expect_fit_at(call, second_axis(call, oc_input_rank(call, 0))) &&
           oc_infer_same_shape(call);
}

bool oc_run_binary_at(oc_call *call, int64_t axis) {
    oc_tensor *y = oc_output_in_place(call, 0);
    if (!y)
        return false;
    oc_strided terms[] = {oc_strided_of(call, oc_input(call, 0), y),
                          oc_strided_at(call, oc_input(call, 1), y, axis)};
    return oc_loops_apply(call, call->op->data, OC_COUNT(terms), terms, y);
}

bool oc_run_binary(oc_call *call) {
    return oc_run_binary_at(call, second_axis(call, call->outputs[0].type->rank));
}

bool oc_run_unary(oc_call *call) {
    oc_tensor *y = oc_output_in_place(call, 0);
    if (!y)
        return false;
    oc_strided x = oc_strided_of(call, oc_input(call, 0), y);
    return oc_loops_apply(call, call->op->data, 1, &x, y);
}
