/* LowerOperators: writes each listed operator in terms of simpler ones, at the model's own opset.
 * Of its lowerings it takes the first that leads to no listed operator. */
#include "search/lowering.h"

static oc_fitness is_unlisted(oc_rewriter *rewriter, const oc_node *node, const void *context,
                              const char **fault) {
    (void)context, (void)fault;
    return oc_option_lists(rewriter, "operators", oc_node_op_type(node)) &&
                   oc_is_to_be_lowered(node)
               ? OC_LACKED
               : OC_FITS;
}

static bool lower_if_listed(oc_rewriter *rewriter, oc_node *node) {
    return is_unlisted(rewriter, node, NULL, NULL) != OC_FITS &&
           oc_lower_towards(rewriter, node, &(oc_lowering_goal){is_unlisted});
}

static void check_options(oc_rewriter *rewriter) {
    if (!oc_option_is_set(rewriter, "operators"))
        oc_rewriter_fail(rewriter, OC_ERROR_USAGE, "give the operators to lower in 'operators'");
    const char *name = NULL;
    for (size_t i = 0; (name = oc_option_item(rewriter, "operators", i)); i++)
        if (!oc_operator_has_lowering(rewriter, name))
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
