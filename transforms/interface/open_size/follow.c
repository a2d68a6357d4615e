/* What each operator needs once an axis of its data moves. Where a number may or may not stand for
 * the size, the pass ends; a node that the user keeps is taken to mean its numbers as they are. */
#include "onnxclean/window.h"
#include "open_size.h"

#include <inttypes.h>
#include <math.h>

static bool refuse(const oc_opening *opening, const char *reason) {
    return oc_rewriter_fail(opening->rewriter, OC_ERROR_MODEL, "%s", reason);
}

static bool doubt(const oc_opening *opening, const char *what, int64_t number) {
    return oc_rewriter_fail(opening->rewriter, OC_ERROR_MODEL, "its %s %" PRId64 OC_DOUBT, what,
                            number);
}

static bool may_edit(const oc_opening *opening, const oc_node *node) {
    return !oc_graph_owner(oc_node_graph(node)) ||
           refuse(opening, "it holds the old size within a subgraph");
}

/* 0 if it was open already. */
static int64_t old_length(const oc_opening *opening, const oc_value *value, int64_t axis) {
    int64_t length = 0;
    return oc_dim_is_number(oc_size_before(opening, value, axis), &length) ? length : 0;
}

static bool retarget(oc_opening *opening, oc_node *node, const oc_dim *sizes) {
    if (!may_edit(opening, node))
        return false;
    size_t index = oc_target_index(node);
    int64_t rank = oc_history_of(opening, oc_node_output(node, 0))->rank;
    oc_value *target = oc_node_input(node, index) && rank >= 0
                           ? oc_emit_target(opening, node, oc_node_input(node, 0), rank, sizes)
                           : NULL;
    if (!target)
        return refuse(opening, "its new sizes cannot be computed");
    oc_node_set_input(node, index, target);
    return true;
}

static oc_dim count_now(const oc_opening *opening, const oc_value *value) {
    return oc_dim_product(oc_sizes_now(opening->rewriter, value), oc_value_rank(value));
}

static bool follow_reshape(oc_opening *opening, oc_node *node) {
    const oc_value *data = oc_node_input(node, 0), *result = oc_node_output(node, 0);
    const oc_value *target = oc_node_input(node, 1);
    const oc_dim *sizes = oc_regroup(opening, node);
    if (oc_node_is(node, "Flatten"))
        return false;
    bool is_right = true;
    for (int64_t axis = 0; sizes && axis < oc_history_of(opening, result)->rank; axis++)
        is_right &= oc_dim_equal(sizes[axis], oc_size_now(result, axis));
    /* A target that is computed from the open size, or copies it, says itself where that goes. */
    const oc_dim *entries = target ? oc_value_elements(target) : NULL;
    bool says = target && !entries && !oc_value_constant(target);
    bool copies_all = entries && oc_value_rank(data) >= 0;
    for (int64_t axis = 0; entries && axis < oc_value_rank(result); axis++)
        says |= !oc_dim_is_number(entries[axis], NULL) && oc_axis_moves(opening, result, axis);
    for (int64_t axis = 0; copies_all && axis < oc_value_rank(data); axis++)
        copies_all = !oc_axis_moves(opening, data, axis) ||
                     (axis < oc_value_rank(result) && oc_dim_is(entries[axis], 0));
    if (sizes && !is_right && says &&
        (!entries || oc_dim_equal(count_now(opening, data), count_now(opening, result)))) {
        for (int64_t axis = 0; axis < oc_history_of(opening, result)->rank; axis++)
            oc_history_of(opening, result)->factors[axis].count = 0;
        return false;
    }
    if (sizes)
        return !is_right && retarget(opening, node, sizes);
    bool is_blurred =
        oc_node_opset(node) < OC_FIRST_WITH_ALLOWZERO && target && !oc_value_constant(target);
    return !says && !copies_all &&
           oc_rewriter_fail(opening->rewriter, OC_ERROR_MODEL,
                            "its target does not tell which axis is to take the open size%s",
                            is_blurred ? "; try UpgradeOpset on the fixed model first" : "");
}

