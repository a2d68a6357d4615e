/* RemoveNoOps: removes nodes whose result is one of their inputs, and operands that do nothing.
 *
 *     Cast(x, its own type)   Slice(x, all of it)   ->   x
 *
 * Those that are formulas, such as Mul(x, 1), are in the rule file beside this one. */
#include "onnxclean/emit.h"
#include "onnxclean/execute.h"

static bool bypass(oc_rewriter *rewriter, oc_node *node) {
    return oc_replace_result(rewriter, node, oc_node_input(node, 0));
}

static bool keeps_shape(const oc_node *node) {
    return oc_same_shape(oc_node_input(node, 0), oc_node_output(node, 0));
}

static bool cast(oc_rewriter *rewriter, oc_node *node) {
    oc_dtype from = oc_value_dtype(oc_node_input(node, 0));
    /* An 8-bit float that saturates loses its infinities, even to its own type. */
    return from && from == oc_value_dtype(oc_node_output(node, 0)) && from != OC_FLOAT8E5M2 &&
           bypass(rewriter, node);
}

static bool slice(oc_rewriter *rewriter, oc_node *node) {
    enum { STEPS = 4 };
    oc_ints steps;
    if (!keeps_shape(node) || !oc_read_ints(rewriter, node, STEPS, NULL, &steps))
        return false;
    for (size_t i = 0; i < steps.count; i++)
        if (steps.items[i] < 0)
            return oc_decline(rewriter, "it keeps the shape, but reverses an axis");
    return bypass(rewriter, node);
}

static bool pad(oc_rewriter *rewriter, oc_node *node) {
    oc_ints pads;
    bool is_zero = oc_read_ints(rewriter, node, 1, "pads", &pads) && pads.is_given;
    for (size_t i = 0; is_zero && i < pads.count; i++)
        is_zero = pads.items[i] == 0;
    return is_zero && bypass(rewriter, node);
}

static bool transpose(oc_rewriter *rewriter, oc_node *node) {
    oc_ints perm;
    bool is_identity = oc_read_perm(rewriter, node, &perm);
    for (size_t i = 0; is_identity && i < perm.count; i++)
        is_identity = perm.items[i] == (int64_t)i;
    return is_identity && bypass(rewriter, node);
}

static bool lone_output(oc_rewriter *rewriter, oc_node *node) {
    return oc_node_output_count(node) == 1 && bypass(rewriter, node);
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
    return bypass(rewriter, node);
}

static bool gather(oc_rewriter *rewriter, oc_node *node) {
    const oc_tensor *indices = oc_value_constant(oc_node_input(node, 1));
    bool is_in_order = indices && oc_tensor_rank(indices) == 1 && keeps_shape(node);
    for (int64_t i = 0; is_in_order && i < oc_tensor_count(indices); i++)
        is_in_order = oc_tensor_int(indices, i) == i;
    return is_in_order && bypass(rewriter, node);
}

const oc_pass oc_remove_no_ops = {
    OC_PASS_ABI,
    "RemoveNoOps",
    "Remove nodes whose result is one of their inputs",
    .rules =
        (const oc_rule[]){
            OC_RULE("Cast", cast),
            {"CastLike", oc_lower_node, "cast_like"},
            OC_RULE("Concat", empty_parts),
            OC_RULE("Dropout", dropout),
            OC_RULE("Gather", gather),
            OC_RULE("Pad", pad),
            OC_RULE("Slice", slice),
            OC_RULE("Split", lone_output),
            OC_RULE("Transpose", transpose),
            {0},
        },
    .rule_file = "remove_no_ops",
};
