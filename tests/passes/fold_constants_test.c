#include "support.h"

START_TEST(folds_every_form_of_constant) {
    assert_rewrites(
        "FoldConstants",
        MODEL(13, g (float[2] x) => (float[2] y) {
        a = Constant <value_float = 2.0> () b = Constant <value_ints = [1, 2]> ()
        c = Constant <value = float[1] {0.5}> () d = Cast <to = 1> (b)
        e = Sum(a, c, d) y = Mul(x, e) }),
                                                              MODEL(13, g (float[2] x) => (float[2] y) <float[2] e = {3.5, 4.5}> { y = Mul(x, e) }));
}
END_TEST

START_TEST(folds_every_output) {
    assert_rewrites(
        "FoldConstants",
        MODEL(13, g (float[1] x) => (float[1] y, float[1] b)
        <float[3] w = {1, 2, 3}> { a, unused, b = Split(w) y = Add(x, a) }),
                                MODEL(13, g (float[1] x) => (float[1] y, float[1] b) <float[1] a = {1}, float[1] b = {3}> {
        y = Add(x, a) }));
}
END_TEST

START_TEST(folds_only_the_fixed_part_of_a_shape) {
    assert_rewrites(
        "FoldConstants",
        MODEL(13, g (float[N,3] x) => (int64 a, int64 b)
        <int64 zero = {0}, int64 one = {1}> { s = Shape(x) a = Gather(s, zero) b = Gather(s, one) }),
                                    MODEL(13, g (float[N,3] x) => (int64 a, int64 b) <int64 zero = {0}, int64 b = {3}> {
        s = Shape(x) a = Gather(s, zero) }));
}
END_TEST

START_TEST(does_not_take_a_size_to_be_positive) {
    assert_leaves_alone("FoldConstants", MODEL(13, g (float[N] x) => (bool y) <int64 zero = {0}> {
        n = Size(x) y = Greater(n, zero) }));
}
END_TEST

START_TEST(rounds_integers_as_specified) {
    assert_rewrites(
        "FoldConstants",
        MODEL(13, g () => (int64[2] q, int64[2] m)
        <int64[2] a = {-11, 1152921504606846979}, int64[2] b = {4, 3}> {
        q = Div(a, b) m = Mod(a, b) }),
                                                 MODEL(13, g () => (int64[2] q, int64[2] m)
        <int64[2] q = {-2, 384307168202282326}, int64[2] m = {1, 1}> {}));
}
END_TEST

START_TEST(leaves_random_nodes_defaults_and_quantizers) {
    assert_leaves_alone("FoldConstants",
                        MODEL(13, g () => (float[2] y) <float[2] w = {1, 2}> {
        r = RandomUniformLike(w) y = Neg(r) }));
    assert_leaves_alone(
        "FoldConstants",
        MODEL(13, g (float[2] w) => (float[2] y)
        <float[2] w = {1, 2}> { y = Neg(w) }));
    const char *quantized =
        MODEL(13, g () => (float[2] y) <int8[2] w = {2, 4}, float s = {0.5}> {
        y = DequantizeLinear(w, s) });
    assert_leaves_alone("FoldConstants", quantized);
    assert_rewrites("FoldConstants:keep_quantizers=false", quantized,
                    MODEL(13, g () => (float[2] y) <float[2] y = {1, 2}> {}));
}
END_TEST

START_TEST(leaves_what_the_spec_and_runtimes_read_differently) {
    assert_leaves_alone(
        "FoldConstants",
        MODEL(13, g () => (float[] y) <float[1,2] w = {1, 2}, int64[0] axes = {}> { y = Squeeze(w, axes) }));
}
END_TEST

static size_t nodes_left(const char *pass, const char *text) {
    oc_model *model = transform(pass, text);
    size_t count = oc_model_node_count(model);
    oc_model_free(model);
    return count;
}

START_TEST(respects_max_growth) {
    const char *text =
        MODEL(13, g (float[1] x) => (float[1000] y) <int64[1] n = {1000}> {
        c = ConstantOfShape(n) y = Add(x, c) });
    ck_assert_uint_eq(nodes_left("FoldConstants:max_growth=3000", text), 2);
    ck_assert_uint_eq(nodes_left("FoldConstants:max_growth=4000", text), 1);
}
END_TEST

START_TEST(bounds_the_total_growth_by_default) {
    const char *text = MODEL(13, g (float[1] x) => (float[50000] y) <int64[1] n = {50000}> {
        a = ConstantOfShape(n) b = ConstantOfShape(n) y = Sum(x, a, b) });
    ck_assert_uint_eq(nodes_left("FoldConstants", text), 3);
    ck_assert_uint_eq(nodes_left("FoldConstants:max_growth=1000000", text), 1);
}
END_TEST

START_TEST(judges_growth_by_what_remains) {
    assert_rewrites(
        "FoldConstants:max_growth=0",
        MODEL(13, g () => (float[1] y)
        <int64[1] n = {400000}> {
        c = ConstantOfShape <value = float[1] {1}> (n) d = Neg(c) y = ReduceSum(d) }),
                                                 MODEL(13, g () => (float[1] y) <float[1] y = {-400000}> {}));
}
END_TEST

START_TEST(folds_through_sequences_and_loops) {
    assert_rewrites(
        "FoldConstants",
        MODEL(13, g () => (float[1] y)
        <float[1] w = {2}, int64 n = {3}, int64 at = {0}> {
        s = SequenceConstruct(w) v = SequenceAt(s, at)
        y = Loop(n, "", v) <body = b (int64 i, bool c, float[1] p) => (bool d, float[1] q) {
            d = Identity(c) q = Mul(p, w) }> }),
                                                                       MODEL(13, g () => (float[1] y) <float[1] y = {16}> {}));
}
END_TEST

SUITE(leaves_what_the_spec_and_runtimes_read_differently, folds_every_form_of_constant,
      folds_every_output, folds_only_the_fixed_part_of_a_shape, does_not_take_a_size_to_be_positive,
      rounds_integers_as_specified, leaves_random_nodes_defaults_and_quantizers,
      respects_max_growth, bounds_the_total_growth_by_default, judges_growth_by_what_remains,
      folds_through_sequences_and_loops)