static bool follow_expand(oc_opening *opening, oc_node *node) {
    const oc_value *data = oc_node_input(node, 0), *result = oc_node_output(node, 0);
    oc_dim *sizes = oc_sizes_now(opening->rewriter, result);
    int64_t added = oc_value_rank(result) - oc_value_rank(data);
    bool changes = false;
    for (int64_t axis = 0; added >= 0 && axis < oc_value_rank(data); axis++)
        if (oc_axis_moves(opening, data, axis) && !oc_axis_moves(opening, result, axis + added) &&
            oc_dim_equal(oc_size_before(opening, data, axis),
                         oc_size_before(opening, result, axis + added))) {
            sizes[axis + added] = oc_size_now(data, axis);
            changes = true;
        }
    return changes && retarget(opening, node, sizes);
}

/* The size of an input's axis that moves, and runs along this axis of the result. */
static bool find_mover(const oc_opening *opening, const oc_axis_map *map, int64_t axis,
                       oc_factor *size) {
    for (size_t i = 0; i < oc_node_input_count(map->node); i++) {
        const oc_value *input = oc_node_input(map->node, i);
        int64_t own = oc_source_axis(map, i, axis);
        if (oc_axis_moves(opening, input, own) && !map->inputs[i].links[own].is_mixed &&
            oc_history_of(opening, input)->is_followed) {
            *size = (oc_factor){oc_size_before(opening, input, own), oc_size_now(input, own)};
            return true;
        }
    }
    return false;
}

typedef struct {
    bool meets, is_output;
    oc_factor size; /* of the moving axis that it meets */
} fate;

/* Follows an axis on through the nodes that keep its size. */
static void look_ahead(oc_opening *opening, const oc_value *value, int64_t axis, fate *found) {
    enum { FURTHEST = 256 };
    oc_value_history *history = oc_history_of(opening, value);
    if (!history || history->search == opening->searches || opening->depth == FURTHEST)
        return;
    history->search = opening->searches;
    found->is_output |= oc_value_is_output(value);
    opening->depth++;
    OC_FOR_USES(use, value) {
        const oc_node *reader = oc_use_node(use);
        oc_axis_map map;
        if (found->meets || !reader || !oc_map_axes(opening->rewriter, reader, &map) ||
            axis >= oc_value_rank(value))
            continue;
        oc_axis_link link = map.inputs[oc_use_index(use)].links[axis];
        const oc_value *result = oc_node_output(reader, 0);
        if (!oc_dim_equal(oc_size_before(opening, value, axis),
                          oc_size_before(opening, result, link.to)))
            continue;
        found->meets = !link.is_mixed && find_mover(opening, &map, link.to, &found->size);
        if (!found->meets)
            look_ahead(opening, result, link.to, found);
    }
    opening->depth--;
}

static fate fate_of(oc_opening *opening, const oc_value *value, int64_t axis) {
    fate found = {0};
    opening->searches++;
    look_ahead(opening, value, axis, &found);
    return found;
}

/* The result takes the size of what it is joined with, or else that of the earlier stage which it
 * goes back to. An input that is resized by an odd ratio is being brought to a fixed size. */
