/* Softmax, LogSoftmax and Hardmax. Before opset 13 they take all axes from `axis` on as one. */
#include "ops/math/elementary.h"
#include "ops/math/lanes.h"
#include "ops/math/totals.h"

typedef struct {
    void (*on_doubles)(double *x, int64_t length);
    void (*on_narrower)(double *x, int64_t length);
} normalizer;

OC_INLINE void softmax(double *x, int64_t length, bool is_rough) {
    double largest = oc_largest_of(x, length);
    for (int64_t i = 0; i < length; i++)
        x[i] = is_rough ? oc_rough_exp(x[i] - largest) : exp(x[i] - largest);
    double share = 1 / oc_sum_of(x, length);
    for (int64_t i = 0; i < length; i++)
        x[i] *= share;
}

void oc_lane_softmax(double *x, int64_t length) {
    softmax(x, length, false);
}

OC_VECTORIZED static void rough_softmax(double *x, int64_t length) {
    softmax(x, length, true);
}

OC_INLINE void log_softmax(double *x, int64_t length, bool is_rough) {
    enum { BLOCK = 256 };
    double largest = oc_largest_of(x, length);
    for (int64_t i = 0; i < length; i++)
        x[i] -= largest;
    double sum = 0;
    for (int64_t done = 0; done < length; done += BLOCK) {
        double powers[BLOCK];
        int64_t count = oc_min(BLOCK, length - done);
        for (int64_t i = 0; i < count; i++)
            powers[i] = is_rough ? oc_rough_exp(x[done + i]) : exp(x[done + i]);
        sum += oc_sum_of(powers, count);
    }
    double log_sum = log(sum);
    for (int64_t i = 0; i < length; i++)
        x[i] -= log_sum;
}

void oc_lane_log_softmax(double *x, int64_t length) {
    log_softmax(x, length, false);
}

OC_VECTORIZED static void rough_log_softmax(double *x, int64_t length) {
    log_softmax(x, length, true);
}

static void hardmax(double *x, int64_t length) {
    int64_t best = oc_best_score(x, length);
    for (int64_t i = 0; i < length; i++)
        x[i] = i == best;
}

/* Before opset 11 the axis may equal the rank, which leaves lanes of one element. */
static bool read_axis(oc_call *call, int64_t *axis) {
    *axis = oc_call_int(call, "axis", 0);
    return (call->version < 11 && *axis == oc_input_rank(call, 0)) || oc_axis_attr(call, 0, axis);
}

static bool infer_softmax(oc_call *call) {
    int64_t axis = 0;
    return read_axis(call, &axis) && oc_infer_same_shape(call);
}

static bool run_softmax(oc_call *call) {
    const normalizer *n = call->op->data;
    const oc_tensor *x = oc_input(call, 0);
    oc_tensor *y = oc_output_in_place(call, 0);
    int64_t axis = 0;
    return y && read_axis(call, &axis) &&
           oc_map_lanes(call, x, axis, call->version < 13 ? x->rank : axis + 1,
                        x->dtype == OC_DOUBLE ? n->on_doubles : n->on_narrower, y);
}

const oc_operator oc_softmax_ops[] = {
    OC_OP("Softmax", OC_NORMALIZATION, infer_softmax, run_softmax, OC_BLURS | OC_FLOAT16_SAFE,
          .data = &(const normalizer){oc_lane_softmax, rough_softmax},
          OC_CURVE(oc_derive_limits, .high = 1), OC_FORGETS(OC_NEAR_ZERO),
          .map_axes = oc_map_softmax),
    OC_OP("LogSoftmax", OC_NORMALIZATION, infer_softmax, run_softmax, OC_BLURS,
          .data = &(const normalizer){oc_lane_log_softmax, rough_log_softmax},
          OC_CURVE(oc_derive_limits, .low = -INFINITY), OC_FORGETS(OC_NEAR_ZERO),
          .map_axes = oc_map_softmax),
    OC_OP("Hardmax", OC_NORMALIZATION, infer_softmax, run_softmax, OC_JUMPS,
          .data = &(const normalizer){hardmax, hardmax},
          OC_CURVE(oc_derive_limits, OC_WHOLE, .high = 1), OC_OPEN(oc_open_nan),
          .map_axes = oc_map_hardmax),
    {0},
};
