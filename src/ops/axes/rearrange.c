/* Rewrites the arguments of a node for data whose axes are in another order, one more or fewer.
 *
 *     Concat<axis = 1>(a, b)     ->   Concat<axis = 3>(a', b')       for the order 0, 2, 3, 1
 *     Resize(x, [1, 1, 2, 2])    ->   Resize(x', [1, 2, 2, 1]) */
#include "onnxclean/axes.h"
#include "onnxclean/emit.h"

#include <math.h>

static oc_rearrangement spelled_out(const oc_axis_map *map, oc_rearrangement change) {
    if (!change.data.axes)
        change.data =
            (oc_axis_order){map->data_rank, oc_int_range(map->rewriter, 0, map->data_rank).items};
    if (!change.results.axes)
        change.results = (oc_axis_order){map->result_rank,
                                         oc_int_range(map->rewriter, 0, map->result_rank).items};
    return change;
}

/* Where a former axis, or else the new one, comes to stand. */
static int64_t place_of(oc_axis_order order, int64_t axis) {
    for (int64_t place = 0; place < order.rank; place++)
        if (order.axes[place] == axis)
            return place;
    return OC_NO_AXIS;
}

static bool gains_axis(oc_axis_order order) {
    return place_of(order, OC_NO_AXIS) != OC_NO_AXIS;
}

/* Whether the former axes are in their order, if `exempt` is left aside. */
static bool is_sorted(oc_axis_order order, int64_t exempt) {
    for (int64_t place = 0, last = 0; place < order.rank; place++) {
        if (order.axes[place] == OC_NO_AXIS || order.axes[place] == exempt)
            continue;
        if (order.axes[place] < last)
            return false;
        last = order.axes[place];
    }
    return true;
}

/* Whether the first `count` axes are the same ones as before. */
static bool keeps_front(oc_axis_order order, int64_t count) {
    for (int64_t axis = 0; axis < count; axis++)
        if (place_of(order, axis) >= count)
            return false;
    return true;
}

static const oc_axis_arg *find_arg(const oc_axis_map *map, oc_axis_arg_kind kind) {
    const oc_axis_arg *arg = map->args;
    while (arg && arg->kind != kind)
        arg = arg->next;
    return arg;
}

/* Where the data has the axis that the new result has at `place`. */
static int64_t source_place(const oc_axis_map *map, oc_rearrangement change, int64_t place) {
    int64_t axis = change.results.axes[place];
    if (axis == OC_NO_AXIS || map->inputs[0].broadcasts)
        return place_of(change.data, axis);
    axis = oc_source_axis(map, 0, axis);
    return axis == OC_NO_AXIS ? OC_NO_AXIS : place_of(change.data, axis);
}

/* Whether the node, given the data in its new order, makes the results in theirs. */
static bool gives_results(const oc_axis_map *map, oc_rearrangement change) {
    bool loses = gains_axis(change.data) && !gains_axis(change.results);
    bool makes = gains_axis(change.results) && !gains_axis(change.data);
    if (map->freedom == OC_RESHAPES)
        return keeps_front(change.data, map->data_rank) &&
               keeps_front(change.results, map->result_rank) &&
               is_sorted(change.results, OC_NO_AXIS) &&
               (!gains_axis(change.results) || find_arg(map, OC_ARG_SIZES));
    if ((loses && !(find_arg(map, OC_ARG_REDUCED) && map->result_rank < map->data_rank)) ||
        (makes && !find_arg(map, OC_ARG_INSERTED)))
        return false;
    int64_t rank = change.results.rank;
    int64_t *sources = oc_scratch(map->rewriter, (size_t)rank, sizeof *sources);
    for (int64_t place = 0; place < rank; place++)
        sources[place] = source_place(map, change, place);
    return find_arg(map, OC_ARG_PERM) || is_sorted((oc_axis_order){rank, sources}, OC_NO_AXIS);
}

/* Whether the operator takes its data in this order. */
static bool is_allowed(const oc_axis_map *map, oc_axis_order order) {
    const oc_axis_arg *layout = find_arg(map, OC_ARG_LAYOUT);
    int64_t channels = layout ? layout->axes.items[0] : 1;
    int64_t place = place_of(order, channels);
    if (map->freedom == OC_CHANNELS_MOVE)
        return keeps_front(order, 1) && is_sorted(order, channels) &&
               (place == 1 || place == order.rank - 1);
    if (map->channel_axis > 0 && !(keeps_front(order, 1) && place == 1))
        return false;
    return map->freedom == OC_ANY_ORDER ||
           (map->freedom != OC_FIXED_AXES && is_sorted(order, OC_NO_AXIS));
}

static int64_t runs_of(const oc_axis_arg *arg) {
    return arg->kind == OC_ARG_PAIRS ? 2 : 1;
}

