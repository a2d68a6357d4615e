/* The axis maps of the operators that take an image: a batch, channels and spatial axes. */
#include "ops/axes/maps.h"
#include "ops/op.h"

#include <string.h>

/* qonnx's operators have the channels last, and cannot be rearranged. */
static bool map_image(const oc_node *node, oc_axis_map *map, bool mixes_pixels) {
    bool is_standard = !*oc_node_domain(node);
    map->channel_axis = is_standard ? 1 : map->result_rank - 1;
    oc_map_data(map, 0);
    if (mixes_pixels)
        oc_map_mix(map, 1 + is_standard, map->result_rank - !is_standard);
    return map->result_rank > 1 && oc_map_allow(map, is_standard ? OC_SAME_ORDER : OC_FIXED_AXES);
}

static bool map_window(const oc_node *node, oc_axis_map *map) {
    static const oc_axis_arg lists[] = {
        {OC_ARG_ENTRIES, "dilations", 0, 1},
        {OC_ARG_ENTRIES, "kernel_shape", 0, 1},
        {OC_ARG_ENTRIES, "output_padding", 0, 0},
        {OC_ARG_ENTRIES, "output_shape", 0, 1},
        {OC_ARG_PAIRS, "pads", 0, 0},
        {OC_ARG_ENTRIES, "strides", 0, 1},
    };
    bool is_image = map_image(node, map, true);
    for (size_t i = 0; map->freedom != OC_FIXED_AXES && i < OC_COUNT(lists); i++)
        oc_map_argument(map, lists[i]);
    return is_image;
}

/* The indices of a MaxPool count over the whole tensor. */
bool oc_map_pool(const oc_node *node, oc_axis_map *map) {
    bool is_known = map_window(node, map);
    if (oc_node_output(node, 1))
        oc_map_mix(map, 0, map->result_rank);
    return is_known;
}

bool oc_map_conv(const oc_node *node, oc_axis_map *map) {
    size_t weights = oc_op_of(node)->weights;
    bool is_transposed = oc_node_is(node, "ConvTranspose");
    oc_map_data(map, weights);
    if (!map_window(node, map) || map->is_unknown)
        return false;
    oc_axis_link *links = map->inputs[weights].links;
    links[is_transposed ? 0 : map->channel_axis].to = OC_NO_AXIS;
    links[is_transposed].to = map->channel_axis;
    oc_map_mix(map, 1, map->result_rank);
    return true;
}

static bool map_channel_vectors(const oc_node *node, oc_axis_map *map, bool mixes_pixels) {
    bool is_image = map_image(node, map, mixes_pixels);
    for (size_t i = 1; i < oc_node_input_count(node); i++)
        oc_map_link(map, i, 0, map->channel_axis);
    return is_image;
}

bool oc_map_instance_norm(const oc_node *node, oc_axis_map *map) {
    return map_channel_vectors(node, map, true);
}

/* In training it takes statistics of the batch. Unless `spatial`, each pixel has parameters. */
bool oc_map_batch_norm(const oc_node *node, oc_axis_map *map) {
    bool has_pixel_parameters = !oc_node_int(node, "spatial", 1);
    if (map->result_rank == 1) /* there is one channel */
        oc_map_data(map, 0);
    else if (!map_channel_vectors(node, map, has_pixel_parameters))
        return false;
    if (oc_node_int(node, "training_mode", 0) || oc_node_output_count(node) > 1)
        oc_map_mix(map, 0, map->result_rank);
    return !has_pixel_parameters || oc_map_allow(map, OC_FIXED_AXES);
}

bool oc_map_across_channels(const oc_node *node, oc_axis_map *map) {
    bool is_image = map_image(node, map, true);
    oc_map_mix(map, 1, map->result_rank);
    return is_image;
}

/* The same, for an operator that takes only rank 4. */
bool oc_map_blocks(const oc_node *node, oc_axis_map *map) {
    return oc_map_across_channels(node, map) && oc_map_allow(map, OC_FIXED_AXES);
}

bool oc_map_mixing_image(const oc_node *node, oc_axis_map *map) {
    map->channel_axis = 1;
    return oc_map_mixing(node, map);
}

static int64_t stated_channel_axis(const oc_node *node, const oc_axis_map *map) {
    const char *layout = oc_node_string(node, "data_layout", "");
    int64_t axis = strchr(layout, 'C') ? strchr(layout, 'C') - layout : 1;
    return axis < map->data_rank ? axis : map->data_rank - 1;
}

static bool map_layout(oc_axis_map *map, int64_t channels) {
    oc_map_argument(map, (oc_axis_arg){OC_ARG_LAYOUT, "data_layout", .axes = {true, 1, &channels}});
    return oc_map_allow(map, map->data_rank > 2 ? OC_CHANNELS_MOVE : OC_FIXED_AXES);
}

/* At rank 3 with no layout, releases of qonnx differ if the last axis could be the channels. */
bool oc_map_thresholds(const oc_node *node, oc_axis_map *map) {
    oc_dim rows = oc_value_dim(oc_node_input(node, 1), 0);
    oc_map_data(map, 0);
    if (map->data_rank == 3 && !*oc_node_string(node, "data_layout", "") && !oc_dim_is(rows, 1) &&
        !oc_dim_differs(rows, oc_value_dim(oc_node_input(node, 0), 2))) {
        oc_map_mix(map, 1, map->result_rank);
        return true;
    }
    map->channel_axis = stated_channel_axis(node, map);
    oc_map_link(map, 1, 0, map->channel_axis);
    map->inputs[1].broadcasts = true;
    return map_layout(map, oc_dim_is(rows, 1) ? 1 : map->channel_axis);
}

bool oc_map_quant_pool(const oc_node *node, oc_axis_map *map) {
    map->channel_axis = stated_channel_axis(node, map);
    int64_t first = map->channel_axis == 1 ? 2 : 1;
    oc_map_data(map, 0);
    oc_map_mix(map, first, first + 2);
    return map_layout(map, map->channel_axis);
}
