/* What qonnx cannot be the judge of. tests/python/test_kernels_qonnx.py compares the rest. */
#include "support.h"

#define IN(domain, signature, constants, node)                                                     \
    "<ir_version: 10, opset_import: [\"\" : 13, \"" domain "\" : 1]> g " signature " <" constants  \
    "> { y = " domain "." node " }"
#define GENERAL(signature, constants, node) IN(OC_QONNX, signature, constants, node)
#define UNIT "float s = {1}, float z = {0}"
#define QUANT "Quant <signed = 1, narrow = 0> (x, s, z, b)"

START_TEST(each_channel_has_its_own_bit_width) {
    assert_computes(GENERAL("() => (float[1,3] y)",
                            UNIT ", float[1,3] x = {9, 9, -9}, float[3] b = {2, 4, 1}, "
                                 "float[1,3] want_y = {1, 7, -1}",
                            QUANT));
}
END_TEST

START_TEST(six_inputs_make_trunc_version_2_whatever_is_imported) {
    assert_computes(GENERAL("() => (float[3] y)",
                            UNIT ", float[3] x = {300, -50, 33}, float i = {8}, float t = {16}, "
                                 "float o = {4}, float[3] want_y = {112, -64, 32}",
                            "Trunc <rounding_mode = \"FLOOR\"> (x, s, z, i, t, o)"));
}
END_TEST

#define OVERFLOWING(attributes)                                                                    \
    GENERAL("() => (float[2] y)",                                                                  \
            "float s = {1}, float e = {2}, float m = {1}, float top = {6}, "                       \
            "float[2] x = {2.9, -99}, float[2] want_y = {3, -inf}",                                \
            "FloatQuant <saturation = 0" attributes "> (x, s, e, m, s, top)")

START_TEST(float_quant_must_have_something_to_overflow_to) {
    assert_computes(OVERFLOWING(", has_inf = 1"));
    assert_computes(OVERFLOWING(", has_infinity = 1"));
    assert_run_fails(OVERFLOWING(""), "needs has_inf or has_nan");
}
END_TEST

START_TEST(thresholds_of_rank_3_data_go_along_the_axis_that_fits) {
    assert_computes(GENERAL("() => (float[1,2,3] y)",
                            "float[1,2,3] x = {0, 1, 2, 0, 1, 2}, float[2,1] t = {1, 2}, "
                            "float[1,2,3] want_y = {0, 1, 1, 0, 0, 1}",
                            "MultiThreshold <out_dtype = \"BINARY\"> (x, t)"));
}
END_TEST

START_TEST(shapes_stay_symbolic) {
    assert_infers(GENERAL("(float[N,1] x, float[3] b) => (float[?,?] y)", UNIT, QUANT), "y",
                  "float[N,3]");
    assert_infers(GENERAL("(float[N,8,6,3] x) => (float[?,?,?,?] y)", UNIT,
                          "Im2Col <kernel_size = [3, 2], stride = [1, 2]> (x)"),
                  "y", "float[N,6,3,18]");
    assert_infers(IN(OC_CHANNELS_LAST, "(float[N,9,3] x, float[5,2,3] w) => (float[?,?,?] y)", UNIT,
                     "Conv(x, w)"),
                  "y", "float[N,8,5]");
}
END_TEST

START_TEST(bad_nodes_get_a_reason) {
    assert_inference_fails(
        GENERAL("(float[2] x, float b) => (float[2] y)", UNIT,
                "Quant <signed = 1, narrow = 0, rounding_mode = \"ODD\"> (x, s, z, b)"),
        "'ODD' is no valid rounding_mode");
    assert_inference_fails(GENERAL("(float[2] x, float[3] b) => (float[?] y)", UNIT, QUANT),
                           "broadcast");
    assert_inference_fails(GENERAL("(float[1,4] x, float[3,2] t) => (float[1,4] y)", UNIT,
                                   "MultiThreshold <out_dtype = \"UINT2\"> (x, t)"),
                           "rows of thresholds");
    assert_inference_fails(GENERAL("(float[1,4,4,1] x) => (float[?,?,?,?] y)", UNIT,
                                   "Im2Col <kernel_size = [2, 2], stride = [0, 1]> (x)"),
                           "stride");
    assert_inference_fails(
        GENERAL("(float[1,1,4,4] x) => (float[?,?,?,?] y)", UNIT,
                "QuantAvgPool2d <kernel = 2, stride = 2, ibits = 70, obits = 4, signed = 0> (x)"),
        "63 bits");
    assert_inference_fails(
        IN(OC_CHANNELS_LAST, "(float x) => (float y)", UNIT, "MaxPool <kernel_shape = [2]> (x)"),
        "with the channels first");
}
END_TEST

SUITE(each_channel_has_its_own_bit_width, six_inputs_make_trunc_version_2_whatever_is_imported,
      float_quant_must_have_something_to_overflow_to,
      thresholds_of_rank_3_data_go_along_the_axis_that_fits, shapes_stay_symbolic,
      bad_nodes_get_a_reason)
