/* onnxruntime's two quantizers, its pool of codes, and its QLinear operators. Each of the last is a
 * standard operator between a DequantizeLinear for each operand and a QuantizeLinear. */
#include "ops/onnxruntime/quantized.h"

/* An operand is followed by its scale and its zero point. */
enum { OPERAND_STEP = 3 };

typedef struct {
    const char *op_type;
    size_t first_operand;
    size_t result_scale; /* followed by the zero point. The operands end there, or at the end */
} float_form;

static size_t operands_end(const float_form *form, size_t input_count) {
    return form->result_scale > form->first_operand ? form->result_scale : input_count;
}

/* Where's condition comes before the operands, and is not quantized. */
static bool has_condition(const float_form *form) {
    return form->first_operand == 1;
}

static bool infer_qlinear(oc_call *call) {
    const float_form *form = oc_expansion_of(call->node)->data;
    size_t end = operands_end(form, call->input_count);
    size_t *operands = OC_NEW_ARRAY(call->arena, size_t, call->input_count);
    size_t count = has_condition(form);
    if (end <= form->first_operand || (end - form->first_operand) % OPERAND_STEP != 0)
        return oc_call_fail(call, "each operand must have a scale and a zero point");
    for (size_t i = form->first_operand; i < end; i += OPERAND_STEP) {
        if (!oc_expect_scalars(call, i + 1, i + 2))
            return false;
        operands[count++] = i;
    }
    return oc_expect_scalars(call, form->result_scale, form->result_scale + 1) &&
           oc_infer_as(call, form->op_type, count, operands);
}

/* The schema lets each of its further inputs have any of three types. */
static bool infer_concat(oc_call *call) {
    for (size_t i = 2; i < call->input_count; i++) {
        oc_dtype wanted = oc_input_dtype(call, i % OPERAND_STEP == 0 ? 0 : 1);
        if (wanted && oc_input_dtype(call, i) && oc_input_dtype(call, i) != wanted)
            return oc_call_fail(call, "input %zu must be of type %s", i, oc_dtype_name(wanted));
    }
    return infer_qlinear(call);
}

static bool infer_average_pool(oc_call *call) {
    /* There onnxruntime also counts what a window covers beyond the padding. */
    if (oc_call_int(call, "ceil_mode", 0) && oc_call_int(call, "count_include_pad", 0))
        return oc_call_unsupported(call, "ceil_mode with count_include_pad is not supported");
    return infer_qlinear(call);
}

static oc_value *operand_at(oc_rewriter *rewriter, const oc_node *node, size_t index) {
    oc_value *codes = oc_with_channels_first(rewriter, node, oc_node_input(node, index));
    return oc_dequantized_by(rewriter, node, codes, index + 1, index + 2);
}

static oc_value *quantized_result(oc_rewriter *rewriter, const oc_node *node, oc_value *result) {
    const float_form *form = oc_expansion_of(node)->data;
    oc_value *codes = oc_requantized(
        rewriter, node, result, oc_node_input(node, form->result_scale), form->result_scale + 1);
    return oc_with_channels_back(rewriter, node, codes);
}

static bool build_qlinear(oc_rewriter *rewriter, const oc_node *node, oc_value **results) {
    const float_form *form = oc_expansion_of(node)->data;
    size_t end = operands_end(form, oc_node_input_count(node));
    oc_value **operands = oc_scratch(rewriter, end, sizeof(oc_value *));
    size_t count = has_condition(form);
    operands[0] = oc_node_input(node, 0);
    for (size_t i = form->first_operand; i < end; i += OPERAND_STEP)
        operands[count++] = operand_at(rewriter, node, i);
    oc_node *plain = oc_emit(rewriter, form->op_type, count, operands, 1);
    oc_copy_shared_attrs(plain, node);
    /* Opset 10 has no negative axes. */
    if (oc_node_attr(plain, "axis") && oc_node_int(plain, "axis", 0) < 0)
        oc_node_set_int(plain, "axis", oc_node_int(plain, "axis", 0) + oc_value_rank(operands[0]));
    results[0] = quantized_result(rewriter, node, oc_result(rewriter, plain));
    return true;
}

/* The attribute `opset` says which Softmax is meant. Before 13 it runs over all the axes from
 * `axis` on. */
static oc_value *softmax_of(oc_rewriter *rewriter, const oc_node *node, oc_value *x) {
    enum { ONE_AXIS_OPSET = 13 };
    int64_t rank = oc_value_rank(x);
    int64_t axis = oc_node_int(node, "axis", -1);
    axis += axis < 0 ? rank : 0;
    bool has_one_axis = oc_node_int(node, "opset", 0) >= ONE_AXIS_OPSET;
    if (axis == rank - 1 || has_one_axis == (oc_standard_opset(node) >= ONE_AXIS_OPSET)) {
        oc_node *softmax = OC_EMIT(rewriter, "Softmax", x);
        oc_node_set_int(softmax, "axis", axis);
        return oc_result(rewriter, softmax);
    }
    oc_ints axes = oc_int_range(rewriter, axis, has_one_axis ? axis + 1 : rank);
    oc_value *shifted = OC_APPLY(rewriter, "Sub", x, oc_over_axes(rewriter, "ReduceMax", x, &axes));
    oc_value *powers = OC_APPLY(rewriter, "Exp", shifted);
    return OC_APPLY(rewriter, "Div", powers, oc_over_axes(rewriter, "ReduceSum", powers, &axes));
}

