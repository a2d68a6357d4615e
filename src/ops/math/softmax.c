/* Softmax, LogSoftmax and Hardmax. Before opset 13 they take all axes from `axis` on as one. */
#include "ops/math/lanes.h"

typedef struct {
    void (*apply)(double *x, int64_t length);
} normalizer;

static int64_t first_largest(const double *x, int64_t length) {
    int64_t best = 0;
    for (int64_t i = 1; i < length; i++)
        if (x[i] > x[best])
            best = i;
    return best;
}

void oc_lane_softmax(double *x, int64_t length) {
    double largest = x[first_largest(x, length)];
    double sum = 0;
    for (int64_t i = 0; i < length; i++) {
        x[i] = exp(x[i] - largest);
        sum += x[i];
    }
    for (int64_t i = 0; i < length; i++)
        x[i] /= sum;
}

void oc_lane_log_softmax(double *x, int64_t length) {
    double largest = x[first_largest(x, length)];
    double sum = 0;
    for (int64_t i = 0; i < length; i++) {
        x[i] -= largest;
        sum += exp(x[i]);
    }
    double log_sum = log(sum);
    for (int64_t i = 0; i < length; i++)
        x[i] -= log_sum;
}

static void hardmax(double *x, int64_t length) {
    int64_t best = first_largest(x, length);
    for (int64_t i = 0; i < length; i++)
        x[i] = i == best;
}

/* Before opset 11 the axis may equal the rank, which leaves lanes of one element. */
static bool read_axis(oc_call *call, int64_t *axis) {
    *axis = oc_call_int(call, "axis", 0);
    return (call->version < 11 && *axis == oc_input_rank(call, 0)) || oc_lane_axis(call, axis);
}

static bool infer_softmax(oc_call *call) {
    int64_t axis = 0;
    return read_axis(call, &axis) && oc_infer_same_shape(call);
}

static bool run_softmax(oc_call *call) {
    const normalizer *n = call->op->data;
    const oc_tensor *x = oc_input(call, 0);
    oc_tensor *y = oc_output(call, 0);
    int64_t axis = 0;
    return y && read_axis(call, &axis) &&
           oc_map_lanes(call, x, axis, call->version < 13 ? x->rank : axis + 1, n->apply, y);
}

const oc_op oc_softmax_ops[] = {
    {"Softmax", infer_softmax, run_softmax, 0, &(const normalizer){oc_lane_softmax}},
    {"LogSoftmax", infer_softmax, run_softmax, 0, &(const normalizer){oc_lane_log_softmax}},
    {"Hardmax", infer_softmax, run_softmax, OC_OP_STEPS, &(const normalizer){hardmax}},
    {0},
};
