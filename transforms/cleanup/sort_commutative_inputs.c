/* SortCommutativeInputsInitializerLast: puts the stored operands last, each kind in its order.
 *
 *     Add(w, x)   ->   Add(x, w) */
#include "onnxclean/match.h"

static bool sort_inputs(oc_rewriter *rewriter, oc_node *node) {
    /* Of 0 and -0, which one a Max gives depends on their order. */
    if (!oc_node_has(node, OC_COMMUTATIVE) || oc_node_has(node, OC_CHOOSES))
        return false;
    size_t count = oc_node_input_count(node), placed = 0;
    oc_value **sorted = oc_scratch(rewriter, count, sizeof(oc_value *));
    bool moves = false;
    for (int stored = 0; stored < 2; stored++) {
        for (size_t i = 0; i < count; i++) {
            oc_value *input = oc_node_input(node, i);
            if ((input && oc_value_initializer(input)) == stored) {
                moves |= placed != i;
                sorted[placed++] = input;
            }
        }
    }
    if (!moves)
        return false;
    if (oc_node_int(node, "broadcast", 0))
        return oc_decline(rewriter, "before opset 7 only the second operand can be broadcast");
    if (count > 2 && !oc_may_round(rewriter, oc_node_output(node, 0), OC_LAST_BITS))
        return false;
    for (size_t i = 0; i < count; i++)
        oc_node_set_input(node, i, sorted[i]);
    return true;
}

const oc_pass oc_sort_commutative_inputs = {
    OC_PASS_ABI,
    "SortCommutativeInputsInitializerLast",
    "Put the initializers last among the operands of Add, Mul and the like, but not of Max and Min",
    .rules = (const oc_rule[]){{"*", sort_inputs}, {0}},
};
