/* Detours for ScatterND. */
#include "detours.h"

static bool counts_from_start(const oc_value *indices) {
    const oc_node *where = oc_made_by(indices, "Where");
    return where && oc_made_by(oc_node_input(where, 0), "Less") &&
           oc_made_by(oc_node_input(where, 1), "Add");
}

/* indices   ->   Where(indices < 0, indices + sizes, indices) */
oc_value *oc_scatter_from_start(oc_rewriter *rewriter, oc_node *node) {
    oc_value *data = oc_node_input(node, 0), *indices = oc_node_input(node, 1);
    int64_t depth = oc_axis_size(indices, -1);
    if (counts_from_start(indices) || depth < 0 || depth > oc_value_rank(data))
        return NULL;
    const int64_t *sizes = oc_fixed_sizes(rewriter, depth, oc_type_dims(oc_value_type(data)));
    if (!sizes)
        return oc_cannot_lower(rewriter, "it indexes an axis of open size");
    indices = oc_cast_to(rewriter, indices, OC_INT64);
    oc_value *is_negative = oc_apply_number(rewriter, "Less", indices, 0);
    oc_value *wrapped = OC_APPLY(rewriter, "Add", indices,
                                 oc_constant_ints(rewriter, "sizes", (size_t)depth, sizes));
    indices = OC_APPLY(rewriter, "Where", is_negative, wrapped, indices);
    return oc_result(rewriter, oc_emit_with_input(rewriter, node, 1, indices));
}

static bool count_elements(const oc_value *value, int64_t first, int64_t end, int64_t *count) {
    return oc_dim_is_number(oc_dim_product(oc_type_dims(oc_value_type(value)) + first, end - first),
                            count) &&
           *count > 0;
}

/* The row of the flattened data that each tuple of indices names. */
static oc_value *named_rows(oc_rewriter *rewriter, const oc_value *data, oc_value *indices,
                            int64_t depth) {
    indices = oc_cast_to(rewriter, indices, OC_INT64);
    int64_t *strides = oc_scratch(rewriter, (size_t)depth, sizeof *strides);
    for (int64_t axis = 0; axis < depth; axis++)
        count_elements(data, axis + 1, depth, &strides[axis]);
    oc_value *steps = OC_APPLY(rewriter, "Mul", indices,
                               oc_constant_ints(rewriter, "strides", (size_t)depth, strides));
    oc_ints last = oc_int_range(rewriter, oc_value_rank(indices) - 1, oc_value_rank(indices));
    return oc_over_axes(rewriter, "ReduceSum", steps, &last);
}

/* For the reductions max and min: each row of the data meets every update, and takes itself in
 * place of those that are not for it. It comes after oc_scatter_from_start. */
oc_value *oc_scatter_by_reduction(oc_rewriter *rewriter, oc_node *node) {
    enum { MOST_ELEMENTS = 1 << 20 };
    bool is_max = oc_says(node, "reduction", "max");
    oc_value *data = oc_node_input(node, 0), *indices = oc_node_input(node, 1);
    int64_t rank = oc_value_rank(data), depth = 0, rows = 0, width = 0, count = 0;
    if (!(is_max || oc_says(node, "reduction", "min")) || !counts_from_start(indices))
        return NULL;
    if (!oc_dim_is_number(oc_value_dim(indices, -1), &depth) || depth < 1 || depth > rank ||
        !count_elements(data, 0, depth, &rows) || !count_elements(data, depth, rank, &width) ||
        !count_elements(indices, 0, oc_value_rank(indices) - 1, &count) ||
        rows > MOST_ELEMENTS / width / count)
        return oc_cannot_lower(rewriter, "its sizes are open, empty or too large");
    oc_ints numbers = oc_int_range(rewriter, 0, rows), along_updates = oc_int_range(rewriter, 1, 2);
    oc_value *own = oc_constant_ints(rewriter, "rows", numbers.count, numbers.items);
    own = oc_emit_reshape(rewriter, own, 3, (int64_t[]){rows, 1, 1});
    oc_value *named = oc_emit_reshape(rewriter, named_rows(rewriter, data, indices, depth), 3,
                                      (int64_t[]){1, count, 1});
    oc_value *is_named = OC_APPLY(rewriter, "Equal", own, named);
    oc_value *old = oc_emit_reshape(rewriter, data, 3, (int64_t[]){rows, 1, width});
    oc_value *updates =
        oc_emit_reshape(rewriter, oc_node_input(node, 2), 3, (int64_t[]){1, count, width});
    oc_value *offered = OC_APPLY(rewriter, "Where", is_named, updates, old);
    offered = oc_over_axes(rewriter, is_max ? "ReduceMax" : "ReduceMin", offered, &along_updates);
    const int64_t *sizes = oc_fixed_sizes(rewriter, rank, oc_type_dims(oc_value_type(data)));
    return oc_emit_reshape(rewriter, OC_APPLY(rewriter, is_max ? "Max" : "Min", old, offered), rank,
                           sizes);
}
