/* Lowerings of reductions and of Softmax: by one another, by pools and by products. */
#include "../search/lowering.h"

#include <string.h>

enum { MOST_WEIGHTS = 1 << 20, NEEDS = OC_NEEDS_FLOATS | OC_NEEDS_SHAPE };

static bool read_axes(oc_rewriter *rewriter, const oc_node *node, oc_ints *axes) {
    return oc_read_reduced_axes(rewriter, node, axes) ||
           oc_decline(rewriter, "its axes are not constant, or its rank is unknown");
}

/* For a result that still has the reduced axes. */
static oc_value *as_asked(oc_rewriter *rewriter, const oc_node *node, oc_value *kept,
                          const oc_ints *axes) {
    return !kept || oc_node_int(node, "keepdims", 1)
               ? kept
               : oc_over_axes(rewriter, "Squeeze", kept, axes);
}

static oc_value *reduced_like(oc_rewriter *rewriter, const char *op_type, const oc_node *model,
                              oc_value *x, const oc_ints *axes) {
    if (axes->count == 0)
        return x;
    oc_node *node = OC_EMIT(rewriter, op_type, x);
    oc_give_axes(rewriter, node, axes);
    if (!oc_node_int(model, "keepdims", 1))
        oc_node_set_int(node, "keepdims", 0);
    return oc_result(rewriter, node);
}

/* The number of elements that go into each result, as a scalar with the type of `x`. */
static oc_value *count_terms(oc_rewriter *rewriter, oc_value *x, const oc_ints *axes) {
    double fixed = 1;
    oc_value *open = NULL;
    for (size_t i = 0; i < axes->count; i++) {
        int64_t size = oc_axis_size(x, axes->items[i]);
        if (size >= 0) {
            fixed *= (double)size;
            continue;
        }
        oc_value *own = OC_APPLY(rewriter, "Gather", OC_APPLY(rewriter, "Shape", x),
                                 oc_scalar(rewriter, "axis", OC_INT64, (double)axes->items[i]));
        open = open ? OC_APPLY(rewriter, "Mul", open, own) : own;
    }
    if (!open)
        return oc_number_like(rewriter, x, fixed);
    open = fixed == 1 ? open : oc_apply_number(rewriter, "Mul", open, fixed);
    return oc_cast_to(rewriter, open, oc_value_dtype(x));
}

/* Runtimes sum integers in a wider type. */
static oc_value *mean_by_sum(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = oc_node_input(node, 0);
    oc_dtype dtype = oc_value_dtype(x);
    oc_ints axes;
    if (!read_axes(rewriter, node, &axes))
        return NULL;
    x = oc_dtype_is_float(dtype) ? oc_widened(rewriter, x) : oc_cast_to(rewriter, x, OC_DOUBLE);
    oc_value *sum = reduced_like(rewriter, "ReduceSum", node, x, &axes);
    return oc_cast_to(rewriter, OC_APPLY(rewriter, "Div", sum, count_terms(rewriter, x, &axes)),
                      dtype);
}

/* The mean of nothing is NaN, and so each size must be fixed. */
static oc_value *sum_by_mean(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = oc_node_input(node, 0);
    oc_ints axes;
    if (!read_axes(rewriter, node, &axes))
        return NULL;
    for (size_t i = 0; i < axes.count; i++)
        if (oc_axis_size(x, axes.items[i]) < 1)
            return oc_cannot_lower(rewriter, "the size of an axis that it reduces is not fixed");
    oc_value *wide = oc_widened(rewriter, x);
    oc_value *mean = reduced_like(rewriter, "ReduceMean", node, wide, &axes);
    return oc_cast_to(rewriter, OC_APPLY(rewriter, "Mul", mean, count_terms(rewriter, wide, &axes)),
                      oc_value_dtype(x));
}

static bool takes_largest(const oc_node *node) {
    return oc_node_is(node, "ReduceMax");
}

static oc_value *by_global_pool(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = oc_node_input(node, 0);
    oc_ints axes;
    if (!oc_read_reduced_axes(rewriter, node, &axes) || axes.count == 0 || axes.items[0] != 2 ||
        (int64_t)axes.count != oc_value_rank(x) - 2)
        return NULL;
    const char *op_type = takes_largest(node) ? "GlobalMaxPool" : "GlobalAveragePool";
    return as_asked(rewriter, node, OC_APPLY(rewriter, op_type, x), &axes);
}

/* The input as [outer, terms, inner], with the reduced axes in the middle. */
typedef struct {
    oc_value *data;
    int64_t outer, terms, inner;
} blocks;

