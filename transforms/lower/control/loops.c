/* Loop, Scan and SequenceMap of a known length, as one copy of the body for each trip. */
#include "../search/lowering.h"
#include "trips.h"

enum { MOST_TRIPS = 1024, MOST_NEW_NODES = 8192, MOST_NODES_IN_GRAPH = 1 << 17 };

static const oc_graph *body_of(const oc_node *node) {
    return oc_node_subgraph(node, 0);
}

static const char *count_nodes(const oc_graph *graph, int64_t *count) {
    OC_FOR_NODES(node, graph) {
        *count += !oc_node_is(node, "Constant");
        if (oc_node_is_kept(node))
            return "it holds a node that is to be kept";
        if (oc_node_attr(node, "seed"))
            return "copies of its body would all draw the same random numbers";
        for (size_t i = 0; oc_node_subgraph(node, i); i++) {
            const char *obstacle = count_nodes(oc_node_subgraph(node, i), count);
            if (obstacle)
                return obstacle;
        }
    }
    return NULL;
}

static const char *obstacle_to_copies(oc_rewriter *rewriter, const oc_node *node, int64_t trips) {
    int64_t size = 0, neighbours = 0;
    const char *obstacle = count_nodes(body_of(node), &size);
    if (obstacle)
        return obstacle;
    if (trips > MOST_TRIPS || trips * size > MOST_NEW_NODES)
        return oc_scratch_format(rewriter, "unrolling it takes over %d trips or %d nodes",
                                 MOST_TRIPS, MOST_NEW_NODES);
    /* Loops within loops multiply. */
    OC_FOR_NODES(neighbour, oc_node_graph(node))
        neighbours++;
    return neighbours > MOST_NODES_IN_GRAPH ? "its graph is too large to unroll more" : NULL;
}

/* The shape of what no trip has stacked, or NULL. */
static int64_t *empty_shape(oc_rewriter *rewriter, const oc_value *output, int64_t axis) {
    int64_t rank = oc_value_rank(output);
    axis = oc_axis_from_start(axis, rank);
    if (axis < 0 || !oc_value_dtype(output))
        return NULL;
    int64_t *dims = oc_repeated_int(rewriter, rank, 0);
    for (int64_t i = 0; i < rank; i++)
        if (i != axis && !oc_dim_is_number(oc_value_dim(output, i), &dims[i]))
            return NULL;
    return dims;
}

/* Of one of Scan's lists. A Loop has none, and so gets 0. */
static int64_t entry(const oc_node *node, const char *name, size_t index) {
    const oc_attr *attr = oc_node_attr(node, name);
    return index < oc_attr_count(attr) ? oc_attr_ints(attr)[index] : 0;
}

static bool is_read(const oc_value *output) {
    return output && oc_value_use_count(output) > 0;
}

static const char *obstacle_to_stacks(oc_rewriter *rewriter, const oc_node *node, size_t states,
                                      int64_t trips) {
    for (size_t i = states; i < oc_node_output_count(node); i++) {
        const oc_value *output = oc_node_output(node, i);
        int64_t axis = entry(node, "scan_output_axes", i - states);
        if (is_read(output) && trips == 0 && !empty_shape(rewriter, output, axis))
            return "it makes no trip, and its body does not declare the sizes of its results";
    }
    return obstacle_to_copies(rewriter, node, trips);
}

static void hoist(oc_rewriter *rewriter, oc_value *value) {
    if (oc_value_constant(value))
        oc_value_redirect_readers(
            value,
            oc_with_datatype_of(
                oc_constant(rewriter, oc_value_name(value), oc_value_constant(value)), value));
}

/* So that all trips share one copy of the weights. */
static void hoist_constants(oc_rewriter *rewriter, const oc_graph *body) {
    OC_FOR_INITIALIZERS(value, body)
        hoist(rewriter, value);
    OC_FOR_NODES(node, body)
        if (oc_node_is(node, "Constant") && oc_is_open(node))
            hoist(rewriter, oc_node_output(node, 0));
}

typedef struct {
    oc_rewriter *rewriter;
    oc_node *node;
    int64_t trips;
    size_t states;
    oc_value **inputs;  /* of the body, for the next trip */
    oc_value ***stacks; /* by the node's output, and then by trip */
} unrolling;

