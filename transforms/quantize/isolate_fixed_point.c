/* IsolateFixedPoint: keeps a quantizer's narrow type from the values that do not fit it.
 *
 *     AveragePool(Quant(x))   ->   AveragePool(LeakyRelu <alpha = 1> (Quant(x)))
 *
 * hls4ml hands a type on to the result of a pool or a Concat, and back to the layer before a
 * quantizer. An activation gets a type of its own, and this one changes no number. */
#include "onnxclean/emit.h"
#include "onnxclean/window.h"

#include <math.h>

static bool isolate(oc_rewriter *rewriter, oc_node *node, size_t index) {
    oc_rewriter_move_to(rewriter, node);
    oc_node *identity = OC_EMIT(rewriter, "LeakyRelu", oc_node_input(node, index));
    oc_node_set_float(identity, "alpha", 1);
    return oc_replace_node(
        rewriter, node, oc_emit_with_input(rewriter, node, index, oc_result(rewriter, identity)));
}

static bool is_signed_quant(const oc_node *node) {
    return oc_is_int_quant(node) && oc_node_int(node, "signed", 1);
}

/* A mean needs more digits. A maximum is padded with the top bit, the lowest number only if signed.
 */
static bool isolate_pool(oc_rewriter *rewriter, oc_node *node) {
    const oc_value *data = oc_node_input(node, 0);
    bool outgrows = oc_is_layer(node, "AveragePool") ||
                    (oc_is_layer(node, "MaxPool") && !oc_list_has_only(node, "pads", 0) &&
                     !is_signed_quant(oc_value_producer(data)));
    return outgrows && oc_node_output_count(node) == 1 && oc_is_fixed_point(data) &&
           isolate(rewriter, node, 0);
}

/* A narrow type would take the lowest level from the other parts. */
static bool isolate_narrow_part(oc_rewriter *rewriter, oc_node *concat) {
    size_t narrow = 0, count = 0;
    for (size_t i = 0; i < oc_node_input_count(concat); i++) {
        const oc_node *producer = oc_value_producer(oc_node_input(concat, i));
        if (is_signed_quant(producer) && oc_node_int(producer, "narrow", 0)) {
            narrow = i;
            count++;
        }
    }
    return count > 0 && count < oc_node_input_count(concat) && isolate(rewriter, concat, narrow);
}

/* The layer before does the rounding, so its other readers would get the rounded value. */
static bool isolate_shared(oc_rewriter *rewriter, oc_node *node) {
    const oc_value *data = oc_is_int_quant(node) ? oc_node_input(node, OC_QUANT_DATA) : NULL;
    const oc_node *producer = data ? oc_value_producer(data) : NULL;
    return producer && !oc_is_int_quant(producer) && !oc_value_constant(data) &&
           oc_value_use_count(data) > 1 && isolate(rewriter, node, OC_QUANT_DATA);
}

/* Scalings that cancel are merged and dropped, and the rounding would go with them. */
static bool isolate_cancelling(oc_rewriter *rewriter, oc_node *node) {
    oc_node *last =
        oc_is_int_quant(node) ? oc_value_producer(oc_node_input(node, OC_QUANT_DATA)) : NULL;
    double product = 1, factor = 1;
    const oc_value *before = oc_read_first_factor(last, &product), *source = before, *data = NULL;
    while (source && (data = oc_read_first_factor(oc_value_producer(source), &factor))) {
        product *= factor;
        source = data;
    }
    if (!oc_is_fixed_point(source) || !(fabs(product - 1) < 1e-6))
        return false;
    return source == before
               ? isolate(rewriter, node, OC_QUANT_DATA)
               : oc_is_editable(last) && isolate(rewriter, last, oc_node_input(last, 0) != before);
}

const oc_pass oc_isolate_fixed_point = {
    OC_PASS_ABI,
    "IsolateFixedPoint",
    "Put an identity activation where hls4ml would give a quantizer's type to other values",
    .rules = (const oc_rule[]){OC_RULE("Concat", isolate_narrow_part),
                               OC_RULE("*", isolate_pool),
                               OC_RULE("*", isolate_shared),
                               OC_RULE("*", isolate_cancelling),
                               {0}},
    .declares_results = true,
};
