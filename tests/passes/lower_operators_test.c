/* The forms that LowerOperators builds, and the nodes it must leave. tests/python holds every
 * lowering against onnxruntime. */
#include "support.h"

#define LOWER(op_type) "LowerOperators:operators=" op_type

typedef struct {
    const char *pass, *model, *expected;
} example;

/* clang-format off */
static const example rewritten[] = {
    {LOWER("Clip"),
     MODEL(13, g (float[N] x) => (float[N] y) <float lo = {-1}, float hi = {6}> {
         y = Clip(x, lo, hi) }),
     MODEL(13, g (float[N] x) => (float[N] y) <float lo = {-1}, float span = {7}, float hi = {6}> {
         a = Sub(x, lo) b = Relu(a) c = Sub(span, b) d = Relu(c) y = Sub(hi, d) })},
    {LOWER("Clip"),
     MODEL(13, g (float[N] x) => (float[N] y) <float lo = {0}> { y = Clip(x, lo) }),
     MODEL(13, g (float[N] x) => (float[N] y) { y = Relu(x) })},
    /* Relu would cancel every digit of x against this bound. */
    {LOWER("Clip"),
     MODEL(13, g (float[N] x) => (float[N] y) <float hi = {1e30}> { y = Clip(x, , hi) }),
     MODEL(13, g (float[N] x) => (float[N] y) <float hi = {1e30}> { y = Min(x, hi) })},
    /* And here it would make 0 of the lower bound. */
    {LOWER("Clip"),
     MODEL(13, g (float[N] x) => (float[N] y) <float lo = {1e-12}, float hi = {1}> {
         y = Clip(x, lo, hi) }),
     MODEL(13, g (float[N] x) => (float[N] y) <float hi = {1}, float lo = {1e-12}> {
         a = Min(x, hi) y = Max(a, lo) })},
    {LOWER("Clip"),
     MODEL(13, g (int32[N] x, int32 lo) => (int32[N] y) { y = Clip(x, lo) }),
     MODEL(13, g (int32[N] x, int32 lo) => (int32[N] y) { y = Max(x, lo) })},
    {LOWER("Div"),
     MODEL(13, g (float[N] x) => (float[N] y) <float c = {3}> { y = Div(c, x) }),
     MODEL(13, g (float[N] x) => (float[N] y) <float c = {3}> { r = Reciprocal(x) y = Mul(r, c) })},
    {LOWER("Tile"),
     MODEL(13, g (float[N, 2] x) => (float[N, 6] y) <int64[2] r = {1, 3}> { y = Tile(x, r) }),
     MODEL(13, g (float[N, 2] x) => (float[N, 6] y) { y = Concat <axis = 1> (x, x, x) })},
    {LOWER("Conv"),
     MODEL(13, g (float[1, 1, 5] x) => (float[1, 1, 2] y) <float[1, 1, 2] w = {1, 2}> {
         y = Conv <dilations = [3]> (x, w) }),
     MODEL(13, g (float[1, 1, 5] x) => (float[1, 1, 2] y) <float[1, 1, 4] w = {1, 0, 0, 2}> {
         y = Conv <kernel_shape = [4]> (x, w) })},
    {LOWER("GlobalAveragePool"),
     MODEL(13, g (float[N, 2, 2] x) => (float[N, 2, 1] y) { y = GlobalAveragePool(x) }),
     MODEL(13, g (float[N, 2, 2] x) => (float[N, 2, 1] y)
         <float[2, 1, 2] w = {0.5, 0.5, 0.5, 0.5}> {
         y = Conv <group = 2, kernel_shape = [2]> (x, w) })},
    {LOWER("Einsum"),
     MODEL(13, g (float[B, I, 4] a, float[B, J, 4] b) => (float[B, I, J] y) {
         y = Einsum <equation = "bik,bjk->bij"> (a, b) }),
     MODEL(13, g (float[B, I, 4] a, float[B, J, 4] b) => (float[B, I, J] y) {
         t = Transpose <perm = [0, 2, 1]> (b) y = MatMul(a, t) })},
    {LOWER("Sum"),
     MODEL(13, g (bool c, float[N] x) => (float[N] y) {
         y = If(c) <then_branch = t () => (float[N] a) { a = Sum(x, x) },
                    else_branch = e () => (float[N] b) { b = Neg(x) }> }),
     MODEL(13, g (bool c, float[N] x) => (float[N] y) {
         y = If(c) <then_branch = t () => (float[N] a) { a = Add(x, x) },
                    else_branch = e () => (float[N] b) { b = Neg(x) }> })},
};

