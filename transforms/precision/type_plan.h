/* Decides which values of one element type get another, and which have to stay as they are. */
#ifndef OC_TRANSFORMS_TYPE_PLAN_H
#define OC_TRANSFORMS_TYPE_PLAN_H

#include "onnxclean/match.h"

typedef struct oc_tie oc_tie;

/* Where a value of the old type is read: by a node, or else as an output of the graph. */
typedef struct oc_read {
    oc_value *value;
    oc_node *node;
    oc_graph *graph;
    size_t index;
    oc_tie *tie;
    struct oc_read *next, *next_of_tie, *next_of_value;
} oc_read;

typedef struct {
    oc_rewriter *rewriter;
    oc_dtype from, to;
    bool spares_nothing;     /* no value stays, not even a constant that overflows */
    bool converts_functions; /* else their calls stay */

    oc_read *first_read, *last_read; /* those of one graph are in its order */
    struct oc_planned_value *values; /* by id */
    size_t value_count;
    oc_tie *first_tie, *last_tie;
    oc_tie ***ports; /* by node id and port */
} oc_type_plan;

/* Start with the fields above the gap. */
void oc_plan_types(oc_type_plan *plan);
/* These are for a value of the old type. One that is newer than the plan stays. */
bool oc_value_stays(const oc_type_plan *plan, const oc_value *value);
bool oc_read_stays(const oc_read *read);
/* Whether what is read there ends up only as a start or an end of a Slice. */
bool oc_reads_a_bound(const oc_type_plan *plan, const oc_read *read);

/* Whether it is a tensor of that element type, or a sequence or an optional of such. */
bool oc_type_holds(const oc_type *type, oc_dtype dtype);
/* The attribute that names the element type of its first result, or NULL. */
const char *oc_type_attribute(const oc_node *node);
/* The operand whose type that result has since the attribute is left out, or NULL. */
const oc_value *oc_type_giver(const oc_node *node);
bool oc_repeats_one_number(const oc_tensor *tensor);
/* Whether `dtype` is a float type that rounds the number to 0, which it is not. */
bool oc_vanishes(double number, oc_dtype dtype);
/* The first element that `dtype` cannot hold, or -1. A float may round, but not overflow. It may
 * vanish among other numbers, as a weight does, but not alone, as an epsilon would. */
int64_t oc_first_misfit(const oc_tensor *tensor, oc_dtype dtype);

#endif
