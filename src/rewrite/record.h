/* What one run of a pass did, rewrite by rewrite, for verification to follow and to blame. */
#ifndef OC_REWRITE_RECORD_H
#define OC_REWRITE_RECORD_H

#include "base/text.h"
#include "ir/graph.h"

typedef enum { OC_EXACT, OC_ROUNDS, OC_APPROXIMATES } oc_grade;

typedef OC_VECTOR(const char *) oc_value_names;

typedef struct {
    const char *rule; /* NULL if the pass's name is enough */
    oc_grade grade;
    oc_value_names values;  /* that its root gave or that it replaced, as they were then named */
    oc_value_names rounded; /* those that it asked to round */
} oc_rewrite;

typedef struct oc_replacement {
    const oc_value *replacement;
    const oc_value *behind; /* what it is another form of, or NULL */
    const oc_graph *graph;
    struct oc_replacement *namesake;
} oc_replacement;

/* Start with the first two fields, and clear the arena in the end. */
typedef struct {
    const oc_map *vetoes; /* names of the values that may not be rounded; or NULL */
    size_t allowance;     /* the number of rewrites after which rules are offered nothing; or 0 */

    oc_arena arena;
    OC_VECTOR(oc_rewrite) rewrites;
    oc_grade grade; /* the worst */
    bool is_builtin;
    bool is_graded; /* a user's C or Python may round without having asked, and a text rule not */
    oc_map by_name, by_value;
    /* Inference has shown that the model fails if an If takes the other branch: the name of this
     * one, by the name of the node's first output. */
    oc_map only_branches;
    oc_model *successor; /* that is to take the model's place, and is the caller's; or NULL */
} oc_record;

/* Adds to a list of names those of the rules of the last rewrites, or `pass` where they have none.
 */
void oc_name_last_rules(oc_text *names, const oc_record *record, const char *pass);

/* To be called while `value` still has its name. */
void oc_record_replacement(oc_record *record, const oc_value *value, const oc_value *replacement);
/* NULL if the value has not been replaced. */
const oc_replacement *oc_record_replacement_of(const oc_record *record, const oc_value *value);

#endif
