/* Activation functions, gated or not. Each is arranged to pass NaN on and not to overflow. */
#include "ops/math/elementary.h"
#include "ops/math/loops.h"

#include <tgmath.h>

#define SIGMOID(x) (1 / (1 + OC_EXP(-(x))))
#define SOFTPLUS(x) (((x) > 0 ? (x) : 0) + log1p(exp(-fabs(x))))
#define UNIT_CLAMP(x) ((x) < 0 ? 0 : (x) > 1 ? 1 : (x))
/* With u for the argument of the tanh in the approximation, (1 + tanh(u)) / 2 is sigmoid(2u). */
#define TANH_GELU(x)                                                                               \
    (SIGMOID((number)(M_2_SQRTPI * M_SQRT2) * (x) * (1 + (number)0.044715 * (x) * (x))) * (x))
#define EXACT_GELU(x) (OC_ELEMENTARY(erfc, x)(M_SQRT1_2 * -(x)) / 2 * (x))

/* The choice is made outside the loop, or else vector code would compute both forms. */
#define GELU_LOOP(name, type)                                                                      \
    OC_LOOP(name##_exact, type, type, EXACT_GELU(a))                                               \
    OC_LOOP(name##_tanh, type, type, TANH_GELU(a))                                                 \
    static void name(oc_span *span) {                                                              \
        (span->alpha != 0 ? name##_tanh : name##_exact)(span);                                     \
    }

OC_REAL_LOOPS(relu, a < 0 ? 0 : a)
OC_LOOP(relu_ints, int64_t, int64_t, a < 0 ? 0 : a)
OC_REAL_LOOPS(leaky_relu, a < 0 ? alpha * a : a)
OC_REAL_LOOPS(prelu, a < 0 ? b * a : a)
OC_LOOP(prelu_ints, int64_t, int64_t, (uint64_t)a *(uint64_t)(a < 0 ? b : 1))
OC_LOOP(prelu_naturals, uint64_t, uint64_t, a)
OC_REAL_LOOPS(elu, a < 0 ? alpha * OC_EXPM1(a) : a)
OC_REAL_LOOPS(celu, a < 0 ? alpha * OC_EXPM1(a / alpha) : a)
OC_REAL_LOOPS(selu, (a > 0 ? a : alpha * OC_EXPM1(a)) * beta)
OC_REAL_LOOPS(sigmoid, SIGMOID(a))
OC_REAL_LOOPS(hard_sigmoid, UNIT_CLAMP(alpha *a + beta))
OC_REAL_LOOPS(hard_swish, UNIT_CLAMP(a / 6 + 0.5F) * a)
OC_REAL_LOOPS(softplus, SOFTPLUS(a))
GELU_LOOP(gelu_floats, float)
GELU_LOOP(gelu_doubles, double)

/* Narrow floats would overflow in the cube. */
static const char gelu_body[] =
    "(input) => (y) {\n"
    "    x = wide(input)\n"
    "    cubic = Mul(x, Add(Mul(Mul(x, x), 0.035677408136300125), 0.7978845608028654))\n"
    "    curve = if(is(@approximate, \"tanh\"), Tanh(cubic), Erf(Mul(x, 0.7071067811865476)))\n"
    "    y = CastLike(Mul(x, Mul(Add(curve, 1), 0.5)), input)\n"
    "}";
static const char shrink_body[] =
    "(input) => (y) {\n"
    "    x = wide(input)\n"
    "    upper = Where(Greater(x, @lambd), Sub(x, @bias), 0)\n"
    "    y = CastLike(Where(Less(x, Neg(@lambd)), Add(x, @bias), upper), input)\n"
    "}";

/* Before opset 7, a slope of rank 1 has an element for each channel. */
static int64_t slope_axis(const oc_call *call) {
    int64_t rank = oc_input_rank(call, 0);
    int64_t slope_rank = oc_input_rank(call, 1);
    return call->version < 7 && slope_rank == 1 && rank > 1 ? 1 : rank - slope_rank;
}

static bool infer_prelu(oc_call *call) {
    return oc_expect_fit_at(call, slope_axis(call)) && oc_infer_same_shape(call);
}

static bool run_prelu(oc_call *call) {
    return oc_run_binary_at(call, slope_axis(call));
}

static unsigned may_fall(const oc_node *node) {
    const oc_value *slope = oc_node_input(node, 1);
    const oc_tensor *slopes = slope ? oc_value_constant(slope) : NULL;
    bool rises = (slopes || !slope) && oc_node_float(node, "alpha", 0) >= 0 &&
                 oc_node_float(node, "gamma", 0) >= 0;
    for (int64_t i = 0; slopes && i < slopes->count; i++)
        rises &= oc_tensor_real(slopes, i) >= 0;
    return rises ? 0 : OC_RISES;
}

static const char *const approximations[] = {"none", "tanh", NULL};

/* These are too rare, or their bodies too short, for a kernel of their own to pay. */
#define BY_BODY(name, traits, ...)                                                                 \
    OC_OP(name, OC_UNARY, oc_infer_same_shape, oc_run_body, (traits) | OC_WIDENS, __VA_ARGS__)
#define GATED(name, formula)                                                                       \
    OC_OP(name, OC_POINTWISE, oc_infer_equal_shapes, oc_run_body, OC_BLURS | OC_WIDENS,            \
          .body = (formula))

const oc_operator oc_activation_ops[] = {
    OC_FUNCTION("Celu", OC_RISES, OC_LOOPS(OC_REALS(celu), .alpha = "alpha"), OC_SMOOTH()),
    OC_FUNCTION("Elu", OC_FLOAT16_SAFE | OC_NO_COST | OC_RISES, .lacks = may_fall,
                OC_LOOPS(OC_REALS(elu), .alpha = "alpha"), OC_SMOOTH()),
    OC_FUNCTION("Gelu", OC_BLURS | OC_FLOAT16_SAFE,
                OC_LOOPS(OC_REALS(gelu), .alpha = "approximate", .choices = approximations),
                OC_GATED(0.7521) /* between the turns of its two forms */, .body = gelu_body),
    OC_FUNCTION("HardSigmoid", OC_FLOAT16_SAFE | OC_RISES, .lacks = may_fall,
                OC_LOOPS(OC_REALS(hard_sigmoid), .alpha = "alpha", .beta = "beta"),
                OC_MONOTONIC(OC_NO_UNIT), OC_OPEN(oc_open_nan),
                .body = "(x) => (y) { y = Clip(Add(Mul(x, @alpha), @beta), 0, 1) }"),
    OC_FUNCTION("HardSwish", OC_FLOAT16_SAFE, OC_LOOPS(OC_REALS(hard_swish)), OC_GATED(1.5),
                .body = "(x) => (y) { y = Mul(x, if(type(x, double),"
                        "    Clip(Add(Div(x, 6), 0.5), 0, 1),"
                        "    HardSigmoid <alpha = 0.16666667, beta = 0.5> (x))) }"),
    OC_FUNCTION("LeakyRelu", OC_ROUNDS_ONCE | OC_FLOAT16_SAFE | OC_RISES, .lacks = may_fall,
                OC_LOOPS(OC_REALS(leaky_relu), .alpha = "alpha"), OC_MONOTONIC(OC_NO_UNIT)),
    BY_BODY("Mish", OC_BLURS, OC_GATED(1.1924312),
            .body = "(x) => (y) { y = Mul(x, Tanh(Softplus(x))) }"),
    OC_FUNCTION("Relu", OC_NEVER_ROUNDS | OC_FLOAT16_SAFE | OC_NO_COST | OC_RISES,
                OC_LOOPS(OC_REALS(relu), .ints = relu_ints), OC_MONOTONIC(OC_SHARED_UNIT)),
    OC_FUNCTION("Selu", OC_FLOAT16_SAFE | OC_NO_COST | OC_RISES, .lacks = may_fall,
                OC_LOOPS(OC_REALS(selu), .alpha = "alpha", .beta = "gamma"), OC_SMOOTH()),
    BY_BODY("Shrink", OC_JUMPS, OC_CURVE(oc_derive_jump, OC_NO_UNIT), OC_OPEN(oc_open_nan),
            .body = shrink_body),
    OC_FUNCTION("Sigmoid", OC_BLURS | OC_FLOAT16_SAFE | OC_NO_COST | OC_RISES,
                OC_LOOPS(OC_REALS(sigmoid)), OC_SMOOTH(.low = 0, .high = 1),
                OC_FORGETS(OC_NEAR_ZERO)),
    OC_FUNCTION("Softplus", OC_BLURS | OC_RISES, OC_LOOPS(OC_REALS(softplus)), OC_SMOOTH(),
                OC_FORGETS(OC_NEAR_ZERO)),
    BY_BODY("Softsign", OC_RISES, OC_SMOOTH(.low = -1, .high = 1),
            .body = "(x) => (y) { y = Div(x, Add(Abs(x), 1)) }"),
    BY_BODY("Swish", OC_BLURS, OC_GATED(1.2784645),
            .body = "(x) => (y) { y = Mul(x, Sigmoid(Mul(x, @alpha))) }"),
    BY_BODY("ThresholdedRelu", OC_JUMPS, OC_CURVE(oc_derive_jump, OC_SHARED_UNIT),
            OC_OPEN(oc_open_nan), .body = "(x) => (y) { y = Where(Greater(x, @alpha), x, 0) }"),
    GATED("GeGLU", "(a, b) => (y) { y = Mul(Gelu <approximate = @approximate> (a), b) }"),
    GATED("SwiGLU", "(a, b) => (y) { y = Mul(Swish <alpha = @alpha> (a), b) }"),
    OC_OP("PRelu", OC_BROADCASTING, infer_prelu, run_prelu,
          OC_ROUNDS_ONCE | OC_FLOAT16_SAFE | OC_RISES, .lacks = may_fall,
          OC_LOOPS(OC_REALS(prelu), OC_INTEGERS(prelu)), OC_MONOTONIC(OC_NO_UNIT)),
    {0},
};
