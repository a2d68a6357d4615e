/* The rewriter: what a pass builds and replaces nodes with, on top of graph.h and attribute.h.
 *
 * It hears of every edit. After each rule it infers the new values, removes what the rule left
 * without a use, and offers the changed nodes and their neighbours to the rules again. */
#ifndef ONNXCLEAN_REWRITE_H
#define ONNXCLEAN_REWRITE_H

#include "onnxclean/attribute.h"
#include "onnxclean/graph.h"
#include "onnxclean/model.h"
#include "onnxclean/pass.h"

OC_BEGIN_API

oc_model *oc_rewriter_model(const oc_rewriter *rewriter);
/* The model as the pipeline was given it. */
const oc_model *oc_rewriter_original(const oc_rewriter *rewriter);

typedef enum {
    /* Rules are also offered the nodes that are kept, or whose attributes refer to a function's. */
    OC_OFFER_KEPT = 1 << 0,
    OC_OFFER_REFERENCES = 1 << 1,
    /* The nodes are on their way to another opset, so it is too early to ask what loads. */
    OC_OFFER_BETWEEN_OPSETS = 1 << 2,
} oc_offer_flags;

/* For a pass with a `run` function: applies rules until none matches. They can read `state`. */
void oc_apply_rules(oc_rewriter *rewriter, const oc_rule *rules, unsigned flags, void *state);
bool oc_rule_is_for(const oc_rule *rule, const oc_node *node);
void *oc_rewriter_state(const oc_rewriter *rewriter);
/* For a pass that edits outside a rule: counts one rewrite, and tidies up as after a rule. */
void oc_rewriter_commit(oc_rewriter *rewriter);
/* The nodes made so far stay when it tidies up, even if they have no use. */
void oc_rewriter_spare_new_nodes(oc_rewriter *rewriter);

/* For a rule that picks among others: applies this one, if it is for the node's operator. */
bool oc_apply_rule(oc_rewriter *rewriter, const oc_rule *rule, oc_node *node);
/* The same for all rules of a built-in pass that has rules, which is spelled as for --pass. */
bool oc_apply_pass(oc_rewriter *rewriter, const char *spec, oc_node *node);
/* The text rules of a shipped file, ending in {0}. They last until the pass ends. */
const oc_rule *oc_shipped_rules(oc_rewriter *rewriter, const char *file);

/* A rewrite that is to stand only if each node that it makes is accepted. */
typedef struct {
    /* A rule. It gets a copy of the node, which it may replace or edit, and edits nothing else. */
    bool (*apply)(oc_rewriter *rewriter, oc_node *node, void *context);
    /* It may rewrite the new node by a further trial. */
    bool (*accepts)(oc_rewriter *rewriter, oc_node *built, void *context);
    void *context;
    bool is_dry;    /* it is taken back in any case */
    unsigned keeps; /* the oc_float_detail flags that neither it nor a further trial may change */

    bool is_applied, is_accepted;
    const char *reason; /* with which `apply` declined, or NULL */
} oc_trial;

/* Fills in the last three fields, and returns whether the node, which has no subgraph, has been
 * replaced. If not, no trace is left. */
bool oc_try(oc_rewriter *rewriter, oc_node *node, oc_trial *trial);

/* These two return false, for a rule to return. Declining says why a near match was left alone. */
bool oc_decline(oc_rewriter *rewriter, const char *format, ...) OC_PRINTF(2, 3);
/* Ends the pass and the pipeline. Within a rule, the message gains the node. */
bool oc_rewriter_fail(oc_rewriter *rewriter, oc_status status, const char *format, ...)
    OC_PRINTF(3, 4);
bool oc_rewriter_has_failed(const oc_rewriter *rewriter);
/* oc_model_infer, whose failure ends the pass. */
bool oc_infer_or_fail(oc_rewriter *rewriter);
/* Tells the user something they need to know. The same note is shown once. */
void oc_note(oc_rewriter *rewriter, const char *format, ...) OC_PRINTF(2, 3);

/* What a rewrite may change of a float, and still be equal in real arithmetic. */
typedef enum {
    OC_LAST_BITS = 1 << 0,
    OC_TINY_VALUES = 1 << 1, /* all their digits, as the error does not shrink with the value */
    OC_SIGN_OF_ZERO = 1 << 2,
    OC_NON_FINITE = 1 << 3, /* where there is a NaN or an infinity */
    /* Only the order of the terms of a sum. ONNX fixes none, so no model can rely on it. */
    OC_ORDER_OF_SUM = 1 << 4,
    /* It drops elements by a product with 0, so a NaN or an infinity among them would reach others.
     * That is allowed only for data that is finite unless the model's inputs are not, or overflow.
     */
    OC_SPREADS_NON_FINITE = 1 << 5,
} oc_float_detail;

/* The details of a value that the model could magnify into another result, as a Floor does the last
 * bits and a Log the tiny values. Last bits count only where all runtimes agree on them. */
unsigned oc_details_read(oc_rewriter *rewriter, const oc_value *value);
/* A rule is exact unless it asks this first, with what it changes of the value that it replaces.
 * It declines, and returns false, if the model reads any of that, or if verification has found that
 * the rewrite rounds too much. */
