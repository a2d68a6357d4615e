/* RNN, GRU and LSTM: one loop over directions and time, and a step for each kind of cell. */
#include "ops/nn/gate.h"
#include "ops/nn/linear.h"

enum { INPUT, WEIGHTS, RECURRENCE, BIAS, LENGTHS, INITIAL_HIDDEN, INITIAL_CELL, PEEPHOLES };
enum { SEQUENCE, FINAL_HIDDEN, FINAL_CELL };
enum { FORWARD, REVERSE, BIDIRECTIONAL };
enum { MOST_GATES = 3 };

/* One direction of a layer. Its matrices have a row for each sequence of the batch. */
typedef struct {
    int64_t steps, batch, size, width; /* the last is that of all blocks side by side */
    int64_t direction, directions;
    bool is_reversed, is_batch_first, couples_gates, resets_late;
    double clip;
    const oc_gate *gates;
    const int64_t *lengths; /* or NULL */
    const double *recurrence, *recurrence_bias, *peepholes;
    double *projected; /* every step's input times the weights, with their bias */
    double *sums;      /* those of the current step */
    double *hidden, *cell, *spare;
} layer;

typedef struct {
    int64_t blocks, gate_count;
    const char *default_gates[MOST_GATES];
    void (*step)(const layer *l);
} cell_kind;

static double activate(const layer *l, int index, double x) {
    double clipped = fabs(x) > l->clip ? copysign(l->clip, x) : x;
    return oc_apply_gate(&l->gates[index], clipped);
}

/* Adds the state times some blocks of the recurrence weights, and their bias. */
static void add_recurrence(const layer *l, const double *state, int64_t first_block, int64_t blocks,
                           double *sums, int64_t pitch) {
    int64_t first = first_block * l->size;
    int64_t count = blocks * l->size;
    oc_add_product(OC_DOUBLE, l->batch, count, l->size, (oc_matrix){state, l->size},
                   (oc_matrix){l->recurrence + first * l->size, l->size, true}, sums, pitch);
    for (int64_t n = 0; n < l->batch; n++)
        oc_add_vector(OC_DOUBLE, count, sums + n * pitch, 1, l->recurrence_bias + first, 1);
}

static void step_rnn(const layer *l) {
    add_recurrence(l, l->hidden, 0, 1, l->sums, l->width);
    for (int64_t i = 0; i < l->batch * l->size; i++)
        l->hidden[i] = activate(l, 0, l->sums[i]);
}

/* The blocks are update, reset and candidate. */
static void step_gru(const layer *l) {
    int64_t size = l->size;
    add_recurrence(l, l->hidden, 0, 2, l->sums, l->width);
    if (l->resets_late) {
        memset(l->spare, 0, (size_t)(l->batch * size) * sizeof *l->spare);
        add_recurrence(l, l->hidden, 2, 1, l->spare, size);
    } else {
        memcpy(l->spare, l->hidden, (size_t)(l->batch * size) * sizeof *l->spare);
    }
    for (int64_t n = 0; n < l->batch; n++)
        for (int64_t i = 0; i < size; i++)
            l->spare[n * size + i] *= activate(l, 0, l->sums[n * l->width + size + i]);
    if (!l->resets_late)
        add_recurrence(l, l->spare, 2, 1, l->sums + 2 * size, l->width);
    for (int64_t n = 0; n < l->batch; n++) {
        const double *sums = l->sums + n * l->width;
        for (int64_t i = 0; i < size; i++) {
            double late = l->resets_late ? l->spare[n * size + i] : 0;
            double candidate = activate(l, 1, sums[2 * size + i] + late);
            double update = activate(l, 0, sums[i]);
            l->hidden[n * size + i] = (1 - update) * candidate + update * l->hidden[n * size + i];
        }
    }
}

static double lstm_gate(const layer *l, const double *sums, int64_t at, double cell) {
    return activate(l, 0, l->peepholes ? sums[at] + l->peepholes[at] * cell : sums[at]);
}

