/* The axis maps of the operators that compute on tensors of any rank. */
#include "onnxclean/emit.h"
#include "ops/axes/maps.h"

enum { FIRST_WITH_ONE_AXIS = 13 }; /* of Softmax, and of QuantizeLinear */

/* Before opset 7 a smaller operand starts at `axis`, or is the slope of each channel. */
static bool map_old_operands(const oc_node *node, oc_axis_map *map) {
    bool is_alike = true;
    for (size_t i = 0; i < oc_node_input_count(node); i++) {
        const oc_value *operand = oc_node_input(node, i);
        int64_t rank = operand ? oc_value_rank(operand) : map->result_rank;
        if (rank == map->result_rank)
            oc_map_data(map, i);
        bool is_slope = rank == 1 && map->result_rank > 1 && oc_node_is(node, "PRelu");
        int64_t first = is_slope ? 1 : oc_node_int(node, "axis", map->result_rank - rank);
        for (int64_t axis = 0; rank < map->result_rank && axis < rank; axis++)
            oc_map_link(map, i, axis, oc_has_one_element(operand) ? axis : first + axis);
        map->inputs[i].broadcasts =
            i > 0 && (oc_node_int(node, "broadcast", 0) || oc_node_is(node, "PRelu"));
        map->is_unknown |= rank == OC_UNKNOWN_RANK;
        is_alike &= rank == 0 || rank == map->result_rank;
    }
    return oc_map_allow(map, is_alike ? OC_ANY_ORDER : OC_FIXED_AXES);
}

bool oc_map_elementwise(const oc_node *node, oc_axis_map *map) {
    if (oc_node_version(node) && oc_node_version(node) < OC_FIRST_WITH_BROADCASTING)
        return map_old_operands(node, map);
    for (size_t i = 0; i < oc_node_input_count(node); i++)
        oc_map_broadcast(map, i);
    return oc_map_allow(map, OC_ANY_ORDER);
}

/* Elementwise, whatever the shapes of the other inputs. */
bool oc_map_first_operand(const oc_node *node, oc_axis_map *map) {
    (void)node;
    oc_map_data(map, 0);
    return oc_map_allow(map, OC_ANY_ORDER);
}

/* For an operator of which no more is said than that its result has the axes of input 0. */
bool oc_map_mixing(const oc_node *node, oc_axis_map *map) {
    (void)node;
    oc_map_data(map, 0);
    oc_map_mix(map, 0, map->result_rank);
    return true;
}

bool oc_map_along_axis(const oc_node *node, oc_axis_map *map) {
    (void)node;
    oc_map_data(map, 0);
    int64_t axis = oc_map_axis(map, "axis", 0);
    oc_map_mix(map, axis, axis + 1);
    return oc_map_allow(map, OC_ANY_ORDER);
}

bool oc_map_cumulative(const oc_node *node, oc_axis_map *map) {
    (void)node;
    oc_map_data(map, 0);
    oc_ints axes = oc_map_argument(map, (oc_axis_arg){OC_ARG_AXIS, .input = 1});
    if (axes.count > 0)
        oc_map_mix(map, axes.items[0], axes.items[0] + 1);
    return oc_map_allow(map, OC_ANY_ORDER);
}

static bool map_last_axes(const oc_node *node, oc_axis_map *map, oc_axis_freedom freedom) {
    int64_t axis = oc_node_int(node, "axis", 1);
    oc_map_data(map, 0);
    oc_ints first =
        oc_map_argument(map, (oc_axis_arg){OC_ARG_FIRST_AXIS, "axis", .axes = {true, 1, &axis}});
    oc_map_mix(map, first.items[0], map->result_rank);
    return oc_map_allow(map, freedom);
}

bool oc_map_softmax(const oc_node *node, oc_axis_map *map) {
    return oc_node_opset(node) < FIRST_WITH_ONE_AXIS ? map_last_axes(node, map, OC_ANY_ORDER)
                                                     : oc_map_along_axis(node, map);
}