bool oc_may_round(oc_rewriter *rewriter, const oc_value *value, unsigned details);
/* Marks the rewrite under way as one that may move a result by a step, as the user has allowed. */
void oc_approximate(oc_rewriter *rewriter);

/* Zeroed memory, text and hash tables. They are the rewriter's, and last until the pass ends. */
void *oc_scratch(oc_rewriter *rewriter, size_t count, size_t size);
char *oc_scratch_format(oc_rewriter *rewriter, const char *format, ...) OC_PRINTF(2, 3);
typedef struct oc_table oc_table;
oc_table *oc_table_new(oc_rewriter *rewriter);
/* Where the key's value is kept, NULL at first. The place is valid until the next call. */
void **oc_table_slot(oc_table *table, const void *key, size_t size);

/* New nodes go before the rule's root, under its opset, unless this names another node. */
void oc_rewriter_move_to(oc_rewriter *rewriter, oc_node *before);
/* A node of the default domain. Its attributes are to be set before the next call made here. */
oc_node *oc_emit(oc_rewriter *rewriter, const char *op_type, size_t input_count,
                 oc_value *const *inputs, size_t output_count);
/* The same in another domain, which is imported if need be. */
oc_node *oc_emit_in(oc_rewriter *rewriter, const char *domain, const char *op_type,
                    size_t input_count, oc_value *const *inputs, size_t output_count);
/* The first output of a node that is now complete, with its type inferred. */
oc_value *oc_result(oc_rewriter *rewriter, oc_node *node);

#ifndef __cplusplus
/* A node with one output, and the output of one that needs no attributes. */
#define OC_EMIT(rewriter, op_type, ...)                                                            \
    oc_emit(rewriter, op_type, sizeof((oc_value *[]){__VA_ARGS__}) / sizeof(oc_value *),           \
            (oc_value *[]){__VA_ARGS__}, 1)
#define OC_APPLY(rewriter, op_type, ...)                                                           \
    oc_result(rewriter, OC_EMIT(rewriter, op_type, __VA_ARGS__))
#endif

/* New constants, in the graph of the node that new nodes go before. `role` is part of the name. */
oc_value *oc_constant(oc_rewriter *rewriter, const char *role, const oc_tensor *tensor);
/* Takes over a new tensor. If that is NULL, `error` ends the pass, and the rule gets a blank. */
oc_value *oc_adopt_constant(oc_rewriter *rewriter, const char *role, oc_tensor *tensor,
                            const oc_error *error);
/* One whose elements are all `number`. Unless that is 0, `dtype` is numeric. */
oc_value *oc_constant_filled(oc_rewriter *rewriter, const char *role, oc_dtype dtype, int64_t rank,
                             const int64_t *dims, double number);
/* An int64 tensor of rank 1. */
oc_value *oc_constant_ints(oc_rewriter *rewriter, const char *role, size_t count,
                           const int64_t *numbers);
/* Rounded to a numeric `dtype`. It is for small tensors, and ends the pass if there is no memory.
 */
oc_value *oc_constant_reals(oc_rewriter *rewriter, const char *role, oc_dtype dtype, int64_t rank,
                            const int64_t *dims, const double *numbers);

/* Makes every use of `value` a use of `replacement`, which must be in view at each of them.
 * The outputs of graphs keep their names, through an Identity if need be, and a replacement made by
 * this rule takes over the name and the annotations. Nodes made by this rule go on reading `value`.
 * It ends the pass if the two types conflict. Returns true, for a rule to return, unless a built-in
 * pass would trade a node that onnxruntime loads, or that the pipeline's target takes, for one that
 * it does not: then it declines. */
bool oc_replace(oc_rewriter *rewriter, oc_value *value, oc_value *replacement);
/* For a pass that has another tool edit a saved copy: the model in `bytes` takes the place of this
 * one once the pass ends. Verification follows inputs and outputs that have other names, another
 * batch size or other axes of size 1, an input whose channels moved, added outputs and a new TopK.
 */
bool oc_replace_model(oc_rewriter *rewriter, const void *bytes, size_t size);
/* Whether the model is certain to fail whenever this If takes that branch. It infers the rest of
 * the node's graph twice, so ask sparingly. */
bool oc_branch_always_fails(oc_rewriter *rewriter, oc_node *node, bool condition);
/* Replaces a node with a copy of one of its subgraphs that has no inputs, or of the function that
 * it calls, or a Loop with its first trip. Declines if that cannot be done. */
bool oc_inline(oc_rewriter *rewriter, oc_node *node, const oc_graph *body);
/* Whether replacing `value` with the existing `replacement` would need that Identity. */
bool oc_replace_needs_identity(const oc_value *value, const oc_value *replacement);
/* Removes a node, or an initializer, that has no use and is not kept, with all that only it read.
 * Returns whether it did. */
bool oc_remove_unused_node(oc_rewriter *rewriter, oc_node *node);
bool oc_remove_unused_initializer(oc_rewriter *rewriter, oc_value *value);

OC_END_API
#endif
