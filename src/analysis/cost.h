/* What one inference costs, counted as qonnx does, of the operators that have multiply-adds. */
#ifndef OC_ANALYSIS_COST_H
#define OC_ANALYSIS_COST_H

#include "base/arena.h"
#include "base/json.h"
#include "onnxclean/annotation.h"

typedef struct {
    const char *op_type, *name;
    const char *key;                         /* the name that GiveUniqueNodeNames would give it */
    oc_datatype left, right, weight, result; /* `weight` is none where there can be no weights */
    double macs, weights, results;
} oc_node_cost;

typedef struct {
    double macs, bit_operations, weights, weight_bits, results, result_bits;
} oc_cost_sums;

/* It does not refer to the model. Start with the option set and all else zeroed. */
typedef struct {
    bool counts_zeros;
    oc_arena arena;
    OC_VECTOR(oc_node_cost) nodes;
    OC_VECTOR(const char *) uncounted; /* operators that are not known to be free */
    bool assumes_batch;                /* an open batch size was taken to be 1 */
} oc_cost;

bool oc_cost_measure(oc_cost *cost, const oc_model *model, oc_error *error);
oc_cost_sums oc_cost_sum(const oc_node_cost *nodes, size_t count);
json_t *oc_cost_json(oc_cost *cost);

#endif