/* Of equal maxima, the first wins. */
bool oc_map_hardmax(const oc_node *node, oc_axis_map *map) {
    return oc_node_opset(node) < FIRST_WITH_ONE_AXIS ? map_last_axes(node, map, OC_SAME_ORDER)
                                                     : oc_map_along_axis(node, map);
}

bool oc_map_layer_norm(const oc_node *node, oc_axis_map *map) {
    oc_map_broadcast(map, 1);
    oc_map_broadcast(map, 2);
    return map_last_axes(node, map, OC_ANY_ORDER);
}

bool oc_map_linear_quantizer(const oc_node *node, oc_axis_map *map) {
    if (oc_node_int(node, "block_size", 0)) {
        oc_map_data(map, 1);
        oc_map_data(map, 2);
        return oc_map_along_axis(node, map);
    }
    if (oc_node_opset(node) >= FIRST_WITH_ONE_AXIS && !oc_has_one_element(oc_node_input(node, 1))) {
        int64_t axis = oc_map_axis(map, "axis", 1);
        oc_map_link(map, 1, 0, axis);
        oc_map_link(map, 2, 0, axis);
    }
    return oc_map_first_operand(node, map);
}

void oc_map_without(oc_axis_map *map, oc_ints axes) {
    int64_t next = 0;
    for (int64_t axis = 0; axis < map->data_rank; axis++) {
        bool stays = true;
        for (size_t i = 0; i < axes.count; i++)
            stays &= axes.items[i] != axis;
        if (stays)
            oc_map_link(map, 0, axis, next++);
    }
    map->inputs[0].is_data = true;
    map->is_unknown |= !axes.is_given || next != map->result_rank;
}

static bool map_reduction(const oc_node *node, oc_axis_map *map, oc_axis_arg arg) {
    bool keeps_rank = oc_node_int(node, "keepdims", 1);
    if (keeps_rank)
        oc_map_data(map, 0);
    oc_ints axes = oc_map_argument(map, arg);
    for (size_t i = 0; keeps_rank && i < axes.count; i++)
        oc_map_mix(map, axes.items[i], axes.items[i] + 1);
    if (!keeps_rank)
        oc_map_without(map, axes);
    return oc_map_allow(map, map->data_rank > 0 ? OC_ANY_ORDER : OC_FIXED_AXES);
}

bool oc_map_reduce(const oc_node *node, oc_axis_map *map) {
    int64_t count = oc_node_int(node, "noop_with_empty_axes", 0) ? 0 : map->data_rank;
    return map_reduction(
        node, map,
        (oc_axis_arg){OC_ARG_REDUCED, "axes", 1, .axes = oc_int_range(map->rewriter, 0, count)});
}

bool oc_map_arg_reduce(const oc_node *node, oc_axis_map *map) {
    return map_reduction(node, map,
                         (oc_axis_arg){OC_ARG_AXIS, "axis", .axes = {true, 1, (int64_t[]){0}}});
}

/* The axis of the left operand that is summed over becomes, mixed, the columns of the result. */
bool oc_map_matmul(const oc_node *node, oc_axis_map *map) {
    int64_t right_rank = oc_value_rank(oc_node_input(node, 1));
    if (map->data_rank < 2 || right_rank < 2)
        return false;
    oc_map_broadcast(map, 0);
    oc_map_mix(map, map->result_rank - 1, map->result_rank);
    for (int64_t axis = -right_rank; axis < 0; axis++)
        if (axis != -2)
            oc_map_link(map, 1, axis, axis);
    map->inputs[1].broadcasts = true;
    return true;
}

/* From opset 29 its left operand may have any rank. */
bool oc_map_gemm(const oc_node *node, oc_axis_map *map) {
    oc_map_data(map, 0);
    if (map->data_rank > 1 && oc_node_int(node, "transA", 0)) {
        oc_map_link(map, 0, -1, -2);
        oc_map_link(map, 0, -2, -1);
        map->inputs[0].is_data = false;
    }
    oc_map_mix(map, map->result_rank - 1, map->result_rank);
    oc_map_link(map, 1, !oc_node_int(node, "transB", 0), -1);
    oc_map_broadcast(map, 2);
    return true;
}
