/* The sizes and values that verification tries, and the causes of "not verified". */
#include "comparing.h"

static const char *const relu = MODEL(18, g (float[N, T] x) => (float[N, T] y) { y = Relu(x) });

START_TEST(names_get_distinct_sizes_twice_and_then_one) {
    assert_tries(relu, " [N=2 T=5] [N=3 T=6] [N=1 T=1]");
}
END_TEST

START_TEST(a_name_that_is_an_expression_follows_its_parts) {
    assert_tries(MODEL(18, g (float["2*N + 1"] a, float[N] b) => (float[?] y) {
        one = Constant<value_floats = [1.0]>()
        c = Concat<axis = 0>(b, b, one)
        y = Add(a, c)
    }), " [N=2] [N=3]");
}
END_TEST

START_TEST(unnamed_sizes_are_apart_unless_they_must_be_equal) {
    assert_tries(MODEL(18, g (float["?", "?"] x) => (float["?", "?"] y) { y = Transpose(x) }),
                                                                          "[x[0]=2 x[1]=5]");
    assert_tries(MODEL(18, g (float[?, ?] a, float[?, ?] b) => (float[?, ?] y) { y = Add(a, b) }), "[a[0]=2 a[1]=5 b[0]=2 b[1]=5]");
}
END_TEST

START_TEST(a_name_that_need_not_be_equal_is_set_apart) {
    assert_verdict(MODEL(18, g (float[A] a, float[B] b, float[C] c) => (float[?] y, int64[1] n) {
        y = Add(a, b)
        n = Shape(c)
    }),
                               MODEL(18, g (float[A] a, float[B] b, float[C] c) => (float[?] y, int64[1] n) {
        y = Add(a, b)
        n = Shape(a)
    }),
                                                                          OC_MISMATCH,
                                                                          "the region up to Shape "
                                                                          "node of 'n' differs");
}
END_TEST

START_TEST(refused_sizes_are_searched_for) {
    assert_tries(MODEL(18, g (float[N, 1, H, W] x) => (float[N, 1024, ?, ?] y) {
        y = SpaceToDepth<blocksize = 32>(x)
    }),
                               "[N=2 H=64 W=96] [N=3 H=96 W=128]");
    assert_tries(MODEL(18, g (float[N, K] x) => (float[N] y)
        <float[7] w = {1, 2, 3, 4, 5, 6, 7}> { y = MatMul(x, w) }),
                                                                  "[N=2 K=7] [N=3 K=7]");
    assert_tries(MODEL(18, g (float[N, T] x) => (float[1, ?] y) <int64[1] axes = {0}> {
        s = Squeeze(x, axes)
        y = Unsqueeze(s, axes)
    }),
                                                               "[N=1 T=5]");
}
END_TEST

#define TAIL(op)                                                                                   \
    "<ir_version: 10, opset_import: [\"\" : 9]> g (float[N, T] x) => (float[N, ?] y)"              \
    "{ s = Slice<axes = [1], starts = [20], ends = [99]>(x) y = " op "(s) }"

START_TEST(an_empty_output_brings_larger_sizes) {
    assert_verdict(TAIL("Abs"), TAIL("Neg"), OC_MISMATCH, "differs at N=2 T=128");
}
END_TEST

START_TEST(an_undeclared_rank_is_searched_for) {
    assert_tries(MODEL(18, g (float[] x) => (float[] y) { y = Transpose<perm = [2, 0, 1]>(x) }),
                                                          "[x[0]=2 x[1]=5 x[2]=8]");
}
END_TEST

#define LOOK_UP(last)                                                                              \
    "<ir_version: 10, opset_import: [\"\" : 18]> g (int64[N, 9] i) => (float[N, 9] y)"             \
    "<float[5] table = {1, 2, 3, 4, " last "}> { j = Identity(i) y = Gather(table, j) }"

START_TEST(indices_cover_their_table) {
    assert_verdict(LOOK_UP("5"), LOOK_UP("6"), OC_MISMATCH, "has 6 in place of 5");
}
END_TEST

