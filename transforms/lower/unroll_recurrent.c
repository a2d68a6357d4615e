/* UnrollRecurrent: writes out every step of a GRU, LSTM or RNN over a sequence of fixed length.
 * The batch may be of any size. */
#include "recurrent/recurrent.h"

#include <inttypes.h>

enum { INPUT, WEIGHTS, RECURRENCE, BIAS, LENGTHS, INITIAL_HIDDEN, INITIAL_MEMORY, PEEPHOLES };
enum { SEQUENCE, FINAL_HIDDEN, FINAL_MEMORY };
enum { PEEPHOLE_GATES = 3 };

typedef struct {
    oc_rewriter *rewriter;
    oc_node *node;
    const oc_cell_kind *kind;
    int64_t steps, directions, depth, size;
    int64_t batch;     /* -1 if it is not fixed */
    int64_t time_axis; /* of the input, and also the axis of the directions in a state */
    oc_ints lengths;   /* none if every sequence is complete */
    oc_activation activations[OC_MOST_DIRECTIONS * OC_MOST_ACTIVATIONS];
    oc_value *zero_state, *zero_bias;
    oc_value **inputs; /* for each step, once it is needed */
} layer;

static oc_value *input(const layer *l, size_t index) {
    return oc_node_input(l->node, index);
}

static bool runs(const layer *l, const char *direction) {
    return oc_says(l->node, "direction", direction);
}

/* Exporters spread the number of steps over a batch whose size is not fixed. */
static bool is_filled_with(const oc_value *value, int64_t number) {
    static const char *const spreading[] = {"Cast", "Expand", "Tile", NULL};
    if (oc_value_dtype(value) != OC_INT32 && oc_value_dtype(value) != OC_INT64)
        return false;
    const oc_node *producer = oc_value_producer(value);
    if (oc_node_is_any(producer, spreading))
        return is_filled_with(oc_node_input(producer, 0), number);
    const oc_tensor *fill = oc_made_by(value, "ConstantOfShape")
                                ? oc_attr_tensor(oc_node_attr(producer, "value"), 0)
                                : NULL;
    return fill ? oc_tensor_int(fill, 0) == number : oc_is_all(value, (double)number);
}

static bool read_lengths(layer *l) {
    if (!input(l, LENGTHS) || is_filled_with(input(l, LENGTHS), l->steps))
        return true;
    if (!oc_read_ints(l->rewriter, l->node, LENGTHS, NULL, &l->lengths))
        return oc_decline(l->rewriter, "its sequence_lens are not constant");
    /* ONNX leaves the final state of an empty sequence open, and runtimes differ on it. */
    for (size_t n = 0; n < l->lengths.count; n++)
        if (l->lengths.items[n] < 1 || l->lengths.items[n] > l->steps)
            return oc_decline(l->rewriter, "a sequence is empty, or longer than its input");
    l->batch = (int64_t)l->lengths.count;
    return true;
}

static bool holds(const layer *l, size_t parameter, int64_t blocks, int64_t width) {
    const oc_tensor *stored = oc_stored(input(l, parameter));
    oc_dim sizes[] = {oc_dim_of(l->directions * blocks), oc_dim_of(l->size), oc_dim_of(width)};
    return !stored || oc_dim_is(oc_dim_product(sizes, OC_COUNT(sizes)), oc_tensor_count(stored));
}

/* Inference lets a misfit pass in a subgraph, which may never run. */
static bool weights_fit(const layer *l) {
    int64_t gates = l->kind->gates;
    return holds(l, WEIGHTS, gates, l->depth) && holds(l, RECURRENCE, gates, l->size) &&
           holds(l, BIAS, 2 * gates, 1) && holds(l, PEEPHOLES, PEEPHOLE_GATES, 1);
}

static bool read_layer(layer *l, int64_t limit) {
    l->time_axis = oc_node_int(l->node, "layout", 0) != 0;
    l->directions = runs(l, "bidirectional") ? 2 : 1;
    l->steps = oc_axis_size(input(l, INPUT), l->time_axis);
    l->batch = oc_axis_size(input(l, INPUT), !l->time_axis);
    l->depth = oc_axis_size(input(l, WEIGHTS), 2);
    l->size = oc_axis_size(input(l, RECURRENCE), 2);
    if (oc_node_opset(l->node) < OC_FIRST_WITH_BROADCASTING)
        return oc_decline(l->rewriter, "unrolling needs opset 7; run UpgradeOpset first");
    if (l->steps < 0)
        return oc_decline(l->rewriter,
                          "its number of steps is not fixed; run SetInputShapes first");
    if (l->steps > limit)
        return oc_decline(l->rewriter, "its %" PRId64 " steps are more than max_steps, %" PRId64,
                          l->steps, limit);
    if (l->depth < 0 || l->size < 0 || oc_value_dtype(input(l, INPUT)) == OC_UNDEFINED)
        return oc_decline(l->rewriter, "its element type or the shape of its weights is unknown");
    if (!read_lengths(l))
        return false;
    if (l->steps == 0 || l->batch == 0 || l->depth == 0 || l->size == 0)
        return oc_decline(l->rewriter, "its input or its state is empty");
    if (!weights_fit(l))
        return oc_decline(l->rewriter, "its weights do not fit one another");
    return oc_read_activations(l->rewriter, l->node, l->kind, (size_t)l->directions,
                               l->activations);
}