static bool choose_resized(oc_opening *opening, const oc_node *node, int64_t axis, oc_dim *size) {
    const oc_value *data = oc_node_input(node, 0), *result = oc_node_output(node, 0);
    fate ahead = fate_of(opening, result, axis);
    if (ahead.meets)
        *size = ahead.size.is;
    if (ahead.meets || !oc_axis_moves(opening, data, axis))
        return ahead.meets;
    int64_t from = old_length(opening, data, axis), to = old_length(opening, result, axis);
    bool resizes = false;
    for (int64_t other = 0; other < oc_value_rank(result); other++)
        resizes |= !oc_dim_equal(oc_size_before(opening, data, other),
                                 oc_size_before(opening, result, other));
    if (from == to && resizes) {
        *size = oc_size_now(data, axis);
        return true;
    }
    if (to > from && oc_count_sizes_that_were(opening, oc_dim_of(to), size) == 1)
        return true;
    if (from > 0 && to > 0 && from % to != 0 && to % from != 0 && oc_value_is_input(data))
        return false;
    return oc_rewriter_fail(opening->rewriter, OC_ERROR_MODEL,
                            "its size %" PRId64 " may be fixed or a ratio; --keep the node for the "
                            "one, or run NormalizeResize:sizes=scales first for the other",
                            to);
}

static bool follow_resize(oc_opening *opening, oc_node *node) {
    const oc_value *result = oc_node_output(node, 0);
    if (!oc_node_input(node, 3))
        return false;
    oc_dim *sizes = oc_sizes_now(opening->rewriter, result);
    bool changes = false;
    for (int64_t axis = 0; axis < oc_value_rank(result); axis++)
        if (!oc_axis_moves(opening, result, axis) && oc_dim_is_number(sizes[axis], NULL))
            changes |= choose_resized(opening, node, axis, &sizes[axis]);
    return changes && !oc_rewriter_has_failed(opening->rewriter) && retarget(opening, node, sizes);
}

/* Whether a distance from one end of an axis is too short to be measured from the other end, and no
 * fraction of the length. */
static bool is_margin(int64_t distance, int64_t length) {
    if (distance < -length - 1 || distance > length)
        return true;
    if (distance == 0 || distance == -1)
        return true;
    distance = distance < 0 ? -distance : distance;
    return 2 * distance < length && (distance == 1 || length % distance != 0);
}

static const oc_axis_arg *argument_of(const oc_axis_map *map, oc_axis_arg_kind kind) {
    const oc_axis_arg *arg = map->args;
    while (arg && arg->kind != kind)
        arg = arg->next;
    return arg;
}

/* False for a bound that is computed from an open size. */
static bool read_bound(const oc_node *node, size_t input, size_t index, int64_t *bound) {
    const oc_attr *stated = oc_node_attr(node, input == 1 ? "starts" : "ends");
    const oc_value *given = oc_node_input(node, input);
    if (stated && index < oc_attr_count(stated)) {
        *bound = oc_attr_ints(stated)[index];
        return true;
    }
    return given && oc_value_elements(given) && (int64_t)index < oc_axis_size(given, 0) &&
           oc_dim_is_number(oc_value_elements(given)[index], bound);
}

static bool follow_slice(oc_opening *opening, oc_node *node) {
    const oc_value *data = oc_node_input(node, 0);
    oc_axis_map map;
    const oc_axis_arg *arg =
        oc_map_axes(opening->rewriter, node, &map) ? argument_of(&map, OC_ARG_AXES) : NULL;
    oc_ints ends;
    bool has_ends = oc_read_ints(opening->rewriter, node, 2, "ends", &ends), changes = false;
    for (size_t i = 0; arg && i < arg->axes.count; i++) {
        int64_t length = old_length(opening, data, arg->axes.items[i]), start = 0, end = 0;
        if (!oc_axis_moves(opening, data, arg->axes.items[i]) || length == 0)
            continue;
        if (read_bound(node, 1, i, &start) && !is_margin(start, length))
            return doubt(opening, "start", start);
        if (!read_bound(node, 2, i, &end) || is_margin(end, length))
            continue;
        if (end != length || length == 1 || !has_ends)
            return doubt(opening, "end", end);
        ends.items[i] = INT64_MAX;
        changes = true;
    }
    if (changes && may_edit(opening, node))
        oc_give_ints(opening->rewriter, node, 2, "ends", &ends);
    return changes;
}

