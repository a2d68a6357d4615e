/* NonZero by sorting. Each element that counts gets a key that falls with its place, so TopK lists
 * those places first and in order. They are cut off at their count, and split by the strides. */
#include "../search/lowering.h"

static oc_value *non_zero(oc_rewriter *rewriter, oc_node *node) {
    enum { MOST_ELEMENTS = 1 << 24 }; /* as far as floats count */
    oc_value *x = oc_node_input(node, 0);
    int64_t rank = oc_value_rank(x), count = 0;
    if (rank < 0 || !oc_dim_is_number(oc_dim_product(oc_type_dims(oc_value_type(x)), rank), &count))
        return oc_cannot_lower(rewriter, "its sizes are not fixed");
    if (rank == 0 || count == 0 || count > MOST_ELEMENTS || oc_value_dtype(x) == OC_STRING)
        return oc_cannot_lower(rewriter, "its input is a scalar, empty, too large or of strings");
    const int64_t *sizes = oc_fixed_sizes(rewriter, rank, oc_type_dims(oc_value_type(x)));

    oc_value *flat = oc_emit_reshape(rewriter, x, 1, &count);
    oc_value *counts = oc_cast_to(rewriter, oc_cast_to(rewriter, flat, OC_BOOL), OC_FLOAT);
    oc_value *falling = OC_APPLY(
        rewriter, "Range", oc_scalar(rewriter, "start", OC_FLOAT, (double)count),
        oc_scalar(rewriter, "limit", OC_FLOAT, 0), oc_scalar(rewriter, "delta", OC_FLOAT, -1));
    oc_value *keys = OC_APPLY(rewriter, "Mul", counts, falling);
    oc_node *sorting =
        oc_emit(rewriter, "TopK", 2, (oc_value *[]){keys, oc_one_int(rewriter, "k", count)}, 2);
    oc_ints first_axis = oc_int_range(rewriter, 0, 1);
    oc_value *found =
        oc_cast_to(rewriter, oc_over_axes(rewriter, "ReduceSum", counts, &first_axis), OC_INT64);
    oc_value *places = OC_APPLY(rewriter, "Slice", oc_node_output(sorting, 1),
                                oc_one_int(rewriter, "starts", 0), found);
    places = oc_over_axes(rewriter, "Unsqueeze", places, &first_axis);
    if (rank == 1)
        return places;

    int64_t *strides = oc_repeated_int(rewriter, rank, 1), column[] = {rank, 1};
    for (int64_t axis = rank - 1; axis > 0; axis--)
        strides[axis - 1] = strides[axis] * sizes[axis];
    oc_value *steps = oc_reshaped(
        rewriter, oc_constant_ints(rewriter, "strides", (size_t)rank, strides), 2, column);
    oc_value *ends =
        oc_reshaped(rewriter, oc_constant_ints(rewriter, "sizes", (size_t)rank, sizes), 2, column);
    return OC_APPLY(rewriter, "Mod", OC_APPLY(rewriter, "Div", places, steps), ends);
}

const oc_decomposition oc_non_zero_lowerings[] = {
    {"NonZero", non_zero, 11},
    {0},
};
