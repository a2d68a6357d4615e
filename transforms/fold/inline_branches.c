/* InlineBranches: replaces an If with the only branch that it can take.
 *
 *     y = If(true, then: Neg(x), else: Abs(x))   ->   y = Neg(x)
 *
 * That is so if the condition is known, and also if the other branch gives a rank that later nodes
 * refuse, as when an exporter wraps a Squeeze in a test for size 1. A Loop that makes just one trip
 * is replaced with its body. */
#include "onnxclean/match.h"

static const oc_graph *branch(const oc_node *node, bool condition) {
    return oc_attr_graph(oc_node_attr(node, condition ? "then_branch" : "else_branch"), 0);
}

static bool ranks_differ(const oc_node *node) {
    for (size_t i = 0; i < oc_node_output_count(node); i++) {
        int64_t if_true = oc_value_rank(oc_graph_output(branch(node, true), i));
        int64_t if_false = oc_value_rank(oc_graph_output(branch(node, false), i));
        if (if_true != if_false && if_true != OC_UNKNOWN_RANK && if_false != OC_UNKNOWN_RANK)
            return true;
    }
    return false;
}

static bool holds_failing_node(const oc_graph *graph) {
    OC_FOR_NODES(node, graph) {
        bool fails = oc_node_always_fails(node);
        for (size_t i = 0; !fails && oc_node_subgraph(node, i); i++)
            fails = holds_failing_node(oc_node_subgraph(node, i));
        if (fails)
            return true;
    }
    return false;
}

static bool inline_branch(oc_rewriter *rewriter, oc_node *node) {
    double condition = 0;
    bool takes_any = !oc_option_bool(rewriter, "only_invalid");
    if (oc_is_uniform(oc_node_input(node, 0), &condition))
        return (takes_any || holds_failing_node(branch(node, condition == 0))) &&
               oc_inline(rewriter, node, branch(node, condition != 0));
    if (!takes_any || !ranks_differ(node))
        return false;
    bool else_fails = oc_branch_always_fails(rewriter, node, false);
    return else_fails != oc_branch_always_fails(rewriter, node, true) &&
           oc_inline(rewriter, node, branch(node, else_fails));
}

/* Runtimes give the counter and the condition the rank that the body declares. */
static bool takes_scalar(const oc_graph *body, size_t index) {
    const oc_value *input = oc_graph_input(body, index);
    const oc_type *declared = oc_value_declared_type(input);
    return oc_value_use_count(input) == 0 || !declared || oc_type_rank(declared) <= 0;
}

static bool inline_trip(oc_rewriter *rewriter, oc_node *node) {
    const oc_value *condition = oc_node_input(node, 1);
    const oc_graph *body = oc_node_subgraph(node, 0);
    return !oc_option_bool(rewriter, "only_invalid") && oc_is_all(oc_node_input(node, 0), 1) &&
           (!condition || oc_is_all(condition, 1)) && oc_graph_input_count(body) >= 2 &&
           oc_node_output_count(node) < oc_graph_output_count(body) && takes_scalar(body, 0) &&
           takes_scalar(body, 1) && oc_inline(rewriter, node, body);
}

const oc_pass oc_inline_branches = {
    OC_PASS_ABI,
    "InlineBranches",
    "Replace an If with the only branch that it can take, and a Loop of one trip with its body",
    (const oc_option[]){
        {"only_invalid", OC_OPTION_BOOL, "false",
         "only if the condition is known and the other branch has a node that cannot run"},
        {0},
    },
    .rules = (const oc_rule[]){{"If", inline_branch}, {"Loop", inline_trip}, {0}},
};
