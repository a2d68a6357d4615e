#define PASS "ExtractWeightScales"

#include "lowering.h"

#define CONV(constants, nodes)                                                                     \
    WITH_QONNX(13) "(float[1,2,3] x) => (float[1,2,3] y) <float b = {4}, " constants "> {" nodes "}"
#define WEIGHTS "float[2,2,1] w = {0.75, -1.5, 3, 6}, "
#define QUANTIZED "q = " INT_QUANT "(w, s, z, b) "
#define PLAIN QUANTIZED "y = Conv(x, q)"
#define DENSE(constants, nodes)                                                                    \
    "(float[N,2] x) => (float[N,2] y) <float[2,2] w = {1, -2, 0.4, 3}, float z = {0}, float b = "  \
    "{4}, " constants "> {" nodes "}"

START_TEST(leaves_a_power_of_two_on_the_weights) {
    assert_rewrites(PASS, CONV(WEIGHTS "float[2,1,1] s = {0.75, 3}, float z = {0}", PLAIN),
                    CONV("float[2,2,1] w = {2, -4, 2, 4}, float s = {2}, float z = {0}, float[2,1] "
                         "k = {0.375, 1.5}",
                         QUANTIZED "c = Conv(x, q) y = Mul(c, k)"));
}
END_TEST

START_TEST(scales_the_columns_of_a_product) {
    GIVES(13, DENSE("float[2] s = {0.3, 0.7}", QUANTIZED "y = MatMul(x, q)"), "Quant MatMul Mul");
    GIVES(13, DENSE("float s = {0.3}", "q = " QONNX "BipolarQuant(w, s) y = MatMul(x, q)"),
          "BipolarQuant MatMul Mul");
}
END_TEST

START_TEST(leaves_what_is_no_factor_of_the_result) {
    assert_leaves_alone(PASS, CONV(WEIGHTS "float s = {0.25}, float z = {0}", PLAIN));
    assert_leaves_alone(PASS, CONV(WEIGHTS "float s = {0.3}, float z = {1}", PLAIN));
    assert_leaves_alone(PASS, CONV(WEIGHTS "float[2,1] s = {0.3, 0.7}, float z = {0}", PLAIN));
    assert_leaves_alone(PASS, CONV(WEIGHTS "float s = {0.3}, float z = {0}, float[2] c = {1, 2}",
                                   QUANTIZED "y = Conv(x, q, c)"));
}
END_TEST

START_TEST(lets_folding_take_a_bias_and_fusion_no_weight) {
    const char *text = WITH_QONNX(13)
        DENSE("float s = {0.3}, float[2] c = {1, 2}", QUANTIZED
              "d = " INT_QUANT "(c, s, z, b) m = MatMul(x, q) k = Mul(m, s) y = Add(k, d)");
    oc_model *folded = transform("FoldConstants:quantized_operands=true", text);
    assert_op_types(folded, "Quant MatMul Mul Add");
    oc_model_free(folded);
    assert_leaves_alone("FuseAffine", text);
}
END_TEST

SUITE(leaves_a_power_of_two_on_the_weights, scales_the_columns_of_a_product,
      leaves_what_is_no_factor_of_the_result, lets_folding_take_a_bias_and_fusion_no_weight)