static bool read_blocks(oc_rewriter *rewriter, const oc_node *node, blocks *b) {
    oc_value *x = oc_node_input(node, 0);
    int64_t rank = oc_value_rank(x), count = 0;
    const oc_dim *dims = oc_type_dims(oc_value_type(x));
    oc_ints axes;
    *b = (blocks){x, 1, 1, 1};
    if (!read_axes(rewriter, node, &axes) || axes.count == 0)
        return false;
    if (!oc_dim_is_number(oc_dim_product(dims, rank), &count) || count < 1)
        return oc_decline(rewriter, "its sizes are not fixed");
    int64_t last = axes.items[axes.count - 1], *perm = oc_int_range(rewriter, 0, rank).items;
    int64_t next_kept = 0, next_reduced = last + 1 - (int64_t)axes.count;
    for (int64_t axis = 0, i = 0; axis < rank; axis++) {
        bool is_reduced = axis <= last && axis == axes.items[i];
        *(is_reduced ? &b->terms : axis < last ? &b->outer : &b->inner) *= oc_axis_size(x, axis);
        if (axis <= last)
            perm[is_reduced ? next_reduced++ : next_kept++] = axis;
        i += is_reduced;
    }
    if (last - axes.items[0] >= (int64_t)axes.count)
        b->data = oc_emit_transpose(rewriter, x, rank, perm);
    return true;
}

static oc_value *in_shape_of_result(oc_rewriter *rewriter, const oc_node *node, oc_value *value) {
    const oc_value *y = oc_node_output(node, 0);
    const int64_t *sizes =
        oc_fixed_sizes(rewriter, oc_value_rank(y), oc_type_dims(oc_value_type(y)));
    return oc_same_shape(value, y) ? value
           : sizes                 ? oc_emit_reshape(rewriter, value, oc_value_rank(y), sizes)
                                   : oc_cannot_lower(rewriter, "its sizes are not fixed");
}

/* An image is pooled as it is. Anything else is first made into one. */
static oc_value *by_pool(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = oc_node_input(node, 0);
    int64_t kernel[] = {1, 1};
    oc_ints axes;
    if (!read_axes(rewriter, node, &axes))
        return NULL;
    bool is_image = oc_value_rank(x) == 4 && axes.count > 0 && axes.items[0] >= 2;
    for (size_t i = 0; is_image && i < axes.count; i++)
        is_image = (kernel[axes.items[i] - 2] = oc_axis_size(x, axes.items[i])) > 0;
    if (!is_image) {
        blocks b;
        if (!read_blocks(rewriter, node, &b))
            return NULL;
        x = oc_emit_reshape(rewriter, b.data, 4, (int64_t[]){1, b.outer, b.terms, b.inner});
        memcpy(kernel, (int64_t[]){b.terms, 1}, sizeof kernel);
    }
    oc_node *pool = OC_EMIT(rewriter, takes_largest(node) ? "MaxPool" : "AveragePool", x);
    oc_node_set_ints(pool, "kernel_shape", 2, kernel);
    oc_value *y = oc_result(rewriter, pool);
    return is_image ? as_asked(rewriter, node, y, &axes) : in_shape_of_result(rewriter, node, y);
}

static oc_value *ones(oc_rewriter *rewriter, const blocks *b, int64_t rank) {
    int64_t sizes[] = {1, 1, 1, 1};
    sizes[rank > 2] = b->terms;
    return b->terms > MOST_WEIGHTS
               ? oc_cannot_lower(rewriter, "it sums too many elements for a constant of ones")
               : oc_constant_filled(rewriter, "ones", oc_value_dtype(b->data), rank, sizes, 1);
}

static oc_value *sum_by_matmul(oc_rewriter *rewriter, oc_node *node) {
    blocks b;
    oc_value *weights = read_blocks(rewriter, node, &b) ? ones(rewriter, &b, 2) : NULL;
    if (!weights)
        return NULL;
    oc_value *x = b.data;
    if (b.inner > 1) {
        x = oc_emit_reshape(rewriter, x, 3, (int64_t[]){b.outer, b.terms, b.inner});
        x = oc_emit_transpose(rewriter, x, 3, (int64_t[]){0, 2, 1});
    }
    x = oc_emit_reshape(rewriter, x, 2, (int64_t[]){b.outer * b.inner, b.terms});
    return in_shape_of_result(rewriter, node, OC_APPLY(rewriter, "MatMul", x, weights));
}

