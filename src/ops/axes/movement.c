/* The axis maps of the operators that move elements. */
#include "onnxclean/emit.h"
#include "ops/axes/maps.h"

#include <math.h>
#include <string.h>

bool oc_map_concat(const oc_node *node, oc_axis_map *map) {
    for (size_t i = 0; i < oc_node_input_count(node); i++)
        oc_map_data(map, i);
    int64_t axis = oc_map_axis(map, "axis", 1);
    oc_map_mix(map, axis, axis + 1);
    return oc_map_allow(map, OC_ANY_ORDER);
}

bool oc_map_gather(const oc_node *node, oc_axis_map *map) {
    int64_t gathered = oc_map_axis(map, "axis", 0);
    int64_t rank = oc_value_rank(oc_node_input(node, 1));
    map->inputs[0].is_data = true;
    for (int64_t axis = 0; axis < map->data_rank; axis++)
        if (axis != gathered || rank == 1)
            oc_map_link(map, 0, axis, axis <= gathered ? axis : axis + rank - 1);
    oc_map_mix(map, gathered, gathered + rank);
    for (int64_t axis = 0; axis < rank; axis++)
        oc_map_link(map, 1, axis, gathered + axis);
    return rank != OC_UNKNOWN_RANK && oc_map_allow(map, rank > 1 ? OC_FIXED_AXES : OC_ANY_ORDER);
}

/* Returns whether the node names any. */
static bool mix_named_axes(oc_axis_map *map, size_t input, oc_ints fallback) {
    oc_ints axes =
        oc_map_argument(map, (oc_axis_arg){OC_ARG_AXES, "axes", input, .axes = fallback});
    for (size_t i = 0; i < axes.count; i++)
        oc_map_mix(map, axes.items[i], axes.items[i] + 1);
    return axes.count > 0 || !axes.is_given;
}

bool oc_map_slice(const oc_node *node, oc_axis_map *map) {
    int64_t count = (int64_t)oc_attr_count(oc_node_attr(node, "starts"));
    const oc_value *starts = oc_node_input(node, 1);
    if (starts && !oc_node_input(node, 3) &&
        !(oc_dim_is_number(oc_value_dim(starts, 0), &count) && count <= map->data_rank))
        return oc_map_mixing(node, map);
    oc_map_data(map, 0);
    mix_named_axes(map, 3, oc_int_range(map->rewriter, 0, count));
    return oc_map_allow(map, OC_ANY_ORDER);
}

bool oc_map_pad(const oc_node *node, oc_axis_map *map) {
    oc_map_data(map, 0);
    if (!mix_named_axes(map, 3, (oc_ints){0}))
        oc_map_argument(
            map,
            (oc_axis_arg){OC_ARG_PAIRS, oc_node_attr(node, "paddings") ? "paddings" : "pads", 1});
    return oc_map_allow(map, OC_ANY_ORDER);
}

bool oc_map_tile(const oc_node *node, oc_axis_map *map) {
    if (oc_node_input(node, 2)) /* the first version, which takes an axis */
        return oc_map_mixing(node, map);
    oc_map_data(map, 0);
    oc_map_argument(map, (oc_axis_arg){OC_ARG_ENTRIES, .input = 1, .neutral = 1});
    return oc_map_allow(map, OC_ANY_ORDER);
}

bool oc_map_expand(const oc_node *node, oc_axis_map *map) {
    (void)node;
    oc_map_broadcast(map, 0);
    oc_map_argument(map, (oc_axis_arg){OC_ARG_SIZES, .input = 1});
    return oc_map_allow(map, OC_ANY_ORDER);
}

static void map_resized_axes(const oc_node *node, oc_axis_map *map) {
    enum { ROI = 1, SCALES, SIZES, FIRST_WITH_ROI = 11 };
    size_t scales = oc_node_opset(node) < FIRST_WITH_ROI ? 1 : SCALES;
    oc_map_argument(map, (oc_axis_arg){OC_ARG_ENTRIES, "scales", scales, 1});
    if (oc_says(node, "coordinate_transformation_mode", "tf_crop_and_resize"))
        oc_map_argument(map, (oc_axis_arg){OC_ARG_PAIRS, NULL, ROI, NAN});
    const char *policy = oc_node_string(node, "keep_aspect_ratio_policy", "stretch");
    bool stretches = strcmp(policy, "stretch") == 0;
    oc_map_argument(map,
                    (oc_axis_arg){stretches ? OC_ARG_SIZES : OC_ARG_ENTRIES, NULL, SIZES, NAN});
    for (int64_t axis = 0; axis < map->data_rank; axis++)
        if (!oc_dim_equal(oc_value_dim(oc_node_input(node, 0), axis),
                          oc_value_dim(oc_node_output(node, 0), axis)))
            oc_map_mix(map, axis, axis + 1);
}

