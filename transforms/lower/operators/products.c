/* MatMul, Gemm and the Conv of one pixel, in terms of one another. */
#include "../search/lowering.h"
#include "onnxclean/window.h"

enum { MOST_PRODUCTS = 64, MOST_TERMS = 1 << 24, FIRST_OPSET = 11 };

static int64_t rank_of(const oc_node *node, size_t input) {
    return oc_value_rank(oc_node_input(node, input));
}

static oc_value *swapped(oc_rewriter *rewriter, oc_value *matrix) {
    return oc_transposed(rewriter, matrix, 2, (int64_t[]){1, 0});
}

static oc_value *in_shape_of_result(oc_rewriter *rewriter, const oc_node *node, oc_value *value) {
    const oc_value *y = oc_node_output(node, 0);
    int64_t rank = oc_value_rank(y), open = 0;
    if (oc_same_shape(value, y))
        return value;
    int64_t *sizes = oc_repeated_int(rewriter, rank + 1, 0);
    for (int64_t axis = 0; axis < rank; axis++) {
        sizes[axis] = oc_axis_size(y, axis);
        open += sizes[axis] < 0 ? 1 : sizes[axis] == 0 ? 2 : 0;
    }
    return rank == OC_UNKNOWN_RANK || open > 1
               ? oc_cannot_lower(rewriter, "more than one of its sizes is not fixed")
               : oc_emit_reshape(rewriter, value, rank, sizes);
}

/* The left factor with all its rows in one axis, if the right one is a single matrix. */
static oc_value *as_rows(oc_rewriter *rewriter, const oc_node *node) {
    oc_value *a = oc_node_input(node, 0);
    int64_t depth = oc_axis_size(oc_node_input(node, 1), 0);
    if (rank_of(node, 1) != 2 || rank_of(node, 0) < 1)
        return NULL;
    return rank_of(node, 0) == 2 ? a
           : depth > 0           ? oc_emit_reshape(rewriter, a, 2, (int64_t[]){-1, depth})
                                 : oc_cannot_lower(rewriter, "the length of its rows is not fixed");
}

static oc_value *by_gemm(oc_rewriter *rewriter, const oc_node *node, bool transposes) {
    oc_value *rows = as_rows(rewriter, node), *b = oc_node_input(node, 1);
    if (!rows)
        return NULL;
    oc_node *gemm = OC_EMIT(rewriter, "Gemm", rows, transposes ? swapped(rewriter, b) : b);
    if (transposes)
        oc_node_set_int(gemm, "transB", 1);
    return in_shape_of_result(rewriter, node, oc_result(rewriter, gemm));
}

static oc_value *by_plain_gemm(oc_rewriter *rewriter, oc_node *node) {
    return by_gemm(rewriter, node, false);
}

static oc_value *by_transposing_gemm(oc_rewriter *rewriter, oc_node *node) {
    return by_gemm(rewriter, node, true);
}

/* Each row becomes an image of one pixel, or one pixel of a single image. */
static oc_value *by_conv(oc_rewriter *rewriter, const oc_node *node, bool is_one_image) {
    oc_value *x = as_rows(rewriter, node), *b = oc_node_input(node, 1);
    if (!x)
        return NULL;
    int64_t depth = oc_axis_size(b, 0), width = oc_axis_size(b, 1), rows = oc_axis_size(x, 0);
    if (depth < 1 || width < 1 || (is_one_image && rows < 1))
        return oc_cannot_lower(rewriter, "its sizes are not fixed");
    x = is_one_image
            ? oc_emit_reshape(rewriter, swapped(rewriter, x), 4, (int64_t[]){1, depth, rows, 1})
            : oc_emit_reshape(rewriter, x, 4, (int64_t[]){rows > 0 ? rows : -1, depth, 1, 1});
    oc_value *weights =
        oc_reshaped(rewriter, swapped(rewriter, b), 4, (int64_t[]){width, depth, 1, 1});
    oc_node *conv = OC_EMIT(rewriter, "Conv", x, weights);
    oc_node_set_ints(conv, "kernel_shape", 2, (int64_t[]){1, 1});
    oc_value *y = oc_result(rewriter, conv);
    if (is_one_image)
        y = swapped(rewriter, oc_emit_reshape(rewriter, y, 2, (int64_t[]){width, rows}));
    return in_shape_of_result(rewriter, node, y);
}

static oc_value *by_conv_of_pixels(oc_rewriter *rewriter, oc_node *node) {
    return by_conv(rewriter, node, false);
}

static oc_value *by_conv_of_one_image(oc_rewriter *rewriter, oc_node *node) {
    return by_conv(rewriter, node, true);
}

