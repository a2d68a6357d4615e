/* CausalConvWithState: a depthwise convolution over the past, carried from call to call. */
#include "ops/family.h"

enum { INPUT, WEIGHTS, BIAS, PAST };
enum { OUTPUT, PRESENT, OUTPUTS };

static bool read_activation(oc_call *call, int *activation) {
    static const char *const names[] = {"none", "silu", "swish", NULL};
    return oc_call_choice(call, "activation", names, activation);
}

static bool infer_causal_conv(oc_call *call) {
    int activation = 0;
    if (!oc_expect_rank(call, INPUT, 3, 3) || !oc_expect_rank(call, WEIGHTS, 3, 3) ||
        !read_activation(call, &activation))
        return false;
    const oc_dim *x = oc_input_dims(call, INPUT);
    oc_dim taps = oc_input_dims(call, WEIGHTS)[2];
    int64_t dilation = oc_call_int(call, "dilation", 1);
    if (dilation < 1 || oc_dim_is(taps, 0))
        return oc_call_fail(call, "the kernel's size and the dilation must be at least 1");
    oc_dim history = oc_dim_mul(oc_dim_sub(taps, oc_dim_of(1)), oc_dim_of(dilation));
    if (oc_dim_is_number(taps, NULL) && !oc_dim_less(history, oc_dim_of(INT64_MAX / 2)))
        return oc_call_fail(call, "the dilated kernel is too long");
    oc_set_output_shape(call, OUTPUT, 3, x);
    oc_set_output_shape(call, PRESENT, OC_DIMS(x[0], x[1], history));
    return oc_expect_shape(call, WEIGHTS, OC_DIMS(x[1], oc_dim_of(1), taps)) &&
           oc_expect_shape(call, BIAS, 1, &x[1]) &&
           oc_expect_shape(call, PAST, OC_DIMS(x[0], x[1], history));
}

static bool run_causal_conv(oc_call *call) {
    oc_tensor *outputs[OUTPUTS];
    if (!oc_make_outputs(call, OUTPUTS, outputs))
        return false;
    if (oc_all_empty(OUTPUTS, outputs))
        return true;
    const oc_tensor *x = oc_input(call, INPUT);
    const oc_tensor *past = oc_input(call, PAST);
    int64_t channels = x->dims[1];
    int64_t length = x->dims[2];
    int64_t taps = oc_input(call, WEIGHTS)->dims[2];
    int64_t dilation = oc_call_int(call, "dilation", 1);
    int64_t history = (taps - 1) * dilation;
    int activation = 0;
    const double *weights = NULL;
    const double *bias = NULL;
    double *samples = NULL;
    if (!read_activation(call, &activation) || !oc_read_doubles(call, WEIGHTS, &weights) ||
        !oc_read_doubles(call, BIAS, &bias) || !oc_new_doubles(call, 1, history + length, &samples))
        return false;
    for (int64_t row = 0; row < x->dims[0] * channels; row++) {
        memset(samples, 0, (size_t)history * sizeof *samples);
        if (past)
            oc_tensor_read(past, row * history, history, OC_DOUBLE, samples);
        oc_tensor_read(x, row * length, length, OC_DOUBLE, samples + history);
        oc_write_doubles(outputs[PRESENT], row * history, history, samples + length);
        /* Each result takes the place of the oldest sample in it, which no later one needs. */
        for (int64_t t = 0; t < length; t++) {
            double sum = bias ? bias[row % channels] : 0;
            for (int64_t tap = 0; tap < taps; tap++)
                sum += weights[row % channels * taps + tap] * samples[t + tap * dilation];
            samples[t] = activation ? sum / (1 + exp(-sum)) : sum;
        }
        oc_write_doubles(outputs[OUTPUT], row * length, length, samples);
    }
    return true;
}

static double work_of_causal_conv(const oc_call *call) {
    return oc_count_of(call, 0) * oc_size_of(call, 1, -1);
}

const oc_operator oc_causal_conv_ops[] = {
    OC_OP("CausalConvWithState", OC_LAYER, infer_causal_conv, run_causal_conv, 0, .weights = 1,
          .work = work_of_causal_conv),
    {0},
};
