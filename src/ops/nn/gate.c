#include "ops/nn/gate.h"

enum { AFFINE, ELU, HARD_SIGMOID, LEAKY_RELU, SIGMOID, SOFTPLUS, SOFTSIGN, TANH, THRESHOLDED_RELU };

double oc_apply_gate(const oc_gate *gate, double x) {
    double line = gate->alpha * x + gate->beta;
    switch (gate->function) {
    case AFFINE: return line;
    case ELU: return x < 0 ? gate->alpha * expm1(x) : x;
    case HARD_SIGMOID: return line < 0 ? 0 : line > 1 ? 1 : line;
    case LEAKY_RELU: return x < 0 ? gate->alpha * x : x;
    case SIGMOID: return 1 / (1 + exp(-x));
    case SOFTPLUS: return fmax(x, 0) + log1p(exp(-fabs(x)));
    case SOFTSIGN: return x / (1 + fabs(x));
    case TANH: return gate->alpha * tanh(gate->beta * x);
    default: return x < gate->alpha ? 0 : x;
    }
}

typedef struct {
    const char *name;
    int parameters; /* none, alpha, or alpha and beta */
    oc_gate defaults;
} gate_kind;

static const gate_kind kinds[] = {
    {"Affine", 2, {AFFINE, 1, 0}},
    {"Elu", 1, {ELU, 1}},
    {"HardSigmoid", 2, {HARD_SIGMOID, 0.2F, 0.5}},
    {"LeakyRelu", 1, {LEAKY_RELU, 0.01F}},
    {"Relu", 0, {THRESHOLDED_RELU, 0}},
    {"ScaledTanh", 2, {TANH, 1, 1}},
    {"Sigmoid", 0, {SIGMOID}},
    {"Softplus", 0, {SOFTPLUS}},
    {"Softsign", 0, {SOFTSIGN}},
    {"Tanh", 0, {TANH, 1, 1}},
    {"ThresholdedRelu", 1, {THRESHOLDED_RELU, 1}},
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
