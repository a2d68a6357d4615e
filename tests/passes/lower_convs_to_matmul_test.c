#define PASS "LowerConvsToMatMul"
#include "lowering.h"

#define CONV(x, w, y, attrs)                                                                       \
    "(float[" x "] x, float[" w "] w) => (float[" y "] y) { y = Conv " attrs " (x, w) }"
#define IMAGE "Transpose Im2Col MatMul Transpose"
/* A depthwise layer whose weight `q` comes from this quantizer. */
#define DEPTHWISE(zero_point, bits, quantizer)                                                     \
    "(float[1,2,3,3] x) => (float[1,2,3,2] y) <float[2,1,1,2] w = {1, -2, 0.6, 4}, "               \
    "float[2,1,1,1] s = {0.5, 2}, float z = {" #zero_point "}, float n = {" #bits "}> "            \
    "{ q = " quantizer " y = Conv <group = 2> (x, q) }"

START_TEST(makes_a_pointwise_layer_a_product) {
    REWRITES(13, "(float[N,2,H,W] x) => (float[N,2,H,W] y)",
             "<float[2,2,1,1] w = {1, 2, 3, 4}, float[2] b = {5, 6}> { y = Conv(x, w, b) }",
             "<float[2,2] w = {1, 3, 2, 4}, float[1,2,1,1] b = {5, 6}> "
             "{ t = Transpose <perm = [0, 2, 3, 1]> (x) p = MatMul(t, w) "
             "u = Transpose <perm = [0, 3, 1, 2]> (p) y = Add(u, b) }");
    GIVES(13, CONV("1,2,3,4,2", "3,2,1,1,1", "1,3,3,4,2", ""),
          "Transpose Reshape Transpose MatMul Transpose");
    GIVES(13, CONV("1,2,4,4", "3,2,1,1", "1,3,2,2", "<strides = [2, 2]>"),
          "Transpose Reshape " IMAGE);
}
END_TEST

START_TEST(follows_every_kind_of_window) {
    GIVES(13,
          CONV("1,2,7,6", "3,2,2,3", "1,3,?,?",
               "<pads = [1, 0, 2, 1], strides = [2, 1], dilations = [1, 2]>"),
          "Transpose Reshape " IMAGE);
    GIVES(13,
          CONV("N,2,5,6", "3,2,2,3", "N,3,3,3", "<auto_pad = \"SAME_LOWER\", strides = [2, 2]>"),
          "Transpose Reshape " IMAGE);
    GIVES(13,
          CONV("1,2,5,6", "3,2,2,3", "1,3,3,3", "<auto_pad = \"SAME_UPPER\", strides = [2, 2]>"),
          "Transpose Reshape " IMAGE);
    GIVES(13, CONV("1,2,1,4", "3,2,3,3", "1,3,1,4", "<pads = [1, 1, 1, 1]>"),
          "Transpose Reshape Transpose Pad Im2Col MatMul Transpose");
}
END_TEST

START_TEST(lowers_one_axis_and_batches) {
    GIVES(13, CONV("N,2,6", "3,2,3", "N,3,6", "<pads = [1, 1]>"),
          "Transpose Reshape Transpose Reshape Im2Col Reshape MatMul Transpose");
    GIVES(13, CONV("3,2,4,5", "3,2,2,2", "3,3,3,4", ""),
          "Transpose Reshape Transpose Reshape Im2Col Reshape Transpose Reshape MatMul Transpose");
}
END_TEST

START_TEST(needs_no_transposes_with_channels_last) {
    GIVES(13,
          "(float[1,3,3,2] x) => (float[1,3,2,1] y) <float[1,1,2,2] w = {1, 2, 3, 4}> { y = " LAST
          "Conv(x, w) }",
          "Im2Col MatMul");
}
END_TEST

START_TEST(fills_in_zeros_between_groups) {
    REWRITES(13, "(float[N,4,H] x) => (float[N,2,H] y)",
             "<float[2,2,1] w = {1, 2, 3, 4}> { y = Conv <group = 2> (x, w) }",
             "<float[4,2] w = {1, 0, 2, 0, 0, 3, 0, 4}> { t = Transpose <perm = [0, 2, 1]> (x) "
             "p = MatMul(t, w) y = Transpose <perm = [0, 2, 1]> (p) }");
    GIVES(13, CONV("1,4,3,3", "6,2,2,2", "1,6,2,2", "<group = 2>"),
          "Transpose Reshape Mul Reshape " IMAGE);
}
END_TEST

START_TEST(keeps_the_quantizer_last_if_one_can_give_zeros) {
    GIVES(13, DEPTHWISE(0, 3, INT_QUANT "(w, s, z, n)"), "Quant " IMAGE);
    GIVES(13, DEPTHWISE(2, 3, INT_QUANT "(w, s, z, n)"), "Quant " IMAGE);
    GIVES(13, DEPTHWISE(0, 1, INT_QUANT "(w, s, z, n)"), "Quant " IMAGE);
    GIVES(13, DEPTHWISE(0, 1, QONNX "BipolarQuant(w, s)"), "Quant " IMAGE);
    GIVES(13, DEPTHWISE(0.5, 3, INT_QUANT "(w, s, z, n)"), "Quant Mul Reshape " IMAGE);
    GIVES(13, DEPTHWISE(9, 3, INT_QUANT "(w, s, z, n)"), "Quant Mul Reshape " IMAGE);
}
END_TEST

START_TEST(marks_depthwise_weights) {
    oc_model *result = transform(PASS, WITH_QONNX(13) DEPTHWISE(0, 3, INT_QUANT "(w, s, z, n)"));
    const oc_node *quant = first_of(result, "Quant");
    const char *sparsity = "{'dw': {'kernel_shape': [1, 2]}}";
    ck_assert_pstr_eq(oc_value_sparsity(oc_node_input(quant, 0)), sparsity);
    ck_assert_pstr_eq(oc_value_sparsity(oc_node_output(quant, 0)), sparsity);
    ck_assert_int_eq(oc_node_int(first_of(result, "Im2Col"), "depthwise", 0), 1);
    oc_model_free(result);
}
END_TEST

START_TEST(leaves_what_im2col_cannot_gather) {
    LEAVES(13, "", CONV("1,2,H,W", "3,2,2,2", "1,3,?,?", ""));
    LEAVES(13, "", CONV("1,2,3,3,3", "3,2,2,2,2", "1,3,2,2,2", ""));
    LEAVES(13, "", CONV("1,2,8", "3,2,1", "1,3,2", "<auto_pad = \"SAME_UPPER\", strides = [4]>"));
    LEAVES(13, "", CONV("1,2,3,3", "M,2,2,2", "1,M,2,2", ""));
}
END_TEST

SUITE(makes_a_pointwise_layer_a_product, follows_every_kind_of_window, lowers_one_axis_and_batches,
      needs_no_transposes_with_channels_last, fills_in_zeros_between_groups,
      keeps_the_quantizer_last_if_one_can_give_zeros, marks_depthwise_weights,
      leaves_what_im2col_cannot_gather)
