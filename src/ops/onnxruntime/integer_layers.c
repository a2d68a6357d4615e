/* onnxruntime's layers that sum products of 8-bit integers, and then scale the sums. */
#include "ops/nn/products.h"
#include "ops/onnxruntime/heads.h"
#include "ops/onnxruntime/quantized.h"

/* The `data` of DynamicQuantizeMatMul and MatMulIntegerToFloat. */
static const oc_signature dynamic = {OC_NO_INPUT, OC_NO_INPUT, 1,           2,
                                     3,           OC_NO_INPUT, OC_NO_INPUT, 4};
static const oc_signature to_float = {2, 4, 1, 3, 5, OC_NO_INPUT, OC_NO_INPUT, 6};

static bool expect_factor(oc_call *call, size_t index, const oc_type *result) {
    if (!oc_has_input(call, index) ||
        oc_dim_is(oc_dim_product(oc_input_dims(call, index), oc_input_rank(call, index)), 1))
        return true;
    return oc_expect_broadcast_to(call, index, result->rank, result->dims);
}

static bool infer_to_float(oc_call *call) {
    const oc_signature *in = oc_expansion_of(call->node)->data;
    if (!oc_infer_as(call, "MatMulInteger", 4, (size_t[]){0, in->b, OC_NO_INPUT, in->b_zero}) ||
        !oc_expect_scalar(call, in->a_zero))
        return false;
    const oc_type *y = call->outputs[0].type;
    return !y || (expect_factor(call, in->a_scale, y) && expect_factor(call, in->b_scale, y) &&
                  expect_factor(call, in->bias, y));
}

/* The sums, as int32. Either zero point may be NULL. */
static oc_value *integer_product(oc_rewriter *rewriter, oc_value *a, oc_value *a_zero, oc_value *b,
                                 oc_value *b_zero) {
    oc_value *inputs[] = {a, b, a_zero, b_zero};
    size_t count = b_zero ? 4 : a_zero ? 3 : 2;
    return oc_result(rewriter, oc_emit(rewriter, "MatMulInteger", count, inputs, 1));
}

static oc_value *float_at(oc_rewriter *rewriter, const oc_node *node, size_t index) {
    oc_value *value = oc_parameter_at(rewriter, node, index);
    return value ? oc_cast_to(rewriter, value, OC_FLOAT) : NULL;
}

/* As float, with the bias added. */
static oc_value *scaled_product(oc_rewriter *rewriter, const oc_node *node,
                                const oc_signature *in) {
    oc_value *a = oc_node_input(node, 0);
    oc_value *a_scale = float_at(rewriter, node, in->a_scale);
    oc_value *a_zero = oc_parameter_at(rewriter, node, in->a_zero);
    if (in == &dynamic) {
        oc_node *quantizer = oc_emit(rewriter, "DynamicQuantizeLinear", 1, &a, 3);
        a = oc_result(rewriter, quantizer);
        a_scale = oc_node_output(quantizer, 1);
        a_zero = oc_node_output(quantizer, 2);
    }
    oc_value *sums = integer_product(rewriter, a, a_zero, oc_node_input(node, in->b),
                                     oc_parameter_at(rewriter, node, in->b_zero));
    oc_value *scale = OC_APPLY(rewriter, "Mul", a_scale, float_at(rewriter, node, in->b_scale));
    oc_value *y = OC_APPLY(rewriter, "Mul", oc_cast_to(rewriter, sums, OC_FLOAT), scale);
    if (oc_node_input(node, in->bias))
        y = OC_APPLY(rewriter, "Add", y, float_at(rewriter, node, in->bias));
    return y;
}

static bool build_to_float(oc_rewriter *rewriter, const oc_node *node, oc_value **results) {
    const oc_signature *in = oc_expansion_of(node)->data;
    results[0] = oc_cast_to(rewriter, scaled_product(rewriter, node, in),
                            oc_value_dtype(oc_node_input(node, in->b_scale)));
    return true;
}

static const oc_signature projection = {3, 6, 1, 4, 7, OC_NO_INPUT, OC_NO_INPUT, 2};
static const oc_attention_inputs attention_inputs = {.mask = 5, .past = 8, .bias = OC_NO_INPUT};

static bool infer_attention(oc_call *call) {
    if (!oc_infer_projected_attention(call, attention_inputs))
        return false;
    oc_dim columns = oc_input_dims(call, projection.b)[1];
    return oc_expect_scalar(call, projection.a_scale) &&
           oc_expect_scalar(call, projection.a_zero) &&
           oc_expect_per_column(call, projection.b_scale, columns) &&
           oc_expect_per_column(call, projection.b_zero, columns);
}

static bool build_attention(oc_rewriter *rewriter, const oc_node *node, oc_value **results) {
    return oc_attend_to_projected(rewriter, node, attention_inputs,
                                  scaled_product(rewriter, node, &projection), results);
}

static oc_dim terms_of_attention(const oc_node *node) {
    return oc_terms_of_projected_attention(node, attention_inputs);
}

