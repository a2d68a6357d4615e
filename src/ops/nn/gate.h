/* The activation functions that a recurrent layer names in its attributes. */
#ifndef OC_OPS_NN_GATE_H
#define OC_OPS_NN_GATE_H

#include "ops/family.h"

typedef struct {
    int function;
    double alpha, beta;
} oc_gate;

/* Fills in `count` gates for each direction. `defaults` are the names for one direction. */
bool oc_read_gates(oc_call *call, int64_t directions, int64_t count, const char *const *defaults,
                   oc_gate *gates);
double oc_apply_gate(const oc_gate *gate, double x);

#endif