/* The blocks are input, output, forget and candidate. The cell itself is never clipped. */
static void step_lstm(const layer *l) {
    int64_t size = l->size;
    add_recurrence(l, l->hidden, 0, 4, l->sums, l->width);
    for (int64_t n = 0; n < l->batch; n++) {
        const double *sums = l->sums + n * l->width;
        for (int64_t i = 0; i < size; i++) {
            double cell = l->cell[n * size + i];
            double input = lstm_gate(l, sums, i, cell);
            double forget = l->couples_gates ? 1 - input : lstm_gate(l, sums, 2 * size + i, cell);
            cell = forget * cell + input * activate(l, 1, sums[3 * size + i]);
            l->cell[n * size + i] = cell;
            l->hidden[n * size + i] =
                lstm_gate(l, sums, size + i, cell) * oc_apply_gate(&l->gates[2], cell);
        }
    }
}

static bool read_attributes(oc_call *call, layer *l) {
    static const char *const names[] = {"forward", "reverse", "bidirectional", NULL};
    const cell_kind *kind = call->op->data;
    int direction = FORWARD;
    /* The schema of GRU at opset 1 misspells its default. */
    if (strcmp(oc_call_string(call, "direction", ""), "foward") != 0 &&
        !oc_call_choice(call, "direction", names, &direction))
        return false;
    oc_gate *gates = OC_NEW_ARRAY(call->arena, oc_gate, 2 * MOST_GATES);
    *l = (layer){.directions = direction == BIDIRECTIONAL ? 2 : 1,
                 .is_reversed = direction == REVERSE,
                 .is_batch_first = oc_call_int(call, "layout", 0) != 0,
                 .couples_gates = oc_call_int(call, "input_forget", 0) != 0,
                 .resets_late = oc_call_int(call, "linear_before_reset", 0) != 0,
                 .clip = oc_call_float(call, "clip", INFINITY),
                 .gates = gates};
    if (!(l->clip > 0))
        return oc_call_fail(call, "clip must be positive");
    return oc_read_gates(call, l->directions, kind->gate_count, kind->default_gates, gates);
}

static oc_dim times(int64_t factor, oc_dim dim) {
    return oc_dim_mul(oc_dim_of(factor), dim);
}

static bool infer_recurrent(oc_call *call) {
    const cell_kind *kind = call->op->data;
    layer l;
    if (!oc_expect_rank(call, INPUT, 3, 3) || !oc_expect_rank(call, RECURRENCE, 3, 3) ||
        !read_attributes(call, &l))
        return false;
    const oc_dim *x = oc_input_dims(call, INPUT);
    oc_dim steps = x[l.is_batch_first];
    oc_dim batch = x[!l.is_batch_first];
    oc_dim directions = oc_dim_of(l.directions);
    oc_dim size = oc_input_dims(call, RECURRENCE)[2];
    if (oc_call_attr(call, "hidden_size") &&
        !oc_unify(call, "hidden_size and the recurrence weights' last size",
                  oc_dim_of(oc_call_int(call, "hidden_size", 0)), size, &size))
        return false;
    oc_dim width = times(kind->blocks, size);
    oc_dim state[] = {directions, directions, size};
    state[!l.is_batch_first] = batch;
    if (l.is_batch_first)
        oc_set_output_shape(call, SEQUENCE, OC_DIMS(batch, steps, directions, size));
    else
        oc_set_output_shape(call, SEQUENCE, OC_DIMS(steps, directions, batch, size));
    oc_set_output_shape(call, FINAL_HIDDEN, 3, state);
    oc_set_output_shape(call, FINAL_CELL, 3, state);
    return oc_expect_shape(call, WEIGHTS, OC_DIMS(directions, width, x[2])) &&
           oc_expect_shape(call, RECURRENCE, OC_DIMS(directions, width, size)) &&
           oc_expect_shape(call, BIAS, OC_DIMS(directions, times(2, width))) &&
           oc_expect_shape(call, LENGTHS, 1, &batch) &&
           oc_expect_shape(call, INITIAL_HIDDEN, 3, state) &&
           oc_expect_shape(call, INITIAL_CELL, 3, state) &&
           oc_expect_shape(call, PEEPHOLES, OC_DIMS(directions, times(3, size)));
}

