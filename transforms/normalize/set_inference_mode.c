/* SetInferenceMode: makes the nodes that were exported in training mode do inference.
 *
 *     y, m, v = BatchNormalization<training_mode = 1>(x, s, b, mean, var)
 *                                       ->   y = BatchNormalization(x, s, b, mean, var)
 *     y = Dropout(x, ratio, training)   ->   y = Dropout(x)
 *
 * The running statistics are then the stored ones, and a mask keeps every element. */
#include "onnxclean/emit.h"

enum { MEAN = 3, VARIANCE, RUNNING_MEAN = 1, RUNNING_VARIANCE, MASK = 1 };

static bool is_used(const oc_value *value) {
    return value && oc_value_use_count(value) > 0;
}

static bool replace_with_inference(oc_rewriter *rewriter, oc_node *node, oc_node *copy) {
    oc_node_remove_attr(copy, "training_mode");
    if (oc_node_takes(copy, "is_test"))
        oc_node_set_int(copy, "is_test", 1);
    return oc_replace_node(rewriter, node, copy);
}

static bool batch_norm(oc_rewriter *rewriter, oc_node *node) {
    for (size_t i = RUNNING_VARIANCE + 1; i < oc_node_output_count(node); i++)
        if (is_used(oc_node_output(node, i)))
            return oc_rewriter_fail(rewriter, OC_ERROR_MODEL,
                                    "'%s' is used, but only training has statistics of the batch",
                                    oc_value_name(oc_node_output(node, i)));
    if (is_used(oc_node_output(node, RUNNING_MEAN)))
        oc_replace(rewriter, oc_node_output(node, RUNNING_MEAN), oc_node_input(node, MEAN));
    if (is_used(oc_node_output(node, RUNNING_VARIANCE)))
        oc_replace(rewriter, oc_node_output(node, RUNNING_VARIANCE), oc_node_input(node, VARIANCE));
    return replace_with_inference(rewriter, node, oc_emit_copy(rewriter, node));
}

static oc_value *all_true(oc_rewriter *rewriter, oc_value *like) {
    oc_value *truth = oc_constant_filled(rewriter, "true", OC_BOOL, 0, NULL, 1);
    return OC_APPLY(rewriter, "Expand", truth, OC_APPLY(rewriter, "Shape", like));
}

static bool dropout(oc_rewriter *rewriter, oc_node *node) {
    oc_value *mask = oc_node_output(node, MASK);
    if (is_used(mask) && oc_node_takes(node, "is_test"))
        return oc_rewriter_fail(rewriter, OC_ERROR_MODEL,
                                "'%s' is used, but at this opset only training gives a mask",
                                oc_value_name(mask));
    if (is_used(mask))
        oc_replace(rewriter, mask, all_true(rewriter, oc_node_input(node, 0)));
    oc_node *copy = oc_emit_copy(rewriter, node);
    for (size_t i = oc_node_input_count(copy); i-- > 1;)
        oc_node_set_input(copy, i, NULL);
    return replace_with_inference(rewriter, node, copy);
}

static bool stop_training(oc_rewriter *rewriter, oc_node *node) {
    if (!oc_node_may_train(node))
        return false;
    ++*(size_t *)oc_rewriter_state(rewriter);
    return (oc_node_is(node, "Dropout") ? dropout : batch_norm)(rewriter, node);
}

static void run(oc_rewriter *rewriter) {
    oc_model *model = oc_rewriter_model(rewriter);
    size_t count = 0;
    oc_apply_rules(rewriter, (const oc_rule[]){{"*", stop_training}, {0}}, OC_OFFER_REFERENCES,
                   &count);
    OC_FOR_ALL_NODES(node, model)
        if (oc_node_may_train(node) && !oc_rewriter_has_failed(rewriter))
            oc_rewriter_fail(rewriter, OC_ERROR_MODEL, "%s trains, and %s", oc_node_describe(node),
                             oc_node_is_kept(node) ? "is to be kept" : "cannot be replaced");
    OC_FOR_ALL_NODES(node, model)
        if (oc_node_version(node) && !oc_node_subgraph(node, 0) && !oc_node_may_train(node) &&
            oc_node_takes(node, "seed") && !oc_node_is(node, "Dropout"))
            oc_note(rewriter,
                    "%s still draws random numbers; if that is for training, export it anew",
                    oc_node_describe(node));
    if (!count || oc_rewriter_has_failed(rewriter))
        return;
    oc_model_record_inference_mode(model);
    oc_note(rewriter, "%zu node%s no longer train%s, so results differ from the original's", count,
            count == 1 ? "" : "s", count == 1 ? "s" : "");
}

const oc_pass oc_set_inference_mode = {
    OC_PASS_ABI,
    "SetInferenceMode",
    "Make BatchNormalization and Dropout that were exported in training mode do inference",
    .run = run,
};
