/* AlignRanks: gives the operands of a broadcasting node the rank of its result, with the leading
 * axes of size 1 that broadcasting implies.
 *
 *     Max(x[2,3,4], c[4])   ->   Max(x, c[1,1,4]) */
#include "onnxclean/emit.h"

static bool align(oc_rewriter *rewriter, oc_node *node) {
    if (!oc_is_broadcasting(node) ||
        !oc_option_selects(rewriter, "operators", oc_node_op_type(node)))
        return false;
    int64_t rank = oc_value_rank(oc_node_output(node, 0));
    bool changed = false;
    for (size_t i = 0; i < oc_node_input_count(node); i++) {
        oc_value *operand = oc_node_input(node, i);
        if (!operand || oc_value_rank(operand) == OC_UNKNOWN_RANK ||
            oc_value_rank(operand) >= rank ||
            !(oc_stored(operand) || oc_option_bool(rewriter, "computed")))
            continue;
        oc_node_set_input(node, i,
                          oc_stored(operand) ? oc_at_rank(rewriter, operand, rank)
                                             : oc_unsqueezed_to(rewriter, operand, rank));
        changed = true;
    }
    return changed;
}

const oc_pass oc_align_ranks = {
    OC_PASS_ABI,
    "AlignRanks",
    "Give the constants of a broadcasting node the rank of its result",
    (const oc_option[]){
        {"operators", OC_OPTION_OPERATORS, NULL, "only on nodes of these types"},
        {"computed", OC_OPTION_BOOL, "false", "also the other operands, with an Unsqueeze"},
        {0},
    },
    .rules = (const oc_rule[]){{"*", align}, {0}},
};