static int64_t length_of(const layer *l, int64_t n) {
    return l->lengths ? l->lengths[n] : l->steps;
}

/* A reversed sequence starts from its own end. */
static int64_t time_of(const layer *l, int64_t n, int64_t step) {
    return l->is_reversed ? length_of(l, n) - 1 - step : step;
}

/* Where a sequence's row starts in the initial and final states. */
static int64_t state_offset(const layer *l, int64_t n) {
    return (l->is_batch_first ? n * l->directions + l->direction : l->direction * l->batch + n) *
           l->size;
}

static bool read_lengths(oc_call *call, layer *l) {
    if (!oc_has_input(call, LENGTHS))
        return true;
    l->lengths = oc_input_as(call, LENGTHS, OC_INT64);
    for (int64_t n = 0; l->lengths && n < l->batch; n++)
        if (l->lengths[n] < 0 || l->lengths[n] > l->steps)
            return oc_call_fail(call, "the sequence length %" PRId64 " is not from 0 to %" PRId64,
                                l->lengths[n], l->steps);
    return l->lengths != NULL;
}

static bool allocate(oc_call *call, layer *l) {
    return oc_new_doubles(call, l->steps * l->batch, l->width, &l->projected) &&
           oc_new_doubles(call, l->batch, l->width, &l->sums) &&
           oc_new_doubles(call, l->batch, l->size, &l->hidden) &&
           oc_new_doubles(call, l->batch, l->size, &l->cell) &&
           oc_new_doubles(call, l->batch, l->size, &l->spare);
}

/* This direction's `count` elements of an input, which are zeros if it is omitted. */
static bool read_share(oc_call *call, const layer *l, size_t index, int64_t count,
                       const double **share) {
    double *elements = oc_call_scratch(call, count, sizeof *elements);
    if (elements && oc_has_input(call, index))
        oc_tensor_read(oc_input(call, index), l->direction * count, count, OC_DOUBLE, elements);
    *share = elements;
    return elements != NULL;
}

static void read_state(const layer *l, const oc_tensor *initial, double *state) {
    memset(state, 0, (size_t)(l->batch * l->size) * sizeof *state);
    for (int64_t n = 0; initial && n < l->batch; n++)
        oc_tensor_read(initial, state_offset(l, n), l->size, OC_DOUBLE, state + n * l->size);
}

static bool begin_direction(oc_call *call, layer *l, const double *x) {
    int64_t depth = oc_input(call, INPUT)->dims[2];
    const double *weights = NULL;
    const double *bias = NULL;
    if (!read_share(call, l, WEIGHTS, l->width * depth, &weights) ||
        !read_share(call, l, RECURRENCE, l->width * l->size, &l->recurrence) ||
        !read_share(call, l, BIAS, 2 * l->width, &bias) ||
        (oc_has_input(call, PEEPHOLES) &&
         !read_share(call, l, PEEPHOLES, 3 * l->size, &l->peepholes)))
        return false;
    l->recurrence_bias = bias + l->width;
    for (int64_t row = 0; row < l->steps * l->batch; row++)
        memcpy(l->projected + row * l->width, bias, (size_t)l->width * sizeof *bias);
    oc_add_product(OC_DOUBLE, l->steps * l->batch, l->width, depth, (oc_matrix){x, depth},
                   (oc_matrix){weights, depth, true}, l->projected, l->width);
    read_state(l, oc_input(call, INITIAL_HIDDEN), l->hidden);
    read_state(l, oc_input(call, INITIAL_CELL), l->cell);
    return true;
}