static oc_value *by_sum_of_terms(oc_rewriter *rewriter, oc_node *node) {
    const oc_value *y = oc_node_output(node, 0);
    int64_t terms = 0;
    if (rank_of(node, 0) < 2 || rank_of(node, 1) < 2 || oc_value_rank(y) < 2)
        return NULL;
    oc_dim results = oc_dim_product(oc_type_dims(oc_value_type(y)), oc_value_rank(y));
    if (!oc_dim_is_number(oc_dim_mul(results, oc_value_dim(oc_node_input(node, 0), -1)), &terms) ||
        terms > MOST_TERMS)
        return oc_cannot_lower(rewriter, "its sizes are not fixed, or its terms too many to hold");
    return oc_formula_of_inputs(
        rewriter, node,
        "(a, b) => (y) {\n"
        "    rows = Unsqueeze <axes = [-1]> (if(floats(a), wide(a), a))\n"
        "    columns = Unsqueeze <axes = [-3]> (CastLike(b, rows))\n"
        "    y = CastLike(ReduceSum <axes = [-2], keepdims = 0> (Mul(rows, columns)), a)\n"
        "}");
}

static bool is_of_one_pixel(const oc_node *conv) {
    bool is_single = rank_of(conv, 1) > 2;
    for (int64_t axis = 2; axis < rank_of(conv, 1); axis++)
        is_single &= oc_axis_size(oc_node_input(conv, 1), axis) == 1;
    return is_single && oc_node_int(conv, "group", 1) == 1 &&
           oc_list_has_only(conv, "strides", 1) && oc_list_has_only(conv, "pads", 0);
}

/* The channels go last, so that the weights are the right factor, as a target expects. */
static oc_value *conv_by_matmul(oc_rewriter *rewriter, oc_node *node) {
    oc_value *weights = oc_node_input(node, 1), *bias = oc_node_input(node, 2);
    int64_t rank = rank_of(node, 1), sizes[] = {oc_axis_size(weights, 0), oc_axis_size(weights, 1)};
    if (sizes[0] < 1 || sizes[1] < 1)
        return oc_cannot_lower(rewriter, "the number of its channels is not fixed");
    int64_t *there = oc_int_range(rewriter, 1, rank + 1).items;
    int64_t *back = oc_int_range(rewriter, -1, rank - 1).items;
    there[0] = back[0] = 0;
    there[rank - 1] = 1;
    back[1] = rank - 1;
    oc_value *x = oc_emit_transpose(rewriter, oc_node_input(node, 0), rank, there);
    oc_value *y = OC_APPLY(rewriter, "MatMul", x,
                           swapped(rewriter, oc_reshaped(rewriter, weights, 2, sizes)));
    return oc_emit_transpose(rewriter, bias ? OC_APPLY(rewriter, "Add", y, bias) : y, rank, back);
}

static bool has_no_factors(const oc_node *gemm) {
    return oc_node_float(gemm, "alpha", 1) == 1 && oc_node_float(gemm, "beta", 1) == 1 &&
           rank_of(gemm, 0) == 2 && rank_of(gemm, 1) == 2;
}

/* Unlike GemmToMatMul, it rounds only as any Gemm may, and so can stand in front of an ArgMax. */
static oc_value *plain_gemm(oc_rewriter *rewriter, oc_node *node) {
    return has_no_factors(node) && oc_is_wide_float(oc_node_input(node, 0))
               ? oc_gemm_by_matmul(rewriter, node)
               : NULL;
}

/* A scale or a shift for each channel is a Conv of one pixel that keeps the channels apart. */
static oc_value *affine_by_conv(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = oc_affine_input(node);
    oc_affine affine;
    if (!x || oc_value_rank(x) != 4 || !oc_is_wide_float(x) ||
        !oc_same_shape(x, oc_node_output(node, 0)) || oc_axis_size(x, 2) < 1 ||
        oc_axis_size(x, 3) < 1 || !oc_read_affine(rewriter, node, 1, &affine))
        return NULL;
    int64_t sizes[] = {affine.channels, 1, 1, 1};
    oc_dtype dtype = oc_value_dtype(x);
    oc_value *inputs[] = {x, oc_constant_reals(rewriter, "scale", dtype, 4, sizes, affine.scale),
                          NULL};
    if (affine.shifts)
        inputs[2] = oc_constant_reals(rewriter, "shift", dtype, 1, sizes, affine.shift);
    oc_node *conv = oc_emit(rewriter, "Conv", 2 + affine.shifts, inputs, 1);
    oc_node_set_int(conv, "group", affine.channels);
    oc_node_set_ints(conv, "kernel_shape", 2, sizes + 2);
    return oc_result(rewriter, conv);
}

#define PRODUCT(op_type, lower, ...)                                                               \
    { op_type, lower, FIRST_OPSET, OC_NEEDS_SHAPE | __VA_ARGS__, .changes = OC_ORDER_OF_SUM }

