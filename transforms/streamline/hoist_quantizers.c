/* HoistQuantizers: brings a quantizer, and what leads up to it, next to the layer that it follows.
 *
 *     Quant(Reshape(x))    ->   Reshape(Quant(x))
 *     Quant(MaxPool(x))    ->   MaxPool(Quant(x))         since a quantizer never falls
 *     MaxPool(Relu(x))     ->   Relu(MaxPool(x))          where the quantizer cannot come up */
#include "onnxclean/window.h"
#include "scaled.h"

static bool is_quantizer(const oc_node *node) {
    return oc_is_qonnx_quantizer(node) || oc_node_is_in(node, OC_QONNX, "MultiThreshold");
}

static bool leads_to_quantizer(oc_rewriter *rewriter, const oc_value *value, bool takes_channels) {
    enum { FARTHEST = 16 };
    int64_t axis = OC_NO_AXIS;
    for (int distance = 0; distance < FARTHEST && oc_value_use_count(value) == 1; distance++) {
        const oc_node *reader = oc_use_node(oc_value_first_use(value));
        if (oc_only_variable(rewriter, reader, &axis) != value ||
            (!takes_channels && axis != OC_NO_AXIS))
            return false;
        if (is_quantizer(reader))
            return true;
        value = oc_node_output(reader, 0);
    }
    return false;
}

static bool is_max_pool(const oc_node *node) {
    return oc_node_output_count(node) == 1 &&
           (oc_is_layer(node, "MaxPool") || oc_node_is_in(node, OC_QONNX, "MaxPoolNHWC"));
}

/* Whether each element of its result is one of its data, and it makes no more of them. What only
 * rearranges an input is best left outside the hardware. */
static bool rearranges(const oc_node *node) {
    static const char *const whole[] = {"Concat",    "Flatten",   "Reshape", "Squeeze",
                                        "Transpose", "Unsqueeze", NULL};
    const oc_node *first = node;
    while (oc_node_is_any(first, whole) && !oc_node_is(first, "Concat"))
        first = oc_value_producer(oc_node_input(first, 0));
    if (!first)
        return false;
    return oc_node_is_any(node, whole) ||
           (oc_node_is_in(node, OC_QONNX, "Im2Col") && oc_list_has_only(node, "pad_amount", 0));
}

/* Thresholds state a layout, which would not hold further up. So they go only to join others. */
static bool meets_thresholds(const oc_node *node) {
    while (rearranges(node) && !oc_node_is(node, "Concat") &&
           oc_value_use_count(oc_node_input(node, 0)) == 1)
        node = oc_value_producer(oc_node_input(node, 0));
    return oc_node_is_in(node, OC_QONNX, "MultiThreshold") || (node && is_max_pool(node));
}

static bool rises(const oc_node *node) {
    if (oc_node_is_in(node, OC_QONNX, "MultiThreshold"))
        return oc_node_float(node, "out_scale", 1) > 0;
    return is_quantizer(node)
               ? oc_is_plain_scale(oc_node_input(node, OC_QUANT_SCALE)) && !oc_node_input(node, 4)
               : oc_node_has(node, OC_RISES);
}

/* A copy of an elementwise node for other data, which may have a lower rank. */
static oc_value *apply_to(oc_rewriter *rewriter, const oc_node *node, const oc_value *variable,
                          oc_value *data) {
    size_t count = oc_node_input_count(node);
    bool has_thresholds = oc_node_is_in(node, OC_QONNX, "MultiThreshold");
    oc_value **inputs = oc_scratch(rewriter, count, sizeof(oc_value *));
    for (size_t i = 0; i < count; i++) {
        oc_value *input = oc_node_input(node, i);
        bool is_too_deep = input && !has_thresholds && oc_value_rank(input) > oc_value_rank(data);
        inputs[i] = input == variable ? data
                    : is_too_deep     ? oc_reshaped(rewriter, input, 0, NULL)
                                      : input;
    }
    oc_node *copy = oc_emit_like(rewriter, node, inputs, 1);
    if (oc_value_rank(data) != oc_value_rank(variable))
        oc_node_remove_attr(copy, "data_layout");
    return oc_with_datatype_of(oc_result(rewriter, copy), oc_node_output(node, 0));
}

static bool hoist(oc_rewriter *rewriter, oc_node *node) {
    int64_t axis = OC_NO_AXIS;
    oc_value *result = oc_node_output(node, 0), *variable = oc_only_variable(rewriter, node, &axis);
    const oc_node *above =
        variable && oc_value_use_count(variable) == 1 ? oc_value_producer(variable) : NULL;
    if (!oc_is_editable(above) || oc_node_graph(above) != oc_node_graph(node) ||
        oc_is_layer(node, "BatchNormalization"))
        return false;
    int64_t channels = oc_node_is(above, "MaxPool") ? 1 : oc_value_rank(variable) - 1;
    bool may_swap =
        is_max_pool(above)
            ? is_quantizer(node) && rises(node) && (axis == OC_NO_AXIS || axis == channels)
            : rearranges(above) && axis == OC_NO_AXIS &&
                  oc_value_rank(oc_node_input(above, 0)) > 0 &&
                  (oc_node_is_in(node, OC_QONNX, "MultiThreshold")
                       ? meets_thresholds(above)
                       : is_quantizer(node) || leads_to_quantizer(rewriter, result, false));
    if (!may_swap ||
        !oc_may_round(rewriter, result, is_max_pool(above) ? OC_SIGN_OF_ZERO | OC_NON_FINITE : 0))
        return false;
    size_t count = oc_node_is(above, "Concat") ? oc_node_input_count(above) : 1;
    oc_value **inputs = oc_inputs_of(rewriter, above);
    for (size_t i = 0; i < count; i++)
        inputs[i] = apply_to(rewriter, node, variable, inputs[i]);
    oc_node *copy = oc_emit_like(rewriter, above, inputs, 1);
    return oc_replace(rewriter, result, oc_with_datatype_of(oc_result(rewriter, copy), result));
}

/* The pool can then work on the layer's integers, and the activation joins the thresholds. */
static bool sink_activation(oc_rewriter *rewriter, oc_node *pool) {
    oc_value *result = oc_node_output(pool, 0), *active = oc_node_input(pool, 0);
    const oc_node *activation = oc_only_reader(active) ? oc_value_producer(active) : NULL;
    int64_t axis = OC_NO_AXIS;
    oc_value *x = oc_only_variable(rewriter, activation, &axis);
    if (!x || !is_max_pool(pool) || is_quantizer(activation) || !rises(activation) || axis > 1 ||
        !leads_to_quantizer(rewriter, result, true) ||
        is_quantizer(oc_use_node(oc_value_first_use(result))) ||
        !oc_may_round(rewriter, result, OC_SIGN_OF_ZERO | OC_NON_FINITE))
        return false;
    oc_node *copy = oc_emit_with_input(rewriter, pool, 0, x);
    return oc_replace(rewriter, result,
                      apply_to(rewriter, activation, x, oc_result(rewriter, copy)));
}

const oc_pass oc_hoist_quantizers = {
    OC_ABI,
    "HoistQuantizers",
    "Move each quantizer in front of the data movement and the MaxPool before it",
    .rules = (const oc_rule[]){OC_RULE("MaxPool", sink_activation), OC_RULE("*", hoist), {0}},
};
