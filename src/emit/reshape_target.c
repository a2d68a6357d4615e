#include "onnxclean/emit.h"

/* Whether the Reshape that makes `result` leaves this axis to be worked out, and so already fails
 * where the other sizes multiply to 0. With allowzero, onnxruntime does not. */
static bool is_left_open(const oc_value *result, int64_t axis) {
    const oc_node *reshape = oc_made_by(result, "Reshape");
    const oc_value *target = reshape ? oc_node_input(reshape, 1) : NULL;
    const oc_dim *elements = target ? oc_value_elements(target) : NULL;
    return elements && oc_dim_is(elements[axis], -1) && !oc_node_int(reshape, "allowzero", 0);
}

int64_t *oc_constant_target(oc_rewriter *rewriter, const oc_value *source, const oc_value *result) {
    int64_t rank = oc_value_rank(result);
    if (rank == OC_UNKNOWN_RANK)
        return NULL;
    int64_t *target = oc_scratch(rewriter, (size_t)rank, sizeof *target);
    int64_t open_axis = -1;
    int64_t copied_axis = -1;
    int64_t copies = 0;
    bool may_be_empty = false;
    for (int64_t axis = 0; axis < rank; axis++) {
        oc_dim size = oc_value_dim(result, axis);
        if (oc_dim_is_number(size, &target[axis]) && target[axis] > 0)
            continue;
        if (oc_dim_equal(size, oc_value_dim(source, axis))) {
            target[axis] = 0;
            copied_axis = axis;
            copies++;
            may_be_empty |= !oc_dim_less(oc_dim_of(0), size);
        } else if (open_axis < 0) {
            target[axis] = -1;
            open_axis = axis;
        } else {
            return NULL;
        }
    }
    if (open_axis >= 0 && may_be_empty && !is_left_open(result, open_axis))
        return NULL;
    /* More importers understand -1 than 0. */
    if (open_axis < 0 && copies == 1)
        target[copied_axis] = -1;
    return target;
}