enum { A, A_SCALE, A_ZERO, B, B_SCALE, B_ZERO, C, Y_SCALE, Y_ZERO };

static bool infer_gemm(oc_call *call) {
    if (oc_has_input(call, Y_SCALE) != oc_has_input(call, Y_ZERO))
        return oc_call_unsupported(call, "y_scale and y_zero_point are only supported together");
    oc_set_output_dtype(call, 0,
                        oc_has_input(call, Y_ZERO) ? oc_input_dtype(call, Y_ZERO) : OC_FLOAT);
    if (!oc_infer_as(call, "Gemm", 3, (size_t[]){A, B, C}))
        return false;
    oc_dim columns = oc_input_dims(call, B)[!oc_call_int(call, "transB", 0)];
    return oc_expect_scalars(call, A_SCALE, A_ZERO) && oc_expect_scalars(call, Y_SCALE, Y_ZERO) &&
           oc_expect_per_column(call, B_SCALE, columns) &&
           oc_expect_per_column(call, B_ZERO, columns);
}

static oc_value *matrix_at(oc_rewriter *rewriter, const oc_node *node, size_t index,
                           const char *transposes) {
    oc_value *matrix = oc_node_input(node, index);
    return oc_node_int(node, transposes, 0) ? oc_transposed(rewriter, matrix, 2, (int64_t[]){1, 0})
                                            : matrix;
}

/* The scales make one factor, in onnxruntime's order, since that decides how near ties fall. */
static oc_value *gemm_factor(oc_rewriter *rewriter, const oc_node *node) {
    oc_value *a_scale = float_at(rewriter, node, A_SCALE);
    float alpha = oc_node_float(node, "alpha", 1);
    if (alpha != 1)
        a_scale = oc_apply_number(rewriter, "Mul", a_scale, alpha);
    oc_value *factor = OC_APPLY(rewriter, "Mul", a_scale, float_at(rewriter, node, B_SCALE));
    if (oc_node_input(node, Y_SCALE))
        factor = OC_APPLY(rewriter, "Div", factor, float_at(rewriter, node, Y_SCALE));
    return oc_value_constant(factor) ? oc_constant(rewriter, "scale", oc_value_constant(factor))
                                     : factor;
}

static bool build_gemm(oc_rewriter *rewriter, const oc_node *node, oc_value **results) {
    oc_value *a = matrix_at(rewriter, node, A, "transA");
    oc_value *b = matrix_at(rewriter, node, B, "transB");
    oc_value *a_zero = oc_parameter_at(rewriter, node, A_ZERO);
    oc_value *sums =
        integer_product(rewriter, a, a_zero, b, oc_parameter_at(rewriter, node, B_ZERO));
    if (oc_node_input(node, C))
        sums = OC_APPLY(rewriter, "Add", sums, oc_node_input(node, C));
    oc_value *factor = gemm_factor(rewriter, node);
    oc_value *y = OC_APPLY(rewriter, "Mul", oc_cast_to(rewriter, sums, OC_FLOAT), factor);
    if (oc_node_input(node, Y_SCALE))
        y = oc_requantized(rewriter, node, y, oc_scalar(rewriter, "scale", OC_FLOAT, 1), Y_ZERO);
    results[0] = y;
    return true;
}

static bool infer_conv(oc_call *call) {
    return oc_infer_as(call, "QLinearConv", 9, (size_t[]){0, 1, 2, 3, 4, 5, 6, 7, 8});
}

#define LAYER(name, rule, traits, its_weights, terms, ...)                                         \
    OC_OP(name, OC_LAYER, rule, oc_run_body, OC_QUANTIZES | (traits), .weights = (its_weights),    \
          .multiply_adds = (terms), __VA_ARGS__)

const oc_operator oc_integer_layer_ops[] = {
    LAYER("DynamicQuantizeMatMul", infer_to_float, OC_JUMPS, 1, oc_terms_of_product,
          OC_EXPANDS(11, build_to_float, .data = &dynamic), OC_OPEN(oc_open_level, oc_open_nan)),
    LAYER("MatMulIntegerToFloat", infer_to_float, OC_BLURS, 1, oc_terms_of_product,
          OC_EXPANDS(OC_QUANTIZER_OPSET, build_to_float, .data = &to_float)),
    LAYER("QAttention", infer_attention, OC_BLURS, 1, terms_of_attention,
          OC_EXPANDS(OC_FIRST_FOR_ATTENTION, build_attention)),
    LAYER("QGemm", infer_gemm, OC_JUMPS, B, oc_terms_of_product,
          OC_EXPANDS(OC_QUANTIZER_OPSET, build_gemm), OC_OPEN(oc_open_level)),
    LAYER("QLinearConv", infer_conv, OC_JUMPS | OC_SLIDES, B, oc_terms_of_conv,
          OC_EXPANDS(OC_QUANTIZER_OPSET, oc_build_with_channels_first, .data = "QLinearConv"),
          OC_OPEN(oc_open_level)),
    {0},
};
