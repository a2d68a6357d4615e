/* Operators that put elements in places which follow from the sizes. */
#include "movement.h"
#include "onnxclean/window.h"

static oc_value *transpose_by_reshape(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = oc_node_input(node, 0);
    oc_ints perm;
    if (!oc_read_perm(rewriter, node, &perm))
        return NULL;
    for (int64_t i = 0, last = 0; i < (int64_t)perm.count; i++) {
        if (oc_dim_is(oc_value_dim(x, perm.items[i]), 1))
            continue;
        if (perm.items[i] < last)
            return NULL;
        last = perm.items[i];
    }
    return oc_in_shape_of(rewriter, x, oc_node_output(node, 0));
}

/* The axes that move are taken as one. */
static oc_value *transpose_by_gather(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = oc_node_input(node, 0);
    oc_ints perm;
    if (!oc_read_perm(rewriter, node, &perm))
        return NULL;
    int64_t first = 0, end = (int64_t)perm.count;
    while (first < end && perm.items[first] == first)
        first++;
    while (first < end && perm.items[end - 1] == end - 1)
        end--;
    int64_t count = oc_table_size(x, first, end);
    if (first == end || count < 0)
        return oc_cannot_lower(rewriter, "the sizes that it moves are not fixed, or too large");
    for (int64_t axis = first; axis < end; axis++)
        perm.items[axis] -= first;
    oc_value *places = oc_in_shape(rewriter, oc_progression(rewriter, 0, 1, count), end - first,
                                   oc_dims_of(x) + first);
    places = oc_emit_transpose(rewriter, places, end - first, perm.items + first);
    places = oc_folded(rewriter, places);
    oc_value *flat = oc_with_one_axis_for(rewriter, x, first, end);
    return places && flat ? oc_gathered(rewriter, flat, first, places) : NULL;
}

static oc_value *concat_by_sum(oc_rewriter *rewriter, oc_node *node) {
    const oc_value *result = oc_node_output(node, 0);
    int64_t axis = oc_axis_from_start(oc_node_int(node, "axis", 1), oc_value_rank(result));
    int64_t before = 0, total = axis < 0 ? -1 : oc_axis_size(result, axis);
    oc_value *y = NULL;
    OC_FOR_INPUTS(part, node) {
        int64_t size = total < 0 ? -1 : oc_axis_size(part, axis);
        if (size < 0 || !oc_dtype_is_float(oc_value_dtype(part)))
            return oc_cannot_lower(rewriter, "it joins other than floats of fixed lengths");
        if (size == 0)
            continue;
        oc_value *padded = oc_padded_along(rewriter, part, axis, before, total - before - size);
        y = y ? OC_APPLY(rewriter, "Add", y, padded) : padded;
        before += size;
    }
    return y;
}

static oc_value *tile_by_expand(oc_rewriter *rewriter, oc_node *node) {
    oc_value *y = oc_node_input(node, 0);
    oc_ints repeats;
    if (!oc_read_ints(rewriter, node, 1, NULL, &repeats))
        return NULL;
    int64_t rank = (int64_t)repeats.count;
    for (int64_t axis = 0; y && axis < rank; axis++) {
        if (repeats.items[axis] == 1)
            continue;
        int64_t *sizes = oc_repeated_int(rewriter, rank + 1, 1);
        sizes[axis] = repeats.items[axis];
        y = oc_over_axes(rewriter, "Unsqueeze", y, &(oc_ints){true, 1, &axis});
        y = OC_APPLY(rewriter, "Expand", y,
                     oc_constant_ints(rewriter, "shape", repeats.count + 1, sizes));
        y = oc_with_one_axis_for(rewriter, y, axis, axis + 2);
    }
    return y;
}

static oc_value *positions_along(oc_rewriter *rewriter, oc_value *x, int64_t axis) {
    int64_t size = oc_table_size(x, axis, axis + 1);
    if (size > 0)
        return oc_progression(rewriter, 0, 1, size);
    oc_value *end = OC_APPLY(rewriter, "Gather", OC_APPLY(rewriter, "Shape", x),
                             oc_scalar(rewriter, "axis", OC_INT64, (double)axis));
    return OC_APPLY(rewriter, "Range", oc_number_like(rewriter, end, 0), end,
                    oc_number_like(rewriter, end, 1));
}

static oc_value *trilu(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = oc_node_input(node, 0), *k = oc_node_input(node, 1);
    int64_t rank = oc_value_rank(x);
    if (rank < 2)
        return NULL;
    oc_value *rows = oc_along_axis(rewriter, positions_along(rewriter, x, rank - 2), 0, 2);
    oc_value *diagonals = OC_APPLY(rewriter, "Sub", positions_along(rewriter, x, rank - 1), rows);
    k = k ? k : oc_number_like(rewriter, diagonals, 0);
    oc_value *is_cut = oc_node_int(node, "upper", 1) ? OC_APPLY(rewriter, "Less", diagonals, k)
                                                     : OC_APPLY(rewriter, "Less", k, diagonals);
    if (oc_value_constant(k) && oc_table_size(x, rank - 2, rank) > 0)
        is_cut = oc_folded(rewriter, is_cut);
    if (!is_cut)
        return NULL;
    return oc_value_dtype(x) == OC_BOOL
               ? OC_APPLY(rewriter, "And", OC_APPLY(rewriter, "Not", is_cut), x)
               : OC_APPLY(rewriter, "Where", is_cut, oc_number_like(rewriter, x, 0), x);
}

