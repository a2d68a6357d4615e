#define PASS "Change3DTo4DTensors"
#include "lowering.h"

#define WIDENS(opset, before, after)                                                               \
    assert_rewrites(PASS, AT_OPSET(opset) before, AT_OPSET(opset) after)
#define FROM_X(y) "(float[2,3,4] x) => (float[" y "] y) "

START_TEST(changes_layers_weights_and_the_interface) {
    WIDENS(13,
           "(float[N,1,5] x) => (float[N,1,3] y) <float[1,1,2] w = {1, 2}> "
           "{ c = Conv <pads = [1, 0], strides = [1]> (x, w) r = Relu(c) "
           "y = MaxPool <kernel_shape = [3]> (r) }",
           "(float[N,1,5,1] x) => (float[N,1,3,1] y) <float[1,1,2,1] w = {1, 2}> "
           "{ c = Conv <pads = [1, 0, 0, 0], strides = [1, 1]> (x, w) r = Relu(c) "
           "y = MaxPool <kernel_shape = [3, 1]> (r) }");
    GIVES(13,
          "(float[1,2,4] x, float[2,1,3] w) => (float[1,1,10] y) { y = ConvTranspose <strides = "
          "[2], output_padding = [1]> (x, w) }",
          "ConvTranspose");
    GIVES(13,
          "(float[2,3,4] x) => (float[2,3,2] y, int64[2,3,2] i) { y, i = MaxPool <kernel_shape = "
          "[3]> (x) }",
          "MaxPool");
}
END_TEST

START_TEST(lines_up_operands_of_lower_rank) {
    WIDENS(13,
           "(float[2,2,2] x) => (float[2,2,2] y) <float[2] c = {1, 2}, float k = {3}> { s = Add(x, "
           "c) y = Mul(s, k) }",
           "(float[2,2,2,1] x) => (float[2,2,2,1] y) <float[1,1,2,1] c = {1, 2}, float k = {3}> { "
           "s = Add(x, c) y = Mul(s, k) }");
    GIVES(13, "(float[2,3,4] x, float[3,1] c) => (float[2,3,4] y) { s = Add(x, c) y = Mul(s, c) }",
          "Unsqueeze Add Mul");
}
END_TEST

START_TEST(keeps_quantizers_next_to_their_layers) {
    GIVES(13, FROM_X("2,3,4") "{ y = " QONNX "DebugMarker(x) }", "DebugMarker");
    GIVES(
        13,
        "(float[1,1,4] x) => (float[1,2,4] y) <float[2,1,1] w = {1, 2}, float[2,1,1] s = {0.3, 2}, "
        "float z = {0}, float n = {4}, float[2,2] t = {0, 1, -1, 2}> { q = " INT_QUANT
        "(w, s, z, n) "
        "c = Conv(x, q) y = " QONNX "MultiThreshold <out_dtype = \"UINT2\"> (c, t) }",
        "Quant Conv MultiThreshold");
}
END_TEST

START_TEST(keeps_axes_pointing_at_the_same_data) {
    GIVES(13, FROM_X("2,3,4") "{ y = Softmax(x) }", "Softmax");
    GIVES(11, FROM_X("2,3,4") "{ y = LogSoftmax(x) }", "LogSoftmax");
    GIVES(13, FROM_X("4,3,2") "{ y = Transpose(x) }", "Transpose");
    GIVES(13, FROM_X("6,4") "{ y = Flatten <axis = -1> (x) }", "Flatten");
    GIVES(13, FROM_X("2,3,4") "{ a, b = Split <axis = -1> (x) y = Concat <axis = -1> (b, a) }",
          "Split Concat");
    GIVES(13, FROM_X("2,3") "{ y = ReduceMean <axes = [-1], keepdims = 0> (x) }", "ReduceMean");
    GIVES(13, FROM_X("2,3") "<int64[1] a = {-1}> { s = ReduceSum(x, a) y = Squeeze(s, a) }",
          "ReduceSum Squeeze");
    GIVES(11, "(float[2,3] x) => (float[2,1,3] y) { y = Unsqueeze <axes = [-2]> (x) }",
          "Unsqueeze");
    GIVES(13, FROM_X("2,3,2") "<int64[1] s = {1}, int64[1] a = {-1}> { y = Slice(x, s, a, a) }",
          "Slice");
}
END_TEST

