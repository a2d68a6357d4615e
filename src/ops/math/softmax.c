/* Softmax, LogSoftmax and Hardmax. Before opset 13 they take all axes from `axis` on as one. */
#include "ops/math/elementary.h"
#include "ops/math/lanes.h"
#include "ops/math/totals.h"

typedef struct {
    void (*on_doubles)(double *x, int64_t length);
    void (*on_narrower)(double *x, int64_t length);
    oc_job_part *on_float_rows; /* or NULL */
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

typedef struct {
    const float *x;
    float *y;
    int64_t length;
} float_rows;

enum { PARTS = 32, STRETCH = 16 * PARTS };

/* A NaN may be passed over, as it will spoil the sum. */
OC_INLINE float largest_float(const float *x, int64_t length) {
    float parts[PARTS];
    for (int i = 0; i < PARTS; i++)
        parts[i] = -INFINITY;
    int64_t done = 0;
    for (; done + PARTS <= length; done += PARTS)
#pragma GCC unroll 1 /* so that it is this loop that becomes a vector */
        for (int i = 0; i < PARTS; i++)
            parts[i] = x[done + i] > parts[i] ? x[done + i] : parts[i];
    for (int i = 0; done + i < length; i++)
        parts[i] = x[done + i] > parts[i] ? x[done + i] : parts[i];
    for (int half = PARTS / 2; half > 0; half /= 2)
        for (int i = 0; i < half; i++)
            parts[i] = parts[i + half] > parts[i] ? parts[i + half] : parts[i];
    return parts[0];
}

/* Attention spends more time here than in its products, if it goes through doubles. */
OC_VECTORIZED static void softmax_float_rows(const void *context, int64_t first, int64_t end,
                                             void *room) {
    (void)room;
    const float_rows rows = *(const float_rows *)context;
    for (int64_t row = first; row < end; row++) {
        const float *x = rows.x + row * rows.length;
        float *y = rows.y + row * rows.length;
        float largest = largest_float(x, rows.length);
        double sum = 0;
        for (int64_t done = 0; done < rows.length; done += STRETCH) {
            double powers[STRETCH];
            int64_t count = oc_min(STRETCH, rows.length - done);
            for (int64_t i = 0; i < count; i++)
                powers[i] = y[done + i] = oc_raised_exp(x[done + i] - largest);
            sum += oc_sum_of(powers, count);
        }
        float share = (float)(1 / sum);
        for (int64_t i = 0; i < rows.length; i++)
            y[i] *= share;
    }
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
    if (!y || !read_axis(call, &axis))
        return false;
    int64_t end = call->version < 13 ? x->rank : axis + 1;
    if (!n->on_float_rows || x->dtype != OC_FLOAT || end < x->rank || x->count == 0)
        return oc_map_lanes(call, x, axis, end,
                            x->dtype == OC_DOUBLE ? n->on_doubles : n->on_narrower, y);
    float_rows rows = {x->data, y->data, oc_product(x->dims + axis, end - axis)};
    oc_share_out(&(oc_job){x->count / rows.length, (double)x->count, n->on_float_rows, &rows});
    return true;
}

const oc_operator oc_softmax_ops[] = {
    OC_OP("Softmax", OC_NORMALIZATION, infer_softmax, run_softmax, OC_BLURS | OC_FLOAT16_SAFE,
          .data = &(const normalizer){oc_lane_softmax, rough_softmax, softmax_float_rows},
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