/* Equal parts stay equal. Otherwise one part takes all that the margins leave. */
static bool follow_split(oc_opening *opening, oc_node *node) {
    enum { FIRST_WITH_INPUT = 13, FIRST_WITH_COUNT = 18 };
    const oc_value *data = oc_node_input(node, 0);
    int64_t axis = oc_axis_from_start(oc_node_int(node, "axis", 0), oc_value_rank(data));
    oc_ints parts;
    if (!oc_axis_moves(opening, data, axis) ||
        !oc_read_ints(opening->rewriter, node, 1, "split", &parts) || parts.count == 0 ||
        !may_edit(opening, node))
        return false;
    size_t largest = 0;
    bool are_equal = true;
    for (size_t i = 0; i < parts.count; i++) {
        largest = parts.items[i] > parts.items[largest] ? i : largest;
        are_equal &= parts.items[i] == parts.items[0];
    }
    if (are_equal && parts.items[0] > 1) {
        oc_node_remove_attr(node, "split");
        oc_node_set_input(node, 1, NULL);
        if (oc_node_opset(node) >= FIRST_WITH_COUNT)
            oc_node_set_int(node, "num_outputs", (int64_t)parts.count);
        return true;
    }
    int64_t length = old_length(opening, data, axis), margins = length - parts.items[largest];
    oc_dim *sizes = oc_scratch(opening->rewriter, parts.count, sizeof *sizes);
    for (size_t i = 0; i < parts.count; i++) {
        /* Parts that differ by one may be halves of an odd size. */
        if (i != largest &&
            (!is_margin(parts.items[i], length) || parts.items[i] + 1 >= parts.items[largest]))
            return doubt(opening, "part of", parts.items[i]);
        sizes[i] = oc_dim_of(parts.items[i]);
    }
    sizes[largest] = oc_dim_sub(oc_size_now(data, axis), oc_dim_of(margins));
    oc_value *list = oc_emit_sizes(opening, (int64_t)parts.count, sizes);
    if (!list || oc_node_opset(node) < FIRST_WITH_INPUT)
        return refuse(opening, "its parts cannot be computed; they need opset 13");
    oc_node_set_input(node, 1, list);
    return true;
}

/* Lengths that are all the whole sequence say no more than their absence. */
static bool follow_recurrent(oc_opening *opening, oc_node *node) {
    enum { LENGTHS = 4 };
    const oc_value *data = oc_node_input(node, 0), *lengths = oc_node_input(node, LENGTHS);
    int64_t axis = oc_node_int(node, "layout", 0);
    if (!lengths || !oc_value_constant(lengths) || !oc_axis_moves(opening, data, axis))
        return false;
    if (!oc_is_all(lengths, (double)old_length(opening, data, axis)))
        return doubt(opening, "length", oc_tensor_int(oc_value_constant(lengths), 0));
    oc_node_set_input(node, LENGTHS, NULL);
    return true;
}

static bool refuse_operand(const oc_opening *opening, const oc_value *value) {
    const char *advice = "";
    if (oc_value_is_input(value))
        advice = oc_value_initializer(value) ? "; try RemoveStaticGraphInputs first"
                                             : "; that input has to be opened too";
    else if (opening->culprit_is_ramp)
        advice = "; its steps are laid out for that size, so it cannot be cut either";
    else if (oc_value_constant(value) && !opening->cuts_tables)
        advice = "; cut_tables=true asserts that a smaller size has the same first entries, "
                 "which is false for reversed positions or ones divided by the size";
    return oc_rewriter_fail(opening->rewriter, OC_ERROR_MODEL,
                            "'%s' has the old size, and nothing tells what it holds at another%s",
                            oc_value_name(value), advice);
}

