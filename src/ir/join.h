/* One graph made of two. */
#ifndef OC_IR_JOIN_H
#define OC_IR_JOIN_H

#include "ir/graph.h"

/* An output or an input of the first model, and the input of the second that it feeds. */
typedef struct {
    const char *from, *to;
} oc_link;

typedef OC_VECTOR(oc_link) oc_links;

/* Start with the first four fields. The models are the caller's own copies, and both are edited. */
typedef struct {
    oc_arena *arena;
    oc_model *first, *second;
    oc_links links;
    oc_value **sources;           /* by the second's input: what feeds it, or NULL */
    OC_VECTOR(oc_rename) renames; /* of the second's interface and sizes */
    OC_VECTOR(const char *) notes;
} oc_join;

/* Puts the second model into the first. Its outputs follow those of the first that feed nothing.
 * Fails where the types of a link conflict. The opsets are up to the caller. */
bool oc_join_models(oc_join *join, oc_error *error);

/* Whether no value can suit both declarations, whatever the names of their sizes. */
bool oc_declarations_conflict(const oc_value *a, const oc_value *b);

/* The parts of a join. */

void oc_join_note(oc_join *join, const char *format, ...) OC_PRINTF(2, 3);
/* Has each name of a size mean one thing in both, and fixes in the first what the second fixes. */
void oc_join_sizes(oc_join *join);
/* Leaves the two no name in common, of a value, a node or a function, unless it is one thing. */
void oc_join_names(oc_join *join);
/* Its callers follow. */
void oc_model_rename_function(oc_graph *body, const char *name);
/* Copies the main graph of `other` to the end of the model's, and the functions that the model
 * lacks. An input that has a source reads that. `results` gets what stands for each output. */
void oc_model_append(oc_model *model, const oc_model *other, oc_value *const *sources,
                     oc_value **results);

#endif
