/* onnxruntime's activations, some with a bias in front. */
#include "ops/onnxruntime/expansion.h"

/* The bias is a vector along the last axis. */
static bool infer_biased(oc_call *call) {
    int64_t rank = oc_input_rank(call, 0);
    if (oc_has_input(call, 1) && (!oc_expect_rank(call, 0, 1, INT64_MAX) ||
                                  !oc_expect_shape(call, 1, 1, oc_input_dims(call, 0) + rank - 1)))
        return false;
    return oc_infer_same_shape(call);
}

static const char gelu_body[] =
    "(input, bias) => (y) {\n"
    "    x = Add(wide(input), wide(bias))\n"
    "    y = CastLike(if(opset(20), Gelu(x),\n"
    "                    Mul(Mul(x, 0.5), Add(Erf(Mul(x, 0.7071067811865476)), 1))), input)\n"
    "}";
static const char fast_gelu_body[] =
    "(input, bias) => (y) {\n"
    "    x = Add(wide(input), wide(bias))\n"
    "    inner = Mul(Add(x, Mul(Mul(Mul(x, x), x), 0.044715)), 0.7978845608028654)\n"
    "    y = CastLike(if(opset(20), Gelu <approximate = \"tanh\"> (x),\n"
    "                    Mul(Mul(x, 0.5), Add(Tanh(inner), 1))), input)\n"
    "}";

const oc_operator oc_microsoft_activation_ops[] = {
    OC_OP("BiasGelu", OC_OTHER, infer_biased, oc_run_body, OC_BLURS, OC_EXPANDS(9),
          .body = gelu_body),
    OC_OP("FastGelu", OC_OTHER, infer_biased, oc_run_body, OC_BLURS, OC_EXPANDS(7),
          .body = fast_gelu_body),
    OC_OP("Gelu", OC_UNARY, oc_infer_same_shape, oc_run_body, OC_BLURS | OC_ANY_RANK, OC_EXPANDS(9),
          .body = gelu_body),
    OC_OP("QuickGelu", OC_UNARY, oc_infer_same_shape, oc_run_body, OC_BLURS | OC_ANY_RANK,
          OC_EXPANDS(7), .body = "(x) => (y) { y = Mul(x, Sigmoid(Mul(x, @alpha))) }"),
    {0},
};
