/* What the parts of UnrollRecurrent share. Matrices have a row for each sequence of the batch. */
#ifndef OC_TRANSFORMS_RECURRENT_H
#define OC_TRANSFORMS_RECURRENT_H

#include "onnxclean/emit.h"

enum { OC_MOST_GATES = 4, OC_MOST_ACTIVATIONS = 3, OC_MOST_DIRECTIONS = 2 };

typedef struct {
    const char *name;
    int parameters; /* none, alpha, or alpha and beta */
    float alpha, beta;
    const char *formula; /* NULL where the operator of that name does it */
} oc_activation;

typedef struct {
    oc_value *weight, *bias, *recurrence, *recurrence_bias;
    oc_value *peephole; /* or NULL */
} oc_gate_weights;

/* One direction of a layer. */
typedef struct {
    oc_rewriter *rewriter;
    const oc_node *node;
    oc_gate_weights gates[OC_MOST_GATES];
    const oc_activation *activations;
} oc_recurrent_cell;

typedef struct {
    oc_value *hidden, *memory; /* only an LSTM has the second */
} oc_cell_state;

typedef struct {
    const char *op_type;
    int64_t gates;
    size_t activations;
    const char *default_activations[OC_MOST_ACTIVATIONS];
    oc_cell_state (*step)(const oc_recurrent_cell *cell, oc_value *x, oc_cell_state state);
} oc_cell_kind;

/* NULL unless it is GRU, LSTM or RNN. */
const oc_cell_kind *oc_find_cell_kind(const char *op_type);

/* Fills in those of all directions, or declines. */
bool oc_read_activations(oc_rewriter *rewriter, const oc_node *node, const oc_cell_kind *kind,
                         size_t directions, oc_activation *activations);
oc_value *oc_emit_activation(const oc_recurrent_cell *cell, size_t index, oc_value *x);

/* A rule for any pass: writes out the steps of a GRU, LSTM or RNN, or declines. */
bool oc_unroll_node(oc_rewriter *rewriter, oc_node *node, int64_t max_steps);

#endif