/* Of a parameter that is a row of equal vectors or matrices: one of those. */
static oc_value *block(const layer *l, size_t parameter, int64_t index, int64_t rank,
                       const int64_t *dims) {
    oc_value *whole = input(l, parameter);
    int64_t count = rank == 1 ? dims[0] : dims[0] * dims[1];
    if (oc_stored(whole)) {
        const char *elements = oc_tensor_data(oc_stored(whole));
        size_t offset = (size_t)(index * count) * oc_dtype_size(oc_value_dtype(whole));
        return oc_constant_like(l->rewriter, whole, rank, dims,
                                elements ? elements + offset : NULL);
    }
    oc_value *flat = oc_emit_reshape(l->rewriter, whole, 1, (int64_t[]){-1});
    oc_value *part = oc_sliced(l->rewriter, flat, 0, index * count, (index + 1) * count);
    return rank == 1 ? part : oc_emit_reshape(l->rewriter, part, rank, dims);
}

static oc_value *bias(const layer *l, int64_t index) {
    return input(l, BIAS) ? block(l, BIAS, index, 1, &l->size) : l->zero_bias;
}

static oc_recurrent_cell make_cell(const layer *l, int64_t direction) {
    int64_t gates = l->kind->gates;
    oc_recurrent_cell cell = {l->rewriter, l->node,
                              .activations =
                                  &l->activations[(size_t)direction * l->kind->activations]};
    for (int64_t i = 0; i < gates; i++) {
        oc_gate_weights *gate = &cell.gates[i];
        int64_t index = direction * gates + i;
        gate->weight = block(l, WEIGHTS, index, 2, (int64_t[]){l->size, l->depth});
        gate->recurrence = block(l, RECURRENCE, index, 2, (int64_t[]){l->size, l->size});
        gate->bias = bias(l, 2 * direction * gates + i);
        gate->recurrence_bias = bias(l, (2 * direction + 1) * gates + i);
        if (input(l, PEEPHOLES) && i < PEEPHOLE_GATES)
            gate->peephole = block(l, PEEPHOLES, direction * PEEPHOLE_GATES + i, 1, &l->size);
    }
    return cell;
}

/* One step of the input, or one direction of an initial state, as a matrix of this width. */
static oc_value *matrix_at(const layer *l, oc_value *tensor, int64_t index, int64_t width) {
    oc_value *part = oc_sliced(l->rewriter, tensor, l->time_axis, index, index + 1);
    return oc_emit_reshape(l->rewriter, part, 2, (int64_t[]){l->batch, width});
}

static oc_value *initial_state(const layer *l, size_t index, int64_t direction) {
    return input(l, index) ? matrix_at(l, input(l, index), direction, l->size) : l->zero_state;
}

static bool is_running(const layer *l, size_t sequence, int64_t time) {
    return time < l->lengths.items[sequence];
}

/* The rows of `running` for the sequences that reach `time`, and those of `ended` for the others.
 * Multiplying by a mask would let a NaN in the padding through. */
static oc_value *pick_rows(const layer *l, int64_t time, oc_value *running, oc_value *ended) {
    if (!running || l->lengths.count == 0)
        return running;
    oc_value **parts = oc_scratch(l->rewriter, l->lengths.count, sizeof(oc_value *));
    size_t count = 0;
    for (size_t first = 0, end = 1; end <= l->lengths.count; end++) {
        if (end < l->lengths.count && is_running(l, end, time) == is_running(l, first, time))
            continue;
        parts[count++] = oc_sliced(l->rewriter, is_running(l, first, time) ? running : ended, 0,
                                   (int64_t)first, (int64_t)end);
        first = end;
    }
    return oc_concatenated(l->rewriter, 0, count, parts);
}

/* Returns the final state, and fills in its share of `sequence`, by time and then by direction.
 * In reverse, a short sequence keeps its initial state until its own last step comes up. */
