/* The two losses, as a GatherElements of log-probabilities. */
#include "../search/lowering.h"
#include "onnxclean/steps.h"

enum { SCORES, LABELS, WEIGHTS };

static oc_value *loss_of(oc_steps *steps, oc_value *logs) {
    const oc_node *node = steps->node;
    oc_value *labels = oc_cast_to(steps->rewriter, oc_node_input(node, LABELS), OC_INT64);
    oc_value *ignored = NULL;
    if (oc_node_attr(node, "ignore_index")) {
        ignored = oc_step(steps, OC_OF(labels), "(x) => (y) { y = Equal(x, @ignore_index) }");
        labels = oc_step(steps, OC_OF(labels, ignored), "(x, out) => (y) { y = Where(out, 0, x) }");
    }
    return oc_step(
        steps, OC_OF(logs, labels, oc_node_input(node, WEIGHTS), ignored),
        "(logs, labels, weights, out) => (y) {\n"
        "    at = Unsqueeze <axes = [1]> (labels)\n"
        "    plain = Neg(Squeeze <axes = [1]> (GatherElements <axis = 1> (logs, at)))\n"
        "    weight = if(given(weights), Gather(wide(weights), labels),\n"
        "                CastLike(Equal(labels, labels), logs))\n"
        "    weighed = if(given(weights), Mul(plain, weight), plain)\n"
        "    each = if(given(out), Where(out, 0, weighed), weighed)\n"
        "    sum = ReduceSum <keepdims = 0> (each)\n"
        "    count = ReduceSum <keepdims = 0> (if(given(out), Where(out, 0, weight), weight))\n"
        "    y = if(is(@reduction, \"none\"), each,\n"
        "           if(is(@reduction, \"sum\"), sum, Div(sum, count)))\n"
        "}");
}

static bool lower_loss(oc_rewriter *rewriter, oc_node *node) {
    oc_steps steps = {rewriter, node};
    oc_value *scores = oc_node_input(node, SCORES), *logs = oc_step_wide(&steps, scores);
    if (oc_node_is(node, "SoftmaxCrossEntropyLoss"))
        logs = oc_step(&steps, OC_OF(logs), "(x) => (y) { y = LogSoftmax <axis = 1> (x) }");
    oc_value *results[] = {oc_step_like(&steps, loss_of(&steps, logs), scores), NULL};
    results[1] = oc_step_like(&steps, logs, scores);
    return !steps.has_declined && oc_replace_all(rewriter, node, results);
}

enum { ROUNDS = OC_LAST_BITS | OC_SIGN_OF_ZERO };

const oc_decomposition oc_loss_lowerings[] = {
    {"NegativeLogLikelihoodLoss", .needs = OC_NEEDS_FLOATS, .changes = ROUNDS, .rule = lower_loss},
    {"SoftmaxCrossEntropyLoss", .needs = OC_NEEDS_FLOATS, .changes = ROUNDS, .rule = lower_loss},
    {0},
};