/* onnxruntime interpolates only images, and cubically only their last axes. TensorFlow's two ways
 * to map coordinates shift even an axis that keeps its size. */
bool oc_map_resize(const oc_node *node, oc_axis_map *map) {
    if (oc_node_attr(node, "height_scale"))
        return oc_map_mixing(node, map);
    oc_map_data(map, 0);
    if (!mix_named_axes(map, 0, (oc_ints){0}))
        map_resized_axes(node, map);
    if (strstr(oc_node_string(node, "coordinate_transformation_mode", ""), "tf_"))
        oc_map_mix(map, 0, map->result_rank);
    return oc_map_allow(map, oc_says(node, "mode", "cubic") ? OC_SAME_ORDER : OC_CHANNELS_MOVE);
}

/* Another order is for a Transpose to absorb, and not to pass on. */
bool oc_map_transpose(const oc_node *node, oc_axis_map *map) {
    oc_ints perm;
    if (!oc_read_perm(map->rewriter, node, &perm))
        return false;
    oc_map_argument(map, (oc_axis_arg){OC_ARG_PERM, "perm", .axes = perm});
    for (size_t i = 0; i < perm.count; i++)
        oc_map_link(map, 0, perm.items[i], (int64_t)i);
    map->inputs[0].is_data = true;
    return oc_map_allow(map, OC_SAME_ORDER);
}

/* With no axes stated, what becomes of each axis depends on its size. */
bool oc_map_squeeze(const oc_node *node, oc_axis_map *map) {
    oc_ints stated;
    oc_ints units = {true, 0, oc_int_range(map->rewriter, 0, map->data_rank).items};
    for (int64_t axis = 0; axis < map->data_rank; axis++)
        if (oc_dim_is(oc_value_dim(oc_node_input(node, 0), axis), 1))
            units.items[units.count++] = axis;
    oc_map_without(map,
                   oc_map_argument(map, (oc_axis_arg){OC_ARG_REDUCED, "axes", 1, .axes = units}));
    if (oc_read_ints(map->rewriter, node, 1, "axes", &stated) && stated.count == 0)
        oc_map_mix(map, 0, map->result_rank);
    return oc_map_allow(map, map->args ? OC_ANY_ORDER : OC_FIXED_AXES);
}

bool oc_map_unsqueeze(const oc_node *node, oc_axis_map *map) {
    (void)node;
    oc_ints axes = oc_map_argument(map, (oc_axis_arg){OC_ARG_INSERTED, "axes", 1});
    for (int64_t axis = 0, next = 0; axis < map->result_rank; axis++) {
        bool is_new = false;
        for (size_t i = 0; i < axes.count; i++)
            is_new |= axes.items[i] == axis;
        if (!is_new)
            oc_map_link(map, 0, next++, axis);
    }
    map->inputs[0].is_data = true;
    return axes.is_given && oc_map_allow(map, OC_ANY_ORDER);
}

/* An axis outlasts a new shape if one has its size, and as many elements before it. */
static bool map_new_shape(const oc_node *node, oc_axis_map *map) {
    const oc_dim *old = oc_type_dims(oc_value_type(oc_node_input(node, 0)));
    const oc_dim *new = oc_type_dims(oc_value_type(oc_node_output(node, 0)));
    for (int64_t from = 0, first = 0; from < map->data_rank; from++)
        for (int64_t to = first; to < map->result_rank; to++)
            if (oc_dim_equal(old[from], new[to]) &&
                oc_dim_equal(oc_dim_product(old, from), oc_dim_product(new, to))) {
                oc_map_link(map, 0, from, to);
                first = to + 1;
                break;
            }
    map->inputs[0].is_data = true;
    return oc_map_allow(map, OC_RESHAPES);
}

bool oc_map_reshape(const oc_node *node, oc_axis_map *map) {
    oc_map_argument(map, (oc_axis_arg){OC_ARG_SIZES, "shape", 1});
    return map_new_shape(node, map);
}

bool oc_map_flatten(const oc_node *node, oc_axis_map *map) {
    oc_map_argument(map,
                    (oc_axis_arg){OC_ARG_FIRST_AXIS, "axis", .axes = {true, 1, (int64_t[]){1}}});
    return map_new_shape(node, map);
}
