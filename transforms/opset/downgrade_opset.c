/* DowngradeOpset takes each node back through the versions of its operator, one at a time.
 *
 *     opset 13:  y = Unsqueeze(x, [0])    ->    opset 11:  y = Unsqueeze<axes = [0]>(x)
 *
 * An operator that the target lacks is lowered. What has no exact form there fails the pass. */
#include "downgrade/downgrade.h"

#include <inttypes.h>

int64_t oc_downgrade_goal(const oc_rewriter *rewriter) {
    return *(const int64_t *)oc_rewriter_state(rewriter);
}

bool oc_downgrade_refuse(oc_rewriter *rewriter, const char *reason) {
    return oc_rewriter_fail(rewriter, OC_ERROR_UNSUPPORTED,
                            "cannot be converted to opset %" PRId64 ": %s",
                            oc_downgrade_goal(rewriter), reason);
}

static const char *formula_for(const oc_node *node) {
    if (!oc_node_is(node, "Celu") || !(oc_node_float(node, "alpha", 1) > 0))
        return NULL;
    return "(x) => (y) { curve = Elu(if(is(@alpha, 1), x, Div(x, @alpha)))\n"
           "    y = if(is(@alpha, 1), curve, Where(Greater(x, 0), x, Mul(curve, @alpha))) }";
}

bool oc_downgrade_by_lowering(oc_rewriter *rewriter, oc_node *node) {
    const char *formula = formula_for(node);
    oc_value *result = formula ? oc_formula_of_inputs(rewriter, node, formula) : NULL;
    return oc_replace_result(rewriter, node, result) || oc_lower_node(rewriter, node) ||
           oc_downgrade_refuse(rewriter, "that opset has no such operator, or not in this form, "
                                         "and no exact lowering applies");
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
           oc_downgrade_refuse(rewriter, "its function's caller sets one of its attributes; "
                                         "run InlineFunctions first");
}

static bool convert(oc_rewriter *rewriter, oc_node *node, const oc_downgrade_conversion *how) {
    if ((how->convert || how->choice) && !may_read_attributes(rewriter, node))
        return false;
    const char *choice = how->choice ? oc_node_string(node, how->choice, "") : NULL;
    if (choice && !oc_is_among_words(how->known, choice))
        return oc_downgrade_refuse(rewriter,
                                   oc_scratch_format(rewriter, "its %s '%s' needs opset %" PRId64,
                                                     how->choice, choice, how->opset));
    bool is_changed = how->convert && how->convert(rewriter, node);
    /* A node that has been replaced only waits to be removed. */
    if (oc_rewriter_has_failed(rewriter) || (oc_node_is_unused(node) && !oc_node_is_kept(node)))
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
    if (oc_rewriter_has_failed(rewriter) || oc_remove_unused_node(rewriter, node))
        return;
    is_changed |= enter_older_version(rewriter, node);
    oc_error error;
    if (is_changed && oc_node_is_kept(node))
        oc_downgrade_refuse(rewriter, "it would have to change, but is to be kept as it is");
    else if (!oc_node_validate(node, &error))
        oc_downgrade_refuse(rewriter, error.message);
}

static bool exists_at(oc_node *node, int64_t opset) {
    int64_t own = oc_node_opset(node);
    oc_node_set_operator(node, oc_node_op_type(node), opset);
    bool exists = oc_node_version(node) > 0 && !oc_node_is_deprecated(node);
    oc_node_set_operator(node, oc_node_op_type(node), own);
    return exists;
}

/* Whether it is of the default domain, in a graph that imports a later opset of that. */
static bool is_later(const oc_node *node, int64_t goal) {
    return !*oc_node_domain(node) && !oc_node_function(node) &&
           oc_graph_opset(oc_node_graph(node), "") > goal;
}

static bool downgrade_node(oc_rewriter *rewriter, oc_node *node) {
    int64_t goal = oc_downgrade_goal(rewriter);
    if (is_later(node, goal) && oc_node_version(node) == 0 && !oc_node_has_body(node))
        return oc_downgrade_refuse(
            rewriter, oc_scratch_format(rewriter, "what it means at opset %" PRId64 " is unknown",
                                        oc_node_opset(node)));
    if (!is_later(node, goal) || oc_node_version(node) <= goal)
        return false;
    if (oc_remove_unused_node(rewriter, node))
        return true;
    if (!exists_at(node, goal)) {
        if (oc_node_is_kept(node))
            return oc_downgrade_refuse(rewriter, "it must be replaced, but is to be kept");
        return may_read_attributes(rewriter, node) && oc_downgrade_by_lowering(rewriter, node);
    }
    while (!oc_rewriter_has_failed(rewriter) && !oc_node_is_removed(node) &&
           oc_node_version(node) > goal)
        leave_version(rewriter, node);
    return true;
}

static void import(oc_rewriter *rewriter, int64_t goal) {
    oc_model *model = oc_rewriter_model(rewriter);
    OC_FOR_ALL_NODES(node, model)
        if (is_later(node, goal))
            oc_node_set_operator(node, oc_node_op_type(node), goal);
    bool is_changed = false;
    for (size_t i = 0; oc_model_root(model, i); i++) {
        if (oc_graph_opset(oc_model_root(model, i), "") > goal) {
            oc_graph_set_opset(oc_model_root(model, i), "", goal);
            is_changed = true;
        }
    }
    if (oc_model_lower_ir_version(model) || is_changed)
        oc_rewriter_commit(rewriter);
}

void oc_downgrade_model(oc_rewriter *rewriter, int64_t goal, bool keep_loadable) {
    static const oc_rule rules[] = {{"*", downgrade_node}, {0}};
    bool must_load = keep_loadable && oc_model_loads_in_onnxruntime(oc_rewriter_model(rewriter));
    oc_apply_rules(rewriter, rules, OC_OFFER_KEPT | OC_OFFER_REFERENCES | OC_OFFER_BETWEEN_OPSETS,
                   &goal);
    if (!oc_rewriter_has_failed(rewriter))
        import(rewriter, goal);
    if (!oc_rewriter_has_failed(rewriter) && must_load)
        oc_restore_kernels(rewriter);
}

static void run(oc_rewriter *rewriter) {
    oc_downgrade_model(rewriter, oc_option_int(rewriter, "to"),
                       oc_option_bool(rewriter, "keep_loadable"));
}

static void check_options(oc_rewriter *rewriter) {
    int64_t goal = oc_option_int(rewriter, "to");
    if (goal < OC_OLDEST_DOWNGRADE || goal > oc_newest_opset(""))
        oc_rewriter_fail(rewriter, OC_ERROR_USAGE, "'to' must be an opset from %d to %" PRId64,
                         OC_OLDEST_DOWNGRADE, oc_newest_opset(""));
}

const oc_pass oc_downgrade_opset = {
    OC_PASS_ABI,
    "DowngradeOpset",
    "Convert the model to an earlier opset exactly, or fail and name the node",
    (const oc_option[]){
        {"to", OC_OPTION_INT, NULL, "the opset to end up at, from 11 up; an earlier one is kept"},
        OC_KEEP_LOADABLE_OPTION,
        {0},
    },
    .run = run,
    .check_options = check_options,
};
