/* What counts as the same result: tolerances, interfaces, declared types and special nodes. */
#include "comparing.h"

#define HEADER "<ir_version: 10, opset_import: [\"\" : 18, \"acme\" : 1]> "
#define CONSTANT(type, elements)                                                                   \
    HEADER "g () => (" type " y) { y = Constant<value = " type " {" elements "}>() }"

/* What the plain run lets pass, and no rounding explains, is not verified. */
START_TEST(the_tolerance_follows_the_type_and_the_typical_size) {
    static const struct {
        const char *want, *got;
        oc_verdict verdict;
    } cases[] = {
        {CONSTANT("float", "1"), CONSTANT("float", "1.00005"), OC_NOT_VERIFIED},
        {CONSTANT("float", "1"), CONSTANT("float", "1.0002"), OC_MISMATCH},
        {CONSTANT("double", "1"), CONSTANT("double", "1.000001"), OC_MISMATCH},
        {CONSTANT("float[3]", "0, 99, 99"), CONSTANT("float[3]", "0.005, 99, 99"), OC_NOT_VERIFIED},
        {CONSTANT("float[3]", "1, 1, 1e30"), CONSTANT("float[3]", "1.1, 1, 1e30"), OC_MISMATCH},
        {CONSTANT("float[2]", "1, nan"), CONSTANT("float[2]", "1.00001, nan"), OC_NOT_VERIFIED},
        {CONSTANT("float[2]", "1, nan"), CONSTANT("float[2]", "1, nan"), OC_VERIFIED},
        {CONSTANT("float[3]", "1, -1e9, -1e9"), CONSTANT("float[3]", "2, -1e9, -1e9"), OC_MISMATCH},
        {CONSTANT("float[2]", "1, nan"), CONSTANT("float[2]", "1, 0"), OC_MISMATCH},
        {CONSTANT("float[2]", "1, 0"), CONSTANT("float[2]", "1, nan"), OC_MISMATCH},
        {CONSTANT("float", "inf"), CONSTANT("float", "3e38"), OC_MISMATCH},
        {CONSTANT("float", "inf"), CONSTANT("float", "-inf"), OC_MISMATCH},
        {CONSTANT("int64", "9007199254740992"), CONSTANT("int64", "9007199254740993"), OC_MISMATCH},
        {CONSTANT("float", "1"), CONSTANT("float[1]", "1"), OC_MISMATCH},
        {CONSTANT("float", "1"), CONSTANT("double", "1"), OC_MISMATCH},
    };
    for (size_t i = 0; i < OC_COUNT(cases); i++)
        assert_verdict(cases[i].want, cases[i].got, cases[i].verdict, "");

    oc_verifier *lenient = oc_verifier_new();
    oc_verifier_set_rtol(lenient, 0.01);
    assert_finds(oc_verify, lenient, cases[1].want, cases[1].got, OC_VERIFIED, "");
}
END_TEST

#define NEGATING(input) HEADER "g (" input " x) => (float[] y) { y = Neg(x) }"

START_TEST(the_interface_may_not_narrow_or_change_unrecorded) {
    static const char *const changed[] = {NEGATING("float[2, T]"), NEGATING("float[N, N]"),
                                          NEGATING("float[M, T]"), NEGATING("float[N]"),
                                          NEGATING("double[N, T]")};
    for (size_t i = 0; i < OC_COUNT(changed); i++)
        assert_verdict(NEGATING("float[N, T]"), changed[i], OC_MISMATCH,
                       "input 'x' is float[N,T] in the original");
    assert_verdict(NEGATING("float[?, ?]"), NEGATING("float[N, N]"), OC_MISMATCH, "input 'x'");
    assert_verdict(NEGATING("float[]"), NEGATING("float[?]"), OC_MISMATCH, "input 'x'");
    assert_verdict(NEGATING("float[N]"), HEADER "g (float[N] x) => (float[] z) { z = Neg(x) }",
                   OC_MISMATCH, "has 'z' in place of output 'y'");
    assert_verdict(NEGATING("float[N]"),
                   HEADER "g (float[N] x, float w) => (float[] y) { y = Neg(x) }", OC_MISMATCH,
                   "has 1 required input, and the result 2");
}
END_TEST

