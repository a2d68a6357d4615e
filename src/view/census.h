/* Counts what a model holds, at every depth and in its functions, without reading a weight. */
#ifndef OC_VIEW_CENSUS_H
#define OC_VIEW_CENSUS_H

#include "ir/graph.h"

typedef struct {
    const char *name; /* with its domain, unless that is the default */
    size_t counts[2]; /* in the first model and in the second */
    bool is_foreign;  /* neither known nor a local function */
} oc_operator_count;

typedef OC_VECTOR(oc_operator_count *) oc_operator_counts;

/* The most frequent come first. `second` may be NULL. */
oc_operator_counts oc_count_operators(oc_arena *arena, const oc_model *first,
                                      const oc_model *second);
/* The elements of all initializers and tensor attributes. */
int64_t oc_count_parameters(const oc_model *model);
const char *oc_operator_name(oc_arena *arena, const oc_node *node);

#endif
