/* The activation functions that a recurrent layer names in its attributes. */
#ifndef OC_OPS_NN_GATE_H
#define OC_OPS_NN_GATE_H

#include "ops/call.h"

typedef struct oc_gate {
    double (*function)(double x, const struct oc_gate *gate);
    double alpha, beta;
} oc_gate;

/* Fills in `count` gates for each direction. `defaults` are the names for one direction. */
bool oc_read_gates(oc_call *call, int64_t directions, int64_t count, const char *const *defaults,
                   oc_gate *gates);

#endif
