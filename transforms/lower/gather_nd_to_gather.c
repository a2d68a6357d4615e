/* GatherNdToGather: turns constant coordinates into positions in the flattened data.
 *
 *     GatherND(x[2,3,4], [[0, 1], [1, -1]])   ->   Gather(Reshape(x, [6, 4]), [1, 5]) */
#include "onnxclean/emit.h"

/* The sizes of the data, or NULL unless each is a number above 0. */
static int64_t *fixed_sizes(oc_rewriter *rewriter, const oc_value *data) {
    const oc_dim *dims = oc_type_dims(oc_value_type(data));
    int64_t *sizes = oc_fixed_sizes(rewriter, oc_value_rank(data), dims);
    return sizes && oc_dim_less(oc_dim_of(0), oc_dim_product(dims, oc_value_rank(data))) ? sizes
                                                                                         : NULL;
}

/* One for each tuple of `depth` coordinates, or NULL if one is out of range. */
static int64_t *flat_positions(oc_rewriter *rewriter, const oc_tensor *indices, int64_t depth,
                               const int64_t *sizes) {
    int64_t count = oc_tensor_count(indices);
    int64_t *positions = oc_scratch(rewriter, (size_t)(count / depth), sizeof *positions);
    for (int64_t i = 0; i < count; i++) {
        int64_t size = sizes[i % depth];
        int64_t index = oc_tensor_int(indices, i);
        if (index < -size || index >= size)
            return NULL;
        positions[i / depth] = positions[i / depth] * size + (index < 0 ? index + size : index);
    }
    return positions;
}

static bool gather_flat(oc_rewriter *rewriter, oc_node *node) {
    oc_value *data = oc_node_input(node, 0);
    const oc_tensor *indices = oc_value_constant(oc_node_input(node, 1));
    int64_t *sizes = fixed_sizes(rewriter, data);
    if (!indices || !sizes || oc_node_int(node, "batch_dims", 0) != 0)
        return oc_decline(rewriter, "it has computed indices, open sizes or batch axes");
    int64_t last = oc_tensor_rank(indices) - 1;
    int64_t depth = last < 0 ? 0 : oc_tensor_dims(indices)[last];
    const int64_t *positions = depth > 0 && depth <= oc_value_rank(data)
                                   ? flat_positions(rewriter, indices, depth, sizes)
                                   : NULL;
    if (!positions)
        return oc_decline(rewriter, "its indices do not fit its data");
    for (int64_t axis = 1; axis < depth; axis++)
        sizes[axis] *= sizes[axis - 1];
    oc_value *rows =
        oc_emit_reshape(rewriter, data, oc_value_rank(data) - depth + 1, sizes + depth - 1);
    oc_value *picked = oc_constant_like(rewriter, oc_node_input(node, 1), last,
                                        oc_tensor_dims(indices), positions);
    return oc_replace_node(rewriter, node, OC_EMIT(rewriter, "Gather", rows, picked));
}

const oc_pass oc_gather_nd_to_gather = {
    OC_PASS_ABI,
    "GatherNdToGather",
    "Replace each GatherND of constant indices and fixed sizes with Reshape and Gather",
    .rules = (const oc_rule[]){{"GatherND", gather_flat}, {0}},
};
