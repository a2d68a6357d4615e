/* What a model holds, counted and as lines to read, with long lists and large tensors left out.
 * Names are given as they are, to be escaped for where they are shown. */
#ifndef OC_SHOW_LISTING_H
#define OC_SHOW_LISTING_H

#include "ir/graph.h"
#include "show/display.h"

/* "x: float[batch,3]", by what is declared or stored. */
const char *oc_spell_port(oc_arena *arena, const oc_value *value);
const char *oc_spell_attr(oc_arena *arena, const oc_attr *attr);
/* "[name] y = Conv(x, w) <group = 2>" */
const char *oc_spell_node(oc_arena *arena, const oc_node *node);
/* The main graph and then the functions, with subgraphs indented under their nodes. */
oc_lines oc_spell_model(oc_arena *arena, const oc_model *model);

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
