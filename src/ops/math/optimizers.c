/* Adagrad, Adam and Momentum: one step of gradient descent.
 * After the rate and the step's number come all parameters, then their gradients, then each kind
 * of state. The outputs are in the same order, without the gradients. */
#include "ops/family.h"

enum { RATE, STEP, FIRST_TENSOR, MOST_STATES = 2 };

typedef struct {
    double rate, step, alpha, beta, epsilon, decay, shrinkage;
    bool is_nesterov;
} settings;

typedef struct {
    uint8_t state_count;
    /* Brings one element's state up to date, and returns the element's new value. */
    double (*update)(const settings *s, double x, double gradient, double *state);
} optimizer;

static double adagrad(const settings *s, double x, double gradient, double *squares) {
    *squares += gradient * gradient;
    return x - s->rate / (1 + s->step * s->decay) * gradient / (sqrt(*squares) + s->epsilon);
}

static double adam(const settings *s, double x, double gradient, double *moments) {
    moments[0] = s->alpha * moments[0] + (1 - s->alpha) * gradient;
    moments[1] = s->beta * moments[1] + (1 - s->beta) * gradient * gradient;
    double rate = s->rate;
    if (s->step > 0)
        rate *= sqrt(1 - pow(s->beta, s->step)) / (1 - pow(s->alpha, s->step));
    return (1 - s->shrinkage) * (x - rate * moments[0] / (sqrt(moments[1]) + s->epsilon));
}

static double momentum(const settings *s, double x, double gradient, double *velocity) {
    *velocity = s->alpha * *velocity + (s->step > 0 ? s->beta : 1) * gradient;
    return x - s->rate * (s->is_nesterov ? gradient + s->alpha * *velocity : *velocity);
}

static size_t state_count(const oc_call *call) {
    return ((const optimizer *)call->op->data)->state_count;
}

static size_t parameter_count(const oc_call *call) {
    return call->output_count / (1 + state_count(call));
}

static bool infer_parameter(oc_call *call, size_t parameter) {
    size_t x = FIRST_TENSOR + parameter, stride = parameter_count(call);
    int64_t rank = oc_input_rank(call, x);
    for (size_t i = x + stride; i < call->input_count; i += stride)
        if (!oc_expect_broadcast_to(call, i, rank, oc_input_dims(call, x)))
            return false;
    for (size_t i = parameter; i < call->output_count; i += stride)
        oc_set_output_type(call, i, call->inputs[x].type);
    return true;
}

static bool infer_optimizer(oc_call *call) {
    size_t count = parameter_count(call), states = state_count(call);
    if (call->input_count != FIRST_TENSOR + count * (2 + states) ||
        call->output_count != count * (1 + states))
        return oc_call_fail(call, "each parameter takes %zu inputs and gives %zu outputs",
                            2 + states, 1 + states);
    for (size_t i = 0; i < call->input_count; i++)
        if (!oc_has_input(call, i))
            return oc_call_fail(call, "input %zu is missing", i);
    int mode;
    bool ok = oc_expect_scalar(call, RATE) && oc_expect_scalar(call, STEP) &&
              oc_call_choice(call, "mode", (const char *[]){"standard", "nesterov", NULL}, &mode);
    for (size_t i = 0; ok && i < count; i++)
        ok = infer_parameter(call, i);
    return ok;
}

static bool update_parameter(oc_call *call, const settings *s, size_t parameter,
                             oc_tensor *const *outputs) {
    enum { X, GRADIENT, FIRST_STATE };
    const optimizer *method = call->op->data;
    size_t first = FIRST_TENSOR + parameter, stride = parameter_count(call);
    size_t count = method->state_count;
    const oc_tensor *like = oc_input(call, first);
    const double *given[FIRST_STATE + MOST_STATES];
    for (size_t k = 0; k < FIRST_STATE + count; k++) {
        given[k] = oc_input_broadcast(call, first + k * stride, OC_DOUBLE, like->rank, like->dims);
        if (!given[k])
            return false;
    }
    double penalty = oc_call_float(call, "norm_coefficient", 0);
    for (int64_t i = 0; i < like->count; i++) {
        double x = given[X][i], results[1 + MOST_STATES];
        for (size_t k = 0; k < count; k++)
            results[1 + k] = given[FIRST_STATE + k][i];
        results[0] = method->update(s, x, penalty * x + given[GRADIENT][i], results + 1);
        for (size_t k = 0; k <= count; k++)
            oc_write_doubles(outputs[parameter + k * stride], i, 1, &results[k]);
    }
    return true;
}

static bool run_optimizer(oc_call *call) {
    settings s = {
        .alpha = oc_call_float(call, "alpha", 0),
        .beta = oc_call_float(call, "beta", 0),
        .epsilon = oc_call_float(call, "epsilon", 0),
        .decay = oc_call_float(call, "decay_factor", 0),
        .shrinkage = oc_call_float(call, "norm_coefficient_post", 0),
        .is_nesterov = oc_same(oc_call_string(call, "mode", ""), "nesterov"),
    };
    oc_tensor_read(oc_input(call, RATE), 0, 1, OC_DOUBLE, &s.rate);
    oc_tensor_read(oc_input(call, STEP), 0, 1, OC_DOUBLE, &s.step);
    oc_tensor **outputs = OC_NEW_ARRAY(call->arena, oc_tensor *, call->output_count);
    bool ok = oc_make_outputs(call, call->output_count, outputs);
    for (size_t i = 0; ok && i < parameter_count(call); i++)
        ok = update_parameter(call, &s, i, outputs);
    return ok;
}

const oc_operator oc_optimizer_ops[] = {
    OC_OP("Adagrad", OC_OTHER, infer_optimizer, run_optimizer, 0,
          .data = &(const optimizer){1, adagrad}),
    OC_OP("Adam", OC_OTHER, infer_optimizer, run_optimizer, 0, .data = &(const optimizer){2, adam}),
    OC_OP("Momentum", OC_OTHER, infer_optimizer, run_optimizer, 0,
          .data = &(const optimizer){1, momentum}),
    {0},
};
