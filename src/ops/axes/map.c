/* Finds the axis map of a node, and has the functions that maps are written with. */
#include "ir/attribute.h"
#include "onnxclean/emit.h"
#include "ops/axes/maps.h"
#include "ops/op.h"

static int64_t rank_of_input(const oc_axis_map *map, size_t input) {
    const oc_value *value = oc_node_input(map->node, input);
    return value ? oc_value_rank(value) : 0;
}

void oc_map_link(oc_axis_map *map, size_t input, int64_t axis, int64_t result_axis) {
    if (!oc_node_input(map->node, input))
        return;
    axis = oc_axis_from_start(axis, rank_of_input(map, input));
    result_axis = oc_axis_from_start(result_axis, map->result_rank);
    if (axis < 0 || result_axis < 0)
        map->is_unknown = true;
    else
        map->inputs[input].links[axis].to = result_axis;
}

static void link_as_data(oc_axis_map *map, size_t input, bool broadcasts) {
    if (!oc_node_input(map->node, input))
        return;
    int64_t rank = rank_of_input(map, input);
    map->is_unknown |= broadcasts ? rank == OC_UNKNOWN_RANK : rank != map->result_rank;
    map->inputs[input].is_data = true;
    map->inputs[input].broadcasts = broadcasts;
    for (int64_t axis = -rank; axis < 0; axis++)
        oc_map_link(map, input, axis, axis);
}

void oc_map_data(oc_axis_map *map, size_t input) {
    link_as_data(map, input, false);
}

void oc_map_broadcast(oc_axis_map *map, size_t input) {
    link_as_data(map, input, true);
}

void oc_map_mix(oc_axis_map *map, int64_t first, int64_t end) {
    for (size_t i = 0; i < oc_node_input_count(map->node); i++)
        for (int64_t axis = 0; axis < rank_of_input(map, i); axis++) {
            oc_axis_link *link = &map->inputs[i].links[axis];
            link->is_mixed |= link->to >= first && link->to < end;
        }
}

static void read_entries(oc_axis_map *map, oc_axis_arg *arg, const oc_value *given) {
    const oc_attr *stated = arg->attr ? oc_node_attr(map->node, arg->attr) : NULL;
    const oc_tensor *tensor = given ? oc_value_constant(given) : NULL;
    int64_t runs = arg->kind == OC_ARG_PAIRS ? 2 : 1;
    arg->count = (int64_t)oc_attr_count(stated);
    if (given &&
        !(oc_value_rank(given) == 1 && oc_dim_is_number(oc_value_dim(given, 0), &arg->count)))
        arg->count = -1;
    if (arg->count % runs != 0 || arg->count / runs > map->result_rank)
        arg->count = -1;
    if (arg->count > 0 && (tensor || oc_attr_ints(stated) || oc_attr_floats(stated))) {
        double *entries = oc_scratch(map->rewriter, (size_t)arg->count, sizeof *entries);
        for (int64_t i = 0; i < arg->count; i++)
            entries[i] = tensor                 ? oc_tensor_real(tensor, i)
                         : oc_attr_ints(stated) ? (double)oc_attr_ints(stated)[i]
                                                : oc_attr_floats(stated)[i];
        arg->entries = entries;
    }
    int64_t length = arg->count < 0 ? map->result_rank : arg->count / runs;
    for (int64_t i = 0; arg->kind != OC_ARG_SIZES && i < length * runs; i++) {
        int64_t axis = map->result_rank - length + i % length;
        if (!arg->entries || arg->entries[i] != arg->neutral)
            oc_map_mix(map, axis, axis + 1);
    }
}

static void read_axes(oc_axis_map *map, oc_axis_arg *arg) {
    const oc_attr *stated = arg->attr ? oc_node_attr(map->node, arg->attr) : NULL;
    oc_ints read = {0};
    if ((stated && !oc_attr_ints(stated) && oc_attr_count(stated) > 0) ||
        !oc_read_ints(map->rewriter, map->node, arg->input ? arg->input : SIZE_MAX, arg->attr,
                      &read)) {
        *arg = (oc_axis_arg){arg->kind, .count = -1, .next = arg->next};
        oc_map_mix(map, 0, map->result_rank);
        return;
    }
    const oc_ints *named = read.count > 0 ? &read : &arg->axes;
    int64_t rank = arg->kind == OC_ARG_INSERTED ? map->result_rank : rank_of_input(map, 0);
    int64_t *axes = oc_scratch(map->rewriter, named->count + 1, sizeof *axes);
    for (size_t i = 0; i < named->count; i++) {
        bool is_end = arg->kind == OC_ARG_FIRST_AXIS && named->items[i] == rank;
        axes[i] = is_end ? rank : oc_axis_from_start(named->items[i], rank);
        map->is_unknown |= axes[i] < 0;
    }
    arg->axes = (oc_ints){true, named->count, axes};
}