static unrolling begin(oc_rewriter *rewriter, oc_node *node, int64_t trips, size_t states) {
    size_t inputs = oc_graph_input_count(body_of(node)), outputs = oc_node_output_count(node);
    unrolling u = {rewriter,
                   node,
                   trips,
                   states,
                   oc_scratch(rewriter, inputs, sizeof(oc_value *)),
                   oc_scratch(rewriter, outputs, sizeof(oc_value **))};
    for (size_t i = 0; i < inputs; i++)
        u.inputs[i] = oc_node_input(node, i);
    for (size_t i = states; i < outputs; i++)
        u.stacks[i] = oc_scratch(rewriter, (size_t)trips, sizeof(oc_value *));
    hoist_constants(rewriter, body_of(node));
    return u;
}

/* The node's outputs line up with the last of the body's. */
static void make_trip(const unrolling *u, int64_t trip, oc_value **states) {
    size_t count = oc_node_output_count(u->node);
    oc_value **results = oc_emit_subgraph(u->rewriter, body_of(u->node), u->inputs) +
                         (oc_graph_output_count(body_of(u->node)) - count);
    for (size_t i = 0; i < count; i++)
        *(i < u->states ? &states[i] : &u->stacks[i][trip]) = results[i];
}

static oc_value *stacked(const unrolling *u, size_t index) {
    const oc_value *output = oc_node_output(u->node, index);
    int64_t axis = entry(u->node, "scan_output_axes", index - u->states);
    bool is_reversed = entry(u->node, "scan_output_directions", index - u->states);
    if (u->trips == 0)
        return oc_constant_filled(u->rewriter, "empty", oc_value_dtype(output),
                                  oc_value_rank(output), empty_shape(u->rewriter, output, axis), 0);
    if (axis < 0 && oc_value_rank(output) > 0)
        axis += oc_value_rank(output);
    oc_value **parts = oc_scratch(u->rewriter, (size_t)u->trips, sizeof(oc_value *));
    for (int64_t i = 0; i < u->trips; i++)
        parts[is_reversed ? u->trips - 1 - i : i] =
            oc_over_axes(u->rewriter, "Unsqueeze", u->stacks[index][i], &(oc_ints){true, 1, &axis});
    return oc_concatenated(u->rewriter, axis, (size_t)u->trips, parts);
}

static bool finish(const unrolling *u, oc_value *const *states,
                   oc_value *(*collect)(const unrolling *u, size_t index)) {
    size_t count = oc_node_output_count(u->node);
    oc_value **results = oc_scratch(u->rewriter, count, sizeof(oc_value *));
    for (size_t i = 0; i < count; i++)
        if (is_read(oc_node_output(u->node, i)))
            results[i] = i < u->states ? states[i] : collect(u, i);
    return oc_replace_all(u->rewriter, u->node, results);
}

static bool has_ports(const oc_node *node, size_t inputs, size_t outputs) {
    return oc_graph_input_count(body_of(node)) == inputs &&
           oc_graph_output_count(body_of(node)) == outputs && !oc_node_always_fails(node);
}

static const char misfit[] = "its body does not fit its inputs and outputs";

static size_t states_of_loop(const oc_node *node) {
    size_t inputs = oc_node_input_count(node);
    return inputs > OC_LOOP_FIRST_STATE ? inputs - OC_LOOP_FIRST_STATE : 0;
}

static const char *obstacle_to_loop(oc_rewriter *rewriter, const oc_node *node) {
    size_t states = states_of_loop(node), outputs = oc_node_output_count(node);
    if (outputs < states || !has_ports(node, OC_LOOP_FIRST_STATE + states, 1 + outputs))
        return misfit;
    int64_t trips = 0;
    const char *obstacle = oc_count_trips(rewriter, node, MOST_TRIPS, &trips);
    return obstacle ? obstacle : obstacle_to_stacks(rewriter, node, states, trips);
}

static oc_value *counter(const unrolling *u, size_t input, oc_dtype dtype, int64_t number) {
    return oc_constant_filled(u->rewriter, "trip", dtype, oc_counter_rank(body_of(u->node), input),
                              (int64_t[]){1}, (double)number);
}

static bool unroll_loop(oc_rewriter *rewriter, oc_node *node) {
    int64_t trips = 0;
    oc_count_trips(rewriter, node, MOST_TRIPS, &trips);
    unrolling u = begin(rewriter, node, trips, states_of_loop(node));
    u.inputs[OC_LOOP_CONDITION] = counter(&u, OC_LOOP_CONDITION, OC_BOOL, true);
    for (int64_t trip = 0; trip < trips; trip++) {
        u.inputs[OC_LOOP_COUNT] = counter(&u, OC_LOOP_COUNT, OC_INT64, trip);
        make_trip(&u, trip, u.inputs + OC_LOOP_FIRST_STATE);
    }
    return finish(&u, u.inputs + OC_LOOP_FIRST_STATE, stacked);
}

