/* The nodes that rearrange an image, done in NHWC without a Transpose. For blocks of b:
 *
 *     DepthToSpace:  [N, H, W, b*b*C] -> b parts, joined to [N, H, b*W, b*C] -> [N, H*b, W*b, C]
 *     SpaceToDepth:  the same steps backwards */
#include "channels_last.h"

enum { LARGEST_BLOCK = 64, FIRST_SPLIT_WITH_COUNT = 18 };
enum { HEIGHT = 1, WIDTH = 2, CHANNELS = 3 };

static int64_t block_of(const oc_node *node) {
    return oc_node_int(node, "blocksize", 0);
}

static bool has_blocks_innermost(const oc_node *node) {
    return oc_says(node, "mode", "CRD");
}

static const char *block_obstacle(const oc_conversion *conversion, const oc_node *node) {
    (void)conversion;
    if (block_of(node) < 1 || block_of(node) > LARGEST_BLOCK ||
        oc_value_rank(oc_node_input(node, 0)) != OC_IMAGE_RANK)
        return "its blocks are too large";
    if (!has_blocks_innermost(node))
        return NULL;
    if (oc_node_is(node, "SpaceToDepth"))
        return "its blocks go inside each channel";
    int64_t channels = oc_axis_size(oc_node_input(node, 0), 1);
    return channels >= 0 && channels <= OC_MOST_LISTED_CHANNELS ? NULL
                                                                : "its channels cannot be listed";
}

/* Makes one axis `block` times as long, and another that much shorter. */
static oc_value *trade(oc_rewriter *rewriter, oc_value *value, int64_t block, int longer,
                       int shorter) {
    int64_t factors[OC_IMAGE_RANK] = {1, 1, 1, 1};
    int64_t divisors[OC_IMAGE_RANK] = {1, 1, 1, 1};
    factors[longer] = divisors[shorter] = block;
    oc_dim dims[OC_IMAGE_RANK];
    for (int axis = 0; axis < OC_IMAGE_RANK; axis++)
        dims[axis] =
            oc_dim_floor_div(oc_dim_mul(oc_value_dim(value, axis), oc_dim_of(factors[axis])),
                             oc_dim_of(divisors[axis]));
    oc_value *fixed = oc_reshape_to(rewriter, value, OC_IMAGE_RANK, dims);
    if (fixed)
        return fixed;
    oc_value *sizes = OC_APPLY(rewriter, "Shape", value);
    sizes = OC_APPLY(rewriter, "Mul", sizes,
                     oc_constant_ints(rewriter, "factors", OC_IMAGE_RANK, factors));
    sizes = OC_APPLY(rewriter, "Div", sizes,
                     oc_constant_ints(rewriter, "divisors", OC_IMAGE_RANK, divisors));
    return oc_with_datatype_of(OC_APPLY(rewriter, "Reshape", value, sizes), value);
}

static void split_evenly(oc_rewriter *rewriter, oc_value *value, int axis, int64_t count,
                         oc_value **parts) {
    oc_node *split = oc_emit(rewriter, "Split", 1, &value, (size_t)count);
    oc_node_set_int(split, "axis", axis);
    if (oc_node_opset(split) >= FIRST_SPLIT_WITH_COUNT)
        oc_node_set_int(split, "num_outputs", count);
    for (int64_t i = 0; i < count; i++)
        parts[i] = oc_with_datatype_of(oc_node_output(split, (size_t)i), value);
}

/* Part i has row i of each block, column by column. */
static void gather_rows(oc_rewriter *rewriter, const oc_node *node, oc_value *value,
                        oc_value **parts) {
    int64_t block = block_of(node);
    int64_t channels = oc_axis_size(oc_node_input(node, 0), 1) / (block * block);
    size_t count = (size_t)(block * channels);
    int64_t *indices = oc_scratch(rewriter, count, sizeof *indices);
    for (int64_t row = 0; row < block; row++) {
        for (int64_t i = 0; i < block * channels; i++)
            indices[i] = (i % channels * block + row) * block + i / channels;
        parts[row] = oc_gathered(rewriter, value, CHANNELS,
                                 oc_constant_ints(rewriter, "row", count, indices));
    }
}

static oc_node *join(oc_rewriter *rewriter, int axis, int64_t count, oc_value **parts) {
    oc_node *concat = oc_emit(rewriter, "Concat", (size_t)count, parts, 1);
    oc_node_set_int(concat, "axis", axis);
    oc_with_datatype_of(oc_result(rewriter, concat), parts[0]);
    return concat;
}

static oc_node *emit_depth_to_space(oc_conversion *conversion, const oc_node *node,
                                    oc_value **inputs) {
    oc_rewriter *rewriter = conversion->rewriter;
    int64_t block = block_of(node);
    oc_value **parts = oc_scratch(rewriter, (size_t)block, sizeof(oc_value *));
    if (has_blocks_innermost(node))
        gather_rows(rewriter, node, inputs[0], parts);
    else
        split_evenly(rewriter, inputs[0], CHANNELS, block, parts);
    oc_value *rows = oc_node_output(join(rewriter, WIDTH, block, parts), 0);
    return oc_value_producer(trade(rewriter, rows, block, HEIGHT, CHANNELS));
}

static oc_node *emit_space_to_depth(oc_conversion *conversion, const oc_node *node,
                                    oc_value **inputs) {
    oc_rewriter *rewriter = conversion->rewriter;
    int64_t block = block_of(node);
    oc_value **parts = oc_scratch(rewriter, (size_t)block, sizeof(oc_value *));
    split_evenly(rewriter, trade(rewriter, inputs[0], block, CHANNELS, HEIGHT), WIDTH, block,
                 parts);
    return join(rewriter, CHANNELS, block, parts);
}

/* A Reshape of the spatial axes alone, whose elements are in the same order in NHWC. */
static const char *reshape_obstacle(const oc_conversion *conversion, const oc_node *node) {
    (void)conversion;
    const oc_value *input = oc_node_input(node, 0);
    const oc_value *output = oc_node_output(node, 0);
    for (int64_t axis = 0; axis < oc_value_rank(output); axis++) {
        if (axis < 2 && !oc_dim_equal(oc_value_dim(input, axis), oc_value_dim(output, axis)))
            return "it changes the batch or the channels";
        if (axis > 0 && oc_axis_size(output, axis) < 1)
            return "its sizes are not fixed";
    }
    return NULL;
}

static oc_node *emit_reshape(oc_conversion *conversion, const oc_node *node, oc_value **inputs) {
    const oc_value *output = oc_node_output(node, 0);
    int64_t rank = oc_value_rank(output);
    int64_t target[OC_IMAGE_RANK] = {0};
    for (int64_t axis = 0; axis < rank; axis++)
        oc_dim_is_number(oc_value_dim(output, oc_to_last(rank)[axis]), &target[axis]);
    return oc_value_producer(oc_emit_reshape(conversion->rewriter, inputs[0], rank, target));
}

const oc_converter oc_reshaping_converters[] = {
    {"DepthToSpace", block_obstacle, emit_depth_to_space},
    {"SpaceToDepth", block_obstacle, emit_space_to_depth},
    {"Reshape", reshape_obstacle, emit_reshape},
    {"Squeeze", reshape_obstacle, emit_reshape},
    {"Unsqueeze", reshape_obstacle, emit_reshape},
    {0},
};
