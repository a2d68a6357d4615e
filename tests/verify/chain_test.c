/* A merge that has gone wrong is told from running the two models in turn. */
#include "support.h"
#include "verify/chain.h"

static oc_verdict verdict_on(const char *merged_text) {
    oc_link links[] = {{"p", "a"}, {"q", "b"}};
    oc_chain chain = {parse_model(MODEL(18, g (float[N] x) => (float[N] p, float[N] q) { p = Relu(x) q = Abs(x) })),
                               parse_model(MODEL(18, g (float[N] a, float[N] b) => (float[N] y) { y = Sub(a, b) })),
                                                        {links, OC_COUNT(links)}};
    oc_model *merged = parse_model(merged_text);
    oc_verifier *verifier = oc_verifier_new();
    oc_comparison *comparison =
        oc_verify_chain(verifier, &chain, merged, (oc_ledger){0}, &(oc_error){0});
    oc_verdict verdict = oc_comparison_verdict(comparison);
    oc_comparison_free(comparison);
    oc_verifier_free(verifier);
    oc_model_free(merged);
    oc_model_free(chain.first);
    oc_model_free(chain.second);
    return verdict;
}

// clang-format off
START_TEST(only_the_right_wiring_is_verified) {
    ck_assert_int_eq(verdict_on(MODEL(18, g (float[N] x) => (float[N] y) {
        p = Relu(x) q = Abs(x) y = Sub(p, q) })), OC_VERIFIED);
    ck_assert_int_eq(verdict_on(MODEL(18, g (float[N] x) => (float[N] y) {
        p = Relu(x) q = Abs(x) y = Sub(q, p) })), OC_MISMATCH);
}
END_TEST

START_TEST(another_interface_is_a_mismatch) {
    ck_assert_int_eq(verdict_on(MODEL(18, g (float[N] x, float[N] b) => (float[N] y) {
        p = Relu(x) q = Abs(x) y = Sub(p, q) })), OC_MISMATCH);
    ck_assert_int_eq(verdict_on(MODEL(18, g (float[N] x) => (float[N] z) {
        p = Relu(x) q = Abs(x) z = Sub(p, q) })), OC_MISMATCH);
}
END_TEST
// clang-format on

SUITE(only_the_right_wiring_is_verified, another_interface_is_a_mismatch)
