/* Forms in which a node gets operands of another shape. */
#include "../search/lowering.h"

static oc_value *with_input(oc_rewriter *rewriter, const oc_node *node, size_t index,
                            oc_value *value) {
    return oc_result(rewriter, oc_emit_with_input(rewriter, node, index, value));
}

/* f(x)   ->   Squeeze(f(Unsqueeze(x))) */
static oc_value *without_scalars(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = oc_node_input(node, 0);
    if (!x || oc_value_rank(x) != 0)
        return NULL;
    int64_t rank = oc_value_rank(oc_node_output(node, 0));
    if (oc_node_is(node, "Expand") && rank > 0)
        return with_input(rewriter, node, 0, oc_unsqueezed_to(rewriter, x, 1));
    if (rank != 0 || !(oc_is_unary(node) || oc_is_broadcasting(node)))
        return NULL;
    size_t count = oc_is_unary(node) ? 1 : oc_node_input_count(node);
    oc_value **inputs = oc_inputs_of(rewriter, node);
    for (size_t i = 0; i < count; i++)
        inputs[i] = oc_unsqueezed_to(rewriter, inputs[i], 1);
    oc_node *copy = oc_emit_like(rewriter, node, inputs, 1);
    oc_ints first = oc_int_range(rewriter, 0, 1);
    return oc_over_axes(rewriter, "Squeeze", oc_result(rewriter, copy), &first);
}

/* Expands a factor along the batch axes where it has size 1, and the product a fixed other size. */
static oc_value *matmul_of_equal_batches(oc_rewriter *rewriter, oc_node *node) {
    const oc_value *product = oc_node_output(node, 0);
    int64_t ranks[] = {oc_value_rank(oc_node_input(node, 0)),
                       oc_value_rank(oc_node_input(node, 1))};
    size_t side = ranks[1] >= ranks[0];
    if (ranks[!side] < 2)
        return NULL;
    oc_value *factor = oc_node_input(node, side);
    size_t rank = (size_t)ranks[side];
    int64_t *target = oc_repeated_int(rewriter, ranks[side], 1);
    bool grows = false;
    for (int64_t axis = 0; axis < ranks[side]; axis++) {
        if (axis < ranks[side] - 2 && oc_dim_is(oc_value_dim(factor, axis), 1))
            oc_dim_is_number(oc_value_dim(product, axis), &target[axis]);
        grows |= target[axis] != 1;
    }
    if (!grows)
        return NULL;
    oc_value *shape = oc_constant_ints(rewriter, "batch", rank, target);
    return with_input(rewriter, node, side, OC_APPLY(rewriter, "Expand", factor, shape));
}

enum { FIRST_OPSET = 11 };

const oc_decomposition oc_operand_forms[] = {
    {"*", without_scalars, FIRST_OPSET},
    {"MatMul", matmul_of_equal_batches, FIRST_OPSET},
    {"MatMulInteger", matmul_of_equal_batches, FIRST_OPSET},
    {0},
};
