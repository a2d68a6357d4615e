/* Finds the floats that no sample can vouch for. Samples have short sequences, in which a position
 * is exact in 16 bits, and they may never set a mask such as -1e9. */
#include "mix.h"

#include <math.h>

static const char *const periodic[] = {"Cos", "Sin", "Tan", NULL};

static oc_mix_value *facts(const oc_mix *mix, const oc_value *value) {
    return &mix->values[oc_value_id(value)];
}

static bool is_huge(const oc_mix *mix, const oc_tensor *tensor) {
    const double overflowing = mix->dtype == OC_FLOAT16 ? 65520 : 0x1.ffp127;
    if (!tensor || oc_tensor_dtype(tensor) != OC_FLOAT)
        return false;
    for (int64_t i = 0; i < oc_tensor_count(tensor); i++) {
        double size = fabs(oc_tensor_real(tensor, i));
        if (size >= overflowing && isfinite(size))
            return true;
    }
    return false;
}

/* Narrower integers hold pixels and sound. */
static bool may_count(const oc_value *value) {
    oc_dtype dtype = oc_value_dtype(value);
    return !dtype || (oc_dtype_is_integer(dtype) && oc_dtype_bits(dtype) >= 32);
}

static unsigned own_origins(const oc_mix *mix, const oc_node *node) {
    const oc_value *first = oc_node_input(node, 0);
    unsigned origins = 0;
    if (oc_node_is(node, "Range"))
        return OC_OF_POSITIONS;
    if (oc_node_is(node, "Cast") || oc_node_is(node, "CastLike"))
        return may_count(first)                           ? OC_OF_POSITIONS
               : oc_dtype_is_float(oc_value_dtype(first)) ? 0
                                                          : OC_OF_DATA;
    if (oc_node_is(node, "ConstantOfShape") && oc_node_attr(node, "value"))
        return is_huge(mix, oc_attr_tensor(oc_node_attr(node, "value"), 0)) ? OC_OF_HUGE_CONSTANT
                                                                            : 0;
    if (oc_node_is(node, "Gather") && oc_constant_count(first) >= OC_SMALLEST_TABLE)
        return OC_OF_DATA;
    OC_FOR_INPUTS(input, node)
        origins |= oc_node_function(node) && may_count(input) ? OC_OF_POSITIONS : 0;
    return origins;
}

/* Whether its result is a signal of ordinary size, whatever it reads. A layer's is only where
 * positions have been mixed into data before. */
static bool makes_data(const oc_mix *mix, const oc_node *node) {
    static const char *const bounded[] = {"Cos", "Sigmoid", "Sin", "Tanh", NULL};
    if (oc_node_class(node) != OC_LAYER)
        return oc_node_class(node) == OC_NORMALIZATION || oc_node_is_any(node, bounded);
    bool reads_data = false;
    OC_FOR_INPUTS(input, node) {
        unsigned origins = facts(mix, input)->origins;
        if ((origins & OC_OF_POSITIONS) && !(origins & OC_OF_DATA))
            return false;
        reads_data |= origins & OC_OF_DATA;
    }
    return reads_data;
}

static bool add_origins(const oc_mix *mix, const oc_value *value, unsigned origins) {
    oc_dtype dtype = oc_value_dtype(value);
    unsigned before = facts(mix, value)->origins;
    if (!dtype || oc_dtype_is_float(dtype))
        facts(mix, value)->origins |= origins;
    return facts(mix, value)->origins != before;
}

static void trace_graph(const oc_mix *mix, const oc_graph *graph);

static bool hand_on(const oc_mix *mix, const oc_value *from, const oc_value *to) {
    return from && to && add_origins(mix, to, facts(mix, from)->origins);
}

/* Each port is followed by itself, so that a carried position is not taken for the data beside it.
 * A Loop's body takes a count and a condition first, and gives a condition. */
