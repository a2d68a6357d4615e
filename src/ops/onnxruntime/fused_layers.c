/* Products and convolutions that onnxruntime has fused with their neighbours. */
#include "ops/nn/products.h"
#include "ops/onnxruntime/steps.h"

/* FusedMatMul. */

static const char *const transposes[2] = {"transA", "transB"};
static const char *const moves_batch[2] = {"transBatchA", "transBatchB"};

/* The axis of an operand that comes to this place. The rows may be stored in front of the batch,
 * and may then be swapped with the columns. */
static int64_t source_axis(int64_t place, int64_t rank, bool is_moved, bool is_transposed) {
    if (is_transposed && rank > 1 && place >= rank - 2)
        place = 2 * rank - 3 - place;
    return !is_moved || place == rank - 1 ? place : (place + 1) % (rank - 1);
}

static int64_t source_in(const oc_node *node, size_t input, int64_t place) {
    return source_axis(place, oc_value_rank(oc_node_input(node, input)),
                       oc_node_int(node, moves_batch[input], 0) != 0,
                       oc_node_int(node, transposes[input], 0) != 0);
}

static bool infer_fused_matmul(oc_call *call) {
    /* onnxruntime gives no product for these. */
    if (oc_call_int(call, "transA", 0) && oc_input_rank(call, 0) > 2 && oc_input_rank(call, 1) == 1)
        return oc_call_unsupported(call, "a transposed batch times a vector is not supported");
    oc_operand arranged[2];
    for (size_t i = 0; i < 2; i++) {
        int64_t rank = oc_input_rank(call, i);
        bool is_moved = oc_call_int(call, moves_batch[i], 0) != 0;
        if (is_moved && (rank < 3 || rank != oc_input_rank(call, 1 - i)))
            return oc_call_fail(call, "%s needs operands of one rank, from 3 up", moves_batch[i]);
        oc_dim *dims = OC_NEW_ARRAY(call->arena, oc_dim, rank);
        for (int64_t place = 0; place < rank; place++)
            dims[place] = oc_input_dims(
                call,
                i)[source_axis(place, rank, is_moved, oc_call_int(call, transposes[i], 0) != 0)];
        arranged[i] =
            (oc_operand){oc_type_new_tensor(call->arena, oc_input_dtype(call, i), rank, dims)};
    }
    oc_call product = *call;
    product.inputs = arranged;
    return oc_infer_matmul(&product);
}

static oc_value *arranged_operand(oc_rewriter *rewriter, const oc_node *node, size_t input) {
    oc_value *operand = oc_node_input(node, input);
    int64_t rank = oc_value_rank(operand);
    int64_t *perm = oc_repeated_int(rewriter, rank, 0);
    bool moves = false;
    for (int64_t place = 0; place < rank; place++) {
        perm[place] = source_in(node, input, place);
        moves |= perm[place] != place;
    }
    return moves ? oc_emit_transpose(rewriter, operand, rank, perm) : operand;
}

/* A product that fits float16 only once it is scaled must not overflow before. */
static bool build_fused_matmul(oc_rewriter *rewriter, const oc_node *node, oc_value **results) {
    oc_value *a = arranged_operand(rewriter, node, 0), *b = arranged_operand(rewriter, node, 1);
    results[0] = oc_emit_formula(rewriter, node,
                                 "(a, b) => (y) { y = if(is(@alpha, 1), MatMul(a, b),\n"
                                 "    CastLike(Mul(MatMul(wide(a), wide(b)), @alpha), a)) }",
                                 OC_OF(a, b));
    return results[0] != NULL;
}

static oc_dim terms_of_fused_matmul(const oc_node *node) {
    const oc_value *a = oc_node_input(node, 0);
    int64_t rank = oc_value_rank(a);
    bool is_sound = rank >= (oc_node_int(node, "transBatchA", 0) ? 3 : 1);
    return is_sound ? oc_value_dim(a, source_in(node, 0, rank - 1)) : oc_dim_unknown();
}

/* The activations of FusedGemm and FusedConv. */

typedef struct {
    const char *name;
    const char *parameters[2]; /* as FusedGemm names them. FusedConv lists them in this order */
    const char *formula;       /* of x and those; NULL for the operator of this name */
    int64_t since;
} activation;

static const activation activations[] = {
    {"", .formula = "x"},
    {"Clip", {"min", "max"}},
    {"Elu", {"alpha"}},
    {"HardSigmoid", {"alpha", "beta"}},
    {"LeakyRelu", {"alpha"}},
    {"ParametricSoftplus", {"alpha", "beta"}, "Mul(Softplus(Mul(x, beta)), alpha)"},
    {"Relu"},
    {"ScaledTanh", {"alpha", "beta"}, "Mul(Tanh(Mul(x, beta)), alpha)"},
    {"Selu", {"alpha", "gamma"}},
    {"Sigmoid"},
    {"Softplus"},
    {"Softsign"},
    {"Tanh"},
    {"ThresholdedRelu", {"alpha"}, .since = 10},
    {0},
};

