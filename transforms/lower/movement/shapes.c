/* Reshapes to sizes that inference knows. */
#include "movement.h"

const oc_dim *oc_dims_of(const oc_value *value) {
    return oc_type_dims(oc_value_type(value));
}

oc_dim oc_elements_along(const oc_value *value, int64_t first, int64_t end) {
    return end > first ? oc_dim_product(oc_dims_of(value) + first, end - first) : oc_dim_of(1);
}

oc_value *oc_in_shape(oc_rewriter *rewriter, oc_value *value, int64_t rank, const oc_dim *dims) {
    if (!value)
        return NULL;
    int64_t *target = oc_scratch(rewriter, (size_t)rank, sizeof *target);
    int64_t open = 0, moved = 0;
    bool is_same = oc_value_rank(value) == rank;
    for (int64_t axis = 0; axis < rank; axis++) {
        bool stays = oc_dim_equal(dims[axis], oc_value_dim(value, axis));
        is_same &= stays;
        if (oc_dim_is_number(dims[axis], &target[axis]) && target[axis] > 0)
            continue;
        target[axis] = 0;
        open++;
        moved += !stays;
    }
    if (is_same)
        return value;
    /* A 0 copies a size. Beside one that may be 0, a -1 cannot be worked out. */
    if (open > 1 && moved > 0)
        return oc_cannot_lower(rewriter, "more than one of its sizes is not fixed");
    for (int64_t axis = 0; open == 1 && axis < rank; axis++)
        target[axis] = target[axis] ? target[axis] : -1;
    return oc_emit_reshape(rewriter, value, rank, target);
}

oc_value *oc_in_shape_of(oc_rewriter *rewriter, oc_value *value, const oc_value *model) {
    return oc_value_rank(model) == OC_UNKNOWN_RANK
               ? oc_cannot_lower(rewriter, "the rank of its result is unknown")
               : oc_in_shape(rewriter, value, oc_value_rank(model), oc_dims_of(model));
}
