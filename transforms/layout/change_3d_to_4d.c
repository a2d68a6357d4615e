/* Change3DTo4DTensors: gives the tensors of a 1-D network a last axis of size 1, since hardware
 * flows know only images. The inputs and outputs of the model change too.
 *
 *     (x[N, C, H]) => Relu(Conv(x, w))   ->   (x[N, C, H, 1]) => Relu(Conv(x, w as [O, I, k, 1]))
 *
 * Nodes change one by one, in place. A Squeeze after each serves the readers that have not changed
 * yet, so the graph is right at every step, and a node without a 4-D form simply stays. */
#include "onnxclean/axes.h"
#include "onnxclean/emit.h"

#include <string.h>

enum { OLD_RANK = 3, NEW_RANK = 4 };

static const int64_t new_axes[NEW_RANK] = {0, 1, 2, OC_NO_AXIS};

static bool can_widen(const oc_value *value) {
    return value && oc_value_rank(value) == OLD_RANK && !oc_stored(value);
}

/* Such a use cannot be redirected. */
static bool is_subgraph_output(const oc_value *value) {
    size_t count = 0;
    OC_FOR_USES(use, value)
        count += !oc_use_node(use);
    const oc_graph *graph = oc_value_graph(value);
    for (size_t i = 0; count > 0 && i < oc_graph_output_count(graph); i++)
        count -= oc_graph_output(graph, i) == value;
    return count > 0;
}

/* That of an input or an output already has an 'x' for the new axis. */
static void widen_layout(oc_value *value) {
    const char *old = oc_value_layout(value);
    if (!old || strlen(old) < OLD_RANK)
        return;
    const char marked[] = {old[0], old[1], old[2], 'x', 0};
    oc_value_set_layout(value, strcmp(marked, "NCWx") == 0 ? "NCHW" : marked);
}

/* A Squeeze or an Unsqueeze of the new axis, and of the first `leading` ones. */
static oc_node *emit_on_new_axis(oc_rewriter *rewriter, const char *op_type, oc_value *value,
                                 int64_t leading) {
    int64_t axes[NEW_RANK] = {0, 1, 2};
    axes[leading] = OLD_RANK;
    oc_node *node = OC_EMIT(rewriter, op_type, value);
    oc_give_axes(rewriter, node, &(oc_ints){true, (size_t)leading + 1, axes});
    oc_with_datatype_of(oc_node_output(node, 0), value);
    return node;
}

/* The value of rank 4 whose last axis was removed to make this one, else NULL. */
static oc_value *before_squeeze(oc_rewriter *rewriter, const oc_value *value) {
    const oc_node *squeeze = oc_made_by(value, "Squeeze");
    oc_ints axes;
    if (!squeeze || !oc_read_ints(rewriter, squeeze, 1, "axes", &axes) || axes.count != 1)
        return NULL;
    oc_value *wide = oc_node_input(squeeze, 0);
    bool is_last = axes.items[0] == OLD_RANK || axes.items[0] == -1;
    return is_last && oc_value_rank(wide) == NEW_RANK ? wide : NULL;
}

static oc_value *emit_widened(oc_rewriter *rewriter, oc_value *value) {
    int64_t leading = OLD_RANK - oc_value_rank(value);
    if (!oc_is_weight(value))
        return oc_result(rewriter, emit_on_new_axis(rewriter, "Unsqueeze", value, leading));
    int64_t dims[NEW_RANK] = {1, 1, 1, 1};
    for (int64_t axis = leading; axis < OLD_RANK; axis++)
        oc_dim_is_number(oc_value_dim(value, axis - leading), &dims[axis]);
    return oc_reshaped(rewriter, value, NEW_RANK, dims);
}

