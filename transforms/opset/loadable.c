/* onnxruntime has kernels for other element types at one opset than at the next.
 *
 *     opset 13:  y = MeanVarianceNormalization(x: float16)
 *         ->     y = Cast<float16>(MeanVarianceNormalization(Cast<float>(x)))
 */
#include "upgrade/upgrade.h"

#include <inttypes.h>

/* These only choose among their operands' elements, so any type that holds them all will do. */
static const char *const choosing[] = {
    "Clip", "DepthToSpace", "Max", "Min", "Pad", "Relu", "SpaceToDepth", "Where", NULL,
};

bool oc_model_loads_in_onnxruntime(const oc_model *model) {
    OC_FOR_ALL_NODES(node, model)
        if (!oc_node_loads_in_onnxruntime(node))
            return false;
    return true;
}

static size_t first_operand(const oc_node *node) {
    return oc_node_is(node, "Where");
}

static bool can_stand_in(const oc_node *node, oc_dtype own, oc_dtype other) {
    if (own == OC_FLOAT16 || own == OC_BFLOAT16)
        return other == OC_FLOAT;
    if (!oc_node_is_any(node, choosing) || (!oc_dtype_is_integer(own) && own != OC_BOOL))
        return false;
    /* Where does not look at what it chooses, and the Cast back undoes the wrapping. */
    if (oc_node_is(node, "Where") && own == OC_UINT64)
        return other == OC_INT64;
    return oc_dtype_bits(own) < oc_dtype_bits(other);
}

static bool compute_in(oc_rewriter *rewriter, oc_node *node, oc_dtype own, oc_dtype other) {
    size_t outputs = oc_node_output_count(node);
    oc_value **operands = oc_inputs_of(rewriter, node);
    for (size_t i = first_operand(node); i < oc_node_input_count(node); i++)
        if (operands[i] && oc_value_dtype(operands[i]) == own)
            operands[i] = oc_cast_to(rewriter, operands[i], other);
    oc_node *copy = oc_emit_like(rewriter, node, operands, outputs);
    oc_result(rewriter, copy);
    oc_error error;
    if (!oc_node_validate(copy, &error) || !oc_node_loads_in_onnxruntime(copy))
        return false;
    for (size_t i = 0; i < outputs; i++) {
        oc_value *output = oc_node_output(node, i), *result = oc_node_output(copy, i);
        if (output && oc_value_dtype(output) == own)
            result = oc_cast_to(rewriter, result, own);
        if (output && !oc_replace(rewriter, output, result))
            return false;
    }
    return true;
}

static bool compute_in_another_type(oc_rewriter *rewriter, oc_node *node) {
    static const oc_dtype others[] = {OC_INT32, OC_INT64, OC_FLOAT, OC_DOUBLE};
    const oc_value *operand = oc_node_input(node, first_operand(node));
    oc_dtype own = operand ? oc_value_dtype(operand) : OC_UNDEFINED;
    for (size_t i = 0; i < OC_COUNT(others); i++)
        if (can_stand_in(node, own, others[i]) && compute_in(rewriter, node, own, others[i]))
            return true;
    return false;
}

/* Around opset 18, onnxruntime runs these in every type by expanding their definitions. */
static const struct {
    const char *op_type, *formula;
} activations[] = {
    {"Elu", "(x) => (y) { y = Where(Less(x, 0), Mul(Sub(Exp(x), 1), @alpha), x) }"},
    {"LeakyRelu", "(x) => (y) { y = Where(Less(x, 0), Mul(x, @alpha), x) }"},
    {"PRelu", "(x, slope) => (y) { y = Where(Less(x, 0), Mul(x, slope), x) }"},
    {"Relu", "(x) => (y) { y = Max(x, 0) }"},
    {"Selu", "(x) => (y) { y = Mul(Where(Less(x, 0), Mul(Sub(Exp(x), 1), @alpha), x), @gamma) }"},
    {"Softplus", "(x) => (y) { y = Add(Relu(x), Log(Add(Exp(Neg(Abs(x))), 1))) }"},
};

static bool expand(oc_rewriter *rewriter, oc_node *node) {
    for (size_t i = 0; i < OC_COUNT(activations); i++)
        if (oc_node_is(node, activations[i].op_type))
            return oc_replace_result(rewriter, node,
                                     oc_formula_of_inputs(rewriter, node, activations[i].formula));
    return oc_lower_node(rewriter, node);
}

static bool restore(oc_rewriter *rewriter, oc_node *node) {
    if (oc_node_loads_in_onnxruntime(node))
        return false;
    if (oc_remove_unused_node(rewriter, node))
        return true;
    if (oc_is_editable(node) && !oc_node_subgraph(node, 0) && !*oc_node_domain(node) &&
        (compute_in_another_type(rewriter, node) || expand(rewriter, node))) {
        oc_note(rewriter,
                "%s is rewritten where onnxruntime has no kernel for it at opset %" PRId64
                "; keep_loadable=false leaves it",
                oc_node_op_type(node), oc_node_opset(node));
        return true;
    }
    return oc_rewriter_fail(rewriter, OC_ERROR_UNSUPPORTED,
                            "onnxruntime loads the model now, but has no kernel for this node at "
                            "opset %" PRId64 "; choose another opset, or set keep_loadable=false",
                            oc_node_opset(node));
}

void oc_restore_kernels(oc_rewriter *rewriter) {
    static const oc_rule rules[] = {{"*", restore}, {0}};
    int64_t opset = oc_graph_opset(oc_model_graph(oc_rewriter_model(rewriter)), "");
    if (opset > oc_newest_opset_of_onnxruntime())
        oc_note(rewriter, "onnxruntime loads no model past opset %" PRId64,
                oc_newest_opset_of_onnxruntime());
    else if (!oc_model_loads_in_onnxruntime(oc_rewriter_model(rewriter)))
        oc_apply_rules(rewriter, rules, OC_OFFER_KEPT | OC_OFFER_REFERENCES, NULL);
}
