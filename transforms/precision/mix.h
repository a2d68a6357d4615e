/* Which nodes of a model go to a 16-bit float type, and why the others do not. */
#ifndef OC_PRECISION_MIX_H
#define OC_PRECISION_MIX_H

#include "onnxclean/match.h"

typedef enum {
    OC_NO_HINDRANCE,
    OC_HINDERED_BY_USER,
    OC_HINDERED_BY_OPERATOR,
    OC_HINDERED_BY_POSITIONS,
    OC_HINDERED_BY_RANGE,
    OC_HINDERED_BY_ERROR,
    OC_HINDERED_UNMEASURED,
    OC_HINDRANCES,
} oc_hindrance;

typedef enum { OC_STAYS_WIDE, OC_STORES_NARROW, OC_COMPUTES_NARROW } oc_narrowing;

typedef struct {
    oc_narrowing narrowing;
    bool is_wanted; /* it has weights or reads a narrow value, so staying wide needs a reason */
    bool has_run;
    bool stores_instead; /* it is hindered, but its weights are not */
    oc_hindrance hindrance;
    const char *detail;
} oc_mix_node;

/* What a float is made of, besides constants. */
enum {
    OC_OF_DATA = 1 << 0,
    OC_OF_POSITIONS = 1 << 1,
    OC_OF_HUGE_CONSTANT = 1 << 2,
    OC_OF_EPSILON = 1 << 3, /* it may be a tiny constant, or a power of one */
    OC_OF_BIAS = 1 << 4,    /* an input or a large constant, on its way into scores */
};

/* What a float is read as, further on. Scores are what a Softmax reads. */
enum { OC_AS_ANGLE = 1 << 0, OC_AS_SCORE = 1 << 1, OC_AS_INTEGER = 1 << 2 };

typedef struct {
    unsigned origins, needs;
    double largest; /* finite magnitude, on the samples */
} oc_mix_value;

typedef struct {
    oc_rewriter *rewriter;
    oc_dtype dtype;
    double rtol, atol;
    bool stores_only;
    size_t node_ids;
    oc_mix_node *nodes;   /* by id */
    oc_mix_value *values; /* by id, of those that the pass began with */
    size_t samples;
    bool has_own_data;
} oc_mix;

#define OC_SMALLEST_NORMAL_HALF 0x1p-14

/* A smaller constant is not worth a Cast, and a smaller table holds no learned vectors. */
enum { OC_SMALLEST_STORED = 64, OC_SMALLEST_TABLE = 1024 };

static inline bool oc_is_float32(const oc_value *value) {
    return value && oc_value_dtype(value) == OC_FLOAT;
}

static inline bool oc_may_be_float(const oc_value *value) {
    return !oc_value_dtype(value) || oc_dtype_is_float(oc_value_dtype(value));
}

static inline int64_t oc_constant_count(const oc_value *value) {
    return value && oc_value_constant(value) ? oc_tensor_count(oc_value_constant(value)) : 0;
}

/* The narrow value that `value` is a Cast of, or NULL. */
oc_value *oc_narrow_source(const oc_mix *mix, const oc_value *value);
/* Whether it is a weight that a node which computes in float can read through a Cast. */
bool oc_is_storable(const oc_mix *mix, const oc_value *value);
/* Why the value has to stay in float, with the details if there is a reason. */
oc_hindrance oc_value_hindrance(const oc_mix *mix, const oc_value *value, const char **detail);

/* A body's input i is the node's operand `first` + i. Its output i is the node's result
 * i - `skipped`, and if i is below `carried_end` also its own next input i + `skipped`. */
typedef struct {
    size_t first, skipped, carried_end;
} oc_body_ports;

oc_body_ports oc_ports_of(const oc_node *node, const oc_graph *body);
/* Whether its result is of ordinary size, whatever it reads. */
bool oc_is_bounded(const oc_node *node);
/* Those needs of the node's results that hold for this operand too. */
unsigned oc_inherited_needs(const oc_mix *mix, const oc_node *node, size_t operand);
/* It has to be known by then which values come from data. */
void oc_trace_needs(oc_mix *mix);
/* Finds the needs too. */
void oc_trace_origins(oc_mix *mix);
/* Fills in the nodes, once the origins are known. Only if it `measures` does it run the model. */
void oc_choose_mix(oc_mix *mix, bool measures);
/* Converts the inputs and outputs, after the nodes. Returns how many. */
size_t oc_narrow_interface(oc_mix *mix, oc_value *const *former_outputs);

#endif
