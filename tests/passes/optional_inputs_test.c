#include "support.h"

static const char fill[] = "FillOptionalInputs";
static const char trim[] = "TrimOptionalInputs";

START_TEST(bounds_a_clip_by_its_type) {
    assert_rewrites(
        fill,
        MODEL(13, g (int8[4] x, int8 h) => (int8[4] y) { y = Clip(x, "", h) }),
                                    MODEL(13, g (int8[4] x, int8 h) => (int8[4] y) <int8 l = {-128}> { y = Clip(x, l, h) }));
    assert_rewrites("FillOptionalInputs:complete=Clip",
                    MODEL(13, g (uint16[4] x) => (uint16[4] y) { y = Clip(x) }),
                                  MODEL(13, g (uint16[4] x) => (uint16[4] y) <uint16 l = {0}, uint16 h = {65535}> { y = Clip(x, l, h) }));
    assert_rewrites(
        fill,
        MODEL(13, g (float[4] x, float h) => (float[4] y) { y = Clip(x, "", h) }),
                                     MODEL(13, g (float[4] x, float h) => (float[4] y) <float l = {-3.4028235e38}> { y = Clip(x, l, h) }));
    assert_leaves_alone("FillOptionalInputs:complete=Clip",
                        MODEL(9, g (float[4] x) => (float[4] y) { y = Clip(x) }));
}
END_TEST

START_TEST(gives_a_slice_axes_in_the_type_of_its_starts) {
    assert_rewrites(
        fill,
        MODEL(13, g (float[4,4] x, int32[2] s, int32[2] e) => (float[?,?] y) <int32[2] k = {2, 1}> { y = Slice(x, s, e, "", k) }),
                                            MODEL(13, g (float[4,4] x, int32[2] s, int32[2] e) => (float[?,?] y) <int32[2] a = {0, 1}, int32[2] k = {2, 1}> { y = Slice(x, s, e, a, k) }));
}
END_TEST

START_TEST(fills_a_recurrent_layer_of_fixed_size) {
    assert_rewrites(
        fill,
        MODEL(14, g (float[3,2,1] x, float[1,1,1] w, float[1,2,1] h) => (float[3,1,2,1] y) { y = RNN <hidden_size = 1> (x, w, w, "", "", h) }),
                                 MODEL(14, g (float[3,2,1] x, float[1,1,1] w, float[1,2,1] h) => (float[3,1,2,1] y) <float[1,2] b = {0, 0}, int32[2] n = {3, 3}> { y = RNN <hidden_size = 1> (x, w, w, b, n, h) }));
    assert_rewrites(
        "FillOptionalInputs:complete=RNN",
        MODEL(14, g (float[2,3,1] x, float[1,1,1] w, float[1,2] b) => (float[2,3,1,1] y) { y = RNN <hidden_size = 1, layout = 1> (x, w, w, b) }),
                                 MODEL(14, g (float[2,3,1] x, float[1,1,1] w, float[1,2] b) => (float[2,3,1,1] y) <int32[2] n = {3, 3}, float[2,1,1] h = {0, 0}> { y = RNN <hidden_size = 1, layout = 1> (x, w, w, b, n, h) }));
    assert_leaves_alone(
        fill, MODEL(14, g (float[T,2,1] x, float[1,1,1] w, float[1,2] b, float[1,2,1] h) => (float[T,1,2,1] y) { y = RNN <hidden_size = 1> (x, w, w, b, "", h) }));
}
END_TEST

