/* Finds the floats whose absolute error counts, however large they are, by going back from the
 * nodes that read them. Samples cannot tell, as they may hold only small numbers. */
#include "mix.h"

static const char microsoft[] = "com.microsoft";

static const struct {
    const char *domain, *op_type;
    size_t first, last; /* operands */
    unsigned need;
} readers[] = {
    {"", "Cos", 0, 0, OC_AS_ANGLE},
    {"", "Sin", 0, 0, OC_AS_ANGLE},
    {"", "Tan", 0, 0, OC_AS_ANGLE},
    {"", "Exp", 0, 0, OC_AS_SCORE},
    {"", "LogSoftmax", 0, 0, OC_AS_SCORE},
    {"", "Softmax", 0, 0, OC_AS_SCORE},
    {"", "Attention", 3, 3, OC_AS_SCORE},
    {microsoft, "Attention", 5, 5, OC_AS_SCORE},
    {microsoft, "MultiHeadAttention", 5, 5, OC_AS_SCORE},
    {microsoft, "GroupQueryAttention", 10, 10, OC_AS_SCORE},
    {"", "Ceil", 0, 0, OC_AS_INTEGER},
    {"", "Equal", 0, 1, OC_AS_INTEGER},
    {"", "Floor", 0, 0, OC_AS_INTEGER},
    {"", "Mod", 0, 1, OC_AS_INTEGER},
    {"", "OneHot", 0, 1, OC_AS_INTEGER},
    {"", "Range", 0, 2, OC_AS_INTEGER},
    {"", "Round", 0, 0, OC_AS_INTEGER},
};

static unsigned needs_of(const oc_mix *mix, const oc_value *value) {
    return value ? mix->values[oc_value_id(value)].needs : 0;
}

static unsigned own_need(const oc_node *node, size_t operand) {
    if (oc_node_is(node, "Cast") || oc_node_is(node, "CastLike"))
        return oc_dtype_is_integer(oc_value_dtype(oc_node_output(node, 0))) ? OC_AS_INTEGER : 0;
    for (size_t i = 0; i < OC_COUNT(readers); i++)
        if (operand >= readers[i].first && operand <= readers[i].last &&
            oc_node_is_in(node, readers[i].domain, readers[i].op_type))
            return readers[i].need;
    return 0;
}

unsigned oc_inherited_needs(const oc_mix *mix, const oc_node *node, size_t operand) {
    unsigned needs = 0, origins = 0;
    OC_FOR_OUTPUTS(output, node) {
        needs |= needs_of(mix, output);
        origins |= mix->values[oc_value_id(output)].origins;
    }
    bool is_addend = oc_node_is(node, "Gemm") && operand == 2;
    if (oc_is_bounded(node) ||
        (oc_node_class(node) == OC_LAYER && (origins & OC_OF_DATA) && !is_addend))
        return needs & OC_AS_ANGLE;
    /* A large divisor makes scores smaller. */
    if (oc_node_is(node, "Div") && operand == 1 && oc_value_constant(oc_node_input(node, 1)))
        return needs & ~(unsigned)OC_AS_SCORE;
    return needs;
}

static bool has_learned_weights(const oc_node *node) {
    return oc_node_class(node) == OC_LAYER &&
           oc_constant_count(oc_node_weights(node)) >= OC_SMALLEST_TABLE;
}

/* Returns whether that is news, as those below do. */
static bool add_needs(const oc_mix *mix, const oc_value *value, unsigned needs) {
    if (!value || !oc_may_be_float(value))
        return false;
    if (has_learned_weights(oc_value_producer(value)))
        needs &= OC_AS_SCORE;
    unsigned before = needs_of(mix, value);
    mix->values[oc_value_id(value)].needs |= needs;
    return needs_of(mix, value) != before;
}

static bool hand_back(const oc_mix *mix, const oc_value *from, const oc_value *to) {
    return add_needs(mix, to, needs_of(mix, from));
}

static bool trace_ports(const oc_mix *mix, const oc_node *node, const oc_graph *body) {
    oc_body_ports ports = oc_ports_of(node, body);
    bool has_news = false;
    for (size_t i = ports.skipped; i < oc_graph_output_count(body); i++) {
        const oc_value *result = oc_node_output(node, i - ports.skipped);
        has_news |= hand_back(mix, result, oc_graph_output(body, i));
        if (i < ports.carried_end) {
            const oc_value *state = oc_graph_input(body, i + ports.skipped);
            has_news |= hand_back(mix, result, state);
            has_news |= hand_back(mix, state, oc_graph_output(body, i));
        }
    }
    for (size_t i = 0; i < oc_graph_input_count(body); i++)
        has_news |= hand_back(mix, oc_graph_input(body, i), oc_node_input(node, ports.first + i));
    return has_news;
}

static bool trace_graph(const oc_mix *mix, const oc_graph *graph) {
    bool has_news = false;
    for (oc_node *node = oc_graph_last_node(graph); node; node = oc_node_previous(node)) {
        for (size_t i = 0; oc_node_subgraph(node, i); i++) {
            has_news |= trace_graph(mix, oc_node_subgraph(node, i));
            has_news |= trace_ports(mix, node, oc_node_subgraph(node, i));
        }
        if (oc_node_function(node))
            has_news |= trace_ports(mix, node, oc_node_function(node));
        for (size_t i = 0; !oc_node_subgraph(node, 0) && i < oc_node_input_count(node); i++)
            has_news |= add_needs(mix, oc_node_input(node, i),
                                  own_need(node, i) | oc_inherited_needs(mix, node, i));
    }
    return has_news;
}

void oc_trace_needs(oc_mix *mix) {
    const oc_model *model = oc_rewriter_model(mix->rewriter);
    for (bool has_news = true; has_news;) {
        has_news = false;
        for (size_t i = 0; oc_model_root(model, i); i++)
            has_news |= trace_graph(mix, oc_model_root(model, i));
    }
}
