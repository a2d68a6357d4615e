/* LowerOperators: writes each listed operator in terms of simpler ones, at the model's own opset.
 * What one lowering builds is lowered in turn if it is listed too. */
#include "operators/lowering.h"

#include <inttypes.h>
#include <string.h>

static const oc_decomposition *const families[] = {
    oc_arithmetic_lowerings, oc_cast_lowerings,     oc_channel_lowerings, oc_einsum_lowerings,
    oc_ml_lowerings,         oc_movement_lowerings, oc_region_lowerings,  oc_window_lowerings,
};

static const oc_decomposition *find_lowering(const char *op_type) {
    for (size_t i = 0; i < OC_COUNT(families); i++)
        for (const oc_decomposition *entry = families[i]; entry->op_type; entry++)
            if (strcmp(entry->op_type, op_type) == 0)
                return entry;
    return NULL;
}

static bool may_have_elements(const oc_value *value) {
    for (int64_t axis = 0; axis < oc_value_rank(value); axis++)
        if (oc_dim_is(oc_value_dim(value, axis), 0))
            return false;
    return true;
}

static bool meets_needs(oc_rewriter *rewriter, const oc_node *node, const oc_decomposition *entry) {
    const oc_value *input = oc_node_input(node, 0);
    int64_t opset = entry->domain ? oc_graph_opset(oc_node_graph(node), "") : oc_node_opset(node);
    if (opset < entry->since)
        return oc_decline(rewriter, "its lowering needs opset %" PRId64 "; run UpgradeOpset first",
                          entry->since);
    if ((entry->needs & OC_NEEDS_FLOATS) && !oc_dtype_is_float(oc_value_dtype(input)))
        return oc_decline(rewriter, "its input is not known to hold floats");
    if ((entry->needs & OC_NEEDS_SHAPE) && oc_value_rank(input) == OC_UNKNOWN_RANK)
        return oc_decline(rewriter, "the rank of its input is unknown");
    OC_FOR_OUTPUTS(output, node)
        if (!oc_may_round(rewriter, output, entry->changes))
            return false;
    return !(entry->needs & OC_NEEDS_SHAPE) || may_have_elements(input) ||
           oc_decline(rewriter, "its input is empty");
}

/* Their shape rules say what their bodies need. */
static bool is_of_onnxruntime(const oc_node *node) {
    return !oc_node_version(node) &&
           (!*oc_node_domain(node) || strcmp(oc_node_domain(node), "com.microsoft") == 0);
}

static bool lower_by_body(oc_rewriter *rewriter, oc_node *node) {
    bool is_standard = oc_node_version(node) > 0;
    oc_decomposition usual = {
        .domain = oc_node_domain(node),
        .since = is_standard ? 0 : oc_opset_for_body(node),
        .needs =
            is_of_onnxruntime(node)
                ? 0
                : OC_NEEDS_FLOATS | (oc_node_class(node) == OC_NORMALIZATION ? OC_NEEDS_SHAPE : 0),
        .changes = oc_node_has(node, OC_BLURS) ? OC_LAST_BITS : 0,
    };
    return oc_remove_unused_node(rewriter, node) ||
           (meets_needs(rewriter, node, &usual) && oc_replace_with_body(rewriter, node));
}

bool oc_lower_node(oc_rewriter *rewriter, oc_node *node) {
    if (oc_node_has_body(node))
        return lower_by_body(rewriter, node);
    const oc_decomposition *entry = find_lowering(oc_node_op_type(node));
    if (!entry || !oc_node_is_in(node, entry->domain ? entry->domain : "", entry->op_type) ||
        (entry->applies && !entry->applies(node)))
        return false;
    if (oc_remove_unused_node(rewriter, node))
        return true;
    return meets_needs(rewriter, node, entry) &&
           oc_replace_result(rewriter, node,
                             entry->formula ? oc_formula_of_inputs(rewriter, node, entry->formula)
                                            : entry->lower(rewriter, node));
}

static bool lower_if_listed(oc_rewriter *rewriter, oc_node *node) {
    return oc_option_lists(rewriter, "operators", oc_node_op_type(node)) &&
           oc_lower_node(rewriter, node);
}

static void check_options(oc_rewriter *rewriter) {
    if (!oc_option_is_set(rewriter, "operators"))
        oc_rewriter_fail(rewriter, OC_ERROR_USAGE, "give the operators to lower in 'operators'");
    const char *name = NULL;
    for (size_t i = 0; (name = oc_option_item(rewriter, "operators", i)); i++)
        if (!find_lowering(name) && !oc_operator_has_body(name))
            oc_rewriter_fail(rewriter, OC_ERROR_USAGE, "there is no lowering for '%s'", name);
}

const oc_pass oc_lower_operators = {
    OC_PASS_ABI,
    "LowerOperators",
    "Rewrite the listed operators into simpler ones that are equal in real arithmetic",
    (const oc_option[]){
        {"operators", OC_OPTION_OPERATORS, NULL, "the operators to lower, from docs/passes.md"},
        {0},
    },
    .rules = (const oc_rule[]){{"*", lower_if_listed}, {0}},
    .check_options = check_options,
};
