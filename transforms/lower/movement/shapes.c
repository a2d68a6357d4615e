/* Reshapes to sizes that inference knows, and other small pieces. */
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

int64_t oc_table_size(const oc_value *value, int64_t first, int64_t end) {
    int64_t size = 0;
    bool is_fixed = first >= 0 && end <= oc_value_rank(value) &&
                    oc_dim_is_number(oc_elements_along(value, first, end), &size);
    return is_fixed && size > 0 && size <= OC_LARGEST_TABLE ? size : -1;
}

oc_value *oc_with_axes_as(oc_rewriter *rewriter, oc_value *value, int64_t first, int64_t end,
                          int64_t count, const oc_dim *dims) {
    if (!value)
        return NULL;
    int64_t rank = oc_value_rank(value) - (end - first) + count;
    oc_dim *all = oc_scratch(rewriter, (size_t)rank, sizeof *all);
    for (int64_t axis = 0; axis < rank; axis++)
        all[axis] = axis < first           ? oc_value_dim(value, axis)
                    : axis < first + count ? dims[axis - first]
                                           : oc_value_dim(value, axis - rank);
    return oc_in_shape(rewriter, value, rank, all);
}

oc_value *oc_with_one_axis_for(oc_rewriter *rewriter, oc_value *value, int64_t first, int64_t end) {
    return value ? oc_with_axes_as(rewriter, value, first, end, 1,
                                   (oc_dim[]){oc_elements_along(value, first, end)})
                 : NULL;
}

oc_value *oc_progression(oc_rewriter *rewriter, int64_t start, int64_t step, int64_t count) {
    if (count > OC_LARGEST_TABLE)
        return oc_cannot_lower(rewriter, "it would take too many indices");
    int64_t *numbers = oc_repeated_int(rewriter, count, start);
    for (int64_t i = 0; i < count; i++)
        numbers[i] += i * step;
    return oc_constant_ints(rewriter, "indices", (size_t)count, numbers);
}

oc_value *oc_padded_along(oc_rewriter *rewriter, oc_value *value, int64_t axis, int64_t before,
                          int64_t after) {
    if (!value || (before == 0 && after == 0))
        return value;
    int64_t rank = oc_value_rank(value);
    oc_ints pads = {true, 2 * (size_t)rank, oc_repeated_int(rewriter, 2 * rank, 0)};
    pads.items[axis] = before;
    pads.items[rank + axis] = after;
    oc_node *pad = OC_EMIT(rewriter, "Pad", value);
    oc_give_ints(rewriter, pad, 1, "pads", &pads);
    return oc_result(rewriter, pad);
}
