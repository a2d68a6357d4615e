/* Finds the floats that no sample can vouch for. Samples have short sequences, in which a position
 * is exact in 16 bits, and they may never set a mask such as -1e9. */
#include "mix.h"
#include "onnxclean/naming.h"
#include "type_plan.h"

#include <math.h>

static oc_mix_value *facts(const oc_mix *mix, const oc_value *value) {
    return &mix->values[oc_value_id(value)];
}

static unsigned origins_of_number(const oc_mix *mix, double number) {
    const double overflowing = mix->dtype == OC_FLOAT16 ? 65520 : 0x1.ffp127;
    double size = fabs(number);
    if (size >= overflowing && isfinite(size))
        return OC_OF_HUGE_CONSTANT;
    return mix->dtype == OC_FLOAT16 && size > 0 && size < OC_SMALLEST_NORMAL_HALF ? OC_OF_EPSILON
                                                                                  : 0;
}

/* Of the finite elements. */
static double largest_in(const oc_tensor *tensor) {
    bool has_floats = tensor && oc_dtype_is_float(oc_tensor_dtype(tensor));
    double largest = 0;
    for (int64_t i = has_floats ? oc_tensor_count(tensor) : 0; i-- > 0;) {
        double size = fabs(oc_tensor_real(tensor, i));
        largest = size > largest && isfinite(size) ? size : largest;
    }
    return largest;
}

/* What is stored for the value, or what a ConstantOfShape fills it with. Else NULL. */
static const oc_tensor *contents_of(const oc_value *value) {
    const oc_node *filler = oc_made_by(value, "ConstantOfShape");
    if (filler && oc_node_attr(filler, "value"))
        return oc_attr_tensor(oc_node_attr(filler, "value"), 0);
    return oc_value_initializer(value) ? oc_value_initializer(value) : oc_value_constant(value);
}

/* A tiny weight among others may vanish, but an epsilon may not. */
static unsigned origins_of_contents(const oc_mix *mix, const oc_value *value) {
    const oc_tensor *tensor = contents_of(value);
    unsigned origins = origins_of_number(mix, largest_in(tensor));
    return origins != OC_OF_EPSILON || oc_repeats_one_number(tensor) ? origins : 0;
}

/* An input may hold a mask. A constant counts with all its elements, as a sample may read only a
 * few, and by its size, as the sum is rounded too. */
static unsigned origins_of_scores(const oc_mix *mix, const oc_value *value) {
    const double rounding = mix->dtype == OC_FLOAT16 ? 0x1p-11 : 0x1p-8;
    if (!(facts(mix, value)->needs & OC_AS_SCORE))
        return 0;
    bool is_given = oc_value_is_input(value) && !oc_value_constant(value) &&
                    !oc_graph_owner(oc_value_graph(value));
    return is_given || largest_in(contents_of(value)) * rounding > mix->atol ? OC_OF_BIAS : 0;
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
    /* Before opset 11 these are attributes. */
    if (oc_node_is(node, "Clip"))
        return origins_of_number(mix, oc_node_float(node, "min", 0)) & OC_OF_EPSILON;
    if (oc_node_is(node, "Pad"))
        return origins_of_number(mix, oc_node_float(node, "value", 0));
    if (oc_node_is(node, "Gather") && oc_constant_count(first) >= OC_SMALLEST_TABLE)
        return OC_OF_DATA;
    OC_FOR_INPUTS(input, node)
        origins |= oc_node_function(node) && may_count(input) ? OC_OF_POSITIONS : 0;
    return origins;
}

bool oc_is_bounded(const oc_node *node) {
    static const char *const bounded[] = {"Cos", "Sigmoid", "Sin", "Tanh", NULL};
    return oc_node_class(node) == OC_NORMALIZATION || oc_node_is_any(node, bounded);
}

/* Whether its result is a signal of ordinary size, whatever it reads. A layer's is only where
 * positions have been mixed into data before. */
static bool makes_data(const oc_mix *mix, const oc_node *node) {
    if (oc_node_class(node) != OC_LAYER)
        return oc_is_bounded(node);
    bool reads_data = false;
    OC_FOR_INPUTS(input, node) {
        unsigned origins = facts(mix, input)->origins;
        if ((origins & OC_OF_POSITIONS) && !(origins & OC_OF_DATA))
            return false;
        reads_data |= origins & OC_OF_DATA;
    }
    return reads_data;
}

static bool is_unguarded_data(const oc_mix *mix, const oc_value *value) {
    return value && (facts(mix, value)->origins & (OC_OF_DATA | OC_OF_EPSILON)) == OC_OF_DATA;
}