static const activation *activation_named(const char *name) {
    const activation *found = activations;
    while (found->name && !oc_same(found->name, name))
        found++;
    return found->name ? found : NULL;
}

static const activation *activation_of(const oc_node *node) {
    return activation_named(oc_node_string(node, "activation", ""));
}

static bool expect_activation(oc_call *call) {
    const activation *kind = activation_named(oc_call_string(call, "activation", ""));
    if (!kind)
        return oc_call_unsupported(call, "its activation is not supported");
    size_t listed = oc_attr_count(oc_call_attr(call, "activation_params"));
    for (size_t i = 0; i < 2 && kind->parameters[i]; i++)
        if (i >= listed &&
            !oc_call_attr(call, oc_arena_format(call->arena, "activation_%s", kind->parameters[i])))
            return oc_call_fail(call, "its activation lacks its %s", kind->parameters[i]);
    return true;
}

static bool build_activation(oc_rewriter *rewriter, const oc_node *node, oc_value *x,
                             oc_value **results) {
    const activation *kind = activation_of(node);
    const oc_attr *listed = oc_node_attr(node, "activation_params");
    oc_node *plain = kind->formula ? NULL : OC_EMIT(rewriter, kind->name, x);
    oc_value *inputs[3] = {x};
    for (size_t i = 0; i < 2 && kind->parameters[i]; i++) {
        const char *name = kind->parameters[i];
        float number =
            listed ? oc_attr_floats(listed)[i]
                   : oc_node_float(node, oc_scratch_format(rewriter, "activation_%s", name), 0);
        if (plain)
            oc_give_number(rewriter, plain, i + 1, name, number);
        else
            inputs[i + 1] = oc_number_like(rewriter, x, number);
    }
    oc_steps steps = {rewriter, node};
    results[0] = plain ? oc_result(rewriter, plain)
                       : oc_step(&steps, OC_COUNT(inputs), inputs,
                                 "(x, alpha, beta) => (y) { y = %s }", kind->formula);
    return results[0] != NULL;
}

/* The standard layer, with those of the node's inputs and attributes that it takes. */
static oc_value *plain_layer(oc_rewriter *rewriter, const oc_node *node, const char *op_type) {
    oc_node *layer =
        oc_emit(rewriter, op_type, oc_node_input(node, 2) ? 3 : 2, oc_inputs_of(rewriter, node), 1);
    for (size_t i = 0; i < node->attrs.count; i++)
        if (oc_node_takes(layer, node->attrs.items[i]->name))
            oc_node_copy_attr(layer, node->attrs.items[i]->name, node->attrs.items[i]);
    return oc_result(rewriter, layer);
}

static int64_t since_for_layer(const oc_node *node) {
    enum { FIRST_GEMM_WITHOUT_BIAS = 11 };
    return oc_node_takes(node, "transA") && !oc_node_input(node, 2)
               ? FIRST_GEMM_WITHOUT_BIAS
               : oc_max(activation_of(node)->since, OC_FIRST_WITH_BROADCASTING);
}

static bool infer_fused_gemm(oc_call *call) {
    if (!oc_dtype_is_float(oc_input_dtype(call, 0)))
        return oc_call_unsupported(call, "its operands are not floats");
    return expect_activation(call) && oc_op_find("", "Gemm")->infer(call);
}

static bool build_fused_gemm(oc_rewriter *rewriter, const oc_node *node, oc_value **results) {
    return build_activation(rewriter, node, plain_layer(rewriter, node, "Gemm"), results);
}

enum { CONV_BIAS = 2, CONV_SKIP };

static bool infer_fused_conv(oc_call *call) {
    return expect_activation(call) && oc_infer_conv(call, CONV_BIAS) &&
           oc_expect_shape(call, CONV_SKIP, call->outputs[0].type->rank,
                           call->outputs[0].type->dims);
}

static bool build_fused_conv(oc_rewriter *rewriter, const oc_node *node, oc_value **results) {
    oc_value *sum = plain_layer(rewriter, node, "Conv"), *skip = oc_node_input(node, CONV_SKIP);
    return build_activation(rewriter, node, skip ? OC_APPLY(rewriter, "Add", sum, skip) : sum,
                            results);
}

#define FUSED(name, rule, traits, terms, ...)                                                      \
    OC_OP(name, OC_LAYER, rule, oc_run_body, OC_BLURS | (traits), .weights = 1,                    \
          .multiply_adds = (terms), OC_EXPANDS(__VA_ARGS__))

const oc_operator oc_fused_layer_ops[] = {
    FUSED("FusedConv", infer_fused_conv, OC_SLIDES, oc_terms_of_conv, .build = build_fused_conv,
          .since_for = since_for_layer),
    FUSED("FusedGemm", infer_fused_gemm, 0, oc_terms_of_product, .build = build_fused_gemm,
          .since_for = since_for_layer),
    FUSED("FusedMatMul", infer_fused_matmul, 0, terms_of_fused_matmul, 7, build_fused_matmul),
    FUSED("TransposeMatMul", infer_fused_matmul, 0, terms_of_fused_matmul, 7, build_fused_matmul),
    {0},
};
