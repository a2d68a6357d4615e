#define PASS "ExtractBiasFromConv"
#include "lowering.h"

#define LAYER "(float[N,2,4] x, float[2,2,3] w) => (float[N,2,?] y)"
#define BIAS "<float[2] b = {1, 2}> "

START_TEST(adds_the_bias_along_the_channels) {
    REWRITES(13, LAYER, BIAS "{ y = Conv <pads = [1, 0]> (x, w, b) }",
             "<float[1,2,1] b = {1, 2}> { c = Conv <pads = [1, 0]> (x, w) y = Add(c, b) }");
    REWRITES(13, LAYER, BIAS "{ y = ConvTranspose(x, w, b) }",
             "<float[1,2,1] b = {1, 2}> { c = ConvTranspose(x, w) y = Add(c, b) }");
    /* At opset 6 onnxruntime has no Add, and a Conv only of float. */
    LEAVES(6, LAYER, BIAS "{ y = Conv(x, w, b) }");
    REWRITES(6, "(double[1,2,4] x, double[2,2,3] w, double[2] b) => (double[1,2,2] y)",
             "{ y = Conv(x, w, b) }",
             "{ c = Conv(x, w) y = Add <axis = 1, broadcast = 1> (c, b) }");
    GIVES(13,
          "(float[1,4,2] x, float[2,3,2] w) => (float[1,2,2] y)" BIAS "{ y = " LAST
          "Conv(x, w, b) }",
          "Conv Add");
}
END_TEST

START_TEST(takes_a_quantized_or_computed_bias) {
    GIVES(13,
          LAYER "<float[2] b = {1, 2}, float[2] s = {0.3, 0.7}, float z = {0}, float n = {8}> "
                "{ q = " INT_QUANT "(b, s, z, n) y = Conv(x, w, q) }",
          "Conv Quant Add");
    GIVES(13,
          "(float[1,2,4] x, float[2,2,3] w, float[2] b) => (float[1,2,2] y) { y = Conv(x, w, b) }",
          "Conv Reshape Add");
}
END_TEST

START_TEST(leaves_the_layer_its_name) {
    oc_model *result = transform(PASS, AT_OPSET(13) LAYER BIAS "{ [stem] y = Conv(x, w, b) }");
    ck_assert_str_eq(oc_node_name(first_of(result, "Conv")), "stem");
    ck_assert_str_ne(oc_node_name(first_of(result, "Add")), "stem");
    oc_model_free(result);
}
END_TEST

START_TEST(leaves_a_layer_without_bias) {
    LEAVES(13, LAYER, "{ y = Conv(x, w) }");
}
END_TEST

SUITE(adds_the_bias_along_the_channels, takes_a_quantized_or_computed_bias,
      leaves_the_layer_its_name, leaves_a_layer_without_bias)
