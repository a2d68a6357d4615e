/* The lowerings that a body cannot say: a table for each family, and the tools they share. */
#ifndef OC_TRANSFORMS_DECOMPOSE_H
#define OC_TRANSFORMS_DECOMPOSE_H

#include "onnxclean/emit.h"

/* What must be known of a node's first input. */
typedef enum {
    OC_NEEDS_FLOATS = 1 << 0,
    OC_NEEDS_SHAPE = 1 << 1, /* its rank, and that no size is fixed at 0 */
} oc_needs;

/* One way to write a node in terms of others. Those of an operator are tried in their order. */
typedef struct {
    const char *op_type; /* "*" for any */
    /* Checks, then builds what replaces the first output. It returns NULL to leave the node. */
    oc_value *(*lower)(oc_rewriter *rewriter, oc_node *node);
    int64_t since; /* the first opset that has what it builds */
    unsigned needs;
    /* For an operator of which only some forms are lowered: whether this is one. */
    bool (*applies)(const oc_node *node);
    const char *domain; /* NULL for the default one */
    /* The oc_float_detail flags that it always changes. Others it asks for itself. */
    unsigned changes;
    const char *formula; /* of its inputs, in place of `lower` */
    /* Or a rule, which replaces or edits the node itself; or a pass with rules, as for --pass. */
    bool (*rule)(oc_rewriter *rewriter, oc_node *node);
    const char *pass;
    /* A node with subgraphs is not tried out, so this says beforehand why it is left, or NULL. */
    const char *(*obstacle)(oc_rewriter *rewriter, const oc_node *node);
} oc_decomposition;

/* Each table ends in {0}. */
#define FAMILY(name) extern const oc_decomposition oc_##name##_lowerings[];
#define FORMS(name) extern const oc_decomposition oc_##name##_forms[];
#define RULE_FILE(name)
#include "families.def"

/* Checks what the row needs, and applies it. */
bool oc_apply_decomposition(oc_rewriter *rewriter, oc_node *node, const oc_decomposition *row);
bool oc_is_row_for(const oc_decomposition *row, const oc_node *node);
/* The first row of the families for this operator, or NULL. */
const oc_decomposition *oc_first_lowering(const char *op_type);
oc_lowering_goal oc_goal_of_target(const oc_profile *target);
/* Whether the node fits, or could be lowered so that it does. */
bool oc_can_lower(oc_rewriter *rewriter, oc_node *node, const oc_lowering_goal *goal);
bool oc_is_to_be_lowered(const oc_node *node);
bool oc_operator_has_lowering(oc_rewriter *rewriter, const char *op_type);
/* Two rules. The first lowers a node that has a body. The second computes one whose inputs are
 * constant, if that adds at most so many bytes. */
bool oc_lower_by_body(oc_rewriter *rewriter, oc_node *node);
bool oc_fold_node(oc_rewriter *rewriter, oc_node *node, size_t most_growth);
/* The constant that new nodes compute from constants alone. NULL after declining. */
oc_value *oc_folded(oc_rewriter *rewriter, oc_value *value);

/* Declines, and returns NULL for a lowering to return. */
oc_value *oc_cannot_lower(oc_rewriter *rewriter, const char *reason);
/* Replaces each output that has a use. */
bool oc_replace_all(oc_rewriter *rewriter, const oc_node *node, oc_value *const *results);
/* Casts floats narrower than float up to it, for a formula whose steps would overflow them. */
oc_value *oc_widened(oc_rewriter *rewriter, oc_value *value);

/* Of a Conv or a ConvTranspose: whether it has groups, and a node for each with their Concat. */
bool oc_is_grouped(const oc_node *node);
oc_value *oc_each_group(oc_rewriter *rewriter, oc_node *node);

/* Of a Resize: an input that is a constant with an element for each axis, else NULL; whether each
 * axis is resized by itself, and stays unless it is scaled; and whether this one is. */
const oc_tensor *oc_resize_list(const oc_node *node, size_t input);
bool oc_resizes_axes_apart(const oc_node *node);
bool oc_resize_scales(const oc_node *node, int64_t axis);

/* The size of some value's axis, times one number and over another. */
typedef struct {
    int64_t axis, times, over;
} oc_size;

static inline oc_size oc_size_from_axis(int64_t axis) {
    return (oc_size){axis, 1, 1};
}

static inline oc_size oc_size_from_number(int64_t number) {
    return (oc_size){-1, number, 1};
}

/* Reshapes `value` to sizes taken from `source`, at run time if no constant can say them.
 * NULL after declining, or if `value` is. */
oc_value *oc_reshaped_by(oc_rewriter *rewriter, oc_value *value, oc_value *source, size_t rank,
                         const oc_size *sizes);

#endif