static size_t states_of_scan(const oc_node *node) {
    return oc_node_input_count(node) - (size_t)oc_node_int(node, "num_scan_inputs", 0);
}

static int64_t scanned_axis(const oc_node *node, size_t input) {
    return oc_axis_from_start(entry(node, "scan_input_axes", input - states_of_scan(node)),
                              oc_value_rank(oc_node_input(node, input)));
}

/* All scanned inputs have one length, so any that is fixed tells it. */
static int64_t length_of_scan(const oc_node *node) {
    int64_t length = -1;
    for (size_t i = states_of_scan(node); i < oc_node_input_count(node); i++) {
        if (scanned_axis(node, i) < 0)
            return -1;
        if (length < 0)
            length = oc_axis_size(oc_node_input(node, i), scanned_axis(node, i));
    }
    return length;
}

static const char *obstacle_to_scan(oc_rewriter *rewriter, const oc_node *node) {
    enum { FIRST_WITHOUT_BATCH = 9 };
    if (oc_node_version(node) < FIRST_WITHOUT_BATCH)
        return "it scans a batch, as in opset 8; run UpgradeOpset first";
    size_t states = states_of_scan(node), outputs = oc_node_output_count(node);
    if (states > outputs || !has_ports(node, oc_node_input_count(node), outputs))
        return misfit;
    return length_of_scan(node) < 0
               ? "the length that it scans is not fixed"
               : obstacle_to_stacks(rewriter, node, states, length_of_scan(node));
}

static bool unroll_scan(oc_rewriter *rewriter, oc_node *node) {
    unrolling u = begin(rewriter, node, length_of_scan(node), states_of_scan(node));
    for (int64_t trip = 0; trip < u.trips; trip++) {
        for (size_t i = u.states; i < oc_node_input_count(node); i++) {
            int64_t axis = scanned_axis(node, i);
            int64_t at =
                entry(node, "scan_input_directions", i - u.states) ? u.trips - 1 - trip : trip;
            oc_value *part = oc_sliced(rewriter, oc_node_input(node, i), axis, at, at + 1);
            u.inputs[i] = oc_over_axes(rewriter, "Squeeze", part, &(oc_ints){true, 1, &axis});
        }
        make_trip(&u, trip, u.inputs);
    }
    return finish(&u, u.inputs, stacked);
}

static int64_t length_of_map(const oc_node *node) {
    OC_FOR_INPUTS(input, node)
        if (oc_sequence_length(input) >= 0)
            return oc_sequence_length(input);
    return -1;
}

static const char *obstacle_to_map(oc_rewriter *rewriter, const oc_node *node) {
    if (!has_ports(node, oc_node_input_count(node), oc_node_output_count(node)))
        return misfit;
    OC_FOR_INPUTS(input, node)
        if (oc_type_kind(oc_value_type(input)) == OC_KIND_UNKNOWN)
            return "the type of an input is unknown";
    OC_FOR_GRAPH_OUTPUTS(output, body_of(node))
        if (!oc_value_dtype(output))
            return "the type of a result is unknown";
    return length_of_map(node) < 0 ? "the length of its sequences is known only at run time"
                                   : obstacle_to_copies(rewriter, node, length_of_map(node));
}

static oc_value *listed(const unrolling *u, size_t index) {
    oc_node *list = oc_emit(u->rewriter, u->trips > 0 ? "SequenceConstruct" : "SequenceEmpty",
                            (size_t)u->trips, u->stacks[index], 1);
    if (u->trips == 0)
        oc_node_set_int(list, "dtype", oc_value_dtype(oc_graph_output(body_of(u->node), index)));
    return oc_result(u->rewriter, list);
}

static bool unroll_map(oc_rewriter *rewriter, oc_node *node) {
    unrolling u = begin(rewriter, node, length_of_map(node), 0);
    for (int64_t trip = 0; trip < u.trips; trip++) {
        for (size_t i = 0; i < oc_node_input_count(node); i++)
            if (oc_type_kind(oc_value_type(oc_node_input(node, i))) == OC_KIND_SEQUENCE)
                u.inputs[i] = OC_APPLY(rewriter, "SequenceAt", oc_node_input(node, i),
                                       oc_scalar(rewriter, "index", OC_INT64, (double)trip));
        make_trip(&u, trip, u.inputs);
    }
    return finish(&u, u.inputs, listed);
}

const oc_decomposition oc_loop_lowerings[] = {
    {"Loop", .rule = unroll_loop, .obstacle = obstacle_to_loop},
    {"Scan", .rule = unroll_scan, .obstacle = obstacle_to_scan},
    {"SequenceMap", .rule = unroll_map, .obstacle = obstacle_to_map},
    {0},
};