/* The element at time t comes from `length - 1 - t`, or stays if it lies behind the end. */
static oc_value *reverse_sequence(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = oc_node_input(node, 0);
    int64_t time_axis = oc_node_int(node, "time_axis", 0) != 0;
    if (oc_table_size(x, 0, 2) < 0)
        return oc_cannot_lower(rewriter, "its batch and its length are not fixed");
    int64_t strides[] = {oc_axis_size(x, 1), 1};
    oc_value *times =
        oc_along_axis(rewriter, positions_along(rewriter, x, time_axis), time_axis, 2);
    oc_value *lengths = oc_along_axis(rewriter, oc_node_input(node, 1), !time_axis, 2);
    oc_value *mirrored =
        OC_APPLY(rewriter, "Sub", oc_apply_number(rewriter, "Sub", lengths, 1), times);
    times =
        OC_APPLY(rewriter, "Where", OC_APPLY(rewriter, "Less", times, lengths), mirrored, times);
    oc_value *starts =
        oc_progression(rewriter, 0, strides[!time_axis], oc_axis_size(x, !time_axis));
    oc_value *places = oc_apply_number(rewriter, "Mul", times, (double)strides[time_axis]);
    places = OC_APPLY(rewriter, "Add", places, oc_along_axis(rewriter, starts, !time_axis, 2));
    oc_value *flat = oc_with_one_axis_for(rewriter, x, 0, 2);
    return flat ? oc_gathered(rewriter, flat, 0, places) : NULL;
}

/* The block that has this tap on this pixel, or -1. */
static int64_t block_at(const oc_node *node, const oc_ints *kernel, int64_t tap, int64_t pixel) {
    int64_t axes = (int64_t)kernel->count, block = 0, blocks = 1;
    for (int64_t axis = axes - 1; axis >= 0; axis--) {
        int64_t size = oc_axis_size(oc_node_output(node, 0), axis + 2), taps = kernel->items[axis];
        int64_t stride = oc_list_item(node, "strides", axis, 1);
        int64_t dilation = oc_list_item(node, "dilations", axis, 1);
        int64_t before = oc_list_item(node, "pads", axis, 0);
        int64_t last =
            size + before + oc_list_item(node, "pads", axes + axis, 0) - 1 - (taps - 1) * dilation;
        int64_t start = pixel % size + before - tap % taps * dilation;
        if (start < 0 || start > last || start % stride != 0)
            return -1;
        block += start / stride * blocks;
        blocks *= last / stride + 1;
        pixel /= size;
        tap /= taps;
    }
    return block;
}

/* Each pixel gathers a term for each tap. Where it has none, that is a zero behind the others. */
static oc_value *col2im(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = oc_node_input(node, 0);
    const oc_value *y = oc_node_output(node, 0);
    int64_t channels = oc_table_size(y, 1, 2), blocks = oc_table_size(x, 2, 3);
    int64_t pixels = oc_table_size(y, 2, oc_value_rank(y));
    int64_t taps = oc_table_size(x, 1, 2) / channels;
    oc_ints kernel;
    if (channels < 0 || blocks < 0 || pixels < 0 || taps < 1 || taps > OC_LARGEST_TABLE / pixels ||
        !oc_read_ints(rewriter, node, 2, NULL, &kernel))
        return oc_cannot_lower(rewriter, "its sizes are not fixed, or too large");
    int64_t *places = oc_repeated_int(rewriter, taps * pixels, 0);
    for (int64_t i = 0; i < taps * pixels; i++) {
        int64_t block = block_at(node, &kernel, i / pixels, i % pixels);
        places[i] = block < 0 ? taps * blocks : i / pixels * blocks + block;
    }
    oc_value *table = oc_constant_ints(rewriter, "places", (size_t)(taps * pixels), places);
    oc_value *terms = oc_emit_reshape(rewriter, x, 2, (int64_t[]){-1, taps * blocks});
    terms = oc_gathered(rewriter, oc_padded_along(rewriter, terms, 1, 0, 1), 1,
                        oc_reshaped(rewriter, table, 2, (int64_t[]){taps, pixels}));
    oc_ints along_taps = oc_int_range(rewriter, 1, 2);
    return oc_in_shape_of(rewriter, oc_over_axes(rewriter, "ReduceSum", terms, &along_taps), y);
}

const oc_decomposition oc_placing_lowerings[] = {
    {"Col2Im", col2im, .needs = OC_NEEDS_SHAPE, .changes = OC_LAST_BITS | OC_SIGN_OF_ZERO},
    {"Concat", concat_by_sum, 7, .changes = OC_SIGN_OF_ZERO},
    {"ReverseSequence", reverse_sequence, .needs = OC_NEEDS_SHAPE},
    {"Tile", tile_by_expand, 8, OC_NEEDS_SHAPE},
    {"Transpose", transpose_by_reshape, 5, OC_NEEDS_SHAPE},
    {"Transpose", transpose_by_gather, 5, OC_NEEDS_SHAPE},
    {"Trilu", trilu, .needs = OC_NEEDS_SHAPE},
    {0},
};