START_TEST(integers_take_both_signs_and_masks_more_than_0_and_1) {
    const char *same = MODEL(18, g (int64[40] x) => (int64[40] y) { y = Identity(x) });
    assert_verdict(same, MODEL(18, g (int64[40] x) => (int64[40] y) { y = Abs(x) }), OC_MISMATCH,
                                                                      "in place of -");
    assert_verdict(MODEL(18, g (int64[40] m) => (int64[40] y) <int64 one = {1}> { y = Sub(one, m) }),
                                 MODEL(18, g (int64[40] m) => (int64[40] y) <int64 one = {1}> { y = BitwiseXor(one, m) }), OC_MISMATCH,
                                               "has 3 in place of -1");
}
END_TEST

#define BRANCHING(otherwise)                                                                       \
    "<ir_version: 10, opset_import: [\"\" : 18]> g (float[4] x, int64 rate) => (float[4] y)"       \
    "<int64 usual = {16000}> { is_usual = Equal(rate, usual) y = If(is_usual) <"                   \
    "then_branch = a () => (float[4] p) { p = Neg(x) },"                                           \
    "else_branch = b () => (float[4] q) { q = " otherwise "(x) }> }"

START_TEST(both_branches_are_taken) {
    assert_tries(BRANCHING("Abs"), "[rate=16000] [rate=16001]");
    assert_verdict(BRANCHING("Abs"), BRANCHING("Relu"), OC_MISMATCH, "differs at rate=16001");
}
END_TEST

START_TEST(an_input_with_a_default_gets_other_values) {
    const char *original = MODEL(18, g (float[2] x, float[2] w) => (float[2] y)
        <float[2] w = {1, 2}> { y = Mul(x, w) });
    assert_verdict(original, MODEL(18, g (float[2] x, float[2] w) => (float[2] y)
        <float[2] w = {1, 2}, float[2] c = {1, 2}> { y = Mul(x, c) }),
                                                                                OC_MISMATCH,
                                                                                "output 'y'");
    assert_verdict(
        original, MODEL(18, g (float[2] x) => (float[2] y)
        <float[2] w = {1, 2}> { y = Mul(x, w) }),
                                                                                   OC_VERIFIED, "");
}
END_TEST

START_TEST(containers_and_strings_are_made_and_compared) {
    assert_verdict(MODEL(18, g (seq(float[N]) s) => (seq(float[N]) y) { y = SequenceErase(s) }),
                                 MODEL(18, g (seq(float[N]) s) => (seq(float[N]) y) { y = Identity(s) }), OC_MISMATCH,
                                               "holds 3 items in place of 2");
    assert_verdict(MODEL(18, g (optional(float[2]) o) => (bool y) { y = OptionalHasElement(o) }),
                                 MODEL(18, g (optional(float[2]) o) => (bool y) { y = Constant<value = bool {1}>() }),
                                                               OC_MISMATCH, "at o=none");
    assert_verdict(MODEL(20, g (string[9] a, string[9] b) => (string[9] y) { y = StringConcat(a, b) }),
                                MODEL(20, g (string[9] a, string[9] b) => (string[9] y) { y = StringConcat(b, a) }),
                                                              OC_MISMATCH, "has other elements");
}
END_TEST

#define VECTORIZING(vocabulary)                                                                    \
    "<ir_version: 10, opset_import: [\"ai.onnx.ml\" : 1]>"                                         \
    "g (map(string, float) m) => (seq(map(int64, float)) y) {"                                     \
    "v = ai.onnx.ml.DictVectorizer<string_vocabulary = " vocabulary ">(m)"                         \
    "y = ai.onnx.ml.ZipMap<classlabels_int64s = [4, 5]>(v) }"

START_TEST(maps_get_the_keys_that_are_looked_up) {
    assert_tries(VECTORIZING("[\"cat\", \"dog\"]"), "");
    assert_verdict(VECTORIZING("[\"cat\", \"dog\"]"), VECTORIZING("[\"dog\", \"cat\"]"),
                   OC_MISMATCH, "output 'y'");
}
END_TEST

