/* The verifier's settings: tolerances, budgets, and given data and sizes. */
#include "comparing.h"

// clang-format off
static const char *const relu = MODEL(18, g (float[N, T] x) => (float[N, T] y) { y = Relu(x) });

START_TEST(a_wider_tolerance_lets_more_pass) {
    oc_verifier *lenient = oc_verifier_new();
    oc_verifier_set_rtol(lenient, 0.01);
    assert_finds(oc_verify, lenient,
                 MODEL(18, g () => (float y) { y = Constant <value = float {1}> () }),
                 MODEL(18, g () => (float y) { y = Constant <value = float {1.0002}> () }),
                 OC_VERIFIED, "");
}
END_TEST

START_TEST(a_loop_past_the_budget_is_not_verified) {
    const char *endless = MODEL(18, g (float x) => (float y) <bool yes = {1}> {
        y = Loop("", yes, x) <body = b (int64 i, bool c, float v) => (bool d, float w) {
            d = Identity(c)
            w = Neg(v)
        }>
    });
    oc_verifier *verifier = oc_verifier_new();
    oc_verifier_set_loop_budget(verifier, 100);
    assert_finds(oc_verify, verifier, endless, endless, OC_NOT_VERIFIED, "Loop node");
}
END_TEST

static oc_verifier *verifier_with_input(const char *name, oc_dtype dtype) {
    oc_tensor *tensor = oc_tensor_new(dtype, 2, (int64_t[]){4, 7}, NULL, &(oc_error){0});
    oc_datum *datum = oc_datum_new_tensor(tensor);
    oc_verifier *verifier = oc_verifier_new();
    oc_verifier_set_input(verifier, name, datum);
    oc_datum_release(datum);
    oc_tensor_release(tensor);
    return verifier;
}

static oc_verifier *with_dim(oc_verifier *verifier, const char *name, int64_t size) {
    oc_verifier_set_dim(verifier, name, size);
    return verifier;
}

START_TEST(given_data_and_sizes_are_used) {
    assert_finds(oc_verify, with_dim(oc_verifier_new(), "T", 11), relu, relu, OC_VERIFIED,
                 "[N=2 T=11] [N=3 T=11]");
    assert_finds(oc_verify, verifier_with_input("x", OC_FLOAT), relu,
                 MODEL(18, g (float[N, T] x) => (float[N, T] y) { y = Abs(x) }), OC_MISMATCH,
                 "[N=4 T=7]");
}
END_TEST

static void assert_refused(oc_verifier *verifier, const char *part) {
    oc_model *model = parse_model(relu);
    oc_error error = {0};
    ck_assert_ptr_null(oc_verify(verifier, model, model, &error));
    ck_assert_int_eq(error.status, OC_ERROR_USAGE);
    assert_contains(error.message, part);
    oc_model_free(model);
    oc_verifier_free(verifier);
}

START_TEST(settings_that_do_not_fit_are_refused) {
    assert_refused(verifier_with_input("X", OC_FLOAT), "did you mean 'x'?");
    assert_refused(verifier_with_input("x", OC_INT8), "is int8[4,7], which does not fit");
    assert_refused(with_dim(oc_verifier_new(), "n", 1), "no input has a dimension named 'n'");
    assert_refused(with_dim(oc_verifier_new(), "N", -1), "cannot be negative");
    assert_refused(with_dim(verifier_with_input("x", OC_FLOAT), "N", 5), "is fixed at 4");
}
END_TEST
// clang-format on

SUITE(a_wider_tolerance_lets_more_pass, a_loop_past_the_budget_is_not_verified,
      given_data_and_sizes_are_used, settings_that_do_not_fit_are_refused)
