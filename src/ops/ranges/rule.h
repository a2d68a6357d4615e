/* A rule derives the ranges of a node's outputs from those of its inputs. */
#ifndef OC_OPS_RANGES_RULE_H
#define OC_OPS_RANGES_RULE_H

#include "base/integer.h"
#include "base/text.h"
#include "ops/ranges/range.h"
#include "ops/row.h"

typedef struct {
    oc_range range;            /* without cells if it is omitted, or if nothing was derived */
    const oc_tensor *constant; /* or NULL */
    int64_t channel_axis;
} oc_known;

/* One node as its rule sees it. Inference has passed it, and each input has a range. */
struct oc_site {
    const oc_node *node;
    const oc_operator *op;
    oc_arena *arena; /* until the node is done */
    const oc_known *inputs;
    oc_known *outputs;
    oc_dtype dtype; /* of output 0 */
    int64_t rank;
    oc_accumulator accumulator; /* its node is set if this is an integer layer */
};

static inline bool oc_site_has(const oc_site *site, size_t input) {
    return oc_node_input(site->node, input) != NULL;
}

static inline const oc_tensor *oc_site_constant(const oc_site *site, size_t input) {
    return oc_site_has(site, input) ? site->inputs[input].constant : NULL;
}

static inline bool oc_site_is(const oc_site *site, const char *op_type) {
    return oc_same(oc_node_op_type(site->node), op_type);
}

/* Sets the range of output 0, and returns true. */
static inline bool oc_site_yield(oc_site *site, oc_range range) {
    site->outputs[0].range = range;
    return true;
}

/* The size along an axis if it is a number, else 0. */
int64_t oc_fixed_size(const oc_value *value, int64_t axis);
/* Integers from the attribute, else from the input. False if only running would tell them. */
bool oc_site_list(const oc_site *site, const char *name, size_t input, int64_t *count,
                  const int64_t **items);
/* The attribute "axis" of input 0, from the start. */
int64_t oc_site_axis(const oc_site *site, int64_t fallback);
/* Flags for the axes of input 0, set for those listed, or for the first `count` if that is NULL. */
bool *oc_site_mark_axes(const oc_site *site, int64_t count, const int64_t *axes);
/* Where an operator on images expects the channels of input 0. */
int64_t oc_site_channel_axis(const oc_site *site);
/* Runs the node's kernel on other tensors. The caller releases `outputs`. */
bool oc_site_run(const oc_site *site, const oc_tensor *const *inputs, oc_tensor **outputs);

/* How to find the extremes of a kernel that is monotonic in each operand between a few points. */
typedef struct {
    size_t operands;        /* the first inputs, which vary; the others must be constants */
    const oc_range *ranges; /* one for each of those, all in one shape */
    size_t turn_count;
    const double *turns;  /* where it turns, jumps or ends, other than 0 */
    bool is_in_step;      /* its extremes lie where all operands are at the same point */
    bool may_give_nan;    /* and the turns say where; else NaN for a number means no bounds */
    bool widens_integers; /* computes them as doubles, so that wrapping shows */
} oc_sampling;

/* The range of output 0, without units. */
bool oc_site_sample(const oc_site *site, const oc_sampling *probe, oc_range *result);

#endif
