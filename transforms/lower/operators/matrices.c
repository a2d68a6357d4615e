/* For targets whose tensors have at least two axes: the same node on rows or columns.
 *
 *     Add(a[3], b[3])   ->   Reshape(Add(Reshape(a, [1, 3]), Reshape(b, [1, 3])), [3]) */
#include "../search/lowering.h"

enum { FIRST_OPSET = 13, MATRIX = 2 };

static bool is_below_matrix(const oc_value *value) {
    return value && oc_value_rank(value) >= 0 && oc_value_rank(value) < MATRIX;
}

static oc_value *as_row(oc_rewriter *rewriter, oc_value *value) {
    int64_t size = oc_value_rank(value) == 0 ? 1 : oc_axis_size(value, 0);
    return oc_emit_reshape(rewriter, value, MATRIX, (int64_t[]){1, size > 0 ? size : -1});
}

static oc_value *as_column(oc_rewriter *rewriter, oc_value *vector) {
    int64_t size = oc_axis_size(vector, -1);
    return oc_emit_reshape(rewriter, vector, MATRIX, (int64_t[]){size > 0 ? size : -1, 1});
}

/* Gives `value` the shape of `result`, which has as many elements. */
static oc_value *shaped_like(oc_rewriter *rewriter, oc_value *value, const oc_value *result) {
    int64_t rank = oc_value_rank(result), open = 0;
    if (rank == OC_UNKNOWN_RANK)
        return oc_cannot_lower(rewriter, "the rank of its result is unknown");
    int64_t *target = oc_scratch(rewriter, (size_t)rank + 1, sizeof *target);
    for (int64_t axis = 0; axis < rank; axis++) {
        target[axis] = oc_axis_size(result, axis);
        open += target[axis] < 0;
        if (target[axis] == 0)
            return oc_cannot_lower(rewriter, "its result is empty");
    }
    return open <= 1 ? oc_emit_reshape(rewriter, value, rank, target)
                     : oc_cannot_lower(rewriter, "its sizes are not fixed");
}

static oc_value *as_result(oc_rewriter *rewriter, const oc_node *node, oc_value *value) {
    return shaped_like(rewriter, value, oc_node_output(node, 0));
}

static oc_value *map_row(oc_rewriter *rewriter, oc_node *node) {
    oc_node *copy = oc_emit_with_input(rewriter, node, 0, as_row(rewriter, oc_node_input(node, 0)));
    return as_result(rewriter, node, oc_result(rewriter, copy));
}

static bool maps_few_axes(const oc_node *node) {
    return oc_is_unary(node) && is_below_matrix(oc_node_input(node, 0));
}

static oc_value *broadcast_rows(oc_rewriter *rewriter, oc_node *node) {
    oc_value **inputs = oc_inputs_of(rewriter, node);
    size_t operands = oc_node_is(node, "Expand") ? 1 : oc_node_input_count(node);
    bool has_vector = false, is_vector = oc_value_rank(oc_node_output(node, 0)) == 1;
    for (size_t i = 0; i < operands; i++) {
        if (inputs[i] && (is_vector ? is_below_matrix(inputs[i]) : oc_value_rank(inputs[i]) == 1)) {
            inputs[i] = as_row(rewriter, inputs[i]);
            has_vector = true;
        }
    }
    if (!has_vector)
        return NULL;
    oc_value *result = oc_result(rewriter, oc_emit_like(rewriter, node, inputs, 1));
    return is_below_matrix(oc_node_output(node, 0)) ? as_result(rewriter, node, result) : result;
}

static bool broadcasts(const oc_node *node) {
    return oc_is_broadcasting(node) || oc_node_is(node, "Expand") || oc_node_is(node, "PRelu");
}

/* All its inputs are vectors that run along its axis. */
static oc_value *along_columns(oc_rewriter *rewriter, oc_node *node) {
    oc_value **inputs = oc_inputs_of(rewriter, node);
    for (size_t i = 0; i < oc_node_input_count(node); i++)
        inputs[i] = as_column(rewriter, inputs[i]);
    oc_node *copy = oc_emit_like(rewriter, node, inputs, 1);
    oc_node_set_int(copy, "axis", 0);
    return as_result(rewriter, node, oc_result(rewriter, copy));
}

