/* Lowerings of Pad and Expand, which make a tensor larger. */
#include "../search/lowering.h"

enum { FILLER = 2, MOST_INDICES = 1 << 16, MOST_PARTS = 64 };

static bool is_number(oc_dtype dtype) {
    return oc_dtype_is_float(dtype) || oc_dtype_is_integer(dtype);
}

/* NULL after declining. */
static const int64_t *read_growth(oc_rewriter *rewriter, const oc_node *node) {
    const int64_t *pads = oc_read_pads(rewriter, node);
    if (!pads)
        oc_decline(rewriter, "its pads are not constant, or its rank is unknown");
    for (int64_t i = 0; pads && i < 2 * oc_value_rank(oc_node_input(node, 0)); i++)
        if (pads[i] < 0 || pads[i] > INT32_MAX)
            return NULL;
    return pads;
}

static bool fills(const oc_node *node) {
    return oc_says(node, "mode", "constant");
}

static bool copies(const oc_node *node) {
    return !fills(node);
}

static oc_value *filler_of(oc_rewriter *rewriter, const oc_node *node) {
    oc_dtype dtype = oc_value_dtype(oc_node_input(node, 0));
    if (oc_node_input(node, FILLER))
        return oc_node_input(node, FILLER);
    return is_number(dtype) || dtype == OC_BOOL
               ? oc_constant_filled(rewriter, "filler", dtype, 0, NULL,
                                    oc_node_float(node, "value", 0))
               : oc_cannot_lower(rewriter, "it is not known to pad numbers");
}

/* The filler in the shape of `x`, but with this size along the axis. */
static oc_value *margin(oc_rewriter *rewriter, oc_value *filler, oc_value *x, int64_t axis,
                        int64_t width) {
    size_t rank = (size_t)oc_value_rank(x);
    oc_value **sizes = oc_scratch(rewriter, rank, sizeof(oc_value *));
    for (int64_t i = 0; i < (int64_t)rank; i++) {
        int64_t size = i == axis ? width : oc_axis_size(x, i);
        sizes[i] = size >= 0 ? oc_one_int(rewriter, "size", size)
                             : oc_sliced(rewriter, OC_APPLY(rewriter, "Shape", x), 0, i, i + 1);
    }
    return OC_APPLY(rewriter, "Expand", filler, oc_concatenated(rewriter, 0, rank, sizes));
}

static oc_value *fill_by_concat(oc_rewriter *rewriter, oc_node *node) {
    oc_value *y = oc_node_input(node, 0);
    const int64_t *pads = read_growth(rewriter, node);
    oc_value *filler = pads ? filler_of(rewriter, node) : NULL;
    for (int64_t rank = oc_value_rank(y), axis = rank - 1; filler && axis >= 0; axis--) {
        oc_value *parts[3];
        size_t count = 0;
        if (pads[axis] > 0)
            parts[count++] = margin(rewriter, filler, y, axis, pads[axis]);
        parts[count++] = y;
        if (pads[rank + axis] > 0)
            parts[count++] = margin(rewriter, filler, y, axis, pads[rank + axis]);
        y = oc_concatenated(rewriter, axis, count, parts);
    }
    return filler ? y : NULL;
}

/* A Conv that multiplies each channel by 1 has only its padding to add. */
static oc_value *fill_by_conv(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = oc_node_input(node, 0);
    const int64_t *pads = oc_value_rank(x) == 4 ? read_growth(rewriter, node) : NULL;
    oc_value *filler = pads ? filler_of(rewriter, node) : NULL;
    int64_t channels = filler ? oc_axis_size(x, 1) : 0;
    if (channels < 1 || channels > MOST_INDICES || !oc_is_all(filler, 0) || pads[0] || pads[1] ||
        pads[4] || pads[5] || oc_axis_size(x, 2) < 1 || oc_axis_size(x, 3) < 1)
        return NULL;
    oc_node *conv = OC_EMIT(rewriter, "Conv", x,
                            oc_constant_filled(rewriter, "ones", oc_value_dtype(x), 4,
                                               (int64_t[]){channels, 1, 1, 1}, 1));
    oc_node_set_int(conv, "group", channels);
    oc_node_set_ints(conv, "kernel_shape", 2, (int64_t[]){1, 1});
    oc_node_set_ints(conv, "pads", 4, (int64_t[]){pads[2], pads[3], pads[6], pads[7]});
    return oc_result(rewriter, conv);
}

