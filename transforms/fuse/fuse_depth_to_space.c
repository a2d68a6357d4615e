/* FuseDepthToSpace: one node for a pixel shuffle that is spelled out.
 *
 *     x[N, C*b*b, H, W] -> Reshape[N, C, b, b, H, W] -> Transpose -> Reshape[N, C, H*b, W*b] */
#include "onnxclean/emit.h"

#include <string.h>

enum { SPLIT_RANK = 6, FIRST_WITH_MODE = 11 };

static const struct {
    const char *mode;
    int64_t perm[SPLIT_RANK];
    int64_t channel_axis, block_axis;
} orders[] = {
    {"DCR", {0, 3, 4, 1, 5, 2}, 3, 1},
    {"CRD", {0, 1, 4, 2, 5, 3}, 1, 2},
};

static bool has_shape(const oc_value *value, const oc_dim dims[4]) {
    for (int64_t axis = 0; axis < 4; axis++)
        if (!oc_dim_equal(oc_value_dim(value, axis), dims[axis]))
            return false;
    return oc_value_rank(value) == 4;
}

static bool shuffles(const oc_value *x, const oc_value *split, const oc_value *y, size_t order) {
    const oc_dim *dims = oc_type_dims(oc_value_type(split));
    oc_dim channels = dims[orders[order].channel_axis];
    oc_dim block = dims[orders[order].block_axis];
    oc_dim depth = oc_dim_mul(channels, oc_dim_mul(block, block));
    return oc_dim_equal(block, dims[orders[order].block_axis + 1]) &&
           has_shape(x, (oc_dim[]){dims[0], depth, dims[4], dims[5]}) &&
           has_shape(y, (oc_dim[]){dims[0], channels, oc_dim_mul(dims[4], block),
                                   oc_dim_mul(dims[5], block)});
}

static bool fuse(oc_rewriter *rewriter, oc_node *node) {
    const oc_node *transpose = oc_made_only_for(oc_node_input(node, 0), "Transpose");
    const oc_value *split = transpose ? oc_node_input(transpose, 0) : NULL;
    const oc_node *reshape = oc_made_by(split, "Reshape");
    oc_ints perm;
    /* Runtimes have the operator for few types. */
    if (!reshape || oc_value_rank(split) != SPLIT_RANK || oc_value_dtype(split) != OC_FLOAT ||
        !oc_read_perm(rewriter, transpose, &perm))
        return false;
    oc_value *x = oc_node_input(reshape, 0);
    size_t known_orders = oc_node_opset(node) < FIRST_WITH_MODE ? 1 : OC_COUNT(orders);
    for (size_t order = 0; order < known_orders; order++) {
        int64_t block = 0;
        if (memcmp(perm.items, orders[order].perm, sizeof orders[order].perm) != 0 ||
            !oc_dim_is_number(oc_value_dim(split, orders[order].block_axis), &block) || block < 1 ||
            !shuffles(x, split, oc_node_output(node, 0), order))
            continue;
        oc_node *fused = OC_EMIT(rewriter, "DepthToSpace", x);
        oc_node_set_int(fused, "blocksize", block);
        if (order > 0)
            oc_node_set_string(fused, "mode", orders[order].mode);
        return oc_replace_node(rewriter, node, fused);
    }
    return false;
}

const oc_pass oc_fuse_depth_to_space = {
    OC_PASS_ABI,
    "FuseDepthToSpace",
    "Make one node of a spelled-out DepthToSpace",
    .rules = (const oc_rule[]){{"Reshape", fuse}, {0}},
};