START_TEST(unrelated_models_pair_by_name_or_else_by_position) {
    const char *a = HEADER "g (float[N] p, float[N] q) => (float[N] y) { y = Sub(p, q) }";
    assert_finds(oc_verify_unrelated, oc_verifier_new(), a,
                 HEADER "g (float[N] q, float[N] p) => (float[N] y) { y = Sub(p, q) }", OC_VERIFIED,
                 "[N=2]");
    assert_finds(oc_verify_unrelated, oc_verifier_new(), a,
                 HEADER "g (float[7] u, float[7] v) => (float[7] w) { w = Sub(u, v) }", OC_VERIFIED,
                 "[N=7]");
    assert_finds(oc_verify_unrelated, oc_verifier_new(), NEGATING("float[2]"), NEGATING("float[3]"),
                 OC_MISMATCH, "input 'x'");
}
END_TEST

#define DOUBLING(declared)                                                                         \
    HEADER "g (float[N] x) => (float[?] y) <" declared " c>"                                       \
           "{ c = Concat<axis = 0>(x, x) y = Neg(c) }"

START_TEST(declared_types_must_be_true_unless_inherited) {
    assert_verdict(DOUBLING("float[?]"), DOUBLING("float[\"2*N\"]"), OC_VERIFIED, "");
    assert_verdict(DOUBLING("float[?]"), DOUBLING("float[\"N + 2\"]"), OC_MISMATCH,
                   "'c' is declared as float[N + 2] but is float[6] at N=3");
    assert_verdict(DOUBLING("float[?]"), DOUBLING("double[?]"), OC_MISMATCH, "'c' is declared");
    assert_verdict(DOUBLING("float[?]"), DOUBLING("float[?, ?]"), OC_MISMATCH, "'c' is declared");
    assert_verdict(DOUBLING("float[N]"), DOUBLING("float[N]"), OC_VERIFIED, "");
    assert_verdict(DOUBLING("float[N]"), DOUBLING("float[9]"), OC_MISMATCH, "'c' is declared");
}
END_TEST

/* Whole numbers that are scaled by a hair, so that rounding them down flips. */
#define STEPPING(scale, step)                                                                      \
    HEADER "g (float[N, 32] x) => (float[] y) <float scale = {" scale "}>"                         \
           "{ r = Ceil(x) s = Mul(r, scale) " step " }"
#define ARG_MAX(last) "i = ArgMax<axis = 1, select_last_index = " last ">(s) y = Cast<to = 1>(i)"

START_TEST(no_step_is_snapped) {
    assert_verdict(STEPPING("1", "y = Floor(s)"), STEPPING("0.999999", "y = Floor(s)"), OC_MISMATCH,
                   "output 'y' differs");
    assert_verdict(STEPPING("1", "y = Floor(s)"), STEPPING("0.99", "y = Floor(s)"), OC_MISMATCH,
                   "the first value to differ is 's', from Mul node");
    assert_verdict(STEPPING("1", ARG_MAX("0")), STEPPING("1", ARG_MAX("1")), OC_MISMATCH,
                   "the first value to differ is 'i'");
}
END_TEST

#define DRAWING(nodes) HEADER "g (float[8] x) => (float[8] y) { " nodes " y = Sub(a, b) }"
#define DRAW_A "a = RandomNormalLike(x) "
#define DRAW_B "b = RandomNormalLike(x) "

START_TEST(random_nodes_draw_the_same_stream) {
    assert_verdict(DRAWING(DRAW_A DRAW_B), DRAWING(DRAW_B DRAW_A), OC_VERIFIED, "");
    assert_verdict(DRAWING(DRAW_A "b = Identity(a)"), DRAWING(DRAW_B DRAW_A), OC_NOT_VERIFIED,
                   "has other random or unknown nodes");
    assert_verdict(DRAWING(DRAW_A DRAW_B), DRAWING(DRAW_A "b = RandomNormalLike<scale = 2.0>(x)"),
                   OC_MISMATCH, "the first value to differ is 'b'");
}
END_TEST

#define FOREIGN(declared, nodes)                                                                   \
    HEADER "g (float[N] x) => (float[N] y) <" declared " u> { " nodes " y = Neg(u) }"

