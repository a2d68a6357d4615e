/* InlineBranches: replaces an If whose condition is known with the branch that it takes.
 *
 *     y = If(true, then: Neg(x), else: Abs(x))   ->   y = Neg(x) */
#include "common/match.h"

static bool inline_branch(oc_rewriter *rewriter, oc_node *node) {
    double condition = 0;
    if (!oc_is_uniform(oc_node_input(node, 0), &condition))
        return false;
    const oc_attr *taken = oc_node_attr(node, condition != 0 ? "then_branch" : "else_branch");
    return oc_inline(rewriter, node, oc_attr_graph(taken, 0));
}

const oc_pass oc_inline_branches = {
    OC_PASS_ABI,
    "InlineBranches",
    "Replace an If whose condition is known with the branch that it takes",
    .rules = (const oc_rule[]){{"If", inline_branch}, {0}},
};
