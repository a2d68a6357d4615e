/* onnxruntime has kernels for other element types at one opset than at the next.
 *
 *     opset 13:  y = MeanVarianceNormalization(x: float16)
 *         ->     y = Cast<float16>(MeanVarianceNormalization(Cast<float>(x)))
 */
#include "loadable.h"

#include "onnxclean/emit.h"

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
    size_t count = oc_node_input_count(node), outputs = oc_node_output_count(node);
    oc_value **operands = oc_scratch(rewriter, count, sizeof(oc_value *));
    for (size_t i = 0; i < count; i++) {
        oc_value *input = oc_node_input(node, i);
        bool is_cast = input && i >= first_operand(node) && oc_value_dtype(input) == own;
        operands[i] = is_cast ? oc_cast_to(rewriter, input, other) : input;
    }
    oc_node *copy = oc_emit(rewriter, oc_node_op_type(node), count, operands, outputs);
    oc_copy_attrs(copy, node);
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

static oc_value *unless_negative(oc_rewriter *rewriter, oc_value *x, oc_value *otherwise) {
    return OC_APPLY(rewriter, "Where", oc_apply_number(rewriter, "Less", x, 0), otherwise, x);
}

static oc_value *elu(oc_rewriter *rewriter, const oc_node *node, oc_value *x) {
    oc_value *curve = oc_apply_number(rewriter, "Sub", OC_APPLY(rewriter, "Exp", x), 1);
    double alpha = oc_node_float(node, "alpha", 0);
    return unless_negative(rewriter, x, oc_apply_number(rewriter, "Mul", curve, alpha));
}

/* max(x, 0) + log(1 + exp(-|x|)), which does not overflow. */
static oc_value *softplus(oc_rewriter *rewriter, oc_value *x) {
    oc_value *size = OC_APPLY(rewriter, "Abs", x);
    oc_value *tail = OC_APPLY(rewriter, "Exp", OC_APPLY(rewriter, "Neg", size));
    oc_value *rest = OC_APPLY(rewriter, "Log", oc_apply_number(rewriter, "Add", tail, 1));
    return OC_APPLY(rewriter, "Add", OC_APPLY(rewriter, "Relu", x), rest);
}

/* Around opset 18, onnxruntime runs these in every type by expanding their definitions. */
static oc_value *activation(oc_rewriter *rewriter, const oc_node *node) {
    oc_value *x = oc_node_input(node, 0);
    double alpha = oc_node_float(node, "alpha", 0);
    if (oc_node_is(node, "Elu"))
        return elu(rewriter, node, x);
    if (oc_node_is(node, "Selu"))
        return oc_apply_number(rewriter, "Mul", elu(rewriter, node, x),
                               oc_node_float(node, "gamma", 0));
    if (oc_node_is(node, "LeakyRelu"))
        return unless_negative(rewriter, x, oc_apply_number(rewriter, "Mul", x, alpha));
    if (oc_node_is(node, "PRelu"))
        return unless_negative(rewriter, x, OC_APPLY(rewriter, "Mul", x, oc_node_input(node, 1)));
    if (oc_node_is(node, "Relu"))
        return oc_apply_number(rewriter, "Max", x, 0);
    if (oc_node_is(node, "ThresholdedRelu"))
        return OC_APPLY(rewriter, "Where", oc_apply_number(rewriter, "Greater", x, alpha), x,
                        oc_number_like(rewriter, x, 0));
    if (oc_node_is(node, "Softsign"))
        return OC_APPLY(rewriter, "Div", x,
                        oc_apply_number(rewriter, "Add", OC_APPLY(rewriter, "Abs", x), 1));
    return oc_node_is(node, "Softplus") ? softplus(rewriter, x) : NULL;
}

static bool expand(oc_rewriter *rewriter, oc_node *node) {
    const oc_value *x = oc_node_input(node, 0);
    oc_value *result = x && oc_value_dtype(x) ? activation(rewriter, node) : NULL;
    return result ? oc_replace(rewriter, oc_node_output(node, 0), result)
                  : oc_lower_node(rewriter, node);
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
