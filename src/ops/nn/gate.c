#include "ops/nn/gate.h"

#include <math.h>

static double affine(double x, const oc_gate *gate) {
    return gate->alpha * x + gate->beta;
}

static double elu(double x, const oc_gate *gate) {
    return x < 0 ? gate->alpha * expm1(x) : x;
}

static double hard_sigmoid(double x, const oc_gate *gate) {
    double y = affine(x, gate);
    if (y < 0)
        return 0;
    return y > 1 ? 1 : y;
}

static double leaky_relu(double x, const oc_gate *gate) {
    return x < 0 ? gate->alpha * x : x;
}

static double scaled_tanh(double x, const oc_gate *gate) {
    return gate->alpha * tanh(gate->beta * x);
}

static double sigmoid(double x, const oc_gate *gate) {
    (void)gate;
    return 1 / (1 + exp(-x));
}

static double softplus(double x, const oc_gate *gate) {
    (void)gate;
    return fmax(x, 0) + log1p(exp(-fabs(x)));
}

static double softsign(double x, const oc_gate *gate) {
    (void)gate;
    return x / (1 + fabs(x));
}

static double thresholded_relu(double x, const oc_gate *gate) {
    return x < gate->alpha ? 0 : x;
}

typedef struct {
    const char *name;
    int parameters; /* none, alpha, or alpha and beta */
    oc_gate defaults;
} gate_kind;

static const gate_kind kinds[] = {
    {"Affine", 2, {affine, 1, 0}},
    {"Elu", 1, {elu, 1}},
    {"HardSigmoid", 2, {hard_sigmoid, 0.2F, 0.5}},
    {"LeakyRelu", 1, {leaky_relu, 0.01F}},
    {"Relu", 0, {thresholded_relu, 0}},
    {"ScaledTanh", 2, {scaled_tanh, 1, 1}},
    {"Sigmoid", 0, {sigmoid}},
    {"Softplus", 0, {softplus}},
    {"Softsign", 0, {softsign}},
    {"Tanh", 0, {scaled_tanh, 1, 1}},
    {"ThresholdedRelu", 1, {thresholded_relu, 1}},
};

static const gate_kind *find_kind(const char *name) {
    for (size_t i = 0; i < OC_COUNT(kinds); i++)
        if (oc_same_letters(kinds[i].name, name))
            return &kinds[i];
    return NULL;
}

/* A list of parameters serves, in turn, the functions that take one. */
static void take_parameter(const oc_attr *list, size_t *taken, double *parameter) {
    if (oc_attr_floats(list) && *taken < oc_attr_count(list))
        *parameter = oc_attr_floats(list)[(*taken)++];
}

bool oc_read_gates(oc_call *call, int64_t directions, int64_t count, const char *const *defaults,
                   oc_gate *gates) {
    const oc_attr *attr = oc_call_attr(call, "activations");
    const oc_string *names = oc_attr_count(attr) > 0 ? oc_attr_strings(attr) : NULL;
    if (names && (int64_t)oc_attr_count(attr) < directions * count)
        return oc_call_fail(call, "activations must name %" PRId64 " functions",
                            directions * count);
    size_t alphas = 0;
    size_t betas = 0;
    for (int64_t i = 0; i < directions * count; i++) {
        const char *name = names ? names[i].bytes : defaults[i % count];
        const gate_kind *kind = find_kind(name);
        if (!kind)
            return oc_call_fail(call, "there is no activation function '%s'", name);
        gates[i] = kind->defaults;
        if (kind->parameters > 0)
            take_parameter(oc_call_attr(call, "activation_alpha"), &alphas, &gates[i].alpha);
        if (kind->parameters > 1)
            take_parameter(oc_call_attr(call, "activation_beta"), &betas, &gates[i].beta);
    }
    return true;
}
