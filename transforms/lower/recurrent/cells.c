/* One step of each kind of recurrent cell. */
#include "recurrent.h"

#include <math.h>
#include <string.h>

static oc_value *add(const oc_recurrent_cell *cell, oc_value *a, oc_value *b) {
    return OC_APPLY(cell->rewriter, "Add", a, b);
}

static oc_value *mul(const oc_recurrent_cell *cell, oc_value *a, oc_value *b) {
    return OC_APPLY(cell->rewriter, "Mul", a, b);
}

static oc_value *dense(const oc_recurrent_cell *cell, oc_value *x, oc_value *weight,
                       oc_value *bias) {
    oc_node *gemm = OC_EMIT(cell->rewriter, "Gemm", x, weight, bias);
    oc_node_set_int(gemm, "transB", 1);
    return oc_result(cell->rewriter, gemm);
}

static oc_value *from_input(const oc_recurrent_cell *cell, size_t gate, oc_value *x) {
    return dense(cell, x, cell->gates[gate].weight, cell->gates[gate].bias);
}

static oc_value *from_hidden(const oc_recurrent_cell *cell, size_t gate, oc_value *hidden) {
    return dense(cell, hidden, cell->gates[gate].recurrence, cell->gates[gate].recurrence_bias);
}

static oc_value *gate_sum(const oc_recurrent_cell *cell, size_t gate, oc_value *x,
                          oc_value *hidden) {
    oc_value *projected = from_input(cell, gate, x);
    return add(cell, projected, from_hidden(cell, gate, hidden));
}

static oc_value *activate(const oc_recurrent_cell *cell, size_t index, oc_value *sum) {
    double clip = oc_node_float(cell->node, "clip", INFINITY);
    if (clip != INFINITY)
        sum = oc_clipped(cell->rewriter, sum, -clip, clip);
    return oc_emit_activation(cell, index, sum);
}

static oc_value *weighted_sum(const oc_recurrent_cell *cell, oc_value *a, oc_value *share_of_a,
                              oc_value *b, oc_value *share_of_b) {
    oc_value *first = mul(cell, share_of_a, a);
    return add(cell, first, mul(cell, share_of_b, b));
}

static oc_cell_state step_rnn(const oc_recurrent_cell *cell, oc_value *x, oc_cell_state state) {
    return (oc_cell_state){activate(cell, 0, gate_sum(cell, 0, x, state.hidden))};
}

static oc_cell_state step_gru(const oc_recurrent_cell *cell, oc_value *x, oc_cell_state state) {
    enum { UPDATE, RESET, CANDIDATE };
    oc_value *update = activate(cell, 0, gate_sum(cell, UPDATE, x, state.hidden));
    oc_value *reset = activate(cell, 0, gate_sum(cell, RESET, x, state.hidden));
    oc_value *recalled = oc_node_int(cell->node, "linear_before_reset", 0)
                             ? mul(cell, reset, from_hidden(cell, CANDIDATE, state.hidden))
                             : from_hidden(cell, CANDIDATE, mul(cell, reset, state.hidden));
    oc_value *candidate = activate(cell, 1, add(cell, from_input(cell, CANDIDATE, x), recalled));
    oc_value *admitted = oc_subtracted_from(cell->rewriter, 1, update);
    return (oc_cell_state){weighted_sum(cell, candidate, admitted, state.hidden, update)};
}

static oc_value *lstm_gate(const oc_recurrent_cell *cell, size_t gate, oc_value *x,
                           oc_cell_state state) {
    oc_value *sum = gate_sum(cell, gate, x, state.hidden);
    oc_value *peephole = cell->gates[gate].peephole;
    return activate(cell, 0, peephole ? add(cell, sum, mul(cell, state.memory, peephole)) : sum);
}

static oc_cell_state step_lstm(const oc_recurrent_cell *cell, oc_value *x, oc_cell_state state) {
    enum { INPUT, OUTPUT, FORGET, CANDIDATE };
    oc_value *admitted = lstm_gate(cell, INPUT, x, state);
    oc_value *retained = oc_node_int(cell->node, "input_forget", 0)
                             ? oc_subtracted_from(cell->rewriter, 1, admitted)
                             : lstm_gate(cell, FORGET, x, state);
    oc_value *candidate = activate(cell, 1, gate_sum(cell, CANDIDATE, x, state.hidden));
    /* The output gate sees the new memory, which is not clipped. */
    state.memory = weighted_sum(cell, state.memory, retained, candidate, admitted);
    oc_value *shown = lstm_gate(cell, OUTPUT, x, state);
    state.hidden = mul(cell, shown, oc_emit_activation(cell, 2, state.memory));
    return state;
}

const oc_cell_kind *oc_find_cell_kind(const char *op_type) {
    static const oc_cell_kind kinds[] = {
        {"GRU", 3, 2, {"Sigmoid", "Tanh"}, step_gru},
        {"LSTM", 4, 3, {"Sigmoid", "Tanh", "Tanh"}, step_lstm},
        {"RNN", 1, 1, {"Tanh"}, step_rnn},
    };
    for (size_t i = 0; i < OC_COUNT(kinds); i++)
        if (strcmp(kinds[i].op_type, op_type) == 0)
            return &kinds[i];
    return NULL;
}
