/* RemoveNoOps: removes nodes whose result is one of their inputs, and operands that do nothing.
 *
 *     Mul(x, 1)   Cast(x, its own type)   Slice(x, all of it)   ->   x
 *
 * Adding 0 turns -0 into +0, so that Add stays where the model reads the sign. */
#include "onnxclean/execute.h"
#include "onnxclean/match.h"

#include <math.h>

static bool bypass(oc_rewriter *rewriter, oc_node *node, size_t input) {
    return oc_replace(rewriter, oc_node_output(node, 0), oc_node_input(node, input));
}

static bool keeps_shape(const oc_node *node) {
    return oc_same_shape(oc_node_input(node, 0), oc_node_output(node, 0));
}

static bool same_shape(oc_rewriter *rewriter, oc_node *node) {
    return keeps_shape(node) && bypass(rewriter, node, 0);
}

static bool cast(oc_rewriter *rewriter, oc_node *node) {
    oc_dtype from = oc_value_dtype(oc_node_input(node, 0));
    /* An 8-bit float that saturates loses its infinities, even to its own type. */
    return from && from == oc_value_dtype(oc_node_output(node, 0)) && from != OC_FLOAT8E5M2 &&
           bypass(rewriter, node, 0);
}

static bool cast_like(oc_rewriter *rewriter, oc_node *node) {
    (void)rewriter;
    oc_dtype to = oc_value_dtype(oc_node_input(node, 1));
    if (!to)
        return false;
    oc_node_set_input(node, 1, NULL);
    oc_node_set_operator(node, "Cast", oc_node_opset(node));
    oc_node_set_int(node, "to", to);
    return true;
}

static bool slice(oc_rewriter *rewriter, oc_node *node) {
    enum { STEPS = 4 };
    oc_ints steps;
    if (!keeps_shape(node) || !oc_read_ints(rewriter, node, STEPS, NULL, &steps))
        return false;
    for (size_t i = 0; i < steps.count; i++)
        if (steps.items[i] < 0)
            return oc_decline(rewriter, "it keeps the shape, but reverses an axis");
    return bypass(rewriter, node, 0);
}

static bool pad(oc_rewriter *rewriter, oc_node *node) {
    oc_ints pads;
    bool is_zero = oc_read_ints(rewriter, node, 1, "pads", &pads) && pads.is_given;
    for (size_t i = 0; is_zero && i < pads.count; i++)
        is_zero = pads.items[i] == 0;
    return is_zero && bypass(rewriter, node, 0);
}

static bool transpose(oc_rewriter *rewriter, oc_node *node) {
    oc_ints perm;
    bool is_identity = oc_read_perm(rewriter, node, &perm);
    for (size_t i = 0; is_identity && i < perm.count; i++)
        is_identity = perm.items[i] == (int64_t)i;
    return is_identity && bypass(rewriter, node, 0);
}

static bool lone_input(oc_rewriter *rewriter, oc_node *node) {
    return oc_node_input_count(node) == 1 && bypass(rewriter, node, 0);
}

static bool lone_output(oc_rewriter *rewriter, oc_node *node) {
    return oc_node_output_count(node) == 1 && bypass(rewriter, node, 0);
}

static bool empty_parts(oc_rewriter *rewriter, oc_node *node) {
    size_t count = oc_node_input_count(node);
    int64_t axis = oc_node_int(node, "axis", 1);
    oc_value **parts = oc_scratch(rewriter, count, sizeof(oc_value *));
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (!oc_dim_is(oc_value_dim(oc_node_input(node, i), axis), 0))
            parts[kept++] = oc_node_input(node, i);
    if (kept == count || kept == 0)
        return false;
    for (size_t i = count; i-- > 0;)
        oc_node_set_input(node, i, parts[i]);
    return true;
}

static bool dropout(oc_rewriter *rewriter, oc_node *node) {
    const oc_value *mask = oc_node_output(node, 1);
    if (!oc_node_is_deterministic(node))
        return oc_decline(rewriter, "it may be training");
    if (mask && oc_value_use_count(mask) > 0)
        return oc_decline(rewriter, "its mask is used");
    return bypass(rewriter, node, 0);
}

/* Whether adding or subtracting this constant of zeros turns a -0 into +0. */
static bool clears_sign_of_zero(const oc_node *node, const oc_tensor *zeros) {
    bool subtracts = oc_node_is(node, "Sub");
    if (!(subtracts || oc_node_is(node, "Add")) || !oc_dtype_is_float(oc_tensor_dtype(zeros)))
        return false;
    for (int64_t i = 0; i < oc_tensor_count(zeros); i++)
        if ((signbit(oc_tensor_real(zeros, i)) != 0) == subtracts)
            return true;
    return false;
}

