/* The functions that a recurrent layer can name in its `activations`. */
#include "recurrent.h"

#include <locale.h>
#include <string.h>
#include <strings.h>

static const oc_activation known[] = {
    {"Affine", 2, 1, 0, "(x, alpha, beta) => (y) { y = Add(Mul(x, alpha), beta) }"},
    {"Elu", 1, 1},
    {"HardSigmoid", 2, 0.2F, 0.5F},
    {"LeakyRelu", 1, 0.01F},
    {"Relu"},
    {"ScaledTanh", 2, 1, 1, "(x, alpha, beta) => (y) { y = Mul(Tanh(Mul(x, beta)), alpha) }"},
    {"Sigmoid"},
    {"Softplus"},
    {"Softsign"},
    {"Tanh"},
    /* Unlike the operator of this name, it lets the threshold itself through. */
    {"ThresholdedRelu", 1, 1, 0, "(x, alpha, beta) => (y) { y = Where(Less(x, alpha), 0, x) }"},
};

static const oc_activation *find_activation(const char *name) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0); /* in Turkish, I is no capital i */
    const oc_activation *found = NULL;
    for (size_t i = 0; i < OC_COUNT(known); i++)
        if (strcasecmp_l(known[i].name, name, plain) == 0)
            found = &known[i];
    freelocale(plain);
    return found;
}

static float next_or(const oc_node *node, const char *name, size_t *next, float fallback) {
    const oc_attr *list = oc_node_attr(node, name);
    return *next < oc_attr_count(list) ? oc_attr_floats(list)[(*next)++] : fallback;
}

bool oc_read_activations(oc_rewriter *rewriter, const oc_node *node, const oc_cell_kind *kind,
                         size_t directions, oc_activation *activations) {
    const oc_attr *stated = oc_node_attr(node, "activations");
    size_t next_alpha = 0;
    size_t next_beta = 0;
    if (oc_attr_count(stated) > 0 && oc_attr_count(stated) < directions * kind->activations)
        return oc_decline(rewriter, "it names too few activations");
    for (size_t i = 0; i < directions * kind->activations; i++) {
        const char *name = oc_attr_count(stated) ? oc_attr_strings(stated)[i].bytes
                                                 : kind->default_activations[i % kind->activations];
        const oc_activation *found = find_activation(name);
        if (!found)
            return oc_decline(rewriter, "its activation '%s' is unknown", name);
        if (strcmp(found->name, "ThresholdedRelu") == 0 &&
            !oc_operator_exists(oc_node_graph(node), "Where", OC_UNDEFINED))
            return oc_decline(rewriter, "its activation needs opset 9; run UpgradeOpset first");
        activations[i] = *found;
        if (found->parameters >= 1)
            activations[i].alpha = next_or(node, "activation_alpha", &next_alpha, found->alpha);
        if (found->parameters >= 2)
            activations[i].beta = next_or(node, "activation_beta", &next_beta, found->beta);
    }
    return true;
}

oc_value *oc_emit_activation(const oc_recurrent_cell *cell, size_t index, oc_value *x) {
    oc_rewriter *rewriter = cell->rewriter;
    const oc_activation *activation = &cell->activations[index];
    if (activation->formula) {
        oc_value *alpha = oc_number_like(rewriter, x, activation->alpha);
        oc_value *inputs[] = {x, alpha, oc_number_like(rewriter, x, activation->beta)};
        return oc_emit_formula(rewriter, cell->node, activation->formula, OC_COUNT(inputs), inputs);
    }
    oc_node *node = OC_EMIT(rewriter, activation->name, x);
    if (activation->parameters >= 1)
        oc_node_set_float(node, "alpha", activation->alpha);
    if (activation->parameters >= 2)
        oc_node_set_float(node, "beta", activation->beta);
    return oc_result(rewriter, node);
}
