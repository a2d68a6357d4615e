/* Lowerings of pooling and convolution. */
#include "../search/lowering.h"
#include "onnxclean/window.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_WEIGHTS = 1 << 24, NEEDS = OC_NEEDS_FLOATS | OC_NEEDS_SHAPE };

static bool is_dilated(const oc_node *node) {
    return !oc_list_has_only(node, "dilations", 1);
}

static void copy_window(oc_node *node, const oc_node *pool) {
    static const char *const names[] = {"auto_pad", "kernel_shape", "pads", "strides"};
    for (size_t i = 0; i < OC_COUNT(names); i++)
        if (oc_node_attr(pool, names[i]))
            oc_node_copy_attr(node, names[i], oc_node_attr(pool, names[i]));
    if (is_dilated(pool))
        oc_node_copy_attr(node, "dilations", oc_node_attr(pool, "dilations"));
}

/* The number of weights of this shape, or 0 after declining if they cannot be stored. */
static int64_t count_weights(oc_rewriter *rewriter, int64_t rank, const oc_dim *dims,
                             int64_t *sizes) {
    int64_t count = 0;
    for (int64_t axis = 0; axis < rank; axis++)
        if (!oc_dim_is_number(dims[axis], &sizes[axis]) || sizes[axis] <= 0)
            return oc_decline(rewriter, "the size of its channels or of its window is not fixed");
    if (!oc_dim_is_number(oc_dim_product(dims, rank), &count) || count > MOST_WEIGHTS)
        return oc_decline(rewriter, "it would take more than %d weights", MOST_WEIGHTS);
    return count;
}

/* A Conv that averages each window of each channel. Without a kernel_shape on the pool,
 * the window is the whole image. */
static oc_value *pool_by_conv(oc_rewriter *rewriter, oc_node *pool) {
    oc_value *x = oc_node_input(pool, 0);
    int64_t rank = oc_value_rank(x);
    if (rank < 3 || !oc_is_wide_float(x))
        return oc_cannot_lower(rewriter, "it has no spatial axis, or too narrow a type for 1/n");
    oc_dim *dims = oc_scratch(rewriter, (size_t)rank, sizeof *dims);
    int64_t *sizes = oc_scratch(rewriter, (size_t)rank, sizeof *sizes);
    dims[0] = oc_value_dim(x, 1);
    dims[1] = oc_dim_of(1);
    for (int64_t axis = 2; axis < rank; axis++) {
        int64_t stated = oc_list_item(pool, "kernel_shape", axis - 2, 0);
        dims[axis] = stated ? oc_dim_of(stated) : oc_value_dim(x, axis);
    }
    int64_t count = count_weights(rewriter, rank, dims, sizes);
    if (count == 0)
        return NULL;
    double share = (double)sizes[0] / (double)count;
    oc_node *conv =
        OC_EMIT(rewriter, "Conv", x,
                oc_constant_filled(rewriter, "weight", oc_value_dtype(x), rank, sizes, share));
    oc_node_set_int(conv, "group", sizes[0]);
    oc_node_set_ints(conv, "kernel_shape", (size_t)rank - 2, sizes + 2);
    copy_window(conv, pool);
    return oc_result(rewriter, conv);
}

/* Whether ceil_mode adds no window on any axis. */
static bool rounds_down(const oc_node *pool) {
    int64_t axes = oc_value_rank(oc_node_input(pool, 0)) - 2;
    for (int64_t i = 0; oc_node_int(pool, "ceil_mode", 0) && i < axes; i++) {
        oc_slide slide = oc_node_slide(pool, i);
        if (!oc_dim_equal(oc_slide_places(slide, true), oc_slide_places(slide, false)))
            return false;
    }
    return true;
}

/* Why runtimes disagree on its padding, else NULL. */
static const char *find_dispute(const oc_node *pool) {
    const oc_value *x = oc_node_input(pool, 0);
    const char *dispute = NULL;
    for (int64_t i = 0; !dispute && i < oc_value_rank(x) - 2; i++)
        dispute = oc_padding_dispute(pool, oc_node_slide(pool, i));
    return dispute;
}

static oc_value *average_pool(oc_rewriter *rewriter, oc_node *node) {
    const char *dispute = find_dispute(node);
    if (dispute)
        return oc_cannot_lower(rewriter, dispute);
    if (!rounds_down(node))
        return oc_cannot_lower(rewriter, "ceil_mode may add a window that a Conv lacks");
    if (oc_may_pad(node) && !oc_node_int(node, "count_include_pad", 0))
        return oc_cannot_lower(rewriter, "it leaves its padding out of the count");
    return pool_by_conv(rewriter, node);
}