static bool drop_operand(oc_rewriter *rewriter, oc_node *node, size_t operand, double neutral) {
    if (!oc_is_all(oc_node_input(node, operand), neutral))
        return false;
    if (!oc_broadcasts_into(oc_node_input(node, operand), oc_node_input(node, 1 - operand)))
        return oc_decline(rewriter, "its constant may broadcast the other operand");
    if (clears_sign_of_zero(node, oc_value_constant(oc_node_input(node, operand))) &&
        !oc_may_round(rewriter, oc_node_output(node, 0), OC_SIGN_OF_ZERO))
        return false;
    return bypass(rewriter, node, 1 - operand);
}

static bool zero_on_right(oc_rewriter *rewriter, oc_node *node) {
    return drop_operand(rewriter, node, 1, 0);
}

static bool one_on_right(oc_rewriter *rewriter, oc_node *node) {
    return drop_operand(rewriter, node, 1, 1);
}

static bool zero_on_either_side(oc_rewriter *rewriter, oc_node *node) {
    return zero_on_right(rewriter, node) || drop_operand(rewriter, node, 0, 0);
}

static bool one_on_either_side(oc_rewriter *rewriter, oc_node *node) {
    return one_on_right(rewriter, node) || drop_operand(rewriter, node, 0, 1);
}

static bool beside_infinity(oc_rewriter *rewriter, oc_node *node) {
    double neutral = oc_node_is(node, "Max") ? -INFINITY : INFINITY;
    return oc_node_input_count(node) == 2 &&
           (drop_operand(rewriter, node, 1, neutral) || drop_operand(rewriter, node, 0, neutral));
}

static bool where(oc_rewriter *rewriter, oc_node *node) {
    double condition = 0;
    if (!oc_is_uniform(oc_node_input(node, 0), &condition))
        return false;
    size_t chosen = condition != 0 ? 1 : 2;
    return oc_broadcasts_into(oc_node_input(node, 0), oc_node_input(node, chosen)) &&
           oc_broadcasts_into(oc_node_input(node, 3 - chosen), oc_node_input(node, chosen)) &&
           bypass(rewriter, node, chosen);
}

static bool gather(oc_rewriter *rewriter, oc_node *node) {
    const oc_tensor *indices = oc_value_constant(oc_node_input(node, 1));
    bool is_in_order = indices && oc_tensor_rank(indices) == 1 && keeps_shape(node);
    for (int64_t i = 0; is_in_order && i < oc_tensor_count(indices); i++)
        is_in_order = oc_tensor_int(indices, i) == i;
    return is_in_order && bypass(rewriter, node, 0);
}

/* For an operator that is its own inverse. */
static bool applied_twice(oc_rewriter *rewriter, oc_node *node) {
    const oc_node *inner = oc_made_by(oc_node_input(node, 0), oc_node_op_type(node));
    return inner && oc_replace(rewriter, oc_node_output(node, 0), oc_node_input(inner, 0));
}

/* For an operator that changes nothing the second time. */
static bool applied_again(oc_rewriter *rewriter, oc_node *node) {
    return oc_made_by(oc_node_input(node, 0), oc_node_op_type(node)) && bypass(rewriter, node, 0);
}

const oc_pass oc_remove_no_ops = {
    OC_PASS_ABI,
    "RemoveNoOps",
    "Remove nodes whose result is one of their inputs",
    .rules =
        (const oc_rule[]){
            OC_RULE("Abs", applied_again),
            OC_RULE("Add", zero_on_either_side),
            OC_RULE("And", one_on_either_side),
            OC_RULE("Cast", cast),
            OC_RULE("CastLike", cast_like),
            OC_RULE("Concat", lone_input),
            OC_RULE("Concat", empty_parts),
            OC_RULE("Div", one_on_right),
            OC_RULE("Dropout", dropout),
            OC_RULE("Expand", same_shape),
            OC_RULE("Flatten", same_shape),
            OC_RULE("Gather", gather),
            OC_RULE("Max", lone_input),
            OC_RULE("Max", beside_infinity),
            OC_RULE("Mean", lone_input),
            OC_RULE("Min", lone_input),
            OC_RULE("Min", beside_infinity),
            OC_RULE("Mul", one_on_either_side),
            OC_RULE("Neg", applied_twice),
            OC_RULE("Not", applied_twice),
            OC_RULE("Or", zero_on_either_side),
            OC_RULE("Pad", pad),
            OC_RULE("Pow", one_on_right),
            OC_RULE("Relu", applied_again),
            OC_RULE("Reshape", same_shape),
            OC_RULE("Slice", slice),
            OC_RULE("Split", lone_output),
            OC_RULE("Squeeze", same_shape),
            OC_RULE("Sub", zero_on_right),
            OC_RULE("Sum", lone_input),
            OC_RULE("Tile", same_shape),
            OC_RULE("Transpose", transpose),
            OC_RULE("Where", where),
            {0},
        },
};