/* Its other inputs steer it, and all its results are vectors or scalars. */
static bool steer_along_column(oc_rewriter *rewriter, oc_node *node) {
    oc_value **inputs = oc_inputs_of(rewriter, node);
    inputs[0] = as_column(rewriter, inputs[0]);
    if (oc_node_is(node, "CumSum"))
        inputs[1] = oc_scalar(rewriter, "axis", OC_INT64, 0);
    if (oc_node_is(node, "Slice") && oc_node_input(node, 3))
        inputs[3] = oc_one_int(rewriter, "axes", 0);
    size_t count = oc_node_output_count(node);
    oc_node *copy = oc_emit_like(rewriter, node, inputs, count);
    if (!oc_node_is(node, "CumSum") && !oc_node_is(node, "Slice"))
        oc_node_set_int(copy, "axis", 0);
    if (oc_node_attr(copy, "keepdims"))
        oc_node_set_int(copy, "keepdims", 1);
    oc_result(rewriter, copy);
    oc_value **results = oc_scratch(rewriter, count, sizeof(oc_value *));
    for (size_t i = 0; i < count; i++)
        if (!oc_node_output(node, i) ||
            !(results[i] = shaped_like(rewriter, oc_node_output(copy, i), oc_node_output(node, i))))
            return false;
    for (size_t i = 0; i < count; i++)
        if (!oc_replace(rewriter, oc_node_output(node, i), results[i]))
            return false;
    return true;
}

static oc_value *pad_column(oc_rewriter *rewriter, oc_node *node) {
    const int64_t *pads = oc_read_pads(rewriter, node);
    if (!pads || oc_node_input(node, 3))
        return NULL;
    oc_value **inputs = oc_inputs_of(rewriter, node);
    inputs[0] = as_column(rewriter, inputs[0]);
    inputs[1] = oc_constant_ints(rewriter, "pads", 4, (int64_t[]){pads[0], 0, pads[1], 0});
    return as_result(rewriter, node, oc_result(rewriter, oc_emit_like(rewriter, node, inputs, 1)));
}

static int64_t times_size(int64_t product, int64_t size) {
    return product < 0 || size < 0 ? -1 : product * size;
}

/* Each element of the result gets a row with all that it combines. */
static oc_value *reduce_rows(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = oc_node_input(node, 0);
    oc_ints axes;
    if (!oc_read_reduced_axes(rewriter, node, &axes))
        return NULL;
    int64_t rank = oc_value_rank(x), kept = 0, shape[MATRIX] = {1, 1};
    int64_t *perm = oc_repeated_int(rewriter, rank + 1, 0);
    bool is_moved = false;
    for (int64_t axis = 0; axis < rank; axis++) {
        size_t passed = (size_t)(axis - kept);
        bool is_reduced = passed < axes.count && axes.items[passed] == axis;
        shape[is_reduced] = times_size(shape[is_reduced], oc_axis_size(x, axis));
        perm[is_reduced ? rank - (int64_t)(axes.count - passed) : kept++] = axis;
        is_moved |= !is_reduced && passed > 0;
    }
    if (shape[0] < 0 && shape[1] < 0)
        return oc_cannot_lower(rewriter, "its sizes are not fixed");
    x = is_moved ? oc_emit_transpose(rewriter, x, rank, perm) : x;
    oc_ints last = oc_int_range(rewriter, 1, MATRIX);
    return as_result(rewriter, node,
                     oc_over_axes(rewriter, oc_node_op_type(node),
                                  oc_emit_reshape(rewriter, x, MATRIX, shape), &last));
}

static oc_value *tile_column(oc_rewriter *rewriter, oc_node *node) {
    oc_value *repeats[] = {oc_node_input(node, 1), oc_one_int(rewriter, "repeats", 1)};
    return as_result(rewriter, node,
                     OC_APPLY(rewriter, "Tile", as_column(rewriter, oc_node_input(node, 0)),
                              oc_concatenated(rewriter, 0, OC_COUNT(repeats), repeats)));
}

static oc_value *gather_matrices(oc_rewriter *rewriter, oc_node *node) {
    oc_value *data = oc_node_input(node, 0), *indices = oc_node_input(node, 1);
    int64_t axis = oc_axis_from_start(oc_node_int(node, "axis", 0), oc_value_rank(data));
    bool is_row = oc_value_rank(data) == MATRIX && axis == 1 && oc_axis_size(data, 0) == 1;
    if (!is_row && !is_below_matrix(data) && !is_below_matrix(indices))
        return NULL;
    if (is_row || is_below_matrix(data)) {
        data = as_column(rewriter, data);
        axis = 0;
    }
    indices = is_below_matrix(indices) ? as_row(rewriter, indices) : indices;
    return as_result(rewriter, node, oc_gathered(rewriter, data, axis, indices));
}

/* The indices and the updates each become a list of rows. */
static oc_value *scatter_rows(oc_rewriter *rewriter, oc_node *node) {
    oc_value *data = oc_node_input(node, 0), *indices = oc_node_input(node, 1);
    int64_t rank = oc_value_rank(data), depth = oc_axis_size(indices, -1);
    int64_t *sizes = oc_fixed_sizes(rewriter, rank, oc_type_dims(oc_value_type(data)));
    if (!sizes || depth < 1)
        return oc_cannot_lower(rewriter, "its sizes are not fixed");
    int64_t *shape = oc_repeated_int(rewriter, depth + 1, 1);
    for (int64_t axis = 0; axis < rank; axis++)
        shape[axis < depth ? axis : depth] *= sizes[axis];
    oc_value *inputs[] = {
        oc_emit_reshape(rewriter, data, depth + 1, shape),
        oc_emit_reshape(rewriter, indices, MATRIX, (int64_t[]){-1, depth}),
        oc_emit_reshape(rewriter, oc_node_input(node, 2), MATRIX, (int64_t[]){-1, shape[depth]}),
    };
    return as_result(rewriter, node, oc_result(rewriter, oc_emit_like(rewriter, node, inputs, 1)));
}