/* An operand with a fixed axis that runs along a moving one has to move with it. */
static bool follow_operands(oc_opening *opening, oc_node *node) {
    oc_axis_map map;
    if (!oc_map_axes(opening->rewriter, node, &map))
        return false;
    oc_value **inputs = oc_inputs_of(opening->rewriter, node);
    bool changes = false;
    for (size_t i = 0; i < oc_node_input_count(node); i++) {
        oc_value *input = inputs[i];
        oc_dim *sizes = input ? oc_sizes_now(opening->rewriter, input) : NULL;
        bool grows = false;
        for (int64_t axis = 0; input && axis < oc_value_rank(input); axis++) {
            oc_axis_link link = map.inputs[i].links[axis];
            oc_factor size;
            double number = 0;
            if (link.to == OC_NO_AXIS || link.is_mixed || oc_axis_moves(opening, input, axis) ||
                !find_mover(opening, &map, link.to, &size) || !oc_dim_equal(size.was, sizes[axis]))
                continue;
            if (oc_dim_is(size.was, 1) && map.inputs[i].broadcasts) {
                if (oc_value_constant(input) && !oc_is_uniform(input, &number))
                    return doubt(opening, "constant's size", 1);
                continue;
            }
            sizes[axis] = size.is;
            grows = true;
        }
        if (!grows)
            continue;
        if (!may_edit(opening, node))
            return false;
        inputs[i] = oc_stretch(opening, input, sizes, map.inputs[i].broadcasts);
        if (!inputs[i])
            return refuse_operand(opening, opening->culprit);
        changes = true;
    }
    for (size_t i = 0; changes && i < oc_node_input_count(node); i++)
        oc_node_set_input(node, i, inputs[i]);
    return changes;
}

/* A merged axis keeps its factors for as long as it keeps its size. */
static void pass_on_factors(const oc_opening *opening, const oc_node *node) {
    oc_axis_map map;
    if (!oc_map_axes(opening->rewriter, node, &map) || map.freedom == OC_RESHAPES)
        return;
    for (size_t i = 0; i < oc_node_input_count(node); i++) {
        const oc_value *input = oc_node_input(node, i);
        const oc_value_history *from = oc_history_of(opening, input);
        for (int64_t axis = 0; from && axis < from->rank && axis < oc_value_rank(input); axis++) {
            oc_axis_link link = map.inputs[i].links[axis];
            if (!from->factors[axis].count || (link.is_mixed && oc_node_is(node, "MatMul")))
                continue;
            OC_FOR_OUTPUTS(output, node)
                if (oc_dim_equal(from->dims[axis], oc_size_before(opening, output, link.to)) &&
                    oc_dim_equal(oc_size_now(input, axis), oc_size_now(output, link.to)))
                    oc_history_of(opening, output)->factors[link.to] = from->factors[axis];
        }
    }
}

static bool follow_node(oc_rewriter *rewriter, oc_node *node) {
    static const struct {
        const char *op_type;
        bool (*follow)(oc_opening *opening, oc_node *node);
    } special[] = {
        {"Expand", follow_expand},  {"Flatten", follow_reshape}, {"GRU", follow_recurrent},
        {"LSTM", follow_recurrent}, {"RNN", follow_recurrent},   {"Reshape", follow_reshape},
        {"Resize", follow_resize},  {"Slice", follow_slice},     {"Split", follow_split},
    };
    oc_opening *opening = oc_rewriter_state(rewriter);
    oc_value_history *history = NULL;
    OC_FOR_OUTPUTS(output, node)
        history = oc_history_of(opening, output);
    if (!history || history->is_followed ||
        oc_graph_is_function(oc_graph_root(oc_node_graph(node))))
        return false;
    bool (*follow)(oc_opening *, oc_node *) = follow_operands;
    for (size_t i = 0; i < sizeof special / sizeof *special; i++)
        if (oc_node_is(node, special[i].op_type))
            follow = special[i].follow;
    bool reads_size = false;
    OC_FOR_INPUTS(input, node)
        reads_size |= oc_shape_moves(opening, input);
    bool changes = reads_size && !oc_node_is_kept(node) && follow(opening, node);
    if (oc_rewriter_has_failed(rewriter))
        return false;
    if (changes)
        oc_result(rewriter, node);
    if (reads_size)
        pass_on_factors(opening, node);
    OC_FOR_OUTPUTS(output, node) {
        oc_record_sizes(opening, output);
        oc_record_counts(opening, output);
    }
    return changes;
}

