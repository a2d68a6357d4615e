/* The nodes that end a channels-last region, and can do without the Transpose before them.
 *
 *     ReduceMean<axes = [2, 3], keepdims = 0>(Transpose(x))   ->   ReduceMean<axes = [1, 2]>(x) */
#include "channels_last.h"

static bool absorb_into_transpose(oc_rewriter *rewriter, oc_node *node) {
    oc_value *bridge = oc_node_input(node, 0);
    oc_ints perm;
    return oc_read_perm(rewriter, node, &perm) && (int64_t)perm.count == oc_value_rank(bridge) &&
           oc_replace(rewriter, oc_node_output(node, 0),
                      oc_transpose_once(rewriter, bridge, perm.items));
}

static int64_t clamped_axis(int64_t axis, int64_t rank) {
    axis = axis < 0 ? axis + rank : axis;
    return axis < 0 ? 0 : axis < rank ? axis : rank;
}

static bool absorb_into_shape(oc_rewriter *rewriter, oc_node *node, oc_value *twin) {
    oc_value *sizes = oc_node_output(node, 0);
    if (oc_value_constant(sizes))
        return oc_replace(rewriter, sizes,
                          oc_constant(rewriter, "sizes", oc_value_constant(sizes)));
    int64_t rank = oc_value_rank(oc_node_input(node, 0));
    int64_t start = clamped_axis(oc_node_int(node, "start", 0), rank);
    int64_t end = clamped_axis(oc_node_int(node, "end", rank), rank);
    oc_value *order = oc_constant_ints(rewriter, "order", end > start ? (size_t)(end - start) : 0,
                                       oc_to_first(rank) + start);
    oc_value *moved = OC_APPLY(rewriter, "Shape", twin);
    return oc_replace(rewriter, sizes, OC_APPLY(rewriter, "Gather", moved, order));
}

/* Without the channels, or without all that they move past, the axes are in their old order. */
static bool absorb_into_reduction(oc_layout *layout, oc_node *node, oc_value *twin) {
    oc_ints axes;
    if (!oc_read_reduction(layout->rewriter, node, &axes) || oc_node_int(node, "keepdims", 1))
        return false;
    int64_t spatial_left = oc_value_rank(oc_node_input(node, 0)) - 2;
    bool has_channels = true;
    for (size_t i = 0; i < axes.count; i++) {
        has_channels &= axes.items[i] != 1;
        spatial_left -= axes.items[i] > 1;
    }
    oc_value *inputs[] = {twin, oc_node_input(node, 1)};
    return (!has_channels || spatial_left == 0) &&
           oc_replace_node(layout->rewriter, node, oc_emit_reduction(layout, node, inputs));
}

static oc_dim features_of(const oc_value *image) {
    return oc_dim_product(oc_type_dims(oc_value_type(image)) + 1, oc_value_rank(image) - 1);
}

static bool flattens(const oc_node *node) {
    const oc_value *image = oc_node_input(node, 0);
    const oc_value *flat = oc_node_output(node, 0);
    return oc_value_rank(flat) == 2 &&
           (oc_dim_equal(oc_value_dim(flat, 0), oc_value_dim(image, 0)) ||
            oc_dim_equal(oc_value_dim(flat, 1), features_of(image)));
}

/* The node keeps its operator unless its target copies a size that has moved, or is computed. */
static bool flatten_twin(oc_rewriter *rewriter, oc_node *node, oc_value *twin) {
    oc_ints target;
    if (oc_node_is(node, "Reshape") && oc_read_ints(rewriter, node, 1, "shape", &target) &&
        target.count == 2 && target.items[1] != 0) {
        oc_node_set_input(node, 0, twin);
        return true;
    }
    oc_node *flatten = OC_EMIT(rewriter, "Flatten", twin);
    oc_node_set_int(flatten, "axis", 1);
    return oc_replace_node(rewriter, node, flatten);
}

static bool absorb_into_reshape(oc_rewriter *rewriter, oc_node *node, oc_value *twin) {
    const oc_value *image = oc_node_input(node, 0);
    bool keeps_order = oc_twin_keeps_order(image);
    if (flattens(node)) {
        if (!keeps_order &&
            !oc_reorder_features(rewriter, node, oc_value_dim(image, 1), features_of(image)))
            return oc_decline(rewriter, "not only dense layers with constant weights read it");
        return flatten_twin(rewriter, node, twin);
    }
    oc_value *output = oc_node_output(node, 0);
    if (!keeps_order || oc_value_rank(output) == OC_UNKNOWN_RANK)
        return false;
    oc_value *reshaped =
        oc_reshape_to(rewriter, twin, oc_value_rank(output), oc_type_dims(oc_value_type(output)));
    return reshaped && oc_replace(rewriter, output, reshaped);
}

bool oc_absorb_bridge(oc_layout *layout, oc_node *node) {
    static const char *const reshapes[] = {"Flatten", "Reshape", "Squeeze", "Unsqueeze", NULL};
    oc_rewriter *rewriter = layout->rewriter;
    const oc_value *bridge = oc_node_input(node, 0);
    if (!oc_is_open(node) || !oc_is_bridge(layout, bridge))
        return false;
    oc_value *twin = oc_node_input(oc_value_producer(bridge), 0);
    if (oc_node_is(node, "Transpose"))
        return absorb_into_transpose(rewriter, node);
    if (oc_node_is(node, "Shape"))
        return absorb_into_shape(rewriter, node, twin);
    if (oc_node_is_any(node, reshapes))
        return absorb_into_reshape(rewriter, node, twin);
    return absorb_into_reduction(layout, node, twin);
}