/* An operand as it must be to line up with values of rank 4. Its readers share one. */
static oc_value *widened(oc_rewriter *rewriter, oc_value *value) {
    int64_t rank = oc_value_rank(value);
    if (rank <= 0 || (rank == 1 && oc_dim_is(oc_value_dim(value, 0), 1)))
        return value;
    oc_value *wide = before_squeeze(rewriter, value);
    if (wide)
        return wide;
    size_t id = oc_value_id(value);
    oc_value **known = (oc_value **)oc_table_slot(oc_rewriter_state(rewriter), &id, sizeof id);
    if (!*known)
        *known = emit_widened(rewriter, value);
    return *known;
}

/* Gives the readers of a value that has gained the axis what they read before. */
static void shield_readers(oc_rewriter *rewriter, oc_value *value, oc_node *before) {
    widen_layout(value);
    if (!before)
        return;
    oc_rewriter_move_to(rewriter, before);
    oc_node *squeeze = emit_on_new_axis(rewriter, "Squeeze", value, 0);
    oc_value_redirect_readers(value, oc_node_output(squeeze, 0));
    oc_node_set_input(squeeze, 0, value);
}

static void widen_result(oc_rewriter *rewriter, oc_value *result) {
    if (oc_value_is_output(result)) {
        oc_value_rearrange_output(result, result, NEW_RANK, new_axes);
    } else {
        oc_value_declare(result, NULL);
        oc_result(rewriter, oc_value_producer(result));
        oc_value_declare_inferred(result);
    }
    shield_readers(rewriter, result, oc_node_next(oc_value_producer(result)));
}

/* Whether it is a Conv or a pool, or an elementwise node on the way to one. */
static bool leads_to_window(const oc_node *node) {
    enum { FARTHEST = 32 };
    for (int distance = 0; node && distance < FARTHEST && oc_is_elementwise(node); distance++) {
        const oc_use *use = oc_value_first_use(oc_node_output(node, 0));
        node = use ? oc_use_node(use) : NULL;
    }
    return oc_node_is(node, "Conv") || oc_node_class(node) == OC_POOL;
}

static bool is_within_network(oc_rewriter *rewriter, const oc_node *node) {
    OC_FOR_OUTPUTS(result, node)
        if (oc_value_is_output(result))
            return false;
    OC_FOR_INPUTS(input, node)
        if (before_squeeze(rewriter, input))
            return true;
    return leads_to_window(node);
}

/* A node that gives no result of rank 3 need change only if its input did. */
static bool is_concerned(oc_rewriter *rewriter, const oc_node *node) {
    if (oc_node_graph(node) != oc_model_graph(oc_rewriter_model(rewriter)) ||
        before_squeeze(rewriter, oc_node_output(node, 0)) ||
        (oc_option_bool(rewriter, "keep_interface") && !is_within_network(rewriter, node)))
        return false;
    for (size_t i = 0; i < oc_node_output_count(node); i++)
        if (can_widen(oc_node_output(node, i)))
            return true;
    return before_squeeze(rewriter, oc_node_input(node, 0)) != NULL;
}

static oc_axis_order order_at(int64_t rank) {
    return (oc_axis_order){NEW_RANK, rank == OLD_RANK ? new_axes : NULL};
}

static const char *why_not_widened(oc_rewriter *rewriter, const oc_node *node, oc_axis_map *map,
                                   oc_rearrangement *change) {
    if (!oc_map_axes(rewriter, node, map) ||
        (map->data_rank != OLD_RANK && map->result_rank != OLD_RANK))
        return "it has no 4-D form";
    OC_FOR_OUTPUTS(result, node)
        if (is_subgraph_output(result) || oc_value_rank(result) == OC_UNKNOWN_RANK ||
            (can_widen(result) && map->result_rank != OLD_RANK))
            return "one of its results cannot change";
    *change = (oc_rearrangement){order_at(map->data_rank), order_at(map->result_rank)};
    return oc_why_not_rearranged(map, *change);
}