START_TEST(extends_lists_of_sizes) {
    GIVES(13,
          FROM_X("2,4,3") "<int64[2] a = {0, -1}, int64[3] b = {0, -1, 3}> { r = Reshape(x, a) y = "
                          "Reshape(r, b) }",
          "Reshape Reshape");
    GIVES(
        13,
        FROM_X("2,3,7") "<int64[6] p = {0, 0, 1, 0, 0, 2}> { y = Pad <mode = \"reflect\"> (x, p) }",
        "Pad");
    GIVES(10, FROM_X("2,3,7") "{ y = Pad <pads = [0, 0, 1, 0, 0, 2]> (x) }", "Pad");
    GIVES(9, FROM_X("2,3,8") "<float[3] s = {1, 1, 2}> { y = Upsample(x, s) }", "Upsample");
    GIVES(
        13,
        FROM_X("2,3,8") "<float[3] s = {1, 1, 2}> { y = Resize <mode = \"linear\"> (x, \"\", s) }",
        "Resize");
    GIVES(13, FROM_X("2,3,7") "<int64[3] s = {2, 3, 7}> { y = Resize(x, \"\", \"\", s) }",
          "Resize");
}
END_TEST

START_TEST(works_around_a_node_without_such_a_form) {
    WIDENS(11,
           "(float[2,3,4] x, float[4,4] w) => (float[2,3,4] y) { r = Relu(x) y = MatMul(r, w) }",
           "(float[2,3,4,1] x, float[4,4] w) => (float[2,3,4,1] y) { r = Relu(x) "
           "s = Squeeze <axes = [3]> (r) p = MatMul(s, w) y = Unsqueeze <axes = [3]> (p) }");
    GIVES(13, "(float[2,3,4] x) => (int64[2,3] y) { y = ArgMax <axis = -1, keepdims = 0> (x) }",
          "Squeeze ArgMax");
    GIVES(13,
          "(float[2,3,4] x, bool c) => (float[2,3,4] y) {" BRANCHES(
              "float[2,3,4]", "{ p = Relu(x) }", "{ q = Neg(x) }") "}",
          "Squeeze If Relu Neg Unsqueeze");
}
END_TEST

START_TEST(follows_an_output_that_is_also_read_or_given) {
    GIVES(13,
          "(float[2,3,4] x) => (float[2,3,4] x, float[2,3,4] r, int64[3] s) { r = Relu(x) s = "
          "Shape(r) }",
          "Relu Squeeze Shape");
}
END_TEST

#define THRESHOLDS(attrs)                                                                          \
    "(float[1,2,2] x) => (float[1,2,2] y) <float[2,1] t = {-0.5, 0.5}> { y = " QONNX               \
    "MultiThreshold <out_dtype = \"BINARY\"" attrs "> (x, t) }"

START_TEST(changes_thresholds_only_along_axis_1) {
    GIVES(13, THRESHOLDS(", data_layout = \"NCW\""), "MultiThreshold");
    GIVES(13, THRESHOLDS(", data_layout = \"NWC\""), "Squeeze MultiThreshold Unsqueeze");
    GIVES(13, THRESHOLDS(""), "Squeeze MultiThreshold Unsqueeze");
}
END_TEST

START_TEST(leaves_other_ranks) {
    LEAVES(13, "(float[1,2,3,4] x) => (float[1,24] y)", "{ r = Relu(x) y = Flatten(r) }");
}
END_TEST

SUITE(changes_layers_weights_and_the_interface, lines_up_operands_of_lower_rank,
      keeps_quantizers_next_to_their_layers, keeps_axes_pointing_at_the_same_data,
      extends_lists_of_sizes, works_around_a_node_without_such_a_form,
      follows_an_output_that_is_also_read_or_given, changes_thresholds_only_along_axis_1,
      leaves_other_ranks)