static void trace_body(const oc_mix *mix, const oc_node *node, const oc_graph *body) {
    size_t inputs = oc_graph_input_count(body), outputs = oc_graph_output_count(body);
    size_t skipped = oc_node_is(node, "Loop");
    size_t scanned = oc_node_is(node, "Scan") ? (size_t)oc_node_int(node, "num_scan_inputs", 0) : 0;
    size_t given = oc_node_input_count(node), first = given > inputs ? given - inputs : 0;
    for (size_t i = 0; i < inputs; i++)
        hand_on(mix, oc_node_input(node, first + i), oc_graph_input(body, i));
    for (bool has_news = true; has_news;) {
        trace_graph(mix, body);
        has_news = false;
        for (size_t i = skipped; i < outputs && i + skipped + scanned < inputs; i++)
            has_news |= hand_on(mix, oc_graph_output(body, i), oc_graph_input(body, i + skipped));
    }
    for (size_t i = skipped; i < outputs; i++) {
        hand_on(mix, oc_graph_output(body, i), oc_node_output(node, i - skipped));
        if (i + skipped + scanned < inputs)
            hand_on(mix, oc_graph_input(body, i + skipped), oc_node_output(node, i - skipped));
    }
}

static void trace_graph(const oc_mix *mix, const oc_graph *graph) {
    OC_FOR_INITIALIZERS(weight, graph)
        if (is_huge(mix, oc_value_initializer(weight)))
            add_origins(mix, weight, OC_OF_HUGE_CONSTANT);
    OC_FOR_NODES(node, graph) {
        for (size_t i = 0; oc_node_subgraph(node, i); i++)
            trace_body(mix, node, oc_node_subgraph(node, i));
        if (oc_node_subgraph(node, 0))
            continue;
        unsigned origins = own_origins(mix, node);
        OC_FOR_INPUTS(input, node)
            origins |= facts(mix, input)->origins;
        origins = makes_data(mix, node) ? OC_OF_DATA : origins;
        OC_FOR_OUTPUTS(output, node)
            add_origins(mix, output,
                        origins |
                            (is_huge(mix, oc_value_constant(output)) ? OC_OF_HUGE_CONSTANT : 0));
    }
}

static bool has_learned_weights(const oc_node *node) {
    return oc_node_class(node) == OC_LAYER &&
           oc_constant_count(oc_node_weights(node)) >= OC_SMALLEST_TABLE;
}

static void mark_operands_as_angles(const oc_mix *mix, const oc_node *node) {
    OC_FOR_INPUTS(input, node)
        facts(mix, input)->is_angle |=
            oc_is_float32(input) && !has_learned_weights(oc_value_producer(input));
}

/* An angle needs its digits behind the point however large it is, also if it comes from a table or
 * from positions that are given as floats. */
static void trace_angles(const oc_mix *mix, const oc_graph *graph) {
    for (oc_node *node = oc_graph_last_node(graph); node; node = oc_node_previous(node)) {
        bool makes_angle = false;
        OC_FOR_OUTPUTS(output, node)
            makes_angle |= facts(mix, output)->is_angle;
        for (size_t i = 0; oc_node_subgraph(node, i); i++) {
            OC_FOR_GRAPH_OUTPUTS(output, oc_node_subgraph(node, i))
                facts(mix, output)->is_angle |= makes_angle;
            trace_angles(mix, oc_node_subgraph(node, i));
        }
        if (oc_node_is_any(node, periodic) || makes_angle)
            mark_operands_as_angles(mix, node);
    }
}

void oc_trace_origins(oc_mix *mix) {
    const oc_model *model = oc_rewriter_model(mix->rewriter);
    for (size_t i = 0; oc_model_root(model, i); i++) {
        OC_FOR_GRAPH_INPUTS(input, oc_model_root(model, i))
            add_origins(mix, input, oc_value_initializer(input) ? 0 : OC_OF_DATA);
        trace_graph(mix, oc_model_root(model, i));
        trace_angles(mix, oc_model_root(model, i));
    }
}