START_TEST(completes_only_the_listed_operators) {
    const char *bare =
        MODEL(13, g (float[N,3] x, float[3,2] w) => (float[N,2] y) { y = Gemm(x, w) });
    assert_leaves_alone(fill, bare);
    assert_rewrites(
        "FillOptionalInputs:complete=Gemm", bare,
        MODEL(13, g (float[N,3] x, float[3,2] w) => (float[N,2] y) <float[2] c = {-0.0, -0.0}> { y = Gemm(x, w, c) }));
    assert_rewrites(
        "FillOptionalInputs:complete=QuantizeLinear",
        MODEL(13, g (float[1,2] x) => (uint8[1,2] y) <float[2] s = {1, 2}> { y = QuantizeLinear(x, s) }),
                                         MODEL(13, g (float[1,2] x) => (uint8[1,2] y) <float[2] s = {1, 2}, uint8[2] z = {0, 0}> { y = QuantizeLinear(x, s, z) }));
}
END_TEST

START_TEST(both_drop_the_tail) {
    const char *padded = MODEL(13, g (float[2,2] x) => (float[2,2] y) { p = Gemm(x, x, "") y, "" = Dropout(p, "", "") });
    const char *bare =
        MODEL(13, g (float[2,2] x) => (float[2,2] y) { p = Gemm(x, x) y = Dropout(p) });
    assert_rewrites(fill, padded, bare);
    assert_rewrites(trim, padded, bare);
    assert_leaves_alone(trim,
                        MODEL(13, g (float[4] x, float h) => (float[4] y) { y = Clip(x, "", h) }));
}
END_TEST

START_TEST(are_inverses_on_resize) {
    const char *omitted =
        MODEL(13, g (float[2] x) => (float[4] y) <int64[1] n = {4}> { y = Resize(x, "", "", n) });
    const char *empty =
        MODEL(13, g (float[2] x) => (float[4] y) <float[0] r = {}, float[0] s = {}, int64[1] n = {4}> { y = Resize(x, r, s, n) });
    assert_rewrites(fill, omitted, empty);
    assert_rewrites(trim, empty, omitted);
    assert_leaves_alone(
        trim,
        MODEL(11, g (float[2] x) => (float[4] y) <float[0] r = {}, int64[1] n = {4}> { y = Resize(x, r, r, n) }));
}
END_TEST

START_TEST(omits_the_empty_axes_of_a_reduction) {
    assert_rewrites(trim, MODEL(13, g (float[2] x) => (float[1] y) <int64[0] a = {}> { y = ReduceSum(x, a) }),
                                                         MODEL(13, g (float[2] x) => (float[1] y) { y = ReduceSum(x) }));
    assert_leaves_alone(
        trim, MODEL(13, g (float[2] x) => (float[2] y) <int64[0] a = {}> { y = Unsqueeze(x, a) }));
}
END_TEST

START_TEST(gives_a_batched_gemm_a_bias_for_its_last_axis) {
    const char *complete = "FillOptionalInputs:complete=Gemm";
    assert_rewrites(
        complete,
        MODEL(29, g (float[2,4,3] x, float[3,2] w) => (float[2,4,2] y) { y = Gemm(x, w) }),
                               MODEL(29, g (float[2,4,3] x, float[3,2] w) => (float[2,4,2] y) <float[2] c = {-0.0, -0.0}> { y = Gemm(x, w, c) }));
    assert_leaves_alone(complete, MODEL(13, g (float[2,2] x) => (float[2,2] y) { y = Gemm <beta: float = inf> (x, x) }));
}
END_TEST

START_TEST(keeps_the_omitted_condition_of_a_loop) {
    assert_leaves_alone(
        trim,
        MODEL(13, g (float[2] x) => (float[3,2] y) <int64 n = {3}> {
        y = Loop(n, "") <body = b (int64 i, bool c) => (bool d, float[2] o) { d = Identity(c) o = Neg(x) }> }));
}
END_TEST

SUITE(gives_a_batched_gemm_a_bias_for_its_last_axis, keeps_the_omitted_condition_of_a_loop,
      omits_the_empty_axes_of_a_reduction, bounds_a_clip_by_its_type,
      gives_a_slice_axes_in_the_type_of_its_starts, fills_a_recurrent_layer_of_fixed_size,
      completes_only_the_listed_operators, both_drop_the_tail, are_inverses_on_resize)
