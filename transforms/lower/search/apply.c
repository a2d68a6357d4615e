/* Applies one lowering to one node, once what it needs is known to hold. */
#include "lowering.h"
#include "onnxclean/execute.h"

#include <inttypes.h>
#include <string.h>

static bool may_have_elements(const oc_value *value) {
    for (int64_t axis = 0; axis < oc_value_rank(value); axis++)
        if (oc_dim_is(oc_value_dim(value, axis), 0))
            return false;
    return true;
}

static bool meets_needs(oc_rewriter *rewriter, const oc_node *node, const oc_decomposition *entry) {
    const oc_value *input = oc_node_input(node, 0);
    int64_t opset = entry->domain ? oc_graph_opset(oc_node_graph(node), "") : oc_node_opset(node);
    if (opset < entry->since)
        return oc_decline(rewriter, "its lowering needs opset %" PRId64 "; run UpgradeOpset first",
                          entry->since);
    if ((entry->needs & OC_NEEDS_FLOATS) && !oc_dtype_is_float(oc_value_dtype(input)))
        return oc_decline(rewriter, "its input is not known to hold floats");
    if ((entry->needs & OC_NEEDS_SHAPE) && oc_value_rank(input) == OC_UNKNOWN_RANK)
        return oc_decline(rewriter, "the rank of its input is unknown");
    OC_FOR_OUTPUTS(output, node)
        if (!oc_may_round(rewriter, output, entry->changes))
            return false;
    return !(entry->needs & OC_NEEDS_SHAPE) || may_have_elements(input) ||
           oc_decline(rewriter, "its input is empty");
}

/* Their shape rules say what their bodies need. */
static bool is_of_onnxruntime(const oc_node *node) {
    return !oc_node_version(node) &&
           (!*oc_node_domain(node) || strcmp(oc_node_domain(node), "com.microsoft") == 0);
}

bool oc_lower_by_body(oc_rewriter *rewriter, oc_node *node) {
    bool is_standard = oc_node_version(node) > 0;
    oc_decomposition usual = {
        .domain = oc_node_domain(node),
        .since = is_standard ? 0 : oc_opset_for_body(node),
        .needs =
            is_of_onnxruntime(node)
                ? 0
                : OC_NEEDS_FLOATS | (oc_node_class(node) == OC_NORMALIZATION ? OC_NEEDS_SHAPE : 0),
        .changes = oc_node_has(node, OC_BLURS) ? OC_LAST_BITS : 0,
    };
    return oc_remove_unused_node(rewriter, node) ||
           (meets_needs(rewriter, node, &usual) && oc_replace_with_body(rewriter, node));
}

/* As at an opset that is too new. It may mean anything, and nothing has checked its attributes. */
static bool is_unknown_in_onnx(const oc_node *node) {
    const char *domain = oc_node_domain(node);
    return (!*domain || strcmp(domain, "ai.onnx.ml") == 0) && !oc_node_version(node) &&
           !oc_node_has_body(node);
}

bool oc_is_row_for(const oc_decomposition *row, const oc_node *node) {
    return !is_unknown_in_onnx(node) &&
           (*row->op_type == '*' ||
            oc_node_is_in(node, row->domain ? row->domain : "", row->op_type)) &&
           (!row->applies || row->applies(node));
}

bool oc_apply_decomposition(oc_rewriter *rewriter, oc_node *node, const oc_decomposition *row) {
    if (!meets_needs(rewriter, node, row))
        return false;
    if (row->rule || row->pass)
        return row->rule ? row->rule(rewriter, node) : oc_apply_pass(rewriter, row->pass, node);
    for (size_t i = 1; i < oc_node_output_count(node); i++)
        if (oc_node_output(node, i) && oc_value_use_count(oc_node_output(node, i)) > 0)
            return oc_decline(rewriter, "more than its first output is used");
    return oc_node_output(node, 0) &&
           oc_replace_result(rewriter, node,
                             row->formula ? oc_formula_of_inputs(rewriter, node, row->formula)
                                          : row->lower(rewriter, node));
}

static bool compute(oc_rewriter *rewriter, oc_node *node, size_t most_bytes, oc_tensor **results) {
    oc_executor *executor = oc_executor_new_for_folding(oc_rewriter_model(rewriter));
    oc_executor_set_tensor_limit(executor, most_bytes);
    bool ok = oc_execute_on(executor, node, NULL, results);
    oc_executor_free(executor);
    return ok;
}

bool oc_fold_node(oc_rewriter *rewriter, oc_node *node, size_t most_growth) {
    size_t count = oc_node_output_count(node), bytes = 0;
    oc_value *first = oc_node_output(node, 0);
    if (oc_graph_is_function(oc_node_graph(node)) || oc_node_subgraph(node, 0) ||
        !oc_node_is_deterministic(node))
        return false;
    if (count == 1 && first && oc_value_constant(first))
        return oc_replace(rewriter, first,
                          oc_constant(rewriter, "folded", oc_value_constant(first)));
    for (size_t i = 0; i < oc_node_input_count(node); i++) {
        const oc_value *input = oc_node_input(node, i);
        if (input && !oc_value_constant(input))
            return false;
        bytes += input ? oc_tensor_bytes(oc_value_constant(input)) : 0;
    }
    oc_tensor **results = oc_scratch(rewriter, count, sizeof(oc_tensor *));
    if (!compute(rewriter, node, bytes + most_growth, results))
        return false;
    for (size_t i = 0; i < count; i++)
        if (results[i])
            oc_replace(rewriter, oc_node_output(node, i),
                       oc_adopt_constant(rewriter, "folded", results[i], NULL));
    return true;
}

/* Nodes that were built only to be folded must not count among those that a rewrite brings in. */
static void remove_scaffold(oc_node *node) {
    if (oc_node_is_unused(node))
        oc_node_remove(node);
}

oc_value *oc_folded(oc_rewriter *rewriter, oc_value *value) {
    enum { MOST_BYTES = 1 << 27 };
    oc_node *node = value ? oc_value_producer(value) : NULL;
    if (!node)
        return value && oc_value_constant(value) ? value : NULL;
    for (size_t i = 0; !oc_value_constant(value) && i < oc_node_input_count(node); i++) {
        oc_value *input = oc_node_input(node, i);
        if (!input || oc_value_constant(input))
            continue;
        oc_value *folded = oc_folded(rewriter, input);
        if (!folded)
            return NULL;
        oc_node_set_input(node, i, folded);
        remove_scaffold(oc_value_producer(input));
    }
    oc_tensor *result = NULL;
    if (!oc_value_constant(value) && !compute(rewriter, node, MOST_BYTES, &result))
        return oc_cannot_lower(rewriter, "a table that it needs is too large, or has no entry");
    value = oc_constant(rewriter, "folded", result ? result : oc_value_constant(value));
    oc_tensor_release(result);
    remove_scaffold(node);
    return value;
}
