/* A node on fewer axes, between Reshapes. Those merge with their neighbours' and vanish.
 *
 *     Add(x[N,8,3,7,7], m[8,1,7,7])   ->   Add(x as [N,8,3,49], m as [8,1,49])
 *
 * The axis map tells which axes can be one: those that the node leaves alone, and that each operand
 * has side by side or not at all. */
#include "movement.h"
#include "onnxclean/axes.h"

enum { DROPPED = -1, UNLINKED = -2, FIRST_OPSET = OC_FIRST_WITH_BROADCASTING };

typedef struct {
    oc_axis_map map;
    bool joins_mixed; /* the node works on several axes as on one */
    int64_t
        *leaders; /* for each axis of the result: the first of those it is one with, or DROPPED */
} merger;

static bool has_argument(const oc_axis_map *map, oc_axis_arg_kind kind) {
    const oc_axis_arg *arg = map->args;
    while (arg && arg->kind != kind)
        arg = arg->next;
    return arg;
}

static bool takes_any_rank(const oc_axis_map *map) {
    static const char *const views[] = {"Identity", "Squeeze", "Unsqueeze", NULL};
    static const char *const in_their_order[] = {"Gather", "MatMul", "Transpose", NULL};
    const oc_node *node = map->node;
    for (const oc_axis_arg *arg = map->args; arg; arg = arg->next)
        if (arg->count < 0 && arg->kind != OC_ARG_SIZES)
            return false;
    return oc_node_is_any(node, in_their_order) ||
           (map->freedom == OC_ANY_ORDER && map->channel_axis == 0 &&
            !oc_node_is_any(node, views) && (oc_node_version(node) || oc_is_elementwise(node)));
}

typedef enum { ABSENT, PRESENT, EITHER } presence;

/* An open size may turn out to be 1, and be broadcast. */
static presence presence_in(const oc_axis_map *map, size_t input, int64_t result_axis) {
    int64_t axis = oc_source_axis(map, input, result_axis);
    if (axis == OC_NO_AXIS || !map->inputs[input].broadcasts)
        return axis == OC_NO_AXIS ? ABSENT : PRESENT;
    oc_dim size = oc_value_dim(oc_node_input(map->node, input), axis);
    if (oc_dim_equal(size, oc_value_dim(oc_node_output(map->node, 0), result_axis)))
        return PRESENT;
    return oc_dim_is(size, 1) ? ABSENT : EITHER;
}

/* The map has the rows of a MatMul as any other axis, but its right operand needs them in place. */
static bool is_mixed(const oc_axis_map *map, int64_t result_axis) {
    bool mixes = oc_node_is(map->node, "MatMul") && result_axis == map->result_rank - 2;
    for (size_t i = 0; i < oc_node_input_count(map->node); i++) {
        int64_t axis = oc_source_axis(map, i, result_axis);
        mixes |= axis != OC_NO_AXIS && map->inputs[i].links[axis].is_mixed;
    }
    return mixes;
}

static int64_t leader_in(const merger *m, size_t input, int64_t axis) {
    int64_t to = m->map.inputs[input].links[axis].to;
    return to == OC_NO_AXIS ? UNLINKED : m->leaders[to];
}

static bool are_neighbours(const merger *m, size_t input, int64_t left, int64_t right) {
    int64_t axis = oc_source_axis(&m->map, input, left) + 1;
    int64_t end = oc_source_axis(&m->map, input, right);
    while (axis < end && leader_in(m, input, axis) == DROPPED)
        axis++;
    return axis == end;
}

static bool can_join(const merger *m, int64_t left, int64_t right) {
    const oc_axis_map *map = &m->map;
    bool joins =
        is_mixed(map, left) == is_mixed(map, right) && (m->joins_mixed || !is_mixed(map, right));
    for (size_t i = 0; joins && i < oc_node_input_count(map->node); i++) {
        presence there = presence_in(map, i, left);
        joins = there == presence_in(map, i, right) &&
                (there == ABSENT || (there == PRESENT && are_neighbours(m, i, left, right)));
    }
    return joins;
}

static bool plan(oc_rewriter *rewriter, const oc_node *node, merger *m) {
    if (oc_node_opset(node) < FIRST_OPSET && oc_node_version(node))
        return false;
    if (!oc_map_axes(rewriter, node, &m->map) || !takes_any_rank(&m->map))
        return false;
    int64_t rank = m->map.result_rank, kept = 0;
    m->joins_mixed =
        has_argument(&m->map, OC_ARG_REDUCED) || has_argument(&m->map, OC_ARG_FIRST_AXIS);
    m->leaders = oc_int_range(rewriter, 0, rank).items;
    for (int64_t axis = 0; axis < rank; axis++) {
        bool is_needed = is_mixed(&m->map, axis) || (axis == rank - 1 && kept == 0);
        if (!is_needed && oc_dim_is(oc_value_dim(oc_node_output(node, 0), axis), 1))
            m->leaders[axis] = DROPPED;
        else
            kept++;
    }
    for (int64_t axis = 0, previous = OC_NO_AXIS; axis < rank; axis++) {
        if (m->leaders[axis] == DROPPED)
            continue;
        if (previous != OC_NO_AXIS && can_join(m, previous, axis))
            m->leaders[axis] = m->leaders[previous];
        previous = axis;
    }
    return true;
}

typedef struct {
    int64_t rank;
    oc_dim *dims;
    int64_t *axes; /* the first former axis of each */
} merged_shape;

