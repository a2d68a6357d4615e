#include "support.h"

START_TEST(removes_identities_but_keeps_every_output_name) {
    assert_rewrites(
        "RemoveIdentity",
        MODEL(13, g (float[2] x) => (float[2] copy, float[2] second,
        float[2] first, float[2] z) { copy = Identity(x) r = Relu(copy) first = Identity(r)
        second = Identity(r) t = Identity(r) z = Neg(t) }),
                                              MODEL(13, g (float[2] x) => (float[2] copy, float[2] second, float[2] first, float[2] z) {
        copy = Identity(x) first = Relu(x) second = Identity(first) z = Neg(first) }));
}
END_TEST

START_TEST(keeps_the_identity_that_returns_a_capture) {
    assert_leaves_alone(
        "RemoveIdentity",
        MODEL(13, g (float[2] x, bool c) => (float[2] y) {
        r = Relu(x) y = If(c) <then_branch = a () => (float[2] t) { t = Identity(r) },
                               else_branch = b () => (float[2] e) { e = Neg(r) }> }));
}
END_TEST

START_TEST(keeps_a_foreign_identity) {
    assert_leaves_alone(
        "RemoveIdentity",
        TEXT(<ir_version: 8, opset_import: ["" : 13, "other" : 1]>
        g (float[2] x) => (float[2] y) <float[2] t> { t = other.Identity(x) y = Relu(t) }));
}
END_TEST

START_TEST(removes_what_no_output_needs) {
    assert_rewrites(
        "RemoveUnused",
        MODEL(13, g (float[2] x, bool c) => (float[2] y)
        <float w = {1}, float unread = {2}> { a = Mul(x, w) dead = Neg(a) r = Relu(x) s = Sin(x)
        y = If(c) <then_branch = t () => (float[2] p) { inner = Neg(s) p = Neg(r) },
                   else_branch = e () => (float[2] q) { q = Abs(x) }> }),
                                                                   MODEL(13, g (float[2] x, bool c) => (float[2] y) { r = Relu(x)
        y = If(c) <then_branch = t () => (float[2] p) { p = Neg(r) },
                   else_branch = e () => (float[2] q) { q = Abs(x) }> }));
}
END_TEST

START_TEST(freezes_inputs_that_have_an_initializer) {
    const char *with_default =
        MODEL(13, g (float[1] x, float[1] gain) => (float[1] y)
        <float[1] gain = {2}> { y = Mul(x, gain) });
    assert_rewrites(
        "RemoveStaticGraphInputs", with_default,
        MODEL(13, g (float[1] x)
        => (float[1] y) <float[1] gain = {2}> { y = Mul(x, gain) }));
    assert_leaves_alone("RemoveStaticGraphInputs:keep_defaults=true", with_default);
}
END_TEST

START_TEST(tells_listed_weights_from_defaults) {
    assert_rewrites(
        "RemoveStaticGraphInputs:keep_defaults=true",
        MODEL(13, g (float[1,1] x,
        float[1,1] w) => (float[1,1] y) <float[1,1] w = {2}> { y = MatMul(x, w) }),
                                                      MODEL(13, g (float[1,1] x) => (float[1,1] y) <float[1,1] w = {2}> { y = MatMul(x, w) }));
    assert_leaves_alone(
        "RemoveStaticGraphInputs:keep_defaults=true",
        MODEL(13, g (float[1,1] x,
        float[1,1] w) => (float[1,1] y) <float[1,1] w = {2}, float b = {1}> {
        t = MatMul(x, w) y = Add(t, b) }));
}
END_TEST

SUITE(removes_identities_but_keeps_every_output_name, keeps_the_identity_that_returns_a_capture,
      keeps_a_foreign_identity, removes_what_no_output_needs,
      freezes_inputs_that_have_an_initializer, tells_listed_weights_from_defaults)