const oc_decomposition oc_product_lowerings[] = {
    PRODUCT("MatMul", by_plain_gemm, OC_NEEDS_FLOATS),
    PRODUCT("MatMul", by_transposing_gemm, OC_NEEDS_FLOATS),
    PRODUCT("MatMul", by_conv_of_pixels, OC_NEEDS_FLOATS),
    PRODUCT("MatMul", by_conv_of_one_image, OC_NEEDS_FLOATS),
    PRODUCT("MatMul", by_sum_of_terms, 0),
    PRODUCT("Gemm", plain_gemm, 0),
    PRODUCT("Conv", conv_by_matmul, 0, is_of_one_pixel),
    {"Add", affine_by_conv, FIRST_OPSET, .changes = OC_SIGN_OF_ZERO},
    {"Mul", affine_by_conv, FIRST_OPSET, .changes = OC_SIGN_OF_ZERO},
    {0},
};

static oc_value *without_vectors(oc_rewriter *rewriter, oc_node *node) {
    oc_value *a = oc_node_input(node, 0), *b = oc_node_input(node, 1);
    if (rank_of(node, 0) < 1 || rank_of(node, 1) < 1 ||
        (rank_of(node, 0) > 1 && rank_of(node, 1) > 1))
        return NULL;
    oc_ints second = oc_int_range(rewriter, 1, rank_of(node, 1) == 1 ? 2 : 1);
    oc_value *y = OC_APPLY(rewriter, "MatMul", oc_unsqueezed_to(rewriter, a, 2),
                           oc_over_axes(rewriter, "Unsqueeze", b, &second));
    int64_t rank = oc_value_rank(y);
    oc_ints added = oc_int_range(rewriter, rank_of(node, 0) == 1 ? rank - 2 : rank - 1,
                                 rank_of(node, 1) == 1 ? rank : rank - 1);
    return oc_over_axes(rewriter, "Squeeze", y, &added);
}

static oc_value *of_two_matrices(oc_rewriter *rewriter, oc_node *node) {
    oc_value *rows = rank_of(node, 0) > 2 ? as_rows(rewriter, node) : NULL;
    return rows ? in_shape_of_result(rewriter, node,
                                     OC_APPLY(rewriter, "MatMul", rows, oc_node_input(node, 1)))
                : NULL;
}

/* The matrix of a factor that goes into this one of the result. */
static oc_value *matrix_at(oc_rewriter *rewriter, oc_value *factor, const oc_value *result,
                           int64_t place) {
    int64_t rank = oc_value_rank(factor), missing = oc_value_rank(result) - rank;
    int64_t sizes[] = {oc_axis_size(factor, rank - 2), oc_axis_size(factor, rank - 1)};
    for (int64_t axis = rank - 3; axis >= 0; axis--) {
        int64_t count = oc_axis_size(result, axis + missing);
        int64_t index = oc_axis_size(factor, axis) == 1 ? 0 : place % count;
        factor = oc_sliced(rewriter, factor, axis, index, index + 1);
        place /= count;
    }
    return rank == 2 ? factor : oc_emit_reshape(rewriter, factor, 2, sizes);
}

static bool has_fixed_elements(const oc_value *value) {
    int64_t count = 0;
    return oc_value_rank(value) >= 2 &&
           oc_dim_is_number(
               oc_dim_product(oc_type_dims(oc_value_type(value)), oc_value_rank(value)), &count) &&
           count > 0;
}

static oc_value *matrix_by_matrix(oc_rewriter *rewriter, oc_node *node) {
    oc_value *a = oc_node_input(node, 0), *b = oc_node_input(node, 1), *parts[MOST_PRODUCTS];
    const oc_value *y = oc_node_output(node, 0);
    int64_t count = 0;
    if (rank_of(node, 1) < 3 || !has_fixed_elements(a) || !has_fixed_elements(b) ||
        !has_fixed_elements(y) ||
        !oc_dim_is_number(oc_dim_product(oc_type_dims(oc_value_type(y)), oc_value_rank(y) - 2),
                          &count) ||
        count > MOST_PRODUCTS)
        return NULL;
    for (int64_t i = 0; i < count; i++) {
        oc_value *left = matrix_at(rewriter, a, y, i);
        parts[i] = OC_APPLY(rewriter, "MatMul", left, matrix_at(rewriter, b, y, i));
    }
    return in_shape_of_result(rewriter, node, oc_concatenated(rewriter, 0, (size_t)count, parts));
}

const oc_decomposition oc_product_forms[] = {
    PRODUCT("MatMul", without_vectors, 0),
    PRODUCT("MatMul", of_two_matrices, 0),
    PRODUCT("MatMul", matrix_by_matrix, 0),
    {0},
};
