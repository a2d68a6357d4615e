/* What ONNX's backend tests leave out of Adagrad, Adam and Momentum. */
#include "support/support.h"

#define HEADER "<ir_version: 10, opset_import: [\"ai.onnx.preview.training\" : 1]> "

START_TEST(adam_corrects_its_bias_after_the_first_step) {
    assert_computes(HEADER TEXT(g () => (double[2] y, double[2] v, double[2] h)
        <float r = {1}, int64 t = {1}, double[2] x = {4, 8}, double g = {2}, double zero = {0},
         double[2] want_y = {1.5, 3.5}, double[2] want_v = {1, 1}, double[2] want_h = {1, 1}>
        { y, v, h = ai.onnx.preview.training.Adam<alpha = 0.5, beta = 0.75, epsilon = 0.0,
              norm_coefficient_post = 0.5>(r, t, x, g, zero, zero) }));
}
END_TEST

START_TEST(momentum_damps_the_gradient_after_the_first_step) {
    assert_computes(HEADER TEXT(g () => (float y, float w)
        <float r = {2}, int64 t = {3}, float x = {1}, float g = {4}, float v = {8},
         float want_y = {-9}, float want_w = {5}>
        { y, w = ai.onnx.preview.training.Momentum<alpha = 0.5, beta = 0.25, mode = "standard",
              norm_coefficient = 0.0>(r, t, x, g, v) }));
}
END_TEST

START_TEST(operands_must_fit_the_parameters) {
    assert_inference_fails(
        HEADER TEXT(g (float r, int64 t, float[2] x) => (float[2] y, float[2] h)
        { y, h = ai.onnx.preview.training.Adagrad(r, t, x, x) }),
                                                "takes 3 inputs");
    assert_inference_fails(HEADER TEXT(g (float r, int64 t, float[2] x, float[3] g)
        => (float[2] y, float[2] h)
        { y, h = ai.onnx.preview.training.Adagrad(r, t, x, g, x) }), "broadcast");
}
END_TEST

SUITE(adam_corrects_its_bias_after_the_first_step, momentum_damps_the_gradient_after_the_first_step,
      operands_must_fit_the_parameters)