#define SUM_OF_LOGS(reduction)                                                                     \
    "<ir_version: 10, opset_import: [\"\" : 18]> g (float[64] x) => (float[1] y)"                  \
    "{ l = Log(x) y = " reduction "(l) }"

#define CLIPPED_NORM(low, high)                                                                    \
    "<ir_version: 10, opset_import: [\"\" : 9]> g (float[N, 64] x) => (float[N] y) {"              \
    "n = ReduceL2<keepdims = 0, axes = [1]>(x) y = Clip<min = " low ", max = " high ">(n) }"

START_TEST(floats_come_small_and_large) {
    assert_verdict(CLIPPED_NORM("2.0", "16.0"), CLIPPED_NORM("1.0", "16.0"), OC_MISMATCH, "N=3");
    assert_verdict(CLIPPED_NORM("2.0", "16.0"), CLIPPED_NORM("2.0", "17.0"), OC_MISMATCH, "N=1");
}
END_TEST

START_TEST(integers_that_must_fit_are_made_to) {
    assert_tries(MODEL(18, g (float[2, 3, 5] x, int64[2] shape) => (float[?, ?] y) { y = Reshape(x, shape) }), "[]");
    assert_tries(MODEL(18, g (float[37] x, int64[2] sizes) => (float[?] a, float[?] b) { a, b = Split(x, sizes) }), "[]");
    assert_tries(MODEL(18, g (float[5, 5, 5] x, int64[3] s, int64[3] e, int64[3] axes) => (float[?, ?, ?] y) { y = Slice(x, s, e, axes) }), "[]");
}
END_TEST

START_TEST(nan_is_retried_with_positive_values) {
    assert_verdict(SUM_OF_LOGS("ReduceSum"), SUM_OF_LOGS("ReduceMean"), OC_MISMATCH, "output 'y'");
}
END_TEST

static void assert_not_verified(const char *model, const char *part) {
    oc_verifier *verifier = oc_verifier_new();
    oc_verifier_set_loop_budget(verifier, 100);
    assert_finds(oc_verify, verifier, model, model, OC_NOT_VERIFIED, part);
}

START_TEST(what_shows_nothing_is_not_verified) {
    assert_not_verified(MODEL(18, g (float[N] x) => (float[N] y) {
        zero = Sub(x, x)
        y = Div(zero, zero)
    }), "nothing but NaN");
    assert_not_verified(
        MODEL(18, g (float[N] x) => (float[?] y) <int64[1] shape = {1009}> {
        y = Reshape(x, shape)
    }),
                                                      "ran on none of the inputs tried");
    assert_not_verified(MODEL(18, g (float x) => (float y) <bool yes = {1}> {
        y = Loop("", yes, x) <body = b (int64 i, bool c, float v) => (bool d, float w) {
            d = Identity(c)
            w = Neg(v)
        }>
    }), "Loop node");
    assert_not_verified(MODEL(18, g (complex64[2] x) => (complex64[2] y) { y = Identity(x) }), "no data of type complex64[2]");
    assert_not_verified(MODEL(18, g (float[99999, 99999] x) => (float[?, ?] y) { y = Neg(x) }), "it would have 9999800001 elements");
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

SUITE(names_get_distinct_sizes_twice_and_then_one, a_name_that_is_an_expression_follows_its_parts,
      unnamed_sizes_are_apart_unless_they_must_be_equal, a_name_that_need_not_be_equal_is_set_apart,
      refused_sizes_are_searched_for, an_empty_output_brings_larger_sizes,
      an_undeclared_rank_is_searched_for, indices_cover_their_table,
      integers_take_both_signs_and_masks_more_than_0_and_1, both_branches_are_taken,
      an_input_with_a_default_gets_other_values, containers_and_strings_are_made_and_compared,
      maps_get_the_keys_that_are_looked_up, floats_come_small_and_large,
      integers_that_must_fit_are_made_to, nan_is_retried_with_positive_values,
      what_shows_nothing_is_not_verified, given_data_and_sizes_are_used,
      settings_that_do_not_fit_are_refused)