static oc_value *sum_by_conv(oc_rewriter *rewriter, oc_node *node) {
    blocks b;
    oc_value *weights = read_blocks(rewriter, node, &b) ? ones(rewriter, &b, 4) : NULL;
    if (!weights)
        return NULL;
    oc_value *x = oc_emit_reshape(rewriter, b.data, 4, (int64_t[]){b.outer, b.terms, b.inner, 1});
    oc_node *conv = OC_EMIT(rewriter, "Conv", x, weights);
    oc_node_set_ints(conv, "kernel_shape", 2, (int64_t[]){1, 1});
    return in_shape_of_result(rewriter, node, oc_result(rewriter, conv));
}

/* Combines the two halves of an axis until one element is left. The size is handed on, since
 * inference finds none behind a node that does not take this element type. */
static oc_value *halved(oc_rewriter *rewriter, const char *op_type, oc_value *x, int64_t axis,
                        int64_t size) {
    int64_t half = size / 2;
    if (size == 1)
        return x;
    oc_value *pairs = OC_APPLY(rewriter, op_type, oc_sliced(rewriter, x, axis, 0, half),
                               oc_sliced(rewriter, x, axis, half, 2 * half));
    oc_value *y = halved(rewriter, op_type, pairs, axis, half);
    return size % 2 ? OC_APPLY(rewriter, op_type, y, oc_sliced(rewriter, x, axis, size - 1, size))
                    : y;
}

static oc_value *by_halves(oc_rewriter *rewriter, oc_node *node) {
    const char *op_type = oc_node_is(node, "ReduceSum")    ? "Add"
                          : oc_node_is(node, "ReduceProd") ? "Mul"
                          : takes_largest(node)            ? "Max"
                                                           : "Min";
    oc_value *y = oc_node_input(node, 0);
    oc_dtype dtype = oc_value_dtype(y);
    oc_ints axes;
    if (!read_axes(rewriter, node, &axes))
        return NULL;
    if (dtype == OC_BOOL)
        op_type = takes_largest(node) ? "Or" : "And";
    if (oc_dtype_is_float(dtype) && !oc_node_has(node, OC_NEVER_ROUNDS))
        y = oc_widened(rewriter, y);
    for (size_t i = 0; i < axes.count; i++) {
        int64_t size = oc_axis_size(y, axes.items[i]);
        if (size < 1)
            return oc_cannot_lower(rewriter, "the size of an axis that it reduces is not fixed");
        y = halved(rewriter, op_type, y, axes.items[i], size);
    }
    return as_asked(rewriter, node, oc_cast_to(rewriter, y, dtype), &axes);
}

/* With the largest element taken off, no power is above 1. */
static oc_value *softmax(oc_rewriter *rewriter, oc_node *node) {
    enum { FIRST_WITH_ONE_AXIS = 13 };
    oc_value *input = oc_node_input(node, 0), *x = oc_widened(rewriter, input);
    bool has_one_axis = oc_node_opset(node) >= FIRST_WITH_ONE_AXIS;
    int64_t rank = oc_value_rank(x);
    int64_t axis = oc_axis_from_start(oc_node_int(node, "axis", has_one_axis ? -1 : 1), rank);
    if (axis < 0)
        return NULL;
    oc_ints axes = oc_int_range(rewriter, axis, has_one_axis ? axis + 1 : rank);
    oc_value *shifted = OC_APPLY(rewriter, "Sub", x, oc_over_axes(rewriter, "ReduceMax", x, &axes));
    oc_value *powers = OC_APPLY(rewriter, "Exp", shifted);
    oc_value *sum = oc_over_axes(rewriter, "ReduceSum", powers, &axes);
    oc_value *y = oc_node_is(node, "Softmax")
                      ? OC_APPLY(rewriter, "Div", powers, sum)
                      : OC_APPLY(rewriter, "Sub", shifted, OC_APPLY(rewriter, "Log", sum));
    return oc_cast_to(rewriter, y, oc_value_dtype(input));
}

enum { FIRST = OC_FIRST_WITH_BROADCASTING };

