/* The nodes after a channels-last region that can do without the Transpose before them.
 *
 *     ReduceMean<axes = [2, 3], keepdims = 0>(Transpose(x))   ->   ReduceMean<axes = [1, 2]>(x) */
#include "channels_last.h"

static bool absorb_into_transpose(oc_rewriter *rewriter, oc_node *node) {
    oc_value *image = oc_node_input(node, 0);
    oc_ints perm;
    return oc_read_perm(rewriter, node, &perm) && (int64_t)perm.count == oc_value_rank(image) &&
           oc_replace_result(rewriter, node, oc_transpose_once(rewriter, image, perm.items));
}

static bool absorb_into_shape(oc_rewriter *rewriter, oc_node *node, oc_value *nhwc) {
    oc_value *sizes = oc_node_output(node, 0);
    if (oc_value_constant(sizes))
        return oc_replace(rewriter, sizes,
                          oc_constant(rewriter, "sizes", oc_value_constant(sizes)));
    int64_t rank = oc_value_rank(oc_node_input(node, 0));
    int64_t start = oc_clamped_bound(oc_node_int(node, "start", 0), rank, 0, rank);
    int64_t end = oc_clamped_bound(oc_node_int(node, "end", rank), rank, 0, rank);
    oc_value *order = oc_constant_ints(rewriter, "order", end > start ? (size_t)(end - start) : 0,
                                       oc_to_first(rank) + start);
    oc_value *moved = OC_APPLY(rewriter, "Shape", nhwc);
    return oc_replace(rewriter, sizes, OC_APPLY(rewriter, "Gather", moved, order));
}

/* As where a node drops the channels, or all that they move past. */
static bool absorb_into_arguments(const oc_axis_map *map, oc_value *nhwc) {
    oc_rearrangement change = {{map->data_rank, oc_to_last(map->data_rank)}};
    oc_value **inputs = oc_inputs_of(map->rewriter, map->node);
    inputs[0] = nhwc;
    for (size_t i = 1; i < oc_node_input_count(map->node); i++)
        if (map->inputs[i].is_data)
            return false;
    return map->result_rank < map->data_rank && oc_node_output_count(map->node) == 1 &&
           !oc_why_not_rearranged(map, change) &&
           oc_replace_node(map->rewriter, map->node, oc_emit_rearranged(map, change, inputs));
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
static bool flatten_nhwc(oc_rewriter *rewriter, oc_node *node, oc_value *nhwc) {
    oc_ints target;
    if (oc_node_is(node, "Reshape") && oc_read_ints(rewriter, node, 1, "shape", &target) &&
        target.count == 2 && target.items[1] != 0) {
        oc_node_set_input(node, 0, nhwc);
        return true;
    }
    oc_node *flatten = OC_EMIT(rewriter, "Flatten", nhwc);
    oc_node_set_int(flatten, "axis", 1);
    return oc_replace_node(rewriter, node, flatten);
}

static bool absorb_into_reshape(oc_rewriter *rewriter, oc_node *node, oc_value *nhwc) {
    const oc_value *image = oc_node_input(node, 0);
    bool keeps_order = oc_nhwc_keeps_order(image);
    if (flattens(node)) {
        if (!keeps_order &&
            !oc_reorder_features(rewriter, node, oc_value_dim(image, 1), features_of(image)))
            return oc_decline(rewriter, "not only dense layers with constant weights read it");
        return flatten_nhwc(rewriter, node, nhwc);
    }
    oc_value *output = oc_node_output(node, 0);
    if (!keeps_order || oc_value_rank(output) == OC_UNKNOWN_RANK)
        return false;
    oc_value *reshaped =
        oc_reshape_to(rewriter, nhwc, oc_value_rank(output), oc_type_dims(oc_value_type(output)));
    return reshaped && oc_replace(rewriter, output, reshaped);
}

bool oc_absorb_transpose(oc_rewriter *rewriter, oc_node *node) {
    static const char *const reshapes[] = {"Flatten", "Reshape", "Squeeze", "Unsqueeze", NULL};
    const oc_value *image = oc_node_input(node, 0);
    if (!oc_is_transposed_back(oc_rewriter_state(rewriter), image))
        return false;
    oc_value *nhwc = oc_node_input(oc_value_producer(image), 0);
    if (oc_node_is(node, "Transpose"))
        return absorb_into_transpose(rewriter, node);
    if (oc_node_is(node, "Shape"))
        return absorb_into_shape(rewriter, node, nhwc);
    if (oc_node_is_any(node, reshapes))
        return absorb_into_reshape(rewriter, node, nhwc);
    oc_axis_map map;
    return oc_map_axes(rewriter, node, &map) && absorb_into_arguments(&map, nhwc);
}