static bool reads_vectors(const oc_node *node) {
    return oc_value_rank(oc_node_input(node, 0)) == 1;
}

static bool reads_only_vectors(const oc_node *node) {
    OC_FOR_INPUTS(input, node)
        if (oc_value_rank(input) != 1)
            return false;
    return true;
}

static bool works_along_vector(const oc_node *node) {
    static const char *const op_types[] = {"ArgMax",  "ArgMin", "CumSum", "LogSoftmax", "Slice",
                                           "Softmax", "Split",  "TopK",   NULL};
    return oc_node_is_any(node, op_types) && reads_vectors(node);
}

static bool sort_axes(oc_rewriter *rewriter, oc_node *node) {
    oc_ints axes;
    if (!oc_read_reduced_axes(rewriter, node, &axes) || axes.count == 0)
        return false;
    oc_give_axes(rewriter, node, &axes);
    return true;
}

static bool count_axis_from_start(oc_rewriter *rewriter, oc_node *node) {
    (void)rewriter;
    int64_t axis = oc_node_int(node, "axis", 0);
    oc_node_set_int(node, "axis", oc_axis_from_start(axis, oc_value_rank(oc_node_input(node, 0))));
    return axis < 0;
}

const oc_decomposition oc_matrix_forms[] = {
    {"*", .rule = sort_axes, .applies = oc_is_reduction},
    {"ScatterElements", .needs = OC_NEEDS_SHAPE, .rule = count_axis_from_start},
    {"*", .since = FIRST_OPSET, .rule = steer_along_column, .applies = works_along_vector},
    {"*", map_row, FIRST_OPSET, .applies = maps_few_axes},
    {"*", reduce_rows, FIRST_OPSET, OC_NEEDS_SHAPE, oc_is_reduction},
    {"*", broadcast_rows, FIRST_OPSET, .applies = broadcasts},
    {"Concat", along_columns, FIRST_OPSET, .applies = reads_only_vectors},
    {"Gather", gather_matrices, FIRST_OPSET, OC_NEEDS_SHAPE},
    {"GatherElements", along_columns, FIRST_OPSET, .applies = reads_only_vectors},
    {"Pad", pad_column, FIRST_OPSET, .applies = reads_vectors},
    {"ScatterElements", along_columns, FIRST_OPSET, .applies = reads_only_vectors},
    {"ScatterND", scatter_rows, FIRST_OPSET, OC_NEEDS_SHAPE},
    {"Tile", tile_column, FIRST_OPSET, .applies = reads_vectors},
    {0},
};

static oc_value *expand_scalar(oc_rewriter *rewriter, oc_node *node) {
    int64_t rank = oc_value_rank(oc_node_output(node, 0));
    if (oc_value_rank(oc_node_input(node, 0)) != 0 || rank == OC_UNKNOWN_RANK)
        return NULL;
    return rank == 0 ? oc_node_input(node, 0)
                     : OC_APPLY(rewriter, "Expand", oc_node_input(node, 0),
                                oc_constant_ints(rewriter, "shape", (size_t)rank,
                                                 oc_repeated_int(rewriter, rank, 1)));
}

/* Runtimes sum few types. A double holds each number of the others but for uint64. */
static oc_value *sum_to_scalar(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = oc_node_input(node, 0), *result = oc_node_output(node, 0);
    oc_dtype dtype = oc_value_dtype(x);
    bool is_summed = dtype == OC_FLOAT || dtype == OC_INT32 || dtype == OC_INT64;
    if (oc_value_rank(result) != 0 || !oc_has_one_element(x) || dtype == OC_STRING ||
        dtype == OC_UINT64 || !oc_may_round(rewriter, result, OC_SIGN_OF_ZERO))
        return NULL;
    oc_node *sum =
        OC_EMIT(rewriter, "ReduceSum", is_summed ? x : oc_cast_to(rewriter, x, OC_DOUBLE));
    oc_node_set_int(sum, "keepdims", 0);
    return oc_cast_to(rewriter, oc_result(rewriter, sum), dtype);
}

static bool only_reshapes(const oc_node *node) {
    static const char *const op_types[] = {"Flatten", "Reshape", "Squeeze", "Unsqueeze", NULL};
    return oc_node_is_any(node, op_types);
}

const oc_decomposition oc_matrix_lowerings[] = {
    {"*", expand_scalar, FIRST_OPSET, .applies = only_reshapes},
    {"*", sum_to_scalar, FIRST_OPSET, .applies = only_reshapes},
    {0},
};
