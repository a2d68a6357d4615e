/* LowerToStandard: writes the operators that are not ONNX's own in terms of those that are.
 *
 *     y = com.microsoft.BiasGelu(x, b)    ->    y = Gelu(Add(x, b))
 *
 * The opset is first raised to the lowest at which all of them can be written. */
#include "onnxclean/emit.h"

static bool is_of_qonnx(const oc_node *node) {
    return oc_node_is_in(node, OC_QONNX, oc_node_op_type(node)) ||
           oc_node_is_in(node, OC_CHANNELS_LAST, oc_node_op_type(node));
}

/* Under an opset that is not known, any name may be ONNX's own. */
static bool is_to_go(const oc_rewriter *rewriter, const oc_node *node) {
    int64_t newest = oc_newest_opset(oc_node_domain(node));
    const oc_profile *target = oc_rewriter_target(rewriter);
    return !(target && oc_profile_lists(target, node)) && !oc_node_version(node) &&
           !oc_node_function(node) && (!newest || oc_node_opset(node) <= newest) &&
           !(is_of_qonnx(node) && oc_option_bool(rewriter, "keep_qonnx"));
}

static bool lower(oc_rewriter *rewriter, oc_node *node) {
    return is_to_go(rewriter, node) && oc_lower_node(rewriter, node);
}

/* A node of the default domain that nothing is known of holds the model at its opset. */
static int64_t opset_needed(oc_rewriter *rewriter) {
    int64_t needed = 0;
    OC_FOR_ALL_NODES(node, oc_rewriter_model(rewriter)) {
        if (!is_to_go(rewriter, node))
            continue;
        if (!*oc_node_domain(node) && !oc_node_has_body(node))
            return 0;
        int64_t opset = oc_node_is_kept(node) ? 0 : oc_opset_for_body(node);
        if (opset > oc_graph_opset(oc_node_graph(node), "") && opset > needed)
            needed = opset;
    }
    return needed;
}

static void note_what_stays(oc_rewriter *rewriter) {
    OC_FOR_ALL_NODES(node, oc_rewriter_model(rewriter)) {
        if (!is_to_go(rewriter, node))
            continue;
        const char *domain = oc_node_domain(node);
        const char *reason = oc_node_is_kept(node)    ? "it is to be kept"
                             : oc_node_has_body(node) ? oc_body_obstacle(rewriter, node)
                                                      : "it has no lowering";
        oc_note(rewriter, "%s%s%s stays: %s", domain, *domain ? "." : "", oc_node_op_type(node),
                reason ? reason : "-v says why");
    }
}

static void run(oc_rewriter *rewriter) {
    if (!oc_infer_or_fail(rewriter))
        return;
    int64_t opset = opset_needed(rewriter);
    if (opset)
        oc_raise_opset(rewriter, opset);
    if (!oc_rewriter_has_failed(rewriter))
        oc_apply_rules(rewriter, (const oc_rule[]){{"*", lower}, {0}}, 0, NULL);
    if (!oc_rewriter_has_failed(rewriter))
        note_what_stays(rewriter);
}

const oc_pass oc_lower_to_standard = {
    OC_PASS_ABI,
    "LowerToStandard",
    "Rewrite onnxruntime's operators, and others that are not ONNX's own, into standard ones",
    (const oc_option[]){
        {"keep_qonnx", OC_OPTION_BOOL, "false", "leave the operators of qonnx as they are"},
        {0},
    },
    .run = run,
};