/* The checks below come last, since an operand may yet be stretched for a later node. */

static bool check_indices(oc_opening *opening, const oc_node *node) {
    const oc_value *data = oc_node_input(node, 0);
    const oc_tensor *indices = oc_value_constant(oc_node_input(node, 1));
    if (!indices || oc_tensor_count(indices) == 0)
        return true;
    bool has_tuples = oc_node_is(node, "GatherND") || oc_node_is(node, "ScatterND");
    int64_t width = has_tuples ? oc_axis_size(oc_node_input(node, 1), -1) : 1;
    int64_t first = has_tuples
                        ? oc_node_int(node, "batch_dims", 0)
                        : oc_axis_from_start(oc_node_int(node, "axis", 0), oc_value_rank(data));
    for (int64_t i = 0; i < oc_tensor_count(indices); i++) {
        int64_t axis = first + i % width, length = old_length(opening, data, axis);
        if (length && oc_axis_moves(opening, data, axis) &&
            !is_margin(oc_tensor_int(indices, i), length))
            return doubt(opening, "index", oc_tensor_int(indices, i));
    }
    /* These take no more of the other axes than the indices have. */
    bool is_aligned = !has_tuples && !oc_node_is(node, "Gather");
    for (int64_t axis = 0; is_aligned && axis < oc_tensor_rank(indices); axis++)
        if (axis != first && oc_axis_moves(opening, data, axis))
            return doubt(opening, "count of indices", oc_tensor_dims(indices)[axis]);
    return true;
}

static bool check_window(oc_opening *opening, const oc_node *node) {
    const oc_value *data = oc_node_input(node, 0);
    for (int64_t axis = 2; axis < oc_value_rank(data); axis++) {
        int64_t length = old_length(opening, data, axis);
        if (!oc_axis_moves(opening, data, axis))
            continue;
        if (oc_node_attr(node, "output_shape"))
            return doubt(opening, "output size",
                         old_length(opening, oc_node_output(node, 0), axis));
        if (!oc_node_is(node, "ConvTranspose") && length > 1 && !oc_may_pad(node) &&
            oc_list_item(node, "kernel_shape", axis - 2, 0) == length)
            return doubt(opening, "window of", length);
    }
    return true;
}

static bool check_top(oc_opening *opening, const oc_node *node) {
    const oc_value *data = oc_node_input(node, 0), *result = oc_node_output(node, 0);
    int64_t axis = oc_axis_from_start(oc_node_int(node, "axis", -1), oc_value_rank(data));
    int64_t length = old_length(opening, data, axis);
    return !oc_axis_moves(opening, data, axis) || oc_axis_moves(opening, result, axis) ||
           old_length(opening, result, axis) != length || doubt(opening, "count", length);
}

/* A mean or a variance that is spelled out has the number of elements in a factor. */
static bool check_factor(oc_opening *opening, const oc_node *node) {
    int side = oc_constant_operand(node);
    double factor = 0, count = 1;
    if (side < 0 || !oc_is_uniform(oc_node_input(node, (size_t)side), &factor))
        return true;
    const oc_node *reduce = oc_value_producer(oc_node_input(node, (size_t)!side));
    oc_ints axes;
    if (!reduce || !oc_is_reduction(reduce) ||
        !oc_read_reduced_axes(opening->rewriter, reduce, &axes))
        return true;
    const oc_value *data = oc_node_input(reduce, 0);
    bool moves = false;
    for (size_t i = 0; i < axes.count; i++) {
        count *= (double)old_length(opening, data, axes.items[i]);
        moves |= oc_axis_moves(opening, data, axes.items[i]);
    }
    const double suspects[] = {count, count - 1, count / (count - 1)}, slack = 1e-3 / count;
    for (size_t i = 0; moves && count > 2 && i < sizeof suspects / sizeof *suspects; i++)
        if (fabs(factor / suspects[i] - 1) < slack + 1e-7 ||
            fabs(factor * suspects[i] - 1) < slack + 1e-7)
            return doubt(opening, "factor for a count of", (int64_t)count);
    return true;
}

