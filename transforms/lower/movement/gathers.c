/* The Gather operators in terms of one another, of Slices, and of a product. */
#include "movement.h"

enum { INDICES = 1, MOST_PIECES = 256 };

static oc_value *by_flat_gather(oc_rewriter *rewriter, oc_node *node) {
    oc_flat_indices flat;
    if (!oc_flatten_indices(rewriter, node, &flat))
        return NULL;
    oc_value *rows = oc_with_one_axis_for(rewriter, oc_node_input(node, 0), 0, flat.depth);
    return rows ? oc_gathered(rewriter, rows, 0, flat.places) : NULL;
}

/* Tuples of one index need no arithmetic, and so no sizes. */
static oc_value *by_plain_gather(oc_rewriter *rewriter, oc_node *node) {
    oc_value *indices = oc_node_input(node, INDICES);
    if (oc_axis_size(indices, -1) != 1 || oc_node_int(node, "batch_dims", 0) != 0)
        return NULL;
    oc_ints last = oc_int_range(rewriter, oc_value_rank(indices) - 1, oc_value_rank(indices));
    return oc_gathered(rewriter, oc_node_input(node, 0), 0,
                       oc_over_axes(rewriter, "Squeeze", indices, &last));
}

static int64_t axis_of(const oc_node *gather) {
    return oc_axis_from_start(oc_node_int(gather, "axis", 0),
                              oc_value_rank(oc_node_input(gather, 0)));
}

static oc_value *as_vector(oc_rewriter *rewriter, oc_value *indices) {
    return oc_value_rank(indices) == OC_UNKNOWN_RANK
               ? oc_cannot_lower(rewriter, "the rank of its indices is unknown")
               : oc_with_one_axis_for(rewriter, indices, 0, oc_value_rank(indices));
}

/* Constant indices from 0 up, or NULL. */
static int64_t *read_positions(oc_rewriter *rewriter, const oc_node *gather) {
    const oc_tensor *indices = oc_value_constant(oc_node_input(gather, INDICES));
    int64_t size = oc_axis_size(oc_node_input(gather, 0), axis_of(gather));
    if (!indices || size < 0 || oc_tensor_count(indices) > OC_LARGEST_TABLE)
        return NULL;
    int64_t *positions = oc_repeated_int(rewriter, oc_tensor_count(indices), 0);
    for (int64_t i = 0; i < oc_tensor_count(indices); i++) {
        positions[i] = oc_axis_from_start(oc_tensor_int(indices, i), size);
        if (positions[i] < 0)
            return NULL;
    }
    return positions;
}

static oc_value *sliced_by_steps(oc_rewriter *rewriter, oc_value *x, int64_t axis, oc_cut cut) {
    if (cut.step == 1)
        return oc_sliced(rewriter, x, axis, cut.start, cut.end);
    oc_cut *cuts = oc_scratch(rewriter, (size_t)oc_value_rank(x), sizeof *cuts);
    cuts[axis] = cut;
    oc_node *slice = OC_EMIT(rewriter, "Slice", x);
    oc_give_cuts(rewriter, slice, cuts, true);
    return oc_result(rewriter, slice);
}

static oc_value *joined_runs(oc_rewriter *rewriter, const oc_node *node, bool may_step) {
    const int64_t *positions = read_positions(rewriter, node);
    int64_t count =
        positions ? oc_tensor_count(oc_value_constant(oc_node_input(node, INDICES))) : 0;
    if (count == 0)
        return oc_cannot_lower(rewriter, "its indices are computed, or its axis is not fixed");
    oc_value *pieces[MOST_PIECES];
    size_t used = 0;
    for (int64_t first = 0, end = 0; first < count; first = end) {
        if (used == MOST_PIECES)
            return oc_cannot_lower(rewriter, "it would take too many Slices");
        end = first + 1;
        int64_t step = may_step && end < count && positions[end] > positions[first]
                           ? positions[end] - positions[first]
                           : 1;
        while (end < count && positions[end] == positions[end - 1] + step)
            end++;
        pieces[used++] = sliced_by_steps(rewriter, oc_node_input(node, 0), axis_of(node),
                                         (oc_cut){positions[first], positions[end - 1] + 1, step});
    }
    oc_value *y = oc_concatenated(rewriter, axis_of(node), used, pieces);
    if (oc_value_rank(oc_node_input(node, INDICES)) == 0)
        return oc_over_axes(rewriter, "Squeeze", y,
                            &(oc_ints){true, 1, (int64_t[]){axis_of(node)}});
    return oc_in_shape_of(rewriter, y, oc_node_output(node, 0));
}

