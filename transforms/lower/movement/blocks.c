/* Lowerings of operators that only move elements. */
#include "../search/lowering.h"

enum { IMAGE_RANK = 4, BLOCKS_RANK = 6 };

/* Long runs are built by doubling, so that the graph stays small. */
static oc_value *repeated(oc_rewriter *rewriter, oc_value *x, int64_t axis, int64_t times) {
    enum { MOST_PARTS = 16 };
    if (times > MOST_PARTS) {
        oc_value *half = repeated(rewriter, x, axis, times / 2);
        return oc_concatenated(rewriter, axis, (size_t)(2 + times % 2),
                               (oc_value *[]){half, half, x});
    }
    oc_value *parts[MOST_PARTS];
    for (size_t i = 0; i < MOST_PARTS; i++)
        parts[i] = x;
    return oc_concatenated(rewriter, axis, (size_t)times, parts);
}

static oc_value *tile(oc_rewriter *rewriter, oc_node *node) {
    oc_ints repeats;
    if (!oc_read_ints(rewriter, node, 1, NULL, &repeats))
        return oc_cannot_lower(rewriter, "its repeats are not constant");
    oc_value *y = oc_node_input(node, 0);
    for (size_t axis = 0; axis < repeats.count; axis++)
        y = repeats.items[axis] > 0 ? repeated(rewriter, y, (int64_t)axis, repeats.items[axis])
                                    : oc_sliced(rewriter, y, (int64_t)axis, 0, 0);
    return y;
}

static oc_value *shuffle_blocks(oc_rewriter *rewriter, oc_value *x, const oc_size *blocks,
                                const int64_t *perm, const oc_size *result) {
    oc_value *y = oc_reshaped_by(rewriter, x, x, BLOCKS_RANK, blocks);
    y = y ? oc_emit_transpose(rewriter, y, BLOCKS_RANK, perm) : NULL;
    return oc_reshaped_by(rewriter, y, x, IMAGE_RANK, result);
}

static bool has_channels_outermost(const oc_node *node) {
    return oc_says(node, "mode", "CRD");
}

static oc_value *depth_to_space(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = oc_node_input(node, 0);
    int64_t side = oc_node_int(node, "blocksize", 1);
    oc_size block = oc_size_from_number(side);
    oc_size channels = {1, 1, side * side};
    oc_size result[] = {oc_size_from_axis(0), channels, {2, side, 1}, {3, side, 1}};
    oc_size blocks[] = {oc_size_from_axis(0), block, block, block, oc_size_from_axis(2),
                        oc_size_from_axis(3)};
    bool is_crd = has_channels_outermost(node);
    blocks[is_crd ? 1 : 3] = channels;
    return shuffle_blocks(rewriter, x, blocks,
                          is_crd ? (int64_t[]){0, 1, 4, 2, 5, 3} : (int64_t[]){0, 3, 4, 1, 5, 2},
                          result);
}

static oc_value *space_to_depth(oc_rewriter *rewriter, oc_node *node) {
    int64_t side = oc_node_int(node, "blocksize", 1);
    oc_size block = oc_size_from_number(side);
    oc_size height = {2, 1, side};
    oc_size width = {3, 1, side};
    return shuffle_blocks(
        rewriter, oc_node_input(node, 0),
        (oc_size[]){oc_size_from_axis(0), oc_size_from_axis(1), height, block, width, block},
        has_channels_outermost(node) ? (int64_t[]){0, 1, 3, 5, 2, 4}
                                     : (int64_t[]){0, 3, 5, 1, 2, 4},
        (oc_size[]){oc_size_from_axis(0), {1, side * side, 1}, height, width});
}

static oc_value *as_reshape(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = oc_node_input(node, 0);
    const oc_value *y = oc_node_output(node, 0);
    const int64_t *target = oc_constant_target(rewriter, x, y);
    return target ? oc_emit_reshape(rewriter, x, oc_value_rank(y), target)
                  : oc_cannot_lower(rewriter, "no constant shape describes its result");
}

static bool joins_many(const oc_node *node) {
    return oc_node_input_count(node) > 2;
}

static oc_value *concat_in_pairs(oc_rewriter *rewriter, oc_node *node) {
    oc_value *y = oc_node_input(node, 0);
    for (size_t i = 1; i < oc_node_input_count(node); i++)
        y = oc_concatenated(rewriter, oc_node_int(node, "axis", 1), 2,
                            (oc_value *[]){y, oc_node_input(node, i)});
    return y;
}

const oc_decomposition oc_movement_lowerings[] = {
    {"Concat", concat_in_pairs, .applies = joins_many},
    {"DepthToSpace", depth_to_space, 6, OC_NEEDS_SHAPE},
    {"Flatten", as_reshape, 5, OC_NEEDS_SHAPE},
    {"SpaceToDepth", space_to_depth, 6, OC_NEEDS_SHAPE},
    {"Squeeze", as_reshape, 5, OC_NEEDS_SHAPE},
    {"Tile", tile, 6},
    {"Unsqueeze", as_reshape, 5, OC_NEEDS_SHAPE},
    {0},
};
