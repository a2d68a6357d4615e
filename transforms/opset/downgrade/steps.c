/* Takes one node back through the versions of its operator, one at a time. */
#include "downgrade.h"

#include <inttypes.h>

static oc_downgrade *state_of(const oc_rewriter *rewriter) {
    return oc_rewriter_state(rewriter);
}

int64_t oc_downgrade_goal(const oc_rewriter *rewriter) {
    return state_of(rewriter)->goal;
}

bool oc_downgrade_refuse(oc_rewriter *rewriter, const char *reason) {
    if (!state_of(rewriter)->refusal)
        state_of(rewriter)->refusal = oc_scratch_format(rewriter, "%s", reason);
    return false;
}

/* A node that has been replaced only waits to be removed. */
static bool is_over(const oc_rewriter *rewriter, const oc_node *node) {
    return state_of(rewriter)->refusal || oc_rewriter_has_failed(rewriter) ||
           (oc_node_is_unused(node) && !oc_node_is_kept(node));
}

static bool move_to_attribute(oc_rewriter *rewriter, oc_node *node, const char *name) {
    oc_ints list;
    if (!oc_read_ints(rewriter, node, 1, NULL, &list))
        return oc_downgrade_refuse(
            rewriter, oc_scratch_format(rewriter, "its input '%s' is not constant", name));
    if (!list.is_given)
        return false;
    if (list.count == 0)
        return oc_downgrade_refuse(
            rewriter, oc_scratch_format(rewriter, "runtimes disagree on an empty '%s'", name));
    oc_node_set_input(node, 1, NULL);
    oc_node_set_ints(node, name, list.count, list.items);
    return true;
}

static bool may_read_attributes(oc_rewriter *rewriter, const oc_node *node) {
    return !oc_node_has_reference(node) ||
           oc_downgrade_refuse(rewriter, "its function's caller sets one of its attributes");
}

static bool convert(oc_rewriter *rewriter, oc_node *node, const oc_downgrade_conversion *how) {
    if (how->refusal)
        return oc_downgrade_refuse(rewriter, how->refusal);
    if ((how->convert || how->choice) && !may_read_attributes(rewriter, node))
        return false;
    const char *choice = how->choice ? oc_node_string(node, how->choice, "") : NULL;
    if (choice && !oc_is_among_words(how->known, choice))
        return oc_downgrade_refuse(rewriter,
                                   oc_scratch_format(rewriter, "its %s '%s' needs opset %" PRId64,
                                                     how->choice, choice, how->opset));
    bool is_changed = how->convert && how->convert(rewriter, node);
    if (is_over(rewriter, node))
        return is_changed;
    if (how->attribute)
        is_changed |= move_to_attribute(rewriter, node, how->attribute);
    return (how->drops && oc_drop_attr(node, how->drops)) || is_changed;
}

/* Reads the node as the version before, less the new attributes that are at their defaults. */
static bool enter_older_version(oc_rewriter *rewriter, oc_node *node) {
    const char **idle = oc_scratch(rewriter, oc_node_attr_count(node) + 1, sizeof *idle);
    size_t count = 0;
    const oc_attr *usual = NULL;
    for (size_t i = 0; (usual = oc_node_default_at(node, i)); i++)
        if (oc_states_default(node, usual))
            idle[count++] = oc_attr_name(usual);
    oc_node_set_operator(node, oc_node_op_type(node), oc_node_version(node) - 1);
    size_t stated = oc_node_attr_count(node);
    for (size_t i = 0; i < count; i++)
        if (!oc_node_takes(node, idle[i]))
            oc_node_remove_attr(node, idle[i]);
    return oc_node_attr_count(node) < stated;
}

static void leave_version(oc_rewriter *rewriter, oc_node *node) {
    const oc_downgrade_conversion *how =
        oc_find_downgrade(oc_node_op_type(node), oc_node_version(node));
    if (!how && !oc_version_is_compatible(oc_node_op_type(node), oc_node_version(node))) {
        oc_downgrade_refuse(rewriter, "no conversion is known");
        return;
    }
    bool is_changed = how && convert(rewriter, node, how);
    if (is_over(rewriter, node))
        return;
    is_changed |= enter_older_version(rewriter, node);
    oc_error error;
    if (is_changed && oc_node_is_kept(node))
        oc_downgrade_refuse(rewriter, "it would have to change, but is to be kept as it is");
    else if (!oc_node_validate(node, &error))
        oc_downgrade_refuse(rewriter, error.message);
}

bool oc_has_counterpart(oc_node *node, int64_t opset) {
    if (oc_node_is(node, "Resize") || (oc_node_is(node, "ScatterElements") && opset >= 9))
        return true;
    int64_t own = oc_node_opset(node);
    oc_node_set_operator(node, oc_node_op_type(node), opset);
    bool exists = oc_node_version(node) > 0 && !oc_node_is_deprecated(node);
    oc_node_set_operator(node, oc_node_op_type(node), own);
    return exists;
}

bool oc_take_back(oc_rewriter *rewriter, oc_node *node) {
    oc_downgrade *state = state_of(rewriter);
    state->refusal = NULL;
    if (oc_node_version(node) <= state->goal)
        return false;
    if (!oc_has_counterpart(node, state->goal))
        return oc_downgrade_refuse(rewriter, "that opset has no such operator");
    /* In a trial too, new nodes are to be of the version that the node has reached. */
    oc_rewriter_move_to(rewriter, node);
    while (!is_over(rewriter, node) && oc_node_version(node) > state->goal)
        leave_version(rewriter, node);
    return !state->refusal;
}
