/* The inside of the rewriter, for the files of this folder. */
#ifndef OC_REWRITE_REWRITER_H
#define OC_REWRITE_REWRITER_H

#include "ir/graph.h"
#include "onnxclean/rewrite.h"
#include "rewrite/run.h"
#include "rewrite/sensitivity.h"

typedef OC_VECTOR(oc_node *) oc_nodes;

/* Where a rewrite or a trial began, and how it stands. */
typedef struct {
    const oc_rule *rule;
    oc_node *root, *cursor;
    size_t first_new_node, first_new_value, first_revision, first_touched, first_dropped;
    bool is_refused; /* so all that it has made is to be taken back */
} oc_edit;

typedef struct oc_open_trial {
    struct oc_open_trial *outer;
    const oc_node *node;
    size_t first_node;  /* the id of the node's copy */
    unsigned keeps;     /* its own and those of the outer ones */
    const char *reason; /* for which its rule first declined */
} oc_open_trial;

struct oc_rewriter {
    const oc_pass *pass;
    const oc_setting *settings;
    const oc_profile *target; /* or NULL */
    oc_model *model;
    oc_pass_observer observer;
    oc_arena arena;
    oc_error *error;
    bool has_failed;
    oc_record *record;
    oc_map noted;
    oc_map formulas; /* bodies, rule files and passes that have been read, by their text */
    oc_map annotation_targets;   /* names of the initializers that annotations refer to */
    oc_sensitivity *sensitivity; /* NULL until a rule asks, in each sweep */

    void *state;
    unsigned offer_flags;
    oc_nodes queue;
    OC_VECTOR(bool) is_queued; /* by node id */
    uint64_t op_types_met;     /* the oc_op_type_bit of every node that has been queued */

    /* The rewrite under way. */
    oc_rewrite rewrite;
    oc_edit edit;
    oc_open_trial *trial; /* the innermost, or NULL */
    oc_nodes touched;
    size_t inferred_count; /* of the touched nodes */
    oc_values dropped;     /* those that lost a use */
    oc_map has_heritage;   /* ids of new values that took over a name */
};

oc_edit oc_rewriter_new_edit(const oc_rewriter *rewriter, oc_node *root);
/* Removes all that has been built since the edit began. */
void oc_rewriter_take_back(oc_rewriter *rewriter, const oc_edit *edit);
oc_sensitivity *oc_rewriter_sensitivity(oc_rewriter *rewriter);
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

/* The first output of the node that the outermost trial is about. */
const oc_value *oc_value_on_trial(const oc_rewriter *rewriter);
/* Moves the uses of `value`, but for those by the nodes from this id on. */
void oc_replace_on_trial(oc_rewriter *rewriter, oc_value *value, oc_value *replacement,
                         size_t first_spared);

bool oc_may_read_non_finite(const oc_node *reader);

bool oc_holds_kept_node(const oc_node *node);

#endif