/* Of an input, or for SIZE_MAX of a value with the axes of the result. */
static merged_shape shape_of(const merger *m, const oc_value *value, size_t input) {
    int64_t rank = oc_value_rank(value) > 0 ? oc_value_rank(value) : 0, previous = DROPPED;
    merged_shape shape = {0, oc_scratch(m->map.rewriter, (size_t)rank, sizeof(oc_dim)),
                          oc_scratch(m->map.rewriter, (size_t)rank, sizeof(int64_t))};
    for (int64_t axis = 0; axis < rank; axis++) {
        int64_t leader = input == SIZE_MAX ? m->leaders[axis] : leader_in(m, input, axis);
        if (leader == DROPPED)
            continue;
        if (leader != previous || (leader == UNLINKED && !(m->joins_mixed && input == 0))) {
            shape.axes[shape.rank] = axis;
            shape.dims[shape.rank++] = oc_dim_of(1);
        }
        oc_dim *size = &shape.dims[shape.rank - 1];
        *size = oc_dim_mul(*size, oc_value_dim(value, axis));
        previous = leader;
    }
    return shape;
}

static int64_t highest_rank(const merger *m, bool is_merged) {
    const oc_node *node = m->map.node;
    size_t count = oc_node_input_count(node);
    int64_t highest = 0;
    for (size_t i = 0; i <= count; i++) {
        const oc_value *value = i < count ? oc_node_input(node, i) : oc_node_output(node, 0);
        int64_t rank = !value       ? 0
                       : !is_merged ? oc_value_rank(value)
                                    : shape_of(m, value, i < count ? i : SIZE_MAX).rank;
        highest = rank > highest ? rank : highest;
    }
    return highest;
}

int64_t oc_merged_rank(oc_rewriter *rewriter, const oc_node *node) {
    merger m;
    return plan(rewriter, node, &m) ? highest_rank(&m, true) : 0;
}

/* Sizes multiply where axes merge, which no other argument does. */
static oc_node *emit_expand(const merger *m, oc_value *data, merged_shape result) {
    oc_rewriter *rewriter = m->map.rewriter;
    int64_t *sizes = oc_repeated_int(rewriter, result.rank, 1);
    for (int64_t axis = 0; axis < result.rank; axis++) {
        if (presence_in(&m->map, 0, result.axes[axis]) != PRESENT &&
            !oc_dim_is_number(result.dims[axis], &sizes[axis])) {
            oc_decline(rewriter, "it expands to a size that is not fixed");
            return NULL;
        }
    }
    return OC_EMIT(rewriter, "Expand", data,
                   oc_constant_ints(rewriter, "shape", (size_t)result.rank, sizes));
}

static oc_node *emit_merged(const merger *m) {
    oc_rewriter *rewriter = m->map.rewriter;
    const oc_node *node = m->map.node;
    oc_value **inputs = oc_inputs_of(rewriter, node);
    for (size_t i = 0; i < oc_node_input_count(node); i++) {
        if (!inputs[i] || oc_value_rank(inputs[i]) < 1)
            continue;
        merged_shape shape = shape_of(m, inputs[i], i);
        if (shape.rank < oc_value_rank(inputs[i]) &&
            !(inputs[i] = oc_in_shape(rewriter, inputs[i], shape.rank, shape.dims)))
            return NULL;
    }
    merged_shape result = shape_of(m, oc_node_output(node, 0), SIZE_MAX);
    if (oc_node_is(node, "Expand"))
        return emit_expand(m, inputs[0], result);
    merged_shape data =
        m->map.inputs[0].broadcasts ? result : shape_of(m, oc_node_input(node, 0), 0);
    oc_node *merged = oc_emit_rearranged(
        &m->map, (oc_rearrangement){{data.rank, data.axes}, {result.rank, result.axes}}, inputs);
    /* A quantizer with one scale may state an axis, which is no longer there. */
    if (!m->map.args)
        oc_node_remove_attr(merged, "axis");
    oc_result(rewriter, merged);
    return merged;
}

oc_value *oc_on_merged_axes(oc_rewriter *rewriter, oc_value *result) {
    merger m;
    if (!result || !plan(rewriter, oc_value_producer(result), &m))
        return result;
    oc_node *merged = emit_merged(&m);
    return merged ? oc_in_shape_of(rewriter, oc_result(rewriter, merged), result) : NULL;
}

static bool merge_axes(oc_rewriter *rewriter, oc_node *node) {
    merger m;
    if (!plan(rewriter, node, &m) || highest_rank(&m, true) == highest_rank(&m, false) ||
        (oc_node_has(node, OC_BLURS) && !oc_is_elementwise(node) &&
         !oc_may_round(rewriter, oc_node_output(node, 0), OC_LAST_BITS)))
        return false;
    oc_node *merged = emit_merged(&m);
    if (!merged)
        return false;
    oc_result(rewriter, merged);
    size_t count = oc_node_output_count(node);
    oc_value **results = oc_scratch(rewriter, count, sizeof(oc_value *));
    for (size_t i = 0; i < count; i++) {
        const oc_value *old = oc_node_output(node, i);
        if (old && oc_value_use_count(old) > 0 &&
            !(results[i] = oc_in_shape_of(rewriter, oc_node_output(merged, i), old)))
            return false;
    }
    for (size_t i = 0; i < count; i++)
        if (results[i] && !oc_replace(rewriter, oc_node_output(node, i), results[i]))
            return false;
    return true;
}

const oc_decomposition oc_merged_axes_forms[] = {
    {"*", .rule = merge_axes},
    {0},
};
