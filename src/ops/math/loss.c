/* NegativeLogLikelihoodLoss, and SoftmaxCrossEntropyLoss, which is that after a LogSoftmax. */
#include "ops/math/lanes.h"

enum { SCORES, LABELS, WEIGHTS };
enum { MEAN, SUM, NONE };
static const char *const reductions[] = {"mean", "sum", "none", NULL};

static bool infer_loss(oc_call *call) {
    int64_t rank = oc_input_rank(call, SCORES);
    const oc_dim *dims = oc_input_dims(call, SCORES);
    int reduction = MEAN;
    if (!oc_call_choice(call, "reduction", reductions, &reduction) ||
        !oc_expect_rank(call, SCORES, 2, INT64_MAX) ||
        !oc_expect_rank(call, LABELS, rank - 1, rank - 1))
        return false;
    oc_dim *samples = OC_NEW_ARRAY(call->arena, oc_dim, rank - 1);
    for (int64_t i = 0; i < rank - 1; i++)
        if (!oc_unify(call, "the sizes of the scores and the labels", dims[i + (i > 0)],
                      oc_input_dims(call, LABELS)[i], &samples[i]))
            return false;
    oc_set_output_shape(call, 0, reduction == NONE ? rank - 1 : 0, samples);
    oc_set_output_shape(call, 1, rank, dims);
    oc_dim classes = dims[1];
    return !oc_has_input(call, WEIGHTS) ||
           (oc_expect_rank(call, WEIGHTS, 1, 1) &&
            oc_unify(call, "the numbers of classes and of weights", classes,
                     oc_input_dims(call, WEIGHTS)[0], &classes));
}

static bool put_losses(oc_call *call, const oc_tensor *log_probabilities) {
    const oc_tensor *labels = oc_input(call, LABELS);
    const oc_tensor *weights = oc_input(call, WEIGHTS);
    oc_tensor *y = oc_output(call, 0);
    int reduction = MEAN;
    if (!y || !oc_call_choice(call, "reduction", reductions, &reduction))
        return false;
    bool ignores = oc_call_attr(call, "ignore_index") != NULL;
    int64_t ignored = oc_call_int(call, "ignore_index", 0);
    int64_t classes = log_probabilities->dims[1];
    oc_lanes lanes = {.length = classes, .stride = oc_product(labels->dims + 1, labels->rank - 1)};
    double total = 0;
    double total_weight = 0;
    for (int64_t i = 0; i < labels->count; i++) {
        int64_t label = oc_tensor_int(labels, i);
        if (ignores && label == ignored)
            continue;
        if (label < 0 || label >= classes)
            return oc_call_fail(call, "the label %" PRId64 " is not one of %" PRId64 " classes",
                                label, classes);
        double weight = weights ? oc_tensor_real(weights, label) : 1;
        double loss = -weight * oc_tensor_real(log_probabilities,
                                               oc_lane_start(&lanes, i) + label * lanes.stride);
        if (reduction == NONE)
            oc_tensor_write(y, i, 1, OC_DOUBLE, &loss);
        total += loss;
        total_weight += weight;
    }
    if (reduction != NONE)
        oc_tensor_write(y, 0, 1, OC_DOUBLE,
                        &(double){reduction == MEAN ? total / total_weight : total});
    return true;
}

static bool run_likelihood(oc_call *call) {
    return put_losses(call, oc_input(call, SCORES));
}

static bool run_cross_entropy(oc_call *call) {
    const oc_tensor *x = oc_input(call, SCORES);
    bool is_output = oc_has_output(call, 1);
    oc_tensor *logs =
        is_output ? oc_output(call, 1) : oc_call_new_tensor(call, x->dtype, x->rank, x->dims);
    bool ok =
        logs && oc_map_lanes(call, x, 1, 2, oc_lane_log_softmax, logs) && put_losses(call, logs);
    if (!is_output)
        oc_tensor_release(logs);
    return ok;
}

const oc_operator oc_loss_ops[] = {
    OC_OP("NegativeLogLikelihoodLoss", OC_OTHER, infer_loss, run_likelihood, 0,
          .roles = {[1] = OC_ROLE_CLASSES}),
    OC_OP("SoftmaxCrossEntropyLoss", OC_OTHER, infer_loss, run_cross_entropy, OC_WIDENS,
          .roles = {[1] = OC_ROLE_CLASSES}),
    {0},
};