/* The element that a place shows, which may lie before or behind the axis. */
static int64_t source_of(const oc_node *node, int64_t place, int64_t size) {
    if (size == 1 || oc_says(node, "mode", "edge"))
        return place < 0 ? 0 : place < size ? place : size - 1;
    int64_t period = oc_says(node, "mode", "wrap") ? size : 2 * (size - 1);
    int64_t phase = (place % period + period) % period;
    return phase < size ? phase : period - phase;
}

static oc_value *joined_runs(oc_rewriter *rewriter, oc_value *x, int64_t axis, oc_ints sources) {
    oc_value *parts[MOST_PARTS];
    size_t count = 0;
    for (size_t start = 0, end = 1; start < sources.count; start = end++) {
        while (end < sources.count && sources.items[end] == sources.items[end - 1] + 1)
            end++;
        if (count == MOST_PARTS)
            return oc_cannot_lower(rewriter, "its margins would take too many slices");
        parts[count++] =
            oc_sliced(rewriter, x, axis, sources.items[start], sources.items[end - 1] + 1);
    }
    return oc_concatenated(rewriter, axis, count, parts);
}

static oc_value *copy_margins(oc_rewriter *rewriter, const oc_node *node, bool gathers) {
    oc_value *y = oc_node_input(node, 0);
    const int64_t *pads = read_growth(rewriter, node);
    for (int64_t rank = oc_value_rank(y), axis = 0; pads && y && axis < rank; axis++) {
        int64_t size = oc_axis_size(y, axis);
        if (pads[axis] == 0 && pads[rank + axis] == 0)
            continue;
        if (size < 1 || size > MOST_INDICES - pads[axis] - pads[rank + axis])
            return oc_cannot_lower(rewriter,
                                   "an axis that it pads is not of a fixed, moderate size");
        oc_ints sources = oc_int_range(rewriter, -pads[axis], size + pads[rank + axis]);
        for (size_t i = 0; i < sources.count; i++)
            sources.items[i] = source_of(node, sources.items[i], size);
        y = gathers
                ? oc_gathered(rewriter, y, axis,
                              oc_constant_ints(rewriter, "sources", sources.count, sources.items))
                : joined_runs(rewriter, y, axis, sources);
    }
    return pads ? y : NULL;
}

static oc_value *copy_by_gather(oc_rewriter *rewriter, oc_node *node) {
    return copy_margins(rewriter, node, true);
}

static oc_value *pad_by_concat(oc_rewriter *rewriter, oc_node *node) {
    return fills(node) ? fill_by_concat(rewriter, node) : copy_margins(rewriter, node, false);
}

/* How often an Expand repeats each axis of its result. NULL after declining. */
static const int64_t *read_repeats(oc_rewriter *rewriter, const oc_node *node) {
    const oc_value *x = oc_node_input(node, 0), *y = oc_node_output(node, 0);
    int64_t rank = oc_value_rank(y), added = rank - oc_value_rank(x);
    bool is_known = rank != OC_UNKNOWN_RANK && oc_value_rank(x) != OC_UNKNOWN_RANK;
    int64_t *repeats = is_known ? oc_repeated_int(rewriter, rank + 1, 1) : NULL;
    for (int64_t axis = 0; is_known && axis < rank; axis++) {
        oc_dim own = axis < added ? oc_dim_of(1) : oc_value_dim(x, axis - added);
        is_known = oc_dim_equal(own, oc_value_dim(y, axis)) ||
                   (oc_dim_is(own, 1) && oc_dim_is_number(oc_value_dim(y, axis), &repeats[axis]));
    }
    if (!is_known)
        oc_decline(rewriter, "the sizes that it expands to are not fixed");
    return is_known ? repeats : NULL;
}

