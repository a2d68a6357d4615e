#include "annotated.h"

#define LAYOUTS(graph, before, after)                                                              \
    assert_annotates("InferDataLayouts", WITH_QONNX graph, before, after)

START_TEST(an_input_is_guessed_from_its_rank) {
    LAYOUTS("(float[1,2,3,4] x) => (y) { y = Relu(x) }", "", "x@NCHW y@NCHW");
    LAYOUTS("(float[1,2,3] x) => (y) { y = Relu(x) }", "", "x@NWC y@NWC");
    LAYOUTS("(float[1,2] x) => (y) { y = Transpose(x) }", "", "x@NC y@CN");
    LAYOUTS("(float[2] x) => (y) { y = Relu(x) }", "", "x@ y@");
    LAYOUTS("(float[1,2,3,4] x) => (y) { y = Relu(x) }", "x@NHWC y@NCHW", "x@NHWC y@NHWC");
    LAYOUTS("(float[1,2,3,4] x) => (y) { y = Relu(x) }", "x@NC", "x@NCHW");
    assert_annotates(
        "InferDataLayouts",
        MODEL(29, g) "(float[1,2,3] x, float[2,4] w) => (y) { y = Gemm <transA = 1> (x, w) }", "",
              "x@NWC y@");
}
END_TEST

START_TEST(readers_know_better_than_a_guess) {
    LAYOUTS("(float[1,2,5] x, float[3,2,1] w) => (y) { r = Relu(x) y = Conv(r, w) }", "",
            "x@NCW r@NCW y@NCW");
    LAYOUTS("(float[1,4,4,2] x) => (y) { t = Transpose <perm = [0,3,1,2]> (x)"
            " y = GlobalMaxPool(t) }",
            "", "x@NHWC t@NCHW y@NCHW");
    LAYOUTS("(float[1,4,4,2] x) => (y) { y =" CHANNELS_LAST "MaxPool <kernel_shape = [2,2]> (x) }",
            "", "x@NHWC y@NHWC");
    LAYOUTS("(float[1,8] x) => (y) <int64[4] s = {1,2,2,2}> { r = Reshape(x, s)"
            " y = GlobalMaxPool(r) }",
            "", "x@NC r@NCHW");
}
END_TEST

START_TEST(axes_are_followed_or_given_up) {
    LAYOUTS("(float[1,2,5] x) => (y) <int64[1] a = {-2}> { u = Unsqueeze(x, a)"
            " p = MaxPool <kernel_shape = [1,2]> (u) y = Squeeze(p, a) }",
            "", "x@NCW u@NCxW p@NCxW y@NCW");
    LAYOUTS("(float[1,2,3,4] x) => (f, r) <int64[4] s = {1,4,3,2}> { f = Flatten(x)"
            " r = Reshape(x, s) }",
            "", "f@NC r@");
    LAYOUTS("(float[1,2,3,4] x) => (y) <float k = {2}> { y = Mul(k, x) }", "", "y@NCHW");
    LAYOUTS("(float[1,2,3,4] x) => (y) { y = Shape(x) }", "y@NCHW", "y@");
}
END_TEST

SUITE(an_input_is_guessed_from_its_rank, readers_know_better_than_a_guess,
      axes_are_followed_or_given_up)
