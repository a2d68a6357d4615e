/* LowerOperators: writes each listed operator in terms of simpler ones, at the model's own opset.
 * What one lowering builds is lowered in turn if it is listed too. */
#include "decompose/decompose.h"

#include <inttypes.h>
#include <string.h>

static const oc_decomposition *const families[] = {
    oc_activation_lowerings,    oc_arithmetic_lowerings, oc_movement_lowerings,
    oc_normalization_lowerings, oc_window_lowerings,
};

static const oc_decomposition *find_lowering(const char *op_type) {
    for (size_t i = 0; i < OC_COUNT(families); i++)
        for (const oc_decomposition *entry = families[i]; entry->op_type; entry++)
            if (strcmp(entry->op_type, op_type) == 0)
                return entry;
    return NULL;
}

static void **slot_for(oc_table *listed, const char *op_type) {
    return oc_table_slot(listed, op_type, strlen(op_type));
}

static bool may_have_elements(const oc_value *value) {
    return !oc_dim_is(oc_dim_product(oc_type_dims(oc_value_type(value)), oc_value_rank(value)), 0);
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
    return !(entry->needs & OC_NEEDS_SHAPE) || may_have_elements(input) ||
           oc_decline(rewriter, "its input is empty");
}

static bool lower(oc_rewriter *rewriter, oc_node *node) {
    const oc_decomposition *entry = *slot_for(oc_rewriter_state(rewriter), oc_node_op_type(node));
    if (!entry || !oc_node_is_in(node, entry->domain ? entry->domain : "", entry->op_type) ||
        (entry->applies && !entry->applies(node)))
        return false;
    if (oc_remove_unused_node(rewriter, node))
        return true;
    oc_value *result = meets_needs(rewriter, node, entry) ? entry->lower(rewriter, node) : NULL;
    return result && oc_replace(rewriter, oc_node_output(node, 0), result);
}

static void run(oc_rewriter *rewriter) {
    oc_table *listed = oc_table_new(rewriter);
    const char *name = NULL;
    for (size_t i = 0; (name = oc_option_item(rewriter, "operators", i)); i++)
        *slot_for(listed, name) = (void *)find_lowering(name);
    oc_apply_rules(rewriter, (const oc_rule[]){{"*", lower}, {0}}, 0, listed);
}

static void check_options(oc_rewriter *rewriter) {
    if (!oc_option_is_set(rewriter, "operators"))
        oc_rewriter_fail(rewriter, OC_ERROR_USAGE, "give the operators to lower in 'operators'");
    const char *name = NULL;
    for (size_t i = 0; (name = oc_option_item(rewriter, "operators", i)); i++)
        if (!find_lowering(name))
            oc_rewriter_fail(rewriter, OC_ERROR_USAGE, "there is no lowering for '%s'", name);
}

const oc_pass oc_lower_operators = {
    OC_PASS_ABI,
    "LowerOperators",
    "Rewrite the listed operators into simpler ones that are equal in real arithmetic",
    (const oc_option[]){
        {"operators", OC_OPTION_LIST, NULL, "The operators to lower, such as Gelu or Tile"},
        {0},
    },
    .run = run,
    .check_options = check_options,
};