/* One product for each axis keeps the constants small. */
static oc_value *expand_by_products(oc_rewriter *rewriter, oc_node *node) {
    oc_value *y = oc_node_input(node, 0);
    oc_dtype dtype = oc_value_dtype(y);
    int64_t rank = oc_value_rank(oc_node_output(node, 0));
    const int64_t *repeats = read_repeats(rewriter, node);
    if (!repeats || !is_number(dtype))
        return NULL;
    for (int64_t axis = rank - 1; axis >= 0; axis--) {
        if (repeats[axis] > MOST_INDICES)
            return oc_cannot_lower(rewriter, "it expands too far for a constant of ones");
        int64_t *sizes = oc_repeated_int(rewriter, rank, 1);
        sizes[axis] = repeats[axis];
        if (repeats[axis] != 1)
            y = OC_APPLY(rewriter, "Mul", y,
                         oc_constant_filled(rewriter, "ones", dtype, rank, sizes, 1));
    }
    return oc_unsqueezed_to(rewriter, y, rank);
}

static oc_value *expand_by_tile(oc_rewriter *rewriter, oc_node *node) {
    int64_t rank = oc_value_rank(oc_node_output(node, 0));
    const int64_t *repeats = read_repeats(rewriter, node);
    return repeats ? OC_APPLY(rewriter, "Tile",
                              oc_unsqueezed_to(rewriter, oc_node_input(node, 0), rank),
                              oc_constant_ints(rewriter, "repeats", (size_t)rank, repeats))
                   : NULL;
}

static oc_value *expand_by_computed_ones(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = oc_node_input(node, 0);
    oc_dtype dtype = oc_value_dtype(x);
    if (oc_value_constant(oc_node_input(node, 1)) && oc_value_rank(x) != OC_UNKNOWN_RANK &&
        read_repeats(rewriter, node))
        return NULL;
    if (!is_number(dtype) && dtype != OC_BOOL)
        return NULL;
    oc_value *one = oc_constant_filled(rewriter, "one", dtype, 1, (int64_t[]){1}, 1);
    oc_node *ones = OC_EMIT(rewriter, "ConstantOfShape", oc_node_input(node, 1));
    oc_node_set_tensor(ones, "value", oc_value_constant(one));
    return OC_APPLY(rewriter, dtype == OC_BOOL ? "And" : "Mul", x, oc_result(rewriter, ones));
}

static oc_value *constant_by_expand(oc_rewriter *rewriter, oc_node *node) {
    const oc_attr *stated = oc_node_attr(node, "value");
    oc_value *element =
        stated ? oc_reshaped(rewriter, oc_constant(rewriter, "value", oc_attr_tensor(stated, 0)), 0,
                             NULL)
               : oc_scalar(rewriter, "value", OC_FLOAT, 0);
    return OC_APPLY(rewriter, "Expand", element, oc_node_input(node, 0));
}

static oc_value *identity_by_reshape(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = oc_node_input(node, 0);
    const int64_t *target = oc_constant_target(rewriter, x, x);
    return target ? oc_emit_reshape(rewriter, x, oc_value_rank(x), target) : NULL;
}

const oc_decomposition oc_padding_lowerings[] = {
    {"ConstantOfShape", constant_by_expand},
    {"Expand", expand_by_products},
    {"Expand", expand_by_tile},
    {"Expand", expand_by_computed_ones, 9},
    {"Identity", identity_by_reshape, 5, OC_NEEDS_SHAPE},
    {"Pad", pad_by_concat, 8},
    {"Pad", copy_by_gather, 8, .applies = copies},
    {"Pad", fill_by_conv, 8, OC_NEEDS_FLOATS, fills, .changes = OC_SIGN_OF_ZERO},
    {0},
};