START_TEST(unknown_nodes_are_opaque) {
    const char *original = FOREIGN("float[N]", "u = acme.Warp<k = 1>(x)");
    assert_tries(original, "unknown operators, as of Warp node of 'u', were given made-up results");
    assert_verdict(original, FOREIGN("float[N]", "i = Identity(x) u = acme.Warp<k = 1>(i)"),
                   OC_VERIFIED, "");
    assert_verdict(original, FOREIGN("float[N]", "u = acme.Warp<k = 2>(x)"), OC_MISMATCH,
                   "output 'y'");
    assert_verdict(original, FOREIGN("float[N]", "n = Neg(x) u = acme.Warp<k = 1>(n)"),
                   OC_NOT_VERIFIED, "the region up to Warp node of 'u'");
    assert_verdict(original, FOREIGN("float[N]", "w = acme.Warp<k = 1>(x) u = Abs(w)"),
                   OC_NOT_VERIFIED, "the type or shape of 'w'");
    const char *standard = FOREIGN("float[N]", "u = Abs(x)");
    assert_verdict(original, standard, OC_NOT_VERIFIED, "the result does without");
    assert_verdict(standard, original, OC_NOT_VERIFIED, "whose operator is unknown");
    const char *shapeless = FOREIGN("float[]", "u = acme.Warp(x)");
    assert_verdict(shapeless, shapeless, OC_NOT_VERIFIED, "the type or shape of 'u'");
}
END_TEST

START_TEST(an_output_that_is_always_nan_is_named) {
    assert_tries(
        HEADER
        "g (float[N] x) => (float[N] y, float[N] z) { y = Neg(x) o = Sub(x, x) z = Div(o, o) }",
        "output 'z' was always empty, NaN or below atol");
}
END_TEST

#define MAGNIFYING(nodes)                                                                          \
    HEADER                                                                                         \
    "g (float[64] x) => (float[64] y) <float a = {3.3}, float b = {1.7}, float big = {1e6},"       \
    "float ab = {5.61}, float off = {5.6101}> {" nodes                                             \
    " w = Mul(x, ab) d = Sub(t, w) m = Mul(d, big) y = Add(m, x) }"

START_TEST(magnified_rounding_is_measured_and_a_small_fault_is_not_taken_for_it) {
    const char *original = MAGNIFYING("s = Mul(x, a) t = Mul(s, b)");
    assert_verdict(original, MAGNIFYING("s = Mul(x, b) t = Mul(s, a)"), OC_VERIFIED,
                   "magnified rounding changed");
    assert_verdict(original, MAGNIFYING("t = Mul(x, off)"), OC_MISMATCH, "output 'y' differs");
}
END_TEST

/* 100,000 elements: so many of 99, then zeros, and `last` at the end. */
#define MOSTLY(large, zeros, last)                                                                 \
    HEADER "g () => (float[100000] y) <float[1] a = {99}, float[1] z = {0}, float[1] e = {" last   \
           "}, int64[1] n = {" large "}, int64[1] m = {" zeros "}> {"                              \
           "s = Expand(a, n) t = Expand(z, m) y = Concat<axis = 0>(s, t, e) }"

START_TEST(the_typical_size_of_a_large_tensor_leaves_out_its_zeros) {
    assert_verdict(MOSTLY("40000", "59999", "0"), MOSTLY("40000", "59999", "0.005"),
                   OC_NOT_VERIFIED, "");
    assert_verdict(MOSTLY("1", "99998", "0"), MOSTLY("1", "99998", "0.005"), OC_MISMATCH, "");
    assert_verdict(MOSTLY("40000", "59999", "0"), MOSTLY("40000", "59999", "0.02"), OC_MISMATCH,
                   "");
}
END_TEST

#define PRODUCT(node) HEADER "g (float[4,4] a, float[4,4] b) => (float[4,4] y) { y = " node " }"

START_TEST(a_product_is_reused_only_with_the_same_operands_and_attributes) {
    assert_verdict(PRODUCT("Gemm(a, b)"), PRODUCT("Gemm(a, b)"), OC_VERIFIED, "");
    assert_verdict(PRODUCT("Gemm(a, b)"), PRODUCT("Gemm(b, a)"), OC_MISMATCH, "");
    assert_verdict(PRODUCT("Gemm(a, b)"), PRODUCT("Gemm<transB = 1>(a, b)"), OC_MISMATCH, "");
    assert_verdict(PRODUCT("Gemm(a, b)"), PRODUCT("Gemm(a, b, a)"), OC_MISMATCH, "");
}
END_TEST

SUITE(the_typical_size_of_a_large_tensor_leaves_out_its_zeros,
      a_product_is_reused_only_with_the_same_operands_and_attributes,
      magnified_rounding_is_measured_and_a_small_fault_is_not_taken_for_it,
      the_tolerance_follows_the_type_and_the_typical_size,
      the_interface_may_not_narrow_or_change_unrecorded,
      unrelated_models_pair_by_name_or_else_by_position,
      declared_types_must_be_true_unless_inherited, no_step_is_snapped,
      random_nodes_draw_the_same_stream, unknown_nodes_are_opaque,
      an_output_that_is_always_nan_is_named)