/* A new axis of the old size that reaches an output has met nothing that would settle it. */
static bool check_new_axes(oc_opening *opening, const oc_node *node) {
    const oc_value *data = oc_node_input(node, 0), *result = oc_node_output(node, 0);
    int64_t rank = oc_value_rank(result);
    for (int64_t axis = 0; axis < rank; axis++) {
        oc_dim size = oc_size_now(result, axis), other;
        int64_t length = 0;
        bool is_new = oc_node_is(node, "ConstantOfShape") || oc_node_is(node, "Range") ||
                      !oc_dim_equal(size, oc_size_now(data, axis - rank));
        if (is_new && oc_dim_is_number(size, &length) && length > 1 &&
            oc_count_sizes_that_were(opening, size, &other) &&
            fate_of(opening, result, axis).is_output)
            return doubt(opening, "size", length);
    }
    return true;
}

/* A function's body serves all its callers, so its sizes are not known. */
static bool check_call(oc_opening *opening, const oc_node *node) {
    static const char *const holders[] = {"Expand", "Reshape", "Resize", "Slice", "Split", NULL};
    bool reads_size = false;
    OC_FOR_INPUTS(input, node)
        reads_size |= oc_shape_moves(opening, input);
    OC_FOR_GRAPHS_WITHIN(graph, reads_size ? oc_node_function(node) : NULL)
        OC_FOR_NODES(inner, graph)
            if (oc_node_is_any(inner, holders) || oc_node_function(inner))
                return refuse(opening, "its function may hold the old size; inline it first");
    return true;
}

static bool check_node(oc_rewriter *rewriter, oc_node *node) {
    static const struct {
        const char *op_types[6];
        bool (*check)(oc_opening *opening, const oc_node *node);
    } checks[] = {
        {{"Gather", "GatherElements", "GatherND", "ScatterElements", "ScatterND"}, check_indices},
        {{"AveragePool", "ConvTranspose", "LpPool", "MaxPool"}, check_window},
        {{"ConstantOfShape", "Expand", "Range", "Tile"}, check_new_axes},
        {{"Div", "Mul"}, check_factor},
        {{"TopK"}, check_top},
    };
    oc_opening *opening = oc_rewriter_state(rewriter);
    if (oc_node_function(node))
        check_call(opening, node);
    for (size_t i = 0; i < sizeof checks / sizeof *checks; i++)
        if (oc_node_is_any(node, checks[i].op_types) && oc_node_output(node, 0))
            checks[i].check(opening, node);
    if (!oc_rewriter_has_failed(rewriter))
        oc_check_numbers(opening, node);
    return false;
}

bool oc_follow_size(oc_opening *opening) {
    oc_rewriter *rewriter = opening->rewriter;
    OC_FOR_GRAPH_INPUTS(input, oc_model_graph(oc_rewriter_model(rewriter))) {
        oc_record_sizes(opening, input);
        oc_record_counts(opening, input);
    }
    oc_apply_rules(rewriter, (const oc_rule[]){{"*", follow_node}, {0}}, OC_OFFER_KEPT, opening);
    if (!oc_rewriter_has_failed(rewriter))
        oc_apply_rules(rewriter, (const oc_rule[]){{"*", check_node}, {0}}, 0, opening);
    return !oc_rewriter_has_failed(rewriter);
}