static oc_value *by_strided_slices(oc_rewriter *rewriter, oc_node *node) {
    return joined_runs(rewriter, node, true);
}

static oc_value *by_plain_slices(oc_rewriter *rewriter, oc_node *node) {
    return joined_runs(rewriter, node, false);
}

/* The data as [all before the axis, the axis, all behind it]. */
static oc_value *around_axis(oc_rewriter *rewriter, const oc_node *gather) {
    oc_value *x = oc_node_input(gather, 0);
    int64_t axis = axis_of(gather);
    return oc_in_shape(rewriter, x, 3,
                       (oc_dim[]){oc_elements_along(x, 0, axis), oc_value_dim(x, axis),
                                  oc_elements_along(x, axis + 1, oc_value_rank(x))});
}

static oc_value *by_tuples(oc_rewriter *rewriter, oc_node *node) {
    oc_value *indices = oc_cast_to(rewriter, oc_node_input(node, INDICES), OC_INT64);
    int64_t rank = oc_value_rank(indices), swap[] = {1, 0, 2};
    if (axis_of(node) == 0 && rank != OC_UNKNOWN_RANK)
        return OC_APPLY(rewriter, "GatherND", oc_node_input(node, 0),
                        oc_over_axes(rewriter, "Unsqueeze", indices, &(oc_ints){true, 1, &rank}));
    oc_value *x = around_axis(rewriter, node);
    indices = as_vector(rewriter, indices);
    if (!x || !indices)
        return NULL;
    x = oc_emit_transpose(rewriter, x, 3, swap);
    x = OC_APPLY(rewriter, "GatherND", x,
                 oc_emit_reshape(rewriter, indices, 2, (int64_t[]){-1, 1}));
    return oc_in_shape_of(rewriter, oc_emit_transpose(rewriter, x, 3, swap),
                          oc_node_output(node, 0));
}

static oc_value *by_elements(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = around_axis(rewriter, node);
    if (!x || oc_axis_size(x, 0) < 0 || oc_axis_size(x, 2) < 0)
        return oc_cannot_lower(rewriter, "the sizes of its data are not fixed");
    oc_value *indices =
        oc_emit_reshape(rewriter, oc_node_input(node, INDICES), 3, (int64_t[]){1, -1, 1});
    int64_t sizes[] = {oc_axis_size(x, 0), 1, oc_axis_size(x, 2)};
    indices = OC_APPLY(rewriter, "Expand", indices, oc_constant_ints(rewriter, "shape", 3, sizes));
    oc_node *gather = OC_EMIT(rewriter, "GatherElements", x, indices);
    oc_node_set_int(gather, "axis", 1);
    return oc_in_shape_of(rewriter, oc_result(rewriter, gather), oc_node_output(node, 0));
}

static oc_value *one_hot(oc_rewriter *rewriter, oc_value *column, int64_t first, int64_t count,
                         oc_dtype dtype) {
    oc_value *positions = oc_progression(rewriter, first, 1, count);
    return oc_cast_to(rewriter, OC_APPLY(rewriter, "Equal", column, positions), dtype);
}