const oc_decomposition oc_reduction_lowerings[] = {
    {"LogSoftmax", softmax, FIRST, NEEDS, .changes = OC_LAST_BITS},
    {"ReduceMax", by_global_pool, FIRST, NEEDS},
    {"ReduceMax", by_pool, FIRST, NEEDS},
    {"ReduceMax", by_halves, FIRST + 1},
    {"ReduceMean", mean_by_sum, FIRST, .changes = OC_ORDER_OF_SUM},
    {"ReduceMean", by_global_pool, FIRST, NEEDS, .changes = OC_ORDER_OF_SUM},
    {"ReduceMean", by_pool, FIRST, NEEDS, .changes = OC_ORDER_OF_SUM},
    {"ReduceMin", by_halves, FIRST + 1},
    {"ReduceProd", by_halves, FIRST, .changes = OC_LAST_BITS},
    {"ReduceSum", sum_by_mean, FIRST, NEEDS, .changes = OC_LAST_BITS},
    {"ReduceSum", sum_by_matmul, FIRST, NEEDS, .changes = OC_ORDER_OF_SUM},
    {"ReduceSum", sum_by_conv, FIRST, NEEDS, .changes = OC_ORDER_OF_SUM},
    {"ReduceSum", by_halves, FIRST, .changes = OC_ORDER_OF_SUM},
    {"Softmax", softmax, FIRST, NEEDS, .changes = OC_LAST_BITS},
    {0},
};

/* Whether reducing what has been reduced gives the reduction of the whole. */
static bool nests(const oc_node *node) {
    return oc_node_is(node, "ReduceMax") || oc_node_is(node, "ReduceMin") ||
           ((oc_node_is(node, "ReduceSum") || oc_node_is(node, "ReduceMean")) &&
            oc_is_wide_float(oc_node_input(node, 0)));
}

static oc_value *axis_by_axis(oc_rewriter *rewriter, oc_node *node) {
    oc_value *y = oc_node_input(node, 0);
    oc_ints axes;
    if (!oc_read_reduced_axes(rewriter, node, &axes) || axes.count < 2 ||
        (!oc_node_has(node, OC_NEVER_ROUNDS) &&
         !oc_may_round(rewriter, oc_node_output(node, 0),
                       oc_node_is(node, "ReduceSum") ? OC_ORDER_OF_SUM : OC_LAST_BITS)))
        return NULL;
    for (size_t i = axes.count; i-- > 0;)
        y = reduced_like(rewriter, oc_node_op_type(node), node, y,
                         &(oc_ints){true, 1, &axes.items[i]});
    return y;
}

static bool works_along_axis(const oc_node *node) {
    static const char *const op_types[] = {"Softmax", "LogSoftmax", "Hardmax", NULL};
    return oc_is_reduction(node) || oc_node_is(node, "ArgMax") || oc_node_is(node, "ArgMin") ||
           (oc_node_is_any(node, op_types) && oc_node_opset(node) >= 13);
}

/* Swaps the node's axis with the one at `place`, and back. */
static oc_value *along_other_axis(oc_rewriter *rewriter, oc_node *node, int64_t place) {
    oc_value *x = oc_node_input(node, 0);
    int64_t rank = oc_value_rank(x);
    bool drops_axis = oc_node_takes(node, "keepdims") && !oc_node_int(node, "keepdims", 1);
    int64_t axis = oc_node_int(node, "axis", oc_node_takes(node, "keepdims") ? 0 : -1);
    oc_ints axes = {true, 1, &axis};
    axis = oc_axis_from_start(axis, rank);
    place = oc_axis_from_start(place, rank);
    if ((oc_is_reduction(node) && !oc_read_reduced_axes(rewriter, node, &axes)) ||
        axes.count != 1 || *axes.items < 0 || place < 0 || *axes.items == place)
        return NULL;
    int64_t *perm = oc_int_range(rewriter, 0, rank).items;
    perm[place] = *axes.items;
    perm[*axes.items] = place;
    oc_node *moved =
        oc_emit_with_input(rewriter, node, 0, oc_emit_transpose(rewriter, x, rank, perm));
    if (oc_is_reduction(node))
        oc_give_axes(rewriter, moved, &(oc_ints){true, 1, &place});
    else
        oc_node_set_int(moved, "axis", place);
    if (drops_axis)
        oc_node_set_int(moved, "keepdims", 1);
    return as_asked(rewriter, node,
                    oc_emit_transpose(rewriter, oc_result(rewriter, moved), rank, perm), &axes);
}

static oc_value *along_last_axis(oc_rewriter *rewriter, oc_node *node) {
    return along_other_axis(rewriter, node, -1);
}

static oc_value *along_channels(oc_rewriter *rewriter, oc_node *node) {
    return along_other_axis(rewriter, node, 1);
}

const oc_decomposition oc_reduction_forms[] = {
    {"*", axis_by_axis, .applies = nests},
    {"*", along_last_axis, .applies = works_along_axis},
    {"*", along_channels, .applies = works_along_axis},
    {0},
};
