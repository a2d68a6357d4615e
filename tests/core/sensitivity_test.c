/* What a model reads of a float, and so which rules may round it. */
#include "rewrite/sensitivity.h"
#include "support.h"

enum {
    BITS = OC_LAST_BITS,
    TINY = OC_TINY_VALUES,
    SIGN = OC_SIGN_OF_ZERO,
    NANS = OC_NON_FINITE,
};

static void assert_read_of_v(unsigned expected, const char *text) {
    oc_arena arena = {0};
    oc_error error = {0};
    oc_model *model = parse_model(text);
    assert_ok(oc_model_infer(model, &error), error);
    unsigned read = oc_sensitivity_of(oc_sensitivity_new(&arena, model),
                                      oc_graph_find_value(oc_model_graph(model), "v"));
    read &= ~(unsigned)OC_DECIDES_JUMP;
    ck_assert_msg(read == expected, "%u in %s", read, text);
    oc_arena_clear(&arena);
    oc_model_free(model);
}

/* clang-format off */
START_TEST(finds_what_jumps_and_poles_read) {
    assert_read_of_v(0, MODEL(18,
        g (float[2,2] x) => (y) {
            v = Neg(x)
            y = Relu(v)
        }));
    assert_read_of_v(BITS | TINY, MODEL(18,
        g (float[2,2] x) => (y) {
            v = Neg(x)
            y = Floor(v)
        }));
    assert_read_of_v(BITS, MODEL(18,
        g (float[2,2] x) => (y)
        <float one = {1}> {
            v = Neg(x)
            t = Transpose(v)
            s = Add(t, one)
            y = Ceil(s)
        }));
    assert_read_of_v(BITS | TINY, MODEL(18,
        g (float[2,2] x) => (y) {
            v = Neg(x)
            y = Cast <to = 7> (v)
        }));
    assert_read_of_v(0, MODEL(18,
        g (float[2,2] x) => (y) {
            v = Neg(x)
            y = Cast <to = 10> (v)
        }));
    assert_read_of_v(0, MODEL(18,
        g (float[2,2] x) => (y) {
            v = Neg(x)
            y = Shape(v)
        }));
    assert_read_of_v(BITS | TINY | SIGN, MODEL(18,
        g (float[2,2] x) => (y)
        <float one = {1}> {
            v = Neg(x)
            y = Div(one, v)
        }));
    assert_read_of_v(0, MODEL(18,
        g (float[2,2] x) => (y) {
            v = Neg(x)
            y = Div(v, x)
        }));
    assert_read_of_v(BITS | TINY, MODEL(18,
        g (float[2,2] x) => (y) {
            v = Neg(x)
            a = Abs(v)
            y = Reciprocal(a)
        }));
    assert_read_of_v(0, MODEL(18,
        g (float[2,2] x) => (y)
        <float one = {1}> {
            v = Neg(x)
            y = Pow(v, one)
        }));
    assert_read_of_v(BITS | TINY | SIGN, MODEL(18,
        g (float[2,2] x) => (y) {
            v = Neg(x)
            y = Pow(v, x)
        }));
    assert_read_of_v(TINY, MODEL(18,
        g (float[2,2] x) => (y)
        <float million = {1e6}> {
            v = Neg(x)
            y = Mul(v, million)
        }));
    assert_read_of_v(BITS, MODEL(18,
        g (float[2,2] x) => (y) {
            v = Neg(x)
            y = Sin(v)
        }));
    assert_read_of_v(BITS | TINY | SIGN | NANS, MODEL(18,
        g (float[2,2] x) => (y) {
            v = Neg(x)
            y = Cast <to = 8> (v)
        }));
    assert_read_of_v(BITS | TINY, MODEL(18,
        g (float[2,2] x) => (y) {
            v = Neg(x)
            l = ReduceL2(v)
            y = Div(x, l)
        }));
    assert_read_of_v(BITS | NANS, MODEL(18,
        g (float[2,2] x) => (y) {
            v = Neg(x)
            y = IsNaN(v)
        }));
    assert_read_of_v(BITS, MODEL(18,
        g (float[2,2] x) => (y)
        <float one = {1}> {
            v = Neg(x)
            y = QuantizeLinear(v, one)
        }));
    assert_read_of_v(BITS | TINY | SIGN, TEXT(
        <ir_version: 10, opset_import: ["" : 18, "other" : 1]>
        g (float[2,2] x) => (y) {
            v = Neg(x)
            y = other.Unknown(v)
        }));
}
END_TEST

/* Runtimes differ behind a product, before or after the value. */
START_TEST(asks_less_behind_a_product) {
    assert_read_of_v(0, MODEL(18,
        g (float[2,2] x) => (y)
        <float one = {1}> {
            v = MatMul(x, x)
            y = QuantizeLinear(v, one)
        }));
    assert_read_of_v(TINY, MODEL(18,
        g (float[2,2] x) => (y) {
            v = MatMul(x, x)
            y = Log(v)
        }));
    assert_read_of_v(0, MODEL(18,
        g (float[2,2] x) => (y)
        <float one = {1}> {
            v = Neg(x)
            p = MatMul(v, x)
            y = QuantizeLinear(p, one)
        }));
    assert_read_of_v(0, MODEL(18,
        g (float[2,2] x) => (y)
        <float one = {1}> {
            v = Neg(x)
            p = MatMul(x, x)
            s = Add(v, p)
            y = QuantizeLinear(s, one)
        }));
    assert_read_of_v(BITS, MODEL(18,
        g (float[2,2] x) => (y)
        <float one = {1}> {
            v = Neg(x)
            p = MatMul(x, x)
            s = Concat <axis = 0> (v, p)
            y = QuantizeLinear(s, one)
        }));
    assert_read_of_v(BITS, MODEL(18,
        g (float[2,2] x) => (y)
        <float one = {1}> {
            p = MatMul(x, x)
            f = Floor(p)
            v = Neg(f)
            y = QuantizeLinear(v, one)
        }));
}
END_TEST

START_TEST(goes_into_subgraphs_out_of_them_and_round_a_loop) {
    assert_read_of_v(BITS | TINY, MODEL(18,
        g (float[2,2] x, bool c) => (y) {
            v = Neg(x)
            y = If(c) <
                then_branch = t () => (p) { p = Round(v) },
                else_branch = e () => (q) { q = Identity(x) }
            >
        }));
    assert_read_of_v(BITS | TINY, MODEL(18,
        g (float[2,2] x, bool c) => (y) {
            v = Neg(x)
            r = If(c) <
                then_branch = t () => (p) { p = Neg(v) },
                else_branch = e () => (q) { q = Identity(x) }
            >
            y = Log(r)
        }));
    assert_read_of_v(BITS | TINY, MODEL(18,
        g (float[2,2] x, bool c, int64 n) => (y) {
            v = Neg(x)
            r, y = Loop(n, c, x) <
                body = b (i, go, s) => (go, t, f) {
                    f = Floor(s)
                    t = Neg(v)
                }
            >
        }));
}
END_TEST
/* clang-format on */

SUITE(finds_what_jumps_and_poles_read, asks_less_behind_a_product,
      goes_into_subgraphs_out_of_them_and_round_a_loop)
