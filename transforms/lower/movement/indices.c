/* Turns the indices of GatherND, GatherElements and their Scatters into positions on one axis.
 *
 *     x[2,3,4] at [[0, 1], [1, -1]]   ->   x as [6,4] at [1, 5] */
#include "movement.h"

static oc_value *from_start(oc_rewriter *rewriter, oc_value *indices, oc_value *sizes) {
    return OC_APPLY(rewriter, "Where", oc_apply_number(rewriter, "Less", indices, 0),
                    OC_APPLY(rewriter, "Add", indices, sizes), indices);
}

/* Adds to each place what its own position along this axis stands for. */
static oc_value *with_own_position(oc_rewriter *rewriter, oc_value *places, int64_t axis,
                                   int64_t stride) {
    int64_t count = places ? oc_table_size(places, axis, axis + 1) : 1;
    if (count == 1)
        return places;
    if (count < 0)
        return oc_cannot_lower(rewriter, "the sizes of its indices are not fixed");
    int64_t rank = oc_value_rank(places) - axis, *dims = oc_repeated_int(rewriter, rank, 1);
    dims[0] = count;
    return OC_APPLY(rewriter, "Add", places,
                    oc_reshaped(rewriter, oc_progression(rewriter, 0, stride, count), rank, dims));
}

static oc_value *places_of_tuples(oc_rewriter *rewriter, oc_value *indices, int64_t batch_axes,
                                  const int64_t *sizes, const int64_t *strides) {
    size_t length = (size_t)oc_axis_size(indices, -1);
    oc_ints last = oc_int_range(rewriter, oc_value_rank(indices) - 1, oc_value_rank(indices));
    oc_value *places = from_start(rewriter, indices,
                                  oc_constant_ints(rewriter, "sizes", length, sizes + batch_axes));
    if (length > 1) {
        places = OC_APPLY(rewriter, "Mul", places,
                          oc_constant_ints(rewriter, "strides", length, strides + batch_axes));
        places = oc_over_axes(rewriter, "ReduceSum", places, &last);
    }
    places = oc_over_axes(rewriter, "Squeeze", places, &last);
    for (int64_t axis = 0; axis < batch_axes; axis++)
        places = with_own_position(rewriter, places, axis, strides[axis]);
    return places;
}

static oc_value *places_of_elements(oc_rewriter *rewriter, oc_value *indices, int64_t along,
                                    const int64_t *sizes, const int64_t *strides) {
    oc_value *places =
        from_start(rewriter, indices, oc_scalar(rewriter, "size", OC_INT64, (double)sizes[along]));
    if (strides[along] != 1)
        places = oc_apply_number(rewriter, "Mul", places, (double)strides[along]);
    for (int64_t axis = 0; axis < oc_value_rank(indices); axis++)
        if (axis != along)
            places = with_own_position(rewriter, places, axis, strides[axis]);
    return places;
}

bool oc_flatten_indices(oc_rewriter *rewriter, const oc_node *node, oc_flat_indices *flat) {
    const oc_value *data = oc_node_input(node, 0);
    oc_value *given = oc_node_input(node, 1);
    bool has_tuples = oc_node_is(node, "GatherND") || oc_node_is(node, "ScatterND");
    int64_t rank = oc_value_rank(data), batch_axes = oc_node_int(node, "batch_dims", 0);
    int64_t along = oc_axis_from_start(oc_node_int(node, "axis", 0), rank);
    int64_t depth = has_tuples ? batch_axes + oc_axis_size(given, -1) : rank;
    if (oc_value_rank(given) < 1 || along < 0 || batch_axes < 0 || depth <= batch_axes ||
        depth > rank)
        return oc_decline(rewriter, "the shape of its data or of its indices is not known");
    int64_t *sizes = oc_repeated_int(rewriter, depth, 0);
    int64_t *strides = oc_repeated_int(rewriter, depth, 1);
    for (int64_t axis = 0; axis < depth; axis++) {
        oc_dim_is_number(oc_value_dim(data, axis), &sizes[axis]);
        if (!oc_dim_is_number(oc_elements_along(data, axis + 1, depth), &strides[axis]) ||
            strides[axis] < 1 || strides[axis] > INT32_MAX)
            return oc_decline(rewriter, "the sizes that it indexes are not fixed");
    }
    oc_value *indices = oc_cast_to(rewriter, given, OC_INT64);
    oc_value *places = has_tuples ? places_of_tuples(rewriter, indices, batch_axes, sizes, strides)
                                  : places_of_elements(rewriter, indices, along, sizes, strides);
    *flat =
        (oc_flat_indices){depth, oc_value_constant(given) ? oc_folded(rewriter, places) : places};
    return flat->places;
}
