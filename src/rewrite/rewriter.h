/* The inside of the rewriter, for the files of this folder. */
#ifndef OC_REWRITE_REWRITER_H
#define OC_REWRITE_REWRITER_H

#include "ir/graph.h"
#include "onnxclean/rewrite.h"
#include "rewrite/run.h"
#include "rewrite/sensitivity.h"

typedef OC_VECTOR(oc_node *) oc_nodes;

struct oc_rewriter {
    const oc_pass *pass;
    const oc_setting *settings;
    oc_model *model;
    oc_pass_observer observer;
    oc_arena arena;
    oc_error *error;
    bool has_failed;
    oc_record *record;
    oc_map noted;
    oc_map formulas;             /* bodies that have been read, by their text */
    oc_map annotation_targets;   /* names of the initializers that annotations refer to */
    oc_sensitivity *sensitivity; /* NULL until a rule asks, in each sweep */

    void *state;
    unsigned offer_flags;
    oc_nodes queue;
    OC_VECTOR(bool) is_queued; /* by node id */
    uint64_t op_types_met;     /* the oc_op_type_bit of every node that has been queued */

    /* The rewrite under way. */
    oc_rewrite rewrite;
    const oc_rule *rule;
    oc_node *root, *cursor;
    size_t first_new_node, first_new_value, first_revision;
    bool is_refused; /* so all that it has made is to be taken back */
    oc_nodes touched;
    size_t inferred_count; /* of the touched nodes */
    oc_values dropped;     /* those that lost a use */
    oc_map has_heritage;   /* ids of new values that took over a name */
};

void oc_rewriter_infer_touched(oc_rewriter *rewriter);
/* Removes the values that lost their last use, and what only they were made from. */
void oc_rewriter_remove_orphans(oc_rewriter *rewriter);
/* Whether the rule under way has made new nodes at most, and so can still decline. */
bool oc_rewriter_has_only_built(const oc_rewriter *rewriter);
/* Several operators share each bit. */
uint64_t oc_op_type_bit(const char *op_type);
void oc_rewriter_enqueue(oc_rewriter *rewriter, oc_node *node);

/* `name_holder` is the one that now has the name, and the annotations, that `value` had. */
void oc_inherit_annotations(oc_value *replacement, oc_value *value, const oc_value *name_holder);

bool oc_holds_kept_node(const oc_node *node);

#endif