static bool is_unchanged(const oc_axis_map *map, oc_axis_order order) {
    return order.rank == map->result_rank && !gains_axis(order) && is_sorted(order, OC_NO_AXIS);
}

static const char *why_not_rewritten(const oc_axis_map *map, const oc_axis_arg *arg,
                                     oc_rearrangement change) {
    enum { LONGEST_LAYOUT = 4 };
    bool is_list = arg->kind >= OC_ARG_ENTRIES;
    if (is_list && is_unchanged(map, change.results))
        return NULL;
    if (arg->count < 0)
        return is_list ? "the length of one of its lists is not known"
                       : "its axes are not constant";
    if (is_list && gains_axis(change.results) && (!arg->entries || isnan(arg->neutral)))
        return "one of its lists cannot take another entry";
    if (is_list ? !keeps_front(change.results, map->result_rank - arg->count / runs_of(arg))
                : arg->kind == OC_ARG_FIRST_AXIS && !keeps_front(change.data, arg->axes.items[0]))
        return "it works on its last axes together, and those would not stay the last";
    return arg->kind == OC_ARG_LAYOUT && change.data.rank > LONGEST_LAYOUT
               ? "there is no name for that layout"
               : NULL;
}

const char *oc_why_not_rearranged(const oc_axis_map *map, oc_rearrangement change) {
    change = spelled_out(map, change);
    if (!is_allowed(map, change.data))
        return "its operator cannot have its axes in that order";
    for (const oc_axis_arg *arg = map->args; arg; arg = arg->next)
        if (why_not_rewritten(map, arg, change))
            return why_not_rewritten(map, arg, change);
    return gives_results(map, change) ? NULL : "its result would have its axes in another order";
}

/* What an argument is to hold, and for a list that is not constant where each entry comes from. */
typedef struct {
    int64_t count;
    double *numbers;
    int64_t *sources;
} contents;

static void list_entries(const oc_axis_map *map, const oc_axis_arg *arg, oc_axis_order order,
                         contents *c) {
    int64_t length = arg->count / runs_of(arg);
    int64_t first = map->result_rank - length;
    for (int64_t run = 0; run < runs_of(arg); run++)
        for (int64_t place = first; place < order.rank; place++, c->count++) {
            c->sources[c->count] = run * length + order.axes[place] - first;
            bool is_new = order.axes[place] == OC_NO_AXIS;
            c->numbers[c->count] =
                is_new || !arg->entries ? arg->neutral : arg->entries[c->sources[c->count]];
        }
}

/* A new axis is reduced, removed or inserted with the others, unless it passes through. */
static void list_set(const oc_axis_map *map, const oc_axis_arg *arg, oc_rearrangement change,
                     contents *c) {
    oc_axis_order order = arg->kind == OC_ARG_INSERTED ? change.results : change.data;
    bool takes_new_axis =
        gains_axis(change.data) != gains_axis(change.results) || map->data_rank == map->result_rank;
    oc_axis_order named = {(int64_t)arg->axes.count, arg->axes.items};
    for (int64_t place = 0; place < order.rank; place++)
        if (order.axes[place] == OC_NO_AXIS ? takes_new_axis
                                            : place_of(named, order.axes[place]) != OC_NO_AXIS)
            c->numbers[c->count++] = (double)place;
}

static int64_t axes_before(oc_axis_order order, int64_t end) {
    int64_t count = 0;
    for (int64_t axis = 0; axis < end; axis++)
        count += place_of(order, axis) != OC_NO_AXIS;
    return count;
}

static contents new_contents(const oc_axis_map *map, const oc_axis_arg *arg,
                             oc_rearrangement change) {
    size_t room = 2 * (size_t)(change.data.rank + change.results.rank) + arg->axes.count;
    contents c = {0, oc_scratch(map->rewriter, room, sizeof(double)),
                  oc_scratch(map->rewriter, room, sizeof(int64_t))};
    if (arg->kind >= OC_ARG_ENTRIES)
        list_entries(map, arg, change.results, &c);
    else if (arg->kind == OC_ARG_REDUCED || arg->kind == OC_ARG_INSERTED)
        list_set(map, arg, change, &c);
    else if (arg->kind == OC_ARG_PERM)
        for (; c.count < change.results.rank; c.count++)
            c.numbers[c.count] = (double)source_place(map, change, c.count);
    else
        for (; c.count < (int64_t)arg->axes.count; c.count++) {
            int64_t axis = arg->axes.items[c.count];
            c.numbers[c.count] =
                (double)(arg->kind == OC_ARG_FIRST_AXIS ? axes_before(change.data, axis)
                                                        : place_of(change.data, axis));
        }
    return c;
}