/* onnxruntime does not divide by the scale, but multiplies by the whole number of steps in 1. */
static oc_value *softmax_scale(oc_rewriter *rewriter, const oc_node *node, oc_value *stated) {
    const oc_tensor *known = oc_value_constant(stated);
    if (known)
        return oc_scalar(rewriter, "scale", OC_FLOAT,
                         1 / floorf(1 / (float)oc_tensor_real(known, 0)));
    return oc_emit_formula(rewriter, node, "(s) => (y) { y = Div(1.0, Floor(Div(1.0, s))) }", 1,
                           &stated);
}

static bool build_softmax(oc_rewriter *rewriter, const oc_node *node, oc_value **results) {
    enum { SCALE = 3, ZERO_POINT };
    oc_value *shares = softmax_of(rewriter, node, operand_at(rewriter, node, 0));
    oc_value *scale = softmax_scale(rewriter, node, oc_node_input(node, SCALE));
    results[0] = scale ? oc_requantized(rewriter, node, shares, scale, ZERO_POINT) : NULL;
    return scale != NULL;
}

static bool infer_quantizer(oc_call *call) {
    return oc_infer_as(call, call->op->op_type, 3, (size_t[]){0, 1, 2});
}

static int64_t opset_of_quantizer(const oc_node *node) {
    bool quantizes = oc_same(oc_node_op_type(node), "QuantizeLinear");
    const oc_value *codes = oc_node_input(node, quantizes ? 2 : 0);
    int bits = codes ? oc_dtype_bits(oc_value_dtype(codes)) : 8;
    if (bits == 4 || bits == 16)
        return OC_BLOCK_OPSET;
    return oc_has_one_element(oc_node_input(node, 1)) ? OC_QUANTIZER_OPSET : OC_CHANNEL_OPSET;
}

/* They differ from the standard ones only in the opsets that have them, and compute in float. */
static bool build_quantizer(oc_rewriter *rewriter, const oc_node *node, oc_value **results) {
    bool quantizes = oc_same(oc_node_op_type(node), "QuantizeLinear");
    oc_value *x = oc_node_input(node, 0), *scale = oc_node_input(node, 1);
    if (quantizes)
        x = oc_cast_to(rewriter, x, OC_FLOAT);
    oc_value *y =
        oc_result(rewriter, oc_emit_linear(rewriter, oc_node_op_type(node), x,
                                           oc_cast_to(rewriter, scale, OC_FLOAT),
                                           oc_node_input(node, 2), oc_node_int(node, "axis", 1)));
    results[0] = quantizes ? y : oc_cast_to(rewriter, y, oc_value_dtype(scale));
    return true;
}

static bool infer_max_pool(oc_call *call) {
    return oc_infer_as(call, "MaxPool", 1, (size_t[]){0});
}

#define QLINEAR(standard, first_operand, result_scale, rule, build, traits)                        \
    OC_OP("QLinear" standard, OC_OTHER, rule, oc_run_body, OC_QUANTIZES | OC_JUMPS | (traits),     \
          OC_OPEN(oc_open_level),                                                                  \
          OC_EXPANDS(OC_QUANTIZER_OPSET, build,                                                    \
                     .data = &(const float_form){standard, first_operand, result_scale}))

const oc_operator oc_qlinear_ops[] = {
    OC_OP("DequantizeLinear", OC_POINTWISE, infer_quantizer, oc_run_body, OC_QUANTIZES | OC_NO_COST,
          OC_EXPANDS(.build = build_quantizer, .since_for = opset_of_quantizer)),
    OC_OP("NhwcMaxPool", OC_OTHER, infer_max_pool, oc_run_body,
          OC_NEVER_ROUNDS | OC_NO_COST | OC_SLIDES,
          OC_EXPANDS(12, oc_build_with_channels_first, .data = "MaxPool")),
    OC_OP("QuantizeLinear", OC_POINTWISE, infer_quantizer, oc_run_body,
          OC_QUANTIZES | OC_JUMPS | OC_NO_COST,
          OC_EXPANDS(.build = build_quantizer, .since_for = opset_of_quantizer),
          OC_OPEN(oc_open_nan, oc_open_scale)),
    QLINEAR("Add", 0, 6, infer_qlinear, build_qlinear, OC_NO_COST),
    QLINEAR("AveragePool", 0, 3, infer_average_pool, build_qlinear,
            OC_NO_COST | OC_BLURS | OC_SLIDES),
    QLINEAR("Concat", 2, 0, infer_concat, build_qlinear, OC_NO_COST),
    QLINEAR("GlobalAveragePool", 0, 3, infer_qlinear, build_qlinear, OC_BLURS),
    QLINEAR("LeakyRelu", 0, 3, infer_qlinear, build_qlinear, OC_NO_COST),
    QLINEAR("Mul", 0, 6, infer_qlinear, build_qlinear, OC_NO_COST),
    QLINEAR("Sigmoid", 0, 3, infer_qlinear, build_qlinear, OC_NO_COST | OC_BLURS),
    QLINEAR("Softmax", 0, 3, infer_qlinear, build_softmax, OC_BLURS),
    QLINEAR("Where", 1, 7, infer_qlinear, build_qlinear, OC_NO_COST),
    {0},
};