static bool widen_node(oc_rewriter *rewriter, oc_node *node) {
    if (!is_concerned(rewriter, node))
        return false;
    oc_axis_map map;
    oc_rearrangement change;
    const char *obstacle = why_not_widened(rewriter, node, &map, &change);
    if (obstacle) {
        oc_note(rewriter, "nodes without a 4-D form stay 3-D, between Squeeze and Unsqueeze");
        return oc_decline(rewriter, "%s", obstacle);
    }
    bool *gains = oc_scratch(rewriter, oc_node_output_count(node), sizeof *gains);
    for (size_t i = 0; i < oc_node_output_count(node); i++)
        gains[i] = can_widen(oc_node_output(node, i));
    size_t input_count = oc_node_input_count(node);
    oc_rearrange_arguments(&map, change, node);
    for (size_t i = 0; change.data.axes && i < input_count; i++)
        if (map.inputs[i].is_data)
            oc_node_set_input(node, i, widened(rewriter, oc_node_input(node, i)));
    for (size_t i = 0; i < oc_node_output_count(node); i++)
        if (gains[i])
            widen_result(rewriter, oc_node_output(node, i));
    return true;
}

/* An input with a default is a weight, which keeps its shape. */
static void widen_inputs(oc_rewriter *rewriter, const oc_graph *graph) {
    OC_FOR_GRAPH_INPUTS(input, graph) {
        if (!can_widen(input) || oc_value_initializer(input) || is_subgraph_output(input))
            continue;
        oc_value_rearrange_input(input, NEW_RANK, new_axes);
        if (oc_value_is_output(input))
            oc_value_rearrange_output(input, input, NEW_RANK, new_axes);
        shield_readers(rewriter, input, oc_graph_first_node(graph));
        oc_rewriter_commit(rewriter);
    }
    oc_infer_or_fail(rewriter);
}

/* Those that are left come from nodes which stayed as they were. */
static void widen_outputs(oc_rewriter *rewriter, const oc_graph *graph) {
    OC_FOR_GRAPH_OUTPUTS(output, graph) {
        oc_node *producer = oc_value_producer(output);
        if (!producer || oc_node_is_kept(producer) || oc_value_rank(output) != OLD_RANK ||
            is_subgraph_output(output))
            continue;
        oc_rewriter_move_to(rewriter, producer);
        oc_node *unsqueeze = emit_on_new_axis(rewriter, "Unsqueeze", output, 0);
        /* It may have to be the last node, and new nodes go before an old one. */
        oc_graph_reorder(oc_node_graph(producer), 0, NULL);
        oc_value_rearrange_output(output, oc_node_output(unsqueeze, 0), NEW_RANK, new_axes);
        widen_layout(oc_node_output(unsqueeze, 0));
        oc_value_declare(output, NULL);
        oc_value_declare_inferred(output);
        oc_rewriter_commit(rewriter);
    }
}

static void run(oc_rewriter *rewriter) {
    oc_model *model = oc_rewriter_model(rewriter);
    const oc_graph *graph = oc_model_graph(model);
    size_t first_new = oc_model_node_ids(model);
    bool keeps_interface = oc_option_bool(rewriter, "keep_interface");
    if (!keeps_interface)
        widen_inputs(rewriter, graph);
    oc_apply_rules(rewriter, (const oc_rule[]){{"*", widen_node}, {0}}, 0, oc_table_new(rewriter));
    if (!keeps_interface)
        widen_outputs(rewriter, graph);
    oc_declare_new_results(model, first_new);
}

const oc_pass oc_change_3d_to_4d_tensors = {
    OC_PASS_ABI,
    "Change3DTo4DTensors",
    "Turn [N, C, H] into [N, C, H, 1], in the inputs and outputs too",
    (const oc_option[]){
        {"keep_interface", OC_OPTION_BOOL, "false",
         "change only convolutions and pools and the nodes around them, and no input or output"},
        {0},
    },
    .run = run,
};