static oc_value *sum_windows(oc_rewriter *rewriter, const oc_node *pool, oc_value *x) {
    if (oc_node_is(pool, "GlobalLpPool")) {
        oc_ints axes = oc_int_range(rewriter, 2, oc_value_rank(x));
        return oc_over_axes(rewriter, "ReduceSum", x, &axes);
    }
    oc_node *mean = OC_EMIT(rewriter, "AveragePool", x);
    oc_node_set_int(mean, "count_include_pad", 1);
    copy_window(mean, pool);
    double taps = 1;
    for (int64_t axis = 2; axis < oc_value_rank(x); axis++)
        taps *= (double)oc_list_item(pool, "kernel_shape", axis - 2, 1);
    return oc_apply_number(rewriter, "Mul", oc_result(rewriter, mean), taps);
}

static oc_value *lp_pool(oc_rewriter *rewriter, oc_node *node) {
    enum { FIRST_DILATED_AVERAGE = 19 };
    oc_value *x = oc_node_input(node, 0);
    double p = (double)oc_node_int(node, "p", 2);
    const char *dispute = find_dispute(node);
    if (dispute)
        return oc_cannot_lower(rewriter, dispute);
    if (!rounds_down(node))
        return oc_cannot_lower(rewriter, "ceil_mode may add a partial window");
    if (is_dilated(node) && oc_node_opset(node) < FIRST_DILATED_AVERAGE)
        return oc_cannot_lower(rewriter, "its dilations need opset 19; run UpgradeOpset first");
    oc_value *sizes = OC_APPLY(rewriter, "Abs", oc_widened(rewriter, x));
    oc_value *sums = sum_windows(rewriter, node, oc_apply_number(rewriter, "Pow", sizes, p));
    return oc_cast_to(rewriter, oc_apply_number(rewriter, "Pow", sums, 1 / p), oc_value_dtype(x));
}

static int64_t dilation_of(const oc_node *conv, int64_t axis) {
    return axis < 2 ? 1 : oc_list_item(conv, "dilations", axis - 2, 1);
}

/* Copies each weight to its place in a kernel of these sizes. */
static void spread_weights(const oc_node *conv, const oc_tensor *weights, const int64_t *sizes,
                           char *to) {
    const char *from = oc_tensor_data(weights);
    const int64_t *dims = oc_tensor_dims(weights);
    size_t size = oc_dtype_size(oc_tensor_dtype(weights));
    for (int64_t i = 0; i < oc_tensor_count(weights); i++) {
        int64_t place = 0;
        int64_t stride = 1;
        for (int64_t axis = oc_tensor_rank(weights) - 1, rest = i; axis >= 0; axis--) {
            place += rest % dims[axis] * dilation_of(conv, axis) * stride;
            rest /= dims[axis];
            stride *= sizes[axis];
        }
        memcpy(to + (size_t)place * size, from + (size_t)i * size, size);
    }
}

static oc_value *dilated_conv(oc_rewriter *rewriter, oc_node *node) {
    oc_value *weight = oc_node_input(node, 1);
    const oc_tensor *stored = oc_stored(weight);
    if (!stored || oc_tensor_rank(stored) < 3)
        return oc_cannot_lower(rewriter, "its weights are not a stored kernel");
    int64_t rank = oc_tensor_rank(stored);
    oc_dim *dims = oc_scratch(rewriter, (size_t)rank, sizeof *dims);
    int64_t *sizes = oc_scratch(rewriter, (size_t)rank, sizeof *sizes);
    for (int64_t axis = 0; axis < rank; axis++)
        dims[axis] =
            axis < 2 ? oc_value_dim(weight, axis) : oc_slide_extent(oc_node_slide(node, axis - 2));
    int64_t count = count_weights(rewriter, rank, dims, sizes);
    if (count == 0)
        return NULL;
    char *elements = oc_tensor_data(stored)
                         ? calloc((size_t)count, oc_dtype_size(oc_tensor_dtype(stored)))
                         : NULL;
    if (elements)
        spread_weights(node, stored, sizes, elements);
    oc_value *spread = oc_admit_zero(oc_constant_like(rewriter, weight, rank, sizes, elements));
    free(elements);
    oc_node *conv = oc_emit_with_input(rewriter, node, 1, spread);
    oc_node_remove_attr(conv, "dilations");
    oc_node_set_ints(conv, "kernel_shape", (size_t)rank - 2, sizes + 2);
    return oc_result(rewriter, conv);
}

const oc_decomposition oc_window_lowerings[] = {
    {"AveragePool", average_pool, .needs = NEEDS, .changes = OC_LAST_BITS},
    {"Conv", dilated_conv, .applies = is_dilated, .changes = OC_LAST_BITS | OC_NON_FINITE},
    {"GlobalAveragePool", pool_by_conv, .needs = NEEDS, .changes = OC_LAST_BITS},
    {"GlobalLpPool", lp_pool, OC_FIRST_WITH_BROADCASTING, NEEDS, .changes = OC_LAST_BITS},
    {"GlobalMaxPool", .needs = OC_NEEDS_SHAPE,
     .formula = "(x) => (y) { y = ReduceMax <axes = [2, ...]> (x) }"},
    {"LpPool", lp_pool, OC_FIRST_WITH_BROADCASTING, NEEDS, .changes = OC_LAST_BITS},
    {0},
};