static void load_step(const layer *l, int64_t n, int64_t step) {
    int64_t time = time_of(l, n, step);
    int64_t row = l->is_batch_first ? n * l->steps + time : time * l->batch + n;
    memcpy(l->sums + n * l->width, l->projected + row * l->width,
           (size_t)l->width * sizeof *l->sums);
}

static void store_step(const layer *l, oc_tensor *const *outputs, int64_t n, int64_t step) {
    int64_t time = time_of(l, n, step);
    int64_t row = l->is_batch_first ? (n * l->steps + time) * l->directions + l->direction
                                    : (time * l->directions + l->direction) * l->batch + n;
    oc_write_doubles(outputs[SEQUENCE], row * l->size, l->size, l->hidden + n * l->size);
    if (step == length_of(l, n) - 1) {
        oc_write_doubles(outputs[FINAL_HIDDEN], state_offset(l, n), l->size,
                         l->hidden + n * l->size);
        oc_write_doubles(outputs[FINAL_CELL], state_offset(l, n), l->size, l->cell + n * l->size);
    }
}

/* A sequence that has ended is stepped along with the others, but nothing more of it is stored. */
static void run_direction(const cell_kind *kind, const layer *l, oc_tensor *const *outputs) {
    for (int64_t step = 0; step < l->steps; step++) {
        for (int64_t n = 0; n < l->batch; n++)
            if (step < length_of(l, n))
                load_step(l, n, step);
        kind->step(l);
        for (int64_t n = 0; n < l->batch; n++)
            if (step < length_of(l, n))
                store_step(l, outputs, n, step);
    }
}

static bool run_recurrent(oc_call *call) {
    const cell_kind *kind = call->op->data;
    oc_tensor *outputs[FINAL_CELL + 1];
    layer l;
    if (!oc_make_outputs(call, OC_COUNT(outputs), outputs) || !read_attributes(call, &l))
        return false;
    l.steps = oc_input(call, INPUT)->dims[l.is_batch_first];
    l.batch = oc_input(call, INPUT)->dims[!l.is_batch_first];
    l.size = oc_input(call, RECURRENCE)->dims[2];
    l.width = kind->blocks * l.size;
    if (l.batch == 0 || l.size == 0)
        return true;
    const double *x = oc_input_as(call, INPUT, OC_DOUBLE);
    if (!x || !read_lengths(call, &l) || !allocate(call, &l))
        return false;
    for (; l.direction < l.directions; l.direction++) {
        if (!begin_direction(call, &l, x))
            return false;
        run_direction(kind, &l, outputs);
        l.gates += kind->gate_count;
        l.is_reversed = true;
    }
    return true;
}

static const cell_kind rnn = {1, 1, {"Tanh"}, step_rnn};
static const cell_kind gru = {3, 2, {"Sigmoid", "Tanh"}, step_gru};
static const cell_kind lstm = {4, 3, {"Sigmoid", "Tanh", "Tanh"}, step_lstm};

/* Every element of every sequence meets both matrices. */
static double work_of_recurrent(const oc_call *call) {
    enum { WORK_PER_TURN = 512 };
    double weights = oc_count_of(call, 1) + oc_count_of(call, 2);
    return oc_size_of(call, 0, 0) * oc_size_of(call, 0, 1) * (weights / 8 + WORK_PER_TURN);
}

#define RECURRENT(name, cell)                                                                      \
    OC_OP(name, OC_LAYER, infer_recurrent, run_recurrent, OC_BLURS, .data = &(cell), .weights = 1, \
          .work = work_of_recurrent, OC_FORGETS(OC_NEAR_ZERO))

const oc_operator oc_recurrent_ops[] = {
    RECURRENT("GRU", gru),
    RECURRENT("LSTM", lstm),
    RECURRENT("RNN", rnn),
    {0},
};