static oc_cell_state unroll_direction(layer *l, int64_t direction, oc_value **sequence) {
    oc_recurrent_cell cell = make_cell(l, direction);
    oc_cell_state state = {initial_state(l, INITIAL_HIDDEN, direction)};
    if (oc_node_is(l->node, "LSTM"))
        state.memory = initial_state(l, INITIAL_MEMORY, direction);
    bool is_reversed = direction == 1 || runs(l, "reverse");
    for (int64_t step = 0; step < l->steps && !oc_rewriter_has_failed(l->rewriter); step++) {
        int64_t time = is_reversed ? l->steps - 1 - step : step;
        if (!l->inputs[time])
            l->inputs[time] = matrix_at(l, input(l, INPUT), time, l->depth);
        oc_cell_state next = l->kind->step(&cell, l->inputs[time], state);
        sequence[time * l->directions + direction] = pick_rows(l, time, next.hidden, l->zero_state);
        state.hidden = pick_rows(l, time, next.hidden, state.hidden);
        state.memory = pick_rows(l, time, next.memory, state.memory);
    }
    return state;
}

/* Joins the matrices for each direction, and for each step if the output is the sequence. */
static void replace_output(const layer *l, size_t index, oc_value *const *matrices) {
    oc_value *output = oc_node_output(l->node, index);
    if (!output || oc_value_use_count(output) == 0 || oc_rewriter_has_failed(l->rewriter))
        return;
    int64_t dims[4];
    int64_t rank = 0;
    if (l->time_axis == 1)
        dims[rank++] = l->batch;
    if (index == SEQUENCE)
        dims[rank++] = l->steps;
    dims[rank++] = l->directions;
    if (l->time_axis == 0)
        dims[rank++] = l->batch;
    dims[rank++] = l->size;
    size_t count = (size_t)(l->directions * (index == SEQUENCE ? l->steps : 1));
    oc_value *joined = oc_concatenated(l->rewriter, l->time_axis, count, matrices);
    oc_replace(l->rewriter, output, oc_emit_reshape(l->rewriter, joined, rank, dims));
}

bool oc_unroll_node(oc_rewriter *rewriter, oc_node *node, int64_t max_steps) {
    layer l = {rewriter, node, oc_find_cell_kind(oc_node_op_type(node))};
    if (oc_remove_unused_node(rewriter, node))
        return true;
    if (!read_layer(&l, max_steps))
        return false;
    OC_FOR_OUTPUTS(output, node)
        if (!oc_may_round(rewriter, output, OC_LAST_BITS))
            return false;
    /* One row of zeros broadcasts over a batch of any size. */
    oc_dtype dtype = oc_value_dtype(input(&l, INPUT));
    int64_t dims[] = {l.lengths.count ? l.batch : 1, l.size};
    l.zero_state = oc_constant_filled(rewriter, "zeros", dtype, 2, dims, 0);
    l.zero_bias = oc_constant_filled(rewriter, "zeros", dtype, 1, &l.size, 0);
    if (oc_rewriter_has_failed(rewriter))
        return false;
    l.inputs = oc_scratch(rewriter, (size_t)l.steps, sizeof(oc_value *));
    oc_value **sequence =
        oc_scratch(rewriter, (size_t)(l.steps * l.directions), sizeof(oc_value *));
    oc_value *hidden[OC_MOST_DIRECTIONS] = {0};
    oc_value *memory[OC_MOST_DIRECTIONS] = {0};
    for (int64_t direction = 0; direction < l.directions; direction++) {
        oc_cell_state last = unroll_direction(&l, direction, sequence);
        hidden[direction] = last.hidden;
        memory[direction] = last.memory;
    }
    replace_output(&l, SEQUENCE, sequence);
    replace_output(&l, FINAL_HIDDEN, hidden);
    replace_output(&l, FINAL_MEMORY, memory);
    return true;
}

static bool unroll(oc_rewriter *rewriter, oc_node *node) {
    return oc_option_lists(rewriter, "operators", oc_node_op_type(node)) &&
           oc_unroll_node(rewriter, node, oc_option_int(rewriter, "max_steps"));
}

static void check_options(oc_rewriter *rewriter) {
    const char *name = NULL;
    for (size_t i = 0; (name = oc_option_item(rewriter, "operators", i)); i++)
        if (!oc_find_cell_kind(name))
            oc_rewriter_fail(rewriter, OC_ERROR_USAGE, "'%s' is not GRU, LSTM or RNN", name);
}

const oc_pass oc_unroll_recurrent = {
    OC_PASS_ABI,
    "UnrollRecurrent",
    "Write out each step of a GRU, LSTM or RNN whose sequence has a fixed length",
    (const oc_option[]){
        {"operators", OC_OPTION_OPERATORS, "[GRU, LSTM, RNN]", "the operators to unroll"},
        {"max_steps", OC_OPTION_INT, "256", "a layer with more steps is left as it is"},
        {0},
    },
    .rules = (const oc_rule[]){{"GRU", unroll}, {"LSTM", unroll}, {"RNN", unroll}, {0}},
    .check_options = check_options,
};