/* An epsilon has done its work once data is divided by it, or multiplied by its reciprocal. */
static bool spends_epsilon(const oc_mix *mix, const oc_node *node) {
    bool multiplies = oc_node_is(node, "Mul");
    return oc_node_is(node, "Log") ||
           ((multiplies || oc_node_is(node, "Div")) &&
            is_unguarded_data(mix, oc_node_input(node, 0))) ||
           (multiplies && is_unguarded_data(mix, oc_node_input(node, 1)));
}

static unsigned origins_of_results(const oc_mix *mix, const oc_node *node) {
    unsigned origins = own_origins(mix, node), bias = 0;
    for (size_t i = 0; i < oc_node_input_count(node); i++) {
        unsigned read = oc_node_input(node, i) ? facts(mix, oc_node_input(node, i))->origins : 0;
        origins |= read & ~(unsigned)OC_OF_BIAS;
        if ((read & OC_OF_BIAS) && (oc_inherited_needs(mix, node, i) & OC_AS_SCORE))
            bias = OC_OF_BIAS;
    }
    if (spends_epsilon(mix, node))
        origins &= ~(unsigned)OC_OF_EPSILON;
    return (makes_data(mix, node) ? OC_OF_DATA : origins) | bias;
}

static bool add_origins(const oc_mix *mix, const oc_value *value, unsigned origins) {
    unsigned before = facts(mix, value)->origins;
    if (oc_may_be_float(value))
        facts(mix, value)->origins |= origins;
    return facts(mix, value)->origins != before;
}

static void trace_graph(const oc_mix *mix, const oc_graph *graph);

static bool hand_on(const oc_mix *mix, const oc_value *from, const oc_value *to) {
    return from && to && add_origins(mix, to, facts(mix, from)->origins);
}

/* A Loop's body takes a count and a condition first, and gives a condition. */
oc_body_ports oc_ports_of(const oc_node *node, const oc_graph *body) {
    size_t inputs = oc_graph_input_count(body), given = oc_node_input_count(node);
    size_t skipped = oc_node_is(node, "Loop");
    size_t scanned = oc_node_is(node, "Scan") ? (size_t)oc_node_int(node, "num_scan_inputs", 0) : 0;
    bool carries = !oc_node_function(node) && inputs > skipped + scanned;
    return (oc_body_ports){given > inputs ? given - inputs : 0, skipped,
                           carries ? inputs - skipped - scanned : 0};
}

/* Each port is followed by itself, so that a carried position is not taken for the data beside it.
 */
static void trace_body(const oc_mix *mix, const oc_node *node, const oc_graph *body) {
    oc_body_ports ports = oc_ports_of(node, body);
    size_t outputs = oc_graph_output_count(body), skipped = ports.skipped;
    for (size_t i = 0; i < oc_graph_input_count(body); i++)
        hand_on(mix, oc_node_input(node, ports.first + i), oc_graph_input(body, i));
    for (bool has_news = true; has_news;) {
        trace_graph(mix, body);
        has_news = false;
        for (size_t i = skipped; i < outputs && i < ports.carried_end; i++)
            has_news |= hand_on(mix, oc_graph_output(body, i), oc_graph_input(body, i + skipped));
    }
    for (size_t i = skipped; i < outputs; i++) {
        hand_on(mix, oc_graph_output(body, i), oc_node_output(node, i - skipped));
        if (i < ports.carried_end)
            hand_on(mix, oc_graph_input(body, i + skipped), oc_node_output(node, i - skipped));
    }
}

static void trace_graph(const oc_mix *mix, const oc_graph *graph) {
    OC_FOR_NODES(node, graph) {
        for (size_t i = 0; oc_node_subgraph(node, i); i++)
            trace_body(mix, node, oc_node_subgraph(node, i));
        unsigned origins = oc_node_subgraph(node, 0) ? 0 : origins_of_results(mix, node);
        OC_FOR_OUTPUTS(output, node)
            add_origins(mix, output, origins);
    }
}

static void trace_from(const oc_mix *mix,
                       unsigned (*origins_of)(const oc_mix *, const oc_value *)) {
    const oc_model *model = oc_rewriter_model(mix->rewriter);
    for (size_t i = 0; oc_model_root(model, i); i++) {
        for (oc_value **value = oc_list_values(mix->rewriter, oc_model_root(model, i)); *value;
             value++)
            add_origins(mix, *value, origins_of(mix, *value));
        trace_graph(mix, oc_model_root(model, i));
    }
}

void oc_trace_origins(oc_mix *mix) {
    const oc_model *model = oc_rewriter_model(mix->rewriter);
    for (size_t i = 0; oc_model_root(model, i); i++)
        OC_FOR_GRAPH_INPUTS(input, oc_model_root(model, i))
            add_origins(mix, input, oc_value_initializer(input) ? 0 : OC_OF_DATA);
    trace_from(mix, origins_of_contents);
    oc_trace_needs(mix);
    trace_from(mix, origins_of_scores);
}