static bool is_attribute(const oc_node *node, const oc_axis_arg *arg) {
    return !arg->input ||
           (arg->attr && (oc_node_attr(node, arg->attr) || oc_node_takes(node, arg->attr)));
}

static bool needs_rewriting(const oc_axis_map *map, const oc_axis_arg *arg,
                            oc_rearrangement change) {
    return arg->kind < OC_ARG_ENTRIES || !is_unchanged(map, change.results);
}

/* An input that was omitted gets the type of the one before it, as the axes of a Slice must. */
static void rewrite_inputs(const oc_axis_map *map, oc_rearrangement change, oc_value **inputs) {
    for (const oc_axis_arg *arg = map->args; arg; arg = arg->next) {
        if (is_attribute(map->node, arg) || !needs_rewriting(map, arg, change))
            continue;
        contents c = new_contents(map, arg, change);
        oc_value *old = inputs[arg->input];
        const oc_value *like = old || arg->input == 1 ? old : inputs[arg->input - 1];
        oc_dtype dtype = like && oc_value_dtype(like) ? oc_value_dtype(like) : OC_INT64;
        inputs[arg->input] =
            arg->count > 0 && !arg->entries
                ? OC_APPLY(map->rewriter, "Gather", old,
                           oc_constant_ints(map->rewriter, "order", (size_t)c.count, c.sources))
                : oc_constant_reals(map->rewriter, arg->attr ? arg->attr : "param", dtype,
                                    !old || oc_value_rank(old) > 0 || c.count > 1, &c.count,
                                    c.numbers);
    }
}

static void rewrite_attribute(const oc_axis_map *map, const oc_axis_arg *arg,
                              oc_rearrangement change, oc_node *node) {
    static const char *const layouts[][2] = {{"NCW", "NWC"}, {"NCHW", "NHWC"}};
    contents c = new_contents(map, arg, change);
    float *reals = oc_scratch(map->rewriter, (size_t)c.count, sizeof *reals);
    int64_t *ints = c.sources;
    bool are_reals = oc_attr_floats(oc_node_attr(node, arg->attr)) != NULL;
    for (int64_t i = 0; i < c.count; i++) {
        reals[i] = (float)c.numbers[i];
        ints[i] = fabs(c.numbers[i]) < 0x1p63 ? (int64_t)c.numbers[i] : INT64_MAX;
    }
    if (arg->kind == OC_ARG_LAYOUT)
        oc_node_set_string(node, arg->attr, layouts[change.data.rank > 3][*ints != 1]);
    else if (are_reals)
        oc_node_set_floats(node, arg->attr, (size_t)c.count, reals);
    else if (arg->kind != OC_ARG_AXIS && arg->kind != OC_ARG_FIRST_AXIS)
        oc_node_set_ints(node, arg->attr, (size_t)c.count, ints);
    /* An axis that is still right stays as it is spelled, since some importers know only -1. */
    else if (oc_axis_from_start(oc_node_int(node, arg->attr, INT64_MAX), change.data.rank) != *ints)
        oc_node_set_int(node, arg->attr, *ints);
}

/* `node` is NULL for a new one. Its inputs are made first, as it has to follow them. */
static oc_node *rewrite(const oc_axis_map *map, oc_rearrangement change, oc_value *const *given,
                        oc_node *node) {
    const oc_node *old = map->node;
    size_t count = oc_node_input_count(old), room = count;
    for (const oc_axis_arg *arg = map->args; arg; arg = arg->next)
        room = arg->input < room || is_attribute(old, arg) ? room : arg->input + 1;
    oc_value **inputs = oc_scratch(map->rewriter, room, sizeof(oc_value *));
    for (size_t i = 0; i < count; i++)
        inputs[i] = given ? given[i] : oc_node_input(old, i);
    change = spelled_out(map, change);
    rewrite_inputs(map, change, inputs);
    if (!node) {
        node = oc_emit_in(map->rewriter, oc_node_domain(old), oc_node_op_type(old), room, inputs,
                          oc_node_output_count(old));
        oc_copy_attrs(node, old);
    }
    for (size_t i = 0; i < room; i++)
        if (inputs[i] != oc_node_input(node, i))
            oc_node_set_input(node, i, inputs[i]);
    for (const oc_axis_arg *arg = map->args; arg; arg = arg->next)
        if (is_attribute(old, arg) && needs_rewriting(map, arg, change))
            rewrite_attribute(map, arg, change, node);
    return node;
}

oc_node *oc_emit_rearranged(const oc_axis_map *map, oc_rearrangement change,
                            oc_value *const *inputs) {
    return rewrite(map, change, inputs, NULL);
}

void oc_rearrange_arguments(const oc_axis_map *map, oc_rearrangement change, oc_node *node) {
    rewrite(map, change, NULL, node);
}