static const example left_alone[] = {
    {LOWER("Gelu"),
     MODEL(20, g (float[N] x) => (float[N] y) { y = Mish(x) })},
    {LOWER("Neg"),
     MODEL(6, g (float[N] x) => (float[N] y) { y = Neg(x) })},
    {LOWER("Neg"),
     MODEL(13, g (int8[N] x) => (int8[N] y) { y = Neg(x) })},
    {LOWER("Div"),
     MODEL(13, g (int32[N] x) => (int32[N] y) <int32 c = {7}> { y = Div(c, x) })},
    {LOWER("Div"),
     MODEL(13, g (float[N] x) => (float[N] y) <float c = {7}> { y = Div(x, c) })},
    {LOWER("Div"),
     MODEL(13, g (float[N] x) => (float[N] y) <float c = {49}> {
         q = Div(c, x) y = Floor(q) })},
    {LOWER("Max"),
     MODEL(13, g (float[N] x) => (float[N] y) <float c = {-1e9}> { y = Max(x, c) })},
    {LOWER("Max"),
     MODEL(13, g (float[N] x) => (float[1, N] y) <float[1, 1] c = {0}> {
         y = Max(x, c) })},
    {LOWER("Clip"),
     MODEL(7, g (float[N] x) => (float[N] y) { y = Clip <max = 1e9> (x) })},
    {LOWER("PRelu"),
     MODEL(13, g (int32[N] x, int32[1] s) => (int32[N] y) { y = PRelu(x, s) })},
    {LOWER("PRelu"),
     MODEL(8, g (float[N] x) => (float[N] y) <float[1] s = {inf}> {
         y = PRelu(x, s) })},
    {LOWER("Mean"),
     MODEL(13, g (float16[N] x) => (float16[N] y) { y = Mean(x, x) })},
    {LOWER("Tile"),
     MODEL(13, g (float[N] x, int64[1] r) => (float[M] y) { y = Tile(x, r) })},
    {LOWER("Concat"),
     MODEL(13, g (float[2] x) => (float[4] y) { y = Concat <axis = 0> (x, x) })},
    {LOWER("DepthToSpace"),
     MODEL(13, g (float[1, 4, 0, 1] x) => (float[1, 1, 0, 2] y) {
         y = DepthToSpace <blocksize = 2> (x) })},
    {LOWER("Unsqueeze"),
     MODEL(11, g (float[N, M] x) => (float[1, N, M] y) {
         y = Unsqueeze <axes = [0]> (x) })},
    {LOWER("AveragePool"),
     MODEL(13, g (float[1, 1, 4] x) => (float[1, 1, 4] y) {
         y = AveragePool <kernel_shape = [2], pads = [1, 0]> (x) })},
    {LOWER("AveragePool"),
     MODEL(13, g (float[1, 1, 5] x) => (float[1, 1, 3] y) {
         y = AveragePool <kernel_shape = [2], strides = [2], ceil_mode = 1> (x) })},
    /* onnxruntime crops for the first, and pads the second as if it were not dilated. */
    {LOWER("LpPool"),
     MODEL(13, g (float[1, 1, 8] x) => (float[1, 1, 2] y) {
         y = LpPool <auto_pad = "SAME_UPPER", kernel_shape = [2], strides = [4]> (x) })},
    {LOWER("AveragePool"),
     MODEL(19, g (float[1, 1, 8] x) => (float[1, 1, 8] y) {
         y = AveragePool <auto_pad = "SAME_UPPER", kernel_shape = [2], dilations = [2],
                          count_include_pad = 1> (x) })},
    {LOWER("GlobalAveragePool"),
     MODEL(13, g (float[1, 1, W] x) => (float[1, 1, 1] y) {
         y = GlobalAveragePool(x) })},
    {LOWER("Conv"),
     MODEL(13, g (float[1, 1, 5] x, float[1, 1, 2] w) => (float[1, 1, 3] y) {
         y = Conv <dilations = [2]> (x, w) })},
    {LOWER("Einsum"),
     MODEL(13, g (float[2, 2] x) => (float[2] y) {
         y = Einsum <equation = "ii->i"> (x) })},
    {LOWER("DequantizeLinear"),
     MODEL(21, g (int8[4] x, float[2] s) => (float[4] y) {
         y = DequantizeLinear <axis = 0, block_size = 2> (x, s) })},
    {LOWER("Resize"),
     MODEL(13, g (float[1, 2, 2, 2] x) => (float[1, 4, 2, 2] y)
         <float[4] s = {1, 2, 1, 1}> { y = Resize <mode = "linear"> (x, , s) })},
    {LOWER("LayerNormalization"),
     MODEL(17, g (bool c, float[2] x) => (float[2] y) {
         y = If(c) <then_branch = t () => (float[2] a) {
                        a = LayerNormalization <axis = -9> (x, x) },
                    else_branch = e () => (float[2] b) { b = Neg(x) }> })},
};
/* clang-format on */

START_TEST(builds_the_plainest_form) {
    for (size_t i = 0; i < OC_COUNT(rewritten); i++)
        assert_rewrites(rewritten[i].pass, rewritten[i].model, rewritten[i].expected);
}
END_TEST

START_TEST(leaves_what_it_cannot_keep_exact) {
    for (size_t i = 0; i < OC_COUNT(left_alone); i++)
        assert_leaves_alone(left_alone[i].pass, left_alone[i].model);
}
END_TEST

START_TEST(refuses_names_without_a_lowering) {
    assert_pass_fails(LOWER("TopK"), left_alone[0].model, "there is no lowering for 'TopK'");
    assert_pass_fails("LowerOperators", left_alone[0].model, "give the operators");
}
END_TEST

SUITE(builds_the_plainest_form, leaves_what_it_cannot_keep_exact, refuses_names_without_a_lowering)