static oc_value *by_product(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = around_axis(rewriter, node), *given = oc_node_input(node, INDICES);
    int64_t size = x ? oc_table_size(x, 1, 2) : -1;
    int64_t count = oc_table_size(given, 0, oc_value_rank(given));
    if (size < 0 || count < 0 || count > OC_LARGEST_TABLE / size)
        return oc_cannot_lower(rewriter, "its axis and its indices are open or too long");
    oc_value *column =
        oc_emit_reshape(rewriter, oc_cast_to(rewriter, given, OC_INT64), 2, (int64_t[]){count, 1});
    /* An index counts either from the start or from the end. */
    oc_value *picks = one_hot(rewriter, column, 0, size, oc_value_dtype(x));
    picks =
        OC_APPLY(rewriter, "Add", picks, one_hot(rewriter, column, -size, size, oc_value_dtype(x)));
    if (oc_value_constant(given))
        picks = oc_folded(rewriter, picks);
    return picks ? oc_in_shape_of(rewriter, OC_APPLY(rewriter, "MatMul", picks, x),
                                  oc_node_output(node, 0))
                 : NULL;
}

const oc_decomposition oc_gather_lowerings[] = {
    {"Gather", by_strided_slices, 10, OC_NEEDS_SHAPE},
    {"Gather", by_plain_slices, .needs = OC_NEEDS_SHAPE},
    {"Gather", by_tuples, 11, OC_NEEDS_SHAPE},
    {"Gather", by_elements, 11, OC_NEEDS_SHAPE},
    {"Gather", by_product, 9, OC_NEEDS_SHAPE | OC_NEEDS_FLOATS,
     .changes = OC_SIGN_OF_ZERO | OC_SPREADS_NON_FINITE},
    {"GatherElements", by_flat_gather, .needs = OC_NEEDS_SHAPE},
    {"GatherND", by_plain_gather},
    {"GatherND", by_flat_gather, .needs = OC_NEEDS_SHAPE},
    {0},
};

static oc_value *with_positions_from_start(oc_rewriter *rewriter, oc_node *node) {
    const oc_tensor *indices = oc_value_constant(oc_node_input(node, INDICES));
    const int64_t *positions =
        indices && oc_tensor_extremes(indices).low < 0 ? read_positions(rewriter, node) : NULL;
    if (!positions)
        return NULL;
    oc_value *list =
        oc_constant_ints(rewriter, "indices", (size_t)oc_tensor_count(indices), positions);
    return oc_gathered(
        rewriter, oc_node_input(node, 0), axis_of(node),
        oc_reshaped(rewriter, list, oc_tensor_rank(indices), oc_tensor_dims(indices)));
}

static oc_value *with_vector_of_indices(oc_rewriter *rewriter, oc_node *node) {
    oc_value *indices = oc_node_input(node, INDICES);
    indices = oc_value_rank(indices) == 1 ? NULL : as_vector(rewriter, indices);
    return indices ? oc_in_shape_of(
                         rewriter,
                         oc_gathered(rewriter, oc_node_input(node, 0), axis_of(node), indices),
                         oc_node_output(node, 0))
                   : NULL;
}

const oc_decomposition oc_gather_forms[] = {
    {"Gather", with_positions_from_start, .needs = OC_NEEDS_SHAPE},
    {"Gather", with_vector_of_indices, .needs = OC_NEEDS_SHAPE},
    {0},
};

static bool gather_at_constants(oc_rewriter *rewriter, oc_node *node) {
    return oc_value_constant(oc_node_input(node, INDICES))
               ? oc_replace_result(rewriter, node, by_flat_gather(rewriter, node))
               : oc_decline(rewriter, "its indices are computed");
}

const oc_pass oc_gather_nd_to_gather = {
    OC_PASS_ABI,
    "GatherNdToGather",
    "Replace each GatherND of constant indices and fixed sizes with Reshape and Gather",
    .rules = (const oc_rule[]){{"GatherND", gather_at_constants}, {0}},
};