oc_ints oc_map_argument(oc_axis_map *map, oc_axis_arg arg) {
    oc_axis_arg *added = oc_scratch(map->rewriter, 1, sizeof *added);
    *added = arg;
    added->next = map->args;
    added->neutral = arg.kind == OC_ARG_SIZES ? 1 : arg.neutral;
    if (arg.kind >= OC_ARG_ENTRIES)
        read_entries(map, added, arg.input ? oc_node_input(map->node, arg.input) : NULL);
    else if (arg.kind == OC_ARG_LAYOUT)
        added->axes = oc_int_range(map->rewriter, *arg.axes.items, *arg.axes.items + 1);
    else
        read_axes(map, added);
    if (added->count != 0 || added->axes.count > 0)
        map->args = added;
    return added->axes;
}

int64_t oc_map_axis(oc_axis_map *map, const char *attr, int64_t fallback) {
    int64_t axis = oc_node_int(map->node, attr, fallback);
    oc_ints axes = oc_map_argument(map, (oc_axis_arg){OC_ARG_AXIS, attr, .axes = {true, 1, &axis}});
    map->is_unknown |= axes.count != 1;
    return axes.count == 1 ? axes.items[0] : 0;
}

bool oc_map_allow(oc_axis_map *map, oc_axis_freedom freedom) {
    map->freedom = freedom;
    return true;
}

static oc_axis_mapper *mapper_of(const oc_operator *op, const oc_node *node) {
    if (op->map_axes || oc_is_elementwise(node))
        return op->map_axes ? op->map_axes : oc_map_elementwise;
    return op->op_class == OC_POINTWISE || op->op_class == OC_NORMALIZATION ? oc_map_mixing : NULL;
}

bool oc_map_axes(oc_rewriter *rewriter, const oc_node *node, oc_axis_map *map) {
    const oc_operator *op = oc_op_of(node);
    const oc_value *data = oc_node_input(node, 0), *result = oc_node_output(node, 0);
    if (!op || !data || !result || oc_value_rank(data) == OC_UNKNOWN_RANK ||
        oc_value_rank(result) == OC_UNKNOWN_RANK || oc_node_has_reference(node))
        return false;
    oc_axis_mapper *map_axes = mapper_of(op, node);
    if (!map_axes)
        return false;

    size_t count = oc_node_input_count(node);
    *map = (oc_axis_map){rewriter, node, oc_value_rank(data), oc_value_rank(result),
                         oc_scratch(rewriter, count, sizeof *map->inputs)};
    for (size_t i = 0; i < count; i++) {
        int64_t rank = rank_of_input(map, i);
        if (rank > 0)
            map->inputs[i].links = oc_scratch(rewriter, (size_t)rank, sizeof(oc_axis_link));
        for (int64_t axis = 0; axis < rank; axis++)
            map->inputs[i].links[axis].to = OC_NO_AXIS;
    }
    if (!map_axes(node, map) || map->is_unknown)
        return false;
    if (map->inputs[0].broadcasts)
        map->data_rank = map->result_rank;
    /* Random numbers are drawn in the order of the elements. */
    if (oc_node_has(node, OC_RANDOM)) {
        oc_map_mix(map, 0, map->result_rank);
        map->freedom = map->freedom < OC_SAME_ORDER ? map->freedom : OC_SAME_ORDER;
    }
    return true;
}

int64_t oc_source_axis(const oc_axis_map *map, size_t input, int64_t result_axis) {
    for (int64_t axis = 0; axis < rank_of_input(map, input); axis++)
        if (map->inputs[input].links[axis].to == result_axis)
            return axis;
    return OC_NO_AXIS;
}
